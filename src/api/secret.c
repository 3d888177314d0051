/* Credentials reach a statement in two ways: as options, and inside URLs. */
#include "api/secret.h"

#include <strings.h>

#include "gravel.h"

static bool contains_any(const char *text, size_t length, const char *const *words) {
    for (; *words; words++) {
        size_t word_length = strlen(*words);
        for (size_t at = 0; at + word_length <= length; at++) {
            if (strncasecmp(text + at, *words, word_length) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* A user name and password come before an `@`, and a signature after a `?`. */
static bool has_signed_url(const char *text, size_t length) {
    bool in_url = false;
    for (size_t at = 0; at < length; at++) {
        if (length - at >= strlen("://") && memcmp(text + at, "://", strlen("://")) == 0) {
            in_url = true;
        } else if (text[at] == '\'' || text[at] == '"') {
            in_url = false;
        } else if (in_url && (text[at] == '@' || text[at] == '?')) {
            return true;
        }
    }
    return false;
}

bool gv_text_is_secret(const char *text, size_t length) {
    static const char *const takes_options[] = {"://",    "LOAD",   "COPY",   "MOUNT",
                                                "IMPORT", "EXPORT", "BACKUP", NULL};
    static const char *const credentials[] = {"secret",  "token",  "password", "credential",        "_key",
                                              "headers", "bearer", "sas_",     "connection_string", NULL};
    return has_signed_url(text, length) ||
           (contains_any(text, length, takes_options) && contains_any(text, length, credentials));
}

bool gravel_statement_is_secret(const char *text, size_t length) {
    return gv_text_is_secret(text, length);
}
