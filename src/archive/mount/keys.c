/* Either way of searching gives candidates, which are then compared with the column. */
#include "archive/mount/keys.h"

#include "base/pool.h"

enum {
    SMALL_COLUMN = 4 * GV_GROUP_ROWS, /* Is indexed at once. */
    FEW_KEYS = 8,
    INDEX_BYTES_PER_KEY = 5,
};

typedef struct indexing {
    gv_lazy_column *column;
    gv_key_builder *builder;
} indexing;

static uint32_t block_rows(const gv_lazy_column *column, uint64_t first) {
    return (uint32_t)GV_MIN(column->rows - first, GV_GROUP_ROWS);
}

static gv_status index_block(gv_context *context, void *state, size_t block) {
    const indexing *work = state;
    gv_arena arena = gv_arena_make(context->memory);
    uint32_t first = (uint32_t)block << GV_GROUP_SHIFT;
    uint32_t count = block_rows(work->column, first);
    gv_vector values;
    gv_status status;
    GV_TRY_DONE(gv_lazy_column_read(work->column, context, &arena, first, count, &values));
    status = gv_key_builder_add(work->builder, context, &values, NULL, first, count);
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status build_index(void *owner, gv_context *context, uint32_t first, uint32_t end) {
    (void)end;
    gv_lazy_keys *keys = owner;
    gv_archive_cache *cache = keys->run.cache;
    indexing work = {keys->column};
    gv_data_file *file;
    gv_key_run *run;
    gv_status status;
    GV_TRY(gv_key_builder_create(context, cache->scratch_folder, &work.builder));
    GV_TRY_DONE(gv_parallel_for(context, work.column->blocks.count, index_block, &work));
    GV_TRY_DONE(gv_archive_cache_file(cache, context, work.column->rows * INDEX_BYTES_PER_KEY, &file));
    GV_TRY_DONE(gv_key_builder_finish(work.builder, context, file, NULL, NULL, &run));
    gv_lazy_put(&keys->run, first, run);
done:
    gv_key_builder_free(work.builder);
    return status;
}

gv_status gv_lazy_keys_init(gv_lazy_keys *keys, gv_lazy_column *column) {
    static const gv_lazy_class class = {build_index};
    keys->column = column;
    return gv_lazy_init(&keys->run, column->blocks.cache, &class, keys, 1);
}

void gv_lazy_keys_close(gv_lazy_keys *keys) {
    if (keys->run.count > 0) {
        gv_key_run_release((gv_key_run *)gv_lazy_peek(&keys->run, 0));
    }
}

static gv_status weed_out(gv_lazy_column *column, gv_context *context, gv_arena *arena,
                          const gv_vector *wanted, gv_candidates *candidates) {
    uint64_t *rows = gv_arena_array(arena, uint64_t, candidates->count);
    GV_NEED(rows);
    for (uint32_t i = 0; i < candidates->count; i++) {
        rows[i] = candidates->items[i].row;
    }
    gv_vector stored;
    GV_TRY(gv_lazy_column_gather(column, context, arena, rows, UINT32_MAX, candidates->count, &stored));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < candidates->count; i++) {
        candidates->items[kept] = candidates->items[i];
        kept += gv_keys_are_equal(wanted, candidates->items[i].key, &stored, i);
    }
    candidates->count = kept;
    return GV_OK;
}

static gv_status find_indexed(gv_lazy_keys *keys, gv_context *context, gv_arena *arena,
                              const gv_vector *wanted, uint32_t count, gv_candidates *matches) {
    GV_TRY(gv_lazy_need(&keys->run, context, 0));
    const gv_key_run *run = gv_lazy_peek(&keys->run, 0);
    GV_TRY(gv_key_run_find(run, context, arena, wanted, count, matches));
    bool are_certain = gv_type_is_integer(wanted->type) && gv_key_run_is_exact(run);
    return are_certain ? GV_OK : weed_out(keys->column, context, arena, wanted, matches);
}

static gv_status search_range(gv_lazy_column *column, gv_context *context, gv_arena *arena,
                              const gv_vector *wanted, uint32_t key, gv_row_range range,
                              gv_candidates *matches) {
    gv_arena scratch = gv_arena_make(context->memory);
    gv_status status = GV_OK;
    while (range.start < range.end) {
        uint32_t count =
            (uint32_t)GV_MIN(range.end - range.start, GV_GROUP_ROWS - range.start % GV_GROUP_ROWS);
        gv_vector stored;
        gv_arena_reset(&scratch);
        GV_TRY_DONE(gv_lazy_column_read(column, context, &scratch, range.start, count, &stored));
        for (uint32_t i = 0; i < count; i++) {
            if (gv_keys_are_equal(wanted, key, &stored, i)) {
                GV_TRY_DONE(gv_push(arena, matches, (gv_candidate){key, (uint32_t)range.start + i}));
            }
        }
        range.start += count;
    }
done:
    gv_arena_free(&scratch);
    return status;
}

/* GV_STOP once an index is the better way. */
static gv_status search_files(gv_lazy_keys *keys, gv_context *context, gv_arena *arena,
                              const gv_vector *wanted, uint32_t key, gv_candidates *matches) {
    gv_lazy_column *column = keys->column;
    gv_bound bound = {column->index, GV_EQUAL, gv_vector_get(wanted, key)};
    gv_row_ranges ranges = {0};
    if (bound.value.kind == GV_NULL) {
        return GV_OK;
    }
    GV_TRY(gv_sheet_narrow(column->sheet, context, arena, &bound, (gv_row_range){0, column->rows}, true,
                           &ranges));
    uint64_t cost = GV_GROUP_ROWS;
    GV_EACH (range, ranges) {
        cost += range->end - range->start;
    }
    if (atomic_fetch_add(&keys->rows_searched, cost) + cost > column->rows) {
        return GV_STOP;
    }
    GV_EACH (range, ranges) {
        GV_TRY(search_range(column, context, arena, wanted, key, *range, matches));
    }
    return GV_OK;
}

gv_status gv_lazy_keys_find(gv_lazy_keys *keys, gv_context *context, gv_arena *arena, const gv_vector *wanted,
                            uint32_t count, gv_candidates *matches) {
    *matches = (gv_candidates){0};
    if (keys->column->rows == 0) {
        return GV_OK;
    }
    bool searches = !gv_lazy_peek(&keys->run, 0) && count <= FEW_KEYS && keys->column->rows > SMALL_COLUMN;
    gv_status status = searches ? GV_OK : GV_STOP;
    for (uint32_t key = 0; status == GV_OK && key < count; key++) {
        status = search_files(keys, context, arena, wanted, key, matches);
    }
    if (status != GV_STOP) {
        return status;
    }
    matches->count = 0;
    return find_indexed(keys, context, arena, wanted, count, matches);
}

/* One key at a time, since each look-up of a repeated key lists all its rows. */
static gv_status check_block(gv_context *context, void *state, size_t block) {
    gv_lazy_keys *keys = state;
    gv_arena arena = gv_arena_make(context->memory);
    uint64_t first = block << GV_GROUP_SHIFT;
    gv_vector values;
    gv_status status;
    GV_TRY_DONE(
        gv_lazy_column_read(keys->column, context, &arena, first, block_rows(keys->column, first), &values));
    gv_arena_mark mark = gv_arena_position(&arena);
    for (uint32_t i = 0; i < block_rows(keys->column, first); i++) {
        gv_candidates matches = {0};
        gv_vector key = gv_vector_from(&values, i);
        GV_TRY_DONE(find_indexed(keys, context, &arena, &key, 1, &matches));
        if (matches.count != 1) {
            GV_TRY_DONE(gv_lazy_column_invalid(keys->column, context, first + i,
                                               matches.count ? "is the key, and another row has the same"
                                                             : "is the key, and has no value"));
        }
        gv_arena_rewind(&arena, mark);
    }
done:
    gv_arena_free(&arena);
    return status;
}

gv_status gv_lazy_keys_check(gv_lazy_keys *keys, gv_context *context) {
    GV_TRY(keys->column->rows > 0 ? gv_lazy_need(&keys->run, context, 0) : GV_OK);
    return gv_parallel_for(context, keys->column->blocks.count, check_block, keys);
}
