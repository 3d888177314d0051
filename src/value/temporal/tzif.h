/* A zone's history, from a TZif file (RFC 8536): listed changes of offset, then a yearly rule for ever. */
#pragma once

#include "base/arena.h"

/* When in a year the clocks change. */
typedef struct gv_yearly_change {
    char form; /* 'M': weekday `day` of `week` of `month`. 'J': day from 1, without 29 February. 0: from 0. */
    int64_t month;
    int64_t week;
    int64_t day;
    int64_t local_seconds;
} gv_yearly_change;

typedef struct gv_tzif {
    uint32_t change_count;
    const uint8_t *instants; /* Big-endian and ascending. */
    const uint8_t *type_indexes;
    const uint8_t *types;
    bool has_rule;
    bool has_summer;
    int64_t standard_offset;
    int64_t summer_offset;
    gv_yearly_change summer_start;
    gv_yearly_change summer_end;
} gv_tzif;

/* False unless the bytes are a sound file of version 2 or later. The history borrows them. */
bool gv_tzif_parse(const uint8_t *bytes, size_t size, gv_tzif *history);
int32_t gv_tzif_offset(const gv_tzif *history, int64_t utc_seconds);
