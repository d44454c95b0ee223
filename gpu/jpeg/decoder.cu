/* Decodes a baseline JPEG's 8x8 blocks, once decoder_index.cu has found them, and launches all the
 * kernels that decoder_job.cuh lists. */
#include "gpu/jpeg/decoder_idct.cuh"
#include "gpu/jpeg/decoder_job.cuh"

namespace
{

/* Stores the block's dequantised coefficients. False if one is too large. */
__device__ bool read_block(coefficient_store &store, const jpeg_job &job, const jpeg_codes &codes,
                           const uint16_t *steps, jpeg_block block)
{
    /* If indexing failed, the block may hold anything. */
    bit_reader reader(job.words, min(block.bit, job.data_bits));
    const int dc = (int16_t)block.dc * steps[0];
    int greatest = abs(dc);
    store.clear();
    store[0] = (int16_t)dc;
    for (uint32_t k = 0; k < 63;) {
        const uint32_t bits = reader.peek(), code = jpeg_look_up(&codes, bits);
        reader.skip(jpeg_code_length(code));
        k += jpeg_code_advance(code);
        if (k < 64) {
            const int value = jpeg_code_value(code, bits) * steps[k];
            greatest = max(greatest, abs(value));
            store[k] = (int16_t)value;
        }
    }
    return greatest <= MAX_COEFFICIENT;
}

__global__ void __launch_bounds__(BLOCK_THREADS)
    blocks_kernel(planes out, uint8_t *kept, jpeg_job job)
{
    __shared__ __align__(16) jpeg_codes codes;
    __shared__ __align__(16) uint16_t steps[64];
    __shared__ coefficient_store store;
    const block_task task = find_block_task(out);
    const uint32_t number = jpeg_block_number(&job.frame, task.component, task.x, task.y);
    const jpeg_block block = job.blocks[task.exists ? number : 0];
    copy_table(codes, job.tables->codes[task.component > 0][JPEG_AC]);
    copy_table(steps, job.tables->quantisers.steps[task.component]);
    __syncthreads();
    if (!task.exists)
        return;
    if (!read_block(store, job, codes, steps, block) || !transform_block(task, store))
        *job.doubtful = 1;
    if (kept)
        store.keep(kept, number);
}

/* The planes reuse the memory of the spans, which no kernel reads once planes are written. */
jpeg_job lay_out(const jpeg_scan &scan, scratch_layout &scratch)
{
    jpeg_job job = {};
    job.frame = scan.frame;
    job.luma_blocks = scan.frame.luma_columns * scan.frame.luma_rows;
    job.interval_blocks = scan.interval_blocks;
    job.piece_count = scan.piece_count;
    job.span_count = blocks_for(scan.piece_count, SPAN_PIECES);
    job.group_count = blocks_for(scan.piece_count, GROUP_PIECES);
    job.data_bits = (uint32_t)(scan.size - scan.data_offset - JPEG_DATA_PADDING) * 8;

    scratch.place(job.guesses, job.piece_count);
    scratch.place(job.groups, job.group_count);
    scratch.place(job.progress, 1);
    scratch.place(job.blocks, scan.frame.total_blocks);
    const size_t plane_spans = div_up(jpeg_planes_bytes(scan.frame), sizeof(jpeg_span));
    scratch.place(job.spans, MAX(job.span_count, plane_spans));
    return job;
}

} // namespace

size_t gpu_jpeg_scratch_bytes(const jpeg_scan *scan)
{
    scratch_layout scratch = {nullptr};
    lay_out(*scan, scratch);
    return scratch.bytes;
}

cudaError_t gpu_jpeg_launch(const gpu_jpeg *jpeg, const jpeg_scan *scan)
{
    scratch_layout scratch = {jpeg->scratch};
    jpeg_job job = lay_out(*scan, scratch);
    job.tables = reinterpret_cast<const jpeg_tables *>(jpeg->block);
    job.pieces = reinterpret_cast<const jpeg_piece *>(jpeg->block + scan->pieces_offset);
    job.words = reinterpret_cast<const uint32_t *>(jpeg->block + scan->data_offset);
    job.doubtful = jpeg->doubtful;
    const planes all =
        jpeg_planes_at(reinterpret_cast<uint8_t *>(job.spans), job.frame, jpeg->target);

    RETURN_IF_FAILED(jpeg_launch_guess(job, jpeg->stream));
    RETURN_IF_FAILED(jpeg_launch_search(job, jpeg->stream));
    RETURN_IF_FAILED(jpeg_launch_index(job, jpeg->stream));
    RETURN_IF_FAILED(launch(blocks_kernel, {thread_blocks_for(all), BLOCK_THREADS}, jpeg->stream,
                            all, jpeg->kept, job));
    return jpeg_launch_colour(*jpeg, all, job.frame);
}
