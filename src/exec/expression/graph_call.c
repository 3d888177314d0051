/* The functions that need the graph: id(), labels(), type(), properties() and the like. */
#include "cypher/lookup.h"
#include "exec/expression/entity.h"
#include "storage/segment/bits.h"

enum {
    WIDTH_BITS = 4,
    PACKED_BITS = 63 - 2 * WIDTH_BITS,
    PART_BITS = 32
};

/* A relationship's identity has 128 bits, most of them zeros. The widths of its table and its ordinal go
 * first, then those two, and the endpoints share the rest. What does not fit so becomes a decimal, above
 * every integer. */
static gv_value rel_id(const gv_rel *rel) {
    unsigned table_bits = gv_bits_width(rel->table);
    unsigned ordinal_bits = gv_bits_width(rel->ordinal);
    if ((table_bits | ordinal_bits) >> WIDTH_BITS == 0) {
        unsigned end_bits = (PACKED_BITS - table_bits - ordinal_bits) / 2;
        if (gv_bits_width(rel->source | rel->target) <= end_bits) {
            uint64_t parts = (((uint64_t)rel->table << end_bits | rel->source) << end_bits | rel->target)
                                 << ordinal_bits |
                             rel->ordinal;
            return gv_integer(
                (int64_t)((uint64_t)(table_bits << WIDTH_BITS | ordinal_bits) << PACKED_BITS | parts));
        }
    }
    gv_int128 high = ((gv_int128)rel->table + 1) << PART_BITS | rel->source;
    return gv_decimal((high << PART_BITS | rel->target) << PART_BITS | rel->ordinal, 0);
}

static gv_status keys_of(gv_arena *arena, gv_value *value) {
    gv_value *keys = gv_arena_array(arena, gv_value, value->map.count);
    GV_NEED(keys);
    for (uint32_t i = 0; i < value->map.count; i++) {
        keys[i] = gv_text(value->map.entries[i].key);
    }
    *value = gv_list_value(keys, value->map.count);
    return GV_OK;
}

/* For the functions that need at most the catalog, and so also work on what has been deleted. */
static gv_status replace_value(const gv_term *term, gv_arena *arena, gv_value *value) {
    gv_graph_function function = term->expression->graph_function;
    switch (function) {
    case GV_GRAPH_ID:
        *value = value->kind == GV_NODE ? gv_integer(value->node) : rel_id(&value->rel);
        return GV_OK;
    case GV_GRAPH_ELEMENT_ID:
        return gv_entity_element_id(arena, value, value);
    case GV_GRAPH_KEYS:
        return keys_of(arena, value);
    case GV_GRAPH_TYPE:
        *value = gv_text(
            gv_string_of(gv_graph_catalog(term->environment->graph)->rels.items[value->rel.table]->type));
        return GV_OK;
    default:
        *value = gv_node_value(gv_rel_end(gv_graph_catalog(term->environment->graph), &value->rel,
                                          function == GV_GRAPH_START_NODE ? GV_FORWARD : GV_BACKWARD));
        return GV_OK;
    }
}

static gv_status replace_values(const gv_term *term, const gv_view *view, const gv_vector *argument,
                                gv_value *values) {
    if (term->expression->graph_function == GV_GRAPH_LABELS) {
        gv_entity_groups groups;
        GV_TRY(gv_entities_group(term->environment->graph, view, argument, true, &groups));
        GV_EACH (group, groups) {
            GV_TRY(gv_entity_group_labels(term->environment->graph, view, group, values));
        }
        return GV_OK;
    }
    for (uint32_t row = 0; row < view->count; row++) {
        if (values[row].kind != GV_NULL) {
            GV_TRY(replace_value(term, view->arena, &values[row]));
        }
    }
    return GV_OK;
}

/* The catalog's relationship types as a dictionary, which grouping and comparison take quickly. */
typedef struct type_names {
    gv_dictionary dictionary;
    uint32_t table_count;
    uint32_t codes[]; /* By table. */
} type_names;

static gv_status list_type_names(gv_term *term, const gv_catalog *catalog) {
    uint32_t tables = catalog->rels.count;
    type_names *names = gv_arena_zeroed(term->arena, sizeof *names + tables * sizeof(uint32_t));
    gv_string *entries = gv_arena_array(term->arena, gv_string, tables);
    GV_NEED(names && entries);
    gv_lookup known = {0};
    for (uint32_t id = 0; id < tables; id++) {
        const char *type = catalog->rels.items[id] ? catalog->rels.items[id]->type : "";
        uint32_t *code = gv_lookup_place_name(term->arena, &known, type);
        GV_NEED(code);
        *code = *code == GV_ABSENT ? known.count - 1 : *code;
        entries[*code] = gv_string_of(type);
        GV_TRY(gv_string_keep(term->arena, &entries[*code]));
        names->codes[id] = *code;
    }
    names->dictionary = (gv_dictionary){gv_dictionary_id(), entries, known.count};
    names->table_count = tables;
    term->cache = names;
    return GV_OK;
}

static gv_status types_of(gv_term *term, const gv_view *view, const gv_rel *rels, gv_vector *result) {
    const gv_catalog *catalog = gv_graph_catalog(term->environment->graph);
    const type_names *names = term->cache;
    GV_TRY(names && names->table_count == catalog->rels.count ? GV_OK : list_type_names(term, catalog));
    names = term->cache;
    uint32_t *codes = gv_arena_array(view->arena, uint32_t, view->count);
    GV_NEED(codes);
    for (uint32_t row = 0; row < view->count; row++) {
        codes[row] = names->codes[rels[row].table];
    }
    return gv_term_decode(view, &names->dictionary, codes, result);
}

gv_status gv_term_graph_call(gv_term *term, gv_view *view, gv_vector *result) {
    static const struct {
        const char *name;
        gv_kinds takes;
    } signatures[] = {
        [GV_GRAPH_ID] = {"id()", GV_ENTITY_KINDS},
        [GV_GRAPH_ELEMENT_ID] = {"elementId()", GV_ENTITY_KINDS},
        [GV_GRAPH_LABELS] = {"labels()", GV_KINDS(GV_NODE)},
        [GV_GRAPH_TYPE] = {"type()", GV_KINDS(GV_RELATIONSHIP)},
        [GV_GRAPH_KEYS] = {"keys()", GV_ENTITY_KINDS | GV_KINDS(GV_MAP)},
        [GV_GRAPH_PROPERTIES] = {"properties()", GV_ENTITY_KINDS | GV_KINDS(GV_MAP)},
        [GV_GRAPH_START_NODE] = {"startNode()", GV_KINDS(GV_RELATIONSHIP)},
        [GV_GRAPH_END_NODE] = {"endNode()", GV_KINDS(GV_RELATIONSHIP)},
    };
    gv_graph_function function = term->expression->graph_function;
    gv_vector argument;
    GV_TRY(gv_term_evaluate(&term->arguments[0], view, &argument));
    if (function == GV_GRAPH_RECORD) {
        return gv_entities_to_records(term->environment->graph, view, &argument, result);
    }
    GV_TRY(gv_term_check_kinds(view, &argument, signatures[function].takes, "InvalidArgumentValue",
                               signatures[function].name));
    if (function == GV_GRAPH_ID && argument.type->id == GV_TYPE_NODE) {
        *result = argument;
        result->type = gv_type_plain(GV_TYPE_INT64);
        return GV_OK;
    }
    if (function == GV_GRAPH_TYPE && argument.type->id == GV_TYPE_RELATIONSHIP && !argument.nulls &&
        view->count >= gv_graph_catalog(term->environment->graph)->rels.count) {
        return types_of(term, view, argument.rels, result);
    }
    if (function == GV_GRAPH_PROPERTIES) {
        return gv_entities_to_maps(term->environment->graph, view, &argument, result);
    }
    if (function == GV_GRAPH_KEYS) {
        GV_TRY(gv_entities_to_maps(term->environment->graph, view, &argument, &argument));
    }
    gv_value *values = gv_vector_values(view->arena, &argument, view->count);
    GV_NEED(values);
    GV_TRY(replace_values(term, view, &argument, values));
    return gv_vector_of_values(view->arena, values, view->count, result);
}
