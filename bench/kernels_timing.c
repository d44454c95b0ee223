#include "bench/kernels_timing.h"

#include <cuda_runtime_api.h>

struct image device_image(struct shape shape)
{
    const size_t margin = MARGIN_ROWS * shape_stride(shape);
    uint8_t *block = NULL;
    CHECK(cudaMalloc((void **)&block, shape_bytes(shape) + 2 * margin));
    return image_at(block + margin, shape);
}

void device_image_free(struct image *image)
{
    CHECK(cudaFree(image->pixels - MARGIN_ROWS * image->stride));
}

void *device_copy(const void *data, size_t bytes)
{
    void *copy = NULL;
    CHECK(cudaMalloc(&copy, bytes));
    CHECK(cudaMemcpy(copy, data, bytes, cudaMemcpyHostToDevice));
    return copy;
}

void rotation_init(struct rotation *rotation, const struct image *source, struct shape target)
{
    for (int i = 0; i < ROTATION; i++) {
        rotation->sources[i] = device_image(source->shape);
        rotation->targets[i] = device_image(target);
        CHECK(cudaMemcpy(rotation->sources[i].pixels, (i ? rotation->sources : source)->pixels,
                         shape_bytes(source->shape), cudaMemcpyDefault));
    }
}

void rotation_free(struct rotation *rotation)
{
    for (int i = 0; i < ROTATION; i++) {
        device_image_free(&rotation->sources[i]);
        device_image_free(&rotation->targets[i]);
    }
}

bool run_once(contender *run, void *context, const struct rotation *rotation,
              const struct image *result)
{
    const size_t bytes = shape_bytes(result->shape);
    CHECK(cudaMemset(rotation->targets[0].pixels, 0xcd, bytes));
    if (!run(context, rotation->sources, rotation->targets))
        return false;
    CHECK(cudaMemcpy(result->pixels, rotation->targets[0].pixels, bytes, cudaMemcpyDeviceToHost));
    return true;
}

static int compare_times(const void *a, const void *b)
{
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

enum { MAX_RUNS = 41 };

/* All the runs are enqueued before any is waited for, so the device does not wait for the host. */
static double median_of_runs(contender *run, void *context, const struct rotation *rotation,
                             int runs)
{
    cudaEvent_t events[MAX_RUNS + 1];
    for (int i = 0; i <= runs; i++)
        CHECK(cudaEventCreate(&events[i]));
    CHECK(cudaEventRecord(events[0], NULL));
    for (int i = 1; i <= runs; i++) {
        CHECK(!run(context, &rotation->sources[i % ROTATION], &rotation->targets[i % ROTATION]));
        CHECK(cudaEventRecord(events[i], NULL));
    }
    CHECK(cudaDeviceSynchronize());
    float times[MAX_RUNS];
    for (int i = 0; i < runs; i++)
        CHECK(cudaEventElapsedTime(&times[i], events[i], events[i + 1]));
    for (int i = 0; i <= runs; i++)
        CHECK(cudaEventDestroy(events[i]));
    qsort(times, (size_t)runs, sizeof *times, compare_times);
    return times[runs / 2];
}

double median_ms(contender *run, void *context, const struct rotation *rotation)
{
    const double allowed_ms = 150, first = median_of_runs(run, context, rotation, 1);
    const int runs = (int)MIN(allowed_ms / first, MAX_RUNS);
    return runs > 0 ? median_of_runs(run, context, rotation, runs | 1) : first;
}

int greatest_difference(const struct image *a, const struct image *b, struct rect part)
{
    const int first = part.x * a->shape.channels, end = first + part.width * a->shape.channels;
    int greatest = 0;
    for (int y = part.y; y < part.y + part.height; y++) {
        const void *p = image_row(a, y), *q = image_row(b, y);
        for (int i = first; i < end; i++) {
            const int difference = a->shape.depth == 8
                                       ? ((const uint8_t *)p)[i] - ((const uint8_t *)q)[i]
                                       : ((const uint16_t *)p)[i] - ((const uint16_t *)q)[i];
            greatest = MAX(greatest, abs(difference));
        }
    }
    return greatest;
}
