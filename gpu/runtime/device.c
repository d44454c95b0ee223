/* Opens and closes the device, and fills in `struct gpu`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/find/search.h"
#include "gpu/runtime/check.h"
#include "gpu/runtime/codec.h"
#include "gpu/runtime/hold.h"
#include "gpu/runtime/mask_slots.h"

/* Half of what is free, up to this: enough for sixteen 4K jobs beside a 120-megapixel one. */
#define MOST_BY_DEFAULT (8 * GIB)
#define LEAST_MEMORY MIB
#define MULTIPLY_ADDS_PER_MULTIPROCESSOR 1.2e11 /* Each second. */

static const struct device_decoder *decoder_for(const struct reader *reader)
{
    const struct device_decoder *const *decoder = device_decoders;
    while (*decoder && strcmp((*decoder)->format, reader->codec->name) != 0)
        decoder++;
    return *decoder;
}

static size_t unpack_bytes(const struct reader *reader)
{
    const struct device_decoder *decoder = decoder_for(reader);
    return decoder ? decoder->unpack_bytes(reader) : 0;
}

static struct gpu_file *unpack(const struct reader *reader, struct work *work)
{
    const struct device_decoder *decoder = decoder_for(reader);
    struct gpu_file *file =
        decoder && decoder->unpack_bytes(reader) ? decoder->unpack(reader, work) : NULL;
    if (file)
        file->decoder = decoder;
    return file;
}

static void discard(struct gpu_file *file)
{
    if (file)
        file->decoder->discard(file);
}

static cudaError_t upload_weights(struct device *device, const struct network *network)
{
    float **weights = &device->weights[network->target];
    const size_t bytes = network->weight_count * sizeof(float);
    RETURN_IF_FAILED(cudaSetDevice(device->number));
    RETURN_IF_FAILED(cudaMalloc((void **)weights, bytes));
    RETURN_IF_FAILED(cudaMemcpy(*weights, network->weights, bytes, cudaMemcpyHostToDevice));
    /* That copy may still be in flight, and the jobs' streams would not wait for it. */
    return cudaDeviceSynchronize();
}

static bool add_network(struct gpu *gpu, const struct network *network, struct error *error)
{
    const cudaError_t status = upload_weights((struct device *)gpu, network);
    return status == cudaSuccess ||
           fail(error, ERROR_GPU_UNAVAILABLE, "%s", cudaGetErrorString(status));
}

static void count_mask_slots(uint64_t *hits, uint64_t *misses)
{
    const struct mask_slot_counts counts = mask_slot_counts();
    *hits = counts.hits;
    *misses = counts.misses;
}

static double busy_seconds(struct gpu *gpu)
{
    return busy_clock_read(&((struct device *)gpu)->busy_clock);
}

static void close_device(struct gpu *gpu)
{
    struct device *device = (struct device *)gpu;
    cudaSetDevice(device->number);
    worker_stop(&device->worker);
    for (const struct device_decoder *const *decoder = device_decoders; *decoder; decoder++)
        if ((*decoder)->close)
            (*decoder)->close();
    for (int i = 0; i < POOL_PLACES; i++)
        stream_destroy(&device->holds[i].stream);
    for (int i = 0; i < FIND_TARGET_COUNT; i++)
        cudaFree(device->weights[i]);
    cudaFree(device->memory);
    free(device);
}

void gpu_prepare_process(void)
{
    /* A hardware queue for each stream, and every kernel loaded now, not during a request. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);
}

static bool find_device(int number, struct error *error)
{
    int count = 0, driver = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return fail(error, ERROR_GPU_UNAVAILABLE, "no NVIDIA driver is installed");
    if (status != cudaSuccess)
        return fail(error, ERROR_GPU_UNAVAILABLE, "CUDA says: %s", cudaGetErrorString(status));
    if (number >= count)
        return fail(error, ERROR_GPU_UNAVAILABLE, "gpu_device is %d and this host has %d", number,
                    count);
    return true;
}

static cudaError_t set_up(struct device *device, size_t memory)
{
    struct cudaDeviceProp properties;
    size_t free_bytes, total_bytes;
    RETURN_IF_FAILED(cudaSetDevice(device->number));
    /* Otherwise each waiting job spins on a core. */
    RETURN_IF_FAILED(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    RETURN_IF_FAILED(cudaGetDeviceProperties(&properties, device->number));
    RETURN_IF_FAILED(cudaMemGetInfo(&free_bytes, &total_bytes));
    snprintf(device->name, sizeof device->name, "%s", properties.name);

    memory = memory ? MAX(memory, LEAST_MEMORY) : MIN(free_bytes / 2, MOST_BY_DEFAULT);
    device->gpu.memory = memory;
    RETURN_IF_FAILED(cudaMalloc((void **)&device->memory, memory));
    pool_init(&device->pool, device->memory, memory);
    for (int i = 0; i < POOL_PLACES; i++) {
        device->holds[i].device = device;
        RETURN_IF_FAILED(stream_create(&device->holds[i].stream));
    }
    for (const struct device_decoder *const *decoder = device_decoders; *decoder; decoder++)
        if ((*decoder)->open)
            (*decoder)->open();
    device->gpu.multiply_adds_per_second =
        properties.multiProcessorCount * MULTIPLY_ADDS_PER_MULTIPROCESSOR;
    return worker_start(&device->worker, device->number, device->gpu.multiply_adds_per_second);
}

/* Encodes one pixel, to learn now whether this build has code for the device. */
static bool try_out(struct device *device, struct error *error)
{
    const struct shape shape = {1, 1, 1, 8};
    uint8_t pixel[IMAGE_ROW_ALIGNMENT + IMAGE_TAIL_BYTES] = {0};
    const struct plan plan = {
        .inputs = {{.shape = shape}},
        .results = {{.shape = shape}},
        .input_count = 1,
        .result_count = 1,
        .buffer_bytes = {sizeof pixel},
        .buffer_count = 1,
    };
    const struct colour_info colour = {0};
    struct writer writer = {.options.codec = codec_named("png"), .shape = shape, .colour = &colour};
    const struct gpu_job job = {.plan = &plan, .writers = &writer, .error = error};
    struct gpu_hold *hold;
    if (hold_take(&device->gpu, &job, &hold) != GPU_DONE)
        return false;
    const struct image input = image_at(pixel, shape);
    struct image result = {0};
    const bool ok =
        hold_load(hold, 0, &input) == GPU_DONE && hold_fetch(hold, 0, &result) == GPU_DONE;
    hold_release(hold);
    memory_free(writer.file.data);
    image_free(&result);
    return ok;
}

struct gpu *gpu_open(int number, size_t memory, struct error *error)
{
    if (!find_device(number, error))
        return NULL;
    struct device *device = calloc(1, sizeof *device);
    if (!device) {
        fail_out_of_memory(error);
        return NULL;
    }
    device->number = number;
    pthread_mutex_init(&device->busy_clock.lock, NULL);
    device->gpu = (struct gpu){
        .name = device->name,
        .unpack_bytes = unpack_bytes,
        .unpack = unpack,
        .discard = discard,
        .add_network = add_network,
        .search_bytes = device_search_bytes,
        .hold = hold_take,
        .load = hold_load,
        .search = hold_search,
        .replan = hold_replan,
        .run = hold_run,
        .fetch = hold_fetch,
        .encodes_patches = hold_encodes_patches,
        .fetch_patch = hold_fetch_patch,
        .release = hold_release,
        .count_mask_slots = count_mask_slots,
        .busy_seconds = busy_seconds,
        .close = close_device,
    };
    const cudaError_t status = set_up(device, memory);
    if (status != cudaSuccess)
        fail(error, ERROR_GPU_UNAVAILABLE, "%s", cudaGetErrorString(status));
    else if (try_out(device, error))
        return &device->gpu;
    fail(error, ERROR_GPU_UNAVAILABLE, "GPU %d cannot be used: %s", number, error->detail);
    close_device(&device->gpu);
    return NULL;
}
