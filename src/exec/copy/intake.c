/* The pool reports the failure of the lowest part, so the error is the same on any number of threads. */
#include "exec/copy/intake.h"

#include "base/pool.h"
#include "value/cast.h"
#include "value/text.h"

static gv_status reject_unreadable(gv_context *context, void *state, const char *row_text, size_t length) {
    gv_intake *intake = state;
    intake->refused++;
    gv_place place = {intake->worker_parts[context->worker]};
    return intake->rejects
               ? gv_rejects_add(intake->rejects, context, NULL, place, gv_string_view(row_text, length))
               : GV_OK;
}

gv_status gv_intake_start(gv_intake *intake, gv_context *context, gv_arena *arena) {
    gv_source *source = intake->source;
    gv_request *request = gv_arena_new(arena, gv_request);
    uint32_t *columns = gv_arena_array(arena, uint32_t, source->schema.count);
    intake->worker_parts = gv_arena_zeros(arena, size_t, gv_pool_size(context->pool));
    GV_NEED(request && columns && intake->worker_parts);
    for (uint32_t i = 0; i < source->schema.count; i++) {
        columns[i] = i;
    }
    *request = (gv_request){.columns = columns,
                            .column_count = source->schema.count,
                            .reject = intake->tolerant ? reject_unreadable : NULL,
                            .reject_state = intake};
    return source->class->start(source, context, request);
}

typedef struct part_reader {
    gv_intake *intake;
    gv_place place;
    gv_arena arena;
} part_reader;

static gv_status take_batch(gv_context *context, void *state, const gv_batch *batch) {
    part_reader *reader = state;
    uint8_t left_out[GV_BATCH_ROWS] = {0};
    gv_arrival arrival = {batch, reader->place, &reader->arena, left_out};
    reader->place.row += batch->count;
    if (context->control && !reader->intake->is_replay) {
        context->control->rows_done += batch->count;
    }
    gv_arena_reset(&reader->arena);
    GV_TRY(gv_check_interrupt(context));
    return batch->count > 0 ? reader->intake->take(context, reader->intake->state, &arrival) : GV_OK;
}

static gv_status read_part(gv_context *context, void *state, size_t index) {
    gv_intake *intake = state;
    size_t part = intake->next_part + index;
    part_reader reader = {intake, {part}, gv_arena_make(context->memory)};
    intake->worker_parts[context->worker] = part;
    gv_status status = intake->source->class->read(intake->source, context, part, take_batch, &reader);
    gv_arena_free(&reader.arena);
    if (status == GV_STOP) {
        intake->exhausted = true;
    }
    if (intake->end_part && (status == GV_OK || status == GV_STOP)) {
        GV_TRY(intake->end_part(intake->state, part));
    }
    return status;
}

gv_status gv_intake_read(gv_intake *intake, gv_context *context, size_t parts) {
    size_t left = intake->source->part_count - intake->next_part;
    if (parts >= left) {
        parts = left;
        intake->exhausted = true;
    }
    GV_TRY(gv_parallel_for(context, parts, read_part, intake));
    intake->next_part += parts;
    return intake->rejects && intake->exhausted ? gv_rejects_end_round(intake->rejects) : GV_OK;
}

gv_status gv_intake_refuse_at(gv_intake *intake, gv_context *context, gv_place place, const gv_batch *values,
                              uint32_t row) {
    gv_status status = GV_OK;
    gv_buffer text = gv_buffer_make(context->memory);
    intake->refused++;
    if (!intake->tolerant) {
        intake->source->class->locate(intake->source, context, place.part, place.row, &text);
        gv_error_prefix(context, "%s: ", gv_buffer_text(&text));
        status = GV_FAILED;
    } else if (intake->rejects) {
        for (uint32_t i = 0; i < values->column_count; i++) {
            gv_value value = gv_vector_get(&values->columns[i], row);
            gv_buffer_append_text(&text, i > 0 ? ", " : "");
            gv_value_format_literal(&text, &value);
        }
        GV_TRY_DONE(gv_buffer_status(&text));
        status = gv_rejects_add(intake->rejects, context, intake->source, place,
                                gv_string_view(text.data, text.size));
    }
done:
    gv_buffer_free(&text);
    return status;
}

gv_status gv_intake_refuse(gv_intake *intake, gv_context *context, gv_arrival *arrival, uint32_t row) {
    if (arrival->left_out[row]) {
        return GV_OK;
    }
    gv_arrival_leave_out(arrival, row);
    gv_place place = {arrival->place.part, arrival->place.row + row};
    return gv_intake_refuse_at(intake, context, place, arrival->batch, row);
}

uint32_t gv_arrival_rows(const gv_arrival *arrival, uint32_t *rows) {
    uint32_t count = 0;
    for (uint32_t row = 0; row < arrival->batch->count; row++) {
        rows[count] = row;
        count += !arrival->left_out[row];
    }
    return count;
}

gv_status gv_intake_convert(gv_intake *intake, gv_context *context, gv_arrival *arrival, uint32_t column,
                            const gv_type *type, gv_vector *result) {
    const gv_vector *values = &arrival->batch->columns[column];
    uint32_t count = arrival->batch->count;
    if (type->id == GV_TYPE_ANY || gv_type_equal(values->type, type)) {
        *result = *values;
        return GV_OK;
    }
    uint32_t bad_row;
    gv_status status = gv_vector_cast(context, arrival->arena, values, count, type, result, &bad_row);
    if (status != GV_FAILED) {
        return status;
    }
    GV_TRY(gv_vector_of_nulls(arrival->arena, type, count, result));
    for (uint32_t row = 0; row < count; row++) {
        gv_value value = gv_vector_get(values, row);
        gv_value converted;
        status = gv_value_cast(context, arrival->arena, &value, type, &converted);
        if (status == GV_OK) {
            gv_vector_put(result, row, &converted);
        } else if (status == GV_FAILED) {
            gv_error_prefix(context, "column %s: ", intake->source->schema.items[column].name);
            status = gv_intake_refuse(intake, context, arrival, row);
        }
        GV_TRY(status);
    }
    return GV_OK;
}

gv_status gv_intake_require_keys(gv_intake *intake, gv_context *context, gv_arrival *arrival,
                                 uint32_t column) {
    const uint8_t *nulls = arrival->batch->columns[column].nulls;
    for (uint32_t row = 0; nulls && row < arrival->batch->count; row++) {
        if (nulls[row]) {
            gv_error_set(
                context, GV_NO_POSITION, GV_CONSTRAINT_VALIDATION_FAILED, "NullKey",
                "the key in column %s is null. Give the row a key, or skip it with ignore_errors=true",
                intake->source->schema.items[column].name);
            GV_TRY(gv_intake_refuse(intake, context, arrival, row));
        }
    }
    return GV_OK;
}
