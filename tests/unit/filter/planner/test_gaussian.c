/* Holds the tables of a Gaussian against its definition in float64. The measure is the worst error
 * that any image could show: the sum of a row's positive errors, or of its negative ones. */
#include <math.h>
#include <stdlib.h>

#include "filter/plan/arithmetic.h"
#include "tests/unit/filter/requests.h"

static const char *const borders[] = {"clamp", "reflect", "mirror", "wrap", "zero"};

/* The weight of each input in output `x`. */
static double *true_row(int x, int size, double sigma, enum border border)
{
    double *row = calloc((size_t)size, sizeof *row), sum = 0;
    const int radius = (int)ceil(7 * sigma);
    for (int d = -radius; d <= radius; d++) {
        const double weight = exp(-0.5 * d * d / (sigma * sigma));
        const int input = border_index(x + d, size, border);
        sum += weight;
        if (input >= 0)
            row[input] += weight;
    }
    for (int i = 0; i < size; i++)
        row[i] /= sum;
    return row;
}

static double *planned_row(int x, int size, const struct plan *plan)
{
    double *row = calloc((size_t)size, sizeof *row);
    const struct pass *pass = plan->passes;
    if (plan->pass_count && pass->primitive == PRIMITIVE_SEPARABLE) {
        for (int i = 0; i < pass->footprint.width; i++) {
            const int input =
                border_index(x + pass->footprint.left + i, size, pass->footprint.border);
            if (input >= 0)
                row[input] += pass->separable.x_weights[i];
        }
        return row;
    }
    row[x] = 1;
    for (int s = plan->pass_count ? pass->resample.matrix_count - 1 : -1; s >= 0; s--) {
        const struct resample_matrix *matrix = &pass->resample.matrices[s];
        double *earlier = calloc((size_t)matrix->in_size, sizeof *earlier);
        for (int o = 0; o < matrix->out_size; o++)
            for (int t = 0; row[o] != 0 && t < matrix->taps; t++)
                earlier[(matrix->first[o] + t) % matrix->in_size] +=
                    row[o] * matrix->weights[(size_t)o * matrix->taps + t];
        free(row);
        row = earlier;
    }
    return row;
}

/* In levels at 16 bits, whatever the `depth`. */
static double worst_error(int size, int depth, double sigma, enum border border, bool linear)
{
    struct plan *plan =
        plan_of_steps((struct shape){size, 1, 1, depth},
                      "{\"op\": \"blur\", \"sigma\": [%.17g, 0], \"border\": \"%s\", "
                      "\"linear\": %d}",
                      sigma, borders[border], linear);
    double worst = 0;
    for (int sample = 0; sample < MIN(size, 12); sample++) {
        const int near_edge = random_between(0, (int)MIN(size - 1, sample * sigma / 2));
        const int x = sample % 2 ? size - 1 - near_edge : near_edge;
        double *want = true_row(x, size, sigma, border), *got = planned_row(x, size, plan);
        double above = 0, below = 0;
        for (int i = 0; i < size; i++)
            *(got[i] > want[i] ? &above : &below) += fabs(got[i] - want[i]);
        worst = MAX(worst, MAX(above, below));
        /* A flat image stays flat. Weights for 8-bit samples have only 16 bits. */
        if (border != BORDER_ZERO)
            assert_true(fabs(above - below) * 65535 < (depth == 8 ? 1.25 : 0.25));
        free(want);
        free(got);
    }
    plan_destroy(plan);
    return worst * 65535;
}

static void assert_accurate(int size, double sigma)
{
    /* Two axes add their errors, and the sRGB curve multiplies them by up to 12.92. */
    static const double allowed[] = {64 / 2.0 / 2, 64 / 2.0 / 12.92};
    for (enum border border = BORDER_CLAMP; border <= BORDER_ZERO; border++) {
        for (int linear = 0; linear < 2; linear++) {
            const double error = worst_error(size, 16, sigma, border, linear);
            if (!(error < allowed[linear]))
                fail_msg("sigma %g on %d pixels, border %s, linear %d: off by %.2f levels", sigma,
                         size, borders[border], linear, error);
        }
    }
}

static void tiny_axes_are_accurate_at_any_sigma(void **state)
{
    (void)state;
    static const int sizes[] = {1, 2, 3, 5, 16, 17, 18, 33};
    static const double sigmas[] = {0.01, 0.3, 2, 5.99, 6, 17, 1000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t j = 0; j < COUNT_OF(sigmas); j++)
            assert_accurate(sizes[i], sigmas[j]);
}

static void random_axes_are_accurate(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        const double sigma = pow(1000, random_fraction());
        /* A whole sigma is the worst case: there the nodes are farthest apart. */
        assert_accurate((int)pow(5000, random_fraction()), round % 2 ? sigma : floor(sigma));
    }
}

/* Two axes and the rounding of the result then stay within one level. */
static void an_axis_stays_within_a_quarter_of_a_level_at_8_bits(void **state)
{
    (void)state;
    for (int step = 1; step < 1000; step++) {
        const double sigma = step <= 700 ? step / 100.0 : 1.5 * (step - 696);
        const int size = (int)pow(2000, random_fraction());
        const enum border border = (enum border)(step % COUNT_OF(borders));
        const double error = worst_error(size, 8, sigma, border, false) / 257;
        if (!(error < 0.25))
            fail_msg("sigma %g on %d pixels, border %s: off by %.2f levels", sigma, size,
                     borders[border], error);
    }
}

static void cost_is_flat_in_sigma(void **state)
{
    (void)state;
    const struct shape shape = {3840, 2160, 3, 8};
    struct plan *narrow = plan_of_steps(shape, JSON({"op" : "blur", "sigma" : 2}));
    for (int sigma = 8; sigma <= 1000; sigma *= 5) {
        for (size_t b = 0; b < COUNT_OF(borders); b++) {
            struct plan *plan = plan_of_steps(
                shape, "{\"op\": \"blur\", \"sigma\": %d, \"border\": \"%s\"}", sigma, borders[b]);
            assert_true(plan_cost(plan, BACKEND_CPU) < plan_cost(narrow, BACKEND_CPU));
            assert_true(plan->table_bytes < MIB / 2);
            plan_destroy(plan);
        }
    }
    plan_destroy(narrow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_axes_are_accurate_at_any_sigma),
        cmocka_unit_test(random_axes_are_accurate),
        cmocka_unit_test(an_axis_stays_within_a_quarter_of_a_level_at_8_bits),
        cmocka_unit_test(cost_is_flat_in_sigma),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
