#include <string.h>

#include "core/text.h"
#include "tests/unit/filter/requests.h"

static void later_files_replace_names_and_tidy_them(void **state)
{
    (void)state;
    struct error error;
    struct kernel_library *library = kernel_library_create();
    assert_string_equal(kernel_library_json(library), "{}");
    const char *first = JSON({"a" : {"kernel" : [[1]]}, "3x3" : {"kernel" : [[2]]}});
    const char *second =
        "\xef\xbb\xbf" JSON({"_note" : "ours", " A " : {"Kernel" : [[3]], "SCALE" : "2"}});
    assert_true(kernel_library_add(library, text_of(first), &error));
    assert_true(kernel_library_add(library, text_of(second), &error));
    assert_string_equal(kernel_library_json(library),
                        "{\"3x3\":{\"kernel\":[[2]]},\"a\":{\"kernel\":[[3]],\"scale\":\"2\"}}");
    kernel_library_destroy(library);
}

static void a_bad_file_names_its_cause_and_adds_nothing(void **state)
{
    (void)state;
    static const struct {
        const char *json, *field, *detail;
    } cases[] = {
        {"[]", "", "JSON object"},
        {"", "", "empty"},
        {JSON({"good" : {"kernel" : [[1]]}, "bad" : {"kernel" : [ [1], [ 2, 3 ] ]}}), "bad.kernel",
         "row 2"},
        {JSON({"a" : [[1]]}), "a", "convolve keys"},
        {JSON({"a" : {}}), "a.kernel", "required"},
        {JSON({"a" : {"kernel" : "emboss"}}), "a.kernel", "not a name"},
        {JSON({"a" : {"kernel" : [[1]], "format" : "png"}}), "a.format", "top level"},
        {JSON({"a" : {"kernel" : [[1]]}, "A" : {"kernel" : [[2]]}}), "a", "twice"},
        {JSON({"12" : {"kernel" : [[1]]}}), "12", "not a number"},
        {JSON({"a,b" : {"kernel" : [[1]]}}), "a,b", "comma"},
    };
    struct kernel_library *library = kernel_library_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_false(kernel_library_add(library, text_of(cases[i].json), &error));
        assert_string_equal(error.field, cases[i].field);
        if (!strstr(error.detail, cases[i].detail))
            fail_msg("%s: %s", cases[i].json, error.detail);
        assert_string_equal(kernel_library_json(library), "{}");
    }
    kernel_library_destroy(library);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_files_replace_names_and_tidy_them),
        cmocka_unit_test(a_bad_file_names_its_cause_and_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
