/* PRIMITIVE_RESAMPLE: a resize or a wide Gaussian, as a series of banded matrices that each work
 * along x or y. Every output is a weighted sum of consecutive inputs, added in *chains* of SUM_RUN
 * multiply-adds as filter/plan/plan.h requires.
 *
 * Each matrix is one kernel launch. The first reads pixels and the last writes them. Between them
 * the image is planes of floats, in two scratch buffers used in turn. */
#include "gpu/primitives/linear.cuh"

namespace
{

/* threadIdx.y runs along a row of the output, and threadIdx.z down the rows. A matrix with many
 * taps has too few outputs to fill the device, so there a group of GROUP_THREADS threads, along
 * threadIdx.x, shares each sum and takes a chain each. */
constexpr int BLOCK_THREADS = 128, GROUP_THREADS = 8;

struct matrix_call {
    struct resample_matrix matrix; /* With the device's tables. */
    planes from, to;
    struct rect part; /* Of the matrix's output. Starts on a quad if the axis is y. */
};

DEVICE_INLINE int input_index(const struct resample_matrix &matrix, int first, int t)
{
    return first + t < matrix.in_size ? first + t : first + t - matrix.in_size;
}

/* Every thread of a group adds all the group's chains to its sums, in order. */
template <int C, int N>
DEVICE_INLINE void add_chains(float (&sums)[C][N], const float (&chains)[C][N])
{
    if (blockDim.x == 1) {
#pragma unroll
        for (int i = 0; i < C * N; i++)
            sums[i / N][i % N] += chains[i / N][i % N];
        return;
    }
    const unsigned group_lanes = ((1U << GROUP_THREADS) - 1) << threadIdx.y * GROUP_THREADS % WARP;
#pragma unroll 1
    for (int member = 0; member < GROUP_THREADS; member++) {
#pragma unroll
        for (int i = 0; i < C * N; i++)
            sums[i / N][i % N] +=
                __shfl_sync(group_lanes, chains[i / N][i % N], member, GROUP_THREADS);
    }
}

/* The weighted sums of output `o`, for N pixels at once. `read(i)` fetches input i, and
 * `load(values, fetched)` makes values of it; they are separate so that loads can overlap. */
template <int C, int N, typename Read, typename Load>
DEVICE_INLINE void weighted_sums(float (&sums)[C][N], const struct resample_matrix &matrix, int o,
                                 Read read, Load load)
{
    constexpr int AT_ONCE = 4;
    const float *weights = matrix.weights + (size_t)o * matrix.taps;
    const int first = __ldg(matrix.first + o);
#pragma unroll 1
    for (int turn = 0; turn < matrix.taps; turn += blockDim.x * SUM_RUN) {
        const int run = turn + threadIdx.x * SUM_RUN, end = min(run + SUM_RUN, matrix.taps);
        float chains[C][N] = {};
#pragma unroll 1
        for (int t = run; t < end; t += AT_ONCE) {
            decltype(read(0)) fetched[AT_ONCE];
            float weight[AT_ONCE];
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++) {
                fetched[n] = read(input_index(matrix, first, min(t + n, end - 1)));
                weight[n] = t + n < end ? __ldg(weights + t + n) : 0;
            }
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++) {
                float values[C][N];
                load(values, fetched[n]);
#pragma unroll
                for (int i = 0; i < C * N; i++)
                    chains[i / N][i % N] =
                        fmaf(weight[n], values[i / N][i % N], chains[i / N][i % N]);
            }
        }
        add_chains(sums, chains);
    }
}

template <int C, int N> struct plane_values {
    float values[C][N];
};

/* weighted_sums() of the floats that the previous matrix wrote, where input i is at (x, y) =
 * place(i). */
template <int C, int N, typename Place>
DEVICE_INLINE void sum_planes(float (&sums)[C][N], const matrix_call &call, int o, Place place)
{
    const auto read = [&](int i) {
        plane_values<C, N> fetched;
        const int2 at = place(i);
#pragma unroll
        for (int c = 0; c < C; c++) {
            const float *from = call.from.at(c, at.x, at.y);
            if constexpr (N == QUAD)
                read_four(fetched.values[c], from);
            else
                fetched.values[c][0] = *from;
        }
        return fetched;
    };
    weighted_sums(sums, call.matrix, o, read, [](float(&values)[C][N], plane_values<C, N> fetched) {
#pragma unroll
        for (int i = 0; i < C * N; i++)
            values[i / N][i % N] = fetched.values[i / N][i % N];
    });
}

/* A thread makes one quad. */
template <typename Sample, int C, bool FIRST, bool LAST>
__global__ void __launch_bounds__(BLOCK_THREADS)
    y_matrix_kernel(const linear_pass pass, const matrix_call call)
{
    const int x = call.part.x + (blockIdx.x * blockDim.y + threadIdx.y) * QUAD;
    const int y = call.part.y + blockIdx.y * blockDim.z + threadIdx.z;
    if (x >= call.part.x + call.part.width || y >= call.part.y + call.part.height)
        return;
    float sums[C][QUAD] = {};
    if constexpr (FIRST)
        weighted_sums(
            sums, call.matrix, y,
            [&](int row) { return read_aligned_quad<Sample, C>(pass.source, x, row); },
            [&](float(&values)[C][QUAD], const quad<Sample, C> &pixels) {
                load_quad(values, pixels, pass.levels);
            });
    else
        sum_planes(sums, call, y, [&](int row) { return make_int2(x, row); });
    if (threadIdx.x > 0)
        return;

    if constexpr (LAST) {
        store_quad<Sample>(pass, x, y, sums);
    } else {
#pragma unroll
        for (int c = 0; c < C; c++)
            write_four(call.to.at(c, x, y), sums[c]);
    }
}

template <int C> struct pixel_samples {
    int samples[C];
};

/* A thread makes one pixel. */
template <typename Sample, int C, bool FIRST, bool LAST>
__global__ void __launch_bounds__(BLOCK_THREADS)
    x_matrix_kernel(const linear_pass pass, const matrix_call call)
{
    const int x = call.part.x + blockIdx.x * blockDim.y + threadIdx.y;
    const int y = call.part.y + blockIdx.y * blockDim.z + threadIdx.z;
    if (x >= call.part.x + call.part.width || y >= call.part.y + call.part.height)
        return;
    float sums[C][1] = {};
    if constexpr (FIRST)
        weighted_sums(
            sums, call.matrix, x,
            [&](int column) {
                pixel_samples<C> fetched;
                read_pixel<Sample>(fetched.samples, pass.source, column, y);
                return fetched;
            },
            [&](float(&values)[C][1], const pixel_samples<C> &fetched) {
                float loaded[C];
                load_pixel(loaded, fetched.samples, C, &pass.levels);
#pragma unroll
                for (int c = 0; c < C; c++)
                    values[c][0] = loaded[c];
            });
    else
        sum_planes(sums, call, x, [&](int column) { return make_int2(column, y); });
    if (threadIdx.x > 0)
        return;

    float pixel_sums[C];
#pragma unroll
    for (int c = 0; c < C; c++) {
        pixel_sums[c] = sums[c][0];
        if (!LAST)
            *call.to.at(c, x, y) = sums[c][0];
    }
    if constexpr (LAST) {
        int samples[C];
        finish_pixel<Sample>(samples, pixel_sums, pass, x, y);
        write_pixel<Sample>(pass.target, x, y, samples);
    }
}

template <bool FIRST, bool LAST>
cudaError_t launch_matrix(const linear_pass &pass, const matrix_call &call, cudaStream_t stream)
{
    /* Along x, a shrinking matrix's neighbouring outputs read far apart. A warp then takes few of
     * them, on several rows, which share their weights. */
    const bool along_y = call.matrix.axis == AXIS_Y;
    const int group = call.matrix.taps > 2 * SUM_RUN ? GROUP_THREADS : 1;
    const int across = group > 1 ? WARP / GROUP_THREADS
                       : along_y || call.matrix.out_size > call.matrix.in_size ? WARP
                                                                               : 8;
    const int down = BLOCK_THREADS / group / across;
    const launch_shape shape = {dim3(blocks_for(call.part.width, across * (along_y ? QUAD : 1)),
                                     blocks_for(call.part.height, down)),
                                dim3(group, across, down)};
    return with_layout(pass.source.shape, [&](auto sample, auto c) {
        using Sample = std::conditional_t<FIRST || LAST, decltype(sample), uint8_t>;
        return launch(along_y ? y_matrix_kernel<Sample, c(), FIRST, LAST>
                              : x_matrix_kernel<Sample, c(), FIRST, LAST>,
                      shape, stream, pass, call);
    });
}

struct shape shape_after(const struct resample_matrix &matrix, struct shape shape)
{
    (matrix.axis == AXIS_X ? shape.width : shape.height) = matrix.out_size;
    return shape;
}

/* The part of a matrix's input that `part` of its output reads, in whole quads. */
struct rect input_part(const struct resample_matrix &matrix, struct rect part)
{
    int &start = matrix.axis == AXIS_X ? part.x : part.y;
    int &length = matrix.axis == AXIS_X ? part.width : part.height;
    int low = matrix.in_size, high = 0;
    for (int o = start; o < start + length; o++) {
        low = MIN(low, matrix.first[o]);
        high = MAX(high, matrix.first[o] + matrix.taps);
    }
    start = high > matrix.in_size ? 0 : low;
    length = MIN(high, matrix.in_size) - start;
    return matrix.axis == AXIS_X ? widened_to_quads(part, matrix.in_size) : part;
}

/* Matrix i writes to buffer i % 2, each value where it would lie if the whole image were made. */
size_t buffer_bytes(const struct pass *pass, int buffer)
{
    struct shape shape = pass->source;
    size_t most = 0;
    for (int i = 0; i < pass->resample.matrix_count - 1; i++) {
        shape = shape_after(pass->resample.matrices[i], shape);
        if (i % 2 == buffer)
            most =
                MAX(most, scratch_planes_bytes<float>(shape.width, shape.height, shape.channels));
    }
    return round_up(most, 256);
}

size_t resample_scratch_bytes(const struct pass *pass)
{
    return buffer_bytes(pass, 0) + buffer_bytes(pass, 1);
}

cudaError_t launch_resample(const struct gpu_pass *call, struct rect window)
{
    const struct resample_matrix *matrices = call->pass->resample.matrices;
    const int last = call->pass->resample.matrix_count - 1;
    linear_pass pass = linear_pass_of(call, window);
    /* Sharpening and ALPHA_KEEP then read the source at the target pixel's own position. */
    pass.footprint = {};

    struct rect parts[RESAMPLE_MAX_MATRICES];
    parts[last] = pass.window;
    for (int i = last; i > 0; i--)
        parts[i - 1] = input_part(matrices[i], parts[i]);

    struct shape shape = pass.source.shape;
    planes from = {};
    cudaError_t status = cudaSuccess;
    for (int i = 0; i <= last && status == cudaSuccess; i++) {
        shape = shape_after(matrices[i], shape);
        void *buffer = static_cast<uint8_t *>(call->scratch) + i % 2 * buffer_bytes(call->pass, 0);
        matrix_call launched = {matrices[i], from,
                                scratch_planes<float>(buffer, shape.width, shape.channels),
                                parts[i]};
        launched.matrix.first = static_cast<const int32_t *>(gpu_table(call, matrices[i].first));
        launched.matrix.weights = static_cast<const float *>(gpu_table(call, matrices[i].weights));
        const auto launch_it =
            i == 0 ? (i == last ? launch_matrix<true, true> : launch_matrix<true, false>)
                   : (i == last ? launch_matrix<false, true> : launch_matrix<false, false>);
        status = launch_it(pass, launched, call->stream);
        from = launched.to;
    }
    return status;
}

} // namespace

const struct gpu_primitive gpu_resample = {resample_scratch_bytes, launch_resample, true, nullptr};
