/* The inside of an evaluator: a tree of terms, one for each expression, which are evaluated over views of a
 * batch. */
#pragma once

#include "exec/expression/evaluate.h"

enum {
    GV_VIEW_BINDINGS = 2,
    GV_VIEW_READS = 4
};

typedef struct gv_view_binding {
    gv_slot slot;
    gv_vector vector;
} gv_view_binding;

typedef struct gv_view_read {
    const gv_expression *property;
    gv_vector vector;
} gv_view_read;

/* The rows that a term is evaluated for: a whole batch, or rows chosen from a wider view, perhaps repeatedly
 * and with variables of their own. A variable is gathered only when a term asks for it. No view is empty. */
typedef struct gv_view {
    gv_context *context;
    gv_arena *arena; /* For results. */
    uint32_t count;
    const gv_batch *batch;        /* May be NULL if no variable is used. */
    const struct gv_view *parent; /* NULL for the whole batch. */
    const uint32_t *rows;         /* In the parent. */
    uint32_t binding_count;
    uint32_t read_count;
    gv_view_binding bindings[GV_VIEW_BINDINGS];
    gv_view_read reads[GV_VIEW_READS]; /* Properties of variables, kept so that narrower views need not read
                                          them again. */
} gv_view;

typedef struct gv_evaluator gv_term;

struct gv_evaluator {
    const gv_expression *expression;
    const gv_environment *environment;
    gv_arena *arena; /* For what lasts as long as the term. */
    gv_term *arguments;
    bool constant;
    bool borrows;        /* It uses something fixed, whose one value comes with a batch and goes with it. */
    bool unpacks;        /* A property whose last read was of one table's numbers or dictionary codes. */
    uint8_t sieve_pause; /* Batches to go before a sieve that did not help is tried again. */
    gv_vector folded;    /* A constant's one row, once some row has needed it. */
    void *cache;         /* The function's or the subquery's. */
    struct gv_entry_results *entry_results;
    gv_text_pattern *pattern; /* What a sieve looks for. */
};

/* Views are filled in place, as most of their room is seldom used. */
void gv_view_of_batch(gv_view *view, gv_context *context, gv_arena *arena, const gv_batch *batch,
                      uint32_t count);
void gv_view_of_rows(gv_view *view, const gv_view *parent, const uint32_t *rows, uint32_t count);
void gv_view_bind(gv_view *view, gv_slot slot, const gv_vector *vector);
gv_status gv_view_variable(const gv_view *view, gv_slot slot, gv_vector *result);
/* GV_STOP if neither this view nor a wider one has kept the property. */
gv_status gv_view_recall(const gv_view *view, const gv_expression *property, gv_vector *result);
void gv_view_keep(gv_view *view, const gv_expression *property, const gv_vector *vector);

gv_status gv_term_evaluate(gv_term *term, gv_view *view, gv_vector *result);
/* The same, but a constant stays one row. */
gv_status gv_term_operand(gv_term *term, gv_view *view, gv_operand *result);
/* All the arguments of a term. */
gv_status gv_term_operands(gv_term *term, gv_view *view, gv_operand **operands);
/* The same as gv_term_evaluate, checked to be booleans. */
gv_status gv_term_truths(gv_term *term, gv_view *view, gv_vector *result);
/* Lists, in ascending order, the rows where the term is `wanted`. `rows` has room for the whole view. */
gv_status gv_term_select(gv_term *term, gv_view *view, bool wanted, uint32_t *rows, uint32_t *count);

/* Flags the rows where a comparison is true. GV_STOP unless the storage can tell without reading them. */
gv_status gv_term_test_stored(gv_term *term, gv_view *view, uint8_t **flags);
/* Lists the only rows where a search for text may be true. GV_STOP if that is no quicker than evaluating it.
 */
gv_status gv_term_sieve(gv_term *term, gv_view *view, uint32_t **rows, uint32_t *count);

/* Fails with the TCK's kind of error unless every value is null or of these kinds. */
gv_status gv_term_check_kinds(const gv_view *view, const gv_vector *vector, gv_kinds kinds,
                              const char *detail, const char *user);

/* The strings that the view's rows have these codes for. */
gv_status gv_term_decode(const gv_view *view, const gv_dictionary *dictionary, const uint32_t *codes,
                         gv_vector *result);
/* Calls a function on operands, once for each entry where the only one that varies has a dictionary. */
gv_status gv_term_apply(gv_term *term, gv_view *view, const gv_function *function, gv_operand *operands,
                        uint32_t operand_count, gv_vector *result);

/* One for each kind of expression, or for a few that are alike. */
typedef gv_status gv_term_method(gv_term *term, gv_view *view, gv_vector *result);

gv_term_method gv_term_call;
gv_term_method gv_term_cast;
gv_term_method gv_term_subquery;
gv_term_method gv_term_connective;
gv_term_method gv_term_exclusive_or;
gv_term_method gv_term_not;
gv_term_method gv_term_is_null;
gv_term_method gv_term_case;
gv_term_method gv_term_coalesce;
gv_term_method gv_term_list;
gv_term_method gv_term_map;
gv_term_method gv_term_map_projection;
gv_term_method gv_term_path;
gv_term_method gv_term_comprehension;
gv_term_method gv_term_quantifier;
gv_term_method gv_term_reduce;
gv_term_method gv_term_property;
gv_term_method gv_term_has_label;
gv_term_method gv_term_graph_call;
