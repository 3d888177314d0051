/* What differs between the formats that are written, and what their code shares. */
#pragma once

#include "archive/write/blueprint.h"
#include "format/names.h"

typedef struct gv_style {
    gv_status (*draw)(gv_blueprint *blueprint, gv_context *context);
    gv_status (*describe)(const gv_blueprint *blueprint, gv_context *context, gv_target *target);
} gv_style;

extern const gv_style gv_lossless_style;
extern const gv_style gv_graphar_style;
extern const gv_style gv_csr_style; /* graph-std and icebug. */

/* The name of the unlabelled nodes' table, in a format whose tables all have one. */
#define GV_UNLABELLED_NAME "Unlabelled"

/* A NULL `warning` is an allocation that was refused. */
gv_status gv_blueprint_warn(gv_blueprint *blueprint, const char *warning);
/* For something that the format cannot hold: an error, or under `converts` a warning. `remedy` completes "it
 * is". Either may be an allocation that was refused. */
gv_status gv_blueprint_convert(gv_blueprint *blueprint, gv_context *context, const char *subject,
                               const char *remedy);
/* An error that no option lifts. */
gv_status gv_blueprint_refuse(const gv_blueprint *blueprint, gv_context *context, const char *subject);
/* Warns of the indexes, constraints and defaults, which only the lossless format keeps. */
gv_status gv_blueprint_warn_of_rules(gv_blueprint *blueprint);
/* Gives the unlabelled nodes' table a name that no other has. */
gv_status gv_blueprint_name_unlabelled(gv_blueprint *blueprint, gv_drawn_table *table);

/* Adds `name` to `taken`, ignoring ASCII case, and says whether it is new. */
gv_status gv_name_claim(gv_name_table *taken, gv_arena *arena, const char *name, bool *is_new);
/* `name`, or it with a number, so that it is new in `taken`. A NULL one is an allocation that was refused. */
gv_status gv_name_make_unique(gv_name_table *taken, gv_arena *arena, const char *name, const char **unique);
/* The same for a step of a path: also short, and with nothing in it but ASCII letters, digits, `-` and `_`.
 */
gv_status gv_name_make_step(gv_name_table *taken, gv_arena *arena, const char *name, const char **step);

/* A name in quotes, in a way that JSON and YAML both read. */
void gv_name_quote(gv_buffer *text, const char *name);

/* Appends a Parquet series of one part and no columns. `*series` is valid until the next one is added. */
gv_status gv_table_add_series(gv_drawn_table *table, gv_arena *arena, gv_series_kind kind, const char *stem,
                              gv_series **series);
/* Appends an INT64 column. */
gv_status gv_series_add_numbers(gv_series *series, gv_arena *arena, const char *name, gv_content content);
gv_status gv_series_add_columns(gv_series *series, gv_arena *arena, const gv_drawn_columns *columns);

/* Appends the offsets and the edges of a table in CSR form, as `indptr<suffix>` and `indices<suffix>`. */
gv_status gv_table_add_csr(const gv_blueprint *blueprint, gv_drawn_table *table, gv_direction direction,
                           const char *suffix);

static inline gv_drawn_column gv_label_column(const char *name, const char *label) {
    return (gv_drawn_column){name, gv_type_plain(GV_TYPE_BOOLEAN), GV_HOLDS_LABEL, label};
}

/* NULL if there is none of that name. */
const gv_drawn_column *gv_drawn_columns_find(const gv_drawn_columns *columns, const char *name);
