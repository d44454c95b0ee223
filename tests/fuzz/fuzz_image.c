/* Any upload: the signatures, and each format's headers and pixels. */
#include "tests/fuzz/image_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_image_file((struct bytes){data, size});
    return 0;
}
