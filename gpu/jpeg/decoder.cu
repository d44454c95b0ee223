/* From a JPEG's coefficients to pixels, in the integer arithmetic of libjpeg's default decode: its
 * accurate inverse DCT, its triangle filter for chroma, and its colour conversion.
 *
 * decoder_entropy.cu makes the coefficients. blocks_kernel then dequantises and transforms each 8x8
 * block into a plane for its component, and colour_kernel upsamples the chroma planes and converts
 * YCbCr to RGB. A grey image is a copy of its one plane. */
#include "gpu/jpeg/decoder.h"
#include "gpu/runtime/launch.cuh"

namespace
{

/* One component's samples, in whole blocks. */
struct plane {
    uint8_t *samples;
    int block_columns, block_rows;

    __host__ __device__ size_t stride() const
    {
        return (size_t)block_columns * 8;
    }
    __host__ __device__ size_t bytes() const
    {
        return stride() * block_rows * 8;
    }
    __device__ uint8_t *row(int y) const
    {
        return samples + y * stride();
    }
};

struct planes {
    plane luma, blue, red;
};

/* Where the coefficient of this row and column is in zigzag order. */
__host__ __device__ constexpr int zigzag_index(int row, int column)
{
    const bool far = row + column > 7; /* The second half mirrors the first. */
    const int y = far ? 7 - row : row, x = far ? 7 - column : column;
    const int index = (x + y) * (x + y + 1) / 2 + ((x + y) % 2 ? y : x);
    return far ? 63 - index : index;
}

__host__ __device__ constexpr int fixed(double value, int bits)
{
    return (int)(value * (1 << bits) + 0.5);
}

/* The Loeffler-Ligtenberg-Moschytz inverse DCT of v[0], v[STEP]... v[7 * STEP], with constants of
 * 13 fractional bits, then rounded and shifted down by SHIFT. */
template <int STEP, int SHIFT> __device__ __forceinline__ void inverse_dct(int *v)
{
    const int a = v[0], b = v[STEP], c = v[2 * STEP], d = v[3 * STEP];
    const int e = v[4 * STEP], f = v[5 * STEP], g = v[6 * STEP], h = v[7 * STEP];

    const int rotated = (c + g) * fixed(0.541196100, 13);
    const int inner = rotated - g * fixed(1.847759065, 13);
    const int outer = rotated + c * fixed(0.765366865, 13);
    const int sum = (a + e) * 8192 + (1 << (SHIFT - 1));
    const int difference = (a - e) * 8192 + (1 << (SHIFT - 1));
    const int even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

    const int shared = (b + d + f + h) * fixed(1.175875602, 13);
    const int bh = (b + h) * -fixed(0.899976223, 13), df = (d + f) * -fixed(2.562915447, 13);
    const int dh = shared - (d + h) * fixed(1.961570560, 13);
    const int bf = shared - (b + f) * fixed(0.390180644, 13);
    const int odd[4] = {b * fixed(1.501321110, 13) + bh + bf, d * fixed(3.072711026, 13) + df + dh,
                        f * fixed(2.053119869, 13) + df + bf, h * fixed(0.298631336, 13) + bh + dh};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        v[i * STEP] = (even[i] + odd[i]) >> SHIFT;
        v[(7 - i) * STEP] = (even[i] - odd[i]) >> SHIFT;
    }
}

__device__ uint32_t pack_levels(int a, int b, int c, int d)
{
    const auto level = [](int value) { return (uint32_t)min(max(value, 0), 255); };
    return level(a) | level(b) << 8 | level(c) << 16 | level(d) << 24;
}

/* Limits on a dequantised coefficient, and on a value between the column and row transforms. Real
 * pictures stay far below them. Beyond them libjpeg's C and SIMD code overflow in different ways,
 * so such a file is left to the host. */
constexpr int MAX_COEFFICIENT = 4095, MAX_HALFWAY = 8191;

constexpr int BLOCK_THREADS = 64;

/* A thread for each 8x8 block of component blockIdx.z. */
__global__ void __launch_bounds__(BLOCK_THREADS)
    blocks_kernel(planes out, uint32_t *doubtful, const int16_t *coefficients,
                  const jpeg_tables *tables, jpeg_frame frame)
{
    const int component = blockIdx.z, x = blockIdx.x * BLOCK_THREADS + threadIdx.x, y = blockIdx.y;
    const plane target = component == 0 ? out.luma : component == 1 ? out.blue : out.red;
    if (x >= target.block_columns || y >= target.block_rows)
        return;
    const int columns = component ? 1 : frame.luma_columns, rows = component ? 1 : frame.luma_rows;
    const int in_mcu =
        component ? frame.mcu_blocks - 3 + component : y % rows * columns + x % columns;
    const size_t block =
        ((size_t)(y / rows) * frame.mcu_columns + x / columns) * frame.mcu_blocks + in_mcu;

    int zigzag[64], greatest = 0;
#pragma unroll
    for (int part = 0; part < 8; part++) {
        const uint4 coded = reinterpret_cast<const uint4 *>(coefficients + block * 64)[part];
        const uint4 steps = reinterpret_cast<const uint4 *>(tables->quantisers[component])[part];
        const uint32_t pairs[4] = {coded.x, coded.y, coded.z, coded.w};
        const uint32_t step_pairs[4] = {steps.x, steps.y, steps.z, steps.w};
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const int shift = i % 2 * 16;
            zigzag[part * 8 + i] =
                (int16_t)(pairs[i / 2] >> shift) * (int)(step_pairs[i / 2] >> shift & 0xffff);
            greatest = max(greatest, abs(zigzag[part * 8 + i]));
        }
    }
    if (greatest > MAX_COEFFICIENT) {
        *doubtful = 1;
        return;
    }

    int v[64];
#pragma unroll
    for (int i = 0; i < 64; i++)
        v[i] = zigzag[zigzag_index(i / 8, i % 8)];
#pragma unroll
    for (int column = 0; column < 8; column++)
        inverse_dct<8, 11>(v + column);
#pragma unroll
    for (int i = 0; i < 64; i++)
        greatest = max(greatest, abs(v[i]));
    if (greatest > MAX_HALFWAY) {
        *doubtful = 1;
        return;
    }
#pragma unroll
    for (int row = 0; row < 8; row++) {
        int *r = v + row * 8;
        r[0] += 128 << 5; /* Centres the levels on 128. */
        inverse_dct<1, 18>(r);
        reinterpret_cast<uint2 *>(target.row(y * 8 + row))[x] =
            make_uint2(pack_levels(r[0], r[1], r[2], r[3]), pack_levels(r[4], r[5], r[6], r[7]));
    }
}

constexpr int RUN = 8; /* Pixels for each thread. */

/* Chroma less 128 for pixels x to x + RUN - 1 of row y: three parts of the nearest sample and one
 * of the next, along each axis that is halved. The rounding alternates, to stay unbiased. */
template <int COLUMNS>
__device__ __forceinline__ void upsample(int (&out)[RUN], plane chroma, shape size, int rows, int x,
                                         int y)
{
    const int last_x = (size.width - 1) / COLUMNS, last_y = (size.height - 1) / rows;
    const uint8_t *near = chroma.row(y / rows);
    const uint8_t *far =
        rows == 1 ? near : chroma.row(min(max(y / 2 + (y % 2 ? 1 : -1), 0), last_y));
    const auto column = [&](int i) {
        i = min(max(i, 0), last_x);
        return 3 * near[i] + far[i];
    };
    if constexpr (COLUMNS == 1) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            out[i] = ((column(x + i) + 1 + y % 2) >> 2) - 128;
    } else {
        int sums[RUN / 2 + 2];
#pragma unroll
        for (int i = 0; i < RUN / 2 + 2; i++)
            sums[i] = column(x / 2 - 1 + i);
        const int even_bias = rows == 2 ? 8 : 4, odd_bias = rows == 2 ? 7 : 8;
#pragma unroll
        for (int i = 0; i < RUN / 2; i++) {
            out[2 * i] = ((3 * sums[i + 1] + sums[i] + even_bias) >> 4) - 128;
            out[2 * i + 1] = ((3 * sums[i + 1] + sums[i + 2] + odd_bias) >> 4) - 128;
        }
    }
}

constexpr int COLOUR_THREADS = 128;

template <int COLUMNS>
__global__ void __launch_bounds__(COLOUR_THREADS) colour_kernel(image target, planes in, int rows)
{
    const int x = (blockIdx.x * COLOUR_THREADS + threadIdx.x) * RUN, y = blockIdx.y;
    if (x >= target.shape.width)
        return;
    int blue[RUN], red[RUN], rgb[RUN * 3];
    upsample<COLUMNS>(blue, in.blue, target.shape, rows, x, y);
    upsample<COLUMNS>(red, in.red, target.shape, rows, x, y);
    const uint2 lumas = *reinterpret_cast<const uint2 *>(in.luma.row(y) + x);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const int luma = ((i < 4 ? lumas.x : lumas.y) >> i % 4 * 8 & 255) << 16 | 1 << 15;
        rgb[3 * i] = (luma + fixed(1.40200, 16) * red[i]) >> 16;
        rgb[3 * i + 1] = (luma - fixed(0.34414, 16) * blue[i] - fixed(0.71414, 16) * red[i]) >> 16;
        rgb[3 * i + 2] = (luma + fixed(1.77200, 16) * blue[i]) >> 16;
    }
#pragma unroll
    for (int i = 0; i < RUN * 3; i += 8) {
        const int *v = rgb + i;
        if (x * 3 + i < target.shape.width * 3)
            *reinterpret_cast<uint2 *>(image_row(&target, y) + x * 3 + i) = make_uint2(
                pack_levels(v[0], v[1], v[2], v[3]), pack_levels(v[4], v[5], v[6], v[7]));
    }
}

/* The scratch holds the coefficients, then the planes. The entropy decoder has finished before the
 * planes are written, so its own scratch shares their memory. */
size_t coefficient_bytes(const jpeg_frame &frame)
{
    return (size_t)frame.total_blocks * 64 * sizeof(int16_t);
}

planes planes_at(uint8_t *start, const jpeg_frame &frame)
{
    planes all = {};
    all.luma = {start, frame.mcu_columns * frame.luma_columns, frame.mcu_rows * frame.luma_rows};
    if (frame.shape.channels == 3) {
        all.blue = {start + all.luma.bytes(), frame.mcu_columns, frame.mcu_rows};
        all.red = {all.blue.samples + all.blue.bytes(), frame.mcu_columns, frame.mcu_rows};
    }
    return all;
}

} // namespace

size_t gpu_jpeg_scratch_bytes(const jpeg_frame *frame)
{
    const size_t plane_bytes = (size_t)frame->total_blocks * 64;
    return coefficient_bytes(*frame) + MAX(plane_bytes, gpu_jpeg_entropy_scratch_bytes(frame));
}

cudaError_t gpu_jpeg_launch(const gpu_jpeg *jpeg)
{
    const jpeg_frame &frame = jpeg->scan->frame;
    const shape size = frame.shape;
    auto *coefficients = reinterpret_cast<int16_t *>(jpeg->scratch);
    uint8_t *rest = jpeg->scratch + coefficient_bytes(frame);
    RETURN_IF_FAILED(gpu_jpeg_launch_entropy(jpeg, coefficients, rest));

    const planes all = planes_at(rest, frame);
    const dim3 each_block(blocks_for(all.luma.block_columns, BLOCK_THREADS), all.luma.block_rows,
                          size.channels);
    RETURN_IF_FAILED(launch(blocks_kernel, {each_block, BLOCK_THREADS}, jpeg->stream, all,
                            jpeg->doubtful, coefficients,
                            reinterpret_cast<const jpeg_tables *>(jpeg->block), frame));
    if (size.channels == 1)
        return cudaMemcpy2DAsync(jpeg->target.pixels, jpeg->target.stride, all.luma.samples,
                                 all.luma.stride(), size.width, size.height,
                                 cudaMemcpyDeviceToDevice, jpeg->stream);

    const dim3 each_run(blocks_for(size.width, COLOUR_THREADS * RUN), size.height);
    return launch(frame.luma_columns == 2 ? colour_kernel<2> : colour_kernel<1>,
                  {each_run, COLOUR_THREADS}, jpeg->stream, jpeg->target, all, frame.luma_rows);
}
