/* PRIMITIVE_GRADIENT: the magnitude of the Sobel gradient. This file has only the arithmetic. The
 * kernel is in small_footprint.cuh, and hands it words that each hold two samples, one at the top
 * of each 16-bit half. */
#include "gpu/primitives/small_footprint.cuh"

namespace
{

struct sobel {
    static constexpr int SIDE = 3;
    static constexpr bool KEEPS_ALPHA = true;

    static DEVICE_INLINE void apply(uint32_t *results, uint32_t (*rows)[SIDE], int depth)
    {
        const int top = (1 << depth) - 1;
#pragma unroll
        for (int y = 0; y < STRIP_ROWS; y++) {
            results[y] = 0;
#pragma unroll
            for (int shift = 16 - depth; shift < 32; shift += 16) {
                const auto at = [&](int i, int j) { return (int)(rows[y + j][i] >> shift) & top; };
                const auto across = [&](int j) { return at(2, j) - at(0, j); };
                const auto along = [&](int j) { return at(0, j) + 2 * at(1, j) + at(2, j); };
                const int sobel_x = across(0) + 2 * across(1) + across(2);
                const int sobel_y = along(2) - along(0);
                results[y] |= (uint32_t)gradient_level((float)sobel_x, (float)sobel_y, (float)top)
                              << shift;
            }
        }
    }
};

} // namespace

const gpu_primitive gpu_gradient = {nullptr, launch_small_footprint<sobel>, false, nullptr};
