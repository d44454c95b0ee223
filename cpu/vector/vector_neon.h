/* What vector.h asks of an instruction set, in NEON, which every aarch64 has. */
#pragma once

#include <arm_neon.h>

#include "core/base.h"

#define LANES ((ptrdiff_t)4)
#define REGISTERS 32
typedef float32x4_t floats;
typedef int32x4_t ints;

#define splat vdupq_n_f32
#define multiply_add(a, b, sum) vfmaq_f32(sum, a, b)
#define add_exact_product multiply_add
#define lesser vminq_f32
#define greater vmaxq_f32
#define square_root vsqrtq_f32
#define round_to_ints vcvtnq_s32_f32

/* The table look-up takes the index of each byte. */
static inline floats spread_alpha(floats values, ints of_pixel)
{
    return (floats)vqtbl1q_u8((uint8x16_t)values, (uint8x16_t)(of_pixel * 0x04040404 + 0x03020100));
}

static inline void gather_pairs(floats *first, floats *second, const float *table, ints at)
{
    const floats low = vcombine_f32(vld1_f32(table + at[0]), vld1_f32(table + at[1]));
    const floats high = vcombine_f32(vld1_f32(table + at[2]), vld1_f32(table + at[3]));
    *first = vuzp1q_f32(low, high);
    *second = vuzp2q_f32(low, high);
}

static inline ints widen(const uint8_t *pixels, int depth)
{
    const uint8x8_t bytes = vld1_u8(pixels);
    return (ints)vmovl_u16(depth == 8 ? vget_low_u16(vmovl_u8(bytes)) : (uint16x4_t)bytes);
}

static inline void narrow(uint8_t *pixels, const ints levels[4], int depth)
{
    const uint16x8_t low = vqmovun_high_s32(vqmovun_s32(levels[0]), levels[1]);
    const uint16x8_t high = vqmovun_high_s32(vqmovun_s32(levels[2]), levels[3]);
    if (depth == 8) {
        vst1q_u8(pixels, vuzp1q_u8((uint8x16_t)low, (uint8x16_t)high));
    } else {
        vst1q_u8(pixels, (uint8x16_t)low);
        vst1q_u8(pixels + sizeof low, (uint8x16_t)high);
    }
}

static inline void transpose(floats rows[4])
{
    const floats low02 = vzip1q_f32(rows[0], rows[2]), high02 = vzip2q_f32(rows[0], rows[2]);
    const floats low13 = vzip1q_f32(rows[1], rows[3]), high13 = vzip2q_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(low02, low13);
    rows[1] = vzip2q_f32(low02, low13);
    rows[2] = vzip1q_f32(high02, high13);
    rows[3] = vzip2q_f32(high02, high13);
}

#include "cpu/vector/vector.h"
