/* Brings a picture down to the one channel that a mix takes as its mask. Any thread. */
#pragma once

#include "core/image.h"
#include "core/work.h"
#include "filter/plan/mask_levels.h"

/* The mask is the picture's alpha if any pixel is more than half clear, and else its greatest
 * colour. It has the picture's size and depth, and for a picture of one channel is that same image.
 * False if stopped. */
bool mask_from_picture(const struct image *mask, const struct image *picture,
                       struct mask_levels *levels, struct work *work);
