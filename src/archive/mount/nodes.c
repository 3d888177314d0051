/* Where rows and numbers may differ, the first read joins the mapping to the keys and keeps the permutation
 * both ways, unless it turns out to change nothing. */
#include "archive/mount/nodes.h"

#include "storage/native/column.h"

enum {
    MAPPED_NUMBER,
    MAPPED_KEY
};

/* Both are NULL where every number is its row. */
typedef struct numbering {
    uint32_t *rows;    /* In the files, by number. */
    uint32_t *numbers; /* By row. */
} numbering;

static const numbering identity;

/* False if the number is out of range, or either has been given before. */
static bool assign(const numbering *made, uint32_t row, int64_t number, uint64_t limit) {
    if ((uint64_t)number >= limit || made->rows[number] != GV_NO_ROW || made->numbers[row] != GV_NO_ROW) {
        return false;
    }
    made->rows[number] = row;
    made->numbers[row] = (uint32_t)number;
    return true;
}

/* The rows of the files that have the mapping's keys from `first` on; GV_NO_ROW for one that none has. */
static gv_status find_mapped(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena, uint32_t first,
                             uint32_t count, uint32_t *rows) {
    gv_vector wanted;
    gv_vector stored;
    GV_TRY(gv_lazy_column_read(&nodes->mapping.items[MAPPED_KEY], context, arena, first, count, &wanted));
    GV_TRY(gv_lazy_column_read(nodes->keys.column, context, arena, first, count, &stored));
    bool are_in_place = true;
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = gv_keys_are_equal(&wanted, i, &stored, i) ? first + i : GV_NO_ROW;
        are_in_place = are_in_place && rows[i] != GV_NO_ROW;
    }
    gv_candidates matches = {0};
    GV_TRY(are_in_place ? GV_OK : gv_lazy_keys_find(&nodes->keys, context, arena, &wanted, count, &matches));
    GV_EACH (match, matches) {
        rows[match->key] = match->row;
    }
    return GV_OK;
}

static gv_status number_by_mapping(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena,
                                   uint32_t first, uint32_t count, const numbering *made) {
    gv_lazy_column *column = &nodes->mapping.items[MAPPED_NUMBER];
    uint32_t *rows = gv_arena_array(arena, uint32_t, count);
    GV_NEED(rows);
    gv_vector numbers;
    GV_TRY(gv_lazy_column_read(column, context, arena, first, count, &numbers));
    GV_TRY(find_mapped(nodes, context, arena, first, count, rows));
    for (uint32_t i = 0; i < count; i++) {
        if (rows[i] == GV_NO_ROW) {
            return gv_lazy_column_invalid(&nodes->mapping.items[MAPPED_KEY], context, first + i,
                                          "is the key of no node");
        }
        if (gv_vector_is_null(&numbers, i) || !assign(made, rows[i], numbers.integers[i], column->rows)) {
            return gv_lazy_column_invalid(column, context, first + i,
                                          "is out of range, or it or its key repeats");
        }
    }
    return GV_OK;
}

/* GV_STOP if the keys are not numbers. */
static gv_status number_by_key(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena, uint32_t first,
                               uint32_t count, const numbering *made) {
    gv_vector keys;
    GV_TRY(gv_lazy_column_read(nodes->keys.column, context, arena, first, count, &keys));
    for (uint32_t i = 0; i < count; i++) {
        gv_value key = gv_vector_get(&keys, i);
        if (key.kind != GV_INTEGER || !assign(made, first + i, key.integer, nodes->description->count)) {
            return GV_STOP;
        }
    }
    return GV_OK;
}

/* GV_STOP if every number is its row. */
static gv_status number_all(gv_mounted_nodes *nodes, gv_context *context, const numbering *made) {
    uint32_t count = (uint32_t)nodes->description->count;
    uint32_t numbered = (uint32_t)gv_mounted_nodes_numbered(nodes);
    bool has_mapping = nodes->description->numbering == GV_BY_MAPPING;
    memset(made->rows, UINT8_MAX, 2 * sizeof(uint32_t) * count);
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status = GV_OK;
    for (uint32_t first = 0; status == GV_OK && first < numbered; first += GV_GROUP_ROWS) {
        gv_arena_reset(&arena);
        status = (has_mapping ? number_by_mapping : number_by_key)(
            nodes, context, &arena, first, GV_MIN(numbered - first, GV_GROUP_ROWS), made);
    }
    gv_arena_free(&arena);
    GV_TRY(status);
    bool is_identity = true;
    for (uint32_t row = 0; row < count; row++) {
        numbered += assign(made, row, numbered, count);
        is_identity = is_identity && made->numbers[row] == row;
    }
    return is_identity ? GV_STOP : GV_OK;
}

static gv_status fill_numbering(void *owner, gv_context *context, uint32_t first, uint32_t end) {
    (void)end;
    gv_mounted_nodes *nodes = owner;
    uint64_t count = nodes->description->count;
    numbering *made = gv_allocate(context->memory, sizeof *made + 2 * count * sizeof(uint32_t));
    GV_NEED(made);
    made->rows = (uint32_t *)(made + 1);
    made->numbers = made->rows + count;
    gv_status status = number_all(nodes, context, made);
    if (status != GV_OK) {
        gv_free(made);
    }
    GV_TRY(status == GV_STOP ? GV_OK : status);
    gv_lazy_put(&nodes->numbering, first, status == GV_OK ? made : &identity);
    return GV_OK;
}

static inline gv_status numbering_of(gv_mounted_nodes *nodes, gv_context *context, const numbering **found) {
    GV_TRY(gv_lazy_need(&nodes->numbering, context, 0));
    *found = gv_lazy_peek(&nodes->numbering, 0);
    return GV_OK;
}

gv_status gv_mounted_nodes_init(gv_mounted_nodes *nodes, gv_archive_cache *cache,
                                const gv_archive_nodes *description) {
    static const gv_lazy_class class = {fill_numbering};
    nodes->description = description;
    nodes->key_column = GV_NO_COLUMN;
    GV_TRY(gv_lazy_columns_init(&nodes->properties, cache, description->properties.items,
                                description->properties.count, description->count));
    GV_TRY(gv_lazy_columns_init(&nodes->flags, cache, &description->flags, 1, 0));
    GV_TRY(gv_lazy_columns_init(&nodes->mapping, cache, &description->mapping, 1, 0));
    for (uint32_t i = 0; description->key && i < nodes->properties.count; i++) {
        if (strcmp(nodes->properties.items[i].name, description->key) == 0) {
            nodes->key_column = i;
            GV_TRY(gv_lazy_keys_init(&nodes->keys, &nodes->properties.items[i]));
        }
    }
    GV_TRY(gv_lazy_init(&nodes->numbering, cache, &class, nodes, 1));
    if (description->numbering != GV_BY_MAPPING && description->numbering != GV_BY_KEY_OR_ROW) {
        gv_lazy_put(&nodes->numbering, 0, &identity);
    }
    return GV_OK;
}

void gv_mounted_nodes_close(gv_mounted_nodes *nodes) {
    const numbering *made = nodes->numbering.count > 0 ? gv_lazy_peek(&nodes->numbering, 0) : NULL;
    gv_free(made == &identity ? NULL : (void *)made);
    gv_lazy_keys_close(&nodes->keys);
    gv_lazy_columns_close(&nodes->properties);
    gv_lazy_columns_close(&nodes->flags);
    gv_lazy_columns_close(&nodes->mapping);
}

gv_status gv_mounted_nodes_read(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena,
                                gv_lazy_column *column, const gv_node *ids, uint32_t count,
                                gv_vector *result) {
    const numbering *order;
    GV_TRY(numbering_of(nodes, context, &order));
    if (!order->rows) {
        return gv_lazy_column_gather(column, context, arena, (const uint64_t *)ids, UINT32_MAX, count,
                                     result);
    }
    uint64_t *rows = gv_arena_array(arena, uint64_t, count);
    GV_NEED(rows);
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = order->rows[gv_node_row(ids[i])];
    }
    return gv_lazy_column_gather(column, context, arena, rows, UINT32_MAX, count, result);
}

gv_status gv_mounted_nodes_fetch(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena,
                                 gv_lazy_column *column, uint32_t first, uint32_t count, gv_vector *result) {
    const numbering *order;
    GV_TRY(numbering_of(nodes, context, &order));
    if (!order->rows) {
        return gv_lazy_column_fetch(column, context, arena, first, count, result);
    }
    const gv_node *ids = gv_nodes_of_rows(arena, 0, NULL, first, count);
    GV_NEED(ids);
    GV_TRY(gv_mounted_nodes_read(nodes, context, arena, column, ids, count, result));
    return gv_vector_widen(context, arena, result, count, column->type, result);
}

gv_status gv_mounted_nodes_may_match(gv_mounted_nodes *nodes, gv_context *context, uint32_t group,
                                     const gv_bound *bound, bool *may_match) {
    gv_lazy_column *column = &nodes->properties.items[bound->column];
    const numbering *order;
    GV_TRY(numbering_of(nodes, context, &order));
    *may_match = group < column->blocks.count;
    return order->rows || !*may_match ? GV_OK
                                      : gv_lazy_column_may_match(column, context, group, bound, may_match);
}

gv_status gv_mounted_nodes_segment(gv_mounted_nodes *nodes, gv_context *context, uint32_t column,
                                   uint32_t group, const gv_segment **segment) {
    const numbering *order;
    GV_TRY(numbering_of(nodes, context, &order));
    gv_lazy_slots *blocks = &nodes->properties.items[column].blocks;
    if (order->rows || group >= blocks->count) {
        return GV_STOP;
    }
    GV_TRY(gv_lazy_need(blocks, context, group));
    *segment = gv_lazy_peek(blocks, group);
    return GV_OK;
}

gv_status gv_mounted_nodes_find(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena, uint32_t table,
                                const gv_vector *keys, uint32_t count, gv_found *found) {
    const numbering *order;
    gv_candidates matches;
    GV_TRY(numbering_of(nodes, context, &order));
    GV_TRY(gv_lazy_keys_find(&nodes->keys, context, arena, keys, count, &matches));
    *found = (gv_found){gv_arena_array(arena, uint32_t, matches.count),
                        gv_arena_array(arena, gv_node, matches.count), matches.count};
    GV_NEED(found->keys && found->nodes);
    for (uint32_t i = 0; i < matches.count; i++) {
        uint32_t row = matches.items[i].row;
        found->keys[i] = matches.items[i].key;
        found->nodes[i] = gv_node_make(table, order->numbers ? order->numbers[row] : row);
    }
    return GV_OK;
}
