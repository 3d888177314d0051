/* A connection: a transaction, cached plans, and the memory that statements reuse. Whoever has its turn owns
 * all of it. */
#pragma once

#include "api/database.h"
#include "api/plan_cache.h"
#include "storage/bulk/key_map.h"

typedef enum gv_transaction_state {
    GV_AUTOCOMMIT,
    GV_READING,
    GV_WRITING,
    GV_ABORTED, /* A write failed. It has been rolled back, but the user has yet to end it. */
} gv_transaction_state;

struct gravel_connection {
    _Atomic size_t references;
    gravel_database *database;
    gravel_connection *next; /* In the database's list, under its lock. */
    gravel_connection **link;

    atomic_bool closed;
    _Atomic uint64_t interrupts; /* How many there have been. */
    pthread_mutex_t turn;
    _Atomic(pthread_t) runner; /* Who has the turn; 0 for nobody. */

    _Atomic(gv_transaction_state) state;
    gv_graph *graph;    /* Of the explicit transaction, or of the running statement. */
    bool has_unmounted; /* In that transaction. */
    gv_run_settings settings;
    gv_plan_cache plans;
    gv_key_map_shelf key_maps; /* Kept while the statements are COPY FROM or definitions. */
    gv_arena scratch;
    gv_arena run_state;
    const gravel_execute_options *options;
    gv_control control;
    gv_context context;
};

/* The connection for whose statement a context works. */
static inline gravel_connection *gv_connection_of(const gv_context *context) {
    return (gravel_connection *)((char *)context->control - offsetof(gravel_connection, control));
}

void gv_connection_retain(gravel_connection *connection);
void gv_connection_release(gravel_connection *connection);
/* Stops the running statement and refuses any more. */
void gv_connection_condemn(gravel_connection *connection);

/* Waits for the turn and readies the context. `options` lasts until the turn ends. */
gravel_error *gv_connection_take_turn(gravel_connection *connection, const gravel_execute_options *options);
void gv_connection_end_turn(gravel_connection *connection);

/* Whether this thread is inside a callback of the connection's statement, and so would wait for itself. */
bool gv_connection_is_calling_back(const gravel_connection *connection);
gravel_error *gv_error_reentered(void);
/* Notes that this thread is calling back for the statement with this control, and returns the previous one.
 */
const gv_control *gv_connection_mark_callback(const gv_control *control);

/* The deadline, for gv_control, of a timeout that starts now. */
int64_t gv_deadline_after(double timeout);
