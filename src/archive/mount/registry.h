/* The archives that a database has mounted. The catalog keeps each one's location, the hash of its shape and
 * its options, credentials aside; this keeps what is open in the process. An archive is opened when a
 * transaction first reads it, and opened anew once its files have changed. Thread-safe. */
#pragma once

#include "archive/mount/mount.h"

typedef struct gv_mounts gv_mounts;

/* Becomes the store's provider of mounted tables. NULL if refused memory. */
gv_mounts *gv_mounts_create(gv_memory *memory, gv_store *store, gv_plugins plugins);
/* After the store's transactions have ended. `mounts` may be NULL. */
void gv_mounts_destroy(gv_mounts *mounts);

/* Whether a transaction's catalog has this archive's tables just as they are. */
bool gv_mounts_is_recorded(const gv_graph *graph, gv_context *context, const gv_mount *mount);
/* Puts its tables in the catalog, in place of any from the same location. */
gv_status gv_mounts_record(gv_graph *graph, gv_context *context, const gv_mount *mount,
                           const gv_options *options);
/* Makes it the archive that is open for its location. The location and the options, as they were given, are
 * kept in memory for opening it again. */
gv_status gv_mounts_adopt(gv_mounts *mounts, gv_context *context, gv_mount *mount, const char *location,
                          const gv_options *options);

/* Lets go of whatever is open for its location, until that is next read. */
void gv_mounts_close(gv_mounts *mounts, const gv_mount *mount);

/* Takes an archive's tables out of the catalog. Its credentials are kept until `remover` settles. */
gv_status gv_mounts_remove(gv_mounts *mounts, gv_graph *graph, gv_context *context, const char *location,
                           const void *remover);
/* Once the remover's transaction has ended: forgets what it removed, if it committed. */
void gv_mounts_settle(gv_mounts *mounts, const void *remover, bool committed);

/* The archive of a mounted table, as the transaction first found it. It lasts until the transaction ends. */
gv_status gv_mounts_attach(gv_graph *graph, gv_context *context, const char *location, gv_mount **mount);

/* Tells a reading transaction that has just begun what earlier ones have found out about mounted tables. */
gv_status gv_mounts_refine(gv_mounts *mounts, gv_graph *graph, gv_context *context);

/* Checks every archive of the transaction, from its files and not from any cache. */
gv_status gv_mounts_check(gv_graph *graph, gv_context *context);

extern const gv_provider gv_mount_provider;
/* Its `release`. */
void gv_mounts_detach(void *provided);
