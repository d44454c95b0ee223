/* A Photoshop file's flattened picture, by stb_image.
 *
 * By itself stb_image reads only RGB, takes any fourth plane for alpha, and cannot unpack 16 bits.
 * So it is shown up to three planes at a time, under a header that calls them 8-bit RGB. */
#include <stdlib.h>

#include "codec/helper/program/formats.h"
#include "codec/helper/program/inks.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/stb/psd_header.h"
#include "codec/helper/program/stb/stb.h"
#include "codec/helper/program/task.h"

enum { GROUP_PLANES = 3, MOST_GROUPS = 2 };

static int used_planes(const struct psd *psd)
{
    return psd->colours + shape_has_alpha(psd->shape);
}

/* What stb_image makes of a group: a pixel of four bytes for each byte of a plane. */
static struct shape group_shape(const struct psd *psd)
{
    return (struct shape){psd->shape.width * psd->shape.depth / 8, psd->shape.height, 4, 8};
}

static uint64_t plane_offset(const struct psd *psd, int plane)
{
    const size_t height = (size_t)psd->shape.height, rows = (size_t)plane * height;
    if (!psd->packed)
        return psd->pixels_at + rows * (size_t)group_shape(psd).width;
    uint64_t offset = psd->pixels_at + 2 * (size_t)psd->planes * height;
    for (size_t row = 0; row < rows; row++) {
        uint8_t size[2] = {0};
        channel_read(psd->pixels_at + 2 * row, size, sizeof size);
        offset += load_be16(size);
    }
    return offset;
}

static uint8_t *decode_group(const struct psd *psd, int first, struct error *error)
{
    const struct shape shape = group_shape(psd);
    const int planes = MIN(GROUP_PLANES, used_planes(psd) - first);
    uint8_t header[40] = {'8',      'B',      'P',
                          'S',      [5] = 1,  [13] = (uint8_t)planes,
                          [23] = 8, [25] = 3, [39] = psd->packed};
    store_be32(header + 14, (uint32_t)shape.height);
    store_be32(header + 18, (uint32_t)shape.width);
    /* stb_image skips what it takes for the table of row sizes. */
    const size_t table = psd->packed ? 2 * (size_t)planes * (size_t)shape.height : 0;
    return stb_decode("PSD", (struct bytes){header, sizeof header},
                      plane_offset(psd, first) - table, shape, error);
}

static void gather_row(const struct psd *psd, uint8_t *const *groups, int y, void *row)
{
    const size_t planes = (size_t)used_planes(psd), width = (size_t)psd->shape.width;
    for (size_t plane = 0; plane < planes; plane++) {
        const uint8_t *in = groups[plane / GROUP_PLANES] + plane % GROUP_PLANES +
                            (size_t)y * shape_row_bytes(group_shape(psd));
        if (psd->shape.depth == 8)
            for (size_t x = 0; x < width; x++)
                set_sample(row, x * planes + plane, in[4 * x], 8);
        else
            for (size_t x = 0; x < width; x++)
                set_sample(row, x * planes + plane, (uint32_t)in[8 * x] << 8 | in[8 * x + 4], 16);
    }
}

static void invert_colours(void *row, size_t count, size_t planes, int depth)
{
    for (size_t x = 0; x < count; x++)
        for (size_t i = x * planes; i < (x + 1) * planes - 1; i++)
            set_sample(row, i, ~sample_at(row, i, depth), depth);
}

/* Whether the colours were blended with white, as Photoshop does and some other programs do not.
 * After such a blend, no colour is below the top level less its alpha. `row` is scratch. */
static bool has_matte(const struct psd *psd, uint8_t *const *groups, void *row)
{
    const size_t planes = (size_t)used_planes(psd), count = (size_t)psd->shape.width * planes;
    const int depth = psd->shape.depth;
    const uint32_t top = (uint32_t)shape_top(psd->shape), least = top - top / 64;
    for (int y = 0; y < psd->shape.height; y++) {
        gather_row(psd, groups, y, row);
        for (size_t at = 0; at < count; at += planes)
            for (size_t i = at; i < at + planes - 1; i++)
                if (sample_at(row, i, depth) + sample_at(row, at + planes - 1, depth) < least)
                    return false;
    }
    return true;
}

/* Undoes the blending with white. Inverting turns that into a blend with black, which is
 * ordinary premultiplied alpha. */
static void remove_matte(const struct psd *psd, void *row)
{
    const size_t width = (size_t)psd->shape.width, planes = (size_t)used_planes(psd);
    invert_colours(row, width, planes, psd->shape.depth);
    unpremultiply(row, width, (int)planes, psd->shape.depth);
    invert_colours(row, width, planes, psd->shape.depth);
}

static struct bytes profile_of(const struct psd *psd)
{
    return (struct bytes){psd->profile.data, psd->profile.size};
}

static bool send_rows(const struct psd *psd, uint8_t *const *groups, struct error *error)
{
    const struct shape shape = psd->shape;
    struct inks inks = {0};
    void *row = task_alloc((size_t)shape.width * (size_t)used_planes(psd) * 2, error);
    const bool ready =
        row && (psd->colours < 4 || inks_open(&inks, profile_of(psd), shape, true, error));
    const bool matte = ready && shape_has_alpha(shape) && has_matte(psd, groups, row);
    for (int y = 0; ready && y < shape.height; y++) {
        gather_row(psd, groups, y, row);
        if (matte)
            remove_matte(psd, row);
        channel_write(psd->colours == 4 ? inks_to_rgb(&inks, row) : row, shape_row_bytes(shape));
    }
    inks_close(&inks);
    free(row);
    return ready;
}

static bool decode(const struct psd *psd, const struct helper_request *request, struct error *error)
{
    uint8_t *groups[MOST_GROUPS] = {decode_group(psd, 0, error)};
    const bool needs_second = used_planes(psd) > GROUP_PLANES;
    if (groups[0] && needs_second)
        groups[1] = decode_group(psd, GROUP_PLANES, error);
    const bool sent = groups[needs_second] && task_begin_frame(request, psd->shape, 0, error) &&
                      send_rows(psd, groups, error);
    free(groups[0]);
    free(groups[1]);
    return sent;
}

static bool describe(const struct psd *psd)
{
    const size_t groups = div_up((size_t)used_planes(psd), GROUP_PLANES);
    const size_t bytes = TASK_BASE_BYTES / 2 + groups * shape_bytes(group_shape(psd));
    const struct helper_description description = {
        .density = psd->density, .usual_bytes = bytes, .worst_bytes = bytes};
    if (psd->colours == 4)
        return inks_describe(description, psd->shape, profile_of(psd));
    return task_describe(description, psd->shape, profile_of(psd));
}

bool psd_read(const struct helper_request *request, struct error *error)
{
    struct psd psd;
    const bool done =
        psd_read_header(&psd, request->input_bytes, error) &&
        (request->task == HELPER_DESCRIBE ? describe(&psd) : decode(&psd, request, error));
    free(psd.profile.data);
    return done;
}
