/* Opening key runs and looking keys up in them. */
#include "storage/segment/key_layout.h"
#include "value/number.h"

enum {
    CHUNK = 128,
    SCANNED_ENTRIES = 8, /* A longer bucket is searched by halves. */
    INTERPOLATIONS = 3,
};

gv_status gv_key_run_open(gv_context *context, const gv_extent *root, gv_key_run **run) {
    const uint8_t *bytes;
    GV_TRY(gv_extent_read(root, context, &bytes));
    const gv_key_root *head = (const void *)bytes;
    if (root->size < sizeof *head || root->size != sizeof *head + head->part_count * sizeof(gv_key_part)) {
        return gv_extent_damaged(root, context, "an index has the wrong size");
    }
    gv_key_run *opened = gv_allocate(context->memory, sizeof *opened + head->part_count * sizeof(gv_extent));
    GV_NEED(opened);
    *opened = (gv_key_run){1, *root, *head, (const void *)(head + 1)};
    for (uint32_t i = 0; i < head->part_count; i++) {
        const gv_key_part *part = &opened->parts[i];
        opened->extents[i] = (gv_extent){root->file, part->offset, part->size, part->checksum};
    }
    gv_data_file_retain(root->file);
    *run = opened;
    return GV_OK;
}

void gv_key_run_retain(gv_key_run *run) {
    atomic_fetch_add_explicit(&run->references, 1, memory_order_relaxed);
}

void gv_key_run_release(gv_key_run *run) {
    if (run && atomic_fetch_sub_explicit(&run->references, 1, memory_order_acq_rel) == 1) {
        gv_data_file_release(run->root_extent.file);
        gv_free(run);
    }
}

const gv_extent *gv_key_run_root(const gv_key_run *run) {
    return &run->root_extent;
}

uint64_t gv_key_run_count(const gv_key_run *run) {
    return run->root.count;
}

uint64_t gv_key_run_size(const gv_key_run *run) {
    uint64_t size = run->root_extent.size;
    for (uint32_t i = 0; i < run->root.part_count; i++) {
        size += run->parts[i].size;
    }
    return size;
}

bool gv_key_run_is_exact(const gv_key_run *run) {
    return run->root.ordered;
}

gv_status gv_key_run_check(const gv_key_run *run, gv_context *context) {
    const uint8_t *bytes;
    GV_TRY(gv_extent_verify(&run->root_extent, context, &bytes));
    for (uint32_t i = 0; i < run->root.part_count; i++) {
        if (run->parts[i].size > 0) {
            GV_TRY(gv_extent_verify(&run->extents[i], context, &bytes));
        }
    }
    return GV_OK;
}

/* The last part that starts at or before the key, or else the first. */
static const gv_key_part *part_for(const gv_key_run *run, int64_t key) {
    const gv_key_part *part = run->parts;
    for (uint32_t count = run->root.part_count; count > 1; count -= count / 2) {
        part += part[count / 2].first_key <= key ? count / 2 : 0;
    }
    return part;
}

/* The index of a key within the part's range, or GV_NO_ROW. Keys tend to be spread evenly, so the first few
 * guesses interpolate. */
static uint32_t search_part(const gv_key_part *part, const gv_integers *keys, int64_t key) {
    uint32_t low = 0;
    uint32_t high = part->count - 1;
    int64_t low_key = part->first_key;
    int64_t high_key = part->last_key;
    for (unsigned guesses = 0; low_key != key && high_key != key; guesses++) {
        if (high - low < 2) {
            return GV_NO_ROW;
        }
        double share =
            (double)((uint64_t)key - (uint64_t)low_key) / (double)((uint64_t)high_key - (uint64_t)low_key);
        bool interpolate = guesses < INTERPOLATIONS || guesses % 2 == 0;
        uint32_t guess = low + (uint32_t)((high - low) * (interpolate ? share : 0.5) + 0.5);
        guess = GV_MIN(GV_MAX(guess, low + 1), high - 1);
        int64_t found = gv_integers_get(keys, guess);
        if (found <= key) {
            low = guess;
            low_key = found;
        } else {
            high = guess;
            high_key = found;
        }
    }
    return low_key == key ? low : high;
}

static bool integer_at(const gv_vector *keys, uint32_t index, int64_t *key) {
    if (gv_type_is_integer(keys->type)) {
        *key = keys->integers[index];
        return !gv_vector_is_null(keys, index);
    }
    gv_value value = gv_vector_get(keys, index);
    return gv_is_number(&value) && gv_number_to_integer(&value, key);
}

static gv_status find_ordered(const gv_key_run *run, gv_context *context, gv_arena *arena,
                              const gv_vector *keys, uint32_t count, gv_candidates *candidates) {
    for (uint32_t i = 0; i < count; i++) {
        int64_t key;
        if (!integer_at(keys, i, &key)) {
            continue;
        }
        const gv_key_part *part = part_for(run, key);
        if (key < part->first_key || key > part->last_key) {
            continue;
        }
        uint32_t index = (uint32_t)((uint64_t)key - (uint64_t)part->first_key);
        if (part->size > 0) {
            const uint8_t *bytes;
            GV_TRY(gv_extent_read(&run->extents[part - run->parts], context, &bytes));
            index = search_part(part, (const gv_integers *)bytes, key);
        }
        if (index != GV_NO_ROW) {
            GV_TRY(gv_push(arena, candidates, (gv_candidate){i, part->first_row + index}));
        }
    }
    return GV_OK;
}

/* One key on its way through a hashed run. Each step starts fetching what the next one reads. */
typedef struct probe {
    const gv_integers *directory;
    uint32_t key;
    uint32_t hash;
    uint32_t next; /* The bucket at first, and then its first entry. */
    uint32_t end;
} probe;

static gv_status collect_matches(const gv_key_root *root, gv_arena *arena, const probe *at,
                                 gv_candidates *candidates) {
    unsigned width = gv_key_entry_width(root);
    const uint8_t *entries = gv_integers_end(at->directory);
    uint64_t rest = at->hash & gv_bits_mask(gv_key_rest_bits(root));
    uint32_t next = at->next;
    for (uint32_t high = at->end; high - next > SCANNED_ENTRIES;) {
        uint32_t middle = next + (high - next) / 2;
        *(gv_bits_get(entries, middle, width) >> root->row_bits < rest ? &next : &high) = middle;
    }
    for (; next < at->end; next++) {
        uint64_t entry = gv_bits_get(entries, next, width);
        if (entry >> root->row_bits > rest) {
            break;
        }
        if (entry >> root->row_bits == rest) {
            GV_TRY(gv_push(arena, candidates,
                           (gv_candidate){at->key, (uint32_t)(entry & gv_bits_mask(root->row_bits))}));
        }
    }
    return GV_OK;
}

static gv_status find_hashed(const gv_key_run *run, gv_context *context, gv_arena *arena,
                             const gv_vector *keys, uint32_t first, uint32_t count,
                             gv_candidates *candidates) {
    const gv_key_root root = run->root;
    uint64_t hashes[CHUNK];
    probe probes[CHUNK];
    probe *end = probes;
    gv_vector chunk = gv_vector_from(keys, first);
    gv_vector_hash(&chunk, count, false, hashes);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t hash = gv_key_hash(hashes[i]);
        const gv_extent *extent = &run->extents[hash >> (GV_KEY_HASH_BITS - root.part_bits)];
        if (extent->size > 0 && !gv_vector_is_null(&chunk, i)) {
            const uint8_t *bytes;
            GV_TRY(gv_extent_read(extent, context, &bytes));
            uint64_t bucket =
                (hash >> gv_key_rest_bits(&root)) & gv_bits_mask(root.bucket_bits - root.part_bits);
            *end = (probe){(const gv_integers *)bytes, first + i, (uint32_t)hash, (uint32_t)bucket};
            gv_integers_prefetch(end->directory, end->next);
            end++;
        }
    }
    size_t width = gv_key_entry_width(&root);
    for (probe *at = probes; at < end; at++) {
        at->end = (uint32_t)gv_integers_get(at->directory, at->next + 1);
        at->next = (uint32_t)gv_integers_get(at->directory, at->next);
        __builtin_prefetch((const uint8_t *)gv_integers_end(at->directory) + at->next * width / 8);
    }
    for (const probe *at = probes; at < end; at++) {
        GV_TRY(collect_matches(&root, arena, at, candidates));
    }
    return GV_OK;
}

gv_status gv_key_run_find(const gv_key_run *run, gv_context *context, gv_arena *arena, const gv_vector *keys,
                          uint32_t count, gv_candidates *candidates) {
    if (run->root.count == 0) {
        return GV_OK;
    }
    if (run->root.ordered) {
        return find_ordered(run, context, arena, keys, count, candidates);
    }
    for (uint32_t first = 0; first < count; first += CHUNK) {
        GV_TRY(find_hashed(run, context, arena, keys, first, GV_MIN(count - first, CHUNK), candidates));
    }
    return GV_OK;
}
