/* Types as schema elements. Each carries its converted type as well as its logical one, for older readers. */
#include "format/parquet/write/layout.h"

#include "format/scalar.h"
#include "format/settle/nested.h"

enum {
    INT32_DECIMAL_DIGITS = 9
};

typedef struct element {
    const char *name;
    gv_parquet_repetition repetition;
    gv_parquet_physical physical;
    uint32_t length;
    uint32_t child_count;
    gv_parquet_annotation annotation;
} element;

typedef struct builder {
    gv_context *context;
    gv_arena *arena;
    gv_file_layout *layout;
    gv_buffer elements;
    gv_buffer path;
    const char *column;
} builder;

typedef struct place {
    uint8_t definition;
    uint8_t repetition;
    uint32_t depth;
} place;

unsigned gv_parquet_time_scale(const gv_type *type) {
    return GV_MAX((unsigned)gv_divide_up(type->scale, GV_MILLISECONDS), 1) * GV_MILLISECONDS;
}

static element describe_integer(gv_type_id id) {
    bool is_signed = id <= GV_TYPE_INT64;
    int32_t bits = 8 << (id - (is_signed ? GV_TYPE_INT8 : GV_TYPE_UINT8));
    element described = {.physical = bits == 64 ? GV_PARQUET_INT64 : GV_PARQUET_INT32};
    if (!is_signed || bits < 32) {
        described.annotation = (gv_parquet_annotation){GV_LOGICAL_INTEGER, bits, 0, is_signed};
    }
    return described;
}

static element describe(const gv_type *type) {
    gv_parquet_annotation decimal = {GV_LOGICAL_DECIMAL, type->precision, type->scale};
    int32_t time_scale = (int32_t)gv_parquet_time_scale(type);
    switch (type->id) {
    case GV_TYPE_BOOLEAN:
        return (element){.physical = GV_PARQUET_BOOLEAN};
    case GV_TYPE_DECIMAL64:
        return (element){.physical =
                             type->precision <= INT32_DECIMAL_DIGITS ? GV_PARQUET_INT32 : GV_PARQUET_INT64,
                         .annotation = decimal};
    case GV_TYPE_DECIMAL128:
        return (element){.physical = GV_PARQUET_FIXED, .length = sizeof(gv_int128), .annotation = decimal};
    case GV_TYPE_DATE:
        return (element){.physical = GV_PARQUET_INT32, .annotation = {GV_LOGICAL_DATE}};
    case GV_TYPE_LOCAL_TIME:
        return (element){.physical = time_scale == GV_MILLISECONDS ? GV_PARQUET_INT32 : GV_PARQUET_INT64,
                         .annotation = {GV_LOGICAL_TIME, 0, time_scale}};
    case GV_TYPE_TIMESTAMP:
        return (element){.physical = GV_PARQUET_INT64,
                         .annotation = {GV_LOGICAL_TIMESTAMP, 0, time_scale, type->utc}};
    case GV_TYPE_FLOAT16:
        return (element){
            .physical = GV_PARQUET_FIXED, .length = sizeof(uint16_t), .annotation = {GV_LOGICAL_FLOAT16}};
    case GV_TYPE_FLOAT32:
        return (element){.physical = GV_PARQUET_FLOAT};
    case GV_TYPE_FLOAT64:
        return (element){.physical = GV_PARQUET_DOUBLE};
    case GV_TYPE_STRING:
        return (element){.physical = GV_PARQUET_BYTE_ARRAY, .annotation = {GV_LOGICAL_STRING}};
    case GV_TYPE_BYTES:
        return (element){.physical = type->length > 0 ? GV_PARQUET_FIXED : GV_PARQUET_BYTE_ARRAY,
                         .length = type->length};
    case GV_TYPE_NULL:
        return (element){.physical = GV_PARQUET_INT32, .annotation = {GV_LOGICAL_NULL}};
    case GV_TYPE_UUID:
        return (element){
            .physical = GV_PARQUET_FIXED, .length = GV_PARQUET_UUID_SIZE, .annotation = {GV_LOGICAL_UUID}};
    case GV_TYPE_LIST:
    case GV_TYPE_MAP:
        return (element){.physical = GV_PARQUET_GROUP,
                         .child_count = 1,
                         .annotation = {type->id == GV_TYPE_LIST ? GV_LOGICAL_LIST : GV_LOGICAL_MAP}};
    case GV_TYPE_STRUCT:
        return (element){.physical = GV_PARQUET_GROUP, .child_count = type->field_count};
    default:
        return describe_integer(type->id);
    }
}

static void put_converted_type(gv_thrift_writer *writer, const gv_parquet_annotation *annotation) {
    bool is_decimal = annotation->logical == GV_LOGICAL_DECIMAL;
    for (int number = 0; number < GV_PARQUET_CONVERTED_TYPES; number++) {
        const gv_parquet_annotation *converted = &gv_parquet_converted_types[number];
        if (converted->logical == annotation->logical &&
            (is_decimal || (converted->precision == annotation->precision &&
                            converted->scale == annotation->scale && converted->flag == annotation->flag))) {
            gv_thrift_put_integer(writer, GV_ELEMENT_CONVERTED, GV_THRIFT_I32, number);
            break;
        }
    }
    if (is_decimal) {
        gv_thrift_put_integer(writer, GV_ELEMENT_SCALE, GV_THRIFT_I32, annotation->scale);
        gv_thrift_put_integer(writer, GV_ELEMENT_PRECISION, GV_THRIFT_I32, annotation->precision);
    }
}

static void put_logical_type(gv_thrift_writer *writer, const gv_parquet_annotation *annotation) {
    gv_thrift_writer choice = gv_thrift_put_struct(writer, GV_ELEMENT_LOGICAL);
    gv_thrift_writer parameters = gv_thrift_put_struct(&choice, (int)annotation->logical);
    if (annotation->logical == GV_LOGICAL_DECIMAL) {
        gv_thrift_put_integer(&parameters, GV_DECIMAL_SCALE, GV_THRIFT_I32, annotation->scale);
        gv_thrift_put_integer(&parameters, GV_DECIMAL_PRECISION, GV_THRIFT_I32, annotation->precision);
    } else if (annotation->logical == GV_LOGICAL_INTEGER) {
        gv_thrift_put_integer(&parameters, GV_INTEGER_BITS, GV_THRIFT_BYTE, annotation->precision);
        gv_thrift_put_boolean(&parameters, GV_INTEGER_IS_SIGNED, annotation->flag);
    } else if (annotation->logical == GV_LOGICAL_TIME || annotation->logical == GV_LOGICAL_TIMESTAMP) {
        gv_thrift_put_boolean(&parameters, GV_TIME_IS_UTC, annotation->flag);
        gv_thrift_writer unit = gv_thrift_put_struct(&parameters, GV_TIME_UNIT);
        gv_thrift_put_choice(&unit, annotation->scale / GV_MILLISECONDS);
    }
    gv_thrift_end_struct(&parameters);
    gv_thrift_end_struct(&choice);
}

static void put_element(builder *into, const element *self) {
    gv_thrift_writer writer = {&into->elements};
    bool is_root = into->layout->element_count++ == 0;
    if (self->physical != GV_PARQUET_GROUP) {
        gv_thrift_put_integer(&writer, GV_ELEMENT_TYPE, GV_THRIFT_I32, self->physical);
    }
    if (self->physical == GV_PARQUET_FIXED) {
        gv_thrift_put_integer(&writer, GV_ELEMENT_LENGTH, GV_THRIFT_I32, self->length);
    }
    if (!is_root) {
        gv_thrift_put_integer(&writer, GV_ELEMENT_REPETITION, GV_THRIFT_I32, self->repetition);
        gv_thrift_add_binary(&into->path, self->name, strlen(self->name));
    }
    gv_thrift_put_binary(&writer, GV_ELEMENT_NAME, self->name, strlen(self->name));
    if (self->physical == GV_PARQUET_GROUP) {
        gv_thrift_put_integer(&writer, GV_ELEMENT_CHILDREN, GV_THRIFT_I32, self->child_count);
    }
    if (self->annotation.logical != GV_LOGICAL_NONE) {
        put_converted_type(&writer, &self->annotation);
        put_logical_type(&writer, &self->annotation);
    }
    gv_thrift_end_struct(&writer);
}

static gv_status keep_bytes(gv_arena *arena, const gv_buffer *buffer, gv_thrift_bytes *kept) {
    GV_TRY(gv_buffer_status(buffer));
    *kept = (gv_thrift_bytes){gv_arena_copy(arena, buffer->data, buffer->size), buffer->size};
    GV_NEED(kept->data);
    return GV_OK;
}

static gv_status add_field(builder *into, gv_field field, gv_parquet_repetition repetition, place at);

static gv_status add_children(builder *into, const gv_type *type, place at) {
    if (type->id == GV_TYPE_STRUCT) {
        for (uint32_t i = 0; i < type->field_count; i++) {
            GV_TRY(add_field(into, type->fields[i], GV_PARQUET_OPTIONAL, at));
        }
        return GV_OK;
    }
    bool is_map = type->id == GV_TYPE_MAP;
    put_element(into, &(element){is_map ? "key_value" : "list", GV_PARQUET_REPEATED, GV_PARQUET_GROUP,
                                 .child_count = type->field_count});
    at = (place){at.definition + 1, at.repetition + 1, at.depth + 1};
    if (is_map) {
        GV_TRY(add_field(into, (gv_field){"key", type->fields[0].type}, GV_PARQUET_REQUIRED, at));
    }
    return add_field(into, (gv_field){is_map ? "value" : "element", type->fields[is_map].type},
                     GV_PARQUET_OPTIONAL, at);
}

static gv_status add_field(builder *into, gv_field field, gv_parquet_repetition repetition, place at) {
    if (at.depth++ >= GV_PARQUET_DEPTH_LIMIT) {
        return gv_fail(into->context, GV_LIMIT_ERROR, "NestingTooDeep",
                       "Column `%s` is nested more than %d deep, with lists and maps counting twice",
                       into->column, GV_PARQUET_DEPTH_LIMIT);
    }
    size_t outer_path = into->path.size;
    element self = describe(field.type);
    self.name = field.name;
    self.repetition = repetition;
    put_element(into, &self);
    at.definition += repetition == GV_PARQUET_OPTIONAL;
    if (gv_type_is_nested(field.type)) {
        GV_TRY(add_children(into, field.type, at));
    } else {
        gv_leaf_layout leaf = {{self.physical, gv_parquet_width(self.physical, self.length), field.type,
                                at.definition, at.repetition},
                               into->column,
                               .path_length = at.depth};
        GV_TRY(keep_bytes(into->arena, &into->path, &leaf.path));
        GV_TRY(gv_push(into->arena, &into->layout->leaves, leaf));
    }
    into->path.size = outer_path;
    return GV_OK;
}

gv_status gv_file_layout_make(gv_context *context, gv_arena *arena, const gv_schema *schema,
                              gv_file_layout *layout) {
    builder into = {context, arena, layout, gv_buffer_make(context->memory), gv_buffer_make(context->memory)};
    gv_status status;
    *layout = (gv_file_layout){.schema = schema};
    put_element(&into, &(element){"schema", .physical = GV_PARQUET_GROUP, .child_count = schema->count});
    GV_EACH (column, *schema) {
        into.column = column->name;
        GV_TRY_DONE(add_field(&into, *column, GV_PARQUET_OPTIONAL, (place){0}));
    }
    status = keep_bytes(arena, &into.elements, &layout->elements);
done:
    gv_buffer_free(&into.elements);
    gv_buffer_free(&into.path);
    return status;
}
