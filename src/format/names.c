/* An open-addressed table of column numbers, kept at most half full. */
#include "format/names.h"

#include <strings.h>

enum {
    FIRST_SLOT_COUNT = 16
};

static uint32_t *slot_for(const gv_name_table *names, const char *name, size_t length) {
    for (uint64_t probe = gv_hash_bytes(name, length);; probe++) {
        uint32_t *slot = &names->slots[probe & (names->slot_count - 1)];
        if (*slot == GV_NO_COLUMN) {
            return slot;
        }
        const char *held = names->schema.items[*slot].name;
        if (strlen(held) == length && memcmp(held, name, length) == 0) {
            return slot;
        }
    }
}

uint32_t gv_name_table_find(const gv_name_table *names, const char *name, size_t length) {
    return names->slots ? *slot_for(names, name, length) : GV_NO_COLUMN;
}

static gv_status grow(gv_name_table *names, gv_arena *arena) {
    uint32_t count = GV_MAX(FIRST_SLOT_COUNT, names->slot_count * 2);
    uint32_t *slots = gv_arena_array(arena, uint32_t, count);
    GV_NEED(slots);
    names->slots = memset(slots, UINT8_MAX, count * sizeof(uint32_t));
    names->slot_count = count;
    for (uint32_t i = 0; i < names->schema.count; i++) {
        const char *name = names->schema.items[i].name;
        *slot_for(names, name, strlen(name)) = i;
    }
    return GV_OK;
}

gv_status gv_name_table_add(gv_name_table *names, gv_arena *arena, const char *name, size_t length,
                            const gv_type *type) {
    if (names->schema.count * 2 >= names->slot_count) {
        GV_TRY(grow(names, arena));
    }
    gv_field field = {gv_arena_text(arena, name, length), type};
    GV_NEED(field.name);
    GV_TRY(gv_push(arena, &names->schema, field));
    *slot_for(names, name, length) = names->schema.count - 1;
    return GV_OK;
}

uint32_t gv_schema_match(const gv_schema *schema, const char *name) {
    uint32_t found = GV_NO_COLUMN;
    uint32_t near_count = 0;
    for (uint32_t i = 0; schema && i < schema->count; i++) {
        const char *held = schema->items[i].name;
        if (held && strcasecmp(held, name) == 0) {
            if (strcmp(held, name) == 0) {
                return i;
            }
            found = i;
            near_count++;
        }
    }
    return near_count == 1 ? found : GV_NO_COLUMN;
}
