/* The tracks of an AVIF animation. Any thread. Whatever is missing or broken reads as empty. */
#pragma once

#include "core/memory.h"

/* Whether the file has a track of pictures. */
bool tracks_have_pictures(struct bytes file);

/* Edits the file in place, to leave libavif only the first track of pictures and its alpha: before
 * 1.2 it takes a depth map for alpha, and refuses sound. Returns whether other pictures were
 * hidden, apart from thumbnails. */
bool tracks_keep_first(struct buffer *file);

/* How often the file's first track is played; 0 for ever. */
uint32_t tracks_plays(struct bytes file);
