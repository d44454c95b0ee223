/* JPEGs written and read by libjpeg itself, as the oracle for the code that takes them apart. */
#pragma once

#include "core/memory.h"
#include "tests/unit/support.h"

struct jpeg_recipe {
    int quality;
    int luma_columns, luma_rows; /* Sampling factors; chroma is 1x1. */
    unsigned restart_interval;   /* In MCUs. */
    bool optimise, progressive, rgb;
};

/* `image` is 8-bit grey or RGB. Free the data with free(). */
struct buffer libjpeg_write(const struct image *image, struct jpeg_recipe recipe);

/* Returns how many warnings libjpeg gave. The file's headers must be sound. */
long libjpeg_read(struct bytes file, const struct image *image);
