/* The hashes and encodings that signatures are made of. */
#pragma once

#include "base/context.h"

enum {
    GV_DIGEST_SIZE = 32
};

typedef struct gv_digest {
    uint8_t bytes[GV_DIGEST_SIZE];
} gv_digest;

/* In hexadecimal or in Base64. */
typedef struct gv_digest_text {
    char text[2 * GV_DIGEST_SIZE + 1];
} gv_digest_text;

/* SHA-256 and its HMAC. They fail only when OpenSSL runs out of memory. */
gv_status gv_digest_hash(const void *data, size_t size, gv_digest *digest);
gv_status gv_digest_sign(const void *key, size_t key_size, const char *text, gv_digest *digest);

gv_digest_text gv_digest_hexadecimal(const gv_digest *digest);
gv_digest_text gv_digest_base64(const gv_digest *digest);

/* `bytes` has room for as many as `text` has characters. False if it is not Base64. */
bool gv_base64_decode(const char *text, uint8_t *bytes, size_t *size);
