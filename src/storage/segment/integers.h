/* Integers packed for random access. One formula covers constants, frames of reference with a common divisor,
 * lines, and values that drift or cluster:
 *
 *     value[i] = base + slope * i + divisor * (anchor[i / GV_ANCHOR_SPAN] + residual[i])
 *
 * Arithmetic wraps. The header is followed by the packed anchors and then by the packed residuals. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "storage/segment/bits.h"

enum {
    GV_ANCHOR_SPAN = 32
};

typedef struct gv_integers {
    uint64_t base;
    uint64_t slope;
    uint64_t divisor;
    uint32_t count;
    uint32_t residuals_at; /* Bytes from the start of the header. */
    uint32_t width;
    uint32_t anchor_width;
} gv_integers;

typedef struct gv_integer_range {
    int64_t least;
    int64_t greatest;
    uint64_t steps; /* From one to the other, by the common divisor. */
} gv_integer_range;

/* Appends a multiple of 8 bytes. `count` is not 0. `arena` is scratch, and `range` may be NULL. */
gv_status gv_integers_write(gv_buffer *bytes, gv_arena *arena, const int64_t *values, uint32_t count,
                            gv_integer_range *range);

/* What was written after them. */
static inline const void *gv_integers_end(const gv_integers *integers) {
    return (const uint8_t *)integers + integers->residuals_at +
           gv_bits_size(integers->count, integers->width);
}

static inline const uint8_t *gv_integers_residuals(const gv_integers *integers) {
    return (const uint8_t *)integers + integers->residuals_at;
}

/* Whether a value depends on its residual alone. The base is then the least. */
static inline bool gv_integers_are_level(const gv_integers *integers) {
    return integers->slope == 0 && integers->anchor_width == 0;
}

static inline int64_t gv_integers_get(const gv_integers *integers, uint32_t index) {
    uint64_t steps = gv_bits_get((const uint8_t *)integers + integers->residuals_at, index, integers->width);
    if (integers->anchor_width != 0) {
        steps += gv_bits_get((const uint8_t *)(integers + 1), index / GV_ANCHOR_SPAN, integers->anchor_width);
    }
    return (int64_t)(integers->base + integers->slope * index + integers->divisor * steps);
}

GV_INLINE void gv_integers_prefetch(const gv_integers *integers, uint32_t index) {
    __builtin_prefetch((const uint8_t *)integers + integers->residuals_at +
                       (size_t)index * integers->width / 8);
}

void gv_integers_read(const gv_integers *integers, uint32_t first, uint32_t count, int64_t *values);
/* The same for small numbers. False, with nothing read, unless they are stored plainly. */
bool gv_integers_read_narrow(const gv_integers *integers, uint32_t first, uint32_t count, uint32_t *values);
void gv_integers_gather(const gv_integers *integers, const uint32_t *indexes, uint32_t count,
                        int64_t *values);
