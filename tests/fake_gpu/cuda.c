#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/base.h"

enum { MOST_STREAMS = 128 };

struct operation {
    cudaError_t (*kernel)(const void *arguments);
    struct operation *next;
    _Alignas(max_align_t) char arguments[];
};

/* Each has a lock of its own, since a shared one would hide races between streams. */
struct fake_stream {
    pthread_t thread;
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    struct operation *first, **last;
    uint64_t enqueued, finished;
    bool closing;
};

/* Stands for the work that was in a stream when it was recorded. */
struct fake_event {
    struct fake_stream *stream;
    uint64_t count;
};

static _Atomic cudaError_t sticky_fault;
/* Changed only while the device is opened or closed. */
static struct fake_stream *streams[MOST_STREAMS];

static void *stream_main(void *argument)
{
    struct fake_stream *stream = argument;
    pthread_mutex_lock(&stream->lock);
    while (stream->first || !stream->closing) {
        struct operation *operation = stream->first;
        if (!operation) {
            pthread_cond_wait(&stream->changed, &stream->lock);
            continue;
        }
        stream->first = operation->next;
        if (!stream->first)
            stream->last = &stream->first;
        pthread_mutex_unlock(&stream->lock);
        const cudaError_t status =
            sticky_fault ? sticky_fault : operation->kernel(operation->arguments);
        if (status != cudaSuccess)
            sticky_fault = status;
        free(operation);
        pthread_mutex_lock(&stream->lock);
        stream->finished++;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

cudaError_t fake_launch(cudaStream_t stream, cudaError_t (*kernel)(const void *arguments),
                        const void *arguments, size_t size)
{
    struct operation *operation = calloc(1, sizeof *operation + size);
    if (!operation)
        return cudaErrorMemoryAllocation;
    operation->kernel = kernel;
    memcpy(operation->arguments, arguments, size);
    pthread_mutex_lock(&stream->lock);
    *stream->last = operation;
    stream->last = &operation->next;
    stream->enqueued++;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    return sticky_fault;
}

struct copy {
    void *to;
    const void *from;
    size_t bytes;
};

static cudaError_t copy_kernel(const void *arguments)
{
    const struct copy *copy = arguments;
    memcpy(copy->to, copy->from, copy->bytes);
    return cudaSuccess;
}

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind, cudaStream_t stream)
{
    (void)kind;
    return fake_launch(stream, copy_kernel, &(struct copy){to, from, bytes}, sizeof(struct copy));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    (void)flags;
    struct fake_stream **slot = streams;
    while (*slot)
        slot++;
    *stream = *slot = malloc(sizeof **slot);
    if (!*stream)
        return cudaErrorMemoryAllocation;
    **stream = (struct fake_stream){.lock = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER,
                                    .last = &(*stream)->first};
    return pthread_create(&(*stream)->thread, NULL, stream_main, *stream) == 0
               ? cudaSuccess
               : cudaErrorOperatingSystem;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    (void)priority;
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    pthread_mutex_lock(&stream->lock);
    stream->closing = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    pthread_join(stream->thread, NULL);
    for (int i = 0; i < MOST_STREAMS; i++)
        if (streams[i] == stream)
            streams[i] = NULL;
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    (void)flags;
    *event = calloc(1, sizeof **event);
    return *event ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    pthread_mutex_lock(&stream->lock);
    *event = (struct fake_event){stream, stream->enqueued};
    pthread_mutex_unlock(&stream->lock);
    return sticky_fault;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    struct fake_stream *stream = event->stream;
    if (stream) {
        pthread_mutex_lock(&stream->lock);
        while (stream->finished < event->count)
            pthread_cond_wait(&stream->changed, &stream->lock);
        pthread_mutex_unlock(&stream->lock);
    }
    return sticky_fault;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    struct fake_event now;
    cudaEventRecord(&now, stream);
    return cudaEventSynchronize(&now);
}

cudaError_t cudaDeviceSynchronize(void)
{
    for (int i = 0; i < MOST_STREAMS; i++)
        if (streams[i])
            cudaStreamSynchronize(streams[i]);
    return sticky_fault;
}

cudaError_t cudaMalloc(void **block, size_t bytes)
{
    return posix_memalign(block, 256, bytes) == 0 ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaHostAlloc(void **block, size_t bytes, unsigned flags)
{
    (void)flags;
    return cudaMalloc(block, bytes);
}

cudaError_t cudaFree(void *block)
{
    free(block);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *block)
{
    return cudaFree(block);
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = *total_bytes = 256 * MIB;
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaSuccess ? "no error" : "an injected fault";
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    (void)device;
    *properties = (struct cudaDeviceProp){"a fake", .multiProcessorCount = 1};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest)
{
    *lowest = *highest = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    (void)device;
    return sticky_fault;
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    (void)flags;
    return cudaSuccess;
}
// NOLINTEND(readability-identifier-naming)
