/* PRIMITIVE_VARYING_DISK. The window is cut into slabs. For each, prefix_kernel writes the prefix
 * sums of the source's rows to scratch memory, and in chords_kernel a thread sums one pixel's
 * chords from them, through the L1 cache. */
#include "gpu/primitives/varying.cuh"
#include "gpu/runtime/warp.cuh"

namespace
{

/* One thread block sums a row of a slab, halo included. */
constexpr int MOST_COLUMNS = 1024, SLAB_HEIGHT = 1088, WARPS = 8;

template <int C> using prefix = channels_of<uint32_t, C>;

struct disk_pass {
    image target, source, mask;
    struct levels levels;
    varying_disk disk;
    enum border border;
    rect slab;
    void *prefixes;
    int pitch;
};

int slab_width(const struct pass *pass)
{
    return MIN((MOST_COLUMNS - pass->footprint.width) / WARP * WARP, pass->target.width);
}

/* Of the prefix sums that a slab reads. */
int columns_of(const struct pass *pass, int width)
{
    return (int)round_up(width + pass->footprint.width, WARP);
}

template <typename Sample, int C>
__global__ void __launch_bounds__(MOST_COLUMNS)
    prefix_kernel(const __grid_constant__ disk_pass pass)
{
    const varying_disk &disk = pass.disk;
    const shape &shape = pass.source.shape;
    const int x = bordered(pass.slab.x - disk.radius + (int)threadIdx.x, shape.width, pass.border);
    const int y = bordered(pass.slab.y - disk.radius + (int)blockIdx.x, shape.height, pass.border);
    int samples[C];
    float values[C];
    read_pixel<Sample>(samples, pass.source, x, y);
    load_pixel(values, samples, C, &pass.levels);
    const float gain =
        highlight_gain(&disk, samples, C, strength_at(pass.mask, x, y, FULL_STRENGTH), TOP<Sample>);

    __shared__ uint32_t warp_totals[C][MOST_COLUMNS / WARP];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    prefix<C> before;
#pragma unroll
    for (int c = 0; c < C; c++) {
        const uint32_t own = disk_whole(&disk, values[c], gain, c, C);
        before.values[c] = warp_running_sum(own) - own;
        if (lane == WARP - 1)
            warp_totals[c][warp] = before.values[c] + own;
    }
    __syncthreads();
#pragma unroll
    for (int c = 0; c < C; c++)
        before.values[c] += warp_sum<uint32_t>(lane < warp ? warp_totals[c][lane] : 0);
    static_cast<prefix<C> *>(pass.prefixes)[blockIdx.x * pass.pitch + threadIdx.x] = before;
}

template <int C>
DEVICE_INLINE void add_chord(float (&sums)[C], const prefix<C> *row, const chord chord)
{
    const prefix<C> before = row[chord.left], through = row[chord.right];
#pragma unroll
    for (int c = 0; c < C; c++)
        sums[c] += (float)(int32_t)(through.values[c] - before.values[c]);
}

template <typename Sample, int C>
__global__ void __launch_bounds__(WARP *WARPS) chords_kernel(const __grid_constant__ disk_pass pass)
{
    const varying_disk &disk = pass.disk;
    const int i = blockIdx.x * WARP + threadIdx.x, j = blockIdx.y * WARPS + threadIdx.y;
    if (i >= pass.slab.width || j >= pass.slab.height)
        return;
    const int x = pass.slab.x + i, y = pass.slab.y + j;
    const int strength = strength_at(pass.mask, x, y, FULL_STRENGTH);
    if (strength == 0)
        return;
    const float radius = disk_radius(&disk, strength);
    const int whole = (int)radius;
    const bool between = radius > (float)whole;
    const chord *inner_chords = disk_chords(&disk, whole);
    const chord *outer_chords = disk_chords(&disk, whole + between);
    const auto *centre = static_cast<const prefix<C> *>(pass.prefixes) +
                         ((j + disk.radius) * pass.pitch + i + disk.radius);

    /* The two shapes read nearly the same places, so they go down the rows together. */
    float inner[C] = {}, outer[C] = {};
    if (between)
        add_chord(outer, centre - (whole + 1) * pass.pitch, outer_chords[-whole - 1]);
#pragma unroll 2
    for (int dy = -whole; dy <= whole; dy++) {
        add_chord(inner, centre + dy * pass.pitch, inner_chords[dy]);
        if (between)
            add_chord(outer, centre + dy * pass.pitch, outer_chords[dy]);
    }
    if (between)
        add_chord(outer, centre + (whole + 1) * pass.pitch, outer_chords[whole + 1]);

    const float inner_share = disk_share(&disk, radius, whole);
    const float outer_share = disk_share(&disk, radius, whole + between);
    float means[C];
#pragma unroll
    for (int c = 0; c < C; c++)
        means[c] = (inner[c] * inner_share + outer[c] * outer_share) / disk_unit(&disk, c, C);
    store_means<Sample>(pass.target, x, y, means, pass.levels);
}

cudaError_t launch_slab(const gpu_pass *call, const disk_pass &pass)
{
    const unsigned rows = pass.slab.height + 2 * pass.disk.radius;
    const dim3 tiles(blocks_for(pass.slab.width, WARP), blocks_for(pass.slab.height, WARPS));
    return with_layout(pass.source.shape, [&](auto sample, auto c) {
        using Sample = decltype(sample);
        constexpr int C = decltype(c)::value;
        RETURN_IF_FAILED(
            launch(prefix_kernel<Sample, C>, {rows, (unsigned)pass.pitch}, call->stream, pass));
        return launch(chords_kernel<Sample, C>, {tiles, dim3(WARP, WARPS)}, call->stream, pass);
    });
}

size_t varying_disk_scratch_bytes(const struct pass *pass)
{
    const size_t rows = MIN(SLAB_HEIGHT, pass->target.height) + pass->footprint.height - 1;
    return rows * columns_of(pass, slab_width(pass)) * sizeof(prefix<4>);
}

cudaError_t launch_varying_disk(const gpu_pass *call, rect window)
{
    disk_pass pass = {call->target,
                      call->source,
                      call->mask,
                      gpu_levels(call),
                      call->pass->varying_disk,
                      call->pass->footprint.border,
                      window,
                      call->scratch,
                      0};
    pass.disk.chords = static_cast<const chord *>(gpu_table(call, pass.disk.chords));
    pass.disk.inverse_areas = static_cast<const float *>(gpu_table(call, pass.disk.inverse_areas));
    const int width = slab_width(call->pass);
    for (int y = window.y; y < window.y + window.height; y += SLAB_HEIGHT) {
        for (int x = window.x; x < window.x + window.width; x += width) {
            pass.slab = rect_overlap({x, y, width, SLAB_HEIGHT}, window);
            pass.pitch = columns_of(call->pass, pass.slab.width);
            RETURN_IF_FAILED(launch_slab(call, pass));
        }
    }
    return cudaSuccess;
}

} // namespace

const gpu_primitive gpu_varying_disk = {varying_disk_scratch_bytes, launch_varying_disk, false,
                                        nullptr};
