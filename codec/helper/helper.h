/* Starts and stops blurd-helper, the program that runs the libraries of HEIC, AVIF, TIFF, JPEG XL,
 * PSD and TGA. Until it has started, blurd reads and writes none of those formats. */
#pragma once

#include "core/error.h"

/* Starts the blurd-helper that lies beside this program, and asks it for its formats. Call it once,
 * before any thread uses a codec. blurd can go on after a failure. */
bool helper_start(struct error *error);

/* Call once no thread uses a codec. The helper also ends by itself if this process dies. */
void helper_stop(void);
