/* Up to GV_GROUP_ROWS values of one column, immutable, in a light encoding that allows random access. A
 * segment remembers the type that it was written in, so a column may widen without being rewritten. Reads are
 * thread-safe. What they return borrows from the arena and from the segment's file. */
#pragma once

#include "storage/graph.h"
#include "storage/segment/data_file.h"

/* What is known of a segment without reading it. Plain bytes with no padding, to be stored as they are. */
typedef struct gv_segment_summary {
    uint32_t rows;
    uint32_t nulls;
    uint32_t distinct; /* An estimate. */
    uint8_t encoding;
    uint8_t type_id;
    uint8_t scale;
    uint8_t flags;
    uint64_t least[2]; /* The zone map, in the type's layout: see gv_segment_bounds. */
    uint64_t greatest[2];
} gv_segment_summary;

/* May be copied freely. All zeros is a segment of no rows. Any row past the last reads as null, and a segment
 * of nothing but nulls has no extent. */
typedef struct gv_segment {
    gv_extent extent;
    gv_segment_summary summary;
    /* A cache that lives in the file: clear it on a move. */
    _Atomic(const struct gv_decoded_dictionary *) dictionary;
} gv_segment;

/* Encodes and appends. `arena` is scratch, and is left as it was. An ANY vector whose values are of one kind
 * is stored in that kind's type. */
gv_status gv_segment_write(gv_context *context, gv_arena *arena, gv_data_file *file, const gv_vector *vector,
                           uint32_t count, gv_segment *segment);

/* The same, but faster for text if `like`, another segment of the column, has similar text. It may be NULL.
 */
gv_status gv_segment_write_like(gv_context *context, gv_arena *arena, gv_data_file *file,
                                const gv_vector *vector, uint32_t count, const gv_segment *like,
                                gv_segment *segment);

/* Whether writing it learnt something of the text, which makes it the best `like` for those that follow. */
bool gv_segment_is_example(const gv_segment *segment);

/* In the reads, `type` is the column's, which holds every value of the segment unchanged. The result has that
 * type or, if it is ANY, perhaps a closer one. */

/* Rows [first, first + count). */
gv_status gv_segment_read(const gv_segment *segment, gv_context *context, gv_arena *arena,
                          const gv_type *type, uint32_t first, uint32_t count, gv_vector *result);

/* result[i] is row rows[i]. Faster than gv_segments_gather. */
gv_status gv_segment_gather(const gv_segment *segment, gv_context *context, gv_arena *arena,
                            const gv_type *type, const uint32_t *rows, uint32_t count, gv_vector *result);

/* result[i] is row rows[i] of segments[i], or null where that is NULL. Prefetches. */
gv_status gv_segments_gather(const gv_segment *const *segments, gv_context *context, gv_arena *arena,
                             const gv_type *type, const uint32_t *rows, uint32_t count, gv_vector *result);

/* As gv_graph_sieve_run, for up to a batch of rows from `first` on. */
gv_status gv_segment_sieve(const gv_segment *segment, gv_context *context, gv_text_pattern *pattern,
                           uint32_t first, uint32_t count, uint8_t *flags);

/* Likewise gv_graph_test_run. */
gv_status gv_segment_test(const gv_segment *segment, gv_context *context, const gv_type *type,
                          const gv_bound *bound, uint32_t first, uint32_t count, uint8_t *flags);

/* No value is outside these. They borrow nothing, and are null where unknown. */
void gv_segment_bounds(const gv_segment *segment, gv_value *least, gv_value *greatest);
/* False only if no row passes. Reads only the summary. */
bool gv_segment_may_match(const gv_segment *segment, const gv_bound *bound);
