/* A frame is a header and a journal, padded with zeros to a multiple of eight bytes. */
#include "storage/durable/log.h"

#include <inttypes.h>

#include "storage/version/transaction.h"

#define READ_SIZE (256 * GV_KIB)
#define LEAST_AHEAD (16 * GV_KIB)
#define MOST_AHEAD (512 * GV_KIB)

enum {
    ALIGNMENT = 8
};

typedef struct frame_header {
    uint64_t size; /* Of the journal; never 0. */
    uint64_t journal_checksum;
    uint64_t checksum;
} frame_header;

_Static_assert(sizeof(frame_header) == GV_FRAME_HEADER_SIZE, "the header has no padding");

static uint64_t header_checksum(const gv_log *log, uint64_t offset, const frame_header *header) {
    uint64_t words[] = {log->generation, offset, header->size, header->journal_checksum};
    return gv_hash_bytes(words, sizeof words);
}

static uint64_t frame_size(uint64_t journal_size) {
    return sizeof(frame_header) + gv_divide_up(journal_size, ALIGNMENT) * ALIGNMENT;
}

gv_status gv_log_open(gv_folder *folder, gv_context *context, uint64_t generation, gv_folder_access access,
                      gv_log *log) {
    *log = (gv_log){.generation = generation};
    return folder->class->open(folder, context, gv_file_name_make(GV_LOG_PREFIX, generation).text, access,
                               &log->file);
}

void gv_log_close(gv_log *log) {
    gv_folder_file_close(log->file);
    log->file = NULL;
}

/* The part of the log that is in memory. */
typedef struct window {
    const gv_log *log;
    uint64_t limit;
    uint64_t offset;
    gv_buffer bytes;
} window;

/* The range is below the limit, and not before an earlier one. */
static gv_status look_at(window *view, gv_context *context, uint64_t offset, size_t size,
                         const uint8_t **bytes) {
    if (offset < view->offset || offset + size > view->offset + view->bytes.size) {
        size_t wanted = GV_MIN(GV_MAX(size, READ_SIZE), view->limit - offset);
        view->bytes.size = 0;
        char *room = gv_buffer_reserve(&view->bytes, wanted);
        GV_NEED(room);
        GV_TRY(view->log->file->class->read(view->log->file, context, offset, wanted, room));
        view->offset = offset;
        view->bytes.size = wanted;
    }
    *bytes = (const uint8_t *)view->bytes.data + (offset - view->offset);
    return GV_OK;
}

/* `*size` is 0 if no whole frame starts there. */
static gv_status read_frame(window *view, gv_context *context, uint64_t offset, const uint8_t **journal,
                            size_t *size) {
    *size = 0;
    if (offset + sizeof(frame_header) > view->limit) {
        return GV_OK;
    }
    frame_header header;
    GV_TRY(look_at(view, context, offset, sizeof header, journal));
    memcpy(&header, *journal, sizeof header);
    if (header.size == 0 || header.size > view->limit || frame_size(header.size) > view->limit - offset ||
        header.checksum != header_checksum(view->log, offset, &header)) {
        return GV_OK;
    }
    GV_TRY(look_at(view, context, offset + sizeof header, header.size, journal));
    *size = gv_hash_bytes(*journal, header.size) == header.journal_checksum ? header.size : 0;
    return GV_OK;
}

static gv_status fail_damaged(const gv_log *log, gv_context *context, uint64_t offset) {
    return gv_fail(context, GV_CORRUPTION_ERROR, "DamagedLog",
                   "The log '%s' is damaged at byte %" PRIu64 ", and has commits from there on. Restore the "
                   "database from a backup; or, to give up those commits, cut a copy's log at that byte.",
                   log->file->path, offset);
}

static gv_status require_nothing_after(window *view, gv_context *context, uint64_t end) {
    for (uint64_t offset = end + ALIGNMENT; offset < view->limit; offset += ALIGNMENT) {
        const uint8_t *journal;
        size_t size;
        GV_TRY(read_frame(view, context, offset, &journal, &size));
        if (size > 0) {
            return fail_damaged(view->log, context, end);
        }
    }
    return GV_OK;
}

/* A frame that was once durable is damaged, not torn. A log that was cut, or copied before the frame was
 * written, has no such frame. */
static gv_status require_no_promised_frame(window *view, gv_context *context, uint64_t end) {
    static const frame_header unwritten;
    if (view->log->promised > view->limit || end + sizeof unwritten > view->log->promised) {
        return GV_OK;
    }
    const uint8_t *header;
    GV_TRY(look_at(view, context, end, sizeof unwritten, &header));
    return memcmp(header, &unwritten, sizeof unwritten) == 0 ? GV_OK : fail_damaged(view->log, context, end);
}

gv_status gv_log_read(gv_log *log, gv_context *context, uint64_t limit, gv_commit_reader reader,
                      void *state) {
    GV_TRY(log->file->class->size(log->file, context, &log->allocated));
    window view = {log, GV_MIN(limit, log->allocated), 0, gv_buffer_make(context->memory)};
    gv_status status;
    for (;;) {
        const uint8_t *journal;
        size_t size;
        GV_TRY_DONE(read_frame(&view, context, log->end, &journal, &size));
        if (size == 0) {
            break;
        }
        GV_TRY_DONE(reader(state, context, journal, size));
        log->end += frame_size(size);
    }
    GV_TRY_DONE(require_no_promised_frame(&view, context, log->end));
    status = require_nothing_after(&view, context, log->end);
done:
    gv_buffer_free(&view.bytes);
    return status;
}

gv_status gv_log_trim(gv_log *log, gv_context *context) {
    if (log->allocated > 0) {
        GV_TRY(log->file->class->truncate(log->file, context, log->end));
        GV_TRY(log->file->class->sync(log->file, context));
        log->allocated = log->end;
    }
    return GV_OK;
}

gv_status gv_log_append(gv_log *log, gv_context *context, gv_buffer *frame) {
    frame_header header = {frame->size - sizeof header};
    uint64_t end = log->end + frame_size(header.size);
    /* After a large commit the next is likely large too, and would gain nothing from the zeros. */
    bool fill_ahead = end > log->allocated && header.size < LEAST_AHEAD;
    uint64_t written_end = end + (fill_ahead ? GV_MIN(GV_MAX(end, LEAST_AHEAD), MOST_AHEAD) : 0);
    size_t zeros = written_end - log->end - frame->size;
    char *room = gv_buffer_reserve(frame, zeros);
    GV_NEED(room);
    memset(room, 0, zeros);
    header.journal_checksum = gv_hash_bytes(frame->data + sizeof header, header.size);
    header.checksum = header_checksum(log, log->end, &header);
    memcpy(frame->data, &header, sizeof header);

    log->allocated = GV_MAX(log->allocated, written_end);
    GV_TRY(log->file->class->write(log->file, context, log->end, frame->data, frame->size + zeros));
    GV_TRY(log->file->class->sync(log->file, context));
    log->end = end;
    return GV_OK;
}
