/* Grouping entities by table, and reading their properties and labels. */
#include "exec/expression/entity.h"

#include "base/cpu.h"

/* In place of a table: a row that holds no entity. */
#define NO_ENTITY UINT32_MAX

/* Nodes and relationships are numbered apart, so the lowest bit says which. */
static uint32_t table_key(bool is_rel, uint32_t table) {
    return 2 * table + is_rel;
}

GV_INLINE uint64_t difference_loop(const gv_node *nodes, size_t count) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= (uint64_t)(nodes[i] ^ nodes[0]);
    }
    return bits;
}
GV_VECTORIZED(uint64_t, differing_bits, (const gv_node *nodes, size_t count), (nodes, count), difference_loop)

static bool is_of_one_table(const gv_vector *vector, uint32_t count) {
    if (vector->nulls || (vector->type->id != GV_TYPE_NODE && vector->type->id != GV_TYPE_RELATIONSHIP)) {
        return false;
    }
    if (gv_is_run(vector)) {
        return true;
    }
    if (vector->type->id == GV_TYPE_NODE) {
        return gv_node_table_id((gv_node)differing_bits(vector->integers, count)) == 0;
    }
    uint32_t bits = 0;
    for (uint32_t i = 0; i < count; i++) {
        bits |= vector->rels[i].table ^ vector->rels[0].table;
    }
    return bits == 0;
}

static uint32_t key_of_row(const gv_vector *vector, uint32_t row) {
    if (vector->type->id == GV_TYPE_NODE && !gv_vector_is_null(vector, row)) {
        return table_key(false, gv_node_table_id(vector->integers[row]));
    }
    gv_value value = gv_vector_get(vector, row);
    return value.kind == GV_NODE           ? table_key(false, gv_node_table_id(value.node))
           : value.kind == GV_RELATIONSHIP ? table_key(true, value.rel.table)
                                           : NO_ENTITY;
}

static gv_status drop_deleted(gv_graph *graph, const gv_view *view, const gv_vector *vector, bool must_exist,
                              uint32_t *keys) {
    for (uint32_t row = 0; row < view->count; row++) {
        gv_value entity = gv_vector_get(vector, row);
        bool exists = true;
        if (entity.kind == GV_NODE) {
            GV_TRY(gv_graph_node_exists(graph, view->context, entity.node, &exists));
        } else if (entity.kind == GV_RELATIONSHIP) {
            GV_TRY(gv_graph_rel_exists(graph, view->context, &entity.rel, &exists));
        }
        if (!exists && must_exist) {
            return gv_fail(view->context, GV_ENTITY_NOT_FOUND, "DeletedEntityAccess",
                           "This %s has been deleted; read what is needed from it before the DELETE",
                           entity.kind == GV_NODE ? "node" : "relationship");
        }
        keys[row] = exists ? keys[row] : NO_ENTITY;
    }
    return GV_OK;
}

/* `entities` has the type NODE or RELATIONSHIP. */
static gv_status add_group(gv_graph *graph, const gv_view *view, const gv_vector *entities,
                           const uint32_t *rows, uint32_t count, gv_entity_groups *groups) {
    const gv_catalog *catalog = gv_graph_catalog(graph);
    gv_entity_group group = {
        .rows = count < view->count ? rows : NULL, .count = count, .is_run = gv_is_run(entities)};
    if (entities->type->id == GV_TYPE_NODE) {
        group.node_table = catalog->nodes.items[gv_node_table_id(entities->integers[0])];
        group.nodes = entities->integers;

    } else {
        group.rel_table = catalog->rels.items[entities->rels[0].table];
        group.rels = entities->rels;
    }
    return gv_push(view->arena, groups, group);
}

gv_status gv_entities_group(gv_graph *graph, const gv_view *view, const gv_vector *vector, bool must_exist,
                            gv_entity_groups *groups) {
    *groups = (gv_entity_groups){0};
    if (!(gv_type_kinds(vector->type) & GV_ENTITY_KINDS) || !graph) {
        return GV_OK;
    }
    uint32_t total = view->count;
    if (!gv_graph_has_deletions(graph) && is_of_one_table(vector, total)) {
        return add_group(graph, view, vector, NULL, total, groups);
    }
    uint32_t *keys = gv_arena_array(view->arena, uint32_t, total);
    uint32_t *rows = gv_arena_array(view->arena, uint32_t, (size_t)total + 1);
    GV_NEED(keys && rows);
    for (uint32_t row = 0; row < total; row++) {
        keys[row] = key_of_row(vector, row);
    }
    if (gv_graph_has_deletions(graph)) {
        GV_TRY(drop_deleted(graph, view, vector, must_exist, keys));
    }
    for (uint32_t first = 0; first < total; first++) {
        uint32_t key = keys[first];
        uint32_t count = 0;
        for (uint32_t row = first; key != NO_ENTITY && row < total; row++) {
            bool same = keys[row] == key;
            keys[row] = same ? NO_ENTITY : keys[row];
            rows[count] = row;
            count += same;
        }
        if (count > 0) {
            gv_vector entities;
            GV_TRY(gv_vector_gather(view->arena, vector, rows, count, &entities));
            GV_TRY(gv_vector_narrow(view->arena, &entities, count));
            GV_TRY(add_group(graph, view, &entities, rows, count, groups));
            rows += count;
        }
    }
    return GV_OK;
}

gv_status gv_entity_group_read(gv_graph *graph, const gv_view *view, const gv_entity_group *group,
                               uint32_t column, gv_vector *result) {
    if (group->is_run && group->rel_table) {
        return gv_graph_read_rel_run(graph, view->context, view->arena, column, group->rels, group->count,
                                     result);
    }
    if (group->is_run) {
        return gv_graph_read_run(graph, view->context, view->arena, column,
                                 (gv_node_run){group->nodes, group->count}, result);
    }
    return group->node_table ? gv_graph_read_nodes(graph, view->context, view->arena, group->node_table->id,
                                                   column, group->nodes, group->count, result)
                             : gv_graph_read_rels(graph, view->context, view->arena, group->rel_table->id,
                                                  column, group->rels, group->count, result);
}

gv_status gv_entity_group_properties(gv_graph *graph, const gv_view *view, const gv_entity_group *group,
                                     gv_value *values) {
    const gv_columns *columns = gv_entity_group_columns(group);
    gv_map_entry *entries = gv_arena_array(view->arena, gv_map_entry, (size_t)columns->count * group->count);
    GV_NEED(entries);
    for (uint32_t i = 0; i < group->count; i++) {
        values[gv_entity_group_row(group, i)] = gv_map_value(entries + (size_t)i * columns->count, 0);
    }
    for (uint32_t column = 0; column < columns->count; column++) {
        gv_vector read;
        gv_string key = gv_string_of(columns->items[column].name);
        GV_TRY(gv_entity_group_read(graph, view, group, column, &read));
        for (uint32_t i = 0; i < group->count; i++) {
            if (!gv_vector_is_null(&read, i)) {
                uint32_t *filled = &values[gv_entity_group_row(group, i)].map.count;
                entries[(size_t)i * columns->count + (*filled)++] =
                    (gv_map_entry){key, gv_vector_get(&read, i)};
            }
        }
    }
    return GV_OK;
}

gv_status gv_entity_group_labels(gv_graph *graph, const gv_view *view, const gv_entity_group *group,
                                 gv_value *values) {
    const gv_node_table *table = group->node_table;
    uint32_t width = table->labels.count;
    bool are_alike = true;
    GV_EACH (label, table->labels) {
        are_alike &= label->on_all_rows;
    }
    uint32_t listed = are_alike ? 1 : group->count;
    gv_value *names = gv_arena_array(view->arena, gv_value, (size_t)width * listed);
    uint8_t *has = gv_arena_allocate(view->arena, group->count);
    GV_NEED(names && has);
    for (uint32_t i = 0; i < listed; i++) {
        values[gv_entity_group_row(group, i)] = gv_list_value(names + (size_t)i * width, 0);
    }
    GV_EACH (label, table->labels) {
        gv_value name = gv_text(gv_string_of(label->name));
        if (!label->on_all_rows) {
            GV_TRY(gv_graph_test_label(graph, view->context, table->id, label->name, group->nodes,
                                       group->count, has));
        }
        for (uint32_t i = 0; i < listed; i++) {
            if (label->on_all_rows || has[i]) {
                names[(size_t)i * width + values[gv_entity_group_row(group, i)].list.count++] = name;
            }
        }
    }
    for (uint32_t i = listed; i < group->count; i++) {
        values[gv_entity_group_row(group, i)] = values[gv_entity_group_row(group, 0)];
    }
    return GV_OK;
}

gv_status gv_entities_to_maps(gv_graph *graph, const gv_view *view, const gv_vector *vector,
                              gv_vector *result) {
    gv_entity_groups groups;
    gv_value *values;
    GV_TRY(gv_entities_group(graph, view, vector, true, &groups));
    GV_NEED(values = gv_vector_values(view->arena, vector, view->count));
    GV_EACH (group, groups) {
        GV_TRY(gv_entity_group_properties(graph, view, group, values));
    }
    return gv_vector_of_values(view->arena, values, view->count, result);
}

static gv_status read_entries(const gv_view *view, const gv_vector *maps, const gv_string *key,
                              gv_vector *result) {
    gv_value *values = gv_arena_array(view->arena, gv_value, view->count);
    GV_NEED(values);
    for (uint32_t row = 0; row < view->count; row++) {
        const gv_value *found = gv_map_find(&maps->values[row].map, key);
        values[row] = found ? *found : gv_null();
    }
    return gv_vector_of_values(view->arena, values, view->count, result);
}

/* The property of whatever is not an entity. Rows with entities give null. */
static gv_status read_members(gv_term *term, gv_view *view, const gv_vector *subject, gv_vector *result) {
    gv_string key = gv_string_of(term->expression->name);
    if (gv_type_kinds(subject->type) == GV_KINDS(GV_MAP)) {
        return read_entries(view, subject, &key, result);
    }
    gv_operand operands[] = {{*subject}, {{gv_type_plain(GV_TYPE_STRING), .strings = &key}, true}};
    if (subject->type->id == GV_TYPE_ANY) {
        gv_value *others = gv_arena_array(view->arena, gv_value, view->count);
        GV_NEED(others);
        for (uint32_t row = 0; row < view->count; row++) {
            others[row] =
                GV_KINDS(subject->values[row].kind) & GV_ENTITY_KINDS ? gv_null() : subject->values[row];
        }
        GV_TRY(gv_vector_of_values(view->arena, others, view->count, &operands[0].vector));
    }
    return gv_term_apply(term, view, gv_function_find("."), operands, GV_COUNT_OF(operands), result);
}

static gv_status read_property(gv_term *term, gv_view *view, gv_vector *result) {
    gv_graph *graph = term->environment->graph;
    gv_vector subject;
    gv_entity_groups groups;
    GV_TRY(gv_term_evaluate(&term->arguments[0], view, &subject));
    GV_TRY(gv_vector_narrow(view->arena, &subject, view->count));
    GV_TRY(gv_entities_group(graph, view, &subject, true, &groups));
    *result = (gv_vector){.type = gv_type_plain(GV_TYPE_NULL)};
    term->unpacks = false;
    if (gv_type_kinds(subject.type) & ~GV_ENTITY_KINDS) {
        GV_TRY(read_members(term, view, &subject, result));
    }
    GV_EACH (group, groups) {
        uint32_t column = gv_columns_find(gv_entity_group_columns(group), term->expression->name);
        if (column != GV_NO_COLUMN && !group->rows) {
            GV_TRY(gv_entity_group_read(graph, view, group, column, result));
            term->unpacks = result->dictionary || gv_type_layout(result->type) <= GV_LAYOUT_FLOAT;
            return GV_OK;
        }
        if (column != GV_NO_COLUMN) {
            gv_vector read;
            GV_TRY(gv_entity_group_read(graph, view, group, column, &read));
            GV_TRY(gv_vector_merge(view->context, view->arena, &read, group->rows, group->count, view->count,
                                   result));
        }
    }
    return gv_vector_finish_merge(view->arena, result, view->count);
}

gv_status gv_term_property(gv_term *term, gv_view *view, gv_vector *result) {
    if (term->arguments[0].expression->kind != GV_EXPRESSION_VARIABLE) {
        return read_property(term, view, result);
    }
    gv_status status = gv_view_recall(view, term->expression, result);
    if (status != GV_STOP) {
        term->unpacks = status == GV_OK && gv_type_layout(result->type) <= GV_LAYOUT_FLOAT;
        return status;
    }
    GV_TRY(read_property(term, view, result));
    gv_view_keep(view, term->expression, result);
    return GV_OK;
}

static gv_status test_label(gv_graph *graph, const gv_view *view, const gv_entity_group *group,
                            const char *name, uint8_t *has) {
    const gv_label *label = group->node_table ? gv_node_table_label(group->node_table, name) : NULL;
    if (label && !label->on_all_rows) {
        return gv_graph_test_label(graph, view->context, group->node_table->id, name, group->nodes,
                                   group->count, has);
    }
    memset(has, group->node_table ? label != NULL : strcmp(group->rel_table->type, name) == 0, group->count);
    return GV_OK;
}

gv_status gv_term_has_label(gv_term *term, gv_view *view, gv_vector *result) {
    gv_vector subject;
    gv_entity_groups groups;
    GV_TRY(gv_term_evaluate(&term->arguments[0], view, &subject));
    GV_TRY(gv_term_check_kinds(view, &subject, GV_ENTITY_KINDS, "InvalidArgumentType", "a label test"));
    GV_TRY(gv_entities_group(term->environment->graph, view, &subject, false, &groups));
    *result = (gv_vector){.type = gv_type_plain(GV_TYPE_BOOLEAN),
                          .bytes = gv_arena_zeroed(view->arena, view->count),
                          .nulls = subject.nulls};
    GV_NEED(result->bytes);
    GV_EACH (group, groups) {
        uint8_t *has = group->rows ? gv_arena_allocate(view->arena, group->count) : result->bytes;
        GV_NEED(has);
        GV_TRY(test_label(term->environment->graph, view, group, term->expression->name, has));
        for (uint32_t i = 0; group->rows && i < group->count; i++) {
            result->bytes[group->rows[i]] = has[i];
        }
    }
    return GV_OK;
}
