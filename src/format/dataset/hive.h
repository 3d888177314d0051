/* Hive's partitions: folders named `column=value`, with awkward bytes written as %XX. */
#pragma once

#include "format/text/guess.h"
#include "value/value.h"

typedef struct gv_hive_pair {
    const char *name;
    const char *text; /* With GV_PADDING readable bytes after it; NULL for a null. */
    size_t length;
} gv_hive_pair;

typedef GV_ARRAY(gv_hive_pair) gv_hive_pairs;

static inline gv_value gv_hive_text(const gv_hive_pair *pair) {
    return pair->text ? gv_text(gv_string_view(pair->text, pair->length)) : gv_null();
}

static inline gv_guess gv_hive_guess(const gv_hive_pair *pair) {
    return !pair->text        ? GV_GUESS_NOTHING
           : pair->length > 0 ? gv_guess_text(pair->text, pair->length)
                              : GV_GUESS_TEXT;
}

/* Appends the pairs in the folders of a path. */
gv_status gv_hive_parse(gv_arena *arena, const char *path, gv_hive_pairs *pairs);
/* Appends "name=value/". */
void gv_hive_format(gv_buffer *path, const char *name, const gv_value *value);
