/* Expressions. The parser builds the tree and the binder rewrites it in place; what is described here is its
 * bound form, in which every name is resolved and shorthand is spelt out. */
#pragma once

#include "value/compare.h"
#include "value/function/function.h"

/* A variable's number within its statement. Each is bound in exactly one place, so scopes never matter again.
 */
typedef uint32_t gv_slot;
#define GV_NO_SLOT UINT32_MAX

typedef struct gv_expression gv_expression;
typedef GV_ARRAY(gv_expression *) gv_expressions;
typedef GV_ARRAY(const char *) gv_names;
typedef GV_ARRAY(gv_slot) gv_slots;

/* The comments list the arguments, then the other fields used. */
typedef enum gv_expression_kind {
    GV_EXPRESSION_LITERAL,    /* value; lists and maps of literals are folded into one */
    GV_EXPRESSION_PARAMETER,  /* index, in the statement's parameters; name */
    GV_EXPRESSION_VARIABLE,   /* slot; name */
    GV_EXPRESSION_PROPERTY,   /* (entity, map or temporal value) name */
    GV_EXPRESSION_HAS_LABEL,  /* (node or relationship) name; `n:A|B` and `n:A:B` become OR and AND */
    GV_EXPRESSION_AND,        /* (two or more) */
    GV_EXPRESSION_OR,         /* (two or more) */
    GV_EXPRESSION_XOR,        /* (two or more) */
    GV_EXPRESSION_NOT,        /* (one) */
    GV_EXPRESSION_IS_NULL,    /* (one); IS NOT NULL is NOT of this */
    GV_EXPRESSION_COMPARE,    /* (two) comparison; a chain becomes AND */
    GV_EXPRESSION_CALL,       /* (any) function; operators too. "[]" may be given an entity */
    GV_EXPRESSION_GRAPH_CALL, /* (one) graph_function */
    GV_EXPRESSION_CAST,       /* (one) type */
    GV_EXPRESSION_CASE,       /* (condition, result, ..., otherwise); the simple form is spelt out with = */
    GV_EXPRESSION_COALESCE,   /* (one or more) */
    GV_EXPRESSION_LIST,       /* (items) */
    GV_EXPRESSION_MAP,        /* (values) keys */
    GV_EXPRESSION_MAP_PROJECTION, /* (subject, values...) keys, of which "" stands for .* and has the subject
                                     as value */
    GV_EXPRESSION_COMPREHENSION,  /* (list, condition, result) slot; the parts left out are true and the item
                                   */
    GV_EXPRESSION_QUANTIFIER,     /* (list, condition) slot, quantifier */
    GV_EXPRESSION_REDUCE,         /* (list, initial, step) slot, accumulator */
    GV_EXPRESSION_PATH,           /* (first node, then for each step its relationship or list of them) */
    GV_EXPRESSION_SUBQUERY,       /* subquery; also pattern predicates and pattern comprehensions */
    GV_EXPRESSION_AGGREGATE,      /* (none for count(*), else one or two) aggregate; only in a projection's
                                     aggregates */
    /* Syntax that only the binder sees. To it a VARIABLE has no slot, a CALL names any kind of function, and
     * what binds variables lists their names in `keys`. */
    GV_EXPRESSION_SYNTAX,
} gv_expression_kind;

typedef enum gv_syntax {
    GV_SYNTAX_ARITHMETIC,  /* (two or more) with an operator in `keys` between each two */
    GV_SYNTAX_COMPARISONS, /* the same */
    GV_SYNTAX_LABELS, /* (subject, test) where the test's HAS_LABEL leaves have no argument; no name is % */
    GV_SYNTAX_SIMPLE_CASE, /* (subject, list of candidates, result, ..., otherwise) */
    GV_SYNTAX_PATTERN,     /* (an EXISTS subquery) */
} gv_syntax;

typedef enum gv_graph_function {
    GV_GRAPH_ID,
    GV_GRAPH_ELEMENT_ID,
    GV_GRAPH_LABELS,
    GV_GRAPH_TYPE,
    GV_GRAPH_KEYS,       /* Also of a map. */
    GV_GRAPH_PROPERTIES, /* Also of a map. */
    GV_GRAPH_START_NODE,
    GV_GRAPH_END_NODE,
    GV_GRAPH_RECORD, /* Any value, with the entities in it turned into maps with roles. Queries cannot name
                        it. */
} gv_graph_function;

typedef enum gv_quantifier {
    GV_QUANTIFIER_ALL,
    GV_QUANTIFIER_ANY,
    GV_QUANTIFIER_NONE,
    GV_QUANTIFIER_SINGLE
} gv_quantifier;

typedef enum gv_aggregate_kind {
    GV_AGGREGATE_COUNT,
    GV_AGGREGATE_SUM,
    GV_AGGREGATE_AVG,
    GV_AGGREGATE_MIN,
    GV_AGGREGATE_MAX,
    GV_AGGREGATE_COLLECT,
    GV_AGGREGATE_STDEV,
    GV_AGGREGATE_STDEVP,
    GV_AGGREGATE_PERCENTILE_CONT,
    GV_AGGREGATE_PERCENTILE_DISC,
} gv_aggregate_kind;

typedef enum gv_subquery_kind {
    GV_SUBQUERY_EXISTS,
    GV_SUBQUERY_COUNT,
    GV_SUBQUERY_COLLECT, /* The values of its one column, nulls too. */
} gv_subquery_kind;

typedef struct gv_subquery {
    gv_subquery_kind kind;
    struct gv_query *query; /* Uses outer variables by their own slots. */
    const char *text;       /* As written. With `captures`, it tells whether two are the same. */
    gv_slots captures;      /* Each mention of an outer variable, in order. */
    /* Set by the planner. */
    gv_slots outer; /* The outer variables that it uses. */
    const struct gv_plan *plan;
} gv_subquery;

struct gv_expression {
    gv_expression_kind kind;
    uint32_t position;
    gv_kinds kinds;      /* What it may be, besides null. */
    gv_kinds item_kinds; /* The same for its items, if it is a list. */
    gv_expressions arguments;
    const char *name;
    gv_slot slot;
    uint32_t hash; /* The binder's; 0 until it is needed. */
    /* The planner's. */
    bool is_fixed;    /* This variable or subquery has one value for all rows of a run. */
    bool is_recalled; /* This variable's value is remembered by the run, and needs no column. */
    union {
        gv_value value;
        uint32_t index;
        gv_comparison comparison;
        const gv_function *function;
        gv_graph_function graph_function;
        const gv_type *type;
        gv_names keys;
        gv_quantifier quantifier;
        gv_slot accumulator;
        gv_subquery *subquery;
        struct {
            gv_aggregate_kind kind;
            bool distinct;
        } aggregate;
        struct {
            gv_names names; /* Shares its place with `keys`. */
            gv_syntax syntax;
            gv_quantifier quantifier;
            bool distinct;
        } parsed;
    };
};

/* A new expression with these arguments and kinds of GV_ALL_KINDS. NULL if memory is refused or an argument
 * is NULL. */
gv_expression *gv_expression_make(gv_arena *arena, gv_expression_kind kind, uint32_t position, uint32_t count,
                                  gv_expression *const *arguments);
/* The same for a call of a graph function, at its argument's position. */
gv_expression *gv_expression_graph_call(gv_arena *arena, gv_graph_function function, gv_expression *argument);
/* A copy with its own list of the same arguments. NULL if memory is refused. */
gv_expression *gv_expression_copy(gv_arena *arena, const gv_expression *expression);

/* Whether it binds `slot` for its arguments after the first. */
static inline bool gv_expression_iterates(const gv_expression *expression) {
    return expression->kind == GV_EXPRESSION_COMPREHENSION || expression->kind == GV_EXPRESSION_QUANTIFIER ||
           expression->kind == GV_EXPRESSION_REDUCE;
}

/* As queries spell them; NULL past the last that a query can name. */
const char *gv_aggregate_name(unsigned kind);
const char *gv_graph_function_name(unsigned function);
const char *gv_quantifier_name(unsigned quantifier);
const char *gv_comparison_name(gv_comparison comparison);

/* Whether two bound expressions are the same but for their positions and the slots that they bind themselves.
 */
bool gv_expression_equal(const gv_expression *a, const gv_expression *b);
/* As Cypher, for plans. Variables go by their `name`; a subquery is abbreviated. */
void gv_expression_format(gv_buffer *text, const gv_expression *expression);
