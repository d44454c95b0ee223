/* The EXIF block that JPEG, PNG and WebP files carry, and a JPEG's index of further pictures,
 * which has the same layout. */
#include <stdlib.h>

#include "codec/jpeg/multi_picture.h"
#include "codec/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int orientation = exif_orientation((struct bytes){data, size});
    if (orientation < 1 || orientation > 8)
        abort();
    jpeg_has_more_pictures((struct bytes){data, size}, (struct bytes){data, size});
    return 0;
}
