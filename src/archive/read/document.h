/* A YAML descriptor as a tree of texts, with look-ups that report what is missing or malformed by file and
 * line. */
#pragma once

#include "archive/root.h"

typedef enum gv_yaml_kind {
    GV_YAML_NULL,
    GV_YAML_TEXT,
    GV_YAML_LIST,
    GV_YAML_MAP,
} gv_yaml_kind;

typedef struct gv_yaml {
    gv_yaml_kind kind;
    const char *text;
    GV_ARRAY(const struct gv_yaml *) items; /* A map's keys and values, in turn. */
    const gv_archive_root *root;
    const char *path;
    size_t line;
} gv_yaml;

/* The file's first document, which is a map. */
gv_status gv_yaml_load(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *path,
                       const gv_yaml **document);

/* NULL if the key is absent or its value is null. */
const gv_yaml *gv_yaml_find(const gv_yaml *map, const char *key);

/* Where the key is absent, these leave `*value` as it is; unless that is NULL or 0 for a text or a size,
 * which are then required. */
gv_status gv_yaml_text(gv_context *context, const gv_yaml *map, const char *key, const char **value);
gv_status gv_yaml_size(gv_context *context, const gv_yaml *map, const char *key, uint64_t *value);
gv_status gv_yaml_flag(gv_context *context, const gv_yaml *map, const char *key, bool *value);
/* A list whose items are all of one kind; an empty one where the key is absent. */
gv_status gv_yaml_list(gv_context *context, const gv_yaml *map, const char *key, gv_yaml_kind kind,
                       const gv_yaml **list);

/* Fails, saying that at the node `what` is `fault`. */
void gv_yaml_blame(gv_context *context, const gv_yaml *node, const char *what, const char *fault);
#define gv_yaml_invalid(...) (gv_yaml_blame(__VA_ARGS__), GV_FAILED)
