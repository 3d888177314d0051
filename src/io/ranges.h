/* Finding the ranges of a read that lie so close that one request should fetch them. */
#pragma once

#include "io/file.h"

/* A copy in the order of the file, for gv_free. NULL if out of memory. */
gv_range *gv_ranges_sort(gv_memory *memory, const gv_range *ranges, size_t count);

/* How many of the sorted ranges, at least one, make a run with no long gap, and where that ends. A run takes
 * no further range once it is `size_limit` long. */
size_t gv_ranges_join(const gv_range *ranges, size_t count, uint64_t size_limit, uint64_t *end);
