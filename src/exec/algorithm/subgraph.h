/* The part of a graph that an algorithm runs on: the nodes with chosen labels, and the relationships of
 * chosen types between them. Edges are read where the tables keep them. A node's vertex number is its row
 * plus its table's base, so there are gaps, and `present` says which numbers are in use. */
#pragma once

#include "storage/graph.h"

#define GV_NO_VERTEX UINT32_MAX

enum {
    GV_WORD_BITS = 64
};

typedef enum gv_heading {
    GV_OUTWARD,
    GV_INWARD,
    GV_EITHER_WAY, /* A loop is met twice. */
} gv_heading;

static inline gv_heading gv_heading_reverse(gv_heading heading) {
    return heading == GV_OUTWARD ? GV_INWARD : heading == GV_INWARD ? GV_OUTWARD : heading;
}

/* A relationship table, seen from one end. */
typedef struct gv_side {
    const gv_rel_table *table;
    gv_direction direction;
    uint32_t near_base;
    uint32_t far_base;
    const uint64_t *far_present; /* By row; NULL if every edge leads to a present vertex. */
    /* Set by gv_subgraph_weigh: the weights of row r start at weights[offsets[r]]. */
    uint64_t *offsets;
    double *weights;
} gv_side;

/* The vertices of one node table. */
typedef struct gv_block {
    const gv_node_table *table; /* Valid until the graph is written to. */
    uint32_t table_id;
    uint32_t base;   /* A multiple of GV_WORD_BITS. */
    bool is_partial; /* An edge may lead to a row that is not present. */
    /* Its sides, by heading. */
    uint32_t first_side[3];
    uint32_t end_side[3];
} gv_block;

typedef struct gv_subgraph {
    gv_graph *graph;
    gv_context *context;
    gv_arena *arena; /* Lasts until the rows have been emitted. For the calling thread. */
    GV_ARRAY(gv_block) blocks;
    GV_ARRAY(gv_side) sides;
    uint32_t *block_of_table; /* Or GV_NO_TABLE. */
    uint32_t *block_of_word;  /* For each word of `present`. */
    uint64_t *present;
    uint32_t limit; /* Every vertex is below this multiple of GV_WORD_BITS. */
    uint32_t vertex_count;
    uint64_t edge_limit;   /* There are no more edges than this, */
    uint64_t degree_limit; /* and no more than this at one vertex. */
    /* If not, every edge leads to another present vertex, and no two have the same source and target. */
    bool may_have_surplus;
    unsigned concurrency;
    struct gv_reader *readers; /* One for each thread of the pool. */
    unsigned reader_count;
} gv_subgraph;

/* NULL items choose all there are. */
typedef struct gv_choice {
    const char **items;
    uint32_t count;
} gv_choice;

/* The caller fills in `graph`, `context`, `arena` and `concurrency`, and closes it even after a failure. */
gv_status gv_subgraph_open(gv_subgraph *subgraph, const gv_choice *labels, const gv_choice *types);
void gv_subgraph_close(gv_subgraph *subgraph);

/* Decodes a property of the edges, for reading them with this heading. It must be a finite number that is not
 * negative. */
gv_status gv_subgraph_weigh(gv_subgraph *subgraph, const char *property, gv_heading heading);

static inline uint32_t gv_subgraph_words(const gv_subgraph *subgraph) {
    return subgraph->limit / GV_WORD_BITS;
}

static inline const gv_block *gv_subgraph_block(const gv_subgraph *subgraph, uint32_t vertex) {
    return &subgraph->blocks.items[subgraph->block_of_word[vertex / GV_WORD_BITS]];
}

/* GV_NO_VERTEX if the node was not chosen. */
uint32_t gv_subgraph_vertex(const gv_subgraph *subgraph, gv_node node);

/* A copy of `present`; NULL if memory is refused. */
uint64_t *gv_subgraph_copy_present(const gv_subgraph *subgraph);

/* Replaces the present vertices' groups, which are below `limit`, by numbers from 0 in order of appearance.
 */
gv_status gv_subgraph_renumber(const gv_subgraph *subgraph, uint32_t *groups);

/* Loops over the set bits in [first, end), where both are multiples of GV_WORD_BITS. Each word is read once,
 * so the body may change it. Not to be left by `break`. */
#define GV_EACH_BIT(index, bits, first, end)                                                                 \
    for (uint32_t index##_base = (first), index; index##_base < (end); index##_base += GV_WORD_BITS)         \
        for (uint64_t index##_left = (bits)[index##_base / GV_WORD_BITS];                                    \
             index##_left && ((index) = index##_base + (uint32_t)__builtin_ctzll(index##_left), true);       \
             index##_left &= index##_left - 1)
