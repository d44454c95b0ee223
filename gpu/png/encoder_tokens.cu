/* The first part of the PNG encoder: from pixels to deflate tokens, which are literal bytes and
 * runs of one repeated byte. A thread works on a cell (32 bytes of a row), four bytes to an
 * instruction, and a thread block on a tile of 256 cells.
 *
 * choose_filters picks one PNG row filter for each band of rows, from a sample of its cells.
 * tokenise applies that filter, finds the runs, and leaves each tile's token counts and Adler-32
 * terms for encoder_pack.cu. Runs are found with warp shuffles, so none is longer than a warp's
 * cells. */
#include "gpu/png/encoder_job.cuh"

namespace
{

constexpr uint32_t EACH_BYTE = 0x01010101;

/* A cell's bytes, and beside each the three that PNG predicts it from. */
struct neighbourhood {
    cell_bytes own, left, above, corner;
    int size; /* The rest is padding. */
};

/* `earlier` gets the same bytes one pixel back. Outside the image, both are zeros. */
__device__ void load_cell(cell_bytes &bytes, cell_bytes &earlier, const png_job &job, int column,
                          int y)
{
    uint2 before = {};
    bytes = {};
    if (y >= 0) {
        const cell_bytes *cell = reinterpret_cast<cell_bytes *>(image_row(&job.image, y)) + column;
        bytes = *cell;
        if (column > 0)
            before = reinterpret_cast<const uint2 *>(cell)[-1];
    }
    const auto word = [&](int i) {
        return i >= 0 ? bytes.words[i] : i == -1 ? before.y : before.x;
    };
    const int pixel_bits = 8 * shape_pixel_bytes(job.image.shape);
#pragma unroll
    for (int i = 0; i < CELL_WORDS; i++)
        earlier.words[i] = pixel_bits <= 32
                               ? __funnelshift_lc(word(i - 1), word(i), pixel_bits)
                               : __funnelshift_lc(word(i - 2), word(i - 1), pixel_bits - 32);
}

__device__ neighbourhood load_neighbourhood(const png_job &job, int column, int y)
{
    neighbourhood cell;
    load_cell(cell.own, cell.left, job, column, y);
    load_cell(cell.above, cell.corner, job, column, y - 1);
    cell.size = min((int)shape_row_bytes(job.image.shape) - column * CELL_BYTES, CELL_BYTES);
    return cell;
}

__device__ uint32_t select_bits(uint32_t bit_mask, uint32_t if_set, uint32_t if_clear)
{
    return (if_set & bit_mask) | (if_clear & ~bit_mask);
}

/* PNG's Paeth predictor on four bytes at once, without the 9-bit value left + above - corner. The
 * corner can win only if it lies between the other two, and its distance is then |to_left -
 * to_above|. If it lies outside them, that difference equals |left - above|, so the two comparisons
 * in `corner_wins` cannot both hold. */
__device__ uint32_t paeth(uint32_t left, uint32_t above, uint32_t corner)
{
    const uint32_t to_left = __vabsdiffu4(above, corner), to_above = __vabsdiffu4(left, corner);
    const uint32_t left_nearer = __vcmpleu4(to_left, to_above);
    const uint32_t least = select_bits(left_nearer, to_left, to_above);
    const uint32_t corner_wins = __vcmpleu4(least, __vabsdiffu4(left, above)) &
                                 ~__vcmpleu4(least, __vabsdiffu4(to_left, to_above));
    return select_bits(corner_wins, corner, select_bits(left_nearer, left, above));
}

template <typename Predict>
__device__ cell_bytes subtract(const neighbourhood &cell, Predict predict)
{
    cell_bytes residuals;
#pragma unroll
    for (int i = 0; i < CELL_WORDS; i++)
        residuals.words[i] =
            __vsub4(cell.own.words[i],
                    predict(cell.left.words[i], cell.above.words[i], cell.corner.words[i]));
    return residuals;
}

/* Padding comes out as zeros. */
__device__ cell_bytes filter_cell(const neighbourhood &cell, int filter)
{
    using word = uint32_t;
    cell_bytes residuals;
    if (filter == PNG_SUB)
        residuals = subtract(cell, [](word left, word, word) { return left; });
    else if (filter == PNG_UP)
        residuals = subtract(cell, [](word, word above, word) { return above; });
    else if (filter == PNG_AVERAGE)
        residuals =
            subtract(cell, [](word left, word above, word) { return __vhaddu4(left, above); });
    else
        residuals = subtract(
            cell, [](word left, word above, word corner) { return paeth(left, above, corner); });
    if (cell.size < CELL_BYTES) {
#pragma unroll
        for (int i = 0; i < CELL_WORDS; i++)
            residuals.words[i] &= __funnelshift_lc(~0U, 0, 8 * max(cell.size - 4 * i, 0));
    }
    return residuals;
}

__device__ uint32_t estimate_cost(const cell_bytes &residuals)
{
    uint32_t cost = 0;
#pragma unroll
    for (const uint32_t word : residuals.words) {
        cost = __dp4a(__vminu4(__vabs4(word), PNG_COST_CAP * EACH_BYTE), EACH_BYTE, cost);
        cost = __dp4a(__vsetne4(word, 0), PNG_COST_SURCHARGE * EACH_BYTE, cost);
    }
    return cost;
}

/* One thread block for each band. Each thread tries every filter on one cell; the cells are spread
 * evenly over the band, along diagonals. */
__global__ void __launch_bounds__(TILE_CELLS) choose_filters(const __grid_constant__ png_job job)
{
    __shared__ uint32_t totals[PNG_FILTERS];
    if (threadIdx.x < PNG_FILTERS)
        totals[threadIdx.x] = 0;
    __syncthreads();

    const uint32_t top = blockIdx.x * PNG_BAND_ROWS;
    const uint32_t rows = min(job.image.shape.height - top, (uint32_t)PNG_BAND_ROWS);
    const uint32_t samples = min(job.row_cells * rows, (uint32_t)TILE_CELLS);
    uint32_t costs[PNG_FILTERS] = {};
    if (threadIdx.x < samples) {
        const uint32_t column = threadIdx.x * job.row_cells / samples, y = top + threadIdx.x % rows;
        const neighbourhood cell = load_neighbourhood(job, (int)column, (int)y);
#pragma unroll
        for (int filter = PNG_SUB; filter < PNG_FILTERS; filter++)
            costs[filter] = estimate_cost(filter_cell(cell, filter));
    }
#pragma unroll
    for (int filter = PNG_SUB; filter < PNG_FILTERS; filter++)
        add_from_warp(&totals[filter], costs[filter]);
    __syncthreads();
    if (threadIdx.x == 0)
        job.band_filters[blockIdx.x] = (uint8_t)png_cheapest_filter(totals);
}

/* In Adler-32's second sum, a byte's weight is the number of bytes from it to the end of the image.
 * `filter` is the row's filter byte if the cell starts a row, and otherwise 0. */
__device__ adler_terms adler_terms_of(const cell_bytes &bytes, uint32_t filter, struct shape shape,
                                      uint32_t column, uint32_t y)
{
    uint32_t sum = filter, by_place = 0;
#pragma unroll
    for (int i = 0; i < CELL_WORDS; i++) {
        sum = __dp4a(bytes.words[i], EACH_BYTE, sum);
        by_place = __dp4a(bytes.words[i], 0x04030201 + 4 * i * EACH_BYTE, by_place);
    }
    const uint32_t row_bytes = (uint32_t)png_filtered_row_bytes(shape);
    const uint32_t in_later_rows = (shape.height - 1 - y) * (row_bytes % ADLER_MODULUS);
    const uint32_t first_weight = in_later_rows + row_bytes - column * CELL_BYTES;
    /* Adding 3 * ADLER_MODULUS, which exceeds any `by_place`, keeps the difference positive. */
    return {sum,
            (first_weight % ADLER_MODULUS * sum + 3 * ADLER_MODULUS - by_place) % ADLER_MODULUS};
}

__device__ uint32_t low_bits(int count)
{
    return __funnelshift_lc(~0U, 0, count);
}

__device__ int ones_from_bottom(uint32_t bits)
{
    return __clz(__brev(~bits));
}

/* A bit mask of the bytes that equal the one before them. The first byte of a row, or of a warp's
 * cells, never counts. */
__device__ uint32_t find_repeats(const cell_bytes &bytes, int size, bool starts_row)
{
    uint32_t before = __shfl_up_sync(WHOLE_WARP, bytes.words[CELL_WORDS - 1], 1), repeats = 0;
#pragma unroll
    for (int i = 0; i < CELL_WORDS; i++) {
        const uint32_t equal =
            __vseteq4(bytes.words[i], __funnelshift_l(before, bytes.words[i], 8));
        repeats |= __dp4a(equal, 0x08040201U, 0U) << 4 * i;
        before = bytes.words[i];
    }
    return repeats & low_bits(size) & (starts_row || threadIdx.x % WARP == 0 ? ~1U : ~0U);
}

/* A bit mask of the cell's bytes that belong to runs, and how many consecutive such bytes lie just
 * before and just after the cell. */
struct cell_runs {
    uint32_t covered;
    int before, after;
};

__device__ cell_runs find_runs(uint32_t repeats)
{
    const int lane = (int)(threadIdx.x % WARP);
    const uint32_t previous = __shfl_up_sync(WHOLE_WARP, repeats, 1);
    const uint32_t next = __shfl_down_sync(WHOLE_WARP, repeats, 1);
    /* The shuffle gives lane 0 its own bits as `previous`. Its first bit is always clear, so no run
     * continues from them. */
    const uint64_t window =
        previous >> 16 | (uint64_t)repeats << 16 | (uint64_t)(lane < WARP - 1 ? next : 0) << 48;
    const uint32_t covered = (uint32_t)(png_long_runs(window) >> 16);

    const uint32_t whole = __ballot_sync(WHOLE_WARP, covered == ~0U);
    const int whole_before = __clz(~__funnelshift_rc(0, whole, lane));
    const int whole_after = ones_from_bottom(__funnelshift_rc(whole, 0, lane + 1));
    const int first = lane - whole_before - 1, last = lane + whole_after + 1;
    const int in_first = __shfl_sync(WHOLE_WARP, __clz(~covered), first);
    const int in_last = __shfl_sync(WHOLE_WARP, ones_from_bottom(covered), last);
    return {covered, first < 0 ? 0 : whole_before * CELL_BYTES + in_first,
            whole_after * CELL_BYTES + (last < WARP ? in_last : 0)};
}

/* Cuts runs into pieces of at most DEFLATE_MAX_RUN, and calls put(byte, length) for each that
 * starts in this cell. A last piece too short to be a run stays literal. Returns a bit mask of the
 * cell's bytes that pieces cover. */
template <typename Put> __device__ uint32_t cut_runs(cell_runs runs, Put put)
{
    uint32_t held = 0;
    for (uint32_t rest = runs.covered; rest;) {
        const int start = __ffs(rest) - 1, here = ones_from_bottom(rest >> start);
        const int before = start == 0 ? runs.before : 0;
        int ahead = here + (start + here == CELL_BYTES ? runs.after : 0), piece = 0;
        if (before + ahead > DEFLATE_MAX_RUN || before) {
            const int last_piece = (before + ahead) % DEFLATE_MAX_RUN;
            ahead = max(ahead - (last_piece < DEFLATE_MIN_RUN ? last_piece : 0), 0);
            piece = (DEFLATE_MAX_RUN - before % DEFLATE_MAX_RUN) % DEFLATE_MAX_RUN;
        }
        if (piece < min(ahead, here))
            put(start + piece, min(ahead - piece, (int)DEFLATE_MAX_RUN));
        held |= low_bits(ahead) << start;
        rest &= ~low_bits(start + here);
    }
    return held;
}

__global__ void __launch_bounds__(TILE_CELLS) tokenise(const __grid_constant__ png_job job)
{
    __builtin_assume(threadIdx.x < TILE_CELLS);
    __shared__ uint32_t counts[NO_TOKEN + 1];
    __shared__ adler_terms adler;
    for (int token = (int)threadIdx.x; token <= (int)NO_TOKEN; token += TILE_CELLS)
        counts[token] = 0;
    if (threadIdx.x == 0)
        adler = {};
    __syncthreads();

    const uint32_t index = blockIdx.x * TILE_CELLS + threadIdx.x;
    const uint32_t column = index % job.row_cells, y = index / job.row_cells;
    cell_bytes bytes = {};
    adler_terms terms = {};
    int size = 0;
    if (index < job.cell_count) {
        const uint8_t filter = job.band_filters[y / PNG_BAND_ROWS];
        const neighbourhood cell = load_neighbourhood(job, (int)column, (int)y);
        bytes = filter_cell(cell, filter);
        size = cell.size;
        /* Filters never mix high bytes with low ones, so PNG's byte order can wait until now. */
        if (job.image.shape.depth == 16) {
#pragma unroll
            for (uint32_t &word : bytes.words)
                word = __byte_perm(word, 0, 0x2301);
        }
        job.cells[index] = bytes;
        if (column == 0)
            atomicAdd(&counts[filter], 1U);
        terms = adler_terms_of(bytes, column == 0 ? filter : 0, job.image.shape, column, y);
    }
    add_from_warp(&adler.plain, terms.plain);
    add_from_warp(&adler.weighted, terms.weighted);

    uint32_t run_tokens = 0;
    const cell_runs runs = find_runs(find_repeats(bytes, size, column == 0));
    const uint32_t literals = low_bits(size) & ~cut_runs(runs, [&](int byte, int length) {
                                  const int token = deflate_run_token(length);
                                  reinterpret_cast<uint8_t *>(&job.cells[index])[byte] =
                                      (uint8_t)(token - DEFLATE_FIRST_RUN_TOKEN);
                                  atomicAdd(&counts[token], 1U);
                                  run_tokens |= 1U << byte;
                              });
    if (index < job.cell_count)
        job.flags[index] = {literals | run_tokens, run_tokens};
#pragma unroll
    for (int i = 0; i < CELL_BYTES; i++)
        atomicAdd(&counts[literals & 1U << i ? byte_of(bytes, i) : NO_TOKEN], 1U);
    __syncthreads();

    png_tile &tile = job.tiles[blockIdx.x];
    for (int token = (int)threadIdx.x; token < DEFLATE_TOKENS; token += TILE_CELLS)
        tile.counts[token] = (uint16_t)counts[token];
    if (threadIdx.x == 0)
        tile.adler = adler;
}

} // namespace

cudaError_t png_launch_tokens(const png_job &job, cudaStream_t stream)
{
    const unsigned bands = blocks_for(job.image.shape.height, PNG_BAND_ROWS);
    RETURN_IF_FAILED(launch(choose_filters, {bands, TILE_CELLS}, stream, job));
    return launch(tokenise, {job.tile_count, TILE_CELLS}, stream, job);
}
