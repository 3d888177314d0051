/* The course of a COPY FROM. A source is loaded as it is read, unless its rows must be counted, read twice or
 * cut into commits; then they are spooled and replayed. */
#include "exec/copy/job.h"

gv_status gv_copy_open(gv_context *context, gv_graph *graph, const gv_copy_settings *settings,
                       gv_options *options, gv_copy **copy) {
    gv_copy *opened = gv_new(context->memory, gv_copy);
    GV_NEED(opened);
    *opened = (gv_copy){graph, *settings, gv_arena_make(context->memory)};
    gv_status status = gv_copy_take_options(opened, context, options);
    if (status != GV_OK) {
        gv_copy_close(opened);
        return status;
    }
    *copy = opened;
    return GV_OK;
}

void gv_copy_close(gv_copy *copy) {
    if (copy) {
        gv_collector_free(copy->collector);
        gv_rejects_close(copy->rejects);
        gv_arena_free(&copy->arena);
        gv_free(copy);
    }
}

const gv_schema *gv_copy_expected(const gv_copy *copy) {
    return &copy->expected;
}

gv_copy_counts gv_copy_result(const gv_copy *copy) {
    return copy->counts;
}

gv_status gv_copy_begin(gv_copy *copy, gv_context *context, const gv_schema *schema) {
    if (schema->count < (copy->of_rels ? 2 : 1)) {
        return gv_fail(context, GV_SCHEMA_ERROR, "ColumnMismatch", "The source has %s, but %s",
                       schema->count == 0 ? "no columns" : "one column",
                       copy->of_rels ? "relationships need two: the keys of their source and of their target"
                                     : "nodes need at least one");
    }
    const gv_copy_settings *settings = &copy->settings;
    return copy->rejects_location ? gv_rejects_open(context, settings->plugins, settings->scratch_folder,
                                                    copy->rejects_location, &copy->rejects)
                                  : GV_OK;
}

static gv_intake intake_of(const gv_copy *copy, gv_source *source) {
    return (gv_intake){source, gv_source_is_replay(source), copy->ignore_errors, copy->rejects};
}

/* Bad keys are passed over here, and reported when the relationships are read. */
static gv_status create_endpoints(const gv_copy *copy, gv_context *context, gv_arena *arena,
                                  gv_source *replay, gv_direction end) {
    gv_target target;
    gv_intake intake = {replay, .is_replay = true, .tolerant = true};
    GV_TRY(gv_copy_endpoint_target(copy, context, arena, replay, end, &target));
    GV_TRY(gv_copy_nodes(&target, context, arena, &intake));
    gv_graph_counters(copy->graph)->properties_set += target.load.properties_set;
    return GV_OK;
}

gv_status gv_copy_once(gv_copy *copy, gv_context *context, gv_source *source) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    gv_intake intake = intake_of(copy, source);
    gv_target target;
    gv_graph_allow_maps(copy->graph);
    GV_TRY(gv_graph_spill_if_due(copy->graph, context, &(bool){false}));
    if (copy->missing_nodes == GV_MISSING_CREATE) {
        GV_TRY_DONE(create_endpoints(copy, context, &arena, source, GV_FORWARD));
        GV_TRY_DONE(create_endpoints(copy, context, &arena, source, GV_BACKWARD));
    }
    GV_TRY_DONE(gv_copy_target(copy, context, &arena, source, &target));
    GV_TRY_DONE(copy->of_rels ? gv_copy_rels(copy, &target, context, &arena, &intake)
                              : gv_copy_nodes(&target, context, &arena, &intake));
    copy->counts.inserted += target.load.inserted;
    copy->counts.updated += target.load.updated;
    copy->counts.skipped += target.load.skipped + intake.refused;
    gv_graph_counters(copy->graph)->properties_set += target.load.properties_set;
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status write_rejects(const gv_copy *copy, gv_context *context) {
    return copy->rejects ? gv_rejects_write(copy->rejects, context) : GV_OK;
}

gv_status gv_copy_replay(gv_copy *copy, gv_context *context, gv_replay *replay, gv_intake *intake) {
    if (copy->commit_every > 0) {
        GV_TRY(gv_copy_in_steps(copy, context, replay, intake));
    } else {
        GV_TRY(intake ? gv_intake_read(intake, context, SIZE_MAX) : GV_OK);
        gv_replay_select(replay, 0, gv_spool_ready(replay->spool));
        GV_TRY(gv_copy_once(copy, context, &replay->source));
    }
    copy->counts.skipped += intake ? intake->refused : 0;
    return write_rejects(copy, context);
}

gv_status gv_copy_from_source(gv_copy *copy, gv_context *context, gv_source *source) {
    GV_TRY(gv_copy_begin(copy, context, &source->schema));
    if (context->control) {
        context->control->rows_total += source->rows;
    }
    bool uncounted_rels = copy->of_rels && source->rows == 0;
    if (copy->commit_every == 0 && copy->missing_nodes != GV_MISSING_CREATE && !uncounted_rels) {
        GV_TRY(gv_copy_once(copy, context, source));
        return write_rejects(copy, context);
    }
    gv_status status = GV_OK;
    gv_intake intake = intake_of(copy, source);
    gv_replay replay = {0};
    GV_TRY_DONE(gv_replay_record(context, &copy->arena, copy->settings.scratch_folder, &intake, &replay));
    status = gv_copy_replay(copy, context, &replay, &intake);
done:
    gv_spool_free(replay.spool);
    return status;
}
