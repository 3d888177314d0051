/* Statements, clauses and patterns, in their bound form. */
#pragma once

#include "cypher/expression.h"
#include "format/source.h"
#include "storage/definition.h"

typedef struct gv_query gv_query;
typedef GV_ARRAY(struct gv_clause *) gv_clauses;

typedef struct gv_node_pattern {
    const char *name; /* NULL if anonymous. */
    gv_slot slot;     /* Anonymous ones have one too. */
    uint32_t position;
    gv_names labels; /* It has all of these. Other label expressions are in the clause's `where`. */
    /* A map. When matching, the binder also adds its entries to the clause's `where` as equalities. */
    gv_expression *properties;
    bool is_new; /* This is where the slot is bound. */
    /* As parsed; the binder moves these elsewhere. */
    gv_expression *label_test;
    gv_expression *where;
} gv_node_pattern;

typedef enum gv_arrow {
    GV_ARROW_RIGHT,
    GV_ARROW_LEFT,
    GV_ARROW_EITHER
} gv_arrow;

typedef enum gv_path_mode {
    GV_PATH_TRAIL, /* Cypher's own: no relationship twice. */
    GV_PATH_ACYCLIC,
    GV_PATH_SHORTEST,
    GV_PATH_ALL_SHORTEST,
    GV_PATH_CHEAPEST,
    GV_PATH_ALL_CHEAPEST,
} gv_path_mode;

#define GV_UNBOUNDED UINT32_MAX

/* The `*` of a variable-length relationship. shortestPath() and allShortestPaths() set its mode. */
typedef struct gv_repetition {
    gv_path_mode mode;
    uint32_t least;
    uint32_t most;
    /* Conditions on each relationship, in `rel`, and on each node between the ends, in `node`; NULL for none.
     * They come from `(r, n | WHERE ...)` and the property map, and may use variables of earlier clauses. */
    gv_slot rel;
    gv_slot node;
    gv_expression *condition;
    gv_expression *weight; /* Of `rel`, for the cheapest modes. */
    /* Bound to the sum of the weights, which is what cost(e) becomes. Without weights the planner may set it,
     * to be given the length. */
    gv_slot cost;
    /* As parsed. */
    const char *rel_name;
    const char *node_name;
    const char *weight_name;
} gv_repetition;

/* Cheapest paths too. `repetition` may be NULL. */
static inline bool gv_repetition_is_shortest(const gv_repetition *repetition) {
    return repetition && repetition->mode >= GV_PATH_SHORTEST;
}

typedef struct gv_rel_pattern {
    const char *name;
    gv_slot slot; /* With a repetition, a list of relationships from left to right. */
    uint32_t position;
    gv_names types; /* It has one of these, which are distinct; any if there are none. */
    gv_expression *properties;
    gv_arrow arrow;
    gv_repetition *repetition;
    bool is_new;
    /* As parsed; the binder moves these elsewhere. */
    gv_expression *label_test;
    gv_expression *where;
} gv_rel_pattern;

typedef struct gv_path_pattern {
    const char *name;
    gv_slot slot;        /* GV_NO_SLOT if the path is not named. */
    gv_expression *path; /* What the slot is bound to. */
    GV_ARRAY(gv_node_pattern) nodes;
    GV_ARRAY(gv_rel_pattern) rels; /* rels[i] joins nodes[i] and nodes[i + 1]. */
} gv_path_pattern;

typedef GV_ARRAY(gv_path_pattern) gv_pattern;

typedef struct gv_item {
    gv_expression *expression;
    const char *name; /* The alias, or the text in the query. */
    gv_slot slot; /* A bare variable keeps its own slot, even under another name; all else gets a new one. */
    bool aliased;
} gv_item;

typedef GV_ARRAY(gv_item) gv_items;

typedef struct gv_sort_key {
    gv_expression *expression;
    bool descending;
} gv_sort_key;

typedef GV_ARRAY(gv_sort_key) gv_sort_keys;

/* WITH or RETURN, with `*` spelt out. Its parts apply in the order of the fields, and then the clause's
 * `where`. */
typedef struct gv_projection {
    /* If there are aggregates, the rows are grouped, and only the slots of `keys` and `aggregates` survive.
     */
    gv_items keys;
    gv_items aggregates;
    gv_items items;
    bool distinct; /* On the items, and only their slots survive. */
    gv_sort_keys order;
    gv_expression *skip;
    gv_expression *limit;
    bool star; /* As parsed: the items follow a `*`. */
} gv_projection;

typedef enum gv_change_kind {
    GV_SET_PROPERTY,       /* target.name = value; REMOVE sets null */
    GV_REPLACE_PROPERTIES, /* target = value */
    GV_ADD_PROPERTIES,     /* target += value */
    GV_ADD_LABEL,
    GV_REMOVE_LABEL,
} gv_change_kind;

typedef struct gv_change {
    gv_change_kind kind;
    gv_expression *target;
    const char *name;
    gv_expression *value;
} gv_change;

typedef GV_ARRAY(gv_change) gv_changes;

/* `name = value`, where the value is made of literals and parameters. */
typedef struct gv_option_expression {
    const char *name;
    gv_expression *value;
} gv_option_expression;

/* Where data is read from or written to. */
typedef struct gv_location {
    gv_expression *where; /* A string, a list of them, or a parameter, which may also hold a stream. */
    GV_ARRAY(gv_option_expression) options;
    gv_schema expected; /* From LOAD WITH HEADERS: what to parse text as. Usually empty. */
} gv_location;

typedef struct gv_procedure {
    const char *name;
    gv_schema inputs;
    uint32_t required_inputs; /* Those after them are null if left out. */
    gv_schema outputs;
    /* Emits the rows for one set of arguments. Called from one thread at a time. */
    gv_status (*call)(const struct gv_procedure *procedure, gv_context *context, gv_graph *graph,
                      const gv_value *arguments, gv_emit emit, void *emit_state);
    void *state;
    bool yields_every_node; /* About; for estimates. */
} gv_procedure;

/* The comments list the fields used. */
typedef enum gv_clause_kind {
    GV_CLAUSE_MATCH,     /* pattern, where, optional */
    GV_CLAUSE_UNWIND,    /* list, slot */
    GV_CLAUSE_PROJECT,   /* projection, where */
    GV_CLAUSE_LOAD,      /* location, source, columns (a slot for each of the source's), where */
    GV_CLAUSE_PROCEDURE, /* procedure, arguments, columns (a slot for each output, yielded or not), where,
                            optional */
    GV_CLAUSE_SUBQUERY,  /* query, whose columns join the row; optional */
    GV_CLAUSE_CREATE,    /* pattern */
    GV_CLAUSE_MERGE,   /* pattern, where (its property maps, as for MATCH), changes (ON CREATE), match_changes
                        */
    GV_CLAUSE_SET,     /* changes; also REMOVE */
    GV_CLAUSE_DELETE,  /* arguments, detach */
    GV_CLAUSE_FOREACH, /* list, slot, query */
} gv_clause_kind;

typedef struct gv_clause {
    gv_clause_kind kind;
    uint32_t position;
    gv_pattern pattern;
    gv_expression *where;
    bool optional;
    bool detach;
    gv_expression *list;
    gv_slot slot;
    gv_projection projection;
    gv_location location;
    gv_source *source;
    gv_slots columns;
    const gv_procedure *procedure;
    gv_expressions arguments;
    gv_query *query; /* Uses outer variables by their own slots. */
    gv_changes changes;
    gv_changes match_changes;
    /* As parsed. */
    const char *name;     /* Of the procedure, or of the variable of UNWIND, FOREACH or LOAD CSV. */
    bool returns;         /* RETURN, not WITH. */
    bool has_parentheses; /* After a procedure's name, or around a subquery's imports. */
    bool has_yield;       /* What is yielded or imported is in `projection`. */
} gv_clause;

static inline bool gv_clause_updates(const gv_clause *clause) {
    return clause->kind >= GV_CLAUSE_CREATE;
}

typedef struct gv_branch {
    gv_clauses clauses;
    gv_slots columns; /* What it returns, in the order of the query's columns. */
} gv_branch;

struct gv_query {
    GV_ARRAY(gv_branch) branches; /* More than one for UNION. */
    bool distinct;                /* UNION without ALL. */
    gv_names names;               /* Of its columns; none if it does not end in RETURN. */
    gv_slots columns;             /* The branch's own if there is one branch; new slots for a UNION. */
    bool writes;
    bool is_volatile; /* It calls a volatile function or a procedure, so two runs may differ. */
};

typedef enum gv_statement_kind {
    GV_STATEMENT_QUERY,     /* query; a lone CALL and SHOW too, which call procedures */
    GV_STATEMENT_COPY_FROM, /* table, location; with a query as the source, only the location's options */
    GV_STATEMENT_COPY_TO,   /* query, location */
    GV_STATEMENT_DEFINE,    /* definition */
    GV_STATEMENT_EXTENSION, /* table: the name after INSTALL or LOAD */
    GV_STATEMENT_BEGIN,     /* read_only */
    GV_STATEMENT_COMMIT,
    GV_STATEMENT_ROLLBACK,
    GV_STATEMENT_CHECKPOINT,
    GV_STATEMENT_BACKUP, /* location, as for all that follow */
    GV_STATEMENT_MOUNT,
    GV_STATEMENT_UNMOUNT,
    GV_STATEMENT_IMPORT,
    GV_STATEMENT_EXPORT,
} gv_statement_kind;

typedef enum gv_statement_mode {
    GV_RUN,
    GV_EXPLAIN,
    GV_PROFILE
} gv_statement_mode;

typedef struct gv_variable {
    const char *name; /* Made up for an anonymous one. */
    gv_kinds kinds;
} gv_variable;

typedef struct gv_statement {
    gv_statement_kind kind;
    gv_statement_mode mode;
    gv_query *query;
    const char *table;
    gv_location location;
    gv_definition definition;
    gv_expressions defaults; /* As parsed: for each of the definition's columns, its DEFAULT or NULL. */
    bool read_only;
    bool writes;                     /* It needs a write transaction. Known after parsing. */
    gv_names parameters;             /* Known after parsing. */
    GV_ARRAY(gv_variable) variables; /* By slot. */
} gv_statement;

/* Past these a statement is refused with a LimitError. */
enum {
    GV_QUERY_LENGTH_LIMIT = 64 << 20, /* Bytes. */
    GV_QUERY_NESTING_LIMIT = 500,     /* Brackets, operators and subqueries inside one another. */
    GV_QUERY_CLAUSE_LIMIT = 100000,
    /* What passes over a bound statement may rely on: expressions, through subqueries, are about this deep at
     * most. A long run of operators is bound as a loop. */
    GV_EXPRESSION_DEPTH_LIMIT = 1000,
};

/* Parses one statement, which may end in a semicolon. The tree lives in `arena` and does not borrow `text`.
 */
gv_status gv_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                   gv_statement **statement);

/* The length of the first statement in a script, with its semicolon; 0 if no semicolon ends one. */
size_t gv_statement_length(const char *text, size_t length);
/* Whether text holds nothing but white space, comments and semicolons. */
bool gv_statement_is_empty(const char *text, size_t length);

/* What binding needs from outside. It needs no catalog: a name that the graph lacks just matches nothing. */
typedef struct gv_binding {
    /* Opens the source of a LOAD FROM. Whoever binds closes it. */
    gv_status (*open_source)(void *state, gv_context *context, const gv_location *location,
                             gv_source **source);
    /* Every procedure in turn; NULL past the last. */
    const gv_procedure *(*procedure_at)(void *state, size_t index);
    void *state;
} gv_binding;

/* Resolves names and makes every check that needs no data. A lone CALL without arguments gains parameters
 * here. */
gv_status gv_bind(gv_context *context, gv_arena *arena, const gv_binding *binding, gv_statement *statement);
