/* Fetching a gap wastes its bytes, but costs less than another request would. */
#include "io/ranges.h"

#include <stdlib.h>

#define LONGEST_GAP (32 * GV_KIB)

static int compare_offsets(const void *first, const void *second) {
    uint64_t one = ((const gv_range *)first)->offset;
    uint64_t other = ((const gv_range *)second)->offset;
    return (one > other) - (one < other);
}

gv_range *gv_ranges_sort(gv_memory *memory, const gv_range *ranges, size_t count) {
    gv_range *sorted = gv_new_array(memory, gv_range, count);
    if (sorted && count > 0) {
        qsort(memcpy(sorted, ranges, count * sizeof *ranges), count, sizeof *ranges, compare_offsets);
    }
    return sorted;
}

size_t gv_ranges_join(const gv_range *ranges, size_t count, uint64_t size_limit, uint64_t *end) {
    *end = ranges[0].offset + ranges[0].size;
    size_t joined = 1;
    for (; joined < count && ranges[joined].offset <= *end + LONGEST_GAP &&
           *end - ranges[0].offset < size_limit;
         joined++) {
        *end = GV_MAX(*end, ranges[joined].offset + ranges[joined].size);
    }
    return joined;
}
