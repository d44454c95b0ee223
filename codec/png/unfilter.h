/* Undoes PNG's row filters, a band of rows at a time. Any thread. */
#pragma once

#include "codec/png/band.h"
#include "core/simd.h"

/* False, with nothing written, if a row names a filter that does not exist. */
bool png_unfilter(const struct png_band *band, enum simd_level level);
