/* Building key runs. Stretches of ascending integers are kept packed in the hope of an ordered run; all other
 * keys, and those stretches if the hope fails, become pairs of a hash and a row that are shuffled by hash. */
#include <pthread.h>
#include <stdlib.h>

#include "base/pool.h"
#include "storage/bulk/shuffle.h"
#include "storage/bulk/sort.h"
#include "storage/segment/key_layout.h"

enum {
    MOST_PART_BITS = 8,
    PART_KEY_BITS = 14,  /* A part has at least about 2^this keys. */
    BUCKET_KEY_BITS = 2, /* And a bucket at most about 2^this. */
    FREE_STRETCHES = 16,
    KEYS_PER_STRETCH = 64, /* With fewer on average, hashing is smaller. */
};

typedef struct stretch {
    gv_key_part part;
    gv_integers *keys; /* NULL if they are consecutive. */
} stretch;

struct gv_key_builder {
    gv_shuffle *pairs;
    _Atomic uint32_t row_bits_seen; /* All the hashed rows, or-ed together. */
    pthread_mutex_t lock;           /* Guards what follows. */
    gv_arena arena;
    GV_ARRAY(stretch) stretches;
};

gv_status gv_key_builder_create(gv_context *context, const char *scratch_folder, gv_key_builder **builder) {
    gv_key_builder *created = gv_new(context->memory, gv_key_builder);
    GV_NEED(created);
    created->arena = gv_arena_make(context->memory);
    pthread_mutex_init(&created->lock, NULL);
    gv_shuffle_shape shape = {scratch_folder, GV_KEY_HASH_BITS - MOST_PART_BITS, 1 << MOST_PART_BITS};
    gv_status status = gv_shuffle_create(context, &shape, &created->pairs);
    if (status != GV_OK) {
        gv_key_builder_free(created);
        return status;
    }
    *builder = created;
    return GV_OK;
}

void gv_key_builder_free(gv_key_builder *builder) {
    if (!builder) {
        return;
    }
    GV_EACH (each, builder->stretches) {
        gv_free(each->keys);
    }
    gv_shuffle_free(builder->pairs);
    gv_arena_free(&builder->arena);
    pthread_mutex_destroy(&builder->lock);
    gv_free(builder);
}

static gv_status add_pairs(gv_key_builder *builder, gv_context *context, const uint64_t *pairs,
                           uint32_t count) {
    uint32_t seen = 0;
    for (uint32_t i = 0; i < count; i++) {
        seen |= gv_pair_low(pairs[i]);
    }
    atomic_fetch_or_explicit(&builder->row_bits_seen, seen, memory_order_relaxed);
    return gv_shuffle_add(builder->pairs, context, 0, pairs, NULL, NULL, count);
}

static gv_status add_hashed(gv_key_builder *builder, gv_context *context, const gv_vector *keys,
                            const uint32_t *rows, uint32_t first_row, uint32_t count) {
    for (uint32_t done = 0; done < count; done += GV_BATCH_ROWS) {
        uint64_t pairs[GV_BATCH_ROWS];
        uint32_t size = GV_MIN(count - done, GV_BATCH_ROWS);
        gv_vector chunk = gv_vector_from(keys, done);
        gv_vector_hash(&chunk, size, false, pairs);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < size; i++) {
            pairs[kept] = gv_pair(gv_key_hash(pairs[i]), rows ? rows[done + i] : first_row + done + i);
            kept += !gv_vector_is_null(&chunk, i);
        }
        GV_TRY(add_pairs(builder, context, pairs, kept));
    }
    return GV_OK;
}

/* Copies part.size bytes of `keys`. */
static gv_status add_stretch(gv_key_builder *builder, gv_context *context, gv_key_part part,
                             const void *keys) {
    stretch added = {part};
    if (part.size > 0) {
        GV_NEED(added.keys = gv_allocate(context->memory, part.size));
        memcpy(added.keys, keys, part.size);
    }
    pthread_mutex_lock(&builder->lock);
    gv_status status = gv_push(&builder->arena, &builder->stretches, added);
    pthread_mutex_unlock(&builder->lock);
    if (status != GV_OK) {
        gv_free(added.keys);
    }
    return status;
}

static bool is_stretch(const gv_vector *keys, const uint32_t *rows, uint32_t count) {
    if (!gv_type_is_integer(keys->type) || (keys->nulls && memchr(keys->nulls, 1, count))) {
        return false;
    }
    for (uint32_t i = 1; i < count; i++) {
        if (keys->integers[i] <= keys->integers[i - 1] || (rows && rows[i] != rows[0] + i)) {
            return false;
        }
    }
    return true;
}

gv_status gv_key_builder_add(gv_key_builder *builder, gv_context *context, const gv_vector *keys,
                             const uint32_t *rows, uint32_t first_row, uint32_t count) {
    bool short_of_memory = gv_memory_available(context->memory) < gv_memory_limit(context->memory) / 2;
    if (count == 0 || short_of_memory || !is_stretch(keys, rows, count)) {
        return add_hashed(builder, context, keys, rows, first_row, count);
    }
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    gv_buffer packed = gv_buffer_make(context->memory);
    gv_key_part part = {.first_key = keys->integers[0],
                        .last_key = keys->integers[count - 1],
                        .first_row = rows ? rows[0] : first_row,
                        .count = count};
    if ((uint64_t)part.last_key - (uint64_t)part.first_key >= count) {
        GV_TRY_DONE(gv_integers_write(&packed, &arena, keys->integers, count, NULL));
        part.size = packed.size;
    }
    status = add_stretch(builder, context, part, packed.data);
done:
    gv_buffer_free(&packed);
    gv_arena_free(&arena);
    return status;
}

typedef struct merge {
    gv_key_builder *builder;
    const gv_key_run *run;
    gv_row_filter filter;
    void *filter_state;
} merge;

static gv_status add_filtered(const merge *job, gv_context *context, uint64_t *pairs, uint32_t count) {
    if (job->filter && count > 0) {
        uint32_t rows[GV_BATCH_ROWS];
        uint8_t keep[GV_BATCH_ROWS];
        for (uint32_t i = 0; i < count; i++) {
            rows[i] = gv_pair_low(pairs[i]);
        }
        GV_TRY(job->filter(context, job->filter_state, rows, count, keep));
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            pairs[kept] = pairs[i];
            kept += keep[i];
        }
        count = kept;
    }
    return add_pairs(job->builder, context, pairs, count);
}

static gv_status hash_stretch(const merge *job, gv_context *context, const gv_key_part *part,
                              const gv_integers *keys) {
    for (uint64_t done = 0; done < part->count; done += GV_BATCH_ROWS) {
        uint64_t pairs[GV_BATCH_ROWS];
        uint32_t size = (uint32_t)GV_MIN(part->count - done, GV_BATCH_ROWS);
        if (keys) {
            gv_integers_read(keys, (uint32_t)done, size, (int64_t *)pairs);
        }
        for (uint32_t i = 0; i < size; i++) {
            uint64_t key = keys ? pairs[i] : (uint64_t)part->first_key + done + i;
            pairs[i] = gv_pair(gv_key_hash(gv_hash_word(key)), part->first_row + (uint32_t)done + i);
        }
        GV_TRY(add_filtered(job, context, pairs, size));
    }
    return GV_OK;
}

/* A stretch is cheaper whole than hashed, so it sheds its stale rows only once they are the most. */
static gv_status is_mostly_stale(const merge *job, gv_context *context, const gv_key_part *part,
                                 bool *stale) {
    uint64_t kept = 0;
    for (uint64_t done = 0; job->filter && part->size > 0 && done < part->count; done += GV_BATCH_ROWS) {
        uint32_t rows[GV_BATCH_ROWS];
        uint8_t keep[GV_BATCH_ROWS];
        uint32_t size = (uint32_t)GV_MIN(part->count - done, GV_BATCH_ROWS);
        for (uint32_t i = 0; i < size; i++) {
            rows[i] = part->first_row + (uint32_t)done + i;
        }
        GV_TRY(job->filter(context, job->filter_state, rows, size, keep));
        for (uint32_t i = 0; i < size; i++) {
            kept += keep[i];
        }
    }
    *stale = job->filter && part->size > 0 && kept < part->count / 2;
    return GV_OK;
}

static gv_status merge_buckets(const merge *job, gv_context *context, uint64_t part,
                               const gv_integers *directory) {
    const gv_key_root *root = &job->run->root;
    const uint8_t *entries = gv_integers_end(directory);
    unsigned width = gv_key_entry_width(root);
    uint64_t pairs[GV_BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t bucket = 0, next = 0; bucket + 1 < directory->count; bucket++) {
        uint64_t high = (part << (root->bucket_bits - root->part_bits) | bucket) << gv_key_rest_bits(root);
        for (uint32_t end = (uint32_t)gv_integers_get(directory, bucket + 1); next < end; next++) {
            uint64_t entry = gv_bits_get(entries, next, width);
            pairs[count++] = gv_pair((uint32_t)(high | entry >> root->row_bits),
                                     (uint32_t)(entry & gv_bits_mask(root->row_bits)));
            if (count == GV_BATCH_ROWS) {
                GV_TRY(add_filtered(job, context, pairs, count));
                count = 0;
            }
        }
    }
    return add_filtered(job, context, pairs, count);
}

static gv_status merge_part(gv_context *context, void *state, size_t index) {
    const merge *job = state;
    const gv_key_part *part = &job->run->parts[index];
    const uint8_t *bytes = NULL;
    if (part->size > 0) {
        GV_TRY(gv_extent_read(&job->run->extents[index], context, &bytes));
    }
    if (!job->run->root.ordered) {
        return bytes ? merge_buckets(job, context, index, (const gv_integers *)bytes) : GV_OK;
    }
    bool stale;
    GV_TRY(is_mostly_stale(job, context, part, &stale));
    return stale ? hash_stretch(job, context, part, (const gv_integers *)bytes)
                 : add_stretch(job->builder, context, *part, bytes);
}

gv_status gv_key_builder_add_run(gv_key_builder *builder, gv_context *context, const gv_key_run *run,
                                 gv_row_filter filter, void *filter_state) {
    merge job = {builder, run, filter, filter_state};
    return gv_spread(context, run->root.part_count, merge_part, &job);
}

typedef struct finish {
    gv_key_builder *builder;
    gv_data_file *file;
    gv_key_clash clash;
    void *clash_state;
    gv_key_root *root;
    gv_key_part *parts; /* They follow the root. */
} finish;

static int by_first_key(const void *a, const void *b) {
    int64_t first = ((const stretch *)a)->part.first_key;
    int64_t second = ((const stretch *)b)->part.first_key;
    return (first > second) - (first < second);
}

/* Sorts the stretches and joins the consecutive ones that continue each other. Says whether they make an
 * ordered run. */
static bool order_stretches(gv_key_builder *builder) {
    stretch *stretches = builder->stretches.items;
    if (builder->stretches.count == 0) {
        return false;
    }
    qsort(stretches, builder->stretches.count, sizeof(stretch), by_first_key);
    stretch *last = stretches;
    uint64_t keys = last->part.count;
    bool disjoint = true;
    for (const stretch *next = last + 1; next < stretches + builder->stretches.count; next++) {
        keys += next->part.count;
        disjoint &= next->part.first_key > last->part.last_key;
        if (disjoint && !last->keys && !next->keys && next->part.first_key - 1 == last->part.last_key &&
            next->part.first_row == last->part.first_row + last->part.count) {
            last->part.last_key = next->part.last_key;
            last->part.count += next->part.count;
        } else {
            *++last = *next;
        }
    }
    builder->stretches.count = (uint32_t)(last + 1 - stretches);
    return disjoint && builder->stretches.count <= FREE_STRETCHES + keys / KEYS_PER_STRETCH;
}

static gv_status append_part(const finish *job, gv_context *context, const void *bytes, gv_key_part *part) {
    gv_extent extent;
    GV_TRY(gv_data_file_append(job->file, context, bytes, part->size, &extent));
    part->offset = extent.offset;
    part->checksum = extent.checksum;
    return GV_OK;
}

static gv_status write_stretch(gv_context *context, void *state, size_t index) {
    const finish *job = state;
    const stretch *written = &job->builder->stretches.items[index];
    job->parts[index] = written->part;
    return written->keys ? append_part(job, context, written->keys, &job->parts[index]) : GV_OK;
}

static gv_status hash_kept_stretch(gv_context *context, void *state, size_t index) {
    gv_key_builder *builder = state;
    const stretch *kept = &builder->stretches.items[index];
    return hash_stretch(&(merge){builder}, context, &kept->part, kept->keys);
}

/* Puts the rows of each hash in order, drops repeated pairs, and reports the rows that share a hash. */
static gv_status settle_ties(const finish *job, gv_context *context, gv_arena *arena, uint64_t *pairs,
                             uint32_t *count) {
    GV_ARRAY(uint32_t) hashes = {0};
    GV_ARRAY(uint32_t) rows = {0};
    uint32_t kept = 0;
    for (uint32_t first = 0, end; first < *count; first = end) {
        end = first + 1;
        while (end < *count && gv_pair_high(pairs[end]) == gv_pair_high(pairs[first])) {
            end++;
        }
        if (GV_LIKELY(end == first + 1)) {
            pairs[kept++] = pairs[first];
            continue;
        }
        GV_TRY(gv_sort_by_bits(context, pairs + first, end - first, 0, job->root->row_bits));
        uint32_t start = kept;
        for (uint32_t i = first; i < end; i++) {
            pairs[kept] = pairs[i];
            kept += kept == start || pairs[kept] != pairs[kept - 1];
        }
        for (uint32_t i = start; job->clash && kept - start > 1 && i < kept; i++) {
            GV_TRY(gv_push(arena, &hashes, gv_pair_high(pairs[i])));
            GV_TRY(gv_push(arena, &rows, gv_pair_low(pairs[i])));
        }
    }
    *count = kept;
    return rows.count > 0 ? job->clash(context, job->clash_state, hashes.items, rows.items, rows.count)
                          : GV_OK;
}

static gv_status encode_buckets(const gv_key_root *root, gv_arena *arena, uint64_t *pairs, uint32_t count,
                                gv_buffer *bytes) {
    uint32_t buckets = 1U << (root->bucket_bits - root->part_bits);
    unsigned rest_bits = gv_key_rest_bits(root);
    int64_t *starts = gv_arena_zeros(arena, int64_t, (size_t)buckets + 1);
    GV_NEED(starts);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t hash = gv_pair_high(pairs[i]);
        starts[((hash >> rest_bits) & (buckets - 1)) + 1] = i + 1;
        pairs[i] = (hash & gv_bits_mask(rest_bits)) << root->row_bits | gv_pair_low(pairs[i]);
    }
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        starts[bucket + 1] = GV_MAX(starts[bucket + 1], starts[bucket]);
    }
    GV_TRY(gv_integers_write(bytes, arena, starts, buckets + 1, NULL));
    size_t size = gv_bits_size(count, gv_key_entry_width(root));
    uint8_t *room = (uint8_t *)gv_buffer_reserve(bytes, size);
    GV_NEED(room);
    gv_bits_pack(pairs, count, gv_key_entry_width(root), room);
    bytes->size += size;
    return GV_OK;
}

static gv_status write_hashed_part(gv_context *context, void *state, size_t index) {
    const finish *job = state;
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    gv_buffer bytes = gv_buffer_make(context->memory);
    gv_key_part *part = &job->parts[index];
    uint32_t span = 1U << (MOST_PART_BITS - job->root->part_bits);
    uint64_t *pairs;
    GV_TRY_DONE(gv_shuffle_read_pairs(job->builder->pairs, context, &arena, (uint32_t)index * span, span,
                                      &pairs, &part->count));
    if (part->count > 0) {
        GV_TRY_DONE(gv_sort_by_bits(context, pairs, part->count, GV_PAIR_SHIFT,
                                    GV_KEY_HASH_BITS - job->root->part_bits));
        GV_TRY_DONE(settle_ties(job, context, &arena, pairs, &part->count));
        GV_TRY_DONE(encode_buckets(job->root, &arena, pairs, part->count, &bytes));
        part->size = bytes.size;
        status = append_part(job, context, bytes.data, part);
    }
done:
    gv_buffer_free(&bytes);
    gv_arena_free(&arena);
    return status;
}

static gv_key_root shape_hashed(const gv_key_builder *builder) {
    int key_bits = (int)gv_bits_width(gv_shuffle_total(builder->pairs));
    int part_bits = GV_MIN(GV_MAX(key_bits - 1 - PART_KEY_BITS, 0), MOST_PART_BITS);
    return (gv_key_root){.part_count = 1U << part_bits,
                         .bucket_bits =
                             (uint8_t)GV_MIN(GV_MAX(key_bits - BUCKET_KEY_BITS, 1), GV_KEY_HASH_BITS - 1),
                         .part_bits = (uint8_t)part_bits,
                         .row_bits = (uint8_t)gv_bits_width(builder->row_bits_seen)};
}

gv_status gv_key_builder_finish(gv_key_builder *builder, gv_context *context, gv_data_file *file,
                                gv_key_clash clash, void *clash_state, gv_key_run **run) {
    GV_TRY(gv_shuffle_flush(builder->pairs, context));
    bool ordered = gv_shuffle_total(builder->pairs) == 0 && order_stretches(builder);
    if (!ordered) {
        GV_TRY(gv_spread(context, builder->stretches.count, hash_kept_stretch, builder));
        GV_TRY(gv_shuffle_flush(builder->pairs, context));
    }
    gv_key_root root = ordered ? (gv_key_root){.part_count = builder->stretches.count, .ordered = true}
                               : shape_hashed(builder);
    size_t size = sizeof root + root.part_count * sizeof(gv_key_part);
    finish job = {builder, file, clash, clash_state, gv_arena_zeroed(&builder->arena, size)};
    GV_NEED(job.root);
    *job.root = root;
    job.parts = (gv_key_part *)(job.root + 1);
    GV_TRY(gv_spread(context, root.part_count, ordered ? write_stretch : write_hashed_part, &job));
    for (uint32_t i = 0; i < root.part_count; i++) {
        job.root->count += job.parts[i].count;
    }
    gv_extent extent;
    GV_TRY(gv_data_file_append(file, context, job.root, size, &extent));
    return gv_key_run_open(context, &extent, run);
}
