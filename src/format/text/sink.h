/* The part of a sink that all text formats share. Workers encode and compress their own parts at the same
 * time; the blocks are written in order, and wait in a scratch file if too many are early. */
#pragma once

#include "format/compression.h"
#include "format/format.h"

typedef struct gv_text_encoder {
    /* Appends the batch's rows, each with `separator` before it. Called on many threads at once. */
    gv_status (*encode)(const void *state, gv_context *context, const gv_batch *batch, gv_buffer *text);
    /* Optional. Appends the header of a file that starts with these rows, which may be none. */
    gv_status (*encode_header)(const void *state, gv_context *context, const gv_batch *first,
                               gv_buffer *text);
    void *state;
    const char *separator; /* Left out before the file's first row. */
    const char *footer;
    const char *empty_footer; /* In its place if there are no rows. */
    /* Optional. Whether a file whose rows end with this text goes without its footer. */
    bool (*omits_footer)(const void *state, const char *text, size_t size);
    gv_arena arena; /* Holds `state`. */
} gv_text_encoder;

/* Takes `compression`, which by default follows the output's suffix. */
gv_status gv_options_text_codec(gv_context *context, gv_options *options, const char *path, gv_codec *codec);

/* On success the sink takes over the encoder's arena, and leaves it empty. */
gv_status gv_text_sink_open(gv_context *context, gv_output *output, gv_options *options,
                            gv_text_encoder *encoder, gv_sink **sink);
