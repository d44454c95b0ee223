/* The passes only move pixels, so the results follow from the inputs by arithmetic on indices. */
#include "tests/unit/branching_plan.h"

#include "filter/planner/mixing.h"
#include "tests/unit/support.h"

enum { WIDTH = 150, HEIGHT = 40, CHANNELS = 3 };
static const struct rect patch = {20, 10, 30, 8}, corner = {100, 5, 50, 35};

static void add_mirror(struct planner *planner)
{
    struct error error;
    struct pass pass = planner_pass(planner, PRIMITIVE_REMAP);
    pass.remap.origin_x = planner->shape.width - 1;
    pass.remap.step_x = -1;
    pass.remap.step_y = 1;
    assert_true(planner_add(planner, &pass, &error));
}

static void add_mirrored_patch(struct planner *planner)
{
    struct error error;
    struct coverage_draft coverage = {0};
    const struct outline outline = {REGION_RECT, patch.x,      patch.y,
                                    patch.width, patch.height, .grow = 0};
    assert_true(coverage_start(planner, &coverage, 1, 0, &error) &&
                coverage_add(&coverage, &outline, planner->shape) &&
                coverage_index(planner, &coverage, planner->shape, &error));
    const struct picture base = planner_current(planner);
    const int first = planner->plan->pass_count;
    add_mirror(planner);
    assert_true(mix_replace(planner, base, first, &coverage, &error));
}

static struct plan *make_plan(struct shape shape)
{
    struct error error;
    struct planner planner;
    assert_true(planner_start(&planner, SIZE_MAX, NULL, &error));
    planner_add_input(&planner, (struct plan_input){shape, .donated = true});
    add_mirror(&planner);
    const struct picture shared = planner_current(&planner);
    add_mirrored_patch(&planner);
    planner_add_result(&planner);
    planner_return_to(&planner, shared);
    assert_true(planner_crop(&planner, corner, &error));
    planner_add_result(&planner);

    planner_add_input(&planner, (struct plan_input){.shape = shape});
    add_mirrored_patch(&planner);
    planner_add_result(&planner);
    assert_true(planner_finish(&planner, &error));
    return planner.plan;
}

static struct image part_of(const struct image *source, struct rect part, bool mirrored,
                            bool patched)
{
    struct image made = random_image((struct shape){part.width, part.height, CHANNELS, 8});
    for (int y = part.y; y < part.y + part.height; y++) {
        for (int x = part.x; x < part.x + part.width; x++) {
            const bool in_patch = patched && x >= patch.x && x < patch.x + patch.width &&
                                  y >= patch.y && y < patch.y + patch.height;
            const int from = mirrored != in_patch ? WIDTH - 1 - x : x;
            for (int c = 0; c < CHANNELS; c++)
                set_sample(&made, (x - part.x) * CHANNELS + c, y - part.y,
                           sample_at(source, from * CHANNELS + c, y));
        }
    }
    return made;
}

struct branching_plan branching_plan_create(void)
{
    const struct shape shape = {WIDTH, HEIGHT, CHANNELS, 8};
    const struct image donated = random_image(shape), read_only = random_image(shape);
    return (struct branching_plan){
        make_plan(shape),
        {donated, read_only},
        {
            part_of(&donated, shape_rect(shape), true, true),
            part_of(&donated, corner, true, false),
            part_of(&read_only, shape_rect(shape), false, true),
        },
    };
}

void branching_plan_destroy(struct branching_plan *branching)
{
    plan_destroy(branching->plan);
    for (int i = 0; i < BRANCHING_INPUTS; i++)
        image_free(&branching->inputs[i]);
    for (int i = 0; i < BRANCHING_RESULTS; i++)
        image_free(&branching->expected[i]);
}
