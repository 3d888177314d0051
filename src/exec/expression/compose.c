/* Terms that put values together: lists, maps, map projections and paths. */
#include "exec/expression/entity.h"

gv_status gv_term_list(gv_term *term, gv_view *view, gv_vector *result) {
    uint32_t width = term->expression->arguments.count;
    gv_operand *operands;
    GV_TRY(gv_term_operands(term, view, &operands));
    GV_TRY(gv_vector_allocate(view->arena, gv_type_plain(GV_TYPE_LIST), view->count, result));
    gv_value *items = gv_arena_array(view->arena, gv_value, (size_t)width * view->count);
    GV_NEED(items);
    for (uint32_t row = 0; row < view->count; row++, items += width) {
        for (uint32_t i = 0; i < width; i++) {
            items[i] = gv_operand_get(&operands[i], row);
        }
        result->values[row] = gv_list_value(items, width);
    }
    return GV_OK;
}

/* A later value for a key replaces an earlier one. `distinct` says that there is none. */
static void put_entry(gv_map_entry *entries, uint32_t *count, bool distinct, const gv_map_entry *entry) {
    uint32_t index = distinct ? *count : 0;
    while (index < *count && !gv_string_equal(&entries[index].key, &entry->key)) {
        index++;
    }
    entries[index] = *entry;
    *count += index == *count;
}

static gv_status key_strings(const gv_term *term, gv_arena *arena, gv_string **keys) {
    const gv_names *names = &term->expression->keys;
    GV_NEED(*keys = gv_arena_array(arena, gv_string, names->count));
    for (uint32_t i = 0; i < names->count; i++) {
        (*keys)[i] = gv_string_of(names->items[i]);
    }
    return GV_OK;
}

gv_status gv_term_map(gv_term *term, gv_view *view, gv_vector *result) {
    uint32_t width = term->expression->arguments.count;
    gv_operand *operands;
    gv_string *keys;
    GV_TRY(gv_term_operands(term, view, &operands));
    GV_TRY(key_strings(term, view->arena, &keys));
    GV_TRY(gv_vector_allocate(view->arena, gv_type_plain(GV_TYPE_MAP), view->count, result));
    gv_map_entry *entries = gv_arena_array(view->arena, gv_map_entry, (size_t)width * view->count);
    GV_NEED(entries);
    bool distinct = false;
    for (uint32_t row = 0; row < view->count; row++, entries += width) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < width; i++) {
            put_entry(entries, &count, distinct, &(gv_map_entry){keys[i], gv_operand_get(&operands[i], row)});
        }
        distinct = count == width;
        result->values[row] = gv_map_value(entries, count);
    }
    return GV_OK;
}

/* Entries that are named win over those of `all`, wherever they stand. */
static gv_status project_row(gv_arena *arena, const gv_map *all, const gv_string *keys,
                             const gv_operand *values, uint32_t width, uint32_t row, gv_value *map) {
    gv_map_entry *entries = gv_arena_array(arena, gv_map_entry, (size_t)all->count + width);
    GV_NEED(entries);
    uint32_t count = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        put_entry(entries, &count, true, &all->entries[i]);
    }
    for (uint32_t i = 0; i < width; i++) {
        if (keys[i].length > 0) {
            put_entry(entries, &count, false, &(gv_map_entry){keys[i], gv_operand_get(&values[i], row)});
        }
    }
    *map = gv_map_value(entries, count);
    return GV_OK;
}

gv_status gv_term_map_projection(gv_term *term, gv_view *view, gv_vector *result) {
    uint32_t width = term->expression->keys.count;
    gv_vector subject;
    gv_vector all = {0};
    gv_operand *operands;
    gv_string *keys;
    GV_TRY(gv_term_evaluate(&term->arguments[0], view, &subject));
    GV_TRY(gv_term_check_kinds(view, &subject, GV_ENTITY_KINDS | GV_KINDS(GV_MAP), "InvalidArgumentType",
                               "a map projection"));
    GV_TRY(gv_term_operands(term, view, &operands));
    GV_TRY(key_strings(term, view->arena, &keys));
    for (uint32_t i = 0; i < width && !all.type; i++) {
        if (keys[i].length == 0) {
            GV_TRY(gv_entities_to_maps(term->environment->graph, view, &subject, &all));
        }
    }
    gv_value *maps = gv_arena_zeros(view->arena, gv_value, view->count);
    GV_NEED(maps);
    for (uint32_t row = 0; row < view->count; row++) {
        if (!gv_vector_is_null(&subject, row)) {
            GV_TRY(project_row(view->arena, all.type ? &all.values[row].map : &(gv_map){0}, keys,
                               operands + 1, width, row, &maps[row]));
        }
    }
    return gv_vector_of_values(view->arena, maps, view->count, result);
}

/* Appends a relationship and the node at its far end. */
static gv_value *add_step(const gv_catalog *catalog, gv_value *end, const gv_value *rel) {
    gv_node source = gv_rel_end(catalog, &rel->rel, GV_FORWARD);
    end[0] = *rel;
    end[1] = gv_node_value(source == end[-1].node ? gv_rel_end(catalog, &rel->rel, GV_BACKWARD) : source);
    return end + 2;
}

/* Null if any part is, as after an OPTIONAL MATCH that found nothing. */
static gv_status path_of_row(const gv_catalog *catalog, gv_arena *arena, const gv_operand *parts,
                             uint32_t width, uint32_t row, gv_value *path) {
    size_t steps = 0;
    for (uint32_t i = 0; i < width; i++) {
        gv_value part = gv_operand_get(&parts[i], row);
        if (part.kind == GV_NULL) {
            *path = gv_null();
            return GV_OK;
        }
        steps += part.kind == GV_LIST ? part.list.count : i > 0;
    }
    gv_value *items = gv_arena_array(arena, gv_value, 2 * steps + 1);
    GV_NEED(items);
    items[0] = gv_operand_get(&parts[0], row);
    gv_value *end = items + 1;
    for (uint32_t i = 1; i < width; i++) {
        gv_value part = gv_operand_get(&parts[i], row);
        gv_list rels = part.kind == GV_LIST ? part.list : (gv_list){&part, 1};
        for (uint32_t j = 0; j < rels.count; j++) {
            end = add_step(catalog, end, &rels.items[j]);
        }
    }
    *path = (gv_value){.kind = GV_PATH, .list = {items, (uint32_t)(end - items)}};
    return GV_OK;
}

gv_status gv_term_path(gv_term *term, gv_view *view, gv_vector *result) {
    const gv_catalog *catalog = gv_graph_catalog(term->environment->graph);
    gv_operand *parts;
    gv_value *paths = gv_arena_array(view->arena, gv_value, view->count);
    GV_NEED(paths);
    GV_TRY(gv_term_operands(term, view, &parts));
    for (uint32_t row = 0; row < view->count; row++) {
        GV_TRY(path_of_row(catalog, view->arena, parts, term->expression->arguments.count, row, &paths[row]));
    }
    return gv_vector_of_values(view->arena, paths, view->count, result);
}
