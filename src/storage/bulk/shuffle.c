/* Each worker gathers rows of one part while they fit in its cache, then orders them by partition and packs
 * them into a run: all the pairs, and then each partition's columns. A partition is a slice of every run. */
#include "storage/bulk/shuffle.h"

#include <stdlib.h>

#include "storage/bulk/parcel.h"
#include "storage/bulk/sort.h"
#include "storage/graph.h"

#define MOST_STAGED_SIZE (2 * GV_MIB)
#define LEAST_STAGED_SIZE (128 * GV_KIB)

enum {
    MOST_PARTITIONS = 256,
    MOST_STAGED_ROWS = 1 << 16,
    BUDGET_SHARE = 32,
    LANES = 2,
};

/* Where a partition starts in a run. */
typedef struct slice {
    uint64_t row : 20;
    uint64_t columns_at : 44;
} slice;

typedef struct run {
    gv_parcel parcel;
    size_t part;
    uint32_t number; /* Among its worker's. */
    slice slices[];  /* One more than the partitions. */
} run;

typedef struct stage {
    gv_arena arena;
    uint64_t *pairs; /* NULL between runs. */
    gv_vector *columns;
    uint32_t count;
    uint32_t run_count;
    size_t part;
    char apart[GV_PADDING]; /* From the next worker's cache line. */
} stage;

struct gv_shuffle {
    gv_shuffle_shape shape;
    gv_depot depot;
    size_t staged_size;
    uint32_t capacity;
    unsigned stage_count;
    stage *stages;
    uint64_t total;
    pthread_mutex_t lock; /* Guards what follows. */
    gv_arena arena;
    GV_ARRAY(run *) runs;
};

gv_shuffle_shape gv_shuffle_by_rows(const char *scratch_folder, uint32_t row_limit) {
    unsigned shift = GV_GROUP_SHIFT;
    while (row_limit >> shift >= MOST_PARTITIONS) {
        shift++;
    }
    return (gv_shuffle_shape){scratch_folder, shift, (row_limit >> shift) + 1};
}

gv_status gv_shuffle_create(gv_context *context, const gv_shuffle_shape *shape, gv_shuffle **shuffle) {
    unsigned workers = gv_spread_width(context);
    gv_shuffle *created = gv_allocate_zeroed(context->memory, sizeof *created + workers * sizeof(stage));
    GV_NEED(created);
    created->shape = *shape;
    created->stage_count = workers;
    created->stages = (stage *)(created + 1);
    created->arena = gv_arena_make(context->memory);
    for (unsigned i = 0; i < workers; i++) {
        created->stages[i].arena = gv_arena_make(context->memory);
    }
    size_t width = sizeof(uint64_t);
    for (uint32_t i = 0; i < shape->column_count; i++) {
        width += gv_layout_width(gv_type_layout(shape->types[i]));
    }
    size_t share = gv_memory_available(context->memory) / BUDGET_SHARE / workers;
    created->staged_size = GV_MAX(GV_MIN(share, MOST_STAGED_SIZE), LEAST_STAGED_SIZE);
    created->capacity = (uint32_t)GV_MIN(created->staged_size / width + 1, MOST_STAGED_ROWS);
    gv_depot_open(&created->depot, context->memory, shape->scratch_folder);
    pthread_mutex_init(&created->lock, NULL);
    *shuffle = created;
    return GV_OK;
}

void gv_shuffle_free(gv_shuffle *shuffle) {
    if (!shuffle) {
        return;
    }
    GV_EACH (each, shuffle->runs) {
        gv_depot_drop(&shuffle->depot, &(*each)->parcel);
    }
    for (unsigned i = 0; i < shuffle->stage_count; i++) {
        gv_arena_free(&shuffle->stages[i].arena);
    }
    gv_depot_close(&shuffle->depot);
    gv_arena_free(&shuffle->arena);
    pthread_mutex_destroy(&shuffle->lock);
    gv_free(shuffle);
}

const gv_shuffle_shape *gv_shuffle_shape_of(const gv_shuffle *shuffle) {
    return &shuffle->shape;
}

static run *new_run(gv_shuffle *shuffle) {
    pthread_mutex_lock(&shuffle->lock);
    size_t size = sizeof(run) + ((size_t)shuffle->shape.partition_count + 1) * sizeof(slice);
    run *added = gv_arena_zeroed(&shuffle->arena, size);
    if (added && gv_push(&shuffle->arena, &shuffle->runs, added) != GV_OK) {
        added = NULL;
    }
    pthread_mutex_unlock(&shuffle->lock);
    return added;
}

GV_INLINE void place_row(const uint64_t *from, uint32_t row, unsigned shift, uint32_t *places,
                         uint64_t *pairs, uint32_t *order) {
    uint32_t place = places[from[row] >> shift]++;
    pairs[place] = from[row];
    if (order) {
        order[place] = row;
    }
}

/* Writes the pairs by partition and, if `order` is given, which row each one is. */
static void distribute(const gv_shuffle_shape *shape, const stage *staged, slice *slices, uint64_t *pairs,
                       uint32_t *order) {
    /* Each half of the rows has its own counters: neighbours often share a partition, and would otherwise
     * wait for each other. */
    uint32_t places[LANES][MOST_PARTITIONS] = {0};
    const uint64_t *from = staged->pairs;
    unsigned shift = GV_PAIR_SHIFT + shape->shift;
    uint32_t count = staged->count;
    uint32_t span = count / LANES;
    for (uint32_t i = 0; i < span; i++) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            places[lane][from[lane * span + i] >> shift]++;
        }
    }
    for (uint32_t i = LANES * span; i < count; i++) {
        places[LANES - 1][from[i] >> shift]++;
    }
    for (uint32_t partition = 0, total = 0; partition < shape->partition_count; partition++) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            total += places[lane][partition];
            places[lane][partition] = total - places[lane][partition];
        }
        slices[partition + 1].row = total;
    }
    for (uint32_t i = 0; i < span; i++) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            place_row(from, lane * span + i, shift, places[lane], pairs, order);
        }
    }
    for (uint32_t i = LANES * span; i < count; i++) {
        place_row(from, i, shift, places[LANES - 1], pairs, order);
    }
}

static gv_status pack_run(gv_shuffle *shuffle, gv_context *context, stage *staged) {
    const gv_shuffle_shape *shape = &shuffle->shape;
    run *packed = new_run(shuffle);
    uint32_t *order = gv_arena_array(&staged->arena, uint32_t, shape->column_count > 0 ? staged->count : 0);
    GV_NEED(packed && order);
    packed->part = staged->part;
    packed->number = staged->run_count++;
    size_t size = staged->count * sizeof(uint64_t);
    for (uint32_t i = 0; i < shape->column_count; i++) {
        size += gv_column_packed_size(shape->types[i], &staged->columns[i], NULL, staged->count) +
                shape->partition_count * gv_column_packed_size(shape->types[i], &staged->columns[i], NULL, 0);
    }
    gv_buffer bytes = gv_parcel_buffer(context->memory, size);
    GV_NEED(bytes.data);
    slice *slices = packed->slices;
    distribute(shape, staged, slices, (uint64_t *)bytes.data, shape->column_count > 0 ? order : NULL);
    bytes.size = staged->count * sizeof(uint64_t);
    for (slice *at = slices; at < slices + shape->partition_count; at++) {
        at->columns_at = bytes.size;
        for (uint32_t i = 0; at[1].row > at->row && i < shape->column_count; i++) {
            gv_column_pack(&bytes, shape->types[i], &staged->columns[i], order + at->row,
                           at[1].row - at->row);
        }
    }
    slices[shape->partition_count].columns_at = bytes.size;
    gv_arena_free(&staged->arena);
    *staged = (stage){.arena = staged->arena, .run_count = staged->run_count};
    return gv_depot_put(&shuffle->depot, context, &bytes, &packed->parcel);
}

static gv_status open_stage(const gv_shuffle *shuffle, stage *staged, size_t part) {
    const gv_shuffle_shape *shape = &shuffle->shape;
    staged->part = part;
    GV_NEED(staged->columns = gv_arena_array(&staged->arena, gv_vector, shape->column_count));
    for (uint32_t i = 0; i < shape->column_count; i++) {
        GV_TRY(gv_vector_allocate(&staged->arena, shape->types[i], shuffle->capacity, &staged->columns[i]));
    }
    GV_NEED(staged->pairs = gv_arena_array(&staged->arena, uint64_t, shuffle->capacity));
    return GV_OK;
}

/* Copies rows, so that they borrow from the stage. */
static gv_status stage_column(stage *staged, uint32_t capacity, gv_vector *target, const gv_vector *source,
                              const uint32_t *rows, uint32_t count) {
    gv_arena *arena = &staged->arena;
    gv_layout layout = gv_type_layout(target->type);
    size_t width = gv_layout_width(layout);
    if (source->nulls) {
        GV_TRY(gv_vector_allow_nulls(arena, target, capacity));
    }
    gv_vector into = gv_vector_from(target, staged->count);
    gv_vector from = {.type = source->type, .data = source->data, .nulls = source->nulls};
    gv_arena_mark mark = gv_arena_position(arena);
    if (rows) {
        GV_TRY(gv_vector_gather(arena, &from, rows, count, &from));
    }
    if (from.nulls) {
        memcpy(into.nulls, from.nulls, count);
    }
    if (layout != GV_LAYOUT_VALUE) {
        memcpy(into.data, from.data, count * width);
    }
    for (uint32_t i = 0; layout == GV_LAYOUT_VALUE && i < count; i++) {
        into.values[i] = gv_vector_get(&from, i);
    }
    gv_arena_rewind(arena, mark);
    for (uint32_t i = 0; layout == GV_LAYOUT_STRING && i < count; i++) {
        GV_TRY(gv_string_keep(arena, &into.strings[i]));
    }
    for (uint32_t i = 0; layout == GV_LAYOUT_VALUE && i < count; i++) {
        GV_TRY(gv_value_keep(arena, &into.values[i]));
    }
    return GV_OK;
}

gv_status gv_shuffle_add(gv_shuffle *shuffle, gv_context *context, size_t part, const uint64_t *pairs,
                         const gv_vector *columns, const uint32_t *rows, uint32_t count) {
    stage *staged = &shuffle->stages[shuffle->stage_count > 1 ? context->worker : 0];
    if (staged->count > 0 && staged->part != part) {
        GV_TRY(pack_run(shuffle, context, staged));
    }
    for (uint32_t done = 0, size; done < count; done += size) {
        if (!staged->pairs) {
            GV_TRY(open_stage(shuffle, staged, part));
        }
        size = GV_MIN(count - done, shuffle->capacity - staged->count);
        memcpy(staged->pairs + staged->count, pairs + done, size * sizeof(uint64_t));
        for (uint32_t i = 0; i < shuffle->shape.column_count; i++) {
            gv_vector source = gv_vector_from(&columns[i], rows ? 0 : done);
            GV_TRY(stage_column(staged, shuffle->capacity, &staged->columns[i], &source,
                                rows ? rows + done : NULL, size));
        }
        staged->count += size;
        if (staged->count == shuffle->capacity || staged->arena.size > 3 * shuffle->staged_size) {
            GV_TRY(pack_run(shuffle, context, staged));
        }
    }
    return GV_OK;
}

static gv_status flush_stage(gv_context *context, void *state, size_t index) {
    gv_shuffle *shuffle = state;
    stage *staged = &shuffle->stages[index];
    return staged->count > 0 ? pack_run(shuffle, context, staged) : GV_OK;
}

static int by_arrival(const void *a, const void *b) {
    const run *first = *(run *const *)a;
    const run *second = *(run *const *)b;
    return first->part != second->part ? (first->part < second->part ? -1 : 1)
                                       : (first->number > second->number) - (first->number < second->number);
}

gv_status gv_shuffle_flush(gv_shuffle *shuffle, gv_context *context) {
    size_t staged = 0;
    for (unsigned i = 0; i < shuffle->stage_count; i++) {
        staged += shuffle->stages[i].count;
    }
    gv_pool *pool = context->pool;
    context->pool = staged > GV_GROUP_ROWS ? pool : NULL;
    gv_status status = gv_spread(context, shuffle->stage_count, flush_stage, shuffle);
    context->pool = pool;
    GV_TRY(status);
    shuffle->total = 0;
    GV_EACH (each, shuffle->runs) {
        shuffle->total += (*each)->slices[shuffle->shape.partition_count].row;
    }
    if (shuffle->runs.count > 1) {
        qsort(shuffle->runs.items, shuffle->runs.count, sizeof(run *), by_arrival);
    }
    return GV_OK;
}

uint64_t gv_shuffle_total(const gv_shuffle *shuffle) {
    return shuffle->total;
}

uint64_t gv_shuffle_count(const gv_shuffle *shuffle, uint32_t partition) {
    uint64_t count = 0;
    GV_EACH (each, shuffle->runs) {
        count += (uint32_t)((*each)->slices[partition + 1].row - (*each)->slices[partition].row);
    }
    return count;
}

static size_t columns_size(const slice *at) {
    return (size_t)at[1].columns_at - (size_t)at->columns_at;
}

uint64_t gv_shuffle_size(const gv_shuffle *shuffle, uint32_t partition) {
    uint64_t size = gv_shuffle_count(shuffle, partition) * sizeof(uint64_t);
    GV_EACH (each, shuffle->runs) {
        size += columns_size(&(*each)->slices[partition]);
    }
    return size;
}

static gv_status count_to_read(const gv_shuffle *shuffle, gv_context *context, uint32_t partition,
                               uint32_t span, uint32_t *count) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < span; i++) {
        total += gv_shuffle_count(shuffle, partition + i);
    }
    if (total > INT32_MAX) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyRows",
                       "More than %d rows belong to one range of nodes; load them with commit_every",
                       INT32_MAX);
    }
    *count = (uint32_t)total;
    return GV_OK;
}

gv_status gv_shuffle_read_pairs(gv_shuffle *shuffle, gv_context *context, gv_arena *arena, uint32_t partition,
                                uint32_t span, uint64_t **pairs, uint32_t *count) {
    GV_TRY(count_to_read(shuffle, context, partition, span, count));
    uint64_t *next = *pairs = gv_arena_array(arena, uint64_t, *count);
    GV_NEED(next);
    GV_EACH (each, shuffle->runs) {
        const slice *at = &(*each)->slices[partition];
        size_t rows = (size_t)at[span].row - (size_t)at->row;
        GV_TRY(gv_depot_copy(&shuffle->depot, context, &(*each)->parcel, at->row * sizeof(uint64_t),
                             rows * sizeof(uint64_t), next));
        next += rows;
    }
    return GV_OK;
}

/* Adds one to each pair's counter and, if `lows` is given, first puts its low number where the counter says.
 */
GV_INLINE gv_status tally_pairs(gv_shuffle *shuffle, gv_context *context, uint32_t partition,
                                uint32_t *counters, uint32_t *lows) {
    gv_status status = GV_OK;
    gv_buffer spare = gv_buffer_make(context->memory);
    uint32_t first = partition << shuffle->shape.shift;
    GV_EACH (each, shuffle->runs) {
        const slice *at = &(*each)->slices[partition];
        size_t rows = (size_t)at[1].row - (size_t)at->row;
        const char *bytes;
        GV_TRY_DONE(gv_depot_get(&shuffle->depot, context, &(*each)->parcel, at->row * sizeof(uint64_t),
                                 rows * sizeof(uint64_t), &spare, &bytes));
        const uint64_t *pairs = (const uint64_t *)bytes;
        for (size_t i = 0; i < rows; i++) {
            uint32_t place = counters[gv_pair_high(pairs[i]) - first]++;
            if (lows) {
                lows[place] = gv_pair_low(pairs[i]);
            }
        }
    }
done:
    gv_buffer_free(&spare);
    return status;
}

gv_status gv_shuffle_read_lists(gv_shuffle *shuffle, gv_context *context, gv_arena *arena, uint32_t partition,
                                uint32_t **offsets, uint32_t **lows) {
    uint32_t count = 0;
    size_t lists = (size_t)1 << shuffle->shape.shift;
    GV_TRY(count_to_read(shuffle, context, partition, 1, &count));
    uint32_t *starts = *offsets = gv_arena_zeros(arena, uint32_t, lists + 2);
    GV_NEED(starts && (*lows = gv_arena_array(arena, uint32_t, count)));
    /* The counts are kept two places up and the cursors one, so that the cursors end as the offsets. */
    GV_TRY(tally_pairs(shuffle, context, partition, starts + 2, NULL));
    for (size_t i = 2; i <= lists; i++) {
        starts[i] += starts[i - 1];
    }
    return tally_pairs(shuffle, context, partition, starts + 1, *lows);
}

gv_status gv_shuffle_read_columns(gv_shuffle *shuffle, gv_context *context, gv_arena *arena,
                                  uint32_t partition, uint32_t first, uint32_t count, gv_vector *columns) {
    gv_status status = GV_OK;
    gv_buffer spare = gv_buffer_make(context->memory);
    uint32_t total = (uint32_t)gv_shuffle_count(shuffle, partition);
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_vector_allocate(arena, shuffle->shape.types[first + i], total, &columns[i]));
    }
    uint32_t filled = 0;
    GV_EACH (each, shuffle->runs) {
        const gv_parcel *parcel = &(*each)->parcel;
        const slice *at = &(*each)->slices[partition];
        uint32_t rows = (uint32_t)(at[1].row - at->row);
        if (rows == 0 || count == 0) {
            continue;
        }
        const char *bytes;
        GV_TRY_DONE(
            gv_depot_get(&shuffle->depot, context, parcel, at->columns_at, columns_size(at), &spare, &bytes));
        for (uint32_t i = 0; i < first + count; i++) {
            GV_TRY_DONE(gv_column_unpack(context, arena, &bytes, rows, parcel->bytes != NULL,
                                         i < first ? NULL : &columns[i - first], filled, total));
        }
        filled += rows;
    }
done:
    gv_buffer_free(&spare);
    return status;
}
