/* Arrow arrays into vectors. Every index into another array is checked against that array's length; the sizes
 * of buffers are not part of the interface, so those are trusted. Nothing is read past a buffer's last value.
 */
#include "base/cpu.h"
#include "format/arrow/field.h"
#include "format/scalar.h"
#include "format/settle/nested.h"
#include "value/temporal/calendar.h"
#include "value/text.h"

enum {
    MILLISECONDS_PER_DAY = 86400000
};

/* One array being read. */
typedef struct reading {
    gv_context *context;
    gv_arena *arena;
    const gv_arrow_field *field;
    const struct ArrowArray *array;
    gv_arrow_rows rows;
    uint8_t *nulls;
} reading;

static gv_status out_of_bounds(gv_context *context) {
    return gv_fail(context, GV_DATA_ERROR, "InvalidArrowArray", "An offset or an index is out of bounds");
}

/* Where the row lies in the array's buffers. */
static inline int64_t slot_of(const reading *from, uint32_t row) {
    return from->array->offset + (from->rows.list ? from->rows.list[row] : from->rows.start + row);
}

static inline bool is_null(const reading *from, uint32_t row) {
    return from->nulls && from->nulls[row];
}

GV_INLINE int64_t load(const void *buffer, int64_t slot, size_t width, bool is_signed) {
    union {
        int8_t byte;
        int16_t half;
        int32_t word;
        int64_t whole;
    } number;
    memcpy(&number, (const char *)buffer + slot * (int64_t)width, width);
    switch (width) {
    case sizeof(int8_t):
        return is_signed ? (int64_t)number.byte : (uint8_t)number.byte;
    case sizeof(int16_t):
        return is_signed ? (int64_t)number.half : (uint16_t)number.half;
    case sizeof(int32_t):
        return is_signed ? (int64_t)number.word : (uint32_t)number.word;
    default:
        return number.whole;
    }
}

static inline int64_t load_offset(const reading *from, int buffer, int64_t slot) {
    return from->field->width == sizeof(int32_t)
               ? load(from->array->buffers[buffer], slot, sizeof(int32_t), true)
               : load(from->array->buffers[buffer], slot, sizeof(int64_t), true);
}

static void read_bits(const reading *from, const uint8_t *bits, bool invert, uint8_t *bytes) {
    if (!from->rows.list) {
        gv_bytes_of_bits(bits, (size_t)slot_of(from, 0), from->rows.count, invert, bytes);
        return;
    }
    for (uint32_t row = 0; row < from->rows.count; row++) {
        int64_t slot = slot_of(from, row);
        bytes[row] = from->rows.list[row] < 0 || (bits && ((bits[slot / 8] >> (slot % 8)) & 1) != invert);
    }
}

/* Checks the rows' bounds and finds their nulls. */
static gv_status begin(reading *from) {
    const struct ArrowArray *array = from->array;
    gv_arrow_rows rows = from->rows;
    if (rows.list ? gv_first_outside(rows.list, rows.count, -1, array->length - 1) < rows.count
                  : rows.start < 0 || rows.start > array->length - rows.count) {
        return out_of_bounds(from->context);
    }
    gv_arrow_layout layout = from->field->layout;
    bool has_validity =
        (layout > GV_ARROW_NULL && layout <= GV_ARROW_STRUCT) || layout == GV_ARROW_DICTIONARY;
    const uint8_t *validity = has_validity && array->null_count != 0 ? array->buffers[0] : NULL;
    if (validity || rows.list) {
        from->nulls = gv_arena_allocate(from->arena, rows.count);
        GV_NEED(from->nulls);
        read_bits(from, validity, true, from->nulls);
        from->nulls = memchr(from->nulls, 1, rows.count) ? from->nulls : NULL;
    }
    return GV_OK;
}

GV_INLINE void load_words_of(const reading *from, size_t width, bool is_signed, int64_t *restrict words) {
    const void *buffer = from->array->buffers[1];
    size_t count = from->rows.count;
    if (from->rows.list) {
        for (uint32_t row = 0; row < count; row++) {
            words[row] = is_null(from, row) ? 0 : load(buffer, slot_of(from, row), width, is_signed);
        }
        return;
    }
    int64_t first = slot_of(from, 0);
    for (size_t row = 0; row < count; row++) {
        words[row] = load(buffer, first + (int64_t)row, width, is_signed);
    }
    const uint8_t *restrict nulls = from->nulls;
    for (size_t row = 0; nulls && row < count; row++) {
        words[row] &= (int64_t)nulls[row] - 1;
    }
}

GV_INLINE bool load_words_loop(const reading *from, int64_t *words) {
    gv_type_id id = from->field->stored->id;
    bool is_signed = id < GV_TYPE_UINT8 || id > GV_TYPE_UINT32;
    switch (from->field->width) {
    case sizeof(int8_t):
        load_words_of(from, sizeof(int8_t), is_signed, words);
        break;
    case sizeof(int16_t):
        load_words_of(from, sizeof(int16_t), is_signed, words);
        break;
    case sizeof(int32_t):
        load_words_of(from, sizeof(int32_t), is_signed, words);
        break;
    default:
        load_words_of(from, sizeof(int64_t), false, words);
    }
    return true;
}

/* Each number widened to 64 bits, and 0 for a null. */
GV_VECTORIZED(bool, load_words, (const reading *from, int64_t *words), (from, words), load_words_loop)

/* For the types whose layout is not a word. */
static gv_status box_words(const reading *from, const int64_t *words, gv_vector *vector) {
    const gv_type *stored = from->field->stored;
    for (uint32_t row = 0; row < from->rows.count; row++) {
        if (vector->type->id == GV_TYPE_BOOLEAN) {
            vector->bytes[row] = words[row] != 0;
        } else if (is_null(from, row)) {
            vector->values[row] = gv_null();
        } else if (stored->id == GV_TYPE_DURATION) {
            GV_TRY(gv_duration_of_ticks(from->arena, (gv_duration){0}, words[row], stored->scale,
                                        &vector->values[row]));
        } else {
            vector->values[row] = gv_type_decode(stored, words[row]);
            vector->values[row].kind = GV_DATETIME;
            vector->values[row].datetime.zone = from->field->zone;
        }
    }
    return GV_OK;
}

static gv_status days_of_milliseconds(gv_context *context, int64_t *words, uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        if (words[row] % MILLISECONDS_PER_DAY != 0) {
            return gv_fail(context, GV_DATA_ERROR, "InvalidValue",
                           "A date64 is not a whole day; cast the column to a timestamp");
        }
        words[row] /= MILLISECONDS_PER_DAY;
    }
    return GV_OK;
}

static gv_status read_primitives(const reading *from, gv_vector *vector) {
    const gv_type *stored = from->field->stored;
    uint32_t count = from->rows.count;
    bool in_place = gv_layout_width(gv_type_layout(vector->type)) == sizeof(int64_t);
    int64_t *words = in_place ? vector->integers : gv_arena_array(from->arena, int64_t, count);
    GV_NEED(words);
    load_words(from, words);
    if (stored->id == GV_TYPE_TIMESTAMP && stored->scale == 0 &&
        gv_first_outside(words, count, GV_FIRST_DAY * GV_SECONDS_PER_DAY, GV_LAST_DAY * GV_SECONDS_PER_DAY) <
            count) {
        return gv_fail(from->context, GV_DATA_ERROR, "InvalidValue",
                       "A timestamp is past the year 999,999,999");
    }
    if (stored->id == GV_TYPE_FLOAT32 || stored->id == GV_TYPE_FLOAT16) {
        for (uint32_t row = 0; row < count; row++) {
            float single;
            memcpy(&single, &words[row], sizeof single);
            double real = stored->id == GV_TYPE_FLOAT32 ? single : gv_half_to_float((uint16_t)words[row]);
            memcpy(&words[row], &real, sizeof real);
        }
    } else if (stored->id == GV_TYPE_DATE && from->field->width == sizeof(int64_t)) {
        return days_of_milliseconds(from->context, words, count);
    } else if (stored->id == GV_TYPE_LOCAL_TIME) {
        return gv_times_of_ticks(from->context, vector, count);
    }
    return in_place ? GV_OK : box_words(from, words, vector);
}

static gv_status read_interval(const reading *from, const uint8_t *bytes, gv_value *value) {
    int64_t first = load(bytes, 0, sizeof(int32_t), true);
    if (from->field->width == sizeof(int32_t)) {
        return gv_duration_of_ticks(from->arena, (gv_duration){.months = first}, 0, 0, value);
    }
    int64_t second = load(bytes, 1, sizeof(int32_t), true);
    if (from->field->width == sizeof(int64_t)) {
        return gv_duration_of_ticks(from->arena, (gv_duration){.days = first}, second, GV_MILLISECONDS,
                                    value);
    }
    return gv_duration_of_ticks(from->arena, (gv_duration){first, second},
                                load(bytes, 1, sizeof(int64_t), true), GV_NANOSECONDS, value);
}

static gv_status read_fixed(const reading *from, gv_vector *vector) {
    const gv_arrow_field *field = from->field;
    memset(vector->data, 0, from->rows.count * gv_layout_width(gv_type_layout(vector->type)));
    for (uint32_t row = 0; row < from->rows.count; row++) {
        if (is_null(from, row) || field->width == 0) {
            continue;
        }
        const uint8_t *bytes = (const uint8_t *)from->array->buffers[1] + slot_of(from, row) * field->width;
        if (field->layout == GV_ARROW_DECIMAL) {
            GV_TRY(gv_decimal_put(from->context, vector, row, bytes, field->width, false, field->shift));
        } else if (field->layout == GV_ARROW_INTERVAL) {
            GV_TRY(read_interval(from, bytes, &vector->values[row]));
        } else if (field->type->id == GV_TYPE_UUID) {
            vector->values[row].kind = GV_UUID;
            memcpy(vector->values[row].uuid, bytes, field->width);
        } else {
            vector->strings[row] = gv_string_view((const char *)bytes, field->width);
        }
    }
    return GV_OK;
}

/* The reading comes by value, so that storing a string is seen not to change it. */
GV_INLINE bool read_binary_as(reading from, size_t width, gv_string *restrict strings) {
    const struct ArrowArray array = *from.array;
    const void *offsets = array.buffers[1];
    const char *text = array.buffers[2];
    uint64_t size = (uint64_t)load(offsets, array.offset + array.length, width, true);
    from.array = &array;
    for (uint32_t row = 0; row < from.rows.count; row++) {
        if (is_null(&from, row)) {
            strings[row] = (gv_string){0};
            continue;
        }
        uint64_t start = (uint64_t)load(offsets, slot_of(&from, row), width, true);
        uint64_t end = (uint64_t)load(offsets, slot_of(&from, row) + 1, width, true);
        if (GV_UNLIKELY(end - start > GV_STRING_LIMIT || start > end || end > size)) {
            return false;
        }
        if (GV_LIKELY(size - start >= GV_STRING_INLINE)) {
            strings[row] = gv_string_view_padded(text + start, end - start);
        } else {
            strings[row] = gv_string_view(text + start, end - start);
        }
    }
    return true;
}

static gv_status read_binary(const reading *from, gv_vector *vector) {
    bool valid = from->field->width == sizeof(int32_t)
                     ? read_binary_as(*from, sizeof(int32_t), vector->strings)
                     : read_binary_as(*from, sizeof(int64_t), vector->strings);
    return valid ? GV_OK : out_of_bounds(from->context);
}

static gv_status read_views(const reading *from, gv_vector *vector) {
    enum {
        OTHER_BUFFERS = 3
    };
    const struct ArrowArray *array = from->array;
    for (uint32_t row = 0; row < from->rows.count; row++) {
        struct {
            uint32_t length;
            char prefix[GV_STRING_PREFIX];
            uint32_t buffer;
            uint32_t offset;
        } view = {0};
        if (!is_null(from, row)) {
            memcpy(&view, (const char *)array->buffers[1] + slot_of(from, row) * sizeof view, sizeof view);
        }
        const char *text = (const char *)&view + sizeof view.length;
        if (view.length > GV_STRING_INLINE) {
            if (view.buffer >= array->n_buffers - OTHER_BUFFERS || view.length > GV_STRING_LIMIT ||
                (int64_t)view.offset + view.length >
                    load(array->buffers[array->n_buffers - 1], view.buffer, sizeof(int64_t), true)) {
                return out_of_bounds(from->context);
            }
            text = (const char *)array->buffers[2 + view.buffer] + view.offset;
        }
        vector->strings[row] = gv_string_view_padded(text, view.length);
    }
    return GV_OK;
}

/* Strings that lie end to end are valid if the whole is, and none starts inside a character. */
static bool is_utf8_together(const reading *from, const gv_string *strings) {
    enum {
        TOP_TWO_BITS = 0xc0,
        CONTINUATION = 0x80
    };
    if (from->field->layout != GV_ARROW_BINARY || from->rows.list) {
        return false;
    }
    bool splits = false;
    int64_t total = 0;
    for (size_t row = 0, count = from->rows.count; row < count; row++) {
        total += strings[row].length;
        splits |= (strings[row].prefix[0] & TOP_TWO_BITS) == CONTINUATION;
    }
    int64_t start = load_offset(from, 1, slot_of(from, 0));
    int64_t size = load_offset(from, 1, slot_of(from, from->rows.count)) - start;
    return !splits && size == total &&
           (size == 0 || gv_is_utf8((const char *)from->array->buffers[2] + start, (size_t)size));
}

static gv_status read_strings(const reading *from, gv_vector *vector) {
    GV_TRY(from->field->layout == GV_ARROW_BINARY ? read_binary(from, vector) : read_views(from, vector));
    bool valid = vector->type->id != GV_TYPE_STRING || is_utf8_together(from, vector->strings) ||
                 gv_first_not_utf8(vector->strings, from->rows.count) == from->rows.count;
    return valid ? GV_OK : gv_fail_not_utf8(from->context);
}

/* Reads the same rows of each child of a struct. */
static gv_status read_members(const reading *from, gv_nested *nested) {
    gv_arrow_rows rows = {from->array->offset + from->rows.start, NULL, from->rows.count};
    if (from->rows.list || from->nulls) {
        int64_t *list = gv_arena_array(from->arena, int64_t, rows.count);
        GV_NEED(list);
        for (uint32_t row = 0; row < rows.count; row++) {
            list[row] = is_null(from, row) ? -1 : slot_of(from, row);
        }
        rows.list = list;
    }
    nested->child_rows = rows.count;
    nested->children = gv_arena_array(from->arena, gv_vector, from->field->child_count);
    GV_NEED(nested->children);
    for (uint32_t i = 0; i < from->field->child_count; i++) {
        GV_TRY(gv_arrow_field_read(from->context, from->arena, &from->field->children[i],
                                   from->array->children[i], rows, &nested->children[i]));
    }
    return GV_OK;
}

static void list_extent(const reading *from, uint32_t row, int64_t *start, int64_t *size) {
    int64_t slot = slot_of(from, row);
    if (from->field->layout == GV_ARROW_FIXED_LIST) {
        *start = slot * from->field->width;
        *size = from->field->width;
    } else {
        *start = load_offset(from, 1, slot);
        *size = from->field->layout == GV_ARROW_LIST_VIEW
                    ? load_offset(from, 2, slot)
                    : (int64_t)((uint64_t)load_offset(from, 1, slot + 1) - (uint64_t)*start);
    }
}

/* Finds the child's rows that hold the lists' items: a run if they lie end to end. */
static gv_status find_items(const reading *from, uint32_t *offsets, gv_arrow_rows *items) {
    uint32_t count = from->rows.count;
    int64_t *starts = gv_arena_zeros(from->arena, int64_t, count);
    GV_NEED(starts);
    int64_t total = 0;
    bool is_run = true;
    *items = (gv_arrow_rows){0};
    offsets[0] = 0;
    for (uint32_t row = 0; row < count; row++) {
        int64_t size = 0;
        if (!is_null(from, row)) {
            list_extent(from, row, &starts[row], &size);
        }
        if (size < 0 || starts[row] < 0 || size > from->array->children[0]->length - starts[row]) {
            return out_of_bounds(from->context);
        }
        if (size > INT32_MAX - total) {
            return gv_fail(from->context, GV_LIMIT_ERROR, "ArrayTooLarge",
                           "A batch of lists has more than 2,147,483,647 items");
        }
        items->start = total == 0 ? starts[row] : items->start;
        is_run &= size == 0 || starts[row] == items->start + total;
        total += size;
        offsets[row + 1] = (uint32_t)total;
    }
    items->count = (uint32_t)total;
    if (!is_run) {
        int64_t *list = gv_arena_array(from->arena, int64_t, items->count);
        GV_NEED(list);
        for (uint32_t row = 0; row < count; row++) {
            for (uint32_t i = offsets[row]; i < offsets[row + 1]; i++) {
                list[i] = starts[row] + (i - offsets[row]);
            }
        }
        items->list = list;
    }
    return GV_OK;
}

static gv_status read_items(const reading *from, gv_nested *nested) {
    uint32_t *offsets = gv_arena_array(from->arena, uint32_t, (size_t)from->rows.count + 1);
    GV_NEED(offsets);
    nested->offsets = offsets;
    reading items = {from->context, from->arena, from->field->children, from->array->children[0]};
    GV_TRY(find_items(from, offsets, &items.rows));
    if (from->field->stored->id == GV_TYPE_MAP) {
        GV_TRY(begin(&items));
        return read_members(&items, nested);
    }
    nested->child_rows = items.rows.count;
    nested->children = gv_arena_new(from->arena, gv_vector);
    GV_NEED(nested->children);
    return gv_arrow_field_read(from->context, from->arena, items.field, items.array, items.rows,
                               nested->children);
}

static gv_status read_nested(const reading *from, gv_vector *vector) {
    gv_nested nested = {0};
    GV_TRY(from->field->layout == GV_ARROW_STRUCT ? read_members(from, &nested) : read_items(from, &nested));
    return gv_nested_join(from->context, from->arena, from->field->stored, &nested, from->nulls,
                          from->rows.count, vector);
}

/* Sets the rows whose values are in one child of a union. */
static gv_status read_alternative(const reading *from, uint32_t child, int64_t *list, gv_vector *vector) {
    const int8_t *codes = from->array->buffers[0];
    for (uint32_t row = 0; row < from->rows.count; row++) {
        list[row] = -1;
        if (is_null(from, row)) {
            continue;
        }
        int64_t slot = slot_of(from, row);
        if (codes[slot] < 0 || from->field->union_children[codes[slot]] < 0) {
            return out_of_bounds(from->context);
        }
        if (from->field->union_children[codes[slot]] == (int)child) {
            bool is_dense = from->field->layout == GV_ARROW_DENSE_UNION;
            list[row] = is_dense ? load(from->array->buffers[1], slot, sizeof(int32_t), false) : slot;
        }
    }
    gv_vector values;
    GV_TRY(gv_arrow_field_read(from->context, from->arena, &from->field->children[child],
                               from->array->children[child], (gv_arrow_rows){0, list, from->rows.count},
                               &values));
    for (uint32_t row = 0; row < from->rows.count; row++) {
        if (!gv_vector_is_null(&values, row)) {
            vector->values[row] = gv_vector_get(&values, row);
            vector->nulls[row] = 0;
        }
    }
    return GV_OK;
}

static gv_status read_union(const reading *from, gv_vector *vector) {
    int64_t *list = gv_arena_array(from->arena, int64_t, from->rows.count);
    GV_NEED(list);
    GV_TRY(gv_vector_of_nulls(from->arena, from->field->type, from->rows.count, vector));
    for (uint32_t child = 0; child < from->field->child_count; child++) {
        GV_TRY(read_alternative(from, child, list, vector));
    }
    return GV_OK;
}

static int64_t run_end(const reading *from, int64_t run) {
    const struct ArrowArray *ends = from->array->children[0];
    return load(ends->buffers[1], ends->offset + run, from->field->children[0].width, true);
}

static void find_runs(const reading *from, int64_t *list) {
    int64_t runs = from->array->children[0]->length;
    int64_t run = runs;
    for (uint32_t row = 0; row < from->rows.count; row++) {
        int64_t slot = slot_of(from, row);
        if (run == runs || slot >= run_end(from, run) || (run > 0 && slot < run_end(from, run - 1))) {
            run = 0;
            for (int64_t last = runs; run < last;) {
                int64_t middle = run + (last - run) / 2;
                bool is_later = run_end(from, middle) <= slot;
                run = is_later ? middle + 1 : run;
                last = is_later ? last : middle;
            }
        }
        list[row] = is_null(from, row) ? -1 : run;
    }
}

static gv_status find_codes(const reading *from, int64_t *list) {
    load_words(from, list);
    uint32_t count = from->rows.count;
    /* The 0 of a null is in bounds even when there are no entries. */
    int64_t greatest = from->array->dictionary->length - 1 + (gv_count_nulls(from->nulls, count) == count);
    return gv_first_outside(list, count, 0, greatest) < count ? out_of_bounds(from->context) : GV_OK;
}

/* For runs and dictionaries, whose rows stand for rows of another array. */
static gv_status read_indirect(const reading *from, gv_vector *vector) {
    gv_arrow_rows rows = {.count = from->rows.count};
    int64_t *list = gv_arena_array(from->arena, int64_t, rows.count);
    GV_NEED(list);
    rows.list = list;
    if (from->field->layout == GV_ARROW_RUN_ENDS) {
        find_runs(from, list);
        return gv_arrow_field_read(from->context, from->arena, &from->field->children[1],
                                   from->array->children[1], rows, vector);
    }
    GV_TRY(find_codes(from, list));
    for (uint32_t row = 0; from->nulls && row < rows.count; row++) {
        list[row] |= -(int64_t)from->nulls[row];
    }
    return gv_arrow_field_read(from->context, from->arena, from->field->children, from->array->dictionary,
                               rows, vector);
}

static gv_status read_flat(const reading *from, gv_vector *vector) {
    GV_TRY(gv_vector_allocate(from->arena, from->field->type, from->rows.count, vector));
    vector->nulls = from->nulls;
    switch (from->field->layout) {
    case GV_ARROW_BOOLEAN:
        read_bits(from, from->array->buffers[1], false, vector->bytes);
        for (uint32_t row = 0; from->nulls && row < from->rows.count; row++) {
            vector->bytes[row] &= !from->nulls[row];
        }
        return GV_OK;
    case GV_ARROW_PRIMITIVE:
        return read_primitives(from, vector);
    case GV_ARROW_BINARY:
    case GV_ARROW_BINARY_VIEW:
        return read_strings(from, vector);
    default:
        return read_fixed(from, vector);
    }
}

gv_status gv_arrow_field_read(gv_context *context, gv_arena *arena, const gv_arrow_field *field,
                              const struct ArrowArray *array, gv_arrow_rows rows, gv_vector *vector) {
    reading from = {context, arena, field, array, rows};
    if (rows.count > 0) {
        GV_TRY(begin(&from));
    }
    /* An empty array need have no buffers. */
    if (field->layout == GV_ARROW_NULL || rows.count == 0 || array->length == 0) {
        return gv_vector_of_nulls(arena, field->type, rows.count, vector);
    }
    return field->layout < GV_ARROW_LIST        ? read_flat(&from, vector)
           : field->layout <= GV_ARROW_STRUCT   ? read_nested(&from, vector)
           : field->layout >= GV_ARROW_RUN_ENDS ? read_indirect(&from, vector)
                                                : read_union(&from, vector);
}

gv_status gv_arrow_dictionary_read(gv_context *context, gv_arena *arena, const gv_arrow_field *field,
                                   const struct ArrowArray *array, const gv_dictionary **dictionary) {
    *dictionary = NULL;
    if (field->layout != GV_ARROW_DICTIONARY || gv_type_layout(field->type) != GV_LAYOUT_STRING ||
        array->dictionary->length == 0 || array->dictionary->length > GV_MIN(array->length, INT32_MAX)) {
        return GV_OK;
    }
    gv_arrow_rows all = {.count = (uint32_t)array->dictionary->length};
    gv_vector entries;
    bool distinct;
    GV_TRY(gv_arrow_field_read(context, arena, field->children, array->dictionary, all, &entries));
    GV_TRY(gv_strings_are_distinct(arena, entries.strings, all.count, &distinct));
    if (distinct && !entries.nulls) {
        gv_dictionary made = {gv_dictionary_id(), entries.strings, all.count};
        *dictionary = gv_arena_copy(arena, &made, sizeof made);
        GV_NEED(*dictionary);
    }
    return GV_OK;
}

gv_status gv_arrow_codes_read(gv_context *context, gv_arena *arena, const gv_arrow_field *field,
                              const struct ArrowArray *array, const gv_dictionary *dictionary,
                              gv_arrow_rows rows, gv_vector *vector) {
    reading from = {context, arena, field, array, rows};
    int64_t *list = gv_arena_array(arena, int64_t, rows.count);
    uint32_t *codes = gv_arena_array(arena, uint32_t, rows.count);
    GV_NEED(list && codes);
    GV_TRY(begin(&from));
    GV_TRY(find_codes(&from, list));
    GV_TRY(gv_vector_allocate(arena, field->type, rows.count, vector));
    for (uint32_t row = 0; row < rows.count; row++) {
        codes[row] = (uint32_t)list[row];
        vector->strings[row] = is_null(&from, row) ? (gv_string){0} : dictionary->entries[codes[row]];
    }
    vector->nulls = from.nulls;
    vector->dictionary = dictionary;
    vector->codes = codes;
    return GV_OK;
}
