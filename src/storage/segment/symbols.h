/* Text compression that keeps each string readable alone: a table of up to 255 symbols of up to eight bytes,
 * each replaced by a one-byte code, and an escape for other bytes. The method is FSST's (Boncz, Neumann and
 * Leis, 2020). */
#pragma once

#include "base/arena.h"

enum {
    GV_SYMBOL_ESCAPE = 255,
    GV_SYMBOL_LONGEST = 8,
};

/* Stored as it is. */
typedef struct gv_symbols {
    uint64_t words[GV_SYMBOL_ESCAPE + 1];
    uint8_t lengths[GV_SYMBOL_ESCAPE + 1]; /* 0 for a code that is not in use. */
} gv_symbols;

/* Strings laid end to end and followed by GV_PADDING: string i is from offsets[i] to offsets[i + 1]. */
typedef struct gv_joined_text {
    uint8_t *bytes;
    int64_t *offsets;
    uint32_t count;
} gv_joined_text;

/* Chooses symbols from a sample of text that is not empty. `arena` is scratch. */
gv_status gv_symbols_train(gv_arena *arena, const gv_joined_text *text, gv_symbols *symbols);

/* The result lives in `arena`. Text with all 256 bytes in it is not compressed: the result is then that text.
 */
gv_status gv_symbols_compress(gv_arena *arena, const gv_symbols *symbols, const gv_joined_text *text,
                              gv_joined_text *codes);

/* Returns the end of the text, and may write GV_SYMBOL_LONGEST bytes past it. */
static inline char *gv_symbols_expand(const gv_symbols *symbols, const uint8_t *codes, const uint8_t *end,
                                      char *text) {
    while (codes < end) {
        uint8_t code = *codes++;
        if (GV_UNLIKELY(code == GV_SYMBOL_ESCAPE)) {
            *text++ = (char)*codes++;
        } else {
            size_t length = symbols->lengths[code];
            memcpy(text, &symbols->words[code], GV_SYMBOL_LONGEST);
            text += length;
        }
    }
    return text;
}
