/* The table interface: each read goes to its table's provider, and each worker keeps its own pins. A worker
 * sees the groups that it has pinned through arrays of its own, so the usual read takes no lock and writes
 * nothing shared. */
#include "storage/native/edges.h"
#include "storage/provider.h"

const gv_catalog *gv_graph_catalog(const gv_graph *graph) {
    return &graph->root->catalog;
}

static const gv_node_table *node_table(const gv_graph *graph, uint32_t table) {
    return graph->root->catalog.nodes.items[table];
}

static const gv_rel_table *rel_table(const gv_graph *graph, uint32_t table) {
    return graph->root->catalog.rels.items[table];
}

static const gv_provider *provider_of(const gv_graph *graph, const gv_origin *origin) {
    return origin->location ? graph->commons->mount_provider : &gv_native_provider;
}

void *gv_graph_provider_state(const gv_graph *graph) {
    return graph->commons->mount_state;
}

_Atomic(void *) *gv_graph_provided(gv_graph *graph) {
    return &graph->provided;
}

void gv_graph_release_provided(gv_graph *graph) {
    void *provided = atomic_load_explicit(&graph->provided, memory_order_relaxed);
    if (provided) {
        graph->commons->mount_provider->release(provided);
        graph->provided = NULL;
    }
}

static gv_pin_holder *find_worker(gv_graph *graph, unsigned number) {
    gv_pin_holder *worker = number == 0 ? &graph->first_worker : graph->other_workers;
    while (worker && worker->number != number) {
        worker = worker->next;
    }
    return worker;
}

static gv_pin_holder *next_worker(gv_graph *graph, gv_pin_holder *worker) {
    return worker == &graph->first_worker ? graph->other_workers : worker->next;
}

/* NULL if refused memory. */
static gv_pin_holder *worker_for(gv_graph *graph, const gv_context *context) {
    gv_memory *memory = graph->commons->memory;
    gv_pin_holder *worker = find_worker(graph, context->worker);
    if (!worker) {
        worker = gv_new(memory, gv_pin_holder);
        if (!worker) {
            return NULL;
        }
        worker->number = context->worker;
        while (!atomic_compare_exchange_weak(&graph->other_workers, &worker->next, worker)) {
        }
    }
    worker->arena.memory = memory;
    worker->pinned_arena.memory = memory;
    return worker;
}

static void drop_pins(gv_pin_holder *worker) {
    GV_EACH (pin, worker->pins) {
        gv_cached_edges_unpin(*pin);
    }
    memset(&worker->pins, 0, sizeof worker->pins);
    gv_arena_free(&worker->pinned_arena);
}

static void forget_groups(gv_pin_holder *worker) {
    for (uint32_t i = 0; i < worker->side_count; i++) {
        for (uint32_t group = 0; group < worker->sides[i].capacity; group++) {
            atomic_store_explicit(&worker->sides[i].groups[group], NULL, memory_order_relaxed);
        }
    }
    drop_pins(worker);
}

void gv_graph_unpin(gv_graph *graph, gv_context *context) {
    gv_pin_holder *worker = find_worker(graph, context->worker);
    if (worker && worker->pins.count > 0 && gv_edge_cache_is_pressed(graph->commons->cache)) {
        forget_groups(worker);
    }
}

void gv_graph_hold_pins(gv_graph *graph, gv_context *context) {
    gv_pin_holder *worker = find_worker(graph, context->worker);
    if (worker) {
        worker->held_arena = worker->pinned_arena;
        worker->held_pins = worker->pins;
        worker->pinned_arena = gv_arena_make(graph->commons->memory);
        worker->pins = (gv_pins){0};
    }
}

void gv_graph_restore_pins(gv_graph *graph, gv_context *context) {
    gv_pin_holder *worker = find_worker(graph, context->worker);
    if (!worker || !worker->held_arena.memory) {
        return;
    }
    gv_pins *held = &worker->held_pins;
    if (gv_reserve(&worker->held_arena, held, worker->pins.count)) {
        GV_EACH (pin, worker->pins) {
            held->items[held->count++] = *pin;
        }
        gv_arena_adopt(&worker->held_arena, &worker->pinned_arena);
    } else {
        forget_groups(worker);
    }
    worker->pinned_arena = worker->held_arena;
    worker->pins = *held;
    worker->held_arena = (gv_arena){0};
}

void gv_graph_dismiss_workers(gv_graph *graph) {
    for (gv_pin_holder *worker = &graph->first_worker; worker;) {
        gv_pin_holder *next = next_worker(graph, worker);
        if (worker->arena.memory) {
            drop_pins(worker);
            gv_arena_free(&worker->arena);
        }
        if (worker != &graph->first_worker) {
            gv_free(worker);
        }
        worker = next;
    }
    graph->first_worker = (gv_pin_holder){0};
    atomic_store_explicit(&graph->other_workers, NULL, memory_order_relaxed);
}

void gv_graph_forget_group(gv_graph *graph, uint32_t table, gv_direction direction, uint32_t group) {
    uint32_t side = table * 2 + direction;
    for (gv_pin_holder *worker = &graph->first_worker; worker; worker = next_worker(graph, worker)) {
        if (side < worker->side_count && group < worker->sides[side].capacity) {
            atomic_store_explicit(&worker->sides[side].groups[group], NULL, memory_order_relaxed);
        }
    }
}

gv_status gv_graph_pin(gv_graph *graph, gv_context *context, const gv_edge_recipe *recipe,
                       const gv_edge_group **group) {
    gv_pin_holder *worker = worker_for(graph, context);
    GV_NEED(worker);
    gv_cached_edges *pinned;
    GV_TRY(gv_edge_cache_pin(graph->commons->cache, context, recipe, &pinned));
    if (gv_push(&worker->pinned_arena, &worker->pins, pinned) != GV_OK) {
        gv_cached_edges_unpin(pinned);
        return GV_NO_MEMORY;
    }
    *group = gv_cached_edges_group(pinned);
    return GV_OK;
}

void *gv_graph_allocate_pinned(gv_graph *graph, gv_context *context, size_t size) {
    gv_pin_holder *worker = worker_for(graph, context);
    return worker ? gv_arena_allocate(&worker->pinned_arena, size) : NULL;
}

/* Lengthens with zeros an array in the arena. Only the writer's arrays grow more than once. */
static void *lengthened(gv_arena *arena, const void *items, uint32_t *count, uint32_t wanted, size_t size) {
    wanted = GV_MAX(wanted, *count * 2);
    void *longer = gv_arena_zeroed(arena, wanted * size);
    if (longer) {
        if (items) {
            memcpy(longer, items, *count * size);
        }
        *count = wanted;
    }
    return longer;
}

gv_status gv_graph_adjacency(gv_graph *graph, gv_context *context, uint32_t table, gv_direction direction,
                             gv_adjacency *adjacency) {
    gv_pin_holder *worker = worker_for(graph, context);
    GV_NEED(worker);
    if (table * 2 >= worker->side_count) {
        gv_side_groups *sides = lengthened(&worker->arena, worker->sides, &worker->side_count,
                                           graph->root->catalog.rels.count * 2, sizeof *sides);
        GV_NEED(sides);
        worker->sides = sides;
    }
    gv_side_groups *side = &worker->sides[table * 2 + direction];
    uint32_t row_limit = node_table(graph, rel_table(graph, table)->ends[direction])->row_limit;
    uint32_t wanted = (row_limit >> GV_GROUP_SHIFT) + 1;
    if (wanted > side->capacity) {
        void *groups = lengthened(&worker->arena, side->groups, &side->capacity, wanted, sizeof(void *));
        GV_NEED(groups);
        side->groups = groups;
    }
    *adjacency = (gv_adjacency){side->groups, graph, table, direction};
    return GV_OK;
}

gv_status gv_adjacency_load(const gv_adjacency *adjacency, gv_context *context, uint32_t group,
                            const gv_edge_group **loaded) {
    const gv_provider *provider =
        provider_of(adjacency->graph, &rel_table(adjacency->graph, adjacency->table)->origin);
    GV_TRY(provider->load_edges(adjacency, context, group, loaded));
    atomic_store_explicit(&adjacency->groups[group], *loaded, memory_order_release);
    return GV_OK;
}

gv_status gv_graph_scan_nodes(gv_graph *graph, gv_context *context, uint32_t table, uint32_t first,
                              uint32_t span, gv_node *nodes, uint32_t *count) {
    const gv_node_table *scanned = node_table(graph, table);
    span = first < scanned->row_limit ? GV_MIN(span, scanned->row_limit - first) : 0;
    return provider_of(graph, &scanned->origin)
        ->scan_nodes(graph, scanned, context, first, span, nodes, count);
}

gv_status gv_graph_group_may_match(gv_graph *graph, gv_context *context, uint32_t table, uint32_t group,
                                   const gv_bound *bound, bool *may_match) {
    const gv_node_table *pruned = node_table(graph, table);
    return provider_of(graph, &pruned->origin)
        ->group_may_match(graph, pruned, context, group, bound, may_match);
}

gv_status gv_graph_read_nodes(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                              uint32_t column, const gv_node *nodes, uint32_t count, gv_vector *result) {
    const gv_node_table *read = node_table(graph, table);
    return provider_of(graph, &read->origin)
        ->read_nodes(graph, read, context, arena, column, nodes, count, result);
}

/* Where a run's values of one column are stored. */
typedef struct stored_run {
    const gv_segment *segment;
    const gv_type *type;
    uint32_t first;
} stored_run;

static gv_status find_stored(gv_graph *graph, gv_context *context, uint32_t column, gv_node_run run,
                             stored_run *stored) {
    const gv_node_table *table = node_table(graph, gv_node_table_id(run.nodes[0]));
    uint32_t row = gv_node_row(run.nodes[0]);
    *stored = (stored_run){NULL, table->columns.items[column].type, row % GV_GROUP_ROWS};
    return provider_of(graph, &table->origin)
        ->find_segment(graph, table, context, column, row >> GV_GROUP_SHIFT, &stored->segment);
}

gv_status gv_graph_read_run(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t column,
                            gv_node_run run, gv_vector *result) {
    uint32_t table = gv_node_table_id(run.nodes[0]);
    stored_run stored;
    gv_status status = node_table(graph, table)->origin.location
                           ? GV_STOP
                           : find_stored(graph, context, column, run, &stored);
    if (status == GV_STOP) {
        return gv_graph_read_nodes(graph, context, arena, table, column, run.nodes, run.count, result);
    }
    GV_TRY(status);
    return gv_segment_read(stored.segment, context, arena, stored.type, stored.first, run.count, result);
}

gv_status gv_graph_test_run(gv_graph *graph, gv_context *context, const gv_bound *bound, gv_node_run run,
                            uint8_t *flags) {
    stored_run stored;
    GV_TRY(find_stored(graph, context, bound->column, run, &stored));
    return gv_segment_test(stored.segment, context, stored.type, bound, stored.first, run.count, flags);
}

gv_status gv_graph_sieve_run(gv_graph *graph, gv_context *context, uint32_t column, gv_text_pattern *pattern,
                             gv_node_run run, uint8_t *flags) {
    stored_run stored;
    GV_TRY(find_stored(graph, context, column, run, &stored));
    return gv_segment_sieve(stored.segment, context, pattern, stored.first, run.count, flags);
}

gv_status gv_graph_confirm(gv_graph *graph, gv_context *context, const gv_origin *origin) {
    return origin->location ? graph->commons->mount_provider->confirm(graph, context, origin) : GV_OK;
}

gv_status gv_graph_read_rels(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                             uint32_t column, const gv_rel *rels, uint32_t count, gv_vector *result) {
    gv_adjacency forward;
    GV_TRY(gv_graph_adjacency(graph, context, table, GV_FORWARD, &forward));
    return provider_of(graph, &rel_table(graph, table)->origin)
        ->read_rels(&forward, context, arena, column, rels, count, result);
}

gv_status gv_graph_read_rel_run(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t column,
                                const gv_rel *rels, uint32_t count, gv_vector *result) {
    if (rel_table(graph, rels->table)->origin.location) {
        return gv_graph_read_rels(graph, context, arena, rels->table, column, rels, count, result);
    }
    const gv_table *table = gv_graph_rels(graph, rels->table);
    gv_adjacency forward;
    gv_place first;
    GV_TRY(gv_graph_adjacency(graph, context, rels->table, GV_FORWARD, &forward));
    GV_TRY(gv_edges_locate(&forward, context, rels, 1, &first));
    return gv_column_read_run(&table->columns.items[column].strip, context, arena,
                              table->rel.columns.items[column].type, first, count, result);
}

gv_status gv_graph_test_label(gv_graph *graph, gv_context *context, uint32_t table, const char *label,
                              const gv_node *nodes, uint32_t count, uint8_t *has) {
    const gv_node_table *tested = node_table(graph, table);
    return provider_of(graph, &tested->origin)->test_label(graph, tested, context, label, nodes, count, has);
}

gv_status gv_graph_find_nodes(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                              uint32_t column, const gv_vector *keys, uint32_t count, gv_found *found) {
    const gv_node_table *searched = node_table(graph, table);
    return provider_of(graph, &searched->origin)
        ->find_nodes(graph, searched, context, arena, column, keys, count, found);
}

gv_status gv_graph_find_rels(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                             uint32_t source, uint32_t target, gv_edges *edges) {
    gv_adjacency forward;
    const gv_edge_group *group;
    GV_TRY(gv_graph_adjacency(graph, context, table, GV_FORWARD, &forward));
    GV_TRY(gv_adjacency_group(&forward, context, source, &group));
    return gv_edge_group_between(group, arena, source, target, edges);
}

bool gv_graph_has_deletions(const gv_graph *graph) {
    return graph->writer && graph->writer->has_deletions;
}

gv_status gv_graph_node_exists(gv_graph *graph, gv_context *context, gv_node node, bool *exists) {
    uint32_t table = gv_node_table_id(node);
    uint32_t count = 0;
    if (table < graph->root->catalog.nodes.count && node_table(graph, table)) {
        GV_TRY(gv_graph_scan_nodes(graph, context, table, gv_node_row(node), 1, &node, &count));
    }
    *exists = count > 0;
    return GV_OK;
}

gv_status gv_graph_rel_exists(gv_graph *graph, gv_context *context, const gv_rel *rel, bool *exists) {
    const gv_rel_table *table =
        rel->table < graph->root->catalog.rels.count ? rel_table(graph, rel->table) : NULL;
    gv_place place = GV_NO_PLACE;
    if (table && rel->source < node_table(graph, table->ends[GV_FORWARD])->row_limit) {
        gv_adjacency forward;
        GV_TRY(gv_graph_adjacency(graph, context, rel->table, GV_FORWARD, &forward));
        GV_TRY(gv_edges_locate(&forward, context, rel, 1, &place));
    }
    *exists = place != GV_NO_PLACE;
    return GV_OK;
}
