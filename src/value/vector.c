/* Making, reading and rearranging vectors. Each loop is specialised by the width of a row. */
#include "value/vector.h"

#include "value/number.h"
#include "value/text.h"

uint64_t gv_dictionary_id(void) {
    static _Atomic uint64_t last;
    return ++last;
}

static size_t row_width(const gv_vector *vector) {
    return gv_layout_width(gv_type_layout(vector->type));
}

gv_status gv_vector_allocate(gv_arena *arena, const gv_type *type, uint32_t count, gv_vector *vector) {
    *vector = (gv_vector){.type = type};
    GV_NEED(vector->data = gv_arena_allocate(arena, count * row_width(vector)));
    return GV_OK;
}

gv_status gv_vector_allow_nulls(gv_arena *arena, gv_vector *vector, uint32_t count) {
    if (!vector->nulls) {
        GV_NEED(vector->nulls = gv_arena_zeroed(arena, count));
    }
    return GV_OK;
}

gv_status gv_vector_of_nulls(gv_arena *arena, const gv_type *type, uint32_t count, gv_vector *vector) {
    GV_TRY(gv_vector_allocate(arena, type, count, vector));
    GV_NEED(vector->nulls = gv_arena_allocate(arena, count));
    memset(vector->data, 0, count * row_width(vector));
    memset(vector->nulls, 1, count);
    return GV_OK;
}

/* Copies the first row to all the others. */
static void spread_first(gv_vector *vector, uint32_t count) {
    size_t total = count * row_width(vector);
    for (size_t filled = row_width(vector); filled < total; filled *= 2) {
        memcpy(vector->bytes + filled, vector->bytes, GV_MIN(filled, total - filled));
    }
}

static gv_status repeat_as(gv_arena *arena, const gv_type *type, const gv_value *value, uint32_t count,
                           gv_vector *vector) {
    if (value->kind == GV_NULL || count == 0) {
        return gv_vector_of_nulls(arena, type, count, vector);
    }
    GV_TRY(gv_vector_allocate(arena, type, count, vector));
    gv_vector_put(vector, 0, value);
    spread_first(vector, count);
    return GV_OK;
}

gv_status gv_vector_repeat(gv_arena *arena, const gv_value *value, uint32_t count, gv_vector *vector) {
    return repeat_as(arena, gv_type_for_kinds(GV_KINDS(value->kind)), value, count, vector);
}

gv_status gv_vector_repeat_first(gv_arena *arena, const gv_vector *vector, uint32_t count,
                                 gv_vector *result) {
    gv_value value = gv_vector_get(vector, 0);
    return repeat_as(arena, vector->type, &value, count, result);
}

GV_INLINE void unbox(size_t width, const gv_value *values, uint32_t count, uint8_t *restrict rows) {
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind == GV_NULL) {
            memset(rows + i * width, 0, width);
        } else {
            memcpy(rows + i * width, &values[i].string, width);
        }
    }
}

gv_status gv_vector_of_values(gv_arena *arena, gv_value *values, uint32_t count, gv_vector *vector) {
    gv_kinds kinds = 0;
    for (uint32_t i = 0; i < count; i++) {
        kinds |= GV_KINDS(values[i].kind);
    }
    *vector = (gv_vector){.type = gv_type_for_kinds(kinds), .values = values};
    bool borrows = gv_type_layout(vector->type) == GV_LAYOUT_VALUE;
    if (!borrows) {
        GV_TRY(gv_vector_allocate(arena, vector->type, count, vector));
    }
    if (kinds & GV_KINDS(GV_NULL)) {
        GV_TRY(gv_vector_allow_nulls(arena, vector, count));
    }
    for (uint32_t i = 0; vector->nulls && i < count; i++) {
        vector->nulls[i] = values[i].kind == GV_NULL;
    }
    /* In a kind's own type, a row is the start of the value's contents. */
    switch (row_width(vector)) {
    case sizeof(uint8_t):
        unbox(sizeof(uint8_t), values, count, vector->bytes);
        break;
    case sizeof(int64_t):
        unbox(sizeof(int64_t), values, count, vector->bytes);
        break;
    case sizeof(gv_string):
        unbox(sizeof(gv_string), values, count, vector->bytes);
        break;
    default:
        break;
    }
    return GV_OK;
}

gv_status gv_vector_narrow(gv_arena *arena, gv_vector *vector, uint32_t count) {
    return vector->type->id == GV_TYPE_ANY ? gv_vector_of_values(arena, vector->values, count, vector)
                                           : GV_OK;
}

gv_status gv_vector_add_nulls(gv_arena *arena, gv_vector *vector, const uint8_t *nulls, uint32_t count) {
    if (nulls) {
        GV_TRY(gv_vector_allow_nulls(arena, vector, count));
        uint8_t *restrict marks = vector->nulls;
        for (size_t i = 0; i < count; i++) {
            marks[i] |= nulls[i];
        }
    }
    return GV_OK;
}

void gv_vector_clear_nulls(gv_vector *vector, uint32_t count) {
    const uint8_t *restrict nulls = vector->nulls;
    uint8_t *restrict bytes = vector->bytes;
    size_t width = row_width(vector);
    if (!nulls || !memchr(nulls, 1, count)) {
        vector->nulls = NULL;
    } else if (width == sizeof(uint8_t)) {
        for (size_t i = 0; i < count; i++) {
            bytes[i] &= nulls[i] - 1;
        }
    } else if (width == sizeof(int64_t)) {
        for (size_t i = 0; i < count; i++) {
            uint64_t word;
            memcpy(&word, bytes + i * sizeof word, sizeof word);
            word &= (uint64_t)nulls[i] - 1;
            memcpy(bytes + i * sizeof word, &word, sizeof word);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            if (nulls[i]) {
                memset(bytes + i * width, 0, width);
            }
        }
    }
}

gv_value *gv_vector_values(gv_arena *arena, const gv_vector *vector, uint32_t count) {
    gv_value *values = gv_arena_array(arena, gv_value, count);
    for (uint32_t row = 0; values && row < count; row++) {
        gv_vector_read(vector, row, &values[row]);
    }
    return values;
}

static bool put_present(gv_vector *vector, uint32_t row, const gv_value *value) {
    const gv_type *type = vector->type;
    gv_layout layout = gv_type_layout(type);
    if (layout == GV_LAYOUT_INTEGER) {
        int64_t word;
        if (!gv_type_encode(type, value, &word)) {
            return false;
        }
        vector->integers[row] = word;
        return true;
    }
    if (!gv_type_holds(type, value)) {
        return false;
    }
    gv_int128 digits;
    if (layout == GV_LAYOUT_BYTE) {
        vector->bytes[row] = value->boolean;
    } else if (layout == GV_LAYOUT_FLOAT) {
        vector->reals[row] = value->real;
    } else if (layout == GV_LAYOUT_STRING) {
        vector->strings[row] = value->string;
    } else if (layout == GV_LAYOUT_REL) {
        vector->rels[row] = value->rel;
    } else if (type->id == GV_TYPE_DECIMAL128 && gv_decimal_rescale(value, type->scale, &digits)) {
        vector->values[row] = gv_decimal(digits, type->scale);
    } else {
        vector->values[row] = *value;
    }
    return true;
}

bool gv_vector_put(gv_vector *vector, uint32_t row, const gv_value *value) {
    bool is_null = value->kind == GV_NULL;
    if (is_null ? !vector->nulls : !put_present(vector, row, value)) {
        return false;
    }
    if (is_null) {
        memset(vector->bytes + row * row_width(vector), 0, row_width(vector));
    }
    if (vector->nulls) {
        vector->nulls[row] = is_null;
    }
    return true;
}

gv_vector gv_vector_from(const gv_vector *vector, uint32_t row) {
    gv_vector view = *vector;
    view.bytes += row * row_width(vector);
    view.nulls = view.nulls ? view.nulls + row : NULL;
    view.codes = view.codes ? view.codes + row : NULL;
    return view;
}

GV_INLINE void move_rows_of(size_t width, bool scatter, const char *restrict source,
                            const uint32_t *restrict rows, uint32_t count, char *restrict target) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(target + (scatter ? rows[i] : i) * width, source + (scatter ? i : rows[i]) * width, width);
    }
}

GV_INLINE void move_rows(size_t width, bool scatter, const void *source, const uint32_t *rows, uint32_t count,
                         void *target) {
    switch (width) {
    case sizeof(uint8_t):
        move_rows_of(sizeof(uint8_t), scatter, source, rows, count, target);
        break;
    case sizeof(uint32_t):
        move_rows_of(sizeof(uint32_t), scatter, source, rows, count, target);
        break;
    case sizeof(int64_t):
        move_rows_of(sizeof(int64_t), scatter, source, rows, count, target);
        break;
    case sizeof(gv_string):
        move_rows_of(sizeof(gv_string), scatter, source, rows, count, target);
        break;
    default:
        move_rows_of(sizeof(gv_value), scatter, source, rows, count, target);
    }
}

/* NULL if memory is refused. */
static void *gather(gv_arena *arena, size_t width, const void *source, const uint32_t *rows, uint32_t count) {
    void *target = gv_arena_allocate(arena, count * width);
    if (target) {
        move_rows(width, false, source, rows, count, target);
    }
    return target;
}

gv_status gv_vector_gather(gv_arena *arena, const gv_vector *vector, const uint32_t *rows, uint32_t count,
                           gv_vector *result) {
    gv_vector gathered = {.type = vector->type, .dictionary = vector->dictionary};
    GV_NEED(gathered.data = gather(arena, row_width(vector), vector->data, rows, count));
    if (vector->nulls) {
        GV_NEED(gathered.nulls = gather(arena, 1, vector->nulls, rows, count));
    }
    if (vector->dictionary) {
        GV_NEED(gathered.codes = gather(arena, sizeof(uint32_t), vector->codes, rows, count));
    }
    *result = gathered;
    return GV_OK;
}

void gv_vector_scatter(const gv_vector *vector, const uint32_t *rows, uint32_t count, gv_vector *target) {
    move_rows(row_width(vector), true, vector->data, rows, count, target->data);
    const gv_vector source = *vector;
    uint8_t *restrict nulls = target->nulls;
    for (uint32_t i = 0; nulls && i < count; i++) {
        nulls[rows[i]] = gv_vector_is_null(&source, i);
    }
}

gv_status gv_vector_merge(gv_context *context, gv_arena *arena, const gv_vector *vector, const uint32_t *rows,
                          uint32_t count, uint32_t total, gv_vector *target) {
    if (count == 0 || vector->type->id == GV_TYPE_NULL) {
        return GV_OK;
    }
    const gv_type *type = gv_type_unite(arena, target->type, vector->type);
    GV_NEED(type);
    if (gv_type_kinds(type) == GV_KINDS(GV_DECIMAL) && target->type->id != GV_TYPE_NULL &&
        target->type->scale != vector->type->scale) {
        /* A value's digits must not depend on which others share its batch. */
        type = gv_type_plain(GV_TYPE_ANY);
    }
    gv_vector widened;
    GV_TRY(gv_vector_widen(context, arena, target, total, type, target));
    GV_TRY(gv_vector_widen(context, arena, vector, count, type, &widened));
    gv_vector_scatter(&widened, rows, count, target);
    return GV_OK;
}

gv_status gv_vector_finish_merge(gv_arena *arena, gv_vector *target, uint32_t total) {
    if (!target->data) {
        return gv_vector_of_nulls(arena, target->type, total, target);
    }
    if (target->nulls && !memchr(target->nulls, 1, total)) {
        target->nulls = NULL;
    }
    return GV_OK;
}

/* Which strings are long cannot be predicted, so loops that treat them apart go by this list. */
static uint32_t list_long_strings(const gv_string *strings, uint32_t count, uint32_t *rows) {
    uint32_t listed = 0;
    for (uint32_t row = 0; row < count; row++) {
        rows[listed] = row;
        listed += strings[row].length > GV_STRING_INLINE;
    }
    return listed;
}

gv_status gv_strings_keep(gv_arena *arena, gv_string *strings, uint32_t count) {
    for (uint32_t first = 0; first < count; first += GV_BATCH_ROWS) {
        uint32_t rows[GV_BATCH_ROWS];
        uint32_t long_count = list_long_strings(strings + first, GV_MIN(count - first, GV_BATCH_ROWS), rows);
        size_t size = 0;
        for (uint32_t i = 0; i < long_count; i++) {
            size += strings[first + rows[i]].length;
        }
        char *next = size > 0 ? gv_arena_allocate(arena, size) : NULL;
        GV_NEED(next || size == 0);
        for (uint32_t i = 0; next && i < long_count; i++) {
            gv_string *string = &strings[first + rows[i]];
            string->pointer = memcpy(next, string->pointer, string->length);
            next += string->length;
        }
    }
    return GV_OK;
}

gv_status gv_vector_copy(gv_arena *arena, const gv_vector *vector, uint32_t count, gv_vector *result) {
    gv_vector copy = {.type = vector->type};
    GV_NEED(copy.data = gv_arena_copy(arena, vector->data, count * row_width(vector)));
    if (vector->nulls) {
        GV_NEED(copy.nulls = gv_arena_copy(arena, vector->nulls, count));
    }
    gv_layout layout = gv_type_layout(copy.type);
    if (layout == GV_LAYOUT_STRING) {
        GV_TRY(gv_strings_keep(arena, copy.strings, count));
    }
    for (uint32_t i = 0; layout == GV_LAYOUT_VALUE && i < count; i++) {
        GV_TRY(gv_value_keep(arena, &copy.values[i]));
    }
    *result = copy;
    return GV_OK;
}

/* Whether every value of `narrow` is, byte for byte, one of `wide`. */
static bool widens_in_place(gv_arena *arena, const gv_type *narrow, const gv_type *wide) {
    if (!gv_type_same_encoding(narrow, wide)) {
        return false;
    }
    gv_arena_mark mark = gv_arena_position(arena);
    const gv_type *united = gv_type_unite(arena, wide, narrow);
    bool within = united && gv_type_equal(united, wide);
    gv_arena_rewind(arena, mark);
    return within;
}

gv_status gv_vector_widen(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                          const gv_type *type, gv_vector *result) {
    if (vector->type->id == GV_TYPE_NULL) {
        return gv_vector_of_nulls(arena, type, count, result);
    }
    if (gv_type_equal(vector->type, type) || widens_in_place(arena, vector->type, type)) {
        *result = *vector;
        result->type = type;
        return GV_OK;
    }
    gv_vector widened;
    GV_TRY(gv_vector_allocate(arena, type, count, &widened));
    if (vector->nulls) {
        GV_TRY(gv_vector_allow_nulls(arena, &widened, count));
    }
    for (uint32_t i = 0; i < count; i++) {
        gv_value value = gv_vector_get(vector, i);
        if (!gv_vector_put(&widened, i, &value)) {
            return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentValue", "The %s %s does not fit %s",
                           gv_kind_name(value.kind), gv_value_excerpt(context->memory, &value).text,
                           gv_type_excerpt(context->memory, type).text);
        }
    }
    *result = widened;
    return GV_OK;
}

static void hash_strings(const gv_string *strings, uint32_t count, uint64_t *restrict hashes) {
    for (uint32_t i = 0; i < count; i++) {
        hashes[i] = gv_inline_string_hash(&strings[i]);
    }
    uint32_t rows[GV_BATCH_ROWS];
    for (uint32_t i = 0, long_count = list_long_strings(strings, count, rows); i < long_count; i++) {
        hashes[rows[i]] = gv_hash_bytes(strings[rows[i]].pointer, strings[rows[i]].length);
    }
}

/* For up to a batch of rows. */
static void hash_rows(const gv_vector vector, uint32_t count, uint64_t *restrict hashes) {
    const gv_type *type = vector.type;
    if (gv_type_is_integer(type) || type->id == GV_TYPE_NODE || type->id == GV_TYPE_DATE ||
        type->id == GV_TYPE_LOCAL_TIME) {
        for (uint32_t i = 0; i < count; i++) {
            hashes[i] = gv_hash_word((uint64_t)vector.integers[i]);
        }
    } else if (vector.dictionary && vector.dictionary->count <= count / 2) {
        uint64_t of_entries[GV_BATCH_ROWS / 2];
        of_entries[0] = 0; /* For null rows, if there are no entries. */
        hash_strings(vector.dictionary->entries, vector.dictionary->count, of_entries);
        move_rows(sizeof *hashes, false, of_entries, vector.codes, count, hashes);
    } else if (gv_type_layout(type) == GV_LAYOUT_STRING) {
        hash_strings(vector.strings, count, hashes);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            gv_value value = gv_vector_get(&vector, i);
            hashes[i] = gv_value_hash(&value);
        }
    }
    if (vector.nulls) {
        const gv_value null = gv_null();
        const uint64_t null_hash = gv_value_hash(&null);
        for (uint32_t i = 0; i < count; i++) {
            hashes[i] = vector.nulls[i] ? null_hash : hashes[i];
        }
    }
}

void gv_vector_hash(const gv_vector *vector, uint32_t count, bool combine, uint64_t *hashes) {
    for (uint32_t first = 0; first < count; first += GV_BATCH_ROWS) {
        uint64_t own[GV_BATCH_ROWS];
        uint32_t span = GV_MIN(count - first, GV_BATCH_ROWS);
        hash_rows(gv_vector_from(vector, first), span, combine ? own : hashes + first);
        for (uint32_t i = 0; combine && i < span; i++) {
            hashes[first + i] = gv_hash_combine(hashes[first + i], own[i]);
        }
    }
}

gv_status gv_batch_copy(gv_arena *arena, const gv_batch *batch, gv_batch *result) {
    gv_batch copy = *batch;
    GV_NEED(copy.columns = gv_arena_zeros(arena, gv_vector, batch->column_count));
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (batch->columns[i].type) {
            GV_TRY(gv_vector_copy(arena, &batch->columns[i], batch->count, &copy.columns[i]));
            GV_NEED(copy.columns[i].type = gv_type_copy(arena, batch->columns[i].type));
        }
    }
    *result = copy;
    return GV_OK;
}
