/* Huffman decoding of a baseline JPEG in parallel. The host has cut the coded data into short
 * pieces (codec/jpeg/scan.h), and one thread decodes each.
 *
 * A thread does not know where the first code of its piece starts, or which coefficient it belongs
 * to. But Huffman codes self-synchronise: a decoder that starts at a wrong position usually reaches
 * a right one before long. Three kernels build on that.
 *
 * synchronise_kernel decodes each piece from a guess, and again from where the previous piece
 * ended, until no position changes. prefix_sum_kernel adds up block counts and DC differences,
 * which gives each piece its first 8x8 block and its DC predictors. coefficients_kernel decodes
 * once more and stores the coefficients. It also checks that every code is valid and that each
 * piece starts where the previous one ended; if not, it sets `doubtful`, and the host decodes the
 * file. */
#include "gpu/jpeg/decoder.h"
#include "gpu/runtime/launch.cuh"

namespace
{

constexpr int THREADS = 128;
/* How often synchronise_kernel is launched. Thread blocks cannot wait for each other, so a launch
 * is only sure to extend the correctly decoded part by one thread block. Photographs need two
 * launches, since most pieces synchronise by themselves. A file that needs more than ROUNDS, such
 * as one with a vast flat area, fails the final check and is left to the host. */
constexpr int ROUNDS = 6;

/* The state of a decoder between two codes. */
struct alignas(8) position {
    uint32_t bit;
    uint16_t block;       /* Within the MCU. */
    uint16_t coefficient; /* In zigzag order; 0 is DC. */

    __device__ bool operator==(position other) const
    {
        return bit == other.bit && block == other.block && coefficient == other.coefficient;
    }
};

/* Blocks finished, and DC differences for each component. Sums wrap, as libjpeg's do. */
struct alignas(16) tally {
    uint32_t blocks, dc[3];

    __device__ tally operator+(tally other) const
    {
        return {blocks + other.blocks,
                {dc[0] + other.dc[0], dc[1] + other.dc[1], dc[2] + other.dc[2]}};
    }
    __device__ tally operator-(tally other) const
    {
        return {blocks - other.blocks,
                {dc[0] - other.dc[0], dc[1] - other.dc[1], dc[2] - other.dc[2]}};
    }
};

struct scan_view {
    jpeg_frame frame;
    const jpeg_tables *tables;
    const uint32_t *words;
    const jpeg_piece *pieces;
    /* For each piece: where its latest decode began and ended, and what lay between. */
    position *entries, *exits;
    tally *tallies;
    tally *before; /* The sum of the tallies before each piece. */
};

struct piece_bounds {
    uint32_t start, end; /* In bits. */
    /* No code may cross this: the end of the restart interval, if that is near. */
    uint32_t limit;
    bool first, last; /* Of the interval. */
};

__device__ piece_bounds bounds_of(const scan_view &view, uint32_t index)
{
    const jpeg_piece piece = view.pieces[index], next = view.pieces[index + 1];
    const bool last = next.interval != piece.interval;
    const uint32_t limit = last ? next.start : view.pieces[index + 2].start;
    return {piece.start * 8, next.start * 8, limit * 8, piece.leader == index, last};
}

/* The next 32 bits of big-endian data. It loads a word ahead, to hide the load's latency. */
struct bit_reader {
    const uint32_t *next;
    uint32_t high, low, ahead, shift;

    __device__ bit_reader(const uint32_t *words, uint32_t bit)
        : next(words + bit / 32 + 3), high(swap(next[-3])), low(swap(next[-2])), ahead(next[-1]),
          shift(bit % 32)
    {
    }
    __device__ uint32_t peek() const
    {
        return __funnelshift_l(low, high, shift);
    }
    __device__ void skip(uint32_t bits)
    {
        shift += bits;
        if (shift >= 32) {
            shift -= 32;
            high = low;
            low = swap(ahead);
            ahead = *next++;
        }
    }
    static __device__ uint32_t swap(uint32_t word)
    {
        return __byte_perm(word, 0, 0x0123);
    }
};

constexpr uint32_t NO_SUCH_CODE = 1 << 16;

/* length << 8 | symbol, for the code at the top of `bits`. */
__device__ uint32_t read_code(const jpeg_huffman &table, uint32_t bits)
{
    const uint32_t code = table.lookup[bits >> (32 - JPEG_LOOKUP_BITS)];
    if (code)
        return code;
    const int top = bits >> 16;
    int length = JPEG_LOOKUP_BITS + 1;
    for (int n = JPEG_LOOKUP_BITS + 1; n <= 16; n++)
        length += top >= table.limit[n];
    if (length > 16)
        return NO_SUCH_CODE | 16 << 8;
    return length << 8 | table.symbols[table.offset[length] + (top >> (16 - length))];
}

/* The `size`-bit value at the top of `bits`; those that start with 0 are negative. */
__device__ int read_value(uint32_t bits, uint32_t size)
{
    const int value = bits >> 1 >> (31 - size);
    return bits >> 31 ? value : value - (1 << size) + 1;
}

using huffman_tables = jpeg_huffman[2][2];

/* Decodes the codes that start between `at` and the piece's end, adding to `sum` and calling
 * store(block, coefficient, value). False if one was not valid, as is usual after a wrong guess. */
template <typename Store>
__device__ bool decode(const scan_view &view, const huffman_tables &tables, piece_bounds bounds,
                       position &at, tally &sum, Store store)
{
    const uint32_t luma_blocks = view.frame.luma_columns * view.frame.luma_rows;
    uint32_t bit = at.bit, block = at.block, k = at.coefficient;
    bit_reader reader(view.words, bit);
    bool valid = true;
    while (bit < bounds.end) {
        const uint32_t bits = reader.peek();
        const uint32_t code = read_code(tables[block >= luma_blocks][k > 0], bits);
        const uint32_t length = code >> 8 & 31, zeros = code >> 4 & 15, size = code & 15;
        if (bit + length + size > bounds.limit)
            break; /* The padding before a marker. */
        bit += length + size;
        reader.skip(length + size);

        int value = read_value(bits << length, size);
        const bool is_dc = k == 0;
        for (uint32_t c = 0; c < 3; c++)
            if (is_dc && c == max(block + 1, luma_blocks) - luma_blocks)
                value = sum.dc[c] += value;
        k += zeros;
        valid = valid && code < NO_SUCH_CODE && (size == 0 || k < 64);
        if (is_dc || (size > 0 && k < 64))
            store(sum.blocks, k, value);

        const bool end_of_block = !is_dc && size == 0 && zeros != 15;
        if (++k >= 64 || end_of_block) {
            k = 0;
            block = block + 1 == view.frame.mcu_blocks ? 0 : block + 1;
            sum.blocks++;
        }
    }
    at = {bit, (uint16_t)block, (uint16_t)k};
    return valid;
}

__device__ const huffman_tables &load_tables(const scan_view &view)
{
    const auto *from = reinterpret_cast<const uint4 *>(view.tables->huffman);
    static_assert(sizeof(huffman_tables) % sizeof(uint4) == 0);
    for (unsigned i = threadIdx.x; i < sizeof(huffman_tables) / sizeof(uint4); i += THREADS)
        shared_memory[i] = from[i];
    __syncthreads();
    return *reinterpret_cast<const huffman_tables *>(shared_memory);
}

/* Decodes the pieces of a thread block again and again, until each starts where the previous one
 * ended. After the first round, the block's first piece starts from the last exit of the previous
 * thread block. That block may be rewriting it at the same time, which is harmless: either value is
 * only a guess, and coefficients_kernel checks the outcome. */
__global__ void __launch_bounds__(THREADS) synchronise_kernel(scan_view view, bool first_round)
{
    __shared__ position exits[THREADS];
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    const bool active = index < view.frame.piece_count;
    const piece_bounds bounds = active ? bounds_of(view, index) : piece_bounds{};

    position entry = {bounds.start, 0, 0}, exit = entry;
    bool stale = active && first_round;
    if (active && !first_round) {
        entry = view.entries[index];
        exit = view.exits[index];
        if (threadIdx.x == 0 && !bounds.first) {
            const position given = view.exits[index - 1];
            stale = !(given == entry);
            entry = given;
        }
    }
    if (!__syncthreads_or(stale))
        return;

    const huffman_tables &tables = load_tables(view);
    do {
        if (stale) {
            tally sum = {};
            exit = entry;
            decode(view, tables, bounds, exit, sum, [](uint32_t, uint32_t, int) {});
            view.entries[index] = entry;
            view.exits[index] = exit;
            view.tallies[index] = sum;
        }
        exits[threadIdx.x] = exit;
        __syncthreads();
        stale = active && threadIdx.x > 0 && !bounds.first && !(exits[threadIdx.x - 1] == entry);
        if (stale)
            entry = exits[threadIdx.x - 1];
    } while (__syncthreads_or(stale));
}

constexpr int SUM_THREADS = 1024;

/* Fills `before` with the exclusive prefix sum of the tallies. It runs as one thread block, in
 * which each thread takes a range of pieces. */
__global__ void __launch_bounds__(SUM_THREADS) prefix_sum_kernel(scan_view view)
{
    __shared__ tally sums[SUM_THREADS];
    const uint32_t count = view.frame.piece_count, each = (count + SUM_THREADS - 1) / SUM_THREADS;
    const uint32_t first = min(threadIdx.x * each, count), end = min(first + each, count);
    tally own = {};
    for (uint32_t i = first; i < end; i++)
        own = own + view.tallies[i];

    tally through = own;
    for (unsigned reach = 1; reach < SUM_THREADS; reach *= 2) {
        sums[threadIdx.x] = through;
        __syncthreads();
        if (threadIdx.x >= reach)
            through = through + sums[threadIdx.x - reach];
        __syncthreads();
    }
    tally before = through - own;
    for (uint32_t i = first; i < end; i++) {
        view.before[i] = before;
        before = before + view.tallies[i];
    }
}

__global__ void __launch_bounds__(THREADS)
    coefficients_kernel(int16_t *coefficients, uint32_t *doubtful, scan_view view)
{
    const huffman_tables &tables = load_tables(view);
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= view.frame.piece_count)
        return;
    const jpeg_piece piece = view.pieces[index];
    const piece_bounds bounds = bounds_of(view, index);
    const uint32_t first_block = piece.interval * view.frame.interval_blocks;
    const uint32_t blocks = min(view.frame.interval_blocks, view.frame.total_blocks - first_block);

    position at = view.entries[index];
    tally sum = view.before[index] - view.before[piece.leader];
    bool sound = bounds.first || at == view.exits[index - 1];
    sound &= decode(view, tables, bounds, at, sum, [&](uint32_t block, uint32_t k, int value) {
        if (block < blocks)
            coefficients[(size_t)(first_block + block) * 64 + k] = (int16_t)value;
    });
    if (bounds.last)
        sound &= sum.blocks == blocks && at.coefficient == 0 && bounds.end - at.bit < 8;
    if (!sound)
        *doubtful = 1;
}

} // namespace

size_t gpu_jpeg_entropy_scratch_bytes(const jpeg_frame *frame)
{
    return frame->piece_count * 2 * (sizeof(tally) + sizeof(position));
}

cudaError_t gpu_jpeg_launch_entropy(const gpu_jpeg *jpeg, int16_t *coefficients, void *scratch)
{
    const jpeg_scan *scan = jpeg->scan;
    const uint32_t count = scan->frame.piece_count;
    scan_view view = {};
    view.frame = scan->frame;
    view.tables = reinterpret_cast<const jpeg_tables *>(jpeg->block);
    view.words = reinterpret_cast<const uint32_t *>(jpeg->block + scan->data_offset);
    view.pieces = reinterpret_cast<const jpeg_piece *>(jpeg->block + scan->pieces_offset);
    view.tallies = static_cast<tally *>(scratch);
    view.before = view.tallies + count;
    view.entries = reinterpret_cast<position *>(view.before + count);
    view.exits = view.entries + count;

    const launch_shape each_piece = {blocks_for(count, THREADS), THREADS, sizeof(huffman_tables)};
    for (unsigned round = 0; round < MIN(ROUNDS, each_piece.grid.x); round++)
        RETURN_IF_FAILED(launch(synchronise_kernel, each_piece, jpeg->stream, view, round == 0));
    RETURN_IF_FAILED(launch(prefix_sum_kernel, {1, SUM_THREADS}, jpeg->stream, view));
    RETURN_IF_FAILED(cudaMemsetAsync(
        coefficients, 0, (size_t)view.frame.total_blocks * 64 * sizeof(int16_t), jpeg->stream));
    return launch(coefficients_kernel, each_piece, jpeg->stream, coefficients, jpeg->doubtful,
                  view);
}
