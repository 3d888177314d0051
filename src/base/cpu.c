/* Finds the processor's vector instructions once, when the library is loaded. */
#include "base/cpu.h"

#include <stdlib.h>

_Atomic gv_simd gv_simd_in_use;

static gv_simd supported_level(void) {
#if GV_X86
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
        return wide ? GV_SIMD_AVX512 : GV_SIMD_AVX2;
    }
#endif
    return GV_SIMD_NONE;
}

void gv_simd_limit(gv_simd most) {
    gv_simd supported = supported_level();
    gv_simd_in_use = GV_MIN(most, supported);
}

__attribute__((constructor)) static void choose_level(void) {
    const char *wanted = getenv("GRAVEL_SIMD");
    if (wanted && strcmp(wanted, "none") == 0) {
        gv_simd_limit(GV_SIMD_NONE);
    } else if (wanted && strcmp(wanted, "avx2") == 0) {
        gv_simd_limit(GV_SIMD_AVX2);
    } else {
        gv_simd_limit(GV_SIMD_AVX512);
    }
}
