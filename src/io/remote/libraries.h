/* libcurl, libcrypto and expat, loaded when a URL is first used. */
#pragma once

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <expat.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "base/context.h"

#define GV_NETWORK_FUNCTIONS(F)                                                                              \
    F(curl_global_init)                                                                                      \
    F(curl_easy_init)                                                                                        \
    F(curl_easy_setopt)                                                                                      \
    F(curl_easy_getinfo)                                                                                     \
    F(curl_easy_strerror)                                                                                    \
    F(curl_easy_cleanup)                                                                                     \
    F(curl_multi_init)                                                                                       \
    F(curl_multi_setopt)                                                                                     \
    F(curl_multi_add_handle)                                                                                 \
    F(curl_multi_remove_handle)                                                                              \
    F(curl_multi_perform)                                                                                    \
    F(curl_multi_info_read)                                                                                  \
    F(curl_multi_poll)                                                                                       \
    F(curl_multi_wakeup)                                                                                     \
    F(curl_multi_cleanup)                                                                                    \
    F(EVP_sha256)                                                                                            \
    F(EVP_Digest)                                                                                            \
    F(EVP_EncodeBlock)                                                                                       \
    F(EVP_DecodeBlock)                                                                                       \
    F(HMAC)                                                                                                  \
    F(XML_ParserCreate)                                                                                      \
    F(XML_SetUserData)                                                                                       \
    F(XML_SetElementHandler)                                                                                 \
    F(XML_SetCharacterDataHandler)                                                                           \
    F(XML_Parse)                                                                                             \
    F(XML_ParserFree)

typedef struct gv_network_functions {
#define GV_DECLARE(name) __typeof__(name) *(name);
    GV_NETWORK_FUNCTIONS(GV_DECLARE)
#undef GV_DECLARE
} gv_network_functions;

/* Valid once gv_network_load has succeeded. */
extern gv_network_functions gv_network;

/* Thread-safe, and cheap after the first call. */
gv_status gv_network_load(gv_context *context);
