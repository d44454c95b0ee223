#include "codec/helper/program/heif/hevc.h"

#include <libde265/de265.h>
#include <stdlib.h>

#include "codec/helper/program/task.h"

/* Places in the `hvcC` property (ISO 14496-15). */
enum { CHROMA_FORMAT_AT = 16, EXTRA_BITS_AT = 17, SIZE_BYTES_AT = 21, UNITS_AT = 22 };

static struct bytes settings_from(const struct item *item, size_t offset)
{
    const struct property *settings = item_property(item, "hvcC", "");
    return settings ? bytes_from(settings->box.body, offset) : (struct bytes){0};
}

static unsigned setting(const struct item *item, size_t offset, unsigned mask)
{
    struct bytes rest = settings_from(item, offset);
    return (unsigned)take_number(&rest, 1) & mask;
}

void hevc_describe(const struct item *item, struct shape *shape)
{
    shape->channels = setting(item, CHROMA_FORMAT_AT, 3) == 0 ? 1 : 3;
    shape->depth = setting(item, EXTRA_BITS_AT, 7) == 0 ? 8 : 16;
}

size_t hevc_bytes(const struct item *item, size_t pixels)
{
    /* The planes, a copy of one for the SAO filter, and 1.5 bytes a pixel of block metadata. */
    static const double samples[] = {1, 1.5, 2, 3};
    const double sample_bytes = setting(item, EXTRA_BITS_AT, 7) == 0 ? 1 : 2;
    const double planes = samples[setting(item, CHROMA_FORMAT_AT, 3)] + 1;
    return (size_t)((double)pixels * (planes * sample_bytes + 1.5));
}

static bool check(de265_error result, struct error *error)
{
    return result == DE265_OK || fail_damaged(error, "HEIC", de265_get_error_text(result));
}

/* Gives the decoder the next NAL unit of `rest`, which starts with its size. */
static bool push_unit(const struct hevc *hevc, struct bytes *rest, size_t size_bytes,
                      struct error *error)
{
    const uint64_t size = take_number(rest, size_bytes);
    if (size > MIN(rest->size, INT32_MAX))
        return fail_cut_short(error, "HEIC");
    const struct bytes unit = bytes_take(rest, size);
    return size == 0 || check(de265_push_NAL(hevc->decoder, unit.data, (int)size, 0, NULL), error);
}

static bool push_parameter_sets(const struct hevc *hevc, const struct item *item,
                                struct error *error)
{
    struct bytes rest = settings_from(item, UNITS_AT);
    for (uint64_t kinds = take_number(&rest, 1); kinds > 0; kinds--) {
        bytes_take(&rest, 1);
        for (uint64_t units = take_number(&rest, 2); units > 0; units--)
            if (!push_unit(hevc, &rest, 2, error))
                return false;
    }
    return true;
}

static bool push_data(const struct hevc *hevc, const struct item *item, struct error *error)
{
    const size_t size = item_copy_data(item, NULL, 0);
    const size_t size_bytes = setting(item, SIZE_BYTES_AT, 3) + 1;
    uint8_t *data = task_alloc(size, error);
    bool pushed = data && (item_copy_data(item, data, size) || fail_cut_short(error, "HEIC"));
    for (struct bytes rest = {data, size}; pushed && rest.size > 0;)
        pushed = push_unit(hevc, &rest, size_bytes, error);
    free(data);
    return pushed && check(de265_flush_data(hevc->decoder), error);
}

static void find_planes(const struct de265_image *image, struct planes *planes)
{
    const enum de265_chroma format = de265_get_chroma_format(image);
    *planes = (struct planes){.coding = {de265_get_image_matrix_coefficients(image),
                                         de265_get_image_colour_primaries(image),
                                         de265_get_image_full_range_flag(image)}};
    for (int p = 0; p < (format == de265_chroma_mono ? 1 : 3); p++) {
        int stride = 0;
        const uint8_t *samples = de265_get_image_plane(image, p, &stride);
        planes->colours[p] = (struct plane){
            .samples = samples,
            .stride = (size_t)stride,
            .width = de265_get_image_width(image, p),
            .height = de265_get_image_height(image, p),
            .bits = de265_get_bits_per_pixel(image, p),
            .x_shift = p > 0 && format != de265_chroma_444,
            .y_shift = p > 0 && format == de265_chroma_420,
        };
    }
}

bool hevc_decode(struct hevc *hevc, const struct item *item, struct planes *planes,
                 struct error *error)
{
    hevc->decoder = de265_new_decoder();
    if (!hevc->decoder)
        return fail_out_of_memory(error);
    if (!push_parameter_sets(hevc, item, error) || !push_data(hevc, item, error))
        return false;
    const struct de265_image *image = NULL;
    for (int more = true; more && !image; image = de265_peek_next_picture(hevc->decoder))
        if (!check(de265_decode(hevc->decoder, &more), error))
            return false;
    /* If an allocation fails, libde265 skips the SAO filter and only warns. */
    for (de265_error warning; (warning = de265_get_warning(hevc->decoder)) != DE265_OK;)
        if (warning == DE265_WARNING_CANNOT_APPLY_SAO_OUT_OF_MEMORY)
            return check(warning, error);
    if (!image)
        return fail_damaged(error, "HEIC", "a tile's data holds no picture");
    find_planes(image, planes);
    return true;
}

void hevc_close(struct hevc *hevc)
{
    if (hevc->decoder)
        de265_free_decoder(hevc->decoder);
}
