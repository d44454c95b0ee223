/* What the unit tests share: cmocka, seeded random images, and a threaded `struct work`. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "core/image.h"
#include "core/work.h"

/* cmocka's fail() macro would hide ours. */
#include <cmocka.h>
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

/* One stream for the process, seeded by the variable TEST_SEED (default 1). */
uint32_t random_bits(void);
int random_between(int low, int high); /* Both included. */
double random_fraction(void);

/* Any layout, with sides from 1 to `max_side`. */
struct shape random_shape(int max_side);

/* Hard-edged patches under noise, some at black and white. Free it with image_free(). */
struct image random_image(struct shape shape);

/* `index` counts samples along the row. */
int sample_at(const struct image *image, int index, int y);
void set_sample(const struct image *image, int index, int y, int value);

/* Fails the test at the first sample that differs by more than `tolerance`, naming `what`. */
void assert_images_match(const struct image *got, const struct image *want, int tolerance,
                         const char *what);

/* Runs pieces on real threads, and says stop after `checks_left` calls of work_continue(). */
struct test_work {
    struct work work;
    _Atomic long checks_left;
};
void test_work_init(struct test_work *work, unsigned threads, long checks);
