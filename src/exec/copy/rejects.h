/* The rows that a COPY left out, each with its place and its reason, kept for the `rejects` file. */
#pragma once

#include "format/sink.h"
#include "storage/bulk/spool.h"

typedef struct gv_rejects gv_rejects;

/* Opens the file at once, so that a bad location fails before any work. It appears only on gv_rejects_write.
 */
gv_status gv_rejects_open(gv_context *context, const gv_plugins *plugins, const char *scratch_folder,
                          const char *location, gv_rejects **rejects);
/* `rejects` may be NULL. */
void gv_rejects_close(gv_rejects *rejects);

/* The context's error is the reason. Without a `source`, it names the place too. Thread-safe. */
gv_status gv_rejects_add(gv_rejects *rejects, gv_context *context, gv_source *source, gv_place place,
                         gv_string row);

/* Puts those so far in the order of their parts. Those that follow come after them. */
gv_status gv_rejects_end_round(gv_rejects *rejects);

gv_status gv_rejects_write(gv_rejects *rejects, gv_context *context);
