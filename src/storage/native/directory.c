/* A stored directory is the group count, the starts, and for each descriptor a stored extent and its summary.
 */
#include "storage/native/directory.h"

#include "base/pool.h"

typedef struct stored_extent {
    uint64_t file; /* 0 for none. */
    uint64_t offset;
    uint64_t size;
    uint64_t checksum;
} stored_extent;

_Static_assert(offsetof(gv_segment, summary) == sizeof(gv_extent), "a summary follows its extent");
_Static_assert(offsetof(gv_edge_segment, summary) == sizeof(gv_extent), "a summary follows its extent");

static size_t summary_size(const gv_directory *directory) {
    return directory->of_edges ? sizeof(gv_edge_summary) : sizeof(gv_segment_summary);
}

static gv_directory *new_directory(gv_memory *memory, bool of_edges) {
    gv_directory *directory = gv_new(memory, gv_directory);
    if (directory) {
        directory->references = 1;
        directory->of_edges = of_edges;
        directory->memory = memory;
    }
    return directory;
}

static gv_listing *new_listing(const gv_directory *directory, uint32_t group_count, uint32_t count) {
    size_t item_size = directory->of_edges ? sizeof(gv_edge_segment) : sizeof(gv_segment);
    size_t starts_size = ((size_t)group_count + 1) * sizeof(uint32_t);
    gv_listing *listing =
        gv_allocate_zeroed(directory->memory, sizeof *listing + count * item_size + starts_size);
    if (listing) {
        char *items = (char *)(listing + 1);
        *listing =
            (gv_listing){group_count, count, item_size, (uint32_t *)(items + count * item_size), items};
    }
    return listing;
}

void gv_directory_retain(gv_directory *directory) {
    directory->references++;
}

void gv_directory_release(gv_directory *directory) {
    if (!directory || --directory->references > 0) {
        return;
    }
    for (uint32_t i = 0; i < directory->use_count; i++) {
        gv_data_file_release(directory->uses[i].file);
    }
    gv_data_file_release(directory->extent.file);
    gv_free(directory->uses);
    gv_free(directory->listing);
    gv_free(directory);
}

/* Hands over a directory whose making ended with `status`. */
static gv_status deliver(gv_status status, gv_directory *made, gv_directory **directory) {
    if (status != GV_OK) {
        gv_directory_release(made);
        made = NULL;
    }
    *directory = made;
    return status;
}

static gv_status add_use(gv_directory *directory, gv_data_file *file, uint64_t size) {
    for (uint32_t i = 0; i < directory->use_count; i++) {
        if (directory->uses[i].file == file) {
            directory->uses[i].size += size;
            return GV_OK;
        }
    }
    gv_file_use *uses =
        gv_reallocate(directory->memory, directory->uses, (directory->use_count + 1) * sizeof *uses);
    GV_NEED(uses);
    gv_data_file_retain(file);
    uses[directory->use_count++] = (gv_file_use){file, size};
    directory->uses = uses;
    return GV_OK;
}

static gv_status count_uses(gv_directory *directory) {
    const gv_listing *listing = directory->listing;
    for (uint32_t i = 0; i < listing->count; i++) {
        const gv_extent *extent = gv_listing_extent(listing, i);
        if (extent->file) {
            GV_TRY(add_use(directory, extent->file, extent->size + GV_PADDING));
        }
    }
    return GV_OK;
}

gv_status gv_directory_open(gv_context *context, bool of_edges, const gv_extent *extent,
                            const gv_file_use *uses, uint32_t use_count, gv_directory **directory) {
    gv_directory *made = new_directory(context->memory, of_edges);
    GV_NEED(made);
    made->extent = *extent;
    gv_data_file_retain(extent->file);
    gv_status status = GV_OK;
    for (uint32_t i = 0; i < use_count && status == GV_OK; i++) {
        status = add_use(made, uses[i].file, uses[i].size);
    }
    return deliver(status, made, directory);
}

/* Readers may be filling the caches of the original, so those are read atomically. */
static void copy_descriptor(const gv_directory *directory, const gv_extent *from, gv_extent *to) {
    *to = (gv_extent){from->file, from->offset, from->size, from->checksum, from->bytes};
    memcpy(to + 1, from + 1, summary_size(directory));
    if (!directory->of_edges) {
        ((gv_segment *)to)->dictionary = ((const gv_segment *)from)->dictionary;
    }
}

gv_status gv_directory_make(gv_context *context, bool of_edges, const gv_shelf *shelves, uint32_t group_count,
                            gv_directory **directory) {
    gv_directory *made = new_directory(context->memory, of_edges);
    GV_NEED(made);
    uint32_t count = 0;
    for (uint32_t group = 0; group < group_count; group++) {
        count += shelves[group].count;
    }
    gv_listing *listing = new_listing(made, group_count, count);
    if (!listing) {
        return deliver(GV_NO_MEMORY, made, directory);
    }
    made->listing = listing;
    for (uint32_t group = 0; group < group_count; group++) {
        uint32_t start = listing->starts[group];
        for (uint32_t i = 0; i < shelves[group].count; i++) {
            const char *item = (const char *)shelves[group].items + i * listing->item_size;
            copy_descriptor(made, (const gv_extent *)item, gv_listing_extent(listing, start + i));
        }
        listing->starts[group + 1] = start + shelves[group].count;
    }
    return deliver(count_uses(made), made, directory);
}

typedef struct move {
    const gv_listing *from;
    gv_directory *to;
    bool (*leaves)(const void *state, const gv_data_file *file);
    const void *state;
    gv_data_file *file;
} move;

static gv_status move_descriptor(gv_context *context, void *state, size_t index) {
    const move *moving = state;
    gv_extent *extent = gv_listing_extent(moving->to->listing, index);
    copy_descriptor(moving->to, gv_listing_extent(moving->from, index), extent);
    if (!extent->file || !moving->leaves(moving->state, extent->file)) {
        return GV_OK;
    }
    if (!moving->to->of_edges) {
        ((gv_segment *)extent)->dictionary = NULL;
    }
    return gv_extent_copy(extent, context, moving->file, extent);
}

gv_status gv_directory_move(gv_directory *original, gv_context *context,
                            bool (*leaves)(const void *state, const gv_data_file *file), const void *state,
                            gv_data_file *file, gv_directory **directory) {
    const gv_listing *from;
    GV_TRY(gv_directory_listing(original, context, &from));
    gv_directory *made = new_directory(context->memory, original->of_edges);
    GV_NEED(made);
    gv_status status;
    gv_listing *listing = new_listing(made, from->group_count, from->count);
    GV_NEED_DONE(listing);
    made->listing = listing;
    memcpy(listing->starts, from->starts, ((size_t)from->group_count + 1) * sizeof(uint32_t));
    GV_TRY_DONE(
        gv_parallel_for(context, from->count, move_descriptor, &(move){from, made, leaves, state, file}));
    status = count_uses(made);
done:
    return deliver(status, made, directory);
}

gv_status gv_directory_store(gv_directory *directory, gv_context *context, gv_data_file *file) {
    const gv_listing *listing = directory->listing;
    gv_buffer bytes = gv_buffer_make(context->memory);
    gv_buffer_append(&bytes, &listing->group_count, sizeof listing->group_count);
    gv_buffer_append(&bytes, listing->starts, ((size_t)listing->group_count + 1) * sizeof(uint32_t));
    for (uint32_t i = 0; i < listing->count; i++) {
        const gv_extent *extent = gv_listing_extent(listing, i);
        stored_extent stored = {extent->file ? gv_data_file_id(extent->file) : 0, extent->offset,
                                extent->size, extent->checksum};
        gv_buffer_append(&bytes, &stored, sizeof stored);
        gv_buffer_append(&bytes, extent + 1, summary_size(directory));
    }
    gv_extent extent;
    gv_status status;
    GV_TRY_DONE(gv_buffer_status(&bytes));
    GV_TRY_DONE(gv_data_file_append(file, context, bytes.data, bytes.size, &extent));
    gv_data_file_retain(file);
    directory->extent = extent;
done:
    gv_buffer_free(&bytes);
    return status;
}

static bool restore_extent(const gv_directory *directory, const uint8_t *bytes, gv_extent *extent) {
    stored_extent stored;
    memcpy(&stored, bytes, sizeof stored);
    *extent = (gv_extent){NULL, stored.offset, stored.size, stored.checksum};
    memcpy(extent + 1, bytes + sizeof stored, summary_size(directory));
    for (uint32_t i = 0; i < directory->use_count && !extent->file; i++) {
        if (gv_data_file_id(directory->uses[i].file) == stored.file) {
            extent->file = directory->uses[i].file;
        }
    }
    return extent->file || stored.file == 0;
}

static bool restore_listing(const gv_directory *directory, const uint8_t *bytes, gv_listing *listing) {
    size_t starts_size = ((size_t)listing->group_count + 1) * sizeof(uint32_t);
    memcpy(listing->starts, bytes, starts_size);
    bytes += starts_size;
    bool sound = listing->starts[listing->group_count] == listing->count;
    for (uint32_t group = 0; group < listing->group_count; group++) {
        sound = sound && listing->starts[group] <= listing->starts[group + 1];
    }
    for (uint32_t i = 0; i < listing->count && sound; i++) {
        sound = restore_extent(directory, bytes, gv_listing_extent(listing, i));
        bytes += sizeof(stored_extent) + summary_size(directory);
    }
    return sound;
}

static gv_status malformed(gv_context *context) {
    return gv_fail(context, GV_CORRUPTION_ERROR, "DamagedDirectory",
                   "A list of segments in the database is malformed. Restore the database from a backup.");
}

gv_status gv_directory_load(gv_directory *directory, gv_context *context, const gv_listing **listing) {
    const uint8_t *bytes;
    GV_TRY(gv_extent_read(&directory->extent, context, &bytes));
    uint32_t group_count;
    memcpy(&group_count, bytes, sizeof group_count);
    uint64_t head_size = ((uint64_t)group_count + 2) * sizeof(uint32_t);
    if (head_size > directory->extent.size) {
        return malformed(context);
    }
    uint64_t count = (directory->extent.size - head_size) / (sizeof(stored_extent) + summary_size(directory));
    gv_listing *loaded = new_listing(directory, group_count, (uint32_t)count);
    GV_NEED(loaded);
    if (!restore_listing(directory, bytes + sizeof group_count, loaded)) {
        gv_free(loaded);
        return malformed(context);
    }
    gv_listing *earlier = NULL;
    if (!atomic_compare_exchange_strong(&directory->listing, &earlier, loaded)) {
        gv_free(loaded);
        loaded = earlier;
    }
    *listing = loaded;
    return GV_OK;
}
