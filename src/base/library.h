/* Shared libraries that are loaded when first needed. Linking them would bring dozens more, and several
 * milliseconds, into every start of every program. */
#pragma once

#include "base/context.h"

typedef struct gv_symbol {
    const char *name;
    void *pointer; /* The function pointer that is to hold its address. */
} gv_symbol;

typedef struct gv_library {
    const char *const *files; /* This and the next end with a NULL name. */
    const gv_symbol *symbols;
    bool (*start)(void); /* Called once all symbols are found. */
    const char *need;    /* What to tell a user who lacks the files. */
    atomic_bool is_loaded;
} gv_library;

/* Thread-safe, and cheap once it has succeeded. */
gv_status gv_library_load(gv_library *library, gv_context *context);
