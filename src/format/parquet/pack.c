/* Writing packed integers. */
#include "base/cpu.h"
#include "format/parquet/packing.h"
#include "format/scalar.h"

enum {
    GROUP = 8,
    WORD_FILL = 56,      /* The bits that can join up to 7 others in a word. */
    LEAST_RUN_BITS = 48, /* A shorter run costs more in headers than it saves. */
    MINIBLOCK = 128,
    MINIBLOCKS = 4,
    BLOCK = MINIBLOCK * MINIBLOCKS,
};

GV_INLINE uint64_t number_at(const void *numbers, size_t size, size_t index) {
    uint64_t number = 0;
    memcpy(&number, (const char *)numbers + index * size, size);
    return number;
}

/* `together` numbers are joined before they go in the word, which shortens the chain of dependent steps. */
GV_INLINE void pack_by(const void *numbers, size_t size, size_t count, unsigned width, unsigned together,
                       uint8_t *packed) {
    uint64_t word = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < count; i += together) {
        uint64_t joined = 0;
        for (unsigned j = 0; j < together; j++) {
            joined |= number_at(numbers, size, i + j) << (j * width);
        }
        word |= joined << bits;
        bits += together * width;
        memcpy(packed, &word, sizeof word);
        packed += bits / 8;
        word >>= bits & ~7U;
        bits %= 8;
    }
}

/* `count` is a multiple of GROUP. Writes up to a word past the end. */
GV_INLINE void pack(const void *numbers, size_t size, size_t count, unsigned width, uint8_t *packed) {
    if (size == 1 && width == 1) {
        for (size_t i = 0; i < count / GROUP; i++) {
            packed[i] = gv_bits_of_bytes((const uint8_t *)numbers + i * GROUP);
        }
    } else if (width <= WORD_FILL / 4) {
        pack_by(numbers, size, count, width, 4, packed);
    } else if (width <= WORD_FILL / 2) {
        pack_by(numbers, size, count, width, 2, packed);
    } else {
        pack_by(numbers, size, count, width, 1, packed);
    }
}

void gv_runs_write_equal(gv_buffer *bytes, uint32_t number, size_t count, unsigned width) {
    gv_write_varint(bytes, count << 1);
    gv_buffer_append(bytes, &number, gv_divide_up(width, 8));
}

/* Only the stream's last numbers may be fewer than a whole group. */
GV_INLINE void write_packed(gv_buffer *bytes, const char *numbers, size_t size, size_t count,
                            unsigned width) {
    size_t groups = gv_divide_up(count, GROUP);
    if (groups == 0) {
        return;
    }
    gv_write_varint(bytes, groups << 1 | 1);
    uint8_t *packed = (uint8_t *)gv_buffer_reserve(bytes, groups * width);
    if (!packed) {
        return;
    }
    size_t whole = (groups - 1) * GROUP;
    uint32_t last[GROUP] = {0};
    memcpy(last, numbers + whole * size, (count - whole) * size);
    pack(numbers, size, whole, width, packed);
    pack(last, size, GROUP, width, packed + (groups - 1) * width);
    bytes->size += groups * width;
}

GV_INLINE void write_runs(gv_buffer *bytes, const char *numbers, size_t size, size_t count, unsigned width) {
    size_t written = 0;
    for (size_t start = 0; start + GROUP < count;) {
        if (memcmp(numbers + start * size, numbers + (start + 1) * size, GROUP * size) != 0) {
            start += GROUP;
            continue;
        }
        uint64_t number = number_at(numbers, size, start);
        size_t end = start + GROUP;
        while (end < count && number_at(numbers, size, end) == number) {
            end++;
        }
        if ((end - start) * width < LEAST_RUN_BITS) {
            start += (end - start) / GROUP * GROUP;
            continue;
        }
        write_packed(bytes, numbers + written * size, size, start - written, width);
        gv_runs_write_equal(bytes, (uint32_t)number, end - start, width);
        written = end;
        start = end;
    }
    write_packed(bytes, numbers + written * size, size, count - written, width);
}

void gv_runs_write(gv_buffer *bytes, const uint32_t *numbers, size_t count, unsigned width) {
    write_runs(bytes, (const char *)numbers, sizeof *numbers, count, width);
}

void gv_runs_write_bytes(gv_buffer *bytes, const uint8_t *numbers, size_t count, unsigned width) {
    write_runs(bytes, (const char *)numbers, sizeof *numbers, count, width);
}

GV_INLINE int64_t delta_at(const void *numbers, size_t size, size_t index) {
    uint64_t delta = number_at(numbers, size, index + 1) - number_at(numbers, size, index);
    return size == sizeof(int32_t) ? (int32_t)delta : (int64_t)delta;
}

/* Writes the `count` deltas that follow the first of `numbers`. */
GV_INLINE void write_block(gv_buffer *bytes, const void *numbers, size_t size, size_t count) {
    uint64_t deltas[BLOCK];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        int64_t delta = delta_at(numbers, size, i);
        deltas[i] = (uint64_t)delta;
        least = GV_MIN(least, delta);
    }
    for (size_t i = count; i < BLOCK; i++) {
        deltas[i] = (uint64_t)least;
    }
    gv_write_varint(bytes, gv_zigzag(least));
    uint8_t *widths = (uint8_t *)gv_buffer_reserve(bytes, MINIBLOCKS + sizeof deltas);
    if (!widths) {
        return;
    }
    uint8_t *packed = widths + MINIBLOCKS;
    for (size_t i = 0; i < MINIBLOCKS; i++) {
        uint64_t *miniblock = deltas + i * MINIBLOCK;
        uint64_t all_bits = 0;
        for (size_t j = 0; j < MINIBLOCK; j++) {
            miniblock[j] -= (uint64_t)least;
            all_bits |= miniblock[j];
        }
        unsigned width = gv_bit_width(all_bits);
        widths[i] = (uint8_t)width;
        if (width > 0) {
            pack(miniblock, sizeof *miniblock, MINIBLOCK, width, packed);
            packed += MINIBLOCK / GROUP * width;
        }
    }
    bytes->size += (size_t)(packed - widths);
}

GV_INLINE bool write_blocks_loop(gv_buffer *bytes, const char *numbers, size_t count, size_t size) {
    for (size_t first = 0; first + 1 < count; first += BLOCK) {
        size_t deltas = GV_MIN(BLOCK, count - 1 - first);
        if (size == sizeof(int32_t)) {
            write_block(bytes, numbers + first * size, sizeof(int32_t), deltas);
        } else {
            write_block(bytes, numbers + first * size, sizeof(int64_t), deltas);
        }
    }
    return true;
}

GV_VECTORIZED(bool, write_blocks, (gv_buffer * bytes, const char *numbers, size_t count, size_t size),
              (bytes, numbers, count, size), write_blocks_loop)

void gv_deltas_write(gv_buffer *bytes, const void *numbers, size_t count, size_t size) {
    int64_t first = count > 0 ? (int64_t)number_at(numbers, size, 0) : 0;
    gv_write_varint(bytes, BLOCK);
    gv_write_varint(bytes, MINIBLOCKS);
    gv_write_varint(bytes, count);
    gv_write_varint(bytes, gv_zigzag(size == sizeof(int32_t) ? (int32_t)first : first));
    write_blocks(bytes, numbers, count, size);
}
