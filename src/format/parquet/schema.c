/* Schema elements come in depth-first order, and are read once, straight into nodes. */
#include "format/parquet/schema.h"

#include "format/scalar.h"
#include "format/settle/carrier.h"
#include "format/settle/nested.h"
#include "value/text.h"

typedef struct element {
    const char *name;
    gv_parquet_physical physical;
    gv_parquet_repetition repetition;
    uint32_t length;
    uint32_t child_count;
    gv_parquet_annotation annotation;
} element;

typedef struct parser {
    gv_context *context;
    gv_arena *arena;
    gv_thrift *thrift;
    gv_thrift_list elements;
    gv_parquet_schema *schema;
} parser;

/* Where an element stands. */
typedef struct place {
    uint8_t definition;
    uint8_t repetition;
    uint8_t slot_definition;
    uint8_t depth;
} place;

gv_status gv_parquet_damaged(gv_context *context, const char *what) {
    return gv_fail(context, GV_DATA_ERROR, "InvalidParquet", "The file is damaged: %s", what);
}

static int32_t read_time_unit(gv_thrift *thrift) {
    int32_t digits = 0;
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        digits = id * GV_MILLISECONDS;
        gv_thrift_skip(thrift);
    }
    return digits;
}

static gv_parquet_annotation read_parameters(gv_thrift *thrift, gv_parquet_logical logical) {
    gv_parquet_annotation annotation = {logical};
    bool is_time = logical == GV_LOGICAL_TIME || logical == GV_LOGICAL_TIMESTAMP;
    bool is_integer = logical == GV_LOGICAL_INTEGER;
    bool is_decimal = logical == GV_LOGICAL_DECIMAL;
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        if ((is_time && id == GV_TIME_IS_UTC) || (is_integer && id == GV_INTEGER_IS_SIGNED)) {
            annotation.flag = gv_thrift_boolean(thrift);
        } else if ((is_decimal && id == GV_DECIMAL_PRECISION) || (is_integer && id == GV_INTEGER_BITS)) {
            annotation.precision = (int32_t)gv_thrift_count(thrift, INT32_MAX);
        } else if (is_decimal && id == GV_DECIMAL_SCALE) {
            annotation.scale = (int32_t)gv_thrift_count(thrift, INT32_MAX);
        } else if (is_time && id == GV_TIME_UNIT) {
            annotation.scale = read_time_unit(thrift);
        } else {
            gv_thrift_skip(thrift);
        }
    }
    return annotation;
}

static gv_status keep_name(parser *from, gv_thrift_bytes name, element *into) {
    const char *text = name.data ? (const char *)name.data : "";
    if (!gv_is_utf8(text, name.size) || memchr(text, '\0', name.size)) {
        return gv_parquet_damaged(from->context, "a column's name is not text");
    }
    into->name = gv_arena_text(from->arena, text, name.size);
    GV_NEED(into->name);
    return GV_OK;
}

static gv_status read_element(parser *from, element *into) {
    gv_thrift *thrift = from->thrift;
    gv_thrift_bytes name = {0};
    gv_parquet_annotation converted = {0};
    gv_parquet_annotation decimal = {GV_LOGICAL_DECIMAL};
    *into = (element){.physical = GV_PARQUET_GROUP};
    bool exists = gv_thrift_next_item(thrift, &from->elements);
    for (int id = 0; exists && gv_thrift_next_field(thrift, &id);) {
        switch (id) {
        case GV_ELEMENT_TYPE:
            into->physical = (gv_parquet_physical)gv_thrift_count(thrift, GV_PARQUET_FIXED);
            break;
        case GV_ELEMENT_LENGTH:
            into->length = (uint32_t)gv_thrift_integer(thrift);
            break;
        case GV_ELEMENT_REPETITION:
            into->repetition = (gv_parquet_repetition)gv_thrift_count(thrift, GV_PARQUET_REPEATED);
            break;
        case GV_ELEMENT_NAME:
            name = gv_thrift_binary(thrift);
            break;
        case GV_ELEMENT_CHILDREN:
            into->child_count = (uint32_t)gv_thrift_count(thrift, from->elements.left);
            break;
        case GV_ELEMENT_CONVERTED: {
            uint64_t number = (uint64_t)gv_thrift_integer(thrift);
            converted = number < GV_PARQUET_CONVERTED_TYPES ? gv_parquet_converted_types[number] : converted;
            break;
        }
        case GV_ELEMENT_SCALE:
        case GV_ELEMENT_PRECISION:
            *(id == GV_ELEMENT_SCALE ? &decimal.scale : &decimal.precision) =
                (int32_t)gv_thrift_integer(thrift);
            break;
        case GV_ELEMENT_LOGICAL:
            for (int logical = 0; gv_thrift_next_field(thrift, &logical);) {
                into->annotation = read_parameters(thrift, logical <= GV_LOGICAL_FLOAT16 ? logical : 0);
            }
            break;
        default:
            gv_thrift_skip(thrift);
        }
    }
    if (into->annotation.logical == GV_LOGICAL_NONE) {
        into->annotation = converted.logical == GV_LOGICAL_DECIMAL ? decimal : converted;
    }
    return exists && !thrift->failed ? keep_name(from, name, into)
                                     : gv_parquet_damaged(from->context, "its schema cannot be read");
}

static gv_type_id integer_type(const element *leaf) {
    int32_t bits = leaf->physical == GV_PARQUET_INT64 ? 64 : GV_MIN(leaf->annotation.precision, 32);
    gv_type_id first = leaf->annotation.flag ? GV_TYPE_INT8 : GV_TYPE_UINT8;
    return first + (bits > 8) + (bits > 16) + (bits > 32);
}

/* An annotation that is unknown, or does not suit the physical type, is ignored. */
static gv_type annotated_type(const element *leaf) {
    static const gv_type_id physical_types[] = {GV_TYPE_BOOLEAN,        GV_TYPE_INT32,   GV_TYPE_INT64,
                                                GV_TYPE_LOCAL_DATETIME, GV_TYPE_FLOAT32, GV_TYPE_FLOAT64,
                                                GV_TYPE_BYTES,          GV_TYPE_BYTES};
    const gv_parquet_annotation *annotation = &leaf->annotation;
    uint32_t length = leaf->physical == GV_PARQUET_FIXED ? leaf->length : 0;
    gv_type plain = {physical_types[leaf->physical], .length = length};
    bool is_integer = plain.id == GV_TYPE_INT32 || plain.id == GV_TYPE_INT64;
    bool has_unit = is_integer && annotation->scale > 0 && annotation->scale <= GV_NANOSECONDS;
    switch (annotation->logical) {
    case GV_LOGICAL_STRING:
    case GV_LOGICAL_ENUM:
    case GV_LOGICAL_JSON:
        return plain.id == GV_TYPE_BYTES ? (gv_type){GV_TYPE_STRING} : plain;
    case GV_LOGICAL_DECIMAL:
        return is_integer || plain.id == GV_TYPE_BYTES ? (gv_type){GV_TYPE_DECIMAL128} : plain;
    case GV_LOGICAL_DATE:
        return plain.id == GV_TYPE_INT32 ? (gv_type){GV_TYPE_DATE} : plain;
    case GV_LOGICAL_TIME:
        return has_unit ? (gv_type){GV_TYPE_LOCAL_TIME, .scale = (uint8_t)annotation->scale} : plain;
    case GV_LOGICAL_TIMESTAMP:
        return has_unit ? (gv_type){GV_TYPE_TIMESTAMP, .scale = (uint8_t)annotation->scale,
                                    .utc = annotation->flag}
                        : plain;
    case GV_LOGICAL_INTERVAL:
        return length == GV_PARQUET_INTERVAL_SIZE ? (gv_type){GV_TYPE_DURATION} : plain;
    case GV_LOGICAL_INTEGER:
        return is_integer ? (gv_type){integer_type(leaf)} : plain;
    case GV_LOGICAL_NULL:
        return (gv_type){GV_TYPE_NULL};
    case GV_LOGICAL_UUID:
        return length == GV_PARQUET_UUID_SIZE ? (gv_type){GV_TYPE_UUID} : plain;
    case GV_LOGICAL_FLOAT16:
        return length == sizeof(uint16_t) ? (gv_type){GV_TYPE_FLOAT16} : plain;
    default:
        return plain;
    }
}

static gv_status make_leaf(parser *from, const element *self, gv_parquet_node *node, place at) {
    bool is_fixed = self->physical == GV_PARQUET_FIXED;
    if (self->physical == GV_PARQUET_GROUP || (is_fixed && (self->length == 0 || self->length > INT32_MAX))) {
        return gv_parquet_damaged(from->context, "a column has neither a type nor fields");
    }
    gv_type type = annotated_type(self);
    if (type.id == GV_TYPE_DECIMAL128) {
        GV_TRY(self->annotation.scale < 0
                   ? gv_parquet_damaged(from->context, "a decimal's scale is negative")
                   : gv_decimal_type_of(from->context, from->arena, self->annotation.precision,
                                        self->annotation.scale, &node->type));
    } else {
        node->type = gv_arena_copy(from->arena, &type, sizeof type);
        GV_NEED(node->type);
    }
    node->stored = node->type;
    node->leaf_count = 1;
    gv_parquet_leaf leaf = {self->physical, gv_parquet_width(self->physical, self->length), node->type,
                            at.definition, at.repetition};
    return gv_push(from->arena, &from->schema->leaves, leaf);
}

/* Gives a node its type, once it has its children. */
static gv_status complete(parser *from, gv_parquet_node *node, gv_type_id id) {
    gv_field *fields = gv_arena_array(from->arena, gv_field, node->children.count);
    gv_type *type = gv_arena_new(from->arena, gv_type);
    GV_NEED(fields && type);
    for (uint32_t i = 0; i < node->children.count; i++) {
        const gv_parquet_node *child = &node->children.items[i];
        fields[i] =
            (gv_field){id == GV_TYPE_STRUCT ? child->name : gv_type_plain(id)->fields[i].name, child->type};
    }
    *type = (gv_type){.id = id, .field_count = node->children.count, .fields = fields};
    node->stored = type;
    node->type = gv_carried_type(type);
    node->leaf_count = from->schema->leaves.count - node->first_leaf;
    return gv_nested_check_names(from->context, from->arena, type);
}

static gv_parquet_node begin_node(const parser *from, const element *self, place at) {
    return (gv_parquet_node){.name = self->name,
                             .slot_definition = at.slot_definition,
                             .slot_repetition = at.repetition,
                             .definition = at.definition,
                             .first_leaf = from->schema->leaves.count};
}

static place inside_repeated(place at) {
    return (place){at.definition + 1, at.repetition + 1, at.definition + 1, at.depth};
}

static gv_status add_field(parser *from, const element *self, place at, gv_parquet_node *parent);

static gv_status add_children(parser *from, uint32_t count, place at, gv_parquet_node *parent) {
    for (uint32_t i = 0; i < count; i++) {
        element child;
        GV_TRY(read_element(from, &child));
        GV_TRY(add_field(from, &child, at, parent));
    }
    return GV_OK;
}

/* In old files the repeated element is itself the item, where now it holds the item. */
static bool is_own_item(const element *list, const element *repeated) {
    size_t length = strlen(list->name);
    return repeated->child_count != 1 || strcmp(repeated->name, "array") == 0 ||
           (strncmp(repeated->name, list->name, length) == 0 &&
            strcmp(repeated->name + length, "_tuple") == 0);
}

static gv_status fill_collection(parser *from, const element *self, element *repeated, place at,
                                 gv_parquet_node *node) {
    bool is_map = self->annotation.logical == GV_LOGICAL_MAP;
    at = inside_repeated(at);
    if (is_map ? repeated->child_count == 0 || repeated->child_count > 2 : is_own_item(self, repeated)) {
        repeated->repetition = GV_PARQUET_REQUIRED;
        GV_TRY(add_field(from, repeated, at, node));
    } else {
        GV_TRY(add_children(from, repeated->child_count, at, node));
    }
    return complete(from, node, node->children.count == 2 ? GV_TYPE_MAP : GV_TYPE_LIST);
}

static gv_status fill_group(parser *from, const element *self, place at, gv_parquet_node *node) {
    element first;
    GV_TRY(read_element(from, &first));
    gv_parquet_logical logical = self->annotation.logical;
    if ((logical == GV_LOGICAL_LIST || logical == GV_LOGICAL_MAP) && self->child_count == 1 &&
        first.repetition == GV_PARQUET_REPEATED) {
        return fill_collection(from, self, &first, at, node);
    }
    GV_TRY(add_field(from, &first, at, node));
    GV_TRY(add_children(from, self->child_count - 1, at, node));
    return complete(from, node, GV_TYPE_STRUCT);
}

static gv_status add_field(parser *from, const element *self, place at, gv_parquet_node *parent) {
    if (at.depth++ == GV_PARQUET_DEPTH_LIMIT) {
        return gv_fail(from->context, GV_LIMIT_ERROR, "NestingTooDeep",
                       "A column is nested more than %d deep", GV_PARQUET_DEPTH_LIMIT);
    }
    at.definition += self->repetition == GV_PARQUET_OPTIONAL;
    gv_parquet_node node = begin_node(from, self, at);
    if (self->repetition == GV_PARQUET_REPEATED) {
        element item = *self;
        item.repetition = GV_PARQUET_REQUIRED;
        GV_TRY(add_field(from, &item, inside_repeated(at), &node));
        GV_TRY(complete(from, &node, GV_TYPE_LIST));
    } else {
        GV_TRY(self->child_count > 0 ? fill_group(from, self, at, &node) : make_leaf(from, self, &node, at));
    }
    return gv_push(from->arena, &parent->children, node);
}

gv_status gv_parquet_schema_read(gv_context *context, gv_arena *arena, gv_thrift *thrift,
                                 gv_parquet_schema *schema) {
    parser from = {context, arena, thrift, gv_thrift_begin_list(thrift), schema};
    element root;
    *schema = (gv_parquet_schema){0};
    GV_TRY(read_element(&from, &root));
    GV_TRY(add_children(&from, root.child_count, (place){0}, &schema->root));
    return from.elements.left == 0 ? GV_OK : gv_parquet_damaged(context, "its schema has elements left over");
}
