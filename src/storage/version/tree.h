/* A sparse array of pointers in the heap, copied on write along one path. It is only as tall as its greatest
 * index needs. */
#pragma once

#include "storage/version/heap.h"

enum {
    GV_TREE_SHIFT = 5,
    GV_TREE_FANOUT = 1 << GV_TREE_SHIFT
};

/* All zeros is empty. */
typedef struct gv_tree {
    void *root;     /* At height 0, the item of index 0. */
    uint32_t shift; /* GV_TREE_SHIFT for each level. */
} gv_tree;

static inline bool gv_tree_is_empty(const gv_tree *tree) {
    return tree->root == NULL;
}

static inline void *gv_tree_get(const gv_tree *tree, uint32_t index) {
    void *node = (uint64_t)index >> tree->shift ? NULL : tree->root;
    for (uint32_t shift = tree->shift; node && shift > 0;) {
        shift -= GV_TREE_SHIFT;
        node = ((void **)node)[(index >> shift) % GV_TREE_FANOUT];
    }
    return node;
}

/* The writable place of an item's pointer. `tree` itself must be writable. */
static inline gv_status gv_tree_link(gv_tree *tree, gv_heap *heap, uint32_t index, void ***link) {
    for (; (uint64_t)index >> tree->shift; tree->shift += GV_TREE_SHIFT) {
        if (tree->root) {
            void **taller = gv_heap_zeroed(heap, GV_TREE_FANOUT * sizeof(void *));
            GV_NEED(taller);
            taller[0] = tree->root;
            tree->root = taller;
        }
    }
    *link = &tree->root;
    for (uint32_t shift = tree->shift; shift > 0;) {
        shift -= GV_TREE_SHIFT;
        GV_TRY(gv_heap_own(heap, *link, GV_TREE_FANOUT * sizeof(void *)));
        *link = (void **)**link + (index >> shift) % GV_TREE_FANOUT;
    }
    return GV_OK;
}
