/* HEIC, by libheif. Its versions differ on a picture's size after cropping and turning, so it only
 * decodes, and items.h gives the geometry. */
#include <libheif/heif.h>
#include <stdlib.h>

#include "codec/helper/program/formats.h"
#include "codec/helper/program/items.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"

struct heic {
    struct buffer file, profile;
    struct primary_item primary;
    struct heif_context *context;
    struct heif_image_handle *handle;
    struct heif_image *image;
    struct shape shape;
    uint32_t remarks;
};

bool heic_can_read(void)
{
    return heif_init(NULL).code == heif_error_Ok &&
           heif_have_decoder_for_format(heif_compression_HEVC);
}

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

static struct bytes view_of(struct buffer buffer)
{
    return (struct bytes){buffer.data, buffer.size};
}

static bool read_profile(struct heic *heic, struct error *error)
{
    const size_t size = heif_image_handle_get_raw_color_profile_size(heic->handle);
    if (size == 0)
        return true;
    heic->profile = (struct buffer){task_alloc(size, error), size};
    return heic->profile.data &&
           check(heif_image_handle_get_raw_color_profile(heic->handle, heic->profile.data), error);
}

static bool read_headers(struct heic *heic, struct error *error)
{
    if (!items_read_primary(view_of(heic->file), &heic->primary, error))
        return false;
    const bool tiled_alpha = items_tiles_have_alpha(view_of(heic->file));
    heic->remarks = items_have_more_pictures(view_of(heic->file)) ? HELPER_MORE_PICTURES : 0;
    items_mend(&heic->file);

    heic->context = heif_context_alloc();
    if (!check(heif_context_read_from_memory_without_copy(heic->context, heic->file.data,
                                                          heic->file.size, NULL),
               error) ||
        !check(heif_context_get_primary_image_handle(heic->context, &heic->handle), error) ||
        !read_profile(heic, error))
        return false;
    const bool alpha = heif_image_handle_has_alpha_channel(heic->handle);
    const bool grey = heic->primary.grey && !profile_is_rgb(view_of(heic->profile));
    const int bits = heif_image_handle_get_luma_bits_per_pixel(heic->handle);
    heic->remarks |= tiled_alpha && !alpha ? HELPER_LOST_ALPHA : 0;
    heic->shape = (struct shape){heic->primary.view.width, heic->primary.view.height,
                                 (grey ? 1 : 3) + alpha, bits > 8 ? 16 : 8};
    return true;
}

static struct density read_density(const struct heif_image_handle *handle)
{
    heif_item_id id;
    if (heif_image_handle_get_list_of_metadata_block_IDs(handle, "Exif", &id, 1) < 1)
        return (struct density){0};
    const size_t size = heif_image_handle_get_metadata_size(handle, id);
    uint8_t *block = malloc(size);
    struct density density = {0};
    if (block && heif_image_handle_get_metadata(handle, id, block).code == heif_error_Ok) {
        struct bytes exif = {block, size};
        const size_t skipped = take_number(&exif, 4);
        density = exif_density(bytes_from(exif, skipped));
    }
    free(block);
    return density;
}

static bool describe(const struct heic *heic)
{
    /* Half as much again as a picture of one tile at 4:4:4 was measured to take. */
    const size_t pixel_bytes =
        (size_t)(shape_has_alpha(heic->shape) ? 16 : 12) * (size_t)heic->shape.depth / 8;
    struct helper_description description = {
        .remarks = heic->remarks,
        .density = read_density(heic->handle),
        .decode_bytes = TASK_BASE_BYTES + 4 * heic->file.size +
                        shape_pixels(heic->primary.stored) * pixel_bytes,
    };
    struct heif_color_profile_nclx *nclx = NULL;
    if (heif_image_handle_get_nclx_color_profile(heic->handle, &nclx).code == heif_error_Ok) {
        description.primaries = nclx->color_primaries;
        description.transfer = nclx->transfer_characteristics;
        heif_nclx_color_profile_free(nclx);
    }
    return task_describe(description, heic->shape, view_of(heic->profile));
}

/* Later versions of libheif leave a tile blank if they cannot decode it, and only warn. Their other
 * warnings are about the nclx box, and name it. */
static bool check_tiles(struct heif_image *image, struct error *error)
{
    struct heif_error warning;
    for (int i = 0; heif_image_get_decoding_warnings(image, i, &warning, 1) == 1; i++)
        if (!strcasestr(warning.message, "nclx"))
            return check(warning, error);
    return true;
}

static bool decode(struct heic *heic, const struct helper_request *request, struct error *error)
{
    static const enum heif_chroma layouts[2][2] = {
        {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
        {heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE},
    };
    const bool alpha = shape_has_alpha(heic->shape), deep = heic->shape.depth == 16;
    /* Only 0 keeps the tiles on this thread. */
    heif_context_set_max_decoding_threads(heic->context,
                                          request->threads > 1 ? (int)request->threads : 0);
    if (!check(heif_decode_image(heic->handle, &heic->image, heif_colorspace_RGB,
                                 layouts[deep][alpha], NULL),
               error) ||
        !check_tiles(heic->image, error))
        return false;

    const enum heif_channel all = heif_channel_interleaved;
    int stride = 0;
    const uint8_t *pixels = heif_image_get_plane_readonly(heic->image, all, &stride);
    const int bits = deep ? heif_image_get_bits_per_pixel_range(heic->image, all) : 8;
    if (!pixels || heif_image_get_width(heic->image, all) < heic->primary.stored.width ||
        heif_image_get_height(heic->image, all) < heic->primary.stored.height || bits < 8 ||
        bits > 16)
        return fail_damaged(error, "HEIC", "its picture is not the one that its headers describe");
    const struct picture picture = {pixels, (size_t)stride, 3 + alpha, bits,
                                    heif_image_handle_is_premultiplied_alpha(heic->handle)};
    return task_begin_frame(request, heic->shape, 0, error) &&
           picture_send(&picture, heic->primary.view, heic->shape, error);
}

bool heic_read(const struct helper_request *request, struct error *error)
{
    struct heic heic = {0};
    const bool done =
        task_load(request, &heic.file, error) && read_headers(&heic, error) &&
        (request->task == HELPER_DESCRIBE ? describe(&heic) : decode(&heic, request, error));
    if (heic.image)
        heif_image_release(heic.image);
    if (heic.handle)
        heif_image_handle_release(heic.handle);
    if (heic.context)
        heif_context_free(heic.context);
    free(heic.profile.data);
    free(heic.file.data);
    return done;
}
