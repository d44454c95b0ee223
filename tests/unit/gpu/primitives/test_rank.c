/* Medians, morphology, the bilateral filter, edges, pixelation, regions and the copying passes. */
#include "tests/unit/gpu/device.h"
#include "tests/unit/rank_specs.h"

static void check_device(const char *json, struct shape source, int orientation)
{
    assert_gpu_matches_plain_c(json, source, orientation);
}

static void same_as_plain_c(void **state)
{
    require_gpu();
    check_rank_cases(state, check_device);
}

/* The longest rows of the widest pixels make the fewest rows fill the scratch. */
static void a_rectangle_takes_a_huge_image_in_bands(void **state)
{
    (void)state;
    require_full_size();
    check_device("{\"steps\":[{\"op\":\"erode\",\"radius\":3}]}",
                 (struct shape){IMAGE_MAX_SIDE, 70, 4, 16}, 1);
}

/* An argument chooses tests by name, with wildcards: a sanitizer is too slow for all. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(same_as_plain_c, small_median_case, SIZED(50, 25), SIZED(200, 80)),
        RANK_TEST(same_as_plain_c, large_median_case, SIZED(40, 14), SIZED(90, 32)),
        RANK_TEST(same_as_plain_c, shaped_morphology_case, SIZED(70, 30), SIZED(200, 48)),
        RANK_TEST(same_as_plain_c, drawn_morphology_case, SIZED(70, 12), SIZED(150, 40)),
        RANK_TEST(same_as_plain_c, bilateral_case, 24, SIZED(60, 32)),
        RANK_TEST(same_as_plain_c, edges_case, 40, 200),
        RANK_TEST(same_as_plain_c, pixelate_case, 50, 200),
        RANK_TEST(same_as_plain_c, regions_case, 30, 200),
        RANK_TEST(same_as_plain_c, orientation_case, 6, 150),
        RANK_TEST(same_as_plain_c, output_case, 60, 150),
        RANK_TEST(same_as_plain_c, pipeline_case, SIZED(20, 10), SIZED(150, 60)),
        cmocka_unit_test(a_rectangle_takes_a_huge_image_in_bands),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
