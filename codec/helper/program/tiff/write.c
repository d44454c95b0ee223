/* A TIFF of one page, in deflated or JPEG strips or as a Group 4 fax, by libtiff. */
#include <stdlib.h>

#include "codec/helper/program/formats.h"
#include "codec/helper/program/task.h"
#include "codec/helper/program/tiff/file.h"
#include "codec/tiff/bilevel.h"

#define STRIP_BYTES (256 * KIB)
enum { FAST_LEVEL = 1, SMALL_LEVEL = 6, JPEG_MCU_ROWS = 16 };

static bool set_layout(TIFF *tiff, const struct helper_request *request, size_t strip_rows)
{
    const struct page_place page = request->page;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, request->shape.width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, request->shape.height) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)strip_rows) &&
           (page.count == 0 || TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_PAGE)) &&
           (page.count == 0 || page.count > UINT16_MAX ||
            TIFFSetField(tiff, TIFFTAG_PAGENUMBER, (int)page.number, (int)page.count));
}

static bool set_fax(TIFF *tiff)
{
    return TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 1) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
}

static bool set_deflated(TIFF *tiff, const struct helper_request *request)
{
    const struct shape shape = request->shape;
    const int photometric = shape_colours(shape) == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    return TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, shape.depth) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, shape.channels) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE) &&
           TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL) &&
           TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, request->small ? SMALL_LEVEL : FAST_LEVEL) &&
           (!shape_has_alpha(shape) ||
            TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, (uint16_t[]){EXTRASAMPLE_UNASSALPHA}));
}

static bool set_jpeg(TIFF *tiff, const struct helper_request *request)
{
    const bool grey = request->shape.channels == 1;
    const int sampling = request->quality > CODEC_BEST_SUBSAMPLED_QUALITY ? 1 : 2;
    return TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, request->shape.channels) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                        grey ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_YCBCR) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_JPEG) &&
           TIFFSetField(tiff, TIFFTAG_JPEGQUALITY, request->quality) &&
           (grey || (TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, sampling, sampling) &&
                     TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)));
}

static bool set_coding(TIFF *tiff, const struct helper_request *request)
{
    if (request->bilevel)
        return set_fax(tiff);
    return request->jpeg_page ? set_jpeg(tiff, request) : set_deflated(tiff, request);
}

static size_t rows_in_strip(const struct helper_request *request, size_t row_bytes)
{
    /* Fax programs, and those that copy the data into a PDF, want a page in one strip. */
    const size_t height = (size_t)request->shape.height;
    const size_t rows = request->bilevel ? height : MAX(STRIP_BYTES / row_bytes, 1);
    /* A strip is a JPEG of its own, which has a limit on its height too. */
    return MIN(request->jpeg_page ? round_up(MIN(rows, INT16_MAX), JPEG_MCU_ROWS) : rows, height);
}

/* Converts to dots per inch, which every program reads. 300 dpi is held as 11811 per metre, and
 * would come back as 299.9994, so a whole number is preferred if it converts to the same value. */
static double per_inch(uint32_t per_metre)
{
    const double exact = per_metre * METRES_PER_INCH, whole = (uint32_t)(exact + 0.5);
    return density_of(whole, whole, METRES_PER_INCH).x == per_metre ? whole : exact;
}

static bool set_metadata(TIFF *tiff, const struct helper_request *request, uint8_t *room)
{
    const struct density density = request->density;
    const uint32_t profile_bytes = (uint32_t)channel_read(0, room, request->profile_bytes);
    return (profile_bytes == 0 || TIFFSetField(tiff, TIFFTAG_ICCPROFILE, profile_bytes, room)) &&
           (density.x == 0 || (TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH) &&
                               TIFFSetField(tiff, TIFFTAG_XRESOLUTION, per_inch(density.x)) &&
                               TIFFSetField(tiff, TIFFTAG_YRESOLUTION, per_inch(density.y))));
}

static bool write_strips(TIFF *tiff, const struct helper_request *request, uint8_t *room,
                         size_t strip_bytes)
{
    uint32_t strip = 0;
    for (size_t at = request->profile_bytes; at < request->input_bytes; at += strip_bytes) {
        const size_t size = channel_read(at, room, strip_bytes);
        if (TIFFWriteEncodedStrip(tiff, strip++, room, (tmsize_t)size) < 0)
            return false;
    }
    return TIFFFlush(tiff);
}

bool tiff_write(const struct helper_request *request, struct error *error)
{
    const struct shape shape = request->bilevel ? bilevel_shape(request->shape) : request->shape;
    const size_t row_bytes = shape_row_bytes(shape), rows = rows_in_strip(request, row_bytes);
    uint8_t *room = task_alloc(MAX(rows * row_bytes, request->profile_bytes), error);
    struct tiff_file file = {.made = task_alloc(request->most_file_bytes, error),
                             .capacity = request->most_file_bytes,
                             .gap = request->page.bytes_before};
    const bool written = room && file.made && tiff_file_open(&file, "wl") &&
                         set_layout(file.tiff, request, rows) && set_coding(file.tiff, request) &&
                         set_metadata(file.tiff, request, room) &&
                         write_strips(file.tiff, request, room, rows * row_bytes) &&
                         task_send_file((struct bytes){file.made, file.size});
    if (file.tiff)
        TIFFClose(file.tiff);
    free(file.made);
    free(room);
    return written || fail(error, ERROR_INTERNAL, "libtiff could not encode the result");
}
