/* One leg of an intersection, at the node of the row in hand. It tests candidates against its sorted lists,
 * or, when the same node comes row after row, against marks that it sets once for each of its neighbours. */
#pragma once

#include "exec/match/router.h"

typedef struct gv_lane {
    gv_router router;
    const gv_node *from; /* The batch's. */
    gv_node node;
    gv_neighbours *lists;
    uint32_t list_count;
    uint64_t size;
    bool may_repeat; /* A neighbour may be in its lists more than once. */
    bool is_scattered;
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

gv_status gv_lane_move(gv_lane *lane, gv_worker *worker, uint32_t row, uint32_t row_count);

static inline gv_status gv_lane_visit(gv_lane *lane, gv_worker *worker, uint32_t row, uint32_t row_count) {
    return row > 0 && lane->from[row] == lane->node ? GV_OK : gv_lane_move(lane, worker, row, row_count);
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
