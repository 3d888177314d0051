/* The ways to bind one vertex, and what each costs. The search for an order and the emission of its steps
 * both ask here, so they agree. */
#include <math.h>

#include "plan/pattern/shape.h"

/* Below this degree, following one edge and checking the others beats intersecting them. */
#define INTERSECTION_DEGREE 3.0
#define INTERSECTION_WORK 20.0
#define PATH_WORK 5.0
#define CACHE_MISS_WORK 7.0
#define CACHED_EDGES 1e6
/* A longer list takes too long to mark, unless its node stays for very many rows. */
#define LONGEST_MARKED 1000.0
/* Marks take a byte for each node of the far table, and lose their point once they no longer fit the cache.
 */
#define MOST_MARKED_NODES 4e6
#define CACHED_MARKS 1e6
#define MERGE_STEP_WORK 2.0

/* Real graphs cluster: an edge closes a cycle far more often than it joins two nodes picked at random. */
#define CLUSTERING 0.6
/* A hub of one kind is often a hub of another. Only intersections are charged for that: they read whole lists
 * and give few rows, so no later estimate would show it. */
#define HUB_CORRELATION 0.5

double gv_scatter_work(const gv_shape *shape, const gv_position *position, uint32_t vertex) {
    return vertex == position->scanned || shape->vertices.items[vertex].size < GV_CACHED_NODES
               ? 0
               : CACHE_MISS_WORK;
}

static double lookup_work(const gv_shape *shape, const gv_position *position, uint32_t vertex) {
    return 2 + 2 * gv_scatter_work(shape, position, vertex);
}

static double closing_share(double degree, double far_size) {
    return degree < far_size ? pow(degree / far_size, CLUSTERING) : degree / far_size;
}

static bool share_route(const gv_leg *a, const gv_leg *b) {
    GV_EACH (first, a->routes) {
        GV_EACH (second, b->routes) {
            if (first->table == second->table && first->direction == second->direction) {
                return true;
            }
        }
    }
    return false;
}

/* How many times the average degree a node has if it was reached by such a relationship. */
static double bias(const gv_shape *shape, const gv_edge *edge, int side) {
    double squares = 0;
    GV_EACH (route, edge->legs[side].routes) {
        squares +=
            shape->planner->catalog->rels.items[route->table]->degrees[route->direction].sum_of_squares;
    }
    return GV_MAX(squares * shape->vertices.items[edge->ends[side]].size / (edge->count * edge->count), 1);
}

/* The same for a node that some bound relationships meet at. Their degrees and this one vary together: wholly
 * if they are the same, and otherwise by `correlation`. */
static double skew(const gv_shape *shape, gv_vertices bound, const gv_edge *edge, int side,
                   double correlation) {
    double variance = bias(shape, edge, side) - 1;
    double covariance = 0;
    GV_EACH (other, shape->edges) {
        for (int end = 0; end < 2 && other != edge && !other->repetition; end++) {
            if (other->ends[end] == edge->ends[side] && gv_vertices_within(gv_edge_ends(other), bound)) {
                double partly = correlation * sqrt(variance * (bias(shape, other, end) - 1));
                covariance =
                    fmax(covariance, share_route(&other->legs[end], &edge->legs[side]) ? variance : partly);
            }
        }
    }
    return 1 + covariance;
}

static double degree_of(const gv_shape *shape, gv_vertices bound, const gv_edge *edge, int side,
                        double correlation) {
    return edge->count / shape->vertices.items[edge->ends[side]].size *
           skew(shape, bound, edge, side, correlation);
}

/* Whether a node's neighbours would be marked: it stays for a while, and has no more than `longest`. */
static bool is_marked(const gv_shape *shape, const gv_position *position, uint32_t near, uint32_t far,
                      double degree, double longest) {
    return !(position->fresh & gv_vertex_bit(near)) && degree < longest &&
           shape->vertices.items[far].size < MOST_MARKED_NODES;
}

/* Of a binary search in one of the edge's lists. */
static double search_work(const gv_edge *edge, double degree) {
    return 2 + (edge->count < CACHED_EDGES ? 1.5 : 4) * log2(1 + degree);
}

/* Of searching for a relationship in the list of its source, which is at `side`, and reading from there. */
static double locating_work(const gv_shape *shape, const gv_position *position, const gv_edge *edge,
                            int side) {
    double degree = edge->count / shape->vertices.items[edge->ends[side]].size * bias(shape, edge, side);
    return lookup_work(shape, position, edge->ends[side]) + search_work(edge, degree);
}

gv_estimate gv_estimate_edge(const gv_shape *shape, const gv_position *position, const gv_edge *edge,
                             int side, bool closing) {
    double far_size = shape->vertices.items[edge->ends[!side]].size;
    if (edge->repetition) {
        double paths = gv_repetition_growth(shape, edge, side);
        double explored = closing && gv_repetition_is_shortest(edge->repetition) ? 20 * sqrt(paths) : paths;
        return (gv_estimate){closing ? paths / far_size : paths, PATH_WORK * (1 + explored)};
    }
    double degree = degree_of(shape, position->bound, edge, side, 0);
    double lookup = lookup_work(shape, position, edge->ends[side]);
    if (closing) {
        double searched =
            edge->count / shape->vertices.items[edge->ends[side]].size * bias(shape, edge, side);
        bool marked =
            is_marked(shape, position, edge->ends[side], edge->ends[!side], searched, LONGEST_MARKED);
        return (gv_estimate){closing_share(degree, far_size),
                             marked ? 3 : lookup + search_work(edge, searched)};
    }
    /* A relationship's properties lie in its source's order. */
    bool is_forward = edge->legs[side].arrow == GV_ARROW_RIGHT;
    double rel_work = !edge->has_reads ? edge->used
                      : is_forward     ? 3
                                       : locating_work(shape, position, edge, !side);
    return (gv_estimate){degree, lookup + degree * (1.5 + rel_work)};
}

double gv_join_share(const gv_shape *shape, gv_vertices bound, gv_vertices joined, gv_vertices key) {
    uint32_t vertex = (uint32_t)__builtin_ctzll(key);
    double greatest = 1;
    GV_EACH (edge, shape->edges) {
        greatest = gv_edge_ends(edge) == (joined | key)
                       ? fmax(greatest, skew(shape, bound, edge, edge->ends[1] == vertex, 0))
                       : greatest;
    }
    return greatest / shape->vertices.items[vertex].size;
}

/* What testing so many candidates against a leg costs. */
static double probe_work(const gv_shape *shape, const gv_position *position, const gv_edge *edge, int side,
                         double candidates) {
    double degree = degree_of(shape, position->bound, edge, side, HUB_CORRELATION);
    if (degree > 8 &&
        is_marked(shape, position, edge->ends[side], edge->ends[!side], degree, 10 * LONGEST_MARKED)) {
        return candidates * (shape->vertices.items[edge->ends[!side]].size < CACHED_MARKS ? 0.5 : 2);
    }
    return fmin(candidates * search_work(edge, degree), MERGE_STEP_WORK * (candidates + degree));
}

static int leg_side(const gv_edge *edge, const gv_position *position, uint32_t vertex) {
    return edge->repetition ? -1 : gv_edge_side(edge, position->bound, vertex);
}

/* The work of an intersection that is driven by the leg that makes it least. */
static double intersection_work(const gv_shape *shape, const gv_position *position, uint32_t vertex) {
    double lookups = INTERSECTION_WORK;
    double exclusions = 0; /* For each candidate. */
    GV_EACH (condition, shape->conditions) {
        if (condition->kind == GV_CONDITION_NOT_ADJACENT &&
            gv_condition_is_due(condition, position, gv_vertex_bit(vertex))) {
            uint32_t other = condition->pair[condition->pair[0] == vertex];
            lookups += lookup_work(shape, position, other);
            exclusions += is_marked(shape, position, other, vertex, 0, LONGEST_MARKED) ? 0.5 : 4;
        }
    }
    double least = INFINITY;
    GV_EACH (driver, shape->edges) {
        int side = leg_side(driver, position, vertex);
        if (side < 0) {
            continue;
        }
        double candidates = degree_of(shape, position->bound, driver, side, HUB_CORRELATION);
        double work = candidates * exclusions;
        GV_EACH (other, shape->edges) {
            int end = other == driver ? -1 : leg_side(other, position, vertex);
            work += end < 0 ? 0 : probe_work(shape, position, other, end, candidates);
        }
        lookups += lookup_work(shape, position, driver->ends[side]);
        least = fmin(least, work);
    }
    return lookups + least;
}

static double count_work(const gv_shape *shape, const gv_position *position, uint32_t vertex,
                         const gv_approach *approach) {
    bool is_degree = approach->legs == 1;
    double exclusions = 0;
    GV_EACH (condition, shape->conditions) {
        if (condition->vertices & gv_vertex_bit(vertex)) {
            is_degree &= condition->kind != GV_CONDITION_NOT_ADJACENT;
            exclusions += 6;
        }
    }
    return exclusions + (is_degree ? lookup_work(shape, position, approach->edge->ends[approach->side]) / 2
                                   : intersection_work(shape, position, vertex));
}

gv_approach gv_find_approach(const gv_shape *shape, const gv_position *position, uint32_t vertex) {
    gv_approach approach = {0};
    double size = shape->vertices.items[vertex].size;
    double leg_growth = 1;
    GV_EACH (edge, shape->edges) {
        int side = gv_edge_side(edge, position->bound, vertex);
        if (side < 0 || (side == 1 && edge->one_way)) {
            continue;
        }
        gv_estimate estimate = gv_estimate_edge(shape, position, edge, side, false);
        if (!approach.edge || estimate.work < approach.first.work) {
            approach = (gv_approach){edge, side, approach.legs, .first = estimate};
        }
        if (!edge->repetition) {
            leg_growth *= approach.legs++ == 0 ? estimate.growth : closing_share(estimate.growth, size);
        }
    }
    if (!approach.edge) {
        return approach;
    }
    approach.intersects = shape->planner->optimize && approach.legs > 1 && !approach.edge->repetition &&
                          approach.first.growth >= INTERSECTION_DEGREE;
    if (approach.intersects) {
        approach.first =
            (gv_estimate){leg_growth, intersection_work(shape, position, vertex) + 4 * leg_growth};
    }
    approach.count_work = count_work(shape, position, vertex, &approach);
    approach.all = approach.first;
    gv_position after = *position;
    after.fresh |= gv_vertex_bit(vertex);
    after.fresh = approach.first.growth > INTERSECTION_DEGREE ? gv_vertex_bit(vertex) : after.fresh;
    approach.fresh = after.fresh;
    GV_EACH (edge, shape->edges) {
        int side = gv_edge_side(edge, position->bound | gv_vertex_bit(vertex), vertex);
        bool is_followed = approach.intersects ? !edge->repetition : edge == approach.edge;
        if (side >= 0 && !is_followed) {
            gv_estimate closing = gv_estimate_edge(shape, &after, edge, side, true);
            approach.all.work += approach.all.growth * closing.work;
            approach.all.growth *= closing.growth;
        }
    }
    return approach;
}

bool gv_condition_is_due(const gv_condition *condition, const gv_position *position, gv_vertices added) {
    return (condition->vertices & added) &&
           gv_vertices_within(condition->vertices, position->bound | added) &&
           !(position->isolated && (condition->uses_outer || condition->vertices == position->key));
}

bool gv_worth_remembering(const gv_shape *shape, uint32_t vertex, double rows) {
    const gv_planner *planner = shape->planner;
    return planner->optimize && !planner->changing && rows > 1.5 * shape->vertices.items[vertex].size;
}

bool gv_condition_is_local(const gv_shape *shape, const gv_condition *condition, uint32_t vertex) {
    return condition->kind == GV_CONDITION_TEST && !condition->uses_outer && condition->uses.count == 1 &&
           condition->uses.items[0] == shape->vertices.items[vertex].slot;
}
