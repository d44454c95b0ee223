#include "codec/helper/program/tiff/page.h"

#include "codec/helper/program/task.h"

enum { MOST_SAMPLES = 32, PHOTOMETRIC_LINEAR_RAW = 34892 };

/* For a tag of one SHORT. */
static int short_tag(TIFF *tiff, uint32_t tag, uint16_t otherwise)
{
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t otherwise)
{
    uint32_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

bool fail_camera_raw(struct error *error)
{
    return fail(error, ERROR_UNSUPPORTED_FORMAT,
                "the image is a camera raw file (such as DNG, NEF or ARW), a kind of TIFF that "
                "blurd does not develop; export it as JPEG or TIFF");
}

/* libtiff cannot open some of these, so this reads the first directory itself. */
bool page_is_camera_raw(void)
{
    uint8_t header[8] = {0}, entry[12] = {0};
    channel_read(0, header, sizeof header);
    const bool big_endian = header[0] == 'M';
    uint16_t (*const load16)(const uint8_t *) = big_endian ? load_be16 : load_le16;
    uint32_t (*const load32)(const uint8_t *) = big_endian ? load_be32 : load_le32;
    uint64_t at = load32(header + 4);
    if (load16(header + 2) != TIFF_VERSION_CLASSIC || channel_read(at, entry, 2) < 2)
        return false;
    bool preview = false, has_maker = false, has_children = false;
    at += 2;
    for (int left = load16(entry); left > 0 && channel_read(at, entry, 12) == 12;
         left--, at += 12) {
        const int tag = load16(entry);
        if (tag == TIFFTAG_DNGVERSION)
            return true;
        preview |= tag == TIFFTAG_SUBFILETYPE && load32(entry + 8) == FILETYPE_REDUCEDIMAGE;
        has_maker |= tag == TIFFTAG_MAKE;
        has_children |= tag == TIFFTAG_SUBIFD;
    }
    return preview && has_maker && has_children;
}

static bool refuse(struct error *error, const char *kind)
{
    return fail(error, ERROR_UNSUPPORTED_FORMAT,
                "the image is a TIFF %s; use grey, palette, RGB, YCbCr or CMYK, in unsigned "
                "samples of up to 16 bits",
                kind);
}

/* libtiff has several more decoders, which few files need and few people have examined. */
static bool check_compression(int compression, struct error *error)
{
    static const int allowed[] = {
        COMPRESSION_NONE,      COMPRESSION_PACKBITS,      COMPRESSION_LZW,
        COMPRESSION_DEFLATE,   COMPRESSION_ADOBE_DEFLATE, COMPRESSION_JPEG,
        COMPRESSION_OJPEG,     COMPRESSION_CCITTRLE,      COMPRESSION_CCITTRLEW,
        COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4,     COMPRESSION_ZSTD,
        COMPRESSION_LZMA,      COMPRESSION_WEBP,
    };
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        if (compression == allowed[i] && TIFFIsCODECConfigured((uint16_t)compression))
            return true;
    const TIFFCodec *codec = TIFFFindCODEC((uint16_t)compression);
    return fail(error, ERROR_UNSUPPORTED_FORMAT,
                "the image is a TIFF with compression %d (%s), which this blurd does not read; "
                "save it with none, LZW or deflate",
                compression, codec ? codec->name : "unknown");
}

static bool read_colours(struct page *page, TIFF *tiff, struct error *error)
{
    switch (page->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
        page->colours = 1;
        return true;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR:
        page->colours = page->samples == 1 ? 1 : 3;
        return true;
    case PHOTOMETRIC_SEPARATED:
        page->colours = 4;
        return (short_tag(tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK &&
                page->samples >= 4) ||
               refuse(error, "of other inks than CMYK");
    case PHOTOMETRIC_CFA:
    case PHOTOMETRIC_LINEAR_RAW:
        return fail_camera_raw(error);
    default:
        return refuse(error, "in Lab or another uncommon colour space");
    }
}

static bool check_samples(const struct page *page, TIFF *tiff, struct error *error)
{
    const int format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_COMPLEXINT)
        return refuse(error, "of signed samples");
    if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return refuse(error, "of floating-point samples");
    if (page->bits > 16)
        return refuse(error, "of more than 16 bits a sample");
    if (page->samples > MOST_SAMPLES)
        return refuse(error, "of very many channels");
    return (page->bits > 0 && page->samples >= page->colours) ||
           fail_damaged(error, "TIFF", "it has too few samples for its colours");
}

/* Finds alpha. Beside colours, any other extra sample is a saved selection, a spot colour or
 * infrared, and is left out. Beside grey, it is as much the picture as the first sample is. */
static bool read_extra_samples(struct page *page, TIFF *tiff, struct error *error)
{
    uint16_t count = 0;
    const uint16_t *kinds = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) && page->colours == 3 &&
        page->samples > 3)
        page->alpha_sample = 3; /* Some programs write RGBA without the tag. */
    int channels = page->samples;
    for (int i = count - 1; i >= 0; i--) {
        const int sample = page->samples - count + i;
        if (sample < page->colours || kinds[i] == EXTRASAMPLE_UNSPECIFIED)
            continue;
        channels--;
        page->alpha_sample = sample;
        page->premultiplied = kinds[i] == EXTRASAMPLE_ASSOCALPHA;
    }
    if (page->colours == 1 && page->photometric != PHOTOMETRIC_PALETTE && channels > 1)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the image is a TIFF of %d grey channels; use one at a time, or save it as RGB",
                    channels);
    return true;
}

static bool read_blocks(struct page *page, TIFF *tiff, struct error *error)
{
    const uint32_t width = (uint32_t)page->shape.width, height = (uint32_t)page->shape.height;
    const uint32_t strip_rows = long_tag(tiff, TIFFTAG_ROWSPERSTRIP, height);
    page->tiled = TIFFIsTiled(tiff);
    page->block_width = page->tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH, 0) : width;
    page->block_height =
        page->tiled ? long_tag(tiff, TIFFTAG_TILELENGTH, 0) : MIN(strip_rows, height);
    if (MAX(page->block_width, page->block_height) > IMAGE_MAX_SIDE + 1)
        return fail(error, ERROR_IMAGE_TOO_LARGE, "the TIFF file's tiles are over %d pixels a side",
                    IMAGE_MAX_SIDE + 1);
    const size_t samples = (size_t)page->block_width * (size_t)(page->planar ? 1 : page->samples);
    page->block_row_bytes = div_up(samples * (size_t)page->bits, 8);
    page->block_bytes = page->block_row_bytes * page->block_height;
    const uint64_t library_bytes = page->tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    return (page->block_bytes > 0 && (page->needs_rgba || page->block_bytes == library_bytes)) ||
           fail_damaged(error, "TIFF", "its strips or tiles have no sound size");
}

bool page_read(struct page *page, TIFF *tiff, struct error *error)
{
    const int compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    *page = (struct page){
        .compression = compression,
        .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1),
        .samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
        .planar = short_tag(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE,
    };
    const uint16_t likeliest = page->samples >= 3 ? PHOTOMETRIC_RGB
                               : page->bits == 1  ? PHOTOMETRIC_MINISWHITE
                                                  : PHOTOMETRIC_MINISBLACK;
    page->photometric = (uint16_t)short_tag(tiff, TIFFTAG_PHOTOMETRIC, likeliest);
    if (!read_colours(page, tiff, error) || !check_samples(page, tiff, error) ||
        !check_compression(compression, error) ||
        !set_sides(&page->shape, "TIFF", long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0),
                   long_tag(tiff, TIFFTAG_IMAGELENGTH, 0), error))
        return false;

    if (page->photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
        !page->planar && TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        page->photometric = PHOTOMETRIC_RGB;
    page->needs_rgba = page->photometric == PHOTOMETRIC_YCBCR && page->colours == 3;
    if (page->needs_rgba && page->bits != 8)
        return refuse(error, "in YCbCr of other than 8 bits");
    if (!page->needs_rgba && !read_extra_samples(page, tiff, error))
        return false;

    const bool paletted = page->photometric == PHOTOMETRIC_PALETTE;
    page->shape.channels = (paletted ? 3 : MIN(page->colours, 3)) + (page->alpha_sample > 0);
    page->shape.depth = page->bits > 8 ? 16 : 8;
    return read_blocks(page, tiff, error);
}
