/* What can be asked of any value, whatever its kind. */
#include "value/value.h"

const char *gv_kind_name(gv_kind kind) {
    static const char *const names[GV_KIND_COUNT] = {
        [GV_NULL] = "NULL",
        [GV_BOOLEAN] = "BOOLEAN",
        [GV_INTEGER] = "INTEGER",
        [GV_FLOAT] = "FLOAT",
        [GV_DECIMAL] = "DECIMAL",
        [GV_STRING] = "STRING",
        [GV_BYTES] = "BYTES",
        [GV_UUID] = "UUID",
        [GV_DATE] = "DATE",
        [GV_LOCAL_TIME] = "LOCAL TIME",
        [GV_TIME] = "ZONED TIME",
        [GV_LOCAL_DATETIME] = "LOCAL DATETIME",
        [GV_DATETIME] = "ZONED DATETIME",
        [GV_DURATION] = "DURATION",
        [GV_LIST] = "LIST",
        [GV_MAP] = "MAP",
        [GV_NODE] = "NODE",
        [GV_RELATIONSHIP] = "RELATIONSHIP",
        [GV_PATH] = "PATH",
    };
    return names[kind];
}

void gv_kinds_format(gv_buffer *text, gv_kinds kinds) {
    kinds &= ~GV_KINDS(GV_NULL);
    while (kinds) {
        gv_buffer_append_text(text, gv_kind_name((gv_kind)__builtin_ctz(kinds)));
        kinds &= kinds - 1;
        if (kinds) {
            gv_buffer_append_text(text, kinds & (kinds - 1) ? ", " : " or ");
        }
    }
}

const gv_value *gv_map_find(const gv_map *map, const gv_string *key) {
    for (uint32_t i = 0; i < map->count; i++) {
        if (gv_string_equal(&map->entries[i].key, key)) {
            return &map->entries[i].value;
        }
    }
    return NULL;
}

bool gv_value_nests_within(const gv_value *value, unsigned levels) {
    if (value->kind != GV_LIST && value->kind != GV_MAP) {
        return true;
    }
    bool is_list = value->kind == GV_LIST;
    uint32_t count = is_list ? value->list.count : value->map.count;
    bool within = levels > 0;
    for (uint32_t i = 0; within && i < count; i++) {
        within =
            gv_value_nests_within(is_list ? &value->list.items[i] : &value->map.entries[i].value, levels - 1);
    }
    return within;
}

static gv_status keep_list(gv_arena *arena, gv_list *list, size_t levels) {
    gv_value *items = gv_arena_array(arena, gv_value, list->count);
    GV_NEED(items);
    for (uint32_t i = 0; i < list->count; i++) {
        items[i] = list->items[i];
        GV_TRY(gv_value_keep_within(arena, &items[i], levels));
    }
    list->items = items;
    return GV_OK;
}

static gv_status keep_map(gv_arena *arena, gv_map *map, size_t levels) {
    gv_map_entry *entries = gv_arena_array(arena, gv_map_entry, map->count);
    GV_NEED(entries);
    for (uint32_t i = 0; i < map->count; i++) {
        entries[i] = map->entries[i];
        GV_TRY(gv_string_keep(arena, &entries[i].key));
        GV_TRY(gv_value_keep_within(arena, &entries[i].value, levels));
    }
    map->entries = entries;
    return GV_OK;
}

gv_status gv_value_keep_within(gv_arena *arena, gv_value *value, size_t levels) {
    switch (value->kind) {
    case GV_STRING:
    case GV_BYTES:
        return gv_string_keep(arena, &value->string);
    case GV_DURATION: {
        const gv_duration *copy = gv_arena_copy(arena, value->duration, sizeof *copy);
        GV_NEED(copy);
        value->duration = copy;
        return GV_OK;
    }
    case GV_LIST:
    case GV_PATH:
        return levels > 0 ? keep_list(arena, &value->list, levels - 1) : GV_STOP;
    case GV_MAP:
        return levels > 0 ? keep_map(arena, &value->map, levels - 1) : GV_STOP;
    default:
        return GV_OK;
    }
}

gv_status gv_value_keep(gv_arena *arena, gv_value *value) {
    return gv_value_keep_within(arena, value, SIZE_MAX);
}
