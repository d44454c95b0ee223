/* A Gaussian with a sigma for each pixel. A tile's source pixels are loaded as floats, and its rows
 * are cut into runs of one strength, whose pixels share their sums down the columns. */
#include "cpu/primitives/strips.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/varying.h"

enum { TILE_WIDTH = 128, TILE_HEIGHT = 32, LANES = 4 };

/* Its members are a vector's lanes, whatever the number of channels. */
typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));

struct tile {
    struct rect area, reach;
    float *patch; /* The values of `reach`. */
    size_t pitch;
    float *columns; /* A run's sums down the columns. */
    uint8_t *spare;
    size_t bytes;
};

/* What depends on x alone, or on x and the strengths of a row. */
struct row {
    int starts[TILE_WIDTH]; /* The first column that each pixel reads, within the patch. */
    float offsets[TILE_WIDTH];
    uint16_t strengths[TILE_WIDTH];
    float weights[GAUSSIAN_TAPS][TILE_WIDTH], totals[TILE_WIDTH];
    float means[LANES * TILE_WIDTH + ROW_GRAIN];
};

static struct tile tile_at(const struct pass *pass, void *block)
{
    const int width = gaussian_most_read(&pass->varying_gaussian.x, TILE_WIDTH);
    const int height = gaussian_most_read(&pass->varying_gaussian.y, TILE_HEIGHT);
    struct carver carver = {block, 0};
    struct tile tile = {.pitch = row_pitch(width * pass->source.channels + ROW_GRAIN)};
    tile.patch = carve(&carver, (size_t)height * tile.pitch * sizeof(float));
    tile.columns = carve(&carver, tile.pitch * sizeof(float));
    tile.spare = carve(&carver, bordered_bytes(pass->source, width));
    tile.bytes = carver.used;
    return tile;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * tile_at(pass, NULL).bytes;
}

SPECIALISED const uint16_t *strengths_at(const struct cpu_pass *call, int x, int y)
{
    static const uint16_t none[TILE_WIDTH];
    return call->mask.pixels ? (const uint16_t *)image_row(&call->mask, y) + x : none;
}

SPECIALISED bool takes_any(const struct cpu_pass *call, struct rect area, int y)
{
    const struct varying_gaussian gaussian = call->pass->varying_gaussian;
    const uint16_t *strengths = strengths_at(call, area.x, y);
    int any = 0;
    for (int i = 0; i < area.width; i++)
        any |= gaussian_takes(&gaussian, strengths[i]);
    return any;
}

SPECIALISED void load_patch(const struct cpu_pass *call, const struct tile *tile)
{
    const struct rect reach = tile->reach;
    const enum border border = call->pass->footprint.border;
    const size_t length = (size_t)reach.width * (size_t)call->source.shape.channels;
    for (int j = 0; j < reach.height; j++) {
        float *values = tile->patch + (size_t)j * tile->pitch;
        if (call->source.shape.depth == VALUE_DEPTH)
            memcpy(values, source_row(call, reach.x, reach.y + j, reach.width, border, tile->spare),
                   length * sizeof(float));
        else
            load_row(call, values, reach.x, reach.y + j, reach.width, border, tile->spare);
        /* Sums run on to a whole vector, and what was left here might be slow to multiply. */
        memset(values + length, 0, ROW_GRAIN * sizeof(float));
    }
}

SPECIALISED void weigh_along(struct row *row, struct varying_axis axis, int width)
{
    float falloffs[TILE_WIDTH];
    for (int i = 0; i < width; i++) {
        falloffs[i] = gaussian_falloff(&axis, row->strengths[i]);
        row->totals[i] = 0;
    }
    for (int tap = 0; tap < GAUSSIAN_TAPS; tap++)
        for (int i = 0; i < width; i++)
            row->totals[i] += row->weights[tap][i] =
                gaussian_weight(&axis, tap, row->offsets[i], falloffs[i]);
}

/* Sums the columns that pixels `first` up to `end` of row y read. Returns the total weight. */
SPECIALISED float sum_down(const struct cpu_pass *call, const struct tile *tile,
                           const struct row *row, int first, int end, int y)
{
    const struct varying_axis *axis = &call->pass->varying_gaussian.y;
    const float offset = gaussian_offset(axis, y);
    const float falloff = gaussian_falloff(axis, row->strengths[first]);
    float weights[16], total = 0; /* A whole number of vectors. */
#pragma GCC unroll 1
    for (int tap = 0; tap < (int)COUNT_OF(weights); tap++)
        weights[tap] = gaussian_weight(axis, tap, offset, falloff);
    int top = 0;
    while (weights[top] == 0)
        top++;

    const ptrdiff_t channels = call->source.shape.channels;
    const int patch_row = gaussian_nearest(axis, y) - GAUSSIAN_RADIUS - tile->reach.y;
    const float *inputs[GAUSSIAN_TAPS];
    struct terms terms = {.inputs = inputs, .weights = weights + top};
    for (int tap = top; tap < GAUSSIAN_TAPS && weights[tap] != 0; tap++) {
        inputs[terms.count++] =
            tile->patch + (size_t)(patch_row + tap) * tile->pitch + row->starts[first] * channels;
        total += weights[tap];
    }
    const int columns = row->starts[end - 1] - row->starts[first] + GAUSSIAN_TAPS;
    /* The last pixel's spare lanes read a little further. */
    const int length = columns * (int)channels + LANES - (int)channels;
    float_routines(call->simd)->sum_terms(&tile->columns, 1, length, &terms, SUM_SET);
    return total;
}

/* A pixel's spare lanes are overwritten by the next pixel. */
SPECIALISED void sum_along(struct row *row, const float *columns, int first, int end, float total_y,
                           ptrdiff_t channels)
{
    for (int i = first; i < end; i++) {
        const float *column = columns + (row->starts[i] - row->starts[first]) * channels;
        lanes sums = {0}, values;
        for (int tap = 0; tap < GAUSSIAN_TAPS; tap++) {
            memcpy(&values, column + tap * channels, sizeof values);
            sums += row->weights[tap][i] * values;
        }
        sums *= gaussian_normaliser(row->totals[i], total_y);
        memcpy(row->means + i * channels, &sums, sizeof sums);
    }
}

SPECIALISED void store_means(const struct cpu_pass *call, const float *means, int x, int y,
                             int count)
{
    uint8_t *pixels = pixel_address(&call->target, x, y);
    if (call->target.shape.depth == VALUE_DEPTH)
        memcpy(pixels, means, (size_t)count * (size_t)shape_pixel_bytes(call->target.shape));
    else
        float_routines(call->simd)->store(pixels, means, NULL, count, call->pass);
}

SPECIALISED void filter_row(const struct cpu_pass *call, const struct tile *tile, struct row *row,
                            int y)
{
    const struct varying_gaussian *gaussian = &call->pass->varying_gaussian;
    const ptrdiff_t channels = call->source.shape.channels;
    const int width = tile->area.width;
    for (int i = 0; i < width; i++) {
        const int taken = i;
        while (i < width && gaussian_takes(gaussian, row->strengths[i])) {
            const int first = i;
            while (i < width && row->strengths[i] == row->strengths[first])
                i++;
            const float total_y = sum_down(call, tile, row, first, i, y);
            sum_along(row, tile->columns, first, i, total_y, channels);
        }
        if (i > taken)
            store_means(call, row->means + taken * channels, tile->area.x + taken, y, i - taken);
    }
}

SPECIALISED void filter_tile(const struct cpu_pass *call, struct rect area, unsigned thread)
{
    const struct varying_gaussian *gaussian = &call->pass->varying_gaussian;
    int first = area.y;
    const int end = area.y + area.height;
    while (first < end && !takes_any(call, area, first))
        first++;
    if (first == end)
        return;
    struct tile tile =
        tile_at(call->pass, thread_scratch(call, thread, scratch_bytes(call->pass, 1)));
    tile.area = (struct rect){area.x, first, area.width, end - first};
    tile.reach = gaussian_reach(gaussian, tile.area);
    load_patch(call, &tile);

    struct row row = {0};
    for (int i = 0; i < area.width; i++) {
        row.starts[i] = gaussian_nearest(&gaussian->x, area.x + i) - GAUSSIAN_RADIUS - tile.reach.x;
        row.offsets[i] = gaussian_offset(&gaussian->x, area.x + i);
    }
    const size_t bytes = (size_t)area.width * sizeof *row.strengths;
    for (int y = first; y < end; y++) {
        if (!takes_any(call, area, y))
            continue;
        const uint16_t *strengths = strengths_at(call, area.x, y);
        if (y == first || memcmp(row.strengths, strengths, bytes) != 0) {
            memcpy(row.strengths, strengths, bytes);
            weigh_along(&row, gaussian->x, area.width);
        }
        filter_row(call, &tile, &row, y);
    }
}

VECTORISED_TASK(tile_task, filter_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, tile_task(call->simd), NULL);
}

const struct cpu_primitive cpu_varying_gaussian = {scratch_bytes, run};
