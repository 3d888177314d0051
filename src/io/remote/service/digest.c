/* All through OpenSSL. */
#include "io/remote/service/digest.h"

#include <stdio.h>

#include "io/remote/libraries.h"

gv_status gv_digest_hash(const void *data, size_t size, gv_digest *digest) {
    GV_NEED(gv_network.EVP_Digest(data, size, digest->bytes, NULL, gv_network.EVP_sha256(), NULL));
    return GV_OK;
}

gv_status gv_digest_sign(const void *key, size_t key_size, const char *text, gv_digest *digest) {
    GV_NEED(gv_network.HMAC(gv_network.EVP_sha256(), key, (int)key_size, (const uint8_t *)text, strlen(text),
                            digest->bytes, NULL));
    return GV_OK;
}

gv_digest_text gv_digest_hexadecimal(const gv_digest *digest) {
    gv_digest_text encoded;
    for (size_t i = 0; i < GV_DIGEST_SIZE; i++) {
        snprintf(encoded.text + 2 * i, sizeof "ff", "%02x", digest->bytes[i]);
    }
    return encoded;
}

gv_digest_text gv_digest_base64(const gv_digest *digest) {
    gv_digest_text encoded;
    gv_network.EVP_EncodeBlock((uint8_t *)encoded.text, digest->bytes, GV_DIGEST_SIZE);
    return encoded;
}

bool gv_base64_decode(const char *text, uint8_t *bytes, size_t *size) {
    size_t length = strlen(text);
    size_t padding = length - strcspn(text, "=");
    int decoded = gv_network.EVP_DecodeBlock(bytes, (const uint8_t *)text, (int)length);
    *size = (size_t)decoded - padding;
    return decoded > (int)padding;
}
