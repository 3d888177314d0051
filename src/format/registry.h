/* The file formats there are: the built-in ones, and those that a program has added. Thread-safe. */
#pragma once

#include "format/compression.h"
#include "format/format.h"

/* NULL if refused memory. */
gv_formats *gv_formats_create(gv_memory *memory);
void gv_formats_destroy(gv_formats *formats);
/* `format` outlives the registry. It hides any earlier one of its name or suffixes, built-in ones too. */
gv_status gv_formats_add(gv_formats *formats, const gv_format *format);

/* In these, `formats` may be NULL. An unknown name is an error that lists the known ones. */
gv_status gv_format_named(gv_context *context, const gv_formats *formats, const char *name,
                          const gv_format **format);
/* By a path's suffix, looking past one of compression. `*format` is NULL if the suffix says nothing. */
gv_status gv_format_for_path(gv_context *context, const gv_formats *formats, const char *path,
                             const gv_format **format);
/* By a file's first bytes. What is not recognised, and is not binary, is CSV. */
gv_status gv_format_for_content(gv_context *context, const gv_formats *formats, gv_file *file,
                                const gv_format **format);

/* What a `.gz` or `.zst` at the end of a path says. */
gv_codec gv_codec_for_path(const char *path);
