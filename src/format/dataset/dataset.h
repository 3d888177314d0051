/* Any number of files as one source. Columns are matched by name, and those that a file lacks are null in it;
 * partition folders add columns that are constant within a file. */
#pragma once

#include "format/dataset/hive.h"
#include "format/dataset/interest.h"
#include "format/dataset/member.h"

/* Where a file's values for one column of the dataset come from. */
typedef struct gv_origin {
    uint32_t column;   /* In the file, or GV_NO_COLUMN. */
    uint32_t constant; /* Otherwise among its constants, or GV_NO_COLUMN for null. */
} gv_origin;

typedef struct gv_dataset_file {
    gv_member member;
    uint64_t listed_size;
    gv_hive_pairs pairs;
    gv_value *constants; /* One for each pair. */
    gv_origin *origins;  /* One for each column of the dataset. */

    /* Set by `start`. */
    gv_request request;
    size_t first_part;
    size_t part_count;
    _Atomic size_t unread_parts;
    atomic_bool is_prefetched;
    _Atomic uint64_t prefetched_size;
} gv_dataset_file;

typedef struct gv_dataset {
    gv_source source;
    gv_arena arena;
    gv_arena request_arena;
    gv_member_settings settings;
    GV_ARRAY(gv_file_system *) systems;
    GV_ARRAY(gv_dataset_file) files;
    GV_ARRAY(gv_hive_pairs) unopened; /* The folders of each file that was left out. */
    const gv_request *request;
} gv_dataset;

/* Before any file is open, leaves out those that the reader seems not to need. `interest` may be NULL. */
gv_status gv_dataset_narrow(gv_dataset *self, gv_context *context, const gv_interest *interest);
/* Once the schema is set, says whether the reader can indeed do without them. */
bool gv_dataset_suffices(const gv_dataset *self, const gv_interest *interest);

/* Sets the schema, and each file's constants and origins, once all files are open. */
gv_status gv_dataset_unite(gv_dataset *self, gv_context *context, const gv_schema *expected);

extern const gv_source_class gv_dataset_class;
