/* The `(name = value, ...)` options of a statement, as text. Names ignore case. Each layer takes those it
 * knows, and what nobody took is an error, so that a misspelt option is never ignored. Values may be secrets:
 * messages name an option, never its value. Taking an option is not thread-safe. */
#pragma once

#include "base/arena.h"
#include "base/context.h"

typedef struct gv_option {
    const char *name;
    const char *const *values; /* One for a scalar; a map gives its keys and values in turn. */
    uint32_t value_count;
    uint32_t position; /* In the query. */
    bool taken;
} gv_option;

typedef struct gv_options {
    gv_option *items;
    uint32_t count;
    const char *asked[64]; /* Names that were looked for, from which to suggest. */
    uint32_t asked_count;
} gv_options;

/* In all of these `options` may be NULL, and an absent option leaves `*value` as it is. */
const gv_option *gv_options_take(gv_options *options, const char *name);
gv_status gv_options_text(gv_context *context, gv_options *options, const char *name, const char **value);
gv_status gv_options_boolean(gv_context *context, gv_options *options, const char *name, bool *value);
gv_status gv_options_count(gv_context *context, gv_options *options, const char *name, uint64_t *value);
/* Bytes, written as gv_parse_size reads them. */
gv_status gv_options_size(gv_context *context, gv_options *options, const char *name, uint64_t *value);
/* The index in the NULL-ended `choices`, ignoring case. */
gv_status gv_options_choice(gv_context *context, gv_options *options, const char *name,
                            const char *const *choices, int *value);
gv_status gv_options_check_all_taken(gv_context *context, const gv_options *options);

/* Reads "4096", "512MB" or "1.5 GiB". */
bool gv_parse_size(const char *text, uint64_t *size);
