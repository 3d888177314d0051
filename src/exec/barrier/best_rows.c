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

/* How a row stands against the last one kept, by the keys so far. */
enum {
    WORSE,
    BETTER,
    TIED
};

/* Settles the tied rows that this key tells apart, and says whether any are left. */
GV_INLINE bool settle_loop(const uint64_t *codes, uint64_t flip, uint64_t threshold, size_t count,
                           uint8_t *restrict standings) {
    uint8_t all = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = codes[i] ^ flip;
        uint8_t standing = (uint8_t)((code < threshold) * BETTER + (code == threshold) * TIED);
        standings[i] = standings[i] == TIED ? standing : standings[i];
        all |= standings[i];
    }
    return all & TIED;
}
GV_VECTORIZED(bool, settle,
              (const uint64_t *codes, uint64_t flip, uint64_t threshold, size_t count, uint8_t *standings),
              (codes, flip, threshold, count, standings), settle_loop)

/* Says whether the next key should be tried: some rows are still tied, and surely equal in this one. */
static bool settle_by_key(const gv_best_rows *best, uint32_t index, const gv_vector *key, uint32_t count,
                          uint8_t *standings) {
    bool descending = best->descending[index];
    const gv_vector *kept = &best->pile.rows.columns[index];
    if (!gv_has_codes(key->type)) {
        for (uint32_t row = 0; row < count; row++) {
            int order = standings[row] == TIED ? gv_order_key(key, row, kept, best->wanted - 1) : 0;
            standings[row] = order == 0 ? standings[row] : (order > 0) == descending ? BETTER : WORSE;
        }
        return true;
    }
    uint64_t threshold;
    uint64_t codes[GV_BATCH_ROWS];
    gv_order_codes(kept, descending, best->wanted - 1, 1, &threshold);
    bool has_words = gv_type_layout(key->type) == GV_LAYOUT_INTEGER && !key->nulls;
    if (!has_words) {
        gv_order_codes(key, descending, 0, count, codes);
    }
    return settle(has_words ? key->data : codes, has_words ? gv_order_flip(key->type, descending) : 0,
                  threshold, count, standings) &&
           gv_order_code_is_whole(key->type, descending, threshold);
}

/* Lists the rows that may beat the last one kept. */
static uint32_t find_contenders(const gv_best_rows *best, const gv_vector *keys, uint32_t count,
                                uint32_t *rows) {
    uint8_t standings[GV_BATCH_ROWS];
    memset(standings, TIED, count);
    bool goes_on = best->is_full;
    for (uint32_t i = 0; goes_on && i < best->key_count; i++) {
        goes_on = settle_by_key(best, i, &keys[i], count, standings);
    }
    for (size_t row = 0; row < count; row++) {
        standings[row] = standings[row] != WORSE;
    }
    return gv_rows_flagged(standings, true, count, rows);
}

gv_status gv_best_rows_add(gv_best_rows *best, gv_context *context, gv_arena *scratch, size_t part,
                           const gv_batch *batch) {
    uint32_t room = best->wanted + GV_MAX(best->wanted, LEAST_SLACK);
    gv_vector *columns = gv_arena_array(scratch, gv_vector, batch->column_count + 1);
    int64_t *parts = gv_arena_array(scratch, int64_t, batch->count);
    uint32_t *rows = gv_arena_array(scratch, uint32_t, batch->count);

    GV_NEED(columns && parts && rows);
    columns[batch->column_count] = (gv_vector){gv_type_plain(GV_TYPE_INT64), .integers = parts};
    for (uint32_t first = 0, span; first < batch->count; first += span) {
        span = GV_MIN(batch->count - first, best->is_full ? batch->count : room - best->pile.rows.count);
        for (uint32_t i = 0; i < batch->column_count; i++) {
            columns[i] = gv_vector_from(&batch->columns[i], first);
        }
        uint32_t count = find_contenders(best, columns, span, rows);
        for (uint32_t i = 0; i < count; i++) {
            parts[rows[i]] = (int64_t)part;
        }
        GV_TRY(gv_pile_append(&best->pile, context, columns, rows, count));
        GV_TRY(best->pile.rows.count >= room ? cut_pile(best, context, scratch) : GV_OK);
    }
    return GV_OK;
}
