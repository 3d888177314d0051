/* Gathers a procedure's rows, a value at a time, into the batches that the executor takes. */
#pragma once

#include "api/value.h"
#include "cypher/statement.h"

struct gravel_rows {
    const gv_procedure *procedure;
    gv_context *context;
    gv_emit emit;
    void *emit_state;
    gv_arena arena; /* For the procedure's own use; lasts for the call. */
    gv_arena batch_arena;
    GV_ARRAY(gv_value) values; /* Row after row. */
    gv_status status;          /* Why gravel_rows_add last said no. */
};

gravel_rows gv_rows_make(const gv_procedure *procedure, gv_context *context, gv_emit emit, void *emit_state);
/* Copies a value for each output, cast to its type. */
gv_status gv_rows_add(gravel_rows *rows, const gv_value *values);
/* Emits what is left if `status` is GV_OK, frees everything, and returns the outcome. */
gv_status gv_rows_finish(gravel_rows *rows, gv_status status);
