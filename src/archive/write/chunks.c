/* Small files are one task each. A large one is written by all the threads, a row group to a task. A shard
 * grows by a few row groups at a time, and ends when the bytes written so far say that no more would fit. */
#include "archive/write/chunks.h"

#include "base/pool.h"
#include "format/export/export.h"
#include "format/registry.h"
#include "format/settle.h"
#include "value/text.h"

enum {
    GROUP_ROWS = 1 << 17,
    SHARED_FILE_ROWS = 2 * GROUP_ROWS,
    SAMPLE_ROWS = 1 << 15,
    SAMPLE_ROUNDS = 3,
    GROUPS_IN_SHARD = 8, /* At least. The last that does not fit is what a shard falls short by. */
    OPTION_LIMIT = 4,
};

typedef struct chunk_sink {
    gv_sink sink;
    const gv_blueprint *blueprint;
    const gv_format *format;
    uint64_t group_rows;
    gv_arena arena;
    gv_schema schema;
    gv_output *output;
    gv_output counter; /* The output of a trial. */
    gv_sink *inner;
    size_t part_count; /* Those that a feed has filled. */
} chunk_sink;

static void add_option(gv_options *options, const char *name, const char *const *values, uint32_t count) {
    options->items[options->count++] = (gv_option){name, values, count, GV_NO_POSITION};
}

/* Pages end where the blocks that a mount reads do. */
static gv_status open_format(gv_context *context, void *state, const gv_schema *schema, gv_sink **sink) {
    static const char *const icebug_mark[] = {"icebug_disk_version", "v1"};
    const chunk_sink *self = state;
    const gv_write_settings *settings = &self->blueprint->settings;
    char numbers[2][GV_NUMBER_TEXT_SIZE + 1] = {0};
    gv_format_integer(numbers[0], (int64_t)self->group_rows);
    gv_format_integer(numbers[1], GV_GROUP_ROWS);
    const char *values[] = {numbers[0], numbers[1], settings->compression ? settings->compression : "zstd"};
    gv_option items[OPTION_LIMIT];
    gv_options options = {.items = items};
    if (!self->format->is_text) {
        add_option(&options, "row_group_size", &values[0], 1);
        add_option(&options, "page_rows", &values[1], 1);
        add_option(&options, "compression", &values[2], 1);
    }
    if (settings->format == GV_ARCHIVE_ICEBUG) {
        add_option(&options, "metadata", icebug_mark, GV_COUNT_OF(icebug_mark));
    }
    return self->format->open_sink(self->format, context, self->output, &options, schema, sink);
}

static gv_status write_batch(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    gv_sink *inner = ((chunk_sink *)sink)->inner;
    return inner->class->write(inner, context, part, batch);
}

static gv_status end_part(gv_sink *sink, gv_context *context, size_t part) {
    gv_sink *inner = ((chunk_sink *)sink)->inner;
    return inner->class->end_part(inner, context, part);
}

static gv_status finish(gv_sink *sink, gv_context *context) {
    chunk_sink *self = (chunk_sink *)sink;
    GV_TRY(self->inner->class->finish(self->inner, context));
    return self->output == &self->counter ? GV_OK : self->output->class->commit(self->output, context);
}

static void close_sink(gv_sink *sink) {
    chunk_sink *self = (chunk_sink *)sink;
    gv_sink_close(self->inner);
    gv_output_close(self->output == &self->counter ? NULL : self->output);
    gv_arena_free(&self->arena);
    gv_free(self);
}

static gv_status start(chunk_sink *self, gv_context *context, gv_target *target, const gv_series *series,
                       const gv_written_chunk *chunk) {
    /* GraphAr's JSON has an object on each line. */
    const char *file_type = strcmp(series->file_type, "json") == 0 ? "jsonl" : series->file_type;
    GV_TRY(gv_format_named(context, self->blueprint->formats, file_type, &self->format));
    GV_EACH (column, series->columns) {
        GV_TRY(gv_push(&self->arena, &self->schema,
                       (gv_field){column->name, gv_drawn_column_stored_type(column)}));
    }
    const char *path = gv_chunk_path(self->blueprint, &self->arena, series, chunk);
    GV_NEED(path);
    self->counter = gv_counting_output(path);
    self->output = target ? NULL : &self->counter;
    GV_TRY(target ? gv_target_create(target, context, path, &self->output) : GV_OK);
    return self->format->needs_types
               ? gv_exact_sink_open(context, &self->schema, open_format, self, &self->inner)
               : open_format(context, self, &self->schema, &self->inner);
}

/* Without a target, the bytes are only counted. `*opened` is closed whatever the result. */
static gv_status open_chunk(gv_context *context, const gv_blueprint *blueprint, gv_target *target,
                            const gv_series *series, const gv_written_chunk *chunk, uint64_t group_rows,
                            gv_sink **opened) {
    static const gv_sink_class class = {write_batch, end_part, finish, close_sink};
    chunk_sink *self = gv_new(context->memory, chunk_sink);
    GV_NEED(self);
    *self =
        (chunk_sink){{&class}, blueprint, .group_rows = group_rows, .arena = gv_arena_make(context->memory)};
    *opened = &self->sink;
    return start(self, context, target, series, chunk);
}

gv_status gv_chunk_sink_open(gv_context *context, const gv_blueprint *blueprint, gv_target *target,
                             const gv_series *series, const gv_written_chunk *chunk, gv_sink **sink) {
    gv_sink *opened = NULL;
    gv_status status = open_chunk(context, blueprint, target, series, chunk, GROUP_ROWS, &opened);
    if (status != GV_OK) {
        gv_sink_close(opened);
        return status;
    }
    *sink = opened;
    return GV_OK;
}

/* Rows of a feed on their way into a file. */
typedef struct pour {
    chunk_sink *file;
    const gv_feed *feed;
    uint64_t first;
    uint64_t count;
    size_t part;
} pour;

static gv_status pass_on(gv_context *context, void *state, const gv_batch *batch) {
    const pour *self = state;
    if (context->control && self->file->output != &self->file->counter) {
        atomic_fetch_add_explicit(&context->control->rows_done, batch->count, memory_order_relaxed);
    }
    return write_batch(&self->file->sink, context, self->part, batch);
}

static gv_status pour_group(gv_context *context, void *state, size_t index) {
    pour own = *(const pour *)state;
    uint64_t skipped = index * own.file->group_rows;
    own.part += index;
    GV_TRY(own.feed->read(own.feed, context, own.first + skipped,
                          GV_MIN(own.count - skipped, own.file->group_rows), pass_on, &own));
    return end_part(&own.file->sink, context, own.part);
}

/* Inside a task this stays the worker that it is, as a feed's reads of a graph need. */
static gv_status pour_rows(gv_sink *sink, gv_context *context, const gv_feed *feed, uint64_t first,
                           uint64_t count) {
    chunk_sink *file = (chunk_sink *)sink;
    pour all = {file, feed, first, count, file->part_count};
    size_t groups = gv_divide_up(count, file->group_rows);
    file->part_count += groups;
    if (context->pool) {
        return gv_parallel_for(context, groups, pour_group, &all);
    }
    for (size_t i = 0; i < groups; i++) {
        GV_TRY(pour_group(context, &all, i));
    }
    return GV_OK;
}

typedef struct job {
    const gv_feed *feed;
    gv_written_chunk chunk;
    uint64_t first;
} job;

typedef struct writer {
    const gv_blueprint *blueprint;
    gv_target *target;
    GV_ARRAY(job) small_jobs;
} writer;

/* `*size` is that of the file. */
static gv_status write_file(const writer *self, gv_context *context, const job *file, uint64_t *size) {
    gv_sink *sink = NULL;
    gv_status status;
    GV_TRY_DONE(open_chunk(context, self->blueprint, self->target, file->feed->series, &file->chunk,
                           GROUP_ROWS, &sink));
    GV_TRY_DONE(pour_rows(sink, context, file->feed, file->first, file->chunk.rows));
    GV_TRY_DONE(finish(sink, context));
    *size = ((chunk_sink *)sink)->output->size;
done:
    gv_sink_close(sink);
    return status;
}

static gv_status write_small_file(gv_context *context, void *state, size_t index) {
    const writer *self = state;
    uint64_t size;
    return write_file(self, context, &self->small_jobs.items[index], &size);
}

/* Each round samples about as many rows as the last found to fit, since small files cost more for each row.
 */
static gv_status estimate_rows(gv_context *context, const gv_blueprint *blueprint, const gv_feed *feed,
                               uint64_t first, uint64_t likely, double size, uint64_t *rows) {
    uint64_t left = feed->part_starts[feed->part_count] - first;
    job sample = {feed, {.rows = GV_MIN(left, GV_MIN(likely, SAMPLE_ROWS))}, first};
    *rows = 1;
    for (int round = 0; round < SAMPLE_ROUNDS && sample.chunk.rows > 0; round++) {
        uint64_t sampled;
        GV_TRY(write_file(&(writer){blueprint}, context, &sample, &sampled));
        double fitting = size * (double)sample.chunk.rows / (double)sampled;
        *rows = (uint64_t)GV_MAX(GV_MIN(fitting, (double)GV_ONE_PART), 1);
        if (*rows >= sample.chunk.rows) {
            break;
        }
        sample.chunk.rows = *rows;
    }
    return GV_OK;
}

/* Sizes are estimated, so files aim a little below the limit. */
static double size_to_aim_for(const gv_blueprint *blueprint) {
    const double margin = 0.95;
    return (double)blueprint->settings.shard_size * margin;
}

gv_status gv_chunks_estimate_rows(gv_context *context, const gv_blueprint *blueprint, const gv_feed *feed,
                                  uint64_t *rows) {
    return estimate_rows(context, blueprint, feed, 0, SAMPLE_ROWS, size_to_aim_for(blueprint), rows);
}

/* Each wave takes half of the room that seems to be left, so that rows which are larger than those before
 * them are noticed in time. */
static gv_status fill_shard(gv_sink *sink, gv_context *context, job *shard, uint64_t left) {
    const chunk_sink *file = (const chunk_sink *)sink;
    uint64_t most = (uint64_t)gv_pool_size(context->pool) * GROUPS_IN_SHARD;
    for (uint64_t groups = 1; groups > 0 && shard->chunk.rows < left;) {
        uint64_t before = file->output->size;
        uint64_t rows = GV_MIN(groups * file->group_rows, left - shard->chunk.rows);
        GV_TRY(pour_rows(sink, context, shard->feed, shard->first + shard->chunk.rows, rows));
        shard->chunk.rows += rows;
        double group_size = (double)(file->output->size - before + 1) / (double)groups;
        double fitting = (size_to_aim_for(file->blueprint) - (double)file->output->size) / group_size;
        groups = fitting < 1 ? 0 : (uint64_t)GV_MIN((fitting + 1) / 2, (double)most);
    }
    return GV_OK;
}

/* A shard too small for several row groups, or whose types are settled only at its end, goes by the estimate.
 */
static gv_status write_shard(const writer *self, gv_context *context, job *shard, uint64_t left) {
    const gv_series *series = shard->feed->series;
    uint64_t likely =
        shard->chunk.number > 0 ? 2 * series->chunks.items[series->chunks.count - 1].rows : SAMPLE_ROWS;
    uint64_t rows;
    GV_TRY(estimate_rows(context, self->blueprint, shard->feed, shard->first, likely,
                         size_to_aim_for(self->blueprint), &rows));
    uint64_t group_rows = GV_MIN(rows / GROUPS_IN_SHARD / GV_BATCH_ROWS * GV_BATCH_ROWS, GROUP_ROWS);
    bool is_watched = group_rows > 0;
    GV_EACH (column, series->columns) {
        is_watched = is_watched && gv_type_is_settled(gv_drawn_column_stored_type(column));
    }
    if (!is_watched) {
        shard->chunk.rows = GV_MIN(rows, left);
        return write_file(self, context, shard, &(uint64_t){0});
    }
    gv_sink *sink = NULL;
    gv_status status;
    GV_TRY_DONE(open_chunk(context, self->blueprint, self->target, series, &shard->chunk, group_rows, &sink));
    GV_TRY_DONE(fill_shard(sink, context, shard, left));
    status = finish(sink, context);
done:
    gv_sink_close(sink);
    return status;
}

static gv_status write_or_defer(writer *self, gv_context *context, job *file, uint64_t left) {
    const gv_series *series = file->feed->series;
    if (series->is_sharded) {
        return write_shard(self, context, file, left);
    }
    file->chunk.rows = series->chunk_rows > 0 ? GV_MIN(series->chunk_rows, left) : left;
    return file->chunk.rows > SHARED_FILE_ROWS ? write_file(self, context, file, &(uint64_t){0})
                                               : gv_push(self->blueprint->arena, &self->small_jobs, *file);
}

/* Only where chunks have a set size can a part have none. */
static gv_status write_part(writer *self, gv_context *context, const gv_feed *feed, uint32_t part) {
    gv_series *series = feed->series;
    uint64_t first = feed->part_starts[part];
    uint64_t end = feed->part_starts[part + 1];
    for (uint32_t number = 0; first < end || (number == 0 && series->chunk_rows == 0); number++) {
        job file = {feed, {part, number}, first};
        GV_TRY(write_or_defer(self, context, &file, end - first));
        GV_TRY(gv_push(self->blueprint->arena, &series->chunks, file.chunk));
        first += file.chunk.rows;
    }
    return GV_OK;
}

gv_status gv_chunks_write(gv_context *context, const gv_blueprint *blueprint, gv_target *target,
                          const gv_feed *const *feeds, size_t count) {
    writer self = {blueprint, target};
    for (size_t i = 0; context->control && i < count; i++) {
        context->control->rows_total += feeds[i]->part_starts[feeds[i]->part_count];
    }
    for (size_t i = 0; i < count; i++) {
        for (uint32_t part = 0; part < feeds[i]->part_count; part++) {
            GV_TRY(write_part(&self, context, feeds[i], part));
        }
    }
    return gv_parallel_for(context, self.small_jobs.count, write_small_file, &self);
}
