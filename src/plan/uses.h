/* Which slots an expression or a clause uses, and sets of slots. */
#pragma once

#include "cypher/statement.h"

/* Slots past its size are not in it, and adding them does nothing. */
typedef struct gv_slot_set {
    uint64_t *bits;
    uint32_t size;
} gv_slot_set;

gv_status gv_slot_set_create(gv_arena *arena, uint32_t size, gv_slot_set *set);
gv_status gv_slot_set_copy(gv_arena *arena, const gv_slot_set *set, gv_slot_set *copy);
gv_status gv_slot_set_list(gv_arena *arena, const gv_slot_set *set, gv_slots *slots);
void gv_slot_set_add_all(gv_slot_set *set, const gv_slots *slots);

static inline bool gv_slot_set_has(const gv_slot_set *set, gv_slot slot) {
    return slot < set->size && gv_bit_test(set->bits, slot);
}

static inline void gv_slot_set_add(gv_slot_set *set, gv_slot slot) {
    if (slot < set->size) {
        gv_bit_set(set->bits, slot);
    }
}

static inline void gv_slot_set_remove(gv_slot_set *set, gv_slot slot) {
    if (slot < set->size) {
        gv_bit_clear(set->bits, slot);
    }
}

/* The index of a slot in a list, or GV_NO_COLUMN. */
uint32_t gv_slots_find(const gv_slots *slots, gv_slot slot);

static inline bool gv_slots_contain(const gv_slots *slots, gv_slot slot) {
    return gv_slots_find(slots, slot) != GV_NO_COLUMN;
}

/* Appends unless it is there, or is GV_NO_SLOT. */
gv_status gv_slots_include(gv_arena *arena, gv_slots *slots, gv_slot slot);

/* These add to the set. For a subquery that is not yet planned they add its own variables too. `expression`
 * may be NULL. */
void gv_expression_uses(const gv_expression *expression, gv_slot_set *set);
void gv_clause_uses(const gv_clause *clause, gv_slot_set *set);
void gv_query_uses(const gv_query *query, gv_slot_set *set);

/* Whether the test holds for the expression or any part of it, outside subqueries. */
bool gv_expression_any(const gv_expression *expression, bool (*test)(const gv_expression *, const void *),
                       const void *state);
bool gv_expression_is_volatile(const gv_expression *expression);
/* The same for all rows: it has no variable, subquery or volatile call. */
bool gv_expression_is_constant(const gv_expression *expression);
bool gv_expression_has_subquery(const gv_expression *expression);
/* Whether it is a call of the function or the operator that has exactly this name. */
bool gv_expression_calls(const gv_expression *expression, const char *name);
/* Whether an aggregate gives the same however often each row comes. */
bool gv_aggregate_ignores_repeats(const gv_expression *call);
/* In its property maps. */
bool gv_path_pattern_has_subquery(const gv_path_pattern *path);

/* The slot of `x` or, for `x.name`, of its subject; otherwise GV_NO_SLOT. */
gv_slot gv_expression_variable(const gv_expression *expression);
gv_slot gv_expression_property_of(const gv_expression *expression);

/* Appends the parts of an AND. `condition` may be NULL. */
gv_status gv_expression_conjuncts(gv_arena *arena, gv_expression *condition, gv_expressions *conjuncts);
