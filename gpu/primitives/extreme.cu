/* PRIMITIVE_EXTREME: erosion and dilation, the least or greatest sample under a footprint. Channels
 * are treated alike, so a thread works on a 32-bit word of samples (word_tile.cuh).
 *
 * There are three methods. Centred 3x3 and 5x5 squares use small_footprint.cuh. runs_kernel takes
 * any shape, as a list of horizontal runs. A tall rectangle is separable: runs_kernel does its rows
 * into scratch memory, and columns_kernel its columns. */
#include "gpu/primitives/small_footprint.cuh"

namespace
{

template <bool GREATEST> DEVICE_INLINE uint32_t pick_halves(uint32_t a, uint32_t b)
{
    return GREATEST ? __vmaxu2(a, b) : __vminu2(a, b);
}

template <typename Sample, bool GREATEST> struct extreme {
    static constexpr uint32_t NEUTRAL = GREATEST ? 0 : ~0U;

    static DEVICE_INLINE uint32_t pick(uint32_t a, uint32_t b)
    {
        const uint32_t halves = pick_halves<GREATEST>(a, b);
        return sizeof(Sample) == 2 ? halves
                                   : join_high_bytes(pick_halves<GREATEST>(a << 8, b << 8), halves);
    }
};

template <int SQUARE_SIDE, bool GREATEST> struct small_square {
    static constexpr int SIDE = SQUARE_SIDE;
    static constexpr bool KEEPS_ALPHA = false;

    static DEVICE_INLINE void apply(uint32_t *results, uint32_t (*rows)[SIDE], int)
    {
#pragma unroll
        for (int j = 0; j < STRIP_ROWS + SIDE - 1; j++)
#pragma unroll
            for (int i = 1; i < SIDE; i++)
                rows[j][0] = pick_halves<GREATEST>(rows[j][0], rows[j][i]);
#pragma unroll
        for (int y = 0; y < STRIP_ROWS; y++) {
            results[y] = rows[y][0];
#pragma unroll
            for (int j = 1; j < SIDE; j++)
                results[y] = pick_halves<GREATEST>(results[y], rows[y + j][0]);
        }
    }
};

/* Any shape, by its runs. The tile in shared memory is doubled in place: at level k, each position
 * holds the extreme of the 2^k pixels from there. Two overlapping reads then give any run of up to
 * twice that length. A footprint too tall for shared memory is taken a group of rows at a time. */
constexpr int TILE_WORDS = 128, TILE_ROWS = 32, THREAD_ROWS = 2, THREADS = TILE_WORDS * THREAD_ROWS;
constexpr int ROWS_PER_THREAD = TILE_ROWS / THREAD_ROWS;

struct runs_job {
    image source;
    struct footprint footprint;
    const run *runs; /* NULL for one run, the footprint's whole width. */
    int run_count;
    rect area;    /* From in_chunks(). Its rows may lie outside the image. */
    uint8_t *out; /* Where the area's first byte goes. */
    size_t out_stride;
    int pitch_bytes, group_rows;

    __device__ run run_at(int index) const
    {
        return runs ? runs[index] : run{0, 0, (uint8_t)footprint.width};
    }
};

/* Takes the tile from one level to the next, in place. That is safe because one warp does a whole
 * row from left to right, and reads only at or beyond where it writes. It takes several rows at
 * once, to overlap their loads. */
template <typename Extreme>
__device__ void double_runs(uint32_t *tile, int pitch, int rows, int half_bytes)
{
    constexpr int BATCH = 4;
    const int thread = threadIdx.y * TILE_WORDS + threadIdx.x;
    const int words = pitch - half_bytes / WORD_BYTES - 1;
    for (int top = thread / WARP * BATCH; top < rows; top += THREADS / WARP * BATCH) {
        for (int first = 0; first < words; first += WARP) {
            const int i = first + thread % WARP, count = i < words ? rows - top : 0;
            uint32_t *word = tile + top * pitch + i, both[BATCH];
#pragma unroll
            for (int j = 0; j < BATCH; j++)
                if (j < count)
                    both[j] = Extreme::pick(word[j * pitch], word_at(word + j * pitch, half_bytes));
            __syncwarp();
#pragma unroll
            for (int j = 0; j < BATCH; j++)
                if (j < count)
                    word[j * pitch] = both[j];
        }
    }
}

template <typename Extreme> __global__ void __launch_bounds__(THREADS) runs_kernel(runs_job job)
{
    const int pixel_bytes = shape_pixel_bytes(job.source.shape);
    const int pitch = job.pitch_bytes / WORD_BYTES;
    const int x = blockIdx.x * TILE_WORDS * WORD_BYTES, y = blockIdx.y * TILE_ROWS;
    const int first_byte = job.area.x + x + job.footprint.left * pixel_bytes;
    const int skew = first_byte & (CHUNK_BYTES - 1);
    uint32_t *tile = (uint32_t *)shared_memory;

    uint32_t results[ROWS_PER_THREAD];
#pragma unroll
    for (uint32_t &result : results)
        result = Extreme::NEUTRAL;

    for (int first = 0, end = 0; first < job.run_count; first = end) {
        const int group_top = job.run_at(first).j;
        int longest = 0;
        for (; end < job.run_count && job.run_at(end).j < group_top + job.group_rows; end++)
            longest = MAX(longest, job.run_at(end).length);
        const int rows = TILE_ROWS + job.run_at(end - 1).j - group_top;
        load_word_tile(shared_memory, job.source, job.footprint.border, pixel_bytes,
                       {first_byte - skew, job.area.y + y + job.footprint.top + group_top,
                        job.pitch_bytes, rows},
                       (job.footprint.left + job.footprint.width - 1) * pixel_bytes);

        for (int span = 1; span <= longest; span *= 2) {
            if (span > 1)
                double_runs<Extreme>(tile, pitch, rows, span / 2 * pixel_bytes);
            __syncthreads();
            for (int r = first; r < end; r++) {
                const run run = job.run_at(r);
                if (run.length < span || run.length >= 2 * span)
                    continue;
                const int left = skew + run.i * pixel_bytes;
                const int right = left + (run.length - span) * pixel_bytes;
                const uint32_t *words =
                    tile + (threadIdx.y * ROWS_PER_THREAD + run.j - group_top) * pitch +
                    threadIdx.x;
#pragma unroll
                for (int k = 0; k < ROWS_PER_THREAD; k++, words += pitch)
                    results[k] = Extreme::pick(
                        results[k], Extreme::pick(word_at(words, left), word_at(words, right)));
            }
            __syncthreads();
        }
    }

    const int offset = x + threadIdx.x * WORD_BYTES, top = y + threadIdx.y * ROWS_PER_THREAD;
    const int count = offset < job.area.width ? job.area.height - top : 0;
    uint8_t *out = job.out + top * job.out_stride + offset;
#pragma unroll
    for (int k = 0; k < ROWS_PER_THREAD; k++, out += job.out_stride)
        if (k < count)
            *(uint32_t *)out = results[k];
}

template <typename Extreme> cudaError_t launch_runs(runs_job job, cudaStream_t stream)
{
    /* One extra chunk because the tile's start is rounded down to a chunk, and one for word_at() to
     * read ahead. */
    const size_t reach = (size_t)(job.footprint.width - 1) * shape_pixel_bytes(job.source.shape);
    job.pitch_bytes = TILE_WORDS * WORD_BYTES + (int)round_up(reach, CHUNK_BYTES) + 2 * CHUNK_BYTES;
    job.group_rows =
        MIN(job.footprint.height, (int)MAX_SHARED_BYTES / job.pitch_bytes - TILE_ROWS + 1);
    const launch_shape shape = {
        {blocks_for(job.area.width, TILE_WORDS * WORD_BYTES),
         blocks_for(job.area.height, TILE_ROWS)},
        {TILE_WORDS, THREAD_ROWS},
        (size_t)(TILE_ROWS + job.group_rows - 1) * job.pitch_bytes,
    };
    return launch(runs_kernel<Extreme>, shape, stream, job);
}

/* Van Herk's method down the columns, whose cost does not depend on the height. A thread makes
 * `height` rows of one column of words. Each result combines a suffix of the same rows of `in` with
 * a prefix of the `height` rows that follow. */
constexpr int COLUMN_THREADS = 128;

template <typename Extreme>
__global__ void __launch_bounds__(COLUMN_THREADS)
    columns_kernel(uint32_t *__restrict__ out, size_t out_pitch, const uint32_t *__restrict__ in,
                   int words, int rows, int height)
{
    const int i = blockIdx.x * COLUMN_THREADS + threadIdx.x, first = blockIdx.y * height;
    if (i >= words)
        return;
    const int count = MIN(height, rows - first);
    in += (size_t)first * words + i;
    out += first * out_pitch + i;

    uint32_t *suffixes = (uint32_t *)shared_memory + threadIdx.x;
    uint32_t suffix = Extreme::NEUTRAL, prefix = Extreme::NEUTRAL;
#pragma unroll 8
    for (int j = height - 1; j >= 0; j--) {
        suffix = Extreme::pick(suffix, in[j * words]);
        suffixes[j * COLUMN_THREADS] = suffix;
    }
    out[0] = suffix;
#pragma unroll 8
    for (int j = 1; j < count; j++) {
        prefix = Extreme::pick(prefix, in[(height + j - 1) * words]);
        out[j * out_pitch] = Extreme::pick(prefix, suffixes[j * COLUMN_THREADS]);
    }
}

/* Below this height, a rectangle costs less as one run for each row. */
constexpr int LEAST_TWO_KERNEL_HEIGHT = 6;

bool takes_two_kernels(const pass *pass)
{
    return pass->extreme.rectangle && pass->footprint.height >= LEAST_TWO_KERNEL_HEIGHT;
}

/* The rows to do at a time, which bounds the scratch memory of a very large image. */
int band_rows(const pass *pass)
{
    const int rows = MAX((int)(32 * MIB / shape_stride(pass->source)), 2 * pass->footprint.height);
    return MIN(rows, pass->source.height);
}

size_t scratch_bytes(const pass *pass)
{
    const size_t rows = band_rows(pass) + pass->footprint.height - 1;
    return takes_two_kernels(pass) ? rows * shape_stride(pass->source) : 0;
}

/* Along the rows into scratch, border rows included; then down its columns. */
template <typename Extreme> cudaError_t launch_rows_then_columns(const gpu_pass *call, rect band)
{
    const int height = call->pass->footprint.height;
    runs_job job = {};
    job.source = call->source;
    job.footprint = call->pass->footprint;
    job.footprint.height = 1;
    job.run_count = 1;
    job.area = {band.x, band.y, band.width, band.height + height - 1};
    job.out = (uint8_t *)call->scratch;
    job.out_stride = band.width;
    RETURN_IF_FAILED(launch_runs<Extreme>(job, call->stream));

    const int words = band.width / WORD_BYTES;
    const launch_shape shape = {
        {blocks_for(words, COLUMN_THREADS), blocks_for(band.height, height)},
        COLUMN_THREADS,
        (size_t)height * COLUMN_THREADS * WORD_BYTES,
    };
    return launch(columns_kernel<Extreme>, shape, call->stream,
                  (uint32_t *)(image_row(&call->target, band.y) + band.x),
                  call->target.stride / WORD_BYTES, (const uint32_t *)call->scratch, words,
                  band.height, height);
}

template <typename Extreme> cudaError_t launch_any_shape(const gpu_pass *call, rect area)
{
    const pass *pass = call->pass;
    if (takes_two_kernels(pass)) {
        cudaError_t status = cudaSuccess;
        for (int y = 0; y < area.height && status == cudaSuccess; y += band_rows(pass))
            status = launch_rows_then_columns<Extreme>(
                call, {area.x, area.y + y, area.width, MIN(band_rows(pass), area.height - y)});
        return status;
    }
    runs_job job = {};
    job.source = call->source;
    job.footprint = pass->footprint;
    job.runs = (const run *)gpu_table(call, pass->extreme.runs);
    job.run_count = pass->extreme.run_count;
    job.area = area;
    job.out = image_row(&call->target, area.y) + area.x;
    job.out_stride = call->target.stride;
    return launch_runs<Extreme>(job, call->stream);
}

bool is_centred_square(const pass *pass, int side)
{
    const footprint &footprint = pass->footprint;
    return pass->extreme.rectangle && footprint.width == side && footprint.height == side &&
           footprint.left == -side / 2 && footprint.top == -side / 2;
}

template <bool GREATEST> cudaError_t launch_towards(const gpu_pass *call, rect window)
{
    if (is_centred_square(call->pass, 3))
        return launch_small_footprint<small_square<3, GREATEST>>(call, window);
    if (is_centred_square(call->pass, 5))
        return launch_small_footprint<small_square<5, GREATEST>>(call, window);
    return with_sample_type(call->source.shape, [&](auto sample) {
        return launch_any_shape<extreme<decltype(sample), GREATEST>>(
            call, in_chunks(window, call->source.shape));
    });
}

cudaError_t launch_extreme(const gpu_pass *call, rect window)
{
    return call->pass->extreme.greatest ? launch_towards<true>(call, window)
                                        : launch_towards<false>(call, window);
}

} // namespace

const gpu_primitive gpu_extreme = {scratch_bytes, launch_extreme, false, nullptr};
