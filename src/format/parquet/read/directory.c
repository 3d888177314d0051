/* Where a chunk's pages are, for starting in the middle of a row group. Threads that need a directory at the
 * same moment each make it, and the first to finish keeps its own. */
#include "format/parquet/read/pages.h"

enum {
    HEADER_READ = 512,
    PAGE_READ = GV_MIB,
};

static bool add_location(gv_buffer *locations, const gv_parquet_chunk *chunk, uint64_t rows,
                         gv_page_location location) {
    const gv_page_location *last = locations->size > sizeof(gv_parquet_directory)
                                       ? (const gv_page_location *)(locations->data + locations->size) - 1
                                       : NULL;
    bool follows = last ? location.offset > last->offset && location.first_row >= last->first_row
                        : location.offset >= chunk->pages.offset && location.first_row == 0;
    gv_buffer_append(locations, &location, sizeof location);
    return follows && location.first_row <= rows && location.offset < chunk->pages.offset + chunk->pages.size;
}

static gv_page_location read_location(gv_thrift *thrift) {
    gv_page_location location = {0};
    for (int id = 0; gv_thrift_next_field(thrift, &id);) {
        uint64_t number = (uint64_t)gv_thrift_integer(thrift);
        location.offset = id == GV_LOCATION_OFFSET ? number : location.offset;
        location.first_row = id == GV_LOCATION_FIRST_ROW ? number : location.first_row;
    }
    return location;
}

static gv_status read_offset_index(const gv_parquet_file *file, gv_context *context,
                                   const gv_parquet_chunk *chunk, uint64_t rows, gv_buffer *locations) {
    gv_arena arena = gv_arena_make(context->memory);
    gv_thrift thrift;
    gv_status status;
    GV_TRY_DONE(gv_parquet_load(file, context, &arena, chunk->offset_index, &thrift));
    bool valid = true;
    for (int id = 0; valid && gv_thrift_next_field(&thrift, &id);) {
        if (id != GV_OFFSETS_PAGES) {
            gv_thrift_skip(&thrift);
            continue;
        }
        for (gv_thrift_list list = gv_thrift_begin_list(&thrift);
             valid && gv_thrift_next_item(&thrift, &list);) {
            valid = add_location(locations, chunk, rows, read_location(&thrift));
        }
    }
    GV_TRY_DONE(gv_buffer_status(locations));
    status = valid && !thrift.failed ? GV_OK : gv_parquet_damaged(context, "an offset index cannot be read");
done:
    gv_arena_free(&arena);
    return status;
}

/* The rows that start in a page of a repeated leaf. */
static gv_status count_rows(gv_page_reader *pages, gv_context *context, const gv_parquet_leaf *leaf,
                            const gv_page_header *header, uint64_t *rows, bool *starts_row) {
    gv_page page;
    GV_TRY(gv_pages_load(pages, context, leaf, header, &page));
    *rows = 0;
    for (uint32_t done = 0; done < header->values; done += GV_BATCH_ROWS) {
        uint8_t levels[GV_BATCH_ROWS];
        uint32_t count = GV_MIN(header->values - done, GV_BATCH_ROWS);
        if (!gv_runs_read_bytes(&page.repetitions, count, levels)) {
            return gv_parquet_damaged(context, "a page's levels cannot be read");
        }
        *starts_row = done == 0 ? levels[0] == 0 : *starts_row;
        for (size_t i = 0; i < count; i++) {
            *rows += levels[i] == 0;
        }
    }
    return GV_OK;
}

static gv_status scan_pages(const gv_parquet_file *file, gv_context *context, const gv_parquet_leaf *leaf,
                            const gv_parquet_chunk *chunk, uint64_t rows, gv_buffer *locations) {
    gv_coder coder = {0};
    size_t read_size = leaf->repetition > 0 || file->file->remote ? PAGE_READ : HEADER_READ;
    gv_page_reader pages = gv_pages_make(context->memory, file, chunk, &coder, read_size, read_size);
    gv_status status = GV_OK;
    for (uint64_t row = 0; row < rows;) {
        gv_page_header header;
        GV_TRY_DONE(gv_check_interrupt(context));
        GV_TRY_DONE(gv_pages_next(&pages, context, &header));
        uint64_t page_rows = gv_page_has_data(&header) ? header.values : 0;
        bool starts_row = page_rows > 0;
        if (page_rows > 0 && leaf->repetition > 0) {
            GV_TRY_DONE(count_rows(&pages, context, leaf, &header, &page_rows, &starts_row));
        }
        if (starts_row && !add_location(locations, chunk, rows, (gv_page_location){header.offset, row})) {
            GV_TRY_DONE(gv_parquet_damaged(context, "a column does not start with a row"));
        }
        row += page_rows;
    }
done:
    gv_pages_free(&pages);
    gv_coder_free(&coder);
    return status;
}

gv_status gv_parquet_directory_of(const gv_parquet_file *file, gv_context *context,
                                  const gv_parquet_group *group, uint32_t leaf,
                                  const gv_parquet_directory **directory) {
    gv_parquet_chunk *chunk = &group->chunks.items[leaf];
    *directory = chunk->directory;
    if (*directory) {
        return GV_OK;
    }
    gv_buffer bytes = gv_buffer_make(context->memory);
    gv_buffer_append(&bytes, &(gv_parquet_directory){0}, sizeof(gv_parquet_directory));
    gv_status status;
    GV_TRY_DONE(chunk->offset_index.size > 0 ? read_offset_index(file, context, chunk, group->rows, &bytes)
                                             : scan_pages(file, context, &file->schema.leaves.items[leaf],
                                                          chunk, group->rows, &bytes));
    GV_TRY_DONE(gv_buffer_status(&bytes));
    gv_parquet_directory *made = (gv_parquet_directory *)bytes.data;
    made->count = (bytes.size - sizeof *made) / sizeof *made->pages;
    GV_TRY_DONE(made->count > 0 ? GV_OK : gv_parquet_damaged(context, "a column has no pages"));
    if (atomic_compare_exchange_strong(&chunk->directory, &(gv_parquet_directory *){NULL}, made)) {
        bytes.data = NULL;
    }
    *directory = chunk->directory;
done:
    gv_buffer_free(&bytes);
    return status;
}

size_t gv_parquet_directory_find(const gv_parquet_directory *directory, uint64_t row) {
    size_t first = 0;
    for (size_t end = directory->count; end - first > 1;) {
        size_t middle = first + (end - first) / 2;
        *(directory->pages[middle].first_row <= row ? &first : &end) = middle;
    }
    return first;
}
