/* Rotation by any angle. Each tile of the target loads the source under it as floats. For a row,
 * one loop then finds the weights with a vector across pixels, and another applies them with a
 * vector across channels. */
#include "cpu/primitives/float_tile.h"
#include "filter/plan/rotation.h"

enum { TILE_SIDE = 64 };
_Static_assert((TILE_SIDE - 1) * 1415 / 1000 + 5 <= FLOAT_TILE_SIDE, "a diagonal must fit");

struct row_taps {
    int first[TILE_SIDE]; /* The index in the float tile of each pixel's top left tap. */
    float cover[TILE_SIDE];
    float x_weights[4][TILE_SIDE], y_weights[4][TILE_SIDE];
};

SPECIALISED void find_taps(struct row_taps *restrict taps, const struct float_tile *source,
                           const struct pass *pass, int left, int y)
{
    const struct rotated_grid *rotation = &pass->rotation;
    int64_t at_x = rotation_position(rotation, AXIS_X, left, y);
    int64_t at_y = rotation_position(rotation, AXIS_Y, left, y);
    for (int i = 0; i < TILE_SIDE; i++) {
        const struct rotated_place across = rotation_place(at_x), down = rotation_place(at_y);
        taps->first[i] = float_tile_index(source, across.index - 1, down.index - 1);
        taps->cover[i] =
            rotation_cover(across, pass->source.width) * rotation_cover(down, pass->source.height);
        float x_weights[4], y_weights[4];
        cubic_weights(x_weights, across.share);
        cubic_weights(y_weights, down.share);
        for (int k = 0; k < 4; k++) {
            taps->x_weights[k][i] = x_weights[k];
            taps->y_weights[k][i] = y_weights[k];
        }
        at_x += rotation->per_x[AXIS_X];
        at_y += rotation->per_x[AXIS_Y];
    }
}

SPECIALISED void sum_row(float *restrict sums, const struct row_taps *taps,
                         const struct float_tile *source, int width, int target_channels,
                         int channels, int depth)
{
    const ptrdiff_t pitch = source->pitch;
    for (int i = 0; i < width; i++, sums += target_channels) {
        if (taps->cover[i] == 0) {
            write_pixel_floats(sums, (pixel_floats){0});
            continue;
        }
        float x_weights[4], y_weights[4];
        for (int k = 0; k < 4; k++) {
            x_weights[k] = taps->x_weights[k][i];
            y_weights[k] = taps->y_weights[k][i];
        }
        const float *first = source->values + taps->first[i];
        pixel_floats rows[4];
        for (ptrdiff_t j = 0; j < 4; j++) {
            pixel_floats values[4];
            for (ptrdiff_t k = 0; k < 4; k++)
                values[k] = read_pixel_floats(first + j * pitch + k * channels);
            rows[j] = cubic_sum(values, x_weights);
        }
        write_pixel_floats(sums, rotation_fade(cubic_sum(rows, y_weights), taps->cover[i], channels,
                                               (float)((1 << depth) - 1)));
    }
}

SPECIALISED void rotate_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    const struct pass *pass = call->pass;
    const struct rect reach = rotation_reach(&pass->rotation, tile);
    if (rect_is_empty(rect_overlap(reach, shape_rect(pass->source)))) {
        for (int y = tile.y; y < tile.y + tile.height; y++)
            memset(pixel_address(&call->target, tile.x, y), 0,
                   (size_t)tile.width * shape_pixel_bytes(pass->target));
        return;
    }
    struct float_tile *source = thread_scratch(call, thread, sizeof *source);
    float_tile_load(source, call, reach);
    _Alignas(64) float sums[4 * TILE_SIDE + ROW_GRAIN] = {0};
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        _Alignas(64) struct row_taps taps;
        find_taps(&taps, source, pass, tile.x, y);
        WITH_LAYOUT(pass->source, sum_row, sums, &taps, source, tile.width, pass->target.channels);
        float_routines(call->simd)
            ->store(pixel_address(&call->target, tile.x, y), sums, NULL, tile.width, pass);
    }
}

VECTORISED_TASK(rotate_task, rotate_tile)

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    (void)pass;
    return threads * sizeof(struct float_tile);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_SIDE, TILE_SIDE, rotate_task(call->simd), NULL);
}

const struct cpu_primitive cpu_rotate = {.scratch_bytes = scratch_bytes, .run = run};
