/* Strings stored for random access: a header, the symbols if the bytes are compressed, the packed offsets,
 * and the bytes. Strings that are not compressed are read in place. */
#pragma once

#include "storage/segment/integers.h"
#include "storage/segment/symbols.h"
#include "value/string.h"

typedef struct gv_texts {
    uint64_t size; /* Of all of this. */
    uint32_t count;
    uint32_t longest;
    uint32_t bytes_at;    /* From the start of the header. */
    uint16_t compression; /* Codes for each 1,024 bytes when the symbols were trained; 0 without symbols. */
    uint16_t trained;     /* Whether symbols were trained on these very strings, to any avail or none. */
} gv_texts;

/* Appends to a buffer whose size is a multiple of 8. `count` is not 0. The symbols of `like`, which may be
 * NULL, are used again if they still suit, and if none helped it none are tried. `arena` is scratch. */
gv_status gv_texts_write(gv_buffer *bytes, gv_arena *arena, const gv_string *strings, uint32_t count,
                         const gv_texts *like);

static inline const gv_integers *gv_texts_offsets(const gv_texts *texts) {
    return (const void *)((const uint8_t *)(texts + 1) + (texts->compression ? sizeof(gv_symbols) : 0));
}

/* String `index` as it is stored, found but not yet read. */
typedef struct gv_stored_text {
    const uint8_t *bytes;
    size_t size;
} gv_stored_text;

static inline gv_stored_text gv_texts_find(const gv_texts *texts, uint32_t index) {
    const gv_integers *offsets = gv_texts_offsets(texts);
    int64_t start = gv_integers_get(offsets, index);
    return (gv_stored_text){(const uint8_t *)texts + texts->bytes_at + start,
                            (size_t)(gv_integers_get(offsets, index + 1) - start)};
}

/* The room that opening needs. */
static inline size_t gv_texts_room(const gv_texts *texts, gv_stored_text stored) {
    return texts->compression ? GV_MIN(stored.size * GV_SYMBOL_LONGEST, texts->longest) : 0;
}

/* Expands the string at `*room`, which is followed by GV_PADDING, and moves that past what the view needs. */
static inline gv_string gv_texts_open(const gv_texts *texts, gv_stored_text stored, char **room) {
    if (!texts->compression) {
        return gv_string_view_padded((const char *)stored.bytes, stored.size);
    }
    char *text = *room;
    *room =
        gv_symbols_expand((const gv_symbols *)(texts + 1), stored.bytes, stored.bytes + stored.size, text);
    return gv_string_view_padded(text, (size_t)(*room - text));
}

gv_status gv_texts_read(const gv_texts *texts, gv_arena *arena, uint32_t first, uint32_t count,
                        gv_string *strings);
gv_status gv_texts_gather(const gv_texts *texts, gv_arena *arena, const uint32_t *indexes, uint32_t count,
                          gv_string *strings);
