/* The functions behind gif_codec, as `struct codec` describes them. */
#pragma once

#include "codec/codec.h"

bool gif_open(struct reader *reader, struct error *error);
bool gif_read(struct reader *reader, const struct image *image, struct work *work,
              struct error *error);
