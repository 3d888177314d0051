/* What quotes say. They make a cell text, so the writer quotes whatever would read as something else. They
 * say nothing where a program put them on every field, or where the separator forced them, as in "1,234.5".
 *
 * So that an export is taken for neither, the writer quotes no field needlessly, except the name of a column
 * that may hold nothing but text like "1,234.5". Under a quoted name, forced quotes count too. */
#pragma once

#include "format/csv/dialect.h"
#include "format/text/spelling.h"

static inline bool gv_csv_has_separating_comma(const gv_csv_dialect *dialect, const char *text,
                                               size_t length) {
    return dialect->delimiter == ',' && memchr(text, ',', length);
}

/* Whether the text spells a number or a date that cannot go without quotes. */
bool gv_csv_forces_quotes(const gv_csv_dialect *dialect, const char *text, size_t length);
bool gv_csv_looks_typed(const char *text, size_t length);
/* With no separator in the header, one in a value could be taken for the file's. */
bool gv_csv_suggests_separator(const char *text, size_t length);

/* Whether text that holds no separator, quote or line end still needs quotes. GV_PADDING bytes past it are
 * readable. */
GV_INLINE bool gv_csv_could_be_misread(const gv_csv_dialect *dialect, const char *text, size_t length) {
    enum {
        TEXT,
        VALUE,
        MONTH,
        SKIPPED /* As a space, a comment, a code fence or a byte order mark is. */
    };
    static const uint8_t starts[UINT8_MAX + 1] = {
        ['0' ... '9'] = VALUE, ['-'] = VALUE,   [0xe2] = VALUE,  ['.'] = VALUE,    ['t'] = VALUE,
        ['T'] = VALUE,         ['f'] = VALUE,   ['F'] = VALUE,   ['n'] = VALUE,    ['N'] = VALUE,
        ['i'] = VALUE,         ['I'] = VALUE,   ['j'] = MONTH,   ['J'] = MONTH,    ['m'] = MONTH,
        ['M'] = MONTH,         ['a'] = MONTH,   ['A'] = MONTH,   ['s'] = MONTH,    ['S'] = MONTH,
        ['o'] = MONTH,         ['O'] = MONTH,   ['d'] = MONTH,   ['D'] = MONTH,    [' '] = SKIPPED,
        ['#'] = SKIPPED,       ['%'] = SKIPPED, ['`'] = SKIPPED, [0xef] = SKIPPED, [0x1a] = SKIPPED};
    const gv_string *null_text = dialect->null_text_count > 0 ? dialect->null_texts : NULL;
    if (length == 0 || text[length - 1] == ' ' ||
        (dialect->width == 1 && gv_csv_suggests_separator(text, length)) ||
        (null_text && length == null_text->length && memcmp(text, gv_string_data(null_text), length) == 0)) {
        return true;
    }
    uint8_t start = starts[(uint8_t)text[0]];
    bool may_be_typed = (start == VALUE) | ((start == MONTH) & gv_may_follow_month(text));
    return start == SKIPPED || (may_be_typed && gv_csv_looks_typed(text, length));
}
