/* What the parts of the kernel benchmark share. Any failure ends the program. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "filter/plan/plan.h"

/* For calls whose status is 0 on success. */
#define CHECK(call) ((call) ? (fprintf(stderr, "kernels: failed: %s\n", #call), exit(1)) : (void)0)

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

/* Images on the device have this many readable rows above and below. */
enum { MARGIN_ROWS = 256 };

/* kernels_cases.c */

/* Whether the name holds one of the words between commas. One that ends in '$' has to end it. */
bool is_chosen(const char *name, const char *words);

/* `json` has ' for ", and is changed. If there is a `picture`, it is named "m". */
struct plan *plan_of_quoted_json(char *json, struct shape image, const struct shape *picture);

uint8_t *device_tables(const struct plan *plan); /* Free them with cudaFree(). */

/* kernels_steps.c */

/* Times the chosen steps, and prints a line of JSON for each. */
void report_steps(const struct image *rgb, const char *words);

/* kernels_timing.c */

struct image device_image(struct shape shape);
void device_image_free(struct image *image);
void *device_copy(const void *data, size_t bytes); /* Free it with cudaFree(). */

/* Enqueues the work once on the default stream. False if it cannot be done that way. */
typedef bool contender(void *context, const struct image *source, const struct image *target);

/* Pairs of images to use in turn, together larger than any L2 cache. */
enum { ROTATION = 8 };
struct rotation {
    struct image sources[ROTATION], targets[ROTATION];
};
void rotation_init(struct rotation *rotation, const struct image *source, struct shape target);
void rotation_free(struct rotation *rotation);

/* Runs once into a spoiled target, and copies that to `result`, on the host. */
bool run_once(contender *run, void *context, const struct rotation *rotation,
              const struct image *result);

/* The median of up to 41 runs, fewer if they are slow. */
double median_ms(contender *run, void *context, const struct rotation *rotation);

/* The greatest difference between two host images' samples within `part`. */
int greatest_difference(const struct image *a, const struct image *b, struct rect part);

/* kernels_npp.c */

struct peer_time {
    const char *name; /* NULL if no way gave the right picture. */
    bool bordered;
    double ms;
};

/* The fastest of NPP's ways that give `expected`, within NPP's rounding. */
struct peer_time fastest_npp_way(const struct bench_case *bench_case,
                                 const struct rotation *rotation, const struct image *expected);
