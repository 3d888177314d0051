/* What a write transaction holds until it ends: its data file, and the runs and directories that it made. */
#include "storage/version/transaction.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    BUDGET_PER_LIST_ENTRY = 4096,
    LONGEST_LIST = 1 << 28,
};

uint32_t gv_writer_list_limit(const gv_writer *writer) {
    return (uint32_t)GV_MIN(gv_memory_limit(writer->arena.memory) / BUDGET_PER_LIST_ENTRY, LONGEST_LIST);
}

gv_file_name gv_file_name_make(const char *prefix, uint64_t number) {
    gv_file_name name;
    snprintf(name.text, sizeof name.text, "%s%" PRIu64, prefix, number);
    return name;
}

void gv_holdings_release(gv_holdings *holdings) {
    GV_EACH (run, holdings->runs) {
        gv_key_run_release(*run);
    }
    GV_EACH (directory, holdings->directories) {
        gv_directory_release(*directory);
    }
    GV_EACH (file, holdings->files) {
        gv_data_file_release(*file);
    }
    *holdings = (gv_holdings){0};
}

gv_status gv_writer_hold_run(gv_writer *writer, gv_key_run *run) {
    gv_status status = gv_push(&writer->arena, &writer->holdings.runs, run);
    if (status != GV_OK) {
        gv_key_run_release(run);
    }
    return status;
}

gv_status gv_writer_hold_directory(gv_writer *writer, gv_directory *directory) {
    gv_status status = gv_push(&writer->arena, &writer->holdings.directories, directory);
    if (status != GV_OK) {
        gv_directory_release(directory);
    }
    return status;
}

gv_status gv_install_file(gv_graph *graph, gv_context *context, gv_data_file **file) {
    gv_writer *writer = graph->writer;
    writer->through_manifest = true;
    if (!writer->file) {
        uint64_t id = writer->files->next_id++;
        gv_file_name name = gv_file_name_make(GV_DATA_PREFIX, id);
        GV_TRY(gv_data_file_create(context, writer->files->folder, name.text, id, &writer->file));
    }
    *file = writer->file;
    return GV_OK;
}
