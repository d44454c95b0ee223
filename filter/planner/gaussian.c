#include "filter/planner/gaussian.h"

#include <math.h>
#include <stdlib.h>

#include "filter/plan/arithmetic.h"
#include "filter/planner/correlation.h"
#include "filter/planner/gaussian_axis.h"

/* On an axis this short, a full matrix is quicker than shrinking. */
enum { SHORT_AXIS = 16 };

/* The least work that keeps the stated accuracy on any picture. Sharpening amplifies errors, and so
 * does the steep dark end of the sRGB curve. Along one axis, the three can move a result by 8e-4,
 * 2e-4 and 4e-5 of white. */
static const struct gaussian_precision *precision_for(struct shape shape,
                                                      const struct levels *levels)
{
    static const struct gaussian_precision precisions[] = {
        {.reach = 3.3, .wide_sigma = 4.5, .nodes = 1.5, .grid_reach = 3.5},
        {.reach = 4, .wide_sigma = 6, .nodes = 2, .grid_reach = 4.25},
        {.reach = 4.75, .wide_sigma = 6, .nodes = 3, .grid_reach = 5},
    };
    const bool amplified = levels->to_linear || levels->amount > 1;
    return &precisions[shape.depth == 16 ? 1 + amplified : amplified];
}

/* A smaller sigma with the same result, if there is one. Once sigma reaches the period of a
 * repeating border, all that is left of any ripple is exp(-2 pi^2), or 3e-9. */
static double effective_sigma(double sigma, int size, enum border border)
{
    if (size == 1 && border != BORDER_ZERO)
        return 0;
    const int period = border_period(size, border);
    return period ? MIN(sigma, period) : sigma;
}

static int radius_of(const struct gaussian_axis *axis)
{
    return (int)ceil(axis->sigma * axis->precision->reach);
}

/* 2 * radius_of() + 1 weights for the caller to free, or NULL. */
static double *weights_of(const struct gaussian_axis *axis)
{
    const int radius = radius_of(axis);
    double *weights = malloc(sizeof *weights * (2 * radius + 1));
    if (!weights)
        return NULL;
    double sum = weights[radius] = 1;
    for (int d = 1; d <= radius; d++) {
        const double z = d / axis->sigma;
        weights[radius - d] = weights[radius + d] = exp(-z * z / 2);
        sum += 2 * weights[radius + d];
    }
    for (int i = 0; i <= 2 * radius; i++)
        weights[i] /= sum;
    return weights;
}

/* Rounds the weights to multiples of 1 / WHOLE_WEIGHT, so that AVX2 can sum them in integers
 * (cpu/primitives/folded.h). Every back end gets the rounded weights, so that all give the same
 * pixels. Rounding the cumulative sum from the tails inwards, rather than each weight, keeps the
 * total at 1 and stops errors from adding up: no 8-bit sum moves by a tenth of a level. */
static void make_whole(double *weights, int radius)
{
    double total = 0, rounded = 0;
    for (int i = 0; i < radius; i++) {
        total += weights[i];
        weights[i] = weights[2 * radius - i] = round(total * WHOLE_WEIGHT) / WHOLE_WEIGHT - rounded;
        rounded += weights[i];
    }
    weights[radius] = 1 - 2 * rounded;
}

static bool lower_narrow(struct planner *planner, struct pass *pass,
                         const struct gaussian_axis axes[2], struct error *error)
{
    pass->footprint =
        footprint_centred(radius_of(&axes[AXIS_X]), radius_of(&axes[AXIS_Y]), axes[AXIS_X].border);
    const struct kernel kernel = {
        .width = pass->footprint.width,
        .height = pass->footprint.height,
        .x = weights_of(&axes[AXIS_X]),
        .y = weights_of(&axes[AXIS_Y]),
    };
    if (kernel.x && pass->source.depth == 8 && levels_are_plain(&pass->levels))
        make_whole(kernel.x, kernel.width / 2);
    const bool ok = kernel.x && kernel.y ? correlation_lower(planner, pass, &kernel, error)
                                         : fail_out_of_memory(error);
    free(kernel.x);
    free(kernel.y);
    return ok;
}

/* Fills the matrices that this axis needs, and leaves the others zeroed. */
static bool plan_axis(struct planner *planner, const struct gaussian_axis *axis,
                      struct gaussian_matrices *matrices, struct error *error)
{
    if (axis->sigma == 0)
        return true;
    if (axis->sigma >= axis->precision->wide_sigma && axis->size > SHORT_AXIS)
        return gaussian_axis_plan_coarse(planner, axis, matrices, error);
    double *weights = weights_of(axis);
    const struct sliding_kernel kernel = {
        .axis = axis->axis,
        .in_size = axis->size,
        .out_size = axis->size,
        .stride = 1,
        .weights = weights,
        .radius = radius_of(axis),
        .border = axis->border,
    };
    const bool ok = weights ? matrix_of_sliding_kernel(planner, &kernel, &matrices->blur, error)
                            : fail_out_of_memory(error);
    free(weights);
    return ok;
}

static bool lower_wide(struct planner *planner, struct pass *pass,
                       const struct gaussian_axis axes[2], struct error *error)
{
    struct gaussian_matrices x = {0}, y = {0};
    if (!plan_axis(planner, &axes[AXIS_X], &x, error) ||
        !plan_axis(planner, &axes[AXIS_Y], &y, error))
        return false;
    const struct matrix_draft *order[RESAMPLE_MAX_MATRICES] = {&y.shrink, &x.shrink,  &x.blur,
                                                               &y.blur,   &x.enlarge, &y.enlarge};
    for (int i = 0; i < RESAMPLE_MAX_MATRICES; i++)
        if (order[i]->weights)
            pass->resample.matrices[pass->resample.matrix_count++] = order[i]->matrix;
    return planner_add(planner, pass, error);
}

bool gaussian_lower(struct planner *planner, const double sigma[2], enum border border,
                    const struct levels *levels, struct error *error)
{
    const struct gaussian_precision *precision = precision_for(planner->shape, levels);
    struct gaussian_axis axes[2];
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        const int size = axis == AXIS_X ? planner->shape.width : planner->shape.height;
        axes[axis] = (struct gaussian_axis){
            .axis = axis,
            .size = size,
            .sigma = effective_sigma(sigma[axis], size, border),
            .border = border,
            .precision = precision,
        };
    }
    const bool wide = MAX(axes[AXIS_X].sigma, axes[AXIS_Y].sigma) >= precision->wide_sigma;
    struct pass pass = planner_pass(planner, wide ? PRIMITIVE_RESAMPLE : PRIMITIVE_SEPARABLE);
    pass.levels = *levels;
    return wide ? lower_wide(planner, &pass, axes, error)
                : lower_narrow(planner, &pass, axes, error);
}
