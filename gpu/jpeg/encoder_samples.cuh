/* From pixels to the samples of a tile's blocks, in libjpeg's integer arithmetic: its colour
 * conversion, its averaging of chroma, and its way of filling the blocks at an image's edges. */
#pragma once

#include "gpu/jpeg/dct.cuh"
#include "gpu/jpeg/encoder_job.cuh"

/* The shape of an MCU, which is COLUMNS x ROWS luma blocks and then one block for each other
 * component. */
template <int CHANNEL_COUNT, int LUMA_COLUMNS, int LUMA_ROWS> struct mcu_layout {
    static constexpr int CHANNELS = CHANNEL_COUNT, COLUMNS = LUMA_COLUMNS, ROWS = LUMA_ROWS;
    static constexpr int LUMA_BLOCKS = COLUMNS * ROWS, BLOCKS = LUMA_BLOCKS + CHANNELS - 1;
};

/* Word i of the tile's block b is [i][b], so that a warp's blocks are in different banks. */
using block_words = uint32_t[32][TILE_BLOCKS];

/* Eight pixels of a row. */
template <int CHANNELS> struct pixel_run {
    uint32_t words[2 * CHANNELS];
};

/* `x` is a multiple of 8. Past the image's right edge, the row's last pixel repeats. */
template <int CHANNELS>
__device__ __forceinline__ pixel_run<CHANNELS> load_run(const image &source, int x, int y)
{
    const uint8_t *row = image_row(&source, y);
    pixel_run<CHANNELS> run = {};
    if (x + 8 <= source.shape.width) {
#pragma unroll
        for (int i = 0; i < CHANNELS; i++) {
            const uint2 pair = __ldg(reinterpret_cast<const uint2 *>(row + x * CHANNELS) + i);
            run.words[2 * i] = pair.x;
            run.words[2 * i + 1] = pair.y;
        }
    } else {
#pragma unroll
        for (int i = 0; i < 8 * CHANNELS; i++) {
            const int pixel = min(x + i / CHANNELS, source.shape.width - 1);
            run.words[i / 4] |= (uint32_t)row[pixel * CHANNELS + i % CHANNELS] << i % 4 * 8;
        }
    }
    return run;
}

/* start + red * R + green * G + blue * B for one of the run's pixels. Its three bytes lie in two
 * halves of words, so two dot products do it with no unpacking. Weights have 16 bits and bytes 8,
 * and both are signed if Sum is. */
template <typename Sum>
__device__ __forceinline__ Sum weigh(const pixel_run<3> &run, int pixel, int red, int green,
                                     int blue, Sum start)
{
    const int weights[] = {0, red, green, blue, 0};
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const int half = pixel * 3 / 2 + i;
        const int *pair = weights + 1 - pixel % 2 + 2 * i;
        const auto packed = (Sum)((pair[0] & 0xffffU) | (uint32_t)pair[1] << 16);
        const auto bytes = (Sum)run.words[half / 2];
        start = half % 2 ? __dp2a_hi(packed, bytes, start) : __dp2a_lo(packed, bytes, start);
    }
    return start;
}

/* Eight samples, each in bits 16 to 23 of its word. */
struct sample_run {
    uint32_t scaled[8];

    /* Four of them, as bytes. */
    __device__ __forceinline__ uint32_t word(int index) const
    {
        const uint32_t *four = scaled + 4 * index;
        return __byte_perm(__byte_perm(four[0], four[1], 0x62), __byte_perm(four[2], four[3], 0x62),
                           0x5410);
    }
};

__device__ __forceinline__ sample_run luma_of(const pixel_run<3> &run)
{
    sample_run luma;
#pragma unroll
    for (int i = 0; i < 8; i++)
        luma.scaled[i] =
            weigh(run, i, fixed(0.299, 16), fixed(0.587, 16), fixed(0.114, 16), 1U << 15);
    return luma;
}

/* 255 - Cb (component 1) or 255 - Cr (2): a weight of -1/2 fits in 16 signed bits, and +1/2 does
 * not. The weights add up to zero, so taking 128 off each byte to make it signed is harmless. */
__device__ __forceinline__ sample_run inverted_chroma_of(pixel_run<3> run, int component)
{
    constexpr int HALF = 1 << 15, START = (128 << 16) - HALF;
#pragma unroll
    for (uint32_t &word : run.words)
        word ^= 0x80808080;
    sample_run chroma;
#pragma unroll
    for (int i = 0; i < 8; i++)
        chroma.scaled[i] =
            component == 1 ? weigh(run, i, fixed(0.16874, 16), fixed(0.33126, 16), -HALF, START)
                           : weigh(run, i, -HALF, fixed(0.41869, 16), fixed(0.08131, 16), START);
    return chroma;
}

/* The means of four squares of 2x2 samples, as bytes. libjpeg adds 1 and 2 in turn before it
 * divides by 4, which for inverted samples is 2 and 1. */
__device__ __forceinline__ uint32_t halve_inverted(const sample_run &upper, const sample_run &lower)
{
    const auto sums =
        [&](int first) { /* Of two squares that are two apart, in 16 bits each. */
                         uint32_t both = first ? 0x00010001 : 0x00020002;
#pragma unroll
                         for (int i = first; i < first + 2; i++)
                             both += __byte_perm(upper.scaled[i], upper.scaled[i + 4], 0x7632) +
                                     __byte_perm(lower.scaled[i], lower.scaled[i + 4], 0x7632);
                         return both;
        };
    return __byte_perm(sums(0) >> 2, sums(2) >> 2, 0x6240);
}

__device__ __forceinline__ void store_row(block_words &samples, int block, int row, uint32_t left,
                                          uint32_t right)
{
    samples[2 * row][block] = left;
    samples[2 * row + 1][block] = right;
}

/* The store_band() functions take the pixels of one band of the MCU that starts at `block`. A band
 * is the rows of pixels that make one row of chroma. There is one each for grey, 4:4:4 and 4:2:0.
 */

__device__ __forceinline__ void store_band(block_words &samples, int block, int band, int, bool,
                                           const pixel_run<1> (&rows)[1])
{
    store_row(samples, block, band, rows[0].words[0], rows[0].words[1]);
}

__device__ __forceinline__ void store_band(block_words &samples, int block, int band, int, bool,
                                           const pixel_run<3> (&rows)[1])
{
    const sample_run luma = luma_of(rows[0]);
    store_row(samples, block, band, luma.word(0), luma.word(1));
#pragma unroll
    for (int component = 1; component < 3; component++) {
        const sample_run chroma = inverted_chroma_of(rows[0], component);
        store_row(samples, block + component, band, ~chroma.word(0), ~chroma.word(1));
    }
}

/* `column` is 0 or 1, for the MCU's left or right half. A band below the image is given the last
 * band's pixels: its chroma repeats that band's, but its luma repeats only the last row. */
__device__ __forceinline__ void store_band(block_words &samples, int block, int band, int column,
                                           bool below_image, const pixel_run<3> (&rows)[2])
{
    const sample_run upper = luma_of(rows[0]), lower = luma_of(rows[1]);
    const int luma_block = block + band / 4 * 2 + column, row = band % 4 * 2;
    store_row(samples, luma_block, row, below_image ? lower.word(0) : upper.word(0),
              below_image ? lower.word(1) : upper.word(1));
    store_row(samples, luma_block, row + 1, lower.word(0), lower.word(1));
#pragma unroll
    for (int component = 1; component < 3; component++)
        samples[2 * band + column][block + 3 + component] = ~halve_inverted(
            inverted_chroma_of(rows[0], component), inverted_chroma_of(rows[1], component));
}

/* The MCUs that cover an image. */
struct mcu_grid {
    int columns, count;

    /* An MCU's first pixel. */
    template <typename Layout> __device__ int2 corner(int mcu) const
    {
        return make_int2((int)((unsigned)mcu % columns) * 8 * Layout::COLUMNS,
                         (int)((unsigned)mcu / columns) * 8 * Layout::ROWS);
    }
};

/* Fills the first 16 words of each block, from `first_mcu` on; MCUs outside the grid are skipped.
 * Neighbouring threads read neighbouring runs, and each loads all its pixels before it uses any. */
template <typename Layout>
__device__ __forceinline__ void gather_samples(block_words &samples, const image &source,
                                               mcu_grid grid, int first_mcu)
{
    static_assert(Layout::COLUMNS == Layout::ROWS);
    constexpr int SIDE = Layout::ROWS, RUNS = TILE_BLOCKS / Layout::BLOCKS * SIDE;
    constexpr int STEP = TILE_BLOCKS / RUNS, TURNS = (8 + STEP - 1) / STEP;
    const int run = threadIdx.x % RUNS, first_band = threadIdx.x / RUNS;
    const int mcu = first_mcu + run / SIDE, column = run % SIDE;
    if (mcu < 0 || mcu >= grid.count)
        return;
    const int2 corner = grid.corner<Layout>(mcu);
    const int last_row = source.shape.height - 1, last_band_row = last_row & -SIDE;

    pixel_run<Layout::CHANNELS> pixels[TURNS][SIDE];
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        const int band = first_band + turn * STEP, y = min(corner.y + band * SIDE, last_band_row);
#pragma unroll
        for (int i = 0; i < SIDE; i++)
            if (band < 8)
                pixels[turn][i] =
                    load_run<Layout::CHANNELS>(source, corner.x + 8 * column, min(y + i, last_row));
    }
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        const int band = first_band + turn * STEP;
        if (band < 8)
            store_band(samples, run / SIDE * Layout::BLOCKS, band, column,
                       corner.y + band * SIDE > last_row, pixels[turn]);
    }
}
