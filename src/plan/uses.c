/* Walks over bound expressions and clauses. */
#include "plan/uses.h"

gv_status gv_slot_set_create(gv_arena *arena, uint32_t size, gv_slot_set *set) {
    *set = (gv_slot_set){gv_arena_zeros(arena, uint64_t, gv_divide_up(size, 64)), size};
    GV_NEED(set->bits);
    return GV_OK;
}

gv_status gv_slot_set_copy(gv_arena *arena, const gv_slot_set *set, gv_slot_set *copy) {
    *copy = (gv_slot_set){gv_arena_copy(arena, set->bits, gv_divide_up(set->size, 64) * sizeof(uint64_t)),
                          set->size};
    GV_NEED(copy->bits);
    return GV_OK;
}

gv_status gv_slot_set_list(gv_arena *arena, const gv_slot_set *set, gv_slots *slots) {
    *slots = (gv_slots){0};
    for (uint32_t word = 0; word < gv_divide_up(set->size, 64); word++) {
        for (uint64_t bits = set->bits[word]; bits != 0; bits &= bits - 1) {
            GV_TRY(gv_push(arena, slots, word * 64 + (gv_slot)__builtin_ctzll(bits)));
        }
    }
    return GV_OK;
}

void gv_slot_set_add_all(gv_slot_set *set, const gv_slots *slots) {
    GV_EACH (slot, *slots) {
        gv_slot_set_add(set, *slot);
    }
}

uint32_t gv_slots_find(const gv_slots *slots, gv_slot slot) {
    for (uint32_t i = 0; i < slots->count; i++) {
        if (slots->items[i] == slot) {
            return i;
        }
    }
    return GV_NO_COLUMN;
}

gv_status gv_slots_include(gv_arena *arena, gv_slots *slots, gv_slot slot) {
    return slot == GV_NO_SLOT || gv_slots_contain(slots, slot) ? GV_OK : gv_push(arena, slots, slot);
}

void gv_query_uses(const gv_query *query, gv_slot_set *set) {
    GV_EACH (branch, query->branches) {
        GV_EACH (clause, branch->clauses) {
            gv_clause_uses(*clause, set);
        }
        gv_slot_set_add_all(set, &branch->columns);
    }
}

void gv_expression_uses(const gv_expression *expression, gv_slot_set *set) {
    if (!expression) {
        return;
    }
    GV_EACH (argument, expression->arguments) {
        gv_expression_uses(*argument, set);
    }
    switch (expression->kind) {
    case GV_EXPRESSION_VARIABLE:
        gv_slot_set_add(set, expression->is_recalled ? GV_NO_SLOT : expression->slot);
        break;
    case GV_EXPRESSION_REDUCE:
        gv_slot_set_remove(set, expression->accumulator);
        gv_slot_set_remove(set, expression->slot);
        break;
    case GV_EXPRESSION_COMPREHENSION:
    case GV_EXPRESSION_QUANTIFIER:
        gv_slot_set_remove(set, expression->slot);
        break;
    case GV_EXPRESSION_SUBQUERY:
        if (expression->subquery->plan) {
            gv_slot_set_add_all(set, &expression->subquery->outer);
        } else {
            gv_query_uses(expression->subquery->query, set);
        }
        break;
    default:
        break;
    }
}

static void pattern_uses(const gv_pattern *pattern, gv_slot_set *set) {
    GV_EACH (path, *pattern) {
        GV_EACH (node, path->nodes) {
            gv_slot_set_add(set, node->is_new ? GV_NO_SLOT : node->slot);
            gv_expression_uses(node->properties, set);
        }
        GV_EACH (rel, path->rels) {
            gv_slot_set_add(set, rel->is_new ? GV_NO_SLOT : rel->slot);
            gv_expression_uses(rel->properties, set);
            if (rel->repetition) {
                gv_expression_uses(rel->repetition->condition, set);
                gv_expression_uses(rel->repetition->weight, set);
            }
        }
    }
}

static void items_use(const gv_items *items, gv_slot_set *set) {
    GV_EACH (item, *items) {
        gv_expression_uses(item->expression, set);
    }
}

static void changes_use(const gv_changes *changes, gv_slot_set *set) {
    GV_EACH (change, *changes) {
        gv_expression_uses(change->target, set);
        gv_expression_uses(change->value, set);
    }
}

void gv_clause_uses(const gv_clause *clause, gv_slot_set *set) {
    pattern_uses(&clause->pattern, set);
    gv_expression_uses(clause->where, set);
    gv_expression_uses(clause->list, set);
    items_use(&clause->projection.keys, set);
    items_use(&clause->projection.aggregates, set);
    items_use(&clause->projection.items, set);
    GV_EACH (key, clause->projection.order) {
        gv_expression_uses(key->expression, set);
    }
    GV_EACH (argument, clause->arguments) {
        gv_expression_uses(*argument, set);
    }
    if (clause->query) {
        gv_query_uses(clause->query, set);
    }
    changes_use(&clause->changes, set);
    changes_use(&clause->match_changes, set);
}

bool gv_expression_any(const gv_expression *expression, bool (*test)(const gv_expression *, const void *),
                       const void *state) {
    if (!expression) {
        return false;
    }
    GV_EACH (argument, expression->arguments) {
        if (gv_expression_any(*argument, test, state)) {
            return true;
        }
    }
    return test(expression, state);
}

static bool is_volatile_call(const gv_expression *expression, const void *state) {
    (void)state;
    return (expression->kind == GV_EXPRESSION_CALL && expression->function->is_volatile) ||
           (expression->kind == GV_EXPRESSION_SUBQUERY && expression->subquery->query->is_volatile);
}

static bool is_subquery(const gv_expression *expression, const void *state) {
    (void)state;
    return expression->kind == GV_EXPRESSION_SUBQUERY;
}

static bool varies(const gv_expression *expression, const void *state) {
    return expression->kind == GV_EXPRESSION_VARIABLE || is_subquery(expression, state) ||
           is_volatile_call(expression, state);
}

bool gv_expression_is_volatile(const gv_expression *expression) {
    return gv_expression_any(expression, is_volatile_call, NULL);
}

bool gv_expression_is_constant(const gv_expression *expression) {
    return !gv_expression_any(expression, varies, NULL);
}

bool gv_expression_has_subquery(const gv_expression *expression) {
    return gv_expression_any(expression, is_subquery, NULL);
}

bool gv_expression_calls(const gv_expression *expression, const char *name) {
    return expression->kind == GV_EXPRESSION_CALL && strcmp(expression->function->name, name) == 0;
}

bool gv_aggregate_ignores_repeats(const gv_expression *call) {
    gv_aggregate_kind kind = call->aggregate.kind;
    return call->aggregate.distinct || kind == GV_AGGREGATE_MIN || kind == GV_AGGREGATE_MAX;
}

bool gv_path_pattern_has_subquery(const gv_path_pattern *path) {
    bool found = false;
    GV_EACH (node, path->nodes) {
        found |= gv_expression_has_subquery(node->properties);
    }
    GV_EACH (rel, path->rels) {
        found |= gv_expression_has_subquery(rel->properties);
    }
    return found;
}

gv_slot gv_expression_variable(const gv_expression *expression) {
    return expression->kind == GV_EXPRESSION_VARIABLE ? expression->slot : GV_NO_SLOT;
}

gv_slot gv_expression_property_of(const gv_expression *expression) {
    return expression->kind == GV_EXPRESSION_PROPERTY ? gv_expression_variable(expression->arguments.items[0])
                                                      : GV_NO_SLOT;
}

gv_status gv_expression_conjuncts(gv_arena *arena, gv_expression *condition, gv_expressions *conjuncts) {
    if (!condition) {
        return GV_OK;
    }
    if (condition->kind != GV_EXPRESSION_AND) {
        return gv_push(arena, conjuncts, condition);
    }
    GV_EACH (part, condition->arguments) {
        GV_TRY(gv_expression_conjuncts(arena, *part, conjuncts));
    }
    return GV_OK;
}
