/* min and max. Words and floats are mapped to ranks, of which the greatest is the one wanted; anything else
 * is compared as values. */
#include <math.h>

#include "base/cpu.h"
#include "exec/barrier/accumulators.h"

#define SIGN_BIT ((uint64_t)1 << 63)

typedef struct extreme_rank {
    uint64_t rank;
    bool seen;
} extreme_rank;

static bool has_floats(const gv_accumulator *self) {
    return gv_type_layout(self->argument) == GV_LAYOUT_FLOAT;
}

/* What turns a word into its rank, and back. */
static uint64_t rank_flip(const gv_accumulator *self) {
    return (self->argument->id == GV_TYPE_UINT64 ? 0 : SIGN_BIT) ^
           (self->kind == GV_AGGREGATE_MIN ? UINT64_MAX : 0);
}

/* Turns the bits of a float into a signed word in the same order, and back. */
GV_INLINE uint64_t straighten(uint64_t bits) {
    return bits ^ ((uint64_t)((int64_t)bits >> 63) >> 1);
}

/* NaN comes after every number, whatever its sign. */
GV_INLINE void float_loop(const double *reals, size_t count, uint64_t *restrict words) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &reals[i], sizeof bits);
        words[i] = straighten(isnan(reals[i]) ? bits & ~SIGN_BIT : bits);
    }
}
GV_VECTORIZED(void, floats_to_words, (const double *reals, size_t count, uint64_t *words),
              (reals, count, words), float_loop)

GV_INLINE uint64_t greatest_loop(const uint64_t *words, const uint8_t *nulls, uint64_t flip, size_t count) {
    uint64_t greatest = 0;
    for (size_t i = 0; i < count && !nulls; i++) {
        greatest = GV_MAX(greatest, words[i] ^ flip);
    }
    for (size_t i = 0; i < count && nulls; i++) {
        greatest = GV_MAX(greatest, (words[i] ^ flip) & ((uint64_t)nulls[i] - 1));
    }
    return greatest;
}
GV_VECTORIZED(uint64_t, greatest_rank,
              (const uint64_t *words, const uint8_t *nulls, uint64_t flip, size_t count),
              (words, nulls, flip, count), greatest_loop)

static void raise_to(extreme_rank *extreme, uint64_t rank, bool seen) {
    *extreme = (extreme_rank){GV_MAX(extreme->rank, rank), extreme->seen || seen};
}

static gv_status rank_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    uint64_t converted[GV_BATCH_ROWS];
    const uint64_t *words = has_floats(self) ? converted : rows->argument->data;
    if (has_floats(self)) {
        floats_to_words(rows->argument->reals, rows->count, converted);
    }
    uint64_t flip = rank_flip(self);
    extreme_rank *extremes = states;
    const uint8_t *nulls = rows->argument->nulls;
    const uint32_t *groups = rows->groups;
    size_t count = rows->count;
    if (!groups) {
        raise_to(extremes, greatest_rank(words, nulls, flip, count),
                 nulls ? memchr(nulls, 0, count) != NULL : count > 0);
    } else if (!nulls && gv_groups_are_few(rows)) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            if (GV_UNLIKELY((words[i] ^ flip) >= extremes[groups[i]].rank)) {
                extremes[groups[i]] = (extreme_rank){words[i] ^ flip, true};
            }
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            bool is_null = nulls && nulls[i];
            raise_to(&extremes[groups[i]], is_null ? 0 : words[i] ^ flip, !is_null);
        }
    }
    return GV_OK;
}

static gv_status rank_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                              const void *other) {
    (void)self;
    (void)context;
    (void)arena;
    const extreme_rank *more = other;
    raise_to(state, more->rank, more->seen);
    return GV_OK;
}

static gv_status rank_finish_all(const gv_accumulator *self, gv_arena *arena, void *states, uint32_t count,
                                 gv_vector *results) {
    const extreme_rank *extremes = states;
    GV_TRY(gv_vector_allocate(arena, self->argument, count, results));
    GV_TRY(gv_vector_allow_nulls(arena, results, count));
    uint64_t flip = rank_flip(self);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t word = has_floats(self) ? straighten(extremes[i].rank ^ flip) : extremes[i].rank ^ flip;
        memcpy(&results->integers[i], &word, sizeof word);
        results->nulls[i] = !extremes[i].seen;
    }
    gv_vector_clear_nulls(results, count);
    return GV_OK;
}

const gv_accumulator_class gv_typed_extreme_class = {sizeof(extreme_rank), rank_update, rank_combine, NULL,
                                                     rank_finish_all};

static gv_status extreme_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                 void *state, const void *other) {
    (void)context;
    gv_value *extreme = state;
    const gv_value *value = other;
    if (value->kind == GV_NULL || (extreme->kind != GV_NULL &&
                                   (self->kind == GV_AGGREGATE_MIN ? gv_value_order(extreme, value)
                                                                   : gv_value_order(value, extreme)) <= 0)) {
        return GV_OK;
    }
    *extreme = *value;
    return gv_value_keep(arena, extreme);
}

static gv_status extreme_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    const gv_string *strings =
        gv_type_layout(self->argument) == GV_LAYOUT_STRING ? rows->argument->strings : NULL;
    int sign = self->kind == GV_AGGREGATE_MIN ? -1 : 1;
    for (uint32_t i = 0; i < rows->count; i++) {
        gv_value *extreme = (gv_value *)states + gv_group_of(rows, i);
        if (strings && extreme->kind != GV_NULL &&
            sign * gv_string_compare(&strings[i], &extreme->string) <= 0) {
            continue;
        }
        gv_value value = gv_vector_get(rows->argument, i);
        GV_TRY(extreme_combine(self, rows->context, rows->arena, extreme, &value));
    }
    return GV_OK;
}

static gv_status extreme_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                                gv_value *result) {
    (void)self;
    (void)context;
    (void)arena;
    *result = *(gv_value *)state;
    return GV_OK;
}

const gv_accumulator_class gv_value_extreme_class = {sizeof(gv_value), extreme_update, extreme_combine,
                                                     extreme_finish};
