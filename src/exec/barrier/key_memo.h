/* Remembers an answer for each key that has few possible values: dictionary codes, booleans, or words in a
 * narrow range. Such keys, read as the digits of one number, index an array, so that a key is hashed and
 * compared only the first time that it is seen. For one thread at a time. */
#pragma once

#include "value/vector.h"

enum {
    GV_MEMO_KEYS = 6
};

/* One key's digit. The digit after the last is for null. */
typedef struct gv_memo_axis {
    uint64_t lineage; /* Of the dictionary, for strings. */
    int64_t least;
    uint32_t digits;
} gv_memo_axis;

/* Start with just the arena, which must outlast it. */
typedef struct gv_key_memo {
    gv_arena *arena;
    gv_memo_axis axes[GV_MEMO_KEYS];
    uint32_t *cells; /* NULL until the axes are set. */
    uint32_t capacity;
    uint64_t rows_seen;  /* Since they were last set. */
    uint64_t next_trial; /* No other axes are considered until so many rows have been seen. */
} gv_key_memo;

/* Gives an answer below UINT32_MAX for each row, and always the same for equivalent keys. */
typedef gv_status gv_key_oracle(void *state, const gv_vector *keys, uint32_t count, uint32_t *answers);

/* Answers up to a batch of keys. The oracle is asked about those not remembered, in their order. */
gv_status gv_key_memo_answer(gv_key_memo *memo, gv_arena *scratch, const gv_vector *keys, uint32_t key_count,
                             uint32_t count, gv_key_oracle *oracle, void *state, uint32_t *answers);
