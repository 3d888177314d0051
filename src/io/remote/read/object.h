/* Remote objects as files. Opening one costs a round trip, which also brings its tail; opening it again costs
 * none. These functions take the cache's lock. */
#pragma once

#include "io/remote/read/cache.h"

gv_status gv_object_open(gv_cache *cache, gv_context *context, const char *path, gv_file **file);

/* Starts on the round trips of files that will be opened in this order, and keeps many of them in flight. */
void gv_objects_expect(gv_cache *cache, const gv_entry *entries, size_t count);
