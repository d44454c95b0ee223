/* The video decoders that are kept between jobs, since making one takes longer than decoding a
 * photograph. They are made as jobs need them. To stay within the two limits below, idle ones are
 * destroyed, least recently used first. Any thread that has set its CUDA device. */
#pragma once

#include "gpu/heic/nvdec.h"
#include "gpu/runtime/pool.h"

enum { KEPT_MOST_DECODERS = POOL_PLACES + 16 }; /* One for every job, and some of other formats. */
#define KEPT_MOST_BYTES (512 * MIB)             /* Of device memory, beyond the device's buffers. */

/* A decoder for the caller alone, whose surfaces may hold another caller's pictures. It never waits
 * for one: NULL means that the GPU lacks the format, or that no room can be made just now. */
struct nvdec *kept_take(struct nvdec_format format);

/* Every surface that was submitted must have been mapped and unmapped. */
void kept_give_back(struct nvdec *decoder);

/* None may be taken. */
void kept_destroy_all(void);
