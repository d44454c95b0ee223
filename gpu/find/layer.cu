/* A layer of find/network.h, for all the patches of a batch.
 *
 * A thread block makes one tile of the target. It first reads the source's values for the tile into
 * shared memory, which is where a depthwise convolution happens. Each thread then multiplies a few
 * of those pixels by four columns of the matrix, and finishes them in its registers. So a separable
 * convolution with its residual reads and writes global memory once.
 *
 * Tensor cores are not used, since a CPU could not match their sums bit for bit. */
#include "gpu/find/readings.cuh"
#include "gpu/find/shares.cuh"

namespace
{

/* These come within a twentieth of the best choice for each layer by itself. */
constexpr int THREADS = 128, MOST_THREADS = 192; /* The second is for a launch of few blocks. */
constexpr int LEAST_TILE_SHIFT = 4, MOST_TILE_SHIFT = 8; /* Of its pixels. */
constexpr size_t MOST_TILE_BYTES = 32 * KIB;
constexpr unsigned ENOUGH_BLOCKS = 512;

constexpr int STRIP = 4; /* A thread convolves so many pixels of a column at once. */

/* How a layer is cut up. A tile's sides are powers of two, and at least STRIP. */
struct tiling {
    int width_shift, height_shift;
    int pitch; /* Of a pixel in shared memory, in quads. It is odd, to spread over the banks. */
    block_shares shares;
};

struct tile {
    int x, y, width_shift, pixels, pitch;
    float4 *values;

    __device__ int x_of(int pixel) const
    {
        return x + (pixel & ((1 << width_shift) - 1));
    }

    __device__ int y_of(int pixel) const
    {
        return y + (pixel >> width_shift);
    }
};

/* Shares out `rows` x `quads` items, so that neighbouring threads take neighbouring quads. It
 * divides once, not for each item. */
template <typename Task>
__device__ __forceinline__ void for_each_quad(int rows, int quads, Task task)
{
    const int row_step = blockDim.x / quads, quad_step = blockDim.x % quads;
    for (int row = threadIdx.x / quads, quad = threadIdx.x % quads; row < rows;) {
        task(row, quad);
        row += row_step;
        quad += quad_step;
        if (quad >= quads) {
            quad -= quads;
            row++;
        }
    }
}

template <int SIZE, int STRIDE>
__device__ __forceinline__ void convolve_tile(const tile &to, const operand &source,
                                              const tensor_view &view, const float *weights)
{
    for_each_quad(to.pixels / STRIP, source.channels / 4, [&](int strip, int quad) {
        const int column = strip & ((1 << to.width_shift) - 1);
        const int first = (strip - column) * STRIP + column;
        float4 sums[STRIP];
        convolve_quads<SIZE, STRIDE>(sums, view, weights + source.taps.offset + 4 * quad,
                                     source.taps.pitch, to.x_of(first), to.y_of(first), 4 * quad);
#pragma unroll
        for (int r = 0; r < STRIP; r++)
            to.values[(first + (r << to.width_shift)) * to.pitch + quad] =
                activate_quad(sums[r], source.activation);
    });
}

/* `read(x, y, channel)` gives a quad. Pixels beyond the target repeat its edge. */
template <typename Read>
__device__ __forceinline__ void fill_tile(const tile &to, const operand &source,
                                          const tensor_view &target, Read read)
{
    for_each_quad(to.pixels / STRIP, source.channels / 4, [&](int group, int quad) {
        float4 quads[STRIP]; /* All the loads are in flight before the first store waits. */
#pragma unroll
        for (int r = 0; r < STRIP; r++) {
            const int pixel = group + r * (to.pixels / STRIP);
            quads[r] = read(min(to.x_of(pixel), target.width - 1),
                            min(to.y_of(pixel), target.height - 1), 4 * quad);
        }
#pragma unroll
        for (int r = 0; r < STRIP; r++)
            to.values[(group + r * (to.pixels / STRIP)) * to.pitch + quad] = quads[r];
    });
}

/* SIZE is that of a depthwise source, and otherwise 0. */
template <int SIZE>
__device__ __forceinline__ void read_source(const tile &to, const operand &source,
                                            const tensor_view &view, const float *gate,
                                            const tensor_view &target, const float *weights)
{
    if constexpr (SIZE > 0) {
        if (source.stride == 1)
            convolve_tile<SIZE, 1>(to, source, view, weights);
        else
            convolve_tile<SIZE, 2>(to, source, view, weights);
    } else if (source.reading == READ_WINDOW) {
        fill_tile(to, source, target,
                  [&](int x, int y, int c) { return window_quad(view, x, y, c); });
    } else if (source.reading == READ_DOUBLED) {
        fill_tile(to, source, target,
                  [&](int x, int y, int c) { return doubled_quad(view, x, y, c); });
    } else if (source.reading == READ_GATED) {
        fill_tile(to, source, target,
                  [&](int x, int y, int c) { return gated_quad(view, gate, x, y, c); });
    } else {
        fill_tile(to, source, target, [&](int x, int y, int c) { return quad_at(view, x, y, c); });
    }
}

/* Four outputs for each of PIXELS pixels, whose values are `step` quads apart. `weights` points at
 * those outputs' biases. */
template <int PIXELS>
__device__ __forceinline__ void multiply(float4 (&sums)[PIXELS], const float4 *values, int step,
                                         const float *weights, const matrix &matrix)
{
#pragma unroll
    for (int p = 0; p < PIXELS; p++)
        sums[p] = quad_at(weights);
    constexpr int TURNS_IN_FLIGHT = 8 / PIXELS;
#pragma unroll TURNS_IN_FLIGHT
    for (int quad = 0; quad < matrix.terms / 4; quad++) {
        float4 rows[4];
#pragma unroll
        for (int t = 0; t < 4; t++)
            rows[t] = quad_at(weights += matrix.pitch);
#pragma unroll
        for (int p = 0; p < PIXELS; p++) {
            const float4 four = values[p * step + quad];
            const float terms[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int t = 0; t < 4; t++)
                sums[p] = multiply_add(make_float4(terms[t], terms[t], terms[t], terms[t]), rows[t],
                                       sums[p]);
        }
    }
}

__device__ __forceinline__ float4 addend_quad(reading how, const tensor_view &view, int x, int y,
                                              int c)
{
    return how == READ_PLAIN    ? quad_at(view, x, y, c)
           : how == READ_POOLED ? pooled_quad(view, x, y, c)
                                : doubled_quad(view, x, y, c);
}

template <int SIZE, int PIXELS>
__global__ void __launch_bounds__(MOST_THREADS, SIZE == 5 ? 2 : 4)
    layer_kernel(const __grid_constant__ layer layer, const float *__restrict__ weights,
                 const __grid_constant__ patch_batch batch, const __grid_constant__ tiling tiling)
{
    int block = blockIdx.x;
    const input_place place = batch.places[tiling.shares.find(block)];
    const auto view = [&](const tensor &of) { return view_of(of, batch.workspace, place); };
    const tensor_view target = view(layer.target);
    const int across = ((target.width - 1) >> tiling.width_shift) + 1;
    const tile tile = {block % across << tiling.width_shift,
                       block / across << tiling.height_shift,
                       tiling.width_shift,
                       1 << (tiling.width_shift + tiling.height_shift),
                       tiling.pitch,
                       reinterpret_cast<float4 *>(shared_memory)};
    read_source<SIZE>(tile, layer.source, view(layer.source.tensor), view(layer.source.gate).values,
                      target, weights);
    __syncthreads();

    /* A thread's pixels are `groups` apart, so that a warp's are side by side. */
    const int groups = tile.pixels / PIXELS;
    const tensor_view addend = view(layer.addend.tensor);
    for_each_quad(groups, target.channels / 4, [&](int group, int quad) {
        const float4 *values = tile.values + group * tile.pitch;
        float4 sums[PIXELS];
        if (layer.pointwise.terms)
            multiply(sums, values, groups * tile.pitch, weights + layer.pointwise.offset + 4 * quad,
                     layer.pointwise);
#pragma unroll
        for (int p = 0; p < PIXELS; p++) {
            if (!layer.pointwise.terms)
                sums[p] = values[p * groups * tile.pitch + quad];
            sums[p] = activate_quad(sums[p], layer.activation);
        }
        /* The addend may be in the target's memory, so a load after a store would wait for it. */
        float4 addends[PIXELS] = {};
#pragma unroll
        for (int p = 0; p < PIXELS; p++) {
            const int x = tile.x_of(group + p * groups), y = tile.y_of(group + p * groups);
            if (4 * quad < layer.addend.channels && view_holds(target, x, y))
                addends[p] = addend_quad(layer.addend.reading, addend, x, y, 4 * quad);
        }
#pragma unroll
        for (int p = 0; p < PIXELS; p++) {
            const int x = tile.x_of(group + p * groups), y = tile.y_of(group + p * groups);
            const float4 sum = each([](float a, float b) { return a + b; }, sums[p], addends[p]);
            if (view_holds(target, x, y))
                *reinterpret_cast<float4 *>(view_pixel(target, x, y) + 4 * quad) =
                    activate_quad(sum, layer.ends_with_relu ? RELU : LINEAR);
        }
    });
}

tiling tiling_of(const layer &layer, const patch_batch &batch, int pixel_shift)
{
    tiling tiling = {
        pixel_shift / 2, pixel_shift - pixel_shift / 2, layer.source.channels / 4 | 1, {}};
    for (int i = 0; i < batch.count; i++) {
        const tensor_view target = view_of(layer.target, batch.workspace, batch.places[i]);
        tiling.shares.add(div_up(target.width, 1 << tiling.width_shift) *
                          div_up(target.height, 1 << tiling.height_shift));
    }
    return tiling;
}

size_t shared_bytes(const tiling &tiling)
{
    return tiling.pitch * sizeof(float4) << (tiling.width_shift + tiling.height_shift);
}

/* The largest tile that still leaves enough blocks. */
tiling choose_tiling(const layer &layer, const patch_batch &batch)
{
    for (int shift = MOST_TILE_SHIFT;; shift--) {
        const tiling tiling = tiling_of(layer, batch, shift);
        if (shift == LEAST_TILE_SHIFT ||
            (shared_bytes(tiling) <= MOST_TILE_BYTES && tiling.shares.total() >= ENOUGH_BLOCKS))
            return tiling;
    }
}

} // namespace

cudaError_t launch_layer(const layer *layer, const float *weights, const patch_batch *batch,
                         cudaStream_t stream)
{
    if (layer->source.reading == READ_MEAN)
        return launch_mean(layer, batch, stream);
    const tiling tiling = choose_tiling(*layer, *batch);
    const int quads = layer->target.channels / 4 << (tiling.width_shift + tiling.height_shift);
    const bool by_fours = quads >= 4 * THREADS;
    const auto kernel = layer->source.size == 5 ? layer_kernel<5, 2>
                        : layer->source.size == 3
                            ? (by_fours ? layer_kernel<3, 4> : layer_kernel<3, 2>)
                            : (by_fours ? layer_kernel<0, 4> : layer_kernel<0, 2>);
    const unsigned threads = tiling.shares.total() >= ENOUGH_BLOCKS ? THREADS : MOST_THREADS;
    return launch(kernel, {tiling.shares.total(), threads, shared_bytes(tiling)}, stream, *layer,
                  weights, *batch, tiling);
}
