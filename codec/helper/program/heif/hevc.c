#include "codec/helper/program/heif/hevc.h"

#include <libde265/de265.h>
#include <malloc.h>

#include "codec/helper/program/heif/units.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"

void hevc_prepare_process(void)
{
    mallopt(M_PERTURB, UINT8_MAX); /* malloc() then fills each block with this byte's complement. */
}

bool hevc_check_end(const struct planes *planes, struct error *error)
{
    if (!planes->colours[1].samples || planes->coding.matrix == MATRIX_IDENTITY)
        return true;
    for (const struct plane *plane = planes->colours; plane < planes->colours + 3; plane++) {
        const uint8_t *last_row = plane->samples + (size_t)(plane->height - 1) * plane->stride;
        if (sample_at(last_row, (size_t)plane->width - 1, plane->bits > 8 ? 16 : 8) != 0)
            return true;
    }
    return fail_damaged(error, "HEIC", "a tile's data ends before its picture does");
}

static bool check(de265_error result, struct error *error)
{
    return result == DE265_OK || fail_damaged(error, "HEIC", de265_get_error_text(result));
}

static bool push_unit(void *decoder, struct bytes unit, struct error *error)
{
    return check(de265_push_NAL(decoder, unit.data, (int)unit.size, 0, NULL), error);
}

bool hevc_open(struct hevc *hevc, struct error *error)
{
    hevc->decoder = de265_new_decoder();
    return hevc->decoder || fail_out_of_memory(error);
}

bool hevc_accepts_header(struct hevc *hevc, struct bytes unit)
{
    return push_unit(hevc->decoder, unit, &(struct error){0}) &&
           de265_decode(hevc->decoder, &(int){0}) == DE265_OK &&
           de265_get_warning(hevc->decoder) == DE265_OK;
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

/* libde265 only warns if it skips the SAO filter for want of memory, and if a row or a slice does
 * not end where it must, which means that the data before it was misread. */
static bool spoils_the_picture(de265_error warning)
{
    return warning == DE265_WARNING_CANNOT_APPLY_SAO_OUT_OF_MEMORY ||
           warning == DE265_WARNING_EOSS_BIT_NOT_SET ||
           warning == DE265_WARNING_CTB_OUTSIDE_IMAGE_AREA;
}

bool hevc_decode(struct hevc *hevc, const struct item *item, struct planes *planes,
                 struct error *error)
{
    if (!hevc_open(hevc, error) || !units_visit_settings(item, push_unit, hevc->decoder, error) ||
        !units_visit_data(item, push_unit, hevc->decoder, error) ||
        !check(de265_flush_data(hevc->decoder), error))
        return false;
    const struct de265_image *image = NULL;
    for (int more = true; more && !image; image = de265_peek_next_picture(hevc->decoder))
        if (!check(de265_decode(hevc->decoder, &more), error))
            return false;
    for (de265_error warning; (warning = de265_get_warning(hevc->decoder)) != DE265_OK;)
        if (spoils_the_picture(warning))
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
