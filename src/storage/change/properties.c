/* Fitting values to columns and columns to values. */
#include "storage/change/properties.h"

#include "storage/change/constraints.h"
#include "storage/native/edges.h"
#include "storage/native/index.h"
#include "value/cast.h"
#include "value/text.h"

#define ENTITY_KINDS (GV_KINDS(GV_NODE) | GV_KINDS(GV_RELATIONSHIP) | GV_KINDS(GV_PATH))

enum {
    FEW_ROWS = 4 * GV_GROUP_ROWS /* A default is written into no more than these in memory, and logged. */
};

static uint32_t count_present(const gv_vector *vector, uint32_t count) {
    uint32_t nulls = 0;
    for (uint32_t i = 0; vector->nulls && i < count; i++) {
        nulls += vector->nulls[i];
    }
    return count - nulls;
}

/* The first kind of those refused that is in the value, or GV_NULL. */
static gv_kind find_refused(const gv_value *value, gv_kinds refused) {
    static const gv_kind kinds_by_role[] = {GV_MAP, GV_NODE, GV_RELATIONSHIP, GV_PATH};
    gv_kind kind = value->kind == GV_MAP ? kinds_by_role[value->role] : value->kind;
    gv_kind found = refused & GV_KINDS(kind) ? kind : GV_NULL;
    for (uint32_t i = 0; value->kind == GV_LIST && found == GV_NULL && i < value->list.count; i++) {
        found = find_refused(&value->list.items[i], refused);
    }
    for (uint32_t i = 0; value->kind == GV_MAP && found == GV_NULL && i < value->map.count; i++) {
        found = find_refused(&value->map.entries[i].value, refused);
    }
    return found;
}

gv_status gv_check_storable(gv_context *context, const char *name, const gv_vector *values, uint32_t count,
                            bool allow_maps) {
    gv_kinds refused = ENTITY_KINDS | (allow_maps ? 0 : GV_KINDS(GV_MAP));
    if (!(gv_type_kinds(values->type) & (refused | GV_KINDS(GV_LIST) | GV_KINDS(GV_MAP)))) {
        return GV_OK;
    }
    for (uint32_t i = 0; i < count; i++) {
        gv_value value = gv_vector_get(values, i);
        if (!gv_value_nests_within(&value, GV_NESTING_LIMIT)) {
            return gv_fail(context, GV_LIMIT_ERROR, "NestingTooDeep",
                           "The value of property '%s' nests more than %d levels deep.", name,
                           GV_NESTING_LIMIT);
        }
        gv_kind kind = find_refused(&value, refused);
        if (kind != GV_NULL) {
            return gv_fail(context, GV_TYPE_ERROR, "InvalidPropertyType",
                           "Property '%s' cannot hold a %s. %s", name, gv_kind_name(kind),
                           kind == GV_MAP
                               ? "Store its entries as properties, or declare a STRUCT or MAP column."
                               : "Store one of its properties, or link to it with a relationship.");
        }
    }
    return GV_OK;
}

void gv_graph_allow_maps(gv_graph *graph) {
    graph->writer->statement.allows_maps = true;
}

/* Converts the values to `*type`, which is widened until it holds them all. */
static gv_status widen_to_fit(gv_arena *arena, const gv_vector *values, uint32_t count, const gv_type **type,
                              gv_vector *fitted) {
    for (uint32_t row = 0; row < count;) {
        if (row == 0) {
            GV_TRY(gv_vector_allocate(arena, *type, count, fitted));
            GV_TRY(values->nulls ? gv_vector_allow_nulls(arena, fitted, count) : GV_OK);
        }
        gv_value value = gv_vector_get(values, row);
        if (gv_vector_put(fitted, row++, &value)) {
            continue;
        }
        const gv_type *wider = gv_type_unite(arena, *type, gv_type_of_value(arena, &value));
        GV_NEED(wider);
        *type =
            !gv_type_equal(wider, *type) && gv_type_holds(wider, &value) ? wider : gv_type_plain(GV_TYPE_ANY);
        row = 0;
    }
    return GV_OK;
}

static gv_status fit_inferred(gv_graph *graph, gv_context *context, gv_table *table, const char *name,
                              uint32_t count, uint32_t *column, gv_vector *values) {
    const gv_type *type =
        gv_type_layout(values->type) == GV_LAYOUT_VALUE ? gv_type_plain(GV_TYPE_NULL) : values->type;
    if (*column != GV_NO_COLUMN) {
        type = gv_table_columns(table)->items[*column].type;
    }
    const gv_type *before = type;
    if (!gv_type_equal(type, values->type)) {
        gv_vector given = *values;
        GV_TRY(widen_to_fit(&graph->writer->scratch, &given, count, &type, values));
    }
    if (*column == GV_NO_COLUMN) {
        *column = table->columns.count;
        return gv_schema_add_column(graph, context, table, name, type, NULL);
    }
    return type == before ? GV_OK : gv_schema_set_type(graph, table, *column, type);
}

static gv_status fit_declared(gv_graph *graph, gv_context *context, const gv_table *table, const char *name,
                              uint32_t count, uint32_t column, gv_vector *values) {
    if (column == GV_NO_COLUMN) {
        return gv_schema_no_such_column(context, table, name);
    }
    uint32_t bad_row;
    gv_status status = gv_vector_cast(context, &graph->writer->scratch, values, count,
                                      gv_table_columns(table)->items[column].type, values, &bad_row);
    if (status == GV_FAILED) {
        gv_error_prefix(context, "%s.%s: ", gv_table_name(table), name);
    }
    return status;
}

/* Leaves the values in the very type of their column, which is made or widened if it may be. */
static gv_status fit(gv_graph *graph, gv_context *context, gv_table *table, const char *name, uint32_t count,
                     uint32_t *column, gv_vector *values) {
    bool declared = gv_table_is_declared(table);
    bool allow_maps = declared || graph->writer->statement.allows_maps || graph->writer->replaying;
    GV_TRY(gv_check_storable(context, name, values, count, allow_maps));
    GV_TRY(declared ? fit_declared(graph, context, table, name, count, *column, values)
                    : fit_inferred(graph, context, table, name, count, column, values));
    values->type = gv_table_columns(table)->items[*column].type;
    return GV_OK;
}

static gv_status repeat_default(const gv_table *table, gv_context *context, gv_arena *arena, uint32_t column,
                                uint32_t count, gv_vector *values) {
    const gv_type *type = gv_table_columns(table)->items[column].type;
    GV_TRY(gv_vector_repeat(arena, &table->columns.items[column].default_value, count, values));
    uint32_t bad_row;
    GV_TRY(gv_vector_cast(context, arena, values, count, type, values, &bad_row));
    values->type = type;
    return GV_OK;
}

static gv_status write_default(gv_writer *writer, gv_context *context, gv_table *table, uint32_t column,
                               const gv_place *places, uint32_t count) {
    gv_vector values;
    GV_TRY(repeat_default(table, context, &writer->scratch, column, count, &values));
    return gv_column_append(&table->columns.items[column].strip, context, writer->heap, places, &values,
                            count);
}

gv_status gv_properties_create(gv_graph *graph, gv_context *context, gv_table *table, const gv_place *places,
                               const gv_properties *properties, uint32_t count) {
    gv_writer *writer = graph->writer;
    for (uint32_t column = 0; column < table->columns.count; column++) {
        if (table->columns.items[column].default_value.kind != GV_NULL) {
            GV_TRY(write_default(writer, context, table, column, places, count));
        }
    }
    for (uint32_t i = 0; properties && i < properties->count; i++) {
        gv_vector values = properties->vectors[i];
        uint32_t present = count_present(&values, count);
        uint32_t column = gv_columns_find(gv_table_columns(table), properties->names[i]);
        /* A null that is given takes the place of a default. */
        bool has_default =
            column != GV_NO_COLUMN && table->columns.items[column].default_value.kind != GV_NULL;
        if (present == 0 && !has_default) {
            continue;
        }
        GV_TRY(fit(graph, context, table, properties->names[i], count, &column, &values));
        gv_strip *strip = &table->columns.items[column].strip;
        uint32_t changes;
        GV_TRY(has_default ? gv_column_overwrite(strip, context, writer->heap, &writer->scratch, places,
                                                 &values, count, &changes)
                           : gv_column_append(strip, context, writer->heap, places, &values, count));
        writer->counters.properties_set += present;
    }
    return GV_OK;
}

gv_status gv_properties_set(gv_graph *graph, gv_context *context, gv_table *table, const gv_place *places,
                            uint32_t count, const char *name, const gv_vector *values, uint32_t *column) {
    gv_writer *writer = graph->writer;
    *column = gv_columns_find(gv_table_columns(table), name);
    if (*column == GV_NO_COLUMN && count_present(values, count) == 0) {
        return GV_OK;
    }
    gv_vector fitted = *values;
    GV_TRY(fit(graph, context, table, name, count, column, &fitted));
    uint32_t changes;
    GV_TRY(gv_column_overwrite(&table->columns.items[*column].strip, context, writer->heap, &writer->scratch,
                               places, &fitted, count, &changes));
    writer->counters.properties_set += changes;
    *column = changes > 0 ? *column : GV_NO_COLUMN;
    return GV_OK;
}

static gv_status store_default(gv_graph *graph, gv_context *context, gv_table *table, uint32_t column,
                               uint32_t group, uint32_t count) {
    gv_arena *arena = &graph->writer->scratch;
    gv_data_file *file;
    GV_TRY(gv_install_file(graph, context, &file));
    gv_vector values;
    GV_TRY(repeat_default(table, context, arena, column, GV_MIN(count, GV_GROUP_ROWS), &values));
    uint32_t segment_count = gv_group_count(count);
    gv_segment *segments = gv_arena_array(arena, gv_segment, segment_count);
    GV_NEED(segments);
    for (uint32_t i = 0; i < segment_count; i++) {
        GV_TRY(gv_segment_write(context, arena, file, &values, gv_group_span(count, i), &segments[i]));
    }
    return gv_column_replace(&table->columns.items[column].strip, graph->writer->heap, group, segments,
                             segment_count);
}

gv_status gv_properties_fill(gv_graph *graph, gv_context *context, gv_table *table, uint32_t column) {
    gv_writer *writer = graph->writer;
    if (table->columns.items[column].default_value.kind == GV_NULL) {
        return GV_OK;
    }
    bool few = (table->of_rels ? table->rel.count : table->node.row_limit) <= FEW_ROWS;
    gv_arena_mark mark = gv_arena_position(&writer->scratch);
    for (uint32_t group = 0; group < gv_root_strip_groups(graph->root, table, column); group++) {
        uint32_t count;
        GV_TRY(gv_table_position_count(table, context, group, &count));
        if (few) {
            const gv_place *places = gv_places_from(&writer->scratch, gv_place_make(group, 0), count);
            GV_NEED(places);
            GV_TRY(write_default(writer, context, table, column, places, count));
        } else if (count > 0) {
            GV_TRY(store_default(graph, context, table, column, group, count));
        }
        gv_arena_rewind(&writer->scratch, mark);
    }
    GV_EACH (index, table->indexes) {
        if (gv_index_covers(index, column)) {
            GV_TRY(gv_index_build(graph, context, table, index));
            GV_TRY(gv_constraints_watch_table(graph, table, false));
        }
    }
    return GV_OK;
}
