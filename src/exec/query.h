/* Planning and running a bound query: all that the layer above needs of the planner and the executor. */
#pragma once

#include "cypher/statement.h"
#include "format/sink.h"

/* A plan and what is known of its result. It may be run again and again, one run at a time, on any graph
 * whose catalog has the same version, with parameters of the same kinds. One that reads a source is run once.
 */
typedef struct gv_program {
    gv_schema schema;  /* Entities come out as maps with roles, under ANY. */
    gv_names warnings; /* Labels, types and properties that the graph lacks. */
    const struct gv_plan *plan;
} gv_program;

typedef struct gv_run_settings {
    const char *scratch_folder;
    gv_arena
        *state;    /* Lent to each run for what lasts as long as it does. The caller resets it afterwards. */
    bool optimize; /* If not, patterns are matched as written, with no shortcut. For tests. */
    uint32_t distortion; /* If not 0, a seed from which the planner gets false sizes, and so odd plans. For
                            tests. */
    uint32_t batch_rows; /* 0 for GV_BATCH_ROWS. For tests. */
} gv_run_settings;

/* `parameters` follow statement->parameters. The program lives in `arena`, with the statement, which it
 * changes. */
gv_status gv_query_prepare(gv_context *context, gv_arena *arena, gv_graph *graph, gv_statement *statement,
                           const gv_value *parameters, const gv_run_settings *settings, gv_program *program);

/* Writes the rows to `sink`, but does not finish it. `arena` is scratch that the caller resets afterwards. If
 * `profile` is given, it gets the plan with each step's rows and time. */
gv_status gv_query_run(gv_context *context, gv_arena *arena, gv_graph *graph, const gv_program *program,
                       const gv_value *parameters, const gv_run_settings *settings, gv_sink *sink,
                       gv_buffer *profile);

/* Whether the graph has grown or shrunk so much since the program was made that it is worth making again. */
bool gv_program_is_stale(const gv_program *program, const gv_catalog *catalog);

/* The plan, a step to a line. */
void gv_query_explain(gv_buffer *text, const gv_program *program);
