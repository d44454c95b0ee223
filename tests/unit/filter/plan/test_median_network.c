/* A network of comparisons that is right for all zeros and ones is right for any values. */
#include "tests/unit/support.h"

typedef int network_value;
#define NETWORK_INLINE static inline

static int lesser(int a, int b)
{
    return MIN(a, b);
}

static int greater(int a, int b)
{
    return MAX(a, b);
}

#include "filter/plan/median_network.h"

static void every_3x3_has_its_majority(void **state)
{
    (void)state;
    for (int top = 0; top < NETWORK_ROWS; top++) {
        for (int bits = 0; bits < 1 << 9; bits++) {
            int rows[NETWORK_ROWS + 2][3] = {0}, medians[NETWORK_ROWS];
            for (int k = 0; k < 9; k++)
                rows[top + k / 3][k % 3] = bits >> k & 1;
            median_3x3(medians, rows);
            assert_int_equal(medians[top], __builtin_popcount(bits) > 4);
        }
    }
}

static void every_row_of_5_is_sorted(void **state)
{
    (void)state;
    for (int bits = 0; bits < 1 << 5; bits++) {
        int row[5];
        for (int i = 0; i < 5; i++)
            row[i] = bits >> i & 1;
        sort_5(row);
        for (int i = 0; i < 5; i++)
            assert_int_equal(row[i], i >= 5 - __builtin_popcount(bits));
    }
}

/* Rows are sorted first, so only how many ones each holds can matter: 0 to 5, a digit in base 6. */
static void every_5x5_has_its_majority(void **state)
{
    (void)state;
    for (int top = 0; top < NETWORK_ROWS; top++) {
        for (int counts = 0; counts < 6 * 6 * 6 * 6 * 6; counts++) {
            int rows[NETWORK_ROWS + 4][5] = {0}, medians[NETWORK_ROWS], ones = 0;
            for (int j = 0, digits = counts; j < 5; j++, digits /= 6)
                for (int i = 0; i < digits % 6; i++, ones++)
                    rows[top + j][i] = 1;
            median_5x5(medians, rows);
            assert_int_equal(medians[top], ones > 12);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_3x3_has_its_majority),
        cmocka_unit_test(every_row_of_5_is_sorted),
        cmocka_unit_test(every_5x5_has_its_majority),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
