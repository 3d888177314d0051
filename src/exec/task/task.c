/* Every process plans the whole query for itself, and takes its own stage. */
#include "exec/task/task.h"

#include "exec/task/exchange.h"
#include "plan/stages.h"
#include "value/serial.h"

gv_status gv_statement_check_split(gv_context *context, const gv_statement *statement) {
    if (statement->kind != GV_STATEMENT_QUERY || statement->mode != GV_RUN) {
        return gv_fail_split(context, "it is a command, and gives no rows of the graph");
    }
    return statement->writes ? gv_fail_split(context, "it writes") : GV_OK;
}

static gv_status take_fingerprint(gv_context *context, const gv_graph *graph, const gv_plan *plan,
                                  uint64_t *fingerprint) {
    const gv_catalog *catalog = gv_graph_catalog(graph);
    gv_buffer text = gv_buffer_make(context->memory);
    gv_plan_explain(&text, plan, NULL);
    GV_EACH (table, catalog->nodes) {
        gv_write_varint(&text, *table ? (*table)->row_limit : 0);
    }
    GV_EACH (table, catalog->rels) {
        gv_write_varint(&text, *table ? (*table)->count : 0);
    }
    *fingerprint = gv_hash_bytes(text.data, text.size);
    gv_status status = gv_buffer_status(&text);
    gv_buffer_free(&text);
    return status;
}

gv_status gv_query_split(gv_context *context, gv_arena *arena, const gv_graph *graph,
                         const gv_program *program, gv_split *split) {
    gv_stages stages;
    GV_TRY(gv_plan_stages(context, arena, program->plan, &stages));
    *split = (gv_split){stages.count, stages.items[stages.count - 1].is_one_task};
    return take_fingerprint(context, graph, program->plan, &split->fingerprint);
}

static gv_status attach_parcels(gv_context *context, gv_arena *arena, const gv_stage *stage,
                                gv_source *parcels) {
    gv_schema schema = {0};
    GV_EACH (slot, stage->entry->binds) {
        const gv_slot_facts *facts = &stage->plan->blueprint->slots.items[*slot];
        GV_TRY(gv_push(arena, &schema, (gv_field){facts->name, facts->type}));
    }
    return gv_exchange_source_open(context, arena, &schema, parcels, &stage->entry->scan.source);
}

static const char *find_flaw(const gv_stage_task *task, const gv_stages *stages) {
    const gv_share *share = &task->share;
    if (task->stage >= stages->count) {
        return "is of a stage that the query lacks";
    }
    if (task->stage + 1 < stages->count && task->bucket_count == 0) {
        return "needs at least one bucket";
    }
    if (task->stage > 0) {
        return task->parcels ? NULL : "needs the rows of the stage before it";
    }
    if (share->whole == 0 || share->first > share->end || share->end > share->whole) {
        return "needs a range within a whole that is not 0";
    }
    bool is_partial = share->end - share->first < share->whole;
    return stages->items[0].is_one_task && is_partial ? "must run the whole of a query that is not split"
                                                      : NULL;
}

gv_status gv_task_prepare(gv_context *context, gv_arena *arena, const gv_graph *graph,
                          const gv_program *program, gv_stage_task *task) {
    uint64_t fingerprint;
    gv_stages stages;
    GV_TRY(take_fingerprint(context, graph, program->plan, &fingerprint));
    if (fingerprint != task->fingerprint) {
        return gv_fail(
            context, GV_DATA_ERROR, "PlanMismatch",
            "This task planned the query differently from the process that split it. All need the same "
            "version of Gravel, and a graph that does not change meanwhile");
    }
    GV_TRY(gv_plan_stages(context, arena, program->plan, &stages));
    const char *flaw = find_flaw(task, &stages);
    if (flaw) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidTask", "The task %s", flaw);
    }
    const gv_stage *stage = &stages.items[task->stage];
    task->is_last = task->stage + 1 == stages.count;
    task->key_count = stage->key_count;
    task->program =
        (gv_program){task->is_last ? program->schema : *gv_exchange_schema(), .plan = stage->plan};
    if (task->stage == 0 && stage->entry) {
        stage->entry->scan.share = task->share;
    }
    return task->stage > 0 ? attach_parcels(context, arena, stage, task->parcels) : GV_OK;
}

gv_status gv_task_sink(gv_arena *arena, const gv_stage_task *task, gv_sink *output, gv_sink **sink) {
    *sink = output;
    return task->is_last ? GV_OK
                         : gv_exchange_sink_open(arena, task->key_count, task->bucket_count, output, sink);
}
