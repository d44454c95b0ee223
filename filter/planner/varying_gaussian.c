/* Variances add. So a pixel that needs a wide Gaussian can take a narrow one, with the variance
 * that is left, from a copy of the image that has been blurred and shrunk. The strengths are cut
 * into *bands*, each with a copy that is coarser than the last. One pass makes each copy from the
 * last, and another computes the band's pixels from it.
 *
 * Every pixel gets its own sigma, and nothing is rounded between the passes. Blending whole blurs
 * would need one for every factor of 1.2 to stay within 3 levels on a picture of dots. */
#include "filter/planner/varying_gaussian.h"

#include "filter/plan/varying.h"

/* The blur of a copy, as a sigma in its own pixels. A band's pixels add at least as much again.
 * With less, the copy's grid would show by more than half a level. */
#define COPY_SIGMA 0.8

/* How much of the tails is kept. */
struct precision {
    double
        band_ratio; /* From a band's least sigma to its greatest, which GAUSSIAN_TAPS cut most. */
    float cut;
};

/* With 16 bits of alpha, as `isolate` has, a far pixel may outweigh a near one many times over. The
 * steep dark end of the sRGB curve multiplies errors too. */
static struct precision precision_for(struct shape shape, const struct levels *levels)
{
    if (shape.depth == 16 && shape_has_alpha(shape))
        return (struct precision){1.35, -24};
    return (struct precision){1.66, levels->to_linear ? -15 : -12};
}

static double most_unshrunk_sigma(struct precision precision)
{
    return COPY_SIGMA * M_SQRT2 * precision.band_ratio;
}

/* With clamp or zero, a copy reaches this far past the image, to where only the border is left. */
enum { MARGIN = 4 };

/* One axis of the image or of a copy, in the image's pixels: pixel i lies at origin + i * step. */
struct grid {
    int size;
    double origin, step, variance;
};

/* A border that repeats the image must repeat the copy in the same way. So there the step is
 * shortened until it divides the period. */
static struct grid grid_for(double least_sigma, int size, enum border border)
{
    const double step = least_sigma / (COPY_SIGMA * M_SQRT2);
    const double variance = least_sigma * least_sigma / 2;
    if (border == BORDER_CLAMP || border == BORDER_ZERO)
        return (struct grid){(int)ceil((size - 1) / step) + 1 + 2 * MARGIN, -MARGIN * step, step,
                             variance};
    const double length = size - (border == BORDER_MIRROR), steps = ceil(length / step);
    if (border == BORDER_MIRROR)
        return (struct grid){(int)steps + 1, 0, length / steps, variance};
    return (struct grid){(int)steps, (length / steps - 1) / 2, length / steps, variance};
}

/* Reads `from` at the pixels of `to`, up to a variance of to.variance + (sigma x coverage)^2. */
static struct varying_axis axis_between(struct grid from, struct grid to, double sigma, float cut)
{
    const double square = from.step * from.step;
    return (struct varying_axis){
        .origin = llround((to.origin - from.origin) / from.step * POSITION_UNIT),
        .step = llround(to.step / from.step * POSITION_UNIT),
        .variance_gain = (float)(sigma * sigma / square),
        .variance_base = (float)((to.variance - from.variance) / square),
        .cut = cut,
    };
}

struct bands {
    double sigma[2];
    enum border border;
    struct precision precision;
    const struct levels *levels;
    struct picture image, copy, result; /* The result so far is NO_BUFFER before the first band. */
    struct grid image_grid[2], copy_grid[2];
};

static struct pass pass_from_copy(struct planner *planner, const struct bands *bands)
{
    planner_return_to(planner, bands->copy);
    struct pass pass = planner_pass(planner, PRIMITIVE_VARYING_GAUSSIAN);
    pass.footprint.border = bands->border;
    pass.levels = *bands->levels;
    return pass;
}

/* Makes the copy for the coverages from `low` to `high`. */
static bool add_copy(struct planner *planner, struct bands *bands, double low, double high,
                     struct error *error)
{
    struct pass pass = pass_from_copy(planner, bands);
    struct varying_axis axes[2];
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        const struct grid last = bands->copy_grid[axis];
        if (bands->sigma[axis] * high > most_unshrunk_sigma(bands->precision))
            bands->copy_grid[axis] =
                grid_for(bands->sigma[axis] * low, bands->image_grid[axis].size, bands->border);
        axes[axis] = axis_between(last, bands->copy_grid[axis], 0, bands->precision.cut);
    }
    pass.varying_gaussian = (struct varying_gaussian){.x = axes[AXIS_X], .y = axes[AXIS_Y]};
    pass.target = (struct shape){bands->copy_grid[AXIS_X].size, bands->copy_grid[AXIS_Y].size,
                                 pass.source.channels, VALUE_DEPTH};
    if (!planner_add(planner, &pass, error))
        return false;
    bands->copy = planner_current(planner);
    return true;
}

static int strength_below(double coverage)
{
    return (int)(sqrt(coverage) * FULL_STRENGTH);
}

static bool add_band(struct planner *planner, struct bands *bands, double low, double high,
                     struct error *error)
{
    struct pass pass = pass_from_copy(planner, bands);
    struct varying_axis axes[2];
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++)
        axes[axis] = axis_between(bands->copy_grid[axis], bands->image_grid[axis],
                                  bands->sigma[axis], bands->precision.cut);
    pass.varying_gaussian = (struct varying_gaussian){
        axes[AXIS_X], axes[AXIS_Y], strength_below(low) + 1, strength_below(high)};
    pass.mask = planner->strength->number;
    pass.mask_shape = planner->strength->shape;
    pass.second = bands->result.number;
    pass.second_source = bands->result.shape;
    pass.target = bands->image.shape;
    if (!planner_add(planner, &pass, error))
        return false;
    bands->result = planner_current(planner);
    return true;
}

bool varying_gaussian_lower(struct planner *planner, const double sigma[2], enum border border,
                            const struct levels *levels, struct error *error)
{
    struct bands bands = {.border = border, .levels = levels, .result.number = NO_BUFFER};
    bands.precision = precision_for(planner->shape, levels);
    bands.image = bands.copy = planner_current(planner);
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        const int size = axis == AXIS_X ? planner->shape.width : planner->shape.height;
        bands.image_grid[axis] = bands.copy_grid[axis] = (struct grid){.size = size, .step = 1};
        bands.sigma[axis] = size > 1 || border == BORDER_ZERO ? sigma[axis] : 0;
    }
    const double greatest = MAX(bands.sigma[AXIS_X], bands.sigma[AXIS_Y]);
    const double unshrunk = most_unshrunk_sigma(bands.precision);
    double high = unshrunk / MAX(greatest, unshrunk);
    bool ok = add_band(planner, &bands, 0, high, error);
    while (ok && high < 1) {
        const double low = high;
        high = MIN(low * bands.precision.band_ratio, 1);
        ok = add_copy(planner, &bands, low, high, error) &&
             add_band(planner, &bands, low, high, error);
    }
    return ok;
}
