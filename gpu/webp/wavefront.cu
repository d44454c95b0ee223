/* Chooses each macroblock's modes and levels. That needs the decoder's view of the macroblocks to
 * its left, above and above right, so a thread block goes along a row, two behind the row above.
 *
 * Thread blocks take rows in order as they become free. A row therefore waits only for one that is
 * already running, however few blocks the device has room for.
 *
 * Rows talk through the *edges*. For each column, those hold the last finished macroblock's bottom
 * rows and its nonzero blocks. Each 32 bits share a 64-bit word with the number of the row that is
 * to read them, so a reader polls the data itself and nobody needs a fence. */
#include <float.h>

#include "gpu/webp/predict_blocks.cuh"
#include "gpu/webp/predict_whole.cuh"

namespace
{

constexpr int THREADS = 2 * WARP;
/* For one picture. They last for milliseconds, so they must leave room for other jobs' kernels. */
constexpr int MOST_BLOCKS = 64;
/* About as many turns as the other warp takes to try the luma whole. */
constexpr int EARLY_TURNS = 2;

constexpr int ABOVE_PICTURE = 127, LEFT_OF_PICTURE = 129; /* What the decoder assumes. */
constexpr int MODES_WORD = 8, NONZERO_WORD = 9;

/* Where an edge's word is on the canvas: in the row above, or else in the last row. */
__device__ uint32_t &edge_samples(workspace &space, int word, bool above)
{
    const int plane = word < 4 ? PLANE_Y : word / 2 - 1;
    return space.planes[plane].four_at(word < 4 ? 4 * word : word % 2 * 4,
                                       above ? -1 : plane_side(plane) - 1);
}

/* A thread for each word of the edge above, and one more for the first word of the next. */
__device__ void receive_edge(workspace &space, const vp8_job &job, int column, int row, int word)
{
    const bool past_picture = word == EDGE_WORDS && column == job.columns - 1;
    uint32_t data = word == MODES_WORD || word == NONZERO_WORD ? 0 : ABOVE_PICTURE * 0x01010101U;
    if (row > 0) {
        const volatile unsigned long long *edge =
            job.edges + column * EDGE_WORDS + (past_picture ? 3 : word);
        unsigned long long tagged;
        while ((tagged = *edge) >> 32 != (unsigned)row)
            __nanosleep(100);
        data = past_picture ? (uint32_t)(tagged >> 24 & 255) * 0x01010101U : (uint32_t)tagged;
    }
    if (word == EDGE_WORDS)
        space.planes[PLANE_Y].four_at(MACROBLOCK_SIDE, -1) = data;
    else if (word == NONZERO_WORD)
        space.nonzero_above = data;
    else
        edge_samples(space, word, true) = data;
}

/* Sets column -1 of each plane, corner included: for a row's start, or from the last column. */
__device__ void set_left_side(workspace &space, int row, bool starts_row)
{
    int plane = 0, y = (int)threadIdx.x - 1;
    for (; plane < PLANES && y >= plane_side(plane); plane++)
        y -= plane_side(plane) + 1;
    if (plane == PLANES)
        return;
    canvas &samples = space.planes[plane];
    const int outside = plane == PLANE_MODES ? MODE_DC
                        : row == 0 && y < 0  ? ABOVE_PICTURE
                                             : LEFT_OF_PICTURE;
    samples.at(-1, y) = starts_row ? (uint8_t)outside : samples.at(plane_side(plane) - 1, y);
}

/* Before this turn, and supposing that the blocks to come will all be cheap ones. */
__device__ bool may_beat(const block_progress &progress, int turn, float score)
{
    constexpr float CHEAP_BLOCK = 3;
    const int done = max(turn, 2 * turn - 2) - (turn == BLOCK_TURNS - 1);
    return progress.score + (float)(LUMA_BLOCKS - done) * CHEAP_BLOCK < score;
}

/* Leaves the macroblock on the canvas, and returns whether its luma is whole. One warp goes block
 * by block, and gives up once it scores worse than the other, which also does the chroma. */
__device__ __forceinline__ bool encode_macroblock(workspace &space, const vp8_job &job,
                                                  neighbours has)
{
    /* On a huge picture, this keeps the modes within their partition. */
    const float most_mode_bits = 8.0F * MAX_MODE_PARTITION_BYTES / (float)job.count;
    block_progress progress = {MODE_COSTS.by_blocks, 0, 0};
    float to_beat = FLT_MAX;
    int turn = 0;
    /* The warps meet once on the way, to pass on the score to beat. */
#pragma unroll 1
    for (int stage = 0; stage < 2; stage++) {
        if (threadIdx.x < WARP) {
            const int end = stage == 0 ? EARLY_TURNS : BLOCK_TURNS;
            while (turn < end && may_beat(progress, turn, to_beat))
                take_block_turn(space, turn++, progress);
            const bool usable = turn == BLOCK_TURNS && progress.mode_bits <= most_mode_bits;
            if (threadIdx.x == 0)
                space.by_blocks = {usable ? progress.score : FLT_MAX, 0, progress.nonzero};
        } else if (stage == 0) {
            choose_whole_luma(space, has);
        } else {
            encode_chroma(space, has);
        }
        __syncthreads();
        to_beat = space.whole.score;
    }
    const bool whole = to_beat <= space.by_blocks.score;
    if (whole) {
        rebuild_whole_luma(space, has);
        __syncthreads();
    }
    return whole;
}

/* The set that the next macroblock sees, which has `before` on its far side. */
__device__ uint32_t passed_on(uint32_t own, uint32_t before, bool whole)
{
    return whole ? own : own | (before & 1U << DCS_BLOCK);
}

/* Stores the macroblock for the row below and for later kernels. Returns passed_on() to the right.
 */
__device__ uint32_t store_macroblock(workspace &space, const vp8_job &job, int column, int row,
                                     bool whole)
{
    const nonzero_blocks nonzero = {(whole ? space.whole : space.by_blocks).nonzero |
                                        space.chroma.nonzero,
                                    space.nonzero_above, space.nonzero_left};
    const int index = row * job.columns + column, lane = threadIdx.x % WARP;
    macroblock &out = job.macroblocks[index];
    if (threadIdx.x < EDGE_WORDS) {
        const uint32_t data = lane == NONZERO_WORD ? passed_on(nonzero.own, nonzero.above, whole)
                                                   : edge_samples(space, lane, false);
        volatile unsigned long long *edge = job.edges + column * EDGE_WORDS + lane;
        *edge = (unsigned long long)(row + 1) << 32 | data;
    } else if (threadIdx.x >= WARP) {
        if (nonzero.own >> lane & 1)
            job.levels[index][lane] =
                lane == DCS_BLOCK     ? space.dcs_levels[space.whole.mode]
                : lane >= LUMA_BLOCKS ? space.chroma_levels[space.chroma.mode][lane - LUMA_BLOCKS]
                : whole               ? space.whole_levels[space.whole.mode][lane]
                                      : space.chosen_levels[lane];
        if (lane < LUMA_BLOCKS)
            out.luma_modes[lane] = space.planes[PLANE_MODES].at(lane % 4, lane / 4);
        if (lane == 0) {
            out.nonzero = nonzero;
            out.chroma_mode = (uint8_t)space.chroma.mode;
            out.whole = whole;
        }
    }
    return passed_on(nonzero.own, nonzero.left, whole);
}

__device__ __forceinline__ void encode_row(workspace &space, const vp8_job &job, int row)
{
    /* The second warp fetches each source while the macroblock before it is being encoded. */
    constexpr int SOURCE_PARTS = sizeof(source_macroblock) / sizeof(uint4);
    const int part = (int)threadIdx.x - WARP;
    const bool fetches = part >= 0 && part < SOURCE_PARTS;
    const uint4 *sources = reinterpret_cast<const uint4 *>(job.sources + row * job.columns);
    uint4 fetched = fetches ? sources[part] : uint4{};
    uint32_t nonzero_left = 0;

    set_left_side(space, row, true);
    for (int column = 0; column < job.columns; column++) {
        if (threadIdx.x <= EDGE_WORDS)
            receive_edge(space, job, column, row, (int)threadIdx.x);
        if (part == 0)
            space.nonzero_left = nonzero_left;
        if (fetches) {
            reinterpret_cast<uint4 *>(&space.source)[part] = fetched;
            fetched = sources[min(column + 1, job.columns - 1) * SOURCE_PARTS + part];
        }
        __syncthreads();
        const bool whole = encode_macroblock(space, job, {row > 0, column > 0});
        nonzero_left = store_macroblock(space, job, column, row, whole);
        set_left_side(space, row, false);
        __syncthreads();
    }
}

__global__ void __launch_bounds__(THREADS, 8)
    wavefront_kernel(const __grid_constant__ vp8_job job, int end_row)
{
    __shared__ workspace space;
    for (size_t i = threadIdx.x; i < sizeof(level_costs) / sizeof(float); i += THREADS)
        reinterpret_cast<float *>(&space.costs)[i] =
            reinterpret_cast<const float *>(&LEVEL_COSTS)[i];
    if (threadIdx.x == 0)
        space.settings = settings_of(job);
    for (;;) {
        if (threadIdx.x == 0) {
            space.row = (int)atomicAdd(&job.state->rows_taken, 1U);
            if (space.row >= end_row) /* It is the next band's. */
                atomicMin(&job.state->rows_taken, (uint32_t)end_row);
        }
        __syncthreads();
        if (space.row >= end_row)
            return;
        encode_row(space, job, space.row);
    }
}

} // namespace

cudaError_t vp8_launch_wavefront(const vp8_job &job, int first_row, int end_row,
                                 cudaStream_t stream)
{
    /* No more rows than this can be under way at once. */
    const int blocks = MIN(MIN(end_row - first_row, job.columns / 2 + 1), MOST_BLOCKS);
    return launch(wavefront_kernel, {(unsigned)blocks, THREADS}, stream, job, end_row);
}
