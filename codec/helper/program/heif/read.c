/* HEIC: layout.h lists the picture's tiles, hevc.h decodes each, and paint.h puts it in place.
 * For the GPU, unpack.h sends them undecoded instead. */
#include <pthread.h>
#include <stdlib.h>

#include "codec/helper/program/formats.h"
#include "codec/helper/program/heif/hevc.h"
#include "codec/helper/program/heif/paint.h"
#include "codec/helper/program/heif/rare.h"
#include "codec/helper/program/heif/tile.h"
#include "codec/helper/program/heif/units.h"
#include "codec/helper/program/heif/unpack.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"

struct heic {
    struct bytes file;
    struct items items;
    struct layout layout;
    struct shape shape;
    struct image canvas; /* The picture as it is stored. */

    pthread_mutex_t lock; /* Guards the rest. */
    size_t next_tile;
    struct error failure; /* The first. */
};

bool heic_can_read(void)
{
    return heif_init(NULL).code == heif_error_Ok;
}

/* What follows the kind in the picture's `colr` box, or else in its first tile's. */
static struct bytes colour_box(const struct heic *heic, const char *kind)
{
    const struct property *found = item_property(heic->items.primary, "colr", kind);
    if (!found)
        found = item_property(heic->layout.tiles[0].item, "colr", kind);
    return found ? bytes_from(found->box.body, 4) : (struct bytes){0};
}

static struct bytes profile_of(const struct heic *heic)
{
    const struct bytes profile = colour_box(heic, "prof");
    return profile.size > 0 ? profile : colour_box(heic, "rICC");
}

/* The first tile says what they all hold. */
static bool find_shape(struct heic *heic, struct error *error)
{
    const struct item first = tile_item(&heic->layout.tiles[0]);
    struct shape shape = {0};
    if (item_is_plain_hevc(&first))
        units_describe(&first, &shape);
    else if (!rare_describe(&heic->items, &first, &shape, error))
        return false;
    const int colours = profile_is_rgb(profile_of(heic)) ? 3 : shape_colours(shape);
    const bool alpha = heic->layout.has_alpha || shape_has_alpha(shape);
    heic->shape = (struct shape){heic->layout.view.width, heic->layout.view.height, colours + alpha,
                                 shape.depth};
    return true;
}

static bool read_headers(struct heic *heic, struct error *error)
{
    if (!items_read(&heic->items, heic->file, "HEIC", error))
        return false;
    if (box_is_cut(heic->file, "mdat"))
        return fail_cut_short(error, "HEIC");
    if (!heic->items.primary->type[0] && box_find(heic->file, "moov").size > 0)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the image is a HEIF sequence with no still picture");
    return layout_read(&heic->layout, &heic->items, error) && find_shape(heic, error);
}

static struct shape canvas_shape(const struct heic *heic)
{
    return (struct shape){heic->layout.stored.width, heic->layout.stored.height,
                          heic->shape.channels, heic->shape.depth};
}

/* The canvas, and the tiles that the threads decode at once. */
static size_t usual_bytes(const struct heic *heic)
{
    size_t largest = 0, all = 0;
    for (size_t i = 0; i < heic->layout.count; i++) {
        const size_t bytes =
            units_decoding_bytes(heic->layout.tiles[i].item, heic->layout.tiles[i].pixels);
        largest = MAX(largest, bytes);
        all += bytes;
    }
    return TASK_BASE_BYTES + 3 * heic->file.size + shape_bytes(canvas_shape(heic)) +
           MIN(all, HELPER_MAX_THREADS * largest);
}

static bool describe(const struct heic *heic)
{
    /* For a picture that libheif decodes: half as much again as 4:4:4 was measured to take. */
    const size_t pixel_bytes =
        (size_t)(shape_has_alpha(heic->shape) ? 16 : 12) * (size_t)heic->shape.depth / 8;
    const size_t usual = usual_bytes(heic);
    const size_t worst =
        TASK_BASE_BYTES + 4 * heic->file.size + shape_pixels(heic->layout.stored) * pixel_bytes;
    const bool more =
        items_have_more_pictures(&heic->items) || box_find(heic->file, "moov").size > 0;
    struct helper_description description = {
        .remarks = more ? HELPER_MORE_PICTURES : 0,
        .density = items_density(&heic->items),
        .usual_bytes = usual,
        .worst_bytes = MAX(usual, worst),
    };
    struct bytes nclx = colour_box(heic, "nclx");
    description.primaries = (uint32_t)take_number(&nclx, 2);
    description.transfer = (uint32_t)take_number(&nclx, 2);
    return task_describe(description, heic->shape, profile_of(heic));
}

static bool decode_tile(struct heic *heic, const struct tile *tile, struct error *error)
{
    const struct item item = tile_item(tile);
    struct hevc hevc = {0};
    struct rare rare = {0};
    struct planes planes;
    const bool plain = item_is_plain_hevc(&item);
    const bool decoded = plain ? hevc_decode(&hevc, &item, &planes, error)
                               : rare_decode(&rare, &heic->items, &item, &planes, error);
    if (plain)
        tile_read_coding(&item, &planes.coding);
    const bool painted = decoded && (!plain || hevc_check_end(&planes, error)) &&
                         paint_tile(&heic->canvas, tile, &planes, error);
    hevc_close(&hevc);
    rare_close(&rare);
    return painted;
}

/* Notes how the last tile went. Returns the next, or NULL at the end or after any failure. */
static const struct tile *take_tile(struct heic *heic, const struct error *last)
{
    pthread_mutex_lock(&heic->lock);
    if (!heic->failure.code)
        heic->failure = *last;
    const bool done = heic->failure.code || heic->next_tile == heic->layout.count;
    const struct tile *tile = done ? NULL : &heic->layout.tiles[heic->next_tile++];
    pthread_mutex_unlock(&heic->lock);
    return tile;
}

static void *paint_tiles(void *context)
{
    struct heic *heic = context;
    struct error error = {0};
    for (const struct tile *tile; (tile = take_tile(heic, &error));)
        decode_tile(heic, tile, &error);
    return NULL;
}

static bool decode(struct heic *heic, const struct helper_request *request, struct error *error)
{
    const struct shape stored = canvas_shape(heic);
    heic->canvas = image_at(task_alloc(shape_bytes(stored), error), stored);
    if (!heic->canvas.pixels)
        return false;
    if (shape_has_alpha(stored)) /* A tile that has no alpha is opaque. */
        memset(heic->canvas.pixels, UINT8_MAX, shape_bytes(stored));
    hevc_prepare_process();
    pthread_t threads[HELPER_MAX_THREADS];
    size_t started = 0;
    while (started + 1 < MIN(request->threads, heic->layout.count) &&
           pthread_create(&threads[started], NULL, paint_tiles, heic) == 0)
        started++;
    paint_tiles(heic);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    if (heic->failure.code) {
        *error = heic->failure;
        return false;
    }
    const struct picture picture = {heic->canvas.pixels, heic->canvas.stride, heic->shape.channels,
                                    heic->layout.premultiplied};
    return task_begin_frame(request, heic->shape, 0, error) &&
           picture_send(&picture, heic->layout.view, heic->shape, error);
}

static bool answer(struct heic *heic, const struct helper_request *request, struct error *error)
{
    if (request->task == HELPER_DESCRIBE)
        return describe(heic);
    return request->task == HELPER_UNPACK ? unpack_tiles(&heic->layout, error)
                                          : decode(heic, request, error);
}

bool heic_read(const struct helper_request *request, struct error *error)
{
    struct buffer file;
    const bool loaded = task_load(request, &file, error);
    struct heic heic = {.file = {file.data, file.size}, .lock = PTHREAD_MUTEX_INITIALIZER};
    const bool done = loaded && read_headers(&heic, error) && answer(&heic, request, error);
    free(heic.canvas.pixels);
    free(heic.layout.tiles);
    items_free(&heic.items);
    free(file.data);
    return done;
}
