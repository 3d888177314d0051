/* The copy is an Arrow IPC message, a FlatBuffer, in Base64. Few of its bytes matter, so they are read in
 * place. Anything out of bounds reads as 0, which is also how an absent table or field reads. */
#include "format/parquet/read/arrow_hints.h"

#include "format/scalar.h"

/* From Arrow's Message.fbs and Schema.fbs. */
enum {
    MESSAGE_PREFIX_SIZE = 8,
    MESSAGE_HEADER = 2,
    SCHEMA_FIELDS = 1,
    FIELD_TYPE_KIND = 2,
    FIELD_TYPE = 3,
    FIELD_CHILDREN = 5,
    KIND_DURATION = 18,
    DURATION_UNIT = 0,
    UNIT_MILLISECOND = 1,
};

typedef struct hints {
    gv_thrift_bytes text;
    gv_parquet_schema *schema;
} hints;

static unsigned sextet_at(const hints *from, uint64_t index) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found =
        index < from->text.size ? memchr(alphabet, from->text.data[index], sizeof alphabet - 1) : NULL;
    return found ? (unsigned)(found - alphabet) : 0;
}

static uint32_t number_at(const hints *from, uint64_t position, unsigned size) {
    uint32_t number = 0;
    for (unsigned i = 0; position != 0 && i < size; i++) {
        uint64_t bit = (position + i) * 8;
        unsigned pair = sextet_at(from, bit / 6) << 6 | sextet_at(from, bit / 6 + 1);
        number |= (pair >> (4 - bit % 6) & UINT8_MAX) << (8 * i);
    }
    return number;
}

/* A table or a vector is reached by an offset from where that offset is. */
static uint64_t follow(const hints *from, uint64_t position) {
    return position + number_at(from, position, sizeof(uint32_t));
}

/* A table starts with the way back to its directory: two sizes, and then the offset of each field. */
static uint64_t field_of(const hints *from, uint64_t table, unsigned field) {
    uint64_t directory = table - (uint64_t)(int32_t)number_at(from, table, sizeof(int32_t));
    unsigned entry = (2 + field) * sizeof(uint16_t);
    uint32_t offset = entry < number_at(from, directory, sizeof(uint16_t))
                          ? number_at(from, directory + entry, sizeof(uint16_t))
                          : 0;
    return offset == 0 ? 0 : table + offset;
}

static void apply_to_leaf(const hints *from, uint64_t field, gv_parquet_leaf *leaf) {
    if (leaf->type->id != GV_TYPE_INT64 ||
        number_at(from, field_of(from, field, FIELD_TYPE_KIND), 1) != KIND_DURATION) {
        return;
    }
    uint64_t unit = field_of(from, follow(from, field_of(from, field, FIELD_TYPE)), DURATION_UNIT);
    unsigned scale = GV_MILLISECONDS * (unit ? number_at(from, unit, sizeof(uint16_t)) : UNIT_MILLISECOND);
    if (scale <= GV_NANOSECONDS) {
        /* The type is the leaf's own, and the types above it point to it. */
        *(gv_type *)leaf->type = *gv_type_plain(GV_TYPE_DURATION);
        leaf->tick_scale = (uint8_t)scale;
    }
}

/* `position` leads to a vector of fields, one for each of the node's children. */
static void apply_to_children(const hints *from, uint64_t position, const gv_parquet_node *node) {
    uint64_t fields = follow(from, position);
    if (number_at(from, fields, sizeof(uint32_t)) != node->children.count) {
        return;
    }
    GV_EACH (child, node->children) {
        fields += sizeof(uint32_t);
        uint64_t field = follow(from, fields);
        if (child->children.count == 0) {
            apply_to_leaf(from, field, &from->schema->leaves.items[child->first_leaf]);
            continue;
        }
        if (child->stored->id == GV_TYPE_MAP) {
            /* Arrow has a struct of entries between a map and its key and value. */
            field = follow(from, follow(from, field_of(from, field, FIELD_CHILDREN)) + sizeof(uint32_t));
        }
        apply_to_children(from, field_of(from, field, FIELD_CHILDREN), child);
    }
}

void gv_parquet_apply_arrow_hints(gv_parquet_schema *schema, gv_thrift_bytes copy) {
    hints from = {copy, schema};
    uint64_t header = follow(&from, field_of(&from, follow(&from, MESSAGE_PREFIX_SIZE), MESSAGE_HEADER));
    apply_to_children(&from, field_of(&from, header, SCHEMA_FIELDS), &schema->root);
}
