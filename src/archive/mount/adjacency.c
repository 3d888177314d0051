/* Edges come as pairs of a node and a neighbour, in the order of the files. They are sorted stably, so that
 * parallel edges keep that order, and written as the store's edge segments. A direction that must be built
 * from the other goes through a shuffle, which spills what the budget cannot hold. */
#include "archive/mount/adjacency.h"

#include "base/pool.h"
#include "storage/bulk/shuffle.h"
#include "storage/bulk/sort.h"

enum {
    SHORT_LIST = 48,
    WORD_HALF_BITS = 32,
};

/* The edges of some whole groups. */
typedef struct batch {
    gv_mounted_side *side;
    uint32_t first_group;
    uint32_t end_group;
    const uint64_t *pairs;
    uint32_t count;
    uint64_t first_row;  /* Their rows in the files run on from this, */
    const int64_t *rows; /* unless they are listed. */
} batch;

static bool needs_rows(const gv_mounted_side *side) {
    return side->direction == GV_FORWARD && side->ordering->properties.count > 0;
}

static bool is_aligned(const gv_mounted_side *side) {
    return side->ordering->description->direction == side->direction;
}

/* Each word is a neighbour above the edge's index, and the indexes ascend. */
static gv_status sort_list(gv_context *context, uint64_t *words, uint32_t count) {
    uint32_t sorted = 1;
    while (sorted < count && words[sorted - 1] < words[sorted]) {
        sorted++;
    }
    if (sorted < count && count > SHORT_LIST) {
        return gv_sort_by_bits(context, words, count, GV_PAIR_SHIFT, WORD_HALF_BITS);
    }
    for (; sorted < count; sorted++) {
        uint64_t word = words[sorted];
        uint32_t place = sorted;
        for (; place > 0 && words[place - 1] > word; place--) {
            words[place] = words[place - 1];
        }
        words[place] = word;
    }
    return GV_OK;
}

/* Gives such words in the order of their nodes and neighbours, and where each node's start. */
static gv_status sort_batch(const batch *edges, gv_context *context, gv_arena *arena, uint32_t **starts,
                            uint64_t **words) {
    uint32_t first_node = edges->first_group << GV_GROUP_SHIFT;
    size_t nodes = (size_t)(edges->end_group - edges->first_group) << GV_GROUP_SHIFT;
    uint32_t *next = *starts = gv_arena_zeros(arena, uint32_t, nodes + 2);
    GV_NEED(next && (*words = gv_arena_array(arena, uint64_t, edges->count)));
    for (uint32_t i = 0; i < edges->count; i++) {
        next[(size_t)(gv_pair_high(edges->pairs[i]) - first_node) + 2]++;
    }
    for (size_t node = 0; node < nodes; node++) {
        next[node + 2] += next[node + 1];
    }
    for (uint32_t i = 0; i < edges->count; i++) {
        (*words)[next[(size_t)(gv_pair_high(edges->pairs[i]) - first_node) + 1]++] =
            gv_pair(gv_pair_low(edges->pairs[i]), i);
    }
    for (size_t node = 0; node < nodes; node++) {
        GV_TRY(sort_list(context, *words + next[node], next[node + 1] - next[node]));
    }
    return GV_OK;
}

static gv_status write_rows(const batch *edges, gv_context *context, gv_arena *arena, gv_data_file *file,
                            const uint64_t *words, uint32_t count, gv_mounted_group *group) {
    gv_vector rows;
    GV_TRY(gv_vector_allocate(arena, gv_type_plain(GV_TYPE_INT64), count, &rows));
    bool run_on = true;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = gv_pair_low(words[i]);
        rows.integers[i] = edges->rows ? edges->rows[index] : (int64_t)(edges->first_row + index);
        run_on &= rows.integers[i] == rows.integers[0] + i;
    }
    group->first_row = (uint64_t)rows.integers[0];
    if (run_on) {
        return GV_OK;
    }
    GV_NEED(group->rows = gv_archive_cache_allocate(edges->side->groups.cache,
                                                    gv_divide_up(count, GV_GROUP_ROWS), sizeof(gv_segment)));
    for (size_t first = 0; first < count; first += GV_GROUP_ROWS) {
        gv_vector piece = gv_vector_from(&rows, (uint32_t)first);
        GV_TRY(gv_segment_write(context, arena, file, &piece, (uint32_t)GV_MIN(count - first, GV_GROUP_ROWS),
                                &group->rows[first >> GV_GROUP_SHIFT]));
    }
    return GV_OK;
}

static void publish(gv_mounted_side *side, uint32_t index, const gv_mounted_group *group) {
    gv_lazy_put(&side->groups, index, group);
    if (++side->groups_made < side->groups.count) {
        return;
    }
    gv_side_facts *facts = &side->facts;
    for (uint32_t i = 0; i < side->groups.count; i++) {
        const gv_edge_summary *summary =
            &((const gv_mounted_group *)gv_lazy_peek(&side->groups, i))->edges.summary;
        facts->degrees.greatest = GV_MAX(facts->degrees.greatest, summary->greatest_degree);
        facts->degrees.nodes += summary->nodes;
        facts->degrees.sum_of_squares += summary->sum_of_squares;
        facts->has_parallels = facts->has_parallels || summary->has_ordinals;
        facts->has_loops = facts->has_loops || summary->has_loops;
    }
    side->has_facts = true;
}

/* `starts` are the group's own, and `words` the whole batch's. */
static gv_status write_group(const batch *edges, gv_context *context, gv_arena *arena, uint32_t index,
                             const uint32_t *starts, const uint64_t *words) {
    static const gv_mounted_group empty;
    gv_lazy_slots *groups = &edges->side->groups;
    uint32_t count = starts[GV_GROUP_ROWS] - starts[0];
    if (count == 0) {
        publish(edges->side, index, &empty);
        return GV_OK;
    }
    gv_mounted_group *group = gv_archive_cache_allocate(groups->cache, 1, sizeof *group);
    uint32_t *offsets = gv_arena_array(arena, uint32_t, GV_GROUP_ROWS + 1);
    uint32_t *neighbours = gv_arena_array(arena, uint32_t, count);
    GV_NEED(group && offsets && neighbours);
    for (uint32_t i = 0; i <= GV_GROUP_ROWS; i++) {
        offsets[i] = starts[i] - starts[0];
    }
    words += starts[0];
    for (uint32_t i = 0; i < count; i++) {
        neighbours[i] = gv_pair_high(words[i]);
    }
    gv_data_file *file;
    GV_TRY(gv_archive_cache_file(groups->cache, context, count * sizeof(uint32_t), &file));
    GV_TRY(gv_edge_segment_write(context, arena, file, index, &(gv_edge_group){offsets, neighbours},
                                 &group->edges));
    GV_TRY(needs_rows(edges->side) ? write_rows(edges, context, arena, file, words, count, group) : GV_OK);
    publish(edges->side, index, group);
    return GV_OK;
}

static gv_status write_batch(const batch *edges, gv_context *context, gv_arena *arena) {
    uint32_t *starts;
    uint64_t *words;
    GV_TRY(sort_batch(edges, context, arena, &starts, &words));
    gv_arena_mark mark = gv_arena_position(arena);
    for (uint32_t group = edges->first_group; group < edges->end_group; group++, starts += GV_GROUP_ROWS) {
        GV_TRY(gv_lazy_peek(&edges->side->groups, group)
                   ? GV_OK
                   : write_group(edges, context, arena, group, starts, words));
        gv_arena_rewind(arena, mark);
    }
    return GV_OK;
}

/* The edges of a range of nodes, from an ordering that is aligned with the side. */
typedef struct gathering {
    const gv_mounted_side *side;
    gv_row_range nodes;
    gv_buffer pairs;
    gv_buffer rows; /* Only where others lie between them in the files. */
    uint64_t first_row;
} gathering;

static gv_status gather_run(gv_context *context, void *state, const gv_edge_run *run) {
    gathering *self = state;
    if (self->pairs.size / sizeof(uint64_t) + run->count >= UINT32_MAX) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyRelationships",
                       "A group of %d nodes cannot have more than %u relationships of one type",
                       GV_GROUP_ROWS, UINT32_MAX - 1);
    }
    if (run->ordering->description->ordered) {
        self->first_row = self->pairs.size == 0 ? run->first : self->first_row;
        gv_buffer_append(&self->pairs, run->pairs, run->count * sizeof(uint64_t));
        return gv_buffer_status(&self->pairs);
    }
    for (uint64_t row = run->first; row < run->first + run->count; row++) {
        const uint64_t *pair = &run->pairs[row - run->first];
        if (gv_pair_high(*pair) >= self->nodes.start && gv_pair_high(*pair) < self->nodes.end) {
            gv_buffer_append(&self->pairs, pair, sizeof *pair);
            gv_buffer_append(&self->rows, &row, needs_rows(self->side) ? sizeof row : 0);
        }
    }
    GV_TRY(gv_buffer_status(&self->rows));
    return gv_buffer_status(&self->pairs);
}

static gv_status fill_aligned(gv_mounted_side *side, gv_context *context, uint32_t first, uint32_t end) {
    gathering found = {side,
                       {(uint64_t)first << GV_GROUP_SHIFT, (uint64_t)end << GV_GROUP_SHIFT},
                       gv_buffer_make(context->memory),
                       gv_buffer_make(context->memory)};
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status;
    GV_TRY_DONE(gv_ordering_read(side->ordering, context, found.nodes, gather_run, &found));
    batch edges = {side,
                   first,
                   end,
                   (const uint64_t *)found.pairs.data,
                   (uint32_t)(found.pairs.size / sizeof(uint64_t)),
                   found.first_row,
                   found.rows.size > 0 ? (const int64_t *)found.rows.data : NULL};
    status = write_batch(&edges, context, &arena);
done:
    gv_arena_free(&arena);
    gv_buffer_free(&found.pairs);
    gv_buffer_free(&found.rows);
    return status;
}

typedef struct transposing {
    gv_mounted_side *side;
    gv_shuffle *shuffle;
} transposing;

static gv_status shuffle_run(gv_context *context, void *state, const gv_edge_run *run) {
    const transposing *work = state;
    int64_t numbers[GV_BATCH_ROWS];
    gv_vector rows = {gv_type_plain(GV_TYPE_INT64), {numbers}};
    bool with_rows = needs_rows(work->side);
    gv_edge_run_reverse(run);
    for (uint32_t first = 0; first < run->count; first += GV_BATCH_ROWS) {
        for (uint32_t i = 0; with_rows && i < GV_BATCH_ROWS; i++) {
            numbers[i] = (int64_t)(run->first + first + i);
        }
        GV_TRY(gv_shuffle_add(work->shuffle, context, with_rows ? run->piece : 0, run->pairs + first, &rows,
                              NULL, GV_MIN(run->count - first, GV_BATCH_ROWS)));
    }
    return GV_OK;
}

static gv_status write_partition(gv_context *context, void *state, size_t index) {
    const transposing *work = state;
    uint32_t partition = (uint32_t)index;
    unsigned shift = gv_shuffle_shape_of(work->shuffle)->shift - GV_GROUP_SHIFT;
    batch edges = {work->side, GV_MIN(partition << shift, work->side->groups.count),
                   GV_MIN((partition + 1) << shift, work->side->groups.count)};
    gv_arena arena = gv_arena_make(context->memory);
    uint64_t *pairs;
    gv_vector rows = {0};
    gv_status status;
    GV_TRY_DONE(gv_shuffle_read_pairs(work->shuffle, context, &arena, partition, 1, &pairs, &edges.count));
    if (needs_rows(work->side) && edges.count > 0) {
        GV_TRY_DONE(gv_shuffle_read_columns(work->shuffle, context, &arena, partition, 0, 1, &rows));
    }
    edges.pairs = pairs;
    edges.rows = rows.integers;
    status = write_batch(&edges, context, &arena);
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status fill_transposed(gv_mounted_side *side, gv_context *context) {
    const gv_type *row_type = gv_type_plain(GV_TYPE_INT64);
    gv_shuffle_shape shape = gv_shuffle_by_rows(side->groups.cache->scratch_folder, side->node_count);
    shape.types = &row_type;
    shape.column_count = needs_rows(side);
    transposing work = {side};
    gv_status status;
    GV_TRY(gv_shuffle_create(context, &shape, &work.shuffle));
    GV_TRY_DONE(gv_ordering_read_all(side->ordering, context, shuffle_run, &work));
    GV_TRY_DONE(gv_shuffle_flush(work.shuffle, context));
    status = gv_spread(context, shape.partition_count, write_partition, &work);
done:
    gv_shuffle_free(work.shuffle);
    return status;
}

static gv_status fill(void *owner, gv_context *context, uint32_t first, uint32_t end) {
    gv_mounted_side *side = owner;
    return is_aligned(side) ? fill_aligned(side, context, first, end) : fill_transposed(side, context);
}

/* An unsorted part is read whole, so all the groups that lie within it are made at once. */
static void widen(const void *owner, uint32_t *first, uint32_t *end) {
    const gv_mounted_side *side = owner;
    const gv_ordering *ordering = side->ordering->description;
    if (!is_aligned(side)) {
        *first = 0;
        *end = side->groups.count;
    } else if (!ordering->ordered) {
        uint64_t start = ((uint64_t)*first << GV_GROUP_SHIFT) / ordering->part_size * ordering->part_size;
        *first = (uint32_t)GV_MIN(*first, gv_divide_up(start, GV_GROUP_ROWS));
        *end = (uint32_t)GV_MAX(*end,
                                GV_MIN((start + ordering->part_size) >> GV_GROUP_SHIFT, side->groups.count));
    }
}

const gv_lazy_class gv_adjacency_slots = {fill, widen};
