/* GraphAr's folders and property groups. Every prefix is written in the descriptors, so a folder's name need
 * only resemble what it holds. */
#include "archive/write/graphar.h"
#include "value/text.h"

#define RESERVED_PREFIX "_graphAr"

enum {
    VERTEX_CHUNK_ROWS = 1 << 18,
    EDGE_CHUNK_ROWS = 1 << 22,
};

/* The groups that every table has, if it has columns for them. Those that the options ask for follow. */
enum {
    KEY_GROUP,
    MAIN_GROUP,
    LIST_GROUP,
    USUAL_GROUP_COUNT
};

typedef struct group {
    gv_drawn_columns columns;
    const char *prefix;
    const char *file_type;
} group;

typedef GV_ARRAY(group) group_list;

typedef struct drawer {
    gv_blueprint *blueprint;
    gv_context *context;
    gv_arena *arena;
    gv_name_table folders;
    bool *is_used; /* For each of the property groups in the options. */
} drawer;

/* Whether a list such as "a, b)" has the name. Counts its names too. */
static bool lists_name(const char *list, const char *name, uint32_t *count) {
    bool found = false;
    for (*count = 0; *list; (*count)++) {
        const char *item = list;
        size_t length = strcspn(list, ",)");
        list += length + (list[length] != '\0');
        gv_text_strip(&item, &length);
        found = found || (strlen(name) == length && memcmp(item, name, length) == 0);
    }
    return found;
}

/* Moves the columns that a text such as "Person(a, b)" names into a group of their own. */
static void take_group(drawer *self, const gv_drawn_table *table, uint32_t index, uint32_t *group_of) {
    const char *text = self->blueprint->settings.property_groups->values[index];
    size_t length = strlen(table->name);
    uint32_t listed = 0;
    uint32_t found = 0;
    if (strncmp(text, table->name, length) != 0 || text[length] != '(' || text[strlen(text) - 1] != ')') {
        return;
    }
    for (uint32_t i = 0; i < table->columns.count; i++) {
        if (lists_name(text + length + 1, table->columns.items[i].name, &listed) &&
            group_of[i] < USUAL_GROUP_COUNT) {
            group_of[i] = USUAL_GROUP_COUNT + index;
            found++;
        }
    }
    self->is_used[index] |= found > 0 && found == listed;
}

/* GraphAr forbids lists in CSV, and its reader skips the empty line that a lone null there would be. */
static const char *file_type_for(const drawer *self, const gv_drawn_table *table,
                                 const gv_drawn_columns *columns) {
    const char *wanted = self->blueprint->settings.file_type;
    bool suits_csv = !table->of_rels || columns->count > 1 || columns->items[0].lacks_nulls;
    GV_EACH (column, *columns) {
        suits_csv = suits_csv && column->type->id != GV_TYPE_LIST;
    }
    return suits_csv || strcmp(wanted, "csv") != 0 ? wanted : "parquet";
}

static gv_status name_group(const drawer *self, gv_name_table *taken, group *named) {
    const char *joined = "";
    GV_EACH (column, named->columns) {
        GV_NEED(joined =
                    gv_arena_printf(self->arena, "%.200s%s%s", joined, *joined ? "_" : "", column->name));
    }
    GV_TRY(gv_name_make_step(taken, self->arena, joined, &joined));
    GV_NEED(named->prefix = gv_arena_printf(self->arena, "%s/", joined));
    return GV_OK;
}

static gv_status assign_groups(drawer *self, const gv_drawn_table *table, uint32_t asked,
                               uint32_t *group_of) {
    bool is_csv = strcmp(self->blueprint->settings.file_type, "csv") == 0;
    for (uint32_t i = 0; i < table->columns.count; i++) {
        const gv_drawn_column *column = &table->columns.items[i];
        if (strncmp(column->name, RESERVED_PREFIX, strlen(RESERVED_PREFIX)) == 0 || !*column->name) {
            return gv_blueprint_refuse(
                self->blueprint, self->context,
                gv_arena_printf(self->arena, "the name of the column %s.`%s`", table->name, column->name));
        }
        group_of[i] = table->key && strcmp(column->name, table->key) == 0 ? KEY_GROUP
                      : is_csv && column->type->id == GV_TYPE_LIST        ? LIST_GROUP
                                                                          : MAIN_GROUP;
    }
    for (uint32_t i = 0; i < asked; i++) {
        take_group(self, table, i, group_of);
    }
    return GV_OK;
}

static gv_status make_groups(drawer *self, const gv_drawn_table *table, group_list *groups) {
    static const char *const reserved[] = {"labels", "vertex_count", "adj_list", "offset"};
    const gv_option *option = self->blueprint->settings.property_groups;
    uint32_t asked = option ? option->value_count : 0;
    uint32_t *group_of = gv_arena_array(self->arena, uint32_t, table->columns.count);
    gv_name_table taken = {0};
    GV_NEED(group_of);
    GV_TRY(assign_groups(self, table, asked, group_of));
    for (size_t i = 0; i < GV_COUNT_OF(reserved); i++) {
        GV_TRY(gv_name_claim(&taken, self->arena, reserved[i], &(bool){false}));
    }
    for (uint32_t number = 0; number < USUAL_GROUP_COUNT + asked; number++) {
        group made = {0};
        for (uint32_t i = 0; i < table->columns.count; i++) {
            GV_TRY(group_of[i] == number ? gv_push(self->arena, &made.columns, table->columns.items[i])
                                         : GV_OK);
        }
        if (made.columns.count > 0) {
            made.file_type = file_type_for(self, table, &made.columns);
            GV_TRY(name_group(self, &taken, &made));
            GV_TRY(gv_push(self->arena, groups, made));
        }
    }
    return GV_OK;
}

static gv_status add_group(const drawer *self, gv_drawn_table *table, gv_series_kind kind, const char *folder,
                           const group *added, gv_series **series) {
    GV_TRY(gv_table_add_series(table, self->arena, kind,
                               gv_arena_printf(self->arena, "%s%s", folder, added->prefix), series));
    (*series)->prefix = added->prefix;
    (*series)->file_type = added->file_type;
    GV_TRY(kind == GV_SERIES_NODES
               ? gv_series_add_numbers(*series, self->arena, "_graphArVertexIndex", GV_HOLDS_NUMBER)
               : GV_OK);
    return gv_series_add_columns(*series, self->arena, &added->columns);
}

static gv_status draw_nodes(drawer *self, gv_drawn_table *table, const group_list *groups) {
    const char *folder = gv_arena_printf(self->arena, "vertex/%s/", table->stem);
    group flags = {.prefix = "labels/", .file_type = "parquet"};
    gv_series *series;
    GV_NEED(folder);
    GV_EACH (properties, *groups) {
        GV_TRY(add_group(self, table, GV_SERIES_NODES, folder, properties, &series));
    }
    GV_EACH (label, table->labels) {
        GV_TRY(gv_push(self->arena, &flags.columns, gv_label_column(label->name, label->name)));
    }
    return flags.columns.count > 0 ? add_group(self, table, GV_SERIES_LABELS, folder, &flags, &series)
                                   : GV_OK;
}

static gv_status draw_ordering(drawer *self, gv_drawn_table *table, const group_list *groups,
                               unsigned ordering) {
    const char *file_type = self->blueprint->settings.file_type;
    const char *folder =
        gv_arena_printf(self->arena, "edge/%s/%s/", table->stem, gv_ordering_names[ordering]);
    bool ordered = ordering < 2;
    uint32_t first = table->series.count;
    gv_series *series;
    GV_NEED(folder);
    GV_TRY(add_group(self, table, GV_SERIES_ENDS, folder, &(group){{0}, "adj_list/", file_type}, &series));
    GV_TRY(gv_series_add_numbers(series, self->arena, "_graphArSrcIndex", GV_HOLDS_SOURCE));
    GV_TRY(gv_series_add_numbers(series, self->arena, "_graphArDstIndex", GV_HOLDS_TARGET));
    if (ordered) {
        GV_TRY(
            add_group(self, table, GV_SERIES_OFFSETS, folder, &(group){{0}, "offset/", file_type}, &series));
        GV_TRY(gv_series_add_numbers(series, self->arena, "_graphArOffset", GV_HOLDS_OFFSET));
    }
    GV_EACH (properties, *groups) {
        GV_TRY(add_group(self, table, GV_SERIES_EDGE_PROPERTIES, folder, properties, &series));
    }
    for (uint32_t i = first; i < table->series.count; i++) {
        table->series.items[i].direction = ordering % 2;
        table->series.items[i].ordered = ordered;
    }
    return GV_OK;
}

/* A vertex type is a label of all its vertices unless it is listed among their labels too. */
static gv_status name_unlabelled(gv_blueprint *blueprint, gv_drawn_table *table) {
    GV_TRY(gv_blueprint_name_unlabelled(blueprint, table));
    GV_TRY(gv_push(blueprint->arena, &table->labels, (gv_label){table->name, false}));
    return gv_blueprint_warn(
        blueprint, gv_arena_printf(blueprint->arena,
                                   "Nodes that were made without a label are written as the vertex type %s",
                                   table->name));
}

static gv_status draw_table(drawer *self, gv_drawn_table *table) {
    const gv_write_settings *settings = &self->blueprint->settings;
    const gv_drawn_table *tables = self->blueprint->tables.items;
    group_list groups = {0};
    GV_TRY(*table->name ? GV_OK : name_unlabelled(self->blueprint, table));
    const char *name = table->of_rels
                           ? gv_arena_printf(self->arena, "%s_%s_%s", tables[table->ends[GV_FORWARD]].name,
                                             table->name, tables[table->ends[GV_BACKWARD]].name)
                           : table->name;
    GV_TRY(gv_name_make_step(&self->folders, self->arena, name, &table->stem));
    table->chunk_rows = table->chunk_rows ? table->chunk_rows : settings->chunk_rows[table->of_rels];
    table->chunk_rows = table->chunk_rows ? table->chunk_rows
                        : table->of_rels  ? EDGE_CHUNK_ROWS
                                          : VERTEX_CHUNK_ROWS;
    GV_TRY(make_groups(self, table, &groups));
    for (unsigned ordering = 0; table->of_rels && gv_ordering_names[ordering]; ordering++) {
        GV_TRY(settings->orderings & (1U << ordering) ? draw_ordering(self, table, &groups, ordering)
                                                      : GV_OK);
    }
    return table->of_rels ? GV_OK : draw_nodes(self, table, &groups);
}

void gv_blueprint_spread_chunk_sizes(gv_blueprint *blueprint) {
    GV_EACH (table, blueprint->tables) {
        GV_EACH (series, table->series) {
            series->part_size =
                (table->of_rels ? &blueprint->tables.items[table->ends[series->direction]] : table)
                    ->chunk_rows;
            series->chunk_rows =
                series->kind == GV_SERIES_OFFSETS ? series->part_size + 1 : table->chunk_rows;
        }
    }
}

gv_status gv_graphar_draw(gv_blueprint *blueprint, gv_context *context) {
    const gv_option *option = blueprint->settings.property_groups;
    uint32_t asked = option ? option->value_count : 0;
    drawer self = {blueprint, context, blueprint->arena,
                   .is_used = gv_arena_zeros(blueprint->arena, bool, asked)};
    GV_NEED(self.is_used);
    GV_EACH (table, blueprint->tables) {
        GV_TRY(draw_table(&self, table));
    }
    for (uint32_t i = 0; i < asked; i++) {
        if (!self.is_used[i]) {
            return gv_fail_at(
                context, option->position, GV_ARGUMENT_ERROR, "InvalidOption",
                "The property group '%s' must be a table and some of its columns that are in no "
                "other group, as in 'Person(name, age)'",
                option->values[i]);
        }
    }
    gv_blueprint_spread_chunk_sizes(blueprint);
    return gv_blueprint_warn_of_rules(blueprint);
}

const gv_style gv_graphar_style = {gv_graphar_draw, gv_graphar_describe};
