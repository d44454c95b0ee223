/* The tensor cores' product of byte matrices, in the forms of PTX's mma instruction. */
#pragma once

#include "gpu/primitives/pixels.cuh"

/* sums (16x8) += a (16x32, signed) x b (32x8, unsigned), wrapping on overflow. The whole warp must
 * call. Lane 4g + t holds:
 *
 *   a.x, a.z  eight bytes of row g             b.x, b.y   the same eight of column g
 *   a.y, a.w  the same eight of row g + 8
 *   sums.x, sums.y  columns 2t and 2t + 1 of row g;  sums.z, sums.w  the same of row g + 8
 *
 * Which eight does not matter to the sums, so long as the four values of t cover all 32. */
DEVICE_INLINE void multiply_add_bytes(int4 &sums, uint4 a, uint2 b)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums.x), "+r"(sums.y), "+r"(sums.z), "+r"(sums.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
    /* Turing multiplies a quarter of that at a time. */
    const auto quarter = [](int &left, int &right, uint32_t a_bytes, uint32_t b_bytes) {
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(left), "+r"(right)
            : "r"(a_bytes), "r"(b_bytes));
    };
    quarter(sums.x, sums.y, a.x, b.x);
    quarter(sums.z, sums.w, a.y, b.x);
    quarter(sums.x, sums.y, a.z, b.y);
    quarter(sums.z, sums.w, a.w, b.y);
#endif
}
