/* The functions behind pnm_codec, as `struct codec` describes them. */
#pragma once

#include "codec/codec.h"

bool pnm_open(struct reader *reader, struct error *error);
bool pnm_read(struct reader *reader, const struct image *image, struct work *work,
              struct error *error);
