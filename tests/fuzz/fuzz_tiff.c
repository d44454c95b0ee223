/* The helper's TIFF reader: its judgement of the tags, and its unpacking of libtiff's blocks. */
#include "codec/helper/program/formats.h"
#include "tests/fuzz/helper/channel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_helper_reader(tiff_read, (struct bytes){data, size});
    return 0;
}
