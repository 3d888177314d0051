/* Each part of a spool is a list of chunks, and each chunk is one batch in one parcel. */
#include "storage/bulk/spool.h"

#include "storage/bulk/parcel.h"

typedef struct chunk {
    gv_parcel parcel;
    gv_place place;
    uint64_t offset; /* The rows before it in its part. */
    uint32_t count;
    _Atomic uint32_t unreleased;
    const uint64_t *taken; /* A bit for each row of the batch that is here; NULL if they are its first. */
    size_t ends[];         /* Of each column in the parcel. */
} chunk;

typedef struct spooled_part {
    uint64_t first; /* Its ordinal, once that is known. */
    uint64_t count;
    bool ended;
    GV_ARRAY(chunk *) chunks;
} spooled_part;

struct gv_spool {
    const gv_type *const *types;
    uint32_t column_count;
    gv_depot depot;
    _Atomic uint64_t ready;
    pthread_rwlock_t lock; /* Guards what follows. */
    gv_arena arena;
    GV_ARRAY(spooled_part) parts;
    size_t base; /* The index of the part that callers number 0. */
    size_t turn; /* The last part whose ordinal is known. */
    bool placed;
};

gv_status gv_spool_create(gv_context *context, const char *scratch_folder, const gv_type *const *types,
                          uint32_t column_count, gv_spool **spool) {
    gv_spool *created = gv_new(context->memory, gv_spool);
    GV_NEED(created);
    created->types = types;
    created->column_count = column_count;
    created->arena = gv_arena_make(context->memory);
    gv_depot_open(&created->depot, context->memory, scratch_folder);
    pthread_rwlock_init(&created->lock, NULL);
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
    GV_EACH (part, spool->parts) {
        GV_EACH (each, part->chunks) {
            free_chunk(spool, *each);
        }
    }
    gv_depot_close(&spool->depot);
    gv_arena_free(&spool->arena);
    pthread_rwlock_destroy(&spool->lock);
    gv_free(spool);
}

/* The caller holds the lock, here and in the next. */
static gv_status have_parts(gv_spool *spool, size_t count) {
    while (spool->parts.count < count) {
        GV_TRY(gv_push(&spool->arena, &spool->parts, (spooled_part){0}));
    }
    return GV_OK;
}

/* Gives ordinals to the parts whose turn has come. */
static gv_status advance(gv_spool *spool) {
    for (;; spool->turn++) {
        GV_TRY(have_parts(spool, spool->turn + 2));
        spooled_part *part = &spool->parts.items[spool->turn];
        spool->ready = part->first + part->count;
        if (!part->ended) {
            return GV_OK;
        }
        part[1].first = spool->ready;
    }
}

gv_status gv_spool_place_parts(gv_spool *spool, const uint64_t *starts, size_t part_count) {
    GV_TRY(have_parts(spool, part_count + 1));
    for (size_t i = 0; i <= part_count; i++) {
        spool->parts.items[i].first = starts[i];
    }
    spool->turn = part_count;
    spool->placed = true;
    return GV_OK;
}

/* Takes the chunk. Without one, ends the part. */
static gv_status extend_part(gv_spool *spool, size_t number, chunk *added) {
    gv_status status = GV_OK;
    pthread_rwlock_wrlock(&spool->lock);
    GV_TRY_DONE(have_parts(spool, spool->base + number + 1));
    spooled_part *part = &spool->parts.items[spool->base + number];
    part->ended = !added;
    if (added) {
        GV_TRY_DONE(gv_push(&spool->arena, &part->chunks, added));
        added->offset = part->count;
        part->count += added->count;
        spool->ready += spool->placed ? added->count : 0;
        added = NULL;
    }
    status = spool->placed ? GV_OK : advance(spool);
done:
    pthread_rwlock_unlock(&spool->lock);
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
    pthread_rwlock_wrlock(&spool->lock);
    for (size_t i = spool->turn; i < spool->parts.count; i++) {
        spool->parts.items[i].ended = true;
    }
    gv_status status = advance(spool);
    spool->base = spool->turn;
    pthread_rwlock_unlock(&spool->lock);
    return status;
}

uint64_t gv_spool_ready(const gv_spool *spool) {
    return spool->ready;
}

typedef struct found_chunk {
    chunk *chunk;
    uint32_t row; /* In it. */
} found_chunk;

static found_chunk find_chunk(gv_spool *spool, uint64_t ordinal) {
    pthread_rwlock_rdlock(&spool->lock);
    const spooled_part *part = spool->parts.items;
    for (size_t count = spool->turn + 1; count > 1; count -= count / 2) {
        part += part[count / 2].first <= ordinal ? count / 2 : 0;
    }
    uint64_t offset = ordinal - part->first;
    chunk *const *found = part->chunks.items;
    for (size_t count = part->chunks.count; count > 1; count -= count / 2) {
        found += found[count / 2]->offset <= offset ? count / 2 : 0;
    }
    found_chunk result = {*found, (uint32_t)(offset - (*found)->offset)};
    pthread_rwlock_unlock(&spool->lock);
    return result;
}

/* Whole chunks are unpacked, so the vector has room for one more at each end. */
gv_status gv_spool_read(gv_spool *spool, gv_context *context, gv_arena *arena, uint64_t first, uint32_t count,
                        uint32_t column, gv_vector *values) {
    gv_status status = GV_OK;
    gv_buffer spare = gv_buffer_make(context->memory);
    uint32_t lead = find_chunk(spool, first).row;
    found_chunk last = find_chunk(spool, first + count - 1);
    uint32_t capacity = lead + count + (last.chunk->count - last.row - 1);
    GV_TRY(gv_vector_allocate(arena, spool->types[column], capacity, values));
    for (uint32_t filled = 0; filled < capacity;) {
        const chunk *read = find_chunk(spool, first - lead + filled).chunk;
        size_t offset = column == 0 ? 0 : read->ends[column - 1];
        const char *bytes;
        GV_TRY_DONE(gv_depot_get(&spool->depot, context, &read->parcel, offset, read->ends[column] - offset,
                                 &spare, &bytes));
        GV_TRY_DONE(gv_column_unpack(context, arena, &bytes, read->count, read->parcel.bytes != NULL, values,
                                     filled, capacity));
        filled += read->count;
    }
    *values = gv_vector_from(values, lead);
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
    for (uint64_t done = 0; done < count;) {
        found_chunk found = find_chunk(spool, first + done);
        uint32_t rows = (uint32_t)GV_MIN(count - done, found.chunk->count - found.row);
        done += rows;
        if (atomic_fetch_sub(&found.chunk->unreleased, rows) == rows) {
            gv_depot_drop(&spool->depot, &found.chunk->parcel);
        }
    }
}

gv_place gv_spool_place(gv_spool *spool, uint64_t ordinal) {
    found_chunk found = find_chunk(spool, ordinal);
    uint64_t row = found.row;
    for (uint64_t bit = 0; found.chunk->taken && bit <= row; bit++) {
        row += !gv_bit_test(found.chunk->taken, bit);
    }
    return (gv_place){found.chunk->place.part, found.chunk->place.row + row};
}
