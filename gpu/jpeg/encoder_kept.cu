/* The JPEG encoder's first kernel for `recompress=changed`, which gives the scan that
 * codec/jpeg/recompress.c gives. An MCU with no marked pixel takes the coefficients that the
 * decoder has kept. In any other, each thread samples its own block from the upright picture.
 *
 * The kept blocks are only where the file was decoded. So the host encodes a file that it decoded,
 * such as one sampled at 4:1:1, and decodes again one that the device decoded but cannot encode. */
#include "gpu/jpeg/encoder_tile.cuh"

namespace
{

struct kept_job {
    stored_view pixels, marks;
    const uint4 *blocks;
    int mcu_blocks; /* The source's. */
};

/* Eight pixels along a stored row. Past the right edge, the row's last pixel repeats. */
template <int CHANNELS>
__device__ __forceinline__ pixel_run<CHANNELS> load_stored_run(const stored_view &view, int x,
                                                               int y)
{
    pixel_run<CHANNELS> run = {};
#pragma unroll
    for (int i = 0; i < 8 * CHANNELS; i++) {
        const uint8_t *pixel = stored_pixel(&view, min(x + i / CHANNELS, view.shape.width - 1), y);
        run.words[i / 4] |= (uint32_t)__ldg(pixel + i % CHANNELS) << i % 4 * 8;
    }
    return run;
}

/* Of the 8x8 pixels from `corner` on. */
__device__ bool is_marked(const stored_view &marks, int2 corner)
{
    uint32_t any = 0;
    for (int y = corner.y; y < min(corner.y + 8, marks.shape.height); y++) {
        const pixel_run<1> run = load_stored_run<1>(marks, corner.x, y);
        any |= run.words[0] | run.words[1];
    }
    return any != 0;
}

template <int CHANNELS>
__device__ void sample_luma(block_words &samples, const stored_view &pixels, int2 corner)
{
    for (int row = 0; row < 8; row++) {
        const int y = min(corner.y + row, pixels.shape.height - 1);
        const pixel_run<CHANNELS> run = load_stored_run<CHANNELS>(pixels, corner.x, y);
        if constexpr (CHANNELS == 1) {
            store_row(samples, threadIdx.x, row, run.words[0], run.words[1]);
        } else {
            const sample_run luma = luma_of(run);
            store_row(samples, threadIdx.x, row, luma.word(0), luma.word(1));
        }
    }
}

/* What libjpeg adds to a sum of samples before it divides. Where it halves the width, that
 * alternates along the row. */
template <typename Layout> __device__ constexpr int chroma_bias(int x)
{
    return Layout::COLUMNS == 2 ? Layout::ROWS - 1 + x % 2 : Layout::ROWS / 2;
}

/* Below the image, libjpeg repeats the last row of chroma. */
template <typename Layout>
__device__ void sample_chroma(block_words &samples, const stored_view &pixels, int2 corner,
                              int component)
{
    const int last_row = pixels.shape.height - 1;
    for (int row = 0; row < 8; row++) {
        const int top = min(corner.y + row * Layout::ROWS, last_row & -Layout::ROWS);
        uint32_t sums[8] = {};
#pragma unroll
        for (int part = 0; part < Layout::LUMA_BLOCKS; part++) {
            const int x = part % Layout::COLUMNS * 8, y = top + part / Layout::COLUMNS;
            const sample_run inverted = inverted_chroma_of(
                load_stored_run<3>(pixels, corner.x + x, min(y, last_row)), component);
#pragma unroll
            for (int i = 0; i < 8; i++)
                sums[(x + i) / Layout::COLUMNS] += ~inverted.scaled[i] >> 16 & 0xff;
        }
        sample_run means;
#pragma unroll
        for (int i = 0; i < 8; i++)
            means.scaled[i] = (sums[i] + chroma_bias<Layout>(i)) / Layout::LUMA_BLOCKS << 16;
        store_row(samples, threadIdx.x, row, means.word(0), means.word(1));
    }
}

/* The decoder has dequantised the coefficients. Scaled as the forward DCT leaves its own, they
 * quantise back to exactly what they were. False if one would have no code. */
__device__ __forceinline__ bool load_kept(int (&zigzag)[64], const uint4 *block,
                                          const block_tables &tables)
{
    bool codable = true;
#pragma unroll
    for (int part = 0; part < 8; part++) {
        const uint4 eight = block[part];
        const uint32_t pairs[] = {eight.x, eight.y, eight.z, eight.w};
#pragma unroll
        for (int j = 0; j < 8; j++) {
            const int i = 8 * part + j, step = 2 * tables.half_steps[i];
            zigzag[i] = 8 * (int16_t)(pairs[j / 2] >> j % 2 * 16);
            codable &= abs(zigzag[i]) <= min(JPEG_MOST_COEFFICIENT * step, INT16_MAX) ||
                       (i == 0 && zigzag[i] == JPEG_LEAST_DC * step);
        }
    }
    return codable;
}

template <typename Layout>
__global__ void __launch_bounds__(TILE_BLOCKS)
    keep_tiles(const __grid_constant__ tile_job job, const __grid_constant__ kept_job kept)
{
    __shared__ tile_memory memory;
    __shared__ bool marked[TILE_BLOCKS];
    const block_place<Layout> place(job);
    const bool is_luma = place.component == 0;
    int2 corner = job.grid.corner<Layout>(max(place.mcu, 0));
    if (is_luma) {
        corner.x += place.part % Layout::COLUMNS * 8;
        corner.y += place.part / Layout::COLUMNS * 8;
    }
    marked[threadIdx.x] = is_luma && place.has_samples() && is_marked(kept.marks, corner);
    load_tables(memory, job);
    __syncthreads();

    bool changed = false, codable = true;
#pragma unroll
    for (int part = 0; part < Layout::LUMA_BLOCKS; part++)
        changed |= marked[threadIdx.x - place.part + part];
    const block_tables &tables = memory.tables[place.component];
    block_outline block = {}; /* Which is right for the chroma that a grey source lacks. */
    if (place.has_samples() && changed) {
        if (is_luma)
            sample_luma<Layout::CHANNELS>(memory.blocks, kept.pixels, corner);
        else if constexpr (Layout::CHANNELS == 3)
            sample_chroma<Layout>(memory.blocks, kept.pixels, corner, place.component);
        block = transform_block(memory.blocks, tables);
    } else if (place.has_samples() && place.part < kept.mcu_blocks) {
        int zigzag[64];
        const size_t number = (size_t)place.mcu * kept.mcu_blocks + place.part;
        codable = load_kept(zigzag, kept.blocks + number * 8, tables);
        if (codable)
            block = store_block(memory.blocks, tables, zigzag);
    }
    code_tile(job, memory, place, block, codable);
}

} // namespace

cudaError_t gpu_jpeg_launch_kept_tiles(const gpu_jpeg_encoder *encoder, const jpeg_head *head,
                                       const gpu_jpeg_source *source)
{
    const tile_job job = tile_job_for(*encoder, *head);
    const kept_job kept = {
        stored_view_of(&encoder->image, source->turn), stored_view_of(&source->marks, source->turn),
        reinterpret_cast<const uint4 *>(source->blocks), (int)source->mcu_blocks};
    const decltype(&keep_tiles<mcu_layout<1, 1, 1>>) in_colour[2][2] = {
        {keep_tiles<mcu_layout<3, 1, 1>>, keep_tiles<mcu_layout<3, 1, 2>>},
        {keep_tiles<mcu_layout<3, 2, 1>>, keep_tiles<mcu_layout<3, 2, 2>>}};
    const jpeg_frame &frame = encoder->frame;
    const auto kernel = frame.shape.channels == 1
                            ? keep_tiles<mcu_layout<1, 1, 1>>
                            : in_colour[frame.luma_columns - 1][frame.luma_rows - 1];
    return launch(kernel, {job.tiles.count, TILE_BLOCKS}, encoder->stream, job, kept);
}
