/* Which vector instructions this processor has. Code in a file named *_sse2.c, *_avx2.c or
 * *_avx512.c is built on x86-64 only, and may be called only at that level or above. *_neon.c is
 * built on aarch64 only. */
#pragma once

enum simd_level {
    SIMD_NONE,     /* Plain C: the reference that every other level must equal. */
    SIMD_BASELINE, /* The 128-bit vectors of every x86-64 (SSE2) and every aarch64 (NEON). */
    SIMD_AVX2,     /* With FMA, BMI1, BMI2 and POPCNT. */
    SIMD_AVX512,   /* F, BW, DQ and VL. */
};

/* On x86-64 it goes by glibc, so GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA makes the program and
 * libm behave as on a processor without those. */
enum simd_level simd_best(void);
const char *simd_name(enum simd_level level);
