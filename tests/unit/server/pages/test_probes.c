/* The probes, over an engine whose health the test sets. */
#include "server/pages/pages.h"
#include "tests/unit/support.h"

struct engine {
    struct engine_status status;
    struct engine_info info;
};

struct engine_status engine_status(struct engine *engine)
{
    return engine->status;
}

const struct engine_info *engine_info(const struct engine *engine)
{
    return &engine->info;
}

bool engine_finds(struct engine *engine, enum find_target target)
{
    (void)engine, (void)target;
    return false;
}

static void test_probes(void **state)
{
    (void)state;
    static const struct {
        enum service_state state;
        struct engine_status status;
        enum error_code health, readiness;
    } cases[] = {
        {SERVICE_STARTING, {0}, ERROR_NONE, ERROR_OVERLOADED},
        {SERVICE_READY, {0}, ERROR_NONE, ERROR_NONE},
        {SERVICE_READY, {.full = true}, ERROR_NONE, ERROR_NONE},
        {SERVICE_READY, {.health = ENGINE_STUCK}, ERROR_OVERLOADED, ERROR_OVERLOADED},
        {SERVICE_READY, {.health = ENGINE_GPU_LOST}, ERROR_NONE, ERROR_GPU_UNAVAILABLE},
        {SERVICE_LEAVING, {0}, ERROR_NONE, ERROR_DRAINING},
        {SERVICE_DRAINING, {0}, ERROR_NONE, ERROR_DRAINING},
    };
    FILE *out = tmpfile();
    assert_non_null(out);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct engine engine = {.status = cases[i].status};
        const struct service service = {
            .state = cases[i].state,
            .engine = cases[i].state == SERVICE_STARTING ? NULL : &engine,
        };
        struct error health = {0}, readiness = {0};
        assert_int_equal(page_health(&service, out, &health), cases[i].health == ERROR_NONE);
        assert_int_equal(health.code, cases[i].health);
        assert_int_equal(page_readiness(&service, out, &readiness),
                         cases[i].readiness == ERROR_NONE);
        assert_int_equal(readiness.code, cases[i].readiness);
    }
    fclose(out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_probes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
