/* Growing columns. */
#include "exec/barrier/pile.h"

enum {
    LEAST_CAPACITY = 16
};
#define MOST_ROWS ((uint64_t)UINT32_MAX - GV_BATCH_ROWS)

void gv_pile_free(gv_pile *pile) {
    for (uint32_t i = 0; pile->rows.columns && i < pile->rows.column_count; i++) {
        gv_free(pile->rows.columns[i].data);
        gv_free(pile->rows.columns[i].nulls);
    }
    gv_free(pile->rows.columns);
    gv_arena_free(&pile->bytes);
    *pile = gv_pile_make(pile->bytes.memory, pile->types, pile->rows.column_count);
}

void gv_pile_clear(gv_pile *pile) {
    pile->rows.count = 0;
    gv_arena_free(&pile->bytes);
}

size_t gv_pile_size(const gv_pile *pile) {
    size_t width = 0;
    for (uint32_t i = 0; pile->rows.count > 0 && i < pile->rows.column_count; i++) {
        width += gv_layout_width(gv_type_layout(pile->types[i]));
    }
    return width * pile->rows.count + pile->bytes.size;
}

static gv_status grow_column(gv_memory *memory, gv_vector *column, uint64_t capacity) {
    void *data =
        gv_reallocate(memory, column->data, capacity * gv_layout_width(gv_type_layout(column->type)));
    GV_NEED(data);
    column->data = data;
    uint8_t *nulls = column->nulls ? gv_reallocate(memory, column->nulls, capacity) : NULL;
    GV_NEED(nulls || !column->nulls);
    column->nulls = nulls;
    return GV_OK;
}

gv_status gv_pile_reserve(gv_pile *pile, gv_context *context, uint64_t extra) {
    uint64_t needed = pile->rows.count + extra;
    if (pile->rows.columns && needed <= pile->capacity) {
        return GV_OK;
    }
    if (needed > MOST_ROWS) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyRows",
                       "A sort, a join or a grouping cannot hold more than %llu rows",
                       (unsigned long long)MOST_ROWS);
    }
    if (!pile->rows.columns) {
        pile->rows.columns = gv_new_zeroed(pile->bytes.memory, gv_vector, pile->rows.column_count);
        GV_NEED(pile->rows.columns);
    }
    uint64_t capacity =
        GV_MIN(GV_MAX(GV_MAX(needed, 2 * (uint64_t)pile->capacity), LEAST_CAPACITY), MOST_ROWS);
    for (uint32_t i = 0; i < pile->rows.column_count; i++) {
        pile->rows.columns[i].type = pile->types[i];
        GV_TRY(grow_column(pile->bytes.memory, &pile->rows.columns[i], capacity));
    }
    pile->capacity = (uint32_t)capacity;
    return GV_OK;
}

gv_status gv_pile_allow_nulls(gv_pile *pile, uint32_t column) {
    uint8_t **nulls = &pile->rows.columns[column].nulls;
    *nulls = *nulls ? *nulls : gv_new_zeroed(pile->bytes.memory, uint8_t, pile->capacity);
    GV_NEED(*nulls);
    return GV_OK;
}

GV_INLINE void copy_items(char *restrict into, const char *restrict from, const uint32_t *rows,
                          uint32_t count, size_t width) {
    if (!rows) {
        memcpy(into, from, count * width);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(into + i * width, from + rows[i] * width, width);
    }
}

/* One list often stands in many rows running, and is then copied once. */
static gv_status keep_values(gv_arena *arena, gv_value *values, uint32_t count) {
    gv_list last = {0};
    for (uint32_t i = 0; i < count; i++) {
        gv_list list = values[i].kind == GV_LIST ? values[i].list : (gv_list){0};
        if (list.count > 0 && list.items == last.items && list.count == last.count) {
            values[i] = values[i - 1];
        } else {
            GV_TRY(gv_value_keep(arena, &values[i]));
        }
        last = list;
    }
    return GV_OK;
}

static void place_column(const gv_vector *into, const gv_vector *from, const uint32_t *rows, uint32_t count) {
    if (from->nulls) {
        copy_items((char *)into->nulls, (const char *)from->nulls, rows, count, 1);
    } else if (into->nulls) {
        memset(into->nulls, 0, count);
    }
    switch (gv_type_layout(into->type)) {
    case GV_LAYOUT_BYTE:
        copy_items(into->data, from->data, rows, count, 1);
        break;
    case GV_LAYOUT_INTEGER:
    case GV_LAYOUT_FLOAT:
        copy_items(into->data, from->data, rows, count, sizeof(int64_t));
        break;
    case GV_LAYOUT_REL:
        copy_items(into->data, from->data, rows, count, sizeof(gv_rel));
        break;
    case GV_LAYOUT_STRING:
        copy_items(into->data, from->data, rows, count, sizeof(gv_string));
        break;
    case GV_LAYOUT_VALUE:
        copy_items(into->data, from->data, rows, count, sizeof(gv_value));
        break;
    }
}

void gv_pile_place(const gv_pile *pile, uint32_t first, const gv_vector *columns, const uint32_t *rows,
                   uint32_t count) {
    for (uint32_t i = 0; i < pile->rows.column_count; i++) {
        gv_vector into = gv_vector_from(&pile->rows.columns[i], first);
        place_column(&into, &columns[i], rows, count);
    }
}

static gv_status append_column(gv_pile *pile, uint32_t index, const gv_vector *from, const uint32_t *rows,
                               uint32_t count) {
    GV_TRY(from->nulls ? gv_pile_allow_nulls(pile, index) : GV_OK);
    gv_vector into = gv_vector_from(&pile->rows.columns[index], pile->rows.count);
    place_column(&into, from, rows, count);
    gv_layout layout = gv_type_layout(into.type);
    bool lasts = pile->borrows || (pile->borrows_stored && from->dictionary && from->dictionary->is_stored);
    if (lasts || (layout != GV_LAYOUT_STRING && layout != GV_LAYOUT_VALUE)) {
        return GV_OK;
    }
    return layout == GV_LAYOUT_STRING ? gv_strings_keep(&pile->bytes, into.strings, count)
                                      : keep_values(&pile->bytes, into.values, count);
}

gv_status gv_pile_append(gv_pile *pile, gv_context *context, const gv_vector *columns, const uint32_t *rows,
                         uint32_t count) {
    GV_TRY(gv_pile_reserve(pile, context, count));
    for (uint32_t i = 0; i < pile->rows.column_count && count > 0; i++) {
        GV_TRY(append_column(pile, i, &columns[i], rows, count));
    }
    pile->rows.count += count;
    return GV_OK;
}

gv_status gv_columns_from(gv_arena *arena, const gv_batch *rows, uint32_t first, uint32_t count,
                          gv_batch *view) {
    *view = (gv_batch){gv_arena_array(arena, gv_vector, rows->column_count), rows->column_count, count};
    GV_NEED(view->columns);
    for (uint32_t i = 0; i < rows->column_count; i++) {
        view->columns[i] = gv_vector_from(&rows->columns[i], first);
    }
    return GV_OK;
}
