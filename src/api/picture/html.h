/* HTML in which a user's values are never anything but text. */
#pragma once

#include "gravel.h"
#include "value/value.h"

typedef struct gv_html {
    gv_buffer text;
    gv_buffer scratch;
} gv_html;

static inline gv_html gv_html_make(gv_memory *memory) {
    return (gv_html){gv_buffer_make(memory), gv_buffer_make(memory)};
}

static inline void gv_html_markup(gv_html *html, const char *markup) {
    gv_buffer_append_text(&html->text, markup);
}

void gv_html_text(gv_html *html, const char *text, size_t length);
/* The first rows, and a line that says how many there are. */
void gv_html_table(gv_html *html, const gravel_result *result, uint64_t row_limit);
/* Hands over a copy in the arena, unless `status` is a failure, and frees the buffers. */
gravel_error *gv_html_finish(gv_html *html, gv_status status, gravel_arena *arena, const char **text);
