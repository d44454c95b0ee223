#include "codec/helper/tiles.h"

#include "codec/helper/remote.h"

/* Tiles may share their data, so there can be more of it than the file has. */
static size_t most_data_bytes(const struct reader *reader)
{
    const size_t pixels = shape_pixels(reader->info.shape);
    return MIN(reader->file.size + pixels / 4, 2 * pixels);
}

static size_t block_bytes(const struct reader *reader, size_t tiles)
{
    return tiles * (sizeof(struct placed_tile) + CODED_HEADROOM) + most_data_bytes(reader);
}

size_t remote_tiles_bytes(const struct reader *reader)
{
    return block_bytes(reader, CODED_MOST_TILES);
}

static bool suit_one_decoder(const struct hevc_settings *a, const struct hevc_settings *b)
{
    return a->width == b->width && a->height == b->height && a->bits == b->bits;
}

static bool receive_tiles(struct call *call, const struct reader *reader,
                          const struct coded_picture *picture, struct work *work,
                          struct error *error)
{
    uint8_t *next = (uint8_t *)(picture->tiles + picture->count);
    size_t room = most_data_bytes(reader);
    for (size_t i = 0; i < picture->count; i++) {
        struct coded_tile *tile = &picture->tiles[i].tile;
        uint8_t *data = picture->tiles[i].data = next + CODED_HEADROOM;
        if (!call_receive(call, tile, sizeof *tile, work, error) ||
            !coded_tile_is_sound(tile, &picture->grid, i, reader->info.shape) ||
            !suit_one_decoder(&tile->settings, &picture->tiles[0].tile.settings) ||
            tile->data_bytes > room || !call_receive(call, data, tile->data_bytes, work, error) ||
            !coded_data_is_sound((struct bytes){data, tile->data_bytes}))
            return false;
        next = data + tile->data_bytes;
        room -= tile->data_bytes;
    }
    return true;
}

static bool receive_picture(struct call *call, const struct reader *reader,
                            struct coded_picture *picture, struct work *work, struct error *error)
{
    if (!call_receive(call, &picture->grid, sizeof picture->grid, work, error) ||
        !coded_grid_is_sound(&picture->grid, reader->info.shape))
        return false;
    picture->count = coded_grid_count(&picture->grid);
    picture->tiles = memory_alloc(block_bytes(reader, picture->count));
    return picture->tiles && receive_tiles(call, reader, picture, work, error);
}

bool remote_read_tiles(const struct reader *reader, struct coded_picture *picture,
                       struct work *work)
{
    const struct helper_request request = {
        .task = HELPER_UNPACK,
        .format = HELPER_HEIC,
        .memory_bytes = reader->info.scratch_bytes - call_bytes(0),
        .threads = 1,
    };
    struct error ignored = {0};
    struct call call;
    *picture = (struct coded_picture){0};
    const bool read = call_start(&call, reader->codec->title, request,
                                 (struct call_input){.bytes = reader->file}, &ignored) &&
                      receive_picture(&call, reader, picture, work, &ignored);
    call_end(&call);
    if (!read)
        memory_free(picture->tiles);
    return read;
}
