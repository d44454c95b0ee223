/* The mix's kernel. */
#include "tests/unit/gpu/device.h"
#include "tests/unit/mix_specs.h"

static void same_as_plain_c(void **state)
{
    (void)state;
    require_gpu();
    for_each_mix_plan(SIZED(160, 100), SIZED(100, 60), assert_gpu_runs_as_plain_c);
    for_each_mix_plan(SIZED(40, 6), SIZED(500, 300), assert_gpu_runs_as_plain_c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(same_as_plain_c)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
