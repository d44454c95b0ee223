#include "gpu/heic/decoder.h"

#include <stdlib.h>

#include "gpu/heic/blank.h"
#include "gpu/heic/kept.h"
#include "gpu/heic/paint.h"
#include "gpu/heic/slice.h"

/* Its steps are a blank picture for each surface, and then the tiles. They take turns at the
 * surfaces. */
struct decoding {
    const struct coded_picture *picture;
    struct image target;
    cudaStream_t stream;
    struct nvdec *decoder;
    struct blank blank;
    size_t surfaces; /* All, or just one for a picture of one tile. */
    bool sound;
    cudaError_t status;
};

static int surface_for(const struct decoding *decoding, size_t step)
{
    return decoding->surfaces > 1 ? (int)(step % NVDEC_SURFACES) : 0;
}

static void submit(const struct decoding *decoding, size_t step)
{
    const int surface = surface_for(decoding, step);
    if (step < decoding->surfaces) {
        nvdec_submit(decoding->decoder, surface, &decoding->blank.settings, decoding->blank.slice);
        return;
    }
    const struct placed_tile *next = &decoding->picture->tiles[step - decoding->surfaces];
    const struct hevc_settings *settings = &next->tile.settings;
    nvdec_submit(decoding->decoder, surface, settings,
                 slice_with_header(settings, next->data, next->tile.data_bytes));
}

static cudaError_t paint(const struct decoding *decoding, size_t index, struct nvdec_planes planes)
{
    const struct view view = decoding->picture->grid.view;
    const struct rect cell = coded_grid_cell(&decoding->picture->grid, index);
    struct gpu_heic_tile tile = {
        .planes = planes,
        .view = view,
        .to = view_place(view, rect_overlap(cell, view_rect(view))),
    };
    tile.view.corner = (struct offset){view.corner.x - cell.x, view.corner.y - cell.y};
    coded_tile_conversion(&decoding->picture->tiles[index].tile, decoding->target.shape,
                          &tile.conversion);
    return gpu_heic_paint(decoding->target, &tile, decoding->stream);
}

static void finish(struct decoding *decoding, size_t step)
{
    struct nvdec_planes planes;
    decoding->sound &=
        nvdec_map(decoding->decoder, surface_for(decoding, step), decoding->stream, &planes);
    if (decoding->sound && step >= decoding->surfaces)
        decoding->status = paint(decoding, step - decoding->surfaces, planes);
    const cudaError_t waited = cudaStreamSynchronize(decoding->stream);
    nvdec_unmap(decoding->decoder);
    if (decoding->status == cudaSuccess)
        decoding->status = waited;
    decoding->sound &= decoding->status == cudaSuccess;
}

/* After a flaw nothing more is submitted, but what has been is still waited for. */
static void run_steps(struct decoding *decoding, struct work *work)
{
    const size_t steps = decoding->surfaces + decoding->picture->count;
    size_t submitted = 0;
    for (size_t step = 0; step < (decoding->sound ? steps : submitted); step++) {
        while (decoding->sound && submitted < MIN(step + decoding->surfaces, steps))
            submit(decoding, submitted++);
        finish(decoding, step);
        decoding->sound &= work_continue(work);
    }
}

cudaError_t gpu_heic_decode(const struct coded_picture *picture, struct image target,
                            cudaStream_t stream, struct work *work, bool *sound)
{
    const struct hevc_settings *first = &picture->tiles[0].tile.settings;
    struct decoding decoding = {
        .picture = picture,
        .target = target,
        .stream = stream,
        .decoder = kept_take((struct nvdec_format){first->width, first->height, first->bits}),
        .surfaces = picture->count > 1 ? NVDEC_SURFACES : 1,
    };
    decoding.sound = decoding.decoder &&
                     blank_make(&decoding.blank, first->width, first->height, first->bits, false);
    run_steps(&decoding, work);
    free(decoding.blank.memory);
    if (decoding.decoder)
        kept_give_back(decoding.decoder);
    *sound = decoding.sound;
    return decoding.status;
}

static bool accepts_blank(struct nvdec *decoder, struct nvdec_format format, bool ends_early)
{
    struct blank blank;
    if (!blank_make(&blank, format.width, format.height, format.bits, ends_early))
        return false;
    nvdec_submit(decoder, 0, &blank.settings, blank.slice);
    const bool accepted = nvdec_map(decoder, 0, NULL, &(struct nvdec_planes){0});
    cudaDeviceSynchronize();
    nvdec_unmap(decoder);
    free(blank.memory);
    return accepted;
}

bool gpu_heic_open(struct error *error)
{
    /* Most phones' tiles are like this, so the first photograph finds its decoder made. */
    const struct nvdec_format format = {512, 512, 8};
    if (!nvdec_load(error))
        return false;
    struct nvdec *decoder = kept_take(format);
    if (!decoder)
        return fail(error, ERROR_GPU_UNAVAILABLE, "the driver could not make an HEVC decoder");
    const bool tells =
        !accepts_blank(decoder, format, true) && accepts_blank(decoder, format, false);
    kept_give_back(decoder);
    return tells || fail(error, ERROR_GPU_UNAVAILABLE,
                         "this GPU's HEVC decoder does not tell a sound slice from a short one");
}

void gpu_heic_close(void)
{
    kept_destroy_all();
    nvdec_unload();
}
