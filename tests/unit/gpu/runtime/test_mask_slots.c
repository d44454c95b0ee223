/* The slots' bookkeeping, which needs no device, and then the masks that kernels really read. */
#include <stdio.h>
#include <string.h>

#include "gpu/runtime/mask_slots.h"
#include "tests/unit/gpu/device.h"

static struct mask_bank bank;

/* A mask that differs from others only in its last weight. */
static bool find(int count, int last_weight, int *offset)
{
    float weights[MASK_LARGE_WEIGHTS] = {0};
    weights[count - 1] = (float)last_weight;
    const bool found = mask_bank_find(&bank, weights, count, offset);
    assert_in_range(*offset, 0, MASK_BANK_WEIGHTS - count);
    assert_memory_equal(bank.weights + *offset, weights, count * sizeof *weights);
    return found;
}

static void test_found_by_content_and_length(void **state)
{
    (void)state;
    mask_bank_clear(&bank);
    int first = 0, again = 0;
    assert_false(find(9, 0, &first));
    assert_false(find(9, 1, &again));
    assert_false(find(8, 0, &again));
    assert_true(find(9, 0, &again));
    assert_int_equal(again, first);
    mask_bank_clear(&bank);
    assert_false(find(9, 0, &again));
}

static void check_eviction(int count, int slots)
{
    int offsets[MASK_SMALL_SLOTS] = {0}, offset = 0;
    for (int i = 0; i < slots; i++)
        assert_false(find(count, i, &offsets[i]));
    assert_true(find(count, 0, &offset));
    assert_false(find(count, slots, &offset));
    assert_int_equal(offset, offsets[1]);
    for (int i = 0; i <= slots; i++)
        assert_true(i == 1 || find(count, i, &offset));
}

static void test_least_recently_used_is_replaced(void **state)
{
    (void)state;
    mask_bank_clear(&bank);
    check_eviction(MASK_SMALL_WEIGHTS, MASK_SMALL_SLOTS);
    check_eviction(MASK_LARGE_WEIGHTS, MASK_LARGE_SLOTS);
    int offset = 0;
    for (int i = 2; i <= MASK_SMALL_SLOTS; i++)
        assert_true(find(MASK_SMALL_WEIGHTS, i, &offset));
}

/* Runs a step whose one free number is `variant`, and returns how many uploads that took. */
static int uploads_for(const char *keys, int variant, const char *rest)
{
    char json[1100];
    snprintf(json, sizeof json, "{\"steps\":[{%s%d%s}]}", keys, variant, rest);
    const struct mask_slot_counts before = mask_slot_counts();
    assert_gpu_matches_plain_c(json, (struct shape){40, 20, 3, 16}, 1);
    const struct mask_slot_counts after = mask_slot_counts();
    assert_true(after.hits > before.hits);
    return (int)(after.misses - before.misses);
}

static void check_uploads(const char *keys, const char *rest, int slots)
{
    for (int i = 1; i <= slots + 1; i++)
        assert_int_equal(uploads_for(keys, i, rest), 1);
    assert_int_equal(uploads_for(keys, 2, rest), 0);
    assert_int_equal(uploads_for(keys, 1, rest), 1);
}

static void test_each_plan_gets_its_own_mask(void **state)
{
    (void)state;
    require_gpu();
    check_uploads("\"op\":\"convolve\",\"kernel\":[[1,2,3,4,5,6],[4,5,6,9,7,", "]]",
                  MASK_SMALL_SLOTS);
    /* The largest square that is not summed in integers, which need no slot. */
    char large[1000] = "\"op\":\"convolve\",\"width\":19,\"kernel\":[";
    for (int i = 1; i < 19 * 19; i++)
        snprintf(large + strlen(large), 4, "%d,", 1 + i % 7);
    check_uploads(large, "]", MASK_LARGE_SLOTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_found_by_content_and_length),
        cmocka_unit_test(test_least_recently_used_is_replaced),
        cmocka_unit_test(test_each_plan_gets_its_own_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
