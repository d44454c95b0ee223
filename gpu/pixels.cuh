/* Moving pixels between an image and a thread's registers, singly or four at a time. */
#pragma once

#include "filter/arithmetic.h"
#include "gpu/launch.cuh"

#define DEVICE_INLINE __device__ __forceinline__

template <typename Sample> constexpr float TOP = sizeof(Sample) == 1 ? 255.0F : 65535.0F;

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
        read = reinterpret_cast<const pixel<Sample, C> *>(image_row(&image, y))[x];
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
    reinterpret_cast<pixel<Sample, C> *>(image_row(&image, y))[x] = written;
}

/* Four neighbouring pixels, as they lie in memory: whole words in every layout. */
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

    /* Planting the sample in the mantissa of 2^23 is several times quicker than a conversion. */
    DEVICE_INLINE float value(int k, int c) const
    {
        return __uint_as_float(sample(k, c, 0x4b000000)) - 8388608.0F;
    }

    /* Only into a place that holds zero. */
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
    return reinterpret_cast<const quad<Sample, C> *>(image_row(&image, y))[(unsigned)x / QUAD];
}

/* `x` is a multiple of QUAD, within the row. Pixels past the row's end are left out. */
template <typename Sample, int C>
DEVICE_INLINE void write_aligned_quad(const struct image &image, int x, int y,
                                      const quad<Sample, C> &pixels)
{
    if (x + QUAD <= image.shape.width) {
        reinterpret_cast<quad<Sample, C> *>(image_row(&image, y))[(unsigned)x / QUAD] = pixels;
        return;
    }
    Sample *samples = reinterpret_cast<Sample *>(image_row(&image, y)) + x * C;
#pragma unroll
    for (int i = 0; i < (QUAD - 1) * C; i++)
        if (x + i / C < image.shape.width)
            samples[i] = (Sample)pixels.sample(i / C, i % C);
}

/* Where four neighbouring columns read. A thread that walks down the image finds them once. */
struct quad_columns {
    int x[QUAD];
    bool inside; /* No border is involved. */
};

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

DEVICE_INLINE quad_columns columns_at(int x, int width, enum border border)
{
    quad_columns columns = {{x, x + 1, x + 2, x + 3}, x >= 0 && x + QUAD <= width};
    if (!columns.inside) {
#pragma unroll
        for (int k = 0; k < QUAD; k++)
            columns.x[k] = bordered(x + k, width, border);
    }
    return columns;
}

/* A quad at any column, from each of N rows that have been through border_index(). All the loads
 * are issued before any is waited for. */
template <typename Sample, int C, int N>
DEVICE_INLINE void read_quads(quad<Sample, C> (&quads)[N], const struct image &image,
                              const quad_columns &columns, const int (&rows)[N])
{
    constexpr int WORDS = quad<Sample, C>::WORDS, PIXEL_BYTES = C * sizeof(Sample);
    if (columns.inside) {
        const unsigned offset = columns.x[0] * PIXEL_BYTES;
#pragma unroll
        for (int n = 0; n < N; n++) {
            const uint32_t *from =
                reinterpret_cast<const uint32_t *>(image_row(&image, max(rows[n], 0))) + offset / 4;
            uint32_t words[WORDS + 1] = {};
#pragma unroll
            for (int w = 0; w < WORDS + (PIXEL_BYTES % 4 != 0); w++)
                words[w] = rows[n] < 0 ? 0 : __ldg(from + w);
#pragma unroll
            for (int w = 0; w < WORDS; w++)
                quads[n].words[w] = __funnelshift_r(words[w], words[w + 1], offset % 4 * 8);
        }
        return;
    }
#pragma unroll
    for (int n = 0; n < N; n++) {
        quads[n] = {};
#pragma unroll
        for (int k = 0; k < QUAD; k++) {
            int samples[C];
            read_pixel<Sample>(samples, image, columns.x[k], rows[n]);
#pragma unroll
            for (int c = 0; c < C; c++)
                quads[n].put(k, c, samples[c]);
        }
    }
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
