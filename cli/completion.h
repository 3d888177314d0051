/* Completing a word from Cypher's keywords and the database's own names. */
#pragma once

#include "gravel.h"

/* The words that start with `prefix`, sorted and distinct. All zeros, but for the prefix, is a start. */
typedef struct shell_completions {
    const char *prefix;
    size_t prefix_length;
    char **words;
    size_t count;
} shell_completions;

/* `before` is the character before the prefix, which tells a label from a property. */
void shell_complete(gravel_connection *connection, char before, shell_completions *completions);
void shell_completions_free(shell_completions *completions);
