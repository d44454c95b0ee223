/* The entry points of the device's PNG encoder. They divide the image into cells, tiles and strips,
 * lay out the scratch memory, and enqueue the kernels: encoder_tokens.cu filters the rows and finds
 * runs, encoder_pack.cu Huffman-codes them, and encoder_seal.cu frames the IDAT chunks.
 * encoder_job.cuh defines the terms.
 *
 * The host's `fast` encoder has the same design. */
#include "gpu/png/encoder.h"

#include "gpu/png/encoder_job.cuh"

namespace
{

png_job divide(struct shape shape)
{
    png_job job = {};
    job.image.shape = shape;
    job.row_cells = blocks_for(shape_row_bytes(shape), CELL_BYTES);
    job.cell_count = job.row_cells * (uint32_t)shape.height;
    job.tile_count = blocks_for(job.cell_count, TILE_CELLS);
    job.strip_tiles = blocks_for(job.tile_count, blocks_for(job.tile_count, MAX_STRIP_TILES));
    job.strip_count = blocks_for(job.tile_count, job.strip_tiles);
    return job;
}

/* Points the job's arrays into `scratch`, if there is any, and returns what they take. */
size_t place_arrays(png_job &job, uint8_t *scratch)
{
    scratch_layout layout = {scratch};
    layout.place(job.band_filters, div_up(job.image.shape.height, PNG_BAND_ROWS));
    layout.place(job.cells, job.cell_count);
    layout.place(job.flags, job.cell_count);
    layout.place(job.tiles, job.tile_count);
    layout.place(job.codes, job.strip_count);
    layout.place(job.data_bytes, job.strip_count);
    return layout.bytes;
}

} // namespace

size_t gpu_png_scratch_bytes(struct shape shape)
{
    png_job job = divide(shape);
    return place_arrays(job, nullptr);
}

size_t gpu_png_bound(struct shape shape)
{
    /* deflate_block_bound() is linear in the size, apart from rounding. So the strips, though
     * unequal, can each be counted at their mean size. */
    constexpr size_t ROUNDING = 1;
    const size_t strips = divide(shape).strip_count;
    const size_t mean_bytes = div_up(png_filtered_row_bytes(shape) * shape.height, strips);
    return PNG_ZLIB_HEADER_BYTES + PNG_CLOSING_CHUNK_BYTES +
           strips * (PNG_CHUNK_OVERHEAD + deflate_block_bound(mean_bytes) + ROUNDING);
}

cudaError_t gpu_png_launch(uint8_t *chunks, size_t *size, struct image image, void *scratch,
                           cudaStream_t stream)
{
    png_job job = divide(image.shape);
    job.image = image;
    job.chunks = chunks;
    job.size = size;
    place_arrays(job, static_cast<uint8_t *>(scratch));

    RETURN_IF_FAILED(png_launch_tokens(job, stream));
    RETURN_IF_FAILED(png_launch_pack(job, stream));
    return png_launch_seal(job, stream);
}
