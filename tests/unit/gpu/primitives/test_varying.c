/* The kernels of the blurs that vary. */
#include "tests/unit/gpu/device.h"
#include "tests/unit/mix_specs.h"

static void same_as_plain_c(void **state)
{
    (void)state;
    require_gpu();
    for_each_varying_plan(SIZED(160, 40), SIZED(100, 50), assert_gpu_runs_as_plain_c);
    for_each_varying_plan(SIZED(40, 3), SIZED(500, 150), assert_gpu_runs_as_plain_c);
}

static void a_disk_crosses_slabs(void **state)
{
    (void)state;
    require_gpu();
    static const char json[] = "{\"steps\":[{\"op\":\"blur\",\"type\":\"disk\",\"radius\":3,"
                               "\"highlights\":2,\"vary\":true,\"mask\":\"matte\"}]}";
    static const struct shape shapes[] = {{1100, 5, 3, 8}, {5, 1100, 2, 16}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct plan *plan = plan_with_pictures(json, shapes[i], shapes[i], shapes[i]);
        assert_gpu_runs_as_plain_c(plan, json);
        plan_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(same_as_plain_c),
        cmocka_unit_test(a_disk_crosses_slabs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
