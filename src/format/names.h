/* A schema being put together from the names that files give, with look-up by name in constant time. */
#pragma once

#include "value/type.h"

#define GV_NO_COLUMN UINT32_MAX

/* All zeros is an empty one. Everything in it lives in the arena that is passed to gv_name_table_add. */
typedef struct gv_name_table {
    gv_schema schema;
    uint32_t *slots;
    uint32_t slot_count;
} gv_name_table;

uint32_t gv_name_table_find(const gv_name_table *names, const char *name, size_t length);
/* Copies the name, which is new and has no NUL in it. */
gv_status gv_name_table_add(gv_name_table *names, gv_arena *arena, const char *name, size_t length,
                            const gv_type *type);

/* The column of that name or, failing that, the only one that differs just in case. `schema` may be NULL. */
uint32_t gv_schema_match(const gv_schema *schema, const char *name);

/* The same, at once if it is the column `likely`. Wide files mostly keep their table's order. */
static inline uint32_t gv_schema_match_near(const gv_schema *schema, const char *name, uint32_t likely) {
    const char *held = schema && likely < schema->count ? schema->items[likely].name : NULL;
    return held && strcmp(held, name) == 0 ? likely : gv_schema_match(schema, name);
}
