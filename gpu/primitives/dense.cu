/* PRIMITIVE_DENSE: correlation with a full matrix of weights, summed in the order that
 * filter/plan/plan.h fixes. (A *chain* is one unbroken series of fused multiply-adds.)
 *
 * Up to 5x5, small_kernel takes the weights as an argument and sums in registers, straight from the
 * image. For larger footprints a thread block of dense_kernel makes one tile of the target. It
 * takes the weights in pieces, loads the tile and the halo that a piece needs into shared memory,
 * and slides each row of the piece along it (tile.cuh). Its weights come from a mask slot in
 * constant memory if they fit, and otherwise from global memory. */
#include "gpu/primitives/mask_slots.cuh"
#include "gpu/primitives/tile.cuh"

namespace
{

constexpr int SMALL_THREADS = 64;

/* Padded with zeros to the right and below. */
template <int SIDE> struct small_weights {
    float rows[SIDE][SIDE];
};

/* A thread walks down a band of rows, one quad (four pixels) wide. Each source row extends the
 * chains of the SIDE target rows that read it, and completes the oldest. */
template <typename Sample, int C, int SIDE>
__global__ void __launch_bounds__(SMALL_THREADS)
    small_kernel(linear_pass pass, const small_weights<SIDE> weights, const int band_rows)
{
    static_assert(SIDE - 1 <= QUAD, "two quads hold a row's taps");
    /* Linear light is left to dense_kernel. Even when not taken, the branch for its table look-ups
     * would make the sums wait for the next row's fetch. */
    pass.levels.to_linear = pass.levels.from_linear = nullptr;
    const struct footprint &footprint = pass.footprint;
    const int x = pass.window.x + (blockIdx.x * SMALL_THREADS + threadIdx.x) * QUAD;
    const int top = pass.window.y + blockIdx.y * band_rows;
    if (x >= pass.window.x + pass.window.width)
        return;
    const int end = min(top + band_rows, pass.window.y + pass.window.height);
    const struct shape &shape = pass.source.shape;
    const quad_columns columns[] = {
        columns_at(x + footprint.left, shape.width, footprint.border),
        columns_at(x + footprint.left + QUAD, shape.width, footprint.border)};
    fetched_quad<Sample, C> next[2];
    const auto fetch = [&](int y) {
        const int row = bordered(y + footprint.top, shape.height, footprint.border);
        next[0] = {pass.source, columns[0], row};
        next[1] = {pass.source, columns[1], row};
    };

    float chains[SIDE][C][QUAD] = {}; /* chains[j] includes weight rows 0 to j. */
    fetch(top);
#pragma unroll 1
    for (int y = top - (SIDE - 1); y < end; y++) {
        float values[2][C][QUAD];
        load_quad(values[0], next[0].pixels(columns[0]), pass.levels);
        load_quad(values[1], next[1].pixels(columns[1]), pass.levels);
        fetch(y + SIDE);
#pragma unroll
        for (int j = SIDE - 1; j >= 0; j--) {
#pragma unroll
            for (int n = 0; n < C * QUAD; n++) {
                const int c = n / QUAD, k = n % QUAD;
                float sum = j > 0 ? chains[j - 1][c][k] : 0;
#pragma unroll
                for (int i = 0; i < SIDE; i++)
                    sum = fmaf(weights.rows[j][i], values[(k + i) / QUAD][c][(k + i) % QUAD], sum);
                chains[j][c][k] = sum;
            }
        }
        if (y >= top)
            store_quad<Sample>(pass, x, y, chains[SIDE - 1]);
    }
}

template <int SIDE>
cudaError_t launch_small(const linear_pass &pass, const float *rows, cudaStream_t stream)
{
    const int width = pass.footprint.width;
    small_weights<SIDE> weights = {};
    for (int j = 0; j < pass.footprint.height; j++)
        memcpy(weights.rows[j], rows + j * width, width * sizeof(float));
    return with_layout(pass.source.shape, [&](auto sample, auto c) {
        const auto kernel = small_kernel<decltype(sample), c(), SIDE>;
        launch_shape shape = {blocks_for(pass.window.width, SMALL_THREADS * QUAD), SMALL_THREADS};
        int band_rows = 0;
        RETURN_IF_FAILED(rows_per_band(&band_rows, kernel, shape, pass.window.height, 1));
        shape.grid.y = blocks_for(pass.window.height, band_rows);
        return launch(kernel, shape, stream, pass, weights, band_rows);
    });
}

/* How deeply plan.h nests the sum for this footprint. Each level costs SPAN more registers. */
enum nesting {
    ONE_CHAIN,
    CHAIN_PER_ROW,
    GROUPED_CHAINS, /* Chains make a row, SUM_RUN rows a run, and runs the total. */
};

struct piece_size {
    int width, height;
};

constexpr int MAX_TILE_HEIGHT = 2 * SPAN;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
constexpr int RESIDENT_THREADS = 1152;
#else
constexpr int RESIDENT_THREADS = 768;
#endif

/* The thread blocks to fit on each multiprocessor, for __launch_bounds__. That caps the registers
 * of a thread, which makes the compiler keep the weights in uniform (per-warp) registers. */
constexpr __host__ __device__ int blocks_wanted(int channels, nesting depth)
{
    const int threads = depth == GROUPED_CHAINS ? 768 : RESIDENT_THREADS;
    return threads / (TILE_WIDTH * channels * MAX_TILE_HEIGHT / SPAN);
}

template <typename Sample, int C, nesting NESTING, typename Weights>
__global__ void __launch_bounds__(TILE_WIDTH *C *MAX_TILE_HEIGHT / SPAN, blocks_wanted(C, NESTING))
    dense_kernel(const linear_pass pass, const Weights weights, const piece_size piece)
{
    const struct footprint &footprint = pass.footprint;
    const int tile_height = blockDim.z * SPAN;
    const int x = pass.window.x + blockIdx.x * TILE_WIDTH;
    const int y = pass.window.y + blockIdx.y * tile_height;
    const tile values(piece.width, tile_height + piece.height - 1);
    float *const own = values.at(threadIdx.y, span_x(), span_y());

    span total, run, row;
    /* Plain counters, with no min() among them, let the compiler keep weights in uniform registers.
     */
    int piece_row = 0;
#pragma unroll 1
    for (int j = 0; j < footprint.height; j++) {
#pragma unroll 1
        for (int left = 0; left < (NESTING == GROUPED_CHAINS ? footprint.width : 1);
             left += SUM_RUN) {
            const int taps =
                NESTING == GROUPED_CHAINS ? min(footprint.width - left, SUM_RUN) : footprint.width;
            if (piece_row == 0) {
                __syncthreads();
                tile_loader<Sample, C>(pass, x + footprint.left + left, taps)
                    .load(values, pass, y + footprint.top + j);
                __syncthreads();
            }
            span chain;
            (NESTING == ONE_CHAIN ? total : chain)
                .slide_along(own + piece_row * values.pitch, weights + (j * footprint.width + left),
                             taps);
            if (NESTING == CHAIN_PER_ROW)
                total.add(chain);
            if (NESTING == GROUPED_CHAINS)
                row.add(chain);
        }
        if (NESTING == GROUPED_CHAINS) {
            run.take(row);
            if ((j + 1) % SUM_RUN == 0 || j + 1 == footprint.height)
                total.take(run);
        }
        piece_row = piece_row + 1 == piece.height ? 0 : piece_row + 1;
    }
    __syncthreads();
    total.write_along(own);
    __syncthreads();
    store_tile<Sample, C>(pass, values, x, y, 0, tile_height);
}

template <nesting NESTING, typename Weights>
cudaError_t launch_tiles(const linear_pass &pass, Weights weights, cudaStream_t stream)
{
    const struct footprint &footprint = pass.footprint;
    const int channels = pass.source.shape.channels;
    piece_size piece = {MIN(footprint.width, SUM_RUN),
                        footprint.width > SUM_RUN ? 1 : footprint.height};

    /* If shared memory is short, halve the tile's height rather than reload the tile for every few
     * rows of weights. */
    const size_t row_bytes = tile_floats(piece.width, 1, channels) * sizeof(float);
    const int rows_that_fit = (int)(MAX_SHARED_BYTES / row_bytes);
    const int tile_height =
        rows_that_fit >= MAX_TILE_HEIGHT + MIN(piece.height, 8) - 1 ? MAX_TILE_HEIGHT : SPAN;
    const int pieces = (int)div_up(piece.height, rows_that_fit - tile_height + 1);
    piece.height = (int)div_up(piece.height, pieces);

    const launch_shape shape = {dim3(blocks_for(pass.window.width, TILE_WIDTH),
                                     blocks_for(pass.window.height, tile_height)),
                                dim3(TILE_WIDTH, channels, tile_height / SPAN),
                                row_bytes * (tile_height + piece.height - 1)};
    return with_layout(pass.source.shape, [&](auto sample, auto c) {
        return launch(dense_kernel<decltype(sample), c(), NESTING, Weights>, shape, stream, pass,
                      weights, piece);
    });
}

bool is_small(const struct pass *pass)
{
    return MAX(pass->footprint.width, pass->footprint.height) <= 5 && !pass->levels.to_linear;
}

bool dense_claims_slots(const struct pass *pass)
{
    const int width = pass->footprint.width, height = pass->footprint.height;
    return !is_small(pass) && width * height <= MASK_LARGE_WEIGHTS && MAX(width, height) <= SUM_RUN;
}

cudaError_t launch_dense(const struct gpu_pass *call, struct rect window)
{
    const linear_pass pass = linear_pass_of(call, window);
    const float *weights = call->pass->dense.weights;
    const int width = pass.footprint.width, height = pass.footprint.height, count = width * height;
    if (is_small(call->pass))
        return MAX(width, height) <= 3 ? launch_small<3>(pass, weights, call->stream)
                                       : launch_small<5>(pass, weights, call->stream);
    if (!dense_claims_slots(call->pass))
        return launch_tiles<GROUPED_CHAINS>(
            pass, static_cast<const float *>(gpu_table(call, weights)), call->stream);

    slot_weights slot;
    RETURN_IF_FAILED(claim_slot(&slot, call, weights, count));
    return count <= SUM_RUN ? launch_tiles<ONE_CHAIN>(pass, slot, call->stream)
                            : launch_tiles<CHAIN_PER_ROW>(pass, slot, call->stream);
}

} // namespace

const struct gpu_primitive gpu_dense = {nullptr, launch_dense, false, dense_claims_slots};
