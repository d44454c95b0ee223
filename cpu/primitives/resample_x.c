/* Applies a resample matrix along x. Every output has weights of its own, so a vector cannot run
 * along a row. Instead BAND_ROWS rows are transposed into a *band*, where a vector holds one column
 * of them and shares one weight. */
#include <string.h>

#include "cpu/primitives/resample_matrix.h"

/* Outputs across a tile: a multiple of ROW_GRAIN, so that no tile writes into the next. */
enum { BAND_OUTPUTS = 128 };

struct band {
    int held; /* The most pixels in `inputs`. */
    float *inputs, *sums;
    float *row_buffers[BAND_ROWS]; /* BAND_OUTPUTS pixels of source or target rows. */
    uint8_t *spare;
    size_t sums_bytes, bytes;
};

static struct band band_at(const struct pass *pass, const struct resample_matrix *matrix,
                           void *scratch)
{
    const int channels = pass->source.channels;
    struct carver carver = {scratch, 0};
    struct band band = {
        .held = CLAMP(8 * matrix->taps, BAND_OUTPUTS, 2 * CHAIN_REACH),
        .sums_bytes = (size_t)channels * BAND_OUTPUTS * BAND_ROWS * sizeof(float),
    };
    band.inputs =
        carve(&carver, (size_t)(band.held * channels + ROW_GRAIN) * BAND_ROWS * sizeof(float));
    band.sums = carve(&carver, band.sums_bytes);
    for (int r = 0; r < BAND_ROWS; r++)
        band.row_buffers[r] = carve(&carver, row_pitch(BAND_OUTPUTS * channels) * sizeof(float));
    band.spare = carve(&carver, bordered_bytes(pass->source, BAND_OUTPUTS));
    band.bytes = carver.used;
    return band;
}

static size_t thread_bytes(const struct pass *pass, const struct resample_matrix *matrix)
{
    return band_at(pass, matrix, NULL).bytes;
}

/* If the image has too few rows left to fill a band, its last row is repeated. */
static void band_rows(float **rows, const struct band *band, const struct plane *plane, int column,
                      struct rect tile, int channels)
{
    for (int r = 0; r < BAND_ROWS; r++) {
        const int row = MIN(r, tile.height - 1);
        rows[r] = plane->values ? plane_at(plane, column, tile.y - plane->area.y + row, channels)
                                : band->row_buffers[row];
    }
}

/* Transposes the tile's rows of inputs `begin` to `end`. */
static void fill_band(const struct cpu_pass *call, const struct matrix_job *job,
                      const struct band *band, struct rect tile, int begin, int end)
{
    const struct plane *from = job->from;
    const int channels = call->source.shape.channels;
    for (int i = begin; i < end;) {
        const int column = plane_place(job->matrix, i, from->area.x);
        const int count = MIN(end - i, from->values ? from->area.width - column : BAND_OUTPUTS);
        for (int r = 0; r < tile.height && !from->values; r++)
            load_row(call, band->row_buffers[r], i, tile.y + r, count, BORDER_WRAP, band->spare);
        float *rows[BAND_ROWS];
        band_rows(rows, band, from, column, tile, channels);
        float_routines(call->simd)
            ->rows_to_band(band->inputs + (ptrdiff_t)(i - begin) * channels * BAND_ROWS, rows,
                           count * channels);
        i += count;
    }
}

static void make_band(const struct cpu_pass *call, struct rect tile, unsigned thread, void *context)
{
    const struct matrix_job *job = context;
    const struct float_routines *routines = matrix_routines(call, job);
    void *scratch = thread_scratch(call, thread, thread_bytes(call->pass, job->matrix));
    const struct band band = band_at(call->pass, job->matrix, scratch);
    const int channels = call->source.shape.channels, length = tile.width * channels;
    struct pace pace = {call->work, 0};
    struct chain_walk walk = walk_chains(job->matrix, tile.x, tile.width);
    struct chain chains[BAND_OUTPUTS], chain;
    for (bool more = next_chain(&walk, &chain); more;) {
        const int begin = walk.floor;
        int count = 0, end = begin;
        do {
            end = MAX(end, chain.start + chain.taps);
            chain.start -= begin;
            chains[count++] = chain;
            more = next_chain(&walk, &chain);
        } while (more && count < BAND_OUTPUTS && chain.start + chain.taps <= begin + band.held);

        fill_band(call, job, &band, tile, begin, end);
        routines->sum_chains(band.sums, band.inputs, channels, chains, count);
        if (!pace_continue(&pace, (size_t)count * (size_t)(chains[0].taps * channels * BAND_ROWS)))
            return;
    }

    /* Later matrices compute on a plane's padding too, so it gets zeros rather than stale values,
     * which could be slow denormals. */
    const size_t padding = round_up((size_t)length, ROW_GRAIN) - (size_t)length;
    memset(band.sums + (ptrdiff_t)length * BAND_ROWS, 0, padding * BAND_ROWS * sizeof(float));
    float *rows[BAND_ROWS];
    band_rows(rows, &band, job->to, tile.x - job->to->area.x, tile, channels);
    routines->band_to_rows(rows, band.sums, (int)round_up((size_t)length, ROW_GRAIN));
    for (int r = 0; r < tile.height && !job->to->values; r++)
        store_row(call, rows[r], tile.x, tile.y + r, tile.width, band.spare);
}

static bool run(const struct cpu_pass *call, struct matrix_job *job)
{
    return cpu_for_each_tile(call, job->to->area, BAND_OUTPUTS, BAND_ROWS, make_band, job);
}

const struct matrix_runner resample_x = {thread_bytes, run};
