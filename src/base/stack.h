/* Limits on recursion, scaled to the calling thread's stack so that input cannot overflow it. */
#pragma once

#include "base/basics.h"

/* `limit` on a thread with a stack of 4 MiB or more, and less in proportion on a smaller one. */
uint32_t gv_stack_limit(uint32_t limit);
/* To end the message that refuses something for passing such a limit. Empty if the limits are whole. */
const char *gv_stack_advice(void);
