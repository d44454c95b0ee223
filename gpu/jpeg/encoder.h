/* JPEG encoding on the device, by nvJPEG. The library is optional when building and is looked for
 * when starting; without it the host encodes. Any thread may call. */
#pragma once

#include <cuda_runtime_api.h>

#include "core/image.h"

struct jpeg_encoder;

/* Allocates all its device memory now, about `device_bytes` at most. NULL if there is no nvJPEG, or
 * no room for it. The caller closes it once no thread is encoding. */
struct jpeg_encoder *jpeg_encoder_open(size_t device_bytes);
void jpeg_encoder_close(struct jpeg_encoder *encoder); /* Accepts NULL. */

/* Whether to encode this shape here: it fits the encoder's buffers, and is neither tiny nor thin.
 * False for a NULL encoder. */
bool jpeg_encoder_takes(const struct jpeg_encoder *encoder, struct shape shape);

/* Encodes a device image into device memory, and waits. False if nvJPEG fails, or if the file is
 * larger than `capacity`. */
bool jpeg_encoder_run(struct jpeg_encoder *encoder, uint8_t *file, size_t capacity, size_t *size,
                      struct image image, int quality, cudaStream_t stream);
