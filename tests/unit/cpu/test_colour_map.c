/* The colour map's vector code. tests/http/test_formats_colour.py checks the colours themselves. */
#include "tests/unit/colour_plans.h"
#include "tests/unit/filter/planner/plan_rules.h"

static void same_at_every_level(void **state)
{
    (void)state;
    for (int i = 0; i < 48; i++) {
        /* Every layout, with some rows longer than a tile. */
        const struct shape shape = {random_between(1, i < 32 ? 100 : 2500), random_between(1, 40),
                                    i % 4 + 1, i & 4 ? 16 : 8};
        struct plan *plan = random_colour_plan(shape);
        assert_null(plan_broken_rule(plan));
        assert_simd_runs_as_plain_c(plan, "a colour map");
        plan_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(same_at_every_level)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
