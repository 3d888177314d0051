/* The output is not touched until there is something to write. */
#include "format/parquet/write/file.h"

#define CREATED_BY "gravel"

enum {
    FORMAT_VERSION = 2
};

gv_file_writer gv_file_writer_make(gv_memory *memory, gv_output *output, const gv_file_layout *layout,
                                   gv_codec codec) {
    return (gv_file_writer){
        output, layout, codec, GV_PARQUET_MAGIC_SIZE, gv_arena_make(memory), gv_buffer_make(memory)};
}

void gv_file_writer_free(gv_file_writer *writer) {
    gv_arena_free(&writer->arena);
    gv_buffer_free(&writer->indexes);
}

gv_status gv_file_writer_set_metadata(gv_file_writer *writer, gv_context *context, const gv_option *option) {
    if (option && option->value_count % 2 != 0) {
        return gv_fail_at(context, option->position, GV_ARGUMENT_ERROR, "InvalidOption",
                          "The option metadata is a map, such as {origin: 'survey'}");
    }
    for (uint32_t i = 0; option && i < option->value_count; i++) {
        const char *text = gv_arena_text(&writer->arena, option->values[i], strlen(option->values[i]));
        GV_NEED(text);
        GV_TRY(gv_push(&writer->arena, &writer->metadata, text));
    }
    return GV_OK;
}

static gv_status write_bytes(gv_file_writer *writer, gv_context *context, const gv_buffer *bytes) {
    gv_output *output = writer->output;
    GV_TRY(gv_buffer_status(bytes));
    if (writer->size == GV_PARQUET_MAGIC_SIZE) {
        GV_TRY(output->class->write(output, context, GV_PARQUET_MAGIC, GV_PARQUET_MAGIC_SIZE));
    }
    writer->size += bytes->size;
    return output->class->write(output, context, bytes->data, bytes->size);
}

gv_status gv_file_writer_begin_group(gv_file_writer *writer, uint64_t rows) {
    return gv_push(&writer->arena, &writer->group_rows, rows);
}

static void put_offset_index(gv_buffer *bytes, const gv_encoded_chunk *chunk, uint64_t offset) {
    const gv_written_page *pages = (const gv_written_page *)chunk->pages.data;
    size_t count = chunk->pages.size / sizeof *pages;
    gv_thrift_writer index = {bytes};
    gv_thrift_put_list(&index, GV_OFFSETS_PAGES, GV_THRIFT_STRUCT, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t end = i + 1 < count ? pages[i + 1].offset : chunk->summary.size;
        gv_thrift_writer location = {bytes};
        gv_thrift_put_integer(&location, GV_LOCATION_OFFSET, GV_THRIFT_I64,
                              (int64_t)(offset + pages[i].offset));
        gv_thrift_put_integer(&location, GV_LOCATION_BYTES, GV_THRIFT_I32, (int64_t)(end - pages[i].offset));
        gv_thrift_put_integer(&location, GV_LOCATION_FIRST_ROW, GV_THRIFT_I64, (int64_t)pages[i].first_row);
        gv_thrift_end_struct(&location);
    }
    gv_thrift_end_struct(&index);
}

gv_status gv_file_writer_add_chunk(gv_file_writer *writer, gv_context *context,
                                   const gv_encoded_chunk *chunk) {
    gv_buffer *indexes = &writer->indexes;
    const gv_buffer *statistics = &chunk->statistics;
    gv_placed_chunk placed = {
        chunk->summary,
        writer->size,
        {gv_arena_copy(&writer->arena, statistics->data, statistics->size), statistics->size},
        {indexes->size, chunk->column_index.size}};
    GV_NEED(placed.statistics.data);
    gv_buffer_append(indexes, chunk->column_index.data, chunk->column_index.size);
    placed.offset_index.offset = indexes->size;
    put_offset_index(indexes, chunk, placed.offset);
    placed.offset_index.size = indexes->size - placed.offset_index.offset;
    GV_TRY(gv_push(&writer->arena, &writer->chunks, placed));
    return write_bytes(writer, context, &chunk->bytes);
}

static void put_column_metadata(const gv_file_writer *writer, gv_thrift_writer *column,
                                const gv_leaf_layout *leaf, const gv_placed_chunk *chunk) {
    const gv_chunk_summary *summary = &chunk->summary;
    gv_thrift_put_integer(column, GV_COLUMN_TYPE, GV_THRIFT_I32, leaf->leaf.physical);
    gv_thrift_put_list(column, GV_COLUMN_ENCODINGS, GV_THRIFT_I32,
                       (size_t)__builtin_popcount(summary->encodings));
    for (uint32_t left = summary->encodings; left != 0; left &= left - 1) {
        gv_thrift_add_integer(column->bytes, __builtin_ctz(left));
    }
    gv_thrift_put_list(column, GV_COLUMN_PATH, GV_THRIFT_BINARY, leaf->path_length);
    gv_buffer_append(column->bytes, leaf->path.data, leaf->path.size);
    gv_thrift_put_integer(column, GV_COLUMN_CODEC, GV_THRIFT_I32, gv_parquet_codec_numbers[writer->codec]);
    gv_thrift_put_integer(column, GV_COLUMN_VALUES, GV_THRIFT_I64, (int64_t)summary->entries);
    gv_thrift_put_integer(column, GV_COLUMN_BYTES, GV_THRIFT_I64, (int64_t)summary->plain_size);
    gv_thrift_put_integer(column, GV_COLUMN_COMPRESSED_BYTES, GV_THRIFT_I64, (int64_t)summary->size);
    gv_thrift_put_integer(column, GV_COLUMN_DATA_PAGE, GV_THRIFT_I64,
                          (int64_t)(chunk->offset + summary->dictionary_size));
    if (summary->dictionary_size > 0) {
        gv_thrift_put_integer(column, GV_COLUMN_DICTIONARY_PAGE, GV_THRIFT_I64, (int64_t)chunk->offset);
    }
    gv_thrift_put_struct(column, GV_COLUMN_STATISTICS);
    gv_buffer_append(column->bytes, chunk->statistics.data, chunk->statistics.size);
    gv_thrift_end_struct(column);
}

/* The indexes will start at the present end of the file. */
static void put_index_span(const gv_file_writer *writer, gv_thrift_writer *chunk, int id,
                           gv_parquet_span span) {
    if (span.size > 0) {
        gv_thrift_put_integer(chunk, id, GV_THRIFT_I64, (int64_t)(writer->size + span.offset));
        gv_thrift_put_integer(chunk, id + 1, GV_THRIFT_I32, (int64_t)span.size);
    }
}

static void put_group(const gv_file_writer *writer, gv_buffer *bytes, uint32_t index) {
    uint32_t leaf_count = writer->layout->leaves.count;
    const gv_placed_chunk *chunks = writer->chunks.items + (size_t)index * leaf_count;
    uint64_t size = 0;
    uint64_t plain_size = 0;
    gv_thrift_writer group = {bytes};
    gv_thrift_put_list(&group, GV_GROUP_COLUMNS, GV_THRIFT_STRUCT, leaf_count);
    for (uint32_t i = 0; i < leaf_count; i++) {
        gv_thrift_writer chunk = {bytes};
        gv_thrift_put_integer(&chunk, GV_CHUNK_FILE_OFFSET, GV_THRIFT_I64, 0);
        gv_thrift_writer column = gv_thrift_put_struct(&chunk, GV_CHUNK_METADATA);
        put_column_metadata(writer, &column, &writer->layout->leaves.items[i], &chunks[i]);
        put_index_span(writer, &chunk, GV_CHUNK_OFFSET_INDEX, chunks[i].offset_index);
        put_index_span(writer, &chunk, GV_CHUNK_COLUMN_INDEX, chunks[i].column_index);
        gv_thrift_end_struct(&chunk);
        size += chunks[i].summary.size;
        plain_size += chunks[i].summary.plain_size;
    }
    gv_thrift_put_integer(&group, GV_GROUP_BYTES, GV_THRIFT_I64, (int64_t)plain_size);
    gv_thrift_put_integer(&group, GV_GROUP_ROW_COUNT, GV_THRIFT_I64,
                          (int64_t)writer->group_rows.items[index]);
    gv_thrift_put_integer(&group, GV_GROUP_OFFSET, GV_THRIFT_I64, (int64_t)chunks->offset);
    gv_thrift_put_integer(&group, GV_GROUP_COMPRESSED_BYTES, GV_THRIFT_I64, (int64_t)size);
    gv_thrift_end_struct(&group);
}

static void put_metadata(const gv_file_writer *writer, gv_thrift_writer *footer) {
    const char *const *texts = writer->metadata.items;
    gv_thrift_put_list(footer, GV_FOOTER_KEY_VALUES, GV_THRIFT_STRUCT, writer->metadata.count / 2);
    for (uint32_t i = 0; i < writer->metadata.count; i += 2) {
        gv_thrift_writer pair = {footer->bytes};
        gv_thrift_put_binary(&pair, GV_PAIR_KEY, texts[i], strlen(texts[i]));
        gv_thrift_put_binary(&pair, GV_PAIR_VALUE, texts[i + 1], strlen(texts[i + 1]));
        gv_thrift_end_struct(&pair);
    }
}

static void put_footer(const gv_file_writer *writer, gv_buffer *bytes) {
    const gv_file_layout *layout = writer->layout;
    uint64_t rows = 0;
    GV_EACH (group_rows, writer->group_rows) {
        rows += *group_rows;
    }
    gv_thrift_writer footer = {bytes};
    gv_thrift_put_integer(&footer, GV_FOOTER_VERSION, GV_THRIFT_I32, FORMAT_VERSION);
    gv_thrift_put_list(&footer, GV_FOOTER_SCHEMA, GV_THRIFT_STRUCT, layout->element_count);
    gv_buffer_append(bytes, layout->elements.data, layout->elements.size);
    gv_thrift_put_integer(&footer, GV_FOOTER_ROWS, GV_THRIFT_I64, (int64_t)rows);
    gv_thrift_put_list(&footer, GV_FOOTER_ROW_GROUPS, GV_THRIFT_STRUCT, writer->group_rows.count);
    for (uint32_t i = 0; i < writer->group_rows.count; i++) {
        put_group(writer, bytes, i);
    }
    if (writer->metadata.count > 0) {
        put_metadata(writer, &footer);
    }
    gv_thrift_put_binary(&footer, GV_FOOTER_CREATED_BY, CREATED_BY, strlen(CREATED_BY));
    gv_thrift_put_list(&footer, GV_FOOTER_COLUMN_ORDERS, GV_THRIFT_STRUCT, layout->leaves.count);
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        gv_thrift_put_choice(&(gv_thrift_writer){bytes}, GV_ORDER_BY_TYPE);
    }
    gv_thrift_end_struct(&footer);
}

gv_status gv_file_writer_finish(gv_file_writer *writer, gv_context *context) {
    gv_buffer *bytes = &writer->indexes;
    size_t start = bytes->size;
    put_footer(writer, bytes);
    size_t size = bytes->size - start;
    if (size > GV_PARQUET_FOOTER_LIMIT) {
        return gv_fail(context, GV_LIMIT_ERROR, "FooterTooLarge",
                       "The file's footer would be over the limit of %zu MiB; raise row_group_size",
                       GV_PARQUET_FOOTER_LIMIT / GV_MIB);
    }
    gv_buffer_append(bytes, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    gv_buffer_append_text(bytes, GV_PARQUET_MAGIC);
    return write_bytes(writer, context, bytes);
}
