/* Joins the pages that the helper writes, one at a time, into one TIFF. */
#pragma once

#include "codec/animation/encoder.h"

extern const struct animation_container tiff_container;
