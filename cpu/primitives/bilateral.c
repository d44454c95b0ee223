/* The bilateral filter. A tile is split into a plane of floats for each colour, so that vectors
 * run across pixels. */
#include "cpu/primitives/border.h"
#include "cpu/primitives/float_rows.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

enum { TILE_WIDTH = BILATERAL_WIDTH, TILE_HEIGHT = 32 };

/* Each row of the planes holds its colours one after another, this far apart. */
static size_t plane_pitch(const struct pass *pass)
{
    return round_up(TILE_WIDTH + pass->footprint.width - 1, 16);
}

static size_t planes_bytes(const struct pass *pass)
{
    const size_t rows = TILE_HEIGHT + pass->footprint.height - 1;
    return rows * shape_colours(pass->source) * plane_pitch(pass) * sizeof(float);
}

/* The planes, then one row of source pixels. */
static size_t thread_bytes(const struct pass *pass)
{
    return planes_bytes(pass) + round_up(bordered_bytes(pass->source, (int)plane_pitch(pass)), 64);
}

SPECIALISED void split_row(float *restrict out, size_t pitch, const uint8_t *restrict in, int width,
                           int channels, int depth)
{
    for (int c = 0; c < (channels > 2 ? 3 : 1); c++)
        for (int x = 0; x < width; x++)
            out[c * pitch + x] = (float)read_sample(in, x * channels + c, depth);
}

SPECIALISED void store_row(uint8_t *restrict out, const uint8_t *restrict original,
                           const struct bilateral_row *row, int width, int channels, int depth)
{
    const int colours = channels > 2 ? 3 : 1;
    for (int x = 0; x < width; x++) {
        struct bilateral_sums sums = {.weight = row->weight[x]};
        float centre[3];
        for (int c = 0; c < channels; c++) {
            int sample = read_sample(original, x * channels + c, depth);
            if (c < colours) {
                centre[c] = (float)sample;
                sums.differences[c] = row->differences[c][x];
                sample = bilateral_level(&sums, centre, c, (float)((1 << depth) - 1));
            }
            write_sample(out, x * channels + c, sample, depth);
        }
    }
}

SPECIALISED void bilateral_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    const size_t pitch = plane_pitch(pass), row_pitch = shape_colours(pass->source) * pitch;
    float *planes = thread_scratch(call, thread, thread_bytes(pass));
    uint8_t *spare = (uint8_t *)planes + planes_bytes(pass);

    const int width = (int)round_up((size_t)tile.width, ROW_GRAIN) + footprint->width - 1;
    for (int j = 0; j < tile.height + footprint->height - 1; j++) {
        const uint8_t *pixels =
            bordered_pixels(&call->source, tile.x + footprint->left, tile.y + footprint->top + j,
                            width, footprint->border, spare);
        WITH_LAYOUT(pass->source, split_row, planes + j * row_pitch, pitch, pixels, width);
    }
    for (int j = 0; j < tile.height && work_continue(call->work); j++) {
        _Alignas(64) struct bilateral_row row;
        float_routines(call->simd)
            ->sum_bilateral(&row, planes + j * row_pitch, (ptrdiff_t)pitch, tile.width, pass);
        WITH_LAYOUT(pass->source, store_row, pixel_address(&call->target, tile.x, tile.y + j),
                    pixel_address(&call->source, tile.x, tile.y + j), &row, tile.width);
    }
}

VECTORISED_TASK(bilateral_task, bilateral_tile)

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * thread_bytes(pass);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, bilateral_task(call->simd),
                             NULL);
}

const struct cpu_primitive cpu_bilateral = {.scratch_bytes = scratch_bytes, .run = run};
