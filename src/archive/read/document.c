/* The tree is built from libyaml's events, so that its depth is bounded and an alias costs one pointer. */
#include "archive/read/document.h"

#include <strings.h>
#include <yaml.h>

#include "format/names.h"
#include "value/text.h"

enum {
    DEPTH_LIMIT = 32
};

typedef struct builder {
    gv_yaml place; /* What every node has in common. */
    gv_arena *arena;
    gv_yaml *open[DEPTH_LIMIT]; /* The first holds the documents. */
    unsigned depth;
    gv_name_table anchors;
    GV_ARRAY(const gv_yaml *) anchored;
} builder;

void gv_yaml_blame(gv_context *context, const gv_yaml *node, const char *what, const char *fault) {
    gv_archive_blame(node->root, context, node->path, "line %zu: `%s` %s", node->line, what, fault);
}

static gv_status remember(builder *self, const char *anchor, const gv_yaml *node) {
    uint32_t index = gv_name_table_find(&self->anchors, anchor, strlen(anchor));
    if (index != GV_NO_COLUMN) {
        self->anchored.items[index] = node;
        return GV_OK;
    }
    GV_TRY(gv_name_table_add(&self->anchors, self->arena, anchor, strlen(anchor), NULL));
    return gv_push(self->arena, &self->anchored, node);
}

static gv_status add_node(builder *self, gv_yaml_kind kind, const yaml_char_t *anchor, gv_yaml **node) {
    GV_NEED(*node = gv_arena_copy(self->arena, &self->place, sizeof self->place));
    (*node)->kind = kind;
    GV_TRY(anchor ? remember(self, (const char *)anchor, *node) : GV_OK);
    return gv_push(self->arena, &self->open[self->depth]->items, *node);
}

static gv_status add_scalar(builder *self, gv_context *context, const yaml_event_t *event) {
    const char *text = (const char *)event->data.scalar.value;
    if (strlen(text) != event->data.scalar.length) {
        return gv_yaml_invalid(context, &self->place, text, "is followed by a NUL character");
    }
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0);
    gv_yaml *node;
    GV_TRY(add_node(self, is_null ? GV_YAML_NULL : GV_YAML_TEXT, event->data.scalar.anchor, &node));
    node->text = gv_arena_text(self->arena, text, event->data.scalar.length);
    return node->text ? GV_OK : GV_NO_MEMORY;
}

static gv_status open_collection(builder *self, gv_context *context, gv_yaml_kind kind,
                                 const yaml_char_t *anchor) {
    if (self->depth + 1 == DEPTH_LIMIT) {
        return gv_archive_invalid(self->place.root, context, self->place.path, "it is nested too deeply");
    }
    GV_TRY(add_node(self, kind, anchor, &self->open[self->depth + 1]));
    self->depth++;
    return GV_OK;
}

static gv_status add_alias(builder *self, gv_context *context, const char *anchor) {
    uint32_t index = gv_name_table_find(&self->anchors, anchor, strlen(anchor));
    if (index >= self->anchored.count) {
        return gv_yaml_invalid(context, &self->place, anchor, "is not an anchor");
    }
    return gv_push(self->arena, &self->open[self->depth]->items, self->anchored.items[index]);
}

static gv_status take_event(builder *self, gv_context *context, const yaml_event_t *event) {
    self->place.line = event->start_mark.line + 1;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(self, context, event);
    case YAML_ALIAS_EVENT:
        return add_alias(self, context, (const char *)event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return open_collection(self, context, GV_YAML_LIST, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return open_collection(self, context, GV_YAML_MAP, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        self->depth--;
        return GV_OK;
    case YAML_DOCUMENT_END_EVENT:
    case YAML_STREAM_END_EVENT:
        return GV_STOP;
    default:
        return GV_OK;
    }
}

static gv_status build(builder *self, gv_context *context, const char *text, size_t size) {
    yaml_parser_t parser;
    GV_NEED(yaml_parser_initialize(&parser));
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    gv_status status = GV_OK;
    while (status == GV_OK) {
        yaml_event_t event;
        if (yaml_parser_parse(&parser, &event)) {
            status = take_event(self, context, &event);
            yaml_event_delete(&event);
        } else if (parser.error == YAML_MEMORY_ERROR) {
            status = GV_NO_MEMORY;
        } else {
            status =
                gv_archive_invalid(self->place.root, context, self->place.path, "line %zu is not YAML: %s",
                                   parser.problem_mark.line + 1, parser.problem);
        }
    }
    yaml_parser_delete(&parser);
    return status == GV_STOP ? GV_OK : status;
}

gv_status gv_yaml_load(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *path,
                       const gv_yaml **document) {
    const char *text;
    size_t size;
    GV_TRY(gv_archive_root_load(root, context, arena, path, &text, &size));
    gv_yaml documents = {GV_YAML_LIST};
    GV_TRY(build(&(builder){{.root = root, .path = path}, arena, {&documents}}, context, text, size));
    if (documents.items.count == 0 || documents.items.items[0]->kind != GV_YAML_MAP) {
        return gv_archive_invalid(root, context, path, "it is not a YAML map of keys to values");
    }
    *document = documents.items.items[0];
    return GV_OK;
}

const gv_yaml *gv_yaml_find(const gv_yaml *map, const char *key) {
    for (uint32_t i = 0; i + 1 < map->items.count; i += 2) {
        const gv_yaml *name = map->items.items[i];
        const gv_yaml *value = map->items.items[i + 1];
        if (name->kind == GV_YAML_TEXT && strcmp(name->text, key) == 0) {
            return value->kind == GV_YAML_NULL ? NULL : value;
        }
    }
    return NULL;
}

gv_status gv_yaml_text(gv_context *context, const gv_yaml *map, const char *key, const char **value) {
    const gv_yaml *found = gv_yaml_find(map, key);
    if (!found) {
        return *value ? GV_OK : gv_yaml_invalid(context, map, key, "is missing");
    }
    *value = found->text;
    return found->kind == GV_YAML_TEXT ? GV_OK
                                       : gv_yaml_invalid(context, found, key, "must be a single value");
}

gv_status gv_yaml_size(gv_context *context, const gv_yaml *map, const char *key, uint64_t *value) {
    const char *text = NULL;
    if (*value > 0 && !gv_yaml_find(map, key)) {
        return GV_OK;
    }
    GV_TRY(gv_yaml_text(context, map, key, &text));
    int64_t size;
    if (!gv_parse_integer(text, strlen(text), &size) || size <= 0) {
        return gv_yaml_invalid(context, gv_yaml_find(map, key), key, "must be a whole number above 0");
    }
    *value = (uint64_t)size;
    return GV_OK;
}

gv_status gv_yaml_flag(gv_context *context, const gv_yaml *map, const char *key, bool *value) {
    const char *text = *value ? "true" : "false";
    GV_TRY(gv_yaml_text(context, map, key, &text));
    *value = strcasecmp(text, "true") == 0;
    return *value || strcasecmp(text, "false") == 0
               ? GV_OK
               : gv_yaml_invalid(context, gv_yaml_find(map, key), key, "must be true or false");
}

gv_status gv_yaml_list(gv_context *context, const gv_yaml *map, const char *key, gv_yaml_kind kind,
                       const gv_yaml **list) {
    static const gv_yaml empty = {GV_YAML_LIST};
    const gv_yaml *found = gv_yaml_find(map, key);
    *list = found ? found : &empty;
    bool is_sound = (*list)->kind == GV_YAML_LIST;
    GV_EACH (item, (*list)->items) {
        is_sound = is_sound && (*item)->kind == kind;
    }
    return is_sound
               ? GV_OK
               : gv_yaml_invalid(context, *list, key,
                                 kind == GV_YAML_MAP ? "must be a list of maps" : "must be a list of names");
}
