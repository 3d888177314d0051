/* Entities on their way out of the engine. Wherever they lie in a batch's values, they are gathered and read
 * together. One that has been deleted keeps its identity and its type, and has no labels or properties. */
#include "exec/expression/entity.h"
#include "value/number.h"
#include "value/text.h"

#define CONTAINER_KINDS (GV_KINDS(GV_LIST) | GV_KINDS(GV_MAP))

typedef GV_ARRAY(gv_value *) places;

gv_status gv_entity_element_id(gv_arena *arena, const gv_value *entity, gv_value *id) {
    bool is_node = entity->kind == GV_NODE;
    const uint32_t parts[] = {is_node ? gv_node_table_id(entity->node) : entity->rel.table,
                              is_node ? gv_node_row(entity->node) : entity->rel.source, entity->rel.target,
                              entity->rel.ordinal};
    char text[GV_COUNT_OF(parts) * GV_NUMBER_TEXT_SIZE];
    size_t length = 0;
    for (size_t i = 0; i < (is_node ? 2 : GV_COUNT_OF(parts)); i++) {
        length += gv_format_integer(text + length, parts[i]);
        text[length++] = ':';
    }
    *id = gv_text(gv_string_view(text, length - 1));
    return gv_string_keep(arena, &id->string);
}

bool gv_node_of_id(const gv_value *id, gv_node *node) {
    if (id->kind == GV_NODE) {
        *node = id->node;
        return true;
    }
    if (id->kind != GV_STRING) {
        return gv_is_number(id) && gv_number_to_integer(id, node);
    }
    const char *text = gv_string_data(&id->string);
    const char *colon = memchr(text, ':', id->string.length);
    int64_t table;
    int64_t row;
    if (!colon || !gv_parse_integer(text, (size_t)(colon - text), &table) ||
        !gv_parse_integer(colon + 1, (size_t)(text + id->string.length - colon - 1), &row)) {
        return false;
    }
    *node = gv_node_make((uint32_t)table, (uint32_t)row);
    return true;
}

static bool has_entities(const gv_value *value) {
    if (!(GV_KINDS(value->kind) & CONTAINER_KINDS)) {
        return GV_KINDS(value->kind) & (GV_ENTITY_KINDS | GV_KINDS(GV_PATH));
    }
    bool is_list = value->kind == GV_LIST;
    for (uint32_t i = 0; i < (is_list ? value->list.count : value->map.count); i++) {
        if (has_entities(is_list ? &value->list.items[i] : &value->map.entries[i].value)) {
            return true;
        }
    }
    return false;
}

static gv_status make_record(gv_arena *arena, gv_map_role role, const gv_map_entry *entries, uint32_t count,
                             gv_value *record) {
    *record = gv_map_value(gv_arena_copy(arena, entries, count * sizeof *entries), count);
    record->role = (uint8_t)role;
    GV_NEED(record->map.entries);
    return GV_OK;
}

static gv_status open_path(gv_arena *arena, gv_value *path, places *entities) {
    uint32_t steps = path->list.count / 2;
    gv_value *parts = gv_arena_array(arena, gv_value, path->list.count);
    GV_NEED(parts);
    for (uint32_t i = 0; i < path->list.count; i++) {
        gv_value *part = &parts[i / 2 + (i % 2 ? steps + 1 : 0)];
        *part = path->list.items[i];
        GV_TRY(gv_push(arena, entities, part));
    }
    const gv_map_entry entries[] = {{gv_string_of("nodes"), gv_list_value(parts, steps + 1)},
                                    {gv_string_of("relationships"), gv_list_value(parts + steps + 1, steps)}};
    return make_record(arena, GV_PATH_MAP, entries, GV_COUNT_OF(entries), path);
}

/* Copies the lists and maps that hold entities, and notes where in the copies those are. */
static gv_status open_value(gv_arena *arena, gv_value *value, places *entities) {
    if (!has_entities(value)) {
        return GV_OK;
    }
    if (value->kind == GV_LIST) {
        gv_value *items = gv_arena_copy(arena, value->list.items, value->list.count * sizeof *items);
        GV_NEED(value->list.items = items);
        for (uint32_t i = 0; i < value->list.count; i++) {
            GV_TRY(open_value(arena, &items[i], entities));
        }
        return GV_OK;
    }
    if (value->kind == GV_MAP) {
        gv_map_entry *entries = gv_arena_copy(arena, value->map.entries, value->map.count * sizeof *entries);
        GV_NEED(value->map.entries = entries);
        for (uint32_t i = 0; i < value->map.count; i++) {
            GV_TRY(open_value(arena, &entries[i].value, entities));
        }
        return GV_OK;
    }
    return value->kind == GV_PATH ? open_path(arena, value, entities) : gv_push(arena, entities, value);
}

static gv_status record_node(gv_arena *arena, gv_list labels, gv_map properties, gv_value *node) {
    gv_map_entry entries[] = {
        {gv_string_of("element_id")},
        {gv_string_of("labels"), gv_list_value(labels.items, labels.count)},
        {gv_string_of("properties"), gv_map_value(properties.entries, properties.count)}};
    GV_TRY(gv_entity_element_id(arena, node, &entries[0].value));
    return make_record(arena, GV_NODE_MAP, entries, GV_COUNT_OF(entries), node);
}

static gv_status record_rel(const gv_catalog *catalog, gv_arena *arena, gv_map properties, gv_value *rel) {
    gv_value start = gv_node_value(gv_rel_end(catalog, &rel->rel, GV_FORWARD));
    gv_value end = gv_node_value(gv_rel_end(catalog, &rel->rel, GV_BACKWARD));
    gv_value id;
    GV_TRY(gv_entity_element_id(arena, rel, &id));
    GV_TRY(gv_entity_element_id(arena, &start, &start));
    GV_TRY(gv_entity_element_id(arena, &end, &end));
    const gv_map_entry entries[] = {
        {gv_string_of("element_id"), id},
        {gv_string_of("type"), gv_text(gv_string_of(catalog->rels.items[rel->rel.table]->type))},
        {gv_string_of("start"), start},
        {gv_string_of("end"), end},
        {gv_string_of("properties"), gv_map_value(properties.entries, properties.count)}};
    return make_record(arena, GV_RELATIONSHIP_MAP, entries, GV_COUNT_OF(entries), rel);
}

/* Replaces as many entities as the view has rows. */
static gv_status record_entities(gv_graph *graph, const gv_view *view, gv_value *const *entities) {
    gv_value *values = gv_arena_array(view->arena, gv_value, view->count);
    gv_value *labels = gv_arena_zeros(view->arena, gv_value, view->count);
    gv_value *properties = gv_arena_zeros(view->arena, gv_value, view->count);
    GV_NEED(values && labels && properties);
    for (uint32_t i = 0; i < view->count; i++) {
        values[i] = *entities[i];
    }
    gv_vector vector;
    gv_entity_groups groups;
    GV_TRY(gv_vector_of_values(view->arena, values, view->count, &vector));
    GV_TRY(gv_entities_group(graph, view, &vector, false, &groups));
    GV_EACH (group, groups) {
        GV_TRY(gv_entity_group_properties(graph, view, group, properties));
        GV_TRY(group->node_table ? gv_entity_group_labels(graph, view, group, labels) : GV_OK);
    }
    for (uint32_t i = 0; i < view->count; i++) {
        GV_TRY(entities[i]->kind == GV_NODE
                   ? record_node(view->arena, labels[i].list, properties[i].map, entities[i])
                   : record_rel(gv_graph_catalog(graph), view->arena, properties[i].map, entities[i]));
    }
    return GV_OK;
}

gv_status gv_entities_to_records(gv_graph *graph, const gv_view *view, const gv_vector *vector,
                                 gv_vector *result) {
    *result = *vector;
    if (!(gv_type_kinds(vector->type) & (CONTAINER_KINDS | GV_ENTITY_KINDS | GV_KINDS(GV_PATH)))) {
        return GV_OK;
    }
    places entities = {0};
    gv_value *values = gv_vector_values(view->arena, vector, view->count);
    GV_NEED(values);
    for (uint32_t row = 0; row < view->count; row++) {
        GV_TRY(open_value(view->arena, &values[row], &entities));
    }
    for (uint32_t first = 0; first < entities.count; first += GV_BATCH_ROWS) {
        gv_view part;
        gv_view_of_batch(&part, view->context, view->arena, NULL,
                         GV_MIN(entities.count - first, GV_BATCH_ROWS));
        GV_TRY(record_entities(graph, &part, entities.items + first));
    }
    return entities.count > 0 ? gv_vector_of_values(view->arena, values, view->count, result) : GV_OK;
}
