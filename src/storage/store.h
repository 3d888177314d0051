/* A database: a folder or memory, with one writer and any number of snapshot readers. Thread-safe. */
#pragma once

#include "io/folder.h"
#include "storage/graph.h"

typedef struct gv_store gv_store;

/* A NULL `folder` is in memory. Reads only the manifest and the log. */
gv_status gv_store_open(gv_context *context, const char *folder, bool read_only, gv_store **store);
/* The same in a folder of any kind, which the store takes over even if it fails. */
gv_status gv_store_open_in(gv_context *context, gv_folder *folder, bool read_only, gv_store **store);
/* After all its transactions have ended. Makes a checkpoint if it can; if not, the log has every commit. */
void gv_store_close(gv_store *store);

/* Where scratch files go; NULL for the system's temporary folder. */
const char *gv_store_scratch_folder(const gv_store *store);

/* A reader sees the latest commit and costs well under a microsecond. A writer waits, interruptibly, for the
 * one before it. A transaction is used by one statement at a time, from any thread. */
gv_status gv_store_begin(gv_store *store, gv_context *context, bool write, gv_graph **graph);
/* Both end the transaction. A commit is on disk when it returns, or has failed and left nothing. */
gv_status gv_graph_commit(gv_graph *graph, gv_context *context);
void gv_graph_rollback(gv_graph *graph);

/* Brackets a statement that writes. The start clears the counters; the end checks what may be untrue in the
 * middle of a statement, such as that keys are unique. After a failure the transaction can only be rolled
 * back. */
void gv_graph_start_statement(gv_graph *graph);
gv_status gv_graph_end_statement(gv_graph *graph, gv_context *context);

gv_status gv_store_checkpoint(gv_store *store, gv_context *context);
gv_status gv_store_backup(gv_store *store, gv_context *context, const char *folder);
/* Verifies every checksum and every invariant of the latest commit. */
gv_status gv_store_check(gv_store *store, gv_context *context);
