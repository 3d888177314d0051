/* A radix sort from the lowest digit up, on only those bits in which the words differ. */
#include "storage/bulk/sort.h"

#include "base/cpu.h"
#include "base/pool.h"
#include "storage/segment/bits.h"

enum {
    INSERTED_WORDS = 32,
    WIDEST_DIGIT = 14,
    WORDS_PER_SHARE = 1 << 16,
};

static void insertion_sort(uint64_t *words, size_t count, uint64_t mask) {
    for (size_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        size_t place = i;
        for (; place > 0 && (words[place - 1] & mask) > (word & mask); place--) {
            words[place] = words[place - 1];
        }
        words[place] = word;
    }
}

/* Those of `mask` in which the words differ, or none if they are in order. */
GV_INLINE uint64_t unsorted_bits_loop(const uint64_t *words, size_t count, uint64_t mask) {
    uint64_t differences = 0;
    uint64_t falls = 0;
    for (size_t i = 1; i < count; i++) {
        differences |= words[i] ^ words[i - 1];
        falls |= (words[i] & mask) < (words[i - 1] & mask);
    }
    return falls ? differences & mask : 0;
}
GV_VECTORIZED(uint64_t, unsorted_bits, (const uint64_t *words, size_t count, uint64_t mask),
              (words, count, mask), unsorted_bits_loop)

/* One digit's pass. Each share of the words has its own counts, which then become its places. */
typedef struct pass {
    uint64_t *from;
    uint64_t *to;
    size_t count;
    size_t shares;
    unsigned shift;
    unsigned digit_bits;
    uint32_t *places;
} pass;

static gv_status count_share(gv_context *context, void *state, size_t share) {
    (void)context;
    const pass job = *(const pass *)state;
    uint32_t *counts = memset(job.places + (share << job.digit_bits), 0, sizeof(uint32_t) << job.digit_bits);
    uint64_t mask = gv_bits_mask(job.digit_bits);
    for (size_t i = job.count * share / job.shares, end = job.count * (share + 1) / job.shares; i < end;
         i++) {
        counts[(job.from[i] >> job.shift) & mask]++;
    }
    return GV_OK;
}

static gv_status move_share(gv_context *context, void *state, size_t share) {
    (void)context;
    const pass job = *(const pass *)state;
    uint32_t *places = job.places + (share << job.digit_bits);
    uint64_t mask = gv_bits_mask(job.digit_bits);
    for (size_t i = job.count * share / job.shares, end = job.count * (share + 1) / job.shares; i < end;
         i++) {
        uint64_t word = job.from[i];
        job.to[places[(word >> job.shift) & mask]++] = word;
    }
    return GV_OK;
}

GV_INLINE void place_digits(const pass job, size_t shares) {
    uint32_t total = 0;
    for (size_t digit = 0; digit < (size_t)1 << job.digit_bits; digit++) {
        for (size_t share = 0; share < shares; share++) {
            uint32_t *place = &job.places[(share << job.digit_bits) + digit];
            uint32_t count = *place;
            *place = total;
            total += count;
        }
    }
}

gv_status gv_sort_by_bits(gv_context *context, uint64_t *words, size_t count, unsigned lowest,
                          unsigned bits) {
    uint64_t mask = gv_bits_mask(bits) << lowest;
    if (count <= INSERTED_WORDS) {
        insertion_sort(words, count, mask);
        return GV_OK;
    }
    bits = gv_bits_width(unsorted_bits(words, count, mask) >> lowest);
    if (bits == 0) {
        return GV_OK;
    }
    gv_status status = GV_OK;
    size_t passes = gv_divide_up(bits, GV_MIN(gv_bits_width(count), WIDEST_DIGIT));
    pass job = {.from = words,
                .count = count,
                .shares = GV_MIN(gv_pool_size(context->pool), gv_divide_up(count, WORDS_PER_SHARE)),
                .shift = lowest,
                .digit_bits = (unsigned)gv_divide_up(bits, passes)};
    uint64_t *spare = gv_new_array(context->memory, uint64_t, count + (job.shares << job.digit_bits) / 2);
    GV_NEED(spare);
    job.to = spare;
    job.places = (uint32_t *)(spare + count);
    for (; job.shift < lowest + bits; job.shift += job.digit_bits) {
        job.digit_bits = GV_MIN(job.digit_bits, lowest + bits - job.shift);
        GV_TRY_DONE(gv_spread(context, job.shares, count_share, &job));
        if (job.shares == 1) {
            place_digits(job, 1);
        } else {
            place_digits(job, job.shares);
        }
        GV_TRY_DONE(gv_spread(context, job.shares, move_share, &job));
        uint64_t *sorted = job.to;
        job.to = job.from;
        job.from = sorted;
    }
    if (job.from != words) {
        memcpy(words, job.from, count * sizeof(uint64_t));
    }
done:
    gv_free(spare);
    return status;
}
