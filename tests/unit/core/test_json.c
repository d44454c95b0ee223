#include <string.h>

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "tests/unit/support.h"

static struct work *paying_work(void)
{
    static struct account account;
    static struct test_work test;
    test_work_init(&test, 1, 5);
    test.work.account = &account;
    return &test.work;
}

static void assert_refused(struct bytes text, const char *want)
{
    struct error error;
    assert_null(json_parse(text, &error));
    assert_int_equal(error.code, ERROR_BAD_SPEC);
    if (!strstr(error.detail, want))
        fail_msg("%.*s gave: %s", TEXT_EXCERPT(text), error.detail);
}

static void text_as_editors_save_it_is_read(void **state)
{
    (void)state;
    struct error error;
    cJSON *json = json_parse(text_of("\xef\xbb\xbf{\r\n\t\"caf\xc3\xa9 \\u00e9\\\"'//,]\": "
                                     "[-0.5e1, 0, true, null]\r\n}\r\n"),
                             &error);
    assert_non_null(json);
    assert_string_equal(json->child->string, "caf\xc3\xa9 \xc3\xa9\"'//,]");
    assert_int_equal(cJSON_GetArraySize(json->child), 4);
    assert_true(json->child->child->valuedouble == -5);
    cJSON_Delete(json);
}

static void slips_get_a_position_and_a_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'a': 1}", "line 1, column 2: use double quotes"},
        {"{\r\n\"\xc3\xa9\": 1,\r\n}", "line 2, column 7: remove the trailing comma"},
        {"[1, 2, ]", "trailing comma"},
        {"{\"a\": 1} // note", "comments"},
        {"{a: 1}", "double quote"},
        {"{\u201ca\u201d: 1}", "double quote"},
        {"```json\n{}\n```", "line 1, column 1"},
        {"[True]", "column 2"},
        {"[NaN]", "column 2"},
        {"{\"a\": 1 \"b\": 2}", "column 9: a double quote, comma"},
        {"{\"a\": [1}", "column 9"},
        {"{\"a\": 1", "bracket"},
        {"{\"a\": \"b\n}", "column 9: text cannot hold a line break"},
        {"[\"C:\\Users\"]", "column 5"},
        {" \n", "empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(text_of(cases[i][0]), cases[i][1]);
}

static void what_cjson_would_misread_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{} {}", "column 4"},
        {"0x10", "JSON"},
        {"[0,05]", "cannot start with 0"},
        {"[\"a\\u0000b\"]", "NUL"},
        {"[\"a\\uZZZZ\"]", "hexadecimal"},
        {"[\"a\x01\"]", "control character"},
        {"[\"caf\xe9\"]", "not UTF-8"},
        {"\xff\xfe{", "not UTF-8"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested too deeply"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(text_of(cases[i][0]), cases[i][1]);
    assert_refused((struct bytes){(const uint8_t *)"{\0}\0", 4}, "NUL");
    assert_refused((struct bytes){(const uint8_t *)"[1]\0[2]", 7}, "column 4");
}

static void a_tree_in_an_arena_is_charged_and_equal(void **state)
{
    (void)state;
    const struct bytes text =
        text_of("{\"a\\\\\": [1, [], {}, \"\", \"\\\",[\\u20ac\"], \"\": null}");
    struct host_arena arena = {.work = paying_work()};
    struct error error;
    const cJSON *charged = json_parse_in(&arena, text, &error);
    cJSON *plain = json_parse(text, &error);
    assert_true(cJSON_Compare(charged, plain, true));
    assert_int_equal(cJSON_GetArraySize(charged->child), 5);
    assert_true(arena.reserved > 8 * sizeof(cJSON));
    assert_int_equal(memory_reserved(), arena.reserved);
    cJSON_Delete(plain);

    assert_null(json_parse_in(&arena, text_of("[\"a\", {\"b\" 1}]"), &error));
    assert_int_equal(error.code, ERROR_BAD_SPEC);
    host_arena_free(&arena);
    assert_int_equal(memory_reserved(), 0);
}

static void a_tree_that_cannot_fit_is_refused(void **state)
{
    (void)state;
    char text[2002] = "[";
    for (int i = 1; i < 2000; i++)
        text[i] = i % 2 ? '1' : ',';
    text[2000] = ']';
    struct host_arena arena = {.work = paying_work(), .use = HOST_ARENA_SPEC};
    struct error error;
    memory_set_limit(1000 * sizeof(cJSON));
    assert_null(json_parse_in(&arena, text_of(text), &error));
    assert_int_equal(error.code, ERROR_BODY_TOO_LARGE);
    memory_set_limit(SIZE_MAX);
    assert_int_equal(cJSON_GetArraySize(json_parse_in(&arena, text_of(text), &error)), 1000);
    host_arena_free(&arena);

    /* The tree and a copy of the text, with nothing spent on cJSON's own temporaries. */
    assert_non_null(json_parse_in(&arena, text_of(text), &error));
    assert_true(arena.reserved < 1001 * sizeof(cJSON) + sizeof text + 5 * KIB);
    host_arena_free(&arena);
}

static void a_long_parse_can_be_stopped(void **state)
{
    (void)state;
    static char text[100002] = "[";
    for (int i = 1; i < 100000; i++)
        text[i] = i % 2 ? '1' : ',';
    text[100000] = ']';
    struct host_arena arena = {.work = paying_work()};
    struct error error;
    assert_null(json_parse_in(&arena, text_of(text), &error));
    assert_int_equal(error.code, ERROR_STOPPED);
    host_arena_free(&arena);
    assert_int_equal(memory_reserved(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_as_editors_save_it_is_read),
        cmocka_unit_test(slips_get_a_position_and_a_cause),
        cmocka_unit_test(what_cjson_would_misread_is_refused),
        cmocka_unit_test(a_tree_in_an_arena_is_charged_and_equal),
        cmocka_unit_test(a_tree_that_cannot_fit_is_refused),
        cmocka_unit_test(a_long_parse_can_be_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
