/* A graph as two plain arrays, random writes made both to it and to a store, and the comparison of the two.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "long_tests.h"
#include "storage/definition.h"
#include "storage/store.h"
#include "storage/write.h"

enum {
    LABELS = 3,
    PROPERTIES = 3,
    TYPES = 2,
    MOST_NODES = 60000,
    MOST_RELS = 60000,
    KEY_RANGE = 50,
};

static const char *const label_names[LABELS] = {"A", "B", "C"};
static const char *const property_names[PROPERTIES] = {"indexed", "mixed", "text"};
static const char *const type_names[TYPES] = {"R", "S"};

/* A value is a small code, and 0 is null. */
typedef struct model_node {
    gv_node id;
    bool exists;
    uint8_t labels;
    uint16_t codes[PROPERTIES];
} model_node;

typedef struct model_rel {
    gv_rel id;
    uint32_t ends[2];
    bool exists;
    uint16_t code;
} model_rel;

typedef struct model {
    uint32_t node_count;
    uint32_t rel_count;
    model_node nodes[MOST_NODES];
    model_rel rels[MOST_RELS];
} model;

typedef struct trial {
    gv_context context;
    gv_arena arena; /* On a budget of its own, which never fails. */
    uint64_t random;
    uint32_t batch; /* The most entities in one write. */
    gv_graph *graph;
    model *model;
} trial;

#define assert_ok(context, call)                                                                             \
    do {                                                                                                     \
        gv_status asserted = (call);                                                                         \
        if (asserted != GV_OK) {                                                                             \
            fail_msg("%s: %s", #call, asserted == GV_FAILED ? (context)->error.message : "no memory");       \
        }                                                                                                    \
    } while (0)

static inline uint32_t below(uint64_t *random, uint32_t limit) {
    return (uint32_t)(gv_hash_word(++*random) >> 32) % limit;
}

static inline void model_copy(model *to, const model *from) {
    to->node_count = from->node_count;
    to->rel_count = from->rel_count;
    memcpy(to->nodes, from->nodes, from->node_count * sizeof(model_node));
    memcpy(to->rels, from->rels, from->rel_count * sizeof(model_rel));
}

static inline gv_value value_for(gv_arena *arena, uint32_t property, uint32_t code) {
    enum {
        INTEGER,
        FLOAT,
        TEXT,
        LIST,
        FORMS
    };
    uint32_t form = property == 0 ? INTEGER : property == 1 ? code % FORMS : TEXT;
    if (code == 0) {
        return gv_null();
    }
    if (form == LIST) {
        return gv_list_value(
            gv_arena_copy(arena, (gv_value[]){gv_integer(code), gv_boolean(true)}, 2 * sizeof(gv_value)), 2);
    }
    if (form == TEXT) {
        return gv_text(gv_string_of(
            gv_arena_printf(arena, "%s%u", code % 3 ? "a text too long to be inline " : "", code)));
    }
    return form == FLOAT ? gv_float(code + 0.5) : gv_integer(code);
}

static inline uint16_t *random_vector(trial *run, uint32_t property, uint32_t count, gv_vector *vector) {
    uint16_t *codes = gv_arena_array(&run->arena, uint16_t, count);
    gv_value *values = gv_arena_array(&run->arena, gv_value, count);
    uint32_t step = below(&run->random, 3) == 0 ? 1 : 4; /* Steps of four keep a mixed column to one kind. */
    for (uint32_t i = 0; i < count; i++) {
        codes[i] = (uint16_t)(below(&run->random, KEY_RANGE) * step);
        values[i] = value_for(&run->arena, property, codes[i]);
    }
    assert_int_equal(gv_vector_of_values(&run->arena, values, count, vector), GV_OK);
    return codes;
}

static inline gv_status create_nodes(trial *run, uint32_t count) {
    model *state = run->model;
    count = GV_MIN(count, MOST_NODES - state->node_count);
    uint8_t mask = (uint8_t)below(&run->random, 1 << LABELS);
    const char *labels[LABELS];
    uint32_t label_count = 0;
    gv_vector vectors[PROPERTIES];
    const uint16_t *codes[PROPERTIES];
    for (uint32_t i = 0; i < LABELS; i++) {
        labels[label_count] = label_names[i];
        label_count += (mask >> i) & 1;
    }
    for (uint32_t i = 0; i < PROPERTIES; i++) {
        codes[i] = random_vector(run, i, count, &vectors[i]);
    }
    gv_node *created = gv_arena_array(&run->arena, gv_node, count);
    GV_TRY(gv_graph_create_nodes(run->graph, &run->context, labels, label_count,
                                 &(gv_properties){property_names, vectors, PROPERTIES}, count, created));
    for (uint32_t i = 0; i < count; i++) {
        state->nodes[state->node_count++] =
            (model_node){created[i], true, mask, {codes[0][i], codes[1][i], codes[2][i]}};
    }
    return GV_OK;
}

/* Up to `*count` nodes that exist, with repeats. With `hubs`, many are among the first few. */
static inline uint32_t *pick_nodes(trial *run, uint32_t *count, bool hubs, gv_node **ids) {
    const model *state = run->model;
    uint32_t *picked = gv_arena_array(&run->arena, uint32_t, *count);
    *ids = gv_arena_array(&run->arena, gv_node, *count);
    uint32_t found = 0;
    for (uint32_t i = 0; i < *count && state->node_count > 0; i++) {
        bool hub = hubs && below(&run->random, 2) == 0;
        picked[found] = below(&run->random, hub ? GV_MIN(state->node_count, 2) : state->node_count);
        (*ids)[found] = state->nodes[picked[found]].id;
        found += state->nodes[picked[found]].exists;
    }
    *count = found;
    return picked;
}

static inline uint32_t *pick_rels(trial *run, uint32_t *count, gv_rel **ids) {
    const model *state = run->model;
    uint32_t *picked = gv_arena_array(&run->arena, uint32_t, *count);
    *ids = gv_arena_array(&run->arena, gv_rel, *count);
    uint32_t found = 0;
    for (uint32_t i = 0; i < *count && state->rel_count > 0; i++) {
        picked[found] = below(&run->random, state->rel_count);
        (*ids)[found] = state->rels[picked[found]].id;
        found += state->rels[picked[found]].exists;
    }
    *count = found;
    return picked;
}

static inline gv_status create_rels(trial *run, uint32_t count) {
    model *state = run->model;
    count = GV_MIN(count, MOST_RELS - state->rel_count);
    gv_node *ids[2];
    uint32_t hub_end = below(&run->random, 3);
    const uint32_t *sources = pick_nodes(run, &count, hub_end == GV_FORWARD, &ids[GV_FORWARD]);
    const uint32_t *targets = pick_nodes(run, &count, hub_end == GV_BACKWARD, &ids[GV_BACKWARD]);
    gv_vector vector;
    const uint16_t *codes = random_vector(run, 1, count, &vector);
    gv_rel *created = gv_arena_array(&run->arena, gv_rel, count);
    GV_TRY(gv_graph_create_rels(run->graph, &run->context, type_names[below(&run->random, TYPES)],
                                ids[GV_FORWARD], ids[GV_BACKWARD],
                                &(gv_properties){&property_names[1], &vector, 1}, count, created));
    for (uint32_t i = 0; i < count; i++) {
        state->rels[state->rel_count++] = (model_rel){created[i], {sources[i], targets[i]}, true, codes[i]};
    }
    return GV_OK;
}

static inline gv_status set_node_property(trial *run, uint32_t count) {
    gv_node *ids;
    const uint32_t *picked = pick_nodes(run, &count, false, &ids);
    uint32_t property = below(&run->random, PROPERTIES);
    gv_vector vector;
    const uint16_t *codes = random_vector(run, property, count, &vector);
    for (uint32_t i = 0; i < count; i++) {
        run->model->nodes[picked[i]].codes[property] = codes[i];
    }
    return gv_graph_set_node_property(run->graph, &run->context, ids, count, property_names[property],
                                      &vector);
}

static inline gv_status set_rel_property(trial *run, uint32_t count) {
    gv_rel *ids;
    const uint32_t *picked = pick_rels(run, &count, &ids);
    gv_vector vector;
    const uint16_t *codes = random_vector(run, 1, count, &vector);
    for (uint32_t i = 0; i < count; i++) {
        run->model->rels[picked[i]].code = codes[i];
    }
    return gv_graph_set_rel_property(run->graph, &run->context, ids, count, property_names[1], &vector);
}

static inline gv_status set_label(trial *run, uint32_t count) {
    gv_node *ids;
    const uint32_t *picked = pick_nodes(run, &count, false, &ids);
    uint32_t label = below(&run->random, LABELS);
    uint32_t present = below(&run->random, 2);
    for (uint32_t i = 0; i < count; i++) {
        model_node *node = &run->model->nodes[picked[i]];
        node->labels = (uint8_t)((node->labels & ~(1U << label)) | present << label);
    }
    return gv_graph_set_label(run->graph, &run->context, ids, count, label_names[label], present);
}

static inline gv_status delete_rels(trial *run, uint32_t count) {
    gv_rel *ids;
    const uint32_t *picked = pick_rels(run, &count, &ids);
    for (uint32_t i = 0; i < count; i++) {
        run->model->rels[picked[i]].exists = false;
    }
    return gv_graph_delete_rels(run->graph, &run->context, ids, count);
}

static inline gv_status delete_nodes(trial *run, uint32_t count) {
    model *state = run->model;
    gv_node *ids;
    count = (count + 3) / 4;
    const uint32_t *picked = pick_nodes(run, &count, false, &ids);
    for (uint32_t i = 0; i < count; i++) {
        state->nodes[picked[i]].exists = false;
    }
    for (model_rel *rel = state->rels; rel < state->rels + state->rel_count; rel++) {
        rel->exists = rel->exists && state->nodes[rel->ends[0]].exists && state->nodes[rel->ends[1]].exists;
    }
    return gv_graph_delete_nodes(run->graph, &run->context, ids, count, true);
}

static inline gv_status toggle_index(trial *run, uint32_t count) {
    uint32_t label = count % LABELS;
    gv_definition definition = {.kind = below(&run->random, 4) == 0 ? GV_DROP_INDEX : GV_CREATE_INDEX,
                                .table = label_names[label],
                                .name = label_names[label],
                                .columns = {&(gv_column_definition){property_names[label]}, 1},
                                .conditional = true};
    return gv_graph_define(run->graph, &run->context, &definition);
}

static inline gv_status write_randomly(trial *run) {
    static gv_status (*const writes[])(trial *, uint32_t) = {
        create_nodes,     create_nodes, create_rels, create_rels,  create_rels, set_node_property,
        set_rel_property, set_label,    delete_rels, delete_nodes, toggle_index};
    gv_arena_reset(&run->arena);
    uint32_t count = 1 + below(&run->random, below(&run->random, 3) == 0 ? 2 : run->batch);
    return writes[below(&run->random, GV_COUNT_OF(writes))](run, count);
}

/* The comparison says whether they agree, since after a crash either of two models may be the right one. */

static inline bool holds_code(trial *run, const gv_vector *vector, uint32_t row, uint32_t property,
                              uint32_t code) {
    gv_value stored = vector->type ? gv_vector_get(vector, row) : gv_null();
    gv_value expected = value_for(&run->arena, property, code);
    return stored.kind == expected.kind && gv_value_equivalent(&stored, &expected);
}

static inline bool index_agrees(trial *run, const gv_node_table *table, uint32_t column, uint32_t property,
                                const model_node **nodes, uint32_t count) {
    gv_vector keys;
    const uint16_t *codes = random_vector(run, property, 3, &keys);
    gv_found found;
    assert_ok(&run->context, gv_graph_find_nodes(run->graph, &run->context, &run->arena, table->id, column,
                                                 &keys, 3, &found));
    uint32_t next = 0;
    for (uint32_t key = 0; key < 3; key++) {
        for (uint32_t i = 0; i < count && codes[key] != 0; i++) {
            if (nodes[i]->codes[property] == codes[key]) {
                if (next == found.count || found.keys[next] != key || found.nodes[next] != nodes[i]->id) {
                    return false;
                }
                next++;
            }
        }
    }
    return next == found.count;
}

static inline bool rows_agree(trial *run, const gv_node_table *table, const model_node **nodes,
                              const gv_node *ids, uint32_t count) {
    bool same = true;
    uint8_t *has = gv_arena_allocate(&run->arena, count);
    for (uint32_t label = 0; label < LABELS; label++) {
        const gv_label *listed = gv_node_table_label(table, label_names[label]);
        assert_ok(&run->context, gv_graph_test_label(run->graph, &run->context, table->id, label_names[label],
                                                     ids, count, has));
        for (uint32_t i = 0; i < count; i++) {
            same = same && has[i] == ((nodes[i]->labels >> label) & 1) &&
                   (has[i] ? listed != NULL : !listed || !listed->on_all_rows);
        }
    }
    for (uint32_t property = 0; property < PROPERTIES; property++) {
        uint32_t column = gv_columns_find(&table->columns, property_names[property]);
        gv_vector values = {0};
        if (column != GV_NO_COLUMN) {
            assert_ok(&run->context, gv_graph_read_nodes(run->graph, &run->context, &run->arena, table->id,
                                                         column, ids, count, &values));
            same = same && (!table->columns.items[column].indexed ||
                            index_agrees(run, table, column, property, nodes, count));
        }
        for (uint32_t i = 0; i < count; i++) {
            same = same && holds_code(run, &values, i, property, nodes[i]->codes[property]);
        }
    }
    return same;
}

static inline bool node_table_agrees(trial *run, const model *state, const gv_node_table *table) {
    const model_node **nodes = gv_arena_array(&run->arena, const model_node *, state->node_count);
    gv_node *ids = gv_arena_array(&run->arena, gv_node, table->row_limit);
    uint32_t count = 0;
    for (const model_node *node = state->nodes; node < state->nodes + state->node_count; node++) {
        nodes[count] = node;
        count += node->exists && gv_node_table_id(node->id) == table->id;
    }
    uint32_t scanned = 0;
    for (uint32_t first = 0; first < table->row_limit; first += GV_BATCH_ROWS) {
        uint32_t more;
        assert_ok(&run->context, gv_graph_scan_nodes(run->graph, &run->context, table->id, first,
                                                     GV_BATCH_ROWS, ids + scanned, &more));
        scanned += more;
    }
    bool same = scanned == count && table->count == count;
    for (uint32_t i = 0; same && i < count; i++) {
        same = ids[i] == nodes[i]->id;
    }
    return same && rows_agree(run, table, nodes, ids, count);
}

static inline bool is_listed(const gv_edges *edges, uint32_t neighbour, uint32_t ordinal) {
    for (uint32_t i = 0; i < edges->count; i++) {
        if (edges->neighbours[i] == neighbour && (edges->ordinals ? edges->ordinals[i] : 0) == ordinal) {
            return true;
        }
    }
    return false;
}

static inline bool rel_table_agrees(trial *run, const model *state, const gv_rel_table *table) {
    gv_rel *ids = gv_arena_array(&run->arena, gv_rel, state->rel_count);
    uint16_t *codes = gv_arena_array(&run->arena, uint16_t, state->rel_count);
    const gv_catalog *catalog = gv_graph_catalog(run->graph);
    uint32_t count = 0;
    bool same = true;
    for (const model_rel *rel = state->rels; rel < state->rels + state->rel_count; rel++) {
        if (rel->exists && rel->id.table == table->id) {
            ids[count] = rel->id;
            codes[count++] = rel->code;
            same = same && rel->id.source < catalog->nodes.items[table->ends[GV_FORWARD]]->row_limit &&
                   rel->id.target < catalog->nodes.items[table->ends[GV_BACKWARD]]->row_limit;
        }
    }
    if (!same || table->count != count) {
        return false;
    }
    gv_vector values = {0};
    if (table->columns.count > 0) {
        assert_ok(&run->context, gv_graph_read_rels(run->graph, &run->context, &run->arena, table->id, 0, ids,
                                                    count, &values));
    }
    gv_adjacency backward;
    assert_ok(&run->context,
              gv_graph_adjacency(run->graph, &run->context, table->id, GV_BACKWARD, &backward));
    for (uint32_t i = 0; i < count; i++) {
        gv_edges between;
        gv_edges incoming = {0};
        assert_ok(&run->context, gv_graph_find_rels(run->graph, &run->context, &run->arena, table->id,
                                                    ids[i].source, ids[i].target, &between));
        assert_ok(&run->context, gv_adjacency_edges(&backward, &run->context, ids[i].target, &incoming));
        same = same && holds_code(run, &values, i, 1, codes[i]) &&
               is_listed(&between, ids[i].target, ids[i].ordinal) &&
               (i % 16 != 0 || is_listed(&incoming, ids[i].source, ids[i].ordinal));
    }
    return same;
}

static inline bool graph_agrees(trial *run, const model *state) {
    const gv_catalog *catalog = gv_graph_catalog(run->graph);
    bool same = true;
    for (uint32_t i = 0; i < state->node_count; i++) {
        same = same && gv_node_table_id(state->nodes[i].id) < catalog->nodes.count;
    }
    for (uint32_t i = 0; i < state->rel_count; i++) {
        same = same && state->rels[i].id.table < catalog->rels.count;
    }
    GV_EACH (table, catalog->nodes) {
        gv_arena_reset(&run->arena);
        same = same && node_table_agrees(run, state, *table);
    }
    GV_EACH (table, catalog->rels) {
        gv_arena_reset(&run->arena);
        same = same && rel_table_agrees(run, state, *table);
    }
    return same;
}

static inline bool store_agrees(trial *run, gv_store *store, const model *state) {
    assert_ok(&run->context, gv_store_begin(store, &run->context, false, &run->graph));
    bool same = graph_agrees(run, state);
    gv_graph_rollback(run->graph);
    return same;
}

static inline void trial_start(trial *run, uint64_t seed, uint32_t batch) {
    *run = (trial){.context = {gv_memory_create(0)},
                   .arena = gv_arena_make(gv_memory_create(0)),
                   .random = seed << 32,
                   .batch = batch,
                   .model = calloc(1, sizeof(model))};
}

static inline void trial_end(trial *run) {
    assert_int_equal(gv_memory_used(run->context.memory), 0);
    gv_arena_free(&run->arena);
    gv_memory_release(run->arena.memory);
    gv_memory_release(run->context.memory);
    free(run->model);
}
