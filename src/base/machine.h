/* What this process may use of the machine, within its container's limits. */
#pragma once

#include "base/basics.h"

size_t gv_machine_memory(void);
unsigned gv_machine_processors(void);

/* How many forks led to this process. What was made under another count belongs to an ancestor. */
unsigned gv_fork_count(void);
