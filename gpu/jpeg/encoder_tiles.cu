/* The JPEG encoder's first kernel: a thread block turns the pixels of one tile into its bits. */
#include "gpu/jpeg/encoder_tile.cuh"

namespace
{

template <typename Layout>
__global__ void __launch_bounds__(TILE_BLOCKS, 4)
    code_tiles(const __grid_constant__ tile_job job, const __grid_constant__ image source)
{
    __shared__ tile_memory memory;
    const block_place<Layout> place(job);
    gather_samples<Layout>(memory.blocks, source, job.grid, place.first_mcu);
    load_tables(memory, job);
    __syncthreads();
    code_tile(job, memory, place,
              place.has_samples() ? transform_block(memory.blocks, memory.tables[place.component])
                                  : block_outline{});
}

uint32_t count_tiles(const jpeg_frame &frame)
{
    return blocks_for(frame.mcu_columns * frame.mcu_rows, tile_mcus(frame.mcu_blocks));
}

void set_symbols(tile_job &job, int kind, const jpeg_coding &coding)
{
    for (int i = 0; i < SYMBOLS; i++) {
        const int size = i < DC_SYMBOLS ? i / 16 : i - DC_SYMBOLS;
        const jpeg_symbol symbol = i < DC_SYMBOLS ? coding.ac[i % 16 * 16 + size] : coding.dc[size];
        job.symbols[i][kind] =
            (uint32_t)symbol.code << (size + LENGTH_BITS) | (symbol.length + size);
    }
}

} // namespace

size_t gpu_jpeg_encoder_scratch_bytes(const jpeg_frame *frame)
{
    return count_tiles(*frame) * (TILE_WORDS * sizeof(uint32_t) + sizeof(tile_summary));
}

tile_store tiles_of(const gpu_jpeg_encoder &encoder)
{
    const uint32_t count = count_tiles(encoder.frame);
    auto *words = reinterpret_cast<uint32_t *>(encoder.scratch);
    return {count, reinterpret_cast<tile_summary *>(words + (size_t)count * TILE_WORDS), words};
}

tile_job tile_job_for(const gpu_jpeg_encoder &encoder, const jpeg_head &head)
{
    const jpeg_frame &frame = encoder.frame;
    const mcu_grid grid = {frame.mcu_columns, frame.mcu_columns * frame.mcu_rows};
    tile_job job = {frame.shape, grid, tiles_of(encoder), {}, {}};
    set_symbols(job, 0, head.components[0]);
    set_symbols(job, 1, head.components[1]);
    for (int i = 0; i < 64; i++)
        for (int c = 0; c < 3; c++)
            job.quantisers[i][c] = head.components[c].quantisers[i];
    return job;
}

cudaError_t gpu_jpeg_launch_tiles(const gpu_jpeg_encoder *encoder, const jpeg_head *head)
{
    const tile_job job = tile_job_for(*encoder, *head);
    const auto kernel = job.shape.channels == 1         ? code_tiles<mcu_layout<1, 1, 1>>
                        : encoder->frame.luma_rows == 1 ? code_tiles<mcu_layout<3, 1, 1>>
                                                        : code_tiles<mcu_layout<3, 2, 2>>;
    return launch(kernel, {job.tiles.count, TILE_BLOCKS}, encoder->stream, job, encoder->image);
}
