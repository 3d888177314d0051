/* The rarer tests of whether text needs quotes. */
#include "format/csv/quoting.h"

#include <ctype.h>

#include "value/text.h"

bool gv_csv_forces_quotes(const gv_csv_dialect *dialect, const char *text, size_t length) {
    gv_respelled standard;
    gv_text_strip(&text, &length);
    return gv_csv_has_separating_comma(dialect, text, length) && gv_respell(text, length, 0, &standard);
}

bool gv_csv_looks_typed(const char *text, size_t length) {
    gv_respelled standard;
    bool is_word = (unsigned)((text[0] | ' ') - 'a') <= 'z' - 'a' && !gv_may_follow_month(text);
    return gv_guess_text(text, length) != GV_GUESS_TEXT ||
           (!is_word && (gv_respell(text, length, 0, &standard) & GV_GUESS_LOCAL));
}

bool gv_csv_suggests_separator(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (text[i] == ' ' ? isdigit((unsigned char)text[i - (i > 0)])
                           : strchr(GV_CSV_SEPARATORS, text[i]) != NULL) {
            return true;
        }
    }
    return false;
}
