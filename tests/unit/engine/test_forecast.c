/* What a job teaches the forecast about the jobs after it. */
#include "engine/forecast.h"
#include "tests/unit/support.h"

static const struct shape photograph = {.width = 2000, .height = 1000, .channels = 3, .depth = 8};

/* A PNG to a PNG; with a mask, and a second result in the format `also`, unless that is NULL. */
static struct workload workload_of(struct forecast *forecast, bool masked, const char *also)
{
    const struct reader reader = {.codec = codec_named("png"),
                                  .info = {.shape = photograph, .frames = 1}};
    const struct plan plan = {.input_count = 1 + masked, .result_count = also ? 2 : 1};
    const struct writer writers[] = {
        {.options.codec = reader.codec, .shape = photograph},
        {.options.codec = also ? codec_named(also) : NULL, .shape = photograph},
    };
    return forecast_workload(forecast, &reader, &plan, 0, writers, 0);
}

/* Whether a minute in `stage` makes that of a plain job seem any longer. */
static bool teaches(enum stage stage, bool masked, const char *also)
{
    struct forecast forecast = {.lock = PTHREAD_MUTEX_INITIALIZER};
    const struct workload slow = workload_of(&forecast, masked, also);
    const struct workload plain = workload_of(&forecast, false, NULL);
    double seconds[STAGE_COUNT] = {0};
    seconds[stage] = 60;
    forecast_learn(&forecast, &slow, seconds, true);
    forecast_predict(&forecast, &plain, seconds);
    return seconds[stage] > plain.nominal_seconds[stage];
}

static void a_slow_mask_is_not_blamed_on_the_images_format(void **state)
{
    (void)state;
    assert_true(teaches(STAGE_DECODE, false, NULL));
    assert_false(teaches(STAGE_DECODE, true, NULL));
}

static void a_slow_result_is_not_blamed_on_another_format(void **state)
{
    (void)state;
    assert_true(teaches(STAGE_ENCODE, true, "png"));
    assert_false(teaches(STAGE_ENCODE, false, "webp"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_mask_is_not_blamed_on_the_images_format),
        cmocka_unit_test(a_slow_result_is_not_blamed_on_another_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
