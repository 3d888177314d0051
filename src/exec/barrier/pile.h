/* Rows kept in growing columns of fixed types, with copies of all that they point to. */
#pragma once

#include "value/vector.h"

/* Start with gv_pile_make. */
typedef struct gv_pile {
    gv_batch rows; /* Its columns move when it grows. */
    const gv_type *const *types;
    uint32_t capacity;
    gv_arena bytes;
    bool borrows;        /* While set, what appended rows point to outlasts the pile, and is not copied. */
    bool borrows_stored; /* The same for the strings of stored dictionaries, which then compare by address. */
} gv_pile;

static inline gv_pile gv_pile_make(gv_memory *memory, const gv_type *const *types, uint32_t column_count) {
    return (gv_pile){{.column_count = column_count}, types, .bytes = gv_arena_make(memory)};
}

/* It may be used again. */
void gv_pile_free(gv_pile *pile);
/* Forgets the rows and keeps the room. */
void gv_pile_clear(gv_pile *pile);

/* The bytes that its rows take. */
size_t gv_pile_size(const gv_pile *pile);

/* Room for `extra` more rows. */
gv_status gv_pile_reserve(gv_pile *pile, gv_context *context, uint64_t extra);
gv_status gv_pile_allow_nulls(gv_pile *pile, uint32_t column);

/* Appends the given rows of some columns in the pile's layouts, or their first `count` if `rows` is NULL. */
gv_status gv_pile_append(gv_pile *pile, gv_context *context, const gv_vector *columns, const uint32_t *rows,
                         uint32_t count);

/* Sets rows that are reserved, from `first` on, in the same manner but copying nothing that they point to. A
 * column must allow nulls if it is given any. Threads may set different rows at once. */
void gv_pile_place(const gv_pile *pile, uint32_t first, const gv_vector *columns, const uint32_t *rows,
                   uint32_t count);

/* Views of the columns from a row on. */
gv_status gv_columns_from(gv_arena *arena, const gv_batch *rows, uint32_t first, uint32_t count,
                          gv_batch *view);
