/* gpu_jpeg FILE: the device's JPEG decoder beside nvJPEG's hardware engines, from a file in host
 * memory to RGB in device memory. Prints a JSON line for each way, after comparing its pixels with
 * libjpeg-turbo's. */
#include <nvjpeg.h>
#include <pthread.h>

#include "bench/support.h"
#include "core/clock.h"
#include "gpu/jpeg/decoder.h"
#include "gpu/runtime/stream.h"

enum { MAX_THREADS = 8, MAX_BATCH = 7 };
#define SECONDS 0.5

struct way {
    const char *name;
    bool is_nvjpeg;
    int threads, batch;
};

struct decoder {
    const struct way *way;
    struct job_stream stream;
    nvjpegJpegState_t state;
    uint8_t *block, *scratch, *pixels;
    long decoded;
    pthread_t thread;
};

static struct bytes file;
static struct image expected;
static nvjpegHandle_t nvjpeg;

static void decode_with_blurd(struct decoder *decoder)
{
    struct jpeg_scan scan;
    CHECK(!jpeg_scan_read(&scan, file, expected.shape));
    if (!decoder->block) {
        CHECK(cudaMalloc((void **)&decoder->block, scan.size));
        CHECK(cudaMalloc((void **)&decoder->scratch, gpu_jpeg_scratch_bytes(&scan)));
    }
    struct job_stream *stream = &decoder->stream;
    stream->report->doubtful = 0;
    CHECK(stream_upload(stream, decoder->block, scan.block, scan.size));
    CHECK(gpu_jpeg_launch(&(struct gpu_jpeg){decoder->block, decoder->scratch,
                                             image_at(decoder->pixels, expected.shape), NULL,
                                             &stream->report->doubtful, stream->id},
                          &scan));
    CHECK(cudaStreamSynchronize(stream->id) || stream->report->doubtful);
    jpeg_scan_free(&scan);
}

static void decode_with_nvjpeg(struct decoder *decoder)
{
    const int batch = decoder->way->batch;
    if (!decoder->state) {
        CHECK(nvjpegJpegStateCreate(nvjpeg, &decoder->state));
        CHECK(nvjpegDecodeBatchedInitialize(nvjpeg, decoder->state, batch, 1, NVJPEG_OUTPUT_RGBI));
    }
    const unsigned char *files[MAX_BATCH];
    size_t sizes[MAX_BATCH];
    nvjpegImage_t targets[MAX_BATCH];
    for (int i = 0; i < batch; i++) {
        files[i] = file.data;
        sizes[i] = file.size;
        targets[i] = (nvjpegImage_t){{decoder->pixels + (size_t)i * shape_bytes(expected.shape)},
                                     {expected.stride}};
    }
    CHECK(nvjpegDecodeBatched(nvjpeg, decoder->state, files, sizes, targets, decoder->stream.id));
    CHECK(cudaStreamSynchronize(decoder->stream.id));
}

static void decode(struct decoder *decoder)
{
    (decoder->way->is_nvjpeg ? decode_with_nvjpeg : decode_with_blurd)(decoder);
}

static void *keep_decoding(void *argument)
{
    struct decoder *decoder = argument;
    for (const double end = clock_now() + SECONDS; clock_now() < end;) {
        decode(decoder);
        decoder->decoded += decoder->way->batch;
    }
    return NULL;
}

static int greatest_difference(const uint8_t *device_pixels)
{
    struct image got;
    struct error error;
    CHECK(!image_alloc(&got, expected.shape, &error));
    CHECK(cudaMemcpy(got.pixels, device_pixels, shape_bytes(got.shape), cudaMemcpyDeviceToHost));
    int greatest = 0;
    for (int y = 0; y < got.shape.height; y++)
        for (size_t i = 0; i < shape_row_bytes(got.shape); i++)
            greatest = MAX(greatest, abs(image_row(&got, y)[i] - image_row(&expected, y)[i]));
    image_free(&got);
    return greatest;
}

static void measure(const struct way *way)
{
    struct decoder decoders[MAX_THREADS] = {0}, *end = decoders + way->threads;
    for (struct decoder *decoder = decoders; decoder < end; decoder++) {
        decoder->way = way;
        CHECK(stream_create(&decoder->stream));
        CHECK(cudaMalloc((void **)&decoder->pixels,
                         (size_t)way->batch * shape_bytes(expected.shape)));
        decode(decoder);
    }
    const int difference = greatest_difference(decoders[0].pixels);

    long decoded = 0;
    const double start = clock_now();
    for (struct decoder *decoder = decoders; decoder < end; decoder++)
        CHECK(pthread_create(&decoder->thread, NULL, keep_decoding, decoder));
    for (struct decoder *decoder = decoders; decoder < end; decoder++) {
        pthread_join(decoder->thread, NULL);
        decoded += decoder->decoded;
    }
    const double rate = (double)decoded / (clock_now() - start);
    printf("{\"name\":\"%s\",\"threads\":%d,\"batch\":%d,\"images_per_second\":%.0f,\"ms\":%.3f,"
           "\"greatest_difference\":%d}\n",
           way->name, way->threads, way->batch, rate, 1e3 * way->threads * way->batch / rate,
           difference);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: gpu_jpeg FILE.jpg\n", stderr);
        return 2;
    }
    file = map_file(argv[1]);
    expected = decode_on_host(file);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    const bool has_engines = nvjpegCreateEx(NVJPEG_BACKEND_HARDWARE, NULL, NULL,
                                            NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION,
                                            &nvjpeg) == NVJPEG_STATUS_SUCCESS;
    if (!has_engines)
        fputs("gpu_jpeg: nvJPEG is skipped: this GPU has no JPEG engines\n", stderr);
    static const struct way ways[] = {
        {"blurd", false, 1, 1},
        {"blurd", false, MAX_THREADS, 1},
        {"nvJPEG hardware", true, 1, 1},
        {"nvJPEG hardware", true, 2, MAX_BATCH},
        {"nvJPEG hardware", true, 4, MAX_BATCH},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (has_engines || !ways[i].is_nvjpeg)
            measure(&ways[i]);
    return 0;
}
