/* Medians, morphology, the bilateral filter, edges, pixelation, regions and the copying passes. */
#include <string.h>

#include "core/memory.h"
#include "cpu/cpu.h"
#include "tests/unit/plans.h"
#include "tests/unit/rank_reference.h"
#include "tests/unit/rank_specs.h"

static void check_definition(const char *json, struct shape source, int orientation)
{
    struct plan *plan = plan_from_json(json, source, orientation);
    struct image image = random_image(source);
    struct image want = result_by_definition(plan, &image);
    struct image got = result_on_cpu(plan, &image, SIMD_NONE, NULL);
    assert_images_match(&got, &want, 0, json);
    image_free(&got);
    image_free(&want);
    image_free(&image);
    plan_destroy(plan);
}

static void as_defined(void **state)
{
    check_rank_cases(state, check_definition);
}

static void same_at_every_level(void **state)
{
    check_rank_cases(state, assert_simd_matches_plain_c);
}

/* The random comparisons with the definitions are small, and seldom cross a tile. */
static void tiles_meet_without_seams(void **state)
{
    (void)state;
    static const char *const specs[] = {
        "{\"steps\":[{\"op\":\"blur\",\"type\":\"median\",\"radius\":2}]}",
        "{\"steps\":[{\"op\":\"blur\",\"type\":\"median\",\"radius\":4}]}",
        "{\"steps\":[{\"op\":\"blur\",\"type\":\"median\",\"radius\":5}]}",
        "{\"steps\":[{\"op\":\"blur\",\"type\":\"bilateral\",\"sigma\":0.5}]}",
        "{\"steps\":[{\"op\":\"erode\",\"radius\":2}]}",
        "{\"steps\":[{\"op\":\"dilate\",\"radius\":2,\"shape\":\"disk\"}]}",
        "{\"steps\":[{\"op\":\"edges\"}]}",
        "{\"steps\":[{\"op\":\"pixelate\",\"block\":3}]}",
    };
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        for (int depth = 8; depth <= 16; depth += 8) {
            check_definition(specs[i], (struct shape){800, 7, 3, depth}, 1);
            check_definition(specs[i], (struct shape){7, 300, 3, depth}, 1);
        }
    }
}

/* Each image is one tile, so only checks within the tile can notice. */
static void slow_filters_stop_within_a_tile(void **state)
{
    (void)state;
    static const char *const specs[] = {
        "{\"steps\":[{\"op\":\"blur\",\"type\":\"median\",\"radius\":31}]}",
        "{\"steps\":[{\"op\":\"blur\",\"type\":\"bilateral\",\"sigma\":10}]}",
        "{\"steps\":[{\"op\":\"erode\",\"radius\":63,\"shape\":\"disk\"}]}",
    };
    for (size_t i = 0; i < 2 * COUNT_OF(specs); i++) {
        const struct shape shape = {32, 32, 1, i % 2 ? 16 : 8};
        struct plan *plan = plan_from_json(specs[i / 2], shape, 1);
        struct cpu_buffers buffers = {0};
        struct image image;
        struct error error;
        assert_true(cpu_input(&buffers, plan, 0, &image, &error));
        memset(image.pixels, 0, shape_bytes(shape));
        struct test_work work;
        test_work_init(&work, 1, 8);
        assert_false(cpu_run(plan, &buffers, simd_best(), &work.work, &error));
        assert_int_equal(error.code, ERROR_STOPPED);
        cpu_buffers_free(&buffers);
        plan_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(as_defined, small_median_case, 60, 40),
        RANK_TEST(as_defined, large_median_case, 40, 24),
        RANK_TEST(as_defined, shaped_morphology_case, 60, 24),
        RANK_TEST(as_defined, drawn_morphology_case, 80, 32),
        RANK_TEST(as_defined, bilateral_case, 30, 24),
        RANK_TEST(as_defined, edges_case, 40, 60),
        RANK_TEST(as_defined, pixelate_case, 60, 32),
        RANK_TEST(as_defined, regions_case, 40, 48),
        RANK_TEST(as_defined, orientation_case, 10, 100),
        RANK_TEST(as_defined, output_case, 60, 60),
        RANK_TEST(as_defined, pipeline_case, 20, 24),
        RANK_TEST(same_at_every_level, small_median_case, 30, 200),
        RANK_TEST(same_at_every_level, large_median_case, 16, 120),
        RANK_TEST(same_at_every_level, shaped_morphology_case, 30, 200),
        RANK_TEST(same_at_every_level, drawn_morphology_case, 30, 200),
        RANK_TEST(same_at_every_level, bilateral_case, 16, 70),
        RANK_TEST(same_at_every_level, edges_case, 30, 200),
        RANK_TEST(same_at_every_level, pixelate_case, 40, 200),
        RANK_TEST(same_at_every_level, regions_case, 30, 200),
        RANK_TEST(same_at_every_level, orientation_case, 3, 300),
        RANK_TEST(same_at_every_level, output_case, 40, 200),
        RANK_TEST(same_at_every_level, pipeline_case, 20, 150),
        cmocka_unit_test(tiles_meet_without_seams),
        cmocka_unit_test(slow_filters_stop_within_a_tile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
