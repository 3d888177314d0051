/* Gathering a procedure's rows into batches. */
#include "api/procedure/rows.h"

#include "value/cast.h"

gravel_rows gv_rows_make(const gv_procedure *procedure, gv_context *context, gv_emit emit, void *emit_state) {
    gv_arena empty = gv_arena_make(context->memory);
    return (gravel_rows){procedure, context, emit, emit_state, empty, empty};
}

static gv_status emit_batch(gravel_rows *rows) {
    const gv_schema *outputs = &rows->procedure->outputs;
    gv_arena *arena = &rows->batch_arena;
    gv_batch batch = {gv_arena_array(arena, gv_vector, outputs->count), outputs->count,
                      rows->values.count / outputs->count};
    GV_NEED(batch.columns);
    for (uint32_t column = 0; column < outputs->count; column++) {
        gv_value *values = gv_arena_array(arena, gv_value, batch.count);
        GV_NEED(values);
        for (uint32_t row = 0; row < batch.count; row++) {
            values[row] = rows->values.items[row * outputs->count + column];
        }
        gv_vector *vector = &batch.columns[column];
        GV_TRY(gv_vector_of_values(arena, values, batch.count, vector));
        GV_TRY(
            gv_vector_widen(rows->context, arena, vector, batch.count, outputs->items[column].type, vector));
    }
    GV_TRY(rows->emit(rows->context, rows->emit_state, &batch));
    gv_arena_reset(arena);
    memset(&rows->values, 0, sizeof rows->values);
    return gv_check_interrupt(rows->context);
}

gv_status gv_rows_add(gravel_rows *rows, const gv_value *values) {
    const gv_schema *outputs = &rows->procedure->outputs;
    for (uint32_t i = 0; i < outputs->count; i++) {
        gv_value value;
        gv_status status =
            gv_value_cast(rows->context, &rows->batch_arena, &values[i], outputs->items[i].type, &value);
        if (status == GV_FAILED) {
            gv_error_prefix(rows->context, "Output '%s' of %s: ", outputs->items[i].name,
                            rows->procedure->name);
        }
        GV_TRY(status);
        GV_TRY(gv_value_keep(&rows->batch_arena, &value));
        GV_TRY(gv_push(&rows->batch_arena, &rows->values, value));
    }
    bool full = outputs->count > 0 && rows->values.count == outputs->count * GV_BATCH_ROWS;
    return full ? emit_batch(rows) : GV_OK;
}

gv_status gv_rows_finish(gravel_rows *rows, gv_status status) {
    if (status == GV_OK && rows->values.count > 0) {
        status = emit_batch(rows);
    }
    gv_arena_free(&rows->batch_arena);
    gv_arena_free(&rows->arena);
    return status;
}

static gv_status add_given(gravel_rows *rows, const gravel_value *values, size_t count) {
    const gv_procedure *procedure = rows->procedure;
    if (count != procedure->outputs.count) {
        return gv_fail(rows->context, GV_PROCEDURE_ERROR, "ProcedureCallFailed",
                       "%s gave a row of %zu values, and its signature has %u outputs", procedure->name,
                       count, procedure->outputs.count);
    }
    for (size_t i = 0; i < count; i++) {
        gv_status status = gv_value_admit(rows->context, gv_value_inside(&values[i]));
        if (status == GV_FAILED) {
            gv_error_prefix(rows->context, "In a row of %s, ", procedure->name);
        }
        GV_TRY(status);
    }
    GV_TRY(gv_check_interrupt(rows->context));
    return gv_rows_add(rows, gv_value_inside(values));
}

bool gravel_rows_add(gravel_rows *rows, const gravel_value *values, size_t count) {
    if (rows->status == GV_OK) {
        rows->status = add_given(rows, values, count);
    }
    return rows->status == GV_OK;
}
