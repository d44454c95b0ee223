/* The GPU's HEVC decoders, by libde265. As on an H100, a slice that is damaged or ends early is
 * reported as an error, and what it does not reach keeps the surface's earlier samples. */
#include <libde265/de265.h>
#include <string.h>

#include "core/base.h"
#include "tests/fake_gpu/nvcuvid_sets.h"

enum { MOST_SURFACES = 2, LEAST_SIDE = 144, MOST_SIDE = 8192 };

struct decoder {
    size_t width, height, sample_bytes, bytes;
    int spare_bits;
    uint8_t *surfaces[MOST_SURFACES], *output;
    cuvidDecodeStatus statuses[MOST_SURFACES];
    bool mapped;
};

static const uint8_t *plane_row(const struct de265_image *image, int plane, size_t y)
{
    int stride;
    const uint8_t *start = de265_get_image_plane(image, plane, &stride);
    return start + y * (size_t)stride;
}

static void store_rows(const struct decoder *decoder, const struct de265_image *image, size_t rows,
                       uint8_t *surface)
{
    for (int plane = 0; plane < 3; plane++) {
        const size_t step = plane ? 2 : 1;
        const size_t first = plane ? decoder->width * decoder->height + (size_t)plane - 1 : 0;
        for (size_t y = 0; y < rows / step; y++) {
            const uint8_t *row = plane_row(image, plane, y);
            for (size_t x = 0, at = first + y * decoder->width; x < decoder->width / step; x++)
                if (decoder->sample_bytes == 1)
                    surface[at + x * step] = row[x];
                else
                    ((uint16_t *)surface)[at + x * step] =
                        (uint16_t)(((const uint16_t *)row)[x] << decoder->spare_bits);
        }
    }
}

/* blurd's slices name no entry points, which the hardware does not mind. */
static bool has_warnings(de265_decoder_context *context)
{
    de265_error warning;
    while ((warning = de265_get_warning(context)) == DE265_WARNING_INCORRECT_ENTRY_POINT_OFFSET)
        continue;
    return warning != DE265_OK;
}

/* The context owns the result, which may be NULL. */
static const struct de265_image *decode(de265_decoder_context *context,
                                        const CUVIDPICPARAMS *picture)
{
    uint8_t sets[PARAMETER_SETS_BYTES];
    const size_t size = write_parameter_sets(sets, &picture->CodecSpecific.hevc);
    de265_push_data(context, sets, (int)size, 0, NULL);
    de265_push_data(context, picture->pBitstreamData, (int)picture->nBitstreamDataLen, 0, NULL);
    de265_flush_data(context);
    const struct de265_image *image = NULL;
    for (int more = true; more && !image && de265_decode(context, &more) == DE265_OK;)
        image = de265_peek_next_picture(context);
    return image;
}

/* Planes for a decoding whose pixels do not matter. The marker ends the last row of luma, where it
 * survives only if the slice does not get there. */
struct trial {
    uint8_t *planes;
    size_t stride, plane_bytes;
};
static const uint8_t marker[8] = {0, 3, 255, 0, 1, 2, 254, 1};

static int lend_planes(de265_decoder_context *context, struct de265_image_spec *spec,
                       struct de265_image *image, void *user_data)
{
    (void)context, (void)spec;
    const struct trial *trial = user_data;
    for (int plane = 0; plane < 3; plane++)
        de265_set_image_plane(image, plane, trial->planes + (size_t)plane * trial->plane_bytes,
                              (int)trial->stride, NULL);
    return true;
}

static void leave_planes(de265_decoder_context *context, struct de265_image *image, void *user_data)
{
    (void)context, (void)image, (void)user_data;
}

/* This takes a decoding of its own, since libde265 uses our planes only if SAO is off. */
static bool is_sound(const struct decoder *decoder, const CUVIDPICPARAMS *picture)
{
    const size_t row_bytes = decoder->width * decoder->sample_bytes;
    struct trial trial = {.stride = round_up(row_bytes, 64)};
    trial.plane_bytes = trial.stride * (decoder->height + 1);
    trial.planes = calloc(3, trial.plane_bytes);
    uint8_t *end = trial.planes + (decoder->height - 1) * trial.stride + row_bytes - sizeof marker;
    memcpy(end, marker, sizeof marker);

    de265_decoder_context *context = de265_new_decoder();
    de265_set_image_allocation_functions(
        context, &(struct de265_image_allocation){lend_planes, leave_planes}, &trial);
    de265_set_parameter_bool(context, DE265_DECODER_PARAM_DISABLE_SAO, true);
    de265_set_parameter_bool(context, DE265_DECODER_PARAM_DISABLE_DEBLOCKING, true);
    const bool sound = decode(context, picture) && !has_warnings(context) &&
                       memcmp(end, marker, sizeof marker) != 0;
    de265_free_decoder(context);
    free(trial.planes);
    return sound;
}

static CUresult decode_picture(CUvideodecoder handle, CUVIDPICPARAMS *picture)
{
    struct decoder *decoder = handle;
    const CUVIDHEVCPICPARAMS *hevc = &picture->CodecSpecific.hevc;
    if ((size_t)hevc->pic_width_in_luma_samples != decoder->width ||
        (size_t)hevc->pic_height_in_luma_samples != decoder->height ||
        (hevc->bit_depth_luma_minus8 > 0) != (decoder->sample_bytes > 1))
        abort();
    const bool sound = is_sound(decoder, picture);
    decoder->statuses[picture->CurrPicIdx] =
        sound ? cuvidDecodeStatus_Success : cuvidDecodeStatus_Error;
    de265_decoder_context *context = de265_new_decoder();
    const struct de265_image *image = decode(context, picture);
    if (image)
        store_rows(decoder, image, sound ? decoder->height : decoder->height / 2,
                   decoder->surfaces[picture->CurrPicIdx]);
    de265_free_decoder(context);
    return CUDA_SUCCESS;
}

static CUresult get_caps(CUVIDDECODECAPS *caps)
{
    caps->bIsSupported = true;
    caps->nMinWidth = caps->nMinHeight = LEAST_SIDE;
    caps->nMaxWidth = caps->nMaxHeight = MOST_SIDE;
    caps->nMaxMBCount = MOST_SIDE * MOST_SIDE / 256;
    return CUDA_SUCCESS;
}

static CUresult create_decoder(CUvideodecoder *handle, CUVIDDECODECREATEINFO *request)
{
    struct decoder *decoder = *handle = malloc(sizeof *decoder);
    if (!decoder || request->ulNumDecodeSurfaces > MOST_SURFACES)
        abort();
    *decoder = (struct decoder){request->ulWidth, request->ulHeight,
                                .sample_bytes = request->bitDepthMinus8 ? 2 : 1,
                                .spare_bits = 8 - (int)request->bitDepthMinus8};
    decoder->bytes = decoder->width * decoder->height * decoder->sample_bytes * 3 / 2;
    for (int i = 0; i < MOST_SURFACES; i++)
        decoder->surfaces[i] = calloc(1, decoder->bytes);
    decoder->output = malloc(decoder->bytes);
    return CUDA_SUCCESS;
}

static CUresult destroy_decoder(CUvideodecoder handle)
{
    struct decoder *decoder = handle;
    for (int i = 0; i < MOST_SURFACES; i++)
        free(decoder->surfaces[i]);
    free(decoder->output);
    free(decoder);
    return CUDA_SUCCESS;
}

static CUresult get_status(CUvideodecoder handle, int surface, CUVIDGETDECODESTATUS *status)
{
    status->decodeStatus = ((const struct decoder *)handle)->statuses[surface];
    return CUDA_SUCCESS;
}

static CUresult map_frame(CUvideodecoder handle, int surface, CUdeviceptr *start, unsigned *stride,
                          CUVIDPROCPARAMS *how)
{
    (void)how;
    struct decoder *decoder = handle;
    if (decoder->mapped)
        abort();
    decoder->mapped = true;
    *start = (uintptr_t)memcpy(decoder->output, decoder->surfaces[surface], decoder->bytes);
    *stride = (unsigned)(decoder->width * decoder->sample_bytes);
    return CUDA_SUCCESS;
}

static CUresult unmap_frame(CUvideodecoder handle, CUdeviceptr start)
{
    (void)start;
    ((struct decoder *)handle)->mapped = false;
    return CUDA_SUCCESS;
}

int cuvid_load_functions(CuvidFunctions **functions, void *log_context)
{
    (void)log_context;
    static CuvidFunctions all = {get_caps,   create_decoder, destroy_decoder, decode_picture,
                                 get_status, map_frame,      unmap_frame};
    *functions = getenv("FAKE_NO_NVCUVID") ? NULL : &all;
    return *functions ? 0 : -1;
}

void cuvid_free_functions(CuvidFunctions **functions)
{
    *functions = NULL;
}
