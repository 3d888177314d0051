/* Plans aggregation and DISTINCT. Nodes are the cheapest keys, so rows are grouped by node wherever that
 * gives the same groups, or far fewer rows to group again; the properties are then read once a group. */
#include "plan/planner.h"

/* Grouping twice pays if the first time leaves at most one row in this many. */
#define WORTHWHILE_REDUCTION 4.0
#define GROUPING_WORK 6.0
#define FEW_LISTS 1000.0
/* A table of all nodes pays if there is a row for one node in this many. */
#define DENSE_SHARE 32.0

static gv_status slot_for(gv_planner *planner, gv_plan *plan, const gv_item *item) {
    return gv_expression_variable(item->expression) == item->slot
               ? GV_OK
               : gv_plan_compute(planner, plan, item->expression, item->slot);
}

static gv_status add_input(gv_planner *planner, gv_plan *plan, const gv_expression *call, uint32_t index,
                           gv_slots *reads, uint32_t *column) {
    *column = GV_NO_COLUMN;
    if (index < call->arguments.count) {
        gv_slot slot;
        GV_TRY(gv_plan_value(planner, plan, call->arguments.items[index], &slot));
        GV_TRY(gv_slots_include(planner->arena, reads, slot));
        *column = gv_slots_find(reads, slot);
    }
    return GV_OK;
}

static double estimate_groups(const gv_planner *planner, const gv_plan *plan, const gv_items *keys) {
    double groups = plan->input_rows;
    GV_EACH (key, *keys) {
        groups *= gv_estimate_distinct(planner, key->expression, plan->rows);
    }
    return keys->count == 0 ? groups : GV_MIN(groups, plan->rows);
}

/* Many groups are worth many threads, which give up the order of each list. */
static bool collects_in_order(const gv_planner *planner, const gv_plan *plan, const gv_items *keys) {
    return plan->in_source_order || estimate_groups(planner, plan, keys) < FEW_LISTS * plan->input_rows;
}

void gv_choose_group_table(const gv_planner *planner, gv_step *step, double rows) {
    gv_slot key = step->group.key_count == 1 ? step->reads.items[0] : GV_NO_SLOT;
    step->group.dense = key != GV_NO_SLOT && gv_facts(planner, key)->type->id == GV_TYPE_NODE &&
                        rows * DENSE_SHARE > gv_estimate_domain(planner, key);
}

gv_status gv_plan_collapse(gv_planner *planner, gv_plan *plan, double growth, bool counts) {
    gv_step *step;
    double rows = plan->rows;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_AGGREGATE, growth, GROUPING_WORK, &step));
    step->group.rows_taken = rows;
    step->group.collapses = true;
    step->group.weight = GV_NO_COLUMN;
    if (!counts) {
        return GV_OK;
    }
    GV_TRY(gv_push(planner->arena, &step->group.functions,
                   (gv_aggregate){GV_AGGREGATE_COUNT, false, GV_NO_COLUMN, GV_NO_COLUMN}));
    return gv_step_bind_weight(planner, plan, step);
}

static bool are_fixed(const gv_planner *planner, const gv_items *keys) {
    GV_EACH (key, *keys) {
        if (!gv_facts(planner, key->slot)->is_fixed) {
            return false;
        }
    }
    return true;
}

/* `rows` are those of one group. */
static gv_status bind_result(gv_planner *planner, gv_step *step, const gv_aggregate *function, gv_slot slot,
                             double rows) {
    const gv_slot_facts *argument =
        function->argument == GV_NO_COLUMN ? NULL : gv_facts(planner, step->reads.items[function->argument]);
    if (argument && function->kind == GV_AGGREGATE_COLLECT) {
        gv_facts(planner, slot)->item_tables = argument->tables;
        gv_facts(planner, slot)->length = GV_MAX(rows, 1);
    }
    return gv_step_bind(planner, step, slot,
                        gv_aggregate_type(planner->arena, function->kind, argument ? argument->type : NULL));
}

static gv_status add_aggregation(gv_planner *planner, gv_plan *plan, const gv_items *keys,
                                 const gv_items *aggregates) {
    gv_step draft = {.group.in_order = plan->sorted};
    GV_EACH (key, *keys) {
        GV_TRY(slot_for(planner, plan, key));
        GV_TRY(gv_slots_include(planner->arena, &draft.reads, key->slot));
    }
    draft.group.key_count = draft.reads.count;
    bool counts_rows = false;
    GV_EACH (item, *aggregates) {
        const gv_expression *call = item->expression;
        gv_aggregate function = {call->aggregate.kind, call->aggregate.distinct};
        GV_TRY(add_input(planner, plan, call, 0, &draft.reads, &function.argument));
        GV_TRY(add_input(planner, plan, call, 1, &draft.reads, &function.parameter));
        GV_TRY(gv_push(planner->arena, &draft.group.functions, function));
        draft.group.in_order |=
            function.kind == GV_AGGREGATE_COLLECT && collects_in_order(planner, plan, keys);
        counts_rows |= !gv_aggregate_ignores_repeats(call);
    }
    GV_TRY(gv_slots_include(planner->arena, &draft.reads, counts_rows ? plan->weight : GV_NO_SLOT));
    draft.group.weight = counts_rows ? gv_slots_find(&draft.reads, plan->weight) : GV_NO_COLUMN;

    gv_step *step;
    double rows = plan->rows;
    double growth = estimate_groups(planner, plan, keys) / rows;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_AGGREGATE, growth,
                       keys->count * GROUPING_WORK + aggregates->count, &step));
    step->reads = draft.reads;
    step->group = draft.group;
    step->group.rows_taken = rows;
    gv_choose_group_table(planner, step, rows / plan->input_rows);
    if (plan->is_outermost && are_fixed(planner, keys)) {
        gv_plan_note_single(plan, step);
    }
    for (uint32_t i = 0; i < aggregates->count; i++) {
        GV_TRY(bind_result(planner, step, &step->group.functions.items[i], aggregates->items[i].slot,
                           rows / plan->rows));
    }
    plan->weight = GV_NO_SLOT;
    return gv_plan_restore(planner, plan);
}

/* The node on which alone the expression depends, or GV_NO_SLOT. */
static gv_status find_subject(gv_planner *planner, const gv_expression *expression, gv_slot *subject) {
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, expression, &uses));
    bool is_of_node = uses.count == 1 && gv_facts(planner, uses.items[0])->type->id == GV_TYPE_NODE &&
                      !gv_expression_is_volatile(expression) && !gv_expression_has_subquery(expression);
    *subject = is_of_node ? uses.items[0] : GV_NO_SLOT;
    return GV_OK;
}

/* Whether an expression of a node has a different value for each. */
static bool identifies_node(const gv_planner *planner, const gv_expression *expression) {
    return expression->kind == GV_EXPRESSION_VARIABLE || gv_key_table_of(planner, expression) != GV_NO_TABLE;
}

static gv_status add_variable_key(gv_planner *planner, gv_items *keys, gv_slot slot) {
    GV_EACH (key, *keys) {
        if (key->slot == slot) {
            return GV_OK;
        }
    }
    gv_item key = {gv_make_variable(planner, slot), NULL, slot};
    GV_NEED(key.expression);
    return gv_push(planner->arena, keys, key);
}

/* Keys, with some replaced by the nodes that they depend on. */
typedef struct regrouping {
    gv_items keys;
    gv_items deferred; /* Those replaced, to be computed afterwards. */
} regrouping;

static gv_status regroup(gv_planner *planner, const gv_items *keys, const gv_slot_set *nodes,
                         regrouping *result) {
    *result = (regrouping){0};
    GV_EACH (key, *keys) {
        gv_slot subject;
        GV_TRY(find_subject(planner, key->expression, &subject));
        if (gv_slot_set_has(nodes, subject)) {
            GV_TRY(add_variable_key(planner, &result->keys, subject));
            GV_TRY(subject == key->slot ? GV_OK : gv_push(planner->arena, &result->deferred, *key));
        } else {
            GV_TRY(gv_push(planner->arena, &result->keys, *key));
        }
    }
    return GV_OK;
}

/* Finds the nodes that the keys identify, and those too that they merely depend on. */
static gv_status find_nodes(gv_planner *planner, const gv_items *keys, gv_slot_set *identified,
                            gv_slot_set *all) {
    GV_TRY(gv_planner_set(planner, identified));
    GV_TRY(gv_planner_set(planner, all));
    GV_EACH (key, *keys) {
        gv_slot subject;
        GV_TRY(find_subject(planner, key->expression, &subject));
        gv_slot_set_add(all, subject);
        gv_slot_set_add(identified, identifies_node(planner, key->expression) ? subject : GV_NO_SLOT);
    }
    return GV_OK;
}

static gv_status group_by_identity(gv_planner *planner, gv_plan *plan, const gv_items *keys,
                                   const gv_items *aggregates) {
    gv_slot_set identified;
    gv_slot_set all;
    regrouping by_node;
    GV_TRY(find_nodes(planner, keys, &identified, &all));
    GV_TRY(regroup(planner, keys, &identified, &by_node));
    GV_TRY(add_aggregation(planner, plan, &by_node.keys, aggregates));
    GV_EACH (key, by_node.deferred) {
        GV_TRY(slot_for(planner, plan, key));
    }
    return GV_OK;
}

/* Whether the results for parts of a group can be aggregated again. A sum of sums has the type of either. */
static bool is_decomposable(const gv_expression *call) {
    gv_aggregate_kind kind = call->aggregate.kind;
    return kind == GV_AGGREGATE_MIN || kind == GV_AGGREGATE_MAX ||
           (!call->aggregate.distinct && (kind == GV_AGGREGATE_COUNT || kind == GV_AGGREGATE_SUM));
}

/* The one argument of the DISTINCT aggregates, if all the others are decomposable. False if there is no such
 * thing. */
static bool can_split(const gv_items *aggregates, gv_expression **distinct) {
    *distinct = NULL;
    GV_EACH (item, *aggregates) {
        const gv_expression *call = item->expression;
        if (is_decomposable(call)) {
            continue;
        }
        if (!call->aggregate.distinct || call->arguments.count != 1 || gv_expression_is_volatile(call) ||
            (*distinct && !gv_expression_equal(*distinct, call->arguments.items[0]))) {
            return false;
        }
        *distinct = call->arguments.items[0];
    }
    return true;
}

/* Splits aggregates into those over parts of groups and those over the parts' results. */
static gv_status split_aggregates(gv_planner *planner, const gv_items *aggregates, gv_slot distinct,
                                  gv_items *first, gv_items *second) {
    GV_EACH (item, *aggregates) {
        gv_aggregate_kind kind = item->expression->aggregate.kind;
        gv_slot argument = distinct;
        if (is_decomposable(item->expression)) {
            GV_TRY(gv_planner_slot(planner, "partial", &argument));
            GV_TRY(gv_push(planner->arena, first, (gv_item){item->expression, NULL, argument}));
            kind = kind == GV_AGGREGATE_COUNT ? GV_AGGREGATE_SUM : kind;
        }
        gv_expression *call =
            gv_make_unary(planner, GV_EXPRESSION_AGGREGATE, gv_make_variable(planner, argument));
        GV_NEED(call);
        call->aggregate.kind = kind;
        call->aggregate.distinct = false;
        GV_TRY(gv_push(planner->arena, second, (gv_item){call, item->name, item->slot}));
    }
    return GV_OK;
}

static gv_status keys_as_variables(gv_planner *planner, const gv_items *keys, gv_items *variables) {
    GV_EACH (key, *keys) {
        GV_TRY(add_variable_key(planner, variables, key->slot));
    }
    return GV_OK;
}

/* Removes duplicates by grouping on the argument too, which any number of threads can do. */
static gv_status group_distinct(gv_planner *planner, gv_plan *plan, const gv_items *keys,
                                const gv_items *aggregates, gv_expression *distinct) {
    gv_slot_set identified;
    gv_slot_set all;
    regrouping outer;
    GV_TRY(find_nodes(planner, keys, &identified, &all));
    GV_TRY(regroup(planner, keys, &identified, &outer));
    gv_item argument = {distinct, NULL, gv_expression_variable(distinct)};
    if (argument.slot == GV_NO_SLOT) {
        GV_TRY(gv_planner_slot(planner, "distinct", &argument.slot));
    }
    gv_items inner_keys = {0};
    GV_EACH (key, outer.keys) {
        GV_TRY(gv_push(planner->arena, &inner_keys, *key));
    }
    GV_TRY(gv_push(planner->arena, &inner_keys, argument));

    gv_items first = {0};
    gv_items second = {0};
    gv_items variables = {0};
    GV_TRY(split_aggregates(planner, aggregates, argument.slot, &first, &second));
    GV_EACH (item, *aggregates) {
        plan->sorted |= item->expression->aggregate.kind == GV_AGGREGATE_COLLECT &&
                        collects_in_order(planner, plan, keys);
    }
    GV_TRY(gv_plan_grouping(planner, plan, &inner_keys, &first));
    GV_TRY(keys_as_variables(planner, &outer.keys, &variables));
    GV_TRY(add_aggregation(planner, plan, &variables, &second));
    GV_EACH (key, outer.deferred) {
        GV_TRY(slot_for(planner, plan, key));
    }
    return GV_OK;
}

static gv_status group_twice(gv_planner *planner, gv_plan *plan, const gv_items *keys,
                             const regrouping *by_node, const gv_items *aggregates) {
    gv_items first = {0};
    gv_items second = {0};
    gv_items variables = {0};
    GV_TRY(split_aggregates(planner, aggregates, GV_NO_SLOT, &first, &second));
    GV_TRY(add_aggregation(planner, plan, &by_node->keys, &first));
    GV_EACH (key, by_node->deferred) {
        GV_TRY(slot_for(planner, plan, key));
    }
    GV_TRY(keys_as_variables(planner, keys, &variables));
    return add_aggregation(planner, plan, &variables, &second);
}

static gv_status group_cheaply(gv_planner *planner, gv_plan *plan, const gv_items *keys,
                               const gv_items *aggregates) {
    gv_expression *distinct;
    if (!can_split(aggregates, &distinct)) {
        return group_by_identity(planner, plan, keys, aggregates);
    }
    if (distinct) {
        return group_distinct(planner, plan, keys, aggregates, distinct);
    }
    gv_slot_set identified;
    gv_slot_set all;
    regrouping exact;
    regrouping finer;
    GV_TRY(find_nodes(planner, keys, &identified, &all));
    GV_TRY(regroup(planner, keys, &identified, &exact));
    GV_TRY(regroup(planner, keys, &all, &finer));
    bool pays = finer.deferred.count > exact.deferred.count &&
                estimate_groups(planner, plan, &finer.keys) * WORTHWHILE_REDUCTION < plan->rows;
    return pays ? group_twice(planner, plan, keys, &finer, aggregates)
                : group_by_identity(planner, plan, keys, aggregates);
}

gv_status gv_plan_grouping(gv_planner *planner, gv_plan *plan, const gv_items *keys,
                           const gv_items *aggregates) {
    if (!planner->optimize) {
        return add_aggregation(planner, plan, keys, aggregates);
    }
    /* What is remembered tells no groups apart, and is recalled afterwards. */
    gv_items varying = {0};
    gv_slots recalled = {0};
    GV_EACH (key, *keys) {
        bool is_remembered = gv_facts(planner, key->slot)->is_remembered;
        GV_TRY(is_remembered ? gv_push(planner->arena, &recalled, key->slot)
                             : gv_push(planner->arena, &varying, *key));
    }
    if (varying.count == 0 && recalled.count > 0) {
        /* Without a key, no rows would make a group. */
        gv_item key = {gv_make_literal(planner, gv_boolean(true))};
        GV_NEED(key.expression);
        GV_TRY(gv_planner_slot(planner, "key", &key.slot));
        GV_TRY(gv_push(planner->arena, &varying, key));
    }
    GV_TRY(group_cheaply(planner, plan, &varying, aggregates));
    GV_EACH (slot, recalled) {
        gv_expression *variable = gv_make_variable(planner, *slot);
        GV_NEED(variable);
        variable->is_recalled = true;
        GV_TRY(gv_plan_compute(planner, plan, variable, *slot));
    }
    return GV_OK;
}
