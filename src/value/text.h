/* Values as text, and text as values. */
#pragma once

#include "value/type.h"

/* What toString() gives: a string as it is, and lists and maps as literals. */
void gv_value_format(gv_buffer *text, const gv_value *value);
/* As a Cypher literal, for plans, messages and the shell: strings are quoted. */
void gv_value_format_literal(gv_buffer *text, const gv_value *value);

enum {
    GV_NUMBER_TEXT_SIZE = 48
};

/* These write at most GV_NUMBER_TEXT_SIZE bytes and return how many. A float gets the fewest digits that read
 * back. */
size_t gv_format_integer(char *text, int64_t integer);
size_t gv_format_float(char *text, double real);
size_t gv_format_decimal(char *text, gv_int128 digits, unsigned scale);

/* These take the whole text or return false. */
bool gv_parse_integer(const char *text, size_t length, int64_t *integer);
bool gv_parse_float(const char *text, size_t length, double *real);
bool gv_parse_decimal(const char *text, size_t length, gv_value *decimal);
bool gv_parse_uuid(const char *text, size_t length, gv_value *uuid);

bool gv_is_utf8(const char *text, size_t length);
