#include "codec/codec.h"

#include "codec/formats.h"
#include "codec/png/encode.h"

static const struct {
    const char *name, *title, *media_type;
    format_probe *probe;
    format_decode *decode;
} formats[FORMAT_COUNT] = {
    [FORMAT_PNG] = {"png", "PNG", "image/png", png_probe, png_decode},
    [FORMAT_JPEG] = {"jpeg", "JPEG", "image/jpeg", jpeg_probe, jpeg_decode},
    [FORMAT_WEBP] = {"webp", "WebP", "image/webp", webp_probe, webp_decode},
    [FORMAT_BMP] = {"bmp", "BMP", "image/bmp", bmp_probe, bmp_decode},
    [FORMAT_GIF] = {"gif", "GIF", "image/gif", gif_probe, gif_decode},
    [FORMAT_PNM] = {"pnm", "PNM", "image/x-portable-anymap", pnm_probe, pnm_decode},
};

static const struct {
    int max_side;
    size_t max_pixels;
    format_encode_bytes *bytes;
    format_encode *encode;
} writers[FORMAT_WRITABLE_COUNT] = {
    [FORMAT_PNG] = {IMAGE_MAX_SIDE, SIZE_MAX, png_encode_bytes, png_encode},
    [FORMAT_JPEG] = {JPEG_MAX_SIDE, SIZE_MAX, jpeg_encode_bytes, jpeg_encode},
    [FORMAT_WEBP] = {WEBP_MAX_SIDE, SIZE_MAX, webp_encode_bytes, webp_encode},
    /* Its file size has 32 bits. */
    [FORMAT_BMP] = {IMAGE_MAX_SIDE, 1000000000, bmp_encode_bytes, bmp_encode},
};

bool codec_probe(struct bytes file, struct source_info *info, struct error *error)
{
    *info = (struct source_info){.orientation = 1};
    if (format_detect(file, &info->format, error) && formats[info->format].probe(file, info, error))
        return true;
    source_info_free(info);
    return false;
}

void source_info_free(struct source_info *info)
{
    memory_free(info->colour.icc.data);
    info->colour.icc = (struct buffer){0};
}

bool codec_decode(struct bytes file, const struct source_info *info, const struct image *image,
                  struct work *work, struct error *error)
{
    return formats[info->format].decode(file, image, work, error);
}

bool codec_check_output(enum format format, struct shape shape, struct error *error)
{
    if (MAX(shape.width, shape.height) > writers[format].max_side)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the result is %dx%d, and %s holds at most %d pixels a side; resize it or "
                    "choose another format",
                    shape.width, shape.height, format_title(format), writers[format].max_side);
    if (shape_pixels(shape) > writers[format].max_pixels)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the result is %dx%d, and %s holds at most %zu pixels; resize it or choose "
                    "another format",
                    shape.width, shape.height, format_title(format), writers[format].max_pixels);
    return true;
}

size_t codec_encode_bytes(struct shape shape, const struct output_options *options,
                          const struct colour_info *colour, unsigned lanes)
{
    return writers[options->format].bytes(shape, options, colour, lanes);
}

bool codec_encode(const struct image *image, const struct output_options *options,
                  const struct colour_info *colour, struct work *work, struct buffer *file,
                  struct error *error)
{
    return writers[options->format].encode(image, options, colour, work, file, error);
}

const char *format_name(enum format format)
{
    return formats[format].name;
}

const char *format_title(enum format format)
{
    return formats[format].title;
}

const char *format_media_type(enum format format)
{
    return formats[format].media_type;
}
