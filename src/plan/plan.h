/* A plan is a list of steps, each of which takes rows from the one before it. A row is a set of slots.
 *
 * Where a query only counts its matches, a row stands for many: its weight says how many. A weight is an
 * integer in a slot like any other, and a step that changes it binds a new one.
 *
 * Every step but a barrier keeps its input's order: the rows that come of one input row are together, and
 * before those of the next. Steps that run a child plan on a whole batch rely on that. */
#pragma once

#include "plan/route.h"
#include "plan/share.h"

/* Bounds the depth to which operators call each other. */
enum {
    GV_STEP_LIMIT = 4096
};

/* The comments say what a step binds, in order, and what its expressions and children are. */
typedef enum gv_step_kind {
    GV_STEP_SCAN,    /* Binds a node. May evaluate a key or a list of them: ids, unless `scan.key` is set. */
    GV_STEP_TOTAL,   /* Binds a weight: times the size of whole tables, those of a leg if it has one. */
    GV_STEP_EXPAND,  /* Binds a relationship and the node at its far end. */
    GV_STEP_CONNECT, /* Binds a relationship between two bound nodes. */
    GV_STEP_INTERSECT, /* Binds a node that is at the far end of all its legs. */
    GV_STEP_COUNT,     /* Binds a weight: times the number of such nodes. */
    GV_STEP_PATHS,     /* Binds a list of relationships, a cost and, unless it is bound, the last node. */
    GV_STEP_FOLD,      /* Binds a weight: times the number of its child's rows. */
    GV_STEP_JOIN,      /* Reads keys, and binds the columns of a child whose first columns are its keys. */
    GV_STEP_FILTER,    /* Evaluates a condition. */
    GV_STEP_COMPUTE,   /* Binds a slot for each expression, in turn. */
    GV_STEP_UNWIND,    /* Evaluates a list and binds its items. */
    GV_STEP_RESTORE,   /* Binds again what its plan was given and a grouping or a union has dropped. Reads the
                          origin, if the plan has one. */
    GV_STEP_WINDOW,    /* Reads the origin, and has a window for each. Its rows come straight from a sort. */
    GV_STEP_REMEMBER,  /* Reads lists of its one row, which the run then keeps for later expressions. */
    GV_STEP_LOAD,      /* Binds a source's columns. */
    GV_STEP_PROCEDURE, /* Evaluates arguments and binds outputs. */
    GV_STEP_APPLY,     /* Binds its child's columns. */
    GV_STEP_UNION,     /* Binds the columns of each child in turn. */
    GV_STEP_CREATE,    /* Binds what is new in its pattern. */
    GV_STEP_CHANGE,
    GV_STEP_DELETE, /* Reads what it deletes. */
    GV_STEP_MERGE,  /* Binds its child's columns: all that is new in its pattern. */
    /* Barriers take all their rows before they give any. */
    GV_STEP_BUFFER,    /* Has a window. */
    GV_STEP_SORT,      /* Reads its keys, and has a window. */
    GV_STEP_AGGREGATE, /* Reads keys, arguments and the weight, and binds the results. */
    GV_STEP_KIND_COUNT
} gv_step_kind;

/* `name <comparison> value`, which the rows of a scan must pass. A later step checks it. */
typedef struct gv_hint {
    const char *name;
    gv_comparison comparison;
    const gv_expression *value; /* Uses no variable. */
} gv_hint;

typedef GV_ARRAY(gv_hint) gv_hints;

/* How many rows may be written at once with the same outcome as one at a time. */
typedef enum gv_write_order {
    GV_WRITE_ANY_ROWS,
    GV_WRITE_DISTINCT_TARGETS, /* Those that change different entities. */
    GV_WRITE_ONE_ROW,
} gv_write_order;

typedef struct gv_change_list {
    gv_changes changes;
    gv_write_order order;
} gv_change_list;

typedef struct gv_aggregate {
    gv_aggregate_kind kind;
    bool distinct;
    uint32_t argument;  /* Indexes in the step's reads, or GV_NO_COLUMN. */
    uint32_t parameter; /* A percentile. */
} gv_aggregate;

typedef struct gv_plan gv_plan;

typedef struct gv_step {
    gv_step_kind kind;
    uint32_t id; /* Below the blueprint's step count. */
    double rows; /* Estimates: the rows that it gives, and its work in units of a nanosecond or two. */
    double cost;

    gv_slots reads;
    gv_expressions expressions;
    GV_ARRAY(gv_plan *) children;
    gv_slots binds; /* GV_NO_SLOT where no later step needs it. */
    gv_slot weight; /* The weight that comes in, or GV_NO_SLOT. */
    /* The incoming slots that later steps need. For a barrier, which takes a column for each of its reads,
     * the slot of each column that it gives, or GV_NO_SLOT. */
    gv_slots carried;

    GV_ARRAY(gv_leg) legs;
    gv_slot to;     /* The bound node at the far end of a connection or a path, or GV_NO_SLOT. */
    bool optional;  /* A row for which a child or a procedure has nothing is kept. */
    bool is_single; /* It gives at most one row in a run. */
    const gv_expression *skip;
    const gv_expression *limit;

    union {
        struct {
            gv_selector selector;
            gv_hints hints;
            const char *key;
            bool many_keys;
            const gv_leg *by_rel; /* The key is that of a relationship which leaves the node this way. */
            gv_source *source;
            gv_share share;
        } scan;
        struct {
            gv_slots unlike_nodes; /* The node is none of these. */
            gv_slots unlike_rels;  /* The relationship of a count's only leg is none of these. */
            bool once;             /* Parallel relationships do not repeat a node. */
        } intersect;
        struct {
            const gv_repetition *repetition;
            const gv_expression *rel_condition;  /* Each of these may be NULL. */
            const gv_expression *node_condition; /* On the nodes between the ends. */
            const gv_expression *weight;
            gv_selector last;
            bool one_way;   /* The search may not also run from the far end. */
            gv_leg back;    /* The leg, reversed. */
            bool reversed;  /* The search runs from right to left. */
            bool ends_only; /* Each last node is wanted once, by whichever path. */
        } paths;
        struct {
            gv_slot root;     /* If set, the count depends on this node alone and is remembered for each. */
            bool only_exists; /* It matters only whether the count is 0. */
        } fold;
        struct {
            const gv_pattern *pattern;
            gv_change_list changes; /* ON CREATE, in a merge. */
            gv_change_list match_changes;
            gv_slots inputs; /* All that a merge uses or carries. */
            bool in_batches; /* A merge's rows interact only by asking for the same thing. */
            bool detach;
            bool rels_only; /* A delete leaves nodes to a later step. */
        } write;
        struct {
            uint32_t key_count;
            GV_ARRAY(gv_aggregate) functions;
            uint32_t weight; /* An index in the step's reads, or GV_NO_COLUMN. */
            bool collapses;  /* Its keys are all that later steps need. */
            bool dense; /* The only key is a node, and there are enough rows to repay a table of all nodes. */
            double rows_taken; /* An estimate. */
            bool in_order;     /* Order shows in the result, so one thread feeds it. */
        } group;
        struct {
            bool for_effect; /* Each row goes on once, whatever the child gives. */
            bool writes;
        } apply;
        struct {
            const gv_type **types; /* In which each key is compared. */
            bool may_reorder;      /* Nothing relies on the order of its rows, so it may put some aside. */
            bool follows_writes;   /* The child is run again after the graph has changed. */
        } join;
        struct {
            uint32_t key_count; /* The first of its reads. */
            const bool *descending;
        } sort;
        const gv_procedure *procedure;
    };
} gv_step;

typedef struct gv_slot_facts {
    const char *name;
    const gv_type *type;           /* Holds all its values; a vector may have a closer one. */
    const uint64_t *tables;        /* The tables that a node or a relationship may be in; NULL for any. */
    const uint64_t *item_tables;   /* The same for the items of a list. */
    const gv_expression *constant; /* What it is bound to, if that uses no variable. */
    double length;                 /* A guess for a list; 0 for none. */
    bool is_fixed;                 /* It has one value for all rows of a run. */
    bool is_remembered;            /* That value is offered by the run. */
    bool is_recalled;              /* And some expression has taken the offer. */
    bool never_null;
    bool from_outside; /* Its values come from parameters or files, so they hold no entities. */
    bool bound;        /* A step that binds it has been planned. */
} gv_slot_facts;

/* What all the plans of one statement share. */
typedef struct gv_blueprint {
    GV_ARRAY(gv_slot_facts) slots;
    uint32_t step_count;
    uint64_t catalog_version;
    double graph_size;
    bool writes;
    bool remembers;
} gv_blueprint;

struct gv_plan {
    const gv_blueprint *blueprint;
    GV_ARRAY(gv_step *) steps;
    gv_slots inputs;  /* The outer slots that it needs. */
    gv_slots columns; /* What it gives. */
    /* A child is given a whole batch, with each row's number in this slot, and gives it back as its last
     * column. If this is GV_NO_SLOT, it is given one row at a time. */
    gv_slot origin;
    double input_rows;
    bool is_root;
    bool is_outermost; /* It runs once, on one row. */

    /* The state of the rows after the steps planned so far. */
    double rows;
    gv_slot weight;
    bool is_single; /* There is at most one in a run. */
    bool sorted;
    bool in_source_order;
};

static inline bool gv_step_is_barrier(const gv_step *step) {
    return step->kind >= GV_STEP_BUFFER;
}

static inline bool gv_step_writes(const gv_step *step) {
    return step->kind >= GV_STEP_CREATE && step->kind <= GV_STEP_MERGE;
}

/* Whether the step reads whole tables or files, which several threads can share. */
static inline bool gv_step_is_scan(const gv_step *step) {
    return step->kind == GV_STEP_LOAD || (step->kind == GV_STEP_SCAN && step->expressions.count == 0);
}

static inline const gv_type *gv_slot_type(const gv_blueprint *blueprint, gv_slot slot) {
    return blueprint->slots.items[slot].type;
}

/* What a run found, by step id. */
typedef struct gv_step_profile {
    _Atomic uint64_t rows;
    _Atomic int64_t nanos;
} gv_step_profile;

/* Plans a bound query, adding the names that the graph lacks to `warnings`. The plan's columns hold no
 * entities. */
gv_status gv_plan_statement(gv_context *context, gv_arena *arena, gv_graph *graph, gv_statement *statement,
                            const gv_value *parameters, bool optimize, uint32_t distortion,
                            gv_names *warnings, const gv_plan **plan);

/* Whether the graph has grown or shrunk so much that another plan may be far better. */
bool gv_plan_is_stale(const gv_plan *plan, const gv_catalog *catalog);

/* `profile` may be NULL. */
void gv_plan_explain(gv_buffer *text, const gv_plan *plan, const gv_step_profile *profile);
