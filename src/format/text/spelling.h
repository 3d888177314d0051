/* Numbers and dates as countries and spreadsheets spell them: 1.234,5, 1,234.5, 31/01/2024, Jan 31, 2024.
 * One value may be readable in two ways, so each only gives evidence, and its column decides. */
#pragma once

#include "base/buffer.h"
#include "format/text/guess.h"

enum {
    GV_LONGEST_SPELLING = 64
};

typedef struct gv_respelled {
    size_t length;
    char text[2 * GV_LONGEST_SPELLING + GV_PADDING];
} gv_respelled;

/* What the text looks like, in the standard spelling or a local one, and its standard spelling; 0 if it is
 * no number or date. Text that has two readings is given the second if `way` has GV_GUESS_SECOND_WAY. */
gv_guess gv_respell(const char *text, size_t length, gv_guess way, gv_respelled *standard);

/* False if text that starts with a letter is surely no date, for want of a digit after the month's name.
 * Twelve bytes are readable. */
GV_INLINE bool gv_may_follow_month(const char *text) {
    return gv_word_non_digits(gv_digit_word(text + strlen("May "))) != GV_EVERY_BYTE(0x80);
}

/* For text that gv_respell recognises: a sentence that names the option which says how to read it. */
void gv_spelling_advise(gv_buffer *advice, const char *text, size_t length);
