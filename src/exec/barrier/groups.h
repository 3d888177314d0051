/* A table of groups, each with the states of an aggregation's functions. For one thread at a time. */
#pragma once

#include "exec/barrier/accumulators.h"
#include "exec/barrier/key_memo.h"
#include "exec/barrier/keys.h"

/* What all the tables of one aggregation share. */
typedef struct gv_grouping {
    const gv_step *step;
    const gv_type *const *types; /* Of the step's reads. */
    gv_accumulator *accumulators;

    const gv_type *(*pairs)[2]; /* For each DISTINCT function: a group's number, and the argument. */
    bool can_combine;
} gv_grouping;

gv_status gv_grouping_init(gv_grouping *grouping, gv_arena *arena, const gv_step *step,
                           const gv_type *const *types);

typedef struct gv_function_states {
    char *states;
    gv_key_table seen; /* For DISTINCT. */
} gv_function_states;

/* Start with gv_groups_make. It must not move once it is used. */
typedef struct gv_groups {
    const gv_grouping *grouping;
    gv_key_table keys;
    gv_function_states *functions;
    uint32_t count;
    uint32_t capacity;
    gv_arena arena;
    gv_key_memo memo; /* Of group numbers. It is used only if it is given an arena. */
} gv_groups;

gv_groups gv_groups_make(gv_memory *memory, const gv_grouping *grouping);
void gv_groups_free(gv_groups *groups);
/* The bytes that it holds. */
size_t gv_groups_size(const gv_groups *groups);

/* Takes up to a batch of rows, with a column for each of the step's reads and perhaps one more of the keys'
 * hashes. Without keys there is one group, even for no rows. */
gv_status gv_groups_add(gv_groups *groups, gv_context *context, gv_arena *scratch, const gv_batch *rows);
/* Takes up to a batch of another table's groups, which must then outlast this one. */
gv_status gv_groups_combine(gv_groups *groups, gv_context *context, gv_arena *scratch, const gv_groups *other,
                            const uint32_t *numbers, uint32_t count);
/* The keys and results of some groups. Each group is read once. */
gv_status gv_groups_read(const gv_groups *groups, gv_context *context, gv_arena *scratch, uint32_t first,
                         uint32_t count, gv_batch *batch);
