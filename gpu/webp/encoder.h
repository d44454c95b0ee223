/* The device's lossy WebP encoder. It keeps no state, so any number of streams may each run one,
 * and the same pixels always give the same bytes. The launches return launch errors only. */
#pragma once

#include <cuda_runtime_api.h>

#include "core/image.h"

C_API_BEGIN

struct gpu_webp_encoder {
    struct image picture; /* 8-bit, on the device. */
    struct rect place;    /* The part of it to encode. */
    int quality;
    uint8_t *scratch; /* Device memory, 256-byte aligned and not cleared. */
    cudaStream_t stream;
};

/* What the host is told. The payloads are those of the ALPH chunk and then the VP8 chunk. */
struct gpu_webp_parcel {
    uint32_t alpha_bytes;  /* 0 if the picture is opaque. */
    uint32_t colour_bytes; /* 0 if the picture has too much detail for the scratch or the format. */
    const uint8_t *on_device; /* The payloads; NULL if they had room right after this struct. */
};

/* Enough for any part of such a picture. */
size_t gpu_webp_scratch_bytes(struct shape shape, int quality);

/* The slow stage goes in bands of some milliseconds, so that the caller can stop between them.
 * Launch each in order, and then the rest. */
int gpu_webp_band_count(const struct gpu_webp_encoder *encoder);
cudaError_t gpu_webp_launch_band(const struct gpu_webp_encoder *encoder, int band);

/* `parcel` starts `room` bytes, which may be mapped host memory. */
cudaError_t gpu_webp_launch_rest(const struct gpu_webp_encoder *encoder,
                                 struct gpu_webp_parcel *parcel, size_t room);

C_API_END
