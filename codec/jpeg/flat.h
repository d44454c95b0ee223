/* Finds the entries of pieces that lie in a flat area of a baseline JPEG.
 *
 * There, every MCU is the same few bits: for each block, "same mean as the last" and "end of
 * block". A decoder that starts at a wrong place in such data may never fall into step. But the
 * tables say what those bits are, so the right place can be recognised. */
#pragma once

#include "codec/jpeg/scan.h"

/* Sets the entries that it recognises. */
void jpeg_mark_flat_pieces(struct jpeg_scan *scan);
