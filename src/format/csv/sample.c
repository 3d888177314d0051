/* Trying a dialect on the sample. */
#include "format/csv/sample.h"

gv_status gv_csv_sample_scan(gv_csv_sample *self, const gv_csv_dialect *dialect) {
    gv_window *window = &self->window;
    GV_TRY(gv_csv_scan(self->context->memory, dialect, window->text, window->size, gv_window_at_end(window),
                       &self->index));
    self->row_count = 0;
    for (uint32_t line = 0; line < self->index.line_count && self->row_count < GV_CSV_SAMPLE_ROWS; line++) {
        bool is_comment = dialect->comment && gv_csv_sample_field(self, line, 0).text[0] == dialect->comment;
        if (!is_comment &&
            (gv_csv_sample_width(self, line) > 1 || gv_csv_sample_field(self, line, 0).length > 0)) {
            self->rows[self->row_count++] = line;
        }
    }
    return GV_OK;
}

gv_status gv_csv_sample_measure(gv_csv_sample *self, const gv_csv_dialect *dialect, gv_csv_fit *result) {
    GV_TRY(gv_csv_sample_scan(self, dialect));
    *result = (gv_csv_fit){.rows = self->row_count};
    uint32_t widths[GV_CSV_SAMPLE_ROWS];
    for (uint32_t i = 0; i < self->row_count; i++) {
        widths[i] = gv_csv_sample_width(self, self->rows[i]);
        uint32_t alike = 0;
        for (uint32_t j = 0; j <= i; j++) {
            alike += widths[j] == widths[i];
        }
        if (alike > result->regular_rows || (alike == result->regular_rows && result->width == 1)) {
            result->regular_rows = alike;
            result->width = widths[i];
        }
    }
    result->splits_first_row = self->row_count > 0 && widths[0] > 1;
    for (uint32_t line = 0; line < self->index.line_count && self->index.has_bad_quotes; line++) {
        bool is_comment = dialect->comment && gv_csv_sample_field(self, line, 0).text[0] == dialect->comment;
        for (uint32_t i = 0; i < gv_csv_sample_width(self, line) && !is_comment; i++) {
            gv_csv_field field = gv_csv_sample_field(self, line, i);
            result->bad_quotes += !gv_csv_quotes_are_sound(dialect, field.text, field.length);
        }
    }
    return GV_OK;
}
