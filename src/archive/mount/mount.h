/* One open archive: its description, its tables as the catalog would have them, and whatever has been read of
 * it. It shows one version of the files. Thread-safe, and shared by counting references. */
#pragma once

#include "archive/mount/rels.h"
#include "storage/mount.h"

typedef struct gv_mount {
    _Atomic size_t references;
    gv_arena arena;
    gv_archive archive;
    gv_table_set tables;
    uint64_t shape; /* A hash of all in `tables` on which a plan or an answer can depend. */
    gv_archive_cache cache;
    gv_mounted_nodes *nodes;
    gv_mounted_rels *rels;
} gv_mount;

/* Reads the descriptors, and takes the options of the file system. The caller holds one reference. */
gv_status gv_mount_open(gv_context *context, const gv_plugins *plugins, const char *scratch_folder,
                        const char *location, gv_options *options, gv_mount **mount);
void gv_mount_retain(gv_mount *mount);
/* `mount` may be NULL. */
void gv_mount_release(gv_mount *mount);

/* Reads all the edges, so that the statistics in `tables` are exact. Before the mount is shared. */
gv_status gv_mount_analyze(gv_mount *mount, gv_context *context);

/* Fails if the edges that `found` describes break what the planner was told of their table. */
gv_status gv_mount_confirm(const gv_mount *mount, gv_context *context, const gv_rel_table *told,
                           const gv_rel_table *found);

/* Reads everything, and verifies the counts, the offsets, the order, the ranges and the keys. */
gv_status gv_mount_check(gv_mount *mount, gv_context *context);

/* Loads it all into new native tables, inside the caller's write transaction and statement. */
gv_status gv_mount_import(gv_mount *mount, gv_context *context, gv_graph *graph);
