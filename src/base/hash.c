/* Hashing of bytes, by xxHash. */
#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t gv_hash_bytes(const void *data, size_t size) {
    return XXH3_64bits(data, size);
}
