#include "core/text.h"
#include "tests/unit/support.h"

static void numbers_are_decimal_and_finite(void **state)
{
    (void)state;
    double number;
    assert_true(text_to_number(text_of(" -2.5e1\r\n"), &number) && number == -25);
    const char *const refused[] = {"", " ", "0x10", "inf", "nan", "1e999", "2,5", "1 2", "-"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(text_to_number(text_of(refused[i]), &number));
}

static void only_a_close_name_is_suggested(void **state)
{
    (void)state;
    static const char *const names[] = {"size", "sigma",    "depth", "x",
                                        "port", "gaussian", "warn",  "gpu_memory"};
    static const char *const cases[][2] = {
        {" SIGM ", "sigma"},
        {"prot", "port"},
        {"gauss", "gaussian"},
        {"guasian", "gaussian"},
        {"warning", "warn"},
        {"GPU-MEMORY", "gpu_memory"},
        {"width", ""},
        {"y", ""},
        {"", ""},
        {"si", ""},
        {"max_memory", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct suggestion suggestion = {.typed = text_of(cases[i][0])};
        for (size_t j = 0; j < COUNT_OF(names); j++)
            suggestion_offer(&suggestion, names[j]);
        assert_string_equal(suggestion.nearest ? suggestion.nearest : "", cases[i][1]);
    }
}

static void errors_hold_only_printable_utf8(void **state)
{
    (void)state;
    struct error error;
    fail_at(&error, ERROR_BAD_SPEC, "a\r\nb", "%s",
            "caf\xc3\xa9 \xff \xed\xa0\x80 \xc0\xaf \xe2\x82");
    assert_string_equal(error.field, "a??b");
    assert_string_equal(error.detail, "caf\xc3\xa9 ? ?\?? ?? ??");
    fail(&error, ERROR_INTERNAL, "in %s", error.field);
    assert_string_equal(error.detail, "in a??b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_decimal_and_finite),
        cmocka_unit_test(only_a_close_name_is_suggested),
        cmocka_unit_test(errors_hold_only_printable_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
