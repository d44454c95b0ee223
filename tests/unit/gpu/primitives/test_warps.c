/* The kernels that rotate, zoom and spin. */
#include "tests/unit/gpu/device.h"
#include "tests/unit/warp_specs.h"

static void same_as_plain_c(void **state)
{
    (void)state;
    require_gpu();
    for_each_warp_plan(SIZED(200, 50), SIZED(150, 70), assert_gpu_runs_as_plain_c);
    for_each_warp_plan(SIZED(30, 3), SIZED(900, 200), assert_gpu_runs_as_plain_c);
}

static void a_large_picture_goes_in_batches(void **state)
{
    (void)state;
    require_full_size();
    const struct shape shape = {3000, 2200, 3, 8};
    assert_gpu_matches_plain_c("{\"steps\":[{\"op\":\"blur\",\"type\":\"zoom\",\"amount\":0.4}]}",
                               shape, 1);
    assert_gpu_matches_plain_c("{\"steps\":[{\"op\":\"blur\",\"type\":\"spin\",\"angle\":50}]}",
                               shape, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(same_as_plain_c),
        cmocka_unit_test(a_large_picture_goes_in_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
