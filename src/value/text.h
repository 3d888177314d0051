/* Values as text, and text as values. */
#pragma once

#include "value/type.h"

/* What toString() gives: a string as it is, and lists and maps as literals. */
void gv_value_format(gv_buffer *text, const gv_value *value);
/* As a Cypher literal, for plans, messages and the shell: strings are quoted. */
void gv_value_format_literal(gv_buffer *text, const gv_value *value);

/* The function that makes a value of this kind from its text, such as "date"; NULL if the kind has literals.
 */
const char *gv_kind_constructor(gv_kind kind);

/* A map's key or a field's name, in backticks unless it is a plain word. */
void gv_name_format(gv_buffer *text, const char *name, size_t length);

/* The start of a value's literal, for a message. */
typedef struct gv_excerpt {
    char text[96];
} gv_excerpt;

gv_excerpt gv_value_excerpt(gv_memory *memory, const gv_value *value);
gv_excerpt gv_type_excerpt(gv_memory *memory, const gv_type *type);

/* Copies what was written to `text` into a string that borrows from `arena`, and frees `text`. */
gv_status gv_text_finish(gv_context *context, gv_arena *arena, gv_buffer *text, gv_value *string);
/* Refuses a length above GV_STRING_LIMIT. */
gv_status gv_text_check_length(gv_context *context, uint64_t length);

enum {
    GV_NUMBER_TEXT_SIZE = 48
};

/* These write at most GV_NUMBER_TEXT_SIZE bytes and return how many. A float gets the fewest digits that read
 * back. */
size_t gv_format_integer(char *text, int64_t integer);
size_t gv_format_float(char *text, double real);
size_t gv_format_decimal(char *text, gv_int128 digits, unsigned scale);
size_t gv_format_number(char *text, const gv_value *number);

/* These take the whole text or return false. */
bool gv_parse_integer(const char *text, size_t length, int64_t *integer);
bool gv_parse_float(const char *text, size_t length, double *real);
bool gv_parse_decimal(const char *text, size_t length, gv_value *decimal);
bool gv_parse_boolean(const char *text, size_t length, bool *boolean);
/* An integer if it is written as one and fits, else a decimal if its digits fit, else a float. */
bool gv_parse_number(const char *text, size_t length, gv_value *number);
bool gv_parse_uuid(const char *text, size_t length, gv_value *uuid);

bool gv_is_utf8(const char *text, size_t length);

/* The value of a hexadecimal digit, or -1. */
static inline int gv_hex_digit(char character) {
    char lower = (char)(character | 0x20);
    return character >= '0' && character <= '9' ? character - '0'
           : lower >= 'a' && lower <= 'f'       ? lower - 'a' + 10
                                                : -1;
}

static inline bool gv_is_ascii_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

/* Narrows a text to leave out the ASCII white space at its ends. */
void gv_text_strip(const char **text, size_t *length);

static inline bool gv_is_utf8_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}
