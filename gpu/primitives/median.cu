/* PRIMITIVE_MEDIAN: each channel's median over a square. 3x3 and 5x5 run the sorting networks that
 * the CPU uses, two samples to a word, in the kernel of small_footprint.cuh. Larger squares use
 * bitwise_kernel, a radix selection that finds the median one bit at a time. */
#include "gpu/primitives/small_footprint.cuh"

namespace
{

using network_value = uint32_t;
#define NETWORK_INLINE DEVICE_INLINE

NETWORK_INLINE network_value lesser(network_value a, network_value b)
{
    return __vminu2(a, b);
}

NETWORK_INLINE network_value greater(network_value a, network_value b)
{
    return __vmaxu2(a, b);
}

#include "filter/plan/median_network.h"

template <int NETWORK_SIDE> struct network {
    static_assert(NETWORK_ROWS == STRIP_ROWS);
    static constexpr int SIDE = NETWORK_SIDE;
    static constexpr bool KEEPS_ALPHA = false;

    static NETWORK_INLINE void apply(uint32_t *results, uint32_t (*rows)[SIDE], int)
    {
        if constexpr (SIDE == 3)
            median_3x3(results, rows);
        else
            median_5x5(results, rows);
    }
};

/* A block splits one channel of its tile into planes, one for each bit of a sample, so that a word
 * holds a whole row of a footprint. From the top bit down, a thread counts the zeros among the
 * samples that could still be the median, and keeps the side that the median is on. The cost grows
 * with the side, not the area, and does not depend on the picture.
 *
 * Where a footprint is wider than a word, two threads take a part of it each. */
constexpr int TILE_ROWS = 64, WARPS = 8;

template <int MAX_SIDE> struct planes {
    static constexpr int PARTS = MAX_SIDE > WARP ? 2 : 1;
    static constexpr int TILE_WIDTH = WARP / PARTS, ROWS = TILE_ROWS + MAX_SIDE - 1;
    /* A bit plane. Part p of a row holds one bit from each of the 64 columns that start at column
     * 32p. */
    using plane = uint2[ROWS][PARTS];
};

template <typename Sample, int MAX_SIDE>
__device__ void split_into_planes(const image &source, border border, int left, int top, int rows)
{
    using layout = planes<MAX_SIDE>;
    auto *planes = (typename layout::plane *)shared_memory;
    const int lane = threadIdx.x;
#pragma unroll
    for (int word = 0; word <= layout::PARTS; word++) {
        const int x = bordered(left + word * WARP + lane, source.shape.width, border);
        for (int j = threadIdx.y; j < rows; j += WARPS) {
            const int y = bordered(top + j, source.shape.height, border);
            const int index = x * source.shape.channels + blockIdx.z;
            const int sample = x < 0 || y < 0 ? 0 : ((const Sample *)image_row(&source, y))[index];
            uint32_t bits = 0;
#pragma unroll
            for (int bit = 0; bit < 8 * (int)sizeof(Sample); bit++) {
                const uint32_t ballot = __ballot_sync(WHOLE_WARP, sample >> bit & 1);
                bits = lane == bit ? ballot : bits;
            }
            if (lane >= 8 * (int)sizeof(Sample))
                continue;
            if (word < layout::PARTS)
                planes[lane][j][word].x = bits;
            if (word > 0)
                planes[lane][j][word - 1].y = bits;
        }
    }
}

template <int MAX_SIDE> __device__ int select_median(int x, int y, int part, int side, int depth)
{
    using layout = planes<MAX_SIDE>;
    const auto *planes = (const typename layout::plane *)shared_memory;
    const int columns = MIN(side - part * WARP, WARP);
    uint32_t candidates[MAX_SIDE];
#pragma unroll
    for (int j = 0; j < MAX_SIDE; j++)
        candidates[j] = j < side ? ~0U >> (WARP - columns) : 0;

    int median = 0, rank = side * side / 2;
#pragma unroll 1
    for (int bit = depth - 1; bit >= 0; bit--) {
        uint32_t zeros[MAX_SIDE];
        int count = 0;
#pragma unroll
        for (int j = 0; j < MAX_SIDE; j++) {
            const uint2 words = planes[bit][y + j][part];
            zeros[j] = candidates[j] & ~__funnelshift_r(words.x, words.y, x);
            count += __popc(zeros[j]);
        }
        if (layout::PARTS == 2)
            count += __shfl_xor_sync(WHOLE_WARP, count, layout::TILE_WIDTH);
        const bool one = rank >= count;
        const uint32_t if_one = one ? ~0U : 0;
        rank -= one ? count : 0;
        median = 2 * median + one;
#pragma unroll
        for (int j = 0; j < MAX_SIDE; j++)
            candidates[j] = (candidates[j] & if_one) ^ zeros[j];
    }
    return median;
}

template <typename Sample, int MAX_SIDE>
__global__ void __launch_bounds__(WARP *WARPS)
    bitwise_kernel(image target, image source, footprint footprint, rect window)
{
    using layout = planes<MAX_SIDE>;
    const int left = window.x + blockIdx.x * layout::TILE_WIDTH;
    const int top = window.y + blockIdx.y * TILE_ROWS;
    const int height = MIN(TILE_ROWS, window.y + window.height - top);
    split_into_planes<Sample, MAX_SIDE>(source, footprint.border, left + footprint.left,
                                        top + footprint.top, height + footprint.height - 1);
    __syncthreads();

    const int x = threadIdx.x % layout::TILE_WIDTH, part = threadIdx.x / layout::TILE_WIDTH;
    for (int y = threadIdx.y; y < height; y += WARPS) {
        const int median = select_median<MAX_SIDE>(x, y, part, footprint.width, 8 * sizeof(Sample));
        if (part == 0 && left + x < window.x + window.width)
            ((Sample *)image_row(&target,
                                 top + y))[(left + x) * target.shape.channels + blockIdx.z] =
                (Sample)median;
    }
}

/* Launches the first instance whose MAX_SIDE is large enough for the footprint. */
template <int MAX_SIDE, int... LARGER> cudaError_t launch_bitwise(const gpu_pass *call, rect window)
{
    if constexpr (sizeof...(LARGER) > 0)
        if (call->pass->footprint.width > MAX_SIDE)
            return launch_bitwise<LARGER...>(call, window);
    using layout = planes<MAX_SIDE>;
    const struct shape source = call->source.shape;
    const launch_shape shape = {
        {blocks_for(window.width, layout::TILE_WIDTH), blocks_for(window.height, TILE_ROWS),
         (unsigned)source.channels},
        {WARP, WARPS},
        source.depth * sizeof(typename layout::plane),
    };
    return with_sample_type(source, [&](auto sample) {
        return launch(bitwise_kernel<decltype(sample), MAX_SIDE>, shape, call->stream, call->target,
                      call->source, call->pass->footprint, window);
    });
}

cudaError_t launch_median(const gpu_pass *call, rect window)
{
    switch (call->pass->footprint.width) {
    case 3:
        return launch_small_footprint<network<3>>(call, window);
    case 5:
        return launch_small_footprint<network<5>>(call, window);
    default:
        return launch_bitwise<7, 11, 15, 21, 31, 45, 63>(call, window);
    }
}

} // namespace

const gpu_primitive gpu_median = {nullptr, launch_median, false, nullptr};
