/* The Multi-Picture Format's index of the JPEGs that follow the first in one file. Any thread. */
#pragma once

#include "core/base.h"

/* Whether any of them is a picture in its own right, as a stereo pair's other half is, and not a
 * thumbnail, a gain map or a depth map. `index` points into `file`, just after its segment's name.
 */
bool jpeg_has_more_pictures(struct bytes file, struct bytes index);
