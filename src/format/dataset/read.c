/* Reading a dataset. Its parts are its files' parts, in order, less those of files that the bounds rule out.
 */
#include "format/dataset/dataset.h"
#include "format/names.h"

enum {
    PREFETCH_FILES = 128,
    PREFETCH_SIZE = 64 * GV_MIB,
    LAST_PARTS = 4, /* Until these of a file, its own source keeps the network busy. */
};

typedef struct relay {
    const gv_dataset *dataset;
    const gv_dataset_file *file;
    gv_arena arena;
    gv_emit emit;
    void *state;
    bool stopped;
} relay;

gv_status gv_ignore_reject(gv_context *context, void *state, const char *row_text, size_t length) {
    (void)context;
    (void)state;
    (void)row_text;
    (void)length;
    return GV_OK;
}

static gv_value constant_of(const gv_dataset_file *file, uint32_t column) {
    uint32_t constant = file->origins[column].constant;
    return constant == GV_NO_COLUMN ? gv_null() : file->constants[constant];
}

static bool is_ruled_out(const gv_dataset_file *file, const gv_request *request) {
    for (uint32_t i = 0; i < request->bound_count; i++) {
        const gv_bound *bound = &request->bounds[i];
        gv_value constant = constant_of(file, bound->column);
        if (file->origins[bound->column].column == GV_NO_COLUMN &&
            gv_value_compare(bound->comparison, &constant, &bound->value) != GV_TRUE) {
            return true;
        }
    }
    return false;
}

static gv_status start_file(gv_dataset *self, gv_context *context, gv_dataset_file *file) {
    const gv_request *request = self->request;
    uint32_t *columns = gv_arena_array(&self->request_arena, uint32_t, request->column_count);
    gv_bound *bounds = gv_arena_array(&self->request_arena, gv_bound, request->bound_count);
    GV_NEED(columns && bounds);
    gv_request *own = &file->request;
    *own = *request;
    own->columns = columns;
    own->column_count = 0;
    own->bounds = bounds;
    own->bound_count = 0;
    for (uint32_t i = 0; i < request->column_count; i++) {
        columns[own->column_count] = file->origins[request->columns[i]].column;
        own->column_count += columns[own->column_count] != GV_NO_COLUMN;
    }
    for (uint32_t i = 0; i < request->bound_count; i++) {
        bounds[own->bound_count] = request->bounds[i];
        bounds[own->bound_count].column = file->origins[request->bounds[i].column].column;
        own->bound_count += bounds[own->bound_count].column != GV_NO_COLUMN;
    }
    gv_source *source = file->member.source;
    GV_TRY(source->class->start(source, context, own));
    /* Among several files, one that cannot count its parts is read as one. */
    file->part_count =
        source->part_count == GV_UNKNOWN_PARTS && self->files.count > 1 ? 1 : source->part_count;
    return GV_OK;
}

static gv_status start(gv_source *source, gv_context *context, const gv_request *request) {
    gv_dataset *self = (gv_dataset *)source;
    gv_arena_reset(&self->request_arena);
    self->request = request;
    source->part_count = 0;
    GV_EACH (file, self->files) {
        gv_member_release(&file->member, atomic_exchange(&file->unread_parts, 0));
        file->first_part = source->part_count;
        file->part_count = 0;
        file->is_prefetched = false;
        GV_TRY(is_ruled_out(file, request) ? GV_OK : start_file(self, context, file));
        source->part_count += file->part_count;
        if (!self->settings.keeps_files_open) {
            file->unread_parts = file->part_count;
            gv_member_reserve(&file->member, file->part_count);
        }
    }
    return GV_OK;
}

static gv_dataset_file *file_of(const gv_dataset *self, size_t part) {
    uint32_t low = 0;
    uint32_t high = self->files.count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(self->files.items[middle].first_part <= part ? &low : &high) = middle;
    }
    return &self->files.items[low];
}

static gv_status repeat_constant(relay *self, gv_context *context, uint32_t column, uint32_t count,
                                 gv_vector *vector) {
    const gv_type *type = self->dataset->source.schema.items[column].type;
    gv_value constant = constant_of(self->file, column);
    if (constant.kind == GV_NULL) {
        return gv_vector_of_nulls(&self->arena, type, count, vector);
    }
    gv_vector one;
    uint32_t *first_row = gv_arena_zeros(&self->arena, uint32_t, count);
    GV_NEED(first_row);
    GV_TRY(gv_vector_repeat(&self->arena, &constant, 1, &one));
    GV_TRY(gv_vector_widen(context, &self->arena, &one, 1, type, &one));
    return gv_vector_gather(&self->arena, &one, first_row, count, vector);
}

static gv_status relay_batch(gv_context *context, void *state, const gv_batch *own) {
    relay *self = state;
    const gv_request *request = self->dataset->request;
    gv_arena_reset(&self->arena);
    gv_batch batch = {gv_arena_array(&self->arena, gv_vector, request->column_count), request->column_count,
                      own->count};
    GV_NEED(batch.columns);
    const gv_vector *next = own->columns;
    for (uint32_t i = 0; i < request->column_count; i++) {
        uint32_t column = request->columns[i];
        const gv_type *type = self->dataset->source.schema.items[column].type;
        if (self->file->origins[column].column == GV_NO_COLUMN) {
            GV_TRY(repeat_constant(self, context, column, batch.count, &batch.columns[i]));
        } else if (type->id == GV_TYPE_ANY || gv_type_equal(type, next->type)) {
            batch.columns[i] = *next++;
        } else {
            GV_TRY(gv_vector_widen(context, &self->arena, next++, batch.count, type, &batch.columns[i]));
        }
    }
    gv_status status = self->emit(context, self->state, &batch);
    self->stopped = status == GV_STOP;
    return status;
}

static void prefetch_after(const gv_dataset *self, const gv_context *context, gv_dataset_file *file) {
    size_t count = GV_MIN(PREFETCH_FILES, self->files.items + self->files.count - (file + 1));
    uint64_t size = 0;
    for (gv_dataset_file *next = file + 1; next <= file + count && size < PREFETCH_SIZE; next++) {
        if (next->part_count > 0 && !next->is_prefetched && !atomic_exchange(&next->is_prefetched, true)) {
            next->prefetched_size = gv_member_prefetch(&next->member, context);
        }
        size += next->prefetched_size;
    }
}

static gv_status read_part(gv_source *source, gv_context *context, size_t part, gv_emit emit, void *state) {
    const gv_dataset *self = (gv_dataset *)source;
    if (part >= source->part_count) {
        return GV_STOP;
    }
    gv_dataset_file *file = file_of(self, part);
    gv_source *own = file->member.source;
    if (file->member.file.remote && self->request->row_limit == 0 &&
        file->part_count - (part - file->first_part) <= LAST_PARTS) {
        prefetch_after(self, context, file);
    }
    relay through = {self, file, gv_arena_make(context->memory), emit, state};
    gv_status status = own->class->read(own, context, part - file->first_part, relay_batch, &through);
    if (own->part_count != file->part_count) {
        for (size_t next = 1; status == GV_OK; next++) {
            status = own->class->read(own, context, next, relay_batch, &through);
        }
        status = status == GV_STOP && !through.stopped ? GV_OK : status;
    }
    gv_arena_free(&through.arena);
    size_t unread = atomic_load(&file->unread_parts);
    while (unread > 0 && !atomic_compare_exchange_weak(&file->unread_parts, &unread, unread - 1)) {
    }
    gv_member_release(&file->member, unread > 0);
    return status;
}

static void locate(gv_source *source, gv_context *context, size_t part, uint64_t row, gv_buffer *place) {
    gv_dataset_file *file = file_of((gv_dataset *)source, part);
    gv_source *own = file->member.source;
    if (own->part_count != file->part_count) {
        gv_buffer_printf(place, "%s, row %llu", file->member.file.name, (unsigned long long)row + 1);
        return;
    }
    gv_member_reserve(&file->member, 1);
    own->class->locate(own, context, part - file->first_part, row, place);
    gv_member_release(&file->member, 1);
}

static uint64_t count_rows(const gv_source *source, size_t index) {
    const gv_dataset_file *file = file_of((const gv_dataset *)source, index);
    const gv_source *own = file->member.source;
    return own->part_count == file->part_count ? gv_source_count_rows(own, index - file->first_part)
                                               : GV_UNKNOWN_ROWS;
}

static void close_dataset(gv_source *source) {
    gv_dataset *self = (gv_dataset *)source;
    GV_EACH (file, self->files) {
        gv_member_close(&file->member);
    }
    gv_mirror_destroy(self->settings.mirror);
    GV_EACH (system, self->systems) {
        gv_file_system_close(*system);
    }
    gv_arena_free(&self->request_arena);
    gv_arena_free(&self->arena);
    gv_free(self);
}

const gv_source_class gv_dataset_class = {start, read_part, locate, close_dataset, count_rows};
