/* Parquet's packed integers: bits, runs mixed with bits, and deltas. Whatever is read from must be followed
 * by GV_PADDING readable bytes. A false result means that the bytes are damaged or have run out. */
#pragma once

#include "value/serial.h"

/* The bits that numbers up to `greatest` take. */
static inline unsigned gv_bit_width(uint64_t greatest) {
    return greatest == 0 ? 0 : 64 - (unsigned)__builtin_clzll(greatest);
}

/* The hybrid of runs and packed bits, of up to 32 bits a number. Start with {bytes, width}. */
typedef struct gv_run_decoder {
    gv_cursor bytes;
    unsigned width;
    uint64_t left;         /* In the current run. */
    uint32_t repeated;     /* Its number, unless it is packed. */
    const uint8_t *packed; /* Its bits, or NULL. */
    uint64_t index;
} gv_run_decoder;

bool gv_runs_read(gv_run_decoder *decoder, uint32_t count, uint32_t *numbers);
/* For widths up to 8. */
bool gv_runs_read_bytes(gv_run_decoder *decoder, uint32_t count, uint8_t *numbers);
/* Passes the next `count` numbers if they are in one run of `number`. */
bool gv_runs_skip_equal(gv_run_decoder *decoder, uint32_t count, uint32_t number);

void gv_runs_write(gv_buffer *bytes, const uint32_t *numbers, size_t count, unsigned width);
void gv_runs_write_bytes(gv_buffer *bytes, const uint8_t *numbers, size_t count, unsigned width);
void gv_runs_write_equal(gv_buffer *bytes, uint32_t number, size_t count, unsigned width);

/* DELTA_BINARY_PACKED. Sums wrap at 64 bits. */
typedef struct gv_delta_decoder {
    gv_cursor bytes;
    uint64_t miniblocks; /* In a block. */
    uint64_t miniblock_size;
    uint64_t left; /* In the stream. */
    uint64_t last;
    bool first_is_due;
    uint64_t least_delta;
    gv_cursor widths; /* Of the block's miniblocks that are still to come. */
    const uint8_t *packed;
    unsigned width;
    uint64_t index; /* In the miniblock. */
} gv_delta_decoder;

bool gv_deltas_begin(gv_delta_decoder *decoder, gv_cursor bytes);
bool gv_deltas_read(gv_delta_decoder *decoder, uint32_t count, int64_t *numbers);
/* What follows the stream, for a decoder that has only begun. */
bool gv_deltas_rest(gv_delta_decoder decoder, gv_cursor *rest);

/* The numbers, of `size` bytes each, must span less than this, so that their deltas neither wrap nor take
 * more than the 56 bits that one word can be filled with. */
static inline uint64_t gv_deltas_span_limit(size_t size) {
    return (uint64_t)1 << (size == sizeof(int32_t) ? 30 : 55);
}

void gv_deltas_write(gv_buffer *bytes, const void *numbers, size_t count, size_t size);
