/* A page that draws a result or a schema, and needs nothing but itself. Its nodes and relationships go to
 * page.js as JSON in a hidden element, with every value already text, so that no number is rounded. */
#include <inttypes.h>

#include "api/picture/html.h"
#include "api/value.h"
#include "cypher/lookup.h"
#include "format/json/value.h"
#include "value/text.h"

enum {
    TABLE_ROWS = 1000
};

/* The first entries of a node's or a relationship's map. The last has its properties. */
enum {
    ELEMENT_ID,
    ELEMENT_LABELS,
    ELEMENT_START,
    ELEMENT_END,
};

/* Made by cmake/Pictures.cmake. */
extern const unsigned char gv_page_style[], gv_page_script[];

static const char PAGE_START[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<title>Gravel</title>\n<style>\n";

static const char SCHEMA_QUERY[] =
    "CALL show_tables() YIELD name, type, source, target, `count` "
    "CALL { WITH name CALL table_info(name) YIELD name AS property, type AS kind, primary_key "
    "       RETURN collect([property, kind + CASE WHEN primary_key THEN ' PRIMARY KEY' ELSE '' END]) "
    "              AS properties } "
    "RETURN name, type, source, target, `count`, properties";

enum {
    SCHEMA_NAME,
    SCHEMA_TYPE,
    SCHEMA_SOURCE,
    SCHEMA_TARGET,
    SCHEMA_COUNT,
    SCHEMA_PROPERTIES,
    SCHEMA_COLUMNS
};

typedef struct page {
    gv_html html;
    gv_buffer elements; /* JSON objects, each after a comma. */
    gv_arena arena;
    gv_lookup drawn[2]; /* The element ids of nodes, and of relationships. */
    uint64_t room;      /* For more elements. */
} page;

static page page_make(gravel_arena *arena, uint64_t room) {
    gv_memory *memory = arena->arena.memory;
    return (page){gv_html_make(memory), gv_buffer_make(memory), gv_arena_make(memory), .room = room};
}

static void add_string(page *self, const char *before, const gv_value *value) {
    gv_buffer *text = &self->html.scratch;
    text->size = 0;
    gv_value_format(text, value);
    gv_buffer_append_text(&self->elements, before);
    gv_json_format_string(&self->elements, gv_buffer_text(text), text->size);
}

static void add_json(page *self, const char *before, const gv_value *strings) {
    gv_buffer_append_text(&self->elements, before);
    gv_json_format(&self->elements, strings);
}

static gv_status add_element(page *self, const gv_value *element) {
    const gv_map_entry *entries = element->map.entries;
    bool is_relationship = element->role == GV_RELATIONSHIP_MAP;
    gv_lookup *drawn = &self->drawn[is_relationship];
    const gv_string *id = &entries[ELEMENT_ID].value.string;
    gv_arena_mark mark = gv_arena_position(&self->arena);
    const char *key = gv_arena_text(&self->arena, gv_string_data(id), id->length);
    GV_NEED(key);
    if (gv_lookup_find_name(drawn, key) != GV_ABSENT) {
        gv_arena_rewind(&self->arena, mark);
        return GV_OK;
    }
    if (self->room == 0) {
        return GV_STOP;
    }
    self->room--;
    uint32_t *place = gv_lookup_place_name(&self->arena, drawn, key);
    GV_NEED(place);
    *place = 0;
    add_json(self, ",{\"id\":", &entries[ELEMENT_ID].value);
    add_json(self, is_relationship ? ",\"type\":" : ",\"labels\":", &entries[ELEMENT_LABELS].value);
    if (is_relationship) {
        add_json(self, ",\"start\":", &entries[ELEMENT_START].value);
        add_json(self, ",\"end\":", &entries[ELEMENT_END].value);
    }
    gv_buffer_append_text(&self->elements, ",\"properties\":[");
    const gv_map *properties = &entries[element->map.count - 1].value.map;
    for (uint32_t i = 0; i < properties->count; i++) {
        gv_value name = gv_text(properties->entries[i].key);
        add_json(self, i == 0 ? "[" : ",[", &name);
        add_string(self, ",", &properties->entries[i].value);
        gv_buffer_append_byte(&self->elements, ']');
    }
    gv_buffer_append_text(&self->elements, "]}");
    return GV_OK;
}

static gv_status add_elements_in(page *self, const gv_value *value) {
    if (value->kind == GV_MAP && (value->role == GV_NODE_MAP || value->role == GV_RELATIONSHIP_MAP)) {
        return add_element(self, value);
    }
    for (uint32_t i = 0; value->kind == GV_MAP && i < value->map.count; i++) {
        GV_TRY(add_elements_in(self, &value->map.entries[i].value));
    }
    for (uint32_t i = 0; value->kind == GV_LIST && i < value->list.count; i++) {
        GV_TRY(add_elements_in(self, &value->list.items[i]));
    }
    return GV_OK;
}

static gv_status add_rows(page *self, const gravel_result *result) {
    for (uint64_t row = 0; row < gravel_result_row_count(result); row++) {
        for (size_t column = 0; column < gravel_result_column_count(result); column++) {
            gravel_value value = gravel_result_value(result, row, column);
            GV_TRY(add_elements_in(self, gv_value_inside(&value)));
        }
    }
    return GV_OK;
}

static void add_table(page *self, const gv_value *row) {
    if (row[SCHEMA_SOURCE].kind == GV_NULL) {
        add_json(self, ",{\"id\":", &row[SCHEMA_NAME]);
        add_json(self, ",\"labels\":", &(gv_value){GV_LIST, .list = {&row[SCHEMA_NAME], 1}});
    } else {
        add_json(self, ",{\"type\":", &row[SCHEMA_NAME]);
        add_json(self, ",\"start\":", &row[SCHEMA_SOURCE]);
        add_json(self, ",\"end\":", &row[SCHEMA_TARGET]);
    }
    add_string(self, ",\"count\":", &row[SCHEMA_COUNT]);
    add_json(self, ",\"properties\":", &row[SCHEMA_PROPERTIES]);
    gv_buffer_append_byte(&self->elements, '}');
}

/* `status` is GV_STOP if elements were left out. */
static gravel_error *finish(page *self, gv_status status, const gravel_result *result, gravel_arena *arena,
                            const char **text) {
    gv_html *html = &self->html;
    gv_html_markup(html, PAGE_START);
    gv_html_markup(html, (const char *)gv_page_style);
    gv_html_markup(html, "</style>\n");
    if (status == GV_STOP) {
        gv_buffer_printf(&html->text,
                         "<p class=\"warning\">Only the first %" PRIu32
                         " nodes and relationships are drawn. The result has more.</p>\n",
                         self->drawn[false].count + self->drawn[true].count);
        status = GV_OK;
    }
    if (self->elements.size > 0) {
        gv_html_markup(html, "<div id=\"elements\" hidden>[");
        gv_html_text(html, self->elements.data + 1, self->elements.size - 1);
        gv_html_markup(html, "]</div>\n<figure></figure>\n<script>\n");
        gv_html_markup(html, (const char *)gv_page_script);
        gv_html_markup(html, "</script>\n");
    }
    gv_html_table(html, result, TABLE_ROWS);
    gv_html_markup(html, "</html>\n");
    status = status == GV_OK ? gv_buffer_status(&self->elements) : status;
    gv_buffer_free(&self->elements);
    gv_arena_free(&self->arena);
    return gv_html_finish(html, status, arena, text);
}

gravel_error *gravel_result_draw(const gravel_result *result, uint64_t limit, gravel_arena *arena,
                                 const char **html) {
    page self = page_make(arena, limit);
    return finish(&self, add_rows(&self, result), result, arena, html);
}

gravel_error *gravel_connection_draw_schema(gravel_connection *connection, gravel_arena *arena,
                                            const char **html) {
    gravel_result *tables;
    gravel_error *error = gravel_execute(connection, SCHEMA_QUERY, NULL, &tables);
    if (error) {
        return error;
    }
    page self = page_make(arena, 0);
    gravel_value row[SCHEMA_COLUMNS];
    for (uint64_t i = 0; i < gravel_result_row_count(tables); i++) {
        gravel_result_row(tables, i, row);
        add_table(&self, gv_value_inside(row));
    }
    error = finish(&self, GV_OK, tables, arena, html);
    gravel_result_free(tables);
    return error;
}
