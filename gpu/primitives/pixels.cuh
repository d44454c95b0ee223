/* Moving pixels between an image and a thread's registers, singly or four at a time. */
#pragma once

#include "filter/plan/arithmetic.h"
#include "gpu/runtime/launch.cuh"

#define DEVICE_INLINE __device__ __forceinline__

template <typename Sample> constexpr float TOP = sizeof(Sample) == 1 ? 255.0F : 65535.0F;

/* image_row() in one instruction: strides fit in 32 bits. */
DEVICE_INLINE uint8_t *row_at(const struct image &image, int y)
{
    return image.pixels + (uint64_t)(uint32_t)y * (uint32_t)image.stride;
}

/* A sample as a float, and quantise(). Both go through the mantissa of 2^23, which is several times
 * quicker than a conversion instruction. */
DEVICE_INLINE float as_float(uint32_t sample)
{
    return __uint_as_float(sample | 0x4b000000) - 8388608.0F;
}

template <typename Sample> DEVICE_INLINE Sample as_sample(float value)
{
    return (Sample)__float_as_uint(fminf(fmaxf(value, 0), TOP<Sample>) + 8388608.0F);
}

/* Aligned so that it moves in one access, unless it has three channels. */
template <typename Sample, int C> struct alignas(sizeof(Sample) * (C == 3 ? 1 : C)) pixel {
    Sample samples[C];
};

/* (x, y) has been through border_index(): -1 reads zeros. */
template <typename Sample, int C>
DEVICE_INLINE void read_pixel(int (&samples)[C], const struct image &image, int x, int y)
{
    pixel<Sample, C> read = {};
    if (x >= 0 && y >= 0)
        read = reinterpret_cast<const pixel<Sample, C> *>(row_at(image, y))[x];
#pragma unroll
    for (int c = 0; c < C; c++)
        samples[c] = read.samples[c];
}

template <typename Sample, int C>
DEVICE_INLINE void write_pixel(const struct image &image, int x, int y, const int (&samples)[C])
{
    pixel<Sample, C> written;
#pragma unroll
    for (int c = 0; c < C; c++)
        written.samples[c] = (Sample)samples[c];
    reinterpret_cast<pixel<Sample, C> *>(row_at(image, y))[x] = written;
}

/* A *quad* is four neighbouring pixels, as they lie in memory. In every layout that is a whole
 * number of 32-bit words. */
constexpr int QUAD = 4;

template <typename Sample, int C>
struct alignas(C == 3 ? 4 * sizeof(Sample) : MIN(4 * sizeof(Sample) * C, 16)) quad {
    static constexpr int WORDS = C * sizeof(Sample), PER_WORD = 4 / sizeof(Sample);
    uint32_t words[WORDS];

    /* Channel c of pixel k, in the low bytes of `high`. */
    DEVICE_INLINE uint32_t sample(int k, int c, uint32_t high = 0) const
    {
        const int i = k * C + c, place = i % PER_WORD;
        return __byte_perm(words[i / PER_WORD], high,
                           sizeof(Sample) == 1 ? 0x7650 + place : 0x7610 + 0x22 * place);
    }

    /* as_float() of the sample. */
    DEVICE_INLINE float value(int k, int c) const
    {
        return __uint_as_float(sample(k, c, 0x4b000000)) - 8388608.0F;
    }

    /* Sets channel c of pixel k, which must be zero beforehand. */
    DEVICE_INLINE void put(int k, int c, int level)
    {
        const int i = k * C + c;
        words[i / PER_WORD] |= (uint32_t)level << (i % PER_WORD * 8 * sizeof(Sample));
    }
};

/* `x` is a multiple of QUAD, within the row. Pixels past the row's end hold no meaning. */
template <typename Sample, int C>
DEVICE_INLINE quad<Sample, C> read_aligned_quad(const struct image &image, int x, int y)
{
    return reinterpret_cast<const quad<Sample, C> *>(row_at(image, y))[(unsigned)x / QUAD];
}

/* `x` is a multiple of QUAD, within the row. Pixels past the row's end are left out. */
template <typename Sample, int C>
DEVICE_INLINE void write_aligned_quad(const struct image &image, int x, int y,
                                      const quad<Sample, C> &pixels)
{
    if (x + QUAD <= image.shape.width) {
        reinterpret_cast<quad<Sample, C> *>(row_at(image, y))[(unsigned)x / QUAD] = pixels;
        return;
    }
    Sample *samples = reinterpret_cast<Sample *>(row_at(image, y)) + x * C;
#pragma unroll
    for (int i = 0; i < (QUAD - 1) * C; i++)
        if (x + i / C < image.shape.width)
            samples[i] = (Sample)pixels.sample(i / C, i % C);
}

/* border_index() with its divisions out of line, for code that has many calls and rarely leaves the
 * image. */
static __device__ __noinline__ int far_border_index(int i, int size, enum border border)
{
    return border_index(i, size, border);
}

DEVICE_INLINE int bordered(int i, int size, enum border border)
{
    if (border == BORDER_CLAMP || (unsigned)i < (unsigned)size)
        return min(max(i, 0), size - 1);
    return far_border_index(i, size, border);
}

/* quantise() of one word's worth of values, packed. */
template <typename Sample> DEVICE_INLINE uint32_t quantise_word(const float *values)
{
    uint32_t word = 0;
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Sample) == 1) {
#pragma unroll
        for (int i = 2; i >= 0; i -= 2)
            asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;"
                : "+r"(word)
                : "r"(__float2int_rn(values[i + 1])), "r"(__float2int_rn(values[i])));
    } else {
        asm("cvt.pack.sat.u16.s32 %0, %1, %2;"
            : "=r"(word)
            : "r"(__float2int_rn(values[1])), "r"(__float2int_rn(values[0])));
    }
#else
    for (size_t i = 0; i < 4 / sizeof(Sample); i++)
        word |= (uint32_t)quantise(values[i], TOP<Sample>) << (i * 8 * sizeof(Sample));
#endif
    return word;
}

/* quantise() of each of four pixels' values. */
template <typename Sample, int C>
DEVICE_INLINE quad<Sample, C> quantise_quad(const float (&values)[C][QUAD])
{
    float in_order[QUAD * C];
#pragma unroll
    for (int i = 0; i < QUAD * C; i++)
        in_order[i] = values[i % C][i / C];
    quad<Sample, C> pixels;
#pragma unroll
    for (int w = 0; w < pixels.WORDS; w++)
        pixels.words[w] = quantise_word<Sample>(in_order + w * pixels.PER_WORD);
    return pixels;
}
