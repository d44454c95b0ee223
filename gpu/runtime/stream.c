#include "gpu/runtime/stream.h"

#include <string.h>

#include "gpu/runtime/arena.h"
#include "gpu/runtime/check.h"

#define OUTBOX_BYTES MIB
#define HALF_BYTES (STREAM_PINNED_BYTES / 2)

cudaError_t stream_create(struct job_stream *stream)
{
    /* The highest priority: codec kernels are short, and should not wait behind a filter's. */
    int lowest, highest;
    RETURN_IF_FAILED(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    RETURN_IF_FAILED(cudaStreamCreateWithPriority(&stream->id, cudaStreamNonBlocking, highest));
    const unsigned flags = cudaEventBlockingSync | cudaEventDisableTiming;
    RETURN_IF_FAILED(cudaEventCreateWithFlags(&stream->filtered, flags));
    for (int half = 0; half < 2; half++)
        RETURN_IF_FAILED(cudaEventCreateWithFlags(&stream->half_copied[half], flags));
    RETURN_IF_FAILED(cudaHostAlloc((void **)&stream->pinned,
                                   2 * HALF_BYTES + OUTBOX_BYTES + sizeof *stream->report,
                                   cudaHostAllocMapped));
    stream->outbox = stream->pinned + 2 * HALF_BYTES;
    stream->report = (struct stream_report *)(stream->outbox + OUTBOX_BYTES);
    return cudaSuccess;
}

void stream_destroy(struct job_stream *stream)
{
    if (stream->pinned)
        cudaFreeHost(stream->pinned);
    for (int half = 0; half < 2; half++)
        if (stream->half_copied[half])
            cudaEventDestroy(stream->half_copied[half]);
    if (stream->filtered)
        cudaEventDestroy(stream->filtered);
    if (stream->id)
        cudaStreamDestroy(stream->id);
}

void stream_start_job(struct job_stream *stream)
{
    stream->outbox_used = 0;
    stream->report->doubtful = 0;
}

static uint8_t *half_start(const struct job_stream *stream, int half)
{
    return stream->pinned + (size_t)half * HALF_BYTES;
}

/* Writes `size` bytes of something that is being uploaded, from `offset` on. */
typedef void gather(uint8_t *out, const void *source, size_t offset, size_t size);

static cudaError_t upload(struct job_stream *stream, uint8_t *device, gather *fill,
                          const void *source, size_t size)
{
    if (size > 0 && size <= OUTBOX_BYTES - stream->outbox_used) {
        uint8_t *part = stream->outbox + stream->outbox_used;
        stream->outbox_used += arena_size(size);
        fill(part, source, 0, size);
        return cudaMemcpyAsync(device, part, size, cudaMemcpyHostToDevice, stream->id);
    }
    for (size_t done = 0; done < size; done += HALF_BYTES) {
        const int half = stream->next_half;
        const size_t bytes = MIN(size - done, HALF_BYTES);
        stream->next_half = !half;
        RETURN_IF_FAILED(cudaEventSynchronize(stream->half_copied[half]));
        fill(half_start(stream, half), source, done, bytes);
        RETURN_IF_FAILED(cudaMemcpyAsync(device + done, half_start(stream, half), bytes,
                                         cudaMemcpyHostToDevice, stream->id));
        RETURN_IF_FAILED(cudaEventRecord(stream->half_copied[half], stream->id));
    }
    return cudaSuccess;
}

static void gather_bytes(uint8_t *out, const void *source, size_t offset, size_t size)
{
    memcpy(out, (const uint8_t *)source + offset, size);
}

cudaError_t stream_upload(struct job_stream *stream, uint8_t *device, const void *host, size_t size)
{
    return upload(stream, device, gather_bytes, host, size);
}

static void gather_tables(uint8_t *out, const void *source, size_t offset, size_t size)
{
    const struct plan *plan = source;
    for (int i = 0; i < plan->table_count; i++) {
        const struct plan_table *table = &plan->tables[i];
        const size_t start = MAX(table->offset, offset);
        const size_t end = MIN(table->offset + table->bytes, offset + size);
        if (start < end)
            gather_bytes(out + (start - offset), table->data, start - table->offset, end - start);
    }
}

/* All tables go in one copy, since each copy has a fixed cost and a wide Gaussian has a dozen. */
cudaError_t stream_upload_tables(struct job_stream *stream, uint8_t *device,
                                 const struct plan *plan)
{
    return upload(stream, device, gather_tables, plan, plan->table_bytes);
}

/* Starts to fetch the chunk at `offset`, if there is one. */
static cudaError_t fetch(struct job_stream *stream, const uint8_t *device, size_t size,
                         size_t offset)
{
    if (offset >= size)
        return cudaSuccess;
    const int half = (int)(offset / HALF_BYTES % 2);
    RETURN_IF_FAILED(cudaMemcpyAsync(half_start(stream, half), device + offset,
                                     MIN(size - offset, HALF_BYTES), cudaMemcpyDeviceToHost,
                                     stream->id));
    return cudaEventRecord(stream->half_copied[half], stream->id);
}

cudaError_t stream_download(struct job_stream *stream, uint8_t *host, const uint8_t *device,
                            size_t size)
{
    RETURN_IF_FAILED(fetch(stream, device, size, 0));
    for (size_t done = 0; done < size; done += HALF_BYTES) {
        const int half = (int)(done / HALF_BYTES % 2);
        RETURN_IF_FAILED(fetch(stream, device, size, done + HALF_BYTES));
        RETURN_IF_FAILED(cudaEventSynchronize(stream->half_copied[half]));
        memcpy(host + done, half_start(stream, half), MIN(size - done, HALF_BYTES));
    }
    return cudaSuccess;
}
