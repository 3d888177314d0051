/* With no statistics to go by, a table is described so that every plan is right for it: it may have parallel
 * edges and loops, and a node may have all its edges. */
#include "archive/mount/mount.h"

#include "archive/read/read.h"
#include "archive/statistics.h"
#include "value/serial.h"

/* Degrees in real graphs vary by at least as much as their mean. */
#define ASSUMED_SKEW 2.0

static gv_status describe_columns(gv_arena *arena, const gv_lazy_columns *stored, gv_columns *columns) {
    for (uint32_t i = 0; i < stored->count; i++) {
        GV_TRY(gv_push(arena, columns, (gv_column){stored->items[i].name, stored->items[i].type}));
    }
    return GV_OK;
}

static gv_status describe_labels(gv_arena *arena, const gv_archive_nodes *nodes, gv_node_table *table) {
    bool name_is_listed = !*nodes->name;
    GV_EACH (label, nodes->labels) {
        name_is_listed = name_is_listed || strcmp(*label, nodes->name) == 0;
    }
    GV_EACH (flag, nodes->flags.columns) {
        name_is_listed = name_is_listed || strcmp(flag->name, nodes->name) == 0;
    }
    GV_TRY(name_is_listed ? GV_OK : gv_push(arena, &table->labels, (gv_label){nodes->name, true}));
    GV_EACH (label, nodes->labels) {
        GV_TRY(gv_push(arena, &table->labels, (gv_label){*label, true}));
    }
    GV_EACH (flag, nodes->flags.columns) {
        GV_TRY(gv_push(arena, &table->labels, (gv_label){flag->name, false}));
    }
    return GV_OK;
}

static gv_status add_nodes(gv_mount *mount, uint32_t index) {
    const gv_archive_nodes *description = &mount->archive.nodes.items[index];
    gv_mounted_nodes *nodes = &mount->nodes[index];
    GV_TRY(gv_mounted_nodes_init(nodes, &mount->cache, description));
    gv_node_table *table = gv_arena_new(&mount->arena, gv_node_table);
    GV_NEED(table);
    *table = (gv_node_table){.name = description->name,
                             .key_column = nodes->key_column,
                             .count = (uint32_t)description->count,
                             .declared = !description->inferred};
    GV_TRY(describe_labels(&mount->arena, description, table));
    GV_TRY(describe_columns(&mount->arena, &nodes->properties, &table->columns));
    return gv_push(&mount->arena, &mount->tables.catalog.nodes, table);
}

static gv_degrees assume_degrees(uint64_t edges, uint64_t nodes, bool at_most_one) {
    gv_degrees degrees = {(uint32_t)GV_MIN(edges, at_most_one ? 1 : UINT32_MAX), GV_MIN(edges, nodes),
                          (double)edges};
    if (edges > nodes && nodes > 0) {
        degrees.sum_of_squares = ASSUMED_SKEW * (double)edges * (double)edges / (double)nodes;
    }
    return degrees;
}

static gv_status add_rels(gv_mount *mount, uint32_t index) {
    const gv_archive_rels *description = &mount->archive.rels.items[index];
    const bool *at_most_one = description->at_most_one;
    gv_mounted_rels *rels = &mount->rels[index];
    GV_TRY(gv_mounted_rels_init(rels, &mount->cache, description, mount->nodes));
    gv_rel_table *table = gv_arena_new(&mount->arena, gv_rel_table);
    GV_NEED(table);
    *table = (gv_rel_table){.type = description->type,
                            .count = description->count,
                            .may_have_parallels = !at_most_one[GV_FORWARD] && !at_most_one[GV_BACKWARD],
                            .may_have_loops = description->ends[GV_FORWARD] == description->ends[GV_BACKWARD],
                            .declared = !description->inferred};
    for (gv_direction end = GV_FORWARD; end <= GV_BACKWARD; end++) {
        table->ends[end] = description->ends[end];
        table->degrees[end] = assume_degrees(table->count, rels->sides[end].node_count, at_most_one[end]);
    }
    GV_TRY(describe_columns(&mount->arena, gv_mounted_rels_columns(rels), &table->columns));
    return gv_push(&mount->arena, &mount->tables.catalog.rels, table);
}

static void write_columns(gv_buffer *bytes, const char *table, uint64_t count, const gv_columns *columns) {
    gv_buffer_append(bytes, table, strlen(table) + 1);
    gv_write_varint(bytes, count);
    gv_write_varint(bytes, columns->count);
    GV_EACH (column, *columns) {
        gv_buffer_append(bytes, column->name, strlen(column->name) + 1);
        gv_type_write(bytes, column->type);
    }
}

static gv_status hash_shape(gv_mount *mount) {
    gv_buffer bytes = gv_buffer_make(mount->arena.memory);
    gv_write_varint(&bytes, mount->tables.catalog.nodes.count);
    GV_EACH (table, mount->tables.catalog.nodes) {
        write_columns(&bytes, (*table)->name, (*table)->count, &(*table)->columns);
        gv_write_varint(&bytes, (*table)->key_column);
        GV_EACH (label, (*table)->labels) {
            gv_buffer_printf(&bytes, "%zu%s%d", strlen(label->name), label->name, label->on_all_rows);
        }
    }
    GV_EACH (each, mount->tables.catalog.rels) {
        const gv_rel_table *table = *each;
        write_columns(&bytes, table->type, table->count, &table->columns);
        gv_buffer_printf(&bytes, "%u %u %u %u %d %d", table->ends[GV_FORWARD], table->ends[GV_BACKWARD],
                         table->degrees[GV_FORWARD].greatest, table->degrees[GV_BACKWARD].greatest,
                         table->may_have_parallels, table->may_have_loops);
    }
    gv_status status = gv_buffer_status(&bytes);
    mount->shape = gv_hash_bytes(bytes.data, bytes.size);
    gv_buffer_free(&bytes);
    return status;
}

static gv_status describe(gv_mount *mount, gv_context *context) {
    gv_arena *arena = &mount->arena;
    const gv_archive *archive = &mount->archive;
    GV_TRY(gv_archive_read(mount->cache.root, context, arena, &mount->archive));
    bool(*at_most_one)[2] = gv_arena_allocate(arena, archive->rels.count * sizeof *at_most_one);
    GV_NEED(at_most_one && (mount->nodes = gv_arena_zeros(arena, gv_mounted_nodes, archive->nodes.count)));
    GV_NEED(mount->rels = gv_arena_zeros(arena, gv_mounted_rels, archive->rels.count));
    for (uint32_t i = 0; i < archive->nodes.count; i++) {
        GV_TRY(add_nodes(mount, i));
    }
    for (uint32_t i = 0; i < archive->rels.count; i++) {
        GV_TRY(add_rels(mount, i));
        memcpy(at_most_one[i], archive->rels.items[i].at_most_one, sizeof *at_most_one);
    }
    mount->tables.at_most_one = (const bool(*)[2])at_most_one;
    GV_TRY(gv_statistics_apply(mount->cache.root, context, arena, &mount->tables.catalog));
    return hash_shape(mount);
}

gv_status gv_mount_open(gv_context *context, const gv_plugins *plugins, const char *scratch_folder,
                        const char *location, gv_options *options, gv_mount **mount) {
    gv_mount *opened = gv_new(context->memory, gv_mount);
    GV_NEED(opened);
    opened->references = 1;
    opened->arena = gv_arena_make(context->memory);
    gv_archive_cache_init(&opened->cache, context->memory, scratch_folder);
    gv_status status;
    GV_TRY_DONE(gv_archive_root_open(context, plugins, location, options, &opened->cache.root));
    GV_TRY_DONE(gv_options_check_all_taken(context, options));
    GV_TRY_DONE(describe(opened, context));
    *mount = opened;
    opened = NULL;
done:
    gv_mount_release(opened);
    return status;
}

void gv_mount_retain(gv_mount *mount) {
    atomic_fetch_add_explicit(&mount->references, 1, memory_order_relaxed);
}

void gv_mount_release(gv_mount *mount) {
    if (!mount || atomic_fetch_sub_explicit(&mount->references, 1, memory_order_acq_rel) != 1) {
        return;
    }
    for (uint32_t i = 0; mount->nodes && i < mount->archive.nodes.count; i++) {
        gv_mounted_nodes_close(&mount->nodes[i]);
    }
    for (uint32_t i = 0; mount->rels && i < mount->archive.rels.count; i++) {
        gv_mounted_rels_close(&mount->rels[i]);
    }
    gv_archive_cache_free(&mount->cache);
    gv_arena_free(&mount->arena);
    gv_free(mount);
}

gv_status gv_mount_analyze(gv_mount *mount, gv_context *context) {
    for (uint32_t i = 0; i < mount->archive.rels.count; i++) {
        GV_TRY(gv_mounted_rels_survey(&mount->rels[i], context,
                                      (gv_rel_table *)mount->tables.catalog.rels.items[i]));
    }
    return GV_OK;
}

gv_status gv_mount_confirm(const gv_mount *mount, gv_context *context, const gv_rel_table *told,
                           const gv_rel_table *found) {
    const char *fault = NULL;
    if (found->may_have_parallels && !told->may_have_parallels) {
        fault = "parallel edges";
    } else if (found->may_have_loops && !told->may_have_loops) {
        fault = "an edge from a node to itself";
    } else if (found->degrees[GV_FORWARD].greatest > told->degrees[GV_FORWARD].greatest ||
               found->degrees[GV_BACKWARD].greatest > told->degrees[GV_BACKWARD].greatest) {
        fault = "a node with too many edges";
    }
    return !fault ? GV_OK
                  : gv_archive_invalid(
                        mount->cache.root, context, told->type,
                        "it has %s, which its declared multiplicity or its statistics rule out. If "
                        "the archive was edited, remove its " GV_STATISTICS_FILE " and MOUNT it again",
                        fault);
}
