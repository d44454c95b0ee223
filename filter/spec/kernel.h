/* A matrix of weights, and the ways that a caller may spell one. */
#pragma once

#include "core/image.h"
#include "filter/spec/key.h"

enum {
    KERNEL_MAX_SIDE = 4095,
    KERNEL_MAX_SQUARE = 127,
    KERNEL_MAX_WEIGHTS = KERNEL_MAX_SQUARE * KERNEL_MAX_SQUARE,
};

/* The arrays are in the arena that it was read into. */
struct kernel {
    int width, height;
    double *weights; /* In reading order; or NULL, for the outer product of `x` and `y`. */
    double *x, *y;
    bool flat; /* One row that kernel_set_sides() has yet to fold. */
};

/* The members of {"x": [..], "y": [..]}. */
extern const struct key_list kernel_factor_keys;

/* Whether a matrix of weights may be this large. */
bool kernel_check_sides(int width, int height, struct error *error);

/* key_read() for KEY_WEIGHTS, KEY_KERNEL and KEY_ELEMENT. */
bool kernel_read(const struct key *key, const cJSON *json, struct kernel *kernel,
                 struct host_arena *arena, struct error *error);

/* Whether a string given as a kernel is a name, and not its weights. */
bool kernel_text_is_name(const char *text);

struct kernel *kernel_from_image(const struct image *image, struct host_arena *arena,
                                 struct error *error);

/* Folds a flat list, or checks that any other kernel has these sides. 0 is a side not given. */
bool kernel_set_sides(struct kernel *kernel, int width, int height, struct error *error);

/* Turns it by 180 degrees. */
void kernel_flip(struct kernel *kernel);
