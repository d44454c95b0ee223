/* Turns a decoded tile into the picture's pixels, as codec/heic/ycbcr.h defines them. Threads may
 * paint different tiles at once. */
#pragma once

#include "codec/helper/program/heif/layout.h"
#include "codec/helper/program/heif/planes.h"

/* The canvas is the whole picture as it is stored. Fails if the planes are too small for the tile,
 * or their matrix is unknown. */
bool paint_tile(const struct image *canvas, const struct tile *tile, const struct planes *planes,
                struct error *error);
