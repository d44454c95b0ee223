/* Describes and chooses cases, and turns them into plans. */
#pragma once

#include "bench/support.h"
#include "filter/plan/plan.h"

/* The work that NPP can also do, on 8-bit RGB. */
enum family { NO_PEER, DENSE, GAUSSIAN, BOX, MEDIAN, ERODE };

struct bench_case {
    const char *name;
    enum family family;
    int side;         /* Of the kernel. A Gaussian's is 8 sigma + 1. */
    const char *keys; /* Of the one step. A DENSE case's kernel is added to them. */
    int channels, depth;
};

/* A dense case's weights: not separable, and the same when turned half round, as NPP turns them. */
static inline int dense_weight(int side, int i, int j)
{
    const int dx = i - side / 2, dy = j - side / 2;
    return 1 + (dx * dx + 3 * dy * dy + abs(dx + 2 * dy)) % 7;
}

/* Whether the name holds one of the words between commas. One that ends in '$' has to end it. */
bool is_chosen(const char *name, const char *words);

/* `json` has ' for ", and is changed. If there is a `picture`, it is named "m". */
struct plan *plan_of_quoted_json(char *json, struct shape image, const struct shape *picture);

uint8_t *device_tables(const struct plan *plan); /* Free them with cudaFree(). */
