/* A 16-byte view of text or bytes. Up to 12 bytes are held inline and padded with zeros; a longer one keeps
 * its first four and borrows the whole. Text is valid UTF-8 and is not ended by a NUL. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"

enum {
    GV_STRING_INLINE = 12,
    GV_STRING_PREFIX = 4
};
#define GV_STRING_LIMIT ((size_t)INT32_MAX)

typedef union gv_string {
    struct {
        uint32_t length;
        char prefix[GV_STRING_PREFIX];
        const char *pointer;
    };
    struct {
        uint32_t inline_length;
        char bytes[GV_STRING_INLINE];
    };
    uint64_t words[2];
} gv_string;

static inline gv_string gv_string_view(const char *data, size_t length) {
    gv_string string = {.words = {0, 0}};
    string.length = (uint32_t)length;
    if (length > GV_STRING_INLINE) {
        memcpy(string.prefix, data, GV_STRING_PREFIX);
        string.pointer = data;
    } else if (length > 0) {
        memcpy(string.bytes, data, length);
    }
    return string;
}

/* The same without a call or a branch on short lengths, where 12 bytes at `data` are readable. Little-endian.
 */
static inline gv_string gv_string_view_padded(const char *data, size_t length) {
    uint32_t head;
    uint64_t tail;
    memcpy(&head, data, sizeof head);
    memcpy(&tail, data + sizeof head, sizeof tail);
    uint64_t head_mask = length >= GV_STRING_PREFIX ? UINT32_MAX : ((uint64_t)1 << (8 * length)) - 1;
    uint64_t tail_mask =
        length <= GV_STRING_PREFIX ? 0 : UINT64_MAX >> ((8 * (GV_STRING_INLINE - length)) & 63);
    return (gv_string){.words = {length | (head & head_mask) << 32,
                                 length > GV_STRING_INLINE ? (uint64_t)(uintptr_t)data : tail & tail_mask}};
}

static inline gv_string gv_string_of(const char *text) {
    return gv_string_view(text, strlen(text));
}

/* May point into `*string` itself. */
static inline const char *gv_string_data(const gv_string *string) {
    return string->length > GV_STRING_INLINE ? string->pointer : string->bytes;
}

static inline bool gv_string_equal(const gv_string *a, const gv_string *b) {
    if (a->words[0] != b->words[0]) {
        return false;
    }
    return a->words[1] == b->words[1] ||
           (a->length > GV_STRING_INLINE && memcmp(a->pointer, b->pointer, a->length) == 0);
}

/* By bytes, which is by code point. */
static inline int gv_string_compare(const gv_string *a, const gv_string *b) {
    uint32_t a_prefix = __builtin_bswap32((uint32_t)(a->words[0] >> 32));
    uint32_t b_prefix = __builtin_bswap32((uint32_t)(b->words[0] >> 32));
    if (a_prefix != b_prefix) {
        return a_prefix < b_prefix ? -1 : 1;
    }
    int order = memcmp(gv_string_data(a), gv_string_data(b), GV_MIN(a->length, b->length));
    return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

static inline uint64_t gv_inline_string_hash(const gv_string *string) {
    return gv_hash_combine(gv_hash_word(string->words[0]), string->words[1]);
}

static inline uint64_t gv_string_hash(const gv_string *string) {
    return string->length > GV_STRING_INLINE ? gv_hash_bytes(string->pointer, string->length)
                                             : gv_inline_string_hash(string);
}

/* Makes the view borrow from `arena` instead. */
static inline gv_status gv_string_keep(gv_arena *arena, gv_string *string) {
    if (string->length > GV_STRING_INLINE) {
        const char *copy = gv_arena_copy(arena, string->pointer, string->length);
        GV_NEED(copy);
        string->pointer = copy;
    }
    return GV_OK;
}
