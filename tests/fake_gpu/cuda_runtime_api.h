/* As much of the CUDA runtime as blurd uses, on the host. This folder's headers take the toolkit's
 * place in test builds, so that all of gpu/ runs with no GPU.
 *
 * Each stream is a thread, and work on it is as asynchronous as on a device. ThreadSanitizer
 * therefore sees a missing wait as a race. Work on the default stream is done at once. */
#pragma once

#include "core/base.h"

#define FAKE_GPU

C_API_BEGIN

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
typedef enum {
    cudaSuccess,
    cudaErrorIllegalAddress,
    cudaErrorInvalidConfiguration,
    cudaErrorInvalidValue,
    cudaErrorLaunchOutOfResources,
    cudaErrorMemoryAllocation,
    cudaErrorNotPermitted,
    cudaErrorOperatingSystem,
} cudaError_t;

enum {
    cudaDevAttrMultiProcessorCount,
    cudaDeviceScheduleBlockingSync,
    cudaEventBlockingSync,
    cudaEventDisableTiming,
    cudaHostAllocMapped,
    cudaMemcpyDeviceToDevice,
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

const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest);
cudaError_t cudaDeviceGetAttribute(int *value, int attribute, int device);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaDeviceSynchronize(void);

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
cudaError_t cudaMalloc(void **block, size_t bytes);
cudaError_t cudaHostAlloc(void **block, size_t bytes, unsigned flags);
cudaError_t cudaFree(void *block);
cudaError_t cudaFreeHost(void *block);
cudaError_t cudaMemset(void *to, int byte, size_t bytes);
cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, int kind);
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

enum { FAKE_ARGUMENT_BYTES = 4096, FAKE_ARGUMENT_ALIGNMENT = 16 };

/* Enqueues run(a copy of `arguments`). If that returns an error, it is a sticky fault: no more work
 * runs, and every wait fails. */
cudaError_t fake_enqueue(cudaStream_t stream, cudaError_t (*run)(const void *arguments),
                         const void *arguments, size_t size);

/* For cuda_runtime.h. `kernel` is the address of the __global__ function. */
struct fake_grid;
cudaError_t fake_launch(cudaStream_t stream, uintptr_t kernel, const struct fake_grid *grid,
                        const void *arguments, size_t size);
cudaError_t fake_set_shared_limit(uintptr_t kernel, size_t bytes);

C_API_END
