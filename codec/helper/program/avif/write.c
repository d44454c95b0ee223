/* An AVIF still from 8-bit pixels, by libavif. */
#include <avif/avif.h>
#include <stdlib.h>

#include "codec/colour/cicp.h"
#include "codec/helper/program/formats.h"
#include "codec/helper/program/task.h"

enum { FAST_SPEED = 9, SMALL_SPEED = 6, BLOCK_SIDE = 8 };

/* At their quickest settings, the other AV1 encoders take several times as long as libaom. */
bool avif_can_write(void)
{
    return avifCodecName(AVIF_CODEC_CHOICE_AOM, AVIF_CODEC_FLAG_CAN_ENCODE) != NULL;
}

static avifPixelFormat layout_for(const struct helper_request *request)
{
    if (shape_colours(request->shape) == 1)
        return AVIF_PIXEL_FORMAT_YUV400;
    return request->lossless || request->quality > CODEC_BEST_SUBSAMPLED_QUALITY
               ? AVIF_PIXEL_FORMAT_YUV444
               : AVIF_PIXEL_FORMAT_YUV420;
}

/* PQ and HLG spread their levels so far that one step of 8-bit chroma shows as a coloured block. */
static uint32_t depth_for(const struct helper_request *request)
{
    const bool hdr =
        request->transfer == CICP_TRANSFER_PQ || request->transfer == CICP_TRANSFER_HLG;
    return hdr && shape_colours(request->shape) == 3 && !request->lossless ? 10 : 8;
}

/* Paints a block's clear pixels with the mean of its others. If it has none, they get `colour` as
 * the last block left it. */
static void paint_clear_pixels(uint8_t *pixels, struct shape shape, struct rect block,
                               uint8_t colour[static 3])
{
    const size_t step = (size_t)shape.channels, colours = step - 1, stride = shape_row_bytes(shape);
    uint8_t *corner = pixels + (size_t)block.y * stride + (size_t)block.x * step;
    uint8_t *clear[BLOCK_SIDE * BLOCK_SIDE];
    unsigned clear_count = 0, shown_count = 0, sums[3] = {0};
    for (size_t y = 0; y < (size_t)block.height; y++)
        for (size_t x = 0; x < (size_t)block.width; x++) {
            uint8_t *pixel = corner + y * stride + x * step;
            if (pixel[colours] == 0) {
                clear[clear_count++] = pixel;
                continue;
            }
            shown_count++;
            for (size_t c = 0; c < colours; c++)
                sums[c] += pixel[c];
        }
    for (size_t c = 0; c < colours; c++) {
        if (shown_count > 0)
            colour[c] = (uint8_t)(sums[c] / shown_count);
        for (size_t i = 0; i < clear_count; i++)
            clear[i][c] = colour[c];
    }
}

/* What lies under wholly clear pixels would cost bytes, and anyone could read it. Plain black in
 * its place would bleed into the visible pixels beside it. */
static void drop_hidden_colour(uint8_t *pixels, struct shape shape)
{
    uint8_t colour[3] = {0};
    for (int y = 0; y < shape.height; y += BLOCK_SIDE)
        for (int x = 0; x < shape.width; x += BLOCK_SIDE) {
            const struct rect block = {x, y, BLOCK_SIDE, BLOCK_SIDE};
            paint_clear_pixels(pixels, shape, rect_overlap(block, shape_rect(shape)), colour);
        }
}

static bool fill_grey(avifImage *image, const uint8_t *pixels, bool alpha)
{
    (void)avifImageAllocatePlanes(image, alpha ? AVIF_PLANES_ALL : AVIF_PLANES_YUV);
    if (!image->yuvPlanes[AVIF_CHAN_Y] || (alpha && !image->alphaPlane))
        return false;
    for (size_t y = 0; y < image->height; y++)
        for (size_t x = 0; x < image->width; x++) {
            image->yuvPlanes[AVIF_CHAN_Y][y * image->yuvRowBytes[AVIF_CHAN_Y] + x] = *pixels++;
            if (alpha)
                image->alphaPlane[y * image->alphaRowBytes + x] = *pixels++;
        }
    return true;
}

static bool fill(avifImage *image, const struct helper_request *request, uint8_t *input)
{
    const struct shape shape = request->shape;
    const bool grey = shape_colours(shape) == 1, has_profile = request->profile_bytes > 0;
    image->yuvRange = AVIF_RANGE_FULL;
    image->matrixCoefficients = request->lossless && !grey ? AVIF_MATRIX_COEFFICIENTS_IDENTITY
                                                           : AVIF_MATRIX_COEFFICIENTS_BT601;
    image->colorPrimaries = has_profile ? AVIF_COLOR_PRIMARIES_UNSPECIFIED : request->primaries;
    image->transferCharacteristics =
        has_profile ? AVIF_TRANSFER_CHARACTERISTICS_UNSPECIFIED : request->transfer;
    (void)avifImageSetProfileICC(image, input, request->profile_bytes);
    if (image->icc.size != request->profile_bytes)
        return false;
    if (shape_has_alpha(shape) && !request->lossless)
        drop_hidden_colour(input + request->profile_bytes, shape);
    if (grey)
        return fill_grey(image, input + request->profile_bytes, shape_has_alpha(shape));

    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, image);
    rgb.depth = 8;
    rgb.format = shape_has_alpha(shape) ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.pixels = input + request->profile_bytes;
    rgb.rowBytes = (uint32_t)shape_row_bytes(shape);
    return avifImageRGBToYUV(image, &rgb) == AVIF_RESULT_OK;
}

static bool encode(const avifImage *image, const struct helper_request *request)
{
    avifEncoder *encoder = avifEncoderCreate();
    if (!encoder)
        return false;
    encoder->codecChoice = AVIF_CODEC_CHOICE_AOM;
    encoder->maxThreads = (int)request->threads;
    encoder->speed = request->small ? SMALL_SPEED : FAST_SPEED;
    /* The same mapping as libavif 1.0 has for its own `quality`. Alpha is exact, as in a lossy
     * WebP. */
    const int quantizer = ((100 - request->quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    encoder->minQuantizer = encoder->maxQuantizer =
        request->lossless ? AVIF_QUANTIZER_LOSSLESS : quantizer;
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
    /* For a flat picture, libaom's search for repeated blocks takes four times the memory. */
    (void)avifEncoderSetCodecSpecificOption(encoder, "enable-intrabc", "0");
    avifRWData file = AVIF_DATA_EMPTY;
    const bool written = avifEncoderWrite(encoder, image, &file) == AVIF_RESULT_OK &&
                         task_send_file((struct bytes){file.data, file.size});
    avifRWDataFree(&file);
    avifEncoderDestroy(encoder);
    return written;
}

bool avif_write(const struct helper_request *request, struct error *error)
{
    struct buffer input;
    if (!task_load(request, &input, error))
        return false;
    avifImage *image =
        avifImageCreate((uint32_t)request->shape.width, (uint32_t)request->shape.height,
                        depth_for(request), layout_for(request));
    const bool filled = image && fill(image, request, input.data);
    free(input.data);
    const bool written = filled && encode(image, request);
    if (image)
        avifImageDestroy(image);
    return written || fail(error, ERROR_INTERNAL, "libavif could not encode the result");
}
