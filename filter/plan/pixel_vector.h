/* The channels of one pixel as a vector that takes C's operators: channel c is element c, and any
 * spare elements hold no meaning. On the host that is a SIMD register. CUDA has no such types, so
 * there it is a struct with the same operators. */
#pragma once

#include "core/base.h"

#ifdef __cplusplus

template <typename Number> struct alignas(16) four {
    Number items[4];

    __host__ __device__ Number &operator[](int c)
    {
        return items[c];
    }
};

#define FOUR_OPERATOR(sign)                                                                       \
    template <typename Number>                                                                    \
    SHARED_INLINE four<Number> operator sign(four<Number> a, four<Number> b)                      \
    {                                                                                             \
        return {{a[0] sign b[0], a[1] sign b[1], a[2] sign b[2], a[3] sign b[3]}};                \
    }                                                                                             \
    template <typename Number> SHARED_INLINE four<Number> operator sign(four<Number> a, Number b) \
    {                                                                                             \
        return a sign four<Number>{{b, b, b, b}};                                                 \
    }
FOUR_OPERATOR(+)
FOUR_OPERATOR(-)
FOUR_OPERATOR(*)
#undef FOUR_OPERATOR

using pixel_floats = four<float>;
using pixel_words = four<uint32_t>;

SHARED_INLINE pixel_floats floats_of_words(pixel_words a)
{
    return {{(float)a[0], (float)a[1], (float)a[2], (float)a[3]}};
}

SHARED_INLINE pixel_words words_of_floats(pixel_floats a)
{
    return {{(uint32_t)a[0], (uint32_t)a[1], (uint32_t)a[2], (uint32_t)a[3]}};
}

#else

typedef float pixel_floats __attribute__((vector_size(16)));
typedef uint32_t pixel_words __attribute__((vector_size(16)));
typedef int32_t pixel_ints __attribute__((vector_size(16)));

/* Both take values from 0 to below 2^31, since x86 converts only signed integers quickly. */
SHARED_INLINE pixel_floats floats_of_words(pixel_words a)
{
    return __builtin_convertvector((pixel_ints)a, pixel_floats);
}

SHARED_INLINE pixel_words words_of_floats(pixel_floats a)
{
    return (pixel_words) __builtin_convertvector(a, pixel_ints);
}

#endif
