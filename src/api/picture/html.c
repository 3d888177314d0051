/* Escaping, and results as tables. */
#include "api/picture/html.h"

#include <inttypes.h>

#include "api/error.h"
#include "api/value.h"
#include "value/number.h"
#include "value/text.h"

void gv_html_text(gv_html *html, const char *text, size_t length) {
    /* A browser would drop a NUL and change a carriage return. */
    static const char *const escapes[UINT8_MAX + 1] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\r'] = "&#13;", ['\0'] = "&#x2400;"};
    for (size_t i = 0; i < length; i++) {
        const char *escape = escapes[(uint8_t)text[i]];
        gv_buffer_append(&html->text, escape ? escape : &text[i], escape ? strlen(escape) : 1);
    }
}

/* A notebook's page is not ours, so the style is inline, and its TeX typesetter is told to keep out. */
static void add_cell(gv_html *html, const gv_value *value) {
    gv_html_markup(html, gv_is_number(value) ? "<td style=\"text-align:right\">"
                         : value->kind == GV_NULL
                             ? "<td style=\"text-align:left;opacity:.5;font-style:italic\">"
                             : "<td style=\"text-align:left;white-space:pre-wrap\">");
    html->scratch.size = 0;
    gv_value_format(&html->scratch, value);
    gv_html_text(html, html->scratch.data, html->scratch.size);
    gv_html_markup(html, "</td>");
}

void gv_html_table(gv_html *html, const gravel_result *result, uint64_t row_limit) {
    size_t columns = gravel_result_column_count(result);
    uint64_t rows = gravel_result_row_count(result);
    gv_html_markup(html, "<table class=\"tex2jax_ignore mathjax_ignore\">\n<thead><tr>");
    for (size_t column = 0; column < columns; column++) {
        const char *name = gravel_result_column_name(result, column);
        gv_html_markup(html, "<th style=\"text-align:left\">");
        gv_html_text(html, name, strlen(name));
        gv_html_markup(html, "</th>");
    }
    gv_html_markup(html, "</tr></thead>\n<tbody>\n");
    for (uint64_t row = 0; row < GV_MIN(rows, row_limit); row++) {
        gv_html_markup(html, "<tr>");
        for (size_t column = 0; column < columns; column++) {
            gravel_value value = gravel_result_value(result, row, column);
            add_cell(html, gv_value_inside(&value));
        }
        gv_html_markup(html, "</tr>\n");
    }
    gv_html_markup(html, "</tbody>\n</table>\n<p>");
    if (rows > row_limit) {
        gv_buffer_printf(&html->text, "The first %" PRIu64 " of ", row_limit);
    }
    gv_buffer_printf(&html->text, "%" PRIu64 " row%s</p>\n", rows, rows == 1 ? "" : "s");
}

gravel_error *gv_html_finish(gv_html *html, gv_status status, gravel_arena *arena, const char **text) {
    bool is_whole = status == GV_OK && !html->text.failed && !html->scratch.failed;
    *text = is_whole ? gv_arena_text(&arena->arena, html->text.data, html->text.size) : NULL;
    gv_buffer_free(&html->text);
    gv_buffer_free(&html->scratch);
    return *text ? NULL : gv_error_no_memory();
}

gravel_error *gravel_result_tabulate(const gravel_result *result, uint64_t row_limit, gravel_arena *arena,
                                     const char **html) {
    gv_html table = gv_html_make(arena->arena.memory);
    gv_html_table(&table, result, row_limit);
    return gv_html_finish(&table, GV_OK, arena, html);
}
