/* Spells the frame as binary decisions. Probabilities do not adapt within a frame and every context
 * is known by now, so each macroblock has a warp of its own, and each block a lane.
 *
 * One kernel counts. The next chooses the probabilities, and gives each macroblock its place in
 * both partitions. The last writes. */
#include "gpu/webp/logarithm.cuh"
#include "gpu/webp/scan.cuh"
#include "gpu/webp/syntax.cuh"

namespace
{

constexpr int THREADS = 256, WARPS = THREADS / WARP, PLAN_THREADS = 512;

struct counter {
    uint32_t (*bit_counts)[2]; /* Or null. */
    uint32_t count = 0;

    __device__ bool fixed(bool bit, int)
    {
        count++;
        return bit;
    }

    __device__ bool token(bool bit, int slot)
    {
        if (bit_counts)
            atomicAdd(&bit_counts[slot][bit], 1U);
        return fixed(bit, 0);
    }
};

struct speller {
    decision *next;
    const uint8_t *probabilities;

    __device__ bool fixed(bool bit, int probability)
    {
        *next++ = make_decision(bit, probability);
        return bit;
    }

    __device__ bool token(bool bit, int slot)
    {
        return fixed(bit, probabilities[slot]);
    }

    __device__ void number(int value, int bits)
    {
        while (bits--)
            fixed(value >> bits & 1, EVEN_ODDS);
    }

    __device__ void pad_to(const decision *end)
    {
        while (next < end)
            fixed(false, CERTAIN);
    }
};

/* A lane's share of a macroblock in the partition of modes. */
template <typename Out>
__device__ void spell_modes(Out &out, const vp8_job &job, int index, int lane)
{
    const macroblock *own = job.macroblocks + index;
    if (lane == 0) {
        out.fixed(own->nonzero.own == 0, job.state->skip_probability);
        spell_luma_mode(out, own->whole, own->luma_modes[0]);
    }
    if (lane < LUMA_BLOCKS && !own->whole) {
        const int above = lane >= 4              ? own->luma_modes[lane - 4]
                          : index >= job.columns ? own[-job.columns].luma_modes[lane + 12]
                                                 : +MODE_DC;
        const int left = lane % 4              ? own->luma_modes[lane - 1]
                         : index % job.columns ? own[-1].luma_modes[lane + 3]
                                               : +MODE_DC;
        spell_block_mode(out, above, left, own->luma_modes[lane]);
    }
    if (lane == LUMA_BLOCKS)
        spell_chroma_mode(out, own->chroma_mode);
}

/* The same in the partition of tokens, where the block of DCs comes first. */
template <typename Out>
__device__ void spell_tokens(Out &out, const vp8_job &job, int index, int lane)
{
    const macroblock &own = job.macroblocks[index];
    if (own.nonzero.own == 0 || lane >= BLOCKS || (lane == 0 && !own.whole))
        return;
    const int block = lane == 0 ? DCS_BLOCK : lane - 1;
    const block_type type = block == DCS_BLOCK     ? LUMA_DCS
                            : block >= LUMA_BLOCKS ? CHROMA
                            : own.whole            ? LUMA_WITHOUT_DC
                                                   : LUMA_WITH_DC;
    int end = 0;
    if (own.nonzero.own >> block & 1) {
        const block_levels levels = job.levels[index][block];
#pragma unroll
        for (int n = 0; n < 16; n++)
            end = levels.at[n] ? n + 1 : end;
    }
    spell_block(out, type, first_context(own.nonzero, block), job.levels[index][block].at, end);
}

template <typename Out>
__device__ void spell_share(Out &out, const vp8_job &job, int part, int index)
{
    if (part == MODE_PARTITION)
        spell_modes(out, job, index, threadIdx.x % WARP);
    else
        spell_tokens(out, job, index, threadIdx.x % WARP);
}

__global__ void __launch_bounds__(THREADS) count_kernel(const __grid_constant__ vp8_job job)
{
    __shared__ uint32_t bit_counts[TOKEN_PROBABILITIES][2];
    for (int slot = threadIdx.x; slot < TOKEN_PROBABILITIES; slot += THREADS)
        bit_counts[slot][0] = bit_counts[slot][1] = 0;
    __syncthreads();
    uint32_t skipped = 0;
    for (int index = blockIdx.x * WARPS + threadIdx.x / WARP; index < job.count;
         index += gridDim.x * WARPS) {
        for (int part = 0; part < PARTITIONS; part++) {
            counter out = {bit_counts};
            spell_share(out, job, part, index);
            const uint32_t total = warp_sum(out.count);
            if (threadIdx.x % WARP == 0)
                job.partitions[part].starts[index] = total;
        }
        skipped += job.macroblocks[index].nonzero.own == 0;
    }
    if (threadIdx.x % WARP == 0 && skipped)
        atomicAdd(&job.state->skipped, skipped);
    __syncthreads();
    for (int i = threadIdx.x; i < 2 * TOKEN_PROBABILITIES; i += THREADS)
        if (bit_counts[i / 2][i % 2])
            atomicAdd(&job.state->bit_counts[i / 2][i % 2], bit_counts[i / 2][i % 2]);
}

__device__ int best_probability(uint64_t zeros, uint64_t ones)
{
    const uint64_t all = zeros + ones;
    return all ? min(max((int)((256 * zeros + all / 2) / all), 1), 255) : EVEN_ODDS;
}

/* Replaces a default probability if that saves more than it costs to say so. */
__device__ void choose_probability(frame_state &state, int slot, decision *header)
{
    const int64_t zeros = state.bit_counts[slot][0], ones = state.bit_counts[slot][1];
    const int usual = probability_in(DEFAULT_PROBABILITIES, slot),
              best = best_probability(zeros, ones);
    const int odds = probability_in(UPDATE_PROBABILITIES, slot);
    const int64_t saving = zeros * (bit_cost(false, usual) - bit_cost(false, best)) +
                           ones * (bit_cost(true, usual) - bit_cost(true, best));
    speller out = {header, nullptr};
    const bool replace =
        out.fixed(saving > 8 * BIT + bit_cost(true, odds) - bit_cost(false, odds), odds);
    if (replace)
        out.number(best, 8);
    out.pad_to(header + UPDATE_DECISIONS);
    state.probabilities[slot] = (uint8_t)(replace ? best : usual);
}

/* The fields before the probabilities (RFC 6386, 19.2). */
__device__ void spell_settings(const vp8_settings &settings, decision *header)
{
    speller out = {header, nullptr};
    out.number(0, 4); /* The usual colour space and clamping, no segments, the normal filter. */
    out.number(settings.filter_level, 6);
    out.number(0, 6); /* No sharpness, no filter adjustments, one partition of tokens. */
    out.number(settings.index, 7);
    for (const int offset : settings.offsets)
        if (out.fixed(offset != 0, EVEN_ODDS))
            out.number(abs(offset) << 1 | (offset < 0), 5);
    out.number(0, 1); /* No later frame needs the probabilities. */
    out.pad_to(header + SETTINGS_DECISIONS);
}

__device__ void spell_header(const vp8_job &job, decision *header)
{
    frame_state &state = *job.state;
    for (int slot = threadIdx.x; slot < TOKEN_PROBABILITIES; slot += PLAN_THREADS)
        choose_probability(state, slot, header + SETTINGS_DECISIONS + slot * UPDATE_DECISIONS);
    if (threadIdx.x == PLAN_THREADS - 1) {
        spell_settings(settings_of(job), header);
        state.skip_probability =
            (uint8_t)best_probability(job.count - state.skipped, state.skipped);
        speller out = {header + HEADER_DECISIONS - UPDATE_DECISIONS, nullptr};
        out.number(1, 1); /* Macroblocks say whether they are skipped. */
        out.number(state.skip_probability, 8);
    }
}

/* A thread block for each partition. */
__global__ void __launch_bounds__(PLAN_THREADS) plan_kernel(const __grid_constant__ vp8_job job)
{
    const partition &part = job.partitions[blockIdx.x];
    const bool has_header = blockIdx.x == MODE_PARTITION;
    if (has_header)
        spell_header(job, part.decisions);
    const uint64_t total =
        scan_in_place<PLAN_THREADS>(part.starts, job.count, has_header ? HEADER_DECISIONS : 0);
    const uint64_t pieces = total / PIECE_DECISIONS + 1;
    if (pieces > part.most_pieces)
        return;
    for (uint64_t i = total + threadIdx.x; i < pieces * PIECE_DECISIONS; i += PLAN_THREADS)
        part.decisions[i] = make_decision(false, CERTAIN);
    if (threadIdx.x == 0)
        job.state->pieces[blockIdx.x] = (uint32_t)pieces;
}

__global__ void __launch_bounds__(THREADS) spell_kernel(const __grid_constant__ vp8_job job)
{
    const int index = blockIdx.x * WARPS + threadIdx.x / WARP;
    for (int part = 0; index < job.count && part < PARTITIONS; part++) {
        if (job.state->pieces[part] == 0)
            continue;
        counter own = {nullptr};
        spell_share(own, job, part, index);
        const uint32_t start =
            job.partitions[part].starts[index] + warp_running_sum(own.count) - own.count;
        speller out = {job.partitions[part].decisions + start, job.state->probabilities};
        spell_share(out, job, part, index);
    }
}

} // namespace

cudaError_t vp8_launch_decisions(const vp8_job &job, cudaStream_t stream)
{
    RETURN_IF_FAILED(
        launch(count_kernel, {striding_blocks(job.count, 2 * WARPS), THREADS}, stream, job));
    RETURN_IF_FAILED(launch(plan_kernel, {PARTITIONS, PLAN_THREADS}, stream, job));
    return launch(spell_kernel, {blocks_for(job.count, WARPS), THREADS}, stream, job);
}
