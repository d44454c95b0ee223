/* The primitives that sum pixels on the device, bit for bit against plain C. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/draws.h"
#include "tests/unit/gpu/device.h"
#include "tests/unit/linear_specs.h"

enum { LAYOUTS = 8 };

static struct shape layout(int index, int width, int height)
{
    return (struct shape){width, height, index % 4 + 1, index % LAYOUTS < 4 ? 8 : 16};
}

/* Even the reduced size is more than one tile each way. */
static void check_drawn(linear_case_maker *make, int max_side, int count)
{
    require_gpu();
    for (int i = 0; i < SIZED(count, count / 3); i++) {
        const struct linear_case drawn = make(SIZED(max_side, MIN(max_side, 90)));
        assert_gpu_matches_plain_c(drawn.json, drawn.source, 1);
        free(drawn.json);
    }
}

/* One step, with any border unless it is a resize. */
static void check_step(struct shape source, const char *op, const char *keys)
{
    require_gpu();
    char *json = NULL;
    const char *border = op[0] == 'r' ? "" : random_border_name();
    assert_true(asprintf(&json, "{\"steps\":[{\"op\":\"%s\",\"border\":\"%s\",%s}]}", op, border,
                         keys) > 0);
    assert_gpu_matches_plain_c(json, source, 1);
    free(json);
}

static void write_weights(FILE *text, const char *before, int count)
{
    fputs(before, text);
    for (int i = 0; i < count; i++)
        fprintf(text, "%d%c", random_between(1, 999), i + 1 < count ? ',' : ']');
}

static void check_kernel(struct shape source, int width, int height, bool separable)
{
    char *keys = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&keys, &size);
    assert_non_null(text);
    if (separable) {
        write_weights(text, "\"kernel\":{\"x\":[", width);
        write_weights(text, ",\"y\":[", height);
        fputc('}', text);
    } else {
        fprintf(text, "\"width\":%d,\"height\":%d,", width, height);
        write_weights(text, "\"kernel\":[", width * height);
    }
    assert_int_equal(fclose(text), 0);
    check_step(source, "convolve", keys);
    free(keys);
}

static void test_random_separable(void **state)
{
    (void)state;
    check_drawn(random_separable_case, 6, 40);
    check_drawn(random_separable_case, 200, 60);
    check_drawn(random_long_separable_case, 100, 12);
}

static void test_random_dense(void **state)
{
    (void)state;
    check_drawn(random_dense_case, 6, 40);
    check_drawn(random_dense_case, 150, 60);
    check_drawn(random_long_dense_case, 100, 12);
    check_drawn(random_huge_dense_case, 40, 6);
}

static void test_random_whole_dense(void **state)
{
    (void)state;
    check_drawn(random_whole_dense_case, 6, 20);
    check_drawn(random_whole_dense_case, 150, SIZED(40, 15));
}

/* Every way out of the unrolled loop, and each side of the widths that take one more panel. */
static void test_whole_dense_sizes(void **state)
{
    (void)state;
    for (int height = 16; height <= 52; height++)
        check_kernel(SIZED(layout(height % 4, 70, 35), layout(0, 9, 3)), 76 - height, height,
                     false);
    for (int side = 4; side < SIZED(16, 5); side++) {
        check_kernel(layout(side % 8, 70, 35), 101, side, false);
        check_kernel(layout(side % 8, 70, 35), side, 101, false);
    }
}

/* Ordinary weights overflow 32-bit sums only in kernels this large. */
static void test_largest_kernels(void **state)
{
    (void)state;
    require_full_size();
    check_drawn(random_largest_kernel_case, 4, 10);
    check_kernel((struct shape){5, 3, 4, 8}, 511, 511, false);
}

static void test_random_sparse(void **state)
{
    (void)state;
    check_drawn(random_sparse_case, 6, 30);
    check_drawn(random_sparse_case, 150, 60);
}

/* Several strips and slabs, each way. */
static void test_large_kernels_in_slabs(void **state)
{
    (void)state;
    for (int i = 0; i < SIZED(4, 2); i++) {
        const int index = SIZED(i, 0);
        const struct shape source = i % 2 ? layout(index, 4200, 3) : layout(index, 3, 2400);
        check_kernel(source, 23, 23, false);
        check_step(source, "blur", "\"type\":\"disk\",\"radius\":20");
        check_step(source, "blur", "\"type\":\"disk\",\"radius\":16,\"linear\":true");
        check_step(source, "blur", "\"type\":\"motion\",\"length\":70,\"angle\":20");
    }
}

static void test_random_box(void **state)
{
    (void)state;
    check_drawn(random_box_case, 6, 20);
    check_drawn(random_box_case, 150, 50);
}

static void test_random_resample(void **state)
{
    (void)state;
    check_drawn(random_wide_gaussian_case, 6, 10);
    check_drawn(random_wide_gaussian_case, 250, 40);
    check_drawn(random_resize_case, 200, 60);
}

/* Rows that end within a word, a quad or a tile, and rows with no padding after them. */
static void test_ragged_rows_in_every_layout(void **state)
{
    (void)state;
    static const int widths[] = {1, 2, 3, 5, 10, 21, 32, 63, 65, 257};
    for (int i = 0; i < LAYOUTS * (int)COUNT_OF(widths); i++) {
        const struct shape source = layout(i, widths[i / LAYOUTS], random_between(15, 34));
        check_kernel(source, 3, 3, false);
        check_kernel(source, 6, 7, false);
        check_step(source, "blur", "\"sigma\":1.5");
        check_step(source, "blur", "\"sigma\":20");
        check_step(source, "blur", "\"radius\":2");
    }
}

static void test_every_small_kernel(void **state)
{
    (void)state;
    for (int width = 2; width <= 6; width++)
        for (int height = 2; height <= 6; height++)
            check_kernel(layout(width + 5 * height, 270, 35), width, height, false);
}

/* Every way out of the unrolled loop, and each side of every limit on a separable kernel. */
static void test_every_short_length(void **state)
{
    (void)state;
    for (int taps = 1; taps <= 59; taps++) {
        check_kernel(layout(taps, SIZED(70, 20), SIZED(70, 20)), taps, 60 - taps, true);
        check_kernel(layout(taps, SIZED(70, 20), SIZED(20, 3)), taps + 1, 2, false);
    }
}

/* Sixteen bits show a sum taken in another order. */
static void test_sums_nest_as_planned(void **state)
{
    (void)state;
    static const int sizes[][2] = {{16, 8},  {43, 3},  {128, 2}, {129, 2}, {2, 128},
                                   {2, 129}, {257, 3}, {3, 257}, {31, 31}, {130, 130}};
    for (int i = 0; i < (int)COUNT_OF(sizes); i++) {
        const struct shape source = {SIZED(90, 20), SIZED(50, 9), SIZED(3, 1) + i % 2, 16};
        check_kernel(source, sizes[i][0], sizes[i][1], false);
        check_kernel(source, sizes[i][0], sizes[i][1], true);
    }
}

static void test_kernels_taken_in_pieces(void **state)
{
    (void)state;
    for (int channels = SIZED(1, 4); channels <= 4; channels++) {
        const struct shape source = {SIZED(67, 20), SIZED(35, 3), channels, 16};
        check_kernel(source, 63, 63, false);
        check_kernel(source, 127, SIZED(127, 33), false);
    }
}

/* The row sums of this one fill more than one slab. */
static void test_long_kernel_in_slabs(void **state)
{
    (void)state;
    require_full_size();
    check_kernel((struct shape){2100, 1, 4, 8}, 2, 4095, true);
}

/* Several blocks across, with and without the table, and each side of what 32 bits can sum. */
static void test_box_limits(void **state)
{
    (void)state;
    check_step((struct shape){2500, 20, 3, 8}, "blur", "\"radius\":[3,15]");
    check_step((struct shape){2500, 20, 3, 8}, "blur", "\"radius\":[50,16]");
    check_step((struct shape){4500, 18, 1, 8}, "blur", "\"radius\":1000");
    check_step((struct shape){2500, 18, 4, 16}, "blur", "\"radius\":1000,\"linear\":true");
    static const char *const radii[] = {"\"radius\":128", "\"radius\":129", "\"radius\":200"};
    for (size_t i = 0; i < 4 * COUNT_OF(radii); i += SIZED(1, 2)) {
        check_step((struct shape){2, 2, 1, 16}, "blur", radii[i / 4]);
        check_step((struct shape){2, 2, 2, 8}, "blur", radii[i / 4]);
    }
}

/* From one chain a sum to more than a group of threads takes at once. */
static void test_long_resamples(void **state)
{
    (void)state;
    for (int i = 0; i < LAYOUTS; i++) {
        const int side = 190 << i / 2;
        check_step(layout(i, side, 21), "resize", "\"width\":5,\"fit\":\"stretch\"");
        check_step(layout(i, 21, side), "resize", "\"height\":5,\"fit\":\"stretch\"");
    }
    check_step((struct shape){1500, SIZED(1100, 20), 3, 16}, "blur", "\"sigma\":700");
}

static void test_longest_resamples(void **state)
{
    (void)state;
    require_full_size();
    check_step((struct shape){65535, 2, 3, 8}, "resize", "\"width\":1,\"fit\":\"stretch\"");
    check_step((struct shape){2, 65535, 2, 16}, "resize", "\"height\":2,\"fit\":\"stretch\"");
    check_step((struct shape){3, 2, 4, 8}, "resize", "\"height\":65535,\"fit\":\"stretch\"");
}

/* A pattern as the argument picks tests by name, for the sanitizers' slow runs. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_separable),
        cmocka_unit_test(test_random_dense),
        cmocka_unit_test(test_random_whole_dense),
        cmocka_unit_test(test_whole_dense_sizes),
        cmocka_unit_test(test_largest_kernels),
        cmocka_unit_test(test_random_sparse),
        cmocka_unit_test(test_large_kernels_in_slabs),
        cmocka_unit_test(test_random_box),
        cmocka_unit_test(test_random_resample),
        cmocka_unit_test(test_ragged_rows_in_every_layout),
        cmocka_unit_test(test_every_small_kernel),
        cmocka_unit_test(test_every_short_length),
        cmocka_unit_test(test_sums_nest_as_planned),
        cmocka_unit_test(test_kernels_taken_in_pieces),
        cmocka_unit_test(test_long_kernel_in_slabs),
        cmocka_unit_test(test_box_limits),
        cmocka_unit_test(test_long_resamples),
        cmocka_unit_test(test_longest_resamples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
