/* NVIDIA's driver wants a slice with its header, and reads that header itself. So that it never
 * reads an upload's, blurd writes one from the checked settings. */
#pragma once

#include "codec/heic/tiles.h"

/* Writes a start code and a header into the CODED_HEADROOM bytes before `data`, and returns the
 * whole slice. The header goes with the parameters that nvdec_parameters.h describes. */
struct bytes slice_with_header(const struct hevc_settings *settings, uint8_t *data, size_t size);
