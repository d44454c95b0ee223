/* The formats that the device decodes and encodes. The host does all others. */
#include "gpu/runtime/codec.h"

extern const struct device_decoder jpeg_device_decoder, png_device_decoder, heic_device_decoder;
extern const struct device_encoder png_device_encoder, jpeg_device_encoder, webp_device_encoder;

const struct device_decoder *const device_decoders[] = {&jpeg_device_decoder, &png_device_decoder,
                                                        &heic_device_decoder, NULL};
const struct device_encoder *const device_encoders[] = {&png_device_encoder, &jpeg_device_encoder,
                                                        &webp_device_encoder, NULL};
