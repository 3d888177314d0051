/* Data files never change, so space comes back by moving what lives in a file and then removing it. A file is
 * emptied once half of it is dead, so the copying costs no more than the writing that killed that half. */
#include "storage/durable/checkpoint.h"

#include <stdlib.h>

#include "storage/durable/fold.h"
#include "storage/durable/manifest.h"
#include "storage/native/index.h"

#define ALWAYS_SMALL_FILE GV_MIB
#define NEVER_SMALL_FILE (64 * GV_MIB)

enum {
    SMALL_SHARE = 64, /* Of the database. */
    MOST_SMALL_FILES = 16,
    MERGE_RATIO =
        2, /* A small file joins a merge unless it is this many times the size of all smaller ones. */
};

typedef struct file_state {
    const gv_data_file *file;
    uint64_t live;
    bool leaves;
} file_state;

typedef GV_ARRAY(file_state) file_states;

static file_state *state_of(const file_states *states, const gv_data_file *file) {
    GV_EACH (state, *states) {
        if (state->file == file) {
            return state;
        }
    }
    return NULL;
}

static bool leaves(const void *states, const gv_data_file *file) {
    const file_state *state = state_of(states, file);
    return state && state->leaves;
}

static void add_live(const file_states *states, const gv_data_file *file, uint64_t size) {
    file_state *state = state_of(states, file);
    if (state) {
        state->live += size;
    }
}

/* Of all but the transaction's own file. */
static gv_status measure_files(gv_graph *graph, file_states *states) {
    gv_writer *writer = graph->writer;
    gv_holdings holdings;
    GV_TRY(gv_manifest_collect(graph->root, &writer->arena, &holdings));
    GV_EACH (file, holdings.files) {
        GV_TRY(*file == writer->file ? GV_OK : gv_push(&writer->arena, states, (file_state){*file}));
    }
    GV_EACH (entry, holdings.directories) {
        const gv_directory *directory = *entry;
        add_live(states, directory->extent.file, directory->extent.size + GV_PADDING);
        for (uint32_t i = 0; i < directory->use_count; i++) {
            add_live(states, directory->uses[i].file, directory->uses[i].size);
        }
    }
    GV_EACH (run, holdings.runs) {
        add_live(states, gv_key_run_root(*run)->file, gv_key_run_size(*run) + GV_PADDING);
    }
    return GV_OK;
}

static int compare_live(const void *first, const void *second) {
    uint64_t a = ((const file_state *)first)->live;
    uint64_t b = ((const file_state *)second)->live;
    return (a > b) - (a < b);
}

/* Only so many files can be above a share of the whole, so those are not worth copying. */
static uint64_t small_size(const file_states *states) {
    uint64_t total = 0;
    GV_EACH (state, *states) {
        total += state->live;
    }
    return GV_MIN(GV_MAX(total / SMALL_SHARE, ALWAYS_SMALL_FILE), NEVER_SMALL_FILE);
}

static void choose_leavers(file_states *states, bool all) {
    if (states->count > 1) {
        qsort(states->items, states->count, sizeof(file_state), compare_live);
    }
    uint64_t limit = small_size(states);
    uint32_t small = 0;
    GV_EACH (state, *states) {
        state->leaves = all || state->live * 2 <= gv_data_file_size(state->file);
        small += !state->leaves && state->live < limit;
    }
    uint64_t merged = 0;
    bool merging = small > MOST_SMALL_FILES;
    GV_EACH (state, *states) {
        if (merging && !state->leaves && state->live < limit) {
            merging = small >= MOST_SMALL_FILES || state->live <= merged * MERGE_RATIO;
            state->leaves = merging;
            merged += state->live;
            small--;
        }
    }
}

static gv_status store_strip(gv_graph *graph, gv_context *context, const file_states *states,
                             gv_strip *strip) {
    gv_directory *directory = strip->directory;
    bool moves = leaves(states, directory->extent.file);
    for (uint32_t i = 0; i < directory->use_count; i++) {
        moves = moves || leaves(states, directory->uses[i].file);
    }
    if (!moves && directory->extent.file) {
        return GV_OK;
    }
    gv_data_file *file;
    GV_TRY(gv_install_file(graph, context, &file));
    if (moves) {
        GV_TRY(gv_directory_move(strip->directory, context, leaves, states, file, &directory));
        GV_TRY(gv_writer_hold_directory(graph->writer, directory));
        strip->directory = directory;
    }
    return gv_directory_store(directory, context, file);
}

/* Folding has made every native table writable. */
static gv_status store_table(gv_graph *graph, gv_context *context, const file_states *states,
                             const gv_table *table) {
    for (uint32_t i = 0; i < gv_table_strip_count(table); i++) {
        gv_strip *strip = gv_table_strip(table, i);
        GV_TRY(strip->directory ? store_strip(graph, context, states, strip) : GV_OK);
    }
    GV_EACH (index, table->indexes) {
        for (uint32_t run = 0; run < index->runs.count; run++) {
            if (leaves(states, gv_key_run_root(index->runs.items[run])->file)) {
                GV_TRY(gv_index_move_run(graph, context, index, run));
            }
        }
    }
    return GV_OK;
}

gv_status gv_checkpoint_write(gv_graph *graph, gv_context *context, uint64_t number, bool move_all,
                              gv_holdings *holdings, gv_buffer *manifest) {
    gv_writer *writer = graph->writer;
    GV_TRY(gv_fold(graph, context));
    file_states states = {0};
    GV_TRY(measure_files(graph, &states));
    choose_leavers(&states, move_all);
    for (uint32_t i = 0; i < gv_root_table_count(graph->root); i++) {
        const gv_table *table = gv_root_table(graph->root, gv_root_table_id(graph->root, i));
        GV_TRY(table ? store_table(graph, context, &states, table) : GV_OK);
    }
    GV_TRY(writer->file ? gv_data_file_seal(writer->file, context) : GV_OK);
    GV_TRY(gv_manifest_collect(graph->root, &writer->arena, holdings));
    return gv_manifest_write(graph->root, holdings, number, writer->files->next_id, manifest);
}
