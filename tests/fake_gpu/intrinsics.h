/* CUDA's intrinsics that involve one thread only. Add any other that a kernel comes to need. */
#pragma once

#include <type_traits>

/* With mixed arguments, as in CUDA, the usual arithmetic conversions apply. */
template <typename A, typename B, typename Both = decltype(A() + B())> inline Both min(A a, B b)
{
    return (Both)a < (Both)b ? (Both)a : (Both)b;
}

template <typename A, typename B, typename Both = decltype(A() + B())> inline Both max(A a, B b)
{
    return (Both)a > (Both)b ? (Both)a : (Both)b;
}

template <typename T> inline T __ldg(const T *address)
{
    return *address;
}

inline float __uint_as_float(unsigned bits)
{
    return __builtin_bit_cast(float, bits);
}

inline unsigned __float_as_uint(float value)
{
    return __builtin_bit_cast(unsigned, value);
}

inline float __fdividef(float a, float b)
{
    return a / b;
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return (unsigned)((uint64_t)a * b >> 32);
}

/* Bits. */

inline int __popc(unsigned bits)
{
    return __builtin_popcount(bits);
}

inline int __popcll(unsigned long long bits)
{
    return __builtin_popcountll(bits);
}

inline int __ffs(int bits)
{
    return __builtin_ffs(bits);
}

inline int __ffsll(long long bits)
{
    return __builtin_ffsll(bits);
}

inline int __clz(int bits)
{
    return bits ? __builtin_clz(bits) : 32;
}

inline int __clzll(long long bits)
{
    return bits ? __builtin_clzll(bits) : 64;
}

inline unsigned __brev(unsigned bits)
{
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(bits);
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift)
{
    return (unsigned)(((uint64_t)high << 32 | low) << min(shift, 32U) >> 32);
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift)
{
    return (unsigned)(((uint64_t)high << 32 | low) >> min(shift, 32U));
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return (unsigned)(((uint64_t)high << 32 | low) << shift % 32 >> 32);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return (unsigned)(((uint64_t)high << 32 | low) >> shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    const uint64_t bytes = (uint64_t)high << 32 | low;
    return (unsigned)((bytes >> (selector & 7) * 8 & 255) |
                      (bytes >> (selector >> 4 & 7) * 8 & 255) << 8 |
                      (bytes >> (selector >> 8 & 7) * 8 & 255) << 16 |
                      (bytes >> (selector >> 12 & 7) * 8 & 255) << 24);
}

/* The bytes or halves of a word, side by side. A comparison gives all ones where it holds. */

typedef uint8_t fake_bytes __attribute__((vector_size(4)));
typedef int8_t fake_signed_bytes __attribute__((vector_size(4)));
typedef uint16_t fake_halves __attribute__((vector_size(4)));

#define FAKE_SIMD(name, Parts, expression)                \
    inline unsigned name(unsigned first, unsigned second) \
    {                                                     \
        const Parts a = (Parts)first, b = (Parts)second;  \
        return (unsigned)(expression);                    \
    }
FAKE_SIMD(__vadd4, fake_bytes, a + b)
FAKE_SIMD(__vsub4, fake_bytes, a - b)
FAKE_SIMD(__vhaddu4, fake_bytes, (a & b) + ((a ^ b) >> 1))
FAKE_SIMD(__vabsdiffu4, fake_bytes, a > b ? a - b : b - a)
FAKE_SIMD(__vminu4, fake_bytes, a < b ? a : b)
FAKE_SIMD(__vcmpeq4, fake_bytes, a == b)
FAKE_SIMD(__vcmpleu4, fake_bytes, a <= b)
FAKE_SIMD(__vseteq4, fake_bytes, (a == b) & 1)
FAKE_SIMD(__vsetne4, fake_bytes, (a != b) & 1)
FAKE_SIMD(__vminu2, fake_halves, a < b ? a : b)
FAKE_SIMD(__vmaxu2, fake_halves, a > b ? a : b)

inline unsigned __vabs4(unsigned word)
{
    return (unsigned)((fake_signed_bytes)word < 0 ? -(fake_bytes)word : (fake_bytes)word);
}

/* Dot products. The parts of a word are signed if the word is, and the sum wraps. */

template <int BITS, typename Word> inline unsigned fake_part(Word word, int index)
{
    return (unsigned)((Word)((unsigned)word << (32 - BITS * (index + 1))) >> (32 - BITS));
}

template <typename Word>
inline Word __dp4a(Word a, std::common_type_t<Word> b, std::common_type_t<Word> sum)
{
    for (int i = 0; i < 4; i++)
        sum = (Word)(sum + fake_part<8>(a, i) * fake_part<8>(b, i));
    return sum;
}

template <typename Word> inline Word __dp2a_lo(Word halves, Word bytes, Word sum)
{
    return (Word)(sum + fake_part<16>(halves, 0) * fake_part<8>(bytes, 0) +
                  fake_part<16>(halves, 1) * fake_part<8>(bytes, 1));
}

template <typename Word> inline Word __dp2a_hi(Word halves, Word bytes, Word sum)
{
    return __dp2a_lo(halves, (Word)(bytes >> 16), sum);
}

/* A launch's threads never run at the same time, so these need not be atomic. */

#define FAKE_ATOMIC(name, expression)                                        \
    template <typename T> inline T name(T *address, std::common_type_t<T> b) \
    {                                                                        \
        const T a = *address;                                                \
        *address = (expression);                                             \
        return a;                                                            \
    }
FAKE_ATOMIC(atomicAdd, a + b)
FAKE_ATOMIC(atomicMin, min(a, b))
FAKE_ATOMIC(atomicMax, max(a, b))
FAKE_ATOMIC(atomicOr, a | b)
FAKE_ATOMIC(atomicXor, a ^ b)

inline void __threadfence()
{
}
