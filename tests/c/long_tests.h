#pragma once

#include <stdint.h>
#include <stdlib.h>

/* GRAVEL_LONG_TESTS=n makes the seeded tests n times as long. */
static inline uint32_t lengthened(uint32_t rounds) {
    const char *factor = getenv("GRAVEL_LONG_TESTS");
    return rounds * (factor ? (uint32_t)strtoul(factor, NULL, 10) : 1);
}
