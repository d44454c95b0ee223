/* Cuts a window into *slabs*: rectangles that are small enough to bound a primitive's scratch. */
#pragma once

#include "gpu/primitives/linear.cuh"

/* The first and largest slab of the whole target. */
inline struct rect largest_slab(const struct pass *pass, int width, int height)
{
    return {0, 0, MIN(pass->target.width, width), MIN(pass->target.height, height)};
}

/* Calls `use` with a pass for each slab of the window. `width` is a multiple of QUAD. */
template <typename Use>
cudaError_t for_each_slab(const linear_pass &whole, int width, int height, Use use)
{
    const struct rect window = whole.window;
    linear_pass slab = whole;
    for (int y = window.y; y < window.y + window.height; y += height) {
        for (int x = window.x; x < window.x + window.width; x += width) {
            slab.window = rect_overlap({x, y, width, height}, window);
            RETURN_IF_FAILED(use(slab));
        }
    }
    return cudaSuccess;
}
