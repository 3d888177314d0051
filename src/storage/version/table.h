/* One version of the native tables: what the last checkpoint stored, and the changes since. All that is here
 * lives in the heap, and the arrays are blocks of it. */
#pragma once

#include "storage/definition.h"
#include "storage/install.h"
#include "storage/native/directory.h"
#include "storage/version/tree.h"

enum {
    GV_INDEX_COLUMN_LIMIT = 8
};

/* One column or one direction of adjacency, through all the groups of a table. */
typedef struct gv_strip {
    gv_directory *directory; /* NULL if nothing is stored. */
    gv_tree patches;         /* By group, for those that differ from the directory's. */
} gv_strip;

typedef struct gv_stored_column {
    gv_strip strip;
    gv_value default_value;
} gv_stored_column;

typedef struct gv_stored_label {
    const char *name;
    bool usual;          /* Whether a row has it, unless flagged. */
    uint32_t exceptions; /* The flagged rows that exist. */
    gv_strip flags;
} gv_stored_label;

typedef struct gv_index {
    uint32_t columns[GV_INDEX_COLUMN_LIMIT];
    uint32_t column_count;
    bool overwritten;              /* A run may hold a key that its row no longer has. */
    GV_ARRAY(gv_key_run *) runs;   /* Oldest first. */
    struct gv_recent_keys *recent; /* Those that are in no run yet. */
} gv_index;

typedef struct gv_table {
    union {
        gv_node_table node;
        gv_rel_table rel;
    };
    bool of_rels;
    GV_ARRAY(gv_stored_column) columns; /* In step with the catalog's. */

    GV_ARRAY(gv_stored_label) labels;
    GV_ARRAY(gv_index) indexes;
    gv_strip deleted;

    gv_strip sides[2];
    bool at_most_one[2];
} gv_table;

typedef struct gv_note {
    const char *name;
    const void *data;
    size_t size;
} gv_note;

typedef struct gv_root {
    gv_catalog catalog; /* Each of its tables is the start of a gv_table. */
    GV_ARRAY(gv_index_rule) rules;
    GV_ARRAY(gv_note) notes;
} gv_root;

/* NULL for a table that was dropped. */
static inline const gv_table *gv_root_table(const gv_root *root, gv_table_id table) {
    return table.of_rels ? (const gv_table *)root->catalog.rels.items[table.id]
                         : (const gv_table *)root->catalog.nodes.items[table.id];
}

/* For going through all tables: those of nodes come first. */
static inline uint32_t gv_root_table_count(const gv_root *root) {
    return root->catalog.nodes.count + root->catalog.rels.count;
}

static inline gv_table_id gv_root_table_id(const gv_root *root, uint32_t index) {
    uint32_t nodes = root->catalog.nodes.count;
    return index < nodes ? (gv_table_id){index, false} : (gv_table_id){index - nodes, true};
}

static inline gv_columns *gv_table_columns(const gv_table *table) {
    return (gv_columns *)(table->of_rels ? &table->rel.columns : &table->node.columns);
}

static inline const char *gv_table_name(const gv_table *table) {
    return table->of_rels ? table->rel.type : table->node.name;
}

static inline gv_origin *gv_table_origin(const gv_table *table) {
    return (gv_origin *)(table->of_rels ? &table->rel.origin : &table->node.origin);
}

static inline bool gv_table_is_mounted(const gv_table *table) {
    return gv_table_origin(table)->location != NULL;
}

static inline bool gv_table_is_declared(const gv_table *table) {
    return table->of_rels ? table->rel.declared : table->node.declared;
}

/* For going through all strips: the columns; then the two sides, or the labels and the deletions. */
static inline uint32_t gv_table_strip_count(const gv_table *table) {
    return table->columns.count + (table->of_rels ? 2 : table->labels.count + 1);
}

static inline gv_strip *gv_table_strip(const gv_table *table, uint32_t index) {
    if (index < table->columns.count) {
        return &table->columns.items[index].strip;
    }
    index -= table->columns.count;
    if (table->of_rels) {
        return (gv_strip *)&table->sides[index];
    }
    return index < table->labels.count ? &table->labels.items[index].flags : (gv_strip *)&table->deleted;
}

static inline bool gv_table_strip_is_side(const gv_table *table, uint32_t index) {
    return table->of_rels && index >= table->columns.count;
}

/* The table's record of a label, which no row need have; or NULL. */
static inline gv_stored_label *gv_table_label(const gv_table *table, const char *name) {
    GV_EACH (label, table->labels) {
        if (strcmp(label->name, name) == 0) {
            return label;
        }
    }
    return NULL;
}

static inline uint32_t gv_group_count(uint32_t row_limit) {
    return (uint32_t)gv_divide_up(row_limit, GV_GROUP_ROWS);
}

/* How many of the group's rows are below the limit. */
static inline uint32_t gv_group_span(uint32_t row_limit, uint32_t group) {
    return GV_MIN(row_limit - (group << GV_GROUP_SHIFT), (uint32_t)GV_GROUP_ROWS);
}

/* The groups of the rows, or of the nodes at a side's end, that one of the table's strips covers. */
static inline uint32_t gv_root_strip_groups(const gv_root *root, const gv_table *table, uint32_t strip) {
    if (!table->of_rels) {
        return gv_group_count(table->node.row_limit);
    }
    uint32_t side = strip < table->columns.count ? GV_FORWARD : strip - table->columns.count;
    return gv_group_count(root->catalog.nodes.items[table->rel.ends[side]]->row_limit);
}
