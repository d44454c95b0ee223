#include "gpu/runtime/lane.h"

#include <string.h>

#include "gpu/runtime/check.h"

#define HALF_BYTES (2 * MIB)

cudaError_t lane_create(struct lane *lane)
{
    /* Codec kernels are brief, so they go ahead of whatever filter is running. */
    int lowest, highest;
    RETURN_IF_FAILED(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    RETURN_IF_FAILED(cudaStreamCreateWithPriority(&lane->stream, cudaStreamNonBlocking, highest));
    const unsigned flags = cudaEventBlockingSync | cudaEventDisableTiming;
    RETURN_IF_FAILED(cudaEventCreateWithFlags(&lane->filtered, flags));
    for (int half = 0; half < 2; half++)
        RETURN_IF_FAILED(cudaEventCreateWithFlags(&lane->half_copied[half], flags));
    RETURN_IF_FAILED(cudaHostAlloc((void **)&lane->staging, 2 * HALF_BYTES + sizeof *lane->report,
                                   cudaHostAllocMapped));
    lane->report = (struct lane_report *)(lane->staging + 2 * HALF_BYTES);
    return cudaSuccess;
}

void lane_destroy(struct lane *lane)
{
    if (lane->staging)
        cudaFreeHost(lane->staging);
    for (int half = 0; half < 2; half++)
        if (lane->half_copied[half])
            cudaEventDestroy(lane->half_copied[half]);
    if (lane->filtered)
        cudaEventDestroy(lane->filtered);
    if (lane->stream)
        cudaStreamDestroy(lane->stream);
}

static uint8_t *half_start(const struct lane *lane, int half)
{
    return lane->staging + (size_t)half * HALF_BYTES;
}

cudaError_t lane_upload(struct lane *lane, uint8_t *device, const void *host, size_t size)
{
    for (size_t done = 0; done < size; done += HALF_BYTES) {
        const int half = lane->next_half;
        const size_t bytes = MIN(size - done, HALF_BYTES);
        lane->next_half = !half;
        RETURN_IF_FAILED(cudaEventSynchronize(lane->half_copied[half]));
        memcpy(half_start(lane, half), (const uint8_t *)host + done, bytes);
        RETURN_IF_FAILED(cudaMemcpyAsync(device + done, half_start(lane, half), bytes,
                                         cudaMemcpyHostToDevice, lane->stream));
        RETURN_IF_FAILED(cudaEventRecord(lane->half_copied[half], lane->stream));
    }
    return cudaSuccess;
}

/* Starts to fetch the chunk at `offset`, if there is one. */
static cudaError_t fetch(struct lane *lane, const uint8_t *device, size_t size, size_t offset)
{
    if (offset >= size)
        return cudaSuccess;
    const int half = (int)(offset / HALF_BYTES % 2);
    RETURN_IF_FAILED(cudaMemcpyAsync(half_start(lane, half), device + offset,
                                     MIN(size - offset, HALF_BYTES), cudaMemcpyDeviceToHost,
                                     lane->stream));
    return cudaEventRecord(lane->half_copied[half], lane->stream);
}

cudaError_t lane_download(struct lane *lane, uint8_t *host, const uint8_t *device, size_t size)
{
    RETURN_IF_FAILED(fetch(lane, device, size, 0));
    for (size_t done = 0; done < size; done += HALF_BYTES) {
        const int half = (int)(done / HALF_BYTES % 2);
        RETURN_IF_FAILED(fetch(lane, device, size, done + HALF_BYTES));
        RETURN_IF_FAILED(cudaEventSynchronize(lane->half_copied[half]));
        memcpy(host + done, half_start(lane, half), MIN(size - done, HALF_BYTES));
    }
    return cudaSuccess;
}
