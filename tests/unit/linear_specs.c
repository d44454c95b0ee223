#include "tests/unit/linear_specs.h"

#include <math.h>
#include <stdio.h>

#include "tests/unit/draws.h"

/* A case whose step is being written. */
struct draft {
    struct linear_case made;
    size_t size;
    FILE *text;
};

static void begin(struct draft *draft, struct shape source, const char *op)
{
    draft->made.source = source;
    draft->text = open_memstream(&draft->made.json, &draft->size);
    assert_non_null(draft->text);
    fprintf(draft->text, "{\"steps\":[{\"op\":\"%s\"", op);
}

static struct linear_case finish(struct draft *draft)
{
    fputs("}]}", draft->text);
    assert_int_equal(fclose(draft->text), 0);
    return draft->made;
}

static void add_border(const struct draft *draft)
{
    fprintf(draft->text, ",\"border\":\"%s\"", random_border_name());
}

static void maybe_add_linear(const struct draft *draft)
{
    if (one_in(4))
        fputs(",\"linear\":true", draft->text);
}

static void maybe_add_regions(const struct draft *draft)
{
    if (!one_in(4))
        return;
    const struct shape source = draft->made.source;
    fputs(",\"regions\":[", draft->text);
    for (int left = random_between(1, 3); left > 0; left--) {
        const int x = random_between(0, source.width - 1);
        const int y = random_between(0, source.height - 1);
        const int width = random_between(2, source.width / 2 + 2);
        const int height = random_between(2, source.height / 2 + 2);
        fprintf(draft->text, "{\"x\":%d,\"y\":%d,\"width\":%d,\"height\":%d}%s", x, y, width,
                height, left > 1 ? "," : "]");
    }
}

static struct linear_case finish_blur(struct draft *draft)
{
    add_border(draft);
    maybe_add_linear(draft);
    maybe_add_regions(draft);
    return finish(draft);
}

enum pattern {
    FULL,
    QUARTER_FULL,
    SCATTERED, /* Few enough for a list of taps. */
    PEAKED,    /* The middle weight is about as large as all the others together. */
    FLAT,      /* Equal weights, in runs. */
};

/* Signed weights lean positive, which keeps the gain low and most results off black and white. */
static void add_weights(const struct draft *draft, int count, bool is_signed, enum pattern pattern)
{
    bool in_run = true;
    for (int i = 0; i < count; i++) {
        int weight = random_between(is_signed ? -30 : 1, 99);
        if ((pattern == QUARTER_FULL && !one_in(4)) || (pattern == SCATTERED && !one_in(8)))
            weight = 0;
        if (pattern == FLAT) {
            in_run ^= one_in(12);
            weight = in_run ? 100 : 0;
        }
        if (i == count / 2)
            weight = pattern == PEAKED ? 50 * count : 100;
        fprintf(draft->text, "%c%d", i ? ',' : '[', weight);
    }
    fputc(']', draft->text);
}

static struct linear_case patterned_convolution(struct shape source, int width, int height,
                                                bool separable, enum pattern pattern)
{
    struct draft draft;
    begin(&draft, source, "convolve");
    const bool is_signed = one_in(2);
    if (separable) {
        fputs(",\"kernel\":{\"x\":", draft.text);
        add_weights(&draft, width, is_signed, pattern);
        fputs(",\"y\":", draft.text);
        add_weights(&draft, height, is_signed, pattern);
        fputc('}', draft.text);
    } else {
        fprintf(draft.text, ",\"width\":%d,\"height\":%d,\"kernel\":", width, height);
        add_weights(&draft, width * height, is_signed, pattern);
    }

    static const char *const rules[] = {"auto", "premultiply", "keep", "straight"};
    fprintf(draft.text, ",\"alpha\":\"%s\"", rules[random_between(0, 3)]);
    if (one_in(4))
        fprintf(draft.text, ",\"offset\":%.1f", random_between(-500, 500) / 10.0);
    if (one_in(4))
        fputs(",\"absolute\":true", draft.text);
    if (one_in(3)) {
        const int anchor_x = random_between(0, width - 1);
        fprintf(draft.text, ",\"anchor\":[%d,%d]", anchor_x, random_between(0, height - 1));
    }
    add_border(&draft);
    maybe_add_linear(&draft);
    if (one_in(4) && width <= source.width && height <= source.height)
        fputs(",\"size\":\"valid\"", draft.text);
    else if (one_in(4) && width * height < 1000)
        fputs(",\"size\":\"full\"", draft.text);
    else
        maybe_add_regions(&draft);
    return finish(&draft);
}

static struct linear_case convolution(struct shape source, int width, int height, bool separable)
{
    return patterned_convolution(source, width, height, separable, one_in(4) ? QUARTER_FULL : FULL);
}

static struct linear_case long_convolution(int max_side, int length, int breadth, bool separable)
{
    struct shape source = random_shape(max_side);
    const bool tall = one_in(2);
    *(tall ? &source.width : &source.height) = random_between(1, 6);
    return convolution(source, tall ? breadth : length, tall ? length : breadth, separable);
}

static struct linear_case sharpening(struct shape source, double sigma)
{
    struct draft draft;
    begin(&draft, source, "sharpen");
    const double amount = random_magnitude(0.2, 4);
    fprintf(draft.text, ",\"sigma\":%.2f,\"amount\":%.2f,\"threshold\":%d", sigma, amount,
            one_in(2) ? 0 : random_between(1, 20));
    add_border(&draft);
    maybe_add_regions(&draft);
    return finish(&draft);
}

static struct linear_case gaussian(struct shape source, double sigma, double other_sigma)
{
    struct draft draft;
    begin(&draft, source, "blur");
    const bool swap = one_in(2);
    fprintf(draft.text, ",\"sigma\":[%.2f,%.2f]", swap ? other_sigma : sigma,
            swap ? sigma : other_sigma);
    return finish_blur(&draft);
}

struct linear_case random_separable_case(int max_side)
{
    const struct shape source = random_shape(max_side);
    const double sigma = random_magnitude(0.3, 6);
    if (one_in(6))
        return sharpening(source, sigma);
    if (one_in(3))
        return gaussian(source, sigma, one_in(2) ? sigma : 6 * random_fraction());
    const int width = (int)random_magnitude(1, 40);
    return convolution(source, width, (int)random_magnitude(1, 40), true);
}

struct linear_case random_long_separable_case(int max_side)
{
    const int length = one_in(8) ? 4095 : (int)random_magnitude(100, 1000);
    return long_convolution(max_side, length, random_between(1, 5), true);
}

struct linear_case random_dense_case(int max_side)
{
    const struct shape source = random_shape(max_side);
    if (!one_in(4)) {
        const int width = (int)random_magnitude(2, 21);
        return convolution(source, width, (int)random_magnitude(2, 21), false);
    }
    struct draft draft;
    begin(&draft, source, "blur");
    const int size = random_between(1, 9);
    if (one_in(2))
        fprintf(draft.text, ",\"type\":\"disk\",\"radius\":%d", size);
    else
        fprintf(draft.text, ",\"type\":\"motion\",\"length\":%d,\"angle\":%d", 3 * size,
                random_between(0, 359));
    return finish_blur(&draft);
}

struct linear_case random_long_dense_case(int max_side)
{
    const int breadth = random_between(2, 6);
    return long_convolution(max_side, random_between(100, 961 / breadth), breadth, false);
}

struct linear_case random_huge_dense_case(int max_side)
{
    if (one_in(4))
        return long_convolution(max_side, one_in(2) ? 4095 : random_between(500, 2000), 2, false);
    struct shape source = random_shape(max_side);
    source.depth = 16;
    source.channels = 2 * random_between(1, 2);
    const int width = (int)random_magnitude(32, 200);
    return convolution(source, width, (int)random_magnitude(32, 200), false);
}

struct linear_case random_whole_dense_case(int max_side)
{
    const struct shape source = random_shape(max_side);
    const int width = (int)random_magnitude(4, 100);
    const int height = (int)random_magnitude(400.0 / width + 1, 101);
    return patterned_convolution(source, width, height, false, one_in(3) ? PEAKED : FULL);
}

struct linear_case random_sparse_case(int max_side)
{
    const struct shape source = random_shape(max_side);
    if (one_in(2)) {
        const int width = (int)random_magnitude(10, 80), height = (int)random_magnitude(10, 80);
        return patterned_convolution(source, width, height, false, one_in(2) ? FLAT : SCATTERED);
    }
    struct draft draft;
    begin(&draft, source, "blur");
    const int size = (int)random_magnitude(10, 62);
    if (one_in(2))
        fprintf(draft.text, ",\"type\":\"disk\",\"radius\":%d", size / 2 + 3);
    else
        fprintf(draft.text, ",\"type\":\"motion\",\"length\":%d,\"angle\":%d", 2 * size,
                random_between(0, 359));
    return finish_blur(&draft);
}

struct linear_case random_largest_kernel_case(int max_side)
{
    static const int sizes[][2] = {{511, 511}, {4095, 63}, {127, 2047}, {63, 4095}};
    const int *size = sizes[one_in(2) ? 0 : random_between(1, 3)];
    return patterned_convolution(random_shape(max_side), size[0], size[1], false,
                                 (enum pattern)random_between(FULL, FLAT));
}

struct linear_case random_box_case(int max_side)
{
    struct draft draft;
    begin(&draft, random_shape(max_side), "blur");
    const int radius = one_in(10) ? 1000 : (int)random_magnitude(1, 1000);
    const int other = one_in(2) ? radius : (int)random_magnitude(0.5, 1000);
    const bool swap = one_in(2);
    fprintf(draft.text, ",\"type\":\"box\",\"radius\":[%d,%d]", swap ? other : radius,
            swap ? radius : other);
    return finish_blur(&draft);
}

struct linear_case random_wide_gaussian_case(int max_side)
{
    const struct shape source = random_shape(max_side);
    if (one_in(6))
        return sharpening(source, random_magnitude(8, 100));
    const double sigma = random_magnitude(8, one_in(3) ? 1000 : 40);
    if (one_in(2))
        return gaussian(source, sigma, sigma);
    return gaussian(source, sigma, one_in(5) ? 0 : random_magnitude(0.5, 100));
}

struct linear_case random_resize_case(int max_side)
{
    struct draft draft;
    begin(&draft, random_shape(max_side), "resize");
    int sides[] = {draft.made.source.width, draft.made.source.height};
    for (int axis = 0; axis < 2; axis++)
        if (!one_in(5))
            sides[axis] =
                one_in(2) ? random_between(1, max_side) : (int)random_magnitude(1, max_side);
    fprintf(draft.text, ",\"width\":%d,\"height\":%d,\"fit\":\"%s\"", sides[0], sides[1],
            one_in(4) ? "cover" : "stretch");
    maybe_add_linear(&draft);
    return finish(&draft);
}
