/* The list of the segments that one column, or one side of adjacency, has in each group. A directory is
 * immutable, is stored as an extent, is read on first use, and is shared by all the generations in which its
 * strip did not change. It keeps alive the files that it points into. Thread-safe once stored. */
#pragma once

#include "storage/segment/edge_segment.h"
#include "storage/segment/segment.h"

/* The descriptors of one group: any number of segments, or at most one edge segment. */
typedef struct gv_shelf {
    union {
        const void *items;
        const gv_segment *segments;
        const gv_edge_segment *edges;
    };
    uint32_t count;
} gv_shelf;

typedef struct gv_listing {
    uint32_t group_count;
    uint32_t count;
    size_t item_size;
    uint32_t *starts; /* Where each group's descriptors start, and then `count`. */
    char *items;      /* Each starts with its extent. */
} gv_listing;

typedef struct gv_file_use {
    gv_data_file *file;
    uint64_t size;
} gv_file_use;

typedef struct gv_directory {
    _Atomic uint32_t references;
    bool of_edges;
    gv_memory *memory;
    gv_extent extent;  /* Its file is NULL until the directory is stored. */
    gv_file_use *uses; /* How much of each file its segments take. */
    uint32_t use_count;
    _Atomic(gv_listing *) listing;
} gv_directory;

/* One that is already stored. Reads nothing. The caller holds one reference, here and below. */
gv_status gv_directory_open(gv_context *context, bool of_edges, const gv_extent *extent,
                            const gv_file_use *uses, uint32_t use_count, gv_directory **directory);
/* One that is not stored yet, with copies of the shelves' descriptors. */
gv_status gv_directory_make(gv_context *context, bool of_edges, const gv_shelf *shelves, uint32_t group_count,
                            gv_directory **directory);
/* Such a copy, whose segments in files for which `leaves` holds have moved to `file`. Uses the pool. */
gv_status gv_directory_move(gv_directory *original, gv_context *context,
                            bool (*leaves)(const void *state, const gv_data_file *file), const void *state,
                            gv_data_file *file, gv_directory **directory);
gv_status gv_directory_store(gv_directory *directory, gv_context *context, gv_data_file *file);

void gv_directory_retain(gv_directory *directory);
void gv_directory_release(gv_directory *directory);

gv_status gv_directory_load(gv_directory *directory, gv_context *context, const gv_listing **listing);

/* A NULL directory has a NULL listing, whose shelves are all empty. */
static inline gv_status gv_directory_listing(gv_directory *directory, gv_context *context,
                                             const gv_listing **listing) {
    *listing = directory ? atomic_load_explicit(&directory->listing, memory_order_acquire) : NULL;
    return *listing || !directory ? GV_OK : gv_directory_load(directory, context, listing);
}

static inline gv_extent *gv_listing_extent(const gv_listing *listing, size_t index) {
    return (gv_extent *)(listing->items + index * listing->item_size);
}

static inline gv_shelf gv_listing_shelf(const gv_listing *listing, uint32_t group) {
    if (!listing || group >= listing->group_count) {
        return (gv_shelf){0};
    }
    uint32_t start = listing->starts[group];
    return (gv_shelf){.items = gv_listing_extent(listing, start),
                      .count = listing->starts[group + 1] - start};
}
