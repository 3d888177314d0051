/* Decoding a property of a subgraph's edges into floats, once, because algorithms read them often and in no
 * order. They are read forwards, which is how they are stored, and copied to the backward side if needed. */
#include <math.h>

#include "cypher/hint.h"
#include "exec/algorithm/reader.h"
#include "value/number.h"
#include "value/text.h"

typedef struct weighing {
    gv_subgraph *subgraph;
    const char *property;
    uint32_t index; /* Of the side. */
    gv_side *side;
    uint32_t column;
} weighing;

static const gv_block *near_block(const weighing *job) {
    return gv_subgraph_block(job->subgraph, job->side->near_base);
}

static gv_status count_edges(gv_reader *reader, void *state, uint32_t first, uint32_t end) {
    const weighing *job = state;
    for (uint32_t row = first; row < end && reader->status == GV_OK; row++) {
        job->side->offsets[row + 1] = gv_reader_edges(reader, job->index, row).count;
    }
    return GV_OK;
}

static gv_status make_room(weighing *job) {
    gv_side *side = job->side;
    uint32_t rows = near_block(job)->table->row_limit;
    GV_NEED(side->offsets = gv_arena_array(job->subgraph->arena, uint64_t, (size_t)rows + 1));
    GV_TRY(gv_subgraph_share(job->subgraph, rows, GV_GROUP_ROWS, count_edges, job));
    side->offsets[0] = 0;
    for (uint32_t row = 0; row < rows; row++) {
        side->offsets[row + 1] += side->offsets[row];
    }
    GV_NEED(side->weights = gv_arena_array(job->subgraph->arena, double, side->offsets[rows]));
    return GV_OK;
}

static gv_status refuse(const weighing *job, gv_context *context, const gv_value *value) {
    gv_suggestion suggestion = {.wanted = job->property};
    for (uint32_t i = 0; job->column == GV_NO_COLUMN && i < job->side->table->columns.count; i++) {
        gv_suggestion_offer(&suggestion, job->side->table->columns.items[i].name);
    }
    gv_error_set(
        context, GV_NO_POSITION, GV_ARGUMENT_ERROR, "InvalidWeight",
        "A weight must be a finite number that is not negative, but `%s` of a `%s` relationship is %s",
        job->property, job->side->table->type, gv_value_excerpt(context->memory, value).text);
    return gv_fail_suggesting(context, &suggestion);
}

static bool is_weight(double weight) {
    return weight >= 0 && weight < INFINITY;
}

/* False if some value needs a closer look. */
static bool convert_plainly(const gv_vector *values, uint32_t count, double *weights) {
    bool is_integer = gv_type_is_integer(values->type);
    if (values->nulls || !(is_integer || gv_type_layout(values->type) == GV_LAYOUT_FLOAT)) {
        return false;
    }
    uint32_t good = 0;
    for (uint32_t i = 0; i < count; i++) {
        weights[i] = is_integer ? (double)values->integers[i] : values->reals[i];
        good += is_weight(weights[i]);
    }
    return good == count;
}

static gv_status read_batch(const weighing *job, gv_reader *reader, const gv_rel *rels, uint32_t count,
                            double *weights) {
    gv_arena_mark mark = gv_arena_position(&reader->arena);
    gv_vector values;
    GV_TRY(job->column == GV_NO_COLUMN
               ? gv_vector_of_nulls(&reader->arena, gv_type_plain(GV_TYPE_FLOAT64), count, &values)
               : gv_graph_read_rels(job->subgraph->graph, reader->context, &reader->arena,
                                    job->side->table->id, job->column, rels, count, &values));
    for (uint32_t i = convert_plainly(&values, count, weights) ? count : 0; i < count; i++) {
        gv_value value = gv_vector_get(&values, i);
        weights[i] = gv_is_number(&value) ? gv_number_to_float(&value) : NAN;
        if (!is_weight(weights[i]) &&
            gv_bit_test(job->subgraph->present, job->side->near_base + rels[i].source) &&
            gv_bit_test(job->subgraph->present, job->side->far_base + rels[i].target)) {
            return refuse(job, reader->context, &value);
        }
    }
    gv_arena_rewind(&reader->arena, mark);
    return GV_OK;
}

static gv_status read_rows(gv_reader *reader, void *state, uint32_t first, uint32_t end) {
    const weighing *job = state;
    double *weights = job->side->weights + job->side->offsets[first];
    uint32_t table = job->side->table->id;
    gv_rel rels[GV_BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t row = first; row < end; row++) {
        gv_edges edges = gv_reader_edges(reader, job->index, row);
        GV_TRY(reader->status);
        for (uint32_t i = 0; i < edges.count; i++) {
            rels[count++] = (gv_rel){table, row, edges.neighbours[i], edges.ordinals ? edges.ordinals[i] : 0};
            if (count == GV_BATCH_ROWS) {
                GV_TRY(read_batch(job, reader, rels, count, weights));
                weights += count;
                count = 0;
            }
        }
    }
    return count > 0 ? read_batch(job, reader, rels, count, weights) : GV_OK;
}

/* Both sides list a pair's edges by ordinal, and the backward one lists sources in order. So dealing out the
 * forward weights in their order puts each in its place. */
static gv_status mirror(const weighing *forward) {
    gv_subgraph *subgraph = forward->subgraph;
    weighing backward = {subgraph, .side = subgraph->sides.items};
    while (backward.side->table != forward->side->table || backward.side->direction != GV_BACKWARD) {
        backward.side = &subgraph->sides.items[++backward.index];
    }
    GV_TRY(make_room(&backward));
    gv_reader *reader;
    GV_TRY(gv_subgraph_reader(subgraph, &reader));
    uint64_t *next = backward.side->offsets;
    const double *weight = forward->side->weights;
    for (uint32_t row = 0; row < near_block(forward)->table->row_limit; row++) {
        gv_edges edges = gv_reader_edges(reader, forward->index, row);
        GV_TRY(reader->status);
        for (uint32_t i = 0; i < edges.count; i++) {
            backward.side->weights[next[edges.neighbours[i]]++] = *weight++;
        }
        GV_TRY(row % GV_SWEEP_GRAIN == 0 ? gv_reader_pause(reader) : GV_OK);
    }
    memmove(next + 1, next, near_block(&backward)->table->row_limit * sizeof *next);
    next[0] = 0;
    return GV_OK;
}

gv_status gv_subgraph_weigh(gv_subgraph *subgraph, const char *property, gv_heading heading) {
    for (uint32_t i = 0; i < subgraph->sides.count; i++) {
        gv_side *side = &subgraph->sides.items[i];
        if (side->direction != GV_FORWARD) {
            continue;
        }
        weighing job = {subgraph, property, i, side, gv_columns_find(&side->table->columns, property)};
        GV_TRY(make_room(&job));
        GV_TRY(
            gv_subgraph_share(subgraph, near_block(&job)->table->row_limit, GV_GROUP_ROWS, read_rows, &job));
        GV_TRY(heading == GV_OUTWARD ? GV_OK : mirror(&job));
    }
    return GV_OK;
}
