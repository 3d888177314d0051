/* Expressions are found by a hash that each keeps, and are copied rather than changed, since the tables and
 * other expressions still refer to them. */
#include "cypher/bind/grouping.h"

static uint64_t hash_own_fields(const gv_binder *binder, const gv_expression *expression) {
    const char *text = expression->name;
    switch (expression->kind) {
    case GV_EXPRESSION_LITERAL:
        return gv_value_hash(&expression->value);
    case GV_EXPRESSION_VARIABLE:
        return binder->facts.items[expression->slot].is_local ? 0 : expression->slot + 1;
    case GV_EXPRESSION_SUBQUERY:
        text = expression->subquery->text;
        return gv_hash_bytes(text, strlen(text));
    case GV_EXPRESSION_PARAMETER:
    case GV_EXPRESSION_PROPERTY:
    case GV_EXPRESSION_HAS_LABEL:
    case GV_EXPRESSION_CALL:
        return gv_hash_bytes(text, strlen(text));
    default:
        return 0;
    }
}

static uint32_t hash_of(const gv_binder *binder, gv_expression *expression) {
    if (expression->hash == 0) {
        uint64_t hash = gv_hash_combine(expression->kind, hash_own_fields(binder, expression));
        GV_EACH (argument, expression->arguments) {
            hash = gv_hash_combine(hash, hash_of(binder, *argument));
        }
        expression->hash = GV_MAX((uint32_t)(hash >> 32), 1);
    }
    return expression->hash;
}

static bool same_expression(const void *a, const void *b) {
    return gv_expression_equal(a, b);
}

static gv_slot find_slot(const gv_grouping *grouping, gv_expression *expression) {
    return gv_lookup_find(&grouping->slots, expression, hash_of(grouping->binder, expression),
                          same_expression);
}

static gv_status record_slot(gv_grouping *grouping, gv_expression *expression, gv_slot slot) {
    gv_binder *binder = grouping->binder;
    uint32_t *place = gv_lookup_place(binder->arena, &grouping->slots, expression,
                                      hash_of(binder, expression), same_expression);
    GV_NEED(place);
    *place = slot;
    return GV_OK;
}

/* Beside an aggregate, openCypher recognises a key only if it is a variable or a property of one. */
static bool is_simple(const gv_expression *expression) {
    while (expression->kind == GV_EXPRESSION_PROPERTY) {
        expression = expression->arguments.items[0];
    }
    return expression->kind == GV_EXPRESSION_VARIABLE;
}

static bool contains_aggregate(const gv_expression *expression) {
    bool found = expression->kind == GV_EXPRESSION_AGGREGATE;
    for (uint32_t i = 0; !found && i < expression->arguments.count; i++) {
        found = contains_aggregate(expression->arguments.items[i]);
    }
    return found;
}

static gv_status fail_lost(const gv_grouping *grouping, const gv_expression *variable, bool ambiguous) {
    if (ambiguous) {
        return gv_binder_fail(
            grouping->binder, variable->position, "AmbiguousAggregationExpression",
            "`%s` is used beside an aggregate, but is not a grouping key. Make it an item of its "
            "own, or aggregate first in a WITH",
            variable->name);
    }
    return gv_binder_fail(
        grouping->binder, variable->position, "UndefinedVariable",
        "Variable `%s` is out of scope after DISTINCT or an aggregation. Add what is needed of "
        "it to the items",
        variable->name);
}

/* Slots of outer queries are the same in every row, and those that the projection made are its own. */
static bool survives(const gv_grouping *grouping, gv_slot slot) {
    return slot < grouping->binder->frame.first_slot || slot >= grouping->first_slot;
}

static gv_status check_captures(const gv_grouping *grouping, const gv_expression *subquery, bool ambiguous) {
    GV_EACH (slot, subquery->subquery->captures) {
        gv_expression *variable = gv_bound_variable(grouping->binder, subquery->position, *slot);
        GV_NEED(variable);
        if (!survives(grouping, *slot) && find_slot(grouping, variable) == GV_ABSENT) {
            return fail_lost(grouping, variable, ambiguous);
        }
    }
    return GV_OK;
}

static gv_status add_aggregate(gv_grouping *grouping, gv_expression *aggregate, const char *name,
                               gv_slot slot) {
    gv_item item = {.expression = aggregate, .name = name, .slot = slot};
    GV_TRY(gv_push(grouping->binder->arena, &grouping->projection->aggregates, item));
    return record_slot(grouping, aggregate, slot);
}

static gv_status add_unnamed_aggregate(gv_grouping *grouping, gv_expression *aggregate, gv_slot *slot) {
    gv_binder *binder = grouping->binder;
    GV_TRY(gv_binder_new_slot(binder, NULL, aggregate->kinds, aggregate->item_kinds, slot));
    return add_aggregate(grouping, aggregate, binder->statement->variables.items[*slot].name, *slot);
}

static gv_status rewrite(gv_grouping *grouping, gv_expression **place, bool ambiguous) {
    gv_expression *expression = *place;
    gv_slot slot = find_slot(grouping, expression);
    if (slot == GV_ABSENT && expression->kind == GV_EXPRESSION_AGGREGATE && grouping->is_item) {
        GV_TRY(add_unnamed_aggregate(grouping, expression, &slot));
    }
    if (slot != GV_ABSENT) {
        if (!grouping->has_aggregate || is_simple(expression) || contains_aggregate(expression)) {
            GV_NEED(*place = gv_bound_variable(grouping->binder, expression->position, slot));
            return GV_OK;
        }
        ambiguous = true;
    }
    if (expression->kind == GV_EXPRESSION_VARIABLE) {
        return survives(grouping, expression->slot) ? GV_OK : fail_lost(grouping, expression, ambiguous);
    }
    if (expression->kind == GV_EXPRESSION_SUBQUERY) {
        return check_captures(grouping, expression, ambiguous);
    }
    GV_NEED(*place = gv_expression_copy(grouping->binder->arena, expression));
    GV_EACH (argument, (*place)->arguments) {
        GV_TRY(rewrite(grouping, argument, ambiguous));
    }
    if (expression->kind == GV_EXPRESSION_AGGREGATE) {
        return gv_binder_fail(grouping->binder, expression->position, "InvalidAggregation",
                              "This aggregate is not among the items. Add it to them, and use its name");
    }
    return GV_OK;
}

/* Moves a whole item into the keys or the aggregates, where it keeps its slot. */
static gv_status hand_over(gv_grouping *grouping, gv_item *item, bool is_key) {
    gv_expression *expression = item->expression;
    bool known = find_slot(grouping, expression) != GV_ABSENT;
    if (!is_key && known) {
        return GV_OK;
    }
    if (!is_key) {
        GV_TRY(add_aggregate(grouping, expression, item->name, item->slot));
    } else if (!known || expression->kind != GV_EXPRESSION_VARIABLE) {
        GV_TRY(gv_push(grouping->binder->arena, &grouping->projection->keys, *item));
        GV_TRY(record_slot(grouping, expression, item->slot));
    }
    GV_NEED(item->expression = gv_bound_variable(grouping->binder, expression->position, item->slot));
    return GV_OK;
}

static gv_status group(gv_grouping *grouping, const bool *aggregates) {
    gv_items *items = &grouping->projection->items;
    for (uint32_t i = 0; i < items->count; i++) {
        if (!aggregates[i] || items->items[i].expression->kind == GV_EXPRESSION_AGGREGATE) {
            GV_TRY(hand_over(grouping, &items->items[i], !aggregates[i]));
        }
    }
    grouping->is_item = true;
    grouping->has_aggregate = true;
    GV_EACH (item, *items) {
        GV_TRY(rewrite(grouping, &item->expression, true));
        if (item->expression->kind == GV_EXPRESSION_VARIABLE) {
            item->slot = item->expression->slot;
        }
    }
    grouping->is_item = false;
    return GV_OK;
}

gv_status gv_grouping_split(gv_grouping *grouping, const bool *aggregates) {
    const gv_items *items = &grouping->projection->items;
    gv_item *originals =
        gv_arena_copy(grouping->binder->arena, items->items, items->count * sizeof *originals);
    GV_NEED(originals);
    if (memchr(aggregates, true, items->count)) {
        GV_TRY(group(grouping, aggregates));
    }
    if (grouping->projection->distinct) {
        grouping->slots = (gv_lookup){0};
    }
    for (uint32_t i = 0; i < items->count; i++) {
        GV_TRY(record_slot(grouping, originals[i].expression, items->items[i].slot));
    }
    return GV_OK;
}

gv_status gv_grouping_rewrite(gv_grouping *grouping, bool has_aggregate, gv_expression **expression) {
    grouping->has_aggregate = has_aggregate;
    return rewrite(grouping, expression, false);
}
