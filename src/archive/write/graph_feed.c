/* Deleted nodes leave gaps among a table's rows, which an archive's numbers do not have: a node's number is
 * its rank among the rows that exist. An edge's position is its place in the adjacency lists, laid end to
 * end. What is kept for that is a bit and a half for each row of a table with gaps, and a word for each
 * group. */
#include "archive/write/graph_feed.h"

#include "base/pool.h"
#include "value/cast.h"

enum {
    WORD_BITS = 64
};

typedef struct numbering {
    gv_graph *graph;
    const gv_node_table *table;
    uint64_t *exists; /* A bit for each row; NULL if there are no gaps. */
    uint32_t *ranks;  /* The number of the first node at or after the start of each word. */
} numbering;

/* A relationship table seen from one end. */
typedef struct side {
    const gv_rel_table *table;
    gv_direction direction;
    const numbering *near;
    const numbering *far;
    uint64_t *group_starts; /* The position of each group's first edge, and then the number of edges. */
    uint32_t group_count;
} side;

struct gv_graph_feeds {
    gv_graph *graph;
    gv_arena *arena;
    numbering *numberings; /* By table id. */
    side *sides;           /* By table id and direction; made when first needed. */
};

typedef struct graph_feed {
    gv_feed feed;
    const numbering *nodes;
    const side *side;
    uint32_t *columns; /* For each of the series' properties, its column in the table. */
    bool has_properties;
} graph_feed;

static inline uint32_t number_of(const numbering *self, uint32_t row) {
    uint64_t below = ((uint64_t)1 << (row % WORD_BITS)) - 1;
    return self->exists
               ? self->ranks[row / WORD_BITS] + __builtin_popcountll(self->exists[row / WORD_BITS] & below)
               : row;
}

/* The first row from `row` on that exists, or the limit. */
static uint32_t existing_from(const numbering *self, uint32_t row) {
    while (self->exists && row < self->table->row_limit && !gv_bit_test(self->exists, row)) {
        row++;
    }
    return row;
}

/* The limit for a number past the last. */
static uint32_t row_of(const numbering *self, uint64_t number) {
    if (number >= self->table->count || !self->exists) {
        return number < self->table->count ? (uint32_t)number : self->table->row_limit;
    }
    uint32_t low = 0;
    for (uint32_t high = self->table->row_limit - 1; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (number_of(self, middle) <= number) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

static gv_status mark_group(gv_context *context, void *state, size_t group) {
    const numbering *self = state;
    gv_node nodes[GV_BATCH_ROWS];
    for (uint32_t first = 0; first < GV_GROUP_ROWS; first += GV_BATCH_ROWS) {
        uint32_t count;
        GV_TRY(gv_graph_scan_nodes(self->graph, context, self->table->id, group * GV_GROUP_ROWS + first,
                                   GV_BATCH_ROWS, nodes, &count));
        for (uint32_t i = 0; i < count; i++) {
            gv_bit_set(self->exists, gv_node_row(nodes[i]));
        }
    }
    return GV_OK;
}

static gv_status number_nodes(numbering *self, gv_context *context, gv_arena *arena) {
    uint32_t limit = self->table->row_limit;
    if (self->table->count == limit) {
        return GV_OK;
    }
    size_t words = gv_divide_up(limit, WORD_BITS);
    GV_NEED(self->exists = gv_arena_zeros(arena, uint64_t, words));
    GV_NEED(self->ranks = gv_arena_zeros(arena, uint32_t, words));
    GV_TRY(gv_parallel_for(context, gv_divide_up(limit, GV_GROUP_ROWS), mark_group, self));
    for (size_t i = 1; i < words; i++) {
        self->ranks[i] = self->ranks[i - 1] + __builtin_popcountll(self->exists[i - 1]);
    }
    return GV_OK;
}

gv_status gv_graph_feeds_make(gv_context *context, gv_graph *graph, const gv_blueprint *blueprint,
                              gv_graph_feeds **feeds) {
    const gv_catalog *catalog = gv_graph_catalog(graph);
    gv_arena *arena = blueprint->arena;
    gv_graph_feeds *self = gv_arena_new(arena, gv_graph_feeds);
    GV_NEED(self);
    *self = (gv_graph_feeds){graph, arena, gv_arena_zeros(arena, numbering, catalog->nodes.count),
                             gv_arena_zeros(arena, side, (size_t)2 * catalog->rels.count)};
    GV_NEED(self->numberings && self->sides);
    GV_EACH (table, blueprint->tables) {
        if (!table->of_rels) {
            self->numberings[table->id] = (numbering){graph, catalog->nodes.items[table->id]};
            GV_TRY(number_nodes(&self->numberings[table->id], context, arena));
        }
    }
    *feeds = self;
    return GV_OK;
}

static gv_status open_adjacency(const side *self, gv_context *context, gv_adjacency *adjacency) {
    return gv_graph_adjacency(self->near->graph, context, self->table->id, self->direction, adjacency);
}

/* The edges of the rows from the start of a group up to `end`. */
static gv_status count_edges(const side *self, gv_context *context, uint32_t group, uint32_t end,
                             uint64_t *count) {
    gv_adjacency adjacency;
    const gv_edge_group *edges;
    uint32_t first = group << GV_GROUP_SHIFT;
    GV_TRY(open_adjacency(self, context, &adjacency));
    GV_TRY(gv_adjacency_group(&adjacency, context, first, &edges));
    bool is_plain = edges->offsets && !edges->patched;
    *count = is_plain ? edges->offsets[end - first] - edges->offsets[0] : 0;
    for (uint32_t row = first; !is_plain && row < end; row++) {
        *count += gv_edge_group_edges(edges, row).count;
    }
    gv_graph_unpin(self->near->graph, context);
    return GV_OK;
}

static gv_status count_group(gv_context *context, void *state, size_t group) {
    const side *self = state;
    uint64_t end = GV_MIN((group + 1) << GV_GROUP_SHIFT, self->near->table->row_limit);
    return count_edges(self, context, group, end, &self->group_starts[group + 1]);
}

static gv_status find_side(gv_graph_feeds *feeds, gv_context *context, uint32_t id, gv_direction direction,
                           const side **found) {
    side *self = &feeds->sides[2 * id + direction];
    *found = self;
    if (self->table) {
        return GV_OK;
    }
    const gv_rel_table *table = gv_graph_catalog(feeds->graph)->rels.items[id];
    *self = (side){table, direction, &feeds->numberings[table->ends[direction]],
                   &feeds->numberings[table->ends[!direction]]};
    self->group_count = gv_divide_up(self->near->table->row_limit, GV_GROUP_ROWS);
    GV_NEED(self->group_starts = gv_arena_zeros(feeds->arena, uint64_t, self->group_count + 1));
    GV_TRY(gv_parallel_for(context, self->group_count, count_group, self));
    for (uint32_t i = 0; i < self->group_count; i++) {
        self->group_starts[i + 1] += self->group_starts[i];
    }
    return GV_OK;
}

/* Of the first edge of the row, or of those after it. */
static gv_status position_of(const side *self, gv_context *context, uint32_t row, uint64_t *position) {
    uint32_t group = row < self->near->table->row_limit ? row >> GV_GROUP_SHIFT : self->group_count;
    uint64_t before = 0;
    GV_TRY(group < self->group_count && row % GV_GROUP_ROWS ? count_edges(self, context, group, row, &before)
                                                            : GV_OK);
    *position = self->group_starts[group] + before;
    return GV_OK;
}

/* One read of a feed. */
typedef struct reader {
    const graph_feed *feed;
    gv_context *context;
    gv_arena arena; /* For a batch. */
    gv_adjacency adjacency;
    uint64_t next;    /* The series' row. */
    uint32_t row;     /* The table's row, at the aligned end. */
    uint64_t skipped; /* For edges, how many from that row's first are behind; for offsets, its position. */
    gv_node *nodes;
    gv_rel *rels;
    int64_t *numbers[GV_HOLDS_OFFSET + 1]; /* By content. */
} reader;

static gv_status step_nodes(reader *self, uint32_t count) {
    const numbering *nodes = self->feed->nodes;
    int64_t *numbers = self->numbers[GV_HOLDS_NUMBER] = gv_arena_array(&self->arena, int64_t, count);
    GV_NEED(numbers && (self->nodes = gv_arena_array(&self->arena, gv_node, count)));
    for (uint32_t i = 0; i < count; i++) {
        self->nodes[i] = gv_node_make(nodes->table->id, self->row);
        numbers[i] = (int64_t)(self->next + i);
        self->row = existing_from(nodes, self->row + 1);
    }
    return GV_OK;
}

static gv_status step_offsets(reader *self, uint32_t count) {
    const gv_feed *feed = &self->feed->feed;
    const numbering *nodes = self->feed->nodes;
    int64_t *offsets = self->numbers[GV_HOLDS_OFFSET] = gv_arena_array(&self->arena, int64_t, count);
    GV_NEED(offsets);
    uint64_t part = self->next / (feed->series->part_size + 1);
    for (uint32_t i = 0; i < count; i++) {
        gv_edges edges;
        offsets[i] = (int64_t)self->skipped;
        if (self->next + i + 1 == feed->part_starts[part + 1]) {
            part++;
            self->skipped = 0;
            continue;
        }
        GV_TRY(gv_adjacency_edges(&self->adjacency, self->context, self->row, &edges));
        self->skipped += edges.count;
        self->row = existing_from(nodes, self->row + 1);
    }
    return GV_OK;
}

static void take_edges(reader *self, gv_edges edges, uint32_t filled, uint32_t count) {
    const side *from = self->feed->side;
    bool is_forward = from->direction == GV_FORWARD;
    const uint32_t *neighbours = edges.neighbours + self->skipped;
    int64_t *near = self->numbers[is_forward ? GV_HOLDS_SOURCE : GV_HOLDS_TARGET] + filled;
    int64_t *far = self->numbers[is_forward ? GV_HOLDS_TARGET : GV_HOLDS_SOURCE] + filled;
    int64_t number = number_of(from->near, self->row);
    for (uint32_t i = 0; i < count; i++) {
        near[i] = number;
        far[i] = number_of(from->far, neighbours[i]);
    }
    for (uint32_t i = 0; self->feed->has_properties && i < count; i++) {
        self->rels[filled + i] = (gv_rel){from->table->id, is_forward ? self->row : neighbours[i],
                                          is_forward ? neighbours[i] : self->row,
                                          edges.ordinals ? edges.ordinals[self->skipped + i] : 0};
    }
    self->skipped += count;
}

static gv_status step_edges(reader *self, uint32_t count) {
    GV_NEED(self->numbers[GV_HOLDS_SOURCE] = gv_arena_array(&self->arena, int64_t, count));
    GV_NEED(self->numbers[GV_HOLDS_TARGET] = gv_arena_array(&self->arena, int64_t, count));
    GV_NEED(self->rels = gv_arena_array(&self->arena, gv_rel, count));
    for (uint32_t filled = 0; filled < count;) {
        gv_edges edges;
        GV_TRY(gv_adjacency_edges(&self->adjacency, self->context, self->row, &edges));
        if (self->skipped < edges.count) {
            uint32_t taken = GV_MIN(edges.count - self->skipped, count - filled);
            take_edges(self, edges, filled, taken);
            filled += taken;
        } else {
            self->skipped -= edges.count;
            self->row++;
        }
    }
    return GV_OK;
}

static void seek_edge(reader *self) {
    const side *from = self->feed->side;
    uint32_t low = 0;
    for (uint32_t high = from->group_count - 1; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (from->group_starts[middle] <= self->next) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    self->row = low << GV_GROUP_SHIFT;
    self->skipped = self->next - from->group_starts[low];
}

static gv_status seek_offset(reader *self) {
    const graph_feed *feed = self->feed;
    uint64_t part_size = feed->feed.series->part_size;
    uint64_t part = self->next / (part_size + 1);
    uint64_t part_start;
    self->row = row_of(feed->nodes, self->next - part);
    GV_TRY(position_of(feed->side, self->context, row_of(feed->nodes, part * part_size), &part_start));
    GV_TRY(position_of(feed->side, self->context, self->row, &self->skipped));
    self->skipped -= part_start;
    return GV_OK;
}

static gv_status seek(reader *self) {
    if (!self->feed->side) {
        self->row = row_of(self->feed->nodes, self->next);
        return GV_OK;
    }
    GV_TRY(open_adjacency(self->feed->side, self->context, &self->adjacency));
    if (self->feed->feed.series->kind == GV_SERIES_OFFSETS) {
        return seek_offset(self);
    }
    seek_edge(self);
    return GV_OK;
}

static gv_status read_property(reader *self, uint32_t column, const gv_type *type, uint32_t count,
                               gv_vector *result) {
    const graph_feed *feed = self->feed;
    gv_graph *graph = feed->nodes->graph;
    if (column == GV_NO_COLUMN) {
        return gv_vector_of_nulls(&self->arena, type, count, result);
    }
    GV_TRY(feed->side ? gv_graph_read_rels(graph, self->context, &self->arena, feed->side->table->id, column,
                                           self->rels, count, result)
                      : gv_graph_read_nodes(graph, self->context, &self->arena, feed->nodes->table->id,
                                            column, self->nodes, count, result));
    return type->id == GV_TYPE_ANY
               ? GV_OK
               : gv_vector_cast(self->context, &self->arena, result, count, type, result, &(uint32_t){0});
}

static gv_status read_label(reader *self, const gv_drawn_column *column, uint32_t count, gv_vector *result) {
    const numbering *nodes = self->feed->nodes;
    const gv_label *label = gv_node_table_label(nodes->table, column->origin);
    GV_TRY(gv_vector_allocate(&self->arena, column->type, count, result));
    if (!label || label->on_all_rows) {
        memset(result->bytes, label != NULL, count);
        return GV_OK;
    }
    return gv_graph_test_label(nodes->graph, self->context, nodes->table->id, label->name, self->nodes, count,
                               result->bytes);
}

static gv_status read_batch(reader *self, gv_batch *batch) {
    const gv_series *series = self->feed->feed.series;
    GV_TRY(gv_series_is_of_edges(series)       ? step_edges(self, batch->count)
           : series->kind == GV_SERIES_OFFSETS ? step_offsets(self, batch->count)
                                               : step_nodes(self, batch->count));
    GV_NEED(batch->columns = gv_arena_array(&self->arena, gv_vector, batch->column_count));
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const gv_drawn_column *column = &series->columns.items[i];
        gv_vector *vector = &batch->columns[i];
        *vector = (gv_vector){.type = column->type, .integers = self->numbers[column->content]};
        if (column->content == GV_HOLDS_PROPERTY) {
            GV_TRY(read_property(self, self->feed->columns[i], column->type, batch->count, vector));
            vector->type = column->has_sparse_maps ? gv_type_plain(GV_TYPE_ANY) : vector->type;
        } else if (column->content == GV_HOLDS_LABEL) {
            GV_TRY(read_label(self, column, batch->count, vector));
        }
    }
    return GV_OK;
}

static gv_status read_rows(const gv_feed *feed, gv_context *context, uint64_t first, uint64_t count,
                           gv_emit emit, void *state) {
    reader self = {(const graph_feed *)feed, context, gv_arena_make(context->memory), .next = first};
    gv_status status = count > 0 ? seek(&self) : GV_OK;
    while (status == GV_OK && self.next < first + count) {
        gv_batch batch = {NULL, feed->series->columns.count,
                          GV_MIN(first + count - self.next, GV_BATCH_ROWS)};
        gv_arena_reset(&self.arena);
        GV_TRY_DONE(gv_check_interrupt(context));
        GV_TRY_DONE(read_batch(&self, &batch));
        status = emit(context, state, &batch);
        gv_graph_unpin(self.feed->nodes->graph, context);
        self.next += batch.count;
    }
done:
    gv_arena_free(&self.arena);
    return status;
}

static gv_status find_parts(graph_feed *self, gv_context *context, gv_arena *arena) {
    const gv_series *series = self->feed.series;
    uint64_t nodes = self->nodes->table->count;
    self->feed.part_count = gv_series_part_count(series, nodes);
    uint64_t *starts = gv_arena_array(arena, uint64_t, self->feed.part_count + 1);
    GV_NEED(self->feed.part_starts = starts);
    for (uint64_t part = 0; part <= self->feed.part_count; part++) {
        uint64_t number = GV_MIN(part * series->part_size, nodes);
        starts[part] = number + (series->kind == GV_SERIES_OFFSETS ? part : 0);
        if (gv_series_is_of_edges(series)) {
            GV_TRY(position_of(self->side, context, row_of(self->nodes, number), &starts[part]));
        }
    }
    return GV_OK;
}

gv_status gv_graph_feed(gv_graph_feeds *feeds, gv_context *context, const gv_drawn_table *table,
                        gv_series *series, const gv_feed **feed) {
    graph_feed *self = gv_arena_new(feeds->arena, graph_feed);
    GV_NEED(self && (self->columns = gv_arena_zeros(feeds->arena, uint32_t, series->columns.count)));
    self->feed = (gv_feed){read_rows, series};
    GV_TRY(table->of_rels ? find_side(feeds, context, table->id, series->direction, &self->side) : GV_OK);
    self->nodes = self->side ? self->side->near : &feeds->numberings[table->id];
    const gv_columns *columns = self->side ? &self->side->table->columns : &self->nodes->table->columns;
    for (uint32_t i = 0; i < series->columns.count; i++) {
        if (series->columns.items[i].content == GV_HOLDS_PROPERTY) {
            self->columns[i] = gv_columns_find(columns, series->columns.items[i].origin);
            self->has_properties = true;
        }
    }
    *feed = &self->feed;
    return find_parts(self, context, feeds->arena);
}
