/* PRIMITIVE_SWEEP: zoom and spin, as filter/plan/sweep.h defines them. One kernel takes the short
 * streaks. The patches then go in batches that fit the scratch memory: a second kernel sums a
 * batch's tracks, and a third paints its pixels. */
#include "filter/plan/sweep.h"
#include "gpu/primitives/pixel_floats.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

/* Enough for a batch of a 4K picture's longest tracks to fill the device. */
constexpr size_t BATCH_SUMS = 128 * MIB / sizeof(pixel_words);

/* A warp samples a few tracks side by side, since lanes along just one would each read a different
 * row of the source. */
constexpr int GROUP_TRACKS = 4, WARP_SAMPLES = WARP / GROUP_TRACKS, SUM_WARPS = 16;

/* Painting warps are blocks of pixels too, which read sums that lie close together. */
constexpr int PAINT_WIDTH = 8, PAINT_HEIGHT = 16;

struct sweep_pass {
    image target, source;
    struct levels levels;
    enum border border;
    struct sweep sweep;
    rect window;
    int first_patch, end_patch; /* The batch. */
    /* Its sums. Each patch's follow those of the one before, as its `first_sum` says. */
    pixel_words *sums;
    size_t first_sum;
};

DEVICE_INLINE pixel_words *sums_of(const sweep_pass &pass, const sweep_patch &patch)
{
    return pass.sums + (patch.first_sum - pass.first_sum);
}

template <typename Sample, int C>
DEVICE_INLINE pixel_floats sample_at(const sweep_pass &pass, point place)
{
    const shape shape = pass.source.shape;
    const float left = floorf(place.x), top = floorf(place.y);
    int xs[2], ys[2];
#pragma unroll
    for (int k = 0; k < 2; k++) {
        xs[k] = bordered((int)left + k, shape.width, pass.border);
        ys[k] = bordered((int)top + k, shape.height, pass.border);
    }
    pixel_floats corners[4];
#pragma unroll
    for (int k = 0; k < 4; k++)
        corners[k] = load_floats<Sample, C>(pass.source, xs[k % 2], ys[k / 2], pass.levels);
    return bilinear(corners, place.x - left, place.y - top);
}

/* False if this thread's pixel is outside the window. */
DEVICE_INLINE bool find_pixel(int &x, int &y, rect window)
{
    x = window.x + blockIdx.x * PAINT_WIDTH + threadIdx.x;
    y = window.y + blockIdx.y * PAINT_HEIGHT + threadIdx.y;
    return rect_holds(window, x, y);
}

template <typename Sample, int C>
__global__ void __launch_bounds__(PAINT_WIDTH *PAINT_HEIGHT)
    short_kernel(const __grid_constant__ sweep_pass pass)
{
    int x, y;
    if (!find_pixel(x, y, pass.window) ||
        sweep_polar(&pass.sweep, x, y).radius >= pass.sweep.short_radius)
        return;
    pixel_floats sum = {};
    for (int tap = 0; tap < SWEEP_TAPS; tap++)
        sum = sum + sample_at<Sample, C>(pass, sweep_tap_place(&pass.sweep, tap, x, y));
    store_floats<Sample, C>(pass.target, x, y, sum * (1.0F / SWEEP_TAPS), pass.levels);
}

/* The sum over this lane and the earlier ones that are a multiple of GROUP_TRACKS before it. */
template <int C> DEVICE_INLINE pixel_words running_sum(pixel_words words)
{
#pragma unroll
    for (unsigned distance = GROUP_TRACKS; distance < WARP; distance *= 2) {
#pragma unroll
        for (int c = 0; c < C; c++) {
            const uint32_t earlier = __shfl_up_sync(WHOLE_WARP, words[c], distance);
            words[c] += threadIdx.x >= distance ? earlier : 0;
        }
    }
    return words;
}

/* A block goes along one group of a patch's tracks. In each round, every warp sums a stretch, and
 * then adds the totals of the warps before it. */
template <typename Sample, int C>
__global__ void __launch_bounds__(WARP *SUM_WARPS)
    sum_kernel(const __grid_constant__ sweep_pass pass)
{
    /* Rounds take turns with the two halves, which saves a barrier. */
    __shared__ pixel_words totals[2][SUM_WARPS][GROUP_TRACKS];
    const int index = pass.end_patch - 1 - blockIdx.y; /* A spin's longest tracks start first. */
    const sweep_patch patch = pass.sweep.patches[index];
    const int tracks = patch.across.count, member = threadIdx.x % GROUP_TRACKS;
    if ((int)blockIdx.x * GROUP_TRACKS >= tracks ||
        rect_is_empty(rect_overlap(patch.bounds, pass.window)))
        return;
    const int track = blockIdx.x * GROUP_TRACKS + member, warp = threadIdx.y;
    const int own = warp * WARP_SAMPLES + threadIdx.x / GROUP_TRACKS;
    pixel_words *sums = sums_of(pass, patch) + track, before = {};
    if (own == 0 && track < tracks)
        *sums = before;
    for (int first = 0, turn = 0; first < patch.along.count;
         first += SUM_WARPS * WARP_SAMPLES, turn = !turn) {
        const int i = first + own;
        const bool exists = track < tracks && i < patch.along.count;
        pixel_words sum = {};
        if (exists) {
            const float along = sample_position(&patch, i), across = track_position(&patch, track);
            const bool spins = pass.sweep.spins;
            const point place = sweep_place(&pass.sweep, index % QUADRANTS, spins ? across : along,
                                            direction_of(spins ? along : across));
            sum = sweep_term(sample_at<Sample, C>(pass, place), patch.scales);
        }
        sum = running_sum<C>(sum);
        if (threadIdx.x >= WARP - GROUP_TRACKS)
            totals[turn][warp][member] = sum;
        __syncthreads();
        /* Each warp scans the totals for itself, with two of them to a lane. */
        static_assert(SUM_WARPS == 2 * WARP_SAMPLES);
        const int pair = threadIdx.x / GROUP_TRACKS;
        pixel_words second = totals[turn][2 * pair + 1][member];
        pixel_words scanned = running_sum<C>(totals[turn][2 * pair][member] + second);
        pixel_words up_to_own = warp % 2 ? scanned : scanned - second;
        pixel_words rest = sum - totals[turn][warp][member];
#pragma unroll
        for (int c = 0; c < C; c++) {
            rest[c] +=
                before[c] + __shfl_sync(WHOLE_WARP, up_to_own[c], warp / 2 * GROUP_TRACKS + member);
            before[c] += __shfl_sync(WHOLE_WARP, scanned[c], WARP - GROUP_TRACKS + member);
        }
        if (exists)
            sums[(size_t)(i + 1) * tracks] = rest;
    }
}

template <typename Sample, int C>
__global__ void __launch_bounds__(PAINT_WIDTH *PAINT_HEIGHT)
    paint_kernel(const __grid_constant__ sweep_pass pass)
{
    int x, y;
    if (!find_pixel(x, y, pass.window))
        return;
    const polar polar = sweep_polar(&pass.sweep, x, y);
    const int first = polar.band * QUADRANTS;
    if (polar.radius < pass.sweep.short_radius || first < pass.first_patch ||
        first >= pass.end_patch)
        return;
    const sweep_patch *band = pass.sweep.patches + first;
    const sweep_patch patch = band[band->circles ? 0 : polar.quadrant];
    const pixel_floats mean =
        sweep_mean(sums_of(pass, patch), &patch, sweep_read(&pass.sweep, &patch, polar));
    store_floats<Sample, C>(pass.target, x, y, mean, pass.levels);
}

/* A batch is whole bands, so there must be room for any one. */
size_t scratch_sums(const sweep &sweep)
{
    return MIN(sweep.all_sums, MAX(BATCH_SUMS, QUADRANTS * sweep.most_sums));
}

size_t scratch_bytes(const pass *pass)
{
    return scratch_sums(pass->sweep) * sizeof(pixel_words);
}

/* Moves on to the next batch, and returns the part of `window` that holds its pixels. */
rect next_batch(sweep_pass &pass, const sweep &sweep, rect window)
{
    pass.first_patch = pass.end_patch;
    pass.first_sum = sweep.patches[pass.first_patch].first_sum;
    rect hull = {};
    for (; pass.end_patch < sweep.band_count * QUADRANTS; pass.end_patch += QUADRANTS) {
        const sweep_patch *band = sweep.patches + pass.end_patch, *last = band + QUADRANTS - 1;
        if (last->first_sum + patch_sum_count(last) - pass.first_sum > scratch_sums(sweep))
            break;
        for (const sweep_patch *patch = band; patch <= last; patch++) {
            const rect part = rect_overlap(patch->bounds, window);
            if (!rect_is_empty(part))
                hull = rect_is_empty(hull) ? part : rect_hull(hull, part);
        }
    }
    return hull;
}

launch_shape over_pixels(rect window)
{
    return {{blocks_for(window.width, PAINT_WIDTH), blocks_for(window.height, PAINT_HEIGHT)},
            {PAINT_WIDTH, PAINT_HEIGHT}};
}

template <typename Sample, int C> cudaError_t launch_as(const gpu_pass *call, rect window)
{
    const sweep &sweep = call->pass->sweep;
    sweep_pass pass = {};
    pass.target = call->target;
    pass.source = call->source;
    pass.levels = gpu_levels(call);
    pass.border = call->pass->footprint.border;
    pass.sweep = sweep;
    pass.sweep.patches = static_cast<const sweep_patch *>(gpu_table(call, sweep.patches));
    pass.sums = static_cast<pixel_words *>(call->scratch);
    pass.window = rect_overlap(window, sweep_short_bounds(&sweep));
    if (!rect_is_empty(pass.window))
        RETURN_IF_FAILED(
            launch(short_kernel<Sample, C>, over_pixels(pass.window), call->stream, pass));
    while (pass.end_patch < sweep.band_count * QUADRANTS) {
        pass.window = next_batch(pass, sweep, window);
        if (rect_is_empty(pass.window))
            continue;
        const launch_shape over_tracks = {
            {SWEEP_MAX_TRACKS / GROUP_TRACKS, (unsigned)(pass.end_patch - pass.first_patch)},
            {WARP, SUM_WARPS}};
        RETURN_IF_FAILED(launch(sum_kernel<Sample, C>, over_tracks, call->stream, pass));
        RETURN_IF_FAILED(
            launch(paint_kernel<Sample, C>, over_pixels(pass.window), call->stream, pass));
    }
    return cudaSuccess;
}

cudaError_t launch_sweep(const gpu_pass *call, rect window)
{
    return with_layout(call->source.shape, [&](auto sample, auto channels) {
        return launch_as<decltype(sample), decltype(channels)::value>(call, window);
    });
}

} // namespace

/* Bands of rows would each sum the same tracks again. */
const gpu_primitive gpu_sweep = {scratch_bytes, launch_sweep, true, nullptr};
