/* PRIMITIVE_VARYING_GAUSSIAN. A block loads its tile's source pixels into shared memory, unless the
 * pass takes none of the tile. A warp then makes a row at a time. If its pixels all have one
 * strength, they share their sums down the columns; otherwise each lane sums its own. */
#include "gpu/primitives/varying.cuh"

namespace
{

constexpr int WARPS = 8, TILE_HEIGHT = 4 * WARPS;

struct gaussian_pass {
    image target, source, mask;
    struct levels levels;
    varying_gaussian gaussian;
    enum border border;
    rect window;
    int tile_height;
};

template <int C> using values = channels_of<float, C>;

/* (x, y) has been through border_index(). */
template <typename Sample, int C>
DEVICE_INLINE values<C> load_values(const gaussian_pass &pass, int x, int y)
{
    values<C> loaded = {};
    if (pass.source.shape.depth != VALUE_DEPTH) {
        int samples[C];
        read_pixel<Sample>(samples, pass.source, x, y);
        load_pixel(loaded.values, samples, C, &pass.levels);
    } else if (x >= 0 && y >= 0) {
#pragma unroll
        for (int c = 0; c < C; c++)
            loaded.values[c] = reinterpret_cast<const float *>(row_at(pass.source, y))[x * C + c];
    }
    return loaded;
}

/* A pixel's weights along y. A whole warp must make them together. */
struct column_weights {
    float weights[GAUSSIAN_TAPS], total = 0;
    int idle = 0; /* How many taps at each end are 0 in every lane, up to 3. */

    DEVICE_INLINE column_weights(const varying_axis &axis, int y, int strength)
    {
        const float offset = gaussian_offset(&axis, y), falloff = gaussian_falloff(&axis, strength);
#pragma unroll
        for (int tap = 0; tap < GAUSSIAN_TAPS; tap++)
            total += weights[tap] = gaussian_weight(&axis, tap, offset, falloff);
#pragma unroll
        for (int tap = 0; tap < 3; tap++)
            idle += !__ballot_sync(WHOLE_WARP, weights[tap] + weights[GAUSSIAN_TAPS - 1 - tap] > 0);
    }

    /* Testing each weight for 0 would take three times the instructions of using it. */
    template <int IDLE, int C> DEVICE_INLINE values<C> sum_taps(const values<C> *top) const
    {
        values<C> sums = {};
#pragma unroll
        for (int tap = IDLE; tap < GAUSSIAN_TAPS - IDLE; tap++) {
            const values<C> read = top[tap];
#pragma unroll
            for (int c = 0; c < C; c++)
                sums.values[c] = fmaf(weights[tap], read.values[c], sums.values[c]);
        }
        return sums;
    }

    template <int C> DEVICE_INLINE values<C> sum_down(const values<C> *top) const
    {
        if (idle < 2)
            return idle == 0 ? sum_taps<0>(top) : sum_taps<1>(top);
        return idle == 2 ? sum_taps<2>(top) : sum_taps<3>(top);
    }
};

/* `column(tap)` gives the sums down the pixel's column `tap`. If that is cheap, the loop is
 * unrolled; otherwise columns of weight 0 are skipped. */
template <int C, int UNROLL, typename Column>
DEVICE_INLINE values<C> sum_along(const varying_axis &axis, int x, int strength, float total_y,
                                  Column column)
{
    const float offset = gaussian_offset(&axis, x), falloff = gaussian_falloff(&axis, strength);
    values<C> sums = {};
    float total = 0;
#pragma unroll UNROLL
    for (int tap = 0; tap < GAUSSIAN_TAPS; tap++) {
        const float weight = gaussian_weight(&axis, tap, offset, falloff);
        if (UNROLL == 1 && weight == 0)
            continue;
        const values<C> read = column(tap);
        total += weight;
#pragma unroll
        for (int c = 0; c < C; c++)
            sums.values[c] += weight * read.values[c];
    }
    const float normaliser = gaussian_normaliser(total, total_y);
#pragma unroll
    for (int c = 0; c < C; c++)
        sums.values[c] *= normaliser;
    return sums;
}

template <typename Sample, int C>
DEVICE_INLINE void store_values(const gaussian_pass &pass, int x, int y, const values<C> &means)
{
    if (pass.target.shape.depth != VALUE_DEPTH)
        return store_means<Sample>(pass.target, x, y, means.values, pass.levels);
#pragma unroll
    for (int c = 0; c < C; c++)
        reinterpret_cast<float *>(row_at(pass.target, y))[x * C + c] = means.values[c];
}

/* The source's values lie column by column, so that the taps of one are at fixed offsets. An odd
 * pitch spreads a row over the banks. */
__host__ DEVICE_INLINE int pitch_for(int rows)
{
    return rows | 1;
}

/* `patch` holds the values of `reach`, and `columns` has room for a row of it. */
template <typename Sample, int C>
DEVICE_INLINE void filter_row(const gaussian_pass &pass, const values<C> *patch, rect reach,
                              values<C> *columns, int x, int y, bool inside)
{
    const varying_gaussian &gaussian = pass.gaussian;
    const int own = inside ? strength_at(pass.mask, x, y, 0) : -1;
    const bool taken = gaussian_takes(&gaussian, own);
    const unsigned takers = __ballot_sync(WHOLE_WARP, taken);
    if (!takers)
        return;
    const int first = __shfl_sync(WHOLE_WARP, own, __ffs(takers) - 1);
    const int strength = taken ? own : first;
    const bool alike = !__ballot_sync(WHOLE_WARP, strength != first);

    const column_weights down(gaussian.y, y, strength);
    const int pitch = pitch_for(reach.height);
    const values<C> *top = patch + (gaussian_nearest(&gaussian.y, y) - GAUSSIAN_RADIUS - reach.y);
    for (int i = threadIdx.x; alike && i < reach.width; i += WARP)
        columns[i] = down.sum_down(top + i * pitch);
    __syncwarp();
    const int left = gaussian_nearest(&gaussian.x, x) - GAUSSIAN_RADIUS - reach.x;
    const auto shared_column = [&](int tap) { return columns[left + tap]; };
    const auto own_column = [&](int tap) { return down.sum_down(top + (left + tap) * pitch); };
    if (taken)
        store_values<Sample>(
            pass, x, y,
            alike ? sum_along<C, GAUSSIAN_TAPS>(gaussian.x, x, strength, down.total, shared_column)
                  : sum_along<C, 1>(gaussian.x, x, strength, down.total, own_column));
    __syncwarp();
}

/* Of this thread's pixels. Those outside the tile are moved into it, so that no read waits for a
 * branch. */
DEVICE_INLINE bool takes_any(const gaussian_pass &pass, rect tile)
{
    const int x = tile.x + min((int)threadIdx.x, tile.width - 1);
    bool any = false;
#pragma unroll
    for (int j = 0; j < TILE_HEIGHT; j += WARPS) {
        const int y = tile.y + min(j + (int)threadIdx.y, tile.height - 1);
        any |= gaussian_takes(&pass.gaussian,
                              reinterpret_cast<const uint16_t *>(row_at(pass.mask, y))[x]);
    }
    return any;
}

template <typename Sample, int C>
__global__ void __launch_bounds__(WARP *WARPS, 4)
    varying_gaussian_kernel(const __grid_constant__ gaussian_pass pass)
{
    const rect tile =
        rect_overlap({pass.window.x + (int)blockIdx.x * WARP,
                      pass.window.y + (int)blockIdx.y * pass.tile_height, WARP, pass.tile_height},
                     pass.window);
    const int x = tile.x + threadIdx.x, end = tile.y + tile.height;
    const bool inside = (int)threadIdx.x < tile.width;
    if (pass.mask.pixels && !__syncthreads_or(takes_any(pass, tile)))
        return;

    const rect reach = gaussian_reach(&pass.gaussian, tile);
    auto *patch = reinterpret_cast<values<C> *>(shared_memory);
    const int pitch = pitch_for(reach.height);
    for (int i = threadIdx.x; i < reach.width; i += WARP) {
        const int column = bordered(reach.x + i, pass.source.shape.width, pass.border);
#pragma unroll 1
        for (int j = threadIdx.y; j < reach.height; j += WARPS)
            patch[i * pitch + j] = load_values<Sample, C>(
                pass, column, bordered(reach.y + j, pass.source.shape.height, pass.border));
    }
    __syncthreads();
    values<C> *columns = patch + (pitch + threadIdx.y) * reach.width;
    for (int y = tile.y + threadIdx.y; y < end; y += WARPS)
        filter_row<Sample>(pass, patch, reach, columns, x, y, inside);
}

cudaError_t launch_varying_gaussian(const gpu_pass *call, rect window)
{
    const varying_gaussian &gaussian = call->pass->varying_gaussian;
    /* A pass that shrinks reads up to four pixels for each that it makes. */
    const bool shrinks = call->target.shape.depth == VALUE_DEPTH;
    const gaussian_pass pass = {call->target, call->source,
                                call->mask,   gpu_levels(call),
                                gaussian,     call->pass->footprint.border,
                                window,       shrinks ? WARPS : TILE_HEIGHT};
    const size_t shared_values =
        (size_t)gaussian_most_read(&gaussian.x, WARP) *
        (pitch_for(gaussian_most_read(&gaussian.y, pass.tile_height)) + WARPS);
    const dim3 grid(blocks_for(window.width, WARP), blocks_for(window.height, pass.tile_height));
    return with_layout((shrinks ? call->source : call->target).shape, [&](auto sample, auto c) {
        constexpr int C = decltype(c)::value;
        return launch(varying_gaussian_kernel<decltype(sample), C>,
                      {grid, dim3(WARP, WARPS), shared_values * sizeof(values<C>)}, call->stream,
                      pass);
    });
}

} // namespace

const gpu_primitive gpu_varying_gaussian = {nullptr, launch_varying_gaussian, false, nullptr};
