/* Every SIMD level's chains against libm's fmaf(), on the operands that an emulation by way of
 * doubles is most likely to get wrong. */
#include <string.h>

#include "cpu/primitives/float_rows.h"
#include "tests/unit/draws.h"

enum { ROUNDS = 20000 };

struct operands {
    float weight, value, sum;
};

static float either_sign(float value)
{
    return one_in(2) ? value : -value;
}

/* From 1 to 2, with this many bits after the point. */
static float random_significand(int bits)
{
    return 1 + ldexpf((float)random_between(0, (1 << bits) - 1), -bits);
}

/* (1 + u)(1 - u) is just under 1, and (1 + u)(1 - u + u^2) just over, by less than a double's sum
 * can keep. So the product is very nearly half of the sum's last place. */
static struct operands nearly_half_a_place(void)
{
    const bool over = one_in(2);
    const float u = over ? 0x1p-11F : ldexpf((float)random_between(1, 255), -23);
    return (struct operands){1 + u, (1 - u + (over ? u * u : 0)) * 0x1p-24F,
                             random_significand(23)};
}

/* The product is often halfway by itself, and then a sum that a double would lose decides. */
static struct operands halfway_product(void)
{
    return (struct operands){random_significand(12), random_significand(12),
                             one_in(4) ? 0 : 0x1p-60F};
}

static struct operands short_product(void)
{
    return (struct operands){random_significand(23), (float)random_between(0, 7),
                             random_significand(23)};
}

static struct operands cancelling(void)
{
    const float weight = random_significand(23), value = random_significand(23);
    return (struct operands){weight, value, weight * value};
}

/* Gives one lane of a row these operands. The others are ordinary, so they cannot be what sends the
 * row the careful way. */
static void check_lane(struct operands hard, int lane)
{
    float values[ROW_GRAIN], before[ROW_GRAIN], want[ROW_GRAIN], got[ROW_GRAIN];
    for (int i = 0; i < ROW_GRAIN; i++) {
        values[i] = i == lane ? hard.value : either_sign(random_significand(23));
        before[i] = i == lane ? hard.sum : either_sign(random_significand(23));
        want[i] = fmaf(hard.weight, values[i], before[i]);
    }
    for (enum simd_level simd = SIMD_NONE; simd <= simd_best(); simd++) {
        const float *input = values;
        float *sums = memcpy(got, before, sizeof got);
        const struct terms terms = {&input, 1, &hard.weight, 0};
        float_routines(simd)->sum_terms(&sums, 1, ROW_GRAIN, &terms, SUM_CONTINUE);
        for (int i = 0; i < ROW_GRAIN; i++)
            if (got[i] != want[i])
                fail_msg("%s: %a * %a + %a is %a, not %a", simd_name(simd), hard.weight, values[i],
                         before[i], got[i], want[i]);
    }
}

/* Returns how many of the cases go wrong when they are rounded twice. */
static int check_cases(struct operands (*draw)(void))
{
    int traps = 0;
    for (int i = 0; i < ROUNDS; i++) {
        struct operands hard = draw();
        const float scale = ldexpf(1, random_between(-40, 40));
        hard.value = either_sign(hard.value * scale);
        hard.sum = either_sign(hard.sum * scale);
        check_lane(hard, i % ROW_GRAIN);
        traps += (float)((double)hard.weight * hard.value + hard.sum) !=
                 fmaf(hard.weight, hard.value, hard.sum);
    }
    return traps;
}

static void sums_are_rounded_once(void **state)
{
    (void)state;
    assert_true(check_cases(nearly_half_a_place) > ROUNDS / 4);
    assert_true(check_cases(halfway_product) > ROUNDS / 50);
}

static void ties_go_to_even_and_cancellation_is_exact(void **state)
{
    (void)state;
    check_cases(short_product);
    check_cases(cancelling);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_rounded_once),
        cmocka_unit_test(ties_go_to_even_and_cancellation_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
