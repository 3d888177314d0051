/* The names and types that a database's catalogs use, each kept once and until it closes. So plans and
 * results may borrow them across checkpoints, and equal types are equal pointers. Only the writer calls this.
 */
#pragma once

#include "value/type.h"

typedef struct gv_symbols {
    gv_arena arena;
    struct gv_symbol *slots;
    uint32_t count;
    uint32_t capacity;
} gv_symbols;

/* Both return NULL if refused memory. */
const char *gv_symbols_name(gv_symbols *symbols, const char *name);
const gv_type *gv_symbols_type(gv_symbols *symbols, const gv_type *type);
