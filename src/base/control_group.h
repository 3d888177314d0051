/* The limits that Linux control groups put on this process: the least of its own group's and of those above.
 * `root` goes before every path that is read, and is "" outside tests. UINT64_MAX means no limit. */
#pragma once

#include "base/basics.h"

uint64_t gv_control_group_memory(const char *root);
uint64_t gv_control_group_processors(const char *root);
