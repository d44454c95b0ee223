#include "gpu/runtime/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/runtime/check.h"
#include "gpu/runtime/mask_slots.h"

/* Half of what is free, up to this: enough for sixteen 4K jobs beside a 120-megapixel one. */
#define MOST_BY_DEFAULT (8 * GIB)
#define LEAST_MEMORY MIB

static void count_mask_slots(uint64_t *hits, uint64_t *misses)
{
    const struct mask_slot_counts counts = mask_slot_counts();
    *hits = counts.hits;
    *misses = counts.misses;
}

static void close_device(struct gpu *gpu)
{
    struct device *device = (struct device *)gpu;
    cudaSetDevice(device->number);
    worker_stop(&device->worker);
    jpeg_encoder_close(device->jpeg_encoder);
    lane_pool_destroy(&device->pool);
    free(device);
}

void gpu_prepare_process(void)
{
    /* A hardware queue for each stream, and every kernel loaded now and not under a request. */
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
    device->jpeg_encoder = jpeg_encoder_open(memory / 4);
    RETURN_IF_FAILED(
        lane_pool_create(&device->pool, memory - (device->jpeg_encoder ? memory / 4 : 0)));
    return worker_start(&device->worker, device->number, properties.multiProcessorCount);
}

/* Encodes one pixel, to learn now whether this build has code for the device. */
static bool try_out(struct device *device, struct error *error)
{
    const struct shape shape = {1, 1, 1, 8};
    uint8_t pixel[IMAGE_ROW_ALIGNMENT + IMAGE_TAIL_BYTES] = {0};
    const struct plan plan = {.source = shape, .result = shape, .buffer_bytes = {sizeof pixel}};
    const struct image image = image_at(pixel, shape);
    const struct file_options output = {.codec = codec_named("png")};
    const struct colour_info colour = {0};
    const struct gpu_job job = {
        .plan = &plan, .pixels = &image, .output = &output, .colour = &colour};
    struct gpu_result result = {0};
    const bool ok = device_run_job(&device->gpu, &job, &result, error) == GPU_DONE;
    memory_free(result.file.data);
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
    device->gpu = (struct gpu){
        .name = device->name,
        .run = device_run_job,
        .count_mask_slots = count_mask_slots,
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
