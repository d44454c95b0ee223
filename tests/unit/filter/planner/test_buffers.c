/* Plans of several pictures: which buffers they get, and what the CPU makes of them. */
#include <string.h>

#include "cpu/cpu.h"
#include "tests/unit/branching_plan.h"
#include "tests/unit/filter/planner/plan_rules.h"
#include "tests/unit/plans.h"

static void load(struct cpu_buffers *buffers, const struct branching_plan *branching, int index)
{
    struct image input;
    struct error error;
    assert_true(cpu_input(buffers, branching->plan, index, &input, &error));
    memcpy(input.pixels, branching->inputs[index].pixels, shape_bytes(input.shape));
}

static void a_read_only_input_serves_for_several_runs(void **state)
{
    (void)state;
    struct branching_plan branching = branching_plan_create();
    assert_null(plan_broken_rule(branching.plan));
    struct cpu_buffers buffers = {0};
    load(&buffers, &branching, BRANCHING_READ_ONLY);
    for (enum simd_level simd = SIMD_NONE; simd <= simd_best(); simd++) {
        for (int round = 0; round < 2; round++) {
            struct error error;
            load(&buffers, &branching, BRANCHING_DONATED);
            assert_true(cpu_run(branching.plan, &buffers, simd, NULL, &error));
            for (int i = 0; i < BRANCHING_RESULTS; i++) {
                const struct image result = cpu_result(&buffers, branching.plan, i);
                assert_images_match(&result, &branching.expected[i], 0, "a result");
            }
        }
    }
    cpu_buffers_free(&buffers);
    branching_plan_destroy(&branching);
}

/* At the last mix, the live pictures are its three and the two earlier results. */
static void there_are_no_more_buffers_than_live_pictures(void **state)
{
    (void)state;
    struct branching_plan branching = branching_plan_create();
    assert_int_equal(branching.plan->buffer_count, 5);
    branching_plan_destroy(&branching);

    struct plan *chain = plan_from_json("{\"steps\":[{\"op\":\"edges\"},{\"op\":\"edges\"},"
                                        "{\"op\":\"edges\"},{\"op\":\"edges\"}]}",
                                        (struct shape){40, 30, 3, 8}, 1);
    assert_int_equal(chain->pass_count, 4);
    assert_int_equal(chain->buffer_count, 2);
    plan_destroy(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_only_input_serves_for_several_runs),
        cmocka_unit_test(there_are_no_more_buffers_than_live_pictures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
