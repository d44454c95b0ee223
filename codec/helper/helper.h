/* Starts and stops blurd-helper, the program that runs the libraries of HEIC, AVIF, TIFF, JPEG XL,
 * PSD and TGA. Until it has started, blurd reads and writes none of those formats. */
#pragma once

#include "core/error.h"

/* Starts the blurd-helper that lies beside this program, and asks it for its formats. Call it once,
 * before any thread uses a codec. blurd can go on after a failure. */
bool helper_start(struct error *error);
void helper_start_or_warn(void); /* Logs a failure. */

/* In place of that, for a short run: the helper starts when one of its formats is first needed. */
void helper_start_on_demand(void);

/* Call once no thread uses a codec. The helper also ends by itself if this process dies. */
void helper_stop(void);
