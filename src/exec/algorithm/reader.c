/* Readers, and sharing ranges of work among them. */
#include "exec/algorithm/reader.h"

/* How far ahead the places of edges, and then the edges, are fetched. */
enum {
    OFFSETS_AHEAD = 16,
    EDGES_AHEAD = 8,
    LINE_BYTES = 64,
};

enum {
    MET_OUTWARD = 1,
    MET_INWARD = 2,
    MET_BOTH_WAYS = MET_OUTWARD | MET_INWARD,
};

double gv_fan_weight(gv_fan fan) {
    double weight = 0;
    GV_EACH (arcs, fan) {
        if (!arcs->present && !arcs->weights) {
            weight += arcs->count;
            continue;
        }
        GV_EACH_ARC (i, arcs) {
            weight += gv_arc_weight(arcs, i);
        }
    }
    return weight;
}

/* Covers a short list. In a long one the processor looks ahead by itself. */
GV_INLINE void prefetch_list(const void *start, const void *end) {
    __builtin_prefetch(start);
    __builtin_prefetch(GV_MIN((const char *)start + LINE_BYTES, (const char *)end));
    __builtin_prefetch(end);
}

GV_INLINE void prefetch(const gv_reader *reader, uint32_t vertex, gv_heading heading, bool has_offsets) {
    const gv_block *block = gv_subgraph_block(reader->subgraph, vertex);
    uint32_t row = vertex - block->base;
    for (uint32_t index = block->first_side[heading]; index < block->end_side[heading]; index++) {
        const gv_side *side = &reader->subgraph->sides.items[index];
        const gv_edge_group *group = reader->adjacencies[index].groups[row >> GV_GROUP_SHIFT];
        const uint32_t *offset = group && group->offsets ? &group->offsets[row % GV_GROUP_ROWS] : NULL;
        if (!has_offsets) {
            __builtin_prefetch(offset ? (const void *)offset : side);
            __builtin_prefetch(side->weights ? (const void *)&side->offsets[row] : side);
            continue;
        }
        if (offset) {
            prefetch_list(&group->neighbours[offset[0]], &group->neighbours[offset[1]]);
        }
        if (side->weights) {
            prefetch_list(&side->weights[side->offsets[row]], &side->weights[side->offsets[row + 1]]);
        }
    }
}

void gv_reader_look_ahead(gv_reader *reader, const uint32_t *vertices, uint32_t index, uint32_t end,
                          gv_heading heading) {
    if (end - index > OFFSETS_AHEAD) {
        prefetch(reader, vertices[index + OFFSETS_AHEAD], heading, false);
    }
    if (end - index > EDGES_AHEAD) {
        prefetch(reader, vertices[index + EDGES_AHEAD], heading, true);
    }
}

static bool prepare_contacts(gv_reader *reader) {
    const gv_subgraph *subgraph = reader->subgraph;
    reader->contacts = gv_arena_array(&reader->arena, uint32_t, subgraph->vertex_count);
    reader->met = reader->contacts ? gv_arena_zeros(&reader->arena, uint8_t, subgraph->limit) : NULL;
    if (!reader->met) {
        reader->status = GV_NO_MEMORY;
    }
    return reader->met != NULL;
}

/* Adds to the `count` contacts so far, and says how many there are then. */
GV_INLINE uint32_t meet(gv_reader *reader, gv_fan fan, uint8_t way, uint32_t count) {
    uint8_t *met = reader->met;
    uint32_t *contacts = reader->contacts;
    GV_EACH (side, fan) {
        const gv_arcs arcs = *side;
        GV_EACH_ARC (i, &arcs) {
            uint32_t neighbour = gv_arc_vertex(&arcs, i);
            contacts[count] = neighbour;
            count += met[neighbour] == 0;
            met[neighbour] |= way;
        }
    }
    return count;
}

gv_contacts gv_reader_contacts(gv_reader *reader, uint32_t vertex) {
    if (GV_UNLIKELY(!reader->met) && !prepare_contacts(reader)) {
        return (gv_contacts){0};
    }
    uint8_t *met = reader->met;
    gv_contacts contacts = {reader->contacts};
    met[vertex] = MET_BOTH_WAYS;
    contacts.count = meet(reader, gv_reader_fan(reader, vertex, GV_OUTWARD), MET_OUTWARD, 0);
    contacts.count = meet(reader, gv_reader_fan(reader, vertex, GV_INWARD), MET_INWARD, contacts.count);
    met[vertex] = 0;
    for (uint32_t i = 0; i < contacts.count; i++) {
        uint32_t neighbour = contacts.vertices[i];
        if (met[neighbour] == MET_BOTH_WAYS) {
            contacts.vertices[i] = contacts.vertices[contacts.mutual];
            contacts.vertices[contacts.mutual++] = neighbour;
        }
        met[neighbour] = 0;
    }
    return contacts;
}

gv_status gv_reader_pause(gv_reader *reader) {
    GV_TRY(reader->status);
    gv_graph_unpin(reader->subgraph->graph, reader->context);
    return gv_check_interrupt(reader->context);
}

static gv_status prepare(gv_subgraph *subgraph, gv_context *context, gv_reader *reader) {
    reader->context = context;
    if (reader->subgraph) {
        return GV_OK;
    }
    reader->arena.memory = context->memory;
    GV_NEED(reader->adjacencies = gv_arena_array(&reader->arena, gv_adjacency, subgraph->sides.count));
    GV_NEED(reader->arcs = gv_arena_array(&reader->arena, gv_arcs, subgraph->sides.count));
    for (uint32_t i = 0; i < subgraph->sides.count; i++) {
        const gv_side *side = &subgraph->sides.items[i];
        reader->arcs[i] = (gv_arcs){.base = side->far_base, .present = side->far_present};
        GV_TRY(gv_graph_adjacency(subgraph->graph, context, side->table->id, side->direction,
                                  &reader->adjacencies[i]));
    }
    reader->subgraph = subgraph;
    return GV_OK;
}

gv_status gv_subgraph_reader(gv_subgraph *subgraph, gv_reader **reader) {
    *reader = &subgraph->readers[0];
    return prepare(subgraph, subgraph->context, *reader);
}

typedef struct sharing {
    gv_subgraph *subgraph;
    uint32_t count;
    uint32_t grain;
    gv_range_task task;
    void *state;
    size_t threads;
    _Atomic uint64_t next;
} sharing;

static gv_status take_ranges(sharing *shared, gv_context *context, gv_reader *reader) {
    gv_status status = prepare(shared->subgraph, context, reader);
    reader->is_alone = shared->threads <= 1;
    for (uint64_t first;
         status == GV_OK && (first = atomic_fetch_add(&shared->next, shared->grain)) < shared->count;) {
        uint32_t end = (uint32_t)GV_MIN(first + shared->grain, shared->count);
        status = shared->task(reader, shared->state, (uint32_t)first, end);
        status = status == GV_OK ? gv_reader_pause(reader) : status;
    }
    if (status != GV_OK) {
        shared->next = shared->count;
    }
    return status;
}

static gv_status join_in(gv_context *context, void *state, size_t index) {
    (void)index;
    sharing *shared = state;
    return take_ranges(shared, context, &shared->subgraph->readers[context->worker]);
}

gv_status gv_subgraph_share(gv_subgraph *subgraph, uint32_t count, uint32_t grain, gv_range_task task,
                            void *state) {
    size_t threads = GV_MIN(GV_MIN(subgraph->concurrency, subgraph->reader_count), count / grain);
    sharing shared = {subgraph, count, grain, task, state, threads};
    /* A caller without a pool may be any worker, and must not take the place of worker 0 in the graph. */
    return threads > 1 ? gv_parallel_for(subgraph->context, threads, join_in, &shared)
                       : take_ranges(&shared, subgraph->context, &subgraph->readers[0]);
}
