#include <string.h>

#include "core/text.h"
#include "server/http/access.h"
#include "tests/unit/config/scratch_files.h"
#include "tests/unit/support.h"

static struct access *create(struct settings settings)
{
    struct error error;
    struct access *access = access_create(&settings, &error);
    if (!access)
        fail_msg("%s", error.detail);
    return access;
}

static void assert_refused(struct settings settings, const char *words)
{
    struct error error;
    assert_null(access_create(&settings, &error));
    assert_non_null(strstr(error.detail, words));
    assert_null(strstr(error.detail, "secret"));
}

static void test_only_a_whole_key_passes(void **state)
{
    (void)state;
    struct access *access = create((struct settings){.api_keys = "one, two,"});
    struct error error;
    static const char *const good[] = {"Bearer one", "bearer   two "};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(access_authorize(access, good[i], &error));
    static const char *const bad[] = {NULL,        "",           "Bearer ",     "one",
                                      "Bearer on", "Bearer One", "Bearer onee", "Bearer one, two",
                                      "Basic one", "Bearerone"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(access_authorize(access, bad[i], &error));
        assert_int_equal(error.code, ERROR_UNAUTHORIZED);
    }
    access_destroy(access);
}

static void test_key_files_as_people_save_them(void **state)
{
    (void)state;
    const struct bytes files[] = {
        LITERAL("a\nb"),
        LITERAL("a\rb\r"),
        LITERAL("\xef\xbb\xbf \"a\"\r\n\r\n# for the shop\r\n\tb \r\n"),
        LITERAL("\xff\xfe\x61\0\r\0\n\0b\0"),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        scratch_write("keys", files[i]);
        struct access *access = create((struct settings){.api_keys = "c", .api_keys_file = "keys"});
        struct error error;
        assert_true(access_authorize(access, "Bearer a", &error));
        assert_true(access_authorize(access, "Bearer b", &error));
        assert_true(access_authorize(access, "Bearer c", &error));
        assert_false(access_authorize(access, "Bearer #", &error));
        access_destroy(access);
    }
}

static void test_a_mistake_never_leaves_the_server_open(void **state)
{
    (void)state;
    assert_refused((struct settings){.api_keys = ","}, "api_keys: holds no key");
    assert_refused((struct settings){.api_keys_file = "keys"}, "api_keys_file keys: cannot be");
    scratch_write("keys", text_of("# none yet\n"));
    assert_refused((struct settings){.api_keys_file = "keys"}, "holds no key");
    scratch_write("keys", text_of("one\nsecret for the shop\n"));
    assert_refused((struct settings){.api_keys_file = "keys"}, "line 2");
}

static void test_origins(void **state)
{
    (void)state;
    struct access *access =
        create((struct settings){.cors_origins = "https://A.example/, http://b.example:81"});
    assert_string_equal(access_allow_origin(access, "https://a.example"), "https://a.example");
    assert_non_null(access_allow_origin(access, "http://b.example:81"));
    static const char *const others[] = {NULL, "null", "http://a.example", "http://b.example",
                                         "https://a.example.other.example"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_null(access_allow_origin(access, others[i]));
    access_destroy(access);

    char *const never_match[] = {"a.example", "https://a.example/page", "https://*.example"};
    for (size_t i = 0; i < COUNT_OF(never_match); i++)
        assert_refused((struct settings){.cors_origins = never_match[i]}, "cors_origins");
}

static void test_a_default_port_is_no_part_of_an_origin(void **state)
{
    (void)state;
    struct access *access = create((struct settings){
        .cors_origins = "HTTPS://a.example:443/, http://[::1]:80, http://c.example:443"});
    static const char *const same[] = {"https://a.example", "https://a.example:443", "http://[::1]",
                                       "http://c.example:443"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_string_equal(access_allow_origin(access, same[i]), same[i]);
    static const char *const others[] = {"https://a.example:80", "https://a.example:4430",
                                         "http://c.example", "https://c.example", "https://"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_null(access_allow_origin(access, others[i]));
    access_destroy(access);
    assert_refused((struct settings){.cors_origins = "https://:443"}, "cors_origins");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_whole_key_passes),
        SCRATCH_TEST(test_key_files_as_people_save_them),
        SCRATCH_TEST(test_a_mistake_never_leaves_the_server_open),
        cmocka_unit_test(test_origins),
        cmocka_unit_test(test_a_default_port_is_no_part_of_an_origin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
