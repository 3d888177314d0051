/* Counts a child plan's rows for each row. Where the count depends on one node, it is found once for that
 * node and remembered, which makes counting a tree of any depth linear in the size of the graph. */
#include "exec/operator/operator.h"
#include "exec/runner.h"

/* Counts are remembered plus one, so that 0 is unknown. Workers that race find the same number. */
typedef struct memo {
    uint32_t table_count;
    _Atomic(void *) tables[]; /* A byte for each node if only existence matters, else a word. */
} memo;

typedef struct fold {
    gv_operator base;
    gv_runner *runner;
    memo *counts;
    gv_batch roots;
} fold;

static void memo_close(void *state) {
    memo *counts = state;
    for (uint32_t i = 0; i < counts->table_count; i++) {
        gv_free(counts->tables[i]);
    }
    gv_free(counts);
}

static gv_status fold_open(gv_operator *base) {
    fold *self = (fold *)base;
    gv_worker *worker = base->worker;
    GV_TRY(gv_runner_create(worker, base->step->children.items[0], false, &self->runner));
    if (base->step->fold.root == GV_NO_SLOT) {
        return GV_OK;
    }
    gv_shared *shared;
    GV_TRY(gv_run_shared(worker, base->step, &shared));
    uint32_t table_count = gv_graph_catalog(worker->run->graph)->nodes.count;
    pthread_mutex_lock(&shared->lock);
    if (!shared->state && (shared->state = gv_allocate_zeroed(worker->context->memory,
                                                              sizeof(memo) + table_count * sizeof(void *)))) {
        ((memo *)shared->state)->table_count = table_count;
        shared->close = memo_close;
    }
    self->counts = shared->state;
    pthread_mutex_unlock(&shared->lock);
    GV_NEED(self->counts);
    return gv_frame_create(worker, &self->roots);
}

static gv_status memo_table(fold *self, uint32_t table, void **entries) {
    *entries = atomic_load(&self->counts->tables[table]);
    if (*entries) {
        return GV_OK;
    }
    gv_worker *worker = self->base.worker;
    size_t rows = gv_graph_catalog(worker->run->graph)->nodes.items[table]->row_limit;
    void *made = gv_allocate_zeroed(worker->context->memory,
                                    rows * (self->base.step->fold.only_exists ? 1 : sizeof(uint64_t)));
    GV_NEED(made);
    if (atomic_compare_exchange_strong(&self->counts->tables[table], entries, made)) {
        *entries = made;
    } else {
        gv_free(made);
    }
    return GV_OK;
}

/* Sets each count, to -1 where it is not known, and says whether there are any such. */
GV_INLINE gv_status recall(fold *self, const gv_node *nodes, uint32_t count, bool only_exists,
                           int64_t *counts, bool *unknown) {
    uint32_t table = GV_NO_TABLE;
    void *entries = NULL;
    int64_t signs = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (GV_UNLIKELY(gv_node_table_id(nodes[i]) != table)) {
            table = gv_node_table_id(nodes[i]);
            GV_TRY(memo_table(self, table, &entries));
        }
        uint32_t row = gv_node_row(nodes[i]);
        counts[i] =
            (int64_t)((only_exists
                           ? atomic_load_explicit((_Atomic uint8_t *)entries + row, memory_order_relaxed)
                           : atomic_load_explicit((_Atomic uint64_t *)entries + row, memory_order_relaxed)) -
                      (uint64_t)1);
        signs |= counts[i];
    }
    *unknown = signs < 0;
    return GV_OK;
}

static void remember(fold *self, gv_node node, int64_t count) {
    void *entries = atomic_load_explicit(&self->counts->tables[gv_node_table_id(node)], memory_order_relaxed);
    if (self->base.step->fold.only_exists) {
        atomic_store_explicit((_Atomic uint8_t *)entries + gv_node_row(node), (uint8_t)(count + 1),
                              memory_order_relaxed);
    } else {
        atomic_store_explicit((_Atomic uint64_t *)entries + gv_node_row(node), (uint64_t)count + 1,
                              memory_order_relaxed);
    }
}

/* Runs the child for the nodes whose counts are not known. A small cache of recent nodes spares most repeats.
 */
static gv_status count_unknown(fold *self, const gv_node *nodes, uint32_t count, int64_t *counts) {
    enum {
        RECENT = 1024
    };
    gv_arena *scratch = self->base.worker->scratch;
    gv_node *roots = gv_arena_array(scratch, gv_node, count);
    int64_t *found = gv_arena_array(scratch, int64_t, count);
    uint16_t *recent = gv_arena_zeros(scratch, uint16_t, RECENT);
    GV_NEED(roots && found && recent);
    uint32_t root_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (counts[i] < 0) {
            uint16_t *root = &recent[gv_node_row(nodes[i]) % RECENT];
            if (*root >= root_count || roots[*root] != nodes[i]) {
                *root = (uint16_t)root_count;
                roots[root_count++] = nodes[i];
            }
            counts[i] = ~(int64_t)*root;
        }
    }
    self->roots.columns[self->base.step->fold.root] = gv_node_vector(roots);
    self->roots.count = root_count;
    GV_TRY(gv_count_subplan(self->runner, &self->roots, self->base.step->fold.only_exists, found));
    for (uint32_t i = 0; i < root_count; i++) {
        remember(self, roots[i], found[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        counts[i] = counts[i] < 0 ? found[~counts[i]] : counts[i];
    }
    return GV_OK;
}

static gv_status count_by_root(fold *self, const gv_batch *batch, int64_t *counts) {
    const gv_node *nodes;
    GV_TRY(gv_worker_nodes(self->base.worker, batch, self->base.step->fold.root, &nodes));
    bool unknown = false;
    GV_TRY(self->base.step->fold.only_exists ? recall(self, nodes, batch->count, true, counts, &unknown)
                                             : recall(self, nodes, batch->count, false, counts, &unknown));
    return unknown ? count_unknown(self, nodes, batch->count, counts) : GV_OK;
}

static gv_status fold_push(gv_operator *base, gv_batch *batch) {
    fold *self = (fold *)base;
    int64_t *counts = gv_arena_array(base->worker->scratch, int64_t, batch->count);
    GV_NEED(counts);
    GV_TRY(self->counts ? count_by_root(self, batch, counts)
                        : gv_count_subplan(self->runner, batch, base->step->fold.only_exists, counts));
    for (uint32_t i = 0; base->step->optional && i < batch->count; i++) {
        counts[i] = GV_MAX(counts[i], 1);
    }
    return gv_operator_emit_counted(base, batch, counts);
}

const gv_operator_class gv_fold_class = {sizeof(fold), fold_push, fold_open};
