/* A vector of bytes, as wide as the including file is built for: AVX2, SSE2 or NEON. C's operators
 * work on it, and this adds what they lack. A *mask* has 0 or 255 in each lane. */
#pragma once

#include <string.h>

#include "core/base.h"

#ifdef __AVX2__
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t short_vector __attribute__((vector_size(VECTOR_BYTES)));

#define VECTOR_INLINE static inline __attribute__((always_inline))

VECTOR_INLINE byte_vector vector_load(const uint8_t *bytes)
{
    byte_vector v;
    memcpy(&v, bytes, sizeof v);
    return v;
}

VECTOR_INLINE void vector_store(uint8_t *bytes, byte_vector v)
{
    memcpy(bytes, &v, sizeof v);
}

VECTOR_INLINE byte_vector vector_equal(byte_vector a, byte_vector b)
{
    return (byte_vector)(a == b);
}

VECTOR_INLINE byte_vector vector_min(byte_vector a, byte_vector b);
VECTOR_INLINE byte_vector vector_max(byte_vector a, byte_vector b);
VECTOR_INLINE byte_vector vector_excess(byte_vector a, byte_vector b); /* a - b, but at least 0. */
VECTOR_INLINE byte_vector vector_mean(byte_vector a, byte_vector b);   /* Rounded down. */
VECTOR_INLINE byte_vector vector_select(byte_vector mask, byte_vector set, byte_vector clear);

/* Within each 16 bytes, the first or last 8 of `a`, alternating with those of `b`. */
VECTOR_INLINE byte_vector vector_zip_low(byte_vector a, byte_vector b);
VECTOR_INLINE byte_vector vector_zip_high(byte_vector a, byte_vector b);

/* Bytes 1, 3, 5... of `a`, and then those of `b`. */
VECTOR_INLINE byte_vector vector_odd_bytes(byte_vector a, byte_vector b);

/* Moves every byte up one lane, and zero into the first. */
VECTOR_INLINE byte_vector vector_to_next_lane(byte_vector v);

/* A bit for each of the 64 lanes of these masks. */
VECTOR_INLINE uint64_t vector_mask_bits(const byte_vector masks[64 / VECTOR_BYTES]);

VECTOR_INLINE bool vector_is_zero(byte_vector v);
VECTOR_INLINE uint32_t vector_sum(byte_vector v);

/* Each 16 bytes come from, or go to, their own one of `places[0]` and `places[16]`. */
VECTOR_INLINE byte_vector vector_gather(const uint8_t *const *places, size_t offset);
VECTOR_INLINE void vector_scatter(uint8_t *const *places, size_t offset, byte_vector v);

#ifdef __x86_64__
#include "codec/png/byte_vector_x86.h"
#else
#include "codec/png/byte_vector_neon.h"
#endif
