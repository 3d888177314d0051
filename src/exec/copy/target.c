/* Matching a source's columns with a table's, and making the tables and columns that are missing. The catalog
 * is read afresh after every change to it. */
#include "base/suggest.h"
#include "exec/copy/job.h"
#include "format/names.h"

enum {
    ENDPOINT_COLUMNS = 2
};

#define fail_schema(context, ...) gv_fail(context, GV_SCHEMA_ERROR, __VA_ARGS__)

typedef struct table_view {
    const gv_columns *columns;
    uint32_t key;
    bool declared;
} table_view;

static table_view view_of(const gv_load *load) {
    const gv_catalog *catalog = gv_graph_catalog(load->graph);
    if (load->table.of_rels) {
        const gv_rel_table *rels = catalog->rels.items[load->table.id];
        return (table_view){&rels->columns, GV_NO_COLUMN, rels->declared};
    }
    const gv_node_table *nodes = catalog->nodes.items[load->table.id];
    return (table_view){&nodes->columns, nodes->key_column, nodes->declared};
}

/* A key without a name is none. */
static gv_status find_node_table(gv_load *load, gv_context *context, const gv_field *key) {
    const gv_node_table *table = gv_catalog_node_table(gv_graph_catalog(load->graph), load->labels[0]);
    if (table && (table->key_column != GV_NO_COLUMN || table->declared || table->count > 0 || !key->name)) {
        load->table.id = table->id;
        return GV_OK;
    }
    return gv_install_node_table(load->graph, context, load->labels[0], key->name, key->type,
                                 &load->table.id);
}

static gv_status find_rel_table(const gv_copy *copy, gv_load *load, gv_context *context) {
    const gv_catalog *catalog = gv_graph_catalog(load->graph);
    uint32_t source = gv_catalog_node_table(catalog, copy->ends[GV_FORWARD])->id;
    uint32_t target = gv_catalog_node_table(catalog, copy->ends[GV_BACKWARD])->id;
    const gv_rel_table *table = gv_catalog_rel_table(catalog, load->labels[0], source, target);
    if (table) {
        load->table.id = table->id;
        return GV_OK;
    }
    return gv_install_rel_table(load->graph, context, load->labels[0], source, target, &load->table.id);
}

/* matches[i] is the table's column for given column i, or GV_NO_COLUMN. */
static gv_status match_columns(const gv_load *load, gv_context *context, gv_arena *arena,
                               const gv_schema *given, bool has_names, uint32_t *matches) {
    table_view table = view_of(load);
    gv_schema known = {0};
    GV_EACH (column, *table.columns) {
        GV_TRY(gv_push(arena, &known, (gv_field){column->name, column->type}));
    }
    bool shares_a_name = false;
    for (uint32_t i = 0; i < given->count; i++) {
        uint32_t match = gv_schema_match_near(&known, given->items[i].name, i > 0 ? matches[i - 1] + 1 : 0);
        matches[i] = match != GV_NO_COLUMN && gv_schema_match_near(given, known.items[match].name, i) == i
                         ? match
                         : GV_NO_COLUMN;
        shares_a_name |= match != GV_NO_COLUMN;
    }
    if (given->count == 0 || (has_names && (shares_a_name || !table.declared))) {
        return GV_OK;
    }
    if (table.declared && given->count != known.count && known.count > 0) {
        return fail_schema(
            context, "ColumnMismatch",
            "Table %s has %u columns and the source has %u for them, with %s to match them by. Rename "
            "the source's, as in COPY %s FROM (LOAD FROM ... RETURN a AS b)",
            load->labels[0], known.count, given->count, has_names ? "no name in common" : "no names",
            load->labels[0]);
    }
    for (uint32_t i = 0; i < given->count; i++) {
        matches[i] = i < known.count ? i : GV_NO_COLUMN;
    }
    return GV_OK;
}

static gv_status fail_unknown_column(const gv_load *load, gv_context *context, const char *name) {
    gv_suggestion suggestion = {.wanted = name};
    GV_EACH (column, *view_of(load).columns) {
        gv_suggestion_offer(&suggestion, column->name);
    }
    return fail_schema(
        context, "UnknownColumn",
        "Table %s has no column %s%s%s%s. Add it with ALTER TABLE, or choose the columns with COPY %s "
        "FROM (LOAD FROM ... RETURN ...)",
        load->labels[0], name, suggestion.best ? " (did you mean " : "",
        suggestion.best ? suggestion.best : "", suggestion.best ? "?)" : "", load->labels[0]);
}

/* Adds or widens a column of an inferred table. Keys that exist keep their kind, and new ones are cast to it.
 */
static gv_status admit_column(const gv_load *load, gv_context *context, gv_arena *arena,
                              const gv_field *field, uint32_t *column) {
    table_view table = view_of(load);
    if (table.declared) {
        return *column != GV_NO_COLUMN ? GV_OK : fail_unknown_column(load, context, field->name);
    }
    const char *name = field->name;
    if (*column != GV_NO_COLUMN) {
        const gv_column *known = &table.columns->items[*column];
        const gv_type *united = gv_type_unite(arena, known->type, field->type);
        GV_NEED(united && (name = gv_arena_text(arena, known->name, strlen(known->name))));
        if (gv_type_equal(united, known->type) ||
            (*column == table.key && united->id == GV_TYPE_ANY && known->type->id != GV_TYPE_NULL)) {
            return GV_OK;
        }
    }
    return gv_install_column(load->graph, context, load->table, name, field->type, column);
}

/* Lists the given columns, which are `matches`, and then the rest. */
static gv_status list_columns(gv_load *load, gv_context *context, gv_arena *arena, const uint32_t *matches) {
    table_view table = view_of(load);
    uint32_t count = load->column_count = table.columns->count;
    bool *given = gv_arena_zeros(arena, bool, count);
    load->columns = gv_arena_array(arena, uint32_t, count);
    load->names = gv_arena_array(arena, const char *, count);
    load->types = gv_arena_array(arena, const gv_type *, count);
    GV_NEED(given && load->columns && load->names && load->types);
    for (uint32_t i = 0; i < load->given_count; i++) {
        if (given[matches[i]]) {
            return fail_schema(context, "DuplicateColumn",
                               "The source has two columns for %s. Rename one of them",
                               table.columns->items[matches[i]].name);
        }
        given[matches[i]] = true;
        load->columns[i] = matches[i];
        load->key = matches[i] == table.key ? i : load->key;
    }
    for (uint32_t column = 0, next = load->given_count; column < count; column++) {
        if (!given[column]) {
            load->columns[next++] = column;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        const gv_column *column = &table.columns->items[load->columns[i]];
        GV_NEED(load->names[i] = gv_arena_text(arena, column->name, strlen(column->name)));
        GV_NEED(load->types[i] = gv_type_copy(arena, column->type));
    }
    return GV_OK;
}

static gv_status check_node_key(const gv_load *load, gv_context *context, uint32_t chosen, bool keyless) {
    table_view table = view_of(load);
    const char *name = load->labels[0];
    if (table.key == GV_NO_COLUMN) {
        return load->conflict == GV_CONFLICT_NONE && chosen == GV_NO_COLUMN
                   ? GV_OK
                   : fail_schema(
                         context, "MissingKey",
                         "Table %s has no primary key on which rows could conflict. Use LOAD FROM with "
                         "MERGE instead",
                         name);
    }
    const char *key = table.columns->items[table.key].name;
    if (load->key == GV_NO_COLUMN) {
        return fail_schema(
            context, "MissingKey",
            "The source has no column %s, the key of table %s. Rename one with COPY %s FROM (LOAD "
            "FROM ... RETURN a AS %s, ...)",
            key, name, name, key);
    }
    return !keyless && (chosen == GV_NO_COLUMN || chosen == load->key)
               ? GV_OK
               : fail_schema(context, "KeyMismatch", "The key of table %s is %s. Leave out the option key",
                             name, key);
}

static gv_load begin_load(const gv_copy *copy, const char *const *labels, uint32_t label_count) {
    return (gv_load){.graph = copy->graph,
                     .scratch_folder = copy->settings.scratch_folder,
                     .key = GV_NO_COLUMN,
                     .labels = labels,
                     .label_count = label_count};
}

gv_status gv_copy_target(const gv_copy *copy, gv_context *context, gv_arena *arena, const gv_source *source,
                         gv_target *target) {
    uint32_t skipped = copy->of_rels ? ENDPOINT_COLUMNS : 0;
    gv_schema given = {source->schema.items + skipped, source->schema.count - skipped};
    gv_load *load = &target->load;
    *load = begin_load(copy, copy->labels.items, copy->labels.count);
    load->table.of_rels = copy->of_rels;
    load->conflict = copy->conflict;
    load->given_count = given.count;
    uint32_t chosen = copy->key ? gv_schema_match(&given, copy->key) : GV_NO_COLUMN;
    if (copy->key && chosen == GV_NO_COLUMN) {
        return fail_schema(context, "UnknownColumn", "The source has no property column %s to use as the key",
                           copy->key);
    }
    gv_field key = copy->of_rels || copy->keyless ? (gv_field){0} : given.items[copy->key ? chosen : 0];
    GV_TRY(copy->of_rels ? find_rel_table(copy, load, context) : find_node_table(load, context, &key));
    uint32_t *matches = gv_arena_array(arena, uint32_t, given.count);
    GV_NEED(matches && (target->sources = gv_arena_array(arena, uint32_t, given.count)));
    /* A table that was just made has only its key, which need not be the first column. */
    bool by_name = source->has_names || (copy->key && !view_of(load).declared);
    GV_TRY(match_columns(load, context, arena, &given, by_name, matches));
    for (uint32_t i = 0; i < given.count; i++) {
        target->sources[i] = skipped + i;
        GV_TRY(admit_column(load, context, arena, &given.items[i], &matches[i]));
    }
    GV_TRY(list_columns(load, context, arena, matches));
    if (copy->of_rels) {
        load->key = chosen;
        return GV_OK;
    }
    return check_node_key(load, context, chosen, copy->keyless);
}

gv_status gv_copy_endpoint_target(const gv_copy *copy, gv_context *context, gv_arena *arena,
                                  const gv_source *source, gv_direction end, gv_target *target) {
    gv_field key = {"id", source->schema.items[end].type};
    gv_load *load = &target->load;
    *load = begin_load(copy, &copy->ends[end], 1);
    load->conflict = GV_CONFLICT_SKIP;
    load->given_count = 1;
    GV_NEED(target->sources = gv_arena_copy(arena, &(uint32_t){end}, sizeof(uint32_t)));
    GV_TRY(find_node_table(load, context, &key));
    uint32_t column = view_of(load).key;
    GV_TRY(admit_column(load, context, arena, &key, &column));
    return list_columns(load, context, arena, &column);
}

gv_status gv_target_convert(const gv_target *target, gv_context *context, gv_intake *intake,
                            gv_arrival *arrival, gv_vector **columns) {
    const gv_load *load = &target->load;
    GV_NEED(*columns = gv_arena_array(arrival->arena, gv_vector, load->given_count));
    for (uint32_t i = 0; i < load->given_count; i++) {
        GV_TRY(
            gv_intake_convert(intake, context, arrival, target->sources[i], load->types[i], &(*columns)[i]));
    }
    return GV_OK;
}
