/* A pass that claims exact products must have them, and rounding must not bias its sums. */
#include "filter/plan/arithmetic.h"
#include "tests/unit/filter/requests.h"

static const struct shape GREY = {300, 200, 1, 8};

/* Returns the weights' total. */
static double assert_exact(const float *weights, int count)
{
    double total = 0;
    for (int i = 0; i < count; i++) {
        for (int sample = 0; sample < 256; sample++)
            assert_true(weights[i] * (float)sample == (double)weights[i] * sample);
        total += weights[i];
    }
    return total;
}

static struct plan *exact_plan(const char *step, enum primitive primitive)
{
    struct plan *plan = plan_of_steps(GREY, "{%s}", step);
    assert_int_equal(plan->passes->primitive, primitive);
    assert_true(plan->passes->exact_products);
    return plan;
}

static void means_of_whole_numbers_keep_a_total_of_one(void **state)
{
    (void)state;
    struct plan *plan =
        exact_plan("\"op\":\"convolve\",\"kernel\":[[1,2,0],[3,1,7]]", PRIMITIVE_DENSE);
    assert_true(assert_exact(plan->passes->dense.weights, 6) == 1);
    plan_destroy(plan);

    plan = exact_plan("\"op\":\"convolve\",\"kernel\":[[1,1,1,1,1,1]]", PRIMITIVE_SEPARABLE);
    assert_true(assert_exact(plan->passes->separable.x_weights, 6) == 1);
    plan_destroy(plan);

    plan = exact_plan("\"op\":\"convolve\",\"kernel\":[[1],[4],[5]]", PRIMITIVE_SEPARABLE);
    assert_true(copies_rows(plan->passes));
    assert_true(assert_exact(plan->passes->separable.y_weights, 3) == 1);
    plan_destroy(plan);
}

static void stacks_and_first_matrices_are_exact(void **state)
{
    (void)state;
    struct plan *plan = exact_plan("\"op\":\"blur\",\"type\":\"motion\",\"length\":60,\"angle\":30",
                                   PRIMITIVE_SPARSE);
    const struct pass *pass = plan->passes;
    double total = 0;
    for (int i = 0; i < pass->sparse.stack_count; i++)
        total += assert_exact(pass->sparse.stacks[i].weights, pass->sparse.stacks[i].count);
    assert_true(fabs(total - 1) < 0x1p-16);
    plan_destroy(plan);

    plan = exact_plan("\"op\":\"resize\",\"width\":70", PRIMITIVE_RESAMPLE);
    const struct resample_matrix *first = plan->passes->resample.matrices;
    for (ptrdiff_t o = 0; o < first->out_size; o++)
        assert_true(fabs(assert_exact(first->weights + o * first->taps, first->taps) - 1) <
                    0x1p-15);
    plan_destroy(plan);
}

static void longer_values_keep_their_weights(void **state)
{
    (void)state;
    static const struct {
        struct shape shape;
        bool linear;
    } cases[] = {{{9, 9, 1, 16}, false}, {{9, 9, 4, 8}, false}, {{9, 9, 3, 8}, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct plan *plan = plan_of_steps(
            cases[i].shape,
            "{\"op\":\"convolve\",\"kernel\":[[1,1,1]],\"alpha\":\"premultiply\",\"linear\":%d}",
            cases[i].linear);
        assert_false(plan->passes->exact_products);
        assert_true(plan->passes->separable.x_weights[0] == 1.0F / 3);
        plan_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(means_of_whole_numbers_keep_a_total_of_one),
        cmocka_unit_test(stacks_and_first_matrices_are_exact),
        cmocka_unit_test(longer_values_keep_their_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
