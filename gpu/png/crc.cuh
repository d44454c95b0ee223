/* The arithmetic of PNG's CRC, which is the remainder of a polynomial division over GF(2). The top
 * bit of a word is the coefficient of x^0. */
#pragma once

#include "core/base.h"

constexpr uint32_t POLYNOMIAL = 0xedb88320, ONE = 1U << 31;

__host__ __device__ constexpr uint32_t times_x(uint32_t value)
{
    return value >> 1 ^ (value & 1 ? POLYNOMIAL : 0);
}

__host__ __device__ constexpr uint32_t multiply(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (int power = 0; power < 32; power++, b = times_x(b))
        product ^= a & ONE >> power ? b : 0;
    return product;
}
