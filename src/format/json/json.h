/* JSON and JSON Lines as file formats: a row is an object. Either reads an array of rows, one row a line, or
 * rows one after another; they differ in which is written. */
#pragma once

#include "format/format.h"

extern const gv_format gv_json_array_format;
extern const gv_format gv_json_lines_format;

gv_status gv_json_open_source(const gv_format *format, gv_context *context, gv_file *file,
                              gv_options *options, const gv_schema *expected, gv_source **source);
