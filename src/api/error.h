/* Errors on their way out of the library, and into it from callbacks. */
#pragma once

#include "base/context.h"
#include "gravel.h"

/* NULL for GV_OK. `query` may be NULL. */
gravel_error *gv_error_export(const gv_context *context, gv_status status, const char *query, bool compiling);
gravel_error *gv_error_usage(const char *detail, const char *format, ...) GV_PRINTF(2);
gravel_error *gv_error_no_memory(void);
gravel_error *gv_error_copy(const gravel_error *error);

/* Records and frees what a callback returned, if that is not NULL. `subject` says what the callback was for.
 */
gv_status gv_error_import(gv_context *context, gravel_error *error, gv_error_kind kind, const char *subject);
