/* Plans the clauses that write. Cypher runs a clause for all rows before the next begins, so barriers stand
 * around each; and within a clause it takes one row at a time, so rows are batched only where that cannot be
 * told apart. */
#include "plan/planner.h"

#define WRITE_WORK 100.0

static bool reads_entities(const gv_expression *expression, const void *state) {
    (void)state;
    switch (expression->kind) {
    case GV_EXPRESSION_GRAPH_CALL:
    case GV_EXPRESSION_HAS_LABEL:
    case GV_EXPRESSION_MAP_PROJECTION:
    case GV_EXPRESSION_SUBQUERY:
        return true;
    default:
        return false;
    }
}

/* Whether any step so far could see a write, or is one. */
static bool touches_graph(const gv_plan *plan) {
    GV_EACH (entry, plan->steps) {
        gv_step_kind kind = (*entry)->kind;
        if (kind != GV_STEP_COMPUTE && kind != GV_STEP_UNWIND && kind != GV_STEP_FILTER &&
            kind != GV_STEP_LOAD) {
            return true;
        }
        GV_EACH (expression, (*entry)->expressions) {
            if (gv_expression_any(*expression, reads_entities, NULL)) {
                return true;
            }
        }
    }
    return !plan->is_outermost;
}

static gv_status add_write(gv_planner *planner, gv_plan *plan, gv_step_kind kind, gv_step **step) {
    if (touches_graph(plan)) {
        GV_TRY(gv_plan_barrier(planner, plan));
    }
    planner->changing = true;
    return gv_plan_add(planner, plan, kind, 1, WRITE_WORK, step);
}

static bool writes_all_properties(const gv_change *change) {
    return change->kind == GV_REPLACE_PROPERTIES || change->kind == GV_ADD_PROPERTIES;
}

static bool writes_label(const gv_change *change) {
    return change->kind == GV_ADD_LABEL || change->kind == GV_REMOVE_LABEL;
}

static bool may_add(const gv_expression *map, const char *name) {
    if (map->kind == GV_EXPRESSION_LITERAL && map->value.kind == GV_MAP) {
        gv_string key = gv_string_of(name);
        return gv_map_find(&map->value.map, &key) != NULL;
    }
    return map->kind != GV_EXPRESSION_MAP || gv_names_contain(&map->keys, name);
}

/* A NULL name stands for any property. */
static bool may_write(const gv_changes *changes, const char *name) {
    GV_EACH (change, *changes) {
        if (!writes_label(change) &&
            (!name || change->kind == GV_REPLACE_PROPERTIES ||
             (change->kind == GV_ADD_PROPERTIES ? may_add(change->value, name)
                                                : strcmp(change->name, name) == 0))) {
            return true;
        }
    }
    return false;
}

typedef struct conflict_search {
    const gv_planner *planner;
    const gv_changes *changes;
    gv_slot except; /* Reads of this variable's properties do not count. */
} conflict_search;

/* Whether the value may be an entity. One that comes from a parameter or a file never is. */
static bool may_be_entity(const gv_planner *planner, const gv_expression *expression) {
    gv_slot slot = gv_expression_variable(expression);
    if (slot != GV_NO_SLOT) {
        const gv_slot_facts *facts = gv_facts(planner, slot);
        return !facts->from_outside && gv_type_may_hold_entities(facts->type);
    }
    if (expression->kind == GV_EXPRESSION_PROPERTY) {
        return may_be_entity(planner, expression->arguments.items[0]);
    }
    return !gv_expression_is_constant(expression) && expression->kind != GV_EXPRESSION_MAP &&
           expression->kinds & (GV_KINDS(GV_NODE) | GV_KINDS(GV_RELATIONSHIP));
}

static bool sees_change(const gv_expression *expression, const void *state) {
    const conflict_search *search = state;
    bool is_property = expression->kind == GV_EXPRESSION_PROPERTY;
    bool is_lookup = gv_expression_calls(expression, "[]");
    if (search->changes->count == 0 || expression->kind == GV_EXPRESSION_SUBQUERY) {
        return search->changes->count > 0;
    }
    if (!is_property && !is_lookup && !reads_entities(expression, NULL)) {
        return false;
    }
    const gv_expression *subject = expression->arguments.items[0];
    bool is_excepted = search->except != GV_NO_SLOT && gv_expression_variable(subject) == search->except;
    return !is_excepted && may_be_entity(search->planner, subject) &&
           (!is_property || may_write(search->changes, expression->name));
}

/* Whether evaluating `readers` could see what `search` describes. */
static bool changes_see(const gv_changes *readers, const conflict_search *search) {
    GV_EACH (change, *readers) {
        bool copies_entity = writes_all_properties(change) && may_be_entity(search->planner, change->value) &&
                             may_write(search->changes, NULL);
        if (copies_entity || gv_expression_any(change->target, sees_change, search) ||
            gv_expression_any(change->value, sees_change, search)) {
            return true;
        }
    }
    return false;
}

/* Whether two of the changes may write the same thing, so that their order across rows matters. */
static bool changes_overlap(const gv_changes *changes) {
    for (uint32_t i = 0; i < changes->count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            const gv_change *a = &changes->items[i];
            const gv_change *b = &changes->items[j];
            if (writes_label(a) == writes_label(b) &&
                (writes_all_properties(a) || writes_all_properties(b) || strcmp(a->name, b->name) == 0)) {
                return true;
            }
        }
    }
    return false;
}

/* The variable that all the changes are to, or GV_NO_SLOT. */
static gv_slot common_target(const gv_changes *changes) {
    gv_slot target = changes->count > 0 ? gv_expression_variable(changes->items[0].target) : GV_NO_SLOT;
    GV_EACH (change, *changes) {
        target = gv_expression_variable(change->target) == target ? target : GV_NO_SLOT;
    }
    return target;
}

static gv_write_order write_order(const gv_planner *planner, const gv_changes *changes) {
    if (!planner->optimize) {
        return GV_WRITE_ONE_ROW;
    }
    conflict_search search = {planner, changes, GV_NO_SLOT};
    bool replaces = false;
    GV_EACH (change, *changes) {
        replaces |= change->kind == GV_REPLACE_PROPERTIES;
    }
    if (!replaces && !changes_overlap(changes) && !changes_see(changes, &search)) {
        return GV_WRITE_ANY_ROWS;
    }
    search.except = common_target(changes);
    return search.except != GV_NO_SLOT && !changes_see(changes, &search) ? GV_WRITE_DISTINCT_TARGETS
                                                                         : GV_WRITE_ONE_ROW;
}

static gv_status plan_changes(gv_planner *planner, gv_step *step, const gv_changes *changes,
                              gv_change_list *list) {
    GV_EACH (change, *changes) {
        GV_TRY(gv_step_evaluate(planner, step, step->rows, change->target, NULL));
        if (change->value) {
            GV_TRY(gv_step_evaluate(planner, step, step->rows, change->value, NULL));
        }
    }
    *list = (gv_change_list){*changes, write_order(planner, changes)};
    return GV_OK;
}

static gv_status plan_element(gv_planner *planner, gv_step *step, gv_slot slot, bool is_new, gv_type_id type,
                              gv_expression *properties) {
    if (properties) {
        GV_TRY(gv_step_evaluate(planner, step, step->rows, properties, NULL));
    }
    return is_new ? gv_step_bind(planner, step, slot, gv_type_plain(type))
                  : gv_push(planner->arena, &step->reads, slot);
}

static gv_status plan_elements(gv_planner *planner, gv_step *step, const gv_pattern *pattern) {
    step->write.pattern = pattern;
    GV_EACH (path, *pattern) {
        GV_EACH (node, path->nodes) {
            GV_TRY(plan_element(planner, step, node->slot, node->is_new, GV_TYPE_NODE, node->properties));
        }
        GV_EACH (rel, path->rels) {
            GV_TRY(plan_element(planner, step, rel->slot, true, GV_TYPE_RELATIONSHIP, rel->properties));
        }
        if (path->slot != GV_NO_SLOT) {
            GV_TRY(plan_element(planner, step, path->slot, true, GV_TYPE_PATH, path->path));
        }
    }
    return GV_OK;
}

/* Whether the changes could make an entity start or stop matching the merged one. */
static bool changes_disturb(const gv_changes *changes, const gv_expression *properties,
                            const gv_names *labels) {
    GV_EACH (change, *changes) {
        if (writes_label(change) && labels && gv_names_contain(labels, change->name)) {
            return true;
        }
    }
    if (properties && properties->kind == GV_EXPRESSION_LITERAL) {
        return may_write(changes, NULL);
    }
    for (uint32_t i = 0; properties && i < properties->keys.count; i++) {
        if (may_write(changes, properties->keys.items[i])) {
            return true;
        }
    }
    return false;
}

/* True for one node, or one directed relationship between bound nodes, where no row's changes affect what
 * another asks for or what it finds. */
static bool merges_in_batches(const gv_planner *planner, const gv_clause *clause, const gv_step *step) {
    const gv_path_pattern *path = &clause->pattern.items[0];
    const gv_node_pattern *node = &path->nodes.items[0];
    const gv_rel_pattern *rel = path->rels.count > 0 ? &path->rels.items[0] : NULL;
    if (rel && (path->rels.count > 1 || node[0].is_new || node[1].is_new || rel->arrow == GV_ARROW_EITHER)) {
        return false;
    }
    const gv_expression *properties = rel ? rel->properties : node->properties;
    if (!planner->optimize || gv_expression_is_volatile(properties) ||
        gv_expression_has_subquery(properties)) {
        return false;
    }
    const gv_change_list *lists[] = {&step->write.changes, &step->write.match_changes};
    gv_slot merged = rel ? rel->slot : node->slot;
    for (int i = 0; i < 2; i++) {
        const gv_changes *changes = &lists[i]->changes;
        conflict_search search = {planner, changes, merged};
        if ((changes->count > 0 && common_target(changes) != merged) || lists[i]->order == GV_WRITE_ONE_ROW ||
            changes_see(&lists[!i]->changes, &search) ||
            gv_expression_any(properties, sees_change, &search) ||
            changes_disturb(changes, properties, rel ? NULL : &node->labels)) {
            return false;
        }
    }
    return true;
}

static gv_status plan_merge(gv_planner *planner, gv_plan *plan, gv_clause *clause) {
    gv_step *step;
    GV_TRY(add_write(planner, plan, GV_STEP_MERGE, &step));
    /* The child is run again after every write, so it is planned for one batch. */
    gv_plan *child = gv_plan_create(planner, GV_MIN(plan->rows, GV_BATCH_ROWS));
    GV_NEED(child);
    gv_demand everything = {.usage = GV_USE_ROWS};
    GV_TRY(gv_planner_set(planner, &everything.slots));
    memset(everything.slots.bits, UINT8_MAX, gv_divide_up(everything.slots.size, 64) * sizeof(uint64_t));
    uint32_t count = 1;
    GV_TRY(gv_plan_match(planner, child, &clause, &everything, &count));
    GV_TRY(gv_step_adopt(planner, step, child));
    GV_TRY(plan_elements(planner, step, &clause->pattern));
    GV_TRY(plan_changes(planner, step, &clause->changes, &step->write.changes));
    GV_TRY(plan_changes(planner, step, &clause->match_changes, &step->write.match_changes));
    step->write.in_batches = merges_in_batches(planner, clause, step);
    return GV_OK;
}

/* All relationships go first, so that a clause may delete a node in one row and its last relationship in a
 * later one. For many nodes that are detached, that first step also tells the store of them all. */
static gv_status plan_delete(gv_planner *planner, gv_plan *plan, const gv_clause *clause) {
    gv_slots targets = {0};
    gv_kinds kinds = 0;
    GV_EACH (argument, clause->arguments) {
        gv_slot slot;
        GV_TRY(gv_plan_value(planner, plan, *argument, &slot));
        GV_TRY(gv_slots_include(planner->arena, &targets, slot));
        kinds |= gv_type_kinds(gv_facts(planner, slot)->type);
    }
    gv_step *step;
    bool takes_two_steps =
        clause->detach ? plan->is_outermost && plan->rows >= GV_BATCH_ROWS : kinds != GV_KINDS(GV_NODE);
    if (takes_two_steps && kinds != GV_KINDS(GV_RELATIONSHIP)) {
        GV_TRY(add_write(planner, plan, GV_STEP_DELETE, &step));
        step->reads = targets;
        step->write.rels_only = true;
        step->write.detach = clause->detach;
    }
    GV_TRY(add_write(planner, plan, GV_STEP_DELETE, &step));
    step->reads = targets;
    step->write.detach = clause->detach;
    return GV_OK;
}

gv_status gv_plan_update(gv_planner *planner, gv_plan *plan, gv_clause *clause) {
    gv_step *step;
    switch (clause->kind) {
    case GV_CLAUSE_CREATE:
        GV_TRY(add_write(planner, plan, GV_STEP_CREATE, &step));
        GV_TRY(plan_elements(planner, step, &clause->pattern));
        break;
    case GV_CLAUSE_SET:
        GV_TRY(add_write(planner, plan, GV_STEP_CHANGE, &step));
        GV_TRY(plan_changes(planner, step, &clause->changes, &step->write.changes));
        break;
    case GV_CLAUSE_MERGE:
        GV_TRY(plan_merge(planner, plan, clause));
        break;
    default:
        GV_TRY(plan_delete(planner, plan, clause));
        break;
    }
    return gv_plan_barrier(planner, plan);
}
