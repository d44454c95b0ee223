/* A tile's settings as the driver wants them, in place of HEVC's parameter sets. */
#pragma once

#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_cuviddec.h>

#include "codec/heic/tiles.h"

enum { MACROBLOCK_SIDE = 16 }; /* The unit of the driver's sizes. */

/* For a slice from slice.h, which `picture` borrows. Fills in all but CurrPicIdx. */
void nvdec_describe_picture(CUVIDPICPARAMS *picture, const struct hevc_settings *settings,
                            struct bytes slice);
