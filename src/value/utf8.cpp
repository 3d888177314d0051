/* A C name for simdjson's check of UTF-8. */
#include <simdjson.h>

#include "value/shims.h"

bool gv_validate_utf8(const char *text, size_t length) {
    return simdjson::validate_utf8(text, length);
}
