/* stb_image, cut down to TGA and PSD. One thread at a time. */
#pragma once

#include "codec/helper/protocol.h"

/* Decodes the file that is `header` followed by the input from `offset` on, to pixels of 8 bits in
 * memory from malloc(). Fails unless they have `shape`, and, unlike stb_image, if any are missing.
 */
uint8_t *stb_decode(const char *title, struct bytes header, uint64_t offset, struct shape shape,
                    struct error *error);
