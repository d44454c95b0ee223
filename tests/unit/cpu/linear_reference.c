#include "tests/unit/cpu/linear_reference.h"

#include <math.h>
#include <stdlib.h>

#include "filter/plan/arithmetic.h"
#include "tests/unit/plans.h"
#include "tests/unit/support.h"

struct grid {
    int width, height;
    double (*pixels)[4];
};

static struct grid new_grid(int width, int height)
{
    const struct grid grid = {width, height,
                              calloc((size_t)width * (size_t)height, sizeof *grid.pixels)};
    assert_non_null(grid.pixels);
    return grid;
}

static void add_pixel(struct grid to, int x, int y, double weight, struct grid from, int u, int v)
{
    for (int c = 0; c < 4 && u >= 0 && v >= 0; c++)
        to.pixels[y * to.width + x][c] += weight * from.pixels[v * from.width + u][c];
}

static double light_of(double level)
{
    return level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
}

static double level_of(double light)
{
    return light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static struct grid load(const struct image *source, const struct levels *levels)
{
    const struct shape shape = source->shape;
    const struct grid grid = new_grid(shape.width, shape.height);
    const double top = shape_top(shape);
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            double *pixel = grid.pixels[y * shape.width + x];
            for (int c = 0; c < shape.channels; c++)
                pixel[c] = sample_at(source, x * shape.channels + c, y);
            for (int c = 0; c < shape_colours(shape); c++) {
                if (levels->to_linear)
                    pixel[c] = top * light_of(pixel[c] / top);
                if (levels->alpha == ALPHA_PREMULTIPLY)
                    pixel[c] *= pixel[shape.channels - 1];
            }
        }
    }
    return grid;
}

/* Each of these frees `from`. Null weights are those of a mean. */
static struct grid correlate(struct grid from, int width, int height, struct footprint footprint,
                             const float *weights)
{
    const struct grid to = new_grid(width, height);
    const int area = footprint.width * footprint.height;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int k = 0; k < area; k++)
                add_pixel(to, x, y, weights ? weights[k] : 1.0 / area, from,
                          border_index(x + footprint.left + k % footprint.width, from.width,
                                       footprint.border),
                          border_index(y + footprint.top + k / footprint.width, from.height,
                                       footprint.border));
    free(from.pixels);
    return to;
}

static struct grid resample(struct grid from, const struct resample_matrix *matrix)
{
    const bool across = matrix->axis == AXIS_X;
    const struct grid to =
        new_grid(across ? matrix->out_size : from.width, across ? from.height : matrix->out_size);
    for (int y = 0; y < to.height; y++) {
        for (int x = 0; x < to.width; x++) {
            for (int o = across ? x : y, t = 0; t < matrix->taps; t++) {
                const int i = (matrix->first[o] + t) % matrix->in_size;
                add_pixel(to, x, y, matrix->weights[o * matrix->taps + t], from, across ? i : x,
                          across ? y : i);
            }
        }
    }
    free(from.pixels);
    return to;
}

static struct grid sum(const struct pass *pass, struct grid grid)
{
    const struct footprint both = pass->footprint;
    const int width = pass->target.width, height = pass->target.height;
    float *weights = weights_of_pass(pass);
    if (weights) {
        grid = correlate(grid, width, height, both, weights);
        free(weights);
        return grid;
    }
    if (pass->primitive == PRIMITIVE_RESAMPLE) {
        for (int i = 0; i < pass->resample.matrix_count; i++)
            grid = resample(grid, &pass->resample.matrices[i]);
        return grid;
    }
    const bool box = pass->primitive == PRIMITIVE_BOX;
    const struct footprint row = {both.left, 0, both.width, 1, .border = both.border};
    const struct footprint column = {0, both.top, 1, both.height, .border = both.border};
    grid = correlate(grid, width, grid.height, row, box ? NULL : pass->separable.x_weights);
    return correlate(grid, width, height, column, box ? NULL : pass->separable.y_weights);
}

static double original(const struct pass *pass, const struct image *source, int x, int y, int c)
{
    const struct footprint *footprint = &pass->footprint;
    if (pass->primitive != PRIMITIVE_RESAMPLE) {
        x = border_index(x + footprint->left + footprint->anchor_x, source->shape.width,
                         footprint->border);
        y = border_index(y + footprint->top + footprint->anchor_y, source->shape.height,
                         footprint->border);
    }
    return x < 0 || y < 0 ? 0 : sample_at(source, x * source->shape.channels + c, y);
}

/* Channel c of target (x, y), neither clamped nor rounded. */
static double level(const struct pass *pass, const struct image *source, const double *sums, int x,
                    int y, int c)
{
    const struct levels *levels = &pass->levels;
    const double top = shape_top(pass->source), alpha = sums[pass->source.channels - 1];
    const bool is_alpha = c == shape_colours(pass->source);
    double value = sums[c];
    if (is_alpha && levels->alpha != ALPHA_STRAIGHT)
        return levels->alpha == ALPHA_KEEP ? original(pass, source, x, y, c) : value;
    if (levels->sharpen) {
        const double sample = original(pass, source, x, y, c), detail = sample - value;
        return sample +
               levels->amount * copysign(fmax(fabs(detail) - levels->threshold, 0), detail);
    }
    if (levels->alpha == ALPHA_PREMULTIPLY)
        value = alpha > 0 ? value / alpha : 0;
    value = (levels->absolute ? fabs(value) : value) + levels->offset;
    return levels->from_linear && !is_alpha ? top * level_of(value / top) : value;
}

void assert_matches_doubles(const struct pass *pass, const struct image *source,
                            const struct image *target, struct rect window, const char *what)
{
    const struct shape shape = pass->target;
    const struct grid grid = sum(pass, load(source, &pass->levels));
    const double top = shape_top(shape);
    /* A whole dense pass rounds light to 1/256 of a level, which the curve can make 1/40. */
    const double linear_error = pass->primitive == PRIMITIVE_WHOLE_DENSE ? 5e-4 : 1e-4;
    const double tolerance = 0.5 + top * (pass->levels.to_linear ? linear_error : 1e-5);
    for (int y = window.y; y < window.y + window.height; y++) {
        for (int x = window.x; x < window.x + window.width; x++) {
            const double *sums = grid.pixels[y * grid.width + x];
            for (int c = 0; c < shape.channels; c++) {
                /* Colour under partial alpha is judged times its alpha. */
                const bool faded =
                    pass->levels.alpha == ALPHA_PREMULTIPLY && c < shape.channels - 1;
                const double share = faded ? fmin(sums[shape.channels - 1] / top, 1) : 1;
                const double want = fmin(fmax(level(pass, source, sums, x, y, c), 0), top);
                const int got = sample_at(target, x * shape.channels + c, y);
                if (fabs(got - want) * share > tolerance)
                    fail_msg("%.300s on %dx%dx%d at %d bits: (%d, %d) channel %d is %d, not %.2f",
                             what, pass->source.width, pass->source.height, shape.channels,
                             shape.depth, x, y, c, got, want);
            }
        }
    }
    free(grid.pixels);
}
