/* From a JPEG's planes to RGB, in the integer arithmetic of libjpeg's default decode: its triangle
 * filter for chroma, and its colour conversion. */
#include "gpu/jpeg/decoder_planes.cuh"

namespace
{

constexpr int THREADS = 128;
constexpr int RUN = 8; /* Pixels for each thread. */

/* Upsampling takes three parts of the nearest sample and one of the next, along each axis that is
 * halved, and the rounding alternates to stay unbiased. These are the two rows that a row of
 * pixels mixes. They are the same row if the height is not halved. */
struct chroma_rows {
    const uint8_t *near, *far;
};

__device__ chroma_rows rows_for(const plane &chroma, int y, bool halved)
{
    const int near = y >> halved, far = halved ? near + (y % 2 ? 1 : -1) : near;
    return {chroma.row(near), chroma.row(min(max(far, 0), (int)chroma.height - 1))};
}

/* The sum of four samples times the bytes of `weights`, which add up to 16, less 128. */
__device__ int mix(uint32_t samples, uint32_t weights, int rounding)
{
    return (int)__dp4a(samples, weights, (uint32_t)(rounding - 128 * 16)) >> 4;
}

/* For pixels x to x + RUN - 1, where chroma has the picture's width. */
__device__ __forceinline__ void upsample_full(int (&out)[RUN], chroma_rows rows, int x, int y)
{
    const uint2 near = *reinterpret_cast<const uint2 *>(rows.near + x);
    const uint2 far = *reinterpret_cast<const uint2 *>(rows.far + x);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const uint32_t column =
            __byte_perm(i < 4 ? near.x : near.y, i < 4 ? far.x : far.y, 0x40 + 0x11 * (i % 4));
        out[i] = mix(column, 0x040c, 4 + y % 2 * 4);
    }
}

/* Samples x - 1 to x + 4 of a row whose last is `last`, with the edges repeated. */
__device__ uint2 six_samples(const uint8_t *row, int x, int last)
{
    uint32_t four = *reinterpret_cast<const uint32_t *>(row + x);
    if (last - x < 3)
        four = __byte_perm(four, 0, last == x ? 0 : last == x + 1 ? 0x1110 : 0x2210);
    return make_uint2(four << 8 | row[max(x - 1, 0)], four >> 24 | row[min(x + 4, last)] << 8);
}

/* As upsample_full(), where chroma has half the width. */
__device__ __forceinline__ void upsample_half(int (&out)[RUN], chroma_rows rows, int x, int width,
                                              bool halved_height)
{
    const uint2 near = six_samples(rows.near, x / 2, (width - 1) / 2);
    const uint2 far = six_samples(rows.far, x / 2, (width - 1) / 2);
    /* Each has two neighbours from the near row, then the same two from the far one. */
    uint32_t squares[RUN / 2 + 1];
    squares[0] = __byte_perm(near.x, far.x, 0x5410);
    squares[2] = __byte_perm(near.x, far.x, 0x7632);
    squares[4] = __byte_perm(near.y, far.y, 0x5410);
    squares[1] = __byte_perm(squares[0], squares[2], 0x6341);
    squares[3] = __byte_perm(squares[2], squares[4], 0x6341);
#pragma unroll
    for (int i = 0; i < RUN / 2; i++) {
        out[2 * i] = mix(squares[i], 0x03010903, halved_height ? 8 : 4);
        out[2 * i + 1] = mix(squares[i + 1], 0x01030309, halved_height ? 7 : 8);
    }
}

/* In place of either, for a decode that keeps its blocks: each sample is only repeated. */
template <bool HALVED_WIDTH>
__device__ __forceinline__ void repeat(int (&out)[RUN], const uint8_t *row, int x)
{
#pragma unroll
    for (int i = 0; i < RUN; i++)
        out[i] = row[(x >> HALVED_WIDTH) + (i >> HALVED_WIDTH)] - 128;
}

template <bool HALVED_WIDTH, bool SMOOTH>
__device__ __forceinline__ void convert_run(int (&rgb)[RUN * 3], const planes &in, int x, int y,
                                            int width, bool halved_height)
{
    int blue[RUN], red[RUN];
    if constexpr (!SMOOTH) {
        repeat<HALVED_WIDTH>(blue, in.blue.row(y >> halved_height), x);
        repeat<HALVED_WIDTH>(red, in.red.row(y >> halved_height), x);
    } else if constexpr (HALVED_WIDTH) {
        upsample_half(blue, rows_for(in.blue, y, halved_height), x, width, halved_height);
        upsample_half(red, rows_for(in.red, y, halved_height), x, width, halved_height);
    } else {
        upsample_full(blue, rows_for(in.blue, y, halved_height), x, y);
        upsample_full(red, rows_for(in.red, y, halved_height), x, y);
    }
    const uint2 lumas = *reinterpret_cast<const uint2 *>(in.luma.row(y) + x);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        /* The sample plus a half, with 16 fractional bits. */
        const int luma = __byte_perm(i < 4 ? lumas.x : lumas.y, 0x8000, 0x4054 + 0x100 * (i % 4));
        rgb[3 * i] = luma + fixed(1.40200, 16) * red[i];
        rgb[3 * i + 1] = luma - fixed(0.34414, 16) * blue[i] - fixed(0.71414, 16) * red[i];
        rgb[3 * i + 2] = luma + fixed(1.77200, 16) * blue[i];
    }
}

/* A warp's runs pass through shared memory, so that its global stores coalesce. */
template <bool HALVED_WIDTH, bool SMOOTH>
__global__ void __launch_bounds__(THREADS)
    colour_kernel(image target, planes in, bool halved_height)
{
    __shared__ uint2 runs[THREADS / WARP][WARP * 3];
    const int lane = threadIdx.x, first = blockIdx.x * WARP * RUN, x = first + lane * RUN;
    const int y = blockIdx.y * blockDim.y + threadIdx.y, width = target.shape.width;
    if (y >= target.shape.height)
        return;
    if (x < width) {
        int rgb[RUN * 3];
        convert_run<HALVED_WIDTH, SMOOTH>(rgb, in, x, y, width, halved_height);
#pragma unroll
        for (int i = 0; i < 3; i++)
            runs[threadIdx.y][lane * 3 + i] = pack_levels(rgb + i * 8);
    }
    __syncwarp();
    auto *out = reinterpret_cast<uint2 *>(image_row(&target, y) + first * 3);
#pragma unroll
    for (int i = 0; i < 3; i++)
        if ((i * WARP + lane) * 8 < (width - first) * 3)
            out[i * WARP + lane] = runs[threadIdx.y][i * WARP + lane];
}

/* It has only the blocks that the picture needs, which may be fewer than its MCUs hold. */
plane plane_for(const jpeg_frame &frame, int component)
{
    const shape size = jpeg_component_shape(&frame, component);
    return {nullptr, (uint32_t)shape_stride(size), (uint32_t)size.height, blocks_for(size.width, 8),
            blocks_for(size.height, 8)};
}

size_t bytes_of(const plane &samples)
{
    return (size_t)samples.stride * samples.height;
}

} // namespace

size_t jpeg_planes_bytes(const jpeg_frame &frame)
{
    if (frame.shape.channels == 1)
        return 0;
    return bytes_of(plane_for(frame, 0)) + 2 * bytes_of(plane_for(frame, 1));
}

planes jpeg_planes_at(uint8_t *memory, const jpeg_frame &frame, const image &target)
{
    planes all = {plane_for(frame, 0), {}, {}};
    if (frame.shape.channels == 1) {
        all.luma.samples = target.pixels;
        return all;
    }
    all.blue = all.red = plane_for(frame, 1);
    all.luma.samples = memory;
    all.blue.samples = all.luma.samples + bytes_of(all.luma);
    all.red.samples = all.blue.samples + bytes_of(all.blue);
    return all;
}

cudaError_t jpeg_launch_colour(const gpu_jpeg &jpeg, const planes &all, const jpeg_frame &frame)
{
    if (frame.shape.channels == 1)
        return cudaSuccess;
    const dim3 block(WARP, THREADS / WARP);
    const dim3 grid(blocks_for(frame.shape.width, WARP * RUN),
                    blocks_for(frame.shape.height, block.y));
    const bool halved_width = frame.luma_columns == 2;
    const auto smooth = halved_width ? colour_kernel<true, true> : colour_kernel<false, true>;
    const auto repeating = halved_width ? colour_kernel<true, false> : colour_kernel<false, false>;
    return launch(jpeg.kept ? repeating : smooth, {grid, block}, jpeg.stream, jpeg.target, all,
                  frame.luma_rows == 2);
}
