/* Grouping and DISTINCT. Each worker aggregates into a table of its own while that fits its cache. After that
 * it deals rows by their hash into partitions, which are aggregated a good many rows at a time, so that each
 * stays in the cache in its turn; and the workers' tables are merged into the partitions by whoever reads
 * them. */
#include "base/pool.h"
#include "exec/barrier/barrier.h"
#include "exec/barrier/groups.h"

enum {
    PARTITIONS = 64,
    MOST_LOCAL_GROUPS = 1 << 16,
    FEW_GROUPS = 1 << 15, /* One thread merges so few. */
    MOST_WAITING_ROWS = 1 << 16,
    BYTES_PER_WAITING_VALUE = 32,
};

typedef struct partition {
    pthread_mutex_t lock;
    gv_groups groups;
} partition;

typedef struct lane {
    gv_groups groups;
    gv_pile *waiting; /* By partition; NULL until the lane deals rows. */
    uint32_t *dealt;  /* The lane's own groups, by partition. */
    uint32_t starts[PARTITIONS + 1];
} lane;

typedef struct aggregate {
    gv_barrier base;
    gv_grouping grouping;
    gv_arena arena;
    lane *lanes;
    _Atomic(partition *) partitions; /* NULL while there is no need. */
    uint64_t most_local;
    uint64_t most_waiting;
    gv_groups *whole; /* All the groups, if they ended in one table. */
    uint64_t span;
} aggregate;

static gv_status aggregate_open(gv_barrier *base) {
    aggregate *self = (aggregate *)base;
    const gv_step *step = base->step;
    self->arena = gv_arena_make(base->memory);
    GV_TRY(gv_grouping_init(&self->grouping, &self->arena, base->run->blueprint, step, base->types));
    self->lanes = gv_arena_array(&self->arena, lane, base->lanes);
    GV_NEED(self->lanes);
    for (uint32_t i = 0; i < base->lanes; i++) {
        self->lanes[i].groups = gv_groups_make(base->memory, &self->grouping);
        self->lanes[i].waiting = NULL;
        self->lanes[i].dealt = NULL;
    }
    bool needs_one_table = step->group.in_order || (base->lanes == 1 && !self->grouping.can_combine);
    self->most_local = needs_one_table               ? UINT64_MAX
                       : !self->grouping.can_combine ? 0
                       : step->group.dense           ? UINT64_MAX
                                                     : MOST_LOCAL_GROUPS;
    size_t bytes_per_row =
        (size_t)base->lanes * PARTITIONS * (step->reads.count + 1) * BYTES_PER_WAITING_VALUE;
    self->most_waiting = GV_MIN(gv_memory_available(base->memory) / 4 / bytes_per_row, MOST_WAITING_ROWS);
    return GV_OK;
}

static gv_status make_partitions(aggregate *self) {
    if (self->partitions) {
        return GV_OK;
    }
    partition *made = gv_new_array(self->base.memory, partition, PARTITIONS);
    GV_NEED(made);
    for (int i = 0; i < PARTITIONS; i++) {
        made[i] = (partition){PTHREAD_MUTEX_INITIALIZER, gv_groups_make(self->base.memory, &self->grouping)};
    }
    if (!atomic_compare_exchange_strong(&self->partitions, &(partition *){NULL}, made)) {
        gv_free(made);
    }
    return GV_OK;
}

/* Nodes are dealt by their page in a node map, so that no two partitions make the same page. */
static void find_partitions(const aggregate *self, const gv_vector *keys, uint32_t count,
                            uint8_t *partitions) {
    uint64_t hashes[GV_BATCH_ROWS];
    for (uint32_t first = 0; first < count; first += GV_BATCH_ROWS) {
        uint32_t span = GV_MIN(count - first, GV_BATCH_ROWS);
        bool dense = self->base.step->group.dense;
        if (!dense) {
            gv_keys_hash(keys, self->base.step->group.key_count, first, span, hashes);
        }
        for (uint32_t i = 0; i < span; i++) {
            partitions[first + i] =
                (uint8_t)(((dense ? (uint64_t)keys->integers[first + i] : hashes[i]) >> GV_NODE_PAGE_SHIFT) %
                          PARTITIONS);
        }
    }
}

/* Lists the rows by partition, in `dealt`. */
static gv_status deal(const aggregate *self, gv_arena *scratch, const gv_vector *keys, uint32_t count,
                      uint32_t *dealt, uint32_t *starts) {
    uint8_t *partitions = gv_arena_array(scratch, uint8_t, count);
    GV_NEED(partitions);
    find_partitions(self, keys, count, partitions);
    uint32_t places[PARTITIONS] = {0};
    for (uint32_t row = 0; row < count; row++) {
        places[partitions[row]]++;
    }
    starts[0] = 0;
    for (int i = 0; i < PARTITIONS; i++) {
        starts[i + 1] = starts[i] + places[i];
        places[i] = starts[i];
    }
    for (uint32_t row = 0; row < count; row++) {
        dealt[places[partitions[row]]++] = row;
    }
    return GV_OK;
}

static gv_status add_waiting(gv_groups *groups, gv_context *context, gv_arena *scratch,
                             const gv_pile *waiting) {
    gv_arena_mark mark = gv_arena_position(scratch);
    for (uint32_t first = 0; first < waiting->rows.count; first += GV_BATCH_ROWS) {
        gv_batch rows;
        GV_TRY(gv_columns_from(scratch, &waiting->rows, first,
                               GV_MIN(waiting->rows.count - first, GV_BATCH_ROWS), &rows));
        GV_TRY(gv_groups_add(groups, context, scratch, &rows));
        gv_arena_rewind(scratch, mark);
    }
    return GV_OK;
}

static gv_status deal_batch(aggregate *self, gv_context *context, lane *own, const gv_batch *batch) {
    gv_arena *scratch = gv_barrier_scratch(&self->base, context);
    if (!own->waiting) {
        GV_TRY(make_partitions(self));
        own->waiting = gv_new_array(self->base.memory, gv_pile, PARTITIONS);
        GV_NEED(own->waiting);
        for (int i = 0; i < PARTITIONS; i++) {
            own->waiting[i] = gv_pile_make(self->base.memory, self->base.types, batch->column_count);
        }
    }
    uint32_t starts[PARTITIONS + 1];
    uint32_t *dealt = gv_arena_array(scratch, uint32_t, batch->count);
    GV_NEED(dealt);
    GV_TRY(deal(self, scratch, batch->columns, batch->count, dealt, starts));
    for (int i = 0; i < PARTITIONS; i++) {
        gv_pile *waiting = &own->waiting[i];
        GV_TRY(starts[i + 1] > starts[i] ? gv_pile_append(waiting, context, batch->columns, dealt + starts[i],
                                                          starts[i + 1] - starts[i])
                                         : GV_OK);
        if (waiting->rows.count > self->most_waiting) {
            partition *shared = &self->partitions[i];
            pthread_mutex_lock(&shared->lock);
            gv_status status = add_waiting(&shared->groups, context, scratch, waiting);
            pthread_mutex_unlock(&shared->lock);
            GV_TRY(status);
            gv_pile_clear(waiting);
        }
    }
    return GV_OK;
}

static gv_status aggregate_write(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    (void)part;
    aggregate *self = (aggregate *)sink;
    lane *own = &self->lanes[gv_lane_of(context, self->base.lanes)];
    return own->groups.count < self->most_local
               ? gv_groups_add(&own->groups, context, gv_barrier_scratch(&self->base, context), batch)
               : deal_batch(self, context, own, batch);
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
    aggregate *self = state;
    lane *own = &self->lanes[index];
    gv_arena scratch = gv_arena_make(context->memory);
    own->dealt = gv_new_array(context->memory, uint32_t, own->groups.count);
    GV_NEED(own->dealt);
    gv_status status =
        deal(self, &scratch, own->groups.keys.keys.rows.columns, own->groups.count, own->dealt, own->starts);
    gv_arena_free(&scratch);
    return status;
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
    GV_TRY(self->base.step->group.key_count == 0 ? gv_groups_add(largest, context, scratch, &(gv_batch){0})
                                                 : GV_OK);
    self->whole = largest;
    self->base.rows = largest->count;
    return GV_OK;
}

static void aggregate_close(gv_sink *sink) {
    aggregate *self = (aggregate *)sink;
    for (lane *own = self->lanes; own && own < self->lanes + self->base.lanes; own++) {
        for (int i = 0; own->waiting && i < PARTITIONS; i++) {
            gv_pile_free(&own->waiting[i]);
        }
        gv_groups_free(&own->groups);
        gv_free(own->waiting);
        gv_free(own->dealt);
    }
    for (int i = 0; self->partitions && i < PARTITIONS; i++) {
        gv_groups_free(&self->partitions[i].groups);
    }
    gv_free(self->partitions);
    gv_arena_free(&self->arena);
    gv_free(self);
}

static size_t aggregate_divide(gv_barrier *base, size_t wanted) {
    aggregate *self = (aggregate *)base;
    self->span = self->whole ? gv_part_span(base->rows, wanted) : 0;
    return self->whole ? gv_divide_up(base->rows, self->span) : PARTITIONS;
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

static gv_status aggregate_read(gv_barrier *base, gv_worker *worker, size_t part, gv_emit emit, void *state) {
    aggregate *self = (aggregate *)base;
    if (self->whole) {
        return emit_groups(self->whole, worker, part * self->span,
                           GV_MIN((part + 1) * self->span, base->rows), emit, state);
    }
    gv_groups *groups = &self->partitions[part].groups;
    for (lane *own = self->lanes; own < self->lanes + base->lanes; own++) {
        GV_TRY(combine(groups, worker->context, worker->scratch, &own->groups, own->dealt + own->starts[part],
                       own->starts[part + 1] - own->starts[part]));
        if (own->waiting) {
            GV_TRY(add_waiting(groups, worker->context, worker->scratch, &own->waiting[part]));
            gv_pile_free(&own->waiting[part]);
        }
    }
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
