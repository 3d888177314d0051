/* The manifest: the catalog at a checkpoint, and where its directories and index runs are stored. Its size
 * follows the number of tables and columns, never of rows. Reading one gives a generation: the base for all
 * the versions up to the next checkpoint. */
#pragma once

#include "storage/version/transaction.h"

#define GV_NEW_MANIFEST_NAME "manifest.new"

enum {
    GV_FORMAT_VERSION = 1,
    GV_FIRST_GENERATION = 1,
    GV_FIRST_FILE = 1,
    GV_FIRST_STAMP = 1,
};

typedef struct gv_version {
    struct gv_generation *generation;
    gv_root *root;
    uint32_t stamp;
    uint32_t references; /* Its transactions, and the store while it is the latest. */
    struct gv_version *older;
    struct gv_version *newer;
} gv_version;

typedef struct gv_generation {
    uint64_t number; /* Also that of its log. */
    uint64_t next_file;
    uint64_t most_rels; /* In one native table. */
    gv_buffer manifest;
    gv_heap heap;
    gv_holdings holdings;
    gv_root *root; /* As the manifest has it. Valid only until a later version replaces it. */
    gv_version first;
    gv_version *oldest; /* The list of those in use. */
    gv_version *newest;
} gv_generation;

/* Lists all that a root with no patches refers to, without taking references. */
gv_status gv_manifest_collect(const gv_root *root, gv_arena *arena, gv_holdings *holdings);
/* `holdings` are the root's, as collected. */
gv_status gv_manifest_write(const gv_root *root, const gv_holdings *holdings, uint64_t number,
                            uint64_t next_file, gv_buffer *bytes);

/* Takes over `bytes`. With `known`, the holdings that they were written from, it opens nothing. */
gv_status gv_manifest_read(gv_commons *commons, gv_context *context, gv_folder *folder, gv_buffer *bytes,
                           const gv_holdings *known, gv_generation **generation);
/* `generation` may be NULL. */
void gv_generation_free(gv_generation *generation);
/* `generation` is a gv_generation. */
bool gv_generation_lacks_file(const void *generation, uint64_t id);

gv_status gv_manifest_load(gv_folder *folder, gv_context *context, gv_buffer *bytes);
/* Replaces the folder's manifest, atomically and durably, once the names of the files that it refers to are
 * durable. A failure with `*in_doubt` may have replaced it. */
gv_status gv_manifest_save(gv_folder *folder, gv_context *context, const gv_buffer *bytes, bool *in_doubt);
