/* The mix on the CPU, and the blurs that vary by its coverage. tests/http/test_jobs.py holds its
 * results to their definitions. */
#include <stdlib.h>

#include "tests/unit/filter/planner/plan_rules.h"
#include "tests/unit/mix_specs.h"

static void same_at_every_level(void **state)
{
    (void)state;
    for_each_mix_plan(60, 200, assert_simd_runs_as_plain_c);
    for_each_varying_plan(40, 300, assert_simd_runs_as_plain_c);
}

/* Runs the plan again with every pass computed whole, and every region listed in one cell. */
static void assert_needs_no_short_cut(const struct plan *plan, const char *json)
{
    enum { MOST_PASSES = 100, MOST_REGIONS = 400 };
    const char *broken = plan_broken_rule(plan);
    if (broken)
        fail_msg("%.300s breaks %s", json, broken);
    assert_in_range(plan->pass_count, 0, MOST_PASSES);
    struct pass passes[MOST_PASSES];
    struct rect wholes[MOST_PASSES];
    uint32_t starts[MOST_PASSES][2];
    uint16_t listed[MOST_REGIONS];
    for (int i = 0; i < MOST_REGIONS; i++)
        listed[i] = (uint16_t)i;
    for (int i = 0; i < plan->pass_count; i++) {
        passes[i] = plan->passes[i];
        wholes[i] = shape_rect(passes[i].target);
        passes[i].windows = &wholes[i];
        passes[i].window_count = 1;
        if (passes[i].primitive != PRIMITIVE_MIX)
            continue;
        struct coverage *coverage = &passes[i].mix.coverage;
        starts[i][0] = 0;
        starts[i][1] = (uint32_t)coverage->region_count;
        coverage->cell_starts = starts[i];
        coverage->cell_regions = listed;
        coverage->cell_shift = 16;
    }
    struct plan plain = *plan;
    plain.passes = passes;
    struct image image = random_image(plan->inputs[0].shape);
    struct image got = result_on_cpu(plan, &image, simd_best(), NULL);
    struct image want = result_on_cpu(&plain, &image, simd_best(), NULL);
    assert_images_match(&got, &want, 0, json);
    image_free(&image);
    image_free(&got);
    image_free(&want);
}

static void windows_and_cells_change_no_pixel(void **state)
{
    (void)state;
    for_each_mix_plan(200, 600, assert_needs_no_short_cut);
    for_each_varying_plan(100, 400, assert_needs_no_short_cut);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(same_at_every_level),
        cmocka_unit_test(windows_and_cells_change_no_pixel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
