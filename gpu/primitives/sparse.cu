/* PRIMITIVE_SPARSE: correlation with a list of taps.
 *
 * The halo of a sparse kernel is too large for shared memory, and most of it is never read. So
 * strips_kernel writes the values that the taps read to global memory: floats, or for a flat kernel
 * the prefix sums of integers along each row. In taps_kernel a thread then sums SPAN rows of one
 * column of one channel, through the L1 cache. A stack of four taps takes SPAN + 3 reads.
 *
 * The values lie in vertical *strips* of a fixed width, halo included. One thread block can then
 * sum a row of a strip, and the distance between a thread's reads is a constant. */
#include "gpu/primitives/slabs.cuh"
#include "gpu/primitives/tile.cuh"
#include "gpu/runtime/warp.cuh"

namespace
{

constexpr int STRIP_WIDTH = 1024, STRIP_THREADS = STRIP_WIDTH / QUAD;
/* Not a power of two, so that a column spreads over the caches' sets. */
constexpr int STRIP_PITCH = STRIP_WIDTH + 32;
constexpr int TILE_HEIGHT = 2 * SPAN;
static_assert(STRIP_WIDTH >= SPARSE_MAX_SIDE + TILE_WIDTH, "a strip holds a tile and its halo");

/* Unsigned values are prefix sums, and may wrap on the way. */
template <typename Value> constexpr bool IS_FLAT = !std::is_same_v<Value, float>;

template <typename Value> struct strips {
    Value *values; /* [strip][channel][row][STRIP_PITCH] */
    int targets;   /* The target's columns that each strip serves: whole tiles. */
    int count, rows, channels;

    strips(const struct pass *pass, struct rect slab, void *scratch)
        : values(static_cast<Value *>(scratch)),
          targets((STRIP_WIDTH - pass->footprint.width) / TILE_WIDTH * TILE_WIDTH),
          count((int)div_up(slab.width, targets)),
          rows((int)round_up(slab.height, TILE_HEIGHT) + pass->footprint.height - 1),
          channels(pass->source.channels)
    {
    }

    size_t bytes() const
    {
        return (size_t)count * channels * rows * STRIP_PITCH * sizeof(Value);
    }

    DEVICE_INLINE Value *at(int strip, int c, int x, int y) const
    {
        return values + (((strip * channels + c) * rows + y) * STRIP_PITCH + x);
    }
};

/* Sets each value to the sum of load_whole() over the pixels before it in the block. */
template <typename Sample, int C, typename Sum>
DEVICE_INLINE void prefix_sums(Sum (&sums)[C][QUAD], const quad<Sample, C> &pixels,
                               const struct levels &levels)
{
    __shared__ Sum warp_totals[C][STRIP_THREADS / WARP];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    Sum before[C];
#pragma unroll
    for (int c = 0; c < C; c++) {
        Sum own = 0;
#pragma unroll
        for (int k = 0; k < QUAD; k++) {
            sums[c][k] = own;
            own += whole_value<Sum>(pixels, k, c, levels);
        }
        const Sum through_own = warp_running_sum(own);
        if (lane == WARP - 1)
            warp_totals[c][warp] = through_own;
        before[c] = through_own - own;
    }
    __syncthreads();
#pragma unroll
    for (int c = 0; c < C; c++) {
        before[c] += warp_sum<Sum>(lane < warp ? warp_totals[c][lane] : 0);
#pragma unroll
        for (int k = 0; k < QUAD; k++)
            sums[c][k] += before[c];
    }
}

/* A block writes one row of one strip, and a thread one quad (four neighbouring pixels). */
template <typename Sample, int C, typename Value>
__global__ void __launch_bounds__(STRIP_THREADS)
    strips_kernel(const linear_pass pass, const strips<Value> to)
{
    const struct footprint &footprint = pass.footprint;
    const struct shape &shape = pass.source.shape;
    const int strip = blockIdx.x, x = threadIdx.x * QUAD, y = blockIdx.y;
    const int start = strip * to.targets;
    const int tiled = (pass.window.width - start + TILE_WIDTH - 1) / TILE_WIDTH * TILE_WIDTH;
    const bool wanted = x < min(tiled, to.targets) + footprint.width;
    quad<Sample, C> pixels = {};
    if (wanted) {
        const quad_columns columns =
            columns_at(pass.window.x + footprint.left + start + x, shape.width, footprint.border);
        const int row = bordered(pass.window.y + footprint.top + y, shape.height, footprint.border);
        pixels = fetched_quad<Sample, C>(pass.source, columns, row).pixels(columns);
    }
    Value values[C][QUAD];
    if constexpr (IS_FLAT<Value>)
        prefix_sums(values, pixels, pass.levels);
    else
        load_quad(values, pixels, pass.levels);
    struct alignas(16) four_values {
        Value values[QUAD];
    };
#pragma unroll
    for (int c = 0; c < C && wanted; c++)
        *reinterpret_cast<four_values *>(to.at(strip, c, x, y)) = {
            {values[c][0], values[c][1], values[c][2], values[c][3]}};
}

struct tap_list {
    const struct stack *stacks;
    int count;
    float colour_scale, last_scale; /* flat_scale() of the first channel and of the last. */
};

template <int TAPS, typename Value>
DEVICE_INLINE void add_taps(Value (&sums)[SPAN], const Value *column, const float (&weights)[4])
{
    Value values[SPAN + TAPS - 1];
#pragma unroll
    for (int k = 0; k < SPAN + TAPS - 1; k++)
        values[k] = __ldg(column + k * STRIP_PITCH);
#pragma unroll
    for (int r = 0; r < SPAN; r++) {
        Value sum = IS_FLAT<Value> ? 0 : sums[r];
#pragma unroll
        for (int t = 0; t < TAPS; t++) {
            if constexpr (IS_FLAT<Value>)
                sum += values[r + t];
            else
                sum = fmaf(weights[t], values[r + t], sum);
        }
        if constexpr (IS_FLAT<Value>)
            sums[r] += sum * (Value)(weights[0] > 0 ? 1 : -1);
        else
            sums[r] = sum;
    }
}

/* Adds stacks `first` up to `end`. `corner` is the first value of the thread's footprint. */
template <typename Value>
DEVICE_INLINE void add_stacks(Value (&sums)[SPAN], const Value *corner, const tap_list &taps,
                              int first, int end)
{
    struct stack next = taps.stacks[first];
#pragma unroll 1
    for (int s = first; s < end; s++) {
        const struct stack stack = next;
        next = taps.stacks[min(s + 1, end - 1)];
        const Value *column = corner + (stack.j * STRIP_PITCH + stack.i);
        if (stack.count == 1)
            add_taps<1>(sums, column, stack.weights);
        else if (stack.count == 2)
            add_taps<2>(sums, column, stack.weights);
        else if (stack.count == 3)
            add_taps<3>(sums, column, stack.weights);
        else
            add_taps<4>(sums, column, stack.weights);
    }
}

/* A block makes one tile, and is shaped as tile.cuh describes. */
template <typename Sample, int C, typename Value>
__global__ void __launch_bounds__(TILE_WIDTH *C *TILE_HEIGHT / SPAN)
    taps_kernel(const linear_pass pass, const strips<Value> from, const tap_list taps)
{
    const int x = blockIdx.x * TILE_WIDTH, y = blockIdx.y * TILE_HEIGHT, c = threadIdx.y;
    const int own_y = threadIdx.z * SPAN;
    const Value *corner = from.at(x / from.targets, c, x % from.targets + threadIdx.x, y + own_y);
    span total;
    if constexpr (IS_FLAT<Value>) {
        Value sums[SPAN] = {};
        add_stacks(sums, corner, taps, 0, taps.count);
#pragma unroll
        for (int r = 0; r < SPAN; r++)
            /* whole_mean(), without widening a narrow sum. */
            total.sums[r] = (float)sums[r] * (c == C - 1 ? taps.last_scale : taps.colour_scale);
    } else {
#pragma unroll 1
        for (int s = 0; s < taps.count; s += CHAIN_STACKS) {
            span chain;
            add_stacks(chain.sums, corner, taps, s, min(s + CHAIN_STACKS, taps.count));
            total.add(chain);
        }
    }
    const tile finished(1, TILE_HEIGHT);
    total.write_down(finished.at(c, threadIdx.x, own_y), finished.pitch);
    __syncthreads();
    store_tile<Sample, C>(pass, finished, pass.window.x + x, pass.window.y + y, 0, TILE_HEIGHT);
}

template <typename Sample, int C, typename Value>
cudaError_t launch_slab(const struct gpu_pass *call, const linear_pass &slab)
{
    const struct pass *pass = call->pass;
    const strips<Value> values(pass, slab.window, call->scratch);
    RETURN_IF_FAILED(launch(strips_kernel<Sample, C, Value>,
                            {dim3(values.count, values.rows), STRIP_THREADS}, call->stream, slab,
                            values));
    const tap_list taps = {static_cast<const struct stack *>(gpu_table(call, pass->sparse.stacks)),
                           pass->sparse.stack_count, flat_scale(pass, 0), flat_scale(pass, C - 1)};
    const launch_shape tiles = {dim3(blocks_for(slab.window.width, TILE_WIDTH),
                                     blocks_for(slab.window.height, TILE_HEIGHT)),
                                dim3(TILE_WIDTH, C, TILE_HEIGHT / SPAN),
                                tile_floats(1, TILE_HEIGHT, C) * sizeof(float)};
    return launch(taps_kernel<Sample, C, Value>, tiles, call->stream, slab, values, taps);
}

/* Calls `use` with a value of the type that the pass sums. */
template <typename Use> auto with_value_type(const struct pass *pass, Use use)
{
    if (!pass->sparse.flat)
        return use(float{});
    return flat_sums_are_wide(pass) ? use(uint64_t{}) : use(uint32_t{});
}

constexpr int SLAB_WIDTH = 4096;
template <typename Value> constexpr int SLAB_HEIGHT = 4352 / sizeof(Value);

size_t sparse_scratch_bytes(const struct pass *pass)
{
    return with_value_type(pass, [&](auto value) {
        using Value = decltype(value);
        const struct rect slab = largest_slab(pass, SLAB_WIDTH, SLAB_HEIGHT<Value>);
        return strips<Value>(pass, slab, nullptr).bytes();
    });
}

cudaError_t launch_sparse(const struct gpu_pass *call, struct rect window)
{
    const linear_pass pass = linear_pass_of(call, window);
    return with_value_type(call->pass, [&](auto value) {
        using Value = decltype(value);
        return for_each_slab(pass, SLAB_WIDTH, SLAB_HEIGHT<Value>, [&](const linear_pass &slab) {
            return with_layout(pass.source.shape, [&](auto sample, auto c) {
                return launch_slab<decltype(sample), c(), Value>(call, slab);
            });
        });
    });
}

} // namespace

const struct gpu_primitive gpu_sparse = {sparse_scratch_bytes, launch_sparse, false, nullptr};
