/* Makes alpha's Huffman codes, writes them as the lossless format's header, and then the tokens. */
#include "gpu/webp/alpha_job.cuh"
#include "gpu/webp/scan.cuh"

namespace
{

constexpr int THREADS = 128, WARPS = THREADS / WARP;

/* A code's lengths are themselves coded: 0 to 15 stand for themselves, and two symbols for zeros.
 */
constexpr int LENGTH_SYMBOLS = 19, LENGTH_CODE_LIMIT = 7;
constexpr int FEW_ZEROS = 17, FEW = 3, MANY_ZEROS = 18, MANY = 11, MOST_ZEROS = 138;

struct code_memory {
    huffman_scratch scratch;
    huffman_code code, length_code;
    uint32_t counts[HUFFMAN_MAX_SYMBOLS];
    prefixed entries[GREEN_SYMBOLS];
    int entry_count;
    uint32_t *header, header_bits;
};

/* For one thread. */
__device__ void put_header(code_memory &shared, bit_string bits)
{
    deflate_put(shared.header, shared.header_bits, bits.value);
    shared.header_bits += bits.count;
}

/* A code of one symbol, whose codeword has no bits. */
__device__ void put_lone_symbol(code_memory &shared, uint32_t symbol)
{
    put_header(shared,
               symbol < 2 ? bit_string{1 | symbol << 3, 4} : bit_string{5 | symbol << 3, 11});
}

/* Lists the code's lengths as entries, and counts those. */
__device__ void list_lengths(code_memory &shared, int symbols)
{
    for (int i = 0; i < LENGTH_SYMBOLS; i++)
        shared.counts[i] = 0;
    int count = 0;
    for (int symbol = 0; symbol < symbols;) {
        uint32_t zeros = 0;
        while (zeros < MOST_ZEROS && symbol + (int)zeros < symbols &&
               !shared.code.lengths[symbol + zeros])
            zeros++;
        const prefixed entry = zeros >= MANY  ? prefixed{MANY_ZEROS, {zeros - MANY, 7}}
                               : zeros >= FEW ? prefixed{FEW_ZEROS, {zeros - FEW, 3}}
                                              : prefixed{shared.code.lengths[symbol], {0, 0}};
        shared.entries[count++] = entry;
        shared.counts[entry.symbol]++;
        symbol += zeros >= FEW ? (int)zeros : 1;
    }
    /* Two kinds of entry occur, as huffman_build() needs: no complete code gives one length to all
     * of 280 or of 40 symbols. */
    shared.entry_count = count;
}

__device__ void put_lengths(code_memory &shared)
{
    constexpr uint8_t ORDER[LENGTH_SYMBOLS] = {17, 18, 0, 1,  2,  3,  4,  5,  16, 6,
                                               7,  8,  9, 10, 11, 12, 13, 14, 15};
    put_header(shared, {(LENGTH_SYMBOLS - 4) << 1, 5});
#pragma unroll
    for (const int symbol : ORDER)
        put_header(shared, {shared.length_code.lengths[symbol], 3});
    put_header(shared, {0, 1}); /* Every symbol is listed. */
    for (int i = 0; i < shared.entry_count; i++)
        put_header(shared, deflate_spell(&shared.length_code, (int)shared.entries[i].symbol,
                                         shared.entries[i].rest));
}

/* Makes the code for so many symbols, and adds it to the header. Each thread gives the count of the
 * symbol with its own number, and gets its codeword. */
__device__ bit_string make_code(code_memory &shared, uint32_t count, int symbols)
{
    const int own = threadIdx.x;
    /* A lone symbol is never a length, since the first pixel is a literal. */
    const int used = __syncthreads_count(count > 0);
    if (used < 2) {
        if (used ? count > 0 : own == 0)
            put_lone_symbol(shared, own);
        __syncthreads();
        return {};
    }
    int shift = 0; /* huffman_build() takes counts below 2^22. */
    while (__syncthreads_or(count >> shift >= 1 << 22))
        shift++;
    if (own < symbols)
        shared.counts[own] = count ? max(count >> shift, 1U) : 0;
    __syncthreads();
    huffman_build(&shared.code, shared.counts, symbols, HUFFMAN_MAX_LENGTH, &shared.scratch);
    const bit_string codeword = count ? deflate_spell(&shared.code, own, {0, 0}) : bit_string{};
    if (own == 0)
        list_lengths(shared, symbols);
    __syncthreads();
    huffman_build(&shared.length_code, shared.counts, LENGTH_SYMBOLS, LENGTH_CODE_LIMIT,
                  &shared.scratch);
    if (own == 0)
        put_lengths(shared);
    __syncthreads();
    return codeword;
}

/* The code for so many of the state's symbols, from `first` on. */
__device__ void make_token_code(code_memory &shared, alpha_state &state, int first, int symbols)
{
    const int own = threadIdx.x;
    const bit_string codeword =
        make_code(shared, own < symbols ? state.symbol_counts[first + own] : 0, symbols);
    if (own < symbols)
        state.codewords[first + own] = codeword;
}

/* For one thread. */
__device__ void put_unused_codes(code_memory &shared, int count)
{
    while (count--)
        put_lone_symbol(shared, 0);
}

/* Packing comes with the transform for a palette, which is a picture too: here of two pixels. */
__device__ void put_palette(code_memory &shared)
{
    constexpr uint32_t PALETTE = 3, COLOURS = 2;
    put_header(shared, {1 | PALETTE << 1 | (COLOURS - 1) << 3, 12}); /* And no colour cache. */
    put_header(shared, {3 | 255 << 4, 12}); /* Green's code has the symbols 0 and 255. */
    put_unused_codes(shared, 4);
    put_header(shared, {0b10, 2});
}

/* The tiles' predictors are another such picture. Its codewords all have one length, so each tile's
 * place is known. */
__device__ void put_predictors(code_memory &shared, const alpha_job &job)
{
    constexpr uint32_t PREDICTORS = 0;
    const uint8_t *predictors = job.predictors[job.state->best_line & GRADIENT];
    if (threadIdx.x == 0)
        put_header(shared, {1 | PREDICTORS << 1 | (TILE_BITS - 2) << 3, 7}); /* No colour cache. */
    make_code(shared, threadIdx.x < 1 << PREDICTOR_BITS, GREEN_SYMBOLS);
    if (threadIdx.x == 0)
        put_unused_codes(shared, 4);
    __syncthreads();
    for (uint32_t tile = threadIdx.x; tile < job.tiles; tile += TEAM_SIZE)
        deflate_put(shared.header, shared.header_bits + tile * PREDICTOR_BITS,
                    deflate_spell(&shared.code, predictors[tile], {0, 0}).value);
    __syncthreads();
    if (threadIdx.x == 0)
        shared.header_bits += job.tiles * PREDICTOR_BITS;
}

__global__ void __launch_bounds__(TEAM_SIZE) codes_kernel(const __grid_constant__ alpha_job job)
{
    __shared__ code_memory shared;
    constexpr uint32_t LOSSLESS = 1, GRADIENT_FILTER = 3 << 2;
    alpha_state &state = *job.state;
    if (!state.translucent)
        return;
    const alpha_line line = line_of(job, state.best_line);
    for (uint32_t i = threadIdx.x; i < job.header_words; i += TEAM_SIZE)
        job.words[i] = 0;
    __syncthreads();
    if (threadIdx.x == 0) {
        shared.header = job.words;
        shared.header_bits = 0;
        put_header(shared, {LOSSLESS | (state.best_line & GRADIENT ? GRADIENT_FILTER : 0), 8});
        if (line.packed)
            put_palette(shared);
    }
    if (line.tiled)
        put_predictors(shared, job);
    if (threadIdx.x == 0)
        put_header(shared, {0, 3}); /* No other transform, no colour cache, one set of codes. */
    make_token_code(shared, state, 0, GREEN_SYMBOLS);
    if (threadIdx.x == 0)
        put_unused_codes(shared, 3); /* Red, blue and alpha. */
    make_token_code(shared, state, GREEN_SYMBOLS, DISTANCE_SYMBOLS);
    if (threadIdx.x == 0)
        state.header_bits = shared.header_bits;
}

/* A literal has only the first. */
struct token_bits {
    bit_string green, distance;
};

__device__ token_bits spell_token(const alpha_job &job, uint32_t segment, uint32_t index)
{
    if (index >= job.token_counts[segment])
        return {};
    const alpha_token token = job.tokens[segment][index];
    const bit_string *codewords = job.state->codewords;
    if (token < LITERALS)
        return {codewords[token], {0, 0}};
    const auto spell = [&](int first, prefixed number) {
        const bit_string word = codewords[first + number.symbol];
        return bit_string{word.value | number.rest.value << word.count,
                          word.count + number.rest.count};
    };
    return {spell(LITERALS, length_of(token)), spell(GREEN_SYMBOLS, distance_of(token))};
}

/* A warp for each segment. It measures the segment, or writes it. */
template <bool WRITES>
__global__ void __launch_bounds__(THREADS) tokens_kernel(const __grid_constant__ alpha_job job)
{
    const uint32_t segment = blockIdx.x * WARPS + threadIdx.x / WARP, lane = threadIdx.x % WARP;
    if (segment >= job.segments || (WRITES ? job.state->bytes == 0 : !job.state->translucent))
        return;
    uint32_t position = WRITES ? job.starts[segment] : 0;
    for (uint32_t first = 0; first < job.token_counts[segment]; first += WARP) {
        const token_bits bits = spell_token(job, segment, first + lane);
        const uint32_t count = bits.green.count + bits.distance.count;
        const uint32_t end = position + warp_running_sum(count);
        if (WRITES && bits.green.value)
            deflate_put(job.words, end - count, bits.green.value);
        if (WRITES && bits.distance.value)
            deflate_put(job.words, end - bits.distance.count, bits.distance.value);
        position = __shfl_sync(WHOLE_WARP, end, WARP - 1);
    }
    if (!WRITES && lane == 0)
        job.starts[segment] = position;
}

/* Gives the segments their places, and clears those. */
__global__ void __launch_bounds__(TEAM_SIZE) place_kernel(const __grid_constant__ alpha_job job)
{
    if (!job.state->translucent)
        return;
    const uint64_t bits =
        scan_in_place<TEAM_SIZE>(job.starts, (int)job.segments, job.state->header_bits);
    const uint64_t bytes = div_up(bits, 8);
    if (bytes > job.most_bytes)
        return;
    for (uint32_t i = job.header_words + threadIdx.x; i < bytes / 4 + 2; i += TEAM_SIZE)
        job.words[i] = 0;
    if (threadIdx.x == 0)
        job.state->bytes = (uint32_t)bytes;
}

} // namespace

cudaError_t alpha_launch_pack(const alpha_job &job, cudaStream_t stream)
{
    const launch_shape by_segments = {blocks_for(job.segments, WARPS), THREADS};
    RETURN_IF_FAILED(launch(codes_kernel, {1, TEAM_SIZE}, stream, job));
    RETURN_IF_FAILED(launch(tokens_kernel<false>, by_segments, stream, job));
    RETURN_IF_FAILED(launch(place_kernel, {1, TEAM_SIZE}, stream, job));
    return launch(tokens_kernel<true>, by_segments, stream, job);
}
