/* PRIMITIVE_ROTATE. A thread block loads the source under its tile into shared memory as floats,
 * along rows, so that the reads coalesce at any angle. Each thread then sums a few pixels. */
#include "filter/plan/rotation.h"
#include "gpu/primitives/pixel_floats.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

constexpr int TILE_SIDE = WARP, WARPS = 8;

struct rotate_pass {
    image target, source;
    struct levels levels;
    struct rotated_grid rotation;
    rect window;
    int pitch; /* Between the rows in shared memory, in pixels. */
};

template <typename Sample, int C>
DEVICE_INLINE void load_tile(pixel_floats *values, const rotate_pass &pass, rect reach)
{
    /* Rows are up to 48 long, so half warps cover them with less waste than whole ones. */
    constexpr int COLUMNS = WARP / 2, ROWS = 2 * WARPS;
    const shape shape = pass.source.shape;
    const int thread = threadIdx.y * WARP + threadIdx.x;
    for (int i = thread % COLUMNS; i < reach.width; i += COLUMNS) {
        const int x = max(min(reach.x + i, shape.width - 1), 0);
#pragma unroll
        for (int k = 0; k < 3; k++) {
            const int j = thread / COLUMNS + k * ROWS;
            const int y = max(min(reach.y + j, shape.height - 1), 0);
            const pixel_floats loaded = load_floats<Sample, C>(pass.source, x, y, pass.levels);
            if (j < reach.height)
                values[j * pass.pitch + i] = loaded;
        }
    }
}

DEVICE_INLINE pixel_floats bicubic(const pixel_floats *first, int pitch, float right, float down)
{
    float x_weights[4], y_weights[4];
    cubic_weights(x_weights, right);
    cubic_weights(y_weights, down);
    pixel_floats rows[4];
#pragma unroll
    for (int j = 0; j < 4; j++)
        rows[j] = cubic_sum(first + j * pitch, x_weights);
    return cubic_sum(rows, y_weights);
}

template <typename Sample, int C, int TARGET_C>
__global__ void __launch_bounds__(WARP *WARPS)
    rotate_kernel(const __grid_constant__ rotate_pass pass)
{
    auto *values = (pixel_floats *)shared_memory;
    const shape shape = pass.source.shape;
    const rect tile = rect_overlap(pass.window, {pass.window.x + (int)blockIdx.x * TILE_SIDE,
                                                 pass.window.y + (int)blockIdx.y * TILE_SIDE,
                                                 TILE_SIDE, TILE_SIDE});
    const rect reach = rotation_reach(&pass.rotation, tile);
    const int x = tile.x + threadIdx.x;
    const bool is_inside = (int)threadIdx.x < tile.width;
    if (rect_is_empty(rect_overlap(reach, shape_rect(shape)))) {
        for (int j = threadIdx.y; is_inside && j < tile.height; j += WARPS)
            write_pixel<Sample, TARGET_C>(pass.target, x, tile.y + j, {});
        return;
    }
    load_tile<Sample, C>(values, pass, reach);
    __syncthreads();

    int64_t at_x = rotation_position(&pass.rotation, AXIS_X, x, tile.y + threadIdx.y);
    int64_t at_y = rotation_position(&pass.rotation, AXIS_Y, x, tile.y + threadIdx.y);
    for (int j = threadIdx.y; is_inside && j < tile.height; j += WARPS) {
        const rotated_place across = rotation_place(at_x), down = rotation_place(at_y);
        const float cover =
            rotation_cover(across, shape.width) * rotation_cover(down, shape.height);
        const int first = (down.index - 1 - reach.y) * pass.pitch + across.index - 1 - reach.x;
        pixel_floats sums = {};
        if (cover != 0)
            sums = rotation_fade(bicubic(values + first, pass.pitch, across.share, down.share),
                                 cover, C, TOP<Sample>);
        store_floats<Sample, TARGET_C>(pass.target, x, tile.y + j, sums, pass.levels);
        at_x += WARPS * pass.rotation.per_y[AXIS_X];
        at_y += WARPS * pass.rotation.per_y[AXIS_Y];
    }
}

/* Shared memory's banks hold eight pixels, and eight lanes read at once, along a slanted line. If
 * that is nearer a row, they meet least with rows a multiple of 8 apart. Otherwise each step to
 * another row should move on by one bank, the same way as a step to another column does. */
int pitch_for(const rotated_grid &rotation, int side)
{
    const int64_t across = rotation.per_x[AXIS_X], down = rotation.per_x[AXIS_Y];
    const int shift = llabs(across) >= llabs(down) ? 0 : (across < 0) == (down < 0) ? 1 : -1;
    return (int)round_up(side - shift, 8) + shift;
}

cudaError_t launch_rotate(const gpu_pass *call, rect window)
{
    const rotated_grid &rotation = call->pass->rotation;
    const int64_t span =
        (TILE_SIDE - 1) * (llabs(rotation.per_x[AXIS_X]) + llabs(rotation.per_y[AXIS_X]));
    const int side = rotation_place(span).index + 5; /* The most that a tile reads. */
    const rotate_pass pass = {call->target, call->source, gpu_levels(call),
                              rotation,     window,       pitch_for(rotation, side)};
    const launch_shape shape = {
        {blocks_for(window.width, TILE_SIDE), blocks_for(window.height, TILE_SIDE)},
        {WARP, WARPS},
        (size_t)side * pass.pitch * sizeof(pixel_floats),
    };
    return with_layout(call->source.shape, [&](auto sample, auto channels) {
        using Sample = decltype(sample);
        constexpr int C = decltype(channels)::value;
        return launch(call->target.shape.channels == C ? rotate_kernel<Sample, C, C>
                                                       : rotate_kernel<Sample, C, C + C % 2>,
                      shape, call->stream, pass);
    });
}

} // namespace

const gpu_primitive gpu_rotate = {nullptr, launch_rotate, false, nullptr};
