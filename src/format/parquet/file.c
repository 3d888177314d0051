/* Finding the footer, and reading ranges. */
#include "format/parquet/file.h"

enum {
    TRAILER_SIZE = sizeof(uint32_t) + GV_PARQUET_MAGIC_SIZE,
    LOCAL_TAIL = 16 * GV_KIB,
    REMOTE_TAIL = 64 * GV_KIB,
    /* A remote file up to this size costs less to fetch whole than to ask for twice. */
    SMALL_REMOTE_FILE = 256 * GV_KIB,
    TAIL_SHARE = 8,
};

/* Makes the tail the file's last `size` bytes, reading those that it lacks. */
static gv_status hold_tail(gv_parquet_file *parquet, gv_context *context, size_t size) {
    gv_file *file = parquet->file;
    size_t held = file->size - parquet->tail_offset;
    size_t kept = GV_MIN(held, size);
    uint8_t *tail = gv_allocate(context->memory, size);
    GV_NEED(tail);
    if (kept > 0) {
        memcpy(tail + size - kept, parquet->tail + held - kept, kept);
    }
    gv_free(parquet->tail);
    parquet->tail = tail;
    parquet->tail_offset = file->size - size;
    return kept < size ? gv_file_read(file, context, parquet->tail_offset, size - kept, tail) : GV_OK;
}

static gv_status not_parquet(gv_context *context) {
    return gv_fail(context, GV_DATA_ERROR, "InvalidParquet",
                   "It does not end as a Parquet file does; it is truncated, or in another format");
}

static gv_status read_trailer(gv_parquet_file *parquet, gv_context *context, uint32_t *footer_size) {
    const gv_file *file = parquet->file;
    const uint8_t *trailer = parquet->tail + (file->size - parquet->tail_offset) - TRAILER_SIZE;
    memcpy(footer_size, trailer, sizeof *footer_size);
    const uint8_t *magic = trailer + sizeof *footer_size;
    if (memcmp(magic, GV_PARQUET_ENCRYPTED_MAGIC, GV_PARQUET_MAGIC_SIZE) == 0) {
        return gv_fail(context, GV_DATA_ERROR, "EncryptedFile",
                       "The file is encrypted, which is not supported; decrypt it first");
    }
    if (memcmp(magic, GV_PARQUET_MAGIC, GV_PARQUET_MAGIC_SIZE) != 0) {
        return not_parquet(context);
    }
    if (*footer_size > file->size - TRAILER_SIZE - GV_PARQUET_MAGIC_SIZE) {
        return gv_parquet_damaged(context, "its footer claims to be larger than the file");
    }
    if (*footer_size > GV_PARQUET_FOOTER_LIMIT) {
        return gv_fail(context, GV_LIMIT_ERROR, "FooterTooLarge",
                       "Its footer is over the limit of %zu MiB; rewrite it with larger row groups",
                       GV_PARQUET_FOOTER_LIMIT / GV_MIB);
    }
    return GV_OK;
}

static gv_status name_file(gv_context *context, const gv_file *file, gv_status status) {
    if (status == GV_FAILED) {
        gv_error_prefix(context, "%s: ", file->name);
    }
    return status;
}

static gv_status read_footer(gv_parquet_file *parquet, gv_context *context) {
    const gv_file *file = parquet->file;
    if (file->size < GV_PARQUET_MAGIC_SIZE + TRAILER_SIZE) {
        return name_file(context, file, not_parquet(context));
    }
    size_t guess = !file->remote                     ? LOCAL_TAIL
                   : file->size <= SMALL_REMOTE_FILE ? SMALL_REMOTE_FILE
                                                     : REMOTE_TAIL;
    uint32_t size;
    GV_TRY(hold_tail(parquet, context, GV_MIN(guess, file->size)));
    GV_TRY(name_file(context, file, read_trailer(parquet, context, &size)));
    parquet->footer_offset = file->size - TRAILER_SIZE - size;
    /* Thousands of files may be open, so pages are kept only to save a request, and while memory is
     * plentiful. */
    bool keeps_pages =
        file->remote && gv_memory_used(context->memory) < gv_memory_limit(context->memory) / TAIL_SHARE;
    if (parquet->footer_offset < parquet->tail_offset || !keeps_pages) {
        GV_TRY(hold_tail(parquet, context, (size_t)size + TRAILER_SIZE));
    }
    gv_thrift thrift = gv_thrift_open(parquet->tail + (parquet->footer_offset - parquet->tail_offset), size);
    return name_file(context, file, gv_parquet_footer_read(parquet, context, &thrift));
}

gv_status gv_parquet_open(gv_context *context, gv_file *file, gv_parquet_file **parquet) {
    gv_parquet_file *made = gv_new(context->memory, gv_parquet_file);
    GV_NEED(made);
    *made =
        (gv_parquet_file){.file = file, .arena = gv_arena_make(context->memory), .tail_offset = file->size};
    gv_status status = read_footer(made, context);
    if (status != GV_OK) {
        gv_parquet_close(made);
        return status;
    }
    *parquet = made;
    return GV_OK;
}

void gv_parquet_close(gv_parquet_file *parquet) {
    if (!parquet) {
        return;
    }
    GV_EACH (group, parquet->groups) {
        GV_EACH (chunk, group->chunks) {
            gv_free(chunk->directory);
        }
    }
    gv_free(parquet->tail);
    gv_arena_free(&parquet->arena);
    gv_free(parquet);
}

gv_status gv_parquet_fetch(const gv_parquet_file *parquet, gv_context *context, gv_range *ranges,
                           size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        gv_range range = ranges[i];
        uint64_t end = range.offset + range.size;
        if (range.size > 0 && end > parquet->tail_offset) {
            uint64_t start = GV_MAX(range.offset, parquet->tail_offset);
            range.size = start - range.offset;
            memcpy((char *)range.into + range.size, parquet->tail + (start - parquet->tail_offset),
                   end - start);
        }
        if (range.size > 0) {
            ranges[kept++] = range;
        }
    }
    gv_file *file = parquet->file;
    return kept > 0 ? file->class->read(file, context, ranges, kept) : GV_OK;
}

gv_status gv_parquet_load(const gv_parquet_file *parquet, gv_context *context, gv_arena *arena,
                          gv_parquet_span span, gv_thrift *thrift) {
    gv_range range = {span.offset, span.size, gv_arena_allocate(arena, span.size)};
    GV_NEED(range.into);
    *thrift = gv_thrift_open(range.into, span.size);
    return gv_parquet_fetch(parquet, context, &range, 1);
}

void gv_parquet_prefetch(const gv_parquet_file *parquet, gv_parquet_span span) {
    gv_file *file = parquet->file;
    if (file->remote && file->class->prefetch && span.size > 0 && span.offset < parquet->tail_offset) {
        gv_range range = {span.offset, GV_MIN(span.size, parquet->tail_offset - span.offset)};
        file->class->prefetch(file, &range, 1);
    }
}
