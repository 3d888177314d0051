/* Packing rows into parcels and unpacking them. Hashes of values are the same in every process. */
#include "exec/task/exchange.h"

#include <stdlib.h>

#include "value/number.h"
#include "value/serial.h"

enum {
    BUCKET,
    ROWS,
    PARCEL_COLUMNS
};

const gv_schema *gv_exchange_schema(void) {
    static const gv_type bucket = {GV_TYPE_INT64};
    static const gv_type rows = {GV_TYPE_BYTES};
    static gv_field fields[PARCEL_COLUMNS] = {{"bucket", &bucket}, {"rows", &rows}};
    static const gv_schema schema = {fields, PARCEL_COLUMNS};
    return &schema;
}

typedef struct packer {
    gv_sink sink;
    uint32_t key_count;
    uint32_t bucket_count;
    gv_sink *parcels;
} packer;

/* A batch that is being packed. */
typedef struct packing {
    const packer *packer;
    gv_context *context;
    size_t part;
    const gv_batch *batch;
    gv_arena arena;
    gv_buffer bytes;
} packing;

static gv_status send_parcel(packing *self, uint32_t bucket, const uint32_t *rows, uint32_t count) {
    gv_arena *arena = &self->arena;
    gv_batch chosen = {gv_arena_array(arena, gv_vector, self->batch->column_count), self->batch->column_count,
                       count};
    GV_NEED(chosen.columns);
    for (uint32_t i = 0; i < chosen.column_count; i++) {
        GV_TRY(gv_vector_gather(arena, &self->batch->columns[i], rows, count, &chosen.columns[i]));
    }
    self->bytes.size = 0;
    gv_batch_write(&self->bytes, &chosen);
    GV_TRY(gv_buffer_status(&self->bytes));
    if (self->bytes.size > INT32_MAX) {
        return gv_fail(self->context, GV_LIMIT_ERROR, "ValueTooLarge",
                       "%u rows that pass between two tasks take more than 2 GiB", count);
    }
    const gv_field *fields = gv_exchange_schema()->items;
    int64_t number = bucket;
    gv_string content = gv_string_view(self->bytes.data, self->bytes.size);
    gv_vector columns[] = {{fields[BUCKET].type, .integers = &number},
                           {fields[ROWS].type, .strings = &content}};
    gv_sink *parcels = self->packer->parcels;
    return parcels->class->write(parcels, self->context, self->part, &(gv_batch){columns, PARCEL_COLUMNS, 1});
}

static int compare_words(const void *left, const void *right) {
    return GV_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static gv_status send_parcels(packing *self) {
    uint32_t count = self->batch->count;
    uint64_t *places = gv_arena_zeros(&self->arena, uint64_t, count); /* The bucket, above the row. */
    uint32_t *rows = gv_arena_array(&self->arena, uint32_t, count);
    GV_NEED(places && rows);
    for (uint32_t i = 0; i < self->packer->key_count; i++) {
        gv_vector_hash(&self->batch->columns[i], count, i > 0, places);
    }
    /* The receiver's own tables use the bits of the hash, so the bucket must say nothing of them. */
    for (uint32_t row = 0; row < count; row++) {
        uint64_t bucket = self->packer->key_count > 0 ? gv_hash_word(places[row]) >> 32 : 0;
        places[row] = bucket % self->packer->bucket_count << 32 | row;
    }
    qsort(places, count, sizeof *places, compare_words);
    for (uint32_t first = 0, i = 0; i < count; i++) {
        rows[i] = (uint32_t)places[i];
        if (i + 1 == count || places[i + 1] >> 32 != places[i] >> 32) {
            GV_TRY(send_parcel(self, (uint32_t)(places[i] >> 32), rows + first, i + 1 - first));
            first = i + 1;
        }
    }
    return GV_OK;
}

static gv_status pack(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    packing state = {(packer *)sink,
                     context,
                     part,
                     batch,
                     gv_arena_make(context->memory),
                     gv_buffer_make(context->memory)};
    gv_status status = send_parcels(&state);
    gv_buffer_free(&state.bytes);
    gv_arena_free(&state.arena);
    return status;
}

static gv_status end_part(gv_sink *sink, gv_context *context, size_t part) {
    gv_sink *parcels = ((packer *)sink)->parcels;
    return parcels->class->end_part(parcels, context, part);
}

static gv_status finish(gv_sink *sink, gv_context *context) {
    gv_sink *parcels = ((packer *)sink)->parcels;
    return parcels->class->finish(parcels, context);
}

gv_status gv_exchange_sink_open(gv_arena *arena, uint32_t key_count, uint32_t bucket_count, gv_sink *parcels,
                                gv_sink **sink) {
    static const gv_sink_class class = {pack, end_part, finish};
    *sink = gv_arena_copy(arena, &(packer){{&class}, key_count, bucket_count, parcels}, sizeof(packer));
    GV_NEED(*sink);
    return GV_OK;
}

typedef struct unpacker {
    gv_source source;
    gv_source *parcels;
} unpacker;

typedef struct unpacking {
    const gv_schema *schema;
    gv_arena arena;
    gv_emit emit;
    void *state;
} unpacking;

static gv_status refuse_input(gv_context *context) {
    return gv_fail(context, GV_DATA_ERROR, "InvalidTaskInput",
                   "A task's input must be rows that the stage before it gave");
}

static gv_status unpack_parcel(gv_context *context, unpacking *self, const gv_string *content) {
    const uint8_t *bytes = (const uint8_t *)gv_string_data(content);
    gv_batch batch;
    GV_TRY(gv_batch_read(context, &self->arena, &(gv_cursor){bytes, bytes + content->length}, &batch));
    if (batch.column_count != self->schema->count || batch.count > GV_BATCH_ROWS) {
        return refuse_input(context);
    }
    for (uint32_t i = 0; i < batch.column_count; i++) {
        gv_vector *column = &batch.columns[i];
        const gv_type *type = self->schema->items[i].type;
        if (!column->type || (type->id != GV_TYPE_ANY && !gv_type_equal(type, column->type))) {
            return refuse_input(context);
        }
        /* The type that was read does not outlast the parcel. */
        GV_TRY(gv_vector_widen(context, &self->arena, column, batch.count, type, column));
        column->type = type;
    }
    return self->emit(context, self->state, &batch);
}

static gv_status unpack(gv_context *context, void *state, const gv_batch *parcels) {
    unpacking *self = state;
    for (uint32_t row = 0; row < parcels->count; row++) {
        gv_arena_reset(&self->arena);
        GV_TRY(unpack_parcel(context, self, &parcels->columns[0].strings[row]));
    }
    return GV_OK;
}

static gv_status start(gv_source *source, gv_context *context, const gv_request *request) {
    (void)request;
    static const uint32_t column = ROWS;
    static const gv_request contents = {&column, 1};
    gv_source *parcels = ((unpacker *)source)->parcels;
    GV_TRY(parcels->class->start(parcels, context, &contents));
    source->part_count = parcels->part_count;
    return GV_OK;
}

static gv_status read_part(gv_source *source, gv_context *context, size_t part, gv_emit emit, void *state) {
    gv_source *parcels = ((unpacker *)source)->parcels;
    unpacking self = {&source->schema, gv_arena_make(context->memory), emit, state};
    gv_status status = parcels->class->read(parcels, context, part, unpack, &self);
    gv_arena_free(&self.arena);
    return status;
}

gv_status gv_exchange_source_open(gv_context *context, gv_arena *arena, const gv_schema *schema,
                                  gv_source *parcels, gv_source **source) {
    static const gv_source_class class = {start, read_part};
    if (parcels->schema.count != PARCEL_COLUMNS || parcels->schema.items[ROWS].type->id != GV_TYPE_BYTES) {
        return refuse_input(context);
    }
    *source = gv_arena_copy(arena, &(unpacker){{&class, *schema}, parcels}, sizeof(unpacker));
    GV_NEED(*source);
    return GV_OK;
}
