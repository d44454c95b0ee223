/* One job on the device, on the job's own thread: it copies and runs the codecs in its lane, and
 * hands the passes between them to the worker. */
#include <string.h>

#include "codec/byte_order.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/segments.h"
#include "codec/png/container.h"
#include "core/clock.h"
#include "gpu/jpeg/decoder.h"
#include "gpu/png/encoder.h"
#include "gpu/runtime/check.h"
#include "gpu/runtime/device.h"

#define LONG_JOB_SECONDS 0.002

enum encoder { ENCODER_HOST, ENCODER_PNG, ENCODER_JPEG };

/* Offsets in the job's device memory. The decoder, the passes and the encoder take turns with the
 * working area, where a codec keeps its coded bytes first and its scratch after them. */
struct layout {
    size_t buffers[PLAN_BUFFERS], tables, working, total;
    size_t decoder_scratch, encoder_scratch;
};

struct device_job {
    struct device *device;
    const struct gpu_job *job;
    struct gpu_result *result;
    enum encoder encoder;
    struct layout layout;
    struct lane *lane;
    double lap_start;
};

static enum encoder choose_encoder(const struct device *device, const struct gpu_job *job)
{
    if (job->output->codec == codec_named("png") && job->output->compression == COMPRESSION_FAST)
        return ENCODER_PNG;
    if (job->output->codec == codec_named("jpeg") &&
        jpeg_encoder_takes(device->jpeg_encoder, job->plan->result))
        return ENCODER_JPEG;
    return ENCODER_HOST;
}

static size_t after(size_t offset, size_t bytes)
{
    return offset + round_up(bytes, ARENA_ALIGNMENT);
}

static struct layout lay_out(const struct gpu_job *job, enum encoder encoder)
{
    const struct plan *plan = job->plan;
    struct layout layout = {0};
    for (int i = 0; i < PLAN_BUFFERS; i++) {
        layout.buffers[i] = layout.tables;
        layout.tables = after(layout.tables, plan->buffer_bytes[i]);
    }
    layout.working = after(layout.tables, plan->table_bytes);

    size_t decoder_end = 0, encoder_end = 0;
    if (job->jpeg) {
        layout.decoder_scratch = after(layout.working, job->jpeg->size);
        decoder_end = after(layout.decoder_scratch, gpu_jpeg_scratch_bytes(&job->jpeg->frame));
    }
    if (encoder == ENCODER_PNG) {
        layout.encoder_scratch = after(layout.working, gpu_png_bound(plan->result));
        encoder_end = after(layout.encoder_scratch, gpu_png_scratch_bytes(plan->result));
    } else if (encoder == ENCODER_JPEG) {
        encoder_end = after(layout.working, shape_bytes(plan->result));
    }
    const size_t passes_end = after(layout.working, worker_scratch_bytes(plan));
    layout.total = MAX(passes_end, MAX(decoder_end, encoder_end));
    return layout;
}

static uint8_t *at(const struct device_job *run, size_t offset)
{
    return run->lane->memory + offset;
}

static double lap(struct device_job *run)
{
    const double start = run->lap_start;
    run->lap_start = clock_now();
    return run->lap_start - start;
}

static cudaError_t decode_jpeg(const struct device_job *run)
{
    const struct jpeg_scan *scan = run->job->jpeg;
    uint8_t *block = at(run, run->layout.working);
    RETURN_IF_FAILED(lane_upload(run->lane, block, scan->block, scan->size));
    return gpu_jpeg_launch(&(struct gpu_jpeg){
        .scan = scan,
        .block = block,
        .scratch = at(run, run->layout.decoder_scratch),
        .target = image_at(at(run, run->layout.buffers[0]), scan->frame.shape),
        .doubtful = &run->lane->report->jpeg_is_doubtful,
        .stream = run->lane->stream,
    });
}

/* In one copy, since each has a fixed cost and a wide Gaussian has a dozen tables. */
static cudaError_t upload_tables(const struct device_job *run)
{
    const struct plan *plan = run->job->plan;
    uint8_t *packed = memory_alloc(plan->table_bytes);
    if (!packed)
        return cudaErrorMemoryAllocation;
    for (int i = 0; i < plan->table_count; i++)
        memcpy(packed + plan->tables[i].offset, plan->tables[i].data, plan->tables[i].bytes);
    const cudaError_t status =
        lane_upload(run->lane, at(run, run->layout.tables), packed, plan->table_bytes);
    memory_free(packed);
    return status;
}

/* Waits, so that the worker's stream never has to. */
static cudaError_t bring_source(const struct device_job *run)
{
    const struct gpu_job *job = run->job;
    *run->lane->report = (struct lane_report){0};
    RETURN_IF_FAILED(upload_tables(run));
    RETURN_IF_FAILED(job->jpeg ? decode_jpeg(run)
                               : lane_upload(run->lane, at(run, run->layout.buffers[0]),
                                             job->pixels->pixels, shape_bytes(job->plan->source)));
    return cudaStreamSynchronize(run->lane->stream);
}

static cudaError_t run_passes(const struct device_job *run)
{
    struct device_plan plan = {
        .plan = run->job->plan,
        .tables = at(run, run->layout.tables),
        .scratch = at(run, run->layout.working),
    };
    for (int i = 0; i < PLAN_BUFFERS; i++)
        plan.buffers[i] = at(run, run->layout.buffers[i]);
    return worker_run(&run->device->worker, &plan, run->lane->filtered, run->job->work);
}

static cudaError_t allocate_file(const struct device_job *run, size_t size)
{
    run->result->file = (struct buffer){memory_alloc(size), size};
    return run->result->file.data ? cudaSuccess : cudaErrorMemoryAllocation;
}

static cudaError_t fetch_png(const struct device_job *run, struct image image)
{
    struct lane *lane = run->lane;
    uint8_t *chunks = at(run, run->layout.working);
    RETURN_IF_FAILED(gpu_png_launch(chunks, &lane->report->file_size, image,
                                    at(run, run->layout.encoder_scratch), lane->stream));
    RETURN_IF_FAILED(cudaStreamSynchronize(lane->stream));

    const size_t size = lane->report->file_size;
    struct buffer *file = &run->result->file;
    RETURN_IF_FAILED(allocate_file(run, png_head_bound(run->job->colour) + size + PNG_TAIL_BYTES));
    const size_t head = png_write_head(file->data, image.shape, run->job->colour);
    if (head == 0)
        return cudaErrorMemoryAllocation;
    png_write_tail(file->data + head + size);
    file->size = head + size + PNG_TAIL_BYTES;
    return lane_download(lane, file->data + head, chunks, size);
}

/* The profile goes after SOI, and after the JFIF segment if there is one. */
static cudaError_t fetch_jpeg(const struct device_job *run, struct shape shape, size_t size)
{
    const struct bytes profile = colour_profile_for(run->job->colour, shape);
    const size_t gap = jpeg_icc_segments_size(profile);
    RETURN_IF_FAILED(allocate_file(run, gap + size));
    uint8_t *file = run->result->file.data, *coded = file + gap;
    RETURN_IF_FAILED(lane_download(run->lane, coded, at(run, run->layout.working), size));
    const size_t opening = coded[3] == MARKER_APP0 ? 4 + (size_t)load_be16(coded + 4) : 2;
    memmove(file, coded, opening);
    jpeg_write_icc_segments(file + opening, profile);
    return cudaSuccess;
}

static cudaError_t fetch_result(const struct device_job *run)
{
    const struct plan *plan = run->job->plan;
    const size_t bytes = shape_bytes(plan->result);
    const struct image image =
        image_at(at(run, run->layout.buffers[plan->result_buffer]), plan->result);
    if (run->encoder == ENCODER_PNG)
        return fetch_png(run, image);
    size_t size = 0;
    if (run->encoder == ENCODER_JPEG &&
        jpeg_encoder_run(run->device->jpeg_encoder, at(run, run->layout.working), bytes, &size,
                         image, run->job->output->quality, run->lane->stream))
        return fetch_jpeg(run, image.shape, size);

    run->result->pixels = image_at(memory_alloc(bytes), plan->result);
    if (!run->result->pixels.pixels)
        return cudaErrorMemoryAllocation;
    return lane_download(run->lane, run->result->pixels.pixels, image.pixels, bytes);
}

static cudaError_t run_stages(struct device_job *run, enum gpu_outcome *outcome)
{
    RETURN_IF_FAILED(cudaSetDevice(run->device->number));
    RETURN_IF_FAILED(bring_source(run));
    run->result->decode_seconds = lap(run);
    *outcome = GPU_DOUBTFUL_JPEG;
    if (run->lane->report->jpeg_is_doubtful)
        return cudaSuccess;

    RETURN_IF_FAILED(run_passes(run));
    run->result->filter_seconds = lap(run);
    *outcome = GPU_STOPPED;
    if (!work_continue(run->job->work))
        return cudaSuccess;

    RETURN_IF_FAILED(fetch_result(run));
    run->result->encode_seconds = lap(run);
    *outcome = GPU_DONE;
    return cudaSuccess;
}

/* A sticky fault fails every later call; any other error leaves the device as it was. */
static enum gpu_outcome clean_up_after(const struct device_job *run, cudaError_t status,
                                       struct error *error)
{
    memory_free(run->result->file.data);
    run->result->file = (struct buffer){0};
    image_free(&run->result->pixels);
    fail(error, ERROR_GPU_UNAVAILABLE, "%s", cudaGetErrorString(status));
    return cudaDeviceSynchronize() == cudaSuccess ? GPU_FAILED : GPU_LOST;
}

enum gpu_outcome device_run_job(struct gpu *gpu, const struct gpu_job *job,
                                struct gpu_result *result, struct error *error)
{
    struct device *device = (struct device *)gpu;
    struct device_job run = {
        .device = device, .job = job, .result = result, .lap_start = clock_now()};
    run.encoder = choose_encoder(device, job);
    run.layout = lay_out(job, run.encoder);
    const size_t limit = lane_pool_job_limit(&device->pool);
    if (run.layout.total > limit) {
        fail(error, ERROR_GPU_UNAVAILABLE,
             "it needs %zu MiB of device memory, and a job may have %zu",
             div_up(run.layout.total, MIB), limit / MIB);
        return GPU_TOO_LARGE;
    }

    const bool long_job = worker_estimate_seconds(&device->worker, job->plan) > LONG_JOB_SECONDS ||
                          run.layout.total > limit / 8;
    run.lane = lane_pool_take(&device->pool, run.layout.total, long_job, job->work);
    result->queue_seconds = lap(&run);
    if (!run.lane)
        return GPU_STOPPED;
    enum gpu_outcome outcome = GPU_FAILED;
    const cudaError_t status = run_stages(&run, &outcome);
    if (status != cudaSuccess)
        outcome = clean_up_after(&run, status, error);
    lane_pool_give_back(&device->pool, run.lane);
    return outcome;
}
