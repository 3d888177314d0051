/* Which vector instructions a loop may use, decided at run time so that one binary runs on any x86-64. */
#pragma once

#include <stdatomic.h>

#include "base/basics.h"

typedef enum gv_simd {
    GV_SIMD_NONE,
    GV_SIMD_AVX2,   /* With BMI2 and POPCNT. */
    GV_SIMD_AVX512, /* F, BW, DQ and VL. */
} gv_simd;

extern _Atomic gv_simd gv_simd_in_use;

/* The best level that the processor has, unless it was lowered by gv_simd_limit or by setting GRAVEL_SIMD to
 * "none" or "avx2" in the environment. */
static inline gv_simd gv_simd_level(void) {
    return atomic_load_explicit(&gv_simd_in_use, memory_order_relaxed);
}

/* For tests: uses nothing above `most` from now on. */
void gv_simd_limit(gv_simd most);

/* Code with intrinsics goes under `#if GV_X86`, in functions marked with one of the targets. */
#if defined(__x86_64__)
#define GV_X86 1
#define GV_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define GV_TARGET_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx2,bmi,bmi2,popcnt")))
#else
#define GV_X86 0
#define GV_TARGET_AVX2
#define GV_TARGET_AVX512
#endif

/* Defines `static type name parameters`, which returns `call` compiled for the level in use. `call` is to a
 * GV_INLINE function, which the compiler then vectorises once for each level. */
#define GV_VECTORIZED(type, name, parameters, arguments, call)                                               \
    GV_TARGET_AVX512 static type name##_avx512 parameters {                                                  \
        return call arguments;                                                                               \
    }                                                                                                        \
    GV_TARGET_AVX2 static type name##_avx2 parameters {                                                      \
        return call arguments;                                                                               \
    }                                                                                                        \
    static type name parameters {                                                                            \
        gv_simd level = gv_simd_level();                                                                     \
        return level == GV_SIMD_AVX512 ? name##_avx512 arguments                                             \
               : level == GV_SIMD_AVX2 ? name##_avx2 arguments                                               \
                                       : call arguments;                                                     \
    }
