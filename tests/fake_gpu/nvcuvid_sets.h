/* Turns the driver's picture parameters back into HEVC's parameter sets (ITU-T H.265, 7.3.2). */
#pragma once

#include <ffnvcodec/dynlink_loader.h>

enum { PARAMETER_SETS_BYTES = 256 };

/* Writes them with their start codes, and returns their size. Any scaling lists are the default. */
size_t write_parameter_sets(uint8_t *start, const CUVIDHEVCPICPARAMS *hevc);
