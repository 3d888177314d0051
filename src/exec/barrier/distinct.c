/* An aggregation with DISTINCT functions, made of aggregations that have none and so can be shared among
 * threads and spilled. Each DISTINCT argument has a sieve, which groups by the keys and by it. When the input
 * ends, what is in the sieves joins the other rows in the last aggregation. There each function has a column
 * of its own, which is null in the rows that are not meant for it. */
#include "base/pool.h"
#include "exec/barrier/barrier.h"

enum {
    PARTS_PER_LANE = 4
};

typedef struct sieve {
    struct distinct *owner;
    uint32_t argument; /* An index in the step's reads. */
    gv_barrier *barrier;
} sieve;

typedef struct distinct {
    gv_barrier base;
    gv_arena arena;
    GV_ARRAY(sieve) sieves;
    gv_barrier *last;
    bool has_plain_functions;
} distinct;

bool gv_distinct_suits(const gv_step *step) {
    bool has_distinct = false;
    bool has_parameters = false;
    GV_EACH (function, step->group.functions) {
        has_distinct |= function->distinct;
        has_parameters |= function->parameter != GV_NO_COLUMN;
    }
    return has_distinct && !has_parameters && !step->group.in_order;
}

/* A step that reads the same keys and `more` other columns, whose types are left to be set. */
static gv_status derive_step(distinct *self, uint32_t more, gv_step **step, const gv_type ***types) {
    uint32_t key_count = self->base.step->group.key_count;
    *step = gv_arena_new(&self->arena, gv_step);
    *types = gv_arena_array(&self->arena, const gv_type *, key_count + more);
    GV_NEED(*step && *types);
    **step = (gv_step){
        GV_STEP_AGGREGATE, .reads.count = key_count + more,
        .group = {key_count, .weight = GV_NO_COLUMN, .rows_taken = self->base.step->group.rows_taken}};
    memcpy(*types, self->base.types, key_count * sizeof(gv_type *));
    return GV_OK;
}

static gv_status add_sieve(distinct *self, uint32_t argument) {
    GV_EACH (known, self->sieves) {
        if (known->argument == argument) {
            return GV_OK;
        }
    }
    gv_step *step;
    const gv_type **types;
    GV_TRY(derive_step(self, 1, &step, &types));
    types[step->group.key_count++] = self->base.types[argument];
    GV_TRY(gv_push(&self->arena, &self->sieves, (sieve){self, argument}));
    return gv_barrier_nest(&self->base, step, types, &self->sieves.items[self->sieves.count - 1].barrier);
}

static gv_status distinct_open(gv_barrier *base) {
    distinct *self = (distinct *)base;
    self->arena = gv_arena_make(base->memory);
    bool has_weight = base->step->group.weight != GV_NO_COLUMN;
    gv_step *step;
    const gv_type **types;
    GV_TRY(derive_step(self, base->step->group.functions.count + has_weight, &step, &types));

    step->group.dense = base->step->group.dense;
    uint32_t column = step->group.key_count;
    GV_EACH (function, base->step->group.functions) {
        types[column] = function->argument == GV_NO_COLUMN ? gv_type_plain(GV_TYPE_BOOLEAN)
                                                           : base->types[function->argument];
        GV_TRY(gv_push(&self->arena, &step->group.functions,
                       (gv_aggregate){function->kind, false, column++, GV_NO_COLUMN}));
        GV_TRY(function->distinct ? add_sieve(self, function->argument) : GV_OK);
        self->has_plain_functions |= !function->distinct;
    }
    if (has_weight) {
        types[column] = gv_type_plain(GV_TYPE_INT64);
        step->group.weight = column;
    }
    return gv_barrier_nest(base, step, types, &self->last);
}

/* A function's column for some rows of the input or, with `from`, of a sieve. */
static gv_status column_for(const distinct *self, gv_arena *scratch, uint32_t index, const sieve *from,
                            const gv_batch *rows, gv_vector *column) {
    const gv_step *step = self->base.step;
    const gv_aggregate *function = &step->group.functions.items[index];
    if (from ? !function->distinct || function->argument != from->argument : function->distinct) {
        return gv_vector_of_nulls(scratch, self->last->types[step->group.key_count + index], rows->count,
                                  column);
    }
    if (function->argument == GV_NO_COLUMN) {
        gv_value present = gv_boolean(true);
        return gv_vector_repeat(scratch, &present, rows->count, column);
    }
    *column = rows->columns[from ? step->group.key_count : function->argument];
    return GV_OK;
}

static gv_status write_last(distinct *self, gv_context *context, const sieve *from, const gv_batch *rows) {
    const gv_step *step = self->base.step;
    gv_arena *scratch = gv_barrier_scratch(&self->base, context);
    uint32_t column_count = self->last->step->reads.count;
    gv_batch batch = {gv_arena_array(scratch, gv_vector, column_count), column_count, rows->count};
    GV_NEED(batch.columns);
    memcpy(batch.columns, rows->columns, step->group.key_count * sizeof(gv_vector));
    for (uint32_t i = 0; i < step->group.functions.count; i++) {
        GV_TRY(column_for(self, scratch, i, from, rows, &batch.columns[step->group.key_count + i]));
    }
    if (step->group.weight != GV_NO_COLUMN && from) {
        gv_value one = gv_integer(1);
        GV_TRY(gv_vector_repeat(scratch, &one, rows->count, &batch.columns[column_count - 1]));
    } else if (step->group.weight != GV_NO_COLUMN) {
        batch.columns[column_count - 1] = rows->columns[step->group.weight];
    }
    return self->last->sink.class->write(&self->last->sink, context, 0, &batch);
}

static gv_status distinct_write(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    distinct *self = (distinct *)sink;
    uint32_t key_count = self->base.step->group.key_count;
    gv_vector *columns = gv_arena_array(gv_barrier_scratch(&self->base, context), gv_vector, key_count + 1);
    GV_NEED(columns);
    memcpy(columns, batch->columns, key_count * sizeof *columns);
    GV_EACH (target, self->sieves) {
        gv_sink *nested = &target->barrier->sink;
        columns[key_count] = batch->columns[target->argument];
        GV_TRY(
            nested->class->write(nested, context, part, &(gv_batch){columns, key_count + 1, batch->count}));
    }
    return self->has_plain_functions ? write_last(self, context, NULL, batch) : GV_OK;
}

static gv_status take_sifted(gv_context *context, void *state, const gv_batch *rows) {
    const sieve *from = state;
    return write_last(from->owner, context, from, rows);
}

static gv_status drain_part(gv_context *context, void *state, size_t part) {
    gv_barrier *barrier = ((sieve *)state)->barrier;
    gv_worker *worker;
    GV_TRY(gv_run_worker(barrier->run, context, &worker));
    return barrier->class->read(barrier, worker, part, take_sifted, state);
}

static gv_status drain(distinct *self, gv_context *context, sieve *from) {
    gv_barrier *barrier = from->barrier;
    GV_TRY(barrier->sink.class->finish(&barrier->sink, context));
    bool shared = self->base.lanes > 1 && barrier->rows > GV_GROUP_ROWS;
    size_t parts = barrier->class->divide(barrier, shared ? (size_t)self->base.lanes * PARTS_PER_LANE : 1);
    for (size_t part = 0; !shared && part < parts; part++) {
        GV_TRY(drain_part(context, from, part));
    }
    gv_status status = shared ? gv_parallel_for(context, parts, drain_part, from) : GV_OK;
    self->base.run->workers[context->worker]->context = context;
    gv_sink_close(&barrier->sink);
    from->barrier = NULL;
    return status;
}

static gv_status distinct_finish(gv_sink *sink, gv_context *context) {
    distinct *self = (distinct *)sink;
    GV_EACH (from, self->sieves) {
        GV_TRY(drain(self, context, from));
    }
    GV_TRY(self->last->sink.class->finish(&self->last->sink, context));
    self->base.rows = self->last->rows;
    return GV_OK;
}

static void distinct_close(gv_sink *sink) {
    distinct *self = (distinct *)sink;
    GV_EACH (nested, self->sieves) {
        gv_sink_close(nested->barrier ? &nested->barrier->sink : NULL);
    }
    gv_sink_close(self->last ? &self->last->sink : NULL);
    gv_arena_free(&self->arena);
    gv_free(self);
}

static size_t distinct_divide(gv_barrier *base, size_t wanted) {
    gv_barrier *last = ((distinct *)base)->last;
    return last->class->divide(last, wanted);
}

static gv_status distinct_read(gv_barrier *base, gv_worker *worker, size_t part, gv_emit emit, void *state) {
    gv_barrier *last = ((distinct *)base)->last;
    return last->class->read(last, worker, part, emit, state);
}

const gv_barrier_class gv_distinct_class = {
    sizeof(distinct),
    {distinct_write, gv_sink_ignore_end, distinct_finish, distinct_close},
    distinct_open,
    distinct_divide,
    distinct_read};
