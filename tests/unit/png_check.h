/* What the tests of the host's and the device's PNG encoders share: pictures that are hard to
 * encode, and a reader built on zlib, which is stricter than libdeflate. */
#pragma once

#include "tests/unit/support.h"

enum pattern {
    PATTERN_PATCHES,
    PATTERN_NOISE,
    PATTERN_FLAT,
    PATTERN_SMOOTH,    /* Slopes that turn, so that each filter wins somewhere. */
    PATTERN_RUNS,      /* Stretches of every length from 1 to over twice deflate's longest. */
    PATTERN_FIBONACCI, /* Steps so skewed that an unlimited Huffman code would be too deep. */
    PATTERN_COUNT,
};

/* Row padding is random. Free it with image_free(). */
struct image pattern_image(enum pattern pattern, struct shape shape);

/* Calls `check` with each pattern in every layout at awkward sizes, the longest sides among them.
 */
void for_each_hard_image(void (*check)(const struct image *image));

/* The data of the file's first chunk of this type; NULL data if there is none. */
struct bytes png_chunk(struct bytes file, const char *type);

/* Fails the test unless the file has true checksums, nothing spare, and exactly these pixels. */
void assert_png_holds(struct bytes file, const struct image *image);

/* The size of zlib's stream for the file's own filtered rows. */
size_t size_by_zlib(struct bytes file, struct shape shape, int strategy);
