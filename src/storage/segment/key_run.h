/* One immutable run of an index: it leads from a key, of any type, to the rows that may hold it. Keys may
 * repeat. Ascending integers on consecutive rows take a few bits each, or none if they are consecutive too;
 * other keys take under five bytes, because only part of their hash is kept. So the caller compares each
 * candidate with the row's present value, which also weeds out rows since deleted or changed. An index is a
 * few runs, merged by size. Thread-safe, but for a builder's finish. */
#pragma once

#include "storage/segment/data_file.h"
#include "value/vector.h"

typedef struct gv_key_run gv_key_run;

/* `root` is what gv_key_run_root gave. Reads only that extent. A run keeps its file alive. */
gv_status gv_key_run_open(gv_context *context, const gv_extent *root, gv_key_run **run);
void gv_key_run_retain(gv_key_run *run);
/* `run` may be NULL. */
void gv_key_run_release(gv_key_run *run);

/* All that needs storing. The rest of the run is in the same file. */
const gv_extent *gv_key_run_root(const gv_key_run *run);
uint64_t gv_key_run_count(const gv_key_run *run);
/* The bytes of all its extents. */
uint64_t gv_key_run_size(const gv_key_run *run);
/* Verifies every checksum. */
gv_status gv_key_run_check(const gv_key_run *run, gv_context *context);

typedef struct gv_candidate {
    uint32_t key; /* An index among the keys looked for. */
    uint32_t row;
} gv_candidate;

typedef GV_ARRAY(gv_candidate) gv_candidates;

/* Appends, in the order of the keys and then of the rows, every row that was added with a key equivalent to
 * one of `keys`, and seldom another. Null keys find nothing. Prefetches. */
gv_status gv_key_run_find(const gv_key_run *run, gv_context *context, gv_arena *arena, const gv_vector *keys,
                          uint32_t count, gv_candidates *candidates);

/* Whether every candidate for an integer key was added with that very key. */
bool gv_key_run_is_exact(const gv_key_run *run);

/* How a candidate is compared: as Cypher's `=` has it. */
static inline bool gv_keys_are_equal(const gv_vector *wanted, uint32_t key, const gv_vector *stored,
                                     uint32_t row) {
    if (gv_vector_is_null(wanted, key) || gv_vector_is_null(stored, row)) {
        return false;
    }
    if (gv_type_is_integer(wanted->type) && gv_type_is_integer(stored->type)) {
        return wanted->integers[key] == stored->integers[row];
    }
    if (wanted->type->id == GV_TYPE_STRING && stored->type->id == GV_TYPE_STRING) {
        return gv_string_equal(&wanted->strings[key], &stored->strings[row]);
    }
    gv_value first = gv_vector_get(wanted, key);
    gv_value second = gv_vector_get(stored, row);
    return gv_value_compare(GV_EQUAL, &first, &second) == GV_TRUE;
}

/* Collects keys, spilling to `scratch_folder` when the budget is short. */
typedef struct gv_key_builder gv_key_builder;

gv_status gv_key_builder_create(gv_context *context, const char *scratch_folder, gv_key_builder **builder);
/* `builder` may be NULL. */
void gv_key_builder_free(gv_key_builder *builder);

/* Adds keys[i] for row rows[i] or, if `rows` is NULL, for row first_row + i. Nulls are left out. Workers may
 * call this at once, in any order; whole groups with NULL `rows` are the fastest. */
gv_status gv_key_builder_add(gv_key_builder *builder, gv_context *context, const gv_vector *keys,
                             const uint32_t *rows, uint32_t first_row, uint32_t count);

/* Says which of some rows to keep, by setting keep[i] to 0 or 1. Called from any worker. */
typedef gv_status (*gv_row_filter)(gv_context *context, void *state, const uint32_t *rows, uint32_t count,
                                   uint8_t *keep);

/* Adds what a run holds, without reading the column: this is how runs merge, and move to another file. A row
 * that is added twice with one key is kept once. `filter` may be NULL, and rows that it refuses may stay
 * where they cost little. Uses the pool. */
gv_status gv_key_builder_add_run(gv_key_builder *builder, gv_context *context, const gv_key_run *run,
                                 gv_row_filter filter, void *filter_state);

/* Told, from any worker, of rows whose keys may be equal: rows with equal `hashes` are adjacent and
 * ascending, and come in one call. */
typedef gv_status (*gv_key_clash)(gv_context *context, void *state, const uint32_t *hashes,
                                  const uint32_t *rows, uint32_t count);

/* Writes the run, using the pool. The caller holds one reference. `clash` may be NULL. */
gv_status gv_key_builder_finish(gv_key_builder *builder, gv_context *context, gv_data_file *file,
                                gv_key_clash clash, void *clash_state, gv_key_run **run);
