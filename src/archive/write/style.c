/* Naming, complaining and adding series, for all the formats. */
#include "archive/write/style.h"

#include <ctype.h>
#include <utf8proc.h>

enum {
    STEP_LIMIT = 96
};

gv_status gv_blueprint_warn(gv_blueprint *blueprint, const char *warning) {
    GV_NEED(warning);
    return gv_push(blueprint->arena, &blueprint->warnings, warning);
}

static const char *format_name(const gv_blueprint *blueprint) {
    return gv_archive_format_names[blueprint->settings.format];
}

gv_status gv_blueprint_convert(gv_blueprint *blueprint, gv_context *context, const char *subject,
                               const char *remedy) {
    GV_NEED(subject && remedy);
    if (!blueprint->settings.converts) {
        return gv_fail(context, GV_SCHEMA_ERROR, "UnsupportedByFormat",
                       "The format %s cannot hold %s. With unsupported='convert' it is %s; the format "
                       "parquet holds everything",
                       format_name(blueprint), subject, remedy);
    }
    return gv_blueprint_warn(blueprint,
                             gv_arena_printf(blueprint->arena, "The format %s cannot hold %s, so it is %s",
                                             format_name(blueprint), subject, remedy));
}

gv_status gv_blueprint_refuse(const gv_blueprint *blueprint, gv_context *context, const char *subject) {
    GV_NEED(subject);
    return gv_fail(
        context, GV_SCHEMA_ERROR, "UnsupportedByFormat",
        "The format %s cannot hold %s. Rename it, or use the format parquet, which holds everything",
        format_name(blueprint), subject);
}

static gv_status warn_of_omission(gv_blueprint *blueprint, const char *kind, const char *name,
                                  const char *column) {
    return gv_blueprint_warn(blueprint,
                             gv_arena_printf(blueprint->arena, "The format %s has no place for the %s %s%s%s",
                                             format_name(blueprint), kind, name, *column ? "." : "", column));
}

gv_status gv_blueprint_warn_of_rules(gv_blueprint *blueprint) {
    GV_EACH (rule, blueprint->rules) {
        GV_TRY(warn_of_omission(blueprint, rule->unique ? "constraint" : "index", rule->name, ""));
    }
    GV_EACH (table, blueprint->tables) {
        GV_EACH (column, table->columns) {
            GV_TRY(column->default_value.kind == GV_NULL
                       ? GV_OK
                       : warn_of_omission(blueprint, "default of", table->name, column->name));
        }
        if (blueprint->settings.format == GV_ARCHIVE_GRAPHAR &&
            (table->at_most_one[0] || table->at_most_one[1])) {
            GV_TRY(warn_of_omission(blueprint, "multiplicity of", table->name, ""));
        }
    }
    return GV_OK;
}

gv_status gv_blueprint_name_unlabelled(gv_blueprint *blueprint, gv_drawn_table *table) {
    gv_name_table taken = {0};
    bool is_new;
    GV_EACH (other, blueprint->tables) {
        GV_TRY(gv_name_claim(&taken, blueprint->arena, other->name, &is_new));
        GV_EACH (label, other->labels) {
            GV_TRY(gv_name_claim(&taken, blueprint->arena, label->name, &is_new));
        }
    }
    return gv_name_make_unique(&taken, blueprint->arena, GV_UNLABELLED_NAME, &table->name);
}

gv_status gv_name_claim(gv_name_table *taken, gv_arena *arena, const char *name, bool *is_new) {
    size_t length = strlen(name);
    char *folded = gv_arena_text(arena, name, length);
    GV_NEED(folded);
    for (char *next = folded; *next; next++) {
        *next = (char)(*next >= 'A' && *next <= 'Z' ? *next - 'A' + 'a' : *next);
    }
    *is_new = gv_name_table_find(taken, folded, length) == GV_NO_COLUMN;
    return *is_new ? gv_name_table_add(taken, arena, folded, length, NULL) : GV_OK;
}

gv_status gv_name_make_unique(gv_name_table *taken, gv_arena *arena, const char *name, const char **unique) {
    bool is_new = false;
    GV_NEED(name);
    for (unsigned number = 1; !is_new; number++) {
        GV_NEED(*unique = number == 1 ? name : gv_arena_printf(arena, "%s_%u", name, number));
        GV_TRY(gv_name_claim(taken, arena, *unique, &is_new));
    }
    return GV_OK;
}

gv_status gv_name_make_step(gv_name_table *taken, gv_arena *arena, const char *name, const char **step) {
    GV_NEED(name);
    size_t length = GV_MIN(strlen(name), STEP_LIMIT);
    char *plain = gv_arena_text(arena, name, length);
    GV_NEED(plain);
    for (char *next = plain; *next; next++) {
        *next = !(isascii(*next) && isalnum(*next)) && *next != '-' ? '_' : *next;
    }
    return gv_name_make_unique(taken, arena, *plain ? plain : "_", step);
}

void gv_name_quote(gv_buffer *text, const char *name) {
    gv_buffer_append_byte(text, '"');
    while (*name) {
        int32_t point;
        size_t length = (size_t)GV_MAX(utf8proc_iterate((const uint8_t *)name, -1, &point), 1);
        utf8proc_category_t category = utf8proc_category(point);
        if (point == '"' || point == '\\') {
            gv_buffer_printf(text, "\\%c", point);
        } else if (point <= UINT16_MAX &&
                   (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CN ||
                    category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP)) {
            gv_buffer_printf(text, "\\u%04x", (uint16_t)point);
        } else {
            gv_buffer_append(text, name, length);
        }
        name += length;
    }
    gv_buffer_append_byte(text, '"');
}

gv_status gv_table_add_series(gv_drawn_table *table, gv_arena *arena, gv_series_kind kind, const char *stem,
                              gv_series **series) {
    GV_NEED(stem);
    GV_TRY(gv_push(arena, &table->series,
                   (gv_series){kind, "parquet", stem, .ordered = true, .part_size = GV_ONE_PART}));
    *series = &table->series.items[table->series.count - 1];
    return GV_OK;
}

gv_status gv_series_add_numbers(gv_series *series, gv_arena *arena, const char *name, gv_content content) {
    return gv_push(arena, &series->columns, (gv_drawn_column){name, gv_type_plain(GV_TYPE_INT64), content});
}

gv_status gv_series_add_columns(gv_series *series, gv_arena *arena, const gv_drawn_columns *columns) {
    GV_EACH (column, *columns) {
        GV_TRY(gv_push(arena, &series->columns, *column));
    }
    return GV_OK;
}

gv_status gv_table_add_csr(const gv_blueprint *blueprint, gv_drawn_table *table, gv_direction direction,
                           const char *suffix) {
    gv_arena *arena = blueprint->arena;
    gv_series *series;
    GV_NEED(suffix);
    GV_TRY(gv_table_add_series(table, arena, GV_SERIES_OFFSETS, gv_arena_printf(arena, "indptr%s", suffix),
                               &series));
    series->direction = direction;
    GV_TRY(gv_series_add_numbers(series, arena, "ptr", GV_HOLDS_OFFSET));
    GV_TRY(gv_table_add_series(table, arena, GV_SERIES_ENDS, gv_arena_printf(arena, "indices%s", suffix),
                               &series));
    series->direction = direction;
    series->is_sharded = blueprint->settings.shard_size > 0;
    GV_TRY(direction == GV_FORWARD ? gv_series_add_numbers(series, arena, "target", GV_HOLDS_TARGET)
                                   : gv_series_add_numbers(series, arena, "source", GV_HOLDS_SOURCE));
    return gv_series_add_columns(series, arena, &table->columns);
}

const gv_drawn_column *gv_drawn_columns_find(const gv_drawn_columns *columns, const char *name) {
    GV_EACH (column, *columns) {
        if (strcmp(column->name, name) == 0) {
            return column;
        }
    }
    return NULL;
}
