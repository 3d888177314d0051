/* Runs child plans for the rows of a batch, and evaluates subqueries that way. */
#include "exec/operator/operator.h"
#include "exec/runner.h"

typedef struct relay {
    gv_sink sink;
    gv_worker *worker;
    bool numbered;
    uint32_t row; /* The row being run, if they are run one at a time. */
    gv_subplan_rows take;
    void *state;
} relay;

static gv_status relay_write(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    (void)context;
    (void)part;
    relay *self = (relay *)sink;
    uint32_t *origins = gv_arena_array(self->worker->scratch, uint32_t, batch->count);
    GV_NEED(origins);
    gv_batch columns = {batch->columns, batch->column_count - self->numbered, batch->count};
    const int64_t *numbers = self->numbered ? batch->columns[columns.column_count].integers : NULL;
    for (uint32_t i = 0; i < columns.count; i++) {
        origins[i] = numbers ? (uint32_t)numbers[i] : self->row;
    }
    return self->take(self->state, origins, &columns);
}

static const gv_sink_class relay_class = {relay_write, gv_sink_ignore_end};

/* With `stops_each`, GV_STOP ends only the row in hand, if rows are run one at a time. */
static gv_status run_rows(gv_runner *runner, const gv_batch *batch, gv_subplan_rows take, void *state,
                          bool stops_each) {
    const gv_plan *plan = gv_runner_plan(runner);
    gv_worker *worker = gv_runner_worker(runner);
    relay sink = {{&relay_class}, worker, plan->origin != GV_NO_SLOT, 0, take, state};
    if (sink.numbered) {
        return gv_runner_run(runner, batch, &sink.sink);
    }
    gv_batch row = {gv_arena_array(worker->scratch, gv_vector, batch->column_count), batch->column_count, 1};
    GV_NEED(row.columns);
    for (; sink.row < batch->count; sink.row++) {
        GV_EACH (slot, plan->inputs) {
            row.columns[*slot] = gv_vector_from(&batch->columns[*slot], sink.row);
        }
        gv_status status = gv_runner_run(runner, &row, &sink.sink);
        GV_TRY(status == GV_STOP && stops_each ? GV_OK : status);
    }
    return GV_OK;
}

gv_status gv_run_subplan(gv_runner *runner, const gv_batch *batch, gv_subplan_rows take, void *state) {
    return run_rows(runner, batch, take, state, false);
}

typedef struct tally {
    gv_context *context;
    int64_t *counts;
    uint32_t last_row; /* Of those that are run together. */
} tally;

static gv_status add_counts(void *opaque, const uint32_t *origins, const gv_batch *columns) {
    tally *state = opaque;
    const int64_t *weights = columns->column_count > 0 ? columns->columns[0].integers : NULL;
    bool overflow = false;
    for (uint32_t i = 0; i < columns->count; i++) {
        int64_t *count = &state->counts[origins[i]];
        overflow |= __builtin_add_overflow(*count, weights ? weights[i] : 1, count);
    }
    return overflow ? gv_fail_count(state->context) : GV_OK;
}

/* Rows come in order, so once the last has a match there is nothing more to learn. */
static gv_status mark_rows(void *opaque, const uint32_t *origins, const gv_batch *columns) {
    tally *state = opaque;
    for (uint32_t i = 0; i < columns->count; i++) {
        state->counts[origins[i]] = 1;
    }
    return origins[columns->count - 1] >= state->last_row ? GV_STOP : GV_OK;
}

gv_status gv_count_subplan(gv_runner *runner, const gv_batch *batch, bool only_exists, int64_t *counts) {
    bool numbered = gv_runner_plan(runner)->origin != GV_NO_SLOT;
    tally state = {gv_runner_worker(runner)->context, counts, numbered ? batch->count - 1 : 0};
    memset(counts, 0, batch->count * sizeof *counts);
    gv_status status = run_rows(runner, batch, only_exists ? mark_rows : add_counts, &state, true);
    return status == GV_STOP ? GV_OK : status;
}

typedef struct collection {
    gv_arena kept; /* The child's batches die with the scratch that the result is to live in. */
    gv_buffer items;
    int64_t *counts;
} collection;

static gv_status collect_rows(void *opaque, const uint32_t *origins, const gv_batch *columns) {
    collection *state = opaque;
    for (uint32_t i = 0; i < columns->count; i++) {
        gv_value item = gv_vector_get(&columns->columns[0], i);
        GV_TRY(gv_value_keep(&state->kept, &item));
        gv_buffer_append(&state->items, &item, sizeof item);
        state->counts[origins[i]]++;
    }
    return gv_buffer_status(&state->items);
}

static gv_status collect(gv_runner *runner, gv_arena *arena, const gv_batch *batch, int64_t *counts,
                         gv_vector *result) {
    collection state = {gv_arena_make(arena->memory), gv_buffer_make(arena->memory), counts};
    memset(counts, 0, batch->count * sizeof *counts);
    gv_status status;
    GV_TRY_DONE(gv_run_subplan(runner, batch, collect_rows, &state));
    GV_TRY_DONE(gv_vector_allocate(arena, gv_type_plain(GV_TYPE_LIST), batch->count, result));
    const gv_value *items = (const gv_value *)state.items.data;
    for (size_t row = 0, first = 0; row < batch->count; first += (size_t)counts[row++]) {
        result->values[row] = gv_list_value(counts[row] > 0 ? items + first : NULL, (uint32_t)counts[row]);
        GV_TRY_DONE(gv_value_keep(arena, &result->values[row]));
    }
done:
    gv_arena_free(&state.kept);
    gv_buffer_free(&state.items);
    return status;
}

gv_status gv_run_subquery(const gv_environment *environment, gv_context *context, gv_arena *arena,
                          const gv_subquery *subquery, void **cache, gv_arena *cache_arena,
                          const gv_batch *batch, gv_vector *result) {
    (void)context;
    (void)cache_arena;
    if (!*cache) {
        gv_runner *created;
        GV_TRY(gv_runner_create((gv_worker *)environment, subquery->plan, false, &created));
        *cache = created;
    }
    int64_t *counts = gv_arena_array(arena, int64_t, batch->count);
    GV_NEED(counts);
    if (subquery->kind == GV_SUBQUERY_COLLECT) {
        return collect(*cache, arena, batch, counts, result);
    }
    GV_TRY(batch->count > 0 ? gv_count_subplan(*cache, batch, subquery->kind == GV_SUBQUERY_EXISTS, counts)
                            : GV_OK);
    if (subquery->kind == GV_SUBQUERY_COUNT) {
        *result = (gv_vector){gv_type_plain(GV_TYPE_INT64), .integers = counts};
        return GV_OK;
    }
    GV_TRY(gv_vector_allocate(arena, gv_type_plain(GV_TYPE_BOOLEAN), batch->count, result));
    for (uint32_t i = 0; i < batch->count; i++) {
        result->bytes[i] = (uint8_t)counts[i];
    }
    return GV_OK;
}
