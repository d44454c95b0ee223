#include "filter/planner/short_weights.h"

#include "filter/plan/arithmetic.h"

/* The weights of one sum, as they are being rounded. */
struct rounding {
    double lost;
    float *smallest; /* Of those that are not zero. */
};

static float shortened(float weight)
{
    return float_of_bits((bits_of_float(weight) + 0x80) & ~0xffU);
}

/* A pass only reads its tables, but the planner owns them and may still write. */
static void round_weights(struct rounding *rounding, const float *table, int count)
{
    for (float *weight = (float *)table; weight < table + count; weight++) {
        const float rounded = shortened(*weight);
        rounding->lost += *weight - rounded;
        *weight = rounded;
        if (rounded != 0 && (!rounding->smallest || fabsf(rounded) < fabsf(*rounding->smallest)))
            rounding->smallest = weight;
    }
}

/* Adds the total rounding error to the smallest weight, which has the precision to take it exactly.
 * If the weights did not keep their sum, a mean of six pixels, say, would round every tie the same
 * way. */
static void restore_total(const struct rounding *rounding)
{
    if (rounding->smallest && fabs(rounding->lost) < fabsf(*rounding->smallest) / 2)
        *rounding->smallest = shortened((float)(*rounding->smallest + rounding->lost));
}

static void shorten_sums(const float *table, int sums, int weights_each)
{
    for (ptrdiff_t i = 0; i < sums; i++) {
        struct rounding rounding = {0};
        round_weights(&rounding, table + i * weights_each, weights_each);
        restore_total(&rounding);
    }
}

static void shorten_stacks(const struct stack *stacks, int count)
{
    struct rounding rounding = {0};
    for (int i = 0; i < count; i++)
        round_weights(&rounding, stacks[i].weights, stacks[i].count);
    restore_total(&rounding);
}

void shorten_weights(struct pass *pass)
{
    const struct footprint *footprint = &pass->footprint;
    const struct resample_matrix *first = pass->resample.matrices;
    if (pass->source.depth != 8 || pass->levels.to_linear ||
        pass->levels.alpha == ALPHA_PREMULTIPLY)
        return;
    if (pass->primitive == PRIMITIVE_SEPARABLE && copies_rows(pass))
        shorten_sums(pass->separable.y_weights, 1, footprint->height);
    else if (pass->primitive == PRIMITIVE_SEPARABLE)
        shorten_sums(pass->separable.x_weights, 1, footprint->width);
    else if (pass->primitive == PRIMITIVE_DENSE)
        shorten_sums(pass->dense.weights, 1, footprint->width * footprint->height);
    else if (pass->primitive == PRIMITIVE_SPARSE && !pass->sparse.flat)
        shorten_stacks(pass->sparse.stacks, pass->sparse.stack_count);
    else if (pass->primitive == PRIMITIVE_RESAMPLE)
        shorten_sums(first->weights, first->out_size, first->taps);
    else
        return;
    pass->exact_products = true;
}
