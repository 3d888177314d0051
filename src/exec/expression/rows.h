/* Sets of rows: as flags of a byte each, and as lists of numbers in ascending order. */
#pragma once

#include "base/basics.h"

/* Lists the rows whose flag, which is 0 or 1, is `wanted`, and returns how many. `rows` has room for all. */
uint32_t gv_rows_flagged(const uint8_t *flags, bool wanted, uint32_t count, uint32_t *rows);

/* Replaces each of `count` positions in `rows` with the row there. */
static inline void gv_rows_resolve(const uint32_t *rows, uint32_t *positions, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        positions[i] = rows[positions[i]];
    }
}

/* Clears the flags that are clear in `others`, and returns how many are still set. */
uint32_t gv_flags_intersect(uint8_t *flags, const uint8_t *others, uint32_t count);

/* flags[i] becomes bit codes[i] of `bits`. */
void gv_flags_of_codes(uint32_t bits, const uint32_t *codes, uint32_t count, uint8_t *flags);

/* Lists the rows class by class, and gives `starts` where each class starts and then `count`. */
void gv_rows_by_class(const uint8_t *classes, uint32_t count, uint32_t class_count, uint32_t *starts,
                      uint32_t *rows);
