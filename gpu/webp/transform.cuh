/* VP8's two 4x4 transforms, in one thread's registers. The DCT is for samples. The Walsh-Hadamard
 * transform is for a macroblock's DCs, and is the same with both multipliers 1.
 *
 * Only the inverses have to be the decoder's, bit for bit. */
#pragma once

#include "gpu/webp/syntax.cuh"

enum transform { DCT, WALSH };

/* sqrt(2) times the cosine and the sine of pi / 8, in 65536ths. */
constexpr int COSINE = 85627, SINE = 35468;

template <transform KIND> __device__ __forceinline__ void forward_line(float *line, int stride)
{
    constexpr float cosine = KIND == DCT ? COSINE / 65536.0F : 1,
                    sine = KIND == DCT ? SINE / 65536.0F : 1;
    const float outer = line[0] + line[3 * stride], inner = line[stride] + line[2 * stride];
    const float wide = line[0] - line[3 * stride], narrow = line[stride] - line[2 * stride];
    line[0] = outer + inner;
    line[stride] = fmaf(wide, cosine, narrow * sine);
    line[2 * stride] = outer - inner;
    line[3 * stride] = fmaf(wide, sine, narrow * -cosine);
}

/* In place. The coefficients still have to be multiplied by FORWARD_SCALE. */
constexpr float FORWARD_SCALE = 0.5F;
template <transform KIND> __device__ __forceinline__ void forward_transform(float (&block)[16])
{
#pragma unroll
    for (int y = 0; y < 4; y++)
        forward_line<KIND>(block + 4 * y, 1);
#pragma unroll
    for (int x = 0; x < 4; x++)
        forward_line<KIND>(block + x, 4);
}

/* One of a line's four outputs. */
template <transform KIND>
__device__ __forceinline__ int inverse_line(const int *line, int stride, int at)
{
    const bool outer = at == 0 || at == 3;
    const int even = outer ? line[0] + line[2 * stride] : line[0] - line[2 * stride];
    const int first = KIND == DCT ? line[stride] * (outer ? COSINE : SINE) >> 16 : line[stride];
    const int third =
        KIND == DCT ? line[3 * stride] * (outer ? SINE : COSINE) >> 16 : line[3 * stride];
    const int odd = outer ? first + third : first - third;
    return at < 2 ? even + odd : even - odd;
}

struct coefficients {
    int at[16];
};

__device__ __forceinline__ coefficients dequantise(const block_levels levels,
                                                   const vp8_quantiser &quantiser)
{
    coefficients block;
#pragma unroll
    for (int n = 0; n < 16; n++)
        block.at[zigzag(n)] = levels.at[n] * quantiser.steps[n > 0];
    return block;
}

/* One output of the block, so that threads can share a block without exchanging anything. */
template <transform KIND>
__device__ __forceinline__ int inverse_transform(const coefficients &block, int x, int y)
{
    int row[4];
#pragma unroll
    for (int column = 0; column < 4; column++)
        row[column] = inverse_line<KIND>(block.at + column, 4, y);
    return (inverse_line<KIND>(row, 1, x) + (KIND == DCT ? 4 : 3)) >> 3;
}
