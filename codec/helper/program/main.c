/* blurd-helper: runs the libraries that may crash, hang or take any amount of memory. */
#include "codec/helper/program/formats.h"

int main(void)
{
    struct format formats[HELPER_FORMAT_COUNT] = {0};
#ifdef WITH_heif
    formats[HELPER_HEIC].read = heic_can_read() ? heic_read : NULL;
#endif
#ifdef WITH_avif
    formats[HELPER_AVIF].read = avif_can_read() ? avif_read : NULL;
    formats[HELPER_AVIF].write = avif_can_write() ? avif_write : NULL;
#endif
#ifdef WITH_tiff
    formats[HELPER_TIFF] = (struct format){tiff_read, tiff_write};
#endif
#ifdef WITH_jxl
    formats[HELPER_JXL].read = jxl_read;
#endif
#ifdef WITH_stb
    formats[HELPER_PSD].read = psd_read;
    formats[HELPER_TGA] = (struct format){tga_read, tga_write};
#endif
#ifdef WITH_metadata
    formats[HELPER_METADATA].read = metadata_answer;
#endif
    return supervise(formats);
}
