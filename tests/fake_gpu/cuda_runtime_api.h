/* As much of the CUDA runtime as gpu/runtime/ uses, on the host. It takes the real header's place
 * in test builds, so that the worker, the pool and the streams run with no GPU.
 *
 * Each stream is a thread, and work on it is as asynchronous as on a device. ThreadSanitizer
 * therefore sees a missing wait as a race. */
#pragma once

#include <stddef.h>

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
typedef enum {
    cudaSuccess,
    cudaErrorMemoryAllocation,
    cudaErrorOperatingSystem,
    cudaErrorLaunchOutOfResources,
    cudaErrorIllegalAddress,
} cudaError_t;

enum {
    cudaDeviceScheduleBlockingSync,
    cudaEventBlockingSync,
    cudaEventDisableTiming,
    cudaHostAllocMapped,
    cudaMemcpyDeviceToHost,
    cudaMemcpyHostToDevice,
    cudaStreamNonBlocking,
};

typedef struct fake_stream *cudaStream_t;
typedef struct fake_event *cudaEvent_t;

struct cudaDeviceProp {
    char name[256];
    int multiProcessorCount;
};

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaDeviceSynchronize(void);

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
cudaError_t cudaMalloc(void **block, size_t bytes);
cudaError_t cudaHostAlloc(void **block, size_t bytes, unsigned flags);
cudaError_t cudaFree(void *block);
cudaError_t cudaFreeHost(void *block);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind,
                            cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
// NOLINTEND(readability-identifier-naming)

/* Enqueues kernel(a copy of `arguments`). A kernel that returns an error is a sticky fault: no more
 * work runs, and every wait fails. */
cudaError_t fake_launch(cudaStream_t stream, cudaError_t (*kernel)(const void *arguments),
                        const void *arguments, size_t size);
