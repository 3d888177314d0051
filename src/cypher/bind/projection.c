/* Binding WITH and RETURN. ORDER BY and WHERE see the new names and, behind them, the old ones. */
#include <stdlib.h>

#include "cypher/bind/grouping.h"

typedef struct starred {
    const char *name;
    gv_slot column; /* GV_NO_SLOT if it is not a source's column. */
} starred;

static int compare_starred(const void *first, const void *second) {
    const starred *a = first;
    const starred *b = second;
    return a->column != b->column ? (a->column < b->column ? -1 : 1) : strcmp(a->name, b->name);
}

static gv_status check_names(gv_binder *binder, const gv_items *items, gv_lookup *names) {
    GV_EACH (item, *items) {
        uint32_t *seen = gv_lookup_place_name(binder->arena, names, item->name);
        GV_NEED(seen);
        if (*seen != GV_ABSENT) {
            return gv_binder_fail(binder, item->expression->position, "ColumnNameConflict",
                                  "Two items are named `%s`. Rename one with AS", item->name);
        }
        *seen = 0;
    }
    return GV_OK;
}

/* Puts a parsed item for each variable before the others, unless one of those takes its name. */
static gv_status spell_out_star(gv_binder *binder, gv_clause *clause, uint32_t star_floor,
                                const gv_lookup *taken) {
    GV_ARRAY(starred) variables = {0};
    for (uint32_t i = star_floor; i < binder->symbols.count; i++) {
        const gv_symbol *symbol = &binder->symbols.items[i];
        if (gv_binder_find(binder, symbol->name) == symbol &&
            gv_lookup_find_name(taken, symbol->name) == GV_ABSENT) {
            bool is_column = binder->facts.items[symbol->slot].is_column &&
                             strcmp(symbol->name, binder->statement->variables.items[symbol->slot].name) == 0;
            GV_TRY(gv_push(binder->arena, &variables,
                           (starred){symbol->name, is_column ? symbol->slot : GV_NO_SLOT}));
        }
    }
    if (variables.count > 0) {
        qsort(variables.items, variables.count, sizeof *variables.items, compare_starred);
    }
    gv_items items = {0};
    GV_EACH (variable, variables) {
        gv_item item = {.name = variable->name, .aliased = true};
        GV_NEED(item.expression =
                    gv_expression_make(binder->arena, GV_EXPRESSION_VARIABLE, clause->position, 0, NULL));
        item.expression->name = variable->name;
        GV_TRY(gv_push(binder->arena, &items, item));
    }
    GV_EACH (item, clause->projection.items) {
        GV_TRY(gv_push(binder->arena, &items, *item));
    }
    clause->projection.items = items;
    clause->projection.star = false;
    if (items.count == 0 && clause->returns && binder->frame.role != GV_ROLE_COUNTED) {
        return gv_binder_fail(binder, clause->position, "NoVariablesInScope",
                              "RETURN * has no variables to return. Name a part of the pattern");
    }
    return GV_OK;
}

static gv_status bind_item(gv_binder *binder, const gv_clause *clause, gv_item *item, bool *aggregates) {
    uint32_t earlier = binder->frame.aggregate_count;
    GV_TRY(gv_bind_expression(binder, &item->expression));
    *aggregates = binder->frame.aggregate_count > earlier;
    gv_expression *value = item->expression;
    if (value->kind == GV_EXPRESSION_VARIABLE) {
        item->slot = value->slot;
        if (!clause->returns || value->slot >= binder->frame.first_slot) {
            return GV_OK;
        }
        /* A subquery's column is never an outer slot, which OPTIONAL would then set to null. */
        GV_NEED(item->expression = gv_bound_test(binder, GV_EXPRESSION_COALESCE, value));
        item->expression->kinds = value->kinds;
    }
    return gv_binder_new_slot(binder, item->name, value->kinds, value->item_kinds, &item->slot);
}

/* `grouping` is NULL if every slot survives. */
static gv_status bind_follower(gv_binder *binder, gv_grouping *grouping, gv_expression **expression,
                               bool is_where) {
    uint32_t earlier = binder->frame.aggregate_count;
    GV_TRY(is_where ? gv_bind_condition(binder, expression, "WHERE")
                    : gv_bind_expression(binder, expression));
    return grouping ? gv_grouping_rewrite(grouping, binder->frame.aggregate_count > earlier, expression)
                    : GV_OK;
}

static gv_status bind_row_count(gv_binder *binder, gv_expression **count, const char *user) {
    if (!*count) {
        return GV_OK;
    }
    GV_TRY(gv_bind_constant(binder, count, user));
    GV_TRY(gv_require_kinds(binder, *count, GV_KINDS(GV_INTEGER), user));
    const gv_value *value = &(*count)->value;
    if ((*count)->kind == GV_EXPRESSION_LITERAL && value->kind == GV_INTEGER && value->integer < 0) {
        return gv_binder_fail(binder, (*count)->position, "NegativeIntegerArgument", "%s cannot be negative",
                              user);
    }
    return GV_OK;
}

static gv_status name_items(gv_binder *binder, const gv_items *items) {
    GV_EACH (item, *items) {
        GV_TRY(gv_binder_name_slot(binder, item->name, item->slot));
    }
    return GV_OK;
}

static gv_status bind_followers(gv_binder *binder, gv_clause *clause, gv_grouping *grouping) {
    gv_projection *projection = &clause->projection;
    GV_TRY(name_items(binder, &projection->items));
    binder->frame.aggregation =
        projection->aggregates.count > 0 ? GV_AGGREGATES_ALLOWED : GV_AGGREGATES_FORBIDDEN;
    GV_EACH (key, projection->order) {
        GV_TRY(bind_follower(binder, grouping, &key->expression, false));
    }
    if (clause->where) {
        GV_TRY(bind_follower(binder, grouping, &clause->where, true));
    }
    binder->frame.aggregation = GV_AGGREGATES_FORBIDDEN;
    GV_TRY(bind_row_count(binder, &projection->skip, "SKIP"));
    return bind_row_count(binder, &projection->limit, "LIMIT");
}

static gv_status require_aliases(gv_binder *binder, const gv_clause *clause) {
    if (clause->returns && binder->frame.role != GV_ROLE_CALLED) {
        return GV_OK;
    }
    GV_EACH (item, clause->projection.items) {
        if (!item->aliased) {
            return gv_binder_fail(binder, item->expression->position, "NoExpressionAlias",
                                  "This item needs a name for later clauses to use. Add AS and a name");
        }
    }
    return GV_OK;
}

gv_status gv_bind_projection(gv_binder *binder, gv_clause *clause, uint32_t star_floor) {
    gv_projection *projection = &clause->projection;
    gv_lookup names = {0};
    GV_TRY(check_names(binder, &projection->items, &names));
    if (projection->star) {
        GV_TRY(spell_out_star(binder, clause, star_floor, &names));
    }
    gv_grouping grouping = {
        .binder = binder, .projection = projection, .first_slot = gv_binder_next_slot(binder)};
    bool *aggregates = gv_arena_array(binder->arena, bool, projection->items.count);
    GV_NEED(aggregates);
    bool groups = projection->distinct;
    binder->frame.aggregation = GV_AGGREGATES_ALLOWED;
    for (uint32_t i = 0; i < projection->items.count; i++) {
        GV_TRY(bind_item(binder, clause, &projection->items.items[i], &aggregates[i]));
        groups = groups || aggregates[i];
    }
    if (groups && projection->items.count > 0) {
        GV_TRY(gv_grouping_split(&grouping, aggregates));
    }
    GV_TRY(bind_followers(binder, clause, groups ? &grouping : NULL));
    GV_TRY(require_aliases(binder, clause));
    if (groups) {
        binder->frame.grouped_slot = gv_binder_next_slot(binder);
    }
    GV_TRY(gv_binder_forget(binder, binder->frame.base));
    return name_items(binder, &projection->items);
}
