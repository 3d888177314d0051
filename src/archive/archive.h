/* The description of a graph archive, whatever its format: its tables, their columns, and which rows are in
 * which files. Readers of descriptors fill one in, and writers serialise one. A node is its row number in its
 * table, and edges refer to those numbers. Paths are relative to the archive's root. */
#pragma once

#include "storage/definition.h"

typedef enum gv_archive_format {
    GV_ARCHIVE_PARQUET, /* The lossless export. */
    GV_ARCHIVE_GRAPHAR,
    GV_ARCHIVE_ICEBUG,
    GV_ARCHIVE_GRAPH_STD,
} gv_archive_format;

typedef struct gv_archive_column {
    const char *name;
    const gv_type *type;     /* What a file holds is cast to it. */
    const char *stored_name; /* In the files; NULL if it is `name`. */
    gv_value default_value;
} gv_archive_column;

/* One file of a sheet. */
typedef struct gv_chunk {
    const char *path;
    uint64_t first_row;
    uint64_t rows;
    bool may_be_padded; /* The file may have more rows, which mean nothing. */
} gv_chunk;

/* Columns that are stored together, such as a property group of GraphAr. The chunks are in order and leave no
 * gap. Their files may have other columns too. */
typedef struct gv_sheet {
    const char *file_type; /* The name of a format: "parquet", "csv", "json", "orc". */
    const char *prefix;    /* As a GraphAr descriptor gives it; NULL elsewhere. */
    GV_ARRAY(gv_archive_column) columns;
    GV_ARRAY(gv_chunk) chunks;
    const char *row_numbers; /* A column that, where a file has it, numbers the sheet's rows from 0. */
} gv_sheet;

typedef GV_ARRAY(gv_sheet) gv_sheets;

/* How the rows of a node table's files relate to the numbers that edges use. */
typedef enum gv_numbering {
    GV_BY_ROW,
    GV_BY_MAPPING,    /* `mapping` numbers the keys. Nodes that it omits come after the rest. */
    GV_BY_KEY_OR_ROW, /* The keys are the numbers if they are those from 0 to count - 1; else the rows are. */
    GV_BY_NUMBER_ONLY, /* There are no files: the only column, an INT64 key, is the number itself. */
} gv_numbering;

typedef struct gv_archive_nodes {
    const char *name;
    uint64_t count;
    const char *key; /* A column of one of the sheets, or NULL. */
    gv_sheets properties;
    /* Every node has the table's name as a label, unless that is empty or among the columns of `flags`. */
    GV_ARRAY(const char *) labels; /* Others that every node has. */
    gv_sheet flags;                /* A BOOLEAN column for each label that only some have. */
    gv_numbering numbering;
    gv_sheet mapping; /* The number, as INT64, and the key. */
    bool inferred;    /* An import makes a table without a declared schema. */
} gv_archive_nodes;

/* One whole copy of a table's edges. Part i has those whose aligned end is among the `part_size` nodes from
 * i * part_size. The rows of `ends` and of `properties` run through all the parts in turn. */
typedef struct gv_ordering {
    gv_direction direction; /* GV_FORWARD is aligned by source. */
    bool ordered;           /* By the aligned end. The neighbours of a node may be in any order. */
    const char *prefix;     /* As a GraphAr descriptor gives it; NULL elsewhere. */
    uint64_t node_count;    /* At the aligned end. Any nodes after these have no edges. */
    uint64_t part_size;
    GV_ARRAY(uint64_t) part_starts; /* The first row of each part, and then the number of edges. */
    /* If ordered: one INT64 column, in which each part has a row for each of its nodes and one more, from row
     * i * (part_size + 1). Its values start at 0 in every part. */
    gv_sheet offsets;
    gv_sheet ends; /* INT64 columns: the source and the target or, if ordered, perhaps just the neighbour. */
    gv_sheets properties; /* The same columns, in the same order, in every ordering. */
} gv_ordering;

typedef struct gv_archive_rels {
    const char *type;
    uint32_t ends[2]; /* Indexes among the archive's node tables: ends[GV_FORWARD] is the source. */
    uint64_t count;
    GV_ARRAY(gv_ordering) orderings; /* At least one. */
    bool at_most_one[2];             /* A declared multiplicity, by direction. */
    bool inferred;
} gv_archive_rels;

/* All of it lives in one arena. */
typedef struct gv_archive {
    gv_archive_format format;
    const char *name;
    GV_ARRAY(gv_archive_nodes) nodes;
    GV_ARRAY(gv_archive_rels) rels;
    GV_ARRAY(gv_definition) rules; /* Indexes and constraints, which an import creates. */
    GV_ARRAY(const char *) warnings;
} gv_archive;

static inline uint64_t gv_sheet_rows(const gv_sheet *sheet) {
    const gv_chunk *last = sheet->chunks.count > 0 ? &sheet->chunks.items[sheet->chunks.count - 1] : NULL;
    return last ? last->first_row + last->rows : 0;
}

/* Appends a chunk after the sheet's last row. A NULL `path` is an allocation that was refused. */
static inline gv_status gv_sheet_add_chunk(gv_sheet *sheet, gv_arena *arena, const char *path,
                                           uint64_t rows) {
    GV_NEED(path);
    gv_chunk chunk = {path, gv_sheet_rows(sheet), rows};
    return gv_push(arena, &sheet->chunks, chunk);
}
