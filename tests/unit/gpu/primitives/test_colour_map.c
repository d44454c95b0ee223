/* The colour map's kernel. */
#include "tests/unit/colour_plans.h"
#include "tests/unit/gpu/device.h"

static void same_as_plain_c(void **state)
{
    (void)state;
    require_gpu();
    for (int i = 0; i < 48; i++) {
        /* Every layout, with some rows longer than a thread block. */
        const struct shape shape = {random_between(1, i < 32 ? 100 : 2500), random_between(1, 40),
                                    i % 4 + 1, i & 4 ? 16 : 8};
        struct plan *plan = random_colour_plan(shape);
        assert_gpu_runs_as_plain_c(plan, "a colour map");
        plan_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(same_as_plain_c)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
