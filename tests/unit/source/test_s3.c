/* The addresses of buckets at Amazon, which no test may visit. */
#include <stdlib.h>

#include "source/s3.h"
#include "tests/unit/support.h"

static void addresses_follow_amazons_rules(void **state)
{
    (void)state;
    static const struct {
        const char *place, *region, *endpoint, *url;
    } cases[] = {
        {"shop", "us-east-1", NULL, "https://shop.s3.us-east-1.amazonaws.com"},
        {"shop/a b+/", "eu-west-3", NULL, "https://shop.s3.eu-west-3.amazonaws.com/a%20b%2B/"},
        {"my.shop/a", "eu-west-3", NULL, "https://s3.eu-west-3.amazonaws.com/my.shop/a"},
        {"shop", "cn-north-1", NULL, "https://shop.s3.cn-north-1.amazonaws.com.cn"},
        {"shop/a", "auto", "https://store.example/", "https://store.example/shop/a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        char *url = s3_base_url(cases[i].place, cases[i].region, cases[i].endpoint, &error);
        assert_string_equal(url, cases[i].url);
        free(url);
    }
}

static void nothing_but_names_goes_into_a_host(void **state)
{
    (void)state;
    struct error error;
    assert_null(s3_base_url("key:secret@shop", "us-east-1", NULL, &error));
    assert_null(s3_base_url("shop", "elsewhere.example/", NULL, &error));
    assert_null(s3_base_url("shop", "us-east-1", "store.example", &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_follow_amazons_rules),
        cmocka_unit_test(nothing_but_names_goes_into_a_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
