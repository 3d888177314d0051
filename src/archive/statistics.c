/* The file is one JSON object with the lists "nodes" and "relationships". */
#include "archive/statistics.h"

#include <inttypes.h>
#include <math.h>

#include "format/json/value.h"
#include "value/cast.h"

static const char *const side_names[] = {"outgoing", "incoming"};

static void format_name(gv_buffer *text, const char *key, const char *name) {
    gv_buffer_printf(text, "\"%s\": ", key);
    gv_json_format_string(text, name, strlen(name));
    gv_buffer_append_text(text, ", ");
}

/* Bounds of text and bytes are of no use to an estimate, and are the user's data. */
static void format_bound(gv_buffer *text, const char *key, const gv_value *bound) {
    bool is_useful = bound->kind != GV_NULL && bound->kind != GV_STRING && bound->kind != GV_BYTES &&
                     (bound->kind != GV_FLOAT || isfinite(bound->real));
    if (is_useful) {
        gv_buffer_printf(text, ", \"%s\": ", key);
        gv_json_format(text, bound);
    }
}

static void format_columns(gv_buffer *text, const gv_columns *columns) {
    gv_buffer_append_text(text, "\"columns\": [");
    GV_EACH (column, *columns) {
        gv_buffer_append_text(text, column == columns->items ? "{" : ", {");
        format_name(text, "name", column->name);
        gv_buffer_printf(text, "\"distinct\": %" PRIu64, column->distinct);
        format_bound(text, "least", &column->least);
        format_bound(text, "greatest", &column->greatest);
        gv_buffer_append_text(text, "}");
    }
    gv_buffer_append_text(text, "]}");
}

static void format_rels(gv_buffer *text, const gv_catalog *catalog, const gv_rel_table *table) {
    format_name(text, "name", table->type);
    format_name(text, "from", catalog->nodes.items[table->ends[GV_FORWARD]]->name);
    format_name(text, "to", catalog->nodes.items[table->ends[GV_BACKWARD]]->name);
    gv_buffer_printf(text, "\"count\": %" PRIu64 ", \"parallels\": %s, \"loops\": %s, ", table->count,
                     table->may_have_parallels ? "true" : "false", table->may_have_loops ? "true" : "false");
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        const gv_degrees *degrees = &table->degrees[direction];
        gv_buffer_printf(text,
                         "\"%s\": {\"greatest\": %" PRIu32 ", \"nodes\": %" PRIu64 ", \"squares\": %.0f}, ",
                         side_names[direction], degrees->greatest, degrees->nodes, degrees->sum_of_squares);
    }
    format_columns(text, &table->columns);
}

void gv_statistics_format(gv_buffer *text, const gv_catalog *catalog) {
    const char *separator = "";
    gv_buffer_append_text(text, "{\"nodes\": [");
    GV_EACH (table, catalog->nodes) {
        if (*table) {
            gv_buffer_printf(text, "%s\n  {", separator);
            format_name(text, "name", (*table)->name);
            gv_buffer_printf(text, "\"count\": %" PRIu32 ", ", (*table)->count);
            format_columns(text, &(*table)->columns);
            separator = ",";
        }
    }
    separator = "";
    gv_buffer_append_text(text, "],\n \"relationships\": [");
    GV_EACH (table, catalog->rels) {
        if (*table) {
            gv_buffer_printf(text, "%s\n  {", separator);
            format_rels(text, catalog, *table);
            separator = ",";
        }
    }
    gv_buffer_append_text(text, "]}\n");
}

/* Null if it is absent, or if `object` is not one. */
static gv_value field(gv_value object, const char *name) {
    gv_string key = gv_string_of(name);
    const gv_value *value = object.kind == GV_MAP ? gv_map_find(&object.map, &key) : NULL;
    return value ? *value : gv_null();
}

static gv_list items_of(gv_value object, const char *name) {
    gv_value list = field(object, name);
    return list.kind == GV_LIST ? list.list : (gv_list){0};
}

static uint64_t number_of(gv_value object, const char *name, uint64_t otherwise) {
    gv_value number = field(object, name);
    return number.kind == GV_INTEGER && number.integer >= 0 ? (uint64_t)number.integer : otherwise;
}

static bool is_named(gv_value object, const char *key, const char *name) {
    gv_value text = field(object, key);
    gv_string wanted = gv_string_of(name);
    return text.kind == GV_STRING && gv_string_equal(&text.string, &wanted);
}

static bool is_denied(gv_value object, const char *name) {
    gv_value flag = field(object, name);
    return flag.kind == GV_BOOLEAN && !flag.boolean;
}

/* One that does not convert is only an estimate lost. */
static gv_value bound_of(gv_context *context, gv_arena *arena, gv_value given, const gv_type *type) {
    gv_value bound;
    return gv_value_cast(context, arena, &given, type, &bound) == GV_OK ? bound : gv_null();
}

static void apply_columns(gv_context *context, gv_arena *arena, gv_value entry, gv_columns *columns) {
    gv_list given = items_of(entry, "columns");
    GV_EACH (column, *columns) {
        for (const gv_value *each = given.items; each != given.items + given.count; each++) {
            if (is_named(*each, "name", column->name)) {
                column->distinct = number_of(*each, "distinct", 0);
                column->least = bound_of(context, arena, field(*each, "least"), column->type);
                column->greatest = bound_of(context, arena, field(*each, "greatest"), column->type);
            }
        }
    }
}

static void apply_degrees(gv_value entry, gv_rel_table *table) {
    table->may_have_parallels = table->may_have_parallels && !is_denied(entry, "parallels");
    table->may_have_loops = table->may_have_loops && !is_denied(entry, "loops");
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        gv_degrees *degrees = &table->degrees[direction];
        gv_value side = field(entry, side_names[direction]);
        degrees->greatest = (uint32_t)GV_MIN(degrees->greatest, number_of(side, "greatest", UINT32_MAX));
        degrees->nodes = number_of(side, "nodes", degrees->nodes);
        uint64_t squares = number_of(side, "squares", 0);
        degrees->sum_of_squares = squares > 0 ? (double)squares : degrees->sum_of_squares;
    }
}

static bool describes_rels(gv_value entry, const gv_catalog *catalog, const gv_rel_table *table) {
    return is_named(entry, "name", table->type) && number_of(entry, "count", UINT64_MAX) == table->count &&
           is_named(entry, "from", catalog->nodes.items[table->ends[GV_FORWARD]]->name) &&
           is_named(entry, "to", catalog->nodes.items[table->ends[GV_BACKWARD]]->name);
}

static void apply(gv_context *context, gv_arena *arena, gv_value all, gv_catalog *catalog) {
    gv_list nodes = items_of(all, "nodes");
    gv_list rels = items_of(all, "relationships");
    for (uint32_t i = 0; i < nodes.count; i++) {
        GV_EACH (each, catalog->nodes) {
            gv_node_table *table = (gv_node_table *)*each;
            if (is_named(nodes.items[i], "name", table->name) &&
                number_of(nodes.items[i], "count", UINT64_MAX) == table->count) {
                apply_columns(context, arena, nodes.items[i], &table->columns);
            }
        }
    }
    for (uint32_t i = 0; i < rels.count; i++) {
        GV_EACH (each, catalog->rels) {
            gv_rel_table *table = (gv_rel_table *)*each;
            if (describes_rels(rels.items[i], catalog, table)) {
                apply_degrees(rels.items[i], table);
                apply_columns(context, arena, rels.items[i], &table->columns);
            }
        }
    }
}

gv_status gv_statistics_apply(gv_archive_root *root, gv_context *context, gv_arena *arena,
                              gv_catalog *catalog) {
    const char *text;
    size_t size;
    gv_status status = gv_archive_root_load(root, context, arena, GV_STATISTICS_FILE, &text, &size);
    /* Without the permission to list, a store refuses a missing file like a forbidden one. */
    if (gv_failed_with(context, status, "FileNotFound") || gv_failed_with(context, status, "AccessDenied")) {
        return GV_OK;
    }
    GV_TRY(status);
    gv_value all;
    status = gv_json_parse(context, arena, text, size, &all);
    if (status == GV_FAILED) {
        return gv_archive_invalid(root, context, GV_STATISTICS_FILE,
                                  "it is not JSON. Remove it: it is optional");
    }
    GV_TRY(status);
    apply(context, arena, all, catalog);
    return GV_OK;
}
