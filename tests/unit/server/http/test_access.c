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

static struct caller caller;

static bool authorize(struct access *access, const char *authorization)
{
    struct error error;
    const bool passed = access_authorize(access, authorization, &caller, &error);
    assert_int_equal(caller.id.kind == CALLER_KEY, passed);
    assert_true(passed || error.code == ERROR_UNAUTHORIZED);
    return passed;
}

static void test_only_a_whole_key_passes(void **state)
{
    (void)state;
    struct access *access = create((struct settings){.api_keys = "one, two,"});
    static const char *const good[] = {"Bearer one", "bearer   two "};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(authorize(access, good[i]));
    static const char *const bad[] = {NULL,        "",           "Bearer ",     "one",
                                      "Bearer on", "Bearer One", "Bearer onee", "Bearer one, two",
                                      "Basic one", "Bearerone"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(authorize(access, bad[i]));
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
        assert_true(authorize(access, "Bearer a"));
        assert_true(authorize(access, "Bearer b"));
        assert_true(authorize(access, "Bearer c"));
        assert_false(authorize(access, "Bearer #"));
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

static void assert_named(struct access *access, const char *authorization, const char *name)
{
    assert_true(authorize(access, authorization));
    assert_string_equal(caller.name, name);
}

static void test_named_keys(void **state)
{
    (void)state;
    scratch_write("keys", text_of("shop a\r\n  blog.v2@eu\t\t\"b\" \n'shop' 'c'\nshop a\nd\n"));
    struct access *access = create((struct settings){.api_keys = "b,e", .api_keys_file = "keys"});
    assert_named(access, "Bearer a", "shop");
    assert_named(access, "Bearer b", "blog.v2@eu");
    assert_named(access, "Bearer c", "shop");
    assert_named(access, "Bearer d", "");
    assert_named(access, "Bearer e", "");
    assert_false(authorize(access, "Bearer shop"));
    assert_false(authorize(access, "Bearer shop a"));
    access_destroy(access);
}

/* Version 0.1.0 reads each of these lines as keys with no name. */
static void test_spaces_that_make_no_name(void **state)
{
    (void)state;
    scratch_write("keys", text_of("a, b\nc ,d\n\" e \"\nf ,\n, g\nh=i\nj.k.l\n"));
    struct access *access = create((struct settings){.api_keys_file = "keys"});
    static const char *const good[] = {"Bearer a", "Bearer b",   "Bearer c",
                                       "Bearer d", "Bearer e",   "Bearer f",
                                       "Bearer g", "Bearer h=i", "Bearer j.k.l"};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_named(access, good[i], "");
    access_destroy(access);
}

static void test_a_doubtful_name_is_refused(void **state)
{
    (void)state;
    static const char *const files[][2] = {
        {"secret #shop", "line 1: write a value alone"},
        {"shop secret # old", "line 1: write a value alone"},
        {"shop \"\"", "line 1: write a value alone"},
        {"Name\tKey\nshop\tsecret", "line 1: write a value alone"},
        {"Acme, Inc secret", "line 1: a line with a name holds one value"},
        {"shop secret, secret2", "line 1: a line with a name holds one value"},
        {"secret78901234567890123456789012 shop", "line 1: the name comes first"},
        {"sh\"op secret", "line 1: the name comes first"},
        {"shop secret\n\nblog secret", "lines 1 and 3 give one key two names"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        scratch_write("keys", text_of(files[i][0]));
        assert_refused((struct settings){.api_keys_file = "keys"}, files[i][1]);
    }
    assert_refused((struct settings){.api_keys = "shop secret"}, "no spaces");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_whole_key_passes),
        SCRATCH_TEST(test_key_files_as_people_save_them),
        SCRATCH_TEST(test_a_mistake_never_leaves_the_server_open),
        SCRATCH_TEST(test_named_keys),
        SCRATCH_TEST(test_spaces_that_make_no_name),
        SCRATCH_TEST(test_a_doubtful_name_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
