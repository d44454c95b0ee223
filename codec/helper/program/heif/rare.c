#include "codec/helper/program/heif/rare.h"

#include <stdlib.h>

#include "codec/helper/program/extract.h"
#include "codec/helper/program/task.h"

static bool check(struct heif_error result, struct error *error)
{
    if (result.code == heif_error_Ok)
        return true;
    if (result.subcode == heif_suberror_End_of_data)
        return fail_cut_short(error, "HEIC");
    const int length = (int)strcspn(result.message, "\n");
    if (result.code == heif_error_Memory_allocation_error)
        return fail(error, ERROR_IMAGE_TOO_LARGE, "the HEIC file is too large for libheif: %.*s",
                    length, result.message);
    if (result.code == heif_error_Unsupported_feature ||
        result.code == heif_error_Unsupported_filetype)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the image is a kind of HEIC or HEIF that libheif does not read: %.*s", length,
                    result.message);
    return fail(error, ERROR_CORRUPT_IMAGE, "the HEIC file is damaged: %.*s", length,
                result.message);
}

static bool open_item(struct rare *rare, const struct items *items, const struct item *item,
                      struct error *error)
{
    *rare = (struct rare){0};
    if (!extract_picture(items, item, "heic", &rare->file, error))
        return false;
    rare->context = heif_context_alloc();
    heif_context_set_max_decoding_threads(rare->context, 0); /* 1 would start a thread. */
    return check(heif_context_read_from_memory_without_copy(rare->context, rare->file.data,
                                                            rare->file.size, NULL),
                 error) &&
           check(heif_context_get_primary_image_handle(rare->context, &rare->handle), error);
}

bool rare_describe(const struct items *items, const struct item *item, struct shape *shape,
                   struct error *error)
{
    struct rare rare;
    const bool opened = open_item(&rare, items, item, error);
    if (opened) {
        /* An `iden` item only crops or turns its source, whose alpha libheif does not mention. */
        const bool inherits =
            item_is(item, "iden") && item->source_count && item->sources[0]->alpha;
        shape->channels = 3 + (inherits || heif_image_handle_has_alpha_channel(rare.handle));
        shape->depth = heif_image_handle_get_luma_bits_per_pixel(rare.handle) > 8 ? 16 : 8;
    }
    rare_close(&rare);
    return opened;
}

/* Later versions of libheif leave a part blank if they cannot decode it, and only warn. Their other
 * warnings are about the nclx box, and name it. */
static bool check_warnings(struct heif_image *image, struct error *error)
{
    struct heif_error warning;
    for (int i = 0; heif_image_get_decoding_warnings(image, i, &warning, 1) == 1; i++)
        if (!strcasestr(warning.message, "nclx"))
            return check(warning, error);
    return true;
}

static struct plane plane_of(const struct heif_image *image, enum heif_channel channel)
{
    if (!heif_image_has_channel(image, channel))
        return (struct plane){0};
    int stride = 0;
    const uint8_t *samples = heif_image_get_plane_readonly(image, channel, &stride);
    return (struct plane){samples, (size_t)stride, heif_image_get_width(image, channel),
                          heif_image_get_height(image, channel),
                          .bits = heif_image_get_bits_per_pixel_range(image, channel)};
}

bool rare_decode(struct rare *rare, const struct items *items, const struct item *item,
                 struct planes *planes, struct error *error)
{
    if (!open_item(rare, items, item, error) ||
        !check(heif_decode_image(rare->handle, &rare->image, heif_colorspace_RGB, heif_chroma_444,
                                 NULL),
               error))
        return false;
    *planes = (struct planes){
        .colours = {plane_of(rare->image, heif_channel_G), plane_of(rare->image, heif_channel_B),
                    plane_of(rare->image, heif_channel_R)},
        .alpha = plane_of(rare->image, heif_channel_Alpha),
        .coding = {.matrix = MATRIX_IDENTITY, .full_range = true},
    };
    return check_warnings(rare->image, error);
}

void rare_close(struct rare *rare)
{
    if (rare->image)
        heif_image_release(rare->image);
    if (rare->handle)
        heif_image_handle_release(rare->handle);
    if (rare->context)
        heif_context_free(rare->context);
    free(rare->file.data);
}
