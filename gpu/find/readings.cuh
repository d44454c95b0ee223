/* The readings of find/network.h, for four channels of one pixel: a *quad*. */
#pragma once

#include "find/network.h"
#include "gpu/runtime/launch.cuh"

/* Applies `function` to each channel of the quads. */
template <typename Function, typename... Quads>
__device__ __forceinline__ float4 each(Function function, Quads... quads)
{
    return make_float4(function(quads.x...), function(quads.y...), function(quads.z...),
                       function(quads.w...));
}

__device__ __forceinline__ float4 multiply_add(float4 a, float4 b, float4 sum)
{
    return each([](float x, float y, float z) { return fmaf(x, y, z); }, a, b, sum);
}

__device__ __forceinline__ float4 activate_quad(float4 quad, activation how)
{
    if (how == LINEAR)
        return quad;
    if (how == RELU)
        return each([](float x) { return activate(x, RELU); }, quad);
    return each([how](float x) { return activate(x, how); }, quad);
}

__device__ __forceinline__ float4 quad_at(const float *values)
{
    return *reinterpret_cast<const float4 *>(values);
}

__device__ __forceinline__ float4 quad_at(const tensor_view &view, int x, int y, int c)
{
    return quad_at(view_pixel(view, x, y) + c);
}

__device__ __forceinline__ float4 quad_or_zero(const tensor_view &view, int x, int y, int c)
{
    return view_holds(view, x, y) ? quad_at(view, x, y, c) : float4{};
}

__device__ __forceinline__ float4 pooled_quad(const tensor_view &view, int x, int y, int c)
{
    return each([](float p, float q, float r, float s) { return fmaxf(fmaxf(p, q), fmaxf(r, s)); },
                quad_at(view, 2 * x, 2 * y, c), quad_at(view, 2 * x + 1, 2 * y, c),
                quad_at(view, 2 * x, 2 * y + 1, c), quad_at(view, 2 * x + 1, 2 * y + 1, c));
}

__device__ __forceinline__ float4 doubled_quad(const tensor_view &view, int x, int y, int c)
{
    const int far_x = farther_pixel(x, view.width), far_y = farther_pixel(y, view.height);
    return each([](float p, float q, float r,
                   float s) { return quarter_toward(quarter_toward(p, q), quarter_toward(r, s)); },
                quad_at(view, x / 2, y / 2, c), quad_at(view, far_x, y / 2, c),
                quad_at(view, x / 2, far_y, c), quad_at(view, far_x, far_y, c));
}

__device__ __forceinline__ float4 gated_quad(const tensor_view &view, const float *gate, int x,
                                             int y, int c)
{
    return each([](float value, float weight) { return value * weight; }, quad_at(view, x, y, c),
                quad_at(gate + c));
}

/* A quad is one pixel of the network's input. */
__device__ __forceinline__ float4 window_quad(const tensor_view &view, int x, int y, int c)
{
    const unsigned tap = (unsigned)c / INPUT_CHANNELS;
    return quad_or_zero(view, 2 * x + tap % WINDOW_SIDE, 2 * y + tap / WINDOW_SIDE, 0);
}

/* The depthwise sums of ROWS pixels down from (x, y), which share their loads. `weights` points at
 * the quad's bias. */
template <int SIZE, int STRIDE, int ROWS>
__device__ __forceinline__ void convolve_quads(float4 (&sums)[ROWS], const tensor_view &view,
                                               const float *weights, int pitch, int x, int y, int c)
{
    const int left = first_tap(x, SIZE, STRIDE), top = first_tap(y, SIZE, STRIDE);
    const int row_floats = view.width * view.channels;
    const float *corner = view.values + (top * row_floats + left * view.channels + c);
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        sums[r] = quad_at(weights);
#pragma unroll
    for (int k = 0; k < (ROWS - 1) * STRIDE + SIZE; k++)
#pragma unroll
        for (int i = 0; i < SIZE; i++) {
            const float4 value = view_holds(view, left + i, top + k)
                                     ? quad_at(corner + (k * row_floats + i * view.channels))
                                     : float4{};
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                if (const int j = k - r * STRIDE; j >= 0 && j < SIZE)
                    sums[r] =
                        multiply_add(value, quad_at(weights + (1 + j * SIZE + i) * pitch), sums[r]);
        }
}
