#include "server/body/upload.h"
#include "tests/unit/support.h"

static uint8_t source[3 * MIB];

static bool append(struct upload *upload, size_t size, struct error *error)
{
    return upload_append(upload, (struct bytes){source + upload->bytes.size, size}, error);
}

static void test_bytes_arrive_whole_and_are_charged(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (uint8_t)random_bits();
    memory_set_limit(4 * MIB);
    for (int round = 0; round < 40; round++) {
        const size_t limit = upload_limit(sizeof source);
        const size_t size = round < 2 ? limit : (size_t)random_between(1, (int)limit);
        struct upload upload = {.limit = limit, .announced = round % 2 ? size : 0};
        struct error error;
        while (upload.bytes.size < size) {
            const size_t piece = (size_t)random_between(1, 50000);
            assert_true(append(&upload, MIN(piece, size - upload.bytes.size), &error));
            assert_in_range(memory_reserved(), upload.bytes.size,
                            8 * MAX(upload.bytes.size + 1, 32 * KIB));
        }
        upload_finish(&upload);
        assert_int_equal(memory_reserved(), size);
        assert_memory_equal(upload.bytes.data, source, size);
        upload_free(&upload);
        assert_int_equal(memory_reserved(), 0);
    }
}

static void test_too_large_is_not_overloaded(void **state)
{
    (void)state;
    memory_set_limit(MIB);
    struct error error;
    struct upload upload = {.limit = upload_limit(128 * MIB), .announced = MIB};
    assert_false(upload_check(&upload, &error));
    assert_int_equal(error.code, ERROR_BODY_TOO_LARGE);

    upload.announced = 0;
    assert_true(append(&upload, upload.limit, &error));
    assert_false(append(&upload, 1, &error));
    assert_int_equal(error.code, ERROR_BODY_TOO_LARGE);
    upload_free(&upload);
}

static void test_a_full_budget_is_overloaded(void **state)
{
    (void)state;
    memory_set_limit(2 * MIB);
    struct error error;
    struct upload upload = {.limit = MIB, .announced = MIB};
    assert_true(upload_check(&upload, &error));
    assert_true(append(&upload, 100, &error));

    assert_true(memory_reserve(MIB));
    assert_false(upload_check(&upload, &error));
    assert_int_equal(error.code, ERROR_OVERLOADED);
    assert_false(append(&upload, MIB / 2, &error));
    assert_int_equal(error.code, ERROR_OVERLOADED);
    upload_free(&upload);
    memory_release(MIB);
    assert_int_equal(memory_reserved(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bytes_arrive_whole_and_are_charged),
        cmocka_unit_test(test_too_large_is_not_overloaded),
        cmocka_unit_test(test_a_full_budget_is_overloaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
