/* The plan of an archive that is to be written. It needs no database, so the three steps can run in different
 * processes: drawing the same tables with the same options always gives the same series.
 *
 *   1. gv_blueprint_draw gives each table its series of files.
 *   2. The chunks of each series are written (chunks.h), in any order and by anyone.
 *   3. gv_blueprint_describe, told of all the chunks, writes the files that make them an archive.
 *
 * A node is its number in its table, from 0. Edges are sorted by the end that their series is aligned by. */
#pragma once

#include "archive/archive.h"
#include "archive/write/target.h"
#include "storage/definition.h"

/* What a column of a file holds. */
typedef enum gv_content {
    GV_HOLDS_PROPERTY,
    GV_HOLDS_LABEL,  /* Whether the node has it. */
    GV_HOLDS_NUMBER, /* The node's own. */
    GV_HOLDS_SOURCE,
    GV_HOLDS_TARGET,
    GV_HOLDS_OFFSET, /* Where a node's edges start in its part; after the part's last node, where they end. */
} gv_content;

typedef struct gv_drawn_column {
    const char *name;
    const gv_type *type;
    gv_content content;
    const char *origin; /* The name of the property or the label. */
    gv_value default_value;
    bool has_sparse_maps; /* Some lack a field of their STRUCT, so its files and batches have the type ANY. */
    bool lacks_nulls;     /* False if that is not known. */
} gv_drawn_column;

typedef GV_ARRAY(gv_drawn_column) gv_drawn_columns;

static inline const gv_type *gv_drawn_column_stored_type(const gv_drawn_column *column) {
    return column->has_sparse_maps ? gv_type_plain(GV_TYPE_ANY) : column->type;
}

typedef struct gv_written_chunk {
    uint32_t part;
    uint32_t number; /* In its part. */
    uint64_t rows;
} gv_written_chunk;

typedef enum gv_series_kind {
    /* A row for each node. */
    GV_SERIES_NODES,
    GV_SERIES_LABELS,
    GV_SERIES_MAPPING,
    /* For each part, a row for each of its nodes and one more. */
    GV_SERIES_OFFSETS,
    /* A row for each edge. */
    GV_SERIES_ENDS,
    GV_SERIES_EDGE_PROPERTIES,
} gv_series_kind;

/* Files of the same columns, whose rows follow one another. No chunk has rows of two parts. */
typedef struct gv_series {
    gv_series_kind kind;
    const char *file_type;
    const char *stem;   /* What its paths start with. */
    const char *prefix; /* As GraphAr's descriptors give it. */
    gv_drawn_columns columns;
    gv_direction direction; /* GV_FORWARD is aligned by source. */
    bool ordered;
    uint64_t part_size;  /* Part i is about the nodes from i * part_size, at the aligned end. */
    uint64_t chunk_rows; /* Of every chunk but a part's last; 0 if the writer may cut where it likes. */
    bool is_sharded;     /* Otherwise, and without `chunk_rows`, it is exactly one file. */
    GV_ARRAY(gv_written_chunk) chunks; /* In order. Set before step 3. */
} gv_series;

/* A table of nodes, or the relationships of one type between two of those. */
typedef struct gv_drawn_table {
    const char *name;
    uint64_t count;
    gv_drawn_columns columns;
    bool declared;
    uint32_t id; /* The caller's own. */
    bool of_rels;

    const char *key;
    GV_ARRAY(gv_label) labels; /* Beside its name. That is here too, as a partial one, if some lack it. */

    uint32_t ends[2]; /* Indexes among the tables: ends[GV_FORWARD] is the source. */
    bool at_most_one[2];

    uint64_t chunk_rows; /* GraphAr's chunk size; 0 leaves it to the options. */

    /* Set by the drawing. */
    const char *stem;
    GV_ARRAY(gv_series) series;
} gv_drawn_table;

typedef struct gv_write_settings {
    gv_archive_format format;
    const char *name;
    const char *file_type;
    const char *compression; /* NULL for the file type's usual one. */
    const char *storage;     /* Where icebug's definitions say that the files are. */
    uint64_t shard_size;     /* In bytes; 0 for no shards. */
    uint64_t chunk_rows[2];  /* GraphAr's, for nodes and for edges; 0 if not given. */
    unsigned orderings;      /* A bit for each of gv_ordering_names. */
    const gv_option *property_groups;
    bool converts; /* What the format cannot hold is carried in another form, rather than refused. */
} gv_write_settings;

/* Bit 0 of an index here is a gv_direction, and bit 1 means unordered. Ended by NULL. */
extern const char *const gv_ordering_names[];
/* By gv_archive_format. Ended by NULL. */
extern const char *const gv_archive_format_names[];

typedef struct gv_blueprint {
    gv_arena *arena;
    const gv_formats *formats;
    gv_write_settings settings;
    GV_ARRAY(gv_drawn_table) tables; /* Those of nodes come first. */
    GV_ARRAY(gv_index_rule) rules;
    GV_ARRAY(const char *) warnings;
} gv_blueprint;

/* A blueprint without tables. It takes the options that it knows, and borrows them and `arena`. */
gv_status gv_blueprint_start(gv_context *context, gv_arena *arena, const gv_formats *formats,
                             gv_options *options, gv_blueprint *blueprint);
/* The columns have types that the format holds: see fit.h. Whatever else it cannot hold is refused, or
 * carried with a warning. */
gv_status gv_blueprint_draw(gv_blueprint *blueprint, gv_context *context);
/* For GraphAr: makes the series follow a change to their tables' `chunk_rows`. */
void gv_blueprint_spread_chunk_sizes(gv_blueprint *blueprint);
/* The descriptor is the last file. */
gv_status gv_blueprint_describe(const gv_blueprint *blueprint, gv_context *context, gv_target *target);

/* NULL if refused memory. */
const char *gv_chunk_path(const gv_blueprint *blueprint, gv_arena *arena, const gv_series *series,
                          const gv_written_chunk *chunk);

static inline bool gv_series_is_of_edges(const gv_series *series) {
    return series->kind >= GV_SERIES_ENDS;
}

/* The `part_size` of a series that is all one part. */
#define GV_ONE_PART ((uint64_t)1 << 62)

static inline uint64_t gv_series_part_count(const gv_series *series, uint64_t nodes) {
    return series->part_size == GV_ONE_PART ? 1 : gv_divide_up(nodes, series->part_size);
}
