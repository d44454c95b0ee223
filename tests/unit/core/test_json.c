#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "tests/unit/support.h"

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
        {"{a: 1}", "need double quotes"},
        {"{\u201ca\u201d: 1}", "curly"},
        {"{\"a\":\u00a01}", "no-break space"},
        {"[\u22121]", "minus sign"},
        {"```json\n{}\n```", "Markdown"},
        {"[True]", "lower case"},
        {"[None]", "null"},
        {"[NaN]", "finite"},
        {"[-Infinity]", "finite"},
        {"[.5]", "as in 0.5"},
        {"{\"a\": 2,5}", "decimals take a point"},
        {"{\"a\": 1 \"b\": 2}", "column 9: a comma"},
        {"{\"a\": [1}", "closing bracket"},
        {"{\"a\": 1", "closing bracket"},
        {"{\"a\": \"b}", "column 7: this quote is never closed"},
        {"[\"C:\\Users\"]", "backslash"},
        {" \n", "empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(text_of(cases[i][0]), cases[i][1]);
}

static void what_cjson_would_misread_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{} {}", "column 4: there is more after"},
        {"0x10", "JSON"},
        {"[0,05]", "cannot start with 0"},
        {"[\"a\\u0000b\"]", "NUL"},
        {"[\"a\\uZZZZ\"]", "hexadecimal"},
        {"[\"a\x01\"]", "control character"},
        {"[\"caf\xe9\"]", "not UTF-8"},
        {"\xff\xfe{", "UTF-16"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested too deeply"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(text_of(cases[i][0]), cases[i][1]);
    assert_refused((struct bytes){(const uint8_t *)"{\0}\0", 4}, "UTF-16");
    assert_refused((struct bytes){(const uint8_t *)"[1]\0[2]", 7}, "column 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_as_editors_save_it_is_read),
        cmocka_unit_test(slips_get_a_position_and_a_cause),
        cmocka_unit_test(what_cjson_would_misread_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
