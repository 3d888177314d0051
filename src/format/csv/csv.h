/* CSV and TSV as file formats. They differ only in the separator that is written, and preferred when reading.
 */
#pragma once

#include "format/format.h"

extern const gv_format gv_csv_format;
extern const gv_format gv_tsv_format;

gv_status gv_csv_open_source(const gv_format *format, gv_context *context, gv_file *file, gv_options *options,
                             const gv_schema *expected, gv_source **source);
gv_status gv_csv_open_sink(const gv_format *format, gv_context *context, gv_output *output,
                           gv_options *options, const gv_schema *schema, gv_sink **sink);
