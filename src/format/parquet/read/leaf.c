/* A read may span pages. Before a page is left, the strings that point into it are copied out. */
#include "format/parquet/read/leaf.h"

#include "base/cpu.h"
#include "format/settle/nested.h"

enum {
    DICTIONARY_READ = 4 * GV_KIB,
    /* Codes are handed on if entries are used this often on average; less would not repay proving them
     * distinct. */
    USES_WORTH_CODES = 4,
    MOST_ENTRIES_FOR_CODES = 1 << 15,
};

void gv_leaf_init(gv_leaf_reader *reader, gv_page_reader pages, const gv_parquet_group *group,
                  uint32_t leaf) {
    gv_memory *memory = pages.window.memory;
    gv_buffer empty = gv_buffer_make(memory);
    const gv_parquet_leaf *described = &pages.file->schema.leaves.items[leaf];
    *reader = (gv_leaf_reader){.leaf = described,
                               .group = group,
                               .leaf_index = leaf,
                               .bad_row = UINT64_MAX,
                               .pages = pages,
                               .decoder = {.leaf = described, .last = empty},
                               .dictionary_arena = gv_arena_make(memory),
                               .definitions = empty,
                               .repetitions = empty,
                               .values = empty,
                               .codes = empty};
}

void gv_leaf_free(gv_leaf_reader *reader) {
    gv_pages_free(&reader->pages);
    gv_buffer_free(&reader->decoder.last);
    gv_arena_free(&reader->dictionary_arena);
    gv_buffer_free(&reader->definitions);
    gv_buffer_free(&reader->repetitions);
    gv_buffer_free(&reader->values);
    gv_buffer_free(&reader->codes);
}

static size_t value_width(const gv_leaf_reader *reader) {
    return gv_layout_width(gv_type_layout(reader->leaf->type));
}

static bool has_strings(const gv_leaf_reader *reader) {
    return gv_type_layout(reader->leaf->type) == GV_LAYOUT_STRING;
}

gv_status gv_leaf_aim(gv_leaf_reader *reader, gv_context *context, uint64_t start, uint64_t end) {
    gv_page_reader *pages = &reader->pages;
    const gv_parquet_chunk *chunk = pages->chunk;
    pages->stop = chunk->pages.offset + chunk->pages.size;
    if (start == reader->row && (end == reader->group->rows || chunk->offset_index.size == 0)) {
        return GV_OK;
    }
    const gv_parquet_directory *directory;
    GV_TRY(gv_parquet_directory_of(pages->file, context, reader->group, reader->leaf_index, &directory));
    const gv_page_location *first = &directory->pages[gv_parquet_directory_find(directory, start)];
    if (start < reader->row || first->first_row > reader->row) {
        pages->next = first->offset;
        reader->row = first->first_row;
        reader->page_left = 0;
        reader->ahead_start = reader->ahead_end;
    }
    size_t after = gv_parquet_directory_find(directory, end - 1) + 1;
    pages->stop = after < directory->count ? directory->pages[after].offset : pages->stop;
    return GV_OK;
}

static gv_status decode_dictionary(gv_leaf_reader *reader, gv_context *context, const gv_page_header *header,
                                   gv_cursor bytes) {
    const gv_parquet_leaf *leaf = reader->leaf;
    gv_arena *arena = &reader->dictionary_arena;
    size_t size = (size_t)(bytes.end - bytes.next);
    size_t least_bits =
        leaf->physical == GV_PARQUET_BOOLEAN ? 1 : 8 * (size_t)(leaf->width > 0 ? leaf->width : 4);
    if (reader->entries || header->values > size * 8 / least_bits ||
        (header->encoding != GV_PARQUET_PLAIN && header->encoding != GV_PARQUET_PLAIN_DICTIONARY)) {
        return gv_parquet_damaged(context, "a dictionary page cannot be read");
    }
    if (has_strings(reader)) {
        bytes.next = gv_arena_copy(arena, bytes.next, size);
        GV_NEED(bytes.next);
        bytes.end = bytes.next + size;
    }
    void *entries = gv_arena_allocate(arena, header->values * value_width(reader));
    GV_NEED(entries);
    gv_value_decoder decoder = {.leaf = leaf};
    uint32_t bad;
    GV_TRY(gv_values_begin(&decoder, context, GV_PARQUET_PLAIN, bytes));
    GV_TRY(gv_values_read(&decoder, context, arena, header->values, entries, &bad));
    bool distinct = false;
    if (has_strings(reader) && header->values > 0 &&
        header->values <=
            GV_MAX(GV_MIN(reader->pages.chunk->values / USES_WORTH_CODES, MOST_ENTRIES_FOR_CODES),
                   GV_BATCH_ROWS)) {
        GV_TRY(gv_strings_are_distinct(arena, entries, header->values, &distinct));
    }
    reader->entries = entries;
    reader->dictionary = (gv_dictionary){distinct ? gv_dictionary_id() : 0, entries, header->values};
    return GV_OK;
}

static gv_status read_dictionary(gv_leaf_reader *reader, gv_context *context, gv_page_reader *pages,
                                 const gv_page_header *header) {
    gv_page page;
    GV_TRY(gv_pages_load(pages, context, reader->leaf, header, &page));
    return decode_dictionary(reader, context, header, page.values);
}

/* For a reader that started past the dictionary page. */
static gv_status fetch_dictionary(gv_leaf_reader *reader, gv_context *context) {
    const gv_page_reader *own = &reader->pages;
    const gv_parquet_directory *directory = own->chunk->directory;
    size_t size = directory ? directory->pages[0].offset - own->chunk->pages.offset : 0;
    size = GV_MAX(size, DICTIONARY_READ);
    gv_page_reader pages = gv_pages_make(context->memory, own->file, own->chunk, own->coder, size, 2 * size);
    gv_page_header header;
    gv_status status;
    GV_TRY_DONE(gv_pages_next(&pages, context, &header));
    status = header.type == GV_PARQUET_DICTIONARY_PAGE
                 ? read_dictionary(reader, context, &pages, &header)
                 : gv_parquet_damaged(context, "a page refers to a dictionary that is missing");
done:
    gv_pages_free(&pages);
    return status;
}

static gv_status keep_strings(gv_leaf_reader *reader, gv_arena *arena) {
    gv_parquet_encoding encoding = reader->decoder.encoding;
    if (has_strings(reader) && !gv_parquet_is_dictionary(encoding) && encoding != GV_PARQUET_DELTA_STRINGS) {
        for (uint32_t i = reader->values_kept; i < reader->value_count; i++) {
            GV_TRY(gv_string_keep(arena, (gv_string *)reader->values.data + i));
        }
    }
    reader->values_kept = reader->value_count;
    return GV_OK;
}

/* May meet a page that holds no entries, and then leaves `page_left` at 0. */
static gv_status next_page(gv_leaf_reader *reader, gv_context *context, gv_arena *arena) {
    gv_page_header header;
    GV_TRY(keep_strings(reader, arena));
    GV_TRY(gv_pages_next(&reader->pages, context, &header));
    if (header.type == GV_PARQUET_DICTIONARY_PAGE) {
        return read_dictionary(reader, context, &reader->pages, &header);
    }
    if (!gv_page_has_data(&header)) {
        return GV_OK;
    }
    if (gv_parquet_is_dictionary(header.encoding) && !reader->entries) {
        GV_TRY(fetch_dictionary(reader, context));
    }
    GV_TRY(gv_pages_load(&reader->pages, context, reader->leaf, &header, &reader->page));
    reader->page_left = header.values;
    return gv_values_begin(&reader->decoder, context, header.encoding, reader->page.values);
}

GV_INLINE uint32_t greatest_code_loop(const uint32_t *codes, size_t count) {
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        greatest = GV_MAX(greatest, codes[i]);
    }
    return greatest;
}

GV_VECTORIZED(uint32_t, greatest_code, (const uint32_t *codes, size_t count), (codes, count),
              greatest_code_loop)

GV_INLINE void look_up(const char *restrict entries, const uint32_t *restrict codes, size_t count,
                       size_t width, char *restrict values) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * width, entries + codes[i] * width, width);
    }
}

static gv_status read_coded(gv_leaf_reader *reader, gv_context *context, uint32_t count, char *values) {
    reader->codes.size = reader->all_coded ? reader->value_count * sizeof(uint32_t) : 0;
    uint32_t *codes = (uint32_t *)gv_buffer_reserve(&reader->codes, count * sizeof *codes);
    GV_NEED(codes);
    if (!gv_runs_read(&reader->decoder.runs, count, codes) ||
        (count > 0 && greatest_code(codes, count) >= reader->dictionary.count)) {
        return gv_parquet_damaged(context, "a page's codes do not match its dictionary");
    }
    reader->codes.size += count * sizeof *codes;
    switch (value_width(reader)) {
    case sizeof(int64_t):
        look_up(reader->entries, codes, count, sizeof(int64_t), values);
        break;
    case sizeof(gv_string):
        look_up(reader->entries, codes, count, sizeof(gv_string), values);
        break;
    case sizeof(gv_value):
        look_up(reader->entries, codes, count, sizeof(gv_value), values);
        break;
    default:
        look_up(reader->entries, codes, count, sizeof(uint8_t), values);
    }
    return GV_OK;
}

/* Reads the definition levels of the next entries, and counts those that have a value. */
static gv_status read_definitions(gv_leaf_reader *reader, gv_context *context, uint32_t count,
                                  uint32_t *defined) {
    uint8_t full = reader->leaf->definition;
    gv_run_decoder *runs = &reader->page.definitions;
    *defined = count;
    if (reader->all_defined && (full == 0 || gv_runs_skip_equal(runs, count, full))) {
        return GV_OK;
    }
    gv_buffer *buffer = &reader->definitions;
    size_t owed = reader->entry_count - buffer->size;
    uint8_t *levels = (uint8_t *)gv_buffer_reserve(buffer, owed + count);
    GV_NEED(levels);
    memset(levels, full, owed);
    levels += owed;
    buffer->size += owed + count;
    reader->all_defined = false;
    bool valid = gv_runs_read_bytes(runs, count, levels);
    uint32_t total = 0;
    uint8_t greatest = 0;
    for (size_t i = 0; valid && i < count; i++) {
        total += levels[i] == full;
        greatest = GV_MAX(greatest, levels[i]);
    }
    *defined = total;
    return valid && greatest <= full ? GV_OK : gv_parquet_damaged(context, "a page's levels cannot be read");
}

/* The row of the value that is `index` past those read so far. */
static uint64_t row_of_value(const gv_leaf_reader *reader, uint32_t index) {
    const uint8_t *definitions = (const uint8_t *)reader->definitions.data;
    uint64_t row = reader->row;
    for (uint32_t entry = 0, left = reader->value_count + index;; entry++) {
        row += entry > 0 && (reader->leaf->repetition == 0 || reader->repetitions.data[entry] == 0);
        if ((reader->all_defined || definitions[entry] == reader->leaf->definition) && left-- == 0) {
            return row;
        }
    }
}

/* Reads entries that are all in the current page. */
static gv_status read_entries(gv_leaf_reader *reader, gv_context *context, gv_arena *arena, uint32_t count) {
    if (count > INT32_MAX - reader->entry_count) {
        return gv_fail(context, GV_LIMIT_ERROR, "ArrayTooLarge",
                       "A batch of lists has more than 2,147,483,647 items");
    }
    uint32_t defined;
    GV_TRY(read_definitions(reader, context, count, &defined));
    char *values = gv_buffer_reserve(&reader->values, count * value_width(reader));
    GV_NEED(values);
    if (gv_parquet_is_dictionary(reader->decoder.encoding)) {
        GV_TRY(read_coded(reader, context, defined, values));
    } else {
        uint32_t bad;
        gv_status status = gv_values_read(&reader->decoder, context, arena, defined, values, &bad);
        if (status != GV_OK) {
            reader->bad_row = bad < defined ? row_of_value(reader, bad) : UINT64_MAX;
            return status;
        }
        reader->all_coded = false;
    }
    reader->values.size += defined * value_width(reader);
    reader->value_count += defined;
    reader->entry_count += count;
    reader->page_left -= count;
    return GV_OK;
}

/* Takes the repetition levels that are in sight, up to the start of the row after the `*rows` still wanted.
 */
static gv_status take_repetitions(gv_leaf_reader *reader, gv_context *context, uint32_t *rows,
                                  uint32_t *taken) {
    if (reader->ahead_start == reader->ahead_end) {
        reader->ahead_start = 0;
        reader->ahead_end = GV_MIN(reader->page_left, GV_LEAF_LOOK_AHEAD);
        if (!gv_runs_read_bytes(&reader->page.repetitions, reader->ahead_end, reader->ahead)) {
            return gv_parquet_damaged(context, "a page's levels cannot be read");
        }
    }
    const uint8_t *levels = reader->ahead + reader->ahead_start;
    if (reader->entry_count == 0 && levels[0] != 0) {
        return gv_parquet_damaged(context, "a row starts in the middle of a list");
    }
    uint32_t count = 0;
    uint32_t wanted = *rows;
    for (uint32_t in_sight = reader->ahead_end - reader->ahead_start; count < in_sight; count++) {
        uint32_t starts_row = levels[count] == 0;
        if (starts_row > wanted) {
            break;
        }
        wanted -= starts_row;
    }
    gv_buffer_append(&reader->repetitions, levels, count);
    reader->ahead_start += count;
    *rows = wanted;
    *taken = count;
    return gv_buffer_status(&reader->repetitions);
}

static gv_status read_repeated(gv_leaf_reader *reader, gv_context *context, gv_arena *arena, uint32_t rows) {
    /* A row may go on in the next page, unless an offset index promises that pages start with rows. */
    bool rows_span_pages = reader->pages.chunk->offset_index.size == 0;
    for (uint32_t taken = 1; taken > 0;) {
        if (reader->page_left > 0) {
            GV_TRY(gv_check_interrupt(context));
            GV_TRY(take_repetitions(reader, context, &rows, &taken));
            GV_TRY(read_entries(reader, context, arena, taken));
        } else if (rows > 0 || (rows_span_pages && gv_pages_remain(&reader->pages))) {
            GV_TRY(next_page(reader, context, arena));
        } else {
            break;
        }
    }
    return GV_OK;
}

gv_status gv_leaf_read(gv_leaf_reader *reader, gv_context *context, gv_arena *arena, uint32_t rows) {
    reader->entry_count = 0;
    reader->value_count = 0;
    reader->values_kept = 0;
    reader->all_defined = true;
    reader->all_coded = true;
    reader->definitions.size = 0;
    reader->repetitions.size = 0;
    reader->values.size = 0;
    reader->codes.size = 0;
    if (reader->leaf->repetition > 0) {
        GV_TRY(read_repeated(reader, context, arena, rows));
    }
    while (reader->entry_count < rows) {
        GV_TRY(reader->page_left == 0 ? next_page(reader, context, arena)
                                      : read_entries(reader, context, arena,
                                                     GV_MIN(rows - reader->entry_count, reader->page_left)));
    }
    reader->row += rows;
    if (reader->row == reader->group->rows && reader->page_left > 0) {
        return gv_parquet_damaged(context, "a column has more values than its row group has rows");
    }
    return GV_OK;
}

/* From the back, so that it works in place, and without a branch. */
GV_INLINE void spread_as(char *data, const uint8_t *nulls, size_t count, size_t defined, size_t width) {
    static const gv_value zeros;
    for (size_t slot = count; slot-- > 0;) {
        defined -= !nulls[slot];
        const char *sources[] = {data + defined * width, (const char *)&zeros};
        gv_value moved;
        memcpy(&moved, sources[nulls[slot]], width);
        memcpy(data + slot * width, &moved, width);
    }
}

static gv_status spread(gv_buffer *buffer, const uint8_t *nulls, size_t count, size_t defined, size_t width) {
    GV_NEED(gv_buffer_reserve(buffer, (count - defined) * width));
    switch (nulls ? width : 0) {
    case 0:
        break;
    case sizeof(uint8_t):
        spread_as(buffer->data, nulls, count, defined, sizeof(uint8_t));
        break;
    case sizeof(uint32_t):
        spread_as(buffer->data, nulls, count, defined, sizeof(uint32_t));
        break;
    case sizeof(int64_t):
        spread_as(buffer->data, nulls, count, defined, sizeof(int64_t));
        break;
    case sizeof(gv_string):
        spread_as(buffer->data, nulls, count, defined, sizeof(gv_string));
        break;
    default:
        spread_as(buffer->data, nulls, count, defined, sizeof(gv_value));
    }
    return GV_OK;
}

gv_status gv_leaf_vector(gv_leaf_reader *reader, uint8_t *nulls, uint32_t count, gv_vector *vector) {
    GV_TRY(spread(&reader->values, nulls, count, reader->value_count, value_width(reader)));
    *vector = (gv_vector){.type = reader->leaf->type, .data = reader->values.data, .nulls = nulls};
    if (reader->all_coded && reader->dictionary.id != 0) {
        GV_TRY(spread(&reader->codes, nulls, count, reader->value_count, sizeof(uint32_t)));
        vector->dictionary = &reader->dictionary;
        vector->codes = (const uint32_t *)reader->codes.data;
    }
    return GV_OK;
}
