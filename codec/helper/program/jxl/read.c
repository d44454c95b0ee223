/* The frames of a JPEG XL file, by libjxl. */
#include <jxl/decode.h>
#include <jxl/thread_parallel_runner.h>
#include <jxl/version.h>
#include <stdlib.h>

#include "codec/colour/cicp.h"
#include "codec/helper/program/boxes.h"
#include "codec/helper/program/formats.h"
#include "codec/helper/program/jxl/boxes.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"

/* The first arguments of libjxl's colour getters, from which 0.9 removed one. */
#if JPEGXL_MAJOR_VERSION == 0 && JPEGXL_MINOR_VERSION < 9
#define OF_PIXELS(decoder) decoder, NULL, JXL_COLOR_PROFILE_TARGET_DATA
#else
#define OF_PIXELS(decoder) decoder, JXL_COLOR_PROFILE_TARGET_DATA
#endif

struct jxl {
    struct buffer file;
    JxlDecoder *decoder;
    void *runner;
    JxlBasicInfo info;
    struct view view;
    struct shape shape;
};

static bool advance_to(const struct jxl *jxl, JxlDecoderStatus wanted, struct error *error)
{
    const JxlDecoderStatus status = JxlDecoderProcessInput(jxl->decoder);
    if (status == JXL_DEC_NEED_MORE_INPUT)
        return fail_cut_short(error, "JPEG XL");
    return status == wanted || fail_damaged(error, "JPEG XL", "libjxl cannot decode it");
}

static bool is_cmyk(const struct jxl *jxl)
{
    JxlExtraChannelInfo extra;
    for (size_t i = 0; i < jxl->info.num_extra_channels; i++)
        if (JxlDecoderGetExtraChannelInfo(jxl->decoder, i, &extra) == JXL_DEC_SUCCESS &&
            extra.type == JXL_CHANNEL_BLACK)
            return true;
    return false;
}

/* libjxl cannot decode a lossy file back to its ICC profile, and gives linear sRGB instead. That
 * would band at 8 bits and clip a wide gamut, so this asks for Display P3. */
static void choose_colours(const struct jxl *jxl)
{
    JxlColorEncoding decoded;
    const JxlColorEncoding wanted = {
        .color_space = shape_colours(jxl->shape) == 1 ? JXL_COLOR_SPACE_GRAY : JXL_COLOR_SPACE_RGB,
        .white_point = JXL_WHITE_POINT_D65,
        .primaries = JXL_PRIMARIES_P3,
        .transfer_function = JXL_TRANSFER_FUNCTION_SRGB,
        .rendering_intent = JXL_RENDERING_INTENT_RELATIVE,
    };
    if (!jxl->info.uses_original_profile &&
        JxlDecoderGetColorAsEncodedProfile(OF_PIXELS(jxl->decoder), &decoded) == JXL_DEC_SUCCESS &&
        decoded.transfer_function == JXL_TRANSFER_FUNCTION_LINEAR &&
        decoded.primaries != JXL_PRIMARIES_2100)
        JxlDecoderSetPreferredColorProfile(jxl->decoder, &wanted);
}

/* libjxl could turn the picture itself, but takes five times the memory to do so. */
static struct view upright_view(const JxlBasicInfo *info)
{
    static const unsigned quarters[] = {0, 0, 2, 2, 3, 3, 1, 1}; /* By EXIF's numbers, from 1. */
    static const bool mirrored[] = {false, true, false, true, true, false, true, false};
    const size_t index = (info->orientation - 1) % 8;
    struct view view = view_whole((int)info->xsize, (int)info->ysize);
    view_turn(&view, quarters[index]);
    if (mirrored[index])
        view_mirror(&view, true);
    return view;
}

static bool read_headers(struct jxl *jxl, struct error *error)
{
    JxlDecoder *decoder = jxl->decoder;
    if (jxl->runner)
        JxlDecoderSetParallelRunner(decoder, JxlThreadParallelRunner, jxl->runner);
    JxlDecoderSubscribeEvents(decoder, JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME |
                                           JXL_DEC_FULL_IMAGE);
    JxlDecoderSetInput(decoder, jxl->file.data, jxl->file.size);
    const JxlBasicInfo *info = &jxl->info;
    if (!advance_to(jxl, JXL_DEC_BASIC_INFO, error))
        return false;
    JxlDecoderGetBasicInfo(decoder, &jxl->info);
    if (!set_sides(&jxl->shape, "JPEG XL", info->xsize, info->ysize, error))
        return false;
    jxl->view = upright_view(info);
    jxl->shape = (struct shape){.width = jxl->view.width, .height = jxl->view.height};
    if (is_cmyk(jxl))
        return fail(error, ERROR_UNSUPPORTED_FORMAT, "the image is a CMYK JPEG XL; save it as RGB");
    jxl->shape.channels = (info->num_color_channels == 1 ? 1 : 3) + (info->alpha_bits > 0);
    jxl->shape.depth = info->bits_per_sample > 8 ? 16 : 8;
    if (!advance_to(jxl, JXL_DEC_COLOR_ENCODING, error))
        return false;
    choose_colours(jxl);
    return true;
}

/* JPEG XL numbers its colour spaces as H.273 does, but names the white point apart. */
static bool find_code_points(const struct jxl *jxl, struct helper_description *description)
{
    enum { DISPLAY_P3 = 12 };
    JxlColorEncoding colours;
    if (JxlDecoderGetColorAsEncodedProfile(OF_PIXELS(jxl->decoder), &colours) != JXL_DEC_SUCCESS)
        return false;
    const int transfer = (int)colours.transfer_function;
    const JxlPrimaries primaries =
        colours.color_space == JXL_COLOR_SPACE_GRAY ? JXL_PRIMARIES_SRGB : colours.primaries;
    if (colours.white_point != JXL_WHITE_POINT_D65 || primaries == JXL_PRIMARIES_CUSTOM ||
        !(transfer == CICP_TRANSFER_SRGB || transfer == CICP_TRANSFER_PQ ||
          transfer == CICP_TRANSFER_HLG))
        return false;
    description->primaries = primaries == JXL_PRIMARIES_P3 ? DISPLAY_P3 : (uint32_t)primaries;
    description->transfer = (uint32_t)transfer;
    return true;
}

/* libjxl does not say. But lossy coding converts the colours to XYB, except for a recompressed
 * JPEG, which has a box of its own. */
static bool is_lossless(const struct jxl *jxl)
{
    const struct bytes file = {jxl->file.data, jxl->file.size};
    return jxl->info.uses_original_profile && box_find(file, "jbrd").size == 0;
}

static struct density read_density(const struct jxl *jxl)
{
    uint8_t start[64 * KIB];
    struct bytes exif;
    jxl_read_box((struct bytes){jxl->file.data, jxl->file.size}, "Exif",
                 (struct buffer){start, sizeof start}, &exif);
    return box_exif_density(exif);
}

/* A decoder of its own skips the pixels. A frame that is cut off or damaged counts, and fails when
 * it is asked for. */
static uint32_t count_frames(const struct jxl *jxl)
{
    JxlDecoder *decoder = JxlDecoderCreate(NULL);
    if (!decoder)
        return UINT32_MAX;
    JxlDecoderSubscribeEvents(decoder, JXL_DEC_FRAME);
    JxlDecoderSetInput(decoder, jxl->file.data, jxl->file.size);
    uint32_t count = 1;
    JxlFrameHeader frame;
    while (JxlDecoderProcessInput(decoder) == JXL_DEC_FRAME &&
           JxlDecoderGetFrameHeader(decoder, &frame) == JXL_DEC_SUCCESS && !frame.is_last)
        count++;
    JxlDecoderDestroy(decoder);
    return count;
}

/* libjxl keeps each sample that it holds in 32 bits. */
static void estimate_memory(const struct jxl *jxl, struct helper_description *description)
{
    const size_t extra = jxl->info.num_extra_channels, copy = (3 + extra) * sizeof(float);
    const size_t pixels = (size_t)(jxl->shape.width + 64) * (size_t)(jxl->shape.height + 64);
    const size_t fixed = TASK_BASE_BYTES + 2 * jxl->file.size + shape_bytes(jxl->shape);
    /* As measured: a lossless frame is held whole, and of a lossy one only side information and
     * the extra channels. Any layout but 8-bit RGB is converted from a further copy. */
    const size_t decoding = is_lossless(jxl) ? copy : 4 + 16 * extra;
    const size_t converting = shape_pixel_bytes(jxl->shape) == 3 ? 0 : copy;
    description->usual_bytes = fixed + pixels * (decoding + converting);
    /* Layers, patches, an animation's saved frames and a squeezed lossless frame each take further
     * copies, and the first headers do not say which of those there are. */
    description->worst_bytes = fixed + pixels * (jxl->info.have_animation ? 6 : 4) * copy;
}

static bool describe(const struct jxl *jxl, struct error *error)
{
    struct helper_description description = {
        .frames = jxl->info.have_animation ? count_frames(jxl) : 0,
        .plays = jxl->info.animation.num_loops,
        .remarks = is_lossless(jxl) ? HELPER_LOSSLESS : 0,
        .density = read_density(jxl),
    };
    estimate_memory(jxl, &description);
    size_t size = 0;
    if (find_code_points(jxl, &description) ||
        JxlDecoderGetICCProfileSize(OF_PIXELS(jxl->decoder), &size) != JXL_DEC_SUCCESS)
        return task_describe(description, jxl->shape, (struct bytes){0});
    uint8_t *profile = task_alloc(size, error);
    if (!profile)
        return false;
    if (JxlDecoderGetColorAsICCProfile(OF_PIXELS(jxl->decoder), profile, size) != JXL_DEC_SUCCESS)
        size = 0;
    task_describe(description, jxl->shape, (struct bytes){profile, size});
    free(profile);
    return true;
}

/* Of the frame whose header has been read. */
static uint32_t delay_ms(const struct jxl *jxl)
{
    const JxlAnimationHeader *ticks = &jxl->info.animation;
    JxlFrameHeader frame;
    if (!jxl->info.have_animation ||
        JxlDecoderGetFrameHeader(jxl->decoder, &frame) != JXL_DEC_SUCCESS)
        return 0;
    const double ms =
        1000.0 * frame.duration * ticks->tps_denominator / MAX(ticks->tps_numerator, 1);
    return (uint32_t)MIN(ms + 0.5, INT32_MAX);
}

static bool send_frame(const struct jxl *jxl, const struct helper_request *request,
                       struct error *error)
{
    if (!advance_to(jxl, JXL_DEC_FRAME, error))
        return false;
    const uint32_t delay = delay_ms(jxl);
    const struct shape shape = jxl->shape;
    const JxlPixelFormat layout = {(uint32_t)shape.channels,
                                   shape.depth == 8 ? JXL_TYPE_UINT8 : JXL_TYPE_UINT16,
                                   JXL_NATIVE_ENDIAN, 0};
    const size_t size = shape_row_bytes(shape) * (size_t)shape.height;
    uint8_t *pixels = task_alloc(size, error);
    const bool decoded =
        pixels && advance_to(jxl, JXL_DEC_NEED_IMAGE_OUT_BUFFER, error) &&
        (JxlDecoderSetImageOutBuffer(jxl->decoder, &layout, pixels, size) == JXL_DEC_SUCCESS ||
         fail_damaged(error, "JPEG XL", "its frame does not match its header")) &&
        advance_to(jxl, JXL_DEC_FULL_IMAGE, error) &&
        task_begin_frame(request, shape, delay, error);
    const struct picture picture = {pixels, size / jxl->info.ysize, shape.channels, false};
    const bool sent = decoded && picture_send(&picture, jxl->view, shape, error);
    free(pixels);
    return sent;
}

static bool decode(const struct jxl *jxl, const struct helper_request *request, struct error *error)
{
    for (size_t i = 0; i < request->frames; i++) {
        channel_flush(); /* The last frame is filtered before the next is decoded. */
        if (!send_frame(jxl, request, error))
            return false;
    }
    return true;
}

bool jxl_read(const struct helper_request *request, struct error *error)
{
    struct jxl jxl = {.decoder = JxlDecoderCreate(NULL)};
    if (!jxl.decoder)
        return fail_out_of_memory(error);
    JxlDecoderSetUnpremultiplyAlpha(jxl.decoder, JXL_TRUE);
    JxlDecoderSetKeepOrientation(jxl.decoder, JXL_TRUE);
    if (request->threads > 1)
        jxl.runner = JxlThreadParallelRunnerCreate(NULL, request->threads);
    const bool done =
        task_load(request, &jxl.file, error) && read_headers(&jxl, error) &&
        (request->task == HELPER_DESCRIBE ? describe(&jxl, error) : decode(&jxl, request, error));
    JxlDecoderDestroy(jxl.decoder);
    if (jxl.runner)
        JxlThreadParallelRunnerDestroy(jxl.runner);
    free(jxl.file.data);
    return done;
}
