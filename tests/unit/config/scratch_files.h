/* A folder of files for one test: pass the first two to cmocka_unit_test_setup_teardown(). */
#pragma once

#include "core/base.h"

/* A new, empty folder is the working directory between these. */
int scratch_enter(void **state);
int scratch_leave(void **state);

/* Makes the path's folders too. */
void scratch_write(const char *path, struct bytes content);

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* A string literal's bytes, NULs inside it included. */
#define LITERAL(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})
