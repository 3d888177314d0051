/* Everything that can be refused is refused before the first file is made. */
#include "archive/write/export.h"

#include "archive/statistics.h"
#include "archive/write/fit.h"
#include "archive/write/graph_feed.h"
#include "storage/install.h"

static gv_status add_table(gv_blueprint *blueprint, const gv_graph *graph, gv_drawn_table *table,
                           const gv_columns *columns) {
    for (uint32_t i = 0; i < columns->count; i++) {
        const gv_column *column = &columns->items[i];
        gv_value default_value = gv_graph_column_default(graph, (gv_table_id){table->id, table->of_rels}, i);
        GV_TRY(gv_push(
            blueprint->arena, &table->columns,
            (gv_drawn_column){column->name, column->type, GV_HOLDS_PROPERTY, column->name, default_value}));
    }
    return gv_push(blueprint->arena, &blueprint->tables, *table);
}

static gv_status add_nodes(gv_blueprint *blueprint, const gv_graph *graph, const gv_node_table *nodes) {
    gv_drawn_table table = {nodes->name, nodes->count, .declared = nodes->declared, .id = nodes->id};
    table.key = nodes->key_column == GV_NO_COLUMN ? NULL : nodes->columns.items[nodes->key_column].name;
    const gv_label *own = gv_node_table_label(nodes, nodes->name);
    if (*nodes->name && nodes->count > 0 && !(own && own->on_all_rows)) {
        GV_TRY(gv_push(blueprint->arena, &table.labels, (gv_label){nodes->name, false}));
    }
    GV_EACH (label, nodes->labels) {
        GV_TRY(label == own || nodes->count == 0 ? GV_OK : gv_push(blueprint->arena, &table.labels, *label));
    }
    return add_table(blueprint, graph, &table, &nodes->columns);
}

static gv_status add_rels(gv_blueprint *blueprint, const gv_graph *graph, const gv_rel_table *rels,
                          const uint32_t *index_of_nodes) {
    gv_drawn_table table = {rels->type, rels->count, .declared = rels->declared, .id = rels->id,
                            .of_rels = true};
    for (gv_direction end = GV_FORWARD; end <= GV_BACKWARD; end++) {
        table.ends[end] = index_of_nodes[rels->ends[end]];
        table.at_most_one[end] = gv_graph_at_most_one(graph, rels->id, end);
        if (table.ends[end] == GV_NO_TABLE) {
            return GV_OK;
        }
    }
    return add_table(blueprint, graph, &table, &rels->columns);
}

/* The table of unlabelled nodes is left out if it is empty. */
static gv_status add_tables(gv_blueprint *blueprint, const gv_graph *graph) {
    const gv_catalog *catalog = gv_graph_catalog(graph);
    uint32_t *index_of_nodes = gv_arena_array(blueprint->arena, uint32_t, catalog->nodes.count);
    GV_NEED(index_of_nodes);
    for (uint32_t id = 0; id < catalog->nodes.count; id++) {
        const gv_node_table *nodes = catalog->nodes.items[id];
        bool is_kept = nodes && (*nodes->name || nodes->count > 0);
        index_of_nodes[id] = is_kept ? blueprint->tables.count : GV_NO_TABLE;
        GV_TRY(is_kept ? add_nodes(blueprint, graph, nodes) : GV_OK);
    }
    GV_EACH (rels, catalog->rels) {
        GV_TRY(*rels ? add_rels(blueprint, graph, *rels, index_of_nodes) : GV_OK);
    }
    uint32_t rule_count;
    const gv_index_rule *rules = gv_graph_index_rules(graph, &rule_count);
    for (uint32_t i = 0; i < rule_count; i++) {
        GV_TRY(gv_push(blueprint->arena, &blueprint->rules, rules[i]));
    }
    return GV_OK;
}

static gv_status scan_column(void *feeds, gv_context *context, const gv_drawn_table *table,
                             const gv_drawn_column *column, gv_emit emit, void *state) {
    gv_series series = {table->of_rels ? GV_SERIES_EDGE_PROPERTIES : GV_SERIES_NODES,
                        .columns = {(gv_drawn_column *)column, 1}, .part_size = GV_ONE_PART};
    const gv_feed *feed;
    GV_TRY(gv_graph_feed(feeds, context, table, &series, &feed));
    return feed->read(feed, context, 0, feed->part_starts[1], emit, state);
}

/* Chunks of nodes are also the parts of the edges, so they are never made larger than usual. */
static gv_status size_by_sample(const gv_blueprint *blueprint, gv_context *context, gv_graph_feeds *feeds,
                                gv_drawn_table *table) {
    table->chunk_rows = table->of_rels ? INT32_MAX : table->chunk_rows;
    GV_EACH (series, table->series) {
        const gv_feed *feed;
        uint64_t fitting;
        if (series->kind != GV_SERIES_OFFSETS) {
            GV_TRY(gv_graph_feed(feeds, context, table, series, &feed));
            GV_TRY(gv_chunks_estimate_rows(context, blueprint, feed, &fitting));
            table->chunk_rows = GV_MIN(table->chunk_rows, fitting);
        }
    }
    return GV_OK;
}

static gv_status ends_on_full_chunk(gv_context *context, gv_graph_feeds *feeds, gv_drawn_table *table,
                                    bool *found) {
    *found = false;
    GV_EACH (series, table->series) {
        const gv_feed *feed = NULL;
        GV_TRY(series->kind == GV_SERIES_ENDS ? gv_graph_feed(feeds, context, table, series, &feed) : GV_OK);
        for (uint64_t part = 0; feed && part < feed->part_count; part++) {
            uint64_t edges = feed->part_starts[part + 1] - feed->part_starts[part];
            *found = *found || (edges > 0 && edges % table->chunk_rows == 0);
        }
    }
    return GV_OK;
}

/* GraphAr's chunks all have one number of rows. Where the options leave it open, it follows `shard_size`, and
 * is lowered a little if a part would end on a full chunk, past which Apache's iterator cannot step. */
static gv_status size_chunks(gv_blueprint *blueprint, gv_context *context, gv_graph_feeds *feeds) {
    const unsigned most_tries = 16;
    GV_EACH (table, blueprint->tables) {
        if (blueprint->settings.chunk_rows[table->of_rels] > 0 || table->count == 0) {
            continue;
        }
        GV_TRY(blueprint->settings.shard_size > 0 ? size_by_sample(blueprint, context, feeds, table) : GV_OK);
        bool lowers = table->of_rels;
        for (unsigned tries = 0; lowers && tries < most_tries && table->chunk_rows > 2; tries++) {
            GV_TRY(ends_on_full_chunk(context, feeds, table, &lowers));
            table->chunk_rows -= lowers;
        }
        gv_blueprint_spread_chunk_sizes(blueprint);
    }
    return GV_OK;
}

static gv_status write_chunks(gv_blueprint *blueprint, gv_context *context, gv_graph_feeds *feeds,
                              gv_target *target) {
    GV_ARRAY(const gv_feed *) all = {0};
    GV_EACH (table, blueprint->tables) {
        GV_EACH (series, table->series) {
            const gv_feed *feed;
            GV_TRY(gv_graph_feed(feeds, context, table, series, &feed));
            GV_TRY(gv_push(blueprint->arena, &all, feed));
        }
    }
    return gv_chunks_write(context, blueprint, target, all.items, all.count);
}

gv_status gv_archive_export(gv_context *context, gv_graph *graph, gv_blueprint *blueprint,
                            gv_target *target) {
    gv_graph_feeds *feeds;
    GV_TRY(add_tables(blueprint, graph));
    GV_TRY(gv_graph_feeds_make(context, graph, blueprint, &feeds));
    GV_TRY(gv_blueprint_fit(blueprint, context, scan_column, feeds));
    GV_TRY(gv_blueprint_draw(blueprint, context));
    if (blueprint->settings.format == GV_ARCHIVE_GRAPHAR) {
        GV_TRY(size_chunks(blueprint, context, feeds));
    }
    GV_TRY(write_chunks(blueprint, context, feeds, target));
    gv_buffer statistics = gv_buffer_make(context->memory);
    gv_statistics_format(&statistics, gv_graph_catalog(graph));
    GV_TRY(gv_target_put_text(target, context, GV_STATISTICS_FILE, &statistics));
    return gv_blueprint_describe(blueprint, context, target);
}

gv_status gv_archive_draw_empty(gv_context *context, const gv_graph *graph, gv_blueprint *blueprint) {
    GV_TRY(add_tables(blueprint, graph));
    bool suits = blueprint->settings.format != GV_ARCHIVE_PARQUET;
    GV_EACH (table, blueprint->tables) {
        suits = suits && table->count == 0 && *table->name;
    }
    if (!suits) {
        return gv_fail(
            context, GV_ARGUMENT_ERROR, "InvalidOption",
            "An archive that is written in steps needs the format graphar, graph-std or icebug, and a "
            "database whose tables are all empty");
    }
    GV_TRY(gv_blueprint_fit(blueprint, context, NULL, NULL));
    return gv_blueprint_draw(blueprint, context);
}
