/* Between checkpoints, writes keep these on the safe side; here they become tight again. */
#include "storage/durable/statistics.h"

#include "storage/change/schema.h"

/* With no more than one distinct value to this many rows, segments are taken to share their values. */
enum {
    REPETITION = 8
};

/* If segments draw on a common set of values, how many of them each misses says how large the set is. Under
 * uniform draws a segment of n rows has about d = D (1 - exp(-n / D)) values, and D = n^2 / (2 (n - d)) is
 * close to that where few repeat. */
static uint64_t estimate_distinct(uint64_t present, uint64_t sum, const gv_segment_summary *richest) {
    uint64_t rows = richest->rows - richest->nulls;
    if (richest->distinct * (uint64_t)REPETITION <= rows) {
        return richest->distinct;
    }
    uint64_t common = richest->distinct >= rows ? present : rows * rows / (2 * (rows - richest->distinct));
    return GV_MIN(GV_MAX(common, richest->distinct), sum);
}

void gv_statistics_of_column(gv_column *column,
                             const gv_segment *(*segment_at)(const void *state, uint32_t index),
                             const void *state, uint32_t count) {
    uint64_t present = 0;
    uint64_t sum = 0;
    const gv_segment_summary *richest = NULL;
    bool bounded = true;
    bool ascending = true;
    for (uint32_t i = 0; i < count; i++) {
        const gv_segment *segment = segment_at(state, i);
        if (segment->summary.nulls == segment->summary.rows) {
            continue;
        }
        gv_value least;
        gv_value greatest;
        gv_segment_bounds(segment, &least, &greatest);
        bounded = bounded && least.kind != GV_NULL && greatest.kind != GV_NULL;
        ascending = ascending && bounded && (!richest || gv_value_order(&column->greatest, &least) <= 0);
        column->least = !richest || gv_value_order(&least, &column->least) < 0 ? least : column->least;
        column->greatest =
            !richest || gv_value_order(&greatest, &column->greatest) > 0 ? greatest : column->greatest;
        present += segment->summary.rows - segment->summary.nulls;
        sum += segment->summary.distinct;
        richest = !richest || segment->summary.distinct > richest->distinct ? &segment->summary : richest;
    }
    if (!richest || !bounded) {
        column->least = gv_null();
        column->greatest = gv_null();
    }
    bool disjoint = ascending && richest && richest->distinct > 1;
    column->distinct = !richest                     ? 0
                       : disjoint || column->unique ? sum
                                                    : estimate_distinct(present, sum, richest);
}

static void describe_side(gv_graph *graph, gv_rel_table *table, gv_direction direction,
                          const gv_listing *listing) {
    gv_degrees degrees = {0};
    bool parallels = false;
    bool loops = false;
    for (uint32_t i = 0; listing && i < listing->count; i++) {
        const gv_edge_summary *summary = &((const gv_edge_segment *)gv_listing_extent(listing, i))->summary;
        degrees.greatest = GV_MAX(degrees.greatest, summary->greatest_degree);
        degrees.nodes += summary->nodes;
        degrees.sum_of_squares += summary->sum_of_squares;
        parallels |= summary->has_ordinals;
        loops |= summary->has_loops;
    }
    table->degrees[direction] = degrees;
    gv_schema_set_shapes(graph, table, parallels,
                         loops && table->ends[GV_FORWARD] == table->ends[GV_BACKWARD]);
}

static const gv_segment *listed_segment(const void *listing, uint32_t index) {
    return (const gv_segment *)gv_listing_extent(listing, index);
}

gv_status gv_statistics_refresh(gv_graph *graph, gv_table *table, uint32_t strip, const gv_listing *listing) {
    if (gv_table_strip_is_side(table, strip)) {
        describe_side(graph, &table->rel, strip - table->columns.count, listing);
    } else if (strip < table->columns.count) {
        gv_columns *columns;
        GV_TRY(gv_schema_own_columns(graph, table, &columns));
        gv_statistics_of_column(&columns->items[strip], listed_segment, listing,
                                listing ? listing->count : 0);
    }
    return GV_OK;
}
