/* A matrix of weights, and the ways that a caller may write one. Any thread, with its own kernels.
 * Mistakes are ERROR_BAD_SPEC; a function that takes an arena can also fail as that does. */
#pragma once

#include "core/image.h"
#include "filter/spec/key.h"

enum {
    KERNEL_MAX_SIDE = 4095,
    KERNEL_MAX_SQUARE = 511,
    KERNEL_MAX_WEIGHTS = KERNEL_MAX_SQUARE * KERNEL_MAX_SQUARE,
    ELEMENT_MAX_SIDE = 127, /* Of a morphology step's shape. */
};

struct kernel_totals {
    double sum, gain;        /* Of the weights, and of their absolute values. */
    bool positive, negative; /* Whether any weight is. */
};

/* The arrays belong to the arena that the kernel was read into. Steps may share them. */
struct kernel {
    int width, height;
    double *weights; /* In reading order; or NULL, for the outer product of `x` and `y`. */
    double *x, *y;
    bool flat; /* It came as a flat list, and is one row until kernel_set_sides(). */
    struct kernel_totals totals; /* Only of a kernel that was read. */
};

/* The keys of an outer product, {"x": [..], "y": [..]}. */
enum { FACTOR_X, FACTOR_Y, FACTOR_COUNT };
extern const struct key_list kernel_factor_keys;

/* The outer product of two kernels of one row each, whose arrays it shares. */
struct kernel kernel_of_factors(const struct kernel *x, const struct kernel *y);

/* Fails if a matrix of weights may not be this large. */
bool kernel_check_sides(int width, int height, struct error *error);

/* Reads rows or a flat list, for a key of type KEY_WEIGHTS, KEY_KERNEL or KEY_ELEMENT. */
bool kernel_read_list(const struct key *key, const cJSON *json, struct kernel *kernel,
                      struct host_arena *arena, struct error *error);

/* Whether a string given as a kernel is a name, and not its weights. */
bool kernel_text_is_name(const char *text);

/* Takes the levels of an opaque grey image as the weights. */
bool kernel_read_image(const struct image *image, struct kernel *kernel, struct host_arena *arena,
                       struct error *error);

/* Cuts a flat list into rows of these sides, or checks that any other kernel has them. A side of 0
 * is one that the caller did not give. */
bool kernel_set_sides(struct kernel *kernel, int width, int height, struct error *error);

/* Turns it by 180 degrees. */
void kernel_flip(struct kernel *kernel);
