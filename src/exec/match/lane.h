/* One leg of an intersection, at the node of the row in hand. It tests candidates against its sorted lists,
 * or, when the same node comes row after row, against marks that it sets once for each of its neighbours. */
#pragma once

#include "exec/match/router.h"

/* A shorter list is searched as fast as its marks are read. */
enum {
    GV_LEAST_MARKED = 8
};

typedef struct gv_lane {
    gv_router router;
    const gv_node *from; /* The batch's. */
    gv_node node;
    gv_neighbours *gathered; /* For the rows from `first_gathered` on. */
    uint32_t first_gathered;
    gv_neighbours *lists; /* The node's, some of which may be empty. */
    uint32_t list_count;
    uint64_t size;
    bool may_repeat; /* A neighbour may be in its lists more than once. */

    bool is_marked;
    uint8_t **
        marks; /* By table: how often each node is a neighbour, up to UINT8_MAX. NULL until they would pay. */
    uint64_t work; /* Done without marks. */
    uint64_t marks_cost;
    uint32_t marks_per_row; /* How many can be set and cleared in the time that they save on one row. */
} gv_lane;

/* Bracket the rows of a batch. Each row tests a whole list of candidates, or just one. */
gv_status gv_lane_begin(gv_lane *lane, gv_worker *worker, const gv_batch *batch, bool tests_lists);
void gv_lane_end(gv_lane *lane);

gv_status gv_lane_gather(gv_lane *lane, gv_context *context, uint32_t row, uint32_t row_count);
gv_status gv_lane_try_marks(gv_lane *lane, gv_worker *worker, uint32_t row, uint32_t row_count);

/* Moves to a row. The rows of a batch are visited in turn. */
static inline gv_status gv_lane_visit(gv_lane *lane, gv_worker *worker, uint32_t row, uint32_t row_count) {
    if (lane->is_marked && lane->from[row] == lane->node) {
        return GV_OK;
    }
    if (lane->is_marked) {
        gv_lane_end(lane);
    }
    if (row == 0 || row - lane->first_gathered >= GV_NODES_AT_ONCE) {
        GV_TRY(gv_lane_gather(lane, worker->context, row, row_count));
    }
    lane->node = lane->from[row];
    lane->lists = lane->gathered + (size_t)(row - lane->first_gathered) * lane->list_count;
    uint64_t size = 0;
    for (uint32_t i = 0; i < lane->list_count; i++) {
        size += lane->lists[i].edges.count;
    }
    lane->size = size;
    bool may_stay = (size >= GV_LEAST_MARKED) & (lane->from[GV_MIN(row + 2, row_count - 1)] == lane->node);
    return may_stay ? gv_lane_try_marks(lane, worker, row, row_count) : GV_OK;
}

/* Keeps those of some sorted rows of a table that are neighbours or, for a negated leg, that are not. `kept`
 * has GV_PADDING bytes of slack. */
uint32_t gv_lane_filter(gv_lane *lane, uint32_t table, const uint32_t *candidates, uint32_t count,
                        uint32_t *kept);

static inline uint32_t gv_lane_count(const gv_lane *lane, gv_node node) {
    const uint8_t *marks = lane->is_marked ? lane->marks[gv_node_table_id(node)] : NULL;
    return marks && marks[gv_node_row(node)] < UINT8_MAX
               ? marks[gv_node_row(node)]
               : gv_lists_count(lane->lists, lane->list_count, node);
}
