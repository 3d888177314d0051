/* From a field as it is written to the text that it stands for. */
#include <time.h>

#include "format/csv/dialect.h"

enum {

    TM_FIRST_YEAR = 1900
};

static bool is_escape_at(const gv_csv_dialect *dialect, const char *text, const char *end) {
    return end - text >= 2 &&
           (text[0] == dialect->quote || (dialect->escape && text[0] == dialect->escape)) &&
           (text[1] == dialect->quote || text[1] == text[0]);
}

/* Trims a field that has quotes, and says whether it has. */
static bool find_quotes(const gv_csv_dialect *dialect, gv_csv_cell *field) {
    for (; dialect->skips_spaces && field->length > 0 && field->text[0] == ' '; field->length--) {
        field->text++;
    }
    if (field->length == 0 || !dialect->quote || field->text[0] != dialect->quote) {
        return false;
    }
    gv_csv_trim(field);
    return true;
}

bool gv_csv_quotes_are_sound(const gv_csv_dialect *dialect, const char *field, size_t length) {
    gv_csv_cell cell = {field, length};
    if (!find_quotes(dialect, &cell)) {
        return true;
    }
    const char *end = cell.text + cell.length;
    for (const char *next = cell.text + 1; next < end; next++) {
        if (is_escape_at(dialect, next, end)) {
            next++;
        } else if (*next == dialect->quote) {
            return next + 1 == end;
        }
    }
    return false;
}

static gv_status unescape(const gv_csv_dialect *dialect, gv_arena *arena, gv_csv_cell *cell) {
    if (!memchr(cell->text, dialect->quote, cell->length) &&
        !(dialect->escape && memchr(cell->text, dialect->escape, cell->length))) {
        return GV_OK;
    }
    char *plain = gv_arena_allocate(arena, cell->length);
    GV_NEED(plain);
    const char *end = cell->text + cell->length;
    size_t length = 0;
    for (const char *next = cell->text; next < end; next++) {
        next += is_escape_at(dialect, next, end);
        plain[length++] = *next;
    }
    cell->text = plain;
    cell->length = length;
    return GV_OK;
}

static bool is_null_text(const gv_csv_dialect *dialect, const gv_csv_cell *cell) {
    if (!dialect->null_texts) {
        return cell->length == 0 && !cell->is_quoted;
    }
    if (cell->is_quoted && !dialect->quotes_all) {
        return false;
    }
    gv_string text = gv_string_view(cell->text, cell->length);
    for (uint32_t i = 0; i < dialect->null_text_count; i++) {
        if (gv_string_equal(&text, &dialect->null_texts[i])) {
            return true;
        }
    }
    return false;
}

gv_status gv_csv_read_cell(const gv_csv_dialect *dialect, gv_arena *arena, const char *field, size_t length,
                           gv_csv_cell *cell) {
    *cell = (gv_csv_cell){field, length};
    if (find_quotes(dialect, cell)) {
        *cell = (gv_csv_cell){cell->text + 1, GV_MAX(cell->length, 2) - 2, .is_quoted = true};
        GV_TRY(unescape(dialect, arena, cell));
    } else if (dialect->trims) {
        gv_csv_trim(cell);
    }
    cell->is_null = is_null_text(dialect, cell);
    return GV_OK;
}

static const char *standard_date(gv_arena *arena, const struct tm *time, bool has_time) {
    return gv_arena_printf(arena, has_time ? "%04d-%02d-%02dT%02d:%02d:%02d" : "%04d-%02d-%02d",
                           time->tm_year + TM_FIRST_YEAR, time->tm_mon + 1, time->tm_mday, time->tm_hour,
                           time->tm_min, time->tm_sec);
}

gv_status gv_csv_standardize(const gv_csv_dialect *dialect, gv_arena *arena, gv_csv_cell *cell) {
    gv_csv_trim(cell);
    cell->is_null = cell->is_null || cell->length == 0;
    if (cell->is_null || cell->length > GV_LONGEST_SPELLING || !gv_csv_has_date_formats(dialect)) {
        return GV_OK;
    }
    char *text = gv_arena_text(arena, cell->text, cell->length);
    GV_NEED(text);
    for (size_t i = 0; i < GV_COUNT_OF(dialect->date_formats); i++) {
        struct tm time = {.tm_mday = 1};
        if (dialect->date_formats[i] &&
            strptime(text, dialect->date_formats[i], &time) == text + cell->length) {
            GV_NEED(cell->text =
                        standard_date(arena, &time, i > 0 || time.tm_hour || time.tm_min || time.tm_sec));
            cell->length = strlen(cell->text);
            return GV_OK;
        }
    }
    return GV_OK;
}

gv_guess gv_csv_respell(const gv_csv_dialect *dialect, gv_guess way, gv_respelled *room, gv_csv_cell *cell) {
    gv_guess guess = gv_guess_text(cell->text, cell->length);
    if (guess != GV_GUESS_TEXT && !(guess & GV_GUESS_EITHER_WAY)) {
        return guess;
    }
    gv_guess local = gv_respell(cell->text, cell->length, way, room);
    if (!local) {
        return guess;
    }
    cell->text = room->text;
    cell->length = room->length;
    local |= local & GV_GUESS_LIKELY && (dialect->delimiter == ';' || dialect->delimiter == '\t')
                 ? GV_GUESS_SURE
                 : 0;
    /* A date that the given formats do not match is not read in some other. */
    local |= local & GV_GUESS_CALENDAR && gv_csv_has_date_formats(dialect) ? GV_GUESS_TEXT : 0;
    return local & ~GV_GUESS_NOTHING;
}
