/* Writing the files of a series, from rows that are pushed in or from a feed. */
#pragma once

#include "archive/write/blueprint.h"
#include "format/sink.h"

/* A sink for one file, whose finish commits it. Its batches have the series' columns, in their types. */
gv_status gv_chunk_sink_open(gv_context *context, const gv_blueprint *blueprint, gv_target *target,
                             const gv_series *series, const gv_written_chunk *chunk, gv_sink **sink);

/* The rows of one series, through all its parts. Any ranges of them can be read at the same time. */
typedef struct gv_feed {
    gv_status (*read)(const struct gv_feed *feed, gv_context *context, uint64_t first, uint64_t count,
                      gv_emit emit, void *state);
    gv_series *series;
    const uint64_t *part_starts; /* The first row of each part, and then the number of rows. */
    uint64_t part_count;
} gv_feed;

/* Writes all the chunks of the feeds' series, in parallel, and lists them there. */
gv_status gv_chunks_write(gv_context *context, const gv_blueprint *blueprint, gv_target *target,
                          const gv_feed *const *feeds, size_t count);

/* About how many rows make a file of `shard_size`, judged by encoding some; at least 1. */
gv_status gv_chunks_estimate_rows(gv_context *context, const gv_blueprint *blueprint, const gv_feed *feed,
                                  uint64_t *rows);
