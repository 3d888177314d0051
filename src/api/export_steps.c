/* EXPORT DATABASE with the option `step`: one part of the work on an archive whose rows are not in the
 * database, which only defines the tables. docs/spark.md describes the steps. */
#include "api/export_steps.h"

#include "api/collector.h"
#include "archive/write/export.h"
#include "archive/write/stacks.h"

typedef enum step {
    PLAN,
    WRITE,
    DESCRIBE
} step;

enum {
    STACK_COLUMNS = 9
};

static gv_value name_of(const gv_drawn_table *table) {
    return gv_text(gv_string_of(table->name));
}

static gv_status add_stack(gv_execution *execution, const gv_blueprint *blueprint, uint32_t stack,
                           gv_sink *sink) {
    const gv_series *series = gv_stack_series(blueprint, stack);
    const gv_drawn_table *tables = blueprint->tables.items;
    const gv_drawn_table *table = &tables[stack / GV_STACKS_IN_TABLE];
    const char *holds = series->kind == GV_SERIES_OFFSETS ? "offsets" : table->of_rels ? "edges" : "nodes";
    gv_value values[STACK_COLUMNS] = {gv_integer(stack),
                                      name_of(table),
                                      table->of_rels ? name_of(&tables[table->ends[GV_FORWARD]]) : gv_null(),
                                      table->of_rels ? name_of(&tables[table->ends[GV_BACKWARD]]) : gv_null(),
                                      gv_text(gv_string_of(holds)),
                                      gv_boolean(series->direction == GV_BACKWARD),
                                      gv_integer((int64_t)series->part_size),
                                      gv_integer((int64_t)series->chunk_rows),
                                      gv_boolean(series->is_sharded)};
    gv_vector columns[STACK_COLUMNS];
    for (uint32_t i = 0; i < STACK_COLUMNS; i++) {
        GV_TRY(gv_vector_repeat(execution->arena, &values[i], 1, &columns[i]));
    }
    return sink->class->write(sink, execution->context, 0, &(gv_batch){columns, STACK_COLUMNS, 1});
}

static gv_status list_stacks(gv_execution *execution, const gv_blueprint *blueprint) {
    static const char *const names[STACK_COLUMNS] = {
        "stack", "table", "source", "target", "holds", "by_target", "part_size", "chunk_rows", "sharded"};
    gv_field fields[STACK_COLUMNS];
    for (uint32_t i = 0; i < STACK_COLUMNS; i++) {
        fields[i] = (gv_field){names[i], gv_type_plain(GV_TYPE_ANY)};
    }
    gv_schema schema = {fields, STACK_COLUMNS};
    gv_sink *sink;
    gv_status status;
    GV_TRY(gv_result_add_warnings(execution->result, blueprint->warnings.items, blueprint->warnings.count));
    GV_TRY(gv_collector_open(execution->context, execution->arena, &schema, execution->result, &sink));
    for (uint32_t stack = 0; stack < blueprint->tables.count * GV_STACKS_IN_TABLE; stack++) {
        GV_TRY_DONE(gv_stack_series(blueprint, stack) ? add_stack(execution, blueprint, stack, sink) : GV_OK);
    }
    GV_TRY_DONE(sink->class->end_part(sink, execution->context, 0));
    status = sink->class->finish(sink, execution->context);
done:
    gv_sink_close(sink);
    return status;
}

static gv_status run_step(gv_execution *execution, step chosen, gv_options *options, gv_blueprint *blueprint,
                          gv_target *target) {
    gv_context *context = execution->context;
    uint64_t stack = 0;
    uint64_t part = 0;
    uint64_t number = 0;
    if (chosen == WRITE) {
        GV_TRY(gv_options_count(context, options, "stack", &stack));
        GV_TRY(gv_options_count(context, options, "part", &part));
        GV_TRY(gv_options_count(context, options, "number", &number));
    }
    GV_TRY(gv_options_check_all_taken(context, options));
    GV_TRY(gv_archive_draw_empty(context, execution->connection->graph, blueprint));
    if (chosen == PLAN) {
        return list_stacks(execution, blueprint);
    }
    gv_source *input;
    GV_TRY(gv_execution_open_input(execution, &input));
    if (!input || (part | number) > UINT32_MAX) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "This step needs a table in the parameter `%s`, and a part and a number below 2^32",
                       GRAVEL_INPUT);
    }
    if (chosen == WRITE) {
        gv_written_chunk chunk = {(uint32_t)part, (uint32_t)number};
        GV_TRY(gv_stack_write(context, blueprint, target, stack, &chunk, input));
    } else {
        GV_TRY(gv_stacks_gather(context, blueprint, input));
        GV_TRY(gv_blueprint_describe(blueprint, context, target));
    }
    return gv_target_finish(target, context);
}

gv_status gv_execution_export_step(gv_execution *execution, const char *location, gv_options *options,
                                   gv_blueprint *blueprint, bool *has_step) {
    static const char *const names[] = {"plan", "write", "describe", NULL};
    gv_context *context = execution->context;
    int chosen = -1;
    GV_TRY(gv_options_choice(context, options, "step", names, &chosen));
    *has_step = chosen >= 0;
    if (!*has_step) {
        return GV_OK;
    }
    gv_target *target;
    GV_TRY(chosen == PLAN ? gv_target_open(context, &execution->plugins, location, options,
                                           execution->connection->settings.scratch_folder, &target)
                          : gv_target_join(context, &execution->plugins, location, options, &target));
    gv_status status = run_step(execution, chosen, options, blueprint, target);
    gv_target_close(target);
    return status;
}
