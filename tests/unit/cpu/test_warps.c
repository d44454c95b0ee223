/* Rotations and sweeps on the CPU. tests/http/test_warps.py holds them to their definitions. */
#include "filter/plan/sweep.h"
#include "tests/unit/filter/planner/plan_rules.h"
#include "tests/unit/warp_specs.h"

static void same_at_every_level(void **state)
{
    (void)state;
    for_each_warp_plan(80, 200, assert_simd_runs_as_plain_c);
}

static void angles_agree_with_the_c_library(void **state)
{
    (void)state;
    for (int i = -3000; i <= 6000; i++) {
        const float turns = (float)i / 4001;
        const struct point direction = direction_of(turns);
        assert_true(
            hypot(direction.x - cos(2 * M_PI * turns), direction.y - sin(2 * M_PI * turns)) < 5e-7);
        const float x = fabsf(900 * direction.x), y = fabsf(900 * direction.y);
        assert_true(fabs(turns_of(x, y) - atan2((double)y, x) / (2 * M_PI)) < 2e-7);
    }
    assert_true(turns_of(0, 0) == 0);
}

static bool is_served(const struct sweep *sweep, int x, int y)
{
    const struct polar polar = sweep_polar(sweep, x, y);
    if (polar.radius < sweep->short_radius)
        return rect_holds(sweep_short_bounds(sweep), x, y);
    const struct sweep_patch *band = sweep->patches + (ptrdiff_t)polar.band * QUADRANTS;
    const struct sweep_patch *patch = band->circles ? band : band + polar.quadrant;
    if (!rect_holds(patch->bounds, x, y))
        return false;
    const struct sweep_reading reading = sweep_read(sweep, patch, polar);
    return MIN(reading.start, reading.end) >= 0 &&
           MAX(reading.start, reading.end) < patch->along.count &&
           (patch->circles || reading.laps == 0) && fabsf(reading.track_share - 0.5F) < 0.6F;
}

/* The back ends trust the planner for this, and check no index. */
static void assert_every_pixel_is_served(const struct plan *plan, const char *json)
{
    const char *broken = plan_broken_rule(plan);
    if (broken)
        fail_msg("%s breaks %s", json, broken);
    for (const struct pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        const int width = pass->target.width, height = pass->target.height;
        for (int i = 0; pass->primitive == PRIMITIVE_SWEEP && i < 4000; i++) {
            /* The edges and the axes are where it would go wrong. */
            const int xs[] = {0, width - 1, (int)pass->sweep.centre_x,
                              random_between(0, width - 1)};
            const int ys[] = {0, height - 1, (int)pass->sweep.centre_y,
                              random_between(0, height - 1)};
            const int x = xs[i % 4], y = ys[i / 4 % 4];
            if (!is_served(&pass->sweep, x, y))
                fail_msg("%s misses (%d, %d) of %dx%d", json, x, y, width, height);
        }
    }
}

static void every_streak_lies_on_its_tracks(void **state)
{
    (void)state;
    for_each_warp_plan(300, 40, assert_every_pixel_is_served);
    for_each_warp_plan(300, 2000, assert_every_pixel_is_served);
    for_each_warp_plan(100, 45000, assert_every_pixel_is_served);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(same_at_every_level),
        cmocka_unit_test(angles_agree_with_the_c_library),
        cmocka_unit_test(every_streak_lies_on_its_tracks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
