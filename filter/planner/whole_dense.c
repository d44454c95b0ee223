#include "filter/planner/whole_dense.h"

#include <stdlib.h>

#include "filter/plan/arithmetic.h"

/* Floats are quicker for a narrower kernel on the device, and for a smaller one on a CPU. */
enum { LEAST_SIDE = 4, LEAST_AREA = 400 };

/* The mean magnitude of the integer weights. Small ones take the device fewer products, and the
 * largest kernel stays within WHOLE_DENSE_MAX_GAIN. */
enum { LEAST_MEAN = 256, GREATEST_MEAN = 4096 };

/* The stated error grows in proportion to any gain above this. */
#define USUAL_GAIN 16.0
/* The most levels by which the sRGB curve can rise for one level of light. */
#define STEEPEST_CURVE 12.92

/* Rounds weights one after another, and carries each one's error on to the next. Their sum then
 * stays right, so flat areas keep their level. A zero stays zero, and no sign changes. */
struct rounding {
    double unit, carry;
    double excess, shortfall; /* The totals of the errors each way, in units. */
};

static int32_t round_weight(struct rounding *rounding, float weight)
{
    const double exact = weight / rounding->unit;
    const double whole = weight == 0 ? 0 : rint(exact + rounding->carry);
    rounding->carry += exact - whole;
    *(whole > exact ? &rounding->excess : &rounding->shortfall) += fabs(whole - exact);
    return (int32_t)whole;
}

/* The most levels by which this unit can move a result before that is rounded. The worst image is
 * white under the weights that erred one way, and black under the rest. */
static double worst_error(const struct pass *pass, struct weight_grid weights, double gain,
                          double unit)
{
    const struct levels *levels = &pass->levels;
    struct rounding rounding = {.unit = unit};
    for (int j = 0; j < weights.height; j++)
        for (int i = 0; i < weights.width; i++)
            round_weight(&rounding, weight_at(weights, i, j));
    const double error = shape_top(pass->source) * unit * MAX(rounding.excess, rounding.shortfall);
    if (levels->to_linear)
        return STEEPEST_CURVE * (error + gain * 0.5 / whole_dense_unit(levels));
    /* Premultiplied colour is a quotient of two sums, and each brings its error. */
    return levels->alpha == ALPHA_PREMULTIPLY ? 2 * error : error;
}

double whole_dense_weight_unit(const struct pass *pass, struct weight_grid weights)
{
    const struct levels *levels = &pass->levels;
    const bool premultiplied = levels->alpha == ALPHA_PREMULTIPLY;
    if (whole_dense_value_bytes(pass) > 2 || MIN(weights.width, weights.height) < LEAST_SIDE ||
        weights.width * weights.height < LEAST_AREA || weights.height > WHOLE_DENSE_MAX_HEIGHT)
        return 0;

    double gain = 0;
    int count = 0;
    for (int j = 0; j < weights.height; j++) {
        for (int i = 0; i < weights.width; i++) {
            const float weight = weight_at(weights, i, j);
            /* Sums of alpha could then cancel, and dividing by them would magnify any error. */
            if (weight < 0 && premultiplied)
                return 0;
            gain += fabsf(weight);
            count += weight != 0;
        }
    }
    /* Half a level of the stated error is left for the roundings of the result. */
    const double stated = pass->source.depth == 16 ? 4 : levels->to_linear ? 2 : 1;
    const double allowed = (stated - 0.5) * MAX(gain / USUAL_GAIN, 1);
    for (int mean = LEAST_MEAN; count > 0 && mean <= GREATEST_MEAN; mean *= 2) {
        const double unit = gain / count / mean;
        if (worst_error(pass, weights, gain, unit) <= allowed)
            return unit;
    }
    return 0;
}

bool whole_dense_lower(struct planner *planner, struct pass *pass, struct weight_grid weights,
                       double unit, struct error *error)
{
    int32_t *table =
        planner_table(planner, (size_t)weights.width * weights.height, sizeof *table, error);
    if (!table)
        return false;
    pass->primitive = PRIMITIVE_WHOLE_DENSE;
    pass->whole_dense.weights = table;
    pass->whole_dense.scale = (float)(unit / whole_dense_unit(&pass->levels));
    pass->whole_dense.gain = 0;
    struct rounding rounding = {.unit = unit};
    for (int j = 0; j < weights.height; j++) {
        for (int i = 0; i < weights.width; i++, table++) {
            *table = round_weight(&rounding, weight_at(weights, i, j));
            pass->whole_dense.gain += abs(*table);
        }
    }
    return planner_add(planner, pass, error);
}
