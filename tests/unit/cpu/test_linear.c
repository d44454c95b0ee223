/* The primitives that sum pixels, one pass at a time. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "cpu/primitives/folded.h"
#include "cpu/primitives/primitive.h"
#include "tests/unit/cpu/linear_contract.h"
#include "tests/unit/cpu/linear_reference.h"
#include "tests/unit/linear_specs.h"
#include "tests/unit/plans.h"

enum { UNTOUCHED = 0x5a };

static const struct cpu_primitive *primitive_of(const struct pass *pass)
{
    static const struct cpu_primitive *const primitives[PRIMITIVE_COUNT] = {
        [PRIMITIVE_SEPARABLE] = &cpu_separable,
        [PRIMITIVE_DENSE] = &cpu_dense,
        [PRIMITIVE_WHOLE_DENSE] = &cpu_whole_dense,
        [PRIMITIVE_SPARSE] = &cpu_sparse,
        [PRIMITIVE_BOX] = &cpu_box,
        [PRIMITIVE_RESAMPLE] = &cpu_resample,
    };
    return primitives[pass->primitive];
}

static struct image untouched_image(struct shape shape)
{
    struct image image;
    struct error error;
    assert_true(image_alloc(&image, shape, &error));
    memset(image.pixels, UNTOUCHED, shape_bytes(shape));
    return image;
}

/* The scratch starts as NaNs, which spoil any sum that reads one, even with a weight of zero. */
static bool run_window(const struct pass *pass, const struct image *source, struct image *target,
                       struct rect window, enum simd_level simd, struct work *work)
{
    *target = untouched_image(pass->target);
    const size_t bytes = primitive_of(pass)->scratch_bytes(pass, work_threads(work));
    const struct cpu_pass call = {
        .pass = pass,
        .source = *source,
        .target = *target,
        .simd = simd,
        .work = work,
        .threads = work_threads(work),
        .scratch = memory_alloc(bytes),
    };
    assert_non_null(call.scratch);
    memset(call.scratch, 0xff, bytes);
    const bool finished = primitive_of(pass)->run(&call, window);
    memory_free(call.scratch);
    return finished;
}

static void assert_untouched_outside(const struct image *target, struct rect window)
{
    const size_t pixel = (size_t)shape_pixel_bytes(target->shape);
    for (size_t i = 0; i < shape_bytes(target->shape); i++) {
        const int x = (int)(i % target->stride / pixel), y = (int)(i / target->stride);
        if (x < window.x || x >= window.x + window.width || y < window.y ||
            y >= window.y + window.height)
            assert_int_equal(target->pixels[i], UNTOUCHED);
    }
}

static struct rect random_window(struct shape shape)
{
    struct rect window = shape_rect(shape);
    if (random_between(0, 2) == 0) {
        window.x = random_between(0, shape.width - 1);
        window.y = random_between(0, shape.height - 1);
        window.width = random_between(1, shape.width - window.x);
        window.height = random_between(1, shape.height - window.y);
    }
    return window;
}

static void check_window(const struct pass *pass, struct rect window, const char *json)
{
    struct image source = random_image(pass->source), want = untouched_image(pass->target), got;
    run_by_contract(pass, &source, &want, window);
    assert_matches_doubles(pass, &source, &want, window, json);
    /* Drawn once, so that later cases are the same whatever levels the processor has. */
    const unsigned turn = (unsigned)random_between(0, 3);
    for (enum simd_level simd = SIMD_NONE; simd <= simd_best(); simd++) {
        struct test_work work;
        test_work_init(&work, 1 + (turn + simd) % 4, LONG_MAX);
        assert_true(run_window(pass, &source, &got, window, simd, &work.work));
        assert_images_match(&got, &want, 0, json);
        assert_untouched_outside(&got, window);
        image_free(&got);
    }
    image_free(&want);
    image_free(&source);
}

/* Returns how many of the plan's passes were `primitive`. */
static int check_spec(const char *json, struct shape source, enum primitive primitive)
{
    struct plan *plan = plan_from_json(json, source, 1);
    int found = 0;
    for (const struct pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        if (primitive_of(pass))
            check_window(pass, random_window(pass->target), json);
        found += pass->primitive == primitive;
    }
    plan_destroy(plan);
    return found;
}

/* The planner may choose another primitive, so this goes on until enough cases have had this one.
 */
static void check_random(linear_case_maker *make, int max_side, int count, enum primitive primitive)
{
    for (int i = 0, found = 0; i < count || found <= count / 3; i++) {
        assert_in_range(i, 0, 10 * count);
        const struct linear_case drawn = make(max_side);
        found += check_spec(drawn.json, drawn.source, primitive);
        free(drawn.json);
    }
}

static void test_random_separable(void **state)
{
    (void)state;
    check_random(random_separable_case, 6, 100, PRIMITIVE_SEPARABLE);
    check_random(random_separable_case, 90, 100, PRIMITIVE_SEPARABLE);
    check_random(random_long_separable_case, 60, 20, PRIMITIVE_SEPARABLE);
}

static void test_random_dense(void **state)
{
    (void)state;
    check_random(random_dense_case, 6, 100, PRIMITIVE_DENSE);
    check_random(random_dense_case, 70, 80, PRIMITIVE_DENSE);
    check_random(random_long_dense_case, 40, 20, PRIMITIVE_DENSE);
    check_random(random_huge_dense_case, 12, 16, PRIMITIVE_DENSE);
}

static void test_random_whole_dense(void **state)
{
    (void)state;
    check_random(random_whole_dense_case, 6, 40, PRIMITIVE_WHOLE_DENSE);
    check_random(random_whole_dense_case, 70, 40, PRIMITIVE_WHOLE_DENSE);
}

/* Pixels hide small errors in large sums, so here the sums are the pixels. The image repeats along
 * x, and the kernel's right half is minus its left, but for a last weight of 1. All else cancels.
 */
static void test_whole_dense_sums_are_exact(void **state)
{
    (void)state;
    enum { PERIOD = 255, WIDTH = 2 * PERIOD + 1, HEIGHT = 511, GREATEST = 8000 };
    const struct shape shape = {PERIOD, 600, 1, 16};
    int32_t(*weights)[WIDTH] = calloc(HEIGHT, sizeof *weights);
    assert_non_null(weights);
    for (int j = 0; j < HEIGHT; j++) {
        for (int i = 0; i < PERIOD; i++) {
            weights[j][i] = random_between(0, GREATEST);
            weights[j][i + PERIOD] = -weights[j][i];
        }
    }
    weights[0][WIDTH - 1] = 1;
    const struct pass pass = {
        .primitive = PRIMITIVE_WHOLE_DENSE,
        .source = shape,
        .target = shape,
        .footprint = {.width = WIDTH, .height = HEIGHT, .border = BORDER_WRAP},
        .whole_dense = {.weights = weights[0], .scale = 1},
    };
    struct image source = random_image(shape), got;
    assert_true(run_window(&pass, &source, &got, shape_rect(shape), simd_best(), NULL));
    assert_images_match(&got, &source, 0, "a kernel that cancels");
    image_free(&got);
    image_free(&source);
    free(weights);
}

static void test_random_sparse(void **state)
{
    (void)state;
    check_random(random_sparse_case, 6, 50, PRIMITIVE_SPARSE);
    check_random(random_sparse_case, 70, 50, PRIMITIVE_SPARSE);
}

static void test_largest_kernels(void **state)
{
    (void)state;
    for (int i = 0; i < 10; i++) {
        const struct linear_case drawn = random_largest_kernel_case(4);
        check_spec(drawn.json, drawn.source, PRIMITIVE_DENSE);
        free(drawn.json);
    }
}

static void test_random_box(void **state)
{
    (void)state;
    check_random(random_box_case, 6, 150, PRIMITIVE_BOX);
    check_random(random_box_case, 60, 80, PRIMITIVE_BOX);
}

static void test_random_wide_gaussian(void **state)
{
    (void)state;
    check_random(random_wide_gaussian_case, 6, 50, PRIMITIVE_RESAMPLE);
    check_random(random_wide_gaussian_case, 200, 60, PRIMITIVE_RESAMPLE);
}

static void test_random_resize(void **state)
{
    (void)state;
    check_random(random_resize_case, 12, 100, PRIMITIVE_RESAMPLE);
    check_random(random_resize_case, 200, 60, PRIMITIVE_RESAMPLE);
}

/* Shapes that cross tiles, outgrow the plane budget, or reach the limit of a side. */
static const struct {
    enum primitive primitive;
    struct shape source;
    const char *step;
} large_cases[] = {
    {PRIMITIVE_SEPARABLE, {1500, 60, 3, 8}, "\"op\":\"blur\",\"sigma\":1"},
    {PRIMITIVE_SEPARABLE, {65535, 1, 1, 8}, "\"op\":\"blur\",\"sigma\":1,\"border\":\"wrap\""},
    {PRIMITIVE_SEPARABLE, {1, 65535, 2, 16}, "\"op\":\"blur\",\"sigma\":0.5"},
    {PRIMITIVE_DENSE, {900, 70, 4, 8}, "\"op\":\"convolve\",\"kernel\":[[1,2],[-3,9]]"},
    {PRIMITIVE_SPARSE, {900, 9, 3, 8}, "\"op\":\"blur\",\"type\":\"disk\",\"radius\":9"},
    {PRIMITIVE_SPARSE, {5, 300, 4, 16}, "\"op\":\"blur\",\"type\":\"disk\",\"radius\":16"},
    {PRIMITIVE_SPARSE,
     {900, 9, 4, 8},
     "\"op\":\"blur\",\"type\":\"motion\",\"length\":40,\"angle\":50"},
    {PRIMITIVE_BOX, {9000, 4, 3, 8}, "\"op\":\"blur\",\"radius\":[40,1],\"border\":\"wrap\""},
    {PRIMITIVE_BOX, {9000, 4, 4, 8}, "\"op\":\"blur\",\"radius\":[40,1],\"border\":\"mirror\""},
    {PRIMITIVE_BOX, {2, 2500, 4, 16}, "\"op\":\"blur\",\"radius\":1000,\"linear\":true"},
    {PRIMITIVE_RESAMPLE, {700, 600, 4, 8}, "\"op\":\"blur\",\"sigma\":8,\"border\":\"wrap\""},
    {PRIMITIVE_RESAMPLE, {600, 500, 3, 8}, "\"op\":\"blur\",\"sigma\":[9,0.6],\"border\":\"wrap\""},
    {PRIMITIVE_RESAMPLE, {40, 3000, 3, 16}, "\"op\":\"blur\",\"sigma\":150,\"border\":\"wrap\""},
    {PRIMITIVE_RESAMPLE, {65535, 2, 4, 8}, "\"op\":\"blur\",\"sigma\":1000"},
    {PRIMITIVE_RESAMPLE, {1, 65535, 1, 8}, "\"op\":\"blur\",\"sigma\":200"},
    {PRIMITIVE_RESAMPLE, {500, 400, 4, 8}, "\"op\":\"resize\",\"width\":470"},
    {PRIMITIVE_RESAMPLE, {1030, 170, 3, 8}, "\"op\":\"resize\",\"width\":301"},
    {PRIMITIVE_RESAMPLE, {400, 460, 1, 8}, "\"op\":\"resize\",\"width\":19"},
    {PRIMITIVE_RESAMPLE, {65535, 3, 3, 16}, "\"op\":\"resize\",\"width\":2"},
    {PRIMITIVE_RESAMPLE, {3, 65535, 2, 8}, "\"op\":\"resize\",\"height\":1"},
    {PRIMITIVE_RESAMPLE, {5, 9000, 3, 8}, "\"op\":\"resize\",\"height\":150,\"fit\":\"stretch\""},
    {PRIMITIVE_RESAMPLE, {9000, 5, 1, 8}, "\"op\":\"resize\",\"width\":300,\"fit\":\"stretch\""},
    {PRIMITIVE_RESAMPLE, {2, 3, 3, 8}, "\"op\":\"resize\",\"width\":65535,\"fit\":\"stretch\""},
};

static struct plan *plan_of_step(const char *step, struct shape source)
{
    char json[200];
    snprintf(json, sizeof json, "{\"steps\":[{%s}]}", step);
    return plan_from_json(json, source, 1);
}

static void test_large_shapes(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(large_cases); i++) {
        struct plan *plan = plan_of_step(large_cases[i].step, large_cases[i].source);
        assert_int_equal(plan->passes->primitive, large_cases[i].primitive);
        check_window(plan->passes, shape_rect(plan->results[0].shape), large_cases[i].step);
        plan_destroy(plan);
    }
}

/* Several tiles each way, with a short last one. */
static void test_whole_dense_across_tiles(void **state)
{
    (void)state;
    char *json;
    size_t size;
    FILE *text = open_memstream(&json, &size);
    fputs("{\"steps\":[{\"op\":\"convolve\",\"width\":25,\"kernel\":[1", text);
    for (int k = 1; k < 25 * 16; k++)
        fprintf(text, ",%d", random_between(1, 9));
    fputs("]}]}", text);
    fclose(text);
    assert_int_equal(check_spec(json, (struct shape){530, 7, 3, 8}, PRIMITIVE_WHOLE_DENSE), 1);
    assert_int_equal(check_spec(json, (struct shape){9, 1001, 4, 8}, PRIMITIVE_WHOLE_DENSE), 1);
    free(json);
}

static void check_folding(const char *step, struct shape source, bool folds)
{
    struct plan *plan = plan_of_step(step, source);
    assert_int_equal(plan->passes->primitive, PRIMITIVE_SEPARABLE);
    if (simd_best() >= SIMD_AVX2)
        assert_int_equal(fold_kernel(plan->passes, simd_best()).sum_along != NULL, folds);
    check_window(plan->passes, shape_rect(plan->results[0].shape), step);
    plan_destroy(plan);
}

static void test_only_exact_kernels_fold(void **state)
{
    (void)state;
    char step[100];
    for (int quarters = 1; quarters < 18; quarters++) {
        snprintf(step, sizeof step, "\"op\":\"blur\",\"sigma\":%g", quarters / 4.0);
        check_folding(step, (struct shape){random_between(2, 400), 6, 1 + quarters % 2 * 2, 8},
                      true);
        check_folding(step, (struct shape){40, 6, 3, 16}, false);
    }
    static const struct {
        const char *row;
        bool folds;
    } kernels[] = {{"-1,2,-2,2,-1", true}, {"1,2,5", false}, {"1,1,1", false}, {"1,3,3,1", false}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        snprintf(step, sizeof step, "\"op\":\"convolve\",\"kernel\":[[%s]]", kernels[i].row);
        check_folding(step, (struct shape){100, 6, 3, 8}, kernels[i].folds);
    }
}

static const char *const typical_steps[] = {
    "\"op\":\"blur\",\"sigma\":4",
    "\"op\":\"blur\",\"type\":\"disk\",\"radius\":63",
    "\"op\":\"blur\",\"radius\":1000",
    "\"op\":\"blur\",\"sigma\":8",
    "\"op\":\"blur\",\"sigma\":1000",
    "\"op\":\"blur\",\"sigma\":[1000,1],\"border\":\"wrap\"",
    "\"op\":\"resize\",\"width\":1",
    "\"op\":\"resize\",\"width\":1700,\"height\":1700,\"fit\":\"stretch\"",
};

static void test_scratch_stays_under_the_image(void **state)
{
    (void)state;
    static const struct shape shapes[] = {
        {1920, 1080, 3, 8}, {65535, 1800, 1, 8}, {1800, 65535, 4, 16}};
    for (size_t s = 0; s < COUNT_OF(shapes); s++) {
        for (size_t i = 0; i < COUNT_OF(typical_steps); i++) {
            struct plan *plan = plan_of_step(typical_steps[i], shapes[s]);
            const size_t image = MAX(shape_bytes(shapes[s]), shape_bytes(plan->results[0].shape));
            assert_in_range(primitive_of(plan->passes)->scratch_bytes(plan->passes, 1), 1,
                            image * 6 / 10);
            plan_destroy(plan);
        }
    }
}

/* The image is one tile across, so the stop has to be noticed inside a tile. */
static void test_stops_part_way(void **state)
{
    (void)state;
    struct image source = random_image((struct shape){48, 20000, 4, 8}), target;
    for (size_t i = 0; i < COUNT_OF(typical_steps); i++) {
        struct plan *plan = plan_of_step(typical_steps[i], source.shape);
        struct test_work work;
        test_work_init(&work, 1, 1);
        assert_false(run_window(plan->passes, &source, &target, shape_rect(plan->results[0].shape),
                                simd_best(), &work.work));
        assert_untouched_outside(&target, (struct rect){0, 0, plan->results[0].shape.width,
                                                        plan->results[0].shape.height / 2});
        image_free(&target);
        plan_destroy(plan);
    }
    image_free(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_separable),
        cmocka_unit_test(test_random_dense),
        cmocka_unit_test(test_random_whole_dense),
        cmocka_unit_test(test_whole_dense_sums_are_exact),
        cmocka_unit_test(test_random_sparse),
        cmocka_unit_test(test_largest_kernels),
        cmocka_unit_test(test_random_box),
        cmocka_unit_test(test_random_wide_gaussian),
        cmocka_unit_test(test_random_resize),
        cmocka_unit_test(test_large_shapes),
        cmocka_unit_test(test_whole_dense_across_tiles),
        cmocka_unit_test(test_only_exact_kernels_fold),
        cmocka_unit_test(test_scratch_stays_under_the_image),
        cmocka_unit_test(test_stops_part_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
