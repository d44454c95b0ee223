/* AVIF stills and animations, by libavif. */
#include <avif/avif.h>
#include <math.h>
#include <stdlib.h>

#include "codec/helper/program/boxes.h"
#include "codec/helper/program/formats.h"
#include "codec/helper/program/items.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"

#if AVIF_VERSION_MAJOR >= 1
#define MIRROR_AXIS axis
#else
#define MIRROR_AXIS mode
#endif

/* libavif may keep a decoder for each tile of a grid, and each would start its own threads. */
#define TILE_BYTES MIB

struct avif {
    struct bytes file;
    size_t tiles;
    avifDecoder *decoder;
    struct shape stored, shape;
    struct view view;
    avifRGBImage rgb;
};

bool avif_can_read(void)
{
    return avifCodecName(AVIF_CODEC_CHOICE_AUTO, AVIF_CODEC_FLAG_CAN_DECODE) != NULL;
}

static bool check(const struct avif *avif, avifResult result, struct error *error)
{
    if (result == AVIF_RESULT_OK)
        return true;
    const char *detail = avif->decoder->diag.error;
    if (strstr(detail, "too large"))
        return fail(error, ERROR_IMAGE_TOO_LARGE, "the AVIF file is too large for libavif: %s",
                    detail);
    if (result == AVIF_RESULT_TRUNCATED_DATA || strstr(detail, "runcated"))
        return fail_cut_short(error, "AVIF");
    return fail_damaged(error, "AVIF", detail[0] ? detail : avifResultToString(result));
}

static struct bytes profile_of(const avifImage *image)
{
    return (struct bytes){image->icc.data, image->icc.size};
}

/* libavif only reports the transformations. AVIF fixes their order. */
static struct view view_of(const avifImage *image)
{
    struct view view = view_whole((int)image->width, (int)image->height);
    const avifCleanApertureBox *clap = &image->clap;
    if (image->transformFlags & AVIF_TRANSFORM_CLAP)
        view_crop(&view,
                  (uint32_t[]){clap->widthN, clap->widthD, clap->heightN, clap->heightD,
                               clap->horizOffN, clap->horizOffD, clap->vertOffN, clap->vertOffD});
    if (image->transformFlags & AVIF_TRANSFORM_IROT)
        view_turn(&view, image->irot.angle);
    if (image->transformFlags & AVIF_TRANSFORM_IMIR)
        view_mirror(&view, image->imir.MIRROR_AXIS == 1);
    return view;
}

static bool read_headers(struct avif *avif, const struct helper_request *request,
                         struct error *error)
{
    avifDecoder *decoder = avif->decoder;
    avif->tiles = items_count_tiles(avif->file);
    decoder->maxThreads = avif->tiles > 2 ? 1 : (int)request->threads;
    decoder->strictFlags = AVIF_STRICT_DISABLED; /* They refuse older encoders' files. */
    decoder->imageDimensionLimit = IMAGE_MAX_SIDE;
    decoder->ignoreXMP = true;
    avifResult result = avifDecoderSetIOMemory(decoder, avif->file.data, avif->file.size);
    if (result == AVIF_RESULT_OK)
        result = avifDecoderParse(decoder);
    if (result != AVIF_RESULT_OK) {
        decoder->ignoreExif = true; /* Broken EXIF is no reason to refuse a picture. */
        result = avifDecoderParse(decoder);
    }
    const avifImage *image = decoder->image;
    if (!check(avif, result, error) ||
        !set_sides(&avif->stored, "AVIF", image->width, image->height, error))
        return false;
    const bool grey =
        image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 && !profile_is_rgb(profile_of(image));
    avif->view = view_of(image);
    avif->shape =
        (struct shape){avif->view.width, avif->view.height,
                       (grey ? 1 : 3) + (decoder->alphaPresent != 0), image->depth > 8 ? 16 : 8};
    return true;
}

static bool describe(const struct avif *avif)
{
    const avifImage *image = avif->decoder->image;
    const bool animated = avif->decoder->imageCount > 1, alpha = shape_has_alpha(avif->shape);
    /* AV1 pads to whole blocks. A frame may refer to eight others, and film grain takes a copy. */
    const size_t pixels = (size_t)(avif->stored.width + 128) * (size_t)(avif->stored.height + 128);
    const size_t planes = (image->yuvFormat == AVIF_PIXEL_FORMAT_YUV444 ? 3U : 2U) + alpha;
    const size_t pixel_bytes = (planes * (animated ? 12 : 4) + 6) * (size_t)avif->shape.depth / 8;
    struct helper_description description = {
        .frames = (uint32_t)avif->decoder->imageCount,
        .plays = boxes_plays(avif->file),
        .primaries = image->colorPrimaries,
        .transfer = image->transferCharacteristics,
        .density = exif_density((struct bytes){image->exif.data, image->exif.size}),
        .decode_bytes =
            TASK_BASE_BYTES + 2 * avif->file.size + pixels * pixel_bytes + avif->tiles * TILE_BYTES,
    };
    if (!alpha && items_tiles_have_alpha(avif->file))
        description.remarks |= HELPER_LOST_ALPHA;
    if (!animated && items_have_more_pictures(avif->file))
        description.remarks |= HELPER_MORE_PICTURES;
    if (image->matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY)
        description.remarks |= HELPER_LOSSLESS;
    return task_describe(description, avif->shape, profile_of(image));
}

static bool send_frame(struct avif *avif, const struct helper_request *request, struct error *error)
{
    if (!check(avif, avifDecoderNextImage(avif->decoder), error))
        return false;
    const avifImage *image = avif->decoder->image;
    if ((int)image->width != avif->stored.width || (int)image->height != avif->stored.height)
        return fail_damaged(error, "AVIF", "its picture is not the size that its headers give");

    const int channels = 3 + shape_has_alpha(avif->shape), depth = avif->shape.depth;
    avifRGBImage *rgb = &avif->rgb;
    if (!rgb->pixels) {
        avifRGBImageSetDefaults(rgb, image);
        rgb->format = channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
        rgb->depth = (uint32_t)depth;
        rgb->rowBytes = image->width * (uint32_t)(channels * depth / 8);
        rgb->pixels = task_alloc((size_t)rgb->rowBytes * image->height, error);
        if (!rgb->pixels)
            return false;
    }
    if (avifImageYUVToRGB(image, rgb) != AVIF_RESULT_OK)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the image is an AVIF with matrix coefficients %d, which libavif does not read",
                    image->matrixCoefficients);
    const struct picture picture = {rgb->pixels, rgb->rowBytes, channels, depth, false};
    const double delay_ms = fmin(round(1000 * avif->decoder->imageTiming.duration), INT32_MAX);
    return task_begin_frame(request, avif->shape, (uint32_t)delay_ms, error) &&
           picture_send(&picture, avif->view, avif->shape, error);
}

static bool decode(struct avif *avif, const struct helper_request *request, struct error *error)
{
    for (size_t i = 0; i < request->frames; i++) {
        channel_flush(); /* The last frame is filtered before the next is decoded. */
        if (!send_frame(avif, request, error))
            return false;
    }
    return true;
}

bool avif_read(const struct helper_request *request, struct error *error)
{
    struct avif avif = {.decoder = avifDecoderCreate()};
    if (!avif.decoder)
        return fail_out_of_memory(error);
    struct buffer file;
    const bool loaded = task_load(request, &file, error);
    avif.file = (struct bytes){file.data, file.size};
    const bool done =
        loaded && read_headers(&avif, request, error) &&
        (request->task == HELPER_DESCRIBE ? describe(&avif) : decode(&avif, request, error));
    free(avif.rgb.pixels);
    avifDecoderDestroy(avif.decoder);
    free(file.data);
    return done;
}
