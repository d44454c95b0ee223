/* The kernel for filters over a centred 3x3 or 5x5 square, which are bound by memory.
 *
 * A Filter has the constants SIDE and KEEPS_ALPHA, and apply(results, rows, depth). That takes the
 * values under STRIP_ROWS footprints, one below another, and may overwrite them. Each value is two
 * 16-bit halves, with a sample in the top `depth` bits of each and anything in the rest. */
#pragma once

#include "gpu/primitives/primitive.h"
#include "gpu/primitives/word_tile.cuh"

constexpr int STRIP_ROWS = 4;

namespace small_footprint
{

constexpr int TILE_WORDS = 128, TILE_ROWS = 32, THREAD_ROWS = 2;
/* The halo is at most two pixels of 8 bytes, so one 16-byte chunk on each side holds it. */
constexpr int PITCH_BYTES = TILE_WORDS * WORD_BYTES + 2 * CHUNK_BYTES;

/* `words` is the strip's first word, in the first row that it reads. */
template <typename Filter, int PIXEL_BYTES>
DEVICE_INLINE void apply_at(uint32_t *results, const uint32_t *words, int offset, int depth)
{
    uint32_t rows[STRIP_ROWS + Filter::SIDE - 1][Filter::SIDE];
#pragma unroll
    for (int j = 0; j < STRIP_ROWS + Filter::SIDE - 1; j++)
#pragma unroll
        for (int i = 0; i < Filter::SIDE; i++)
            rows[j][i] =
                word_at(words, j * PITCH_BYTES + (i - Filter::SIDE / 2) * PIXEL_BYTES + offset);
    Filter::apply(results, rows, depth);
}

/* Which bits of the word at this offset in a row are alpha. */
template <int DEPTH, int CHANNELS> DEVICE_INLINE uint32_t alpha_bits(int offset)
{
    if (DEPTH == 8)
        return CHANNELS == 2 ? 0xff00ff00 : 0xff000000;
    return CHANNELS == 2 || offset % 8 ? 0xffff0000 : 0;
}

template <typename Filter, int DEPTH, int CHANNELS>
__global__ void __launch_bounds__(TILE_WORDS *THREAD_ROWS)
    kernel(image target, image source, border border, rect area)
{
    constexpr int PIXEL_BYTES = CHANNELS * DEPTH / 8, RADIUS = Filter::SIDE / 2;
    constexpr int PITCH = PITCH_BYTES / WORD_BYTES;
    const int left = area.x + blockIdx.x * TILE_WORDS * WORD_BYTES;
    const int top = area.y + blockIdx.y * TILE_ROWS;
    load_word_tile(shared_memory, source, border, PIXEL_BYTES,
                   {left - CHUNK_BYTES, top - RADIUS, PITCH_BYTES, TILE_ROWS + 2 * RADIUS},
                   RADIUS * PIXEL_BYTES);
    __syncthreads();

    const int offset = left + threadIdx.x * WORD_BYTES;
    const int height = MIN(TILE_ROWS, area.y + area.height - top);
    if (offset >= area.x + area.width)
        return;
    for (int y = threadIdx.y * STRIP_ROWS; y < height; y += THREAD_ROWS * STRIP_ROWS) {
        const uint32_t *words = (const uint32_t *)(shared_memory + 1) + y * PITCH + threadIdx.x;
        uint32_t results[STRIP_ROWS], earlier[STRIP_ROWS];
        apply_at<Filter, PIXEL_BYTES>(results, words, 0, DEPTH);
        if (DEPTH == 8)
            apply_at<Filter, PIXEL_BYTES>(earlier, words, -1, DEPTH);
        uint8_t *out = image_row(&target, top + y) + offset;
#pragma unroll
        for (int j = 0; j < STRIP_ROWS; j++, out += target.stride) {
            uint32_t word = DEPTH == 8 ? join_high_bytes(earlier[j], results[j]) : results[j];
            if (Filter::KEEPS_ALPHA && CHANNELS % 2 == 0) {
                const uint32_t alpha = alpha_bits<DEPTH, CHANNELS>(offset);
                word = (word & ~alpha) | (words[(j + RADIUS) * PITCH] & alpha);
            }
            if (y + j < height)
                *(uint32_t *)out = word;
        }
    }
}

} // namespace small_footprint

template <typename Filter> cudaError_t launch_small_footprint(const gpu_pass *call, rect window)
{
    using namespace small_footprint;
    const rect area = in_chunks(window, call->source.shape);
    const launch_shape shape = {
        {blocks_for(area.width, TILE_WORDS * WORD_BYTES), blocks_for(area.height, TILE_ROWS)},
        {TILE_WORDS, THREAD_ROWS},
        (TILE_ROWS + Filter::SIDE - 1) * PITCH_BYTES + CHUNK_BYTES, /* word_at() reads ahead. */
    };
    return with_layout(call->source.shape, [&](auto sample, auto channels) {
        return launch(kernel<Filter, 8 * sizeof sample, channels()>, shape, call->stream,
                      call->target, call->source, call->pass->footprint.border, area);
    });
}
