/* Device images, and checking and timing work on them. */
#pragma once

#include "bench/support.h"

/* Images on the device have this many readable rows above and below. */
enum { MARGIN_ROWS = 256 };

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
