/* Plans queries clause by clause, with their unions and subqueries. */
#include "plan/planner.h"

/* A guess, for sources and procedures that do not say. */
#define UNKNOWN_SOURCE_ROWS 1e6
#define PROCEDURE_ROWS 100.0

static gv_status plan_where(gv_planner *planner, gv_plan *plan, gv_expression *where) {
    return where ? gv_plan_filter(planner, plan, where) : GV_OK;
}

static gv_status demand_rows(gv_planner *planner, const gv_slots *slots, gv_demand *demand) {
    demand->usage = GV_USE_ROWS;
    GV_TRY(gv_planner_set(planner, &demand->slots));
    gv_slot_set_add_all(&demand->slots, slots);
    return GV_OK;
}

gv_status gv_plan_restore(gv_planner *planner, gv_plan *plan) {
    gv_step *step;
    return gv_plan_add(planner, plan, GV_STEP_RESTORE, 1, 0, &step);
}

static bool gives_one_row(const gv_plan *plan) {
    GV_EACH (step, plan->steps) {
        if ((*step)->kind != GV_STEP_COMPUTE) {
            return false;
        }
    }
    return plan->input_rows == 1;
}

static gv_status add_load(gv_planner *planner, gv_plan *plan, const gv_clause *clause,
                          const gv_expressions *conditions) {
    gv_source *source = clause->source;
    double rows = source->rows > 0 ? (double)source->rows : UNKNOWN_SOURCE_ROWS;
    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_LOAD, rows, rows * 20, &step));
    step->scan.source = source;
    plan->in_source_order = true;
    GV_EACH (warning, source->warnings) {
        const char *copy = gv_arena_text(planner->arena, *warning, strlen(*warning));
        GV_NEED(copy);
        GV_TRY(gv_push(planner->arena, planner->warnings, copy));
    }
    for (uint32_t i = 0; i < clause->columns.count; i++) {
        const gv_type *type = gv_type_copy(planner->arena, source->schema.items[i].type);
        GV_TRY(gv_step_bind(planner, step, clause->columns.items[i], type));
        gv_facts(planner, clause->columns.items[i])->from_outside = true;
    }
    GV_EACH (condition, *conditions) {
        gv_slots uses;
        GV_TRY(gv_planner_uses(planner, *condition, &uses));
        if (planner->optimize && uses.count == 1 && gv_slots_contain(&clause->columns, uses.items[0])) {
            GV_TRY(gv_plan_hint(planner, *condition, GV_NO_SLOT, &step->scan.hints));
        }
    }
    return GV_OK;
}

/* Joins a child that is run once, and tests the conditions that are not its keys. */
static gv_status join_and_filter(gv_planner *planner, gv_plan *plan, gv_plan *child,
                                 gv_expressions *conditions) {
    plan->sorted |= child->sorted;
    GV_TRY(gv_plan_join(planner, plan, child, GV_NO_SLOT, conditions));
    GV_EACH (condition, *conditions) {
        GV_TRY(gv_plan_filter(planner, plan, *condition));
    }
    return GV_OK;
}

/* A source is read once, so after other rows it is the inner side of a join. */
static gv_status plan_load(gv_planner *planner, gv_plan *plan, const gv_clause *clause) {
    gv_expressions conditions = {0};
    GV_TRY(gv_expression_conjuncts(planner->arena, clause->where, &conditions));
    if (gives_one_row(plan) && plan->is_outermost) {
        GV_TRY(gv_plan_barrier(planner, plan));
        GV_TRY(add_load(planner, plan, clause, &conditions));
        return plan_where(planner, plan, clause->where);
    }
    gv_plan *child = gv_plan_create(planner, 1);
    GV_NEED(child);
    child->is_outermost = true;
    GV_TRY(add_load(planner, child, clause, &conditions));
    return join_and_filter(planner, plan, child, &conditions);
}

static gv_status plan_procedure(gv_planner *planner, gv_plan *plan, const gv_clause *clause) {
    gv_plan *inner = clause->optional ? gv_plan_create(planner, plan->rows) : plan;
    GV_NEED(inner);
    double rows = inner->rows;
    gv_step *step;
    double yielded = clause->procedure->yields_every_node ? gv_node_total(planner->catalog) : PROCEDURE_ROWS;
    GV_TRY(gv_plan_add(planner, inner, GV_STEP_PROCEDURE, yielded, yielded, &step));
    step->procedure = clause->procedure;
    plan->in_source_order = true;
    GV_EACH (argument, clause->arguments) {
        GV_TRY(gv_step_evaluate(planner, step, rows, *argument, NULL));
    }
    for (uint32_t i = 0; i < clause->columns.count; i++) {
        GV_TRY(
            gv_step_bind(planner, step, clause->columns.items[i], clause->procedure->outputs.items[i].type));
    }
    GV_TRY(plan_where(planner, inner, clause->where));
    return clause->optional ? gv_plan_apply(planner, plan, inner, &clause->columns, true) : GV_OK;
}

gv_status gv_plan_apply(gv_planner *planner, gv_plan *plan, gv_plan *child, const gv_slots *columns,
                        bool optional) {
    double growth = columns->count == 0 && !optional ? 1 : child->rows / plan->rows;
    gv_step *step;
    bool stays_single = plan->is_single && child->is_single;
    GV_TRY(
        gv_plan_add(planner, plan, GV_STEP_APPLY, optional ? GV_MAX(growth, 1) : growth, 2 * growth, &step));
    step->optional = optional;
    if (stays_single) {
        gv_plan_note_single(plan, step);
    }
    GV_EACH (slot, *columns) {
        gv_slot_facts *facts = gv_facts(planner, *slot);
        facts->never_null &= !optional;
        facts->constant = optional ? NULL : facts->constant;
        GV_TRY(gv_step_bind(planner, step, *slot, facts->type));
    }
    plan->sorted |= child->sorted;
    plan->in_source_order |= child->in_source_order;
    return gv_step_adopt(planner, step, child);
}

/* Whether a CALL {} gives the same for every row, and there are enough rows for that to matter. */
static gv_status is_worth_joining(gv_planner *planner, const gv_plan *plan, const gv_clause *clause,
                                  bool *worth) {
    *worth = planner->optimize && !planner->changing && !clause->optional && !clause->query->is_volatile &&
             !plan->is_single && !(plan->is_outermost && gives_one_row(plan));
    gv_slot_set set;
    gv_slots uses;
    GV_TRY(gv_planner_set(planner, &set));
    gv_query_uses(clause->query, &set);
    GV_TRY(gv_slot_set_list(planner->arena, &set, &uses));
    GV_EACH (slot, uses) {
        *worth &= !gv_facts(planner, *slot)->bound;
    }
    return GV_OK;
}

/* CALL {} and FOREACH. */
static gv_status plan_nested(gv_planner *planner, gv_plan *plan, const gv_clause *clause, gv_usage usage) {
    gv_query *query = clause->query;
    bool writes = query->writes || clause->kind == GV_CLAUSE_FOREACH;
    if (writes) {
        planner->changing = true;
        GV_TRY(gv_plan_barrier(planner, plan));
    }
    bool joins;
    GV_TRY(is_worth_joining(planner, plan, clause, &joins));
    gv_plan *child = gv_plan_create(planner, joins ? 1 : plan->rows);
    GV_NEED(child);
    child->is_single = child->is_outermost =
        joins || plan->is_single || (plan->is_outermost && gives_one_row(plan));
    if (clause->kind == GV_CLAUSE_FOREACH) {
        GV_TRY(gv_plan_unwind(planner, child, clause->list, clause->slot));
    }
    gv_demand demand;
    GV_TRY(demand_rows(planner, &query->columns, &demand));
    demand.usage =
        usage == GV_USE_SET && !writes && !gv_expression_is_volatile(clause->where) ? usage : GV_USE_ROWS;
    GV_TRY(gv_plan_query(planner, child, query, &demand));
    if (joins) {
        gv_expressions conditions = {0};
        GV_TRY(gv_expression_conjuncts(planner->arena, clause->where, &conditions));
        return join_and_filter(planner, plan, child, &conditions);
    }
    GV_TRY(gv_plan_apply(planner, plan, child, &query->columns, clause->optional));
    gv_step *step = plan->steps.items[plan->steps.count - 1];
    step->apply.for_effect = query->columns.count == 0;
    step->apply.writes = writes;
    return writes ? gv_plan_barrier(planner, plan) : plan_where(planner, plan, clause->where);
}

static gv_status plan_clause(gv_planner *planner, gv_plan *plan, gv_clause *clause, gv_usage usage) {
    switch (clause->kind) {
    case GV_CLAUSE_UNWIND:
        return gv_plan_unwind(planner, plan, clause->list, clause->slot);
    case GV_CLAUSE_PROJECT:
        GV_TRY(gv_plan_projection(planner, plan, &clause->projection));
        return plan_where(planner, plan, clause->where);
    case GV_CLAUSE_LOAD:
        return plan_load(planner, plan, clause);
    case GV_CLAUSE_PROCEDURE:
        return plan_procedure(planner, plan, clause);
    case GV_CLAUSE_SUBQUERY:
    case GV_CLAUSE_FOREACH:
        return plan_nested(planner, plan, clause, usage);
    default:
        return gv_plan_update(planner, plan, clause);
    }
}

static gv_status plan_branch(gv_planner *planner, gv_plan *plan, gv_branch *branch, const gv_demand *demand) {
    GV_TRY(gv_rewrite_clauses(planner, plan, &branch->clauses));
    gv_demand *demands;
    GV_TRY(gv_plan_demands(planner, branch, demand, &demands));
    uint32_t taken;
    for (uint32_t i = 0; i < branch->clauses.count; i += taken) {
        gv_clause **clauses = &branch->clauses.items[i];
        if ((*clauses)->kind == GV_CLAUSE_MATCH) {
            taken = branch->clauses.count - i;
            GV_TRY(gv_plan_match(planner, plan, clauses, &demands[i], &taken));
        } else {
            taken = 1;
            GV_TRY(plan_clause(planner, plan, *clauses, demands[i].usage));
        }
    }
    return GV_OK;
}

static gv_status plan_union_branch(gv_planner *planner, const gv_plan *plan, gv_branch *branch,
                                   gv_usage usage, bool is_single, gv_plan **planned) {
    gv_plan *child = gv_plan_create(planner, plan->input_rows);
    GV_NEED(child);
    child->is_outermost = plan->is_outermost;
    child->is_single = is_single;
    gv_demand demand;
    GV_TRY(demand_rows(planner, &branch->columns, &demand));
    demand.usage = usage;
    GV_TRY(plan_branch(planner, child, branch, &demand));
    child->columns = branch->columns;
    *planned = child;
    return GV_OK;
}

static gv_status plan_union(gv_planner *planner, gv_plan *plan, gv_query *query, gv_usage usage) {
    bool is_single = plan->is_single;
    usage = query->distinct || usage == GV_USE_SET ? GV_USE_SET : GV_USE_ROWS;
    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_UNION, 1, 0, &step));
    step->apply.writes = query->writes;
    step->rows = 0;
    GV_EACH (branch, query->branches) {
        gv_plan *child;
        GV_TRY(plan_union_branch(planner, plan, branch, usage, is_single, &child));
        GV_TRY(gv_push(planner->arena, &step->children, child));
        step->rows += child->rows;
        step->cost += gv_plan_cost(child);
        plan->sorted |= child->sorted;
    }
    plan->rows = step->rows;
    gv_items columns = {0};
    for (uint32_t i = 0; i < query->columns.count; i++) {
        const gv_type *type = gv_type_plain(GV_TYPE_NULL);
        GV_EACH (branch, query->branches) {
            type = gv_type_unite(planner->arena, type, gv_facts(planner, branch->columns.items[i])->type);
            GV_NEED(type);
        }
        gv_slot slot = query->columns.items[i];
        GV_TRY(gv_step_bind(planner, step, slot, type));
        GV_TRY(gv_push(planner->arena, &columns, (gv_item){gv_make_variable(planner, slot), NULL, slot}));
        GV_NEED(columns.items[i].expression);
    }
    if (query->writes) {
        GV_TRY(gv_plan_barrier(planner, plan));
    }
    if (query->distinct && columns.count > 0) {
        return gv_plan_grouping(planner, plan, &columns, &(gv_items){0});
    }
    return gv_plan_restore(planner, plan);
}

gv_status gv_plan_query(gv_planner *planner, gv_plan *plan, gv_query *query, const gv_demand *demand) {
    return query->branches.count == 1 ? plan_branch(planner, plan, &query->branches.items[0], demand)
                                      : plan_union(planner, plan, query, demand->usage);
}

gv_status gv_plan_subquery(gv_planner *planner, gv_subquery *subquery, double rows) {
    static const gv_usage usages[] = {[GV_SUBQUERY_EXISTS] = GV_USE_SET,
                                      [GV_SUBQUERY_COUNT] = GV_USE_COUNTS,
                                      [GV_SUBQUERY_COLLECT] = GV_USE_ROWS};
    if (subquery->plan) {
        return GV_OK;
    }
    gv_plan *plan = gv_plan_create(planner, rows);
    GV_NEED(plan);
    if (subquery->kind == GV_SUBQUERY_COLLECT) {
        plan->columns = subquery->query->columns;
    }
    gv_demand demand;
    GV_TRY(demand_rows(planner, &plan->columns, &demand));
    demand.usage = usages[subquery->kind];
    GV_TRY(gv_plan_query(planner, plan, subquery->query, &demand));
    if (subquery->kind == GV_SUBQUERY_COUNT) {
        GV_TRY(gv_slots_include(planner->arena, &plan->columns, plan->weight));
    }
    if (subquery->kind != GV_SUBQUERY_EXISTS || !gv_plan_prefers_first_match(plan)) {
        GV_TRY(gv_plan_number_rows(planner, plan));
    }
    GV_TRY(gv_plan_trim(planner, plan));
    subquery->outer = plan->inputs;
    subquery->plan = plan;
    return GV_OK;
}

/* Entities leave the engine as maps. */
static gv_status plan_output(gv_planner *planner, gv_plan *plan, const gv_slots *columns) {
    GV_EACH (column, *columns) {
        gv_slot slot = *column;
        if (gv_type_may_hold_entities(gv_facts(planner, slot)->type)) {
            gv_expression *record =
                gv_expression_graph_call(planner->arena, GV_GRAPH_RECORD, gv_make_variable(planner, slot));
            GV_TRY(gv_plan_value(planner, plan, record, &slot));
        }
        GV_TRY(gv_push(planner->arena, &plan->columns, slot));
    }
    return GV_OK;
}

gv_status gv_plan_statement(gv_context *context, gv_arena *arena, gv_graph *graph, gv_statement *statement,
                            const gv_value *parameters, bool optimize, uint32_t distortion,
                            gv_names *warnings, const gv_plan **planned) {
    const gv_catalog *catalog = gv_graph_catalog(graph);
    gv_blueprint *blueprint = gv_arena_new(arena, gv_blueprint);
    GV_NEED(blueprint);
    blueprint->catalog_version = catalog->version;
    blueprint->graph_size = gv_graph_size(catalog);
    blueprint->writes = statement->query->writes;
    GV_EACH (variable, statement->variables) {
        GV_TRY(
            gv_push(arena, &blueprint->slots, (gv_slot_facts){variable->name, gv_type_plain(GV_TYPE_ANY)}));
    }
    gv_planner planner = {context,       arena,    catalog,  parameters,
                          blueprint,     warnings, optimize, .distortion = distortion,
                          .graph = graph};
    planner.index_rules = gv_graph_index_rules(graph, &planner.index_rule_count);
    gv_plan *plan = gv_plan_create(&planner, 1);
    GV_NEED(plan);
    plan->is_root = true;
    plan->is_single = true;
    plan->is_outermost = true;
    gv_demand demand;
    GV_TRY(demand_rows(&planner, &statement->query->columns, &demand));
    GV_TRY(gv_plan_query(&planner, plan, statement->query, &demand));
    GV_TRY(plan_output(&planner, plan, &statement->query->columns));
    if (optimize) {
        GV_TRY(gv_plan_hoist(&planner, plan));
        GV_TRY(gv_plan_spread(&planner, plan));
    }
    *planned = plan;
    return gv_plan_trim(&planner, plan);
}

bool gv_plan_is_stale(const gv_plan *plan, const gv_catalog *catalog) {
    double ratio = gv_graph_size(catalog) / plan->blueprint->graph_size;
    return ratio > 2 || ratio < 0.5;
}
