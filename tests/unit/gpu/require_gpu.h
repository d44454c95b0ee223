#pragma once

/* Skips the test if there is no GPU, and says so; with TEST_BACKEND=gpu that is a failure. */
void require_gpu(void);
