/* The JSON parser, for a caller that has many short texts. It builds values in one pass over the text, with
 * no index or tree between: for rows of a few hundred bytes those cost several times the parse itself. */
#pragma once

#include "format/json/value.h"
#include "format/text/lanes.h"

typedef struct gv_json_parser {
    gv_context *context;
    gv_arena *arena;       /* For the values. */
    gv_arena *stack_arena; /* As long-lived as the parser. */
    bool is_one_line;      /* A line end is no white space. */
    bool skims;            /* Of strings and floats only the kinds are wanted. */
    bool has_line_end;     /* Set when one is passed. */
    const char *next;
    const char *end;
    GV_ARRAY(gv_map_entry) stack; /* The members of all open arrays and objects. */
    uint8_t key_lengths[64];      /* Of the last text's keys, in turn, up to GV_STRING_INLINE. */
} gv_json_parser;

/* Reads the value at `next` and moves past it. GV_PADDING bytes after `end` are readable. It checks neither
 * UTF-8 nor, in the outermost object, for repeated keys. That object and all keys in it last only until the
 * next call, and no longer than the text. */
gv_status gv_json_parse_start(gv_json_parser *parser, gv_value *value);
/* The same for all of a text, whose UTF-8 it does check. */
gv_status gv_json_parse_whole(gv_json_parser *parser, const char *text, size_t length, gv_value *value);
gv_status gv_json_check_keys(gv_context *context, gv_arena *arena, const gv_map *map);

/* Quotes, backslashes and control characters. */
GV_INLINE gv_lanes gv_json_specials(const char *text) {
    gv_lanes bytes = gv_lanes_load(text);
    return (gv_lanes)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
}

/* The first of them from `text` on; `end` or a little later if there is none before that. Sixteen bytes after
 * `end` are readable. */
GV_INLINE const char *gv_json_find_special(const char *text, const char *end) {
    for (; text < end; text += sizeof(gv_lanes)) {
        size_t first = gv_first_lane(gv_json_specials(text));
        if (first < sizeof(gv_lanes)) {
            return text + first;
        }
    }
    return end;
}
