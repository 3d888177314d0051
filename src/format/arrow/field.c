/* Reading Arrow's format strings. */
#include "format/arrow/field.h"

#include <stdlib.h>

#include "format/scalar.h"
#include "format/settle/carrier.h"
#include "format/settle/nested.h"
#include "value/temporal/zone.h"

enum {
    UUID_SIZE = 16,
    DEFAULT_DECIMAL_BITS = 128,
    WIDEST_DECIMAL_BITS = 256,
};

static const struct plain_format {
    const char *format;
    gv_arrow_layout layout;
    gv_type_id type;
    uint8_t width;
} plain_formats[] = {
    {"n", GV_ARROW_NULL, GV_TYPE_NULL},
    {"b", GV_ARROW_BOOLEAN, GV_TYPE_BOOLEAN},
    {"u", GV_ARROW_BINARY, GV_TYPE_STRING, 4},
    {"U", GV_ARROW_BINARY, GV_TYPE_STRING, 8},
    {"z", GV_ARROW_BINARY, GV_TYPE_BYTES, 4},
    {"Z", GV_ARROW_BINARY, GV_TYPE_BYTES, 8},
    {"vu", GV_ARROW_BINARY_VIEW, GV_TYPE_STRING},
    {"vz", GV_ARROW_BINARY_VIEW, GV_TYPE_BYTES},
    {"tiM", GV_ARROW_INTERVAL, GV_TYPE_DURATION, 4},
    {"tiD", GV_ARROW_INTERVAL, GV_TYPE_DURATION, 8},
    {"tin", GV_ARROW_INTERVAL, GV_TYPE_DURATION, 16},
    {"+l", GV_ARROW_LIST, GV_TYPE_LIST, 4},
    {"+L", GV_ARROW_LIST, GV_TYPE_LIST, 8},
    {"+vl", GV_ARROW_LIST_VIEW, GV_TYPE_LIST, 4},
    {"+vL", GV_ARROW_LIST_VIEW, GV_TYPE_LIST, 8},
    {"+m", GV_ARROW_LIST, GV_TYPE_MAP, 4},
    {"+s", GV_ARROW_STRUCT, GV_TYPE_STRUCT},
    {"+r", GV_ARROW_RUN_ENDS, GV_TYPE_ANY},
};

static gv_status unsupported(gv_context *context, const struct ArrowSchema *schema) {
    return gv_fail(context, GV_DATA_ERROR, "UnsupportedType", "The Arrow type \"%s\" is malformed or unknown",
                   schema->format);
}

static bool take_text(const char **next, const char *expected) {
    int32_t length;
    memcpy(&length, *next, sizeof length);
    const char *text = *next + sizeof length;
    *next = text + length;
    return (size_t)length == strlen(expected) && memcmp(text, expected, (size_t)length) == 0;
}

static bool is_extension(const struct ArrowSchema *schema, const char *name) {
    if (!schema->metadata) {
        return false;
    }
    int32_t pairs;
    memcpy(&pairs, schema->metadata, sizeof pairs);
    for (const char *next = schema->metadata + sizeof pairs; pairs > 0; pairs--) {
        bool is_key = take_text(&next, GV_ARROW_EXTENSION_KEY);
        if (take_text(&next, name) && is_key) {
            return true;
        }
    }
    return false;
}

/* Reads up to `most` numbers between commas, and returns how many, or -1 if there is anything else. */
static int parse_numbers(const char *text, int32_t *numbers, int most) {
    int count = 0;
    while (*text && count < most) {
        char *end;
        long long number = strtoll(text, &end, 10);
        if (end == text || number != (int32_t)number) {
            return -1;
        }
        numbers[count++] = (int32_t)number;
        text = end + (*end == ',');
    }
    return *text ? -1 : count;
}

static gv_status parse_primitive(gv_context *context, gv_arena *arena, const struct ArrowSchema *schema,
                                 const gv_arrow_primitive *primitive, gv_arrow_field *field) {
    gv_type type = primitive->type;
    const char *zone = schema->format + strlen(primitive->format);
    if (*zone && strcmp(zone, "UTC") != 0 && strcmp(zone, "Etc/UTC") != 0) {
        GV_TRY(gv_zone_parse(context, zone, strlen(zone), &field->zone));
    }
    type.utc = *zone != '\0';
    if (field->zone != 0 || type.id == GV_TYPE_DURATION) {
        type = *gv_type_plain(field->zone != 0 ? GV_TYPE_DATETIME : GV_TYPE_DURATION);
    } else if (type.id == GV_TYPE_INT8 && is_extension(schema, "arrow.bool8")) {
        type.id = GV_TYPE_BOOLEAN;
    }
    field->layout = GV_ARROW_PRIMITIVE;
    field->width = primitive->width;
    field->stored = &primitive->type;
    field->type = gv_arena_copy(arena, &type, sizeof type);
    GV_NEED(field->type);
    return GV_OK;
}

static gv_status parse_union(gv_context *context, gv_arena *arena, const struct ArrowSchema *schema,
                             gv_arrow_field *field) {
    int32_t codes[GV_ARROW_UNION_CODES];
    int count = parse_numbers(schema->format + strlen("+ud:"), codes, GV_ARROW_UNION_CODES);
    int8_t *children = gv_arena_allocate(arena, GV_ARROW_UNION_CODES);
    GV_NEED(children);
    memset(children, -1, GV_ARROW_UNION_CODES);
    for (int i = 0; i < count; i++) {
        if (codes[i] < 0 || codes[i] >= GV_ARROW_UNION_CODES) {
            return unsupported(context, schema);
        }
        children[codes[i]] = (int8_t)i;
    }
    field->layout = schema->format[2] == 'd' ? GV_ARROW_DENSE_UNION : GV_ARROW_SPARSE_UNION;
    field->union_children = children;
    field->type = gv_type_plain(GV_TYPE_ANY);
    return count == schema->n_children ? GV_OK : unsupported(context, schema);
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static gv_status parse_sized(gv_context *context, gv_arena *arena, const struct ArrowSchema *schema,
                             gv_arrow_field *field) {
    const char *colon = strchr(schema->format, ':');
    int32_t numbers[] = {0, 0, DEFAULT_DECIMAL_BITS};
    int count = colon ? parse_numbers(colon + 1, numbers, GV_COUNT_OF(numbers)) : -1;
    if (starts_with(schema->format, "d:") && count >= 2 && numbers[2] >= 8 &&
        numbers[2] <= WIDEST_DECIMAL_BITS) {
        field->layout = GV_ARROW_DECIMAL;
        field->width = (uint32_t)numbers[2] / 8;
        field->shift = numbers[1] < 0 ? -(unsigned)numbers[1] : 0;
        return gv_decimal_type_of(context, arena, numbers[0], numbers[1], &field->type);
    }
    bool is_list = starts_with(schema->format, "+w:");
    if (count != 1 || numbers[0] < 0 || (!is_list && !starts_with(schema->format, "w:"))) {
        return unsupported(context, schema);
    }
    field->layout = is_list ? GV_ARROW_FIXED_LIST : GV_ARROW_FIXED_BINARY;
    field->width = (uint32_t)numbers[0];
    gv_type type = {.id = is_list ? GV_TYPE_LIST : GV_TYPE_BYTES, .length = field->width};
    if (!is_list && field->width == UUID_SIZE && is_extension(schema, GV_ARROW_UUID)) {
        type = *gv_type_plain(GV_TYPE_UUID);
    }
    field->type = gv_arena_copy(arena, &type, sizeof type);
    GV_NEED(field->type);
    return GV_OK;
}

/* Leaves a nested type without its fields. */
static gv_status parse_format(gv_context *context, gv_arena *arena, const struct ArrowSchema *schema,
                              gv_arrow_field *field) {
    const gv_arrow_primitive *primitive = gv_arrow_primitive_named(schema->format);
    if (primitive) {
        return parse_primitive(context, arena, schema, primitive, field);
    }
    for (const struct plain_format *plain = plain_formats; plain < plain_formats + GV_COUNT_OF(plain_formats);
         plain++) {
        if (strcmp(plain->format, schema->format) == 0) {
            *field = (gv_arrow_field){plain->layout, gv_type_plain(plain->type), .width = plain->width};
            return GV_OK;
        }
    }
    return starts_with(schema->format, "+ud:") || starts_with(schema->format, "+us:")
               ? parse_union(context, arena, schema, field)
               : parse_sized(context, arena, schema, field);
}

static bool is_index(const gv_arrow_field *field) {
    return field->layout == GV_ARROW_PRIMITIVE && field->type->id >= GV_TYPE_INT8 &&
           field->type->id <= GV_TYPE_UINT64;
}

static bool has_right_children(const gv_arrow_field *field) {
    const gv_arrow_field *first = field->children;
    if (field->layout == GV_ARROW_RUN_ENDS) {
        return field->child_count == 2 && is_index(first);
    }
    if (field->type->id == GV_TYPE_MAP) {
        return field->child_count == 1 && first->layout == GV_ARROW_STRUCT && first->child_count == 2;
    }
    return field->layout >= GV_ARROW_STRUCT || field->child_count == (field->type->id == GV_TYPE_LIST);
}

static gv_status complete_nested_type(gv_context *context, gv_arena *arena, const struct ArrowSchema *schema,
                                      gv_arrow_field *field) {
    gv_type_id id = field->type->id;
    const gv_arrow_field *parent = id == GV_TYPE_MAP ? field->children : field;
    gv_field *fields = gv_arena_array(arena, gv_field, parent->child_count);
    gv_type *type = gv_arena_copy(arena, field->type, sizeof *type);
    GV_NEED(fields && type);
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const char *name =
            id == GV_TYPE_STRUCT ? schema->children[i]->name : gv_type_plain(id)->fields[i].name;
        fields[i] = (gv_field){gv_arena_printf(arena, "%s", name ? name : ""), parent->children[i].type};
        GV_NEED(fields[i].name);
    }
    type->fields = fields;
    type->field_count = parent->child_count;
    field->stored = type;
    field->type = gv_carried_type(type);
    return gv_nested_check_names(context, arena, type);
}

static gv_status parse_field(gv_context *context, gv_arena *arena, const struct ArrowSchema *schema,
                             unsigned depth, gv_arrow_field *field) {
    if (depth > GV_NESTING_LIMIT) {
        return gv_fail(context, GV_LIMIT_ERROR, "NestingTooDeep", "Its type is nested more than %d deep",
                       GV_NESTING_LIMIT);
    }
    *field = (gv_arrow_field){0};
    GV_TRY(parse_format(context, arena, schema, field));
    if (schema->dictionary && !is_index(field)) {
        return unsupported(context, schema);
    }
    field->child_count = schema->dictionary ? 1 : (uint32_t)schema->n_children;
    field->children = gv_arena_array(arena, gv_arrow_field, field->child_count);
    GV_NEED(field->children);
    for (uint32_t i = 0; i < field->child_count; i++) {
        const struct ArrowSchema *child = schema->dictionary ? schema->dictionary : schema->children[i];
        GV_TRY(parse_field(context, arena, child, depth + 1, &field->children[i]));
    }
    field->layout = schema->dictionary ? GV_ARROW_DICTIONARY : field->layout;
    if (!has_right_children(field)) {
        return unsupported(context, schema);
    }
    if (field->layout >= GV_ARROW_RUN_ENDS) {
        field->type = field->children[field->child_count - 1].type;
        return GV_OK;
    }
    return gv_type_is_nested(field->type) ? complete_nested_type(context, arena, schema, field) : GV_OK;
}

gv_status gv_arrow_field_parse(gv_context *context, gv_arena *arena, const struct ArrowSchema *schema,
                               gv_arrow_field *field) {
    return parse_field(context, arena, schema, 0, field);
}

gv_status gv_arrow_field_check(gv_context *context, const gv_arrow_field *field,
                               const struct ArrowArray *array) {
    static const uint8_t least_buffers[] = {
        [GV_ARROW_BOOLEAN] = 2,     [GV_ARROW_PRIMITIVE] = 2,    [GV_ARROW_DECIMAL] = 2,
        [GV_ARROW_INTERVAL] = 2,    [GV_ARROW_FIXED_BINARY] = 2, [GV_ARROW_BINARY] = 3,
        [GV_ARROW_BINARY_VIEW] = 3, [GV_ARROW_LIST] = 2,         [GV_ARROW_LIST_VIEW] = 3,
        [GV_ARROW_FIXED_LIST] = 1,  [GV_ARROW_STRUCT] = 1,       [GV_ARROW_SPARSE_UNION] = 1,
        [GV_ARROW_DENSE_UNION] = 2, [GV_ARROW_DICTIONARY] = 2};
    bool is_dictionary = field->layout == GV_ARROW_DICTIONARY;
    if (!array || array->length < 0 || array->offset < 0 || array->n_buffers < least_buffers[field->layout] ||
        (!is_dictionary && array->n_children != field->child_count)) {
        return gv_fail(context, GV_DATA_ERROR, "InvalidArrowArray",
                       "An array does not match the stream's schema");
    }
    for (uint32_t i = 0; i < field->child_count; i++) {
        GV_TRY(gv_arrow_field_check(context, &field->children[i],
                                    is_dictionary ? array->dictionary : array->children[i]));
    }
    return GV_OK;
}
