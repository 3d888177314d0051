/* Public values are the engine's own under another name. What callers make is checked before it is used. */
#pragma once

#include "gravel.h"
#include "value/value.h"

struct gravel_arena {
    gv_arena arena;
};

static inline const gv_value *gv_value_inside(const gravel_value *value) {
    return (const gv_value *)value;
}

static inline gravel_value gv_value_outside(gv_value value) {
    gravel_value outside;
    memcpy(&outside, &value, sizeof outside);
    return outside;
}

/* Refuses a value from a caller that breaks the engine's rules. */
gv_status gv_value_admit(gv_context *context, const gv_value *value);

/* Empties an arena that will be used again, without holding on to much memory. */
void gv_arena_recycle(gv_arena *arena);
