/* A heap of cursors, each with one batch of its run in memory. */
#include "exec/barrier/merge_runs.h"

typedef struct cursor {
    const gv_spill *run;
    uint32_t next_batch;
    gv_batch batch;
    uint32_t row;
    gv_arena arena;
} cursor;

typedef struct merger {
    gv_worker *worker;
    const gv_runs *runs;
    cursor **heap;
    uint32_t count;
    gv_pile merged;
} merger;

static bool comes_before(const gv_runs *runs, const cursor *a, const cursor *b) {
    for (uint32_t key = 0; key < runs->key_count; key++) {
        int order = gv_order_key(&a->batch.columns[key], a->row, &b->batch.columns[key], b->row);
        if (order != 0) {
            return runs->descending[key] ? order > 0 : order < 0;
        }
    }
    uint32_t last = a->batch.column_count - 1;
    int order = gv_order_key(&a->batch.columns[last], a->row, &b->batch.columns[last], b->row);
    return order != 0 ? order < 0 : a < b;
}

static void sift_down(merger *self, uint32_t place) {
    cursor *moving = self->heap[place];
    for (uint32_t child = 2 * place + 1; child < self->count; child = 2 * place + 1) {
        child +=
            child + 1 < self->count && comes_before(self->runs, self->heap[child + 1], self->heap[child]);
        if (!comes_before(self->runs, self->heap[child], moving)) {
            break;
        }
        self->heap[place] = self->heap[child];
        place = child;
    }
    self->heap[place] = moving;
}

static gv_status refill(gv_worker *worker, cursor *at) {
    gv_arena_reset(&at->arena);
    at->row = 0;
    return gv_spill_read(worker->run, worker->context, &at->arena, &at->run->items[at->next_batch++],
                         &at->batch);
}

static gv_status merge(merger *self, uint64_t first, uint64_t end, gv_emit emit, void *state) {
    gv_context *context = self->worker->context;
    for (uint32_t i = 0; i < self->count; i++) {
        GV_TRY(refill(self->worker, self->heap[i]));
    }
    for (uint32_t i = self->count; i-- > 0;) {
        sift_down(self, i);
    }
    for (uint64_t position = 0; position < end; position++) {
        cursor *least = self->heap[0];
        GV_TRY(position >= first
                   ? gv_pile_append(&self->merged, context, least->batch.columns, &least->row, 1)
                   : GV_OK);
        if (self->merged.rows.count == self->worker->run->batch_rows || position + 1 == end) {
            GV_TRY(emit(context, state, &self->merged.rows));
            gv_pile_clear(&self->merged);
        }
        if (++least->row == least->batch.count && least->next_batch < least->run->count) {
            GV_TRY(refill(self->worker, least));
        } else if (least->row == least->batch.count) {
            self->heap[0] = self->heap[--self->count];
        }
        sift_down(self, 0);
    }
    return GV_OK;
}

gv_status gv_merge_runs(gv_worker *worker, const gv_runs *runs, uint64_t first, uint64_t end, gv_emit emit,
                        void *state) {
    gv_memory *memory = worker->context->memory;
    cursor *cursors = gv_arena_array(worker->scratch, cursor, runs->count);
    merger self = {worker, runs, gv_arena_array(worker->scratch, cursor *, runs->count), runs->count,
                   gv_pile_make(memory, runs->types, runs->column_count)};
    GV_NEED(cursors && self.heap);
    for (uint32_t i = 0; i < runs->count; i++) {
        cursors[i] = (cursor){&runs->runs[i], .arena = gv_arena_make(memory)};
        self.heap[i] = &cursors[i];
    }
    gv_status status = merge(&self, first, end, emit, state);
    for (uint32_t i = 0; i < runs->count; i++) {
        gv_arena_free(&cursors[i].arena);
    }
    gv_pile_free(&self.merged);
    return status;
}
