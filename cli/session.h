/* An open database and how its results are shown. Functions that return false have said why. */
#pragma once

#include <limits.h>

#include "shell.h"

enum {
    SHELL_EXIT_USAGE = 2,
    SHELL_GO_ON = -1, /* In place of an exit status. */
};

typedef struct shell_session {
    gravel_database *database;
    gravel_connection *connection;
    const char *format;
    uint64_t row_limit; /* Of a table; 0 for none. */
    bool chatty;        /* Says how many rows there were, what changed and how long it took. */
    bool hides_rows;
    gravel_result *last_result; /* Of the last statement, if that succeeded and had columns. */
} shell_session;

/* Text that has been read and has yet to make a whole statement. All zeros, but for `origin`, is a start. */
typedef struct shell_script {
    const char *origin; /* For messages; NULL if lines are not worth naming. */
    char *text;
    size_t length;
    size_t capacity;
    size_t lines_done;
} shell_script;

/* Reports wrong usage, and returns its exit status. */
int shell_refuse(const char *problem, const char *subject);
/* Takes --threads as 'T' and --memory-limit as 'M'. Any other option is one that getopt has complained of. */
int shell_read_database_option(gravel_database_options *options, int option, const char *argument);
/* For mkdtemp, in the system's temporary folder. */
void shell_temporary_pattern(char pattern[PATH_MAX], const char *purpose);

/* From now on Ctrl-C stops the running statement, not the process. The caller closes the session whatever the
 * result. */
gravel_error *shell_session_open(shell_session *session, const char *path,
                                 const gravel_database_options *options, shell_extender extend);
void shell_session_close(shell_session *session);

/* Says whether there was no error, and otherwise prints and frees it. */
bool shell_succeeded(gravel_error *error);
/* The static name of an output format; NULL if there is none such. */
const char *shell_format_named(const char *name);
/* Options that show progress and heed Ctrl-C, for one call that shell_watch_end follows. */
gravel_execute_options shell_watch_start(void);
/* Returns the seconds that have passed. */
double shell_watch_end(void);

bool shell_run_statement(shell_session *session, const char *statement);
bool shell_script_add(shell_script *script, const char *text);
/* Runs the whole statements, up to the first that fails; with `to_the_end`, also one that lacks a semicolon.
 */
bool shell_script_run(shell_session *session, shell_script *script, bool to_the_end);
bool shell_run_file(shell_session *session, FILE *file, const char *origin);

bool shell_print_table(const shell_session *session, const gravel_result *result);
/* Draws the last result or the schema, to a file or, if `path` is NULL, to standard output. */
bool shell_draw(shell_session *session, bool of_schema, const char *path);
bool shell_interact(shell_session *session);
/* Runs inside the current folder. */
bool shell_demo(shell_session *session);
