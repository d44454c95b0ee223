#include "server/body/upload.h"
#include "tests/unit/support.h"

static uint8_t source[3 * MIB];

static bool append(struct upload *upload, size_t size, struct error *error)
{
    return upload_append(upload, (struct bytes){source + upload->bytes.size, size}, error);
}

static struct upload start(size_t limit, size_t announced)
{
    struct upload upload = UPLOAD_EMPTY;
    upload.limit = limit;
    upload.announced = announced;
    return upload;
}

static void test_bytes_arrive_whole_and_are_charged(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (uint8_t)random_bits();
    for (int round = 0; round < 40; round++) {
        memory_set_limit(round % 4 < 2 ? 4 * MIB : 64 * MIB);
        const size_t limit = upload_limit(sizeof source);
        const size_t size = round < 2 ? limit : (size_t)random_between(1, (int)limit);
        struct upload upload = start(limit, round % 2 ? size : 0);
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
    struct upload upload = start(upload_limit(128 * MIB), 0);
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
    struct upload upload = start(MIB, MIB);
    assert_true(append(&upload, 100000, &error));
    upload_trim(&upload);

    const size_t others = 2 * MIB - 300000;
    assert_true(memory_reserve(others));
    assert_false(append(&upload, 200001, &error));
    assert_int_equal(error.code, ERROR_OVERLOADED);
    assert_true(append(&upload, 200000, &error));
    assert_memory_equal(upload.bytes.data, source, 300000);
    upload_free(&upload);
    memory_release(others);
    assert_int_equal(memory_reserved(), 0);
}

static void test_a_trimmed_upload_stays_close_to_its_size(void **state)
{
    (void)state;
    memory_set_limit(256 * MIB);
    struct error error;
    struct upload upload = start(128 * MIB, 4 * MIB);
    assert_true(append(&upload, 512 * KIB + 1, &error));
    assert_int_equal(upload_trim(&upload), 512 * KIB + 1);
    assert_int_equal(memory_reserved(), 512 * KIB + 1);
    while (upload.bytes.size + 50000 <= sizeof source) {
        assert_true(append(&upload, 50000, &error));
        assert_in_range(memory_reserved(), upload.bytes.size, upload.bytes.size * 5 / 4);
    }
    assert_memory_equal(upload.bytes.data, source, upload.bytes.size);
    upload_free(&upload);
    assert_int_equal(memory_reserved(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bytes_arrive_whole_and_are_charged),
        cmocka_unit_test(test_too_large_is_not_overloaded),
        cmocka_unit_test(test_a_full_budget_is_overloaded),
        cmocka_unit_test(test_a_trimmed_upload_stays_close_to_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
