/* Each test in this folder is built for a real GPU, and for the fake one of tests/fake_gpu/. */
#pragma once

#include <stdbool.h>

/* Skips the calling test, and says so, if there is no GPU; fails it if TEST_BACKEND is "gpu". */
void require_gpu(void);

/* The fake GPU is slow, so it gets fewer cases and smaller pictures, unless TEST_SIZE is "full".
 * So does a real one if it is "reduced", which suits racecheck. */
bool at_full_size(void);
#define SIZED(full, reduced) (at_full_size() ? (full) : (reduced))

/* As require_gpu(), for a test that cannot be made smaller. */
void require_full_size(void);
