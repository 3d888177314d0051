/* Hive's partitions: folders named `column=value`, with awkward bytes written as %XX. */
#pragma once

#include "value/value.h"

typedef struct gv_hive_pair {
    const char *name;
    const char *text; /* With GV_PADDING readable bytes after it; NULL for a null. */
    size_t length;
} gv_hive_pair;

typedef GV_ARRAY(gv_hive_pair) gv_hive_pairs;

/* Appends the pairs in the folders of a path. */
gv_status gv_hive_parse(gv_arena *arena, const char *path, gv_hive_pairs *pairs);
/* Appends "name=value/". */
void gv_hive_format(gv_buffer *path, const char *name, const gv_value *value);
