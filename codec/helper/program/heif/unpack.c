#include "codec/helper/program/heif/unpack.h"

#include "codec/helper/program/heif/headers.h"
#include "codec/helper/program/heif/hevc.h"
#include "codec/helper/program/heif/tile.h"
#include "codec/helper/program/heif/units.h"
#include "codec/helper/program/task.h"

struct unpacker {
    /* libde265 sees all units but the slices, so that a file that it refuses is not sent. */
    struct hevc judge;
    /* Most tiles have the last one's `hvcC` property, which is then not read again. */
    struct bytes settings;
    struct hevc_headers after_settings;

    const struct tile *tile;
    struct item item;
    struct hevc_headers headers;
};

static bool fail_unusual(struct error *error)
{
    return fail(error, ERROR_UNSUPPORTED_FORMAT, "the HEIC file is not of a kind for the GPU");
}

/* Versions of libde265 take some other matrices to be unspecified. */
static bool is_common(struct colour_coding coding)
{
    return coding.matrix == 1 || coding.matrix == 2 || coding.matrix == 5 || coding.matrix == 6 ||
           coding.matrix == 9;
}

static bool send_tile(const struct unpacker *unpacker)
{
    const struct hevc_headers *headers = &unpacker->headers;
    const struct rect used = unpacker->tile->from;
    struct coded_tile tile = {headers->settings, headers->sequence.coding,
                              (uint32_t)headers->data.size};
    if ((!tile_read_coding(&unpacker->item, &tile.coding) && !is_common(tile.coding)) ||
        used.x + used.width > headers->sequence.shown_width ||
        used.y + used.height > headers->sequence.shown_height)
        return false;
    channel_write(&tile, sizeof tile);
    channel_write(headers->data.data, headers->data.size);
    return true;
}

static bool take_unit(void *context, struct bytes unit, struct error *error)
{
    struct unpacker *unpacker = context;
    struct hevc_headers *headers = &unpacker->headers;
    const bool had_slice = headers->progress == READ_SLICE;
    if (!hevc_headers_read(headers, unit))
        return fail_unusual(error);
    const bool is_slice = !had_slice && headers->progress == READ_SLICE;
    return (is_slice ? send_tile(unpacker) : hevc_accepts_header(&unpacker->judge, unit)) ||
           fail_unusual(error);
}

static bool read_settings(struct unpacker *unpacker, struct error *error)
{
    const struct bytes settings = units_settings(&unpacker->item), last = unpacker->settings;
    if (last.size > 0 && settings.size == last.size &&
        !memcmp(settings.data, last.data, last.size)) {
        unpacker->headers = unpacker->after_settings;
        return true;
    }
    unpacker->headers = (struct hevc_headers){0};
    if (!units_visit_settings(&unpacker->item, take_unit, unpacker, error))
        return false;
    unpacker->settings = settings;
    unpacker->after_settings = unpacker->headers;
    return unpacker->headers.progress != READ_SLICE || fail_unusual(error);
}

static bool unpack_tile(struct unpacker *unpacker, const struct tile *tile, struct error *error)
{
    unpacker->tile = tile;
    unpacker->item = tile_item(tile);
    if (!item_is_plain_hevc(&unpacker->item))
        return fail_unusual(error);
    return read_settings(unpacker, error) &&
           units_visit_data(&unpacker->item, take_unit, unpacker, error) &&
           (unpacker->headers.progress == READ_SLICE || fail_unusual(error));
}

bool unpack_tiles(const struct layout *layout, struct error *error)
{
    if (layout->has_alpha)
        return fail_unusual(error);
    const struct coded_grid grid = {layout->view, layout->cell.width, layout->cell.height};
    channel_write(&grid, sizeof grid);
    struct unpacker unpacker = {0};
    bool sent = hevc_open(&unpacker.judge, error);
    for (size_t i = 0; sent && i < layout->count; i++)
        sent = unpack_tile(&unpacker, &layout->tiles[i], error);
    hevc_close(&unpacker.judge);
    return sent;
}
