/* Decodes a progressive JPEG's 8x8 blocks. The host has checked every code, and noted where each
 * block's part of each scan starts (codec/jpeg/progressive.h). So one thread takes a block through
 * all its scans and then transforms it, and coefficients never leave shared memory. */
#include "gpu/jpeg/decoder_bits.cuh"
#include "gpu/jpeg/decoder_idct.cuh"

namespace
{

struct block_state {
    coefficient_store &values;
    uint64_t mask; /* The AC coefficients that are not zero. */
    bool fits;     /* They all fit in 16 bits. */

    __device__ void set(uint32_t k, int value)
    {
        values[k] = (int16_t)value;
        mask |= (uint64_t)(value != 0) << k;
        fits &= abs(value) <= INT16_MAX;
    }
};

__device__ void read_first(block_state &block, bit_reader &reader, const jpeg_codes &codes,
                           const jpeg_ac_scan &scan)
{
    for (uint32_t k = scan.first - 1; k < scan.last;) {
        const uint32_t bits = reader.peek(), code = jpeg_look_up(&codes, bits);
        reader.skip(jpeg_code_length(code));
        k += jpeg_code_advance(code);
        if (k <= scan.last)
            block.set(k, jpeg_code_value(code, bits) * (1 << scan.shift));
    }
}

/* Reads the correction bit of each coefficient in `which`. A 1 adds `unit` to its magnitude. */
__device__ void correct(block_state &block, bit_reader &reader, uint64_t which, int unit)
{
    for (; which; which &= which - 1) {
        int16_t &value = block.values[__ffsll(which) - 1];
        if (reader.peek() >> 31)
            value += value < 0 ? -unit : unit;
        reader.skip(1);
    }
}

/* A code's run length counts only coefficients that are still zero. Correction bits for the nonzero
 * ones that it skips follow the code. */
__device__ void read_refinement(block_state &block, bit_reader &reader, const jpeg_codes &codes,
                                const jpeg_ac_scan &scan, bool in_run)
{
    const int unit = 1 << scan.shift;
    uint64_t ahead = jpeg_band_mask(scan.first, scan.last);
    while (!in_run && ahead) {
        const uint32_t bits = reader.peek(), code = jpeg_look_up(&codes, bits);
        reader.skip(jpeg_code_length(code));
        if (jpeg_code_advance(code) == JPEG_END_OF_BLOCK)
            break;
        uint64_t zeros = ahead & ~block.mask;
        for (uint32_t i = 1; i < jpeg_code_advance(code); i++)
            zeros &= zeros - 1;
        const uint64_t passed = zeros ^ (zeros - 1); /* Its lowest set bit and all below. */
        correct(block, reader, block.mask & ahead & passed, unit);
        block.set(__popcll(passed) - 1, jpeg_code_value(code, bits) * unit);
        ahead &= ~passed;
    }
    correct(block, reader, block.mask & ahead, unit);
}

/* `file.block` is the device's copy. */
__global__ void __launch_bounds__(BLOCK_THREADS)
    progressive_kernel(planes out, uint8_t *kept, uint32_t *doubtful, jpeg_progressive file)
{
    __shared__ coefficient_store store;
    const block_task task = find_block_task(out);
    if (!task.exists)
        return;
    const auto &script = *reinterpret_cast<const jpeg_script *>(file.block);
    const auto *dc = reinterpret_cast<const int16_t *>(file.block + file.dc_offset);
    const auto *words = reinterpret_cast<const uint32_t *>(file.block + file.data_offset);

    block_state block = {store, 0, true};
    store.clear();
    const uint32_t number = jpeg_block_number(&file.frame, task.component, task.x, task.y);
    store[0] = dc[number];
    for (uint32_t i = 0; i < script.scan_counts[task.component]; i++) {
        const jpeg_ac_scan scan = script.scans[task.component][i];
        const auto &codes = *reinterpret_cast<const jpeg_codes *>(file.block + scan.codes_offset);
        const auto *starts = reinterpret_cast<const uint32_t *>(file.block + scan.starts_offset);
        const uint32_t start = starts[task.y * task.target.block_columns + task.x];
        bit_reader reader(words, start & ~JPEG_IN_RUN);
        if (scan.refines)
            read_refinement(block, reader, codes, scan, start & JPEG_IN_RUN);
        else if (!(start & JPEG_IN_RUN))
            read_first(block, reader, codes, scan);
    }

    int greatest = 0;
#pragma unroll 8
    for (int k = 0; k < 64; k++) {
        const int value = store[k] * script.quantisers.steps[task.component][k];
        greatest = max(greatest, abs(value));
        store[k] = (int16_t)value;
    }
    if (!block.fits || greatest > MAX_COEFFICIENT || !transform_block(task, store))
        *doubtful = 1;
    if (kept)
        store.keep(kept, number);
}

} // namespace

size_t gpu_jpeg_progressive_scratch_bytes(const jpeg_progressive *file)
{
    return jpeg_planes_bytes(file->frame);
}

cudaError_t gpu_jpeg_launch_progressive(const gpu_jpeg *jpeg, const jpeg_progressive *file)
{
    jpeg_progressive on_device = *file;
    on_device.block = const_cast<uint8_t *>(jpeg->block);
    const planes all = jpeg_planes_at(jpeg->scratch, file->frame, jpeg->target);
    RETURN_IF_FAILED(launch(progressive_kernel, {thread_blocks_for(all), BLOCK_THREADS},
                            jpeg->stream, all, jpeg->kept, jpeg->doubtful, on_device));
    return jpeg_launch_colour(*jpeg, all, file->frame);
}
