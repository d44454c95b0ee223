/* Which passes a spec becomes. The HTTP tests check the pixels that they give. */
#include <stdio.h>
#include <string.h>

#include "filter/ops/key.h"
#include "filter/plan/arithmetic.h"
#include "tests/unit/draws.h"
#include "tests/unit/filter/requests.h"

static const struct shape photo = {640, 480, 3, 8};

/* `want` names the passes in order. */
static void assert_passes(const char *json, struct shape source, const char *want)
{
    static const char *const names[PRIMITIVE_COUNT] = {[PRIMITIVE_GRADIENT] = "gradient",
                                                       [PRIMITIVE_DEPTH] = "depth",
                                                       [PRIMITIVE_FLATTEN] = "flatten"};
    struct error error;
    struct plan *plan = try_plan(SPEC_PROCESS, json, source, SIZE_MAX, &error);
    struct phrase got = {""};
    for (int i = 0; plan && i < plan->pass_count; i++)
        phrase_add_item(&got, names[plan->passes[i].primitive]);
    if (!plan || strcmp(got.text, want) != 0)
        fail_msg("%s gave %s, not %s", json, plan ? got.text : error.detail, want);
    plan_destroy(plan);
}

static void steps_that_change_nothing_have_no_pass(void **state)
{
    (void)state;
    static const char *const steps[] = {
        JSON({"op" : "blur", "sigma" : 0}),
        JSON({"op" : "blur", "sigma" : 1e-300}),
        JSON({"op" : "blur", "radius" : [ 0, 0 ]}),
        JSON({"op" : "blur", "type" : "disk", "radius" : 0}),
        JSON({"op" : "blur", "type" : "median", "radius" : 0}),
        JSON({"op" : "blur", "type" : "motion", "length" : 1, "angle" : 90}),
        JSON({"op" : "blur", "sigma" : 5, "regions" : []}),
        JSON({
            "op" : "blur",
            "sigma" : 0,
            "regions" : [ {"x" : 0, "y" : 0, "width" : 9, "height" : 9} ]
        }),
        JSON({"op" : "convolve", "kernel" : "identity"}),
        JSON({"op" : "sharpen", "amount" : 0}),
        JSON({"op" : "open", "radius" : 0}),
        JSON({"op" : "pixelate", "block" : 1}),
        JSON({"op" : "resize", "width" : 640}),
        JSON({"op" : "resize", "width" : 9000, "enlarge" : false}),
        JSON({"op" : "crop", "width" : 640, "height" : 480}),
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct plan *plan = plan_of_steps(photo, "%s", steps[i]);
        if (plan->pass_count)
            fail_msg("%s has a pass", steps[i]);
        plan_destroy(plan);
    }
}

static void depth_and_flattening_surround_the_steps(void **state)
{
    (void)state;
    const struct shape deep = {20, 10, 2, 16};
    assert_passes(JSON({"steps" : [ {"op" : "edges"} ], "depth" : 16}), photo, "depth, gradient");
    assert_passes(JSON({"steps" : [ {"op" : "edges"} ], "depth" : 8}), deep, "gradient, depth");
    assert_passes(JSON({"steps" : [ {"op" : "edges"} ], "format" : "jpg"}), deep,
                  "gradient, depth, flatten");
    assert_passes(JSON({"format" : "webp"}), deep, "depth");
    assert_passes(JSON({"format" : "jpeg"}), photo, "");
    assert_passes("", deep, "");
}

static void kernels_take_the_cheapest_primitive(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        enum primitive primitive;
        int width, height;
    } cases[] = {
        {"\"gaussian-5\"", PRIMITIVE_SEPARABLE, 5, 5},
        {"\"gaussian-3\"", PRIMITIVE_DENSE, 3, 3},
        {"[[1, 2, 3]]", PRIMITIVE_SEPARABLE, 3, 1},
        {"[[1], [-2]]", PRIMITIVE_SEPARABLE, 1, 2},
        {"[[0, 1, 0], [0, 2, 0], [0, 1, 0]]", PRIMITIVE_SEPARABLE, 1, 3},
        {"[[0, 0, 0, 0, 1]]", PRIMITIVE_SEPARABLE, 3, 1},
        {"[[1, -2, 3, 4], [2, -4, 6, 8], [-1, 2, -3, -4]]", PRIMITIVE_SEPARABLE, 4, 3},
        {"[[1, -2, 3, 4], [2, -4, 6, 8], [-1, 2, -3, -4.001]]", PRIMITIVE_DENSE, 4, 3},
        {"[[0, 0, 0, 0], [0, 1, 2, 0], [0, 3, 1, 1e-30]]", PRIMITIVE_DENSE, 2, 2},
        {"[[0, 0], [0, 0]]", PRIMITIVE_DENSE, 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct plan *plan =
            plan_of_steps(photo, "{\"op\": \"convolve\", \"kernel\": %s}", cases[i].kernel);
        const struct pass *pass = plan->passes;
        if (pass->primitive != cases[i].primitive || pass->footprint.width != cases[i].width ||
            pass->footprint.height != cases[i].height)
            fail_msg("%s became primitive %d of %dx%d", cases[i].kernel, pass->primitive,
                     pass->footprint.width, pass->footprint.height);
        plan_destroy(plan);
    }
}

static void resizing_gives_these_sizes(void **state)
{
    (void)state;
    static const struct {
        const char *keys;
        int width, height;
    } cases[] = {
        {JSON("width" : 2), 2, 2}, /* 1.5 rounds up. */
        {JSON("height" : 100), 133, 100},
        {JSON("width" : 100, "height" : 1000000000), 100, 75},
        {JSON("width" : 100, "height" : 100, "fit"
              : "cover"),
         100, 100},
        {JSON("width" : 900, "height" : 100, "fit"
              : "cover", "enlarge"
              : false),
         640, 100},
        {JSON("height" : 7, "fit"
              : "stretch"),
         640, 7},
        {JSON("width" : 900, "height" : 7, "fit"
              : "stretch", "enlarge"
              : false),
         640, 7},
        {JSON("width" : 1, "height" : 65535, "fit"
              : "cover"),
         1, 65535},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct plan *plan = plan_of_steps(photo, "{\"op\": \"resize\", %s}", cases[i].keys);
        assert_int_equal(plan->results[0].shape.width, cases[i].width);
        assert_int_equal(plan->results[0].shape.height, cases[i].height);
        plan_destroy(plan);
    }
}

static void a_resize_never_holds_more_than_its_source_or_result(void **state)
{
    (void)state;
    static const char *const fits[] = {"inside", "cover", "stretch"};
    for (int round = 0; round < 300; round++) {
        const struct shape source = {random_between(1, 2 << random_between(0, 10)),
                                     random_between(1, 2 << random_between(0, 10)), 1, 8};
        struct plan *plan = plan_of_steps(
            source, "{\"op\": \"resize\", \"width\": %d, \"height\": %d, \"fit\": \"%s\"}",
            random_between(1, 2 << random_between(0, 10)),
            random_between(1, 2 << random_between(0, 10)), fits[round % 3]);
        if (plan->pass_count && plan->passes->primitive == PRIMITIVE_RESAMPLE) {
            const struct resample_matrix *first = plan->passes->resample.matrices;
            assert_true(shape_pixels(source) / first->in_size * first->out_size <=
                        MAX(shape_pixels(source), shape_pixels(plan->results[0].shape)));
        }
        plan_destroy(plan);
    }
}

static void assert_too_large(const char *json, struct shape source, size_t max_pixels)
{
    struct error error;
    assert_null(try_plan(SPEC_PROCESS, json, source, max_pixels, &error));
    assert_int_equal(error.code, ERROR_IMAGE_TOO_LARGE);
}

static void results_and_tables_are_limited(void **state)
{
    (void)state;
    assert_too_large(JSON({"steps" : [ {"op" : "resize", "width" : 65536} ]}), photo, SIZE_MAX);
    assert_too_large(
        JSON({"steps" : [ {"op" : "resize", "width" : 641}, {"op" : "resize", "width" : 9} ]}),
        photo, shape_pixels(photo));
    assert_too_large(
        JSON({"steps" : [ {"op" : "convolve", "kernel" : [[ 1, 1 ]], "size" : "full"} ]}),
        (struct shape){65535, 1, 1, 8}, SIZE_MAX);

    const struct shape strip = {65535, 100, 1, 16};
    const char *step = JSON({"op" : "blur", "sigma" : [ 5.9, 50 ]});
    plan_destroy(plan_of_steps(strip, "%s, %s, %s", step, step, step));
    char json[512];
    snprintf(json, sizeof json, "{\"steps\": [%s, %s, %s, %s, %s, %s]}", step, step, step, step,
             step, step);
    assert_too_large(json, strip, SIZE_MAX);
}

#define TWO_FACES                                                                       \
    JSON("regions"                                                                      \
         : [                                                                            \
             {"x" : 100, "y" : 100, "width" : 50, "height" : 60},                       \
             {"x" : 3000, "y" : 2000, "width" : 40, "height" : 40, "shape" : "ellipse"} \
         ])

static void regions_cost_their_area(void **state)
{
    (void)state;
    const struct shape large = {4000, 3000, 3, 8};
    struct plan *whole = plan_of_steps(large, JSON({"op" : "blur", "sigma" : 20}));
    struct plan *faces = plan_of_steps(large, "{\"op\": \"blur\", \"sigma\": 20, " TWO_FACES "}");
    assert_true(plan_cost(faces, BACKEND_CPU) < plan_cost(whole, BACKEND_CPU) / 500);
    assert_int_equal(faces->passes[0].window_count, 2);
    assert_int_equal(faces->results[0].buffer, 0);
    assert_int_equal(faces->buffer_count, 2);
    plan_destroy(whole);
    plan_destroy(faces);
}

static bool computes(const struct pass *pass, int x, int y)
{
    for (int w = 0; w < pass->window_count; w++) {
        const struct rect common = rect_overlap(pass->windows[w], (struct rect){x, y, 1, 1});
        if (common.width > 0 && common.height > 0)
            return true;
    }
    return false;
}

/* The corners of a footprint are its farthest reads. */
static void assert_fed(const struct pass *feeder, const struct pass *reader, int x, int y)
{
    const struct footprint *footprint = &reader->footprint;
    for (int corner = 0; corner < 4; corner++) {
        const int u = border_index(x + footprint->left + corner % 2 * (footprint->width - 1),
                                   reader->source.width, footprint->border);
        const int v = border_index(y + footprint->top + corner / 2 * (footprint->height - 1),
                                   reader->source.height, footprint->border);
        assert_true(u < 0 || v < 0 || computes(feeder, u, v));
    }
}

static void random_regions(char *json, size_t room, struct shape shape)
{
    for (int left = random_between(1, 4); left > 0; left--) {
        const int used =
            snprintf(json, room,
                     "{\"x\": %.1f, \"y\": %.1f, \"width\": %d, \"height\": %d, \"feather\": %.1f, "
                     "\"shape\": \"%s\"}%s",
                     random_between(0, shape.width * 10 - 10) / 10.0 - 1,
                     random_between(0, shape.height * 10 - 10) / 10.0 - 1, random_between(4, 7),
                     random_between(4, 7), random_between(0, 1) * 9 * random_fraction(),
                     random_between(0, 1) ? "rect" : "ellipse", left > 1 ? ", " : "");
        json += used;
        room -= (size_t)used;
    }
}

static void windows_hold_all_that_is_covered_and_all_that_is_read(void **state)
{
    (void)state;

    for (int round = 0; round < 150; round++) {
        const struct shape shape = {random_between(3, 300), random_between(3, 300), 1, 8};
        char regions[1024];
        random_regions(regions, sizeof regions, shape);
        struct plan *plan = plan_of_steps(
            shape, "{\"op\": \"open\", \"radius\": %d, \"border\": \"%s\", \"regions\": [%s]}",
            random_between(1, 40), random_border_name(), regions);
        assert_int_equal(plan->pass_count, 3);
        const struct pass *erode = plan->passes, *dilate = erode + 1, *mix = erode + 2;
        for (int i = 0; i < shape.width * shape.height; i++) {
            const int x = i % shape.width, y = i / shape.width;
            for (int r = 0; r < mix->mix.coverage.region_count; r++) {
                if (region_coverage(&mix->mix.coverage.regions[r], x, y) > 0) {
                    assert_true(computes(mix, x, y) && computes(dilate, x, y));
                    assert_fed(erode, dilate, x, y);
                }
            }
        }
        plan_destroy(plan);
    }
}

static void parsing_and_planning_stop_at_any_step_or_polygon(void **state)
{
    (void)state;
    enum { STEPS = 2, POLYGONS = 2 };
    const char *json = JSON({
        "steps" : [
            {"op" : "edges"}, {
                "op" : "fill",
                "regions" : [ {"points" : [ 0, 0, 9, 0, 9, 9 ]}, {"points" : [ 0, 0, 9, 9, 0, 9 ]} ]
            }
        ]
    });
    struct error error;
    struct spec_keys *keys = spec_keys_create(NULL);
    assert_true(spec_keys_add_json(keys, text_of(json), &error));
    const struct source_info image = {.shape = photo, .orientation = 1};
    struct plan *plan = NULL;
    long checks = 0;
    struct test_work work;
    for (; !plan; checks++) {
        test_work_init(&work, 1, checks);
        const struct plan_sources sources = {&image, .max_pixels = SIZE_MAX, .work = &work.work};
        struct plan_notes notes;
        struct spec *spec = spec_parse(SPEC_PROCESS, keys, NULL, NULL, NULL, &work.work, &error);
        plan = spec ? spec_plan(spec, &sources, &notes, &error) : NULL;
        assert_true(plan || error.code == ERROR_STOPPED);
        spec_destroy(spec);
    }
    assert_true(checks > 2 * STEPS + POLYGONS);
    plan_destroy(plan);
    spec_keys_destroy(keys);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_that_change_nothing_have_no_pass),
        cmocka_unit_test(depth_and_flattening_surround_the_steps),
        cmocka_unit_test(kernels_take_the_cheapest_primitive),
        cmocka_unit_test(resizing_gives_these_sizes),
        cmocka_unit_test(a_resize_never_holds_more_than_its_source_or_result),
        cmocka_unit_test(results_and_tables_are_limited),
        cmocka_unit_test(regions_cost_their_area),
        cmocka_unit_test(windows_hold_all_that_is_covered_and_all_that_is_read),
        cmocka_unit_test(parsing_and_planning_stop_at_any_step_or_polygon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
