/* What the kernels of the forward and the inverse DCT share. */
#pragma once

#include <cuda_runtime.h>

/* Where the coefficient of this row and column is in zigzag order. */
__host__ __device__ constexpr int zigzag_index(int row, int column)
{
    const bool far = row + column > 7; /* The second half mirrors the first. */
    const int y = far ? 7 - row : row, x = far ? 7 - column : column;
    const int index = (x + y) * (x + y + 1) / 2 + ((x + y) % 2 ? y : x);
    return far ? 63 - index : index;
}

/* A constant with this many fractional bits, rounded as libjpeg rounds it. */
__host__ __device__ constexpr int fixed(double value, int bits)
{
    return (int)(value * (1 << bits) + 0.5);
}
