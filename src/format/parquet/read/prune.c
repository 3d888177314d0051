/* Statistics are decoded as values are, and compared as Cypher compares. */
#include "format/parquet/read/prune.h"

#include <math.h>
#include <xxhash.h>

#include "format/parquet/read/pages.h"
#include "format/parquet/read/values.h"

enum {
    BLOOM_HEADER_LIMIT = 64,
    BLOOM_WORDS = 8,
};

/* The leaf that a bound is on, or NULL if its column is nested. */
static const gv_parquet_leaf *leaf_of(const gv_parquet_file *file, const gv_bound *bound, uint32_t *index) {
    const gv_parquet_node *column = gv_parquet_column(file, bound->column);
    *index = column->first_leaf;
    return column->children.count == 0 ? &file->schema.leaves.items[*index] : NULL;
}

/* Null if it is absent or unusable. The bytes are followed by padding. */
static gv_value decode_bound(gv_context *context, const gv_parquet_leaf *leaf, gv_thrift_bytes bytes) {
    gv_type_id id = leaf->type->id;
    if (!bytes.data || (leaf->width > 0 && bytes.size != leaf->width) || id == GV_TYPE_LOCAL_DATETIME ||
        id == GV_TYPE_DURATION) {
        return gv_null();
    }
    gv_value storage;
    gv_vector vector = {.type = leaf->type, .data = &storage};
    gv_string string = gv_string_view((const char *)bytes.data, bytes.size);
    if (gv_type_layout(leaf->type) == GV_LAYOUT_STRING) {
        /* A truncated bound need not be UTF-8, and strings compare by their bytes. */
        vector.strings = &string;
        return gv_vector_get(&vector, 0);
    }
    gv_arena arena = gv_arena_make(context->memory);
    gv_value_decoder decoder = {leaf, GV_PARQUET_PLAIN, {bytes.data, bytes.data + bytes.size}};
    uint32_t bad;
    gv_status status = leaf->width == 0
                           ? gv_parquet_convert(context, &arena, leaf, &string, 1, &storage, &bad)
                           : gv_values_read(&decoder, context, &arena, 1, &storage, &bad);
    gv_arena_free(&arena);
    return status == GV_OK ? gv_vector_get(&vector, 0) : gv_null();
}

static bool is_nan(const gv_value *value) {
    return value->kind == GV_FLOAT && isnan(value->real);
}

static bool may_hold(gv_context *context, const gv_parquet_leaf *leaf, const gv_bound *bound,
                     const gv_parquet_bounds *known) {
    gv_value least = decode_bound(context, leaf, known->least);
    gv_value greatest = decode_bound(context, leaf, known->greatest);
    if (known->all_null && !known->least.size && !known->greatest.size) {
        return false;
    }
    /* Bounds leave out NaN, which is unequal to everything; and a writer that let one in compared wrongly. */
    if ((gv_type_layout(leaf->type) == GV_LAYOUT_FLOAT && bound->comparison == GV_NOT_EQUAL) ||
        is_nan(&least) || is_nan(&greatest)) {
        return true;
    }
    return gv_bound_may_hold(bound, &least, &greatest);
}

static bool has_signed_order(const gv_parquet_leaf *leaf) {
    gv_type_id id = leaf->type->id;
    return gv_parquet_raw_layout(leaf) != GV_LAYOUT_STRING && (id < GV_TYPE_UINT8 || id > GV_TYPE_UINT64);
}

bool gv_parquet_group_may_hold(const gv_parquet_file *file, gv_context *context,
                               const gv_parquet_group *group, const gv_bound *bounds, uint32_t bound_count) {
    for (const gv_bound *bound = bounds; bound_count > 0; bound++, bound_count--) {
        uint32_t index;
        const gv_parquet_leaf *leaf = leaf_of(file, bound, &index);
        const gv_parquet_chunk *chunk = &group->chunks.items[index];
        if (leaf && (((leaf->is_ordered || has_signed_order(leaf)) &&
                      !may_hold(context, leaf, bound, &chunk->bounds)) ||
                     (has_signed_order(leaf) && !may_hold(context, leaf, bound, &chunk->signed_bounds)))) {
            return false;
        }
    }
    return true;
}

/* The hash of the one plain value that equals `value`; false if there may be another, or it is not known. */
static bool hash_plain(const gv_parquet_leaf *leaf, const gv_value *value, uint64_t *hash) {
    const gv_type *type = leaf->type;
    int64_t word;
    if (gv_parquet_raw_layout(leaf) == GV_LAYOUT_INTEGER && gv_type_layout(type) == GV_LAYOUT_INTEGER &&
        type->id != GV_TYPE_LOCAL_TIME && gv_type_encode(type, value, &word)) {
        *hash = XXH64(&word, leaf->width, 0);
    } else if (gv_type_layout(type) == GV_LAYOUT_STRING && (gv_type_kinds(type) & GV_KINDS(value->kind))) {
        *hash = XXH64(gv_string_data(&value->string), value->string.length, 0);
    } else if (type->id == GV_TYPE_UUID && value->kind == GV_UUID) {
        *hash = XXH64(value->uuid, sizeof value->uuid, 0);
    } else if (type->id == GV_TYPE_FLOAT64 && value->kind == GV_FLOAT && value->real != 0) {
        *hash = XXH64(&value->real, sizeof value->real, 0);
    } else {
        return false;
    }
    return true;
}

/* The size of the filter's bits, or 0 if it is of an unknown kind. */
static uint64_t read_bloom_header(gv_thrift *thrift) {
    uint64_t size = 0;
    unsigned known_choices = 0;
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        if (id == GV_BLOOM_BYTES) {
            size = (uint64_t)gv_thrift_count(thrift, INT32_MAX);
            continue;
        }
        for (int choice = 0; gv_thrift_next_field(thrift, &choice);) {
            known_choices += id <= GV_BLOOM_COMPRESSION && choice == 1;
            gv_thrift_skip(thrift);
        }
    }
    return !thrift->failed && known_choices == GV_BLOOM_COMPRESSION - GV_BLOOM_BYTES ? size : 0;
}

/* Reads only the one block in which the hash would be. */
static gv_status probe_bloom_filter(const gv_parquet_file *file, gv_context *context, gv_arena *arena,
                                    uint64_t offset, uint64_t hash, bool *may_contain) {
    static const uint32_t salts[BLOOM_WORDS] = {0x47b6137bU, 0x44974d91U, 0x8824ad5bU, 0xa2b7289dU,
                                                0x705495c7U, 0x2df1424bU, 0x9efc4947U, 0x5c6bfb31U};
    uint32_t block[BLOOM_WORDS];
    gv_thrift thrift;
    gv_parquet_span span = {offset, GV_MIN(BLOOM_HEADER_LIMIT, file->footer_offset - offset)};
    GV_TRY(gv_parquet_load(file, context, arena, span, &thrift));
    uint64_t size = read_bloom_header(&thrift);
    offset += span.size - (uint64_t)(thrift.bytes.end - thrift.bytes.next);
    if (size < sizeof block || size > file->footer_offset - offset) {
        return GV_OK;
    }
    offset += ((hash >> 32) * (size / sizeof block) >> 32) * sizeof block;
    GV_TRY(gv_parquet_fetch(file, context, &(gv_range){offset, sizeof block, block}, 1));
    for (size_t i = 0; i < BLOOM_WORDS; i++) {
        *may_contain &= (block[i] >> (((uint32_t)hash * salts[i]) >> 27)) & 1;
    }
    return GV_OK;
}

/* False unless the index describes exactly `count` pages. */
static bool read_column_index(gv_thrift *thrift, gv_parquet_bounds *pages, size_t count) {
    unsigned lists = 0;
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        if (id > GV_INDEX_GREATEST) {
            gv_thrift_skip(thrift);
            continue;
        }
        gv_thrift_list list = gv_thrift_begin_list(thrift);
        if (list.left != count) {
            return false;
        }
        for (gv_parquet_bounds *page = pages; gv_thrift_next_item(thrift, &list); page++) {
            if (id == GV_INDEX_NULL_PAGES) {
                page->all_null = gv_thrift_boolean(thrift);
            } else {
                *(id == GV_INDEX_LEAST ? &page->least : &page->greatest) = gv_thrift_binary(thrift);
            }
        }
        lists++;
    }
    return !thrift->failed && lists == GV_INDEX_GREATEST;
}

static gv_status add_range(gv_arena *arena, gv_row_ranges *ranges, gv_row_range range) {
    if (ranges->count > 0 && ranges->items[ranges->count - 1].end == range.start) {
        ranges->items[ranges->count - 1].end = range.end;
        return GV_OK;
    }
    return range.start < range.end ? gv_push(arena, ranges, range) : GV_OK;
}

static gv_status narrow_by_pages(const gv_parquet_file *file, gv_context *context, gv_arena *arena,
                                 const gv_parquet_group *group, const gv_bound *bound,
                                 gv_row_ranges *ranges) {
    uint32_t index;
    const gv_parquet_leaf *leaf = leaf_of(file, bound, &index);
    const gv_parquet_directory *directory;
    gv_thrift thrift;
    gv_parquet_prefetch(file, group->chunks.items[index].column_index);
    GV_TRY(gv_parquet_directory_of(file, context, group, index, &directory));
    GV_TRY(gv_parquet_load(file, context, arena, group->chunks.items[index].column_index, &thrift));
    gv_parquet_bounds *pages = gv_arena_zeros(arena, gv_parquet_bounds, directory->count);
    GV_NEED(pages);
    if (!read_column_index(&thrift, pages, directory->count)) {
        return GV_OK;
    }
    gv_row_ranges kept = {0};
    GV_EACH (range, *ranges) {
        size_t page = gv_parquet_directory_find(directory, range->start);
        for (; page < directory->count && directory->pages[page].first_row < range->end; page++) {
            uint64_t end = page + 1 < directory->count ? directory->pages[page + 1].first_row : group->rows;
            gv_row_range rows = {GV_MAX(range->start, directory->pages[page].first_row),
                                 GV_MIN(range->end, end)};
            GV_TRY(may_hold(context, leaf, bound, &pages[page]) ? add_range(arena, &kept, rows) : GV_OK);
        }
    }
    *ranges = kept;
    return GV_OK;
}

gv_status gv_parquet_narrow(const gv_parquet_file *file, gv_context *context, gv_arena *arena,
                            const gv_parquet_group *group, const gv_bound *bound, gv_row_ranges *ranges) {
    uint32_t index;
    const gv_parquet_leaf *leaf = leaf_of(file, bound, &index);
    const gv_parquet_chunk *chunk = &group->chunks.items[index];
    if (!leaf || ranges->count == 0) {
        return GV_OK;
    }
    uint64_t hash;
    bool may_contain = true;
    if (bound->comparison == GV_EQUAL && chunk->bloom_filter && hash_plain(leaf, &bound->value, &hash)) {
        GV_TRY(probe_bloom_filter(file, context, arena, chunk->bloom_filter, hash, &may_contain));
    }
    if (!may_contain) {
        ranges->count = 0;
        return GV_OK;
    }
    return chunk->column_index.size > 0 && leaf->is_ordered
               ? narrow_by_pages(file, context, arena, group, bound, ranges)
               : GV_OK;
}
