#include "tests/unit/cpu/linear_contract.h"

#include <stdlib.h>

#include "filter/plan/arithmetic.h"
#include "tests/unit/plans.h"
#include "tests/unit/support.h"

struct plane {
    int width, height;
    float (*pixels)[4];
};

struct weighted_sum {
    int terms;
    float chain[4], runs[4];
};

static void add_term(struct weighted_sum *sum, float weight, const float *values)
{
    const bool new_run = sum->terms++ % SUM_RUN == 0;
    for (int c = 0; c < 4; c++) {
        if (new_run)
            sum->runs[c] += sum->chain[c];
        sum->chain[c] = fmaf(weight, values[c], new_run ? 0 : sum->chain[c]);
    }
}

static void end_sum(float *values, const struct weighted_sum *sum)
{
    for (int c = 0; c < 4; c++)
        values[c] = sum->runs[c] + sum->chain[c];
}

static struct plane new_plane(int width, int height)
{
    const struct plane plane = {width, height,
                                calloc((size_t)width * (size_t)height, sizeof *plane.pixels)};
    assert_non_null(plane.pixels);
    return plane;
}

static const float *values_at(struct plane plane, int x, int y, enum border border)
{
    static const float zeros[4];
    x = border_index(x, plane.width, border);
    y = border_index(y, plane.height, border);
    return x < 0 || y < 0 ? zeros : plane.pixels[y * plane.width + x];
}

static void read_pixel(int *samples, const struct image *image, int x, int y, enum border border)
{
    x = border_index(x, image->shape.width, border);
    y = border_index(y, image->shape.height, border);
    for (int c = 0; c < image->shape.channels; c++)
        samples[c] = x < 0 || y < 0 ? 0 : sample_at(image, x * image->shape.channels + c, y);
}

/* One row or one column of a separable pass is a single weighted sum. Frees `from`. */
static struct plane dense(struct plane from, int width, int height, struct footprint at,
                          const float *weights, bool by_rows)
{
    const struct plane to = new_plane(width, height);
    for (int p = 0; p < width * height; p++) {
        struct weighted_sum whole = {0};
        for (int j = 0; j < at.height; j++) {
            struct weighted_sum row = {0};
            for (int i = 0; i < at.width; i++)
                add_term(
                    by_rows ? &row : &whole, weights[j * at.width + i],
                    values_at(from, p % width + at.left + i, p / width + at.top + j, at.border));
            if (by_rows) {
                end_sum(to.pixels[p], &row);
                add_term(&whole, 1, to.pixels[p]);
            }
        }
        end_sum(to.pixels[p], &whole);
    }
    free(from.pixels);
    return to;
}

/* Frees `from`. */
static struct plane resample(struct plane from, const struct resample_matrix *matrix)
{
    const bool across = matrix->axis == AXIS_X;
    const struct plane to =
        new_plane(across ? matrix->out_size : from.width, across ? from.height : matrix->out_size);
    for (int p = 0; p < to.width * to.height; p++) {
        const int x = p % to.width, y = p / to.width, o = across ? x : y;
        struct weighted_sum sum = {0};
        for (int t = 0, i = matrix->first[o]; t < matrix->taps; t++, i++)
            add_term(&sum, matrix->weights[o * matrix->taps + t],
                     values_at(from, across ? i : x, across ? y : i, BORDER_WRAP));
        end_sum(to.pixels[p], &sum);
    }
    free(from.pixels);
    return to;
}

/* Frees `from`. */
static struct plane whole_dense(struct plane from, const struct pass *pass)
{
    const struct footprint at = pass->footprint;
    const struct plane to = new_plane(pass->target.width, pass->target.height);
    const float unit = whole_dense_unit(&pass->levels);
    for (int p = 0; p < to.width * to.height; p++) {
        int64_t sums[4] = {0};
        for (int k = 0; k < at.width * at.height; k++) {
            const float *values = values_at(from, p % to.width + at.left + k % at.width,
                                            p / to.width + at.top + k / at.width, at.border);
            for (int c = 0; c < 4; c++)
                sums[c] +=
                    (int64_t)pass->whole_dense.weights[k] * whole_dense_value(values[c], unit);
        }
        for (int c = 0; c < 4; c++)
            to.pixels[p][c] = (float)sums[c] * pass->whole_dense.scale;
    }
    free(from.pixels);
    return to;
}

/* Frees `from`. Stacks are filled out with weights of zero, so that chains end where they should.
 */
static struct plane sparse(struct plane from, const struct pass *pass)
{
    const struct footprint at = pass->footprint;
    const struct plane to = new_plane(pass->target.width, pass->target.height);
    for (int p = 0; p < to.width * to.height; p++) {
        struct weighted_sum sum = {0};
        for (int s = 0; s < pass->sparse.stack_count; s++) {
            const struct stack *stack = &pass->sparse.stacks[s];
            for (int t = 0; t < STACK_TAPS; t++)
                add_term(&sum, t < stack->count ? stack->weights[t] : 0,
                         values_at(from, p % to.width + at.left + stack->i,
                                   p / to.width + at.top + stack->j + t, at.border));
        }
        end_sum(to.pixels[p], &sum);
    }
    free(from.pixels);
    return to;
}

static struct plane float_sums(const struct pass *pass, const struct image *source)
{
    const struct footprint at = pass->footprint;
    const int width = pass->target.width, height = pass->target.height;
    struct plane plane = new_plane(source->shape.width, source->shape.height);
    for (int p = 0; p < plane.width * plane.height; p++) {
        int samples[4] = {0};
        read_pixel(samples, source, p % plane.width, p / plane.width, at.border);
        load_pixel(plane.pixels[p], samples, source->shape.channels, &pass->levels);
    }
    if (pass->primitive == PRIMITIVE_DENSE)
        return dense(plane, width, height, at, pass->dense.weights, at.width * at.height > SUM_RUN);
    if (pass->primitive == PRIMITIVE_WHOLE_DENSE)
        return whole_dense(plane, pass);
    if (pass->primitive == PRIMITIVE_SPARSE)
        return sparse(plane, pass);
    if (pass->primitive == PRIMITIVE_SEPARABLE) {
        const struct footprint row = {at.left, 0, at.width, 1, .border = at.border};
        const struct footprint column = {0, at.top, 1, at.height, .border = at.border};
        plane = dense(plane, width, plane.height, row, pass->separable.x_weights, false);
        return dense(plane, width, height, column, pass->separable.y_weights, false);
    }
    for (int i = 0; i < pass->resample.matrix_count; i++)
        plane = resample(plane, &pass->resample.matrices[i]);
    return plane;
}

static void add_wholes(uint64_t *sums, const struct pass *pass, const struct image *source, int x,
                       int y)
{
    const struct shape shape = source->shape;
    int samples[4] = {0};
    read_pixel(samples, source, x, y, pass->footprint.border);
    for (int c = 0; c < shape.channels; c++)
        sums[c] += c == shape_colours(shape) ? (uint64_t)samples[c]
                                             : load_whole(&pass->levels, samples[c],
                                                          samples[shape.channels - 1], shape.depth);
}

/* Adds up every pixel under the kernel, with no prefix sums. */
static struct plane flat_means(const struct pass *pass, const struct image *source)
{
    const struct footprint at = pass->footprint;
    const struct plane means = new_plane(pass->target.width, pass->target.height);
    float *weights = weights_of_pass(pass);
    for (int p = 0; p < means.width * means.height; p++) {
        uint64_t sums[4] = {0};
        for (int k = 0; k < at.width * at.height; k++)
            if (weights[k] != 0)
                add_wholes(sums, pass, source, p % means.width + at.left + k % at.width,
                           p / means.width + at.top + k / at.width);
        for (int c = 0; c < source->shape.channels; c++)
            means.pixels[p][c] = whole_mean(sums[c], flat_scale(pass, c));
    }
    free(weights);
    return means;
}

/* Sums along each row into `rows`, then those down each column. */
static struct plane box_means(const struct pass *pass, const struct image *source)
{
    const struct footprint at = pass->footprint;
    const struct shape shape = source->shape;
    const struct plane means = new_plane(shape.width, shape.height);
    uint64_t(*rows)[4] = calloc(shape_pixels(shape), sizeof *rows);
    assert_non_null(rows);
    for (int p = 0; p < shape.width * shape.height; p++) {
        for (int i = 0; i < at.width; i++)
            add_wholes(rows[p], pass, source, p % shape.width + at.left + i, p / shape.width);
    }
    for (int p = 0; p < shape.width * shape.height; p++) {
        uint64_t sums[4] = {0};
        for (int j = 0; j < at.height; j++) {
            const int y = border_index(p / shape.width + at.top + j, shape.height, at.border);
            for (int c = 0; c < 4 && y >= 0; c++)
                sums[c] += rows[y * shape.width + p % shape.width][c];
        }
        for (int c = 0; c < shape.channels; c++) {
            const float unit =
                c == shape_colours(shape) ? 1 : whole_unit(&pass->levels, shape.depth);
            means.pixels[p][c] = whole_mean(sums[c], whole_mean_scale(at.width * at.height, unit));
        }
    }
    free(rows);
    return means;
}

void run_by_contract(const struct pass *pass, const struct image *source,
                     const struct image *target, struct rect window)
{
    const struct footprint at =
        pass->primitive == PRIMITIVE_RESAMPLE ? (struct footprint){0} : pass->footprint;
    const bool flat = pass->primitive == PRIMITIVE_SPARSE && pass->sparse.flat;
    const struct plane sums = flat                               ? flat_means(pass, source)
                              : pass->primitive == PRIMITIVE_BOX ? box_means(pass, source)
                                                                 : float_sums(pass, source);
    const int channels = pass->target.channels;
    for (int y = window.y; y < window.y + window.height; y++) {
        for (int x = window.x; x < window.x + window.width; x++) {
            int original[4] = {0}, samples[4];
            read_pixel(original, source, x + at.left + at.anchor_x, y + at.top + at.anchor_y,
                       at.border);
            store_pixel(samples, sums.pixels[y * sums.width + x], original, channels, &pass->levels,
                        (float)shape_top(pass->target));
            for (int c = 0; c < channels; c++)
                set_sample(target, x * channels + c, y, samples[c]);
        }
    }
    free(sums.pixels);
}
