/* Writing stored strings, compressed where that pays for the slower reads, and reading them in bulk. */
#include "storage/segment/texts.h"

enum {
    COMPRESSION_UNIT = 1024,
    WORTHWHILE_COMPRESSION = COMPRESSION_UNIT * 4 / 5,
    LEAST_COMPRESSED_SIZE = 4 * sizeof(gv_symbols),
    TOLERATED_DRIFT = 16, /* Symbols are trained anew once they do worse by one part in this many. */
    CHUNK = 512,
};

static gv_status join(gv_arena *arena, const gv_string *strings, uint32_t count, gv_joined_text *text,
                      uint32_t *longest) {
    int64_t *offsets = gv_arena_array(arena, int64_t, (size_t)count + 1);
    GV_NEED(offsets);
    int64_t size = 0;
    uint32_t most = 0;
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = size;
        size += strings[i].length;
        most = GV_MAX(most, strings[i].length);
    }
    offsets[count] = size;
    uint8_t *bytes = gv_arena_allocate(arena, (size_t)size);
    GV_NEED(bytes);
    for (uint32_t i = 0; i < count; i++) {
        if (strings[i].length <= GV_STRING_INLINE) {
            memcpy(bytes + offsets[i], strings[i].bytes, GV_STRING_INLINE);
        } else {
            memcpy(bytes + offsets[i], strings[i].pointer, strings[i].length);
        }
    }
    *text = (gv_joined_text){bytes, offsets, count};
    *longest = most;
    return GV_OK;
}

static uint16_t compression_of(const gv_joined_text *text, const gv_joined_text *codes) {
    uint64_t size = (uint64_t)codes->offsets[codes->count] + sizeof(gv_symbols);
    return (uint16_t)gv_divide_up(size * COMPRESSION_UNIT, (uint64_t)text->offsets[text->count]);
}

/* Replaces the text by its codes and sets the header's compression, or leaves both. */
static gv_status compress(gv_arena *arena, gv_joined_text *text, const gv_texts *like, gv_symbols *symbols,
                          gv_texts *header) {
    gv_joined_text codes;
    if (like && like->compression) {
        gv_arena_mark mark = gv_arena_position(arena);
        *symbols = *(const gv_symbols *)(like + 1);
        GV_TRY(gv_symbols_compress(arena, symbols, text, &codes));
        if (compression_of(text, &codes) <= like->compression + like->compression / TOLERATED_DRIFT) {
            header->compression = like->compression;
            *text = codes;
            return GV_OK;
        }
        gv_arena_rewind(arena, mark);
    }
    header->trained = true;
    GV_TRY(gv_symbols_train(arena, text, symbols));
    GV_TRY(gv_symbols_compress(arena, symbols, text, &codes));
    if (compression_of(text, &codes) <= WORTHWHILE_COMPRESSION) {
        header->compression = compression_of(text, &codes);
        *text = codes;
    }
    return GV_OK;
}

gv_status gv_texts_write(gv_buffer *bytes, gv_arena *arena, const gv_string *strings, uint32_t count,
                         const gv_texts *like) {
    gv_arena_mark mark = gv_arena_position(arena);
    gv_texts header = {.count = count};
    gv_joined_text text;
    gv_symbols symbols;
    GV_TRY(join(arena, strings, count, &text, &header.longest));
    bool hopeless = like && like->trained && !like->compression;
    if (text.offsets[count] >= LEAST_COMPRESSED_SIZE && !hopeless) {
        GV_TRY(compress(arena, &text, like, &symbols, &header));
    }
    size_t start = bytes->size;
    gv_buffer_append(bytes, &header, sizeof header);
    if (header.compression) {
        gv_buffer_append(bytes, &symbols, sizeof symbols);
    }
    GV_TRY(gv_integers_write(bytes, arena, text.offsets, count + 1, NULL));
    header.bytes_at = (uint32_t)(bytes->size - start);
    gv_buffer_append(bytes, text.bytes, (size_t)text.offsets[count]);
    GV_TRY(gv_buffer_status(bytes));
    header.size = bytes->size - start;
    memcpy(bytes->data + start, &header, sizeof header);
    gv_arena_rewind(arena, mark);
    return GV_OK;
}

/* Returns its length. */
static uint32_t put_symbol(const gv_symbols *symbols, uint8_t code, char *text) {
    uint32_t length = symbols->lengths[code];
    memcpy(text, &symbols->words[code], GV_SYMBOL_LONGEST);
    return length;
}

/* Expands a run of codes without regard to where strings end, noting where the text of each code starts. The
 * views are made afterwards: a loop for each string would end at a place that cannot be predicted. */
static void expand_run(const gv_symbols *symbols, const uint8_t *codes, size_t size, char *text,
                       uint32_t *starts) {
    uint32_t written = 0;
    size_t i = 0;
    while (i < size) {
        /* Most stretches of eight codes have no escape, and need no test for each. */
        uint64_t eight = gv_bits_word(codes + i);
        bool is_plain =
            i + sizeof eight <= size && ((~eight - 0x0101010101010101U) & eight & 0x8080808080808080U) == 0;
        if (GV_LIKELY(is_plain)) {
#pragma GCC unroll 8
            for (size_t n = 0; n < sizeof eight; n++, i++, eight >>= 8) {
                starts[i] = written;
                written += put_symbol(symbols, (uint8_t)eight, text + written);
            }
        } else if (codes[i] == GV_SYMBOL_ESCAPE) {
            starts[i] = written;
            text[written++] = (char)codes[i + 1];
            i += 2;
        } else {
            starts[i] = written;
            written += put_symbol(symbols, codes[i++], text + written);
        }
    }
    starts[size] = written;
}

enum {
    MOST_RUN_CODES = 4096
};

/* Opens the first of some compressed strings, and as many more as suit one run. Returns how many. */
static uint32_t open_run(const gv_texts *texts, const int64_t *offsets, uint32_t count, char **room,
                         gv_string *strings) {
    const uint8_t *codes = (const uint8_t *)texts + texts->bytes_at + offsets[0];
    uint32_t taken = 0;
    while (taken < count && offsets[taken + 1] - offsets[0] <= MOST_RUN_CODES) {
        taken++;
    }
    if (taken == 0) {
        strings[0] = gv_texts_open(texts, (gv_stored_text){codes, (size_t)(offsets[1] - offsets[0])}, room);
        return 1;
    }
    uint32_t starts[MOST_RUN_CODES + 1];
    size_t size = (size_t)(offsets[taken] - offsets[0]);
    char *text = *room;
    expand_run((const gv_symbols *)(texts + 1), codes, size, text, starts);
    uint32_t start = 0;
    for (uint32_t i = 0; i < taken; i++) {
        uint32_t end = starts[offsets[i + 1] - offsets[0]];
        strings[i] = gv_string_view_padded(text + start, end - start);
        start = end;
    }
    *room += start;
    return taken;
}

gv_status gv_texts_read(const gv_texts *texts, gv_arena *arena, uint32_t first, uint32_t count,
                        gv_string *strings) {
    if (count == 1) {
        return gv_texts_gather(texts, arena, &first, 1, strings);
    }
    const gv_integers *packed = gv_texts_offsets(texts);
    const char *bytes = (const char *)texts + texts->bytes_at;
    char *room = NULL;
    if (texts->compression) {
        size_t codes = (size_t)(gv_integers_get(packed, first + count) - gv_integers_get(packed, first));
        room = gv_arena_allocate(arena, GV_MIN(codes * GV_SYMBOL_LONGEST, (size_t)count * texts->longest));
        GV_NEED(room);
    }
    for (uint32_t done = 0; done < count; done += CHUNK) {
        int64_t offsets[CHUNK + 1];
        uint32_t size = GV_MIN(count - done, CHUNK);
        gv_integers_read(packed, first + done, size + 1, offsets);
        if (texts->compression) {
            for (uint32_t i = 0; i < size;) {
                i += open_run(texts, offsets + i, size - i, &room, strings + done + i);
            }
            continue;
        }
        for (uint32_t i = 0; i < size; i++) {
            strings[done + i] =
                gv_string_view_padded(bytes + offsets[i], (size_t)(offsets[i + 1] - offsets[i]));
        }
    }
    return GV_OK;
}

gv_status gv_texts_gather(const gv_texts *texts, gv_arena *arena, const uint32_t *indexes, uint32_t count,
                          gv_string *strings) {
    for (uint32_t done = 0; done < count; done += CHUNK) {
        gv_stored_text stored[CHUNK];
        uint32_t size = GV_MIN(count - done, CHUNK);
        size_t needed = 0;
        for (uint32_t i = 0; i < size; i++) {
            stored[i] = gv_texts_find(texts, indexes[done + i]);
            __builtin_prefetch(stored[i].bytes);
            needed += gv_texts_room(texts, stored[i]);
        }
        char *room = gv_arena_allocate(arena, needed);
        GV_NEED(room);
        for (uint32_t i = 0; i < size; i++) {
            strings[done + i] = gv_texts_open(texts, stored[i], &room);
        }
    }
    return GV_OK;
}
