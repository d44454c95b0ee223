/* The fake GPU's streams, events and memory. */
#include <cuda_runtime_api.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_STREAMS = 128, PATIENCE_SECONDS = 120 };

struct operation {
    cudaError_t (*run)(const void *arguments);
    struct operation *next;
    _Alignas(FAKE_ARGUMENT_ALIGNMENT) char arguments[];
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
/* Changed only while no other thread uses the device. */
static struct fake_stream *streams[MOST_STREAMS];

static cudaError_t run_now(cudaError_t (*run)(const void *arguments), const void *arguments)
{
    const cudaError_t status = sticky_fault ? sticky_fault : run(arguments);
    if (status != cudaSuccess)
        sticky_fault = status;
    return status;
}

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
        run_now(operation->run, operation->arguments);
        free(operation);
        pthread_mutex_lock(&stream->lock);
        stream->finished++;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

cudaError_t fake_enqueue(cudaStream_t stream, cudaError_t (*run)(const void *arguments),
                         const void *arguments, size_t size)
{
    if (!stream) {
        alarm(PATIENCE_SECONDS); /* As in wait_for_progress(). */
        const cudaError_t status = run_now(run, arguments);
        alarm(0);
        return status;
    }
    struct operation *operation = calloc(1, sizeof *operation + size);
    if (!operation)
        return cudaErrorMemoryAllocation;
    operation->run = run;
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

static cudaError_t run_copy(const void *arguments)
{
    const struct copy *copy = arguments;
    memcpy(copy->to, copy->from, copy->bytes);
    return cudaSuccess;
}

struct fill {
    void *to;
    int byte;
    size_t bytes;
};

static cudaError_t run_fill(const void *arguments)
{
    const struct fill *fill = arguments;
    memset(fill->to, fill->byte, fill->bytes);
    return cudaSuccess;
}

/* Blocks run one at a time, so one that polls for what a later block writes would never end. */
static void wait_for_progress(struct fake_stream *stream)
{
    const struct timespec limit = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    if (pthread_cond_timedwait(&stream->changed, &stream->lock, &limit) == ETIMEDOUT) {
        fprintf(stderr, "fake GPU: a kernel has not ended in %d seconds\n", PATIENCE_SECONDS);
        abort();
    }
}

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream)
{
    return fake_enqueue(stream, run_fill, &(struct fill){to, byte, bytes}, sizeof(struct fill));
}

cudaError_t cudaMemset(void *to, int byte, size_t bytes)
{
    return cudaMemsetAsync(to, byte, bytes, NULL);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, int kind)
{
    return cudaMemcpyAsync(to, from, bytes, kind, NULL);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind, cudaStream_t stream)
{
    (void)kind;
    return fake_enqueue(stream, run_copy, &(struct copy){to, from, bytes}, sizeof(struct copy));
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
            wait_for_progress(stream);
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

const char *cudaGetErrorName(cudaError_t error)
{
#define NAMED(error) [error] = #error
    static const char *const names[] = {
        NAMED(cudaSuccess),
        NAMED(cudaErrorIllegalAddress),
        NAMED(cudaErrorInvalidConfiguration),
        NAMED(cudaErrorInvalidValue),
        NAMED(cudaErrorLaunchOutOfResources),
        NAMED(cudaErrorMemoryAllocation),
        NAMED(cudaErrorNotPermitted),
        NAMED(cudaErrorOperatingSystem),
    };
    return names[error];
}

const char *cudaGetErrorString(cudaError_t error)
{
    return cudaGetErrorName(error);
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

cudaError_t cudaDeviceGetAttribute(int *value, int attribute, int device)
{
    (void)attribute, (void)device;
    *value = 1; /* Only the number of multiprocessors is ever asked for. */
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = 0;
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
