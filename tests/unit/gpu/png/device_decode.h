/* Runs the device's PNG decoder as a job does, but on files of any size. */
#pragma once

#include "tests/unit/gpu/png/png_files.h"

/* False if the file is left to the host, and then `image` is zeroed. Free it with image_free(). */
bool decode_png_on_gpu(struct buffer file, struct image *image);
