/* Tiles of float values in shared memory, and sliding a row of weights along them.
 *
 * A thread block is TILE_WIDTH threads in x, one for each channel in y, and one for every SPAN rows
 * of its tile in z. Each thread sums a *span*: SPAN neighbouring pixels of one channel, so a value
 * read from shared memory serves up to SPAN multiply-adds. */
#pragma once

#include "gpu/primitives/linear.cuh"

constexpr int SPAN = 16, TILE_WIDTH = 64;

/* Floats from one row of a tile to the next, halo included. It is an odd number of quads, so that
 * threads on neighbouring rows use different banks. */
constexpr __host__ __device__ int tile_pitch(int footprint_width)
{
    return ((TILE_WIDTH + footprint_width - 1 + QUAD - 1) / QUAD | 1) * QUAD;
}

constexpr __host__ __device__ int tile_floats(int footprint_width, int rows, int channels)
{
    return tile_pitch(footprint_width) * rows * channels;
}

struct tile {
    float *values;
    int pitch, rows;

    /* Starts `offset` floats into the block's shared memory. */
    DEVICE_INLINE tile(int footprint_width, int row_count, int offset = 0)
        : values(reinterpret_cast<float *>(shared_memory) + offset),
          pitch(tile_pitch(footprint_width)), rows(row_count)
    {
    }

    DEVICE_INLINE float *at(int c, int x, int y) const
    {
        return values + (c * rows + y) * pitch + x;
    }
};

/* Where this thread's span along a row starts. */
DEVICE_INLINE int span_x()
{
    return threadIdx.x / SPAN * SPAN;
}

DEVICE_INLINE int span_y()
{
    return threadIdx.z * SPAN + threadIdx.x % SPAN;
}

template <int C> DEVICE_INLINE int tile_thread()
{
    return (threadIdx.z * C + threadIdx.y) * TILE_WIDTH + threadIdx.x;
}

/* Fills tiles from one range of source columns, applying the border rule. Each thread loads the
 * same quad of columns in every row that it takes. */
template <typename Sample, int C> class tile_loader
{
  public:
    /* The tile's first column is the source's `x`. The footprint is at most SUM_RUN wide. */
    DEVICE_INLINE tile_loader(const linear_pass &pass, int x, int footprint_width)
    {
        const int quads = (TILE_WIDTH + footprint_width - 1 + QUAD - 1) / QUAD;
        /* Exact for numbers this small, and much quicker than dividing integers. */
        const float per_quad = __fdividef(1.0F, (float)quads);
        row_step = (int)(((float)(TILE_WIDTH * C * blockDim.z) + 0.5F) * per_quad);
        first_row = (int)(((float)tile_thread<C>() + 0.5F) * per_quad);
        tile_x = (tile_thread<C>() - first_row * quads) * QUAD;
        columns = columns_at(x + tile_x, pass.source.shape.width, pass.footprint.border);
    }

    /* The tile's first row is the source's `y`. */
    DEVICE_INLINE void load(const tile &to, const linear_pass &pass, int y) const
    {
        if (first_row >= row_step)
            return;
#pragma unroll 1
        for (int row = first_row; row < to.rows; row += AT_ONCE * row_step) {
            int source_rows[AT_ONCE];
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++)
                source_rows[n] = bordered(y + min(row + n * row_step, to.rows - 1),
                                          pass.source.shape.height, pass.footprint.border);
            quad<Sample, C> quads[AT_ONCE];
            read_quads(quads, pass.source, columns, source_rows);
#pragma unroll
            for (int n = 0; n < AT_ONCE; n++) {
                if (n > 0 && row + n * row_step >= to.rows)
                    continue;
                float values[C][QUAD];
                load_quad(values, quads[n], pass.levels);
#pragma unroll
                for (int c = 0; c < C; c++)
                    write_four(to.at(c, tile_x, row + n * row_step), values[c]);
            }
        }
    }

  private:
    static constexpr int AT_ONCE = 2;
    quad_columns columns;
    int tile_x, first_row, row_step;
};

/* Finishes rows `first` to `end` of a tile of sums, whose corner is the target's (x, y). */
template <typename Sample, int C>
DEVICE_INLINE void store_tile(const linear_pass &pass, const tile &sums, int x, int y, int first,
                              int end)
{
    const int width = pass.window.x + pass.window.width - x, thread = tile_thread<C>();
    end = min(end, pass.window.y + pass.window.height - y);
    if (pass.quick) {
        constexpr int QUADS = TILE_WIDTH / QUAD;
        const int column = thread % QUADS * QUAD;
#pragma unroll 1
        for (int row = first + thread / QUADS; row < end && column < width;
             row += QUAD * C * blockDim.z) {
            float values[C][QUAD];
#pragma unroll
            for (int c = 0; c < C; c++)
                read_four(values[c], sums.at(c, column, row));
            write_aligned_quad(pass.target, x + column, y + row, quick_quad<Sample>(pass, values));
        }
        return;
    }
    const int column = threadIdx.x;
#pragma unroll 1
    for (int row = first + thread / TILE_WIDTH; row < end && column < width;
         row += C * blockDim.z) {
        float values[C];
        int samples[C];
#pragma unroll
        for (int c = 0; c < C; c++)
            values[c] = *sums.at(c, column, row);
        finish_pixel<Sample>(samples, values, pass, x + column, y + row);
        write_pixel<Sample>(pass.target, x + column, y + row, samples);
    }
}

/* One thread's running sums. */
struct span {
    static constexpr int RING = SPAN + 4;
    float sums[SPAN] = {};

    DEVICE_INLINE void add(const span &other)
    {
#pragma unroll
        for (int i = 0; i < SPAN; i++)
            sums[i] += other.sums[i];
    }

    /* Adds the other's sums, and starts it again from zero. */
    DEVICE_INLINE void take(span &other)
    {
        add(other);
        other = span();
    }

    /* Continues each chain by weights[t] times value i + t, for t below `taps`. `read(to, i)` gives
     * values i to i + 3, for multiples of four below SPAN + taps - 1.
     *
     * The values pass through a ring of registers. The loop is unrolled by the ring's length so
     * that every index is a constant, and has a way out at each tap so that any length is exact. */
    template <typename Read, typename Weights>
    DEVICE_INLINE void slide(Read read, Weights weights, int taps)
    {
        float ring[RING];
#pragma unroll
        for (int i = 0; i < SPAN; i += 4)
            read(ring + i, i);
        add_tap(ring, 0, weights[0]);
#pragma unroll 1
        for (int lap = 0; finish_lap<0>(ring, read, weights + (lap + 1), lap, taps - 1 - lap);)
            lap += RING;
    }

    /* A lap is one trip round the ring. This adds the lap's weights from T on, of which `count`
     * remain in all. False if they ran out before its end. */
    template <int T, typename Read, typename Weights>
    DEVICE_INLINE bool finish_lap(float (&ring)[RING], Read read, Weights weights, int lap,
                                  int count)
    {
        if (count >= T + 4) {
            read(ring + (SPAN + T) % RING, lap + SPAN + T);
#pragma unroll
            for (int t = T; t < T + 4; t++)
                add_tap(ring, t + 1, weights[t]);
            if constexpr (T + 4 < RING)
                return finish_lap<T + 4>(ring, read, weights, lap, count);
            else
                return true;
        }
        if (count > T) {
            read(ring + (SPAN + T) % RING, lap + SPAN + T);
            add_tap(ring, T + 1, weights[T]);
            if (count > T + 1)
                add_tap(ring, T + 2, weights[T + 1]);
            if (count > T + 2)
                add_tap(ring, T + 3, weights[T + 2]);
        }
        return false;
    }

    template <typename Weights>
    DEVICE_INLINE void slide_along(const float *row, Weights weights, int taps)
    {
        slide([row](float *to, int i) { read_four(to, row + i); }, weights, taps);
    }

    template <int N> DEVICE_INLINE void add_tap(const float (&ring)[N], int first, float weight)
    {
#pragma unroll
        for (int i = 0; i < SPAN; i++)
            sums[i] = fmaf(weight, ring[(first + i) % N], sums[i]);
    }

    DEVICE_INLINE void write_along(float *row) const
    {
#pragma unroll
        for (int i = 0; i < SPAN; i += 4)
            write_four(row + i, sums + i);
    }

    DEVICE_INLINE void write_down(float *column, int pitch) const
    {
#pragma unroll
        for (int i = 0; i < SPAN; i++)
            column[i * pitch] = sums[i];
    }
};
