/* Reads quads (four neighbouring pixels) at any column, applying the border rule.
 *
 * Beyond an edge, four neighbouring columns still map into one run of four source pixels, only in
 * another order. So a thread at an edge issues the same loads as any other, and permutes the bytes
 * afterwards. Separate loads would make its warp diverge, and the whole block wait. */
#pragma once

#include "gpu/primitives/pixels.cuh"

/* The source columns of a quad, after the border rule. They are the same for every row. */
struct quad_columns {
    static constexpr uint32_t IN_ORDER = 0x3210, ZERO = 4;

    int start;
    uint32_t order; /* A hexadecimal digit for each column: its distance from `start`, or ZERO. */
    bool wraps;     /* The run goes on from the row's first pixel. */

    DEVICE_INLINE void zero_first(int count)
    {
        const uint32_t digits = (1U << 4 * min(max(count, 0), QUAD)) - 1;
        order = (order & ~digits) | (ZERO * 0x1111 & digits);
    }
};

static __device__ __noinline__ quad_columns columns_at_edge(int x, int width, enum border border)
{
    if (border == BORDER_WRAP) {
        const int start = border_index(x, width, border);
        return {start, quad_columns::IN_ORDER, start + QUAD > width};
    }
    int columns[QUAD], start = width - 1;
#pragma unroll
    for (int k = 0; k < QUAD; k++) {
        columns[k] = border_index(x + k, width, border);
        start = columns[k] < 0 ? start : min(start, columns[k]);
    }
    uint32_t order = 0;
#pragma unroll
    for (int k = 0; k < QUAD; k++)
        order |= (columns[k] < 0 ? quad_columns::ZERO : columns[k] - start) << 4 * k;
    return {start, order, false};
}

DEVICE_INLINE quad_columns columns_at(int x, int width, enum border border)
{
    if (x >= 0 && x + QUAD <= width)
        return {x, quad_columns::IN_ORDER, false};
    return columns_at_edge(x, width, border);
}

template <typename Sample, int C>
static __device__ __noinline__ quad<Sample, C> read_wrapped(const uint8_t *row, int x, int width)
{
    quad<Sample, C> run = {};
#pragma unroll
    for (int k = 0; k < QUAD; k++) {
        const pixel<Sample, C> read = reinterpret_cast<const pixel<Sample, C> *>(row)[x];
#pragma unroll
        for (int c = 0; c < C; c++)
            run.put(k, c, read.samples[c]);
        x = x + 1 < width ? x + 1 : 0;
    }
    return run;
}

/* A word of bytes place(0) to place(3) of `words`. */
template <typename Place> DEVICE_INLINE uint32_t pick_bytes(const uint32_t *words, Place place)
{
    const auto pair = [&](int a, int b) {
        return __byte_perm(words[a / 4], words[b / 4], 0x40 + b % 4 * 16 + a % 4);
    };
    return __byte_perm(pair(place(0), place(1)), pair(place(2), place(3)), 0x5410);
}

/* Reorders a quad's pixels. It transposes them so that each word holds the same byte of all four,
 * permutes each word with `order` as __byte_perm()'s selector, and transposes back. */
template <typename Sample, int C>
static __device__ __noinline__ quad<Sample, C> rearranged(quad<Sample, C> run, uint32_t order)
{
    constexpr int BYTES = C * sizeof(Sample);
    uint32_t across[BYTES];
#pragma unroll
    for (int b = 0; b < BYTES; b++)
        across[b] =
            __byte_perm(pick_bytes(run.words, [b](int k) { return k * BYTES + b; }), 0, order);
#pragma unroll
    for (int w = 0; w < BYTES; w++)
        run.words[w] = pick_bytes(
            across, [w](int i) { return (4 * w + i) % BYTES * 4 + (4 * w + i) / BYTES; });
    return run;
}

/* A quad whose loads have been issued. Nothing waits for them until pixels() is called, so a thread
 * can overlap several fetches with its arithmetic. */
template <typename Sample, int C> class fetched_quad
{
  public:
    fetched_quad() = default;

    /* `y` has been through border_index(). */
    DEVICE_INLINE fetched_quad(const struct image &image, const quad_columns &columns, int y)
    {
        if (!columns.wraps && y >= 0) {
            const uint32_t *from = reinterpret_cast<const uint32_t *>(row_at(image, y)) +
                                   (unsigned)columns.start * PIXEL_BYTES / 4;
#pragma unroll
            for (int w = 0; w < WORDS + (PIXEL_BYTES % 4 != 0); w++)
                words[w] = __ldg(from + w);
        } else if (y >= 0) {
            const quad<Sample, C> run =
                read_wrapped<Sample, C>(row_at(image, y), columns.start, image.shape.width);
#pragma unroll
            for (int w = 0; w < WORDS; w++)
                words[w] = run.words[w];
        }
    }

    DEVICE_INLINE quad<Sample, C> pixels(const quad_columns &columns) const
    {
        const unsigned shift = columns.wraps ? 0 : (unsigned)columns.start * PIXEL_BYTES % 4 * 8;
        quad<Sample, C> run;
#pragma unroll
        for (int w = 0; w < WORDS; w++)
            run.words[w] = __funnelshift_r(words[w], words[w + 1], shift);
        return columns.order == quad_columns::IN_ORDER ? run : rearranged(run, columns.order);
    }

  private:
    static constexpr int WORDS = quad<Sample, C>::WORDS, PIXEL_BYTES = C * sizeof(Sample);
    uint32_t words[WORDS + 1] = {};
};

/* A quad from each of N rows that have been through border_index(), all fetched at once. */
template <typename Sample, int C, int N>
DEVICE_INLINE void read_quads(quad<Sample, C> (&quads)[N], const struct image &image,
                              const quad_columns &columns, const int (&rows)[N])
{
    fetched_quad<Sample, C> fetched[N];
#pragma unroll
    for (int n = 0; n < N; n++)
        fetched[n] = {image, columns, rows[n]};
#pragma unroll
    for (int n = 0; n < N; n++)
        quads[n] = fetched[n].pixels(columns);
}
