/* PRIMITIVE_MIX: two pictures blended by a coverage. There is a kernel for each layout of the
 * target. Those of the pictures that it reads are chosen at run time, alike by every thread. */
#include "gpu/primitives/mosaic.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

constexpr int WARPS = 8;

struct mix_pass {
    image target, source, base, mask;
    float source_scale, base_scale;
    struct mix mix;
    rect window;
};

using column = rgba[ROWS];

template <typename Sample, int C>
DEVICE_INLINE void load_as(column &pixels, const image &picture, int x, const int (&ys)[ROWS],
                           float scale, float top)
{
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
        const auto read = reinterpret_cast<const pixel<Sample, C> *>(row_at(picture, ys[j]))[x];
#pragma unroll
        for (int c = 0; c < 3; c++)
            pixels[j].values[c] = scale * as_float(read.samples[C < 3 ? 0 : c]);
        pixels[j].values[3] = C % 2 ? top : scale * as_float(read.samples[C - 1]);
    }
}

template <typename Sample, typename... Arguments>
DEVICE_INLINE void load_samples(int channels, Arguments &&...arguments)
{
    if (channels == 3)
        load_as<Sample, 3>(arguments...);
    else if (channels == 4)
        load_as<Sample, 4>(arguments...);
    else if (channels == 1)
        load_as<Sample, 1>(arguments...);
    else
        load_as<Sample, 2>(arguments...);
}

/* Positions outside the picture are moved inside. A picture with no pixels is all `colour`. */
DEVICE_INLINE void load(column &pixels, const image &picture, int x, int y, float scale, float top,
                        rgba colour)
{
    int ys[ROWS];
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
        ys[j] = max(min(y + j, picture.shape.height - 1), 0);
        pixels[j] = colour;
    }
    x = max(min(x, picture.shape.width - 1), 0);
    if (picture.pixels && picture.shape.depth == 8)
        load_samples<uint8_t>(picture.shape.channels, pixels, picture, x, ys, scale, top);
    else if (picture.pixels)
        load_samples<uint16_t>(picture.shape.channels, pixels, picture, x, ys, scale, top);
}

/* False if it covers none of this lane's pixels. A whole warp must call. */
DEVICE_INLINE bool find_cover(float (&cover)[ROWS], const mix_pass &pass, rect patch)
{
    const coverage &coverage = pass.mix.coverage;
    if (coverage.mask_rows) {
        const int x = min(patch.x + (int)threadIdx.x, pass.target.shape.width - 1);
        int ys[ROWS];
#pragma unroll
        for (int j = 0; j < ROWS; j++)
            ys[j] = min(patch.y + j, pass.target.shape.height - 1);
        if (pass.mask.shape.depth == 8)
            cover_by_mask<uint8_t>(cover, coverage, pass.mask, x, ys);
        else
            cover_by_mask<uint16_t>(cover, coverage, pass.mask, x, ys);
    }
    if (coverage.region_count > 0)
        for_each_region(coverage, patch,
                        [&](int index) { cover_by_region(cover, coverage, index, patch); });
    bool any = false;
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
        cover[j] = final_coverage(cover[j], coverage.invert, coverage.boost) * pass.mix.opacity;
        any |= cover[j] > 0;
    }
    return any;
}

/* Replaces the source's pixels with the target's. */
template <typename Sample, int C>
DEVICE_INLINE void blend_column(column &pixels, const float (&cover)[ROWS], const mix_pass &pass,
                                int x, int y)
{
    column base = {};
    const auto blend_by = [&](enum blend blend) {
#pragma unroll
        for (int j = 0; j < ROWS; j++)
            pixels[j] = blend_pixel(blend, base[j], pixels[j], cover[j], C % 2 == 0, TOP<Sample>);
    };
    /* The two that whole pictures usually go through are compiled apart. */
    if (pass.mix.blend == BLEND_WEIGH_COLOUR)
        return blend_by(BLEND_WEIGH_COLOUR);
    load(base, pass.base, x, y, pass.base_scale, TOP<Sample>, pass.mix.colour);
    if (pass.mix.blend == BLEND_REPLACE)
        blend_by(BLEND_REPLACE);
    else
        blend_by(pass.mix.blend);
}

/* The pixels that this warp takes. They may reach past the window. */
DEVICE_INLINE rect patch_in(rect window)
{
    return {window.x + (int)blockIdx.x * WARP,
            window.y + (int)(blockIdx.y * WARPS + threadIdx.y) * ROWS, WARP, ROWS};
}

DEVICE_INLINE bool all_equal(const float (&cover)[ROWS], float value)
{
    bool all = true;
    for (const float each : cover)
        all &= each == value;
    return all;
}

template <typename Sample, int C>
DEVICE_INLINE void store(const column &pixels, const mix_pass &pass, int x, int y)
{
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
        pixel<Sample, C> written;
#pragma unroll
        for (int c = 0; c < C; c++)
            written.samples[c] = as_sample<Sample>(pixels[j].values[C == 2 && c == 1 ? 3 : c]);
        if (y + j < pass.window.y + pass.window.height)
            reinterpret_cast<pixel<Sample, C> *>(row_at(pass.target, y + j))[x] = written;
    }
}

template <typename Sample, int C>
__global__ void __launch_bounds__(WARP *WARPS) mix_kernel(const __grid_constant__ mix_pass pass)
{
    const struct mix &mix = pass.mix;
    const rect window = pass.window, patch = patch_in(window);
    if (patch.y >= window.y + window.height)
        return;
    const int x = patch.x + threadIdx.x;
    float cover[ROWS] = {};
    const bool untouched = !find_cover(cover, pass, patch) && blend_keeps_base(mix.blend);
    if (x >= window.x + window.width || (untouched && pass.target.pixels == pass.base.pixels))
        return;

    column pixels;
    load(pixels, pass.source, x - mix.left, patch.y - mix.top, pass.source_scale, TOP<Sample>,
         mix.colour);
    if (mix.blend != BLEND_REPLACE || !all_equal(cover, 1))
        blend_column<Sample, C>(pixels, cover, pass, x, patch.y);
    store<Sample, C>(pixels, pass, x, patch.y);
}

/* BLEND_MOSAIC has its own kernel, so that the other blends do not pay for its registers. */
template <typename Sample, int C>
__global__ void __launch_bounds__(WARP *WARPS) mosaic_kernel(const __grid_constant__ mix_pass pass)
{
    const rect window = pass.window, patch = patch_in(window);
    if (patch.y >= window.y + window.height)
        return;
    const int x = patch.x + threadIdx.x;
    float cover[ROWS] = {};
    int boxes[ROWS];
    cover_by_boxes(cover, boxes, pass.mix, patch);
    if (x >= window.x + window.width ||
        (all_equal(cover, 0) && pass.target.pixels == pass.base.pixels))
        return;

    column pixels = {}, base;
    paint_mosaic<Sample, C>(pixels, boxes, pass.source, pass.mix.mosaic, x, patch.y);
    if (!all_equal(cover, 1)) {
        load(base, pass.base, x, patch.y, 1, TOP<Sample>, {});
#pragma unroll
        for (int j = 0; j < ROWS; j++)
            pixels[j] = blend_replace(base[j], pixels[j], cover[j], C % 2 == 0);
    }
    store<Sample, C>(pixels, pass, x, patch.y);
}

template <typename Item> void move_to_device(const Item *&table, const gpu_pass *call)
{
    table = static_cast<const Item *>(gpu_table(call, table));
}

cudaError_t launch_mix(const gpu_pass *call, rect window)
{
    const struct shape target = call->target.shape;
    const struct mix &mix = call->pass->mix;
    mix_pass pass = {call->target,
                     mix.is_fill ? image{} : call->source,
                     call->second,
                     call->mask,
                     mix_scale(call->source.shape, target),
                     call->second.pixels ? mix_scale(call->second.shape, target) : 1,
                     mix,
                     window};
    coverage &coverage = pass.mix.coverage;
    move_to_device(coverage.regions, call);
    move_to_device(coverage.edges, call);
    move_to_device(coverage.cell_starts, call);
    move_to_device(coverage.cell_regions, call);
    move_to_device(coverage.mask_columns, call);
    move_to_device(coverage.mask_rows, call);
    move_to_device(pass.mix.mosaic.boxes, call);
    move_to_device(pass.mix.mosaic.box_of_region, call);
    const launch_shape shape = {
        {blocks_for(window.width, WARP), blocks_for(window.height, WARPS * ROWS)},
        {WARP, WARPS},
    };
    return with_layout(target, [&](auto sample, auto channels) {
        using Sample = decltype(sample);
        return launch(mix.blend == BLEND_MOSAIC ? mosaic_kernel<Sample, channels()>
                                                : mix_kernel<Sample, channels()>,
                      shape, call->stream, pass);
    });
}

} // namespace

const gpu_primitive gpu_mix = {nullptr, launch_mix, false, nullptr};
