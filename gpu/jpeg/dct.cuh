/* What the kernels of the forward and the inverse DCT share. */
#pragma once

#include <cuda_runtime.h>

#include "codec/jpeg/zigzag.h"

/* A constant with this many fractional bits, rounded as libjpeg rounds it. */
__host__ __device__ constexpr int fixed(double value, int bits)
{
    return (int)(value * (1 << bits) + 0.5);
}
