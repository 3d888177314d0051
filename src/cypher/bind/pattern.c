/* Binding patterns. In MATCH every variable is in scope throughout the clause, and whatever a pattern says
 * beyond plain labels and types joins its WHERE. CREATE and MERGE bind from left to right. */
#include "cypher/bind/binder.h"

typedef struct pattern_binder {
    gv_binder *binder;
    gv_clause *clause;
    gv_slot first_slot;        /* The first that the clause made. */
    gv_expressions conditions; /* Become the clause's `where`. */
} pattern_binder;

static gv_status add_condition(gv_binder *binder, gv_expressions *conditions, gv_expression *condition) {
    return gv_add_term(binder, GV_EXPRESSION_AND, conditions, condition);
}

static gv_status add_where(gv_binder *binder, gv_expressions *conditions, gv_expression **where) {
    GV_TRY(gv_bind_condition(binder, where, "WHERE"));
    gv_expression *condition = *where;
    *where = NULL;
    return condition ? add_condition(binder, conditions, condition) : GV_OK;
}

static gv_status join_conditions(gv_binder *binder, const gv_expressions *conditions,
                                 gv_expression **result) {
    if (conditions->count > 0) {
        GV_NEED(*result = gv_bound_junction(binder, GV_EXPRESSION_AND, conditions));
    }
    return GV_OK;
}

/* Gives a node, a relationship or a list of them its slot, which is new unless the name is in scope. */
static gv_status bind_element(gv_binder *binder, const char *name, uint32_t position, gv_kind kind,
                              gv_slot *slot, bool *is_new) {
    *is_new = !name || !gv_binder_find(binder, name);
    if (*is_new) {
        GV_TRY(gv_binder_new_slot(binder, name, GV_KINDS(kind), GV_KINDS(GV_RELATIONSHIP), slot));
        return name ? gv_binder_name_slot(binder, name, *slot) : GV_OK;
    }
    GV_TRY(gv_binder_resolve(binder, name, position, slot));
    gv_kinds kinds = binder->statement->variables.items[*slot].kinds & ~GV_KINDS(GV_NULL);
    if (kinds != 0 && !(kinds & GV_KINDS(kind))) {
        return gv_binder_fail(binder, position, "VariableTypeConflict",
                              "Variable `%s` is already a %s, and cannot also be a %s", name,
                              gv_kind_name((gv_kind)__builtin_ctz(kinds)), gv_kind_name(kind));
    }
    return GV_OK;
}

static gv_status bind_node_variable(gv_binder *binder, gv_node_pattern *node) {
    return bind_element(binder, node->name, node->position, GV_NODE, &node->slot, &node->is_new);
}

static gv_status bind_rel_variable(pattern_binder *state, gv_rel_pattern *rel) {
    gv_binder *binder = state->binder;
    gv_kind kind = rel->repetition ? GV_LIST : GV_RELATIONSHIP;
    GV_TRY(bind_element(binder, rel->name, rel->position, kind, &rel->slot, &rel->is_new));
    if (!rel->name) {
        return GV_OK;
    }
    gv_symbol *symbol = gv_binder_find(binder, rel->name);
    if (symbol->last_use == &state->clause->pattern) {
        return gv_binder_fail(binder, rel->position, "RelationshipUniquenessViolation",
                              "`%s` is in this MATCH twice, but one MATCH never uses a relationship twice",
                              rel->name);
    }
    symbol->last_use = &state->clause->pattern;
    return GV_OK;
}

static gv_status bind_path_variable(gv_binder *binder, gv_path_pattern *path) {
    if (!path->name) {
        return GV_OK;
    }
    uint32_t position = path->nodes.items[0].position;
    gv_expression *first = gv_bound_variable(binder, position, path->nodes.items[0].slot);
    GV_NEED(path->path = gv_expression_make(binder->arena, GV_EXPRESSION_PATH, position, 1, &first));
    path->path->kinds = GV_KINDS(GV_PATH);
    GV_EACH (rel, path->rels) {
        gv_expression *step = gv_bound_variable(binder, rel->position, rel->slot);
        GV_NEED(step);
        GV_TRY(gv_push(binder->arena, &path->path->arguments, step));
    }
    GV_TRY(gv_binder_new_slot(binder, path->name, GV_KINDS(GV_PATH), GV_ALL_KINDS, &path->slot));
    return gv_binder_declare(binder, path->name, position, path->slot);
}

static bool is_label(const gv_expression *test) {
    return test->kind == GV_EXPRESSION_HAS_LABEL && test->name;
}

/* Whether a parsed test is just labels joined by `kind`. */
static bool is_plain(const gv_expression *test, gv_expression_kind kind) {
    if (test->kind != kind) {
        return is_label(test);
    }
    GV_EACH (part, test->arguments) {
        if (!is_plain(*part, kind)) {
            return false;
        }
    }
    return true;
}

static gv_status collect_names(gv_binder *binder, const gv_expression *test, gv_lookup *seen,
                               gv_names *names) {
    GV_EACH (part, test->arguments) {
        GV_TRY(collect_names(binder, *part, seen, names));
    }
    if (!is_label(test)) {
        return GV_OK;
    }
    uint32_t *index = gv_lookup_place_name(binder->arena, seen, test->name);
    GV_NEED(index);
    if (*index != GV_ABSENT) {
        return GV_OK;
    }
    *index = names->count;
    return gv_push(binder->arena, names, test->name);
}

/* Moves the labels out of `*test`, if it is plain. */
static gv_status take_names(gv_binder *binder, gv_expression **test, gv_expression_kind kind,
                            gv_names *names) {
    const gv_expression *plain = *test;
    if (!plain || !is_plain(plain, kind)) {
        return GV_OK;
    }
    *test = NULL;
    gv_lookup seen = {0};
    return is_label(plain) ? gv_push(binder->arena, names, plain->name)
                           : collect_names(binder, plain, &seen, names);
}

static gv_status add_label_test(gv_binder *binder, gv_expressions *conditions, gv_slot slot,
                                gv_expression **test) {
    gv_expression *condition = *test;
    if (!condition) {
        return GV_OK;
    }
    *test = NULL;
    gv_expression *subject = gv_bound_variable(binder, condition->position, slot);
    GV_NEED(subject);
    GV_TRY(gv_bind_label_test(binder, subject, &condition));
    return add_condition(binder, conditions, condition);
}

static gv_status refuse_parameter(gv_binder *binder, const gv_expression *properties) {
    if (properties->kind == GV_EXPRESSION_PARAMETER) {
        return gv_binder_fail(binder, properties->position, "InvalidParameterUse",
                              "Only CREATE takes a parameter as its properties. Write {key: $%s.key}",
                              properties->name);
    }
    return GV_OK;
}

/* Adds the entries of a map with bound values as equalities, and then folds it. */
static gv_status add_equalities(gv_binder *binder, gv_expressions *conditions, gv_slot slot,
                                gv_expression *map) {
    for (uint32_t i = 0; i < map->keys.count; i++) {
        gv_expression *value = map->arguments.items[i];
        gv_expression *subject = gv_bound_variable(binder, value->position, slot);
        gv_expression *property = gv_bound_property(binder, subject, map->keys.items[i]);
        GV_TRY(add_condition(binder, conditions, gv_bound_comparison(binder, GV_EQUAL, property, value)));
    }
    return gv_fold_collection(binder, map);
}

/* The map is dropped if its values cannot be in two places. */
static gv_status match_properties(gv_binder *binder, gv_expressions *conditions, gv_slot slot,
                                  gv_expression **properties) {
    gv_expression *map = *properties;
    if (!map) {
        return GV_OK;
    }
    GV_TRY(refuse_parameter(binder, map));
    GV_TRY(gv_bind_arguments(binder, map));
    GV_EACH (value, map->arguments) {
        if (!gv_is_shareable(*value)) {
            *properties = NULL;
        }
    }
    return add_equalities(binder, conditions, slot, map);
}

static gv_status match_node(pattern_binder *state, gv_node_pattern *node) {
    gv_binder *binder = state->binder;
    GV_TRY(take_names(binder, &node->label_test, GV_EXPRESSION_AND, &node->labels));
    GV_TRY(add_label_test(binder, &state->conditions, node->slot, &node->label_test));
    GV_TRY(match_properties(binder, &state->conditions, node->slot, &node->properties));
    return add_where(binder, &state->conditions, &node->where);
}

static gv_status bind_weight(gv_binder *binder, const gv_rel_pattern *rel) {
    gv_repetition *repetition = rel->repetition;
    gv_expression *step = gv_bound_variable(binder, rel->position, repetition->rel);
    GV_NEED(repetition->weight = gv_bound_property(binder, step, repetition->weight_name));
    const char *name =
        gv_arena_printf(binder->arena, "cost(%s)", binder->statement->variables.items[rel->slot].name);
    GV_NEED(name);
    binder->facts.items[rel->slot].route = repetition;
    return gv_binder_new_slot(binder, name, GV_NUMBER_KINDS, GV_ALL_KINDS, &repetition->cost);
}

/* Inside its own brackets, a repeated relationship's name means each relationship in turn. */
static gv_status bind_step_conditions(gv_binder *binder, gv_rel_pattern *rel, gv_expressions *conditions) {
    gv_repetition *repetition = rel->repetition;
    uint32_t symbols = binder->symbols.count;
    GV_TRY(
        gv_binder_declare_local(binder, repetition->rel_name, GV_KINDS(GV_RELATIONSHIP), &repetition->rel));
    GV_TRY(gv_binder_declare_local(binder, repetition->node_name, GV_KINDS(GV_NODE), &repetition->node));
    GV_TRY(add_where(binder, conditions, &repetition->condition));
    GV_TRY(add_label_test(binder, conditions, repetition->rel, &rel->label_test));
    GV_TRY(match_properties(binder, conditions, repetition->rel, &rel->properties));
    if (rel->name) {
        GV_TRY(gv_binder_name_slot(binder, rel->name, repetition->rel));
    }
    GV_TRY(add_where(binder, conditions, &rel->where));
    return gv_binder_forget(binder, symbols);
}

/* Conditions that use other variables of the same clause can only be tested once the path is found. */
static gv_status defer_step_conditions(pattern_binder *state, gv_rel_pattern *rel, uint32_t mentions) {
    gv_binder *binder = state->binder;
    gv_repetition *repetition = rel->repetition;
    if (gv_repetition_is_shortest(repetition) ||
        gv_binder_mentioned(binder, mentions, repetition->node, repetition->node + 1)) {
        return gv_binder_fail(
            binder, rel->position, "InvalidRelationshipPattern",
            "This path's filter uses a variable of its own MATCH. Match that in an earlier clause");
    }
    gv_expression *rels = gv_bound_variable(binder, rel->position, rel->slot);
    gv_expression *all =
        gv_bound_loop(binder, GV_EXPRESSION_QUANTIFIER, repetition->rel, rels, repetition->condition, NULL);
    GV_TRY(add_condition(binder, &state->conditions, all));
    all->quantifier = GV_QUANTIFIER_ALL;
    repetition->condition = NULL;
    rel->properties = NULL;
    return gv_binder_declare_local(binder, NULL, GV_KINDS(GV_RELATIONSHIP), &repetition->rel);
}

static gv_status match_repetition(pattern_binder *state, gv_rel_pattern *rel) {
    gv_binder *binder = state->binder;
    gv_repetition *repetition = rel->repetition;
    if (gv_repetition_is_shortest(repetition) && (repetition->least > 1 || !rel->is_new)) {
        return gv_binder_fail(binder, rel->position, "InvalidShortestPath", "%s",
                              rel->is_new ? "A shortest path's least length must be 0 or 1"
                                          : "A shortest path needs a new variable for its relationships");
    }
    uint32_t mentions = binder->mentions.count;
    gv_expressions conditions = {0};
    GV_TRY(bind_step_conditions(binder, rel, &conditions));
    GV_TRY(join_conditions(binder, &conditions, &repetition->condition));
    if (gv_binder_mentioned(binder, mentions, state->first_slot, repetition->rel)) {
        GV_TRY(defer_step_conditions(state, rel, mentions));
    }
    return repetition->weight_name ? bind_weight(binder, rel) : GV_OK;
}

static gv_status match_rel(pattern_binder *state, gv_rel_pattern *rel) {
    gv_binder *binder = state->binder;
    if (rel->label_test && rel->label_test->kind == GV_EXPRESSION_AND &&
        is_plain(rel->label_test, GV_EXPRESSION_AND)) {
        return gv_binder_fail(binder, rel->position, "InvalidRelationshipPattern",
                              "A relationship has one type. For either of several, write [:A|B]");
    }
    GV_TRY(take_names(binder, &rel->label_test, GV_EXPRESSION_OR, &rel->types));
    if (rel->repetition) {
        return match_repetition(state, rel);
    }
    GV_TRY(add_label_test(binder, &state->conditions, rel->slot, &rel->label_test));
    GV_TRY(match_properties(binder, &state->conditions, rel->slot, &rel->properties));
    return add_where(binder, &state->conditions, &rel->where);
}

gv_status gv_bind_match(gv_binder *binder, gv_clause *clause) {
    pattern_binder state = {.binder = binder, .clause = clause, .first_slot = gv_binder_next_slot(binder)};
    GV_EACH (path, clause->pattern) {
        for (uint32_t i = 0; i < path->nodes.count; i++) {
            GV_TRY(i > 0 ? bind_rel_variable(&state, &path->rels.items[i - 1]) : GV_OK);
            GV_TRY(bind_node_variable(binder, &path->nodes.items[i]));
        }
        GV_TRY(bind_path_variable(binder, path));
    }
    GV_EACH (path, clause->pattern) {
        for (uint32_t i = 0; i < path->nodes.count; i++) {
            GV_TRY(i > 0 ? match_rel(&state, &path->rels.items[i - 1]) : GV_OK);
            GV_TRY(match_node(&state, &path->nodes.items[i]));
        }
    }
    GV_TRY(add_where(binder, &state.conditions, &clause->where));
    return join_conditions(binder, &state.conditions, &clause->where);
}

/* MERGE both looks for a value and stores it, so one that cannot be in two places is computed beforehand. */
static gv_status bind_merged_value(pattern_binder *state, gv_expression **value) {
    gv_binder *binder = state->binder;
    uint32_t mentions = binder->mentions.count;
    gv_slot first_own = gv_binder_next_slot(binder);
    GV_TRY(gv_bind_expression(binder, value));
    if (gv_is_shareable(*value) || gv_binder_mentioned(binder, mentions, state->first_slot, first_own)) {
        return GV_OK;
    }
    uint32_t position = (*value)->position;
    gv_clause *unwind = gv_binder_add_clause(binder, GV_CLAUSE_UNWIND, position);
    GV_NEED(unwind);
    GV_NEED(unwind->list = gv_expression_make(binder->arena, GV_EXPRESSION_LIST, position, 1, value));
    GV_TRY(gv_fold_collection(binder, unwind->list));
    GV_TRY(gv_binder_new_slot(binder, NULL, (*value)->kinds, GV_ALL_KINDS, &unwind->slot));
    GV_NEED(*value = gv_bound_variable(binder, position, unwind->slot));
    return GV_OK;
}

static gv_status bind_created_properties(pattern_binder *state, gv_expression **properties) {
    if (!*properties) {
        return GV_OK;
    }
    if (state->clause->kind == GV_CLAUSE_CREATE) {
        return gv_bind_expression(state->binder, properties);
    }
    GV_TRY(refuse_parameter(state->binder, *properties));
    GV_EACH (value, (*properties)->arguments) {
        GV_TRY(bind_merged_value(state, value));
    }
    return GV_OK;
}

static gv_status finish_created(pattern_binder *state, gv_slot slot, gv_expression *properties,
                                const gv_expression *where) {
    if (where) {
        return gv_binder_fail(state->binder, where->position, "UnexpectedSyntax",
                              "Only MATCH takes WHERE in a pattern");
    }
    bool merges = properties && state->clause->kind == GV_CLAUSE_MERGE;
    return merges ? add_equalities(state->binder, &state->conditions, slot, properties) : GV_OK;
}

static gv_status fail_exists(gv_binder *binder, const char *name, uint32_t position) {
    return gv_binder_fail(binder, position, "VariableAlreadyBound",
                          "Variable `%s` is already defined, so it cannot be created. Use SET to change it",
                          name);
}

static gv_status create_node(pattern_binder *state, gv_node_pattern *node, bool alone) {
    gv_binder *binder = state->binder;
    if (node->name && gv_binder_find(binder, node->name) && (alone || node->label_test || node->properties)) {
        return fail_exists(binder, node->name, node->position);
    }
    GV_TRY(take_names(binder, &node->label_test, GV_EXPRESSION_AND, &node->labels));
    if (node->label_test) {
        return gv_binder_fail(binder, node->label_test->position, "UnexpectedSyntax",
                              "A node is created with plain labels, as in (n:A:B)");
    }
    GV_TRY(bind_created_properties(state, &node->properties));
    GV_TRY(bind_node_variable(binder, node));
    return finish_created(state, node->slot, node->properties, node->where);
}

static gv_status create_rel(pattern_binder *state, gv_rel_pattern *rel) {
    gv_binder *binder = state->binder;
    if (rel->name && gv_binder_find(binder, rel->name)) {
        return fail_exists(binder, rel->name, rel->position);
    }
    if (rel->repetition) {
        return gv_binder_fail(binder, rel->position, "CreatingVarLength",
                              "A relationship with a length can be matched, but not created");
    }
    if (!rel->label_test || !is_label(rel->label_test)) {
        return gv_binder_fail(binder, rel->position, "NoSingleRelationshipType",
                              "A relationship is created with exactly one type, as in -[:TYPE]->");
    }
    if (rel->arrow == GV_ARROW_EITHER && state->clause->kind == GV_CLAUSE_CREATE) {
        return gv_binder_fail(binder, rel->position, "RequiresDirectedRelationship",
                              "A relationship is created with one direction, as in -[:TYPE]->");
    }
    GV_TRY(take_names(binder, &rel->label_test, GV_EXPRESSION_OR, &rel->types));
    GV_TRY(bind_created_properties(state, &rel->properties));
    GV_TRY(bind_rel_variable(state, rel));
    return finish_created(state, rel->slot, rel->properties, rel->where);
}

gv_status gv_bind_creation(gv_binder *binder, gv_clause *clause) {
    pattern_binder state = {.binder = binder, .clause = clause, .first_slot = gv_binder_next_slot(binder)};
    GV_EACH (path, clause->pattern) {
        GV_EACH (node, path->nodes) {
            GV_TRY(create_node(&state, node, path->rels.count == 0));
        }
        GV_EACH (rel, path->rels) {
            GV_TRY(create_rel(&state, rel));
        }
        GV_TRY(bind_path_variable(binder, path));
    }
    return join_conditions(binder, &state.conditions, &clause->where);
}
