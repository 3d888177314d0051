/* Conditions that are tested earlier than they were written. They then see rows that they would not have
 * seen, so only those that no row can make fail are moved. */
#include "plan/rewrite/rewrite.h"

enum {
    /* These keep the passes linear. */
    CLAUSES_CROSSED = 16,
    SLOTS_CONSIDERED = 8,
    SHORT_LIST = 8
};

static bool is_variable_of(const gv_expression *expression, gv_kinds kinds) {
    return expression->kind == GV_EXPRESSION_VARIABLE && !(expression->kinds & ~kinds & ~GV_KINDS(GV_NULL));
}

static bool is_safe_value(const gv_expression *value) {
    if (value->kind == GV_EXPRESSION_PROPERTY) {
        const gv_expression *subject = value->arguments.items[0];
        bool is_end = subject->kind == GV_EXPRESSION_GRAPH_CALL && subject->kinds == GV_KINDS(GV_NODE);
        return is_end ? is_variable_of(subject->arguments.items[0], GV_KINDS(GV_RELATIONSHIP))
                      : is_variable_of(subject, GV_ENTITY_KINDS | GV_KINDS(GV_MAP));
    }
    return value->kind == GV_EXPRESSION_VARIABLE ||
           (value->kind != GV_EXPRESSION_AGGREGATE && gv_expression_is_constant(value));
}

static bool all_arguments(const gv_expression *expression, bool (*test)(const gv_expression *)) {
    GV_EACH (argument, expression->arguments) {
        if (!test(*argument)) {
            return false;
        }
    }
    return true;
}

static bool is_safe(const gv_expression *condition) {
    gv_expression *const *arguments = condition->arguments.items;
    switch (condition->kind) {
    case GV_EXPRESSION_AND:
    case GV_EXPRESSION_OR:
    case GV_EXPRESSION_NOT:
        return all_arguments(condition, is_safe);
    case GV_EXPRESSION_COMPARE:
    case GV_EXPRESSION_IS_NULL:
        return all_arguments(condition, is_safe_value);
    case GV_EXPRESSION_HAS_LABEL:
        return is_variable_of(arguments[0], GV_ENTITY_KINDS);
    default:
        break;
    }
    if (gv_expression_calls(condition, "IN")) {
        return is_safe_value(arguments[0]) &&
               (gv_expression_is_constant(arguments[1]) || is_variable_of(arguments[1], GV_KINDS(GV_LIST)));
    }
    return (gv_expression_calls(condition, "STARTS WITH") || gv_expression_calls(condition, "ENDS WITH") ||
            gv_expression_calls(condition, "CONTAINS")) &&
           all_arguments(condition, is_safe_value);
}

/* Puts the items' expressions in place of their variables. GV_STOP if the condition is then not safe. */
static gv_status look_through(gv_planner *planner, const gv_items *items, gv_expression **condition) {
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, *condition, &uses));
    GV_EACH (item, *items) {
        if (gv_expression_variable(item->expression) == item->slot || !gv_slots_contain(&uses, item->slot)) {
            continue;
        }
        if (!is_safe_value(item->expression)) {
            return GV_STOP;
        }
        GV_NEED(*condition = gv_expression_replace(planner, *condition, gv_make_variable(planner, item->slot),
                                                   item->expression));
    }
    return is_safe(*condition) ? GV_OK : GV_STOP;
}

/* Makes a condition on the rows after a clause one on those before it. GV_STOP if there is none such. */
static gv_status cross(gv_planner *planner, const gv_clause *clause, gv_expression **condition) {
    const gv_projection *projection = &clause->projection;
    if (clause->kind == GV_CLAUSE_PROJECT) {
        if (projection->skip || projection->limit ||
            (projection->aggregates.count > 0 && projection->keys.count == 0)) {
            return GV_STOP;
        }
        GV_TRY(look_through(planner, &projection->items, condition));
        GV_TRY(look_through(planner, &projection->aggregates, condition));
        return look_through(planner, &projection->keys, condition);
    }
    bool only_reads =
        clause->kind == GV_CLAUSE_MATCH || clause->kind == GV_CLAUSE_UNWIND ||
        (clause->kind == GV_CLAUSE_SUBQUERY && !clause->query->writes && !clause->query->is_volatile);
    bool feeds;
    GV_TRY(gv_clause_feeds(planner, clause, *condition, &feeds));
    return only_reads && !feeds ? GV_OK : GV_STOP;
}

/* Whether a safe condition cannot be true of the nulls that an OPTIONAL MATCH gives when it finds nothing. */
static bool rejects_padding(const gv_clause *optional, const gv_expression *condition) {
    bool is_not_null =
        condition->kind == GV_EXPRESSION_NOT && condition->arguments.items[0]->kind == GV_EXPRESSION_IS_NULL;
    if (!is_not_null && condition->kind != GV_EXPRESSION_COMPARE && condition->kind != GV_EXPRESSION_CALL &&
        condition->kind != GV_EXPRESSION_HAS_LABEL) {
        return false;
    }
    bool rejects = false;
    GV_EACH (value, (is_not_null ? condition->arguments.items[0] : condition)->arguments) {
        rejects |= gv_clause_binds(optional, gv_expression_variable(*value)) ||
                   gv_clause_binds(optional, gv_expression_property_of(*value));
    }
    return rejects;
}

/* `*moved` says whether an earlier clause has taken the condition of clause `from`. */
static gv_status push(gv_planner *planner, const gv_clauses *clauses, uint32_t from, gv_expression *condition,
                      bool *moved) {
    gv_clause *taker = NULL;
    gv_expression *taken = NULL;
    gv_status status = is_safe(condition) && !gv_expression_is_constant(condition) ? GV_OK : GV_STOP;
    for (uint32_t i = from; status == GV_OK && i > 0 && from - i < CLAUSES_CROSSED; i--) {
        status = cross(planner, clauses->items[i], &condition);
        gv_clause *earlier = clauses->items[i - 1];
        if (status == GV_OK && earlier->kind == GV_CLAUSE_MATCH && rejects_padding(earlier, condition)) {
            earlier->optional = false;
        }
        if (status == GV_OK && !earlier->optional &&
            (earlier->kind == GV_CLAUSE_MATCH || earlier->kind == GV_CLAUSE_LOAD)) {
            taker = earlier;
            taken = condition;
        }
    }
    GV_TRY(status == GV_STOP ? GV_OK : status);
    *moved = taker != NULL;
    return taker ? gv_clause_add_condition(planner, taker, taken) : GV_OK;
}

gv_status gv_rewrite_push_conditions(gv_planner *planner, const gv_clauses *clauses) {
    for (uint32_t i = 1; i < clauses->count; i++) {
        gv_clause *clause = clauses->items[i];
        if (clause->optional || (clause->kind != GV_CLAUSE_PROJECT && clause->kind != GV_CLAUSE_MATCH)) {
            continue;
        }
        gv_expressions conditions = {0};
        GV_TRY(gv_expression_conjuncts(planner->arena, clause->where, &conditions));
        clause->where = NULL;
        GV_EACH (condition, conditions) {
            bool moved;
            GV_TRY(push(planner, clauses, i, *condition, &moved));
            GV_TRY(moved ? GV_OK : gv_clause_add_condition(planner, clause, *condition));
        }
    }
    return GV_OK;
}

/* `x.a = 1 OR x.a = 2` becomes `x.a IN [1, 2]`, which an index or a hash set answers. */
static gv_status gather_equalities(gv_planner *planner, const gv_clause *match, gv_expression **disjunction) {
    gv_expression *subject = NULL;
    gv_expressions values = {0};
    GV_EACH (entry, (*disjunction)->arguments) {
        const gv_expression *test = *entry;
        if (test->kind != GV_EXPRESSION_COMPARE || test->comparison != GV_EQUAL) {
            return GV_OK;
        }
        int side = !gv_clause_binds(match, gv_expression_property_of(test->arguments.items[0]));
        gv_expression *value = test->arguments.items[!side];
        subject = subject ? subject : test->arguments.items[side];
        bool varies;
        GV_TRY(gv_clause_feeds(planner, match, value, &varies));
        if (!gv_clause_binds(match, gv_expression_property_of(subject)) || varies || !is_safe_value(value) ||
            !gv_expression_equal(subject, test->arguments.items[side])) {
            return GV_OK;
        }
        GV_TRY(gv_push(planner->arena, &values, value));
    }
    gv_expression *list =
        gv_expression_make(planner->arena, GV_EXPRESSION_LIST, GV_NO_POSITION, values.count, values.items);
    GV_NEED(*disjunction = gv_make_call(planner, "IN", subject, list));
    return GV_OK;
}

gv_status gv_rewrite_short_lists(gv_planner *planner, gv_expression *condition) {
    gv_expression_kind kind = condition->kind;
    if (kind == GV_EXPRESSION_AND || kind == GV_EXPRESSION_OR || kind == GV_EXPRESSION_NOT) {
        GV_EACH (part, condition->arguments) {
            GV_TRY(gv_rewrite_short_lists(planner, *part));
        }
    }
    const gv_expression *list = gv_expression_calls(condition, "IN") ? condition->arguments.items[1] : NULL;
    if (!list || list->kind != GV_EXPRESSION_LIST || list->arguments.count > SHORT_LIST ||
        gv_expression_is_constant(list) || !is_safe_value(condition->arguments.items[0])) {
        return GV_OK;
    }
    gv_expressions tests = {0};
    GV_EACH (item, list->arguments) {
        gv_expression *test = gv_make_comparison(planner, GV_EQUAL, condition->arguments.items[0], *item);
        GV_NEED(test);
        GV_TRY(gv_push(planner->arena, &tests, test));
    }
    condition->kind = GV_EXPRESSION_OR;
    condition->arguments = tests;
    return GV_OK;
}

/* The slots that the expression uses and the clause binds. */
static gv_status list_own_slots(gv_planner *planner, const gv_clause *match, const gv_expression *expression,
                                gv_slots *slots) {
    GV_TRY(gv_planner_uses(planner, expression, slots));
    uint32_t count = 0;
    GV_EACH (slot, *slots) {
        slots->items[count] = *slot;
        count += gv_clause_binds(match, *slot);
    }
    slots->count = count;
    return GV_OK;
}

/* What one alternative says about a slot of the clause, and about no other. GV_STOP if nothing. */
static gv_status find_claim(gv_planner *planner, const gv_clause *match, gv_expression *alternative,
                            gv_slot slot, gv_expression **claim) {
    gv_expressions parts = {0};
    gv_expressions own = {0};
    GV_TRY(gv_expression_conjuncts(planner->arena, alternative, &parts));
    GV_EACH (part, parts) {
        gv_slots uses;
        GV_TRY(list_own_slots(planner, match, *part, &uses));
        bool is_own = uses.count == 1 && uses.items[0] == slot && is_safe(*part);
        GV_TRY(is_own ? gv_push(planner->arena, &own, *part) : GV_OK);
    }
    if (own.count == 0) {
        return GV_STOP;
    }
    GV_NEED(*claim = gv_make_conjunction(planner, &own));
    return GV_OK;
}

/* `(a.x = 1 AND b.x = 2) OR (a.x = 3 AND b.x = 4)` implies `a.x = 1 OR a.x = 3`, which need not wait for b.
 */
static gv_status add_implied(gv_planner *planner, gv_clause *match, const gv_expression *disjunction,
                             gv_slot slot) {
    gv_expression *implied = gv_expression_copy(planner->arena, disjunction);
    GV_NEED(implied);
    GV_EACH (alternative, implied->arguments) {
        gv_status status = find_claim(planner, match, *alternative, slot, alternative);
        if (status != GV_OK) {
            return status == GV_STOP ? GV_OK : status;
        }
    }
    GV_TRY(gather_equalities(planner, match, &implied));
    return gv_clause_add_condition(planner, match, implied);
}

static gv_status add_type(gv_planner *planner, const gv_value *name, gv_names *types) {
    const char *type = gv_arena_text(planner->arena, gv_string_data(&name->string), name->string.length);
    GV_NEED(type);
    return gv_names_contain(types, type) ? GV_OK : gv_push(planner->arena, types, type);
}

/* The types that `r:A`, `type(r) = 'A'`, `type(r) IN ['A', 'B']` or an OR of those allows. GV_STOP for any
 * other test. */
static gv_status list_types(gv_planner *planner, const gv_expression *test, gv_slot rel, gv_names *types) {
    if (test->kind == GV_EXPRESSION_OR) {
        GV_EACH (alternative, test->arguments) {
            GV_TRY(list_types(planner, *alternative, rel, types));
        }
        return GV_OK;
    }
    gv_expression *const *arguments = test->arguments.items;
    if (test->kind == GV_EXPRESSION_HAS_LABEL && gv_expression_variable(arguments[0]) == rel) {
        gv_value name = gv_text(gv_string_of(test->name));
        return add_type(planner, &name, types);
    }
    bool is_equality = test->kind == GV_EXPRESSION_COMPARE && test->comparison == GV_EQUAL;
    if (!(is_equality || gv_expression_calls(test, "IN")) || arguments[0]->kind != GV_EXPRESSION_GRAPH_CALL ||
        arguments[0]->graph_function != GV_GRAPH_TYPE ||
        gv_expression_variable(arguments[0]->arguments.items[0]) != rel ||
        arguments[1]->kind != GV_EXPRESSION_LITERAL ||
        !(is_equality || arguments[1]->value.kind == GV_LIST)) {
        return GV_STOP;
    }
    gv_list names = is_equality ? (gv_list){&arguments[1]->value, 1} : arguments[1]->value.list;
    for (uint32_t i = 0; i < names.count; i++) {
        GV_TRY(names.items[i].kind == GV_STRING ? add_type(planner, &names.items[i], types) : GV_STOP);
    }
    return GV_OK;
}

/* A relationship without types is given those that a condition allows. The condition stays. */
static gv_status narrow_types(gv_planner *planner, const gv_clause *match, const gv_expression *condition) {
    GV_EACH (path, match->pattern) {
        GV_EACH (rel, path->rels) {
            gv_names types = {0};
            bool is_open = rel->types.count == 0 && !rel->repetition;
            gv_status status = is_open ? list_types(planner, condition, rel->slot, &types) : GV_STOP;
            GV_TRY(status == GV_STOP ? GV_OK : status);
            rel->types = status == GV_OK ? types : rel->types;
        }
    }
    return GV_OK;
}

gv_status gv_rewrite_conditions(gv_planner *planner, gv_clause *match) {
    gv_expressions conditions = {0};
    GV_TRY(gv_expression_conjuncts(planner->arena, match->where, &conditions));
    match->where = NULL;
    GV_EACH (condition, conditions) {
        GV_TRY(narrow_types(planner, match, *condition));
        gv_slots uses = {0};
        if ((*condition)->kind == GV_EXPRESSION_OR) {
            GV_TRY(list_own_slots(planner, match, *condition, &uses));
            GV_TRY(gather_equalities(planner, match, condition));
        }
        for (uint32_t i = 0; uses.count > 1 && i < GV_MIN(uses.count, SLOTS_CONSIDERED); i++) {
            GV_TRY(add_implied(planner, match, *condition, uses.items[i]));
        }
        GV_TRY(gv_clause_add_condition(planner, match, *condition));
    }
    return GV_OK;
}
