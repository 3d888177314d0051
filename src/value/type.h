/* The type of a column or a vector. It is finer than a value's kind, so that what came from a file goes back
 * with the same type; but there are only six layouts in memory, so that kernels stay few. Types are
 * immutable. */
#pragma once

#include "value/value.h"

typedef enum gv_layout {
    GV_LAYOUT_BYTE,
    GV_LAYOUT_INTEGER,
    GV_LAYOUT_FLOAT,
    GV_LAYOUT_STRING,
    GV_LAYOUT_REL,
    GV_LAYOUT_VALUE,
} gv_layout;

typedef enum gv_type_id {
    /* Layout BYTE: 0 or 1. */
    GV_TYPE_BOOLEAN,
    /* Layout INTEGER. Types up to UINT32 are plain integers. */
    GV_TYPE_INT8,
    GV_TYPE_INT16,
    GV_TYPE_INT32,
    GV_TYPE_INT64,
    GV_TYPE_UINT8,
    GV_TYPE_UINT16,
    GV_TYPE_UINT32,
    GV_TYPE_UINT64,     /* The bits. A value past INT64_MAX reads as a decimal. */
    GV_TYPE_DECIMAL64,  /* Up to 18 digits, `scale` of them after the point. */
    GV_TYPE_DATE,       /* Days. */
    GV_TYPE_LOCAL_TIME, /* Nanoseconds always; `scale` is the digits of a second that a file keeps. */
    GV_TYPE_TIMESTAMP,  /* Ticks of 10^-scale seconds. Reads as a datetime in UTC if `utc`, else a local one.
                         */
    GV_TYPE_NODE,
    /* Layout FLOAT. */
    GV_TYPE_FLOAT16,
    GV_TYPE_FLOAT32,
    GV_TYPE_FLOAT64,
    /* Layout STRING. */
    GV_TYPE_STRING,
    GV_TYPE_BYTES, /* Of exactly `length` bytes, unless that is 0. */
    /* Layout REL. */
    GV_TYPE_RELATIONSHIP,
    /* Layout VALUE. */
    GV_TYPE_NULL, /* Nothing but nulls. */
    GV_TYPE_DECIMAL128,
    GV_TYPE_UUID,
    GV_TYPE_TIME,
    GV_TYPE_LOCAL_DATETIME,
    GV_TYPE_DATETIME,
    GV_TYPE_DURATION,
    GV_TYPE_LIST,   /* Of fields[0]; of exactly `length` items, unless that is 0. */
    GV_TYPE_STRUCT, /* Maps whose keys are among the fields' names. */
    GV_TYPE_MAP, /* From fields[0] to fields[1]: maps if the keys are strings, else lists of {key, value}. */
    GV_TYPE_PATH,
    GV_TYPE_ANY,
    GV_TYPE_COUNT
} gv_type_id;

typedef struct gv_type gv_type;

typedef struct gv_field {
    const char *name;
    const gv_type *type;
} gv_field;

struct gv_type {
    gv_type_id id;
    uint8_t precision;
    uint8_t scale;
    bool utc;
    uint32_t length;
    uint32_t field_count;
    const gv_field *fields;
};

typedef GV_ARRAY(gv_field) gv_schema;

extern const gv_type gv_plain_types[GV_TYPE_COUNT];

/* For schemas that are constants. */
#define GV_FIELD(name, type)                                                                                 \
    { name, &gv_plain_types[GV_TYPE_##type] }
#define GV_SCHEMA(...)                                                                                       \
    { (gv_field[]){__VA_ARGS__}, sizeof((gv_field[]){__VA_ARGS__}) / sizeof(gv_field) }

/* The type with its usual parameters: microseconds for a timestamp, ANY inside a list, strings to ANY for a
 * map. */
static inline const gv_type *gv_type_plain(gv_type_id id) {
    return &gv_plain_types[id];
}

static inline gv_layout gv_type_layout(const gv_type *type) {
    return type->id == GV_TYPE_BOOLEAN        ? GV_LAYOUT_BYTE
           : type->id <= GV_TYPE_NODE         ? GV_LAYOUT_INTEGER
           : type->id <= GV_TYPE_FLOAT64      ? GV_LAYOUT_FLOAT
           : type->id <= GV_TYPE_BYTES        ? GV_LAYOUT_STRING
           : type->id == GV_TYPE_RELATIONSHIP ? GV_LAYOUT_REL
                                              : GV_LAYOUT_VALUE;
}

static inline size_t gv_layout_width(gv_layout layout) {
    static const uint8_t widths[] = {
        1, sizeof(int64_t), sizeof(double), sizeof(gv_string), sizeof(gv_rel), sizeof(gv_value)};
    return widths[layout];
}

static inline bool gv_type_is_integer(const gv_type *type) {
    return type->id >= GV_TYPE_INT8 && type->id <= GV_TYPE_UINT32;
}

bool gv_type_equal(const gv_type *a, const gv_type *b);
/* The kinds that its values read as, null aside. */
gv_kinds gv_type_kinds(const gv_type *type);
/* The type that holds every value of these kinds unchanged; ANY if there are several, null aside. */
const gv_type *gv_type_for_kinds(gv_kinds kinds);

/* Whether the type holds the value unchanged. Every type holds null. A decimal may gain or lose zeros at its
 * end. */
bool gv_type_holds(const gv_type *type, const gv_value *value);
/* For a type of layout INTEGER: the word that stands for a value, if the type holds it; and the reverse. */
bool gv_type_encode(const gv_type *type, const gv_value *value, int64_t *word);
gv_value gv_type_decode(const gv_type *type, int64_t word);
/* Whether values have the same bytes in both types, where both hold them. */
bool gv_type_same_encoding(const gv_type *a, const gv_type *b);
/* The type of the items of a type whose values are lists. It may borrow `fields`. */
gv_type gv_type_item(const gv_type *type, gv_field fields[2]);
/* The field of a STRUCT with this name, or NULL. It is looked for first at the index `likely`. */
const gv_field *gv_type_field(const gv_type *type, const char *name, size_t length, uint32_t likely);

/* The functions that build a type return NULL if the arena is refused memory. */
const gv_type *gv_type_copy(gv_arena *arena, const gv_type *type);
/* `type` itself if it is static, else a copy. */
static inline const gv_type *gv_type_keep(gv_arena *arena, const gv_type *type) {
    return type == gv_type_plain(type->id) ? type : gv_type_copy(arena, type);
}
const gv_type *gv_type_list_of(gv_arena *arena, const gv_type *item);
/* DECIMAL64 up to 18 digits and DECIMAL128 above. */
const gv_type *gv_type_decimal(gv_arena *arena, unsigned precision, unsigned scale);
/* The closest type that holds the value unchanged. */
const gv_type *gv_type_of_value(gv_arena *arena, const gv_value *value);
/* The closest type that holds the values of both unchanged: INT32 and INT64 give INT64, structs unite their
 * fields, and INT64 and FLOAT64 give ANY. */
const gv_type *gv_type_unite(gv_arena *arena, const gv_type *a, const gv_type *b);

/* As DDL spells it: "DECIMAL(9, 2)", "STRUCT(a INT64)[]". gv_type_parse reads it back as an equal type. */
void gv_type_format(gv_buffer *text, const gv_type *type);
/* Reads the type at the start of `text`, and says how many bytes it took. */
gv_status gv_type_parse(gv_context *context, gv_arena *arena, const char *text, size_t length, size_t *used,
                        const gv_type **type);
/* The same for signatures and type predicates, where INT and FLOAT have 64 bits as they do in Cypher. In DDL
 * they have 32. */
gv_status gv_type_parse_standard(gv_context *context, gv_arena *arena, const char *text, size_t length,
                                 size_t *used, const gv_type **type);
