/* A JPEG's components as planes of samples, before they are upsampled and turned into RGB. */
#pragma once

#include "gpu/jpeg/dct.cuh"
#include "gpu/jpeg/decoder.h"
#include "gpu/runtime/launch.cuh"

/* Its rows hold whole 8x8 blocks. */
struct plane {
    uint8_t *samples;
    uint32_t stride, height;
    uint32_t block_columns, block_rows;

    __host__ __device__ uint32_t blocks() const
    {
        return block_columns * block_rows;
    }
    __device__ uint8_t *row(uint32_t y) const
    {
        return samples + (size_t)y * stride;
    }
};

/* A grey picture's luma plane is the picture itself, and the other two are empty. */
struct planes {
    plane luma, blue, red;
};

size_t jpeg_planes_bytes(const jpeg_frame &frame);
planes jpeg_planes_at(uint8_t *memory, const jpeg_frame &frame, const image &target);

/* Fills the target from its planes, unless it is grey. */
cudaError_t jpeg_launch_colour(const gpu_jpeg &jpeg, const planes &all, const jpeg_frame &frame);

/* Eight numbers with 16 fractional bits, as bytes: clamped, and rounded down. */
__device__ __forceinline__ uint2 pack_levels(const int *values)
{
    const auto pair = [&](int i) {
        return __byte_perm(max(min(values[i], 0xffffff), 0), max(min(values[i + 1], 0xffffff), 0),
                           0x62);
    };
    return make_uint2(__byte_perm(pair(0), pair(2), 0x5410), __byte_perm(pair(4), pair(6), 0x5410));
}
