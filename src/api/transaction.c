/* A statement applies whole or not at all, so a write that fails takes its explicit transaction with it.
 * Later statements are then refused until the user ends that transaction, lest they commit on their own. */
#include "api/transaction.h"

#include "archive/mount/registry.h"

/* How long, in seconds, a thread waits for a write transaction that it was itself the last to use. */
#define OWN_WRITER_PATIENCE 3.0

static void set_state(gravel_connection *connection, gv_transaction_state state) {
    if (connection->state == GV_WRITING || state == GV_WRITING) {
        connection->database->writing_thread = state == GV_WRITING ? pthread_self() : 0;
    }
    connection->state = state;
}

static gv_graph *take_graph(gravel_connection *connection) {
    gv_graph *graph = connection->graph;
    connection->graph = NULL;
    return graph;
}

static void settle_mounts(gravel_connection *connection, bool committed) {
    if (connection->has_unmounted) {
        connection->has_unmounted = false;
        gv_mounts_settle(connection->database->mounts, connection, committed);
    }
}

static gv_status commit(gravel_connection *connection) {
    gv_status status = gv_graph_commit(take_graph(connection), &connection->context);
    settle_mounts(connection, status == GV_OK);
    return status;
}

static void roll_back(gravel_connection *connection) {
    if (connection->graph) {
        gv_graph_rollback(take_graph(connection));
    }
    settle_mounts(connection, false);
}

/* Another thread may yet end that transaction, but most likely nobody will. */
static gv_status wait_behind_own_writer(gravel_connection *connection, gv_graph **graph) {
    gv_control *control = &connection->control;
    int64_t deadline = control->deadline;
    int64_t patience = gv_deadline_after(OWN_WRITER_PATIENCE);
    control->deadline = deadline != 0 ? GV_MIN(deadline, patience) : patience;
    gv_status status = gv_store_begin(connection->database->store, &connection->context, true, graph);
    control->deadline = deadline;
    if (status == GV_FAILED && gv_clock_now() >= patience) {
        return gv_fail(
            &connection->context, GV_TRANSACTION_ERROR, "WriteConflict",
            "This thread has a write transaction open on another connection, and there is one writer "
            "at a time. Commit it or roll it back first");
    }
    return status;
}

static gv_status begin(gravel_connection *connection, bool write) {
    gravel_database *database = connection->database;
    gv_graph *graph;
    if (write && pthread_equal(database->writing_thread, pthread_self())) {
        GV_TRY(wait_behind_own_writer(connection, &graph));
    } else {
        GV_TRY(gv_store_begin(database->store, &connection->context, write, &graph));
    }
    gv_status status = write ? GV_OK : gv_mounts_refine(database->mounts, graph, &connection->context);
    if (status != GV_OK) {
        gv_graph_rollback(graph);
        return status;
    }
    connection->graph = graph;
    return GV_OK;
}

static gv_status refuse(gravel_connection *connection, const char *detail, const char *message) {
    return gv_fail(&connection->context, GV_TRANSACTION_ERROR, detail, "%s", message);
}

gv_status gv_transaction_begin(gravel_connection *connection, bool read_only) {
    if (connection->state != GV_AUTOCOMMIT) {
        return refuse(connection, "TransactionOpen",
                      "A transaction is already open on this connection. End it with COMMIT or ROLLBACK");
    }
    bool write = !read_only && !connection->database->read_only;
    GV_TRY(begin(connection, write));
    set_state(connection, write ? GV_WRITING : GV_READING);
    return GV_OK;
}

gv_status gv_transaction_commit(gravel_connection *connection) {
    gv_transaction_state state = connection->state;
    set_state(connection, GV_AUTOCOMMIT);
    if (state == GV_AUTOCOMMIT) {
        return refuse(connection, "NoTransaction", "There is no transaction to commit. Start one with BEGIN");
    }
    if (state == GV_ABORTED) {
        return refuse(connection, "TransactionAborted",
                      "Nothing was committed: a statement of the transaction failed, and it was rolled back");
    }
    return commit(connection);
}

void gv_transaction_abandon(gravel_connection *connection) {
    set_state(connection, GV_AUTOCOMMIT);
    roll_back(connection);
}

gv_status gv_transaction_rollback(gravel_connection *connection) {
    if (connection->state == GV_AUTOCOMMIT) {
        return refuse(connection, "NoTransaction",
                      "There is no transaction to roll back. Start one with BEGIN");
    }
    gv_transaction_abandon(connection);
    return GV_OK;
}

gv_status gv_transaction_enter(gravel_connection *connection, bool write) {
    gv_transaction_state state = connection->state;
    if (state == GV_ABORTED) {
        return refuse(
            connection, "TransactionAborted",
            "An earlier statement failed, and the transaction was rolled back. End it with ROLLBACK");
    }
    if (write && connection->database->read_only) {
        return refuse(connection, "ReadOnly", "This statement writes, and the database is open read-only");
    }
    if (write && (state == GV_READING || connection->options->read_only)) {
        return refuse(connection, "ReadOnly", "This statement writes, and only reading was asked for");
    }
    if (state == GV_AUTOCOMMIT) {
        GV_TRY(begin(connection, write));
    } else if (state == GV_WRITING) {
        set_state(connection, state);
    }
    if (write) {
        gv_graph_start_statement(connection->graph);
    }
    return GV_OK;
}

gv_status gv_transaction_leave(gravel_connection *connection, gv_status status, bool wrote) {
    if (status == GV_OK && wrote) {
        status = gv_graph_end_statement(connection->graph, &connection->context);
    }
    if (connection->state == GV_AUTOCOMMIT && status == GV_OK && wrote) {
        return commit(connection);
    }
    if (connection->state == GV_AUTOCOMMIT) {
        roll_back(connection);
    } else if (status != GV_OK && wrote) {
        set_state(connection, GV_ABORTED);
        roll_back(connection);
    }
    return status;
}
