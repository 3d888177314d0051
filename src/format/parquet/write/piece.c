/* Taking batches apart. The children that gv_nested_split gives are null wherever something above them is, so
 * a leaf's values are always just the rows of its vector that are not null. */
#include "format/parquet/write/piece.h"

#include "format/settle.h"
#include "format/settle/nested.h"
#include "value/number.h"

enum {
    /* A dictionary is copied with each piece, which pays if it is this many times smaller. */
    ROWS_PER_ENTRY = 4
};

/* The levels down to some node, and each entry's row in the node's vector, or GV_NO_ROW. */
typedef struct entries {
    uint32_t count;
    uint8_t *definitions;
    uint8_t *repetitions;
    uint32_t *rows;
    uint8_t depth; /* The lists and maps above. */
} entries;

typedef struct shredder {
    gv_context *context;
    gv_arena scratch;
    const gv_file_layout *layout;
    gv_piece *piece;
    uint32_t leaf; /* The next one. */
} shredder;

gv_piece *gv_piece_create(gv_memory *memory, const gv_file_layout *layout) {
    gv_piece *piece =
        gv_allocate_zeroed(memory, sizeof *piece + layout->leaves.count * sizeof *piece->strands);
    if (piece) {
        piece->arena = gv_arena_make(memory);
    }
    return piece;
}

void gv_pieces_free(gv_piece *first) {
    while (first) {
        gv_piece *next = first->next;
        gv_arena_free(&first->arena);
        gv_free(first);
        first = next;
    }
}

/* Closes up the values of the rows that are not null, in place. */
GV_INLINE void close_up_as(char *values, const uint8_t *nulls, size_t count, size_t width) {
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        memmove(values + kept * width, values + row * width, width);
        kept += !nulls[row];
    }
}

static void close_up(char *values, const uint8_t *nulls, size_t count, size_t width) {
    if (width == sizeof(int64_t)) {
        close_up_as(values, nulls, count, sizeof(int64_t));
    } else if (width == sizeof(int32_t)) {
        close_up_as(values, nulls, count, sizeof(int32_t));
    } else {
        close_up_as(values, nulls, count, width);
    }
}

static gv_status keep_dictionary(gv_arena *arena, const gv_dictionary *dictionary, gv_dictionary *kept) {
    gv_string *strings = gv_arena_copy(arena, dictionary->entries, dictionary->count * sizeof *strings);
    GV_NEED(strings);
    for (uint32_t i = 0; i < dictionary->count; i++) {
        GV_TRY(gv_string_keep(arena, &strings[i]));
    }
    *kept = (gv_dictionary){dictionary->id, strings, dictionary->count};
    return GV_OK;
}

static gv_status stage_strings(gv_piece *piece, const gv_vector *vector, uint32_t count, uint32_t width,
                               gv_strand *strand) {
    size_t size =
        gv_strings_size(vector->strings, count) + (width == 0 ? strand->value_count * sizeof(uint32_t) : 0);
    piece->size += size;
    if (vector->dictionary && vector->dictionary->count <= count / ROWS_PER_ENTRY) {
        strand->values = gv_arena_copy(&piece->arena, vector->codes, count * sizeof(uint32_t));
        GV_NEED(strand->values);
        strand->size = strand->value_count * sizeof(uint32_t);
        if (strand->value_count < count) {
            close_up(strand->values, vector->nulls, count, sizeof(uint32_t));
        }
        return keep_dictionary(&piece->arena, vector->dictionary, &strand->dictionary);
    }
    char *next = gv_arena_allocate(&piece->arena, size);
    GV_NEED(next);
    strand->values = next;
    strand->size = size;
    const gv_string *strings = vector->strings;
    const uint8_t *nulls = vector->nulls;
    for (size_t row = 0; row < count; row++) {
        char *end = gv_plain_put(next, &strings[row], width);
        next = nulls && nulls[row] ? next : end;
    }
    return GV_OK;
}

static void stage_wide(const gv_vector *vector, uint32_t count, char *values) {
    for (uint32_t row = 0; row < count; row++) {
        const gv_value *value = &vector->values[row];
        uint64_t big_endian[] = {__builtin_bswap64(value->decimal[1]), __builtin_bswap64(value->decimal[0])};
        memcpy(values + row * sizeof big_endian,
               vector->type->id == GV_TYPE_UUID ? (const void *)value->uuid : big_endian, sizeof big_endian);
    }
}

static gv_status stage_fixed(gv_context *context, const gv_vector *vector, uint32_t count, size_t width,
                             char *values) {
    const gv_type *type = vector->type;
    if (type->id == GV_TYPE_BOOLEAN) {
        memcpy(values, vector->bytes, count);
    } else if (type->id == GV_TYPE_LOCAL_TIME) {
        int64_t unit = (int64_t)gv_power_of_ten(GV_NANOSECONDS - gv_parquet_time_scale(type));
        for (size_t row = 0; row < count; row++) {
            memcpy(values + row * width, &(int64_t){vector->integers[row] / unit}, width);
        }
    } else if (gv_type_layout(type) == GV_LAYOUT_VALUE) {
        stage_wide(vector, count, values);
    } else {
        gv_numbers_narrow(vector, count, width, values);
    }
    if (type->id == GV_TYPE_TIMESTAMP) {
        return gv_timestamps_refine(context, type, gv_parquet_time_scale(type), (int64_t *)values, count);
    }
    return type->id == GV_TYPE_DATE ? gv_dates_check(context, vector, count) : GV_OK;
}

/* Fills in the next strand's values, and moves on to the one after. */
static gv_status stage_values(shredder *self, const gv_vector *vector, uint32_t count) {
    gv_piece *piece = self->piece;
    gv_strand *strand = &piece->strands[self->leaf];
    uint32_t width = self->layout->leaves.items[self->leaf++].leaf.width;
    strand->value_count = count - gv_count_nulls(vector->nulls, count);
    if (strand->value_count == 0) {
        strand->values = gv_arena_allocate(&piece->arena, 0);
        return strand->values ? GV_OK : GV_NO_MEMORY;
    }
    if (gv_type_layout(vector->type) == GV_LAYOUT_STRING) {
        return stage_strings(piece, vector, count, width, strand);
    }
    strand->size = (size_t)strand->value_count * width;
    strand->values = gv_arena_allocate(&piece->arena, (size_t)count * width);
    GV_NEED(strand->values);
    piece->size += strand->size;
    GV_TRY(stage_fixed(self->context, vector, count, width, strand->values));
    if (strand->value_count < count) {
        close_up(strand->values, vector->nulls, count, width);
    }
    return GV_OK;
}

static gv_status shred_flat(shredder *self, const gv_vector *vector, uint32_t count) {
    gv_strand *strand = &self->piece->strands[self->leaf];
    GV_TRY(stage_values(self, vector, count));
    strand->entry_count = count;
    if (strand->value_count < count) {
        uint8_t *restrict definitions = gv_arena_allocate(&self->piece->arena, count);
        const uint8_t *restrict nulls = vector->nulls;
        GV_NEED(definitions);
        for (size_t row = 0; row < count; row++) {
            definitions[row] = !nulls[row];
        }
        strand->definitions = definitions;
    }
    return GV_OK;
}

static gv_status allocate_entries(gv_arena *arena, size_t count, entries *made) {
    made->definitions = gv_arena_allocate(arena, count);
    made->repetitions = gv_arena_allocate(arena, count);
    made->rows = gv_arena_array(arena, uint32_t, count);
    GV_NEED(made->definitions && made->repetitions && made->rows);
    return GV_OK;
}

static gv_status enter_optional(gv_arena *arena, const gv_vector *vector, entries *levels) {
    entries outer = *levels;
    GV_TRY(allocate_entries(arena, outer.count, levels));
    levels->repetitions = outer.repetitions;
    for (uint32_t i = 0; i < outer.count; i++) {
        bool is_present = outer.rows[i] != GV_NO_ROW && !gv_vector_is_null(vector, outer.rows[i]);
        levels->definitions[i] = outer.definitions[i] + is_present;
        levels->rows[i] = is_present ? outer.rows[i] : GV_NO_ROW;
    }
    return GV_OK;
}

static gv_status enter_repeated(gv_arena *arena, const gv_nested *nested, entries *levels) {
    entries outer = *levels;
    entries inner = {.depth = outer.depth + 1};
    GV_TRY(allocate_entries(arena, (size_t)outer.count + nested->child_rows, &inner));
    for (uint32_t i = 0; i < outer.count; i++) {
        uint32_t start = outer.rows[i] == GV_NO_ROW ? 0 : nested->offsets[outer.rows[i]];
        uint32_t end = outer.rows[i] == GV_NO_ROW ? 0 : nested->offsets[outer.rows[i] + 1];
        uint32_t first = inner.count;
        for (uint32_t item = start; item < end; item++, inner.count++) {
            inner.definitions[inner.count] = outer.definitions[i] + 1;
            inner.repetitions[inner.count] = inner.depth;
            inner.rows[inner.count] = item;
        }
        if (start == end) {
            inner.definitions[inner.count] = outer.definitions[i];
            inner.rows[inner.count++] = GV_NO_ROW;
        }
        inner.repetitions[first] = outer.repetitions[i];
    }
    *levels = inner;
    return GV_OK;
}

static gv_status shred_leaf(shredder *self, const gv_vector *vector, uint32_t count, entries levels) {
    gv_piece *piece = self->piece;
    gv_strand *strand = &piece->strands[self->leaf];
    strand->entry_count = levels.count;
    strand->definitions = gv_arena_copy(&piece->arena, levels.definitions, levels.count);
    strand->repetitions =
        levels.depth > 0 ? gv_arena_copy(&piece->arena, levels.repetitions, levels.count) : NULL;
    GV_NEED(strand->definitions && (strand->repetitions || levels.depth == 0));
    piece->size += levels.count;
    return stage_values(self, vector, count);
}

static gv_status shred(shredder *self, const gv_vector *vector, uint32_t count, entries levels,
                       bool is_optional) {
    if (is_optional) {
        GV_TRY(enter_optional(&self->scratch, vector, &levels));
    }
    if (!gv_type_is_nested(vector->type)) {
        return shred_leaf(self, vector, count, levels);
    }
    gv_nested nested;
    GV_TRY(gv_nested_split(self->context, &self->scratch, vector, count, &nested));
    if (nested.offsets) {
        GV_TRY(enter_repeated(&self->scratch, &nested, &levels));
    }
    for (uint32_t i = 0; i < vector->type->field_count; i++) {
        GV_TRY(shred(self, &nested.children[i], nested.child_rows, levels,
                     vector->type->id != GV_TYPE_MAP || i > 0));
    }
    return GV_OK;
}

static gv_status shred_column(shredder *self, const gv_type *type, gv_vector vector, uint32_t count) {
    gv_arena_reset(&self->scratch);
    GV_TRY(gv_vector_settle(self->context, &self->scratch, &vector, count, type, &vector));
    if (!gv_type_is_nested(type)) {
        return shred_flat(self, &vector, count);
    }
    entries levels = {.count = count};
    GV_TRY(allocate_entries(&self->scratch, count, &levels));
    for (uint32_t row = 0; row < count; row++) {
        levels.definitions[row] = 0;
        levels.repetitions[row] = 0;
        levels.rows[row] = row;
    }
    return shred(self, &vector, count, levels, true);
}

gv_status gv_piece_fill(gv_piece *piece, gv_context *context, const gv_file_layout *layout,
                        const gv_batch *batch) {
    shredder self = {context, gv_arena_make(context->memory), layout, piece};
    gv_arena_reset(&piece->arena);
    *piece = (gv_piece){.arena = piece->arena, .rows = batch->count};
    memset(piece->strands, 0, layout->leaves.count * sizeof *piece->strands);
    gv_status status = GV_OK;
    for (uint32_t i = 0; status == GV_OK && i < layout->schema->count; i++) {
        const gv_field *column = &layout->schema->items[i];
        status = shred_column(&self, column->type, batch->columns[i], batch->count);
        if (status == GV_FAILED) {
            gv_error_prefix(context, "Column `%s`: ", column->name);
        }
    }
    gv_arena_free(&self.scratch);
    return status;
}

/* The strand's first rows, in the same memory. */
static gv_strand first_rows(const gv_parquet_leaf *leaf, const gv_strand *strand, uint32_t rows) {
    gv_strand front = *strand;
    front.entry_count = strand->repetitions ? 0 : rows;
    for (uint32_t seen = 0; strand->repetitions; front.entry_count++) {
        seen += strand->repetitions[front.entry_count] == 0;
        if (seen > rows) {
            break;
        }
    }
    front.value_count = strand->definitions ? 0 : front.entry_count;
    for (uint32_t i = 0; strand->definitions && i < front.entry_count; i++) {
        front.value_count += strand->definitions[i] == leaf->definition;
    }
    const char *end =
        strand->values + front.value_count * (strand->dictionary.id ? sizeof(uint32_t) : leaf->width);
    for (uint32_t i = 0; !strand->dictionary.id && leaf->width == 0 && i < front.value_count; i++) {
        gv_plain_next(&end, 0);
    }
    front.size = (size_t)(end - strand->values);
    return front;
}

/* Copies the first `size` of some levels, which may be NULL, and moves past them. */
static gv_status move_levels(gv_arena *arena, uint8_t **levels, size_t size, uint8_t **copy) {
    if (*levels) {
        *copy = gv_arena_copy(arena, *levels, size);
        GV_NEED(*copy);
        *levels += size;
    }
    return GV_OK;
}

static gv_status move_front(gv_arena *arena, gv_strand *rest, gv_strand *front) {
    GV_TRY(move_levels(arena, &rest->definitions, front->entry_count, &front->definitions));
    GV_TRY(move_levels(arena, &rest->repetitions, front->entry_count, &front->repetitions));
    front->values = gv_arena_copy(arena, rest->values, front->size);
    GV_NEED(front->values);
    rest->entry_count -= front->entry_count;
    rest->value_count -= front->value_count;
    rest->values += front->size;
    rest->size -= front->size;
    return rest->dictionary.id ? keep_dictionary(arena, &rest->dictionary, &front->dictionary) : GV_OK;
}

gv_status gv_piece_split(const gv_file_layout *layout, gv_piece *piece, uint32_t rows, gv_piece **front) {
    gv_piece *made = gv_piece_create(piece->arena.memory, layout);
    GV_NEED(made);
    made->rows = rows;
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        made->strands[i] = first_rows(&layout->leaves.items[i].leaf, &piece->strands[i], rows);
        gv_status status = move_front(&made->arena, &piece->strands[i], &made->strands[i]);
        if (status != GV_OK) {
            gv_pieces_free(made);
            return status;
        }
    }
    made->size = piece->size / piece->rows * rows;
    piece->size -= made->size;
    piece->rows -= rows;
    *front = made;
    return GV_OK;
}
