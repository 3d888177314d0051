/* Patterns that another pattern, or another kind of clause, matches with less work. */
#include "plan/rewrite/rewrite.h"

enum {
    MOST_HOPS_SPELT_OUT = 4,
    MOST_TURNS = 16,
    /* The search for an order is thorough up to about this size. */
    MOST_NODES_SPELT_OUT = 12
};

/* How many plain relationships can stand for this one; 0 if it must stay as it is. */
static uint32_t fixed_length(const gv_path_pattern *path, const gv_rel_pattern *rel, const gv_slots *tested) {
    const gv_repetition *repetition = rel->repetition;
    bool is_plain = repetition && repetition->mode == GV_PATH_TRAIL && !repetition->condition &&
                    repetition->least == repetition->most && !rel->name && path->slot == GV_NO_SLOT &&
                    !gv_slots_contain(tested, rel->slot);
    return is_plain && repetition->most <= MOST_HOPS_SPELT_OUT ? repetition->most : 0;
}

/* Appends all of a repetition's relationships, and the nodes between them. */
static gv_status add_hops(gv_planner *planner, gv_path_pattern *path, gv_rel_pattern rel, uint32_t length) {
    rel.repetition = NULL;
    for (uint32_t hop = 0; hop < length; hop++) {
        if (hop > 0) {
            gv_node_pattern node = {.position = rel.position, .is_new = true};
            GV_TRY(gv_planner_slot(planner, "node", &node.slot));
            GV_TRY(gv_push(planner->arena, &path->nodes, node));
        }
        GV_TRY(gv_planner_slot(planner, "rel", &rel.slot));
        GV_TRY(gv_push(planner->arena, &path->rels, rel));
    }
    return GV_OK;
}

static gv_status spell_out(gv_planner *planner, gv_path_pattern *path, const gv_slots *tested) {
    gv_path_pattern spelt = {path->name, path->slot, path->path};
    GV_TRY(gv_push(planner->arena, &spelt.nodes, path->nodes.items[0]));
    for (uint32_t i = 0; i < path->rels.count; i++) {
        const gv_rel_pattern *rel = &path->rels.items[i];
        uint32_t length = fixed_length(path, rel, tested);
        GV_TRY(length > 0 ? add_hops(planner, &spelt, *rel, length)
                          : gv_push(planner->arena, &spelt.rels, *rel));
        GV_TRY(gv_push(planner->arena, &spelt.nodes, path->nodes.items[i + 1]));
    }
    *path = spelt;
    return GV_OK;
}

gv_status gv_rewrite_fixed_lengths(gv_planner *planner, gv_clause *match) {
    gv_slots tested;
    GV_TRY(gv_planner_uses(planner, match->where, &tested));
    uint64_t nodes = 0;
    bool has_fixed = false;
    GV_EACH (path, match->pattern) {
        nodes++;
        GV_EACH (rel, path->rels) {
            uint32_t length = fixed_length(path, rel, &tested);
            nodes += GV_MAX(length, 1);
            has_fixed |= length > 0;
        }
    }
    GV_EACH (path, match->pattern) {
        GV_TRY(has_fixed && nodes <= MOST_NODES_SPELT_OUT ? spell_out(planner, path, &tested) : GV_OK);
    }
    return GV_OK;
}

/* Whether the aggregate is count(x) for an x of the clause, which is null only where that has no match. */
static bool counts_matches(const gv_clause *optional, const gv_expression *call) {
    return call->aggregate.kind == GV_AGGREGATE_COUNT && !call->aggregate.distinct &&
           call->arguments.count == 1 &&
           gv_clause_binds(optional, gv_expression_variable(call->arguments.items[0]));
}

/* Whether the grouping counts the clause's matches, and takes no other notice of them. */
static gv_status only_counts(gv_planner *planner, const gv_clause *optional, const gv_projection *grouping,
                             bool *counts) {
    *counts = false;
    bool notices = false;
    for (uint32_t i = 0; i < grouping->keys.count && !notices; i++) {
        const gv_expression *key = grouping->keys.items[i].expression;
        GV_TRY(gv_clause_feeds(planner, optional, key, &notices));
        notices |= gv_expression_is_volatile(key);
    }
    for (uint32_t i = 0; i < grouping->aggregates.count && !notices; i++) {
        const gv_expression *call = grouping->aggregates.items[i].expression;
        if (counts_matches(optional, call)) {
            *counts = true;
        } else {
            GV_TRY(gv_clause_feeds(planner, optional, call, &notices));
            notices |= !gv_aggregate_ignores_repeats(call);
        }
    }
    *counts &= !notices;
    return GV_OK;
}

/* COUNT {} of a copy of the clause that is not optional. */
static gv_status make_count(gv_planner *planner, const gv_clause *optional, gv_expression **count) {
    gv_arena *arena = planner->arena;
    gv_clause *match = gv_arena_copy(arena, optional, sizeof *optional);
    gv_query *query = gv_arena_new(arena, gv_query);
    gv_subquery *subquery = gv_arena_new(arena, gv_subquery);
    *count = gv_expression_make(arena, GV_EXPRESSION_SUBQUERY, optional->position, 0, NULL);
    GV_NEED(match && query && subquery && *count);
    match->optional = false;
    *subquery = (gv_subquery){GV_SUBQUERY_COUNT, query};
    (*count)->subquery = subquery;
    query->is_volatile = gv_expression_is_volatile(match->where);
    GV_TRY(gv_push(arena, &query->branches, (gv_branch){0}));
    return gv_push(arena, &query->branches.items[0].clauses, match);
}

gv_status gv_rewrite_optional_count(gv_planner *planner, gv_clause *optional, const gv_clause *next) {
    bool counts;
    GV_TRY(only_counts(planner, optional, &next->projection, &counts));
    if (!counts) {
        return GV_OK;
    }
    gv_item count = {0};
    GV_TRY(make_count(planner, optional, &count.expression));
    GV_TRY(gv_planner_slot(planner, "matches", &count.slot));
    GV_EACH (item, next->projection.aggregates) {
        if (counts_matches(optional, item->expression)) {
            item->expression->aggregate.kind = GV_AGGREGATE_SUM;
            GV_NEED(item->expression->arguments.items[0] = gv_make_variable(planner, count.slot));
        }
    }
    *optional = (gv_clause){GV_CLAUSE_PROJECT, optional->position, .slot = GV_NO_SLOT};
    return gv_push(planner->arena, &optional->projection.items, count);
}

/* Whether a grouping takes nothing from the OPTIONAL MATCH but which values its variables and their
 * properties have. */
static gv_status takes_only_values(gv_planner *planner, const gv_clause *optional,
                                   const gv_projection *grouping, bool *takes) {
    *takes = true;
    bool feeds;
    GV_EACH (key, grouping->keys) {
        GV_TRY(gv_clause_feeds(planner, optional, key->expression, &feeds));
        *takes &= !feeds && !gv_expression_is_volatile(key->expression);
    }
    GV_EACH (item, grouping->aggregates) {
        const gv_expression *call = item->expression;
        GV_TRY(gv_clause_feeds(planner, optional, call, &feeds));
        const gv_expression *value = call->arguments.count == 1 ? call->arguments.items[0] : call;
        *takes &= gv_aggregate_ignores_repeats(call) && (!feeds || value->kind == GV_EXPRESSION_VARIABLE ||
                                                         gv_expression_property_of(value) != GV_NO_SLOT);
    }
    return GV_OK;
}

/* Whether the clauses from `first` up to the grouping at `end` use nothing of each other's. */
static gv_status are_independent(gv_planner *planner, const gv_clauses *clauses, uint32_t first, uint32_t end,
                                 bool *independent) {
    gv_slot_set set;
    gv_slots uses;
    GV_TRY(gv_planner_set(planner, &set));
    const gv_clause *clause = clauses->items[first];
    for (uint32_t i = first + 1; i < end; i++) {
        gv_clause_uses(clauses->items[i], &set);
    }
    GV_TRY(gv_slot_set_list(planner->arena, &set, &uses));
    GV_TRY(takes_only_values(planner, clause, &clauses->items[end]->projection, independent));
    GV_EACH (slot, uses) {
        *independent &= !gv_clause_binds(clause, *slot);
    }
    return GV_OK;
}

/* `UNWIND [0, 1, ...] AS turn`, and for each OPTIONAL MATCH the condition that it is its turn. */
static gv_status take_turns(gv_planner *planner, gv_clauses *clauses, uint32_t first, uint32_t end) {
    gv_clause *unwind = gv_arena_new(planner->arena, gv_clause);
    gv_expression *turns = gv_expression_make(planner->arena, GV_EXPRESSION_LIST, GV_NO_POSITION, 0, NULL);
    GV_NEED(unwind && turns);
    *unwind = (gv_clause){GV_CLAUSE_UNWIND, clauses->items[first]->position, .list = turns};
    GV_TRY(gv_planner_slot(planner, "turn", &unwind->slot));
    for (uint32_t i = first; i < end; i++) {
        gv_expression *turn = gv_make_literal(planner, gv_integer(i - first));
        gv_expression *test =
            gv_make_comparison(planner, GV_EQUAL, gv_make_variable(planner, unwind->slot), turn);
        GV_NEED(test);
        GV_TRY(gv_push(planner->arena, &turns->arguments, turn));
        GV_TRY(gv_clause_add_condition(planner, clauses->items[i], test));
    }
    GV_TRY(gv_push(planner->arena, clauses, unwind));
    memmove(&clauses->items[first + 1], &clauses->items[first], (clauses->count - 1 - first) * sizeof unwind);
    clauses->items[first] = unwind;
    return GV_OK;
}

gv_status gv_rewrite_optional_products(gv_planner *planner, gv_clauses *clauses) {
    for (uint32_t end = 0; end < clauses->count; end++) {
        uint32_t first = end;
        bool independent = clauses->items[end]->projection.aggregates.count > 0;
        while (independent && first > 0 && end - first < MOST_TURNS) {
            const gv_clause *clause = clauses->items[first - 1];
            independent = clause->kind == GV_CLAUSE_MATCH && clause->optional;
            GV_TRY(independent ? are_independent(planner, clauses, first - 1, end, &independent) : GV_OK);
            first -= independent;
        }
        if (end - first > 1) {
            GV_TRY(take_turns(planner, clauses, first, end++));
        }
    }
    return GV_OK;
}

/* Whether the clause picks out something of its own by a value. */
static gv_status names_entities(gv_planner *planner, const gv_clause *match, bool *names) {
    gv_expressions conditions = {0};
    GV_TRY(gv_expression_conjuncts(planner->arena, match->where, &conditions));
    *names = false;
    GV_EACH (entry, conditions) {
        const gv_expression *test = *entry;
        if ((test->kind == GV_EXPRESSION_COMPARE && test->comparison == GV_EQUAL) ||
            gv_expression_calls(test, "IN")) {
            const gv_expression *subject = test->arguments.items[0];
            bool is_lookup =
                subject->kind == GV_EXPRESSION_PROPERTY || subject->kind == GV_EXPRESSION_GRAPH_CALL;
            *names |= is_lookup &&
                      gv_clause_binds(match, gv_expression_variable(subject->arguments.items[0])) &&
                      gv_expression_is_constant(test->arguments.items[1]);
        }
    }
    return GV_OK;
}

static bool keeps_some_row(const gv_clause *clause) {
    const gv_projection *projection = &clause->projection;
    return clause->returns && projection->aggregates.count == 0 && !projection->skip && !projection->limit;
}

/* The MATCH that alone decides an EXISTS {}, or NULL. */
static gv_clause *sole_match(const gv_expression *test) {
    if (test->kind != GV_EXPRESSION_SUBQUERY || test->subquery->kind != GV_SUBQUERY_EXISTS) {
        return NULL;
    }
    const gv_query *query = test->subquery->query;
    const gv_clauses *clauses = &query->branches.items[0].clauses;
    bool is_sole = query->branches.count == 1 &&
                   (clauses->count == 1 || (clauses->count == 2 && keeps_some_row(clauses->items[1]))) &&
                   !query->is_volatile && clauses->items[0]->kind == GV_CLAUSE_MATCH &&
                   !clauses->items[0]->optional;
    return is_sole ? clauses->items[0] : NULL;
}

static gv_node_pattern *find_node(const gv_clause *match, gv_slot slot) {
    GV_EACH (path, match->pattern) {
        GV_EACH (node, path->nodes) {
            if (node->slot == slot) {
                return node;
            }
        }
    }
    return NULL;
}

/* The one slot of the outer clause that the test uses, if both patterns have it as a node; else GV_NO_SLOT.
 */
static gv_slot find_shared_node(const gv_clause *outer, const gv_expression *test) {
    gv_slot shared = GV_NO_SLOT;
    GV_EACH (slot, test->subquery->captures) {
        if (gv_clause_binds(outer, *slot)) {
            if (shared != GV_NO_SLOT && shared != *slot) {
                return GV_NO_SLOT;
            }
            shared = *slot;
        }
    }
    return find_node(outer, shared) && find_node(sole_match(test), shared) ? shared : GV_NO_SLOT;
}

/* Makes the clauses `MATCH inner WITH DISTINCT shared MATCH outer`. */
static gv_status lead_with(gv_planner *planner, gv_clauses *clauses, gv_clause *inner, gv_slot shared) {
    gv_node_pattern *was_first = find_node(clauses->items[0], shared);
    gv_node_pattern *first = find_node(inner, shared);
    was_first->is_new = false;
    first->is_new = true;
    GV_EACH (label, was_first->labels) {
        GV_TRY(gv_push(planner->arena, &first->labels, *label));
    }
    gv_clause *distinct = gv_arena_new(planner->arena, gv_clause);
    gv_item item = {gv_make_variable(planner, shared), NULL, shared};
    GV_NEED(distinct && item.expression);
    *distinct =
        (gv_clause){GV_CLAUSE_PROJECT, inner->position, .slot = GV_NO_SLOT, .projection.distinct = true};
    GV_TRY(gv_push(planner->arena, &distinct->projection.items, item));
    gv_clauses all = {0};
    GV_TRY(gv_push(planner->arena, &all, inner));
    GV_TRY(gv_push(planner->arena, &all, distinct));
    GV_EACH (clause, *clauses) {
        GV_TRY(gv_push(planner->arena, &all, *clause));
    }
    *clauses = all;
    return GV_OK;
}

/* A filter on the steps of a path may use only what earlier clauses have bound. */
static bool filters_steps(const gv_clause *match) {
    GV_EACH (path, match->pattern) {
        GV_EACH (rel, path->rels) {
            if (rel->repetition &&
                (rel->repetition->condition || gv_repetition_is_shortest(rel->repetition))) {
                return true;
            }
        }
    }
    return false;
}

gv_status gv_rewrite_leading_exists(gv_planner *planner, gv_clauses *clauses) {
    gv_clause *outer = clauses->items[0];
    if (outer->kind != GV_CLAUSE_MATCH || outer->optional || filters_steps(outer)) {
        return GV_OK;
    }
    bool has_start;
    gv_expressions conditions = {0};
    GV_TRY(names_entities(planner, outer, &has_start));
    GV_TRY(gv_expression_conjuncts(planner->arena, outer->where, &conditions));
    outer->where = NULL;
    GV_EACH (test, conditions) {
        gv_clause *inner = has_start ? NULL : sole_match(*test);
        gv_slot shared = inner && !filters_steps(inner) ? find_shared_node(outer, *test) : GV_NO_SLOT;
        bool leads = false;
        GV_TRY(shared != GV_NO_SLOT ? names_entities(planner, inner, &leads) : GV_OK);
        GV_TRY(leads ? lead_with(planner, clauses, inner, shared)
                     : gv_clause_add_condition(planner, outer, *test));
        has_start |= leads;
    }
    return GV_OK;
}
