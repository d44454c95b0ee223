/* The query, base64 and multipart parsers. */
#include <stdio.h>
#include <string.h>

#include "core/base64.h"
#include "core/text.h"
#include "server/body/multipart.h"
#include "server/body/query.h"
#include "tests/unit/support.h"

enum { ROOM = 1024 };

static struct buffer copy_into(uint8_t room[ROOM], const char *text)
{
    return (struct buffer){room, (size_t)snprintf((char *)room, ROOM, "%s", text)};
}

/* Appends "<name:value>" to `list`. */
static void describe(char list[ROOM], struct bytes name, struct bytes value)
{
    const size_t size = strlen(list);
    snprintf(list + size, ROOM - size, "<%.*s:%.*s>", TEXT_EXCERPT(name), TEXT_EXCERPT(value));
}

static void test_queries(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},
        {"a=1&b=2", "<a:1><b:2>"},
        {"&&a&b=&=c&", "<a:><b:><:c>"},
        {"a=b=c", "<a:b=c>"},
        {"a+b=%7b%22x%22%3A+1%7D", "<a b:{\"x\": 1}>"},
        {"a%3D=%26%2B%2541", "<a=:&+%41>"},
        {"a=100%&b=%4&c=%zz", "<a:100%><b:%4><c:%zz>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t room[ROOM];
        char got[ROOM] = "";
        struct buffer query = copy_into(room, cases[i][0]);
        for (struct query_key key; query_next(&query, &key);)
            describe(got, key.name, key.value);
        assert_string_equal(got, cases[i][1]);
    }
}

/* The first seven are RFC 4648's. NULL stands for a refusal. */
static void test_base64(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},
        {"Zg==", "f"},
        {"Zm8=", "fo"},
        {"Zm9v", "foo"},
        {"Zm9vYg==", "foob"},
        {"Zm9vYmE=", "fooba"},
        {"Zm9vYmFy", "foobar"},
        {"Zm9vYg", "foob"},
        {" Zm\r\n9vY\nmFyZm9v Zg=\n=\n", "foobarfoof"},
        {"+/+/-_-_", "\xfb\xff\xbf\xfb\xff\xbf"},
        {"Zm9vY", NULL},
        {"Zm9v*mFy", NULL},
        {"Zg==Zm9v", NULL},
        {"Zm9v\xc3\xa9", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t room[ROOM];
        struct error error;
        struct buffer text = copy_into(room, cases[i][0]);
        assert_int_equal(base64_decode(&text, &error), cases[i][1] != NULL);
        room[text.size] = '\0';
        if (cases[i][1])
            assert_string_equal(room, cases[i][1]);
    }
}

/* The parts as a list with '@' before each file, or else the error's detail. */
static void split_form(const char *content_type, const char *body, char got[ROOM])
{
    struct multipart form;
    struct part part;
    struct error error;
    got[0] = '\0';
    bool ok = multipart_open(&form, text_of(content_type), text_of(body), &error);
    while (ok && !form.finished && (ok = multipart_next(&form, &part, &error))) {
        snprintf(got + strlen(got), 2, "%s", part.is_file ? "@" : "");
        describe(got, part.name, part.content);
    }
    if (!ok)
        snprintf(got, ROOM, "%s", error.detail);
}

#define PART(parameters) "--b\r\nContent-Disposition: form-data; " parameters "\r\n\r\n"

static void test_forms(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--b--", ""},
        {PART("name=\"a\"") "1\r\n" PART("name=c; filename=x") "2\r\n--b--\r\n", "<a:1>@<c:2>"},
        {"preamble\r\n" PART("name=a") "1\r\n--b-- \r\nepilogue", "<a:1>"},
        {PART("name=a") "\r\n" PART("name=c") "--b--", "<a:><c:>"},
        {PART("name=a") "\r\n--bx\r\n--b--x --b\r\r\n--b--", "<a:\r\n--bx\r\n--b--x --b\r>"},
        {PART("filename=\"x\\\"; name=no\";NAME = \"a\"") "1\r\n--b--", "@<a:1>"},
        {PART("name=a; filename*=UTF-8''x") "1\r\n--b--", "@<a:1>"},
        {"--b\nx: y\ncontent-disposition:form-data;name=a\n\n1\r\n--b--\n", "<a:1\r>"},
        {PART("name=a") "1\r\n--b", "the multipart body ends before its last boundary"},
        {PART("filename=a") "1\r\n--b--",
         "multipart part 1 has no name in a Content-Disposition header"},
        {"--B--", "the multipart body does not hold the boundary that its Content-Type names"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char got[ROOM];
        split_form("multipart/form-data; boundary=b", cases[i][0], got);
        assert_string_equal(got, cases[i][1]);
    }
}

static void test_boundary_spellings(void **state)
{
    (void)state;
    static const char *const types[] = {"multipart/form-data;Boundary=\"b\"",
                                        "multipart/form-data; boundary=b ; charset=utf-8",
                                        "multipart/form-data; x=\"; boundary=c\"; y; boundary=b"};
    char got[ROOM];
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        split_form(types[i], PART("name=a") "1\r\n--b--", got);
        assert_string_equal(got, "<a:1>");
    }
    split_form("multipart/form-data", "--b--", got);
    assert_non_null(strstr(got, "has no boundary"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_queries),
        cmocka_unit_test(test_base64),
        cmocka_unit_test(test_forms),
        cmocka_unit_test(test_boundary_spellings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
