/* Random progressive JPEGs, and random damage. */
#pragma once

#include "tests/unit/jpeg_files.h"

/* Like libjpeg_write(), with a random legal script: DC scans of one, two or three components; up to
 * three bands and three refinements for each component; and the components' scans in any order. */
struct buffer libjpeg_write_progressive(const struct image *image, struct jpeg_recipe recipe);

/* A copy with one to three bytes changed. Free the data with free(). */
struct buffer altered_copy(struct buffer file);
