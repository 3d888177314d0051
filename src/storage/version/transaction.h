/* The inside of a transaction: its version, what each worker has pinned and, for the writer, what it must
 * check, log or give back when it ends. */
#pragma once

#include "io/folder.h"
#include "storage/edge_cache.h"
#include "storage/store.h"
#include "storage/version/symbols.h"
#include "storage/version/table.h"
#include "storage/write.h"

/* What all the transactions of a database share. */
typedef struct gv_commons {
    gv_memory *memory;
    gv_edge_cache *cache;
    gv_symbols symbols;
    _Atomic uint64_t catalog_versions; /* Never given out twice, even after a rollback. */
    uint64_t node_revision;            /* The writer's: see gv_graph_node_revision. */
    const char *scratch_folder;
    const struct gv_provider *mount_provider;
    void *mount_state;
} gv_commons;

/* References to stored things, dropped together. */
typedef struct gv_holdings {
    GV_ARRAY(gv_data_file *) files;
    GV_ARRAY(gv_directory *) directories;
    GV_ARRAY(gv_key_run *) runs;
} gv_holdings;

/* Where data files are made. */
typedef struct gv_file_maker {
    gv_folder *folder; /* NULL for memory. */
    uint64_t next_id;
} gv_file_maker;

typedef struct gv_touched_rows {
    uint32_t table;
    uint32_t first;
    uint32_t count;
    bool keys_are_sound; /* Only the other constraints are in doubt. */
} gv_touched_rows;

typedef GV_ARRAY(gv_touched_rows) gv_touched_ranges;

/* What must be remembered until the statement ends. */
typedef struct gv_statement_state {
    gv_touched_ranges touched; /* Nodes whose keys and constraints are to be checked. */
    gv_touched_ranges
        suspects; /* By relationship table, sources whose relationships may break a constraint. */
    GV_ARRAY(uint32_t) reloaded; /* Relationship tables whose indexes a bulk load has outdated. */
    GV_ARRAY(gv_rel) limited;    /* New relationships that broke a multiplicity when they were made. */
    GV_ARRAY(gv_rel) deleted;    /* Their ordinals are not given out again while a query may hold them. */
    uint32_t *deleted_slots;     /* A hash table over the first `deleted_hashed`, built on demand. */
    uint32_t deleted_capacity;
    uint32_t deleted_hashed;
    uint32_t least_ordinal;        /* Above those of the deleted ones that were too many to list. */
    struct gv_doomed_rows *doomed; /* By node table; NULL unless some nodes are about to be detached. */
    bool allows_maps;
} gv_statement_state;

typedef struct gv_writer {
    gv_heap *heap;
    gv_file_maker *files;
    gv_arena arena;           /* Lasts for the transaction, */
    gv_arena statement_arena; /* for the statement, */
    gv_arena scratch;         /* and for one write. */
    gv_buffer journal;        /* The writes so far, as the log will hold them. */
    size_t journal_limit;     /* Past it, and if it is 0, no journal is kept. */

    gv_counters counters;
    gv_statement_state statement;
    gv_holdings holdings;
    gv_data_file *file;
    struct gv_generation *spilled; /* If there is one, the heap is its own. */
    GV_ARRAY(struct gv_edge_list *) unsettled;
    bool through_manifest; /* The journal does not tell all. */
    bool has_deletions;
    bool replaying; /* The writes were checked when they were first made. */
} gv_writer;

typedef struct gv_side_groups {
    _Atomic(const gv_edge_group *) *groups;
    uint32_t capacity;
} gv_side_groups;

typedef GV_ARRAY(gv_cached_edges *) gv_pins;

typedef struct gv_pin_holder {
    struct gv_pin_holder *next;
    unsigned number;
    gv_arena arena;
    gv_side_groups *sides; /* Two for each relationship table. */
    uint32_t side_count;
    gv_arena pinned_arena;
    gv_pins pins;
    /* Those two, as gv_graph_hold_pins set them aside. */
    gv_arena held_arena;
    gv_pins held_pins;
} gv_pin_holder;

struct gv_graph {
    gv_root *root;
    gv_commons *commons;
    gv_writer *writer; /* NULL in a reader. */
    gv_store *store;
    struct gv_version *version;
    gv_pin_holder first_worker;
    _Atomic(gv_pin_holder *) other_workers;
    _Atomic(void *) provided;
};

static inline const gv_table *gv_graph_nodes(const gv_graph *graph, uint32_t table) {
    return gv_root_table(graph->root, (gv_table_id){table, false});
}

static inline const gv_table *gv_graph_rels(const gv_graph *graph, uint32_t table) {
    return gv_root_table(graph->root, (gv_table_id){table, true});
}

/* Gives back all pins and the workers' memory. */
void gv_graph_dismiss_workers(gv_graph *graph);
/* Lets go of the mounted archives that the transaction has read. */
void gv_graph_release_provided(gv_graph *graph);
/* Makes every worker load a group again. Called by the writer. */
void gv_graph_forget_group(gv_graph *graph, uint32_t table, gv_direction direction, uint32_t group);

/* How many entries one of the statement's lists may have before it is made coarser. */
uint32_t gv_writer_list_limit(const gv_writer *writer);

void gv_holdings_release(gv_holdings *holdings);
/* These take over a reference, even when they fail. */
gv_status gv_writer_hold_run(gv_writer *writer, gv_key_run *run);
gv_status gv_writer_hold_directory(gv_writer *writer, gv_directory *directory);

enum {
    GV_FILE_NAME_SIZE = 32
};

/* Such as "data-12". */
typedef struct gv_file_name {
    char text[GV_FILE_NAME_SIZE];
} gv_file_name;

#define GV_DATA_PREFIX "data-"
#define GV_LOG_PREFIX "log-"

gv_file_name gv_file_name_make(const char *prefix, uint64_t number);
