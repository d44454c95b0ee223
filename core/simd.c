#include "core/simd.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>

#define BASELINE_NAME "SSE2"

enum simd_level simd_best(void)
{
    if (!CPU_FEATURE_ACTIVE(AVX2) || !CPU_FEATURE_ACTIVE(FMA) || !CPU_FEATURE_ACTIVE(BMI1) ||
        !CPU_FEATURE_ACTIVE(BMI2) || !CPU_FEATURE_ACTIVE(POPCNT))
        return SIMD_BASELINE;
    /* glibc's test for VL shifts into an int's sign bit, which UBSan stops at. */
    if (!CPU_FEATURE_ACTIVE(AVX512F) || !CPU_FEATURE_ACTIVE(AVX512BW) ||
        !CPU_FEATURE_ACTIVE(AVX512DQ) || !__builtin_cpu_supports("avx512vl"))
        return SIMD_AVX2;
    return SIMD_AVX512;
}
#else
#define BASELINE_NAME "NEON"

enum simd_level simd_best(void)
{
    return SIMD_BASELINE;
}
#endif

const char *simd_name(enum simd_level level)
{
    static const char *const names[] = {"plain C", BASELINE_NAME, "AVX2", "AVX-512"};
    return names[level];
}
