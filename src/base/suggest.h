/* Finding the name that a user probably meant. */
#pragma once

#include "base/basics.h"

/* Start with {.wanted = name}, offer each candidate, then read `best`: NULL if none came close. */
typedef struct gv_suggestion {
    const char *wanted;
    const char *best;
    size_t distance;
} gv_suggestion;

void gv_suggestion_offer(gv_suggestion *suggestion, const char *candidate);
