/* What comes from C++ libraries. text.h has the forms that the engine uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These return the end of what they wrote or read; NULL if there was no number. */
char *gv_digits_of_integer(char *text, char *end, int64_t integer);
char *gv_digits_of_float(char *text, char *end, double real, bool scientific);
const char *gv_digits_to_float(const char *text, const char *end, double *real);

bool gv_validate_utf8(const char *text, size_t length);

#ifdef __cplusplus
}
#endif
