/* PRIMITIVE_SEPARABLE: a weighted sum along the rows, and then one down the columns. A thread block
 * loads a tile and its halo into shared memory as floats, and each thread sums a *span* of 16
 * pixels of one channel (tile.cuh).
 *
 * Up to MAX_FUSED_TAPS a side, fused_kernel does both directions and keeps the row sums on the
 * chip, and its weights are kernel arguments. Longer footprints run rows_kernel and then
 * columns_kernel, with the row sums in scratch memory and the weights in mask slots. */
#include "gpu/primitives/mask_slots.cuh"
#include "gpu/primitives/slabs.cuh"
#include "gpu/primitives/tile.cuh"

namespace
{

/* The most that keeps four channels within 48 KiB of shared memory. */
constexpr int MAX_FUSED_TAPS = 57;

template <int TAPS> struct fused_weights {
    float x[MAX_FUSED_TAPS];
    /* Padded with zeros in front, so that the last weight always applies to the newest row. */
    float y[TAPS];
};

/* A block walks down a band of the target, SPAN rows at a step. Each thread first sums a span of a
 * row, and then a span of its own column, whose earlier row sums it still has in registers. So no
 * row is summed twice within `band_rows`. */
template <typename Sample, int C, int TAPS>
__global__ void __launch_bounds__(TILE_WIDTH *C)
    fused_kernel(const linear_pass pass, const __grid_constant__ fused_weights<TAPS> weights,
                 const int band_rows)
{
    const struct footprint &footprint = pass.footprint;
    const int x = pass.window.x + blockIdx.x * TILE_WIDTH;
    const int y = pass.window.y + blockIdx.y * band_rows;
    const int height = min(band_rows, pass.window.y + pass.window.height - y);
    const tile sums(1, SPAN), values(footprint.width, SPAN, tile_floats(1, SPAN, C));
    const tile_loader<Sample, C> loader(pass, x + footprint.left, footprint.width);
    float *const own_column = sums.at(threadIdx.y, threadIdx.x, 0);

    float column[TAPS - 1 + SPAN] = {};
    /* A step finishes target rows from y + row, and the first steps only fill `column`. */
#pragma unroll 1
    for (int row = 1 - footprint.height; row < height; row += SPAN) {
        loader.load(values, pass, y + row + footprint.top + footprint.height - 1);
        __syncthreads();
        span across;
        across.slide_along(values.at(threadIdx.y, span_x(), span_y()), weights.x, footprint.width);
        across.write_along(sums.at(threadIdx.y, span_x(), span_y()));
        __syncthreads();

#pragma unroll
        for (int i = 0; i < TAPS - 1 + SPAN; i++)
            column[i] = i < TAPS - 1 ? column[i + SPAN] : own_column[(i - TAPS + 1) * sums.pitch];
        if (row + SPAN <= 0)
            continue;
        span down;
#pragma unroll
        for (int t = 0; t < TAPS - 1; t += 4) {
            if (t + 4 > TAPS - footprint.height) {
#pragma unroll
                for (int k = t; k < t + 4; k++)
                    down.add_tap(column, k, weights.y[k]);
            }
        }
        down.add_tap(column, TAPS - 1, weights.y[TAPS - 1]);
        down.write_down(own_column, sums.pitch);
        __syncthreads();
        store_tile<Sample, C>(pass, sums, x, y + row, max(-row, 0), min(height - row, SPAN));
    }
}

template <int TAPS> cudaError_t launch_fused(const struct gpu_pass *call, const linear_pass &pass)
{
    const struct footprint &footprint = pass.footprint;
    fused_weights<TAPS> weights = {};
    memcpy(weights.x, call->pass->separable.x_weights, footprint.width * sizeof(float));
    memcpy(weights.y + TAPS - footprint.height, call->pass->separable.y_weights,
           footprint.height * sizeof(float));

    return with_layout(pass.source.shape, [&](auto sample, auto c) {
        const auto kernel = fused_kernel<decltype(sample), c(), TAPS>;
        launch_shape shape = {
            dim3(blocks_for(pass.window.width, TILE_WIDTH)), dim3(TILE_WIDTH, c()),
            (tile_floats(1, SPAN, c()) + tile_floats(footprint.width, SPAN, c())) * sizeof(float)};
        /* Two waves of blocks balance the load between multiprocessors, which gains more than the
         * extra halo rows cost. */
        int rows = 0;
        RETURN_IF_FAILED(rows_per_band(&rows, kernel, shape, pass.window.height, 2));
        const int band_rows =
            (int)round_up(rows + footprint.height - 1, SPAN) - (footprint.height - 1);
        shape.grid.y = blocks_for(pass.window.height, band_rows);
        return launch(kernel, shape, call->stream, pass, weights, band_rows);
    });
}

/* `row_sums` starts with the first row that the window reads, and has a whole number of tiles. */
template <typename Sample, int C>
__global__ void __launch_bounds__(TILE_WIDTH *C)
    rows_kernel(const linear_pass pass, const slot_weights weights, const planes row_sums)
{
    const struct footprint &footprint = pass.footprint;
    const int x = blockIdx.x * TILE_WIDTH, y = blockIdx.y * SPAN;
    const tile values(min(footprint.width, SUM_RUN), SPAN);
    span total;
#pragma unroll 1
    for (int first = 0; first < footprint.width; first += SUM_RUN) {
        const int taps = min(footprint.width - first, SUM_RUN);
        tile_loader<Sample, C>(pass, pass.window.x + x + footprint.left + first, taps)
            .load(values, pass, pass.window.y + y + footprint.top);
        __syncthreads();
        span chain;
        chain.slide_along(values.at(threadIdx.y, span_x(), span_y()), weights + first, taps);
        total.add(chain);
        __syncthreads();
    }
    total.write_along(row_sums.at(threadIdx.y, x + span_x(), y + span_y()));
}

template <typename Sample, int C>
__global__ void __launch_bounds__(TILE_WIDTH *C)
    columns_kernel(const linear_pass pass, const slot_weights weights, const planes row_sums)
{
    const int x = blockIdx.x * TILE_WIDTH, y = blockIdx.y * SPAN;
    span total;
#pragma unroll 1
    for (int first = 0; first < pass.footprint.height; first += SUM_RUN) {
        const float *column = row_sums.at(threadIdx.y, x + threadIdx.x, y + first);
        const auto read = [&](float *to, int i) {
#pragma unroll
            for (int k = 0; k < 4; k++)
                to[k] = __ldg(column + (i + k) * row_sums.row_pitch);
        };
        span chain;
        chain.slide(read, weights + first, min(pass.footprint.height - first, SUM_RUN));
        total.add(chain);
    }
    const tile sums(1, SPAN);
    total.write_down(sums.at(threadIdx.y, threadIdx.x, 0), sums.pitch);
    __syncthreads();
    store_tile<Sample, C>(pass, sums, pass.window.x + x, pass.window.y + y, 0, SPAN);
}

/* The rows of sums that columns_kernel() may read. */
int summed_rows(int window_height, int footprint_height)
{
    return (int)(round_up(window_height, SPAN) + round_up(footprint_height - 1, SPAN));
}

/* To bound the scratch memory, a window is cut into vertical slabs of this width. Unlike horizontal
 * bands, they repeat no row sums. */
int slab_width(const struct pass *pass)
{
    constexpr size_t MAX_SLAB_BYTES = 128 * MIB;
    const size_t tile_bytes = scratch_planes_bytes<float>(
        TILE_WIDTH, summed_rows(pass->target.height, pass->footprint.height),
        pass->source.channels);
    const size_t tiles_across = div_up(pass->target.width, TILE_WIDTH);
    return (int)CLAMP(MAX_SLAB_BYTES / tile_bytes, 1, tiles_across) * TILE_WIDTH;
}

template <typename Sample, int C>
cudaError_t launch_slab(const struct gpu_pass *call, const linear_pass &pass)
{
    const struct footprint &footprint = pass.footprint;
    const unsigned tiles = blocks_for(pass.window.width, TILE_WIDTH);
    const planes row_sums = scratch_planes<float>(call->scratch, tiles * TILE_WIDTH, C);
    const launch_shape rows = {
        dim3(tiles, summed_rows(pass.window.height, footprint.height) / SPAN), dim3(TILE_WIDTH, C),
        tile_floats(MIN(footprint.width, SUM_RUN), SPAN, C) * sizeof(float)};
    const launch_shape columns = {dim3(tiles, blocks_for(pass.window.height, SPAN)),
                                  dim3(TILE_WIDTH, C), tile_floats(1, SPAN, C) * sizeof(float)};
    slot_weights slot;
    RETURN_IF_FAILED(claim_slot(&slot, call, call->pass->separable.x_weights, footprint.width));
    RETURN_IF_FAILED(launch(rows_kernel<Sample, C>, rows, call->stream, pass, slot, row_sums));
    RETURN_IF_FAILED(claim_slot(&slot, call, call->pass->separable.y_weights, footprint.height));
    return launch(columns_kernel<Sample, C>, columns, call->stream, pass, slot, row_sums);
}

bool is_fused(const struct footprint &footprint)
{
    return MAX(footprint.width, footprint.height) <= MAX_FUSED_TAPS;
}

size_t separable_scratch_bytes(const struct pass *pass)
{
    if (is_fused(pass->footprint))
        return 0;
    return scratch_planes_bytes<float>(slab_width(pass),
                                       summed_rows(pass->target.height, pass->footprint.height),
                                       pass->source.channels);
}

bool separable_claims_slots(const struct pass *pass)
{
    return !is_fused(pass->footprint);
}

cudaError_t launch_separable(const struct gpu_pass *call, struct rect window)
{
    const linear_pass pass = linear_pass_of(call, window);
    if (!is_fused(pass.footprint))
        return for_each_slab(pass, slab_width(call->pass), window.height, [&](const auto &slab) {
            return with_layout(pass.source.shape, [&](auto sample, auto c) {
                return launch_slab<decltype(sample), c()>(call, slab);
            });
        });
    /* A shorter column takes fewer registers, so more blocks run at once. */
    if (pass.footprint.height <= 9)
        return launch_fused<9>(call, pass);
    if (pass.footprint.height <= 25)
        return launch_fused<25>(call, pass);
    return launch_fused<MAX_FUSED_TAPS>(call, pass);
}

} // namespace

const struct gpu_primitive gpu_separable = {separable_scratch_bytes, launch_separable, false,
                                            separable_claims_slots};
