/* A replay's parts are equal ranges of ordinals. */
#include "exec/copy/replay.h"

#include <inttypes.h>

enum {
    PART_ROWS = 1 << 15,
    WINDOW_ROWS = 4 * GV_BATCH_ROWS, /* Read from the spool at once. */
};

static gv_status start(gv_source *source, gv_context *context, const gv_request *request) {
    (void)context;
    (void)request;
    source->part_count = gv_divide_up(source->rows, PART_ROWS);
    return GV_OK;
}

static gv_status emit_window(const gv_replay *replay, gv_context *context, gv_arena *arena, uint64_t first,
                             uint32_t count, gv_emit emit, void *state) {
    gv_batch window;
    GV_TRY(gv_spool_read_batch(replay->spool, context, arena, replay->first + first, count, &window));
    gv_batch batch = {gv_arena_array(arena, gv_vector, window.column_count), window.column_count};
    GV_NEED(batch.columns);
    for (uint32_t done = 0; done < count; done += batch.count) {
        batch.count = GV_MIN(count - done, GV_BATCH_ROWS);
        for (uint32_t i = 0; i < batch.column_count; i++) {
            gv_vector rest = gv_vector_from(&window.columns[i], done);
            GV_TRY(gv_vector_widen(context, arena, &rest, batch.count, replay->source.schema.items[i].type,
                                   &batch.columns[i]));
        }
        GV_TRY(emit(context, state, &batch));
    }
    return GV_OK;
}

static gv_status read_part(gv_source *source, gv_context *context, size_t part, gv_emit emit, void *state) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    uint64_t end = GV_MIN((part + 1) * PART_ROWS, source->rows);
    for (uint64_t first = part * PART_ROWS; first < end && status == GV_OK; first += WINDOW_ROWS) {
        gv_arena_reset(&arena);
        status = emit_window((const gv_replay *)source, context, &arena, first,
                             (uint32_t)GV_MIN(end - first, WINDOW_ROWS), emit, state);
    }
    gv_arena_free(&arena);
    return status;
}

static void locate(gv_source *source, gv_context *context, size_t part, uint64_t row, gv_buffer *text) {
    const gv_replay *replay = (const gv_replay *)source;
    uint64_t ordinal = replay->first + part * PART_ROWS + row;
    if (replay->origin) {
        gv_place place = gv_spool_place(replay->spool, ordinal);
        replay->origin->class->locate(replay->origin, context, place.part, place.row, text);
    } else {
        gv_buffer_printf(text, "the query, row %" PRIu64, ordinal + 1);
    }
}

static uint64_t count_rows(const gv_source *source, size_t index) {
    return GV_MIN(source->rows - index * PART_ROWS, PART_ROWS);
}

static void close_replay(gv_source *source) {
    gv_spool_free(((gv_replay *)source)->spool);
}

static const gv_source_class replay_class = {start, read_part, locate, close_replay, count_rows};

bool gv_source_is_replay(const gv_source *source) {
    return source->class == &replay_class;
}

gv_status gv_replay_open(gv_context *context, gv_arena *arena, const char *scratch_folder,
                         const gv_schema *schema, gv_replay *replay) {
    *replay = (gv_replay){{.class = &replay_class, .has_names = true}};
    const gv_type **types = gv_arena_array(arena, const gv_type *, schema->count);
    GV_NEED(types);
    for (uint32_t i = 0; i < schema->count; i++) {
        types[i] = schema->items[i].type;
        GV_TRY(gv_push(arena, &replay->source.schema, schema->items[i]));
    }
    return gv_spool_create(context, scratch_folder, types, schema->count, &replay->spool);
}

static gv_status record_batch(gv_context *context, void *spool, gv_arrival *arrival) {
    return gv_spool_add(spool, context, arrival->place, arrival->batch->columns, NULL, arrival->batch->count);
}

static gv_status end_recorded_part(void *spool, size_t part) {
    return gv_spool_end_part(spool, part);
}

gv_status gv_replay_record(gv_context *context, gv_arena *arena, const char *scratch_folder,
                           gv_intake *intake, gv_replay *replay) {
    GV_TRY(gv_replay_open(context, arena, scratch_folder, &intake->source->schema, replay));
    replay->origin = intake->source;
    replay->source.has_names = intake->source->has_names;
    intake->take = record_batch;
    intake->end_part = end_recorded_part;
    intake->state = replay->spool;
    return gv_intake_start(intake, context, arena);
}

void gv_replay_select(gv_replay *replay, uint64_t first, uint64_t count) {
    replay->first = first;
    replay->source.rows = count;
}
