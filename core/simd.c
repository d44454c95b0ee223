#include "core/simd.h"

enum simd_level simd_best(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("popcnt"))
        return SIMD_NONE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return SIMD_AVX2;
    return SIMD_AVX512;
#else
    return SIMD_NONE;
#endif
}

const char *simd_name(enum simd_level level)
{
    static const char *const names[] = {"plain C", "AVX2", "AVX-512"};
    return names[level];
}
