/* Tells from an AV1 still's headers whether it is coded losslessly, which libavif does not say. */
#pragma once

#include "core/base.h"

/* `stream` need only reach the start of the frame. Returns the frame's quantizer index, which is 0
 * for lossless coding. It is -1 unless the headers are of the short kind that most stills have. */
int av1_quantizer(struct bytes stream);
