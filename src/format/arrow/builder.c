/* Each array's private data holds its buffers and its children's structs, so that a child may be moved out
 * and released alone. */
#include "format/arrow/builder.h"

#include "format/arrow/types.h"
#include "format/scalar.h"
#include "format/settle/nested.h"
#include "value/number.h"

enum {
    MOST_BUFFERS = 3
};

typedef struct storage {
    gv_buffer validity; /* Empty until the first null. */
    gv_buffer values;   /* Or offsets. */
    gv_buffer text;
    const void *shared; /* Stands for the last buffer. */
    gv_arrow_owner owner;
    const void *buffers[MOST_BUFFERS];
    struct ArrowArray children[];
} storage;

static void release_array(struct ArrowArray *array) {
    storage *own = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++) {
        if (own->children[i].release) {
            own->children[i].release(&own->children[i]);
        }
    }
    gv_buffer_free(&own->validity);
    gv_buffer_free(&own->values);
    gv_buffer_free(&own->text);
    if (own->shared) {
        own->owner.release(own->owner.state);
    }
    gv_free(own);
    array->release = NULL;
}

gv_status gv_arrow_array_of_columns(gv_memory *memory, uint32_t column_count, size_t rows,
                                    struct ArrowArray *array) {
    array->release = NULL;
    storage *own =
        gv_allocate_zeroed(memory, sizeof *own + column_count * (sizeof(struct ArrowArray) + sizeof(void *)));
    GV_NEED(own);
    own->validity = gv_buffer_make(memory);
    own->values = gv_buffer_make(memory);
    own->text = gv_buffer_make(memory);
    *array = (struct ArrowArray){.length = (int64_t)rows,
                                 .n_buffers = 1,
                                 .n_children = column_count,
                                 .buffers = own->buffers,
                                 .children = (struct ArrowArray **)(own->children + column_count),
                                 .release = release_array,
                                 .private_data = own};
    for (uint32_t i = 0; i < column_count; i++) {
        array->children[i] = &own->children[i];
    }
    return GV_OK;
}

static bool has_text(const gv_type *type) {
    return gv_type_layout(type) == GV_LAYOUT_STRING && type->length == 0;
}

static bool has_offsets(const gv_type *type) {
    return has_text(type) || ((type->id == GV_TYPE_LIST || type->id == GV_TYPE_MAP) && type->length == 0);
}

/* 0 unless each value takes the same whole number of bytes. */
static size_t value_width(const gv_type *type) {
    if (type->id == GV_TYPE_DECIMAL64 || type->id == GV_TYPE_DECIMAL128 || type->id == GV_TYPE_UUID) {
        return sizeof(gv_int128);
    }
    const gv_arrow_primitive *primitive = gv_arrow_primitive_for(type);
    return primitive ? primitive->width : type->id == GV_TYPE_BYTES ? type->length : 0;
}

/* Arrow puts a struct of entries between a map and its keys and values. */
static gv_type entry_type(const gv_type *map) {
    return (gv_type){.id = GV_TYPE_STRUCT, .field_count = map->field_count, .fields = map->fields};
}

gv_status gv_arrow_array_begin(gv_memory *memory, const gv_type *type, size_t rows,
                               struct ArrowArray *array) {
    uint32_t child_count = type->id == GV_TYPE_STRUCT ? type->field_count : gv_type_is_nested(type);
    GV_TRY(gv_arrow_array_of_columns(memory, child_count, 0, array));
    storage *own = array->private_data;
    bool has_values = has_offsets(type) || !gv_type_is_nested(type);
    array->n_buffers = type->id == GV_TYPE_NULL ? 0 : 1 + has_values + has_text(type);
    if (has_offsets(type)) {
        GV_NEED(gv_buffer_reserve(&own->values, (rows + 1) * sizeof(int32_t)));
        gv_buffer_append(&own->values, &(int32_t){0}, sizeof(int32_t));
    } else if (has_values) {
        GV_NEED(gv_buffer_reserve(&own->values, gv_array_size(rows, value_width(type))));
    }
    gv_type entry = entry_type(type);
    for (uint32_t i = 0; i < child_count; i++) {
        const gv_type *child = type->id == GV_TYPE_MAP ? &entry : type->fields[i].type;
        GV_TRY(
            gv_arrow_array_begin(memory, child, type->id == GV_TYPE_STRUCT ? rows : 0, array->children[i]));
    }
    return GV_OK;
}

gv_status gv_arrow_array_reserve_text(struct ArrowArray *array, size_t size) {
    storage *own = array->private_data;
    GV_NEED(gv_buffer_reserve(&own->text, size));
    return GV_OK;
}

void gv_arrow_array_share(struct ArrowArray *array, const void *bytes, const gv_arrow_owner *owner) {
    storage *own = array->private_data;
    own->shared = bytes;
    own->owner = *owner;
    owner->retain(owner->state);
}

void gv_arrow_array_end(struct ArrowArray *array) {
    storage *own = array->private_data;
    own->buffers[0] = array->null_count > 0 ? own->validity.data : NULL;
    own->buffers[1] = own->values.data;
    own->buffers[2] = own->text.data ? own->text.data : "";
    if (own->shared) {
        own->buffers[array->n_buffers - 1] = own->shared;
    }
    for (int64_t i = 0; i < array->n_children; i++) {
        gv_arrow_array_end(array->children[i]);
    }
}

/* Lengthens a bitmap with set bits, then clears those from `start` whose byte equals `clear_on`. */
static gv_status append_bits(gv_buffer *bitmap, size_t start, const uint8_t *bytes, size_t count,
                             uint8_t clear_on) {
    size_t extra = gv_divide_up(start + count, 8) - bitmap->size;
    char *room = gv_buffer_reserve(bitmap, extra);
    GV_NEED(room);
    memset(room, UINT8_MAX, extra);
    bitmap->size += extra;
    uint8_t *bits = (uint8_t *)bitmap->data;
    for (size_t i = 0; bytes && i < count;) {
        size_t bit = start + i;
        if (bit % 8 == 0 && count - i >= 8) {
            bits[bit / 8] = gv_bits_of_bytes(bytes + i) ^ (clear_on ? UINT8_MAX : 0);
            i += 8;
        } else {
            bits[bit / 8] &= ~((bytes[i++] == clear_on) << (bit % 8));
        }
    }
    return GV_OK;
}

static gv_status append_validity(struct ArrowArray *array, const gv_vector *vector, uint32_t count) {
    storage *own = array->private_data;
    array->null_count += vector->type->id == GV_TYPE_NULL ? count : gv_count_nulls(vector->nulls, count);
    return array->null_count > 0 ? append_bits(&own->validity, (size_t)array->length, vector->nulls, count, 1)
                                 : GV_OK;
}

static gv_status too_large(gv_context *context) {
    return gv_fail(context, GV_LIMIT_ERROR, "ArrayTooLarge",
                   "One Arrow array cannot hold more than 2 GiB of strings, or as many items of lists");
}

static gv_status append_strings(gv_context *context, storage *own, const gv_string *strings, uint32_t count) {
    int32_t *offsets = (int32_t *)gv_buffer_reserve(&own->values, count * sizeof *offsets);
    GV_NEED(offsets);
    size_t end = (size_t)offsets[-1];
    for (uint32_t row = 0; row < count; row++) {
        end += strings[row].length;
        offsets[row] = (int32_t)end;
    }
    if (end > INT32_MAX) {
        return too_large(context);
    }
    own->values.size += count * sizeof *offsets;
    if (!own->shared) {
        GV_NEED(gv_buffer_reserve(&own->text, end - own->text.size));
        char *text = own->text.data;
        for (const gv_string *string = strings; string < strings + count; string++, offsets++) {
            gv_string_copy_padded(text + offsets[-1], string);
        }
        own->text.size = end;
    }
    return GV_OK;
}

static void write_ticks(const gv_vector *vector, uint32_t count, size_t width, char *output) {
    unsigned scale = gv_arrow_primitive_for(vector->type)->type.scale;
    int64_t per_second = (int64_t)gv_power_of_ten(scale);
    int64_t nanos_per_tick = (int64_t)gv_power_of_ten(GV_NANOSECONDS - scale);
    for (uint32_t row = 0; row < count; row++) {
        int64_t ticks = 0;
        if (vector->type->id == GV_TYPE_LOCAL_TIME) {
            ticks = vector->integers[row] / nanos_per_tick;
        } else if (vector->values[row].kind == GV_DURATION) {
            const gv_duration *duration = vector->values[row].duration;
            ticks = duration->seconds * per_second + duration->nanos / nanos_per_tick;
        } else if (vector->values[row].kind == GV_DATETIME) {
            const gv_datetime *datetime = &vector->values[row].datetime;
            ticks = datetime->seconds * per_second + datetime->nanos / nanos_per_tick;
        }
        memcpy(output + row * width, &ticks, width);
    }
}

static void write_wide(const gv_vector *vector, uint32_t count, size_t width, char *output) {
    for (uint32_t row = 0; row < count; row++, output += width) {
        if (gv_vector_is_null(vector, row)) {
            memset(output, 0, width);
        } else if (vector->type->id == GV_TYPE_BYTES) {
            memcpy(output, gv_string_data(&vector->strings[row]), width);
        } else if (vector->type->id == GV_TYPE_DECIMAL64) {
            memcpy(output, &(gv_int128){vector->integers[row]}, sizeof(gv_int128));
        } else {
            /* A decimal's digits lie where a UUID does. */
            memcpy(output, vector->values[row].uuid, sizeof(gv_int128));
        }
    }
}

static gv_status append_fixed(gv_context *context, storage *own, const gv_vector *vector, uint32_t count) {
    gv_type_id id = vector->type->id;
    size_t width = value_width(vector->type);
    char *room = gv_buffer_reserve(&own->values, count * width);
    GV_NEED(room);
    own->values.size += count * width;
    if (id == GV_TYPE_LOCAL_TIME || id == GV_TYPE_DURATION || id == GV_TYPE_DATETIME) {
        write_ticks(vector, count, width, room);
    } else if (!gv_arrow_primitive_for(vector->type)) {
        write_wide(vector, count, width, room);
    } else {
        gv_numbers_narrow(vector, count, width, room);
        if (id == GV_TYPE_TIMESTAMP) {
            return gv_timestamps_refine(context, vector->type,
                                        gv_arrow_primitive_for(vector->type)->type.scale, (int64_t *)room,
                                        count);
        }
    }
    return id == GV_TYPE_DATE ? gv_dates_check(context, vector, count) : GV_OK;
}

static gv_status append_nested(gv_context *context, gv_arena *arena, struct ArrowArray *array,
                               const gv_vector *vector, uint32_t count) {
    storage *own = array->private_data;
    gv_nested nested;
    GV_TRY(gv_nested_split(context, arena, vector, count, &nested));
    if (has_offsets(vector->type)) {
        int64_t base = array->children[0]->length;
        if (base + nested.child_rows > INT32_MAX) {
            return too_large(context);
        }
        int32_t *offsets = (int32_t *)gv_buffer_reserve(&own->values, count * sizeof *offsets);
        GV_NEED(offsets);
        for (uint32_t row = 0; row < count; row++) {
            offsets[row] = (int32_t)(base + nested.offsets[row + 1]);
        }
        own->values.size += count * sizeof *offsets;
    }
    struct ArrowArray *parent = array;
    if (vector->type->id == GV_TYPE_MAP) {
        parent = array->children[0];
        parent->length += nested.child_rows;
    }
    for (uint32_t i = 0; i < vector->type->field_count; i++) {
        GV_TRY(gv_arrow_array_append(context, arena, parent->children[i], &nested.children[i],
                                     nested.child_rows));
    }
    return GV_OK;
}

gv_status gv_arrow_array_append(gv_context *context, gv_arena *arena, struct ArrowArray *array,
                                const gv_vector *vector, uint32_t count) {
    storage *own = array->private_data;
    const gv_type *type = vector->type;
    GV_TRY(append_validity(array, vector, count));
    if (gv_type_is_nested(type)) {
        GV_TRY(append_nested(context, arena, array, vector, count));
    } else if (type->id == GV_TYPE_BOOLEAN) {
        GV_TRY(append_bits(&own->values, (size_t)array->length, vector->bytes, count, 0));
    } else if (has_text(type)) {
        GV_TRY(append_strings(context, own, vector->strings, count));
    } else if (type->id != GV_TYPE_NULL && !own->shared) {
        GV_TRY(append_fixed(context, own, vector, count));
    }
    array->length += count;
    return GV_OK;
}
