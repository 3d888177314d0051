/* The first pass over a file. Each part guesses where its first row starts and is surveyed at once; a part
 * whose guess turns out not to be where the one before it ended is surveyed again. So the rows are always
 * those that one thread would find. */
#include "base/pool.h"
#include "format/csv/source.h"

#define PROBE_SIZE (16 * GV_KIB)
/* Smaller files are surveyed whole even for a preview, since that takes only a moment. */
#define LEAST_PREVIEWED (256 * GV_MIB)
#define LEAST_PREVIEWED_REMOTE (16 * GV_MIB)

typedef struct finding {
    gv_csv_part part;
    uint64_t line_count;
    uint64_t goal;
    bool is_done;
    gv_guess *guesses;
} finding;

typedef struct survey {
    gv_csv_source *source;
    finding *findings;
    size_t count;
} survey;

static gv_status survey_rows(const gv_csv_source *source, gv_context *context, gv_csv_cursor *cursor,
                             gv_arena *arena, finding *found) {
    for (;;) {
        GV_TRY(gv_csv_cursor_next(cursor, context));
        found->part.row_count += cursor->row_count;
        found->part.has_flaws |= cursor->flaw != GV_CSV_SOUND;
        for (uint32_t i = 0; i < source->source.schema.count; i++) {
            if (found->guesses[i]) {
                GV_TRY(gv_csv_guess_column(source, cursor, arena, i, &found->guesses[i]));
            }
        }
        gv_arena_reset(arena);
    }
}

static gv_status survey_part(const gv_csv_source *source, gv_context *context, finding *found) {
    found->part = (gv_csv_part){.start = found->part.start};
    memcpy(found->guesses, source->guesses, source->source.schema.count * sizeof(gv_guess));
    gv_window window = gv_window_make(source->file, found->part.start, found->goal, source->rows.end);
    gv_csv_cursor *cursor = gv_csv_cursor_create(context->memory, &source->settings.dialect, window, 0);
    GV_NEED(cursor);
    cursor->trusts_text = true;
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status = survey_rows(source, context, cursor, &arena, found);
    found->part.end = cursor->window.offset;
    found->line_count = cursor->line;
    found->is_done = status == GV_STOP;
    gv_arena_free(&arena);
    gv_csv_cursor_destroy(cursor);
    return found->is_done ? GV_OK : status;
}

/* A row that is too long may come of a wrong start, so that error waits until the start is certain. */
static gv_status try_part(gv_context *context, void *state, size_t index) {
    survey *self = state;
    gv_status status = survey_part(self->source, context, &self->findings[index]);
    return status == GV_FAILED && context->error.kind == GV_LIMIT_ERROR ? GV_OK : status;
}

/* By the end of a probe the scan has almost always fallen into step, even if it began inside quotes. */
static gv_status guess_start(gv_context *context, void *state, size_t index) {
    const gv_csv_source *source = ((survey *)state)->source;
    uint64_t *start = &((survey *)state)->findings[index + 1].part.start;
    gv_status status = GV_OK;
    gv_window window = gv_window_make(source->file, *start, *start + PROBE_SIZE, source->rows.end);
    gv_csv_index lines = {0};
    do {
        GV_TRY_DONE(gv_window_extend(&window, context));
        GV_TRY_DONE(
            gv_csv_scan(context->memory, &source->settings.dialect, window.text, window.size, false, &lines));
    } while (lines.line_count < 2 && window.size < GV_TEXT_PART_SIZE / 2 && !gv_window_at_end(&window));
    *start += gv_csv_line_start(&lines, lines.line_count);
done:
    gv_csv_index_free(&lines);
    gv_window_free(&window);
    return status;
}

static gv_status chain_parts(survey *self, gv_context *context) {
    gv_csv_source *source = self->source;
    uint64_t position = source->rows.start;
    uint64_t line = source->rows.line;
    for (finding *found = self->findings; found != self->findings + self->count; found++) {
        gv_status status = GV_OK;
        if (!found->is_done || found->part.start != position) {
            found->part.start = position;
            status = survey_part(source, context, found);
        }
        found->part.line = line;
        line += found->line_count;
        gv_csv_part part = found->part;
        if (status == GV_FAILED && context->error.kind == GV_LIMIT_ERROR) {
            gv_error_prefix(context, "%s, line %llu: ", source->file->name, (unsigned long long)line);
        }
        GV_TRY(status);
        GV_TRY(part.end > part.start ? gv_push(&source->arena, &source->parts, part) : GV_OK);
        position = part.end;
        source->source.rows += part.row_count;
    }
    return GV_OK;
}

static void settle_types(const survey *self) {
    gv_csv_source *source = self->source;
    gv_schema *schema = &source->source.schema;
    for (const finding *found = self->findings; found != self->findings + self->count; found++) {
        for (uint32_t i = 0; i < schema->count; i++) {
            source->guesses[i] |= found->guesses[i];
        }
    }
    gv_csv_finish_guesses(source);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < schema->count; i++) {
        gv_guess guess = source->guesses[i];
        for (size_t part = self->count; part-- > 0;) {
            if (self->findings[part].guesses[i] & gv_guess_obstacle(guess)) {
                source->columns[i].first_obstacle = self->findings[part].part;
            }
        }
        if (guess != GV_GUESS_NOTHING || !source->columns[i].is_nameless) {
            bool is_guessed = guess && !(guess & GV_GUESS_DECLARED);
            schema->items[kept] =
                (gv_field){schema->items[i].name, is_guessed ? gv_guess_type(guess) : schema->items[i].type};
            source->columns[kept] = source->columns[i];
            source->guesses[kept++] = guess;
        }
    }
    schema->count = kept;
}

/* Surveys the rows that start before `goal`. */
static gv_status survey_up_to(survey *self, gv_context *context, gv_arena *arena, uint64_t goal) {
    gv_csv_source *source = self->source;
    source->parts.count = 0;
    source->source.rows = 0;
    self->count = gv_divide_up(goal - source->rows.start, GV_TEXT_PART_SIZE);
    GV_NEED(self->findings = gv_arena_zeros(arena, finding, self->count));
    for (size_t i = 0; i < self->count; i++) {
        self->findings[i].part.start = source->rows.start + i * GV_TEXT_PART_SIZE;
        GV_NEED(self->findings[i].guesses = gv_arena_array(arena, gv_guess, source->source.schema.count));
    }
    GV_TRY(self->count > 1 ? gv_parallel_for(context, self->count - 1, guess_start, self) : GV_OK);
    for (size_t i = 0; i < self->count; i++) {
        self->findings[i].goal = i + 1 < self->count ? self->findings[i + 1].part.start : goal;
    }
    GV_TRY(gv_parallel_for(context, self->count, try_part, self));
    return chain_parts(self, context);
}

static gv_status survey_enough(survey *self, gv_context *context, gv_arena *arena) {
    gv_csv_source *source = self->source;
    uint64_t size = source->rows.end - source->rows.start;
    if (source->settings.preview_rows > 0 &&
        size > (source->file->remote ? LEAST_PREVIEWED_REMOTE : LEAST_PREVIEWED)) {
        GV_TRY(survey_up_to(self, context, arena, source->rows.start + GV_TEXT_PART_SIZE));
        if (source->source.rows >= source->settings.preview_rows) {
            return gv_source_warn(
                &source->source, &source->arena,
                gv_arena_printf(&source->arena,
                                "%s: this preview read, and took its types from, only the first %llu rows",
                                source->file->name, (unsigned long long)source->source.rows));
        }
    }
    return survey_up_to(self, context, arena, source->rows.end);
}

gv_status gv_csv_survey(gv_csv_source *self, gv_context *context) {
    gv_arena arena = gv_arena_make(context->memory);
    survey state = {.source = self};
    gv_status status = survey_enough(&state, context, &arena);
    if (status == GV_OK) {
        settle_types(&state);
    }
    gv_arena_free(&arena);
    return status;
}
