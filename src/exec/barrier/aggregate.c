/* Grouping and DISTINCT. Each worker aggregates into a table of its own while that fits its cache. After that
 * it puts its rows by in a backlog, by partition, and whoever reads a partition aggregates it whole, in a
 * table that fits the cache again. A backlog that outgrows its memory, or is large and repeats itself, is
 * aggregated early, into tables that all workers share or, once those have used up theirs, is spilled. */
#include "base/pool.h"
#include "exec/barrier/backlog.h"
#include "exec/barrier/barrier.h"
#include "exec/barrier/groups.h"
#include "exec/barrier/spill.h"

enum {
    LEAST_LOCAL_GROUPS = 1 << 12,
    MOST_LOCAL_GROUPS = 1 << 16,
    ROWS_PER_LOCAL_GROUP = 16,
    FEW_GROUPS = 1 << 15, /* One thread merges so few. */
    FIRST_TRIAL_BYTES = 1 << 26,
    SPARE_SHARE = 16,
};

typedef struct partition {
    pthread_mutex_t lock;
    gv_groups groups;
} partition;

typedef struct lane {
    gv_groups groups;
    gv_backlog backlog;
    size_t trial_size; /* The size at which the backlog is next looked at for repeats. */
    gv_spill *spilled; /* By partition; NULL until the lane spills. */
    gv_deal deal;      /* Of the lane's own groups. */
    gv_arena arena;
} lane;

typedef struct aggregate {
    gv_barrier base;
    gv_grouping grouping;
    gv_arena arena;
    lane *lanes;
    _Atomic(partition *) partitions; /* NULL while there is no need. */
    uint64_t most_local;
    _Atomic size_t partitions_size;
    _Atomic uint32_t expected_groups; /* In a partition, going by the last that was read. */
    gv_groups *whole;                 /* All the groups, if they ended in one table. */
    uint64_t span;
} aggregate;

/* A lane's own groups are hashed again in the end, which only many rows repay. */
static uint64_t local_groups_worth_keeping(const gv_barrier *base) {
    double groups = base->step->group.rows_taken / base->lanes / ROWS_PER_LOCAL_GROUP;
    return base->lanes == 1 || groups > MOST_LOCAL_GROUPS ? MOST_LOCAL_GROUPS
                                                          : GV_MAX((uint64_t)groups, LEAST_LOCAL_GROUPS);
}

static gv_status aggregate_open(gv_barrier *base) {
    aggregate *self = (aggregate *)base;
    const gv_step *step = base->step;
    self->arena = gv_arena_make(base->memory);
    GV_TRY(gv_grouping_init(&self->grouping, &self->arena, step, base->types));
    self->lanes = gv_arena_array(&self->arena, lane, base->lanes);
    GV_NEED(self->lanes);
    for (uint32_t i = 0; i < base->lanes; i++) {
        self->lanes[i].groups = gv_groups_make(base->memory, &self->grouping);
        self->lanes[i].groups.memo.arena = &self->lanes[i].groups.arena;
        self->lanes[i].backlog = gv_backlog_make(base->memory, base->types, step->reads.count,
                                                 step->group.key_count, step->group.dense);
        self->lanes[i].trial_size = FIRST_TRIAL_BYTES;
        self->lanes[i].spilled = NULL;
        self->lanes[i].arena = gv_arena_make(base->memory);
    }
    bool needs_one_table = step->group.in_order || (base->lanes == 1 && !self->grouping.can_combine);
    self->most_local = needs_one_table               ? UINT64_MAX
                       : !self->grouping.can_combine ? 0
                       : step->group.dense           ? UINT64_MAX
                                                     : local_groups_worth_keeping(base);
    return GV_OK;
}

static gv_status make_partitions(aggregate *self) {
    if (self->partitions) {
        return GV_OK;
    }
    partition *made = gv_new_array(self->base.memory, partition, GV_PARTITIONS);
    GV_NEED(made);
    for (int i = 0; i < GV_PARTITIONS; i++) {
        made[i] = (partition){PTHREAD_MUTEX_INITIALIZER, gv_groups_make(self->base.memory, &self->grouping)};
    }
    if (!atomic_compare_exchange_strong(&self->partitions, &(partition *){NULL}, made)) {
        gv_free(made);
    }
    return GV_OK;
}

/* Where some rows that were put by are to go. */
typedef struct replay {
    gv_groups *groups;
    gv_arena *scratch;
} replay;

static gv_status add_replayed(gv_context *context, void *opaque, const gv_batch *rows) {
    const replay *state = opaque;
    return gv_groups_add(state->groups, context, state->scratch, rows);
}

static gv_status add_backlog(gv_groups *groups, gv_context *context, gv_arena *scratch,
                             const gv_backlog *backlog, uint32_t index) {
    return gv_backlog_replay(backlog, context, scratch, index, add_replayed, &(replay){groups, scratch});
}

static gv_status spill_backlog(aggregate *self, gv_context *context, lane *own, uint32_t index) {
    own->spilled = own->spilled ? own->spilled : gv_arena_zeros(&own->arena, gv_spill, GV_PARTITIONS);
    GV_NEED(own->spilled);
    GV_EACH (chunk, own->backlog.chunks) {
        const uint32_t *starts = &(*chunk)->starts[index];
        GV_TRY(gv_spill_write(self->base.run, context, &own->arena, &own->spilled[index], &(*chunk)->rows,
                              NULL, starts[0], starts[1] - starts[0]));
    }
    return GV_OK;
}

static gv_status clear_partition(aggregate *self, gv_context *context, lane *own, uint32_t index) {
    if (self->partitions_size > self->base.run->quota && self->base.step->group.key_count > 0) {
        return spill_backlog(self, context, own, index);
    }
    partition *shared = &self->partitions[index];
    pthread_mutex_lock(&shared->lock);
    size_t before = gv_groups_size(&shared->groups);
    gv_status status =
        add_backlog(&shared->groups, context, gv_barrier_scratch(&self->base, context), &own->backlog, index);
    self->partitions_size += gv_groups_size(&shared->groups) - before;
    pthread_mutex_unlock(&shared->lock);
    return status;
}

/* Whether the backlog's groups would take far less memory than its rows, going by one partition. */
static gv_status would_shrink(aggregate *self, gv_context *context, lane *own, bool *shrinks) {
    gv_groups trial = gv_groups_make(self->base.memory, &self->grouping);
    gv_status status =
        add_backlog(&trial, context, gv_barrier_scratch(&self->base, context), &own->backlog, 0);
    *shrinks = gv_groups_size(&trial) * GV_PARTITIONS < gv_backlog_size(&own->backlog) / 2;
    gv_groups_free(&trial);
    own->trial_size *= *shrinks ? 1 : 2;
    return status;
}

/* A backlog grows by small steps, so it may pass its quota as long as half of all memory is free. */
static bool is_short_of_memory(const aggregate *self, size_t backlog_size) {
    const gv_memory *memory = self->base.memory;
    return backlog_size > self->base.run->quota / self->base.lanes &&
           gv_memory_available(memory) < gv_memory_limit(memory) / 2;
}

static gv_status defer_batch(aggregate *self, gv_context *context, lane *own, const gv_batch *batch) {
    gv_arena *scratch = gv_barrier_scratch(&self->base, context);
    GV_TRY(make_partitions(self));
    GV_TRY(gv_backlog_add(&own->backlog, context, scratch, batch));
    size_t size = gv_backlog_size(&own->backlog);
    bool clears = is_short_of_memory(self, size);
    if (!clears && size > own->trial_size) {
        GV_TRY(would_shrink(self, context, own, &clears));
    }
    if (!clears) {
        return GV_OK;
    }
    GV_TRY(gv_backlog_seal(&own->backlog, scratch));
    /* Lanes start at different partitions, so that they do not queue behind each other. */
    uint32_t start = (uint32_t)(own - self->lanes) * GV_PARTITIONS / self->base.lanes;
    for (uint32_t i = 0; i < GV_PARTITIONS; i++) {
        GV_TRY(clear_partition(self, context, own, (start + i) % GV_PARTITIONS));
    }
    gv_backlog_free(&own->backlog);
    return GV_OK;
}

static gv_status aggregate_write(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    (void)part;
    aggregate *self = (aggregate *)sink;
    const gv_step *step = self->base.step;
    lane *own = &self->lanes[gv_lane_of(context, self->base.lanes)];
    bool has_room = own->groups.count < self->most_local &&
                    gv_groups_size(&own->groups) <= self->base.run->quota / self->base.lanes;
    bool must_stay = self->most_local > 0 &&
                     (step->group.in_order || step->group.key_count == 0 || !self->grouping.can_combine);
    bool is_limited = self->base.limit != UINT64_MAX;
    own->groups.keys.keys.borrows_stored = own->backlog.recent.borrows_stored =
        !self->base.run->blueprint->writes;
    if (!has_room && !must_stay) {
        return defer_batch(self, context, own, batch);
    }
    GV_TRY(gv_groups_add(&own->groups, context, gv_barrier_scratch(&self->base, context), batch));
    return is_limited && own->groups.count >= gv_barrier_window_end(&self->base) ? GV_STOP : GV_OK;
}

/* NULL `numbers` means the first `count`. */
static gv_status combine(gv_groups *groups, gv_context *context, gv_arena *scratch, const gv_groups *other,
                         const uint32_t *numbers, uint32_t count) {
    gv_arena_mark mark = gv_arena_position(scratch);
    for (uint32_t first = 0; first < count; first += GV_BATCH_ROWS) {
        uint32_t span = GV_MIN(count - first, GV_BATCH_ROWS);
        uint32_t *listed = gv_arena_array(scratch, uint32_t, span);
        GV_NEED(listed);
        for (uint32_t i = 0; i < span; i++) {
            listed[i] = numbers ? numbers[first + i] : first + i;
        }
        GV_TRY(gv_groups_combine(groups, context, scratch, other, listed, span));
        gv_arena_rewind(scratch, mark);
    }
    return GV_OK;
}

static gv_status deal_lane(gv_context *context, void *state, size_t index) {
    (void)context;
    aggregate *self = state;
    lane *own = &self->lanes[index];
    const gv_step *step = self->base.step;
    GV_TRY(gv_backlog_seal(&own->backlog, &own->arena));
    return gv_keys_deal(&own->arena, own->groups.keys.keys.rows.columns, step->group.key_count,
                        step->group.dense, own->groups.count, &own->deal);
}

static gv_status aggregate_finish(gv_sink *sink, gv_context *context) {
    aggregate *self = (aggregate *)sink;
    gv_groups *largest = &self->lanes[0].groups;
    uint64_t total = 0;
    for (lane *other = self->lanes; other < self->lanes + self->base.lanes; other++) {
        largest = other->groups.count > largest->count ? &other->groups : largest;
        total += other->groups.count;
    }
    if (self->partitions || total - largest->count > FEW_GROUPS) {
        self->base.rows = self->base.step->group.key_count == 0 ? 1 : GV_UNKNOWN_ROWS;
        GV_TRY(make_partitions(self));
        return gv_parallel_for(context, self->base.lanes, deal_lane, self);
    }
    gv_arena *scratch = gv_barrier_scratch(&self->base, context);
    for (lane *other = self->lanes; other < self->lanes + self->base.lanes; other++) {
        GV_TRY(&other->groups == largest
                   ? GV_OK
                   : combine(largest, context, scratch, &other->groups, NULL, other->groups.count));
    }
    bool has_one_group = self->base.step->group.key_count == 0 && !self->base.step->group.collapses;
    GV_TRY(has_one_group ? gv_groups_add(largest, context, scratch, &(gv_batch){0}) : GV_OK);
    self->whole = largest;
    self->base.rows = largest->count;
    return GV_OK;
}

static void aggregate_close(gv_sink *sink) {
    aggregate *self = (aggregate *)sink;
    for (lane *own = self->lanes; own && own < self->lanes + self->base.lanes; own++) {
        gv_backlog_free(&own->backlog);
        gv_groups_free(&own->groups);
        gv_arena_free(&own->arena);
    }
    for (int i = 0; self->partitions && i < GV_PARTITIONS; i++) {
        gv_groups_free(&self->partitions[i].groups);
    }
    gv_free(self->partitions);
    gv_arena_free(&self->arena);
    gv_free(self);
}

static size_t aggregate_divide(gv_barrier *base, size_t wanted) {
    aggregate *self = (aggregate *)base;
    self->span = self->whole ? gv_part_span(base->rows, wanted) : 0;
    return self->whole ? gv_divide_up(base->rows, self->span) : GV_PARTITIONS;
}

static gv_status emit_groups(const gv_groups *groups, gv_worker *worker, uint64_t first, uint64_t end,
                             gv_emit emit, void *state) {
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    for (; first < end; first += worker->run->batch_rows) {
        gv_batch batch;
        GV_TRY(gv_groups_read(groups, worker->context, worker->scratch, (uint32_t)first,
                              (uint32_t)GV_MIN(end - first, worker->run->batch_rows), &batch));
        GV_TRY(emit(worker->context, state, &batch));
        gv_arena_rewind(worker->scratch, mark);
    }
    return GV_OK;
}

static gv_status complete_partition(aggregate *self, gv_worker *worker, uint32_t index) {
    gv_groups *groups = &self->partitions[index].groups;
    gv_context *context = worker->context;
    uint32_t expected = self->expected_groups;
    GV_TRY(expected > 0 ? gv_key_table_reserve(&groups->keys, context, expected + expected / SPARE_SHARE)
                        : GV_OK);
    for (lane *own = self->lanes; own < self->lanes + self->base.lanes; own++) {
        const uint32_t *starts = &own->deal.starts[index];
        groups->keys.keys.borrows = true;
        GV_TRY(combine(groups, context, worker->scratch, &own->groups, own->deal.rows + starts[0],
                       starts[1] - starts[0]));
        GV_TRY(add_backlog(groups, context, worker->scratch, &own->backlog, index));
        groups->keys.keys.borrows = false;
        GV_TRY(own->spilled ? gv_spill_replay(worker, &own->spilled[index], add_replayed,
                                              &(replay){groups, worker->scratch})
                            : GV_OK);
    }
    self->expected_groups = self->base.step->group.key_count > 0 ? groups->count : 0;
    return GV_OK;
}

static gv_status aggregate_read(gv_barrier *base, gv_worker *worker, size_t part, gv_emit emit, void *state) {
    aggregate *self = (aggregate *)base;
    if (self->whole) {
        return emit_groups(self->whole, worker, part * self->span,
                           GV_MIN((part + 1) * self->span, base->rows), emit, state);
    }
    gv_groups *groups = &self->partitions[part].groups;
    GV_TRY(complete_partition(self, worker, (uint32_t)part));
    gv_status status = emit_groups(groups, worker, 0, groups->count, emit, state);
    gv_groups_free(groups);
    return status;
}

const gv_barrier_class gv_aggregate_class = {
    sizeof(aggregate),
    {aggregate_write, gv_sink_ignore_end, aggregate_finish, aggregate_close},
    aggregate_open,
    aggregate_divide,
    aggregate_read};
