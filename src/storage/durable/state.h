/* The inside of a store. `lock` guards the lists of versions and the writer's turn; all that is marked as the
 * writer's is touched only by whoever has the turn, which in a read-only store is whoever is catching up. */
#pragma once

#include <pthread.h>

#include "storage/durable/log.h"
#include "storage/durable/manifest.h"

struct gv_store {
    gv_commons commons;
    gv_folder *folder;      /* NULL in memory. */
    gv_folder_board *board; /* May be NULL. */
    bool read_only;
    unsigned forks;
    _Atomic uint64_t changes_seen; /* The board's count when a read-only store last caught up. */

    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    bool turn_taken;
    gv_version *latest;

    /* The writer's. */
    gv_writer writer;
    gv_file_maker files;
    gv_log log;
    uint64_t next_generation;
    bool in_doubt; /* A failure left the log or the manifest unknown, so the next commit replaces both. */
    uint32_t retry_stamp; /* After an automatic checkpoint has failed, none is tried before this commit. */
};

/* snapshot.c */

gv_status gv_store_take_turn(gv_store *store, gv_context *context);
void gv_store_end_turn(gv_store *store);

/* Starts a transaction on the latest version. To write, the caller has the turn. */
void gv_store_start(gv_store *store, bool write, gv_graph *graph);
/* Ends it, and forgets whatever it wrote that was not published. The turn stays with the caller. */
void gv_store_finish(gv_graph *graph);

/* Makes the transaction's version the latest. `version` came from gv_new. */
void gv_store_publish_writes(gv_graph *graph, gv_version *version);
/* Makes a generation's first version the latest, and its log, which is taken over, the store's. */
void gv_store_publish_generation(gv_store *store, gv_generation *generation, const gv_log *log);
/* For closing. */
void gv_store_drop_latest(gv_store *store);

void gv_writer_init(gv_writer *writer, gv_memory *memory, gv_file_maker *files);
/* Gives back the transaction's data file and its references to stored things. */
void gv_writer_let_go(gv_writer *writer);
/* Gives back all that the transaction held, and keeps a little memory for the next. */
void gv_writer_clear(gv_writer *writer);
void gv_writer_free(gv_writer *writer);

/* commit.c */

/* Writes the transaction's version down as a generation that is neither durable nor published. */
gv_status gv_store_make_generation(gv_graph *graph, gv_context *context, uint64_t number,
                                   gv_generation **generation);
/* Makes the transaction's version, which may be empty, the first of a new generation. */
gv_status gv_store_commit_checkpoint(gv_graph *graph, gv_context *context);
/* Tells readers in other processes where the log ends. */
void gv_store_announce(gv_store *store);
/* The size at which the log is due for a checkpoint. */
size_t gv_store_log_limit(const gv_store *store);

/* spill.c */

/* Frees the changes that the transaction has not published, and removes the files that only it had, but for
 * those of `kept`, which may be NULL. */
void gv_store_drop_private(gv_graph *graph, const gv_generation *kept);

/* recovery.c */

/* Makes or reads the database, on opening. */
gv_status gv_store_recover(gv_store *store, gv_context *context);
/* Brings a read-only store up to the writing process's last commit. */
gv_status gv_store_catch_up(gv_store *store, gv_context *context);
/* Removes the store's files that a generation does not use: all of them, if it is NULL. */
void gv_store_remove_unused(gv_folder *folder, gv_memory *memory, const gv_generation *generation);
/* Makes a database of a folder, with a manifest of the first generation. */
gv_status gv_store_start_folder(gv_folder *folder, gv_context *context, const gv_buffer *manifest);
/* Why a database cannot be made in the folder: the manifest's name, or that of anything but the leftovers of
 * an earlier attempt; or NULL. */
gv_status gv_store_find_obstacle(gv_folder *folder, gv_context *context, gv_arena *arena, const char **name);

/* store.c */

/* A forked child may not touch what its parent opened, even to close it. */
gv_status gv_store_require_own_process(const gv_store *store, gv_context *context);
gv_status gv_store_take_turn_to_write(gv_store *store, gv_context *context);
