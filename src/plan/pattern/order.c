/* Chooses the order in which to bind a pattern's vertices: dynamic programming over the sets of bound
 * vertices, keeping the cheapest few sets of each size so that a large pattern takes polynomial time. */
#include "plan/pattern/shape.h"

enum {
    SETS_KEPT = 64,
    LARGE_PATTERN = 16,
    SETS_KEPT_WHEN_LARGE = 4
};

#define SEEK_WORK 20.0
#define FOLD_WORK 3.0
#define LEAST_UNSURE_ROWS 10.0
#define ROWS_WORTH_COLLAPSING 20e3
/* What the rest of the query is taken to spend on each row. */
#define ROW_WORK 3.0

typedef struct level {
    gv_move *moves[SETS_KEPT];
    uint32_t count;
} level;

typedef struct search {
    const gv_shape *shape;
    gv_vertices goal;
    bool counting; /* Inside a fold, where whatever can be counted is. */
    level *levels; /* By the number of vertices left to bind. */
} search;

static gv_status run_search(const gv_shape *shape, const gv_move *start, gv_vertices goal, bool counting,
                            const gv_move **order);

static double rank(const gv_shape *shape, const gv_move *move) {
    double work = ROW_WORK;
    for (uint32_t i = 0; i < shape->vertices.count; i++) {
        work += shape->vertices.items[i].needed && (move->position.bound & gv_vertex_bit(i))
                    ? gv_scatter_work(shape, &move->position, i)
                    : 0;
    }
    return move->cost + move->rows * work;
}

/* Two orders of the same vertices are rivals unless they leave the rows in ways that make later moves cost
 * differently. */
static bool are_rivals(const search *state, const gv_position *a, const gv_position *b) {
    return a->bound == b->bound &&
           (gv_vertices_within(state->goal, a->bound) || (a->scanned == b->scanned && a->fresh == b->fresh));
}

static gv_status offer(search *state, gv_move *move) {
    move->rank = rank(state->shape, move);
    level *same_size = &state->levels[__builtin_popcountll(state->goal & ~move->position.bound)];
    uint32_t room = state->shape->vertices.count > LARGE_PATTERN ? SETS_KEPT_WHEN_LARGE : SETS_KEPT;
    gv_move *rival = NULL;
    for (uint32_t i = 0; i < same_size->count; i++) {
        gv_move *other = same_size->moves[i];
        if (are_rivals(state, &other->position, &move->position)) {
            rival = other;
            break;
        }
        if (same_size->count == room && (!rival || other->rank > rival->rank)) {
            rival = other;
        }
    }
    if (!rival) {
        same_size->moves[same_size->count] = gv_arena_copy(state->shape->planner->arena, move, sizeof *move);
        GV_NEED(same_size->moves[same_size->count++]);
    } else if (move->rank < rival->rank) {
        *rival = *move;
    }
    return GV_OK;
}

static gv_move follow(const gv_move *from, gv_move_kind kind, uint32_t vertex, gv_vertices added) {
    gv_move move = {kind, vertex, NULL, from, from->position, from->rows, from->cost};
    move.position.bound |= added;
    return move;
}

static void apply(gv_move *move, gv_estimate estimate) {
    move->cost += move->rows * estimate.work;
    move->rows *= estimate.growth;
}

/* Closes the edges between what a move adds and what was bound, and the loops on a single vertex. */
static void close_edges(const gv_shape *shape, gv_move *move, gv_vertices added) {
    GV_EACH (edge, shape->edges) {
        gv_vertices ends = gv_edge_ends(edge);
        bool is_inside =
            move->kind == GV_MOVE_JOIN && gv_vertices_within(ends, added | move->inner->position.key);
        if ((ends & added) && gv_vertices_within(ends, move->position.bound) && !is_inside) {
            gv_position position = move->previous->position;
            position.fresh = move->position.fresh;
            gv_estimate from_left = gv_estimate_edge(shape, &position, edge, 0, true);
            from_left.work = GV_MIN(from_left.work, gv_estimate_edge(shape, &position, edge, 1, true).work);
            apply(move, from_left);
        }
    }
}

static void test_conditions(const gv_shape *shape, gv_move *move, const gv_condition *except) {
    gv_vertices added = gv_vertex_bit(move->vertex);
    bool remembers = move->kind == GV_MOVE_EXTEND && gv_worth_remembering(shape, move->vertex, move->rows);
    GV_EACH (condition, shape->conditions) {
        if (condition != except && gv_condition_is_due(condition, &move->previous->position, added)) {
            double work = 0.5 + condition->work / 2;
            for (gv_vertices rest = condition->kind == GV_CONDITION_TEST ? condition->vertices : 0; rest != 0;
                 rest &= rest - 1) {
                uint32_t vertex = (uint32_t)__builtin_ctzll(rest);
                bool is_read = gv_slots_contain(&condition->uses, shape->vertices.items[vertex].slot);
                work += is_read ? gv_scatter_work(shape, &move->position, vertex) : 0;
            }
            if (remembers && gv_condition_is_local(shape, condition, move->vertex)) {
                work = 1.5 + work * shape->vertices.items[move->vertex].size / move->rows;
            }
            apply(move, (gv_estimate){condition->selectivity, work});
        }
    }
}

/* A scan is done again for each row, so an estimate that is too low makes a query quadratic. Only what is
 * known, such as the start of a query or a key look-up, gives exactly one row; any other estimate is taken to
 * be at least a few. */
static bool is_one_row(const gv_move *move) {
    return move->rows == 1;
}

static gv_status offer_start(search *state, const gv_move *from, uint32_t vertex) {
    const gv_shape *shape = state->shape;
    gv_move move = follow(from, GV_MOVE_START, vertex, gv_vertex_bit(vertex));
    double size = shape->vertices.items[vertex].size;
    gv_seek seek;
    GV_TRY(gv_find_seek(shape, &from->position, vertex, &seek));
    if (seek.condition) {
        apply(&move, (gv_estimate){seek.found, SEEK_WORK * seek.found});
    } else {
        move.position.scanned = size < GV_CACHED_NODES ? move.position.scanned : vertex;
        move.position.fresh = gv_vertex_bit(vertex);
        move.rows = is_one_row(from) ? 1 : GV_MAX(move.rows, LEAST_UNSURE_ROWS);
        apply(&move, (gv_estimate){size, 10 + size / 2});
    }
    test_conditions(shape, &move, seek.condition);
    close_edges(shape, &move, gv_vertex_bit(vertex));
    return offer(state, &move);
}

static bool is_any_needed(const gv_shape *shape, const gv_position *position, gv_vertices vertices) {
    for (uint32_t i = 0; i < shape->vertices.count; i++) {
        if ((vertices & gv_vertex_bit(i)) && shape->vertices.items[i].needed) {
            return true;
        }
    }
    GV_EACH (edge, shape->edges) {
        if ((gv_edge_ends(edge) & vertices) && edge->needed) {
            return true;
        }
    }
    return (vertices & position->key) != 0;
}

/* Whether nothing but the number of ways to reach the vertex matters, and one step can find that number. */
static bool is_countable(const gv_shape *shape, const gv_position *position, uint32_t vertex) {
    uint32_t legs = 0;
    GV_EACH (edge, shape->edges) {
        if (gv_edge_ends(edge) & gv_vertex_bit(vertex)) {
            legs++;
            if (edge->needed || edge->repetition || gv_edge_side(edge, position->bound, vertex) < 0) {
                return false;
            }
        }
    }
    bool excludes_rels = false;
    GV_EACH (condition, shape->conditions) {
        if (condition->vertices & gv_vertex_bit(vertex)) {
            if (condition->kind < GV_CONDITION_UNLIKE_NODES ||
                !gv_condition_is_due(condition, position, gv_vertex_bit(vertex))) {
                return false;
            }
            legs += condition->kind == GV_CONDITION_NOT_ADJACENT;
            excludes_rels |= condition->kind == GV_CONDITION_UNLIKE_RELS;
        }
    }
    return shape->demand->usage != GV_USE_ROWS && !is_any_needed(shape, position, gv_vertex_bit(vertex)) &&
           (legs == 1 || !excludes_rels);
}

static gv_status offer_count(search *state, const gv_move *from, uint32_t vertex,
                             const gv_approach *approach) {
    gv_move move = follow(from, GV_MOVE_COUNT, vertex, gv_vertex_bit(vertex));
    apply(&move, (gv_estimate){GV_MIN(approach->all.growth, 1), approach->count_work});
    return offer(state, &move);
}

static gv_status offer_extension(search *state, const gv_move *from, uint32_t vertex,
                                 const gv_approach *approach) {
    gv_move move = follow(from, GV_MOVE_EXTEND, vertex, gv_vertex_bit(vertex));
    move.position.fresh = approach->fresh;
    apply(&move, approach->all);
    test_conditions(state->shape, &move, NULL);
    return offer(state, &move);
}

/* The unbound vertices that edges and, if asked, conditions tie to this one, and the bound ones that those
 * touch. */
static gv_vertices component_of(const gv_shape *shape, gv_vertices bound, uint32_t vertex,
                                bool by_conditions) {
    gv_vertices reached = gv_vertex_bit(vertex);
    for (gv_vertices before = 0; before != reached;) {
        before = reached;
        GV_EACH (edge, shape->edges) {
            reached |= gv_edge_ends(edge) & reached & ~bound ? gv_edge_ends(edge) : 0;
        }
        GV_EACH (condition, shape->conditions) {
            reached |= by_conditions && (condition->vertices & reached & ~bound) ? condition->vertices : 0;
        }
    }
    return reached;
}

/* Whether the vertices' matches depend on no slot from outside the pattern. */
static bool is_self_contained(const gv_shape *shape, gv_vertices vertices, bool with_conditions) {
    GV_EACH (edge, shape->edges) {
        if ((gv_edge_ends(edge) & vertices) && edge->repetition &&
            (edge->repetition->condition || edge->repetition->weight)) {
            return false;
        }
    }
    GV_EACH (condition, shape->conditions) {
        if (with_conditions && (condition->vertices & vertices) && condition->uses_outer) {
            return false;
        }
    }
    return true;
}

/* Whether conditions may use something that is bound with the root alone, but is not the root: a loop, or a
 * path. */
static bool has_own_bindings(const gv_shape *shape, gv_vertices root) {
    bool found = false;
    GV_EACH (edge, shape->edges) {
        found |= gv_edge_ends(edge) == root && edge->used;
    }
    GV_EACH (condition, shape->conditions) {
        found |= condition->kind == GV_CONDITION_PATH && condition->vertices == root;
    }
    return found;
}

/* The bound vertex from which alone `vertex` and its component hang, if none of them is needed; else
 * GV_NO_COLUMN. */
static uint32_t find_fold(const search *state, const gv_move *from, uint32_t vertex, gv_vertices *hanging) {
    const gv_shape *shape = state->shape;
    gv_vertices reached = component_of(shape, from->position.bound, vertex, true);
    gv_vertices roots = reached & from->position.bound;
    *hanging = reached & ~roots;
    bool is_this_fold = state->counting && from->kind == GV_MOVE_NONE;
    if (shape->demand->usage == GV_USE_ROWS || __builtin_popcountll(roots) != 1 || is_this_fold ||
        has_own_bindings(shape, roots) || !gv_vertices_within(*hanging, state->goal) ||
        is_any_needed(shape, &from->position, *hanging) || !is_self_contained(shape, *hanging, true)) {
        return GV_NO_COLUMN;
    }
    return (uint32_t)__builtin_ctzll(roots);
}

static gv_status offer_fold(search *state, const gv_move *from, uint32_t root, gv_vertices hanging) {
    const gv_shape *shape = state->shape;
    gv_move start = {.position = from->position, .rows = from->rows};
    start.position.bound = gv_vertex_bit(root);
    start.position.fresh = gv_vertex_bit(root);
    double work = FOLD_WORK;
    if (gv_worth_remembering(shape, root, from->rows)) {
        start.rows = shape->vertices.items[root].size;
        work += gv_scatter_work(shape, &from->position, root);
    }
    gv_move move = follow(from, GV_MOVE_FOLD, root, hanging);
    GV_TRY(run_search(shape, &start, hanging, true, &move.inner));
    move.cost += move.inner->cost + move.inner->rows;
    apply(&move, (gv_estimate){GV_MIN(move.inner->rows / start.rows, 1), work});
    return offer(state, &move);
}

/* A key compares one side of a join with the other, so it cannot use an edge that is closed afterwards. */
static bool may_be_join_key(const gv_shape *shape, const gv_condition *condition, gv_vertices inner,
                            gv_vertices joined) {
    const gv_expression *test = condition->expression;
    if (test->kind != GV_EXPRESSION_COMPARE || test->comparison != GV_EQUAL ||
        gv_expression_is_constant(test->arguments.items[0]) ||
        gv_expression_is_constant(test->arguments.items[1])) {
        return false;
    }
    GV_EACH (edge, shape->edges) {
        gv_vertices ends = gv_edge_ends(edge);
        if ((ends & joined) && !gv_vertices_within(ends, inner) &&
            gv_slots_contain(&condition->uses, edge->slot)) {
            return false;
        }
    }
    return true;
}

/* `key` is a bound vertex that the inner side matches again, and on which the two are joined; or none. */
static gv_status offer_join(search *state, const gv_move *from, gv_vertices joined, gv_vertices key) {
    const gv_shape *shape = state->shape;
    gv_move start = {.position = {0, GV_NO_COLUMN, true, key}, .rows = 1};
    gv_move move = follow(from, GV_MOVE_JOIN, GV_NO_COLUMN, joined);
    GV_TRY(run_search(shape, &start, joined | key, false, &move.inner));
    move.cost += move.inner->cost + move.inner->rows * GV_BUILD_WORK + from->rows * GV_PROBE_WORK;
    move.rows = GV_MAX(move.rows, LEAST_UNSURE_ROWS) * move.inner->rows *
                (key ? gv_join_share(shape, from->position.bound, joined, key) : 1);
    move.position.fresh = joined;
    start.position.bound = key;
    double others = 1;
    GV_EACH (condition, shape->conditions) {
        if (gv_condition_is_due(condition, &from->position, joined) &&
            !gv_condition_is_due(condition, &start.position, joined)) {
            bool is_key = may_be_join_key(shape, condition, joined | key, joined);
            move.rows *= is_key ? condition->selectivity : 1;
            others *= is_key ? 1 : condition->selectivity;
        }
    }
    apply(&move, (gv_estimate){others, 3});
    close_edges(shape, &move, joined);
    return offer(state, &move);
}

static gv_status offer_joins(search *state, const gv_move *from, uint32_t vertex,
                             const gv_approach *approach) {
    const gv_shape *shape = state->shape;
    gv_vertices alone = gv_vertex_bit(vertex);
    gv_vertices component = component_of(shape, from->position.bound, vertex, false);
    if (is_one_row(from) || state->counting || from->position.isolated ||
        !is_self_contained(shape, alone, false)) {
        return GV_OK;
    }
    /* A table built while the graph is changing would be built again and again. */
    gv_seek seek;
    GV_TRY(gv_find_seek(shape, &from->position, vertex, &seek));
    if (seek.condition && shape->planner->changing) {
        return GV_OK;
    }
    bool is_apart = !(component & from->position.bound) && is_self_contained(shape, component, false);
    if (is_apart && component != alone && (uint32_t)__builtin_ctzll(component) == vertex) {
        GV_TRY(offer_join(state, from, component, 0));
    }
    /* Filtering an edge's far ends first pays when many rows reach each of its near ends. */
    bool is_filtered = false;
    GV_EACH (condition, shape->conditions) {
        is_filtered |= gv_condition_is_local(shape, condition, vertex);
    }
    if (approach->edge && !approach->edge->repetition && is_filtered) {
        uint32_t near = approach->edge->ends[approach->side];
        bool pays = gv_worth_remembering(shape, near, from->rows) &&
                    !has_own_bindings(shape, gv_vertex_bit(near)) && !(shape->given & gv_vertex_bit(near));
        GV_TRY(pays ? offer_join(state, from, alone, gv_vertex_bit(near)) : GV_OK);
    }
    return offer_join(state, from, alone, 0);
}

/* The move that leaves one row for each combination of the nodes that are still needed, if that is far fewer.
 */
static gv_status find_collapse(const search *state, const gv_move *from, const gv_move **collapse) {
    const gv_shape *shape = state->shape;
    gv_vertices bound = from->position.bound;
    gv_vertices kept = shape->given;
    *collapse = NULL;
    if (!shape->may_collapse || state->counting || from->position.isolated ||
        from->rows < ROWS_WORTH_COLLAPSING) {
        return GV_OK;
    }
    GV_EACH (edge, shape->edges) {
        kept |= edge->needed || !gv_vertices_within(gv_edge_ends(edge), bound) ? gv_edge_ends(edge) : 0;
    }
    GV_EACH (condition, shape->conditions) {
        kept |= gv_vertices_within(condition->vertices, bound) ? 0 : condition->vertices;
    }
    double groups = GV_MAX(shape->input_rows, 1);
    for (uint32_t i = 0; i < shape->vertices.count; i++) {
        kept |= shape->vertices.items[i].needed ? gv_vertex_bit(i) : 0;
        groups *= kept & bound & ~shape->given & gv_vertex_bit(i) ? shape->vertices.items[i].size : 1;
    }
    if (groups * 2 > from->rows || gv_vertices_within(bound, kept)) {
        return GV_OK;
    }
    gv_move move = follow(from, GV_MOVE_COLLAPSE, GV_NO_COLUMN, 0);
    apply(&move, (gv_estimate){groups / from->rows, groups < GV_CACHED_NODES ? 3 : 15});
    move.position.scanned = GV_NO_COLUMN;
    move.position.fresh = bound;
    *collapse = gv_arena_copy(shape->planner->arena, &move, sizeof move);
    GV_NEED(*collapse);
    return GV_OK;
}

/* `*forced` becomes true if the move offered is one that nothing can beat. */
static gv_status offer_moves(search *state, const gv_move *from, uint32_t vertex, bool *forced) {
    const gv_shape *shape = state->shape;
    gv_approach approach = gv_find_approach(shape, &from->position, vertex);
    gv_vertices hanging;
    uint32_t root = approach.edge ? find_fold(state, from, vertex, &hanging) : GV_NO_COLUMN;
    bool counts = approach.edge && is_countable(shape, &from->position, vertex);
    if (counts || root != GV_NO_COLUMN) {
        GV_TRY(counts ? offer_count(state, from, vertex, &approach) : offer_fold(state, from, root, hanging));
        *forced = state->counting && (!counts || approach.legs == 1);
    }
    if (approach.edge && !*forced) {
        GV_TRY(offer_extension(state, from, vertex, &approach));
    }
    if (approach.edge && state->counting) {
        return GV_OK;
    }
    GV_TRY(offer_start(state, from, vertex));
    return offer_joins(state, from, vertex, &approach);
}

static gv_status offer_next(search *state, const gv_move *from) {
    bool forced = false;
    for (gv_vertices rest = state->goal & ~from->position.bound; rest != 0 && !forced; rest &= rest - 1) {
        uint32_t vertex = (uint32_t)__builtin_ctzll(rest);
        /* Inside a fold a scan is a last resort. */
        if (!state->counting || (rest & (rest - 1)) == 0 ||
            gv_find_approach(state->shape, &from->position, vertex).edge) {
            GV_TRY(offer_moves(state, from, vertex, &forced));
        }
    }
    return GV_OK;
}

static gv_status run_search(const gv_shape *shape, const gv_move *start, gv_vertices goal, bool counting,
                            const gv_move **order) {
    gv_planner *planner = shape->planner;
    uint32_t size = (uint32_t)__builtin_popcountll(goal);
    search state = {shape, goal, counting, gv_arena_zeros(planner->arena, level, size + 1)};
    GV_NEED(state.levels);
    gv_move first = *start;
    GV_TRY(offer(&state, &first));
    for (uint32_t left = size; left > 0; left--) {
        GV_TRY(gv_check_interrupt(planner->context));
        for (uint32_t i = 0; i < state.levels[left].count; i++) {
            const gv_move *from = state.levels[left].moves[i];
            const gv_move *collapse;
            GV_TRY(offer_next(&state, from));
            GV_TRY(find_collapse(&state, from, &collapse));
            GV_TRY(collapse ? offer_next(&state, collapse) : GV_OK);
        }
    }
    *order = state.levels[0].moves[0];
    return GV_OK;
}

/* With the optimizer off, vertices are bound as they were written. */
static gv_status order_as_written(const gv_shape *shape, const gv_move *start, gv_vertices goal,
                                  const gv_move **order) {
    gv_arena *arena = shape->planner->arena;
    *order = gv_arena_copy(arena, start, sizeof *start);
    for (; goal != 0 && *order; goal &= goal - 1) {
        uint32_t vertex = (uint32_t)__builtin_ctzll(goal);
        bool is_attached = gv_find_approach(shape, &(*order)->position, vertex).edge != NULL;
        gv_move move =
            follow(*order, is_attached ? GV_MOVE_EXTEND : GV_MOVE_START, vertex, gv_vertex_bit(vertex));
        *order = gv_arena_copy(arena, &move, sizeof move);
    }
    GV_NEED(*order);
    return GV_OK;
}

gv_status gv_find_order(const gv_shape *shape, gv_vertices bound, double rows, const gv_move **order) {
    gv_move start = {.position = {bound, GV_NO_COLUMN, .fresh = bound}, .rows = rows};
    gv_vertices goal = gv_shape_all(shape) & ~bound;
    return shape->planner->optimize ? run_search(shape, &start, goal, false, order)
                                    : order_as_written(shape, &start, goal, order);
}
