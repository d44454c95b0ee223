/* The EXIF block that JPEG, PNG and WebP files carry. */
#include <stdlib.h>

#include "codec/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int orientation = exif_orientation((struct bytes){data, size});
    if (orientation < 1 || orientation > 8)
        abort();
    return 0;
}
