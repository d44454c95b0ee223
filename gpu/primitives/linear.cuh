/* For the primitives that sum pixels: converts samples to floats, and sums back to samples, as a
 * pass's `levels` say (linear light, premultiplied alpha, offsets). */
#pragma once

#include "gpu/primitives/fetch.cuh"
#include "gpu/primitives/primitive.h"

/* A pass as its kernels see it. */
struct linear_pass {
    struct image source, target;
    struct footprint footprint;
    struct levels levels;
    /* Storing needs only unpremultiplying and rounding, so quick_quad() can do it. */
    bool quick;
    struct rect window; /* Starts on a quad, and ends on one or at the target's edge. */
};

inline struct rect widened_to_quads(struct rect rect, int image_width)
{
    const int right = MIN((int)round_up(rect.x + rect.width, QUAD), image_width);
    rect.x -= rect.x % QUAD;
    rect.width = right - rect.x;
    return rect;
}

inline linear_pass linear_pass_of(const struct gpu_pass *call, struct rect window)
{
    struct levels rest = call->pass->levels;
    rest.alpha = rest.alpha == ALPHA_PREMULTIPLY ? ALPHA_STRAIGHT : rest.alpha;
    return {call->source,
            call->target,
            call->pass->footprint,
            gpu_levels(call),
            levels_are_plain(&rest),
            widened_to_quads(window, call->target.shape.width)};
}

/* Chooses the height of the bands that a kernel's thread blocks walk down. Taller bands repeat
 * fewer halo rows, so it picks the tallest that still make enough blocks to fill the device `waves`
 * times. The caller has set `shape.grid.x`. */
template <typename Kernel>
cudaError_t rows_per_band(int *rows, Kernel kernel, const launch_shape &shape, int height,
                          int waves)
{
    int device = 0, processors = 0, blocks_each = 0;
    RETURN_IF_FAILED(cudaGetDevice(&device));
    RETURN_IF_FAILED(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
    RETURN_IF_FAILED(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks_each, kernel, (int)(shape.block.x * shape.block.y), shape.shared_bytes));
    *rows = (int)div_up(height, MAX(waves * processors * blocks_each / shape.grid.x, 1));
    return cudaSuccess;
}

/* Values or sums in planar form (a plane for each channel), in shared or global memory. Rows are
 * 16-byte aligned. */
template <typename Value> struct planes_of {
    Value *values;
    unsigned channel_pitch, row_pitch;

    __host__ DEVICE_INLINE Value *at(int c, int x, int y) const
    {
        return values + (size_t)y * row_pitch + (c * channel_pitch + x);
    }
};
using planes = planes_of<float>;

/* In global memory the channels of each row lie together. */
template <typename Value> planes_of<Value> scratch_planes(void *memory, int width, int channels)
{
    const unsigned pitch = (unsigned)round_up(width, QUAD);
    return {static_cast<Value *>(memory), pitch, pitch * channels};
}

template <typename Value> size_t scratch_planes_bytes(int width, int height, int channels)
{
    return round_up(width, QUAD) * height * channels * sizeof(Value);
}

DEVICE_INLINE void read_four(float *values, const float *from)
{
    const float4 four = *reinterpret_cast<const float4 *>(from);
    values[0] = four.x;
    values[1] = four.y;
    values[2] = four.z;
    values[3] = four.w;
}

DEVICE_INLINE void write_four(float *to, const float *values)
{
    *reinterpret_cast<float4 *>(to) = make_float4(values[0], values[1], values[2], values[3]);
}

/* load_pixel() of four pixels, testing each option once rather than for each sample. */
template <typename Sample, int C>
DEVICE_INLINE void load_quad(float (&values)[C][QUAD], const quad<Sample, C> &pixels,
                             const struct levels &levels)
{
    constexpr int COLOURS = C % 2 ? C : C - 1;
#pragma unroll
    for (int i = 0; i < C * QUAD; i++)
        values[i / QUAD][i % QUAD] = pixels.value(i % QUAD, i / QUAD);
    if (levels.to_linear) {
#pragma unroll
        for (int i = 0; i < COLOURS * QUAD; i++)
            values[i / QUAD][i % QUAD] =
                __ldg(levels.to_linear + pixels.sample(i % QUAD, i / QUAD));
    }
    if (COLOURS < C && levels.alpha == ALPHA_PREMULTIPLY) {
#pragma unroll
        for (int i = 0; i < COLOURS * QUAD; i++)
            values[i / QUAD][i % QUAD] *= values[C - 1][i % QUAD];
    }
}

/* load_whole() of channel c of pixel k, for a sum of 32 or 64 bits. */
template <typename Sum, typename Sample, int C>
DEVICE_INLINE Sum whole_value(const quad<Sample, C> &pixels, int k, int c, struct levels levels)
{
    if (sizeof(Sum) == 4)
        /* Never set with 32-bit sums; this lets the compiler drop the look-ups. */
        levels.to_linear = nullptr;
    if (C % 2)
        levels.alpha = ALPHA_STRAIGHT;
    const int sample = pixels.sample(k, c);
    return C % 2 == 0 && c == C - 1
               ? sample
               : (Sum)load_whole(&levels, sample, pixels.sample(k, C - 1), 8 * sizeof(Sample));
}

/* store_pixel() for target pixel (x, y). */
template <typename Sample, int C>
DEVICE_INLINE void finish_pixel(int (&samples)[C], const float (&sums)[C], const linear_pass &pass,
                                int x, int y)
{
    const struct footprint &footprint = pass.footprint;
    struct levels levels = pass.levels;
    if (C % 2)
        /* Always so without alpha; this lets the compiler drop the other cases. */
        levels.alpha = ALPHA_STRAIGHT;
    int original[C] = {};
    if (levels.sharpen || levels.alpha == ALPHA_KEEP) {
        const struct shape &shape = pass.source.shape;
        read_pixel<Sample>(
            original, pass.source,
            bordered(x + footprint.left + footprint.anchor_x, shape.width, footprint.border),
            bordered(y + footprint.top + footprint.anchor_y, shape.height, footprint.border));
    }
    store_pixel(samples, sums, original, C, &levels, TOP<Sample>);
}

/* store_pixel() of four pixels of a `quick` pass. */
template <typename Sample, int C>
DEVICE_INLINE quad<Sample, C> quick_quad(const linear_pass &pass, const float (&sums)[C][QUAD])
{
    if (C % 2 == 0 && pass.levels.alpha == ALPHA_PREMULTIPLY) {
        float values[C][QUAD];
#pragma unroll
        for (int k = 0; k < QUAD; k++) {
            const float factor = unpremultiply_factor(sums[C - 1][k]);
#pragma unroll
            for (int c = 0; c < C; c++)
                values[c][k] = c < C - 1 ? sums[c][k] * factor : sums[c][k];
        }
        return quantise_quad<Sample>(values);
    }
    return quantise_quad<Sample>(sums);
}

/* Finishes and writes the target's quad at (x, y). */
template <typename Sample, int C>
DEVICE_INLINE void store_quad(const linear_pass &pass, int x, int y, const float (&sums)[C][QUAD])
{
    quad<Sample, C> pixels = {};
    if (pass.quick) {
        pixels = quick_quad<Sample>(pass, sums);
    } else {
#pragma unroll
        for (int k = 0; k < QUAD; k++) {
            float pixel_sums[C];
            int samples[C];
#pragma unroll
            for (int c = 0; c < C; c++)
                pixel_sums[c] = sums[c][k];
            finish_pixel<Sample>(samples, pixel_sums, pass, x + k, y);
#pragma unroll
            for (int c = 0; c < C; c++)
                pixels.put(k, c, samples[c]);
        }
    }
    write_aligned_quad(pass.target, x, y, pixels);
}
