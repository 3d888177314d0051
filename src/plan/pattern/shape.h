/* A pattern as a graph of its own: a vertex for each node variable, an edge for each relationship, and the
 * conditions on them. Planning builds the shape, searches for an order in which to bind its vertices, and
 * emits that order's steps. */
#pragma once

#include "plan/planner.h"

enum {
    GV_VERTEX_LIMIT = 64
};

/* Above this many nodes, a table no longer fits the processor's cache. */
#define GV_CACHED_NODES 200e3

/* A bit for each vertex. */
typedef uint64_t gv_vertices;

static inline gv_vertices gv_vertex_bit(uint32_t vertex) {
    return (gv_vertices)1 << vertex;
}

static inline bool gv_vertices_within(gv_vertices part, gv_vertices whole) {
    return (part & ~whole) == 0;
}

typedef struct gv_vertex {
    gv_slot slot;
    gv_selector selector;
    uint64_t *tables; /* Those that it may be in or, while the graph is changing, is likely to be in. */
    double size;
    bool needed; /* By a later clause. */
} gv_vertex;

typedef struct gv_edge {
    gv_slot slot;
    uint32_t ends[2]; /* Left and right. */
    gv_leg legs[2];   /* From each end. */
    gv_repetition *repetition;
    uint32_t clause;
    double count;   /* Of matching relationships in the graph. */
    bool needed;    /* By a later clause. */
    bool used;      /* By a later clause or a condition. */
    bool has_reads; /* Its properties are probably read. */
    bool one_way;   /* It can be searched only from the left. */
    bool emitted;
} gv_edge;

typedef enum gv_condition_kind {
    GV_CONDITION_TEST,
    GV_CONDITION_PATH, /* Not a test: the expression is computed into `slot`. */
    /* Tests that a count or an intersection can make by itself. */
    GV_CONDITION_UNLIKE_NODES, /* The vertices in `pair` differ. */
    GV_CONDITION_UNLIKE_RELS,  /* The edges in `pair` differ. */
    GV_CONDITION_NOT_ADJACENT, /* `leg` does not lead from the first vertex in `pair` to the second. */
} gv_condition_kind;

typedef struct gv_condition {
    gv_condition_kind kind;
    gv_expression *expression;
    gv_slots uses;
    gv_vertices vertices; /* It can be tested once these, and the edges between them, are bound. */
    bool uses_outer;      /* It also uses slots from outside the pattern. */
    double selectivity;
    double work;
    uint32_t pair[2];
    gv_leg leg;
    gv_slot slot;
    bool emitted;
} gv_condition;

typedef struct gv_shape {
    gv_planner *planner;
    const gv_demand *demand;
    GV_ARRAY(gv_vertex) vertices;
    GV_ARRAY(gv_edge) edges;
    GV_ARRAY(gv_condition) conditions;
    gv_vertices given; /* Bound before the pattern is matched. */
    double input_rows;
    bool may_collapse;
} gv_shape;

static inline gv_vertices gv_shape_all(const gv_shape *shape) {
    return UINT64_MAX >> (GV_VERTEX_LIMIT - shape->vertices.count);
}

static inline gv_vertices gv_edge_ends(const gv_edge *edge) {
    return gv_vertex_bit(edge->ends[0]) | gv_vertex_bit(edge->ends[1]);
}

/* Which end of the edge is bound if it leads from `bound` to `vertex`; otherwise -1. */
static inline int gv_edge_side(const gv_edge *edge, gv_vertices bound, uint32_t vertex) {
    for (int side = 0; side < 2; side++) {
        if (edge->ends[!side] == vertex && (bound & gv_vertex_bit(edge->ends[side]))) {
            return side;
        }
    }
    return -1;
}

/* shape.c */

/* GV_NO_COLUMN if the slot is not a vertex. */
uint32_t gv_shape_vertex(const gv_shape *shape, gv_slot slot);
/* Adds a clause's vertices and edges. */
gv_status gv_shape_add(gv_shape *shape, gv_pattern *pattern, uint32_t clause);
/* Finds the tables that each vertex and edge may be in. */
gv_status gv_shape_resolve(gv_shape *shape, const gv_expressions *tests);

/* conditions.c: labels, named paths, the tests given, and that no relationship is used twice in a clause. */
gv_status gv_shape_add_conditions(gv_shape *shape, gv_clause *const *clauses, uint32_t count,
                                  const gv_expressions *tests);
gv_status gv_shape_add_condition(gv_shape *shape, gv_condition condition);

/* uniqueness.c */
gv_status gv_shape_add_uniqueness(gv_shape *shape);

/* repetition.c */

/* Appends a test to `tests` or, if it is one such as all(r IN relationships(p) WHERE ...), moves it into the
 * search and appends what is left of it. */
gv_status gv_shape_place_test(gv_shape *shape, const gv_pattern *pattern, gv_expression *test,
                              gv_expressions *tests);
/* The paths that a search from one node gives. */
double gv_repetition_growth(const gv_shape *shape, const gv_edge *edge, int side);
/* `to` is whether the far end is bound. */
gv_status gv_emit_paths(gv_shape *shape, gv_plan *plan, gv_edge *edge, int side, bool to, double growth,
                        double work);
gv_status gv_repetition_is_one_way(gv_planner *planner, const gv_repetition *repetition, bool *one_way);

/* costs.c */

typedef struct gv_estimate {
    double growth; /* Rows out, and work, for each row in. */
    double work;
} gv_estimate;

/* What is bound when a move is made. */
typedef struct gv_position {
    gv_vertices bound;
    uint32_t scanned;  /* A large vertex whose nodes come in storage order, or GV_NO_COLUMN. */
    bool isolated;     /* On the inner side of a join, where no outer slot is bound. */
    gv_vertices key;   /* There, the vertex that is bound on both sides, if any. */
    gv_vertices fresh; /* Those that change from row to row. The others stay the same for a while. */
} gv_position;

/* What reading a property of the vertex's node costs, beyond doing so in storage order. */
double gv_scatter_work(const gv_shape *shape, const gv_position *position, uint32_t vertex);

/* Following an edge from `side` to an unbound vertex or, with `closing`, to a bound one. */
gv_estimate gv_estimate_edge(const gv_shape *shape, const gv_position *position, const gv_edge *edge,
                             int side, bool closing);

/* The share of pairs of rows that agree in `key`, where the inner ones have matched an edge from it to
 * `joined`. */
double gv_join_share(const gv_shape *shape, gv_vertices bound, gv_vertices joined, gv_vertices key);

/* How to reach a vertex from bound ones. */
typedef struct gv_approach {
    gv_edge *edge; /* The cheapest to follow; NULL if there is none. */
    int side;
    uint32_t legs;     /* Single relationships that lead to it. */
    bool intersects;   /* They are best followed all at once. */
    gv_estimate first; /* Of following `edge`, or of the intersection. */
    gv_estimate all;   /* With every edge to it closed. */
    gv_vertices fresh; /* Afterwards. */
    double count_work; /* Of counting the ways to it instead. */
} gv_approach;

gv_approach gv_find_approach(const gv_shape *shape, const gv_position *position, uint32_t vertex);

/* Whether binding `added` makes the condition testable. */
bool gv_condition_is_due(const gv_condition *condition, const gv_position *position, gv_vertices added);
/* Whether, with this many rows, it pays to compute something once for each of the vertex's nodes and remember
 * it. */
bool gv_worth_remembering(const gv_shape *shape, uint32_t vertex, double rows);
/* Whether the condition is about the vertex's node and nothing else. */
bool gv_condition_is_local(const gv_shape *shape, const gv_condition *condition, uint32_t vertex);

/* seek.c */

/* A condition by which an index can find a vertex's nodes. */
typedef struct gv_seek {
    gv_condition *condition; /* NULL if there is none. */
    const char *key;         /* NULL for the node itself, its id or its element id. */
    gv_expression *value;
    bool many;
    double found;   /* For each row. */
    bool is_unique; /* It finds one node at most. */
    /* The key is this edge's, seen from the vertex; or NULL. The condition is then still to be tested. */
    const gv_leg *by_rel;
} gv_seek;

gv_status gv_find_seek(const gv_shape *shape, const gv_position *position, uint32_t vertex, gv_seek *seek);

/* order.c */

typedef enum gv_move_kind {
    GV_MOVE_NONE,     /* Where an order begins. */
    GV_MOVE_START,    /* Scans or seeks a vertex. */
    GV_MOVE_EXTEND,   /* Reaches a vertex by its edges. */
    GV_MOVE_COUNT,    /* Counts the ways to reach a vertex, without listing them. */
    GV_MOVE_FOLD,     /* Counts the matches of all that hangs from `vertex`, by the inner order. */
    GV_MOVE_JOIN,     /* Matches some vertices by themselves, by the inner order, and joins them. */
    GV_MOVE_COLLAPSE, /* Makes one row of those that differ only in what is no longer needed. */
} gv_move_kind;

/* An order is its last move. */
typedef struct gv_move {
    gv_move_kind kind;
    uint32_t vertex;
    const struct gv_move *inner;
    const struct gv_move *previous;
    gv_position position; /* After the move, as are the rows and the cost so far. */
    double rows;
    double cost;
    double rank; /* The cost, and a guess at what the rows will cost later. */
} gv_move;

gv_status gv_find_order(const gv_shape *shape, gv_vertices bound, double rows, const gv_move **order);

/* emit.c */
gv_status gv_emit_order(gv_shape *shape, gv_plan *plan, const gv_move *order);
/* Multiplies the plan's weight by the number of the child's rows. `root` is as for GV_STEP_FOLD. */
gv_status gv_emit_fold(gv_planner *planner, gv_plan *plan, gv_plan *child, gv_slot root, bool only_exists,
                       gv_step **step);
