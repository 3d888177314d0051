/* `gravel convert`: any source of a graph, written as an archive. */
#pragma once

#include "session.h"

/* Takes the arguments from the word `convert` on, and returns the exit status. */
int shell_convert(int count, char **arguments, shell_extender extend);

typedef struct shell_conversion {
    const char *source;
    const char *nodes;       /* A file of them, beside an edge list; or NULL. */
    const char *read_with;   /* Options in Cypher, without their parentheses. */
    const char *const *ends; /* Each is TYPE=FROM,TO. Ended by NULL. */
    shell_session session;
} shell_conversion;

/* Runs a statement whose `$location` is that text. Its warnings are printed. `result` may be NULL. */
gravel_error *shell_execute_on(shell_session *session, const char *location, gravel_result **result,
                               const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Loads an edge list, or a folder of tables, into the empty database of the conversion's session. */
gravel_error *shell_load_tables(shell_conversion *conversion);

/* An error with a formatted message. */
gravel_error *shell_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
