/* COPY with `commit_every`. Each commit carries a note of how many of the source's rows are in. To resume,
 * the source is read from its start and that many rows are passed over, which needs nothing of a source but
 * that it is the same: by its version or, if it has none, by a digest of those rows. */
#include <inttypes.h>

#include "base/pool.h"
#include "exec/copy/job.h"

typedef struct progress {
    uint64_t table; /* So that a note does not outlive its table. */
    uint64_t version;
    uint64_t digest;
    uint64_t rows;
    uint64_t finished;
} progress;

typedef struct stepper {
    gv_copy *copy;
    gv_replay *replay;
    gv_intake *intake;
    const char *note;
    progress reached;
} stepper;

static uint64_t table_of(const gv_copy *copy) {
    const gv_catalog *catalog = gv_graph_catalog(copy->graph);
    const char *name = copy->settings.table;
    const gv_rel_table *rels = gv_catalog_rel_table(catalog, name, GV_NO_TABLE, GV_NO_TABLE);
    const gv_node_table *nodes = gv_catalog_node_table(catalog, name);
    return copy->of_rels ? (rels ? rels->id : GV_NO_TABLE) : (nodes ? nodes->id : GV_NO_TABLE);
}

/* Reads until the spool has more than `wanted` rows past those reached, or the source ends. */
static gv_status read_ahead(const stepper *job, gv_context *context, uint64_t wanted, uint64_t *available) {
    for (;;) {
        *available = gv_spool_ready(job->replay->spool) - job->reached.rows;
        if (*available > wanted || !job->intake || job->intake->exhausted) {
            return GV_OK;
        }
        GV_TRY(gv_intake_read(job->intake, context, gv_pool_size(context->pool)));
    }
}

static gv_status digest_rows(stepper *job, gv_context *context, uint64_t count) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    for (uint64_t done = 0; done < count; done += GV_GROUP_ROWS) {
        gv_batch batch;
        gv_arena_reset(&arena);
        GV_TRY_DONE(gv_spool_read_batch(job->replay->spool, context, &arena, job->reached.rows + done,
                                        (uint32_t)GV_MIN(count - done, GV_GROUP_ROWS), &batch));
        uint64_t *hashes = gv_arena_zeros(&arena, uint64_t, batch.count);
        GV_NEED_DONE(hashes);
        for (uint32_t i = 0; i < batch.column_count; i++) {
            gv_vector_hash(&batch.columns[i], batch.count, true, hashes);
        }
        for (uint32_t i = 0; i < batch.count; i++) {
            job->reached.digest = gv_hash_combine(job->reached.digest, hashes[i]);
        }
    }
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status pass_rows(stepper *job, gv_context *context, uint64_t count) {
    if (job->reached.version == 0) {
        GV_TRY(digest_rows(job, context, count));
    }
    gv_spool_release(job->replay->spool, job->reached.rows, count);
    job->reached.rows += count;
    return GV_OK;
}

static gv_status fail_changed(const stepper *job, gv_context *context, const progress *noted) {
    return gv_fail(context, GV_DATA_ERROR, "SourceChanged",
                   "The source has changed since %" PRIu64
                   " of its rows were loaded into %s, so the load cannot "
                   "resume. Restore the source, or start again without resume=true",
                   noted->rows, job->copy->settings.table);
}

static gv_status resume(stepper *job, gv_context *context) {
    size_t size = 0;
    const void *note = gv_graph_note(job->copy->graph, job->note, &size);
    progress noted;
    if (!note || size != sizeof noted) {
        return GV_OK;
    }
    memcpy(&noted, note, sizeof noted);
    if (noted.table != table_of(job->copy) || (noted.finished && noted.version != job->reached.version)) {
        return GV_OK;
    }
    for (uint64_t available = 1; noted.version == job->reached.version && available > 0;) {
        GV_TRY(read_ahead(job, context, 0, &available));
        available = GV_MIN(available, noted.rows - job->reached.rows);
        GV_TRY(pass_rows(job, context, available));
    }
    bool same = noted.version == job->reached.version && noted.rows == job->reached.rows &&
                noted.digest == job->reached.digest;
    return same ? GV_OK : fail_changed(job, context, &noted);
}

gv_status gv_copy_in_steps(gv_copy *copy, gv_context *context, gv_replay *replay, gv_intake *intake) {
    stepper job = {copy, replay, intake, .reached.version = intake ? intake->source->version : 0};
    GV_NEED(job.note = gv_arena_printf(&copy->arena, "copy\n%s\n%s\n%s", copy->settings.table,
                                       copy->of_rels ? copy->ends[GV_FORWARD] : "",
                                       copy->of_rels ? copy->ends[GV_BACKWARD] : ""));
    if (copy->resume) {
        GV_TRY(resume(&job, context));
    }
    for (;;) {
        uint64_t available;
        GV_TRY(read_ahead(&job, context, copy->commit_every, &available));
        uint64_t count = GV_MIN(available, copy->commit_every);
        gv_replay_select(replay, job.reached.rows, count);
        GV_TRY(gv_copy_once(copy, context, &replay->source));
        GV_TRY(pass_rows(&job, context, count));
        job.reached.table = table_of(copy);
        job.reached.finished = count == available;
        GV_TRY(gv_graph_set_note(copy->graph, context, job.note, &job.reached, sizeof job.reached));
        if (job.reached.finished) {
            return GV_OK;
        }
        GV_TRY(copy->settings.commit(context, copy->settings.commit_state, &copy->graph));
    }
}
