/* A partition's keys are numbered by a key table and its rows sorted by those numbers. The table's slots then
 * become the index's. */
#include "exec/join/index.h"

#include "base/pool.h"

enum {
    MOST_UNDIVIDED_ROWS = 1 << 15,
    DEAL_SPAN = 1 << 15,
};

typedef struct span {
    gv_arena arena;
    gv_deal deal;
} span;

typedef struct builder {
    gv_join_index *index;
    const gv_batch *source;
    const gv_type *const *types;
    span *spans;
    size_t span_count; /* 0 if there is one partition. */
} builder;

static gv_status deal_span(gv_context *context, void *state, size_t number) {
    (void)context;
    const builder *self = state;
    span *own = &self->spans[number];
    uint32_t first = (uint32_t)number * DEAL_SPAN;
    gv_batch rows;
    GV_TRY(gv_columns_from(&own->arena, self->source, first, GV_MIN(self->source->count - first, DEAL_SPAN),
                           &rows));
    return gv_keys_deal(&own->arena, rows.columns, self->index->key_count, false, rows.count, &own->deal);
}

/* One partition while it is built. */
typedef struct share {
    gv_arena arena;
    gv_key_table table;
    uint32_t start; /* Of its rows in the index. */
    uint32_t count;
    uint32_t *rows; /* In the source. */
    uint32_t *numbers;
} share;

static gv_status list_rows(const builder *self, size_t partition, share *own) {
    own->count = self->span_count > 0 ? 0 : self->source->count;
    for (size_t i = 0; i < self->span_count; i++) {
        const uint32_t *starts = &self->spans[i].deal.starts[partition];
        own->start += starts[0];
        own->count += starts[1] - starts[0];
    }
    uint32_t *next = own->rows = gv_arena_array(&own->arena, uint32_t, own->count);
    GV_NEED(own->rows);
    for (uint32_t row = 0; self->span_count == 0 && row < own->count; row++) {
        *next++ = row;
    }
    for (size_t i = 0; i < self->span_count; i++) {
        const gv_deal *deal = &self->spans[i].deal;
        for (uint32_t j = deal->starts[partition]; j < deal->starts[partition + 1]; j++) {
            *next++ = (uint32_t)i * DEAL_SPAN + deal->rows[j];
        }
    }
    return GV_OK;
}

static gv_status number_rows(const builder *self, gv_context *context, share *own) {
    gv_vector *keys = gv_arena_array(&own->arena, gv_vector, self->index->key_count);
    own->numbers = gv_arena_array(&own->arena, uint32_t, own->count);
    GV_NEED(keys && own->numbers);
    own->table.keys.borrows = true;
    GV_TRY(gv_key_table_reserve(&own->table, context, GV_MIN(own->count, MOST_UNDIVIDED_ROWS)));
    gv_arena_mark mark = gv_arena_position(&own->arena);
    for (uint32_t first = 0; first < own->count; first += GV_BATCH_ROWS) {
        uint32_t count = GV_MIN(own->count - first, GV_BATCH_ROWS);
        for (uint32_t i = 0; i < self->index->key_count; i++) {
            GV_TRY(
                gv_vector_gather(&own->arena, &self->source->columns[i], own->rows + first, count, &keys[i]));
        }
        GV_TRY(gv_key_table_number(&own->table, context, &own->arena, keys, count, own->numbers + first));
        gv_arena_rewind(&own->arena, mark);
    }
    return GV_OK;
}

static bool has_null_key(const gv_batch *keys, uint32_t row) {
    for (uint32_t i = 0; i < keys->column_count; i++) {
        if (gv_vector_is_null(&keys->columns[i], row)) {
            return true;
        }
    }
    return false;
}

/* Gives each key its run, and `firsts` the start of that. */
static void lay_out_runs(gv_join_index *index, share *own, uint32_t *firsts) {
    const gv_batch *keys = &own->table.keys.rows;
    for (uint32_t i = 0; i < own->count; i++) {
        firsts[own->numbers[i]]++;
    }
    for (uint32_t key = 0, next = own->start; key < keys->count; key++) {
        uint32_t length = firsts[key];
        firsts[key] = next;
        index->ends[next] = has_null_key(keys, key) ? next : next + length;
        next += length;
    }
    if (keys->count < own->count) {
        index->has_repeats = true;
    }
    for (uint64_t *slot = own->table.slots; slot <= own->table.slots + own->table.mask; slot++) {
        /* The cell before the first is -1, which leaves an empty slot empty. */
        *slot = (*slot & GV_TAG_MASK) | (uint32_t)((firsts - 1)[(uint32_t)*slot] + 1);
    }
}

static gv_status build_share(const builder *self, gv_context *context, size_t partition, share *own) {
    gv_join_index *index = self->index;
    GV_TRY(list_rows(self, partition, own));
    GV_TRY(number_rows(self, context, own));
    uint32_t *cells = gv_arena_zeros(&own->arena, uint32_t, (size_t)own->table.keys.rows.count + 1);
    uint32_t *order = gv_arena_array(&own->arena, uint32_t, own->count);
    GV_NEED(cells && order);
    cells[0] = UINT32_MAX;
    uint32_t *places = cells + 1;
    lay_out_runs(index, own, places);
    for (uint32_t i = 0; i < own->count; i++) {
        order[places[own->numbers[i]]++ - own->start] = own->rows[i];
    }
    gv_pile_place(&index->ordered, own->start, self->source->columns, order, own->count);
    index->partitions[partition] = (gv_join_slots){own->table.slots, own->table.mask};
    own->table.slots = NULL;
    return GV_OK;
}

static gv_status build_partition(gv_context *context, void *state, size_t partition) {
    const builder *self = state;
    share own = {gv_arena_make(context->memory),
                 gv_key_table_make(context->memory, self->types, self->index->key_count, false)};
    gv_status status = build_share(self, context, partition, &own);
    gv_key_table_free(&own.table);
    gv_arena_free(&own.arena);
    return status;
}

static gv_status build_partitions(builder *self, gv_context *context) {
    gv_status status = GV_OK;
    self->spans = gv_new_array(context->memory, span, self->span_count);
    GV_NEED(self->spans);
    for (size_t i = 0; i < self->span_count; i++) {
        self->spans[i].arena = gv_arena_make(context->memory);
    }
    self->index->partition_mask = GV_PARTITIONS - 1;
    GV_TRY_DONE(gv_parallel_for(context, self->span_count, deal_span, self));
    status = gv_parallel_for(context, GV_PARTITIONS, build_partition, self);
done:
    for (size_t i = 0; i < self->span_count; i++) {
        gv_arena_free(&self->spans[i].arena);
    }
    gv_free(self->spans);
    return status;
}

gv_status gv_join_index_build(gv_join_index *index, gv_context *context, const gv_batch *rows,
                              const gv_type *const *types, uint32_t key_count) {
    uint32_t last = key_count > 0 ? rows->count : 0;
    *index =
        (gv_join_index){*rows, key_count, gv_new_array(context->memory, uint32_t, (size_t)last + 1),
                        key_count == 0, .ordered = gv_pile_make(context->memory, types, rows->column_count)};
    GV_NEED(index->ends);
    index->ends[last] = rows->count;
    if (last == 0) {
        return GV_OK;
    }
    GV_TRY(gv_pile_reserve(&index->ordered, context, rows->count));
    for (uint32_t i = 0; i < rows->column_count; i++) {
        GV_TRY(rows->columns[i].nulls ? gv_pile_allow_nulls(&index->ordered, i) : GV_OK);
    }
    index->ordered.rows.count = rows->count;
    index->rows = index->ordered.rows;
    builder self = {index, rows, types,
                    .span_count =
                        rows->count > MOST_UNDIVIDED_ROWS ? gv_divide_up(rows->count, DEAL_SPAN) : 0};
    return self.span_count > 0 ? build_partitions(&self, context) : build_partition(context, &self, 0);
}

void gv_join_index_free(gv_join_index *index) {
    for (uint32_t i = 0; i <= index->partition_mask; i++) {
        gv_free(index->partitions[i].slots);
    }
    gv_free(index->ends);
    gv_pile_free(&index->ordered);
}

static const gv_join_slots *slots_for(const gv_join_index *index, uint64_t hash) {
    return &index->partitions[gv_partition_of(hash) & index->partition_mask];
}

/* The first run whose hash agrees and, unless `keys` is NULL, whose key is that of the row. */
GV_INLINE uint32_t find_run(const gv_join_index *index, uint64_t hash, const gv_vector *keys, uint32_t row) {
    const gv_join_slots *table = slots_for(index, hash);
    for (uint64_t place = gv_hash_home(hash, table->mask);; place = (place + 1) & table->mask) {
        uint64_t slot = table->slots[place];
        uint32_t first = (uint32_t)slot - 1;
        if (slot == 0) {
            return index->rows.count;
        }
        if (((slot ^ hash) & GV_TAG_MASK) == 0 &&
            (!keys || gv_keys_equal(keys, row, index->rows.columns, first, index->key_count))) {
            return first;
        }
    }
}

/* Runs are found by their hashes first, and their keys checked afterwards, so that the cache misses overlap.
 */
void gv_join_index_find(const gv_join_index *index, const gv_vector *keys, uint32_t count, uint32_t *firsts) {
    if (index->key_count == 0 || index->rows.count == 0) {
        memset(firsts, 0, count * sizeof *firsts);
        return;
    }
    uint64_t hashes[GV_BATCH_ROWS];
    uint32_t found[GV_BATCH_ROWS];
    uint32_t found_count = 0;
    const gv_vector *kept = index->rows.columns;
    size_t width = gv_layout_width(gv_type_layout(kept->type));
    gv_keys_hash(keys, index->key_count, 0, count, hashes);
    for (uint32_t row = 0; row < count; row++) {
        uint64_t later = hashes[GV_MIN(row + GV_PREFETCH_AHEAD, count - 1)];
        const gv_join_slots *table = slots_for(index, later);
        __builtin_prefetch(&table->slots[gv_hash_home(later, table->mask)]);
        firsts[row] = find_run(index, hashes[row], NULL, row);
        __builtin_prefetch(kept->bytes + firsts[row] * width);
        __builtin_prefetch(&index->ends[firsts[row]]);
        found[found_count] = row;
        found_count += firsts[row] != index->rows.count;
    }
    for (uint32_t i = 0; i < found_count; i++) {
        uint32_t row = found[i];
        if (GV_UNLIKELY(!gv_keys_equal(keys, row, kept, firsts[row], index->key_count))) {
            firsts[row] = find_run(index, hashes[row], keys, row);
        }
    }
}
