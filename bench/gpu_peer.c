/* JPEG to JPEG with a Gaussian of sigma 3, from NVIDIA's parts alone and with no HTTP: nvJPEG
 * decodes in batches, NPP blurs, and nvJPEG encodes. Files start and end in host memory.
 *
 * Each decoder thread fills one of its two batches while the encoder threads take pictures from the
 * other. Every thread has a stream of its own, and spins while it waits for the device. Each
 * encoder's first file is compared with EXPECTED.jpg, and only then does the clock start.
 *
 * Prints pictures a second, or nothing if this GPU cannot work that way. */
#include <math.h>
#include <nvjpeg.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "bench/npp_context.h"
#include "bench/support.h"
#include "codec/jpeg/encode.h"
#include "core/clock.h"

enum { QUALITY = 85, SIGMA = 3, TAPS = 8 * SIGMA + 1, MAX_BATCH = 256 };

struct batch {
    nvjpegImage_t pictures[MAX_BATCH];
    int untaken, unfinished;
    struct batch *next;
};

static struct bytes file, expected_file;
static struct image expected;
static int batch_size;
static nvjpegHandle_t nvjpeg;

static struct {
    pthread_mutex_t lock; /* Guards the list, and the counts of every batch. */
    pthread_cond_t decoded, emptied;
    struct batch *first; /* The batches with untaken pictures, oldest first. */
    _Atomic long finished, checked_encoders;
} line = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .decoded = PTHREAD_COND_INITIALIZER,
          .emptied = PTHREAD_COND_INITIALIZER};

/* NPP truncates after each of its two passes, which costs it about a level. */
static void check_result(struct bytes result)
{
    struct image got = decode_on_host(result);
    CHECK(memcmp(&got.shape, &expected.shape, sizeof got.shape));
    double error_sum = 0;
    for (int y = 0; y < got.shape.height; y++)
        for (size_t i = 0; i < shape_row_bytes(got.shape); i++)
            error_sum += abs(image_row(&got, y)[i] - image_row(&expected, y)[i]);
    CHECK(error_sum / (3.0 * (double)shape_pixels(got.shape)) > 2);
    CHECK(fabs((double)result.size / (double)expected_file.size - 1) > 0.1);
    image_free(&got);
}

static nvjpegImage_t device_picture(void)
{
    nvjpegImage_t picture = {0};
    CHECK(cudaMallocPitch((void **)&picture.channel[0], &picture.pitch[0],
                          shape_row_bytes(expected.shape), (size_t)expected.shape.height));
    return picture;
}

static void wait_until_empty(const struct batch *batch)
{
    pthread_mutex_lock(&line.lock);
    while (batch->unfinished)
        pthread_cond_wait(&line.emptied, &line.lock);
    pthread_mutex_unlock(&line.lock);
}

static void offer(struct batch *batch)
{
    pthread_mutex_lock(&line.lock);
    batch->untaken = batch->unfinished = batch_size;
    batch->next = NULL;
    struct batch **link = &line.first;
    while (*link)
        link = &(*link)->next;
    *link = batch;
    pthread_cond_broadcast(&line.decoded);
    pthread_mutex_unlock(&line.lock);
}

static const nvjpegImage_t *take_picture(struct batch **from)
{
    pthread_mutex_lock(&line.lock);
    while (!line.first)
        pthread_cond_wait(&line.decoded, &line.lock);
    struct batch *batch = *from = line.first;
    const int index = --batch->untaken;
    if (index == 0)
        line.first = batch->next;
    pthread_mutex_unlock(&line.lock);
    return &batch->pictures[index];
}

static void finish_picture(struct batch *batch)
{
    pthread_mutex_lock(&line.lock);
    if (--batch->unfinished == 0)
        pthread_cond_broadcast(&line.emptied);
    pthread_mutex_unlock(&line.lock);
    line.finished++;
}

static void *keep_decoding(void *unused)
{
    cudaStream_t stream;
    nvjpegJpegState_t state;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(nvjpegJpegStateCreate(nvjpeg, &state));
    CHECK(nvjpegDecodeBatchedInitialize(nvjpeg, state, batch_size, 1, NVJPEG_OUTPUT_RGBI));
    struct batch batches[2] = {0};
    const unsigned char *files[MAX_BATCH];
    size_t sizes[MAX_BATCH];
    for (int i = 0; i < batch_size; i++) {
        files[i] = file.data;
        sizes[i] = file.size;
        batches[0].pictures[i] = device_picture();
        batches[1].pictures[i] = device_picture();
    }
    for (int turn = 0;; turn = !turn) {
        wait_until_empty(&batches[turn]);
        CHECK(nvjpegDecodeBatched(nvjpeg, state, files, sizes, batches[turn].pictures, stream));
        CHECK(cudaStreamSynchronize(stream));
        offer(&batches[turn]);
    }
    return unused;
}

struct encoder {
    NppStreamContext npp; /* With the thread's stream. */
    Npp32f *weights;
    nvjpegImage_t between, blurred;
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t parameters;
    uint8_t *result; /* Pinned, with room for twice the expected file. */
};

static Npp32f *upload_weights(void)
{
    Npp32f weights[TAPS], sum = 0, *device;
    for (int x = -TAPS / 2; x <= TAPS / 2; x++)
        sum += weights[x + TAPS / 2] = expf((float)(-x * x) / (2 * SIGMA * SIGMA));
    for (int i = 0; i < TAPS; i++)
        weights[i] /= sum;
    CHECK(cudaMalloc((void **)&device, sizeof weights));
    CHECK(cudaMemcpy(device, weights, sizeof weights, cudaMemcpyHostToDevice));
    CHECK(cudaStreamSynchronize(NULL));
    return device;
}

static struct encoder make_encoder(void)
{
    struct encoder encoder = {
        .weights = upload_weights(), .between = device_picture(), .blurred = device_picture()};
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(npp_context_for(&encoder.npp, stream));
    CHECK(nvjpegEncoderStateCreate(nvjpeg, &encoder.state, stream));
    CHECK(nvjpegEncoderParamsCreate(nvjpeg, &encoder.parameters, stream));
    CHECK(nvjpegEncoderParamsSetQuality(encoder.parameters, QUALITY, stream));
    const bool subsampled = jpeg_subsamples_chroma(expected.shape, QUALITY);
    CHECK(nvjpegEncoderParamsSetSamplingFactors(
        encoder.parameters, subsampled ? NVJPEG_CSS_420 : NVJPEG_CSS_444, stream));
    CHECK(cudaMallocHost((void **)&encoder.result, 2 * expected_file.size));
    return encoder;
}

/* These two calls are NPP's fastest Gaussian in the `kernels` benchmark. */
static void blur(const struct encoder *encoder, const nvjpegImage_t *source)
{
    const NppiSize size = {expected.shape.width, expected.shape.height};
    const NppiPoint origin = {0, 0};
    const int step = (int)source->pitch[0];
    Npp8u *between = encoder->between.channel[0], *target = encoder->blurred.channel[0];
    CHECK(nppiFilterRowBorder32f_8u_C3R_Ctx(source->channel[0], step, size, origin, between, step,
                                            size, encoder->weights, TAPS, TAPS / 2,
                                            NPP_BORDER_REPLICATE, encoder->npp));
    CHECK(nppiFilterColumnBorder32f_8u_C3R_Ctx(between, step, size, origin, target, step, size,
                                               encoder->weights, TAPS, TAPS / 2,
                                               NPP_BORDER_REPLICATE, encoder->npp));
}

static struct bytes encode(const struct encoder *encoder)
{
    cudaStream_t stream = encoder->npp.hStream;
    CHECK(nvjpegEncodeImage(nvjpeg, encoder->state, encoder->parameters, &encoder->blurred,
                            NVJPEG_INPUT_RGBI, expected.shape.width, expected.shape.height,
                            stream));
    CHECK(cudaStreamSynchronize(stream));
    size_t size = 2 * expected_file.size;
    CHECK(nvjpegEncodeRetrieveBitstream(nvjpeg, encoder->state, encoder->result, &size, stream));
    CHECK(cudaStreamSynchronize(stream));
    return (struct bytes){encoder->result, size};
}

static void *keep_encoding(void *unused)
{
    const struct encoder encoder = make_encoder();
    for (bool checked = false;; checked = true) {
        struct batch *batch;
        blur(&encoder, take_picture(&batch));
        const struct bytes result = encode(&encoder);
        finish_picture(batch);
        if (!checked) {
            check_result(result);
            line.checked_encoders++;
        }
    }
    return unused;
}

/* nvJPEG's own buffers take about twice as much as the two batches. */
static bool has_room(int decoders)
{
    size_t free_bytes, total_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    return 6 * shape_bytes(expected.shape) * (size_t)batch_size * (size_t)decoders < free_bytes;
}

static double pictures_per_second(int decoders, int encoders, double seconds)
{
    pthread_t thread;
    for (int i = 0; i < decoders + encoders; i++)
        CHECK(pthread_create(&thread, NULL, i < decoders ? keep_decoding : keep_encoding, NULL));
    /* By then every buffer has been used, and what piled up during the checks is gone. */
    while (line.checked_encoders < encoders)
        usleep(1000);
    for (const long warm = line.finished + 2L * decoders * batch_size; line.finished < warm;)
        usleep(1000);

    const long before = line.finished;
    const double start = clock_now();
    usleep((useconds_t)(seconds * 1e6));
    return (double)(line.finished - before) / (clock_now() - start);
}

int main(int argc, char **argv)
{
    if (argc != 8) {
        fputs("usage: gpu_peer FILE.jpg EXPECTED.jpg hardware|hybrid DECODERS BATCH ENCODERS "
              "SECONDS\n",
              stderr);
        return 2;
    }
    file = map_file(argv[1]);
    expected_file = map_file(argv[2]);
    expected = decode_on_host(expected_file);
    const nvjpegBackend_t backend =
        strcmp(argv[3], "hardware") == 0 ? NVJPEG_BACKEND_HARDWARE : NVJPEG_BACKEND_GPU_HYBRID;
    const int decoders = (int)strtol(argv[4], NULL, 10), encoders = (int)strtol(argv[6], NULL, 10);
    batch_size = (int)strtol(argv[5], NULL, 10);
    CHECK(decoders < 1 || encoders < 1 || batch_size < 1 || batch_size > MAX_BATCH);

    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    if (has_room(decoders) && !nvjpegCreateEx(backend, NULL, NULL, 0, &nvjpeg))
        printf("%.0f\n", pictures_per_second(decoders, encoders, strtod(argv[7], NULL)));
    /* The threads are still at work, so the libraries' exit handlers must not run. */
    fflush(stdout);
    _exit(0);
}
