/* Which file system serves which URL scheme. */
#pragma once

#include "io/file.h"

typedef struct gv_scheme {
    const char *name;
    /* As gv_file_system_for. */
    gv_status (*open)(const struct gv_scheme *scheme, gv_context *context, const char *location,
                      gv_options *options, gv_file_system **system);
    const struct gv_scheme *next;
} gv_scheme;

/* All zeros is an empty set. It only grows, so statements read it without a lock. */
struct gv_schemes {
    _Atomic(const gv_scheme *) first;
};

/* Borrows `scheme`, which hides any earlier or built-in one of its name. Thread-safe. */
void gv_schemes_add(gv_schemes *schemes, gv_scheme *scheme);

/* The length of the "s3" in "s3://bucket/key"; 0 for a plain path. */
size_t gv_scheme_length(const char *location);
