/* Turns maps, a row at a time, into the columns that the store takes. */
#include "exec/update/update.h"

static bool is_named(const gv_property_column *column, const gv_string *key) {
    return strncmp(column->name, gv_string_data(key), key->length) == 0 && column->name[key->length] == '\0';
}

gv_status gv_property_columns_put(gv_worker *worker, gv_property_columns *columns, uint32_t row,
                                  const gv_string *key, uint32_t likely, gv_value value) {
    if (memchr(gv_string_data(key), '\0', key->length)) {
        return gv_fail(worker->context, GV_ARGUMENT_ERROR, "InvalidArgumentValue",
                       "A property's name cannot hold a NUL character");
    }
    uint32_t index = likely < columns->count && is_named(&columns->items[likely], key) ? likely : 0;
    while (index < columns->count && !is_named(&columns->items[index], key)) {
        index++;
    }
    if (index == columns->count) {
        const char *name = gv_arena_text(worker->scratch, gv_string_data(key), key->length);
        GV_NEED(name);
        GV_TRY(gv_push(worker->scratch, columns, (gv_property_column){name}));
    }
    GV_TRY(gv_push(worker->scratch, &columns->items[index].rows, row));
    return gv_push(worker->scratch, &columns->items[index].values, value);
}

gv_status gv_property_columns_add(gv_worker *worker, gv_property_columns *columns, uint32_t row,
                                  const gv_value *map) {
    if (map->kind != GV_MAP && map->kind != GV_NULL) {
        return gv_fail(worker->context, GV_TYPE_ERROR, "InvalidArgumentType",
                       "Properties must be given as a map, not as %s", gv_kind_name(map->kind));
    }
    for (uint32_t i = 0; map->kind == GV_MAP && i < map->map.count; i++) {
        GV_TRY(gv_property_columns_put(worker, columns, row, &map->map.entries[i].key, i,
                                       map->map.entries[i].value));
    }
    return GV_OK;
}

gv_status gv_property_map_open(gv_worker *worker, const gv_expression *expression, gv_property_map *map) {
    *map = (gv_property_map){expression};
    if (!expression) {
        return GV_OK;
    }
    bool is_spelt_out = expression->kind == GV_EXPRESSION_MAP;
    uint32_t count = is_spelt_out ? expression->arguments.count : 1;
    map->evaluators = gv_arena_array(&worker->state, gv_evaluator *, count);
    GV_NEED(map->evaluators);
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_worker_evaluator(worker, is_spelt_out ? expression->arguments.items[i] : expression,
                                   &map->evaluators[i]));
    }
    return GV_OK;
}

static gv_status spread_maps(gv_worker *worker, const gv_vector *maps, uint32_t count,
                             gv_properties *properties) {
    gv_property_columns columns = {0};
    for (uint32_t row = 0; row < count; row++) {
        gv_value map = gv_vector_get(maps, row);
        GV_TRY(gv_property_columns_add(worker, &columns, row, &map));
    }
    const char **names = gv_arena_array(worker->scratch, const char *, columns.count);
    gv_vector *vectors = gv_arena_array(worker->scratch, gv_vector, columns.count);
    GV_NEED(names && vectors);
    for (uint32_t i = 0; i < columns.count; i++) {
        const gv_property_column *column = &columns.items[i];
        gv_value *values = gv_arena_zeros(worker->scratch, gv_value, count);
        GV_NEED(values);
        for (uint32_t j = 0; j < column->rows.count; j++) {
            values[column->rows.items[j]] = column->values.items[j];
        }
        names[i] = column->name;
        GV_TRY(gv_vector_of_values(worker->scratch, values, count, &vectors[i]));
    }
    *properties = (gv_properties){names, vectors, columns.count};
    return GV_OK;
}

gv_status gv_property_map_evaluate(gv_worker *worker, const gv_property_map *map, const gv_batch *batch,
                                   gv_properties *properties) {
    *properties = (gv_properties){0};
    if (!map->expression) {
        return GV_OK;
    }
    bool is_spelt_out = map->expression->kind == GV_EXPRESSION_MAP;
    uint32_t count = is_spelt_out ? map->expression->arguments.count : 1;
    gv_vector *vectors = gv_arena_array(worker->scratch, gv_vector, count);
    GV_NEED(vectors);
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_evaluate(map->evaluators[i], worker->context, worker->scratch, batch, &vectors[i]));
    }
    if (!is_spelt_out) {
        return spread_maps(worker, vectors, batch->count, properties);
    }
    *properties = (gv_properties){map->expression->keys.items, vectors, count};
    return GV_OK;
}
