/* C names for std::to_chars and fast_float. */
#include "value/shims.h"

#include <charconv>

#include <fast_float/fast_float.h>

char *gv_digits_of_integer(char *text, char *end, int64_t integer) {
    return std::to_chars(text, end, integer).ptr;
}

char *gv_digits_of_float(char *text, char *end, double real, bool scientific) {
    return std::to_chars(text, end, real,
                         scientific ? std::chars_format::scientific : std::chars_format::fixed)
        .ptr;
}

const char *gv_digits_to_float(const char *text, const char *end, double *real) {
    fast_float::from_chars_result result = fast_float::from_chars(text, end, *real);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}
