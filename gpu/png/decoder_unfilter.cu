/* Undoes PNG's row filters, and makes the last checks on the stream.
 *
 * A byte depends on those to its left and above it, so the work is a wavefront. A warp takes a band
 * of 32 rows, a lane each. In each step a lane unfilters a quad of four pixels, one quad behind the
 * lane above, whose result it gets by a shuffle.
 *
 * A band's last row reaches the next band through global memory. Each word of it travels in 64 bits
 * with a flag, so the reader needs no fence. Warps take the bands in the order in which they start.
 * So one waits only for a warp that is already running, however busy the device is. */
#include "codec/byte_order.h"
#include "codec/png/filter.h"
#include "gpu/png/decoder_job.cuh"

namespace
{

constexpr int QUAD = 4;
constexpr int BATCH_STEPS = 4; /* Loads are issued this many steps ahead, to hide their latency. */
constexpr uint64_t ARRIVED = 1ULL << 32;

__device__ __forceinline__ uint32_t choose(uint32_t mask, uint32_t if_set, uint32_t if_clear)
{
    return (if_set & mask) | (if_clear & ~mask);
}

/* Four bytes at once: a is to the left, b above, and c above a. Paeth's filter takes whichever is
 * nearest to a + b - c. That can be c only if c lies between the others, and its error is then the
 * difference of theirs. Otherwise that difference equals |a - b|. */
__device__ __forceinline__ uint32_t paeth(uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t a_error = __vabsdiffu4(b, c), b_error = __vabsdiffu4(a, c);
    const uint32_t c_error = __vabsdiffu4(a_error, b_error);
    const uint32_t a_wins = __vcmpleu4(a_error, b_error);
    const uint32_t c_loses = __vcmpleu4(choose(a_wins, a_error, b_error), c_error) |
                             __vcmpeq4(c_error, __vabsdiffu4(a, b));
    return choose(c_loses, choose(a_wins, a, b), c);
}

/* One lane's state along its row. Four pixels of n bytes are n words. */
template <int PIXEL_BYTES> struct row_unfilter {
    static constexpr int PARTS = (PIXEL_BYTES + 3) / 4; /* Of a pixel, in words. */
    using quad = uint32_t[PIXEL_BYTES];

    uint32_t filter;
    uint32_t left[PARTS] = {}, above_left[PARTS] = {};

    /* The lanes have different filters, so it selects by masks, to avoid divergence. */
    __device__ __forceinline__ uint32_t predict(uint32_t a, uint32_t b, uint32_t c) const
    {
        const auto is = [&](png_filter which) { return filter == which ? ~0U : 0; };
        return (a & is(PNG_SUB)) | (b & is(PNG_UP)) | (__vhaddu4(a, b) & is(PNG_AVERAGE)) |
               (paeth(a, b, c) & is(PNG_PAETH));
    }

    __device__ __forceinline__ static uint32_t word_at(const quad &words, int byte)
    {
        return __funnelshift_r(words[byte / 4], words[min(byte / 4 + 1, PIXEL_BYTES - 1)],
                               8 * byte);
    }

    __device__ __forceinline__ void step(quad &out, const quad &filtered, const quad &above)
    {
#pragma unroll
        for (uint32_t &word : out)
            word = 0;
#pragma unroll
        for (int i = 0; i < QUAD * PARTS; i++) {
            const int part = i % PARTS, byte = i / PARTS * PIXEL_BYTES + 4 * part;
            const int size = min(PIXEL_BYTES - 4 * part, 4), shift = byte % 4 * 8;
            const uint32_t b = word_at(above, byte);
            left[part] = __vadd4(word_at(filtered, byte), predict(left[part], b, above_left[part]));
            above_left[part] = b;
            const uint32_t value = left[part] & ~0U >> (32 - 8 * size);
            out[byte / 4] |= value << shift;
            if (byte % 4 + size > 4)
                out[byte / 4 + 1] |= value >> (32 - shift) % 32;
        }
    }
};

/* Before a lane's row starts, it reads zeros and so makes zeros, which is what PNG wants to the
 * left of a row. Negative indices wrap around, and so fail the same test as those past the end. */
template <int PIXEL_BYTES> __device__ void unfilter_band(const decoder_job &job, uint32_t band)
{
    constexpr int BATCH_WORDS = BATCH_STEPS * PIXEL_BYTES;
    static_assert(BATCH_WORDS <= WARP, "a lane fetches one word of the row above for each batch");
    const uint32_t lane = threadIdx.x, y = band * WARP + lane, row_words = (job.row_bytes + 3) / 4;
    const bool has_row = y < (uint32_t)job.target.shape.height;
    const uint32_t own_words = has_row ? row_words : 0;
    const size_t row_offset = has_row ? y * job.target.stride : 0;
    const auto *in = reinterpret_cast<const uint32_t *>(job.target.pixels + row_offset);
    auto *out = reinterpret_cast<uint32_t *>(job.unfiltered + row_offset);
    volatile uint64_t *own_edge = job.band_edges + (size_t)band * row_words;
    const bool looks_up = band > 0 && job.filters[band * WARP] > PNG_SUB;

    uint32_t ahead[BATCH_STEPS][PIXEL_BYTES];
    const auto fetch_rows = [&](uint32_t first) {
#pragma unroll
        for (int i = 0; i < BATCH_WORDS; i++) {
            const uint32_t word = first + i - lane * PIXEL_BYTES;
            ahead[i / PIXEL_BYTES][i % PIXEL_BYTES] = word < own_words ? in[word] : 0;
        }
    };
    const auto fetch_edge = [&](uint32_t first) -> uint64_t {
        const bool wanted = looks_up && lane < BATCH_WORDS && first + lane < row_words;
        return wanted ? (own_edge - row_words)[first + lane] : uint64_t{ARRIVED};
    };

    row_unfilter<PIXEL_BYTES> row = {has_row ? job.filters[y] : 0U};
    uint32_t done[PIXEL_BYTES] = {};
    uint64_t edge_ahead = fetch_edge(0);
    fetch_rows(0);
    for (uint32_t first = 0; first < row_words + (WARP - 1) * PIXEL_BYTES; first += BATCH_WORDS) {
        while (__any_sync(WHOLE_WARP, edge_ahead < ARRIVED))
            edge_ahead = fetch_edge(first);
        const uint32_t edge = (uint32_t)edge_ahead;
        uint32_t batch[BATCH_STEPS][PIXEL_BYTES];
        memcpy(batch, ahead, sizeof batch);
        edge_ahead = fetch_edge(first + BATCH_WORDS);
        fetch_rows(first + BATCH_WORDS);
#pragma unroll
        for (int step = 0; step < BATCH_STEPS; step++) {
            uint32_t above[PIXEL_BYTES];
#pragma unroll
            for (int i = 0; i < PIXEL_BYTES; i++) {
                const uint32_t from_edge = __shfl_sync(WHOLE_WARP, edge, step * PIXEL_BYTES + i);
                const uint32_t from_lane = __shfl_up_sync(WHOLE_WARP, done[i], 1);
                above[i] = lane == 0 ? from_edge : from_lane;
            }
            row.step(done, batch[step], above);
#pragma unroll
            for (int i = 0; i < PIXEL_BYTES; i++) {
                const uint32_t word = first + (step - lane) * PIXEL_BYTES + i;
                if (word < own_words)
                    out[word] = done[i];
                if (word < own_words && lane == WARP - 1)
                    own_edge[word] = ARRIVED | done[i];
            }
        }
    }
}

/* Whether the last block, and no other, is marked as final, and the Adler-32 matches. */
__device__ bool stream_ends_well(const decoder_job &job)
{
    const decoder_progress &progress = *job.progress;
    const uint32_t plain = (1 + progress.adler_plain) % ADLER_MODULUS;
    const uint32_t weighted = (job.inflated_bytes + progress.adler_weighted) % ADLER_MODULUS;
    return progress.final_blocks == 1 && progress.last_header % 2 == 1 &&
           load_be32(stream_bytes(job) + job.end / 8) == (weighted << 16 | plain);
}

template <int PIXEL_BYTES>
__global__ void __launch_bounds__(WARP) unfilter_bands(const __grid_constant__ decoder_job job)
{
    if (!job.progress->is_chained)
        return;
    if (blockIdx.x == 0 && threadIdx.x == 0 && !stream_ends_well(job))
        *job.doubtful = 1;
    const uint32_t band = threadIdx.x == 0 ? atomicAdd(&job.progress->bands_started, 1U) : 0;
    unfilter_band<PIXEL_BYTES>(job, __shfl_sync(WHOLE_WARP, band, 0));
}

} // namespace

cudaError_t png_launch_unfilter(const decoder_job &job, int pixel_bytes, cudaStream_t stream)
{
    const auto kernel = pixel_bytes == 1   ? unfilter_bands<1>
                        : pixel_bytes == 2 ? unfilter_bands<2>
                        : pixel_bytes == 3 ? unfilter_bands<3>
                        : pixel_bytes == 4 ? unfilter_bands<4>
                        : pixel_bytes == 6 ? unfilter_bands<6>
                                           : unfilter_bands<8>;
    return launch(kernel, {blocks_for(job.target.shape.height, WARP), WARP}, stream, job);
}
