/* What codec/png/byte_vector.h declares, for aarch64. Only that includes it. */
#pragma once

#include <arm_neon.h>

VECTOR_INLINE byte_vector vector_min(byte_vector a, byte_vector b)
{
    return vminq_u8(a, b);
}

VECTOR_INLINE byte_vector vector_max(byte_vector a, byte_vector b)
{
    return vmaxq_u8(a, b);
}

VECTOR_INLINE byte_vector vector_excess(byte_vector a, byte_vector b)
{
    return vqsubq_u8(a, b);
}

VECTOR_INLINE byte_vector vector_mean(byte_vector a, byte_vector b)
{
    return vhaddq_u8(a, b);
}

VECTOR_INLINE byte_vector vector_select(byte_vector mask, byte_vector set, byte_vector clear)
{
    return vbslq_u8(mask, set, clear);
}

VECTOR_INLINE byte_vector vector_zip_low(byte_vector a, byte_vector b)
{
    return vzip1q_u8(a, b);
}

VECTOR_INLINE byte_vector vector_zip_high(byte_vector a, byte_vector b)
{
    return vzip2q_u8(a, b);
}

VECTOR_INLINE byte_vector vector_odd_bytes(byte_vector a, byte_vector b)
{
    return vuzp2q_u8(a, b);
}

VECTOR_INLINE byte_vector vector_to_next_lane(byte_vector v)
{
    return vextq_u8((byte_vector){0}, v, 15);
}

/* Gives each lane its own bit, and adds up neighbours until eight lanes share a byte. */
VECTOR_INLINE uint64_t vector_mask_bits(const byte_vector masks[64 / VECTOR_BYTES])
{
    const byte_vector bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const byte_vector fours = vpaddq_u8(vpaddq_u8(masks[0] & bit, masks[1] & bit),
                                        vpaddq_u8(masks[2] & bit, masks[3] & bit));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

VECTOR_INLINE bool vector_is_zero(byte_vector v)
{
    return vmaxvq_u32(vreinterpretq_u32_u8(v)) == 0;
}

VECTOR_INLINE uint32_t vector_sum(byte_vector v)
{
    return vaddlvq_u8(v);
}

VECTOR_INLINE byte_vector vector_gather(const uint8_t *const *places, size_t offset)
{
    return vector_load(places[0] + offset);
}

VECTOR_INLINE void vector_scatter(uint8_t *const *places, size_t offset, byte_vector v)
{
    vector_store(places[0] + offset, v);
}
