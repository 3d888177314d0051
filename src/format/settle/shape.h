/* What a survey has learnt of the values at one place: a column, the items of its lists, or one key of its
 * maps. */
#pragma once

#include "format/settle.h"

typedef struct gv_shape gv_shape;

typedef struct gv_shape_field {
    gv_string key;
    uint64_t first_part; /* With `first_turn`, when the key was first seen. */
    uint64_t first_turn;
    gv_shape *shape;
} gv_shape_field;

typedef struct gv_map_shape {
    GV_ARRAY(gv_shape_field) fields;
    gv_shape *others;  /* The values of keys beyond the most that are told apart, if there were any. */
    uint32_t smallest; /* The sizes of the maps. */
    uint32_t largest;
} gv_map_shape;

enum {
    GV_MAP_ROLES = GV_PATH_MAP + 1
};

/* Each set holds the kinds of which some value had the trait. */
struct gv_shape {
    gv_kinds kinds;      /* By gv_mixed_kind, null aside. */
    gv_kinds has_nanos;  /* Finer than a microsecond. */
    gv_kinds past_nanos; /* Too far for 64 bits of nanoseconds. */
    gv_kinds needs_carrier;
    gv_zone zone;         /* That of every datetime, unless they need a carrier. */
    uint8_t whole_digits; /* The most that a decimal had before its point, and after. */
    uint8_t scale;
    gv_shape *items;
    gv_map_shape *maps[GV_MAP_ROLES];
};

typedef struct gv_column_survey {
    gv_shape *shape;
    const gv_type *type; /* That of every vector so far, or ANY; NULL before the first. */
} gv_column_survey;

struct gv_survey {
    gv_arena arena;
    const gv_schema *schema;
    gv_column_survey *columns;
    uint64_t part;
    uint64_t turn;
};

/* A settled type with no date in it, since a date may be too far for 32 bits. */
bool gv_type_needs_no_survey(const gv_type *type);

/* Either shape may be NULL, for one that has seen nothing. */
gv_status gv_shape_merge(gv_arena *arena, gv_shape **into, const gv_shape *from);
/* Merges in the values of all the keys. */
gv_status gv_shape_merge_values(gv_arena *arena, gv_shape **into, const gv_map_shape *map);
