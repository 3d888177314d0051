/* A path or a list is often built only to be measured, and a count taken only to be compared with 0. */
#include "plan/rewrite/rewrite.h"

enum {
    /* Only the latest are looked for, which keeps the pass linear. */
    PATHS_KNOWN = 64
};

typedef struct measurer {
    gv_planner *planner;
    GV_ARRAY(const gv_path_pattern *) paths; /* Those whose parts no grouping has dropped yet. */
    gv_items *aggregates;                    /* Of the last grouping, unless a DISTINCT has followed. */
} measurer;

/* A search gives the length of each path as its cost, unless it has weights to add up. */
static bool gives_length(const gv_rel_pattern *rel) {
    return rel->repetition && rel->is_new && !rel->repetition->weight;
}

static gv_status add_length(gv_planner *planner, const gv_rel_pattern *rel, gv_expression **sum) {
    gv_repetition *repetition = rel->repetition;
    GV_TRY(repetition->cost == GV_NO_SLOT ? gv_planner_slot(planner, "length", &repetition->cost) : GV_OK);
    gv_expression *length = gv_make_variable(planner, repetition->cost);
    GV_NEED(*sum = *sum ? gv_make_call(planner, "+", *sum, length) : length);
    return GV_OK;
}

/* A path without a repetition is left alone, since no length would be null when it is. */
static gv_status measure_path(gv_planner *planner, const gv_path_pattern *path, gv_expression **place) {
    int64_t hops = 0;
    GV_EACH (rel, path->rels) {
        if (rel->repetition && !gives_length(rel)) {
            return GV_OK;
        }
        hops += !rel->repetition;
    }
    gv_expression *sum = NULL;
    GV_EACH (rel, path->rels) {
        GV_TRY(rel->repetition ? add_length(planner, rel, &sum) : GV_OK);
    }
    if (sum) {
        *place = hops > 0 ? gv_make_call(planner, "+", sum, gv_make_literal(planner, gv_integer(hops))) : sum;
    }
    GV_NEED(*place);
    return GV_OK;
}

/* For length(p), relationships(p) and size(r). */
static gv_status rewrite_path_call(measurer *self, gv_expression **place) {
    const gv_expression *call = *place;
    gv_slot slot = gv_expression_variable(call->arguments.items[0]);
    uint32_t oldest = self->paths.count - GV_MIN(self->paths.count, PATHS_KNOWN);
    for (uint32_t i = oldest; i < self->paths.count && slot != GV_NO_SLOT; i++) {
        const gv_path_pattern *path = self->paths.items[i];
        if (path->slot == slot && gv_expression_calls(call, "length")) {
            return measure_path(self->planner, path, place);
        }
        GV_EACH (rel, path->rels) {
            if (rel->slot == slot && gives_length(rel) && gv_expression_calls(call, "size")) {
                *place = NULL;
                return add_length(self->planner, rel, place);
            }
            if (path->slot == slot && path->rels.count == 1 && rel->repetition && rel->is_new &&
                gv_expression_calls(call, "relationships")) {
                GV_NEED(*place = gv_make_variable(self->planner, rel->slot));
                return GV_OK;
            }
        }
    }
    return GV_OK;
}

/* size(collect(x)) is count(x), which the grouping gains. The list goes if nothing else wants it. */
static gv_status count_collected(measurer *self, gv_expression **place) {
    gv_planner *planner = self->planner;
    gv_slot list = gv_expression_variable((*place)->arguments.items[0]);
    for (uint32_t i = 0; self->aggregates && i < self->aggregates->count; i++) {
        gv_item count = self->aggregates->items[i];
        if (count.slot == list && count.expression->aggregate.kind == GV_AGGREGATE_COLLECT &&
            !gv_expression_has_subquery(count.expression)) {
            GV_NEED(count.expression = gv_expression_copy(planner->arena, count.expression));
            count.expression->aggregate.kind = GV_AGGREGATE_COUNT;
            GV_TRY(gv_planner_slot(planner, "size", &count.slot));
            GV_NEED(*place = gv_make_variable(planner, count.slot));
            return gv_push(planner->arena, self->aggregates, count);
        }
    }
    return GV_OK;
}

/* any(x IN list WHERE x = y) is y IN list, which a hash set or an index answers. */
static gv_status rewrite_search(gv_planner *planner, gv_expression **place) {
    const gv_expression *search = *place;
    const gv_expression *test = search->arguments.items[1];
    if ((search->quantifier != GV_QUANTIFIER_ANY && search->quantifier != GV_QUANTIFIER_NONE) ||
        test->kind != GV_EXPRESSION_COMPARE || test->comparison != GV_EQUAL) {
        return GV_OK;
    }
    int side = gv_expression_variable(test->arguments.items[0]) != search->slot;
    gv_expression *sought = test->arguments.items[!side];
    gv_slot subject =
        gv_expression_variable(sought->kind == GV_EXPRESSION_PROPERTY ? sought->arguments.items[0] : sought);
    if (gv_expression_variable(test->arguments.items[side]) != search->slot || subject == GV_NO_SLOT ||
        subject == search->slot) {
        return GV_OK;
    }
    gv_expression *in = gv_make_call(planner, "IN", sought, search->arguments.items[0]);
    GV_NEED(*place =
                search->quantifier == GV_QUANTIFIER_ANY ? in : gv_make_unary(planner, GV_EXPRESSION_NOT, in));
    return GV_OK;
}

static bool is_subquery(const gv_expression *expression, gv_subquery_kind kind) {
    return expression->kind == GV_EXPRESSION_SUBQUERY && expression->subquery->kind == kind;
}

/* Whether comparing a count with a literal tells 0 from all else, and nothing more. */
static bool tests_for_none(const gv_expression *compare, bool *when_none) {
    const gv_expression *bound = compare->arguments.items[1];
    if (bound->kind != GV_EXPRESSION_LITERAL || bound->value.kind != GV_INTEGER) {
        return false;
    }
    gv_comparison comparison = compare->comparison;
    *when_none = comparison == GV_EQUAL || comparison == GV_LESS || comparison == GV_LESS_EQUAL;
    return bound->value.integer == (comparison == GV_LESS || comparison == GV_GREATER_EQUAL);
}

static gv_status rewrite_expression(measurer *self, gv_expression **place) {
    gv_expression *expression = *place;
    if (!expression || expression->arguments.count == 0) {
        return GV_OK;
    }
    GV_EACH (argument, expression->arguments) {
        GV_TRY(rewrite_expression(self, argument));
    }
    gv_expression *first = expression->arguments.items[0];
    bool when_none;
    if (gv_expression_calls(expression, "size") && is_subquery(first, GV_SUBQUERY_COLLECT)) {
        first->subquery->kind = GV_SUBQUERY_COUNT;
        first->kinds = GV_KINDS(GV_INTEGER);
        *place = first;
    } else if (expression->kind == GV_EXPRESSION_COMPARE && is_subquery(first, GV_SUBQUERY_COUNT) &&
               tests_for_none(expression, &when_none)) {
        first->subquery->kind = GV_SUBQUERY_EXISTS;
        first->kinds = GV_KINDS(GV_BOOLEAN);
        GV_NEED(*place = when_none ? gv_make_unary(self->planner, GV_EXPRESSION_NOT, first) : first);
    } else if (expression->kind == GV_EXPRESSION_QUANTIFIER) {
        return rewrite_search(self->planner, place);
    } else if (expression->kind == GV_EXPRESSION_CALL) {
        GV_TRY(gv_expression_calls(expression, "size") ? count_collected(self, place) : GV_OK);
        return *place == expression ? rewrite_path_call(self, place) : GV_OK;
    }
    return GV_OK;
}

static gv_status rewrite_items(measurer *self, const gv_items *items) {
    GV_EACH (item, *items) {
        GV_TRY(rewrite_expression(self, &item->expression));
    }
    return GV_OK;
}

static gv_status rewrite_projection(measurer *self, gv_projection *projection) {
    GV_TRY(rewrite_items(self, &projection->keys));
    GV_TRY(rewrite_items(self, &projection->aggregates));
    if (projection->aggregates.count > 0) {
        self->paths.count = 0;
        self->aggregates = &projection->aggregates;
    }
    GV_TRY(rewrite_items(self, &projection->items));
    if (projection->distinct) {
        self->paths.count = 0;
        self->aggregates = NULL;
    }
    GV_EACH (key, projection->order) {
        GV_TRY(rewrite_expression(self, &key->expression));
    }
    return GV_OK;
}

gv_status gv_rewrite_measures(gv_planner *planner, const gv_clauses *clauses) {
    measurer self = {planner};
    GV_EACH (entry, *clauses) {
        gv_clause *clause = *entry;
        if (gv_clause_updates(clause)) {
            continue;
        }
        GV_EACH (path, clause->pattern) {
            GV_TRY(gv_push(planner->arena, &self.paths, path));
        }
        GV_TRY(rewrite_projection(&self, &clause->projection));
        GV_TRY(rewrite_expression(&self, &clause->list));
        GV_TRY(rewrite_expression(&self, &clause->where));
    }
    return GV_OK;
}
