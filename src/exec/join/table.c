/* Builds the inner side of a hash join. */
#include "exec/join/table.h"

#include "base/pool.h"
#include "exec/barrier/barrier.h"
#include "exec/runner.h"

gv_status gv_join_spill(gv_join_table *table, gv_context *context, gv_join_lane *lane, gv_pile *pile,
                        gv_spill *partitions) {
    gv_arena scratch = gv_arena_make(context->memory);
    gv_deal deal;
    gv_status status;
    GV_TRY_DONE(
        gv_keys_deal(&scratch, pile->rows.columns, table->step->reads.count, false, pile->rows.count, &deal));
    for (int i = 0; i < GV_PARTITIONS; i++) {
        GV_TRY_DONE(gv_spill_write(table->run, context, &lane->arena, &partitions[i], &pile->rows, deal.rows,
                                   deal.starts[i], deal.starts[i + 1] - deal.starts[i]));
    }
    gv_pile_free(pile);
    table->has_spilled = true;
done:
    gv_arena_free(&scratch);
    return status;
}

static gv_status spill_inner_rows(gv_context *context, void *state, size_t index) {
    gv_join_table *table = state;
    return gv_join_spill(table, context, &table->lanes[index], &table->store.lanes[index].pile,
                         table->lanes[index].inner);
}

static gv_status table_write(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    gv_join_table *table = (gv_join_table *)sink;
    gv_arena *scratch = table->run->workers[context->worker]->scratch;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        GV_TRY(gv_vector_widen(context, scratch, &batch->columns[i], batch->count, table->store.types[i],
                               &batch->columns[i]));
    }
    GV_TRY(gv_row_store_add(&table->store, context, part, batch, batch->count));
    uint32_t lane = gv_lane_of(context, table->store.lane_count);
    bool is_full = table->lanes &&
                   gv_pile_size(&table->store.lanes[lane].pile) > table->run->quota / table->store.lane_count;
    return is_full ? spill_inner_rows(context, table, lane) : GV_OK;
}

static const gv_sink_class table_class = {table_write, gv_sink_ignore_end};

static void table_close(void *state) {
    gv_join_table *table = state;
    if (!table) {
        return;
    }
    for (uint32_t i = 0; table->lanes && i < table->run->worker_count; i++) {
        gv_pile_free(&table->lanes[i].waiting);
        gv_arena_free(&table->lanes[i].arena);
    }
    gv_row_store_free(&table->store);
    gv_join_index_free(&table->index);
    gv_free(table->lanes);
    gv_free(table);
}

/* The types of the keys, and then of some slots. */
static const gv_type **row_types(gv_worker *worker, const gv_step *step, const gv_slots *slots) {
    const gv_type **types = gv_arena_array(&worker->state, const gv_type *, step->reads.count + slots->count);
    for (uint32_t i = 0; types && i < step->reads.count + slots->count; i++) {
        types[i] = i < step->reads.count
                       ? step->join.types[i]
                       : gv_slot_type(worker->run->blueprint, slots->items[i - step->reads.count]);
    }
    return types;
}

static gv_status make_lanes(gv_worker *worker, gv_join_table *table) {
    gv_memory *memory = worker->context->memory;
    const gv_step *step = table->step;
    const gv_type **types = row_types(worker, step, &step->carried);
    GV_NEED(types);
    table->lanes = gv_new_zeroed(memory, gv_join_lane, table->run->worker_count);
    GV_NEED(table->lanes);
    for (uint32_t i = 0; i < table->run->worker_count; i++) {
        table->lanes[i].waiting = gv_pile_make(memory, types, step->reads.count + step->carried.count);
        table->lanes[i].arena = gv_arena_make(memory);
    }
    return GV_OK;
}

static gv_status build(gv_worker *worker, gv_join_table *table) {
    gv_context *context = worker->context;
    const gv_step *step = table->step;
    const gv_plan *child = step->children.items[0];
    const gv_type **types = row_types(worker, step, &step->binds);
    GV_NEED(types);
    GV_TRY(gv_row_store_init(&table->store, context->memory, types, child->columns.count,
                             gv_pool_size(context->pool)));
    GV_TRY(step->join.may_reorder && step->reads.count > 0 ? make_lanes(worker, table) : GV_OK);
    gv_runner *runner;
    GV_TRY(gv_runner_create(worker, child, true, &runner));
    gv_status status = gv_runner_run(runner, &(gv_batch){.count = 1}, &table->sink);
    GV_TRY(status == GV_STOP ? GV_OK : status);
    if (table->has_spilled) {
        return gv_parallel_for(context, table->store.lane_count, spill_inner_rows, table);
    }
    gv_batch rows;
    GV_TRY(gv_row_store_order(&table->store));
    GV_TRY(gv_row_store_flatten(&table->store, context, &rows));
    return gv_join_index_build(&table->index, context, &rows, types, step->reads.count);
}

gv_status gv_join_table_find(gv_worker *worker, const gv_step *step, gv_join_table **found) {
    gv_shared *shared;
    GV_TRY(gv_run_shared(worker, step, &shared));
    gv_status status = GV_OK;
    pthread_mutex_lock(&shared->lock);
    gv_join_table *table = shared->state;
    if (!table || (step->join.follows_writes && table->writes != worker->run->writes)) {
        table_close(table);
        table = gv_new(worker->context->memory, gv_join_table);
        GV_NEED_DONE(table);
        *table = (gv_join_table){{&table_class}, worker->run, step, .writes = worker->run->writes};
        status = build(worker, table);
    }
done:
    if (status != GV_OK) {
        table_close(table);
        table = NULL;
    }
    *found = shared->state = table;
    shared->close = table_close;
    pthread_mutex_unlock(&shared->lock);
    return status;
}
