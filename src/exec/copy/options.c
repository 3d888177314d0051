/* COPY's options, the table that they name, and the types that it expects of text. */
#include "base/suggest.h"
#include "exec/copy/job.h"

#define fail_option(context, ...) gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption", __VA_ARGS__)

static gv_status add_label(gv_copy *copy, const char *label) {
    GV_EACH (known, copy->labels) {
        if (strcmp(*known, label) == 0) {
            return GV_OK;
        }
    }
    return gv_push(&copy->arena, &copy->labels, label);
}

static gv_status take_labels(gv_copy *copy, gv_context *context, gv_options *options) {
    GV_TRY(add_label(copy, copy->settings.table));
    const gv_option *labels = gv_options_take(options, "labels");
    for (uint32_t i = 0; labels && i < labels->value_count; i++) {
        if (labels->values[i][0] == '\0') {
            return fail_option(context, "A label in the option labels is empty");
        }
        GV_TRY(add_label(copy, labels->values[i]));
    }
    return GV_OK;
}

static gv_status take_all(gv_copy *copy, gv_context *context, gv_options *options) {
    static const char *const conflicts[] = {"update", "replace", "skip", NULL};
    static const char *const missing[] = {"error", "create", "skip", NULL};
    int conflict = -1;
    int missing_nodes = GV_MISSING_ERROR;
    uint64_t commit_every = UINT64_MAX;
    GV_TRY(gv_options_text(context, options, "from", &copy->ends[GV_FORWARD]));
    GV_TRY(gv_options_text(context, options, "to", &copy->ends[GV_BACKWARD]));
    GV_TRY(take_labels(copy, context, options));
    GV_TRY(gv_options_text(context, options, "key", &copy->key));
    GV_TRY(gv_options_choice(context, options, "on_conflict", conflicts, &conflict));
    GV_TRY(gv_options_choice(context, options, "missing_nodes", missing, &missing_nodes));
    GV_TRY(gv_options_text(context, options, "rejects", &copy->rejects_location));
    copy->ignore_errors = copy->rejects_location && missing_nodes != GV_MISSING_SKIP;
    GV_TRY(gv_options_boolean(context, options, "ignore_errors", &copy->ignore_errors));
    GV_TRY(gv_options_count(context, options, "commit_every", &commit_every));
    GV_TRY(gv_options_boolean(context, options, "resume", &copy->resume));
    if (commit_every == 0) {
        return fail_option(context, "commit_every must be at least 1");
    }
    copy->keyless = copy->key && copy->key[0] == '\0';
    copy->key = copy->keyless ? NULL : copy->key;
    copy->conflict = (gv_conflict)(conflict + 1);
    copy->missing_nodes = (gv_missing_nodes)missing_nodes;
    copy->commit_every = commit_every == UINT64_MAX ? 0 : commit_every;
    return GV_OK;
}

static gv_status check_combinations(const gv_copy *copy, gv_context *context) {
    const char *table = copy->settings.table;
    if (copy->commit_every > 0 && !copy->settings.commit) {
        return gv_fail(context, GV_TRANSACTION_ERROR, "CommitInTransaction",
                       "commit_every cannot be used inside a transaction. Run the COPY on its own");
    }
    if (copy->resume && copy->commit_every == 0) {
        return fail_option(context, "resume=true needs commit_every, as the load that it continues had");
    }
    if (copy->of_rels && copy->labels.count > 1) {
        return fail_option(context, "labels is for nodes, and %s is a relationship table", table);
    }
    if (copy->of_rels && copy->key && copy->conflict == GV_CONFLICT_NONE) {
        return fail_option(context, "key says how relationships match, so it needs on_conflict");
    }
    if (!copy->of_rels && copy->missing_nodes != GV_MISSING_ERROR) {
        return fail_option(context,
                           "missing_nodes is for relationships. To load %s as such, give from and to", table);
    }
    return GV_OK;
}

/* Fills in the ends that were not given, if just one of the type's tables fits those that were. */
static gv_status complete_ends(gv_copy *copy, gv_context *context, const gv_catalog *catalog) {
    const gv_rel_table *found = NULL;
    size_t fitting = 0;
    GV_EACH (each, catalog->rels) {
        bool fits = *each && strcmp((*each)->type, copy->settings.table) == 0;
        for (size_t end = 0; fits && end < 2; end++) {
            fits = !copy->ends[end] ||
                   strcmp(copy->ends[end], catalog->nodes.items[(*each)->ends[end]]->name) == 0;
        }
        found = fits ? *each : found;
        fitting += fits;
    }
    if (fitting != 1) {
        return gv_fail(context, GV_SCHEMA_ERROR, "AmbiguousEndpoints",
                       "Say which node tables these %s relationships join, as in (from='Person', to='City')",
                       copy->settings.table);
    }
    for (size_t end = 0; end < 2; end++) {
        const char *name = catalog->nodes.items[found->ends[end]]->name;
        GV_NEED(copy->ends[end] = gv_arena_text(&copy->arena, name, strlen(name)));
    }
    return GV_OK;
}

static gv_status expect(gv_copy *copy, const char *name, const gv_type *type) {
    gv_field field = {gv_arena_text(&copy->arena, name, strlen(name)), gv_type_copy(&copy->arena, type)};
    GV_NEED(field.name && field.type);
    return gv_push(&copy->arena, &copy->expected, field);
}

/* An inferred table widens to what it is given, so it insists only on its key and on text staying text. */
static gv_status expect_columns(gv_copy *copy, const gv_columns *columns, bool declared, uint32_t key) {
    for (uint32_t i = 0; i < columns->count; i++) {
        const gv_column *column = &columns->items[i];
        bool firm = declared || column->type->id == GV_TYPE_STRING ||
                    (i == key && !gv_type_is_integer(column->type) && column->type->id != GV_TYPE_NULL);
        GV_TRY(expect(copy, column->name, firm ? column->type : gv_type_plain(GV_TYPE_ANY)));
    }
    return GV_OK;
}

static gv_status fail_no_nodes(gv_context *context, const gv_catalog *catalog, const char *name) {
    gv_suggestion suggestion = {.wanted = name};
    GV_EACH (table, catalog->nodes) {
        if (*table) {
            gv_suggestion_offer(&suggestion, (*table)->name);
        }
    }
    if (suggestion.best) {
        return gv_fail(context, GV_SCHEMA_ERROR, "TableNotFound",
                       "There is no node table %s. Did you mean %s?", name, suggestion.best);
    }
    return gv_fail(context, GV_SCHEMA_ERROR, "TableNotFound",
                   "There is no node table %s. Load its nodes first, or give missing_nodes='create'", name);
}

static gv_status settle_rel_table(gv_copy *copy, gv_context *context, const gv_catalog *catalog) {
    if (!copy->ends[GV_FORWARD] || !copy->ends[GV_BACKWARD]) {
        GV_TRY(complete_ends(copy, context, catalog));
    }
    const gv_node_table *ends[2];
    for (size_t end = 0; end < 2; end++) {
        const gv_node_table *nodes = ends[end] = gv_catalog_node_table(catalog, copy->ends[end]);
        if (!nodes && copy->missing_nodes != GV_MISSING_CREATE) {
            return fail_no_nodes(context, catalog, copy->ends[end]);
        }
        if (nodes && nodes->key_column == GV_NO_COLUMN) {
            return gv_fail(
                context, GV_SCHEMA_ERROR, "MissingKey",
                "Table %s has no primary key by which to find the endpoints. Use LOAD FROM with MATCH "
                "and CREATE instead",
                nodes->name);
        }
        const gv_type *type = nodes ? nodes->columns.items[nodes->key_column].type : NULL;
        bool firm = type && type->id != GV_TYPE_NULL && (nodes->declared || !gv_type_is_integer(type));
        GV_TRY(expect(copy, "", firm ? type : gv_type_plain(GV_TYPE_ANY)));
    }
    const gv_rel_table *table =
        ends[0] && ends[1] ? gv_catalog_rel_table(catalog, copy->settings.table, ends[0]->id, ends[1]->id)
                           : NULL;
    return table ? expect_columns(copy, &table->columns, table->declared, GV_NO_COLUMN) : GV_OK;
}

gv_status gv_copy_take_options(gv_copy *copy, gv_context *context, gv_options *options) {
    GV_TRY(take_all(copy, context, options));
    const gv_catalog *catalog = gv_graph_catalog(copy->graph);
    const char *name = copy->settings.table;
    const gv_node_table *nodes = gv_catalog_node_table(catalog, name);
    bool has_rels = gv_catalog_rel_table(catalog, name, GV_NO_TABLE, GV_NO_TABLE) != NULL;
    copy->of_rels = copy->ends[GV_FORWARD] || copy->ends[GV_BACKWARD] || (has_rels && !nodes);
    if (copy->of_rels && nodes && !has_rels) {
        return fail_option(context, "from and to are for relationships, and %s is a node table", name);
    }
    GV_TRY(check_combinations(copy, context));
    if (copy->of_rels) {
        return settle_rel_table(copy, context, catalog);
    }
    return nodes ? expect_columns(copy, &nodes->columns, nodes->declared, nodes->key_column) : GV_OK;
}
