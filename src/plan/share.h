/* The part of a scan that one of many processes does. */
#pragma once

#include "base/basics.h"

/* Of each table, the rows from first / whole of its length up to end / whole. All zeros is all of it. */
typedef struct gv_share {
    uint64_t first;
    uint64_t end;
    uint64_t whole;
} gv_share;

/* Narrows a range of a table's rows to those in the share. It may then end before it starts. */
static inline void gv_share_narrow(const gv_share *share, uint64_t rows, uint64_t *first, uint64_t *end) {
    if (share->whole > 0) {
        *first = GV_MAX(*first, (uint64_t)((gv_uint128)rows * share->first / share->whole));
        *end = GV_MIN(*end, (uint64_t)((gv_uint128)rows * share->end / share->whole));
    }
}
