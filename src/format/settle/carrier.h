/* Carriers: the structs that stand for values which Arrow and Parquet have no type for. Their field names are
 * part of the files that Gravel writes. */
#pragma once

#include "value/type.h"

enum {
    GV_CARRIER_FIELDS = 4, /* The most that the carrier of one kind has. */
    GV_CARRIER_MARK = '$',
};

/* The carrier for a decimal, a date, a time, either datetime or a duration. */
const gv_type *gv_carrier_for(gv_kind kind);
/* The kind that `type` is the carrier for, or GV_NULL. */
gv_kind gv_carrier_kind(const gv_type *type);
/* The type of the values that a struct stands for: `type` itself unless it is a carrier. */
const gv_type *gv_carried_type(const gv_type *type);

gv_status gv_carrier_pack(gv_arena *arena, const gv_value *value, gv_value *fields);
/* Fields that make no value of that kind are GV_DATA_ERROR. */
gv_status gv_carrier_unpack(gv_context *context, gv_arena *arena, gv_kind kind, const gv_value *fields,
                            gv_value *value);

/* A mixed struct has a field for each of two or more kinds, and a row sets one of them. */
bool gv_carrier_is_mixed(const gv_type *type);
const char *gv_mixed_field_name(gv_kind kind);
/* GV_NULL if no kind has this name. */
gv_kind gv_mixed_field_kind(const char *name);

/* A value's kind, with the maps of entities counted as the entities. */
static inline gv_kind gv_mixed_kind(const gv_value *value) {
    return value->kind == GV_MAP ? (gv_kind)(GV_MAP + value->role) : (gv_kind)value->kind;
}

_Static_assert(GV_MAP + GV_NODE_MAP == GV_NODE && GV_MAP + GV_PATH_MAP == GV_PATH, "roles follow kinds");
