/* Bound expressions as Cypher, for plans. An operand that is itself an operation is put in parentheses,
 * unless it plainly binds tighter. */
#include "cypher/expression.h"
#include "value/text.h"

typedef enum tightness {
    LOGICAL,
    NEGATION,
    PREDICATE,
    ARITHMETIC,
    ATOM
} tightness;

/* An operator's name is in capitals or is a symbol; a function's starts with a small letter. */
static bool is_infix(const gv_expression *call) {
    char first = call->function->name[0];
    return call->arguments.count == 2 && first != '[' && (first < 'a' || first > 'z');
}

static tightness tightness_of(const gv_expression *expression) {
    switch (expression->kind) {
    case GV_EXPRESSION_AND:
    case GV_EXPRESSION_OR:
    case GV_EXPRESSION_XOR:
        return LOGICAL;
    case GV_EXPRESSION_NOT:
        return NEGATION;
    case GV_EXPRESSION_IS_NULL:
    case GV_EXPRESSION_COMPARE:
        return PREDICATE;
    case GV_EXPRESSION_CALL:
        return !is_infix(expression) ? ATOM : expression->function->name[1] ? PREDICATE : ARITHMETIC;
    default:
        return ATOM;
    }
}

static void format_operand(gv_buffer *text, const gv_expression *operand, tightness around) {
    bool enclosed = tightness_of(operand) <= around;
    gv_buffer_append_text(text, enclosed ? "(" : "");
    gv_expression_format(text, operand);
    gv_buffer_append_text(text, enclosed ? ")" : "");
}

static void format_infix(gv_buffer *text, const gv_expression *expression, const char *symbol) {
    for (uint32_t i = 0; i < expression->arguments.count; i++) {
        if (i > 0) {
            gv_buffer_printf(text, " %s ", symbol);
        }
        format_operand(text, expression->arguments.items[i], tightness_of(expression));
    }
}

static void format_argument(gv_buffer *text, const char *before, const gv_expression *expression,
                            uint32_t index) {
    gv_buffer_append_text(text, before);
    gv_expression_format(text, expression->arguments.items[index]);
}

static void format_list(gv_buffer *text, const char *opener, const gv_expression *expression,
                        const char *closer) {
    gv_buffer_append_text(text, opener);
    for (uint32_t i = 0; i < expression->arguments.count; i++) {
        format_argument(text, i > 0 ? ", " : "", expression, i);
    }
    gv_buffer_append_text(text, closer);
}

static void format_function(gv_buffer *text, const char *name, const gv_expression *call) {
    gv_buffer_append_text(text, name);
    format_list(text, "(", call, ")");
}

static void format_call(gv_buffer *text, const gv_expression *call) {
    static const char unary[] = "unary ";
    const char *name = call->function->name;
    if (is_infix(call)) {
        format_infix(text, call, name);
    } else if (name[0] == '[') {
        format_operand(text, call->arguments.items[0], ARITHMETIC);
        for (uint32_t i = 1; i < call->arguments.count; i++) {
            format_argument(text, i == 1 ? "[" : "..", call, i);
        }
        gv_buffer_append_text(text, "]");
    } else if (strncmp(name, unary, strlen(unary)) == 0) {
        gv_buffer_append_text(text, name + strlen(unary));
        format_operand(text, call->arguments.items[0], ARITHMETIC);
    } else {
        format_function(text, name, call);
    }
}

static void format_case(gv_buffer *text, const gv_expression *choice) {
    uint32_t last = choice->arguments.count - 1;
    gv_buffer_append_text(text, "CASE");
    for (uint32_t i = 0; i <= last; i++) {
        format_argument(text, i == last ? " ELSE " : i % 2 == 0 ? " WHEN " : " THEN ", choice, i);
    }
    gv_buffer_append_text(text, " END");
}

static void format_map(gv_buffer *text, const gv_expression *map) {
    uint32_t first = map->arguments.count - map->keys.count;
    if (first > 0) {
        format_argument(text, "", map, 0);
    }
    gv_buffer_append_text(text, "{");
    for (uint32_t i = 0; i < map->keys.count; i++) {
        gv_buffer_printf(text, "%s%s", i > 0 ? ", " : "", map->keys.items[i]);
        if (first > 0 && map->keys.items[i][0] == '\0') {
            gv_buffer_append_text(text, ".*");
        } else {
            format_argument(text, ": ", map, first + i);
        }
    }
    gv_buffer_append_text(text, "}");
}

/* The name by which the expression mentions a slot, or NULL. */
static const char *name_in(const gv_expression *expression, gv_slot slot) {
    const char *name =
        expression->kind == GV_EXPRESSION_VARIABLE && expression->slot == slot ? expression->name : NULL;
    for (uint32_t i = 0; !name && i < expression->arguments.count; i++) {
        name = name_in(expression->arguments.items[i], slot);
    }
    return name;
}

static void format_iteration(gv_buffer *text, const gv_expression *loop) {
    if (loop->kind == GV_EXPRESSION_REDUCE) {
        const char *accumulator = name_in(loop, loop->accumulator);
        gv_buffer_printf(text, "reduce(%s", accumulator ? accumulator : "_");
        format_argument(text, " = ", loop, 1);
        gv_buffer_append_text(text, ", ");
    } else if (loop->kind == GV_EXPRESSION_QUANTIFIER) {
        gv_buffer_printf(text, "%s(", gv_quantifier_name(loop->quantifier));
    } else {
        gv_buffer_append_text(text, "[");
    }
    gv_buffer_append_text(text, loop->name ? loop->name : "_");
    format_argument(text, " IN ", loop, 0);
    if (loop->kind != GV_EXPRESSION_REDUCE) {
        format_argument(text, " WHERE ", loop, 1);
    }
    if (loop->kind != GV_EXPRESSION_QUANTIFIER) {
        format_argument(text, " | ", loop, 2);
    }
    gv_buffer_append_text(text, loop->kind == GV_EXPRESSION_COMPREHENSION ? "]" : ")");
}

static void format_aggregate(gv_buffer *text, const gv_expression *call) {
    gv_buffer_append_text(text, gv_aggregate_name(call->aggregate.kind));
    format_list(text, call->aggregate.distinct ? "(DISTINCT " : "(", call,
                call->arguments.count > 0 ? ")" : "*)");
}

/* The function that queries cannot name shows only its argument. */
static void format_graph_call(gv_buffer *text, const gv_expression *call) {
    const char *name = gv_graph_function_name(call->graph_function);
    if (name) {
        format_function(text, name, call);
    } else {
        format_argument(text, "", call, 0);
    }
}

static void format_cast(gv_buffer *text, const gv_expression *cast) {
    format_list(text, "CAST(", cast, " AS ");
    gv_type_format(text, cast->type);
    gv_buffer_append_text(text, ")");
}

void gv_expression_format(gv_buffer *text, const gv_expression *expression) {
    static const char *const subqueries[] = {
        [GV_SUBQUERY_EXISTS] = "EXISTS", [GV_SUBQUERY_COUNT] = "COUNT", [GV_SUBQUERY_COLLECT] = "COLLECT"};
    gv_expression_kind kind = expression->kind;
    switch (kind) {
    case GV_EXPRESSION_LITERAL:
        gv_value_format_literal(text, &expression->value);
        break;
    case GV_EXPRESSION_PARAMETER:
    case GV_EXPRESSION_VARIABLE:
        gv_buffer_printf(text, "%s%s", kind == GV_EXPRESSION_PARAMETER ? "$" : "",
                         expression->name ? expression->name : "_");
        break;
    case GV_EXPRESSION_PROPERTY:
    case GV_EXPRESSION_HAS_LABEL:
        format_operand(text, expression->arguments.items[0], ARITHMETIC);
        gv_buffer_printf(text, "%c%s", kind == GV_EXPRESSION_PROPERTY ? '.' : ':', expression->name);
        break;
    case GV_EXPRESSION_AND:
    case GV_EXPRESSION_OR:
    case GV_EXPRESSION_XOR:
        format_infix(text, expression,
                     kind == GV_EXPRESSION_AND  ? "AND"
                     : kind == GV_EXPRESSION_OR ? "OR"
                                                : "XOR");
        break;
    case GV_EXPRESSION_NOT:
        gv_buffer_append_text(text, "NOT ");
        format_operand(text, expression->arguments.items[0], LOGICAL);
        break;
    case GV_EXPRESSION_IS_NULL:
        format_infix(text, expression, "");
        gv_buffer_append_text(text, " IS NULL");
        break;
    case GV_EXPRESSION_COMPARE:
        format_infix(text, expression, gv_comparison_name(expression->comparison));
        break;
    case GV_EXPRESSION_CALL:
        format_call(text, expression);
        break;
    case GV_EXPRESSION_GRAPH_CALL:
        format_graph_call(text, expression);
        break;
    case GV_EXPRESSION_CAST:
        format_cast(text, expression);
        break;
    case GV_EXPRESSION_CASE:
        format_case(text, expression);
        break;
    case GV_EXPRESSION_COALESCE:
    case GV_EXPRESSION_PATH:
        format_function(text, kind == GV_EXPRESSION_PATH ? "path" : "coalesce", expression);
        break;
    case GV_EXPRESSION_MAP:
    case GV_EXPRESSION_MAP_PROJECTION:
        format_map(text, expression);
        break;
    case GV_EXPRESSION_COMPREHENSION:
    case GV_EXPRESSION_QUANTIFIER:
    case GV_EXPRESSION_REDUCE:
        format_iteration(text, expression);
        break;
    case GV_EXPRESSION_SUBQUERY:
        gv_buffer_printf(text, "%s { ... }", subqueries[expression->subquery->kind]);
        break;
    case GV_EXPRESSION_AGGREGATE:
        format_aggregate(text, expression);
        break;
    default:
        format_list(text, "[", expression, "]");
    }
}
