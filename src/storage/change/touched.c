/* Rows are mostly touched in order, so a new range usually extends the last. */
#include "storage/change/touched.h"

#include <stdlib.h>

#include "value/number.h"

static int compare_ranges(const void *left, const void *right) {
    const gv_touched_rows *a = left;
    const gv_touched_rows *b = right;
    return a->table != b->table ? GV_ORDER(a->table, b->table) : GV_ORDER(a->first, b->first);
}

/* `later` does not start before `range`. */
static void extend(gv_touched_rows *range, const gv_touched_rows *later) {
    range->count = GV_MAX(range->count, later->first + later->count - range->first);
    range->keys_are_sound = range->keys_are_sound && later->keys_are_sound;
}

static bool adjoins(const gv_touched_rows *range, const gv_touched_rows *later) {
    return range->table == later->table && later->first >= range->first &&
           later->first <= range->first + range->count;
}

static void merge(gv_touched_ranges *ranges, bool across_gaps) {
    if (ranges->count < 2) {
        return;
    }
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    gv_touched_rows *last = ranges->items;
    for (const gv_touched_rows *next = last + 1; next < ranges->items + ranges->count; next++) {
        if (across_gaps ? last->table == next->table : adjoins(last, next)) {
            extend(last, next);
        } else {
            *++last = *next;
        }
    }
    ranges->count = (uint32_t)(last - ranges->items) + 1;
}

void gv_touched_sort(gv_touched_ranges *ranges) {
    merge(ranges, false);
}

gv_status gv_touched_add(gv_writer *writer, gv_touched_ranges *ranges, gv_touched_rows added) {
    gv_touched_rows *last = ranges->count > 0 ? &ranges->items[ranges->count - 1] : NULL;
    if (last && last->keys_are_sound == added.keys_are_sound && adjoins(last, &added)) {
        extend(last, &added);
        return GV_OK;
    }
    if (ranges->count == ranges->capacity && ranges->count >= gv_writer_list_limit(writer)) {
        merge(ranges, true);
    }
    return gv_push(&writer->statement_arena, ranges, added);
}
