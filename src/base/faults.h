/* What fault tests and sanitizers need from the allocators. */
#pragma once

#include "base/memory.h"

#ifdef __has_feature
#define GV_HAS_FEATURE(name) __has_feature(name)
#else
#define GV_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || GV_HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define GV_WATCHED true
#define GV_FORBID(start, size) ASAN_POISON_MEMORY_REGION(start, size)
#define GV_PERMIT(start, size) ASAN_UNPOISON_MEMORY_REGION(start, size)
#else
#define GV_WATCHED false
#define GV_FORBID(start, size) ((void)(start), (void)(size))
#define GV_PERMIT(start, size) ((void)(start), (void)(size))
#endif

/* As gv_memory_fail_after, but every later allocation is refused too, until that turns it off. */
void gv_memory_fail_from(gv_memory *memory, int64_t successes);
/* How many allocations are left before the refusal; negative once it has happened. */
int64_t gv_memory_successes_left(const gv_memory *memory);
/* Counts one allocation, and says whether to refuse it. */
bool gv_memory_fault_is_due(gv_memory *memory);
