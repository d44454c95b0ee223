#include "gpu/jpeg/encoder.h"

#ifdef BLURD_NVJPEG

#include <dlfcn.h>
#include <math.h>
#include <nvjpeg.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec/jpeg/metadata.h"

enum { STATE_COUNT = 2 };
/* What nvJPEG keeps on the device for each pixel of the largest image that a state has seen. */
enum { STATE_BYTES_PER_PIXEL = 24 };
#define MAX_PIXELS 26e6

#define NVJPEG_FUNCTIONS(X)                  \
    X(nvjpegCreateSimple)                    \
    X(nvjpegDestroy)                         \
    X(nvjpegEncoderStateCreate)              \
    X(nvjpegEncoderStateDestroy)             \
    X(nvjpegEncoderParamsCreate)             \
    X(nvjpegEncoderParamsDestroy)            \
    X(nvjpegEncoderParamsSetQuality)         \
    X(nvjpegEncoderParamsSetSamplingFactors) \
    X(nvjpegEncodeImage)                     \
    X(nvjpegEncodeYUV)                       \
    X(nvjpegEncodeRetrieveBitstreamDevice)

struct state {
    pthread_mutex_t lock; /* Held for one whole image. */
    nvjpegEncoderState_t buffers;
    nvjpegEncoderParams_t parameters;
};

struct jpeg_encoder {
#define DECLARE(name) __typeof__(name) *(name);
    NVJPEG_FUNCTIONS(DECLARE)
#undef DECLARE
    nvjpegHandle_t handle;
    size_t max_pixels;
    struct state states[STATE_COUNT];
    _Atomic unsigned turn;
};

/* The library stays loaded: CUDA holds its kernels until the process ends. */
static bool load_library(struct jpeg_encoder *encoder)
{
    char name[32];
    snprintf(name, sizeof name, "libnvjpeg.so.%d", NVJPEG_VER_MAJOR);
    void *library = dlopen(name, RTLD_NOW);
    bool found = library != NULL;
#define LOAD(name) found = found && (encoder->name = (__typeof__(name) *)dlsym(library, #name));
    NVJPEG_FUNCTIONS(LOAD)
#undef LOAD
    return found;
}

/* nvJPEG's statuses are 0 for success. */
static bool encode(const struct jpeg_encoder *encoder, const struct state *state,
                   struct image image, int quality, cudaStream_t stream)
{
    const bool grey = image.shape.channels == 1;
    const nvjpegChromaSubsampling_t sampling = grey                              ? NVJPEG_CSS_GRAY
                                               : jpeg_subsamples_chroma(quality) ? NVJPEG_CSS_420
                                                                                 : NVJPEG_CSS_444;
    if (encoder->nvjpegEncoderParamsSetQuality(state->parameters, quality, stream) ||
        encoder->nvjpegEncoderParamsSetSamplingFactors(state->parameters, sampling, stream))
        return false;
    const nvjpegImage_t source = {.channel = {image.pixels}, .pitch = {image.stride}};
    const int width = image.shape.width, height = image.shape.height;
    if (grey)
        return !encoder->nvjpegEncodeYUV(encoder->handle, state->buffers, state->parameters,
                                         &source, sampling, width, height, stream);
    return !encoder->nvjpegEncodeImage(encoder->handle, state->buffers, state->parameters, &source,
                                       NVJPEG_INPUT_RGBI, width, height, stream);
}

/* nvJPEG grows a state's buffers on demand, and stalls the device each time. Encoding a blank image
 * of the largest size at start-up means that no request has to. */
static bool create_states(struct jpeg_encoder *encoder, int side)
{
    const struct shape shape = {side, side, 3, 8};
    void *pixels = NULL;
    bool ok = cudaMalloc(&pixels, shape_bytes(shape)) == cudaSuccess &&
              cudaMemset(pixels, 0, shape_bytes(shape)) == cudaSuccess;
    for (struct state *state = encoder->states; state < encoder->states + STATE_COUNT; state++)
        ok = ok && !encoder->nvjpegEncoderStateCreate(encoder->handle, &state->buffers, NULL) &&
             !encoder->nvjpegEncoderParamsCreate(encoder->handle, &state->parameters, NULL) &&
             encode(encoder, state, image_at(pixels, shape), 100, NULL);
    ok = cudaDeviceSynchronize() == cudaSuccess && ok;
    cudaFree(pixels);
    return ok;
}

struct jpeg_encoder *jpeg_encoder_open(size_t device_bytes)
{
    struct jpeg_encoder *encoder = calloc(1, sizeof *encoder);
    if (!encoder)
        return NULL;
    for (int i = 0; i < STATE_COUNT; i++)
        pthread_mutex_init(&encoder->states[i].lock, NULL);
    const double affordable = (double)device_bytes / (STATE_COUNT * STATE_BYTES_PER_PIXEL);
    const int side = (int)sqrt(MIN(affordable, MAX_PIXELS)) / 16 * 16;
    encoder->max_pixels = (size_t)side * (size_t)side;
    if (side > 0 && load_library(encoder) && !encoder->nvjpegCreateSimple(&encoder->handle) &&
        create_states(encoder, side))
        return encoder;
    jpeg_encoder_close(encoder);
    return NULL;
}

void jpeg_encoder_close(struct jpeg_encoder *encoder)
{
    if (!encoder)
        return;
    for (struct state *state = encoder->states; state < encoder->states + STATE_COUNT; state++) {
        if (state->parameters)
            encoder->nvjpegEncoderParamsDestroy(state->parameters);
        if (state->buffers)
            encoder->nvjpegEncoderStateDestroy(state->buffers);
        pthread_mutex_destroy(&state->lock);
    }
    if (encoder->handle)
        encoder->nvjpegDestroy(encoder->handle);
    free(encoder);
}

bool jpeg_encoder_takes(const struct jpeg_encoder *encoder, struct shape shape)
{
    const size_t padded = round_up((size_t)shape.width, 16) * round_up((size_t)shape.height, 16);
    /* The host is as quick with a tiny image, and needs no buffers for a thin one. */
    return encoder && padded <= encoder->max_pixels && MIN(shape.width, shape.height) >= 64;
}

bool jpeg_encoder_run(struct jpeg_encoder *encoder, uint8_t *file, size_t capacity, size_t *size,
                      struct image image, int quality, cudaStream_t stream)
{
    struct state *state = &encoder->states[encoder->turn++ % STATE_COUNT];
    pthread_mutex_lock(&state->lock);
    bool ok = encode(encoder, state, image, quality, stream) &&
              cudaStreamSynchronize(stream) == cudaSuccess &&
              !encoder->nvjpegEncodeRetrieveBitstreamDevice(encoder->handle, state->buffers, NULL,
                                                            size, stream) &&
              *size <= capacity &&
              !encoder->nvjpegEncodeRetrieveBitstreamDevice(encoder->handle, state->buffers, file,
                                                            size, stream);
    ok = cudaStreamSynchronize(stream) == cudaSuccess && ok;
    pthread_mutex_unlock(&state->lock);
    return ok;
}

#else

struct jpeg_encoder *jpeg_encoder_open(size_t device_bytes)
{
    (void)device_bytes;
    return NULL;
}

void jpeg_encoder_close(struct jpeg_encoder *encoder)
{
    (void)encoder;
}

bool jpeg_encoder_takes(const struct jpeg_encoder *encoder, struct shape shape)
{
    (void)encoder, (void)shape;
    return false;
}

bool jpeg_encoder_run(struct jpeg_encoder *encoder, uint8_t *file, size_t capacity, size_t *size,
                      struct image image, int quality, cudaStream_t stream)
{
    (void)encoder, (void)file, (void)capacity, (void)size, (void)image, (void)quality, (void)stream;
    return false;
}

#endif
