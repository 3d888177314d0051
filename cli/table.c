/* A result as a table of aligned text. No cell is cut, and control characters are shown, not obeyed. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "session.h"

typedef struct table {
    const gravel_result *result;
    gravel_arena *arena;
    size_t column_count;
    size_t *widths;
} table;

/* Writes the text to `file`, unless that is NULL, and returns the columns that it takes on a terminal. */
static size_t show(const char *text, size_t length, FILE *file) {
    size_t plain = 0;
    while (plain < length && text[plain] >= ' ' && text[plain] <= '~') {
        plain++;
    }
    if (file) {
        fwrite(text, 1, plain, file);
    }
    size_t width = plain;
    for (size_t at = plain, size; at < length; at += size) {
        uint8_t byte = (uint8_t)text[at];
        wchar_t character = byte;
        size = byte < 0x80 ? 1 : mbrtowc(&character, text + at, length - at, &(mbstate_t){0});
        int columns = size <= length - at ? wcwidth(character) : -1;
        size = size <= length - at ? size : 1;
        char escape[sizeof "\\U0010FFFF"];
        const char *shown = text + at;
        size_t shown_size = size;
        if (columns < 0 || character == 0) {
            const char *format = character > 0xFFFF ? "\\U%08X" : "\\u%04X";
            shown = byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : byte == '\r' ? "\\r" : escape;
            snprintf(escape, sizeof escape, format, (unsigned)character);
            shown_size = strlen(shown);
            columns = (int)shown_size;
        }
        if (file) {
            fwrite(shown, 1, shown_size, file);
        }
        width += (size_t)columns;
    }
    return width;
}

static void print_spaces(size_t count) {
    while (count-- > 0) {
        putchar_unlocked(' ');
    }
}

static void print_cell(const table *self, size_t column, const char *text, size_t length, bool to_the_right) {
    size_t padding = self->widths[column] - show(text, length, NULL);
    fputs("│ ", stdout);
    print_spaces(to_the_right ? padding : 0);
    show(text, length, stdout);
    print_spaces(to_the_right ? 0 : padding);
    fputs(column + 1 == self->column_count ? " │\n" : " ", stdout);
}

static void print_rule(const table *self, const char *left, const char *middle, const char *right) {
    for (size_t column = 0; column < self->column_count; column++) {
        fputs(column == 0 ? left : middle, stdout);
        for (size_t i = 0; i < self->widths[column] + 2; i++) {
            fputs("─", stdout);
        }
    }
    puts(right);
}

/* Prints the rows, or else widens the columns to hold them. */
static bool visit_rows(const table *self, uint64_t row_count, bool print) {
    for (uint64_t row = 0; row < row_count; row++) {
        gravel_arena_reset(self->arena);
        for (size_t column = 0; column < self->column_count; column++) {
            gravel_value value = gravel_result_value(self->result, row, column);
            gravel_kind kind = gravel_value_kind(&value);
            size_t length;
            const char *text = gravel_value_format(self->arena, &value, &length);
            if (!text) {
                return false;
            }
            if (print) {
                print_cell(self, column, text, length, kind >= GRAVEL_INTEGER && kind <= GRAVEL_DECIMAL);
            } else {
                size_t width = show(text, length, NULL);
                self->widths[column] = width > self->widths[column] ? width : self->widths[column];
            }
        }
    }
    return true;
}

static bool print_table(const table *self, uint64_t row_count) {
    for (size_t column = 0; column < self->column_count; column++) {
        const char *name = gravel_result_column_name(self->result, column);
        self->widths[column] = show(name, strlen(name), NULL);
    }
    if (!visit_rows(self, row_count, false)) {
        return false;
    }
    print_rule(self, "┌", "┬", "┐");
    for (size_t column = 0; column < self->column_count; column++) {
        const char *name = gravel_result_column_name(self->result, column);
        print_cell(self, column, name, strlen(name), false);
    }
    print_rule(self, "├", "┼", "┤");
    bool printed = visit_rows(self, row_count, true);
    print_rule(self, "└", "┴", "┘");
    return printed;
}

bool shell_print_table(const shell_session *session, const gravel_result *result) {
    uint64_t row_count = gravel_result_row_count(result);
    uint64_t shown =
        session->row_limit > 0 && session->row_limit < row_count ? session->row_limit : row_count;
    size_t column_count = gravel_result_column_count(result);
    table self = {result, gravel_arena_create(session->database), column_count,
                  calloc(column_count, sizeof(size_t))};
    bool printed = self.arena && self.widths && print_table(&self, shown);
    if (!printed) {
        fputs("gravel: out of memory while showing the result\n", stderr);
    } else if (shown < row_count) {
        printf("%" PRIu64 " more rows are not shown. `.rows 0` shows all.\n", row_count - shown);
    }
    gravel_arena_free(self.arena);
    free(self.widths);
    return printed;
}
