/* One Cypher value: a kind and 16 bytes. Values are immutable and borrow whatever they point to. */
#pragma once

#include "base/buffer.h"
#include "base/context.h"
#include "value/string.h"

typedef enum gv_kind {
    GV_NULL,
    GV_BOOLEAN,
    GV_INTEGER,
    GV_FLOAT,
    GV_DECIMAL,
    GV_STRING,
    GV_BYTES,
    GV_UUID,
    GV_DATE,
    GV_LOCAL_TIME,
    GV_TIME,
    GV_LOCAL_DATETIME,
    GV_DATETIME,
    GV_DURATION,
    GV_LIST,
    GV_MAP,
    GV_NODE,
    GV_RELATIONSHIP,
    GV_PATH,
    GV_KIND_COUNT
} gv_kind;

/* A set of kinds: what an expression may turn out to be. */
typedef uint32_t gv_kinds;
#define GV_KINDS(kind) ((gv_kinds)1 << (kind))
#define GV_ALL_KINDS (GV_KINDS(GV_KIND_COUNT) - 1)
#define GV_NUMBER_KINDS (GV_KINDS(GV_INTEGER) | GV_KINDS(GV_FLOAT) | GV_KINDS(GV_DECIMAL))
#define GV_ENTITY_KINDS (GV_KINDS(GV_NODE) | GV_KINDS(GV_RELATIONSHIP))

/* How deep lists and maps may nest. Whatever builds a value from outside input enforces it. */
enum {
    GV_NESTING_LIMIT = 128
};

/* A node is its home table and its row there, for life. */
typedef int64_t gv_node;

static inline gv_node gv_node_make(uint32_t table, uint32_t row) {
    return (gv_node)((uint64_t)table << 32 | row);
}

static inline uint32_t gv_node_table_id(gv_node node) {
    return (uint32_t)((uint64_t)node >> 32);
}

static inline uint32_t gv_node_row(gv_node node) {
    return (uint32_t)node;
}

/* A relationship is its table, the rows of its endpoints, and an ordinal that tells parallel ones apart. */
typedef struct gv_rel {
    uint32_t table;
    uint32_t source;
    uint32_t target;
    uint32_t ordinal;
} gv_rel;

static inline bool gv_rel_equal(const gv_rel *a, const gv_rel *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* An offset from UTC in seconds or, from GV_NAMED_ZONE up, a named zone. Those numbers last only as long as
 * the process, so files hold the name. */
typedef int32_t gv_zone;
enum {
    GV_NAMED_ZONE = 1 << 20
};

typedef struct gv_time {
    int64_t nanos; /* Since midnight, on the local clock. */
    gv_zone zone;  /* Always an offset; 0 in a local time. */
} gv_time;

typedef struct gv_datetime {
    int64_t seconds; /* Since 1970: in UTC, or on the local clock for a local datetime. */
    int32_t nanos;   /* 0 to 999,999,999. */
    gv_zone zone;    /* 0 in a local datetime. */
} gv_datetime;

typedef struct gv_duration {
    int64_t months;
    int64_t days;
    int64_t seconds;
    int32_t nanos; /* 0 to 999,999,999. */
} gv_duration;

typedef struct gv_value gv_value;
typedef struct gv_map_entry gv_map_entry;

typedef struct gv_list {
    const gv_value *items;
    uint32_t count;
} gv_list;

/* Keys are distinct, and in the order in which they were given. */
typedef struct gv_map {
    const gv_map_entry *entries;
    uint32_t count;
} gv_map;

/* Inside the engine an entity is only an identity. On its way out it becomes a map with a role, and with
 * exactly these entries, in this order. An element id is a string. */
typedef enum gv_map_role {
    GV_PLAIN_MAP,
    GV_NODE_MAP,         /* element_id, labels, properties */
    GV_RELATIONSHIP_MAP, /* element_id, type, start, end (element ids), properties */
    GV_PATH_MAP,         /* nodes, relationships */
} gv_map_role;

/* All zeros is null. */
struct gv_value {
    uint8_t kind;  /* A gv_kind. */
    uint8_t scale; /* A decimal's digits after the point. */
    uint8_t role;  /* A map's gv_map_role. */
    union {
        bool boolean;
        int64_t integer;
        double real;
        uint64_t decimal[2]; /* Up to 38 digits; see gv_decimal_digits. */
        gv_string string;    /* Also bytes. */
        uint8_t uuid[16];
        int64_t days; /* A date, since 1970. */
        gv_time time;
        gv_datetime datetime;
        const gv_duration *duration;
        gv_list list; /* Also a path: a node, then a relationship and a node for each step. */
        gv_map map;
        gv_node node;
        gv_rel rel;
    };
};

struct gv_map_entry {
    gv_string key;
    gv_value value;
};

static inline gv_value gv_null(void) {
    return (gv_value){.kind = GV_NULL, .decimal = {0, 0}};
}

static inline gv_value gv_boolean(bool boolean) {
    return (gv_value){.kind = GV_BOOLEAN, .boolean = boolean};
}

static inline gv_value gv_integer(int64_t integer) {
    return (gv_value){.kind = GV_INTEGER, .integer = integer};
}

static inline gv_value gv_float(double real) {
    return (gv_value){.kind = GV_FLOAT, .real = real};
}

static inline gv_value gv_text(gv_string string) {
    return (gv_value){.kind = GV_STRING, .string = string};
}

static inline gv_value gv_list_value(const gv_value *items, uint32_t count) {
    return (gv_value){.kind = GV_LIST, .list = {items, count}};
}

static inline gv_value gv_map_value(const gv_map_entry *entries, uint32_t count) {
    return (gv_value){.kind = GV_MAP, .map = {entries, count}};
}

static inline gv_value gv_node_value(gv_node node) {
    return (gv_value){.kind = GV_NODE, .node = node};
}

static inline gv_value gv_rel_value(gv_rel rel) {
    return (gv_value){.kind = GV_RELATIONSHIP, .rel = rel};
}

static inline gv_value gv_decimal(gv_int128 digits, uint8_t scale) {
    gv_value value = {.kind = GV_DECIMAL, .scale = scale};
    memcpy(value.decimal, &digits, sizeof digits);
    return value;
}

static inline gv_int128 gv_decimal_digits(const gv_value *value) {
    gv_int128 digits;
    memcpy(&digits, value->decimal, sizeof digits);
    return digits;
}

/* As Cypher spells it: "INTEGER", "LOCAL DATETIME". */
const char *gv_kind_name(gv_kind kind);

/* "INTEGER, FLOAT or STRING". */
void gv_kinds_format(gv_buffer *text, gv_kinds kinds);

/* Whether lists and maps go no more than `levels` deep in it. */
bool gv_value_nests_within(const gv_value *value, unsigned levels);

/* NULL if the key is absent. */
const gv_value *gv_map_find(const gv_map *map, const gv_string *key);

/* Makes the value, and everything in it, borrow from `arena` instead. */
gv_status gv_value_keep(gv_arena *arena, gv_value *value);
/* The same, but GV_STOP if lists and maps go more than `levels` deep in it. */
gv_status gv_value_keep_within(gv_arena *arena, gv_value *value, size_t levels);
