/* Look-ups by name in a catalog. */
#include "storage/catalog.h"

/* Names that come from the catalog itself are interned, so the first test often settles it. */
static bool same_name(const char *first, const char *second) {
    return first == second || (first[0] == second[0] && strcmp(first, second) == 0);
}

uint32_t gv_columns_find(const gv_columns *columns, const char *name) {
    for (uint32_t i = 0; i < columns->count; i++) {
        if (same_name(columns->items[i].name, name)) {
            return i;
        }
    }
    return GV_NO_COLUMN;
}

const gv_label *gv_node_table_label(const gv_node_table *table, const char *name) {
    GV_EACH (label, table->labels) {
        if (same_name(label->name, name)) {
            return label;
        }
    }
    return NULL;
}

const gv_node_table *gv_catalog_node_table(const gv_catalog *catalog, const char *name) {
    GV_EACH (table, catalog->nodes) {
        if (*table && same_name((*table)->name, name)) {
            return *table;
        }
    }
    return NULL;
}

const gv_rel_table *gv_catalog_rel_table(const gv_catalog *catalog, const char *type, uint32_t source,
                                         uint32_t target) {
    GV_EACH (entry, catalog->rels) {
        const gv_rel_table *table = *entry;
        if (table && (source == GV_NO_TABLE || table->ends[GV_FORWARD] == source) &&
            (target == GV_NO_TABLE || table->ends[GV_BACKWARD] == target) && same_name(table->type, type)) {
            return table;
        }
    }
    return NULL;
}
