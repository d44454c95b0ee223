/* What the fuzz targets for image files share. */
#pragma once

#include "core/base.h"

/* Probes the file and decodes it, if it is small. Aborts if a failure is not the file's fault, or
 * if a success leaves any pixel unwritten, which would show another request's memory. */
void check_image_file(struct bytes file);
