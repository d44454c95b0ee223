/* What a worker says of a file, which blurd must not trust. */
#include <stdlib.h>
#include <string.h>

#include "codec/helper/remote.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct helper_description description = {0};
    if (size > 0)
        memcpy(&description, data, MIN(size, sizeof description));
    struct reader reader = {.codec = codec_named("tiff"), .warnings = &(struct warnings){0}};
    if (!remote_accept_description(&reader, &description, &(struct error){0}))
        return 0;
    const struct source_info *info = &reader.info;
    const int pixel_bytes = shape_pixel_bytes(info->shape);
    if (MIN(info->shape.width, info->shape.height) < 1 || pixel_bytes < 1 || pixel_bytes > 8 ||
        info->orientation < 1 || info->orientation > 8 || info->worst_scratch_bytes > 2048 * GIB ||
        info->worst_scratch_bytes < MAX(description.worst_bytes, info->scratch_bytes))
        abort();
    return 0;
}
