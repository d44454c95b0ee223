/* Answers HELPER_UNPACK: sends a HEIC's tiles undecoded, as codec/heic/tiles.h describes them.
 *
 * It succeeds only where decoding them gives the pixels that hevc.h and paint.h would. A failure
 * says nothing of the file, since blurd then asks for HELPER_DECODE. */
#pragma once

#include "codec/helper/program/heif/layout.h"

bool unpack_tiles(const struct layout *layout, struct error *error);
