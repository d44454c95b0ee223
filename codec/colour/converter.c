#include "codec/colour/converter.h"

enum { BAND_PIXELS = 1 << 16 }; /* A few milliseconds' worth. */

struct bands {
    cmsHTRANSFORM transform;
    const struct image *frame;
    int rows; /* In each. */
};

size_t converter_bytes(struct conversion conversion)
{
    return conversion_is_needed(conversion)
               ? lcms_bytes(conversion.from) + (conversion.to.size ? lcms_bytes(conversion.to) : 0)
               : 0;
}

static void convert_band(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const struct bands *bands = context;
    const struct shape shape = bands->frame->shape;
    const int top = (int)index * bands->rows;
    for (int y = top; y < MIN(top + bands->rows, shape.height); y++) {
        uint8_t *row = image_row(bands->frame, y);
        cmsDoTransform(bands->transform, row, row, (cmsUInt32Number)shape.width);
    }
}

bool converter_run(struct converter *converter, struct conversion conversion,
                   const struct image *frame, struct work *work, struct error *error)
{
    if (!conversion_is_needed(conversion))
        return true;
    struct lcms *lcms = &converter->lcms;
    const struct shape shape = frame->shape;
    const cmsUInt32Number format = COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3) |
                                   EXTRA_SH(shape_has_alpha(shape)) | BYTES_SH(shape.depth / 8);
    if (!lcms->transform && !converter->broken)
        converter->broken =
            !lcms_open(lcms, conversion.from) || !lcms_link(lcms, conversion.to, format, format);
    if (converter->broken)
        return true;
    struct bands bands = {lcms->transform, frame, (int)div_up(BAND_PIXELS, (size_t)shape.width)};
    return work_parallel(work, div_up((size_t)shape.height, (size_t)bands.rows), work_threads(work),
                         convert_band, &bands) ||
           fail_stopped(error);
}

void converter_close(struct converter *converter)
{
    lcms_close(&converter->lcms);
}
