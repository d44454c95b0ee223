/* The commonest resize: a picture of plain 8-bit samples, made smaller along y and then along x.
 *
 * Each source row has so few uses that converting it at each use is quicker than keeping it as
 * floats, as resample_y.c does. Then no work is shared between rows of the target, so a small tile
 * can go through both matrices while the plane between them is still in the cache. */
#include <string.h>

#include "cpu/primitives/resample_matrix.h"
#include "filter/plan/arithmetic.h"

enum { TILE_WIDTH = 256, TILE_HEIGHT = BAND_ROWS };

bool resample_is_plain_shrink(const struct pass *pass)
{
    const struct resample_matrix *down = pass->resample.matrices, *across = down + 1;
    if (pass->source.depth != 8 || !levels_are_plain(&pass->levels) ||
        pass->resample.matrix_count != 2)
        return false;
    return down->axis == AXIS_Y && across->axis == AXIS_X && down->out_size < down->in_size &&
           !down->wraps && !across->wraps && MAX(down->taps, across->taps) <= SUM_RUN &&
           largest_area_behind(down, (struct rect){.height = SUM_ROWS}).height <= CHAIN_REACH;
}

/* A thread's scratch is that of resample_x, and then the plane. */
static size_t band_bytes(const struct pass *pass)
{
    return resample_x.thread_bytes(pass, &pass->resample.matrices[1]);
}

static size_t thread_bytes(const struct pass *pass)
{
    const struct rect tile = {0, 0, MIN(TILE_WIDTH, pass->target.width), TILE_HEIGHT};
    const struct rect area = largest_area_behind(&pass->resample.matrices[1], tile);
    return band_bytes(pass) + plane_size(area, pass->source.channels);
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * thread_bytes(pass);
}

/* Makes SUM_ROWS rows of the plane from `row` on. Their weights are padded with zeros to the same
 * inputs. Past the plane's end, its last row is made again. */
static void sum_rows(const struct cpu_pass *call, const struct plane *plane, int row)
{
    const struct resample_matrix *matrix = call->pass->resample.matrices;
    const struct rect area = plane->area;
    const int channels = call->source.shape.channels, last = area.height - 1;
    const int32_t *first = matrix->first + area.y;
    const int span = first[MIN(row + SUM_ROWS - 1, last)] + matrix->taps - first[row];
    const uint8_t *inputs[CHAIN_REACH];
    for (int t = 0; t < span; t++)
        inputs[t] = image_row(&call->source, first[row] + t) + (ptrdiff_t)area.x * channels;

    float weights[SUM_ROWS * CHAIN_REACH], *sums[SUM_ROWS];
    memset(weights, 0, (size_t)(SUM_ROWS * span) * sizeof(float));
    for (int r = 0; r < SUM_ROWS; r++) {
        const int y = MIN(row + r, last);
        memcpy(&weights[r * span + first[y] - first[row]],
               matrix->weights + (ptrdiff_t)(area.y + y) * matrix->taps,
               (size_t)matrix->taps * sizeof(float));
        sums[r] = plane_at(plane, 0, y, channels);
    }
    const struct byte_terms terms = {inputs, span, weights};
    float_routines(call->simd)->sum_bytes(sums, area.width * channels, &terms);
}

static void make_tile(const struct cpu_pass *call, struct rect tile, unsigned thread, void *context)
{
    const size_t *bytes_each = context;
    const struct resample_matrix *across = &call->pass->resample.matrices[1];
    struct cpu_pass alone = *call;
    alone.work = NULL; /* A tile is short, and work_parallel() does not nest. */
    alone.threads = 1;
    alone.scratch = thread_scratch(call, thread, *bytes_each);

    const struct rect area = area_behind(across, tile);
    const struct plane between = {area, row_pitch(area.width * call->source.shape.channels),
                                  (float *)((uint8_t *)alone.scratch + band_bytes(call->pass))};
    for (int row = 0; row < tile.height; row += SUM_ROWS)
        sum_rows(call, &between, row);
    resample_x.run(&alone, &(struct matrix_job){across, &between, &(struct plane){.area = tile}});
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    size_t bytes_each = thread_bytes(call->pass);
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, make_tile, &bytes_each);
}

const struct cpu_primitive resample_shrink = {scratch_bytes, run};
