/* Writing batches to the run's scratch file and reading them back. */
#include "exec/barrier/spill.h"

#include "value/serial.h"

static gv_status open_file(gv_run *run, gv_context *context) {
    gv_scratch *file;
    GV_TRY(gv_scratch_create(context, run->scratch_folder, &file));
    if (!atomic_compare_exchange_strong(&run->spill_file, &(gv_scratch *){NULL}, file)) {
        gv_scratch_close(file);
    }
    return GV_OK;
}

static gv_status write_batch(gv_run *run, gv_context *context, gv_arena *scratch, gv_buffer *bytes,
                             const gv_batch *rows, const uint32_t *order, uint32_t first,
                             gv_spilled *spilled) {
    gv_batch batch;
    GV_TRY(gv_columns_from(scratch, rows, order ? 0 : first, spilled->count, &batch));
    for (uint32_t i = 0; order && i < rows->column_count; i++) {
        GV_TRY(
            gv_vector_gather(scratch, &rows->columns[i], order + first, spilled->count, &batch.columns[i]));
    }
    bytes->size = 0;
    gv_batch_write(bytes, &batch);
    GV_TRY(gv_buffer_status(bytes));
    spilled->size = bytes->size;
    return gv_scratch_write(run->spill_file, context, bytes->data, bytes->size, &spilled->offset);
}

gv_status gv_spill_write(gv_run *run, gv_context *context, gv_arena *arena, gv_spill *spill,
                         const gv_batch *rows, const uint32_t *order, uint32_t first, uint32_t count) {
    GV_TRY(run->spill_file ? GV_OK : open_file(run, context));
    gv_arena scratch = gv_arena_make(context->memory);
    gv_buffer bytes = gv_buffer_make(context->memory);
    gv_status status = GV_OK;
    for (uint32_t done = 0; done < count; done += run->batch_rows) {
        gv_spilled spilled = {.count = GV_MIN(count - done, run->batch_rows)};
        GV_TRY_DONE(write_batch(run, context, &scratch, &bytes, rows, order, first + done, &spilled));
        GV_TRY_DONE(gv_push(arena, spill, spilled));
        gv_arena_reset(&scratch);
    }
done:
    gv_arena_free(&scratch);
    gv_buffer_free(&bytes);
    return status;
}

gv_status gv_spill_read(gv_run *run, gv_context *context, gv_arena *arena, const gv_spilled *spilled,
                        gv_batch *batch) {
    uint8_t *bytes = gv_arena_allocate(arena, spilled->size);
    GV_NEED(bytes);
    GV_TRY(gv_check_interrupt(context));
    GV_TRY(gv_scratch_read(run->spill_file, context, spilled->offset, spilled->size, bytes));
    return gv_batch_read(context, arena, &(gv_cursor){bytes, bytes + spilled->size}, batch);
}

gv_status gv_spill_replay(gv_worker *worker, const gv_spill *spill, gv_emit emit, void *state) {
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    GV_EACH (spilled, *spill) {
        gv_batch batch;
        GV_TRY(gv_spill_read(worker->run, worker->context, worker->scratch, spilled, &batch));
        GV_TRY(emit(worker->context, state, &batch));
        gv_arena_rewind(worker->scratch, mark);
    }
    return GV_OK;
}
