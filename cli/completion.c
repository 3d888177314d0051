/* Names are asked of the database at each completion, so they are never stale. A failure only offers fewer.
 */
#include "completion.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char KEYWORDS[] = "ALL ALTER AND AS ASC BACKUP BEGIN BY CALL CASE CHECKPOINT COMMIT CONSTRAINT "
                               "CONSTRAINTS CONTAINS COPY CREATE "
                               "DATABASE DELETE DESC DETACH DISTINCT DROP ELSE END ENDS EXISTS EXPLAIN "
                               "EXPORT FOREACH FROM FUNCTIONS IMPORT IN "
                               "INDEX INDEXES IS KEY LIMIT LOAD MATCH MERGE MOUNT NODE NOT NULL ON OPTIONAL "
                               "OR ORDER PRIMARY PROCEDURES PROFILE "
                               "REL REMOVE RETURN ROLLBACK SET SHORTEST SHOW SKIP STARTS TABLE TABLES THEN "
                               "TO TRANSACTION UNION UNMOUNT UNWIND "
                               "WHEN WHERE WITH XOR YIELD ";

static void offer(shell_completions *completions, const char *word, size_t length) {
    if (length < completions->prefix_length ||
        strncasecmp(word, completions->prefix, completions->prefix_length) != 0) {
        return;
    }
    char **words = reallocarray(completions->words, completions->count + 1, sizeof *words);
    if (words) {
        completions->words = words;
        words[completions->count] = strndup(word, length);
        completions->count += words[completions->count] != NULL;
    }
}

static void offer_first_column(gravel_connection *connection, const char *query,
                               shell_completions *completions) {
    gravel_result *result = NULL;
    gravel_error_free(gravel_execute(connection, query, NULL, &result));
    for (uint64_t row = 0; result && row < gravel_result_row_count(result); row++) {
        gravel_value value = gravel_result_value(result, row, 0);
        size_t length;
        const char *word = gravel_value_data(&value, &length);
        if (word) {
            offer(completions, word, length);
        }
    }
    gravel_result_free(result);
}

static int compare_words(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static void sort_distinct(shell_completions *completions) {
    char **words = completions->words;
    qsort(words, completions->count, sizeof *words, compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < completions->count; i++) {
        if (strcmp(words[i], words[kept - 1]) == 0) {
            free(words[i]);
        } else {
            words[kept++] = words[i];
        }
    }
    completions->count = kept;
}

void shell_complete(gravel_connection *connection, char before, shell_completions *completions) {
    offer_first_column(connection, before == '.' ? "CALL db.propertyKeys()" : "SHOW TABLES", completions);
    if (before == ':' || before == '|') {
        offer_first_column(connection, "CALL db.labels()", completions);
    } else if (before != '.') {
        offer_first_column(connection, "SHOW FUNCTIONS", completions);
        offer_first_column(connection, "SHOW PROCEDURES", completions);
        for (const char *word = KEYWORDS; *word; word = strchr(word, ' ') + 1) {
            offer(completions, word, strcspn(word, " "));
        }
    }
    if (completions->count > 0) {
        sort_distinct(completions);
    }
}

void shell_completions_free(shell_completions *completions) {
    for (size_t i = 0; i < completions->count; i++) {
        free(completions->words[i]);
    }
    free(completions->words);
}
