/* Searching compressed strings without expanding them. */
#pragma once

#include "storage/graph.h"
#include "storage/segment/texts.h"

/* For `count` strings from `first` on: flags[i] is 0 only if the string does not hold the pattern. */
gv_status gv_texts_sieve(const gv_texts *texts, gv_text_pattern *pattern, uint32_t first, uint32_t count,
                         uint8_t *flags);
