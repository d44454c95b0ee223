/* Has the helper take a HEIC apart, so that the GPU can decode it. Any thread. */
#pragma once

#include "codec/codec.h"
#include "codec/heic/tiles.h"

/* The most that remote_read_tiles() allocates. For a picture of a megapixel or more, that is less
 * than its pixels take. The worker has the reader's scratch_bytes besides. */
size_t remote_tiles_bytes(const struct reader *reader);

/* Succeeds only if every tile is sound, and all have one size and depth. The caller then frees
 * picture->tiles. A failure gives no reason, since reader_read() is the judge of such a file. */
bool remote_read_tiles(const struct reader *reader, struct coded_picture *picture,
                       struct work *work);
