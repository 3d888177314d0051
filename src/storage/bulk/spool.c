/* A spool is a list of chunks, each one batch in one parcel. A chunk waits with its part until it is that
 * part's turn. */
#include "storage/bulk/spool.h"

#include "storage/bulk/parcel.h"

typedef struct chunk {
    struct chunk *next; /* In its part. */
    gv_parcel parcel;
    gv_place place;
    uint64_t first; /* Its ordinal. */
    uint32_t count;
    uint32_t unreleased;
    const uint64_t *taken; /* A bit for each row of the batch that is here; NULL if they are its first. */
    size_t ends[];         /* Of each column in the parcel. */
} chunk;

typedef struct waiting_part {
    chunk *first;
    chunk *last;
    bool ended;
} waiting_part;

struct gv_spool {
    const gv_type *const *types;
    uint32_t column_count;
    gv_depot depot;
    _Atomic uint64_t ready;
    pthread_mutex_t lock; /* Guards what follows. */
    gv_arena arena;
    GV_ARRAY(waiting_part) parts;
    size_t turn; /* The first part that has not ended. */
    GV_ARRAY(chunk *) ordered;
};

gv_status gv_spool_create(gv_context *context, const char *scratch_folder, const gv_type *const *types,
                          uint32_t column_count, gv_spool **spool) {
    gv_spool *created = gv_new(context->memory, gv_spool);
    GV_NEED(created);
    created->types = types;
    created->column_count = column_count;
    created->arena = gv_arena_make(context->memory);
    gv_depot_open(&created->depot, context->memory, scratch_folder);
    pthread_mutex_init(&created->lock, NULL);
    *spool = created;
    return GV_OK;
}

static void free_chunk(gv_spool *spool, chunk *freed) {
    if (freed) {
        gv_depot_drop(&spool->depot, &freed->parcel);
        gv_free(freed);
    }
}

void gv_spool_free(gv_spool *spool) {
    if (!spool) {
        return;
    }
    GV_EACH (each, spool->ordered) {
        free_chunk(spool, *each);
    }
    GV_EACH (part, spool->parts) {
        for (chunk *waiting = part->first, *next; waiting; waiting = next) {
            next = waiting->next;
            free_chunk(spool, waiting);
        }
    }
    gv_depot_close(&spool->depot);
    gv_arena_free(&spool->arena);
    pthread_mutex_destroy(&spool->lock);
    gv_free(spool);
}

/* Gives ordinals to the chunks whose turn has come. The caller holds the lock. */
static gv_status advance(gv_spool *spool) {
    for (; spool->turn < spool->parts.count; spool->turn++) {
        waiting_part *part = &spool->parts.items[spool->turn];
        for (; part->first; part->first = part->first->next) {
            part->first->first = spool->ready;
            GV_TRY(gv_push(&spool->arena, &spool->ordered, part->first));
            spool->ready += part->first->count;
        }
        if (!part->ended) {
            break;
        }
    }
    return GV_OK;
}

/* Takes the chunk. Without one, ends the part. */
static gv_status extend_part(gv_spool *spool, size_t index, chunk *added) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&spool->lock);
    while (spool->parts.count <= index) {
        GV_TRY_DONE(gv_push(&spool->arena, &spool->parts, (waiting_part){0}));
    }
    waiting_part *part = &spool->parts.items[index];
    *(part->first ? &part->last->next : &part->first) = added;
    part->last = added ? added : part->last;
    part->ended = !added;
    added = NULL;
    status = advance(spool);
done:
    pthread_mutex_unlock(&spool->lock);
    free_chunk(spool, added);
    return status;
}

gv_status gv_spool_add(gv_spool *spool, gv_context *context, gv_place place, const gv_vector *columns,
                       const uint32_t *rows, uint32_t count) {
    if (count == 0) {
        return GV_OK;
    }
    rows = rows && rows[count - 1] >= count ? rows : NULL;
    size_t words = rows ? rows[count - 1] / 64 + 1 : 0;
    chunk *added = gv_allocate_zeroed(context->memory, sizeof(chunk) + spool->column_count * sizeof(size_t) +
                                                           words * sizeof(uint64_t));
    GV_NEED(added);
    uint64_t *taken = rows ? (uint64_t *)(added->ends + spool->column_count) : NULL;
    *added = (chunk){.place = place, .count = count, .unreleased = count, .taken = taken};
    for (uint32_t i = 0; rows && i < count; i++) {
        gv_bit_set(taken, rows[i]);
    }
    size_t size = 0;
    for (uint32_t i = 0; i < spool->column_count; i++) {
        size += gv_column_packed_size(spool->types[i], &columns[i], rows, count);
    }
    gv_buffer bytes = gv_parcel_buffer(context->memory, size);
    for (uint32_t i = 0; i < spool->column_count; i++) {
        gv_column_pack(&bytes, spool->types[i], &columns[i], rows, count);
        added->ends[i] = bytes.size;
    }
    gv_status status = gv_depot_put(&spool->depot, context, &bytes, &added->parcel);
    if (status != GV_OK) {
        free_chunk(spool, added);
        return status;
    }
    return extend_part(spool, place.part, added);
}

gv_status gv_spool_end_part(gv_spool *spool, size_t part) {
    return extend_part(spool, part, NULL);
}

gv_status gv_spool_end_all(gv_spool *spool) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&spool->lock);
    GV_EACH (part, spool->parts) {
        part->ended = true;
    }
    GV_TRY_DONE(advance(spool));
    spool->parts.count = 0;
    spool->turn = 0;
done:
    pthread_mutex_unlock(&spool->lock);
    return status;
}

uint64_t gv_spool_ready(const gv_spool *spool) {
    return spool->ready;
}

/* The chunk of a row, and then those after it. A list that grows leaves its old copy in the arena, so this
 * stays valid. */
static chunk *const *find_chunk(gv_spool *spool, uint64_t ordinal) {
    pthread_mutex_lock(&spool->lock);
    chunk *const *found = spool->ordered.items;
    uint32_t count = spool->ordered.count;
    pthread_mutex_unlock(&spool->lock);
    for (; count > 1; count -= count / 2) {
        found += found[count / 2]->first <= ordinal ? count / 2 : 0;
    }
    return found;
}

gv_status gv_spool_read(gv_spool *spool, gv_context *context, gv_arena *arena, uint64_t first, uint32_t count,
                        uint32_t column, gv_vector *values) {
    gv_status status = GV_OK;
    gv_buffer spare = gv_buffer_make(context->memory);
    chunk *const *chunks = find_chunk(spool, first);
    uint64_t start = chunks[0]->first;
    uint32_t capacity = 0;
    size_t chunk_count = 0;
    while (start + capacity < first + count) {
        capacity += chunks[chunk_count++]->count;
    }
    GV_TRY(gv_vector_allocate(arena, spool->types[column], capacity, values));
    for (size_t i = 0; i < chunk_count; i++) {
        const chunk *read = chunks[i];
        size_t offset = column == 0 ? 0 : read->ends[column - 1];
        const char *bytes;
        GV_TRY_DONE(gv_depot_get(&spool->depot, context, &read->parcel, offset, read->ends[column] - offset,
                                 &spare, &bytes));
        GV_TRY_DONE(gv_column_unpack(context, arena, &bytes, read->count, read->parcel.bytes != NULL, values,
                                     (uint32_t)(read->first - start), capacity));
    }
    *values = gv_vector_from(values, (uint32_t)(first - start));
done:
    gv_buffer_free(&spare);
    return status;
}

gv_status gv_spool_read_batch(gv_spool *spool, gv_context *context, gv_arena *arena, uint64_t first,
                              uint32_t count, gv_batch *batch) {
    *batch = (gv_batch){gv_arena_array(arena, gv_vector, spool->column_count), spool->column_count, count};
    GV_NEED(batch->columns);
    for (uint32_t i = 0; i < spool->column_count; i++) {
        GV_TRY(gv_spool_read(spool, context, arena, first, count, i, &batch->columns[i]));
    }
    return GV_OK;
}

void gv_spool_release(gv_spool *spool, uint64_t first, uint64_t count) {
    uint64_t end = first + count;
    for (chunk *const *next = count > 0 ? find_chunk(spool, first) : NULL; first < end; next++) {
        chunk *released = *next;
        uint32_t rows = (uint32_t)(GV_MIN(end, released->first + released->count) - first);
        first += rows;
        if (__atomic_sub_fetch(&released->unreleased, rows, __ATOMIC_ACQ_REL) == 0) {
            gv_depot_drop(&spool->depot, &released->parcel);
        }
    }
}

gv_place gv_spool_place(gv_spool *spool, uint64_t ordinal) {
    const chunk *found = *find_chunk(spool, ordinal);
    uint64_t row = ordinal - found->first;
    for (uint64_t bit = 0; found->taken && bit <= row; bit++) {
        row += !gv_bit_test(found->taken, bit);
    }
    return (gv_place){found->place.part, found->place.row + row};
}
