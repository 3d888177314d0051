/* Identifiers, versions and lists can look like these spellings: 192.168.100.200, 123 456 789, 13.1.2024 or
 * 100,200,300. Such a value is never sure, so it is read only in a column where another one is. */
#include "format/text/spelling.h"

#include <ctype.h>
#include <strings.h>

#include "value/temporal/calendar.h"
#include "value/temporal/scanner.h"
#include "value/text.h"

#define MINUS_SIGN "\u2212"

enum {
    GROUP_DIGITS = 3,
    YEAR_DIGITS = 4,
    SHORT_NAME = 3,
    HALF_DAY = 12,
    FIRST_LIKELY_YEAR = 1800,
    LAST_LIKELY_YEAR = 2199
};

GV_INLINE void put(gv_respelled *into, const char *text, size_t length) {
    memcpy(into->text + into->length, text, length);
    into->length += length;
}

/* Writes the byte either way, and keeps it only if it is wanted. */
GV_INLINE void put_if(gv_respelled *into, char byte, bool is_wanted) {
    into->text[into->length] = byte;
    into->length += is_wanted;
}

GV_INLINE size_t copy_digits(gv_scanner *text, gv_respelled *into) {
    size_t count = 0;
    for (char *room = into->text + into->length; (unsigned)(gv_scanner_peek(text) - '0') <= 9; count++) {
        room[count] = *text->next++;
    }
    into->length += count;
    return count;
}

GV_INLINE bool accept_word(gv_scanner *text, const char *word, size_t length) {
    bool found = length <= (size_t)(text->end - text->next) && (*text->next | ' ') == (*word | ' ') &&
                 strncasecmp(text->next, word, length) == 0;
    text->next += found ? length : 0;
    return found;
}

/* Also the no-break and the narrow no-break space. */
static bool accept_space(gv_scanner *text) {
    return gv_scanner_accept(text, ' ') || (gv_scanner_peek(text) & 0x80 && (accept_word(text, "\u00a0", 2) ||
                                                                             accept_word(text, "\u202f", 3)));
}

static bool accept_group_mark(gv_scanner *text, char point) {
    return gv_scanner_accept(text, point == '.' ? ',' : '.') || gv_scanner_accept(text, '\'') ||
           accept_space(text) || accept_word(text, "\u2019", 3);
}

typedef struct number {
    size_t leading_digits;
    size_t later_groups;
    char group_mark;
    bool has_fraction;
} number;

static bool read_number(gv_scanner text, char point, number *found, gv_respelled *into) {
    into->length = 0;
    put_if(into, '-', gv_scanner_accept(&text, '-') || accept_word(&text, MINUS_SIGN, strlen(MINUS_SIGN)));
    bool starts_with_zero = gv_scanner_peek(&text) == '0';
    *found = (number){.leading_digits = copy_digits(&text, into)};
    found->group_mark = gv_scanner_peek(&text);
    for (; gv_scanner_peek(&text) == found->group_mark && accept_group_mark(&text, point);
         found->later_groups++) {
        if (starts_with_zero || found->leading_digits > GROUP_DIGITS ||
            copy_digits(&text, into) != GROUP_DIGITS) {
            return false;
        }
    }
    found->has_fraction = gv_scanner_accept(&text, point);
    put_if(into, '.', found->has_fraction);
    if (found->leading_digits == 0 || (found->has_fraction && copy_digits(&text, into) == 0)) {
        return false;
    }
    if (found->later_groups == 0 && found->has_fraction && accept_word(&text, "e", 1)) {
        put(into, gv_scanner_sign(&text) < 0 ? "e-" : "e+", 2);
        return copy_digits(&text, into) > 0 && gv_scanner_done(&text);
    }
    return gv_scanner_done(&text);
}

static gv_guess evidence_of(const number *found, char point) {
    gv_guess way = point == '.' ? GV_GUESS_FIRST_WAY : GV_GUESS_SECOND_WAY;
    if (found->later_groups == 0) {
        return way | (point == '.' ? GV_GUESS_SURE : GV_GUESS_LOCAL | GV_GUESS_LIKELY);
    }
    bool is_uneven = found->group_mark == ',' && found->leading_digits < GROUP_DIGITS;
    return way | GV_GUESS_LOCAL | (found->has_fraction || is_uneven ? GV_GUESS_SURE : 0);
}

/* The evidence, which is not 0 if the text is a number. */
static gv_guess respell_number(gv_scanner text, gv_guess way, gv_respelled *standard) {
    number first;
    number second;
    gv_respelled other;
    bool has_first = read_number(text, '.', &first, standard);
    bool has_second = read_number(text, ',', &second, &other);
    if (has_second && (!has_first || (way & GV_GUESS_SECOND_WAY))) {
        standard->length = 0;
        put(standard, other.text, other.length);
    }
    if (has_first && has_second) {
        return GV_GUESS_NOTHING | (first.later_groups > 0 ? GV_GUESS_LOCAL : 0) |
               (first.has_fraction || second.has_fraction ? GV_GUESS_EITHER_WAY : 0);
    }
    return has_first ? evidence_of(&first, '.') : has_second ? evidence_of(&second, ',') : 0;
}

/* A number or a month's name in a date. */
typedef struct item {
    int64_t value;
    size_t digits; /* 0 for a name. */
    char mark;     /* What follows it. */
} item;

static bool read_month_name(gv_scanner *text, int64_t *month) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    size_t length = 0;
    while (text->next + length != text->end && isalpha((unsigned char)text->next[length])) {
        length++;
    }
    for (*month = 1; *month <= GV_MONTHS_PER_YEAR && length >= SHORT_NAME; ++*month) {
        if (accept_word(text, names[*month - 1], length)) {
            return true;
        }
    }
    return false;
}

static bool read_items(gv_scanner *text, item items[3]) {
    for (item *next = items; next != items + 3; next++) {
        next->digits = gv_scanner_digits_ahead(text);
        if (!(next->digits > 0 ? gv_scanner_short_number(text, YEAR_DIGITS, &next->value)
                               : read_month_name(text, &next->value))) {
            return false;
        }
        next->mark = gv_scanner_peek(text);
        if (next == items + 2) {
            break;
        }
        if (next->mark != '/' && next->mark != '.' && next->mark != '-' && next->mark != ',' &&
            next->mark != ' ') {
            return false;
        }
        text->next++;
        if (items[0].digits == 0 || next->mark == '.' || (next > items && next->digits == 0)) {
            gv_scanner_accept(text, ' ');
        }
    }
    return true;
}

typedef struct date {
    item year;
    item month;
    item day;
} date;

/* Says which item is which, and gives the evidence; 0 if they are no date. */
static gv_guess order_items(const item items[3], gv_guess way, date *found) {
    bool has_name = items[0].digits == 0 || items[1].digits == 0;
    if (!has_name && (items[0].mark != items[1].mark || items[0].mark == ' ' || items[0].mark == ',')) {
        return 0;
    }
    if (items[0].digits == YEAR_DIGITS) {
        *found = (date){items[0], items[1], items[2]};
        return GV_GUESS_LOCAL;
    }
    gv_guess evidence = has_name || items[0].value == items[1].value ? 0
                        : items[0].value > GV_MONTHS_PER_YEAR        ? GV_GUESS_SECOND_WAY
                        : items[1].value > GV_MONTHS_PER_YEAR        ? GV_GUESS_FIRST_WAY
                                                                     : GV_GUESS_EITHER_WAY;
    bool is_day_first =
        items[1].digits == 0 || ((evidence == GV_GUESS_EITHER_WAY ? way : evidence) & GV_GUESS_SECOND_WAY);
    *found = (date){items[2], items[is_day_first], items[!is_day_first]};
    return evidence | GV_GUESS_LOCAL;
}

static void put_number(gv_respelled *into, int64_t value, size_t digits, char after) {
    for (size_t i = digits; i-- > 0; value /= 10) {
        into->text[into->length + i] = (char)('0' + value % 10);
    }
    into->length += digits;
    put_if(into, after, after != '\0');
}

/* Any zone is left for the standard parser. */
static bool respell_time(gv_scanner text, gv_respelled *standard) {
    int64_t hour = 0;
    gv_scanner_accept(&text, ',');
    if (!(gv_scanner_accept(&text, ' ') || gv_scanner_accept(&text, 'T')) ||
        !gv_scanner_short_number(&text, 2, &hour) || gv_scanner_peek(&text) != ':') {
        return false;
    }
    const char *minutes = text.next;
    while (gv_scanner_accept(&text, ':') || gv_scanner_accept(&text, '.')) {
        text.next += gv_scanner_digits_ahead(&text);
    }
    size_t length = (size_t)(text.next - minutes);
    accept_space(&text);
    bool is_late = accept_word(&text, "pm", 2);
    if (is_late || accept_word(&text, "am", 2)) {
        if (hour < 1 || hour > HALF_DAY) {
            return false;
        }
        hour = hour % HALF_DAY + (is_late ? HALF_DAY : 0);
    }
    put(standard, "T", 1);
    put_number(standard, hour, 2, '\0');
    put(standard, minutes, length);
    put(standard, text.next, (size_t)(text.end - text.next));
    return true;
}

/* A year of two digits lacks its century, so such a date is recognised but stays text. */
static gv_guess respell_date(gv_scanner text, gv_guess way, gv_respelled *standard) {
    item items[3];
    date found;
    gv_guess evidence = read_items(&text, items) ? order_items(items, way, &found) : 0;
    if (!evidence || found.day.digits - 1 >= 2 || found.month.digits > 2 ||
        (found.year.digits != YEAR_DIGITS && found.year.digits != 2)) {
        return 0;
    }
    standard->length = 0;
    put_number(standard, found.year.value, YEAR_DIGITS, '-');
    put_number(standard, found.month.value, 2, '-');
    put_number(standard, found.day.value, 2, '\0');
    bool has_time = !gv_scanner_done(&text);
    if (has_time && !respell_time(text, standard)) {
        return 0;
    }
    bool may_be_version = items[0].mark == '.' && !has_time && found.month.digits > 0 &&
                          (items[0].digits != 2 || items[1].digits != 2);
    if (found.year.digits == 2) {
        return may_be_version ? 0 : evidence | GV_GUESS_TEXT;
    }
    bool is_likely = found.year.value >= FIRST_LIKELY_YEAR && found.year.value <= LAST_LIKELY_YEAR;
    return evidence | (is_likely && !may_be_version ? GV_GUESS_SURE : 0);
}

gv_guess gv_respell(const char *text, size_t length, gv_guess way, gv_respelled *standard) {
    if (length == 0 || length > GV_LONGEST_SPELLING) {
        return 0;
    }
    gv_scanner whole = {text, text + length};
    gv_guess evidence = respell_number(whole, way, standard);
    evidence |= evidence && *text == MINUS_SIGN[0] ? GV_GUESS_LOCAL | GV_GUESS_SURE : 0;
    bool is_number = evidence != 0;
    evidence = is_number ? evidence : respell_date(whole, way, standard);
    if (!evidence) {
        return 0;
    }
    memset(standard->text + standard->length, 0, GV_PADDING);
    gv_guess kind = gv_guess_text(standard->text, standard->length) & ~GV_GUESS_SPELLING;
    return is_number || kind != GV_GUESS_TEXT ? evidence | kind : 0;
}

/* The strptime format of a date, whose first three items are in the given order. */
static void describe_date(gv_buffer *advice, gv_scanner text, const char *order) {
    const char letters[] = {order[0], order[1], order[2], (text.end[-1] | ' ') == 'm' ? 'I' : 'H',
                            'M',      'S',      '\0'};
    for (const char *letter = letters; !gv_scanner_done(&text);) {
        const char *start = text.next;
        size_t digits = gv_scanner_digits_ahead(&text);
        int64_t month;
        if (digits > 0 && *letter) {
            gv_buffer_printf(advice, "%%%c", *letter == 'Y' && digits == 2 ? 'y' : *letter);
            text.next += digits;
            letter++;
        } else if (*letter == 'm' && read_month_name(&text, &month)) {
            gv_buffer_append_text(advice, "%b");
            letter++;
        } else if (accept_word(&text, "am", 2) || accept_word(&text, "pm", 2)) {
            gv_buffer_append_text(advice, "%p");
        } else {
            gv_buffer_append(advice, start, 1);
            text.next++;
        }
    }
}

static void advise_on_date(gv_buffer *advice, gv_scanner whole) {
    item items[3] = {0};
    date found;
    gv_scanner rest = whole;
    gv_guess evidence = read_items(&rest, items) ? order_items(items, GV_GUESS_SECOND_WAY, &found) : 0;
    bool is_month_first = items[0].digits == 0 || (evidence & GV_GUESS_FIRST_WAY);
    gv_buffer_printf(advice, "If it is a date, set %s_format='",
                     gv_scanner_done(&rest) ? "date" : "timestamp");
    describe_date(advice, whole, items[0].digits == YEAR_DIGITS ? "Ymd" : is_month_first ? "mdY" : "dmY");
    if (evidence & GV_GUESS_EITHER_WAY) {
        gv_buffer_append_text(advice, "' if the day comes first, or '");
        describe_date(advice, whole, "mdY");
    }
    gv_buffer_append_text(advice, evidence & GV_GUESS_EITHER_WAY ? "' if the month does" : "'");
}

void gv_spelling_advise(gv_buffer *advice, const char *text, size_t length) {
    gv_scanner whole = {text, text + length};
    gv_respelled first;
    gv_respelled second;
    gv_guess evidence = respell_number(whole, GV_GUESS_FIRST_WAY, &first);
    if (!evidence) {
        advise_on_date(advice, whole);
        return;
    }
    gv_buffer_printf(advice, "If it is the number %.*s, set decimal_separator='%c'", (int)first.length,
                     first.text, evidence & GV_GUESS_SECOND_WAY ? ',' : '.');
    if (respell_number(whole, GV_GUESS_SECOND_WAY, &second) & GV_GUESS_EITHER_WAY) {
        gv_buffer_printf(advice, "; if it is %.*s, set decimal_separator=','", (int)second.length,
                         second.text);
    }
}
