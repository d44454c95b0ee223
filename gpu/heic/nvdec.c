#include "gpu/heic/nvdec.h"

/* Its loader would otherwise write to standard error. */
#define FFNV_LOG_FUNC(context, ...) (void)(context)
#define FFNV_DEBUG_LOG_FUNC(context, ...)
#include <ffnvcodec/dynlink_loader.h>

#include "gpu/heic/nvdec_parameters.h"

struct nvdec {
    CUvideodecoder handle;
    struct nvdec_format format;
    CUdeviceptr mapped; /* Or 0. */
    bool broken;
};

static CuvidFunctions *library;
static CUVIDDECODECAPS limits[2]; /* For 8 bits, and for 10. */

bool nvdec_load(struct error *error)
{
    if (cuvid_load_functions(&library, NULL) != 0)
        return fail(error, ERROR_GPU_UNAVAILABLE,
                    "libnvcuvid.so.1 is missing; a container needs the driver's video capability");
    if (!library->cuvidGetDecoderCaps || !library->cuvidGetDecodeStatus)
        return fail(error, ERROR_GPU_UNAVAILABLE, "libnvcuvid.so.1 is too old");
    for (unsigned i = 0; i < COUNT_OF(limits); i++) {
        limits[i] = (CUVIDDECODECAPS){.eCodecType = cudaVideoCodec_HEVC,
                                      .eChromaFormat = cudaVideoChromaFormat_420,
                                      .nBitDepthMinus8 = 2 * i};
        if (library->cuvidGetDecoderCaps(&limits[i]) != CUDA_SUCCESS)
            limits[i].bIsSupported = false;
    }
    return limits[0].bIsSupported ||
           fail(error, ERROR_GPU_UNAVAILABLE, "this GPU has no HEVC decoder");
}

void nvdec_unload(void)
{
    cuvid_free_functions(&library);
}

bool nvdec_supports(struct nvdec_format format)
{
    const CUVIDDECODECAPS *limit = &limits[format.bits > 8];
    const size_t width = (size_t)format.width, height = (size_t)format.height;
    return limit->bIsSupported && width >= limit->nMinWidth && width <= limit->nMaxWidth &&
           height >= limit->nMinHeight && height <= limit->nMaxHeight &&
           div_up(width, MACROBLOCK_SIDE) * div_up(height, MACROBLOCK_SIDE) <= limit->nMaxMBCount;
}

struct nvdec *nvdec_create(struct nvdec_format format)
{
    const unsigned long width = (unsigned long)format.width, height = (unsigned long)format.height;
    CUVIDDECODECREATEINFO request = {
        .CodecType = cudaVideoCodec_HEVC,
        .ChromaFormat = cudaVideoChromaFormat_420,
        .bitDepthMinus8 = (unsigned long)format.bits - 8,
        .OutputFormat = format.bits > 8 ? cudaVideoSurfaceFormat_P016 : cudaVideoSurfaceFormat_NV12,
        .ulWidth = width,
        .ulHeight = height,
        .ulMaxWidth = width,
        .ulMaxHeight = height,
        .ulTargetWidth = width,
        .ulTargetHeight = height,
        .display_area = {.right = (short)width, .bottom = (short)height},
        .ulNumDecodeSurfaces = NVDEC_SURFACES,
        .ulNumOutputSurfaces = 1,
        .ulIntraDecodeOnly = true,
        .ulCreationFlags = cudaVideoCreate_PreferCUVID,
        .DeinterlaceMode = cudaVideoDeinterlaceMode_Weave,
    };
    struct nvdec *decoder = calloc(1, sizeof *decoder);
    if (!decoder || library->cuvidCreateDecoder(&decoder->handle, &request) != CUDA_SUCCESS) {
        free(decoder);
        return NULL;
    }
    decoder->format = format;
    return decoder;
}

void nvdec_destroy(struct nvdec *decoder)
{
    if (decoder)
        library->cuvidDestroyDecoder(decoder->handle);
    free(decoder);
}

static bool check(struct nvdec *decoder, CUresult result)
{
    decoder->broken |= result != CUDA_SUCCESS;
    return !decoder->broken;
}

void nvdec_submit(struct nvdec *decoder, int surface, const struct hevc_settings *settings,
                  struct bytes slice)
{
    CUVIDPICPARAMS picture;
    nvdec_describe_picture(&picture, settings, slice);
    picture.CurrPicIdx = surface;
    if (!decoder->broken)
        check(decoder, library->cuvidDecodePicture(decoder->handle, &picture));
}

bool nvdec_map(struct nvdec *decoder, int surface, void *stream, struct nvdec_planes *planes)
{
    CUVIDPROCPARAMS how = {.progressive_frame = true, .output_stream = stream};
    CUVIDGETDECODESTATUS status = {0};
    CUdeviceptr start = 0;
    unsigned stride = 0;
    if (decoder->broken || !check(decoder, library->cuvidMapVideoFrame(decoder->handle, surface,
                                                                       &start, &stride, &how)))
        return false;
    decoder->mapped = start;
    const uint8_t *luma = (const uint8_t *)(uintptr_t)start; // NOLINT(performance-no-int-to-ptr)
    *planes = (struct nvdec_planes){luma, luma + (size_t)stride * (size_t)decoder->format.height,
                                    stride, decoder->format.bits};
    return check(decoder, library->cuvidGetDecodeStatus(decoder->handle, surface, &status)) &&
           status.decodeStatus == cuvidDecodeStatus_Success;
}

void nvdec_unmap(struct nvdec *decoder)
{
    if (decoder->mapped)
        check(decoder, library->cuvidUnmapVideoFrame(decoder->handle, decoder->mapped));
    decoder->mapped = 0;
}

bool nvdec_is_broken(const struct nvdec *decoder)
{
    return decoder->broken;
}
