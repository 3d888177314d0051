/* Repeats are dropped first within each window of a spool, so that no one key can swamp a partition, and then
 * within each partition of the keys' hashes. */
#include "storage/bulk/repeats.h"

#include "storage/bulk/shuffle.h"
#include "storage/bulk/sort.h"
#include "storage/segment/bits.h"
#include "value/key.h"

enum {
    WINDOW_ROWS = 1 << 15,
    MOST_PARTITION_BITS = 8,
};

/* Uses bits of the hashes below those that choose a partition. */
static gv_status lead_by_hash(gv_arena *arena, const gv_vector *keys, const uint64_t *hashes, uint32_t count,
                              uint32_t **leaders) {
    size_t mask = gv_power_of_two(2 * (uint64_t)count) - 1;
    uint32_t *slots = gv_arena_zeros(arena, uint32_t, mask + 1); /* A row plus one. */
    GV_NEED(slots && (*leaders = gv_arena_array(arena, uint32_t, count)));
    for (uint32_t i = 0; i < count; i++) {
        size_t slot = gv_pair_high(hashes[i]) & mask;
        while (slots[slot] != 0 && (gv_pair_high(hashes[slots[slot] - 1]) != gv_pair_high(hashes[i]) ||
                                    !gv_key_equal(keys, slots[slot] - 1, keys, i))) {
            slot = (slot + 1) & mask;
        }
        slots[slot] = slots[slot] != 0 ? slots[slot] : i + 1;
        (*leaders)[i] = slots[slot] - 1;
    }
    return GV_OK;
}

static gv_status hash_keys(gv_arena *arena, const gv_vector *keys, uint32_t count, uint64_t **hashes) {
    GV_NEED(*hashes = gv_arena_array(arena, uint64_t, count));
    gv_vector_hash(keys, count, false, *hashes);
    return GV_OK;
}

gv_status gv_find_leaders(gv_arena *arena, const gv_vector *keys, uint32_t count, uint32_t **leaders) {
    uint64_t *hashes;
    GV_TRY(hash_keys(arena, keys, count, &hashes));
    return lead_by_hash(arena, keys, hashes, count, leaders);
}

typedef struct search {
    gv_spool *spool;
    uint32_t column;
    bool keep_last;
    gv_shuffle *shuffle; /* Of a hash above an ordinal, with the key. */
    gv_repeats *repeats;
} search;

static bool is_dropped(const search *job, uint32_t ordinal) {
    return (__atomic_load_n(&job->repeats->dropped[ordinal / 64], __ATOMIC_RELAXED) >> (ordinal % 64)) & 1;
}

/* The pairs' ordinals ascend. */
static gv_status drop_repeats(const search *job, gv_arena *arena, const gv_vector *keys,
                              const uint64_t *pairs, uint32_t count) {
    uint32_t *leaders;
    GV_TRY(lead_by_hash(arena, keys, pairs, count, &leaders));
    uint64_t dropped = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (leaders[i] == i) {
            continue;
        }
        /* A leader's own entry, once passed, can hold the latest row of its key. */
        uint32_t *latest = &leaders[leaders[i]];
        uint32_t ordinal = gv_pair_low(pairs[job->keep_last ? *latest : i]);
        *latest = i;
        __atomic_fetch_or(&job->repeats->dropped[ordinal / 64], (uint64_t)1 << (ordinal % 64),
                          __ATOMIC_RELAXED);
        dropped++;
    }
    __atomic_fetch_add(&job->repeats->count, dropped, __ATOMIC_RELAXED);
    return GV_OK;
}

static gv_status search_window(gv_context *context, void *state, size_t window) {
    const search *job = state;
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    uint32_t first = (uint32_t)window * WINDOW_ROWS;
    uint32_t count = (uint32_t)GV_MIN(gv_spool_ready(job->spool) - first, WINDOW_ROWS);
    gv_vector keys;
    uint64_t *pairs;
    GV_TRY_DONE(gv_spool_read(job->spool, context, &arena, first, count, job->column, &keys));
    GV_TRY_DONE(hash_keys(&arena, &keys, count, &pairs));
    for (uint32_t i = 0; i < count; i++) {
        pairs[i] = gv_pair(gv_pair_high(pairs[i]), first + i);
    }
    GV_TRY_DONE(drop_repeats(job, &arena, &keys, pairs, count));
    if (job->shuffle) {
        uint32_t *rows = gv_arena_array(&arena, uint32_t, count);
        GV_NEED_DONE(rows);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            pairs[kept] = pairs[i];
            rows[kept] = i;
            kept += !is_dropped(job, first + i);
        }
        status =
            gv_shuffle_add(job->shuffle, context, window, pairs, &keys, kept < count ? rows : NULL, kept);
    }
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status search_partition(gv_context *context, void *state, size_t partition) {
    const search *job = state;
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    uint64_t *pairs;
    uint32_t count;
    gv_vector keys;
    GV_TRY_DONE(gv_shuffle_read_pairs(job->shuffle, context, &arena, (uint32_t)partition, 1, &pairs, &count));
    GV_TRY_DONE(gv_shuffle_read_columns(job->shuffle, context, &arena, (uint32_t)partition, 0, 1, &keys));
    status = drop_repeats(job, &arena, &keys, pairs, count);
done:
    gv_arena_free(&arena);
    return status;
}

gv_status gv_find_repeats(gv_context *context, gv_arena *arena, const char *scratch_folder, gv_spool *spool,
                          uint32_t column, const gv_type *type, bool keep_last, gv_repeats *repeats) {
    gv_status status = GV_OK;
    uint64_t rows = gv_spool_ready(spool);
    if (rows >= GV_NO_ROW) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyRows",
                       "One commit can add at most %u nodes to a table; use commit_every", GV_NO_ROW - 1);
    }
    *repeats = (gv_repeats){gv_arena_zeros(arena, uint64_t, rows / 64 + 1)};
    GV_NEED(repeats->dropped);
    search job = {spool, column, keep_last, NULL, repeats};
    size_t windows = gv_divide_up(rows, WINDOW_ROWS);
    if (windows <= 1) {
        return gv_spread(context, windows, search_window, &job);
    }
    unsigned bits = GV_MIN(gv_bits_width(windows), MOST_PARTITION_BITS);
    gv_shuffle_shape shape = {scratch_folder, GV_PAIR_SHIFT - bits, 1U << bits, &type, 1};
    GV_TRY(gv_shuffle_create(context, &shape, &job.shuffle));
    GV_TRY_DONE(gv_spread(context, windows, search_window, &job));
    GV_TRY_DONE(gv_shuffle_flush(job.shuffle, context));
    status = gv_spread(context, shape.partition_count, search_partition, &job);
done:
    gv_shuffle_free(job.shuffle);
    return status;
}
