/* Ruling rows out by statistics, bloom filters and page indexes. Whatever of those is absent, unreadable or
 * in an unknown order rules nothing out. */
#pragma once

#include "format/parquet/file.h"

typedef struct gv_row_range {
    uint64_t start;
    uint64_t end;
} gv_row_range;

typedef GV_ARRAY(gv_row_range) gv_row_ranges;

/* By the footer alone. */
bool gv_parquet_group_may_hold(const gv_parquet_file *file, gv_context *context,
                               const gv_parquet_group *group, const gv_bound *bounds, uint32_t bound_count);

/* Narrows sorted ranges of a group's rows by one bound, reading the column's bloom filter and page index. */
gv_status gv_parquet_narrow(const gv_parquet_file *file, gv_context *context, gv_arena *arena,
                            const gv_parquet_group *group, const gv_bound *bound, gv_row_ranges *ranges);
