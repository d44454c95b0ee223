/* Reads a kernel, in any of the ways that a caller may write one. Any thread, with its own kernels.
 * Mistakes are ERROR_BAD_SPEC; a function that takes an arena can also fail as that does. */
#pragma once

#include "filter/ops/op.h"

/* The keys of an outer product, {"x": [..], "y": [..]}. */
enum { FACTOR_X, FACTOR_Y, FACTOR_COUNT };
extern const struct key_list kernel_factor_keys;

/* The outer product of two kernels of one row each, whose arrays it shares. */
struct kernel kernel_of_factors(const struct kernel *x, const struct kernel *y);

/* Reads rows or a flat list, for a key of type KEY_WEIGHTS, KEY_KERNEL or KEY_ELEMENT. */
bool kernel_read_list(const struct key *key, const cJSON *json, struct kernel *kernel,
                      struct host_arena *arena, struct error *error);

/* Whether a string given as a kernel is a name, and not its weights. */
bool kernel_text_is_name(const char *text);

/* Takes the levels of an opaque grey image as the weights. */
bool kernel_read_image(const struct image *image, struct kernel *kernel, struct host_arena *arena,
                       struct error *error);
