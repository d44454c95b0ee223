#include <string.h>

#include "server/callers/origins.h"
#include "tests/unit/support.h"

static struct origins load(const char *setting)
{
    struct origins origins;
    struct error error;
    assert_true(origins_load(&origins, setting, &error));
    return origins;
}

static void assert_refused(const char *setting)
{
    struct origins origins;
    struct error error;
    assert_false(origins_load(&origins, setting, &error));
    assert_non_null(strstr(error.detail, "cors_origins"));
    origins_free(&origins);
}

static void test_origins(void **state)
{
    (void)state;
    struct origins origins = load("https://A.example/, http://b.example:81");
    assert_string_equal(origins_allow(&origins, "https://a.example"), "https://a.example");
    assert_non_null(origins_allow(&origins, "http://b.example:81"));
    static const char *const others[] = {NULL, "null", "http://a.example", "http://b.example",
                                         "https://a.example.other.example"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_null(origins_allow(&origins, others[i]));
    origins_free(&origins);

    char *const never_match[] = {"a.example", "https://a.example/page", "https://*.example"};
    for (size_t i = 0; i < COUNT_OF(never_match); i++)
        assert_refused(never_match[i]);
}

static void test_a_default_port_is_no_part_of_an_origin(void **state)
{
    (void)state;
    struct origins origins = load("HTTPS://a.example:443/, http://[::1]:80, http://c.example:443");
    static const char *const same[] = {"https://a.example", "https://a.example:443", "http://[::1]",
                                       "http://c.example:443"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_string_equal(origins_allow(&origins, same[i]), same[i]);
    static const char *const others[] = {"https://a.example:80", "https://a.example:4430",
                                         "http://c.example", "https://c.example", "https://"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_null(origins_allow(&origins, others[i]));
    origins_free(&origins);
    assert_refused("https://:443");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_origins),
        cmocka_unit_test(test_a_default_port_is_no_part_of_an_origin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
