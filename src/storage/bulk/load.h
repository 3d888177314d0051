/* What a bulk load of one table is asked to do, and the steps that nodes and relationships share. A load only
 * reads the graph while its workers run, and installs what they wrote at its end. */
#pragma once

#include "storage/install.h"
#include "storage/write.h"

/* What becomes of a row whose node, or relationship, exists or came earlier. */
typedef enum gv_conflict {
    GV_CONFLICT_NONE, /* An error for a node, and a parallel edge for a relationship. */
    GV_CONFLICT_UPDATE,
    GV_CONFLICT_REPLACE,
    GV_CONFLICT_SKIP,
} gv_conflict;

typedef struct gv_load {
    gv_graph *graph;
    const char *scratch_folder;
    gv_table_id table;
    /* All the table's columns, starting with those that the rows give. None of this borrows from the catalog.
     */
    uint32_t *columns;
    const char **names;
    const gv_type **types;
    uint32_t column_count;
    uint32_t given_count;
    uint32_t key; /* The given column on which rows conflict, or GV_NO_COLUMN. */
    gv_conflict conflict;
    const char *const *labels; /* The table's name, or the relationships' type, and then any others. */
    uint32_t label_count;
    _Atomic uint64_t inserted;
    _Atomic uint64_t updated;
    _Atomic uint64_t skipped;
    _Atomic uint64_t properties_set; /* In segments: the log's are counted by the graph. */
} gv_load;

/* Whether so few rows are better written to the log than to segments. */
bool gv_load_is_small(const gv_load *load, const gv_context *context, uint64_t rows);

/* Counts rows that met a conflict. */
void gv_load_count_conflicts(gv_load *load, uint64_t rows);
/* As the graph counts them: the values that are given to a new row, but not its defaults; and for a row that
 * exists, the nulls that remove a value too. */
void gv_load_count_properties(gv_load *load, const gv_vector *values, uint32_t count);

/* Whether a conflicting row changes the column. */
bool gv_load_overwrites(const gv_load *load, uint32_t column);

/* `count` times the default of a column that is not given. */
gv_status gv_load_defaults(const gv_load *load, gv_context *context, gv_arena *arena, uint32_t column,
                           uint32_t count, gv_vector *values);

/* target[rows[i]] = values[i], where the target allows nulls and its type holds the values. */
gv_status gv_vector_overlay(gv_context *context, gv_arena *arena, const gv_vector *values,
                            const uint32_t *rows, uint32_t count, gv_vector *target);

/* The nodes that exist in one group of a table. */
typedef struct gv_group_nodes {
    gv_node *nodes;
    uint32_t count;
    uint32_t span; /* The group's rows, gaps included. */
} gv_group_nodes;

gv_status gv_group_nodes_scan(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                              uint32_t group, gv_group_nodes *found);

/* A vector of `count` rows that allows nulls, and starts with the column's values at the nodes' rows. */
gv_status gv_load_read_group(const gv_load *load, gv_context *context, gv_arena *arena,
                             const gv_group_nodes *nodes, uint32_t column, uint32_t count, gv_vector *values);

/* Writes a load's segments, passing what each worker has learnt of a column's text from one to the next. */
typedef struct gv_load_writer {
    gv_data_file *file;
    uint32_t column_count;
    struct gv_column_memory *memories;
} gv_load_writer;

/* From now on the transaction commits through the manifest. */
gv_status gv_load_writer_open(const gv_load *load, gv_context *context, gv_arena *arena,
                              gv_load_writer *writer);
gv_status gv_load_write(const gv_load_writer *writer, gv_context *context, gv_arena *arena, uint32_t column,
                        const gv_vector *values, uint32_t count, gv_segment *segment);
