/* Columns of values in one type's layout, and batches of them. Vectors are flat, borrow their memory, and are
 * not changed once handed on. Their length is their batch's. */
#pragma once

#include "value/compare.h"
#include "value/type.h"

/* The most rows in a batch that is handed from one operator, source or sink to another. */
enum {
    GV_BATCH_ROWS = 2048
};

/* In a list of rows: no row. */
#define GV_NO_ROW UINT32_MAX

/* The distinct strings from which a vector's rows are drawn. */
typedef struct gv_dictionary {
    uint64_t id; /* From gv_dictionary_id: equal ids mean equal entries. */
    const gv_string *entries;
    uint32_t count;
    /* If not 0, the dictionaries of one lineage agree on all the codes that they share: each is the start of
     * a later one. */
    uint64_t lineage;
    bool is_stored; /* Its strings last at least until the graph is next written to. */
} gv_dictionary;

static inline uint64_t gv_dictionary_lineage(const gv_dictionary *dictionary) {
    return dictionary->lineage != 0 ? dictionary->lineage : dictionary->id;
}

typedef struct gv_vector {
    const gv_type *type;
    union {
        void *data;
        uint8_t *bytes;
        int64_t *integers;
        double *reals;
        gv_string *strings;
        gv_rel *rels;
        gv_value *values;
    };
    /* 1 for each null row, or NULL if there is none. The data of a null row is all zeros, so kernels may run
     * over it. This holds for layout VALUE too, where a row is null in both places or in neither. */
    uint8_t *nulls;
    /* A shortcut that a reader may use or ignore: if set, strings[i] is dictionary->entries[codes[i]]. The
     * code of a null row is 0. */
    const gv_dictionary *dictionary;
    const uint32_t *codes;
    /* Another: if this is `data`, the rows are consecutive nodes within one group of a table, or
     * relationships that are consecutive within one segment. A pointer, unlike a flag, says nothing false of
     * a copy that is given other data. */
    const void *run;
} gv_vector;

typedef struct gv_batch {
    gv_vector *columns;
    uint32_t column_count;
    uint32_t count;
} gv_batch;

/* A number that this process has not given out before. */
uint64_t gv_dictionary_id(void);

/* Room for `count` rows, not initialised, and no nulls. */
gv_status gv_vector_allocate(gv_arena *arena, const gv_type *type, uint32_t count, gv_vector *vector);
/* Gives the vector a cleared `nulls` if it has none. */
gv_status gv_vector_allow_nulls(gv_arena *arena, gv_vector *vector, uint32_t count);
gv_status gv_vector_of_nulls(gv_arena *arena, const gv_type *type, uint32_t count, gv_vector *vector);
/* `count` times the value, in its kind's type. */
gv_status gv_vector_repeat(gv_arena *arena, const gv_value *value, uint32_t count, gv_vector *vector);
/* `count` times the first row. */
gv_status gv_vector_repeat_first(gv_arena *arena, const gv_vector *vector, uint32_t count, gv_vector *result);
/* A typed vector if the values are of one kind, else an ANY vector that borrows `values`. */
gv_status gv_vector_of_values(gv_arena *arena, gv_value *values, uint32_t count, gv_vector *vector);

/* Gives an ANY vector whose values are of one kind that kind's type. */
gv_status gv_vector_narrow(gv_arena *arena, gv_vector *vector, uint32_t count);
/* Marks as null the rows that `nulls`, which may be NULL, marks. gv_vector_clear_nulls must follow. */
gv_status gv_vector_add_nulls(gv_arena *arena, gv_vector *vector, const uint8_t *nulls, uint32_t count);
/* Zeroes the data of the null rows, and drops `nulls` if there are none. */
void gv_vector_clear_nulls(gv_vector *vector, uint32_t count);

static inline bool gv_vector_is_null(const gv_vector *vector, uint32_t row) {
    return vector->nulls && vector->nulls[row];
}

/* For tight loops: building the value in place is several times quicker than copying one that was just built.
 */
static inline void gv_vector_read(const gv_vector *vector, uint32_t row, gv_value *value) {
    const gv_type *type = vector->type;
    *value = gv_null();
    if (gv_vector_is_null(vector, row)) {
        return;
    }
    if (gv_type_is_integer(type) || type->id == GV_TYPE_NODE) {
        value->kind = type->id == GV_TYPE_NODE ? GV_NODE : GV_INTEGER;
        value->integer = vector->integers[row];
        return;
    }
    switch (gv_type_layout(type)) {
    case GV_LAYOUT_BYTE:
        value->kind = GV_BOOLEAN;
        value->boolean = vector->bytes[row];
        break;
    case GV_LAYOUT_INTEGER:
        *value = gv_type_decode(type, vector->integers[row]);
        break;
    case GV_LAYOUT_FLOAT:
        value->kind = GV_FLOAT;
        value->real = vector->reals[row];
        break;
    case GV_LAYOUT_STRING:
        value->kind = type->id == GV_TYPE_STRING ? GV_STRING : GV_BYTES;
        value->string = vector->strings[row];
        break;
    case GV_LAYOUT_REL:
        value->kind = GV_RELATIONSHIP;
        value->rel = vector->rels[row];
        break;
    default:
        *value = vector->values[row];
    }
}

static inline gv_value gv_vector_get(const gv_vector *vector, uint32_t row) {
    gv_value value;
    gv_vector_read(vector, row, &value);
    return value;
}

/* Every row, in a new array. NULL if memory is refused. */
gv_value *gv_vector_values(gv_arena *arena, const gv_vector *vector, uint32_t count);
/* Stores a value that the type holds unchanged, or returns false. A null needs `nulls`. */
bool gv_vector_put(gv_vector *vector, uint32_t row, const gv_value *value);

/* A view that starts at `row`. */
gv_vector gv_vector_from(const gv_vector *vector, uint32_t row);
/* result[i] = vector[rows[i]], borrowing the same bytes. */
gv_status gv_vector_gather(gv_arena *arena, const gv_vector *vector, const uint32_t *rows, uint32_t count,
                           gv_vector *result);
/* target[rows[i]] = vector[i], for two vectors of one layout. `target` needs `nulls` if `vector` has them. */
void gv_vector_scatter(const gv_vector *vector, const uint32_t *rows, uint32_t count, gv_vector *target);
/* The same for vectors of any types. `*target` has `total` rows, of which these are null so far, and takes a
 * type that holds what is put in it. It may start with the type NULL and no data, until it is finished. */
gv_status gv_vector_merge(gv_context *context, gv_arena *arena, const gv_vector *vector, const uint32_t *rows,
                          uint32_t count, uint32_t total, gv_vector *target);
gv_status gv_vector_finish_merge(gv_arena *arena, gv_vector *target, uint32_t total);
/* Makes the views borrow from `arena` instead. */
gv_status gv_strings_keep(gv_arena *arena, gv_string *strings, uint32_t count);
/* A copy that borrows only from `arena`, and has no dictionary. The type is not copied. */
gv_status gv_vector_copy(gv_arena *arena, const gv_vector *vector, uint32_t count, gv_vector *result);
/* The same values in `type`, which holds them unchanged (as one from gv_type_unite does) or it is a type
 * error. Costs nothing if the layouts agree. `result` may be `vector`. */
gv_status gv_vector_widen(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                          const gv_type *type, gv_vector *result);

/* gv_value_hash of each row: stored in `hashes` or, with `combine`, mixed into them by gv_hash_combine. */
void gv_vector_hash(const gv_vector *vector, uint32_t count, bool combine, uint64_t *hashes);

/* A copy that borrows only from `arena`. Columns without a type stay so. */
gv_status gv_batch_copy(gv_arena *arena, const gv_batch *batch, gv_batch *result);
