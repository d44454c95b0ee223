#include <string.h>

#include "config/settings.h"
#include "core/text.h"
#include "tests/unit/config/scratch_files.h"
#include "tests/unit/support.h"

#define LIST(...) ((char *const[]){__VA_ARGS__, NULL})
#define NONE ((char *const[]){NULL})

static struct settings load(char *const *arguments, char *const *environment)
{
    struct settings settings;
    struct error error;
    if (!settings_load(&settings, arguments, environment, &error))
        fail_msg("%s", error.detail);
    return settings;
}

static struct error assert_refused(char *const *arguments, char *const *environment,
                                   const char *words)
{
    struct settings settings;
    struct error error = {0};
    assert_false(settings_load(&settings, arguments, environment, &error));
    settings_free(&settings);
    if (!strstr(error.detail, words))
        fail_msg("\"%s\" lacks \"%s\"", error.detail, words);
    return error;
}

static void test_defaults(void **state)
{
    (void)state;
    struct settings settings = load(NONE, NONE);
    assert_int_equal(settings.action, ACTION_SERVE);
    assert_string_equal(settings.host, "127.0.0.1");
    assert_int_equal(settings.port, 8080);
    assert_int_equal(settings.max_body, 128 << 20);
    assert_int_equal(settings.max_pixels, 250000000);
    assert_int_equal(settings.log_level, LOG_LEVEL_INFO);
    assert_true(settings.deadline == 30 && settings.idle_timeout == 75);
    assert_true(settings.threads >= 1 && settings.queue >= 64 && settings.memory > 0);
    assert_null(settings.api_keys);
    settings_free(&settings);
}

static void test_flags_beat_variables_which_beat_the_file(void **state)
{
    (void)state;
    scratch_write("s.json", text_of("{\"queue\": 1, \"threads\": 1, \"gpu_device\": 1}"));
    struct settings settings =
        load(LIST("--queue=3"), LIST("BLURD_QUEUE=2", "BLURD_THREADS=2", "BLURD_CONFIG=s.json"));
    assert_int_equal(settings.queue, 3);
    assert_int_equal(settings.threads, 2);
    assert_int_equal(settings.gpu_device, 1);
    settings_free(&settings);
}

static void test_port_variables(void **state)
{
    (void)state;
    const struct {
        char *const *environment;
        size_t port;
    } cases[] = {
        {LIST("PORT=1"), 1},
        {LIST("BLURD_PORT=2", "PORT=1"), 2},
        {LIST("BLURD_PORT=tcp://10.0.0.1:80", "PORT=1"), 1},
        {LIST("BLURD_PORT=", "BLURD_PORT_80_TCP_PORT=80", "BLURD_SERVICE_PORT=80"), 8080},
        {LIST("QUEUE=many", "HOST=", "BLURD_", "BLURD_=1"), 8080},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct settings settings = load(NONE, cases[i].environment);
        assert_int_equal(settings.port, cases[i].port);
        settings_free(&settings);
    }
}

static void test_sizes(void **state)
{
    (void)state;
    const struct {
        char *text;
        size_t bytes;
    } cases[] = {{"1000", 1000},       {"1e3", 1000},         {"3.0", 3},
                 {"2k", 2048},         {" 2 M ", 2 << 20},    {"2MB", 2 << 20},
                 {"512Mi", 512 << 20}, {"0.5GiB", 512 << 20}, {"8G", 8ULL << 30}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct settings settings = load(LIST("--max-body", cases[i].text), NONE);
        assert_int_equal(settings.max_body, cases[i].bytes);
        settings_free(&settings);
    }
    char *const bad[] = {"lots", "0", "-1", "1.5", "1,5G", "M", "5X", "5i", "1e30", "nan", "0x10"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_refused(LIST("--max-body", bad[i]), NONE, "max_body (--max-body) must be");
}

static void test_mistakes_are_named(void **state)
{
    (void)state;
    assert_refused(LIST("--port", "65536"), NONE, "from 0 to 65535; got \"65536\"");
    assert_refused(LIST("--deadline", "0"), NONE, "deadline");
    assert_refused(LIST("--backend", "tpu"), NONE, "auto|gpu|cpu");
    assert_refused(LIST("--max-pixel=1"), NONE, "the nearest is \"--max-pixels\"");
    assert_refused(LIST("--verison"), NONE, "the nearest is \"--version\"");
    assert_refused(LIST("--log-level", "warning"), NONE, "the nearest is \"warn\"");
    assert_null(strstr(assert_refused(LIST("--workers=2"), NONE, "--workers").detail, "nearest"));
    assert_refused(LIST("--host", "--port", "1"), NONE, "host (--host) needs a value");
    assert_refused(LIST("--api-keys", ""), NONE, "needs a value");
    assert_refused(NONE, LIST("BLURD_THREADS=0"), "BLURD_THREADS");
    assert_refused(LIST("--config", "absent.json"), NONE, "config absent.json: cannot be read");
    const struct error error = assert_refused(LIST("--api-keys", "a,", "secret"), NONE, "3");
    assert_null(strstr(error.detail, "secret"));
}

static void test_help_needs_no_valid_settings(void **state)
{
    (void)state;
    assert_int_equal(load(LIST("--port", "x", "-h"), NONE).action, ACTION_HELP);
    assert_int_equal(load(LIST("--version"), LIST("BLURD_QUEUE=x")).action, ACTION_VERSION);
}

static void test_a_file_as_people_save_it(void **state)
{
    (void)state;
    scratch_write("s.json",
                  text_of("\xef\xbb\xbf{\r\n \" Max-Pixels\": \"500\", \"Backend\": \" CPU \",\r\n"
                          "\"port\": 81.0, \"deadline\": \"0.5s\", \"host\": null, \"_note\": {},"
                          "\"kernels\": \"\", \"api_keys\": [\"a\", \"b\"]\r\n}\r\n"));
    struct settings settings = load(LIST("--config", "s.json"), NONE);
    assert_int_equal(settings.max_pixels, 500);
    assert_int_equal(settings.backend, BACKEND_CPU);
    assert_int_equal(settings.port, 81);
    assert_true(settings.deadline == 0.5);
    assert_string_equal(settings.host, "127.0.0.1");
    assert_null(settings.kernels);
    assert_string_equal(settings.api_keys, "a,b,");
    settings_free(&settings);
}

static void test_a_file_in_utf16(void **state)
{
    (void)state;
    const struct bytes files[] = {LITERAL("\xff\xfe{\0\"\0p\0o\0r\0t\0\"\0:\0007\0}\0"),
                                  LITERAL("\xfe\xff\0{\0\"\0p\0o\0r\0t\0\"\0:\0007\0}")};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        scratch_write("s.json", files[i]);
        struct settings settings = load(LIST("--config", "s.json"), NONE);
        assert_int_equal(settings.port, 7);
        settings_free(&settings);
    }
    scratch_write("s.json", LITERAL("{\0}\0"));
    assert_refused(LIST("--config", "s.json"), NONE, "UTF-16");
}

static void test_mistakes_in_a_file(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"port\": 1, \"PORT\": 2}", "port is given twice"},
        {"{\"prot\": 1}", "the nearest is \"port\""},
        {"{\"port\": [1]}", "port must be"},
        {"{\"port\": 1e999}", "port must be"},
        {"{\"api_keys\": [1]}", "list of strings"},
        {"{\"config\": \"s.json\"}", "config"},
        {"{\"port\": 1,}", "comma"},
        {"[]", "object"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_write("s.json", text_of(cases[i][0]));
        assert_refused(LIST("--config", "s.json"), NONE, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults),
        SCRATCH_TEST(test_flags_beat_variables_which_beat_the_file),
        cmocka_unit_test(test_port_variables),
        cmocka_unit_test(test_sizes),
        SCRATCH_TEST(test_mistakes_are_named),
        cmocka_unit_test(test_help_needs_no_valid_settings),
        SCRATCH_TEST(test_a_file_as_people_save_it),
        SCRATCH_TEST(test_a_file_in_utf16),
        SCRATCH_TEST(test_mistakes_in_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
