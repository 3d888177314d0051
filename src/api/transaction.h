/* A connection's transactions: the explicit ones, and those that last for one statement. */
#pragma once

#include "api/connection.h"

/* BEGIN, COMMIT and ROLLBACK. */
gv_status gv_transaction_begin(gravel_connection *connection, bool read_only);
gv_status gv_transaction_commit(gravel_connection *connection);
gv_status gv_transaction_rollback(gravel_connection *connection);
/* Rolls back whatever is open. */
void gv_transaction_abandon(gravel_connection *connection);

/* Gives the connection a graph for one statement. */
gv_status gv_transaction_enter(gravel_connection *connection, bool write);
/* Ends the statement, and a transaction that was only for it. `wrote` says that it may have changed the
 * graph. Returns `status`, or why the changes could not be kept. */
gv_status gv_transaction_leave(gravel_connection *connection, gv_status status, bool wrote);
