/* Correlation with a full kernel of integers, by Fourier transforms of overlapping tiles. Sums are
 * below 2^46 and the transforms err by far less than a half, so rounding gives the exact sum that
 * plan.h asks for.
 *
 * A tile is filtered one channel at a time. Since the kernel is real, one complex transform does
 * two jobs: the tile's upper half is its real part, and the lower half its imaginary part. */
#include <string.h>

#include "cpu/primitives/fft.h"
#include "cpu/primitives/strips.h"
#include "filter/plan/arithmetic.h"

/* Adding this to a double and taking it away again rounds it to a whole number. */
#define ROUNDER 0x1.8p52

/* The lengths of the transforms along x and along y. */
struct lengths {
    int x, y;
};

/* Made once for a window, at the start of the scratch.
 *
 * A *plane* is a tile that has been transformed along x. It is stored as strips of FFT_LANES
 * columns, each from top to bottom, ready to be transformed along y. */
struct transforms {
    struct fft x, y;
    struct fft_point *kernel; /* Its plane, transformed along y too. */
};

struct scratch {
    uint8_t *spare;
    float *values[2][FFT_LANES]; /* A band of source rows from each half of the tile. */
    struct fft_point *line;      /* One channel of those, with a row in each lane. */
    struct fft_point *plane;
    float *sums; /* The tile's rows, `pitch` apart. */
    size_t pitch, bytes;
};

/* The transform length, up to `longest`, that computes `size` target pixels at the least cost, if
 * each transform yields `parts` stretches of them. */
static int best_length(int size, int taps, int parts, int longest)
{
    /* What else a point costs, counted in stages of radix 2. */
    enum { OVERHEAD = 10 };
    int best = 0;
    double least = INFINITY;
    for (int length = FFT_SHORTEST; length <= longest; length = fft_next_length(length)) {
        if (length < taps)
            continue;
        const size_t tiles = div_up((size_t)size, (size_t)parts * (size_t)(length - taps + 1));
        const double cost = (double)tiles * length * (log2(length) + OVERHEAD);
        if (cost < least) {
            least = cost;
            best = length;
        }
    }
    return best;
}

/* Longer transforms waste less on the overlap, but their planes fall out of the cache. */
static int longest_length(int taps)
{
    return MAX(256, 3 * (taps + 1));
}

static struct lengths lengths_for(const struct pass *pass, struct rect window, struct lengths most)
{
    return (struct lengths){best_length(window.width, pass->footprint.width, 1, most.x),
                            best_length(window.height, pass->footprint.height, 2, most.y)};
}

/* The scratch is laid out for these, and a smaller window may use shorter ones. */
static struct lengths greatest_lengths(const struct pass *pass)
{
    const struct lengths most = {longest_length(pass->footprint.width),
                                 longest_length(pass->footprint.height)};
    return lengths_for(pass, shape_rect(pass->target), most);
}

/* The padding keeps strips from falling into the same sets of the cache. */
static ptrdiff_t strip_pitch(ptrdiff_t rows)
{
    return rows + FFT_LANES;
}

static size_t plane_bytes(struct lengths lengths)
{
    return (size_t)(lengths.x / FFT_LANES * strip_pitch(lengths.y)) * sizeof(struct fft_point);
}

/* Lays out the shared part of the scratch, and returns its size. */
static size_t place_transforms(struct transforms *shared, struct lengths lengths, void *block)
{
    struct carver carver = {block, 0};
    carve(&carver, sizeof *shared);
    shared->x = (struct fft){lengths.x, carve(&carver, (size_t)lengths.x * sizeof(struct complex))};
    shared->y = (struct fft){lengths.y, carve(&carver, (size_t)lengths.y * sizeof(struct complex))};
    shared->kernel = carve(&carver, plane_bytes(lengths));
    return carver.used;
}

static struct scratch scratch_at(const struct pass *pass, void *block)
{
    const struct lengths lengths = greatest_lengths(pass);
    const int channels = pass->source.channels;
    struct carver carver = {block, 0};
    struct scratch scratch = {
        .pitch = row_pitch((lengths.x - pass->footprint.width + 1) * channels),
    };
    scratch.spare = carve(&carver, bordered_bytes(pass->source, lengths.x));
    for (int half = 0; half < 2; half++)
        for (int r = 0; r < FFT_LANES; r++)
            scratch.values[half][r] =
                carve(&carver, row_pitch(lengths.x * channels) * sizeof(float));
    scratch.line = carve(&carver, (size_t)lengths.x * sizeof *scratch.line);
    scratch.plane = carve(&carver, plane_bytes(lengths));
    const size_t rows = 2 * (size_t)(lengths.y - pass->footprint.height + 1);
    scratch.sums = carve(&carver, rows * scratch.pitch * sizeof(float));
    scratch.bytes = carver.used;
    return scratch;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    struct transforms shared;
    return place_transforms(&shared, greatest_lengths(pass), NULL) +
           threads * scratch_at(pass, NULL).bytes;
}

static struct scratch scratch_of_thread(const struct cpu_pass *call, unsigned thread)
{
    return scratch_at(call->pass, (uint8_t *)call->scratch + scratch_bytes(call->pass, thread));
}

SPECIALISED struct fft_point *strip_of(struct fft_point *plane, ptrdiff_t x,
                                       const struct transforms *shared)
{
    return plane + x / FFT_LANES * strip_pitch(shared->y.length);
}

/* A band's part of each strip is too short for the hardware prefetcher to follow. */
SPECIALISED void prefetch_next_band(const struct fft_point *band)
{
    for (int r = 0; r < FFT_LANES; r++)
        __builtin_prefetch(band + FFT_LANES + r, 0, 2);
}

/* Transforms a line along x, and makes it the plane's rows from `y`. */
SPECIALISED void put_band(struct fft_point *plane, int y, struct fft_point *line,
                          const struct transforms *shared)
{
    fft_forward(shared->x, line);
    for (ptrdiff_t x = 0; x < shared->x.length; x += FFT_LANES) {
        prefetch_next_band(strip_of(plane, x, shared) + y);
        fft_transpose(strip_of(plane, x, shared) + y, line + x);
    }
}

SPECIALISED void take_band(struct fft_point *line, struct fft_point *plane, int y,
                           const struct transforms *shared)
{
    for (ptrdiff_t x = 0; x < shared->x.length; x += FFT_LANES) {
        prefetch_next_band(strip_of(plane, x, shared) + y);
        fft_transpose(line + x, strip_of(plane, x, shared) + y);
    }
    fft_inverse(shared->x, line);
}

/* Transforms a strip along y, with zeros from row `filled` on. */
SPECIALISED void transform_strip(struct fft_point *strip, int filled, struct fft fft)
{
    memset(strip + filled, 0, (size_t)(fft.length - filled) * sizeof *strip);
    fft_forward(fft, strip);
}

/* The inverse transforms are not normalised, so the weights are divided by their lengths here. */
SPECIALISED void transform_kernel(const struct cpu_pass *call, struct rect size, unsigned thread)
{
    const struct transforms *shared = call->scratch;
    const int32_t *weights = call->pass->whole_dense.weights;
    const double scale = 1 / (double)(shared->x.length * shared->y.length);
    struct fft_point *line = scratch_of_thread(call, thread).line;
    int filled = 0;
    for (; filled < size.height; filled += FFT_LANES) {
        memset(line, 0, (size_t)shared->x.length * sizeof *line);
        for (int r = 0; r < MIN(FFT_LANES, size.height - filled); r++)
            for (int x = 0; x < size.width; x++)
                line[x].re[r] = scale * *weights++;
        put_band(shared->kernel, filled, line, shared);
    }
    for (int x = 0; x < shared->x.length && work_continue(call->work); x += FFT_LANES)
        transform_strip(strip_of(shared->kernel, x, shared), filled, shared->y);
}

/* whole_dense_value() of one sample of each of FFT_LANES rows. */
SPECIALISED void read_column(double *column, float *const *rows, ptrdiff_t at, double unit)
{
    const float values[FFT_LANES] = {rows[0][at], rows[1][at], rows[2][at], rows[3][at]};
    FOR_EACH_LANE (r)
        column[r] = values[r] * unit + ROUNDER - ROUNDER;
}

/* Fills the line from the source rows behind rows `y` on of each half of the tile. */
SPECIALISED void load_band(const struct cpu_pass *call, const struct scratch *scratch,
                           const struct rect halves[2], int y, int channel, ptrdiff_t length)
{
    const struct footprint *footprint = &call->pass->footprint;
    const int count = halves[0].width + footprint->width - 1;
    for (int half = 0; half < 2; half++)
        for (int r = 0; r < FFT_LANES; r++)
            load_row(call, scratch->values[half][r], halves[half].x + footprint->left,
                     halves[half].y + footprint->top + y + r, count, footprint->border,
                     scratch->spare);
    const double unit = whole_dense_unit(&call->pass->levels);
    const ptrdiff_t channels = call->source.shape.channels;
    for (ptrdiff_t x = 0; x < count; x++) {
        read_column(scratch->line[x].re, scratch->values[0], x * channels + channel, unit);
        read_column(scratch->line[x].im, scratch->values[1], x * channels + channel, unit);
    }
    memset(scratch->line + count, 0, (size_t)(length - count) * sizeof *scratch->line);
}

/* Correlating is multiplying by the conjugate of the kernel's spectrum. */
SPECIALISED void correlate(struct fft_point *restrict strip, const struct fft_point *weights,
                           ptrdiff_t length)
{
    for (ptrdiff_t y = 0; y < length; y++)
        FOR_EACH_LANE (lane)
            set_lane(strip + y, lane,
                     times_conjugate(lane_of(strip + y, lane), lane_of(weights + y, lane)));
}

/* Rounds and scales a column of sums, into one sample of each of FFT_LANES rows. */
SPECIALISED void write_column(float *const *rows, ptrdiff_t at, const double *column, float scale)
{
    float sums[FFT_LANES];
    FOR_EACH_LANE (r)
        sums[r] = (float)(column[r] + ROUNDER - ROUNDER) * scale;
#pragma GCC unroll 4
    for (int r = 0; r < FFT_LANES; r++)
        rows[r][at] = sums[r];
}

/* Moves the line to one channel of the sums, at rows `y` on of each half. */
SPECIALISED void save_band(const struct cpu_pass *call, const struct scratch *scratch,
                           const struct rect halves[2], int y, int channel)
{
    float *rows[2][FFT_LANES];
    for (int half = 0; half < 2; half++) {
        for (int r = 0; r < FFT_LANES; r++) {
            const int row = halves[half].y - halves[0].y + y + r;
            const bool wanted = y + r < halves[half].height;
            rows[half][r] =
                wanted ? scratch->sums + (size_t)row * scratch->pitch : scratch->values[0][0];
        }
    }
    const float scale = call->pass->whole_dense.scale;
    const ptrdiff_t channels = call->source.shape.channels;
    for (ptrdiff_t x = 0; x < halves[0].width; x++) {
        write_column(rows[0], x * channels + channel, scratch->line[x].re, scale);
        write_column(rows[1], x * channels + channel, scratch->line[x].im, scale);
    }
}

/* False if the job was stopped. */
SPECIALISED bool sum_channel(const struct cpu_pass *call, const struct scratch *scratch,
                             const struct rect halves[2], int channel)
{
    const struct transforms *shared = call->scratch;
    int filled = 0;
    for (; filled < halves[0].height + call->pass->footprint.height - 1; filled += FFT_LANES) {
        load_band(call, scratch, halves, filled, channel, shared->x.length);
        put_band(scratch->plane, filled, scratch->line, shared);
    }
    for (int x = 0; x < shared->x.length; x += FFT_LANES) {
        if (!work_continue(call->work))
            return false;
        struct fft_point *strip = strip_of(scratch->plane, x, shared);
        transform_strip(strip, filled, shared->y);
        correlate(strip, strip_of(shared->kernel, x, shared), shared->y.length);
        fft_inverse(shared->y, strip);
    }
    for (int y = 0; y < halves[0].height; y += FFT_LANES) {
        take_band(scratch->line, scratch->plane, y, shared);
        save_band(call, scratch, halves, y, channel);
    }
    return work_continue(call->work);
}

SPECIALISED void filter_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    const struct scratch scratch = scratch_of_thread(call, thread);
    const int upper = (tile.height + 1) / 2;
    const struct rect halves[2] = {{tile.x, tile.y, tile.width, upper},
                                   {tile.x, tile.y + upper, tile.width, tile.height - upper}};
    for (int channel = 0; channel < call->source.shape.channels; channel++)
        if (!sum_channel(call, &scratch, halves, channel))
            return;
    for (int y = 0; y < tile.height; y++)
        store_row(call, scratch.sums + (size_t)y * scratch.pitch, tile.x, tile.y + y, tile.width,
                  scratch.spare);
}

VECTORISED_TASK(kernel_task, transform_kernel)
VECTORISED_TASK(tile_task, filter_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    const struct footprint *footprint = &call->pass->footprint;
    const struct lengths lengths = lengths_for(call->pass, window, greatest_lengths(call->pass));
    struct transforms *shared = call->scratch;
    place_transforms(shared, lengths, call->scratch);
    fft_fill_twiddles(shared->x);
    fft_fill_twiddles(shared->y);
    kernel_task(call->simd)(call, (struct rect){0, 0, footprint->width, footprint->height}, 0,
                            NULL);
    return cpu_for_each_tile(call, window, lengths.x - footprint->width + 1,
                             2 * (lengths.y - footprint->height + 1), tile_task(call->simd), NULL);
}

const struct cpu_primitive cpu_whole_dense = {scratch_bytes, run};
