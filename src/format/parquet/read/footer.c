/* Reading the footer. Arrays grow as their items are read, never by a count that the file claims. */
#include "format/parquet/file.h"
#include "format/parquet/read/arrow_hints.h"

static void read_statistics(gv_thrift *thrift, gv_parquet_chunk *chunk) {
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        switch (id) {
        case GV_STATISTICS_SIGNED_GREATEST:
            chunk->signed_bounds.greatest = gv_thrift_binary(thrift);
            break;
        case GV_STATISTICS_SIGNED_LEAST:
            chunk->signed_bounds.least = gv_thrift_binary(thrift);
            break;
        case GV_STATISTICS_NULLS:
            chunk->bounds.all_null =
                (uint64_t)gv_thrift_integer(thrift) == chunk->values && chunk->values > 0;
            break;
        case GV_STATISTICS_GREATEST:
            chunk->bounds.greatest = gv_thrift_binary(thrift);
            break;
        case GV_STATISTICS_LEAST:
            chunk->bounds.least = gv_thrift_binary(thrift);
            break;
        default:
            gv_thrift_skip(thrift);
        }
    }
}

static void read_codec(gv_thrift *thrift, gv_parquet_chunk *chunk) {
    int64_t number = gv_thrift_integer(thrift);
    for (gv_codec codec = GV_CODEC_NONE; codec <= GV_CODEC_LZ4_HADOOP; codec++) {
        if (gv_parquet_codec_numbers[codec] == number) {
            chunk->codec = codec;
            return;
        }
    }
    chunk->obstacle = "it is compressed with LZO or an unknown codec; rewrite it with zstd or snappy";
}

static void read_column_metadata(gv_thrift *thrift, gv_parquet_chunk *chunk) {
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        switch (id) {
        case GV_COLUMN_CODEC:
            read_codec(thrift, chunk);
            break;
        case GV_COLUMN_VALUES:
            chunk->values = (uint64_t)gv_thrift_count(thrift, INT64_MAX);
            break;
        case GV_COLUMN_BYTES:
            chunk->plain_size = (uint64_t)gv_thrift_count(thrift, INT64_MAX);
            break;
        case GV_COLUMN_COMPRESSED_BYTES:
            chunk->pages.size = (uint64_t)gv_thrift_count(thrift, INT64_MAX);
            break;
        case GV_COLUMN_DATA_PAGE:
        case GV_COLUMN_DICTIONARY_PAGE: {
            /* Some writers give 0 for a page that does not exist. */
            int64_t offset = gv_thrift_integer(thrift);
            if (offset > 0 && (chunk->pages.offset == 0 || (uint64_t)offset < chunk->pages.offset)) {
                chunk->pages.offset = (uint64_t)offset;
            }
            break;
        }
        case GV_COLUMN_STATISTICS:
            read_statistics(thrift, chunk);
            break;
        case GV_COLUMN_BLOOM_FILTER:
            chunk->bloom_filter = (uint64_t)gv_thrift_integer(thrift);
            break;
        default:
            gv_thrift_skip(thrift);
        }
    }
}

static void read_chunk(gv_thrift *thrift, gv_parquet_chunk *chunk) {
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        gv_parquet_span *index = id < GV_CHUNK_COLUMN_INDEX ? &chunk->offset_index : &chunk->column_index;
        switch (id) {
        case GV_CHUNK_FILE_PATH:
            if (gv_thrift_binary(thrift).size > 0) {
                chunk->obstacle =
                    "its pages are in another file, as in a `_metadata` summary; read the data files";
            }
            break;
        case GV_CHUNK_METADATA:
            read_column_metadata(thrift, chunk);
            break;
        case GV_CHUNK_OFFSET_INDEX:
        case GV_CHUNK_COLUMN_INDEX:
            index->offset = (uint64_t)gv_thrift_integer(thrift);
            break;
        case GV_CHUNK_OFFSET_INDEX_SIZE:
        case GV_CHUNK_COLUMN_INDEX_SIZE:
            index->size = (uint64_t)gv_thrift_integer(thrift);
            break;
        case GV_CHUNK_ENCRYPTION:
            chunk->obstacle = "the column is encrypted, which is not supported; decrypt the file first";
            gv_thrift_skip(thrift);
            break;
        default:
            gv_thrift_skip(thrift);
        }
    }
}

static bool lies_inside(const gv_parquet_file *parquet, gv_parquet_span span) {
    return span.offset >= GV_PARQUET_MAGIC_SIZE && span.offset <= parquet->footer_offset &&
           span.size <= parquet->footer_offset - span.offset;
}

static gv_status add_chunk(gv_parquet_file *parquet, gv_context *context, gv_thrift *thrift,
                           gv_parquet_group *group) {
    gv_parquet_chunk chunk = {0};
    const uint8_t *start = thrift->bytes.next;
    read_chunk(thrift, &chunk);
    /* No real chunk is this short, and many such would take far more memory than the footer does. */
    if (thrift->bytes.next - start < (ptrdiff_t)sizeof(uint64_t)) {
        return gv_parquet_damaged(context, "its footer cannot be read");
    }
    if (!chunk.obstacle && !lies_inside(parquet, chunk.pages)) {
        chunk.obstacle = "the file is damaged: the column's pages lie outside it";
    }
    if (chunk.obstacle || !lies_inside(parquet, chunk.offset_index)) {
        chunk.offset_index.size = 0;
    }
    if (chunk.offset_index.size == 0 || !lies_inside(parquet, chunk.column_index)) {
        chunk.column_index.size = 0;
    }
    if (chunk.obstacle || !lies_inside(parquet, (gv_parquet_span){chunk.bloom_filter, 1})) {
        chunk.bloom_filter = 0;
    }
    return gv_push(&parquet->arena, &group->chunks, chunk);
}

static gv_status add_group(gv_parquet_file *parquet, gv_context *context, gv_thrift *thrift) {
    gv_parquet_group group = {.first_row = parquet->rows};
    if (parquet->groups.count > 0) {
        group.chunks.capacity = parquet->groups.items[parquet->groups.count - 1].chunks.count;
        group.chunks.items = gv_arena_array(&parquet->arena, gv_parquet_chunk, group.chunks.capacity);
        GV_NEED(group.chunks.items);
    }
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        if (id == GV_GROUP_COLUMNS) {
            for (gv_thrift_list list = gv_thrift_begin_list(thrift); gv_thrift_next_item(thrift, &list);) {
                GV_TRY(add_chunk(parquet, context, thrift, &group));
            }
        } else if (id == GV_GROUP_ROW_COUNT) {
            group.rows = (uint64_t)gv_thrift_count(thrift, INT64_MAX - (int64_t)parquet->rows);
        } else {
            gv_thrift_skip(thrift);
        }
    }
    if (group.chunks.count < group.chunks.capacity && parquet->groups.count > 0) {
        return gv_parquet_damaged(context, "its row groups differ in their columns");
    }
    parquet->rows += group.rows;
    return group.rows > 0 ? gv_push(&parquet->arena, &parquet->groups, group) : GV_OK;
}

static void read_column_orders(gv_thrift *thrift, gv_parquet_schema *schema) {
    uint32_t leaf = 0;
    for (gv_thrift_list list = gv_thrift_begin_list(thrift); gv_thrift_next_item(thrift, &list); leaf++) {
        for (int id = 0; gv_thrift_next_field(thrift, &id);) {
            if (leaf < schema->leaves.count) {
                schema->leaves.items[leaf].is_ordered = id == GV_ORDER_BY_TYPE || id == GV_ORDER_IEEE_754;
            }
            gv_thrift_skip(thrift);
        }
    }
}

static gv_status read_key_values(gv_thrift *thrift, gv_parquet_file *parquet) {
    for (gv_thrift_list list = gv_thrift_begin_list(thrift); gv_thrift_next_item(thrift, &list);) {
        gv_parquet_pair pair = {0};
        for (int id = 0; gv_thrift_next_field(thrift, &id);) {
            gv_thrift_bytes text = gv_thrift_binary(thrift);
            pair.key = id == GV_PAIR_KEY ? text : pair.key;
            pair.value = id == GV_PAIR_VALUE ? text : pair.value;
        }
        GV_TRY(pair.value.data ? gv_push(&parquet->arena, &parquet->properties, pair) : GV_OK);
    }
    gv_thrift_bytes hints = gv_parquet_property(parquet, GV_ARROW_SCHEMA_KEY);
    if (hints.data) {
        gv_parquet_apply_arrow_hints(&parquet->schema, hints);
    }
    return GV_OK;
}

gv_thrift_bytes gv_parquet_property(const gv_parquet_file *parquet, const char *key) {
    GV_EACH (pair, parquet->properties) {
        if (pair->key.size == strlen(key) && memcmp(pair->key.data, key, pair->key.size) == 0) {
            return pair->value;
        }
    }
    return (gv_thrift_bytes){0};
}

static bool groups_match_schema(const gv_parquet_file *parquet) {
    GV_EACH (group, parquet->groups) {
        if (group->chunks.count != parquet->schema.leaves.count) {
            return false;
        }
        for (uint32_t i = 0; i < group->chunks.count; i++) {
            const gv_parquet_chunk *chunk = &group->chunks.items[i];
            bool repeats = parquet->schema.leaves.items[i].repetition > 0;
            if (!chunk->obstacle && (repeats ? chunk->values < group->rows : chunk->values != group->rows)) {
                return false;
            }
        }
    }
    return true;
}

gv_status gv_parquet_footer_read(gv_parquet_file *parquet, gv_context *context, gv_thrift *thrift) {
    bool has_schema = false;
    bool has_groups = false;
    uint64_t stated_rows = 0;
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        if (id == GV_FOOTER_SCHEMA) {
            GV_TRY(gv_parquet_schema_read(context, &parquet->arena, thrift, &parquet->schema));
            has_schema = true;
        } else if (id == GV_FOOTER_ROWS) {
            stated_rows = (uint64_t)gv_thrift_count(thrift, INT64_MAX);
        } else if (id == GV_FOOTER_ROW_GROUPS) {
            for (gv_thrift_list list = gv_thrift_begin_list(thrift); gv_thrift_next_item(thrift, &list);) {
                GV_TRY(add_group(parquet, context, thrift));
            }
            has_groups = true;
        } else if (id == GV_FOOTER_KEY_VALUES) {
            GV_TRY(read_key_values(thrift, parquet));
        } else if (id == GV_FOOTER_COLUMN_ORDERS) {
            read_column_orders(thrift, &parquet->schema);
        } else {
            gv_thrift_skip(thrift);
        }
    }
    if (thrift->failed || !has_schema || !has_groups) {
        return gv_parquet_damaged(context, "its footer cannot be read");
    }
    /* Some writers leave the total at 0. */
    if (!groups_match_schema(parquet) || (stated_rows > 0 && stated_rows != parquet->rows)) {
        return gv_parquet_damaged(context, "its row groups do not match its schema or its count of rows");
    }
    return GV_OK;
}
