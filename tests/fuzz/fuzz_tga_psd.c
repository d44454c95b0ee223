/* The helper's TGA and PSD readers, with stb_image under them. */
#include "codec/helper/program/formats.h"
#include "tests/fuzz/helper/channel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes file = {data, size};
    if (codec_named("psd")->sniff(file))
        check_helper_reader(psd_read, file);
    else if (codec_named("tga")->sniff(file))
        check_helper_reader(tga_read, file);
    return 0;
}
