/* A rule belongs to a label and not to a table: each table that has the label, now or later, keeps an index.
 */
#include "storage/change/rules.h"

#include "base/suggest.h"
#include "storage/change/constraints.h"

const gv_index_rule *gv_graph_index_rules(const gv_graph *graph, uint32_t *count) {
    *count = graph->root->rules.count;
    return graph->root->rules.items;
}

static const char *noun(bool unique) {
    return unique ? "constraint" : "index";
}

static const gv_index_rule *find_named(const gv_root *root, const char *name) {
    GV_EACH (rule, root->rules) {
        if (strcmp(rule->name, name) == 0) {
            return rule;
        }
    }
    return NULL;
}

/* The names are interned. */
static const gv_index_rule *find_alike(const gv_root *root, const gv_index_rule *wanted) {
    GV_EACH (rule, root->rules) {
        if (rule->label == wanted->label && rule->unique == wanted->unique &&
            rule->on_relationships == wanted->on_relationships &&
            rule->property_count == wanted->property_count &&
            memcmp(rule->properties, wanted->properties, rule->property_count * sizeof(const char *)) == 0) {
            return rule;
        }
    }
    return NULL;
}

/* Such as "index_Person_name". NULL if refused memory. */
static const char *make_up_name(const gv_root *root, gv_arena *arena, const gv_index_rule *rule) {
    const char *stem = gv_arena_printf(arena, "%s_%s", noun(rule->unique), rule->label);
    for (uint32_t i = 0; stem && i < rule->property_count; i++) {
        stem = gv_arena_printf(arena, "%s_%s", stem, rule->properties[i]);
    }
    const char *name = stem;
    for (unsigned number = 2; name && find_named(root, name); number++) {
        name = gv_arena_printf(arena, "%s_%u", stem, number);
    }
    return name;
}

static gv_status make_rule(gv_graph *graph, const gv_definition *definition, gv_index_rule *rule) {
    gv_symbols *symbols = &graph->commons->symbols;
    const char **properties =
        gv_arena_array(&graph->writer->heap->arena, const char *, definition->columns.count);
    *rule = (gv_index_rule){.label = gv_symbols_name(symbols, definition->table),
                            .properties = properties,
                            .property_count = definition->columns.count,
                            .unique = definition->kind == GV_CREATE_CONSTRAINT,
                            .on_relationships = definition->on_relationships};
    GV_NEED(properties && rule->label);
    for (uint32_t i = 0; i < rule->property_count; i++) {
        properties[i] = gv_symbols_name(symbols, definition->columns.items[i].name);
        GV_NEED(properties[i]);
    }
    const char *name =
        definition->name ? definition->name : make_up_name(graph->root, &graph->writer->scratch, rule);
    rule->name = name ? gv_symbols_name(symbols, name) : NULL;
    return rule->name ? GV_OK : GV_NO_MEMORY;
}

static gv_status apply_to_tables(gv_graph *graph, gv_context *context, const gv_index_rule *rule,
                                 bool is_new) {
    for (uint32_t i = 0; i < gv_root_table_count(graph->root); i++) {
        gv_table_id id = gv_root_table_id(graph->root, i);
        const gv_table *candidate = gv_root_table(graph->root, id);
        /* A mounted table refuses a new rule, and has no index for an old one. */
        if (candidate && gv_schema_rule_concerns(candidate, rule) &&
            (is_new || !gv_table_is_mounted(candidate))) {
            gv_table *table;
            GV_TRY(gv_schema_own(graph, context, id, &table));
            GV_TRY(gv_schema_apply_rules(graph, context, table));
            GV_TRY(is_new && rule->unique ? gv_constraints_watch_table(graph, table, true) : GV_OK);
        }
    }
    gv_schema_note_change(graph);
    return GV_OK;
}

gv_status gv_rules_create(gv_graph *graph, gv_context *context, const gv_definition *definition) {
    if (definition->columns.count == 0 || definition->columns.count > GV_INDEX_COLUMN_LIMIT) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyColumns",
                       "An index or a constraint takes 1 to %d properties.", GV_INDEX_COLUMN_LIMIT);
    }
    gv_index_rule rule;
    GV_TRY(make_rule(graph, definition, &rule));
    const gv_index_rule *alike = find_alike(graph->root, &rule);
    const gv_index_rule *existing = alike ? alike : find_named(graph->root, rule.name);
    if (existing) {
        return definition->conditional
                   ? GV_OK
                   : gv_fail(context, GV_SCHEMA_ERROR, existing->unique ? "ConstraintExists" : "IndexExists",
                             "The %s '%s' already exists%s. Drop it, or add IF NOT EXISTS.",
                             noun(existing->unique), existing->name, alike ? " for these properties" : "");
    }
    GV_TRY(gv_heap_push(graph->writer->heap, &graph->root->rules, rule));
    gv_counters *counters = &graph->writer->counters;
    ++*(rule.unique ? &counters->constraints_added : &counters->indexes_added);
    return apply_to_tables(graph, context, &rule, true);
}

static gv_status no_such_rule(const gv_root *root, gv_context *context, const char *name, bool unique) {
    const char *detail = unique ? "ConstraintNotFound" : "IndexNotFound";
    if (find_named(root, name)) {
        return gv_fail(context, GV_SCHEMA_ERROR, detail, "'%s' is %s. Use DROP %s.", name,
                       unique ? "an index" : "a constraint", unique ? "INDEX" : "CONSTRAINT");
    }
    gv_suggestion suggestion = {.wanted = name};
    GV_EACH (rule, root->rules) {
        gv_suggestion_offer(&suggestion, rule->name);
    }
    if (suggestion.best) {
        return gv_fail(context, GV_SCHEMA_ERROR, detail, "There is no %s '%s'. Did you mean '%s'?",
                       noun(unique), name, suggestion.best);
    }
    return gv_fail(context, GV_SCHEMA_ERROR, detail, "There is no %s '%s'. SHOW %s lists them.", noun(unique),
                   name, unique ? "CONSTRAINTS" : "INDEXES");
}

gv_status gv_rules_drop(gv_graph *graph, gv_context *context, const gv_definition *definition) {
    gv_root *root = graph->root;
    bool unique = definition->kind == GV_DROP_CONSTRAINT;
    const gv_index_rule *rule = find_named(root, definition->name);
    if (!rule || rule->unique != unique) {
        return !rule && definition->conditional ? GV_OK
                                                : no_such_rule(root, context, definition->name, unique);
    }
    gv_index_rule dropped = *rule;
    uint32_t index = (uint32_t)(rule - root->rules.items);
    GV_TRY(gv_heap_own_items(graph->writer->heap, &root->rules));
    gv_remove_item(&root->rules, index);
    gv_counters *counters = &graph->writer->counters;
    ++*(unique ? &counters->constraints_removed : &counters->indexes_removed);
    return apply_to_tables(graph, context, &dropped, false);
}

gv_status gv_rules_require_none(const gv_graph *graph, gv_context *context, const gv_table *table,
                                const char *column, const char *action) {
    GV_EACH (rule, graph->root->rules) {
        bool concerned =
            !column && rule->on_relationships == table->of_rels && rule->label == gv_table_name(table);
        for (uint32_t i = 0; column && i < rule->property_count; i++) {
            concerned |= gv_schema_rule_concerns(table, rule) && strcmp(rule->properties[i], column) == 0;
        }
        if (concerned) {
            return gv_fail(context, GV_SCHEMA_ERROR, "IndexInTheWay",
                           "Cannot %s '%s', which the %s '%s' uses. Drop that first.", action,
                           column ? column : gv_table_name(table), noun(rule->unique), rule->name);
        }
    }
    return GV_OK;
}
