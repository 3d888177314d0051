/* Pages are version 1, have checksums, and hold whole pieces. Values that repeat go in a dictionary, other
 * integers are written as deltas, and the rest are plain. */
#include "format/parquet/write/chunk.h"

#include <libdeflate.h>

#include "format/parquet/packing.h"
#include "format/parquet/write/dictionary.h"
#include "format/parquet/write/extremes.h"

enum {
    PAGE_SIZE = 256 * GV_KIB, /* Stays in the processor's cache between decompressing and decoding. */
    /* Integers whose deltas take no more bits than this gain little from a dictionary. */
    SMALL_DELTA_BITS = 12,
    LEAST_DELTAS = 128, /* Fewer would be mostly padding. */
    UNORDERED = 0,
};

typedef struct page_notes {
    gv_extremes extremes;
    uint64_t entries;
    uint64_t values;
} page_notes;

typedef struct encoder {
    gv_context *context;
    const gv_chunk_options *options;
    const gv_parquet_leaf *leaf;
    uint32_t strand;
    gv_encoded_chunk *chunk;
    gv_arena arena;
    gv_coder coder;
    gv_buffer page;
    gv_buffer scratch;
    gv_chunk_dictionary dictionary;
    const uint32_t *next_code;
    uint32_t *last_page_of_entry;
    GV_ARRAY(page_notes) notes;
} encoder;

/* The pieces of one page. */
typedef struct page_span {
    const gv_piece *first;
    const gv_piece *end;
} page_span;

void gv_encoded_chunk_free(gv_encoded_chunk *chunk) {
    gv_buffer_free(&chunk->bytes);
    gv_buffer_free(&chunk->pages);
    gv_buffer_free(&chunk->statistics);
    gv_buffer_free(&chunk->column_index);
}

static void put_page_header(gv_buffer *bytes, gv_parquet_page_type type, size_t plain_size,
                            const gv_buffer *body, uint64_t count, gv_parquet_encoding encoding) {
    gv_thrift_writer header = {bytes};
    gv_thrift_put_integer(&header, GV_PAGE_TYPE, GV_THRIFT_I32, type);
    gv_thrift_put_integer(&header, GV_PAGE_BYTES, GV_THRIFT_I32, (int64_t)plain_size);
    gv_thrift_put_integer(&header, GV_PAGE_COMPRESSED_BYTES, GV_THRIFT_I32, (int64_t)body->size);
    gv_thrift_put_integer(&header, GV_PAGE_CHECKSUM, GV_THRIFT_I32,
                          (int32_t)libdeflate_crc32(0, body->data, body->size));
    gv_thrift_writer data =
        gv_thrift_put_struct(&header, type == GV_PARQUET_DATA_PAGE ? GV_PAGE_DATA : GV_PAGE_DICTIONARY);
    gv_thrift_put_integer(&data, GV_DATA_VALUES, GV_THRIFT_I32, (int64_t)count);
    gv_thrift_put_integer(&data, GV_DATA_ENCODING, GV_THRIFT_I32, encoding);
    if (type == GV_PARQUET_DATA_PAGE) {
        gv_thrift_put_integer(&data, GV_DATA_DEFINITION_ENCODING, GV_THRIFT_I32, GV_PARQUET_RLE);
        gv_thrift_put_integer(&data, GV_DATA_REPETITION_ENCODING, GV_THRIFT_I32, GV_PARQUET_RLE);
    }
    gv_thrift_end_struct(&data);
    gv_thrift_end_struct(&header);
}

/* Compresses what is in `page` and adds it to the chunk. */
static gv_status finish_page(encoder *self, gv_parquet_page_type type, uint64_t count,
                             gv_parquet_encoding encoding) {
    gv_encoded_chunk *chunk = self->chunk;
    const gv_buffer *body = &self->page;
    GV_TRY(gv_buffer_status(&self->scratch));
    GV_TRY(gv_buffer_status(&self->page));
    if (self->options->codec != GV_CODEC_NONE) {
        self->scratch.size = 0;
        GV_TRY(gv_compress(self->context, &self->coder, self->options->codec, body->data, body->size,
                           &self->scratch));
        body = &self->scratch;
    }
    if (self->page.size > INT32_MAX || body->size > INT32_MAX) {
        return gv_fail(self->context, GV_LIMIT_ERROR, "ValueTooLarge",
                       "A value is too large for a page of 2 GiB; split it, or export JSON");
    }
    size_t start = chunk->bytes.size;
    put_page_header(&chunk->bytes, type, self->page.size, body, count, encoding);
    chunk->summary.plain_size += chunk->bytes.size - start + self->page.size;
    chunk->summary.encodings |= 1U << encoding;
    gv_buffer_append(&chunk->bytes, body->data, body->size);
    self->page.size = 0;
    return gv_buffer_status(&chunk->bytes);
}

static void put_strings(encoder *self, const gv_string *entries, const uint32_t *codes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const gv_string *string = &entries[codes ? codes[i] : i];
        char *room = gv_buffer_reserve(&self->page, sizeof string->length + string->length);
        if (room) {
            self->page.size += (size_t)(gv_plain_put(room, string, self->leaf->width) - room);
        }
    }
}

static bool has_small_deltas(encoder *self, const gv_strand *sample) {
    gv_extremes extremes = {0};
    gv_extremes_see_strand(&extremes, self->leaf, sample);
    if ((uint64_t)extremes.greatest_key - (uint64_t)extremes.least_key >=
        gv_deltas_span_limit(self->leaf->width)) {
        return false;
    }
    self->scratch.size = 0;
    gv_deltas_write(&self->scratch, sample->values, sample->value_count, self->leaf->width);
    return self->scratch.size * 8 <= (size_t)sample->value_count * SMALL_DELTA_BITS;
}

static gv_status try_dictionary(encoder *self, const gv_piece *pieces) {
    gv_layout layout = gv_parquet_raw_layout(self->leaf);
    const gv_strand *sample = &(pieces->next ? pieces->next : pieces)->strands[self->strand];
    if (!self->options->allows_dictionary || layout == GV_LAYOUT_BYTE ||
        (layout == GV_LAYOUT_INTEGER && has_small_deltas(self, sample))) {
        return GV_OK;
    }
    gv_chunk_dictionary *dictionary = &self->dictionary;
    GV_TRY(gv_chunk_dictionary_build(&self->arena, self->leaf, pieces, self->strand, dictionary));
    if (!dictionary->codes) {
        return GV_OK;
    }
    self->next_code = dictionary->codes;
    self->last_page_of_entry = gv_arena_zeros(&self->arena, uint32_t, dictionary->count);
    GV_NEED(self->last_page_of_entry);
    put_strings(self, dictionary->entries, NULL, dictionary->count);
    GV_TRY(finish_page(self, GV_PARQUET_DICTIONARY_PAGE, dictionary->count, GV_PARQUET_PLAIN));
    self->chunk->summary.dictionary_size = self->chunk->bytes.size;
    return GV_OK;
}

static void put_levels(encoder *self, page_span span, const page_notes *notes, bool are_definitions) {
    uint8_t greatest = are_definitions ? self->leaf->definition : self->leaf->repetition;
    if (greatest == 0) {
        return;
    }
    size_t start = self->page.size;
    gv_buffer_append(&self->page, &(uint32_t){0}, sizeof(uint32_t));
    self->scratch.size = 0;
    uint8_t *levels = (uint8_t *)gv_buffer_reserve(&self->scratch, notes->entries);
    if (are_definitions && notes->entries == notes->values) {
        gv_runs_write_equal(&self->page, greatest, notes->entries, gv_bit_width(greatest));
    } else if (levels) {
        uint8_t *next = levels;
        for (const gv_piece *piece = span.first; piece != span.end; piece = piece->next) {
            const gv_strand *strand = &piece->strands[self->strand];
            const uint8_t *own = are_definitions ? strand->definitions : strand->repetitions;
            next = own ? memcpy(next, own, strand->entry_count) : memset(next, greatest, strand->entry_count);
            next += strand->entry_count;
        }
        gv_runs_write_bytes(&self->page, levels, notes->entries, gv_bit_width(greatest));
    }
    if (!self->page.failed) {
        memcpy(self->page.data + start, &(uint32_t){self->page.size - start - sizeof(uint32_t)},
               sizeof(uint32_t));
    }
}

static void find_extremes(encoder *self, page_span span, page_notes *notes) {
    if (!self->next_code || gv_parquet_raw_layout(self->leaf) != GV_LAYOUT_STRING) {
        for (const gv_piece *piece = span.first; piece != span.end; piece = piece->next) {
            gv_extremes_see_strand(&notes->extremes, self->leaf, &piece->strands[self->strand]);
        }
        return;
    }
    uint32_t page = self->notes.count + 1;
    uint32_t *last_page = self->last_page_of_entry;
    const uint32_t *codes = self->next_code;
    for (size_t i = 0; i < notes->values; i++) {
        last_page[codes[i]] = page;
    }
    for (uint32_t code = 0; code < self->dictionary.count; code++) {
        if (last_page[code] == page) {
            gv_extremes_see_string(&notes->extremes, self->leaf, &self->dictionary.entries[code]);
        }
    }
}

static void join_values(encoder *self, page_span span, gv_buffer *bytes) {
    for (const gv_piece *piece = span.first; piece != span.end; piece = piece->next) {
        const gv_strand *strand = &piece->strands[self->strand];
        if (strand->dictionary.id != 0) {
            put_strings(self, strand->dictionary.entries, (const uint32_t *)strand->values,
                        strand->value_count);
        } else {
            gv_buffer_append(bytes, strand->values, strand->size);
        }
    }
}

static gv_parquet_encoding put_values(encoder *self, page_span span, const page_notes *notes) {
    gv_layout layout = gv_parquet_raw_layout(self->leaf);
    gv_buffer *joined = &self->scratch;
    joined->size = 0;
    if (self->next_code) {
        unsigned width = GV_MAX(gv_bit_width(self->dictionary.count - 1), 1);
        gv_buffer_append_byte(&self->page, (uint8_t)width);
        gv_runs_write(&self->page, self->next_code, notes->values, width);
        self->next_code += notes->values;
        return GV_PARQUET_RLE_DICTIONARY;
    }
    uint64_t range = (uint64_t)notes->extremes.greatest_key - (uint64_t)notes->extremes.least_key;
    if (layout == GV_LAYOUT_INTEGER && notes->values >= LEAST_DELTAS &&
        range < gv_deltas_span_limit(self->leaf->width)) {
        join_values(self, span, joined);
        gv_deltas_write(&self->page, joined->data, joined->size / self->leaf->width, self->leaf->width);
        return GV_PARQUET_DELTA;
    }
    join_values(self, span, layout == GV_LAYOUT_BYTE ? joined : &self->page);
    if (layout == GV_LAYOUT_BYTE) {
        gv_buffer_append(joined, &(uint64_t){0}, sizeof(uint64_t));
        for (size_t i = 0; !joined->failed && i < notes->values; i += 8) {
            gv_buffer_append_byte(&self->page, gv_bits_of_bytes((const uint8_t *)joined->data + i));
        }
    }
    return GV_PARQUET_PLAIN;
}

/* Writes a page from `*next` on, and moves `*next` and `*row` past it. */
static gv_status write_page(encoder *self, const gv_piece **next, uint64_t *row) {
    gv_written_page written = {self->chunk->bytes.size, *row};
    page_span span = {*next, *next};
    page_notes notes = {0};
    for (size_t size = 0; span.end && size < PAGE_SIZE && *row - written.first_row < self->options->page_rows;
         span.end = span.end->next) {
        const gv_strand *strand = &span.end->strands[self->strand];
        size += self->next_code ? strand->entry_count : GV_MAX(strand->size, strand->entry_count);
        size += strand->dictionary.id && !self->next_code ? span.end->size : 0;
        notes.entries += strand->entry_count;
        notes.values += strand->value_count;
        *row += span.end->rows;
    }
    *next = span.end;
    find_extremes(self, span, &notes);
    put_levels(self, span, &notes, false);
    put_levels(self, span, &notes, true);
    gv_parquet_encoding encoding = put_values(self, span, &notes);
    gv_buffer_append(&self->chunk->pages, &written, sizeof written);
    self->chunk->summary.entries += notes.entries;
    GV_TRY(finish_page(self, GV_PARQUET_DATA_PAGE, notes.entries, encoding));
    return gv_push(&self->arena, &self->notes, notes);
}

static void write_statistics(encoder *self) {
    gv_extremes extremes = {0};
    uint64_t nulls = 0;
    GV_EACH (page, self->notes) {
        gv_extremes_merge(&extremes, self->leaf, &page->extremes);
        nulls += page->entries - page->values;
    }
    gv_thrift_writer writer = {&self->chunk->statistics};
    gv_plain_bound least;
    gv_plain_bound greatest;
    gv_thrift_put_integer(&writer, GV_STATISTICS_NULLS, GV_THRIFT_I64, (int64_t)nulls);
    if (gv_extremes_bounds(&extremes, self->leaf, &least, &greatest)) {
        gv_thrift_put_binary(&writer, GV_STATISTICS_GREATEST, greatest.bytes, greatest.size);
        gv_thrift_put_binary(&writer, GV_STATISTICS_LEAST, least.bytes, least.size);
        gv_thrift_put_boolean(&writer, GV_STATISTICS_GREATEST_IS_EXACT, greatest.is_exact);
        gv_thrift_put_boolean(&writer, GV_STATISTICS_LEAST_IS_EXACT, least.is_exact);
    }
    gv_thrift_end_struct(&writer);
}

static void write_column_index(encoder *self) {
    gv_buffer *bytes = &self->chunk->column_index;
    gv_thrift_writer writer = {bytes};
    gv_thrift_put_list(&writer, GV_INDEX_NULL_PAGES, GV_THRIFT_TRUE, self->notes.count);
    GV_EACH (page, self->notes) {
        gv_buffer_append_byte(bytes, page->values == 0 ? GV_THRIFT_TRUE : GV_THRIFT_FALSE);
    }
    for (int id = GV_INDEX_LEAST; id <= GV_INDEX_GREATEST; id++) {
        gv_thrift_put_list(&writer, id, GV_THRIFT_BINARY, self->notes.count);
        GV_EACH (page, self->notes) {
            gv_plain_bound bounds[2] = {0};
            if (page->values > 0 &&
                !gv_extremes_bounds(&page->extremes, self->leaf, &bounds[0], &bounds[1])) {
                bytes->size = 0;
                return;
            }
            gv_thrift_add_binary(bytes, bounds[id - GV_INDEX_LEAST].bytes, bounds[id - GV_INDEX_LEAST].size);
        }
    }
    gv_thrift_put_integer(&writer, GV_INDEX_ORDER, GV_THRIFT_I32, UNORDERED);
    gv_thrift_put_list(&writer, GV_INDEX_NULLS, GV_THRIFT_I64, self->notes.count);
    GV_EACH (page, self->notes) {
        gv_thrift_add_integer(bytes, (int64_t)(page->entries - page->values));
    }
    gv_thrift_end_struct(&writer);
}

gv_status gv_chunk_encode(gv_context *context, const gv_chunk_options *options, const gv_leaf_layout *layout,
                          const gv_piece *pieces, uint32_t strand, gv_encoded_chunk *chunk) {
    gv_buffer empty = gv_buffer_make(context->memory);
    *chunk = (gv_encoded_chunk){{.encodings = 1U << GV_PARQUET_RLE}, empty, empty, empty, empty};
    encoder self = {context,       options,         &layout->leaf,
                    strand,        chunk,           gv_arena_make(context->memory),
                    .page = empty, .scratch = empty};
    gv_status status;
    GV_TRY_DONE(try_dictionary(&self, pieces));
    for (uint64_t row = 0; pieces;) {
        GV_TRY_DONE(write_page(&self, &pieces, &row));
    }
    chunk->summary.size = chunk->bytes.size;
    write_statistics(&self);
    write_column_index(&self);
    GV_NEED_DONE(!chunk->pages.failed && !chunk->statistics.failed && !chunk->column_index.failed);
done:
    if (status == GV_FAILED) {
        gv_error_prefix(context, "Column `%s`: ", layout->column);
    }
    gv_buffer_free(&self.page);
    gv_buffer_free(&self.scratch);
    gv_coder_free(&self.coder);
    gv_arena_free(&self.arena);
    return status;
}
