/* AVIF stills and animations, by libavif. */
#include <avif/avif.h>
#include <math.h>
#include <stdlib.h>

#include "codec/helper/program/avif/lossless.h"
#include "codec/helper/program/extract.h"
#include "codec/helper/program/formats.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"
#include "codec/helper/program/tracks.h"

#if AVIF_VERSION_MAJOR >= 1
#define MIRROR_AXIS axis
#else
#define MIRROR_AXIS mode
#endif

/* libavif may keep a decoder for each tile of a grid, and each would start its own threads. */
#define TILE_BYTES MIB

struct avif {
    struct buffer file; /* As libavif is to see it. */
    size_t tiles;       /* Alpha's too. */
    int quantizer;      /* A still's, as av1_quantizer() gives it. */
    bool more_pictures;
    struct density density;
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

/* libavif before 1.0 ignores alpha that belongs to each tile, so this makes a grid of those.
 * `tiles` has room for them. */
static bool join_alpha(const struct item *colour, struct item *alpha, const struct item **tiles,
                       struct error *error)
{
    *alpha = (struct item){.type = "grid", .sources = tiles, .extents = colour->extents};
    for (size_t i = 0; i < colour->source_count; i++)
        if (colour->sources[i]->alpha)
            tiles[alpha->source_count++] = colour->sources[i]->alpha;
    if (alpha->source_count == 0)
        return true;
    item_add_property(alpha, item_property(colour, "ispe", ""));
    item_add_property(alpha, item_property(tiles[0], "auxC", ""));
    return alpha->source_count == colour->source_count ||
           fail(
               error, ERROR_UNSUPPORTED_FORMAT,
               "the image is an AVIF with alpha in only some tiles, which libavif %s does not read",
               avifVersion());
}

/* Replaces the file by one of its primary picture alone. */
static bool prepare_still(struct avif *avif, const struct items *items, struct error *error)
{
    struct item colour = *items->primary, alpha = {0};
    const struct item *first = colour.source_count > 0 ? colour.sources[0] : &colour;
    if (!item_geometry(items, &colour, &avif->stored, &avif->view, error))
        return false;
    uint8_t start[4 * KIB];
    const size_t size = item_copy_data(first, start, sizeof start);
    avif->quantizer = av1_quantizer((struct bytes){start, MIN(size, sizeof start)});

    const struct item **tiles = task_alloc(colour.source_count * sizeof(struct item *), error);
    if (colour.alpha)
        alpha = *colour.alpha;
    bool ready = tiles && (colour.alpha || join_alpha(&colour, &alpha, tiles, error));
    if (colour.alpha || alpha.source_count > 0) {
        item_drop_transformations(&alpha); /* The colour's apply to both. */
        colour.premultiplied |= !colour.alpha && first->premultiplied;
        colour.alpha = &alpha;
    }
    avif->tiles = colour.source_count + alpha.source_count;
    struct buffer plain;
    ready = ready && extract_picture(items, &colour, "avif", &plain, error);
    free((void *)tiles);
    if (ready) {
        free(avif->file.data);
        avif->file = plain;
    }
    return ready;
}

/* A file may have both items and tracks. Its first brand then says which is meant. */
static bool prepare_file(struct avif *avif, struct error *error)
{
    const struct bytes file = {avif->file.data, avif->file.size};
    const bool has_track = HAS_AT(file, 8, "avis") || tracks_have_pictures(file);
    struct items items;
    bool ready = items_read(&items, file, "AVIF", error);
    if (ready) {
        const bool animation = has_track && !(HAS_AT(file, 8, "avif") && items.primary->type[0]);
        avif->density = items_density(&items);
        avif->more_pictures = animation ? tracks_keep_first(&avif->file)
                                        : has_track || items_have_more_pictures(&items);
        if (animation)
            avif->decoder->requestedSource = AVIF_DECODER_SOURCE_TRACKS;
        else
            ready = prepare_still(avif, &items, error);
    }
    items_free(&items);
    return ready;
}

static bool read_headers(struct avif *avif, const struct helper_request *request,
                         struct error *error)
{
    avifDecoder *decoder = avif->decoder;
    decoder->maxThreads = avif->tiles > 2 ? 1 : (int)request->threads;
    decoder->strictFlags = AVIF_STRICT_DISABLED; /* They refuse older encoders' files. */
    decoder->imageDimensionLimit = IMAGE_MAX_SIDE;
    decoder->ignoreXMP = decoder->ignoreExif = true;
    avifResult result = avifDecoderSetIOMemory(decoder, avif->file.data, avif->file.size);
    if (result == AVIF_RESULT_OK)
        result = avifDecoderParse(decoder);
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

static void estimate_memory(const struct avif *avif, struct helper_description *description)
{
    const size_t colours = avif->decoder->image->yuvFormat == AVIF_PIXEL_FORMAT_YUV444 ? 3 : 2;
    const size_t alpha = shape_has_alpha(avif->shape);
    const size_t fixed = TASK_BASE_BYTES + 2 * avif->file.size + avif->tiles * TILE_BYTES;
    /* AV1 pads to whole blocks. */
    const size_t pixels = (size_t)(avif->stored.width + 128) * (size_t)(avif->stored.height + 128);
    const size_t plane = pixels * (size_t)avif->shape.depth / 8, planes = (colours + alpha) * plane;
    /* Besides the planes and the RGB, a grid needs a copy of the planes to join its tiles in.
     * Without a grid, the decoder keeps under 2 bytes a pixel of block metadata. */
    description->usual_bytes =
        fixed + planes + (3 + alpha) * plane + (avif->tiles ? planes : 2 * pixels);
    /* A frame may refer to eight others, and film grain takes a copy. */
    description->worst_bytes =
        fixed + (avif->decoder->imageCount > 1 ? 12 : 4) * planes + 6 * plane;
}

static bool describe(const struct avif *avif)
{
    const avifImage *image = avif->decoder->image;
    struct helper_description description = {
        .frames = (uint32_t)avif->decoder->imageCount,
        .plays = tracks_plays((struct bytes){avif->file.data, avif->file.size}),
        .primaries = image->colorPrimaries,
        .transfer = image->transferCharacteristics,
        .density = avif->density,
    };
    estimate_memory(avif, &description);
    if (avif->more_pictures)
        description.remarks |= HELPER_MORE_PICTURES;
    /* Where the quantizer is unknown, storing RGB rather than YCbCr is the sign. */
    if (avif->quantizer < 0 ? image->matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY
                            : avif->quantizer == 0)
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
    const struct picture picture = {rgb->pixels, rgb->rowBytes, channels, false};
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
    struct avif avif = {.decoder = avifDecoderCreate(), .quantizer = -1};
    if (!avif.decoder)
        return fail_out_of_memory(error);
    const bool done =
        task_load(request, &avif.file, error) && prepare_file(&avif, error) &&
        read_headers(&avif, request, error) &&
        (request->task == HELPER_DESCRIBE ? describe(&avif) : decode(&avif, request, error));
    free(avif.rgb.pixels);
    avifDecoderDestroy(avif.decoder);
    free(avif.file.data);
    return done;
}
