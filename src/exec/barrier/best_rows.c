/* Rows gather until there are about twice as many as wanted, and are then sorted and cut. */
#include "exec/barrier/best_rows.h"

#include "base/cpu.h"
#include "exec/barrier/ordering.h"
#include "exec/expression/rows.h"

enum {
    LEAST_SLACK = 256
};

static gv_status cut_pile(gv_best_rows *best, gv_context *context, gv_arena *scratch) {
    const gv_batch *rows = &best->pile.rows;
    uint32_t *ordered;
    GV_TRY(gv_order_batch(scratch, rows, best->key_count, best->descending, true, &ordered));
    gv_pile kept = gv_pile_make(best->pile.bytes.memory, best->pile.types, rows->column_count);
    gv_status status = gv_pile_append(&kept, context, rows->columns, ordered, best->wanted);
    gv_pile_free(&best->pile);
    best->pile = kept;
    best->is_full = true;
    return status;
}

GV_INLINE void threshold_loop(const uint64_t *codes, uint64_t flip, uint64_t threshold, size_t count,
                              uint8_t *restrict flags) {
    for (size_t i = 0; i < count; i++) {
        flags[i] = (codes[i] ^ flip) <= threshold;
    }
}
GV_VECTORIZED(void, test_threshold,
              (const uint64_t *codes, uint64_t flip, uint64_t threshold, size_t count, uint8_t *flags),
              (codes, flip, threshold, count, flags), threshold_loop)

/* Flags the rows whose first key is no worse than that of the last row kept. */
static void flag_contenders(const gv_best_rows *best, const gv_vector *key, uint32_t count, uint8_t *flags) {
    bool descending = best->descending[0];
    const gv_vector *kept = &best->pile.rows.columns[0];
    if (!gv_has_codes(key->type)) {
        for (uint32_t row = 0; row < count; row++) {
            int order = gv_order_key(key, row, kept, best->wanted - 1);
            flags[row] = descending ? order >= 0 : order <= 0;
        }
        return;
    }
    uint64_t threshold;
    gv_order_codes(kept, descending, best->wanted - 1, 1, &threshold);
    if (gv_type_layout(key->type) == GV_LAYOUT_INTEGER && !key->nulls) {
        test_threshold(key->data, gv_order_flip(key->type, descending), threshold, count, flags);
        return;
    }
    uint64_t codes[GV_BATCH_ROWS];
    gv_order_codes(key, descending, 0, count, codes);
    test_threshold(codes, 0, threshold, count, flags);
}

gv_status gv_best_rows_add(gv_best_rows *best, gv_context *context, gv_arena *scratch, size_t part,
                           const gv_batch *batch) {
    uint32_t room = best->wanted + GV_MAX(best->wanted, LEAST_SLACK);
    gv_vector *columns = gv_arena_array(scratch, gv_vector, batch->column_count + 1);
    int64_t *parts = gv_arena_array(scratch, int64_t, batch->count);
    uint32_t *rows = gv_arena_array(scratch, uint32_t, batch->count);
    uint8_t *flags = gv_arena_array(scratch, uint8_t, batch->count);
    GV_NEED(columns && parts && rows && flags);
    columns[batch->column_count] = (gv_vector){gv_type_plain(GV_TYPE_INT64), .integers = parts};
    for (uint32_t first = 0, span; first < batch->count; first += span) {
        span = GV_MIN(batch->count - first, best->is_full ? batch->count : room - best->pile.rows.count);
        for (uint32_t i = 0; i < batch->column_count; i++) {
            columns[i] = gv_vector_from(&batch->columns[i], first);
        }
        if (best->is_full) {
            flag_contenders(best, &columns[0], span, flags);
        } else {
            memset(flags, 1, span);
        }
        uint32_t count = gv_rows_flagged(flags, true, span, rows);
        for (uint32_t i = 0; i < count; i++) {
            parts[rows[i]] = (int64_t)part;
        }
        GV_TRY(gv_pile_append(&best->pile, context, columns, rows, count));
        GV_TRY(best->pile.rows.count >= room ? cut_pile(best, context, scratch) : GV_OK);
    }
    return GV_OK;
}
