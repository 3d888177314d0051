/* Rejects are spooled, so that any number of them take bounded memory and come out in the source's order. */
#include "exec/copy/rejects.h"

#include <inttypes.h>

#include "base/pool.h"
#include "value/text.h"

enum {
    PLACE,
    REASON,
    ROW,
    COLUMN_COUNT
};

/* Finding a row's line means reading its part again. After this many, a place is counted from a part's start.
 */
enum {
    MOST_LOCATED = 200
};

/* The start of the part in which a worker last rejected a row. */
typedef struct landmark {
    gv_buffer place;
    size_t part;
} landmark;

struct gv_rejects {
    gv_field fields[COLUMN_COUNT];
    const gv_type *types[COLUMN_COUNT];
    gv_schema schema;
    gv_spool *spool;
    gv_sink *sink;
    _Atomic uint64_t count;
    unsigned worker_count;
    landmark landmarks[];
};

gv_status gv_rejects_open(gv_context *context, const gv_plugins *plugins, const char *scratch_folder,
                          const char *location, gv_rejects **rejects) {
    static const char *const names[COLUMN_COUNT] = {"place", "reason", "row"};
    gv_status status = GV_OK;
    unsigned workers = gv_pool_size(context->pool);
    gv_rejects *opened = gv_allocate_zeroed(context->memory, sizeof *opened + workers * sizeof(landmark));
    GV_NEED(opened);
    opened->worker_count = workers;
    for (unsigned i = 0; i < workers; i++) {
        opened->landmarks[i].place = gv_buffer_make(context->memory);
    }
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        opened->types[i] = gv_type_plain(GV_TYPE_STRING);
        opened->fields[i] = (gv_field){names[i], opened->types[i]};
    }
    opened->schema = (gv_schema){opened->fields, COLUMN_COUNT};
    GV_TRY_DONE(gv_spool_create(context, scratch_folder, opened->types, COLUMN_COUNT, &opened->spool));
    GV_TRY_DONE(gv_sink_open(context, plugins, location, NULL, &opened->schema, &opened->sink));
    *rejects = opened;
    opened = NULL;
done:
    gv_rejects_close(opened);
    return status;
}

void gv_rejects_close(gv_rejects *rejects) {
    if (!rejects) {
        return;
    }
    for (unsigned i = 0; i < rejects->worker_count; i++) {
        gv_buffer_free(&rejects->landmarks[i].place);
    }
    gv_sink_close(rejects->sink);
    gv_spool_free(rejects->spool);
    gv_free(rejects);
}

static void describe_place(gv_rejects *rejects, gv_context *context, gv_source *source, gv_place place,
                           gv_buffer *text) {
    if (rejects->count++ < MOST_LOCATED) {
        source->class->locate(source, context, place.part, place.row, text);
        return;
    }
    landmark *start = &rejects->landmarks[context->worker];
    if (start->place.size == 0 || start->part != place.part) {
        start->place.size = 0;
        start->part = place.part;
        source->class->locate(source, context, place.part, 0, &start->place);
    }
    gv_buffer_printf(text, "%s + %" PRIu64 " rows", gv_buffer_text(&start->place), place.row);
}

/* A row may have been refused for not being UTF-8, and a message may have been cut inside a character. */
static void append_as_text(gv_buffer *text, const char *bytes, size_t length) {
    if (gv_is_utf8(bytes, length)) {
        gv_buffer_append(text, bytes, length);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)bytes[i];
        gv_buffer_printf(text, byte <= INT8_MAX ? "%c" : "\\x%02x", byte);
    }
}

gv_status gv_rejects_add(gv_rejects *rejects, gv_context *context, gv_source *source, gv_place place,
                         gv_string row) {
    gv_status status = GV_OK;
    gv_buffer text = gv_buffer_make(context->memory);
    size_t ends[COLUMN_COUNT + 1] = {0};
    if (source) {
        describe_place(rejects, context, source, place, &text);
    }
    ends[PLACE + 1] = text.size;
    append_as_text(&text, context->error.message, strlen(context->error.message));
    ends[REASON + 1] = text.size;
    append_as_text(&text, gv_string_data(&row), row.length);
    ends[ROW + 1] = text.size;
    GV_TRY_DONE(gv_buffer_status(&text));
    gv_string cells[COLUMN_COUNT];
    gv_vector columns[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        cells[i] = gv_string_view(text.data + ends[i], ends[i + 1] - ends[i]);
        columns[i] = (gv_vector){.type = rejects->types[i], .strings = &cells[i]};
    }
    columns[PLACE].nulls = source ? NULL : &(uint8_t){1};
    status = gv_spool_add(rejects->spool, context, place, columns, NULL, 1);
done:
    gv_buffer_free(&text);
    return status;
}

gv_status gv_rejects_end_round(gv_rejects *rejects) {
    for (unsigned i = 0; i < rejects->worker_count; i++) {
        rejects->landmarks[i].place.size = 0;
    }
    return gv_spool_end_all(rejects->spool);
}

gv_status gv_rejects_write(gv_rejects *rejects, gv_context *context) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    gv_sink *sink = rejects->sink;
    GV_TRY(gv_rejects_end_round(rejects));
    uint64_t total = gv_spool_ready(rejects->spool);
    for (uint64_t first = 0; first < total; first += GV_BATCH_ROWS) {
        gv_batch batch;
        gv_arena_reset(&arena);
        GV_TRY_DONE(gv_spool_read_batch(rejects->spool, context, &arena, first,
                                        (uint32_t)GV_MIN(total - first, GV_BATCH_ROWS), &batch));
        GV_TRY_DONE(sink->class->write(sink, context, 0, &batch));
    }
    GV_TRY_DONE(sink->class->end_part(sink, context, 0));
    status = sink->class->finish(sink, context);
done:
    gv_arena_free(&arena);
    return status;
}
