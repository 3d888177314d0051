/* A page's sizes are checked against the file and against its codec before anything is allocated for it. */
#include "format/parquet/read/pages.h"

#include <libdeflate.h>

enum {
    HEADER_GUESS = 256,
    HEADER_LIMIT = 64 * GV_MIB,
    HEADER_GROWTH = 8,
};

gv_page_reader gv_pages_make(gv_memory *memory, const gv_parquet_file *file, const gv_parquet_chunk *chunk,
                             gv_coder *coder, size_t read_size, size_t read_limit) {
    return (gv_page_reader){.file = file,
                            .chunk = chunk,
                            .coder = coder,
                            .next = chunk->pages.offset,
                            .stop = chunk->pages.offset + chunk->pages.size,
                            .read_size = read_size,
                            .read_limit = read_limit,
                            .window = gv_buffer_make(memory),
                            .plain = gv_buffer_make(memory),
                            .levels = gv_buffer_make(memory)};
}

void gv_pages_free(gv_page_reader *pages) {
    gv_buffer_free(&pages->window);
    gv_buffer_free(&pages->plain);
    gv_buffer_free(&pages->levels);
}

static size_t held_from(const gv_page_reader *pages, uint64_t offset) {
    uint64_t end = pages->window_offset + pages->window.size;
    return offset >= pages->window_offset && offset < end ? end - offset : 0;
}

/* How much the next read takes from `offset` if nothing needs more. */
static size_t read_ahead(const gv_page_reader *pages, uint64_t offset) {
    return offset < pages->stop ? GV_MIN(pages->read_size, pages->stop - offset) : 0;
}

/* Slides the window to `offset`, keeping what it holds from there, and says what to read so that it has
 * `size` bytes. The header after them comes in the same read. */
static gv_status slide(gv_page_reader *pages, uint64_t offset, size_t size, gv_range *range) {
    gv_buffer *window = &pages->window;
    size_t held = held_from(pages, offset);
    *range = (gv_range){offset + held};
    if (held >= size) {
        return GV_OK;
    }
    size_t extra = offset + size < pages->stop ? GV_MIN(HEADER_GUESS, pages->stop - offset - size) : 0;
    range->size = GV_MAX(size + extra - held, read_ahead(pages, range->offset));
    if (held > 0) {
        memmove(window->data, window->data + window->size - held, held);
    }
    window->size = held;
    pages->window_offset = offset;
    range->into = gv_buffer_reserve(window, range->size);
    GV_NEED(range->into);
    window->size += range->size;
    if (pages->read_size == pages->read_limit) {
        uint64_t end = range->offset + range->size;
        gv_parquet_prefetch(pages->file, (gv_parquet_span){end, read_ahead(pages, end)});
    }
    pages->read_size = GV_MIN(2 * pages->read_size, pages->read_limit);
    return GV_OK;
}

/* The range lies before the footer. */
static gv_status view(gv_page_reader *pages, gv_context *context, uint64_t offset, size_t size,
                      const uint8_t **bytes) {
    static const uint8_t nothing[GV_PADDING];
    gv_range range;
    GV_TRY(slide(pages, offset, size, &range));
    GV_TRY(gv_parquet_fetch(pages->file, context, &range, 1));
    *bytes = size > 0 ? (const uint8_t *)pages->window.data + (offset - pages->window_offset) : nothing;
    return GV_OK;
}

static void read_version_1(gv_thrift *thrift, gv_page_header *header) {
    gv_parquet_encoding *encodings[] = {&header->encoding, &header->definition_encoding,
                                        &header->repetition_encoding};
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        if (id == GV_DATA_VALUES) {
            header->values = (uint32_t)gv_thrift_count(thrift, INT32_MAX);
        } else if (id <= GV_DATA_REPETITION_ENCODING) {
            *encodings[id - GV_DATA_ENCODING] = (gv_parquet_encoding)gv_thrift_count(thrift, INT32_MAX);
        } else {
            gv_thrift_skip(thrift);
        }
    }
}

static void read_version_2(gv_thrift *thrift, gv_page_header *header) {
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        switch (id) {
        case GV_DATA_V2_VALUES:
            header->values = (uint32_t)gv_thrift_count(thrift, INT32_MAX);
            break;
        case GV_DATA_V2_ENCODING:
            header->encoding = (gv_parquet_encoding)gv_thrift_count(thrift, INT32_MAX);
            break;
        case GV_DATA_V2_DEFINITION_BYTES:
            header->definition_size = (uint32_t)gv_thrift_count(thrift, INT32_MAX);
            break;
        case GV_DATA_V2_REPETITION_BYTES:
            header->repetition_size = (uint32_t)gv_thrift_count(thrift, INT32_MAX);
            break;
        case GV_DATA_V2_IS_COMPRESSED:
            header->is_compressed = gv_thrift_boolean(thrift);
            break;
        default:
            gv_thrift_skip(thrift);
        }
    }
}

static bool read_header(gv_thrift *thrift, gv_page_header *header) {
    unsigned required = 0;
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        required += id <= GV_PAGE_COMPRESSED_BYTES;
        switch (id) {
        case GV_PAGE_TYPE:
            header->type = (gv_parquet_page_type)gv_thrift_count(thrift, INT32_MAX);
            break;
        case GV_PAGE_BYTES:
            header->plain_size = (uint32_t)gv_thrift_count(thrift, INT32_MAX);
            break;
        case GV_PAGE_COMPRESSED_BYTES:
            header->stored_size = (uint32_t)gv_thrift_count(thrift, INT32_MAX);
            break;
        case GV_PAGE_CHECKSUM:
            header->has_checksum = true;
            header->checksum = (uint32_t)gv_thrift_integer(thrift);
            break;
        case GV_PAGE_DATA:
        case GV_PAGE_DICTIONARY:
            read_version_1(thrift, header);
            break;
        case GV_PAGE_DATA_V2:
            read_version_2(thrift, header);
            break;
        default:
            gv_thrift_skip(thrift);
        }
    }
    return !thrift->failed && required == GV_PAGE_COMPRESSED_BYTES;
}

/* The end of the next data page or, if the window does not reach its header, a little into that. What is
 * damaged is left for gv_pages_next to report. */
static uint64_t end_of_next_data(const gv_page_reader *pages) {
    for (uint64_t offset = pages->next;;) {
        size_t held = held_from(pages, offset);
        if (held == 0) {
            return offset + 1;
        }
        const uint8_t *bytes = (const uint8_t *)pages->window.data + (offset - pages->window_offset);
        gv_thrift thrift = gv_thrift_open(bytes, held);
        gv_page_header header = {0};
        if (!read_header(&thrift, &header)) {
            return offset + 1;
        }
        offset += (uint64_t)(thrift.bytes.next - bytes) + header.stored_size;
        if (header.type != GV_PARQUET_DICTIONARY_PAGE) {
            return offset;
        }
    }
}

gv_status gv_pages_plan_read(gv_page_reader *pages, gv_range *range) {
    uint64_t end = GV_MIN(end_of_next_data(pages), pages->stop);
    return slide(pages, pages->next, end > pages->next ? end - pages->next : 0, range);
}

/* A header does not say how long it is, so one that cannot be read is tried again with more bytes. Pages may
 * run a little past their chunk's stated end, which old writers got wrong. */
gv_status gv_pages_next(gv_page_reader *pages, gv_context *context, gv_page_header *header) {
    if (!gv_pages_remain(pages)) {
        return gv_parquet_damaged(context, "a column has fewer values than its row group has rows");
    }
    uint64_t offset = pages->next;
    size_t most = GV_MIN(pages->file->footer_offset - offset, HEADER_LIMIT);
    for (size_t size = 1;; size = GV_MIN(GV_MAX(size * HEADER_GROWTH, HEADER_GUESS), most)) {
        const uint8_t *bytes;
        GV_TRY(view(pages, context, offset, size, &bytes));
        size = GV_MIN(held_from(pages, offset), most);
        gv_thrift thrift = gv_thrift_open(bytes, size);
        *header = (gv_page_header){.offset = offset, .is_compressed = true};
        if (read_header(&thrift, header)) {
            header->body_offset = offset + (uint64_t)(thrift.bytes.next - bytes);
            pages->next = header->body_offset + header->stored_size;
            return pages->next <= pages->file->footer_offset
                       ? GV_OK
                       : gv_parquet_damaged(context, "a page runs past the end of the data");
        }
        if (size == most || !thrift.failed) {
            return gv_parquet_damaged(context, "a page's header cannot be read");
        }
    }
}

static gv_status decompress(gv_page_reader *pages, gv_context *context, gv_codec codec, size_t plain_size,
                            gv_cursor *bytes) {
    size_t size = (size_t)(bytes->end - bytes->next);
    if (codec == GV_CODEC_NONE) {
        return GV_OK;
    }
    if (!gv_codec_can_expand(codec, size, plain_size)) {
        return gv_parquet_damaged(context, "a page claims more bytes than it can hold");
    }
    uint8_t *plain = (uint8_t *)gv_buffer_reserve(&pages->plain, plain_size);
    GV_NEED(plain);
    GV_TRY(gv_decompress(context, pages->coder, codec, bytes->next, size, plain, plain_size));
    *bytes = (gv_cursor){plain, plain + plain_size};
    return GV_OK;
}

/* The deprecated BIT_PACKED puts the highest bit first. Turning the bits round makes it one packed run. */
static void reorder_bits(const uint8_t *bytes, size_t count, unsigned width, uint8_t *reordered) {
    memset(reordered, 0, gv_divide_up(count * width, 8));
    for (size_t bit = 0; bit < count * width; bit++) {
        size_t target = bit - bit % width + (width - 1 - bit % width);
        reordered[target / 8] |= ((bytes[bit / 8] >> (7 - bit % 8)) & 1) << (target % 8);
    }
}

/* `spare` has as many bytes as the page, for levels that must be rewritten. */
static bool take_levels(gv_cursor *bytes, gv_parquet_encoding encoding, uint32_t count, uint8_t *spare,
                        gv_run_decoder *levels) {
    if (levels->width == 0) {
        return true;
    }
    if (encoding == GV_PARQUET_BIT_PACKED) {
        const uint8_t *packed = gv_cursor_take(bytes, gv_divide_up((uint64_t)count * levels->width, 8));
        if (packed) {
            reorder_bits(packed, count, levels->width, spare);
        }
        levels->packed = spare;
        levels->left = count;
        return packed;
    }
    const uint8_t *prefix = encoding == GV_PARQUET_RLE ? gv_cursor_take(bytes, sizeof(uint32_t)) : NULL;
    if (!prefix) {
        return false;
    }
    uint32_t size;
    memcpy(&size, prefix, sizeof size);
    levels->bytes.next = gv_cursor_take(bytes, size);
    levels->bytes.end = bytes->next;
    return levels->bytes.next;
}

static gv_status split_version_1(gv_page_reader *pages, gv_context *context, const gv_page_header *header,
                                 gv_page *page) {
    const uint8_t *start = page->values.next;
    bool rewrites = (page->repetitions.width > 0 && header->repetition_encoding == GV_PARQUET_BIT_PACKED) ||
                    (page->definitions.width > 0 && header->definition_encoding == GV_PARQUET_BIT_PACKED);
    uint8_t *spare =
        (uint8_t *)gv_buffer_reserve(&pages->levels, rewrites ? (size_t)(page->values.end - start) : 0);
    GV_NEED(spare);
    bool valid =
        take_levels(&page->values, header->repetition_encoding, header->values, spare, &page->repetitions) &&
        take_levels(&page->values, header->definition_encoding, header->values,
                    rewrites ? spare + (page->values.next - start) : spare, &page->definitions);
    return valid ? GV_OK : gv_parquet_damaged(context, "a page's levels cannot be read");
}

gv_status gv_pages_load(gv_page_reader *pages, gv_context *context, const gv_parquet_leaf *leaf,
                        const gv_page_header *header, gv_page *page) {
    const uint8_t *body;
    GV_TRY(view(pages, context, header->body_offset, header->stored_size, &body));
    if (header->has_checksum && libdeflate_crc32(0, body, header->stored_size) != header->checksum) {
        return gv_fail(context, GV_DATA_ERROR, "ChecksumMismatch",
                       "The file is damaged: the page checksum at byte %llu failed",
                       (unsigned long long)header->offset);
    }
    *page = (gv_page){.repetitions.width = gv_bit_width(leaf->repetition),
                      .definitions.width = gv_bit_width(leaf->definition),
                      .values = {body, body + header->stored_size}};
    gv_codec codec = pages->chunk->codec;
    if (header->type != GV_PARQUET_DATA_PAGE_V2) {
        GV_TRY(decompress(pages, context, codec, header->plain_size, &page->values));
        return header->type == GV_PARQUET_DATA_PAGE ? split_version_1(pages, context, header, page) : GV_OK;
    }
    size_t levels = (size_t)header->repetition_size + header->definition_size;
    if (levels > header->stored_size || levels > header->plain_size) {
        return gv_parquet_damaged(context, "a page's levels are larger than the page");
    }
    page->repetitions.bytes = (gv_cursor){body, body + header->repetition_size};
    page->definitions.bytes = (gv_cursor){body + header->repetition_size, body + levels};
    page->values.next += levels;
    return decompress(pages, context, header->is_compressed ? codec : GV_CODEC_NONE,
                      header->plain_size - levels, &page->values);
}
