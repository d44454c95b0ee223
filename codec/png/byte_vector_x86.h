/* What codec/png/byte_vector.h declares, for SSE2 and AVX2. Only that includes it. */
#pragma once

#include <immintrin.h>

#ifdef __AVX2__
#define X86(name, a, b) ((byte_vector)_mm256_##name((__m256i)(a), (__m256i)(b)))
#define X86_TOP_BITS(v) ((uint32_t)_mm256_movemask_epi8((__m256i)(v)))
#else
#define X86(name, a, b) ((byte_vector)_mm_##name((__m128i)(a), (__m128i)(b)))
#define X86_TOP_BITS(v) ((uint32_t)_mm_movemask_epi8((__m128i)(v)))
#endif

VECTOR_INLINE byte_vector vector_min(byte_vector a, byte_vector b)
{
    return X86(min_epu8, a, b);
}

VECTOR_INLINE byte_vector vector_max(byte_vector a, byte_vector b)
{
    return X86(max_epu8, a, b);
}

VECTOR_INLINE byte_vector vector_excess(byte_vector a, byte_vector b)
{
    return X86(subs_epu8, a, b);
}

VECTOR_INLINE byte_vector vector_mean(byte_vector a, byte_vector b)
{
    return X86(avg_epu8, a, b) - ((a ^ b) & 1);
}

VECTOR_INLINE byte_vector vector_select(byte_vector mask, byte_vector set, byte_vector clear)
{
#ifdef __AVX2__
    return (byte_vector)_mm256_blendv_epi8((__m256i)clear, (__m256i)set, (__m256i)mask);
#else
    return (set & mask) | (clear & ~mask);
#endif
}

VECTOR_INLINE byte_vector vector_zip_low(byte_vector a, byte_vector b)
{
    return X86(unpacklo_epi8, a, b);
}

VECTOR_INLINE byte_vector vector_zip_high(byte_vector a, byte_vector b)
{
    return X86(unpackhi_epi8, a, b);
}

VECTOR_INLINE byte_vector vector_odd_bytes(byte_vector a, byte_vector b)
{
    const byte_vector packed = X86(packus_epi16, (short_vector)a >> 8, (short_vector)b >> 8);
#ifdef __AVX2__
    return (byte_vector)_mm256_permute4x64_epi64((__m256i)packed, _MM_SHUFFLE(3, 1, 2, 0));
#else
    return packed;
#endif
}

VECTOR_INLINE byte_vector vector_to_next_lane(byte_vector v)
{
#ifdef __AVX2__
    const __m256i low_half_raised = _mm256_permute2x128_si256((__m256i)v, (__m256i)v, 0x08);
    return (byte_vector)_mm256_alignr_epi8((__m256i)v, low_half_raised, 15);
#else
    return (byte_vector)_mm_slli_si128((__m128i)v, 1);
#endif
}

VECTOR_INLINE uint64_t vector_mask_bits(const byte_vector masks[64 / VECTOR_BYTES])
{
    uint64_t bits = 0;
    for (int i = 0; i < 64 / VECTOR_BYTES; i++)
        bits |= (uint64_t)X86_TOP_BITS(masks[i]) << i * VECTOR_BYTES;
    return bits;
}

VECTOR_INLINE bool vector_is_zero(byte_vector v)
{
    return X86_TOP_BITS(vector_equal(v, (byte_vector){0})) == UINT32_MAX >> (32 - VECTOR_BYTES);
}

VECTOR_INLINE uint32_t vector_sum(byte_vector v)
{
    typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES)));
    const words eights = (words)X86(sad_epu8, v, (byte_vector){0});
    uint64_t sum = 0;
    for (int i = 0; i < VECTOR_BYTES / 8; i++)
        sum += eights[i];
    return (uint32_t)sum;
}

VECTOR_INLINE byte_vector vector_gather(const uint8_t *const *places, size_t offset)
{
#ifdef __AVX2__
    return (byte_vector)_mm256_loadu2_m128i((const __m128i *)(places[16] + offset),
                                            (const __m128i *)(places[0] + offset));
#else
    return vector_load(places[0] + offset);
#endif
}

VECTOR_INLINE void vector_scatter(uint8_t *const *places, size_t offset, byte_vector v)
{
#ifdef __AVX2__
    _mm256_storeu2_m128i((__m128i *)(places[16] + offset), (__m128i *)(places[0] + offset),
                         (__m256i)v);
#else
    vector_store(places[0] + offset, v);
#endif
}
