/* The state and the parts of the binder, which gives each variable a slot, spells out shorthand and makes
 * every check that needs no data. It rewrites the parsed tree in place. */
#pragma once

#include "cypher/lookup.h"
#include "cypher/statement.h"

/* A name in scope. The names form a stack, in which a later one hides an earlier one. */
typedef struct gv_symbol {
    const char *name;
    gv_slot slot;
    uint32_t hidden;            /* The symbol that it hides, or GV_ABSENT. */
    const gv_pattern *last_use; /* The last pattern that had it as a relationship. */
} gv_symbol;

/* What only the binder needs to know of a slot. */
typedef struct gv_slot_facts {
    gv_kinds item_kinds;
    uint32_t wrappings;         /* The binder's, when the slot was made. */
    bool is_local;              /* An expression binds it for its own arguments. */
    bool is_column;             /* Of a source or a procedure: `*` lists those first. */
    const gv_repetition *route; /* If it holds the relationships of a cheapest path. */
} gv_slot_facts;

typedef enum gv_aggregation {
    GV_AGGREGATES_FORBIDDEN,
    GV_AGGREGATES_ALLOWED,
    GV_AGGREGATES_NESTED,
} gv_aggregation;

/* Where a query stands. */
typedef enum gv_query_role {
    GV_ROLE_STATEMENT,
    GV_ROLE_COPIED,
    GV_ROLE_CALLED,
    GV_ROLE_COUNTED, /* In EXISTS or COUNT. */
    GV_ROLE_COLLECTED,
    GV_ROLE_FOREACH,
} gv_query_role;

/* What belongs to the branch being bound; a subquery saves and restores it. */
typedef struct gv_frame {
    gv_query_role role;
    uint32_t floor;       /* Symbols below this are out of sight. */
    uint32_t base;        /* Those below this belong to outer queries, and outlast a WITH. */
    gv_slot first_slot;   /* Those below this belong to outer queries. */
    gv_slot grouped_slot; /* Those below this, unless named, are gone since a grouping. */
    gv_aggregation aggregation;
    uint32_t aggregate_count; /* Of those bound so far. */
    gv_clauses clauses;       /* Those bound so far. */
} gv_frame;

typedef struct gv_binder {
    gv_context *context;
    gv_arena *arena;
    const gv_binding *binding;
    gv_statement *statement;
    GV_ARRAY(gv_symbol) symbols;
    gv_lookup latest; /* From a name to its latest symbol. */
    GV_ARRAY(gv_slot_facts) facts;
    gv_slots mentions; /* Each use of a variable, in order. */
    gv_frame frame;
    uint32_t depth;
    uint32_t collection_depth;
    uint32_t volatile_count; /* Of the volatile calls and the procedures bound so far. */
    /* The most times that any value bound so far, at this depth, may have been put inside a list or a map. */
    uint32_t wrappings;
} gv_binder;

#define gv_binder_fail(binder, position, ...)                                                                \
    gv_fail_at((binder)->context, position, GV_SYNTAX_ERROR, __VA_ARGS__)

/* Scopes. */

/* The slot that the next variable will get. */
static inline gv_slot gv_binder_next_slot(const gv_binder *binder) {
    return binder->statement->variables.count;
}

/* A slot that is not in scope. A NULL name is made up. */
gv_status gv_binder_new_slot(gv_binder *binder, const char *name, gv_kinds kinds, gv_kinds item_kinds,
                             gv_slot *slot);
/* Brings a name into scope, hiding any other like it. */
gv_status gv_binder_name_slot(gv_binder *binder, const char *name, gv_slot slot);
/* The same, but the name must be free. */
gv_status gv_binder_declare(gv_binder *binder, const char *name, uint32_t position, gv_slot slot);
/* A new slot that an expression binds, in scope if it has a name. */
gv_status gv_binder_declare_local(gv_binder *binder, const char *name, gv_kinds kinds, gv_slot *slot);
/* Drops all but the first `count` symbols. */
gv_status gv_binder_forget(gv_binder *binder, uint32_t count);
/* NULL if the name is not in sight. Valid until a name comes into scope. */
gv_symbol *gv_binder_find(gv_binder *binder, const char *name);
/* Finds a name that must be in sight, and records the mention. */
gv_status gv_binder_resolve(gv_binder *binder, const char *name, uint32_t position, gv_slot *slot);
/* Whether a mention since the `since`th is of a slot from `first` up to, but without, `end`. */
bool gv_binder_mentioned(const gv_binder *binder, uint32_t since, gv_slot first, gv_slot end);

/* Building bound expressions. These give NULL if memory is refused or an argument is NULL. */

gv_expression *gv_bound_literal(gv_binder *binder, uint32_t position, gv_value value);
gv_expression *gv_bound_variable(gv_binder *binder, uint32_t position, gv_slot slot);
gv_expression *gv_bound_property(gv_binder *binder, gv_expression *subject, const char *name);
gv_expression *gv_bound_cast(gv_binder *binder, gv_expression *value, const gv_type *type);
gv_expression *gv_bound_test(gv_binder *binder, gv_expression_kind kind, gv_expression *argument);
gv_expression *gv_bound_comparison(gv_binder *binder, gv_comparison comparison, gv_expression *a,
                                   gv_expression *b);
/* A function or an operator of two arguments, or of one if `b` is left NULL and the function takes one. */
gv_expression *gv_bound_call(gv_binder *binder, const char *name, gv_expression *a, gv_expression *b);
/* The AND or OR of one or more terms. */
gv_expression *gv_bound_junction(gv_binder *binder, gv_expression_kind kind, const gv_expressions *terms);
/* Iterates `slot` over `list`; `second` is NULL for a quantifier. */
gv_expression *gv_bound_loop(gv_binder *binder, gv_expression_kind kind, gv_slot slot, gv_expression *list,
                             gv_expression *first, gv_expression *second);
/* Adds a term, or the terms of a junction of the same kind. */
gv_status gv_add_term(gv_binder *binder, gv_expression_kind kind, gv_expressions *terms, gv_expression *term);
/* Gives a list or a map of bound arguments its kinds, and makes it a literal if they all are. */
gv_status gv_fold_collection(gv_binder *binder, gv_expression *collection);

/* Whether an expression may stand in several places: it is small, not volatile, and binds no slot. */
bool gv_is_shareable(const gv_expression *expression);

/* A value that is used in several places and evaluated once. */
typedef struct gv_shared {
    gv_expression *value; /* NULL if it is simply repeated. */
    gv_slot slot;
} gv_shared;

/* Makes `*expression` shareable, by putting a variable in its place if need be. */
gv_status gv_share(gv_binder *binder, gv_expression **expression, gv_shared *shared);
/* Makes `*user` bind that variable. */
gv_status gv_end_sharing(gv_binder *binder, const gv_shared *shared, gv_expression **user);

/* Expressions. */

/* Fails if the expression can be none of these kinds. `user` is what wants them: "DELETE", "size()". */
gv_status gv_require_kinds(gv_binder *binder, const gv_expression *expression, gv_kinds kinds,
                           const char *user);
/* Adds to `depth`, from which the caller takes the same afterwards. */
gv_status gv_binder_descend(gv_binder *binder, uint32_t position, uint32_t levels);
gv_status gv_bind_expression(gv_binder *binder, gv_expression **expression);
gv_status gv_bind_as(gv_binder *binder, gv_expression **expression, gv_kinds kinds, const char *user);
gv_status gv_bind_arguments(gv_binder *binder, gv_expression *expression);
/* A boolean, for which a pattern may stand. Does nothing if it is NULL. */
gv_status gv_bind_condition(gv_binder *binder, gv_expression **condition, const char *user);
/* An expression in which variables and aggregates are an error. */
gv_status gv_bind_constant(gv_binder *binder, gv_expression **expression, const char *user);
gv_status gv_bind_call(gv_binder *binder, gv_expression **place);
gv_status gv_bind_aggregate(gv_binder *binder, gv_expression *aggregate);
/* Checks the kinds of a scalar call's bound arguments. */
gv_status gv_check_call(gv_binder *binder, gv_expression *call);
/* With a shareable `subject`, each condition is a list of values to compare it with. */
gv_status gv_bind_case(gv_binder *binder, gv_expression *choice, gv_expression *subject);
gv_status gv_bind_shorthand(gv_binder *binder, gv_expression **expression);
/* Applies a parsed label test to a shareable subject. */
gv_status gv_bind_label_test(gv_binder *binder, gv_expression *subject, gv_expression **test);

/* Clauses. */

gv_status gv_bind_match(gv_binder *binder, gv_clause *clause);
/* The pattern of CREATE or MERGE. */
gv_status gv_bind_creation(gv_binder *binder, gv_clause *clause);
/* `*` stands for the symbols from `star_floor` up. */
gv_status gv_bind_projection(gv_binder *binder, gv_clause *clause, uint32_t star_floor);
gv_status gv_bind_location(gv_binder *binder, gv_location *location);
/* Adds the clause to those bound, and after it any projection that its form stands for. */
gv_status gv_bind_load(gv_binder *binder, gv_clause *clause);
/* Gives the clause a slot for each field. */
gv_status gv_bind_columns(gv_binder *binder, gv_clause *clause, const gv_schema *schema, bool in_scope);
/* `alone` if the call is the whole statement. */
gv_status gv_bind_procedure(gv_binder *binder, gv_clause *clause, bool alone);
/* With `imports`, a branch sees only the outer variables that a leading WITH names. */
gv_status gv_bind_query(gv_binder *binder, gv_query *query, gv_query_role role, bool imports);
/* Any but LOAD. */
gv_status gv_bind_clause(gv_binder *binder, gv_clause *clause);
/* Adds a clause after those bound so far. NULL if memory is refused. */
gv_clause *gv_binder_add_clause(gv_binder *binder, gv_clause_kind kind, uint32_t position);
