/* The GPU's HEVC decoders, through the driver's libnvcuvid, which is loaded at run time. None of
 * that library's parsers is used. A thread that calls must have set its CUDA device. Threads may
 * use different decoders at once. */
#pragma once

#include "codec/heic/tiles.h"

C_API_BEGIN

/* One is decoded into while the other is read. More make it no faster. */
enum { NVDEC_SURFACES = 2 };

/* A decoder takes 4:2:0 pictures of just this size and depth. */
struct nvdec_format {
    int width, height, bits;
};

/* In device memory: rows of luma, and then half as many of Cb and Cr in pairs. A sample of over
 * 8 bits is in the high bits of a uint16_t. */
struct nvdec_planes {
    const uint8_t *luma, *chroma;
    size_t stride;
    int bits;
};

struct nvdec;

/* Before any thread uses the rest. The error says what is missing. */
bool nvdec_load(struct error *error);
void nvdec_unload(void); /* Also if it is not loaded. */

bool nvdec_supports(struct nvdec_format format);

/* Takes tens of milliseconds, and device memory outside the device's buffers. NULL on failure. */
struct nvdec *nvdec_create(struct nvdec_format format);
void nvdec_destroy(struct nvdec *decoder); /* Accepts NULL. */

/* Starts to decode a slice from slice.h, which is copied. Call nvdec_map() for this surface before
 * its next use. */
void nvdec_submit(struct nvdec *decoder, int surface, const struct hevc_settings *settings,
                  struct bytes slice);

/* Waits for the surface, and enqueues in the cudaStream_t what makes its planes. False unless the
 * hardware found no flaw in the slice. Either way, finish the stream's work and call nvdec_unmap().
 */
bool nvdec_map(struct nvdec *decoder, int surface, void *stream, struct nvdec_planes *planes);
void nvdec_unmap(struct nvdec *decoder);

/* Whether the driver has refused a call, after which every picture fails. A flawed slice does not
 * cause that. */
bool nvdec_is_broken(const struct nvdec *decoder);

C_API_END
