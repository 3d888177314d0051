/* Nearness of names: edits, with a swap of neighbours as one, ignoring case. */
#include "base/suggest.h"

#include <ctype.h>

enum {
    LONGEST_NAME = 128,
    LETTERS_PER_EDIT = 3
};

static bool same_letter(char first, char second) {
    return tolower((uint8_t)first) == tolower((uint8_t)second);
}

static size_t edit_distance(const char *from, size_t from_length, const char *to, size_t to_length) {
    size_t rows[3][LONGEST_NAME + 1];
    for (size_t j = 0; j <= to_length; j++) {
        rows[0][j] = j;
    }
    for (size_t i = 1; i <= from_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= to_length; j++) {
            size_t replaced = above[j - 1] + !same_letter(from[i - 1], to[j - 1]);
            size_t inserted_or_deleted = GV_MIN(above[j], row[j - 1]) + 1;
            row[j] = GV_MIN(replaced, inserted_or_deleted);
            if (i > 1 && j > 1 && same_letter(from[i - 1], to[j - 2]) &&
                same_letter(from[i - 2], to[j - 1])) {
                row[j] = GV_MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
            }
        }
    }
    return rows[from_length % 3][to_length];
}

void gv_suggestion_offer(gv_suggestion *suggestion, const char *candidate) {
    size_t wanted_length = strlen(suggestion->wanted);
    size_t length = strlen(candidate);
    if (wanted_length > LONGEST_NAME || length > LONGEST_NAME) {
        return;
    }
    size_t distance = edit_distance(suggestion->wanted, wanted_length, candidate, length);
    bool close = distance <= (GV_MAX(wanted_length, length) + 1) / LETTERS_PER_EDIT;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
