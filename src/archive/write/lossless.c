/* Writing the lossless format. The descriptor names every file and every column in it, so both can be renamed
 * to suit file systems and readers that ignore case. */
#include "archive/lossless.h"

#include <inttypes.h>

#include "archive/write/style.h"

#include "value/serial.h"

static gv_status make_names_unique(gv_arena *arena, gv_series *series) {
    gv_name_table taken = {0};
    GV_EACH (column, series->columns) {
        GV_TRY(gv_name_make_unique(&taken, arena, *column->name ? column->name : "_", &column->name));
    }
    return GV_OK;
}

static gv_status add_node_series(const gv_blueprint *blueprint, gv_drawn_table *table, gv_series_kind kind,
                                 const gv_drawn_columns *columns) {
    gv_arena *arena = blueprint->arena;
    gv_series *series;
    if (columns->count == 0) {
        return GV_OK;
    }
    GV_TRY(gv_table_add_series(
        table, arena, kind,
        gv_arena_printf(arena, "%s_%s", kind == GV_SERIES_NODES ? "nodes" : "labels", table->stem), &series));
    series->is_sharded = blueprint->settings.shard_size > 0;
    return gv_series_add_columns(series, arena, columns);
}

static gv_status draw_nodes(const gv_blueprint *blueprint, gv_drawn_table *table) {
    gv_drawn_columns flags = {0};
    GV_EACH (label, table->labels) {
        GV_TRY(label->on_all_rows
                   ? GV_OK
                   : gv_push(blueprint->arena, &flags, gv_label_column(label->name, label->name)));
    }
    GV_TRY(add_node_series(blueprint, table, GV_SERIES_NODES, &table->columns));
    return add_node_series(blueprint, table, GV_SERIES_LABELS, &flags);
}

static gv_status draw_rels(const gv_blueprint *blueprint, gv_drawn_table *table) {
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        if (blueprint->settings.orderings & (1U << direction)) {
            GV_TRY(gv_table_add_csr(blueprint, table, direction,
                                    gv_arena_printf(blueprint->arena, "_%s%s", table->stem,
                                                    direction == GV_FORWARD ? "" : ".by_dest")));
        }
    }
    return GV_OK;
}

static gv_status draw(gv_blueprint *blueprint, gv_context *context) {
    (void)context;
    gv_arena *arena = blueprint->arena;
    const gv_drawn_table *tables = blueprint->tables.items;
    gv_name_table stems = {0};
    GV_EACH (table, blueprint->tables) {
        const char *name = table->of_rels ? gv_arena_printf(arena, "%s_%s_%s", table->name,
                                                            tables[table->ends[GV_FORWARD]].stem,
                                                            tables[table->ends[GV_BACKWARD]].stem)
                           : *table->name ? table->name
                                          : GV_UNLABELLED_NAME;
        GV_TRY(gv_name_make_step(&stems, arena, name, &table->stem));
        GV_TRY(table->of_rels ? draw_rels(blueprint, table) : draw_nodes(blueprint, table));
        GV_EACH (series, table->series) {
            GV_TRY(make_names_unique(arena, series));
        }
    }
    return GV_OK;
}

static void put_text(gv_buffer *json, const char *before, const char *text) {
    gv_buffer_append_text(json, before);
    gv_name_quote(json, text);
}

static const char *json_boolean(bool boolean) {
    return boolean ? "true" : "false";
}

/* A default is kept as the hexadecimal digits of its serial form, which every value has and which is exact.
 */
static void put_default(gv_buffer *json, const gv_value *value) {
    gv_buffer bytes = gv_buffer_make(json->memory);
    gv_value_write(&bytes, value);
    json->failed |= bytes.failed;
    gv_buffer_append_text(json, ", \"default\": \"");
    for (size_t i = 0; i < bytes.size; i++) {
        gv_buffer_printf(json, "%02x", (uint8_t)bytes.data[i]);
    }
    gv_buffer_append_byte(json, '"');
    gv_buffer_free(&bytes);
}

static void put_column(gv_buffer *json, const gv_drawn_column *column) {
    gv_buffer type = gv_buffer_make(json->memory);
    gv_type_format(&type, column->type);
    put_text(json, "{\"name\": ", column->origin ? column->origin : column->name);
    put_text(json, ", \"type\": ", gv_buffer_text(&type));
    json->failed |= type.failed;
    gv_buffer_free(&type);
    if (column->origin && strcmp(column->origin, column->name) != 0) {
        put_text(json, ", \"stored_as\": ", column->name);
    }
    if (column->default_value.kind != GV_NULL) {
        put_default(json, &column->default_value);
    }
    gv_buffer_append_byte(json, '}');
}

static void put_series(gv_buffer *json, const gv_blueprint *blueprint, const gv_series *series) {
    static const char *const keys[][2] = {[GV_SERIES_NODES] = {"properties"},
                                          [GV_SERIES_LABELS] = {"flags"},
                                          [GV_SERIES_OFFSETS] = {"indptr", "indptr_by_dest"},
                                          [GV_SERIES_ENDS] = {"indices", "indices_by_dest"}};
    gv_buffer_printf(json, ",\n      \"%s\": {\n        \"columns\": [",
                     keys[series->kind][series->direction]);
    GV_EACH (column, series->columns) {
        gv_buffer_append_text(json, column == series->columns.items ? "\n          " : ",\n          ");
        put_column(json, column);
    }
    gv_buffer_append_text(json, "],\n        \"files\": [");
    uint64_t first = 0;
    GV_EACH (chunk, series->chunks) {
        const char *path = gv_chunk_path(blueprint, blueprint->arena, series, chunk);
        json->failed |= !path;
        gv_buffer_append_text(json, chunk == series->chunks.items ? "" : ",");
        put_text(json, "\n          {\"file\": ", path ? path : "");
        gv_buffer_printf(json, ", \"first_row\": %" PRIu64 ", \"rows\": %" PRIu64 "}", first, chunk->rows);
        first += chunk->rows;
    }
    gv_buffer_append_text(json, "]}");
}

static void put_node_fields(gv_buffer *json, const gv_drawn_table *table) {
    const char *separator = "";
    if (table->key) {
        put_text(json, ", \"key\": ", table->key);
    }
    gv_buffer_append_text(json, ", \"labels\": [");
    GV_EACH (label, table->labels) {
        if (label->on_all_rows) {
            put_text(json, separator, label->name);
            separator = ", ";
        }
    }
    gv_buffer_append_byte(json, ']');
}

static void put_tables(gv_buffer *json, const gv_blueprint *blueprint, bool of_rels) {
    const char *separator = "";
    gv_buffer_printf(json, ",\n  \"%s\": [", of_rels ? "relationships" : "nodes");
    GV_EACH (table, blueprint->tables) {
        if (table->of_rels != of_rels) {
            continue;
        }
        gv_buffer_append_text(json, separator);
        separator = ",";
        put_text(json, "\n    {\"name\": ", table->name);
        gv_buffer_printf(json, ", \"count\": %" PRIu64 ", \"declared\": %s", table->count,
                         json_boolean(table->declared));
        if (of_rels) {
            put_text(json, ", \"from\": ", blueprint->tables.items[table->ends[GV_FORWARD]].name);
            put_text(json, ", \"to\": ", blueprint->tables.items[table->ends[GV_BACKWARD]].name);
            gv_buffer_printf(json, ", \"one_target\": %s, \"one_source\": %s",
                             json_boolean(table->at_most_one[GV_FORWARD]),
                             json_boolean(table->at_most_one[GV_BACKWARD]));
        } else {
            put_node_fields(json, table);
        }
        GV_EACH (series, table->series) {
            put_series(json, blueprint, series);
        }
        gv_buffer_append_byte(json, '}');
    }
    gv_buffer_append_byte(json, ']');
}

static void put_rules(gv_buffer *json, const gv_blueprint *blueprint) {
    gv_buffer_append_text(json, ",\n  \"indexes\": [");
    GV_EACH (rule, blueprint->rules) {
        gv_buffer_append_text(json, rule == blueprint->rules.items ? "" : ",");
        put_text(json, "\n    {\"name\": ", rule->name);
        put_text(json, rule->on_relationships ? ", \"type\": " : ", \"label\": ", rule->label);
        gv_buffer_printf(json, ", \"unique\": %s, \"properties\": [", json_boolean(rule->unique));
        for (uint32_t i = 0; i < rule->property_count; i++) {
            put_text(json, i > 0 ? ", " : "", rule->properties[i]);
        }
        gv_buffer_append_text(json, "]}");
    }
    gv_buffer_append_byte(json, ']');
}

static gv_status describe(const gv_blueprint *blueprint, gv_context *context, gv_target *target) {
    gv_buffer json = gv_buffer_make(context->memory);
    gv_buffer_printf(&json, "{\n  \"format\": \"%s\",\n  \"version\": %d", GV_LOSSLESS_FORMAT,
                     GV_LOSSLESS_VERSION);
    put_tables(&json, blueprint, false);
    put_tables(&json, blueprint, true);
    put_rules(&json, blueprint);
    gv_buffer_append_text(&json, "\n}\n");
    return gv_target_put_text(target, context, GV_LOSSLESS_DESCRIPTOR, &json);
}

const gv_style gv_lossless_style = {draw, describe};
