/* Making and comparing expressions, and the names of their parts. */
#include "cypher/expression.h"

gv_expression *gv_expression_make(gv_arena *arena, gv_expression_kind kind, uint32_t position, uint32_t count,
                                  gv_expression *const *arguments) {
    for (uint32_t i = 0; i < count; i++) {
        if (!arguments[i]) {
            return NULL;
        }
    }
    gv_expression *expression = gv_arena_new(arena, gv_expression);
    if (!expression) {
        return NULL;
    }
    expression->kind = kind;
    expression->position = position;
    expression->kinds = GV_ALL_KINDS;
    expression->item_kinds = GV_ALL_KINDS;
    expression->slot = GV_NO_SLOT;
    if (count == 0) {
        return expression;
    }
    expression->arguments =
        (gv_expressions){gv_arena_copy(arena, arguments, count * sizeof *arguments), count, count};
    return expression->arguments.items ? expression : NULL;
}

gv_expression *gv_expression_graph_call(gv_arena *arena, gv_graph_function function,
                                        gv_expression *argument) {
    gv_expression *call =
        argument ? gv_expression_make(arena, GV_EXPRESSION_GRAPH_CALL, argument->position, 1, &argument)
                 : NULL;
    if (call) {
        call->graph_function = function;
    }
    return call;
}

gv_expression *gv_expression_copy(gv_arena *arena, const gv_expression *expression) {
    gv_expression *copy = gv_expression_make(arena, expression->kind, expression->position,
                                             expression->arguments.count, expression->arguments.items);
    if (copy) {
        gv_expressions arguments = copy->arguments;
        *copy = *expression;
        copy->arguments = arguments;
        copy->hash = 0;
    }
    return copy;
}

const char *gv_aggregate_name(unsigned kind) {
    static const char *const names[] = {
        [GV_AGGREGATE_COUNT] = "count",
        [GV_AGGREGATE_SUM] = "sum",
        [GV_AGGREGATE_AVG] = "avg",
        [GV_AGGREGATE_MIN] = "min",
        [GV_AGGREGATE_MAX] = "max",
        [GV_AGGREGATE_COLLECT] = "collect",
        [GV_AGGREGATE_STDEV] = "stDev",
        [GV_AGGREGATE_STDEVP] = "stDevP",
        [GV_AGGREGATE_PERCENTILE_CONT] = "percentileCont",
        [GV_AGGREGATE_PERCENTILE_DISC] = "percentileDisc",
    };
    return kind < GV_COUNT_OF(names) ? names[kind] : NULL;
}

const char *gv_graph_function_name(unsigned function) {
    static const char *const names[] = {
        [GV_GRAPH_ID] = "id",
        [GV_GRAPH_ELEMENT_ID] = "elementId",
        [GV_GRAPH_LABELS] = "labels",
        [GV_GRAPH_TYPE] = "type",
        [GV_GRAPH_KEYS] = "keys",
        [GV_GRAPH_PROPERTIES] = "properties",
        [GV_GRAPH_START_NODE] = "startNode",
        [GV_GRAPH_END_NODE] = "endNode",
    };
    return function < GV_COUNT_OF(names) ? names[function] : NULL;
}

const char *gv_quantifier_name(unsigned quantifier) {
    static const char *const names[] = {[GV_QUANTIFIER_ALL] = "all",
                                        [GV_QUANTIFIER_ANY] = "any",
                                        [GV_QUANTIFIER_NONE] = "none",
                                        [GV_QUANTIFIER_SINGLE] = "single"};
    return quantifier < GV_COUNT_OF(names) ? names[quantifier] : NULL;
}

const char *gv_comparison_name(gv_comparison comparison) {
    static const char *const names[] = {
        [GV_EQUAL] = "=",       [GV_NOT_EQUAL] = "<>", [GV_LESS] = "<",
        [GV_LESS_EQUAL] = "<=", [GV_GREATER] = ">",    [GV_GREATER_EQUAL] = ">="};
    return names[comparison];
}

/* The pairs of expressions, around those being compared, that bind slots. */
typedef struct enclosing {
    const gv_expression *a;
    const gv_expression *b;
    const struct enclosing *outer;
} enclosing;

static bool same_slot(gv_slot a, gv_slot b, const enclosing *pair) {
    for (; pair && a != b; pair = pair->outer) {
        bool reduces = pair->a->kind == GV_EXPRESSION_REDUCE;
        if ((a == pair->a->slot && b == pair->b->slot) ||
            (reduces && a == pair->a->accumulator && b == pair->b->accumulator)) {
            return true;
        }
    }
    return a == b;
}

/* Stricter than equivalence: 1 is not 1.0, and the order of a map's keys counts. */
static bool same_value(const gv_value *a, const gv_value *b) {
    if (a->kind != b->kind || a->scale != b->scale || !gv_value_equivalent(a, b)) {
        return false;
    }
    for (uint32_t i = 0; a->kind == GV_LIST && i < a->list.count; i++) {
        if (!same_value(&a->list.items[i], &b->list.items[i])) {
            return false;
        }
    }
    for (uint32_t i = 0; a->kind == GV_MAP && i < a->map.count; i++) {
        if (!gv_string_equal(&a->map.entries[i].key, &b->map.entries[i].key) ||
            !same_value(&a->map.entries[i].value, &b->map.entries[i].value)) {
            return false;
        }
    }
    return a->kind != GV_FLOAT || a->integer == b->integer;
}

static bool same_keys(const gv_names *a, const gv_names *b) {
    for (uint32_t i = 0; i < a->count; i++) {
        if (strcmp(a->items[i], b->items[i]) != 0) {
            return false;
        }
    }
    return true;
}

static bool same_subquery(const gv_subquery *a, const gv_subquery *b, const enclosing *pair) {
    if (a == b) {
        return true;
    }
    if (!a->text || !b->text || a->kind != b->kind || a->captures.count != b->captures.count ||
        strcmp(a->text, b->text) != 0) {
        return false;
    }
    for (uint32_t i = 0; i < a->captures.count; i++) {
        if (!same_slot(a->captures.items[i], b->captures.items[i], pair)) {
            return false;
        }
    }
    return true;
}

/* All but the arguments, of two expressions of one kind. */
static bool same_fields(const gv_expression *a, const gv_expression *b, const enclosing *pair) {
    switch (a->kind) {
    case GV_EXPRESSION_LITERAL:
        return same_value(&a->value, &b->value);
    case GV_EXPRESSION_PARAMETER:
        return a->index == b->index;
    case GV_EXPRESSION_VARIABLE:
        return same_slot(a->slot, b->slot, pair);
    case GV_EXPRESSION_PROPERTY:
    case GV_EXPRESSION_HAS_LABEL:
        return strcmp(a->name, b->name) == 0;
    case GV_EXPRESSION_COMPARE:
        return a->comparison == b->comparison;
    case GV_EXPRESSION_CALL:
        return a->function == b->function;
    case GV_EXPRESSION_GRAPH_CALL:
        return a->graph_function == b->graph_function;
    case GV_EXPRESSION_CAST:
        return gv_type_equal(a->type, b->type);
    case GV_EXPRESSION_MAP:
    case GV_EXPRESSION_MAP_PROJECTION:
        return same_keys(&a->keys, &b->keys);
    case GV_EXPRESSION_QUANTIFIER:
        return a->quantifier == b->quantifier;
    case GV_EXPRESSION_SUBQUERY:
        return same_subquery(a->subquery, b->subquery, pair);
    case GV_EXPRESSION_AGGREGATE:
        return a->aggregate.kind == b->aggregate.kind && a->aggregate.distinct == b->aggregate.distinct;
    default:
        return true;
    }
}

static bool same(const gv_expression *a, const gv_expression *b, const enclosing *outer) {
    if (a->kind != b->kind || a->arguments.count != b->arguments.count || !same_fields(a, b, outer)) {
        return false;
    }
    const enclosing pair = {a, b, outer};
    for (uint32_t i = 0; i < a->arguments.count; i++) {
        if (!same(a->arguments.items[i], b->arguments.items[i], gv_expression_iterates(a) ? &pair : outer)) {
            return false;
        }
    }
    return true;
}

bool gv_expression_equal(const gv_expression *a, const gv_expression *b) {
    return a == b || same(a, b, NULL);
}
