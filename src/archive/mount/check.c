/* Reading an archive verifies what is read, so a check reads all of it. Beyond that it compares the orderings
 * of each table, by a digest of their edges and properties that does not depend on their order. */
#include "archive/mount/mount.h"
#include "base/pool.h"

typedef struct node_check {
    gv_mounted_nodes *nodes;
    gv_lazy_column *column;
    uint32_t stride;
} node_check;

static gv_status check_stride(gv_context *context, void *state, size_t index) {
    const node_check *work = state;
    gv_arena arena = gv_arena_make(context->memory);
    uint32_t first = (uint32_t)index * work->stride;
    gv_status status =
        gv_mounted_nodes_fetch(work->nodes, context, &arena, work->column, first,
                               (uint32_t)GV_MIN(work->column->rows - first, work->stride), &(gv_vector){0});
    gv_arena_free(&arena);
    return status;
}

static gv_status check_columns(gv_mounted_nodes *nodes, gv_context *context, const gv_lazy_columns *columns) {
    for (uint32_t i = 0; i < columns->count; i++) {
        node_check work = {nodes, &columns->items[i], gv_stride_for(context, 1)};
        GV_TRY(gv_parallel_for(context, gv_divide_up(work.column->rows, work.stride), check_stride, &work));
    }
    return GV_OK;
}

static gv_status check_nodes(gv_mounted_nodes *nodes, gv_context *context) {
    GV_TRY(nodes->key_column != GV_NO_COLUMN ? gv_lazy_keys_check(&nodes->keys, context) : GV_OK);
    GV_TRY(check_columns(nodes, context, &nodes->properties));
    return check_columns(nodes, context, &nodes->flags);
}

static gv_status digest_run(gv_context *context, void *state, const gv_edge_run *run) {
    const gv_lazy_columns *columns = &run->ordering->properties;
    if (run->ordering->description->direction == GV_BACKWARD) {
        gv_edge_run_reverse(run);
    }
    gv_arena_mark mark = gv_arena_position(run->arena);
    for (uint32_t i = 0; i < columns->count; i++) {
        gv_vector values;
        GV_TRY(
            gv_lazy_column_fetch(&columns->items[i], context, run->arena, run->first, run->count, &values));
        gv_vector_hash(&values, run->count, true, run->pairs);
        gv_arena_rewind(run->arena, mark);
    }
    uint64_t digest = 0;
    for (uint32_t i = 0; i < run->count; i++) {
        digest += gv_hash_word(run->pairs[i]);
    }
    *(_Atomic uint64_t *)state += digest;
    return GV_OK;
}

static gv_status check_rels(gv_mount *mount, gv_context *context, uint32_t index) {
    gv_mounted_rels *rels = &mount->rels[index];
    const gv_rel_table *told = mount->tables.catalog.rels.items[index];
    uint64_t expected = 0;
    for (uint32_t i = 0; i < rels->description->orderings.count; i++) {
        _Atomic uint64_t digest = 0;
        GV_TRY(gv_ordering_read_all(&rels->orderings[i], context, digest_run, (void *)&digest));
        if (i > 0 && digest != expected) {
            return gv_archive_invalid(mount->cache.root, context, told->type,
                                      "its orderings %s and %s do not hold the same edges and properties",
                                      rels->orderings[0].description->prefix,
                                      rels->orderings[i].description->prefix);
        }
        expected = digest;
    }
    gv_rel_table found = *told;
    GV_TRY(gv_mounted_rels_survey(rels, context, &found));
    return gv_mount_confirm(mount, context, told, &found);
}

gv_status gv_mount_check(gv_mount *mount, gv_context *context) {
    for (uint32_t i = 0; i < mount->archive.nodes.count; i++) {
        GV_TRY(check_nodes(&mount->nodes[i], context));
    }
    for (uint32_t i = 0; i < mount->archive.rels.count; i++) {
        GV_TRY(check_rels(mount, context, i));
    }
    return GV_OK;
}
