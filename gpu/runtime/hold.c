#include "gpu/runtime/hold.h"

#include <string.h>

#include "core/clock.h"
#include "gpu/find/search.h"
#include "gpu/runtime/check.h"
#include "gpu/runtime/codec.h"

#define LONG_JOB_SECONDS 0.002
#define BRIEF_JOB_SECONDS 0.0002
#define BRIEF_JOB_BYTES (3 * MIB) /* Of input pixels. */
/* What MAX_FACES add to a plan: their regions, and a picture of their means. */
#define FOUND_TABLE_BYTES (2 * MIB)
#define FOUND_BUFFER_BYTES (MIB / 2)

/* NULL if only the host can encode this result. */
static const struct device_encoder *encoder_for(const struct writer *writer)
{
    for (const struct device_encoder *const *encoder = device_encoders; *encoder; encoder++)
        if (strcmp((*encoder)->format, writer->options.codec->name) == 0)
            return (!writer->animated || (*encoder)->encodes_patches) &&
                           (*encoder)->working_bytes(writer)
                       ? *encoder
                       : NULL;
    return NULL;
}

static size_t kept_bytes(const struct gpu_job *job)
{
    return job->files[0] ? job->files[0]->kept_bytes : 0;
}

/* Decoders, searches, passes and encoders never overlap, so they share one working area. What the
 * image's decoder keeps comes just before it. */
static size_t working_bytes(const struct gpu_job *job, bool encodes)
{
    size_t most = device_plan_scratch_bytes(job->plan);
    most = MAX(most, job->search_bytes);
    for (int i = 0; i < job->plan->input_count; i++)
        if (job->files[i])
            most = MAX(most, job->files[i]->working_bytes - job->files[i]->kept_bytes);
    for (int i = 0; encodes && i < job->plan->result_count; i++) {
        const struct device_encoder *encoder = encoder_for(&job->writers[i]);
        const size_t bytes = encoder ? encoder->working_bytes(&job->writers[i]) : 0;
        most = MAX(most, bytes);
    }
    return most;
}

static struct hold_room room_needed(const struct gpu_job *job, bool encodes)
{
    struct hold_room room = {.tables = arena_size(job->plan->table_bytes),
                             .kept = kept_bytes(job),
                             .working = arena_size(working_bytes(job, encodes))};
    for (int i = 0; i < job->plan->buffer_count; i++)
        room.buffers[i] = arena_size(job->plan->buffer_bytes[i]);
    return room;
}

/* A job that searches gets enough more for a plan with the most faces. */
static struct hold_room room_to_take(const struct gpu_job *job, bool encodes)
{
    struct hold_room room = room_needed(job, encodes);
    if (job->search_bytes == 0)
        return room;
    room.tables += FOUND_TABLE_BYTES;
    for (int i = 0; i < job->plan->buffer_count; i++)
        room.buffers[i] = MAX(room.buffers[i], FOUND_BUFFER_BYTES);
    return room;
}

static size_t room_bytes(struct hold_room room)
{
    size_t bytes = room.tables + room.kept + room.working;
    for (int i = 0; i < PLAN_MAX_BUFFERS; i++)
        bytes += room.buffers[i];
    return bytes;
}

static bool room_holds(const struct hold_room *room, struct hold_room needed)
{
    bool holds = needed.tables <= room->tables && needed.working <= room->working;
    for (int i = 0; i < PLAN_MAX_BUFFERS; i++)
        holds &= needed.buffers[i] <= room->buffers[i];
    return holds;
}

static void lay_out(struct device_plan *on_device, uint8_t *memory, const struct hold_room *room)
{
    for (int i = 0; i < PLAN_MAX_BUFFERS; i++) {
        on_device->buffers[i] = memory;
        memory += room->buffers[i];
    }
    on_device->tables = memory;
    on_device->scratch = memory + room->tables + room->kept;
}

static bool is_brief(const struct plan *plan, double seconds)
{
    size_t bytes = 0;
    for (int i = 0; i < plan->input_count; i++)
        bytes += shape_bytes(plan->inputs[i].shape);
    for (int i = 0; i < plan->pass_count; i++)
        seconds += plan->passes[i].window_count * LAUNCH_SECONDS;
    return bytes <= BRIEF_JOB_BYTES && seconds <= BRIEF_JOB_SECONDS &&
           !device_plan_claims_slots(plan);
}

static double expected_seconds(const struct gpu *gpu, const struct plan *plan)
{
    return plan_cost(plan, BACKEND_GPU) / gpu->multiply_adds_per_second;
}

static double encoding_seconds(const struct gpu_job *job)
{
    double seconds = 0;
    for (int i = 0; i < job->plan->result_count; i++) {
        const struct device_encoder *encoder = encoder_for(&job->writers[i]);
        seconds += encoder && encoder->seconds ? encoder->seconds(&job->writers[i]) : 0;
    }
    return seconds;
}

/* After an error, waits until the device has left the job's memory alone. If that fails too, the
 * fault is sticky; any other error leaves the device as it was. */
static enum gpu_outcome outcome_of(const struct gpu_hold *hold, cudaError_t status)
{
    if (status == cudaSuccess)
        return GPU_DONE;
    fail(hold->job->error, ERROR_GPU_UNAVAILABLE, "%s", cudaGetErrorString(status));
    return cudaDeviceSynchronize() == cudaSuccess ? GPU_FAILED : GPU_LOST;
}

/* A job is busy from giving the device work until it has seen that work end. Having a hold is not
 * enough: an animation keeps one while the host decodes and encodes its frames. */
static void set_busy(struct gpu_hold *hold, bool busy)
{
    if (busy && !hold->busy)
        busy_clock_enter(&hold->device->busy_clock);
    else if (!busy && hold->busy)
        busy_clock_leave(&hold->device->busy_clock);
    hold->busy = busy;
}

static cudaError_t upload_tables(struct gpu_hold *hold)
{
    RETURN_IF_FAILED(cudaSetDevice(hold->device->number));
    return stream_upload_tables(&hold->stream, hold->on_device.tables, hold->job->plan);
}

enum gpu_outcome hold_take(struct gpu *gpu, const struct gpu_job *job, struct gpu_hold **taken)
{
    struct device *device = (struct device *)gpu;
    const size_t limit = pool_job_limit(&device->pool);
    const bool encodes = room_bytes(room_to_take(job, true)) <= limit;
    const struct hold_room room = room_to_take(job, encodes);
    const size_t bytes = room_bytes(room);
    if (bytes > limit) {
        fail(job->error, ERROR_GPU_UNAVAILABLE,
             "it needs %zu MiB of device memory, and a job may have %zu", div_up(bytes, MIB),
             limit / MIB);
        return GPU_TOO_LARGE;
    }
    const double pass_seconds = expected_seconds(gpu, job->plan);
    const double seconds = pass_seconds + GPU_SEARCH_SLOWNESS * job->search_multiply_adds /
                                              gpu->multiply_adds_per_second;
    const enum pool_kind kind =
        seconds > LONG_JOB_SECONDS || bytes > limit / 8 ? POOL_LONG : POOL_SHORT;
    const struct pool_request request = {
        .bytes = bytes,
        .kind = job->writers[0].animated ? POOL_ANIMATION : kind,
        .rank = rank_of(clock_now(), seconds + encoding_seconds(job)),
    };
    const int place = pool_take(&device->pool, request, job->work);
    if (place == POOL_STOPPED)
        return GPU_STOPPED;

    struct gpu_hold *hold = &device->holds[place];
    hold->job = job;
    hold->brief = is_brief(job->plan, pass_seconds);
    hold->encodes = encodes;
    hold->unfinished = true;
    stream_start_job(&hold->stream);
    hold->room = room;
    lay_out(&hold->on_device, pool_memory(&device->pool, place), &room);
    const enum gpu_outcome outcome = outcome_of(hold, upload_tables(hold));
    if (outcome == GPU_DONE)
        *taken = hold;
    else
        hold_release(hold);
    return outcome;
}

/* The outcome of a step that has waited for the stream, and so knows what the decoders found. */
static enum gpu_outcome outcome_after_wait(struct gpu_hold *hold, cudaError_t status)
{
    const enum gpu_outcome outcome = outcome_of(hold, status);
    hold->unfinished = false;
    set_busy(hold, false);
    return outcome == GPU_DONE && hold->stream.report->doubtful ? GPU_DOUBTFUL_FILE : outcome;
}

/* Unless the job is brief, this waits, so that the worker's stream never has to. */
static enum gpu_outcome outcome_of_upload(struct gpu_hold *hold, cudaError_t status)
{
    if (status != cudaSuccess || hold->brief)
        return outcome_of(hold, status);
    return outcome_after_wait(hold, cudaStreamSynchronize(hold->stream.id));
}

enum gpu_outcome hold_load(struct gpu_hold *hold, int input, const struct image *pixels)
{
    const struct gpu_file *file = hold->job->files[input];
    struct job_stream *stream = &hold->stream;
    const struct image target =
        image_at(hold->on_device.buffers[input], hold->job->plan->inputs[input].shape);
    hold->unfinished = true;
    set_busy(hold, true);
    const cudaError_t status =
        file ? file->decoder->decode(file, target, stream,
                                     hold->on_device.scratch - file->kept_bytes)
             : stream_upload(stream, target.pixels, pixels->pixels, shape_bytes(target.shape));
    return outcome_of_upload(hold, status);
}

enum gpu_outcome hold_search(struct gpu_hold *hold, const struct search *search, int buffer,
                             struct findings *findings)
{
    const struct search_task task = {
        .search = search,
        .weights = hold->device->weights[search->network->target],
        .picture = image_at(hold->on_device.buffers[buffer], search->shape),
        .stream = &hold->stream,
        .working = hold->on_device.scratch,
        .work = hold->job->work,
    };
    set_busy(hold, true);
    const enum gpu_outcome outcome = outcome_after_wait(hold, device_search(&task, findings));
    return outcome == GPU_DONE && !work_continue(task.work) ? GPU_STOPPED : outcome;
}

enum gpu_outcome hold_replan(struct gpu_hold *hold)
{
    const struct plan *plan = hold->job->plan;
    if (!room_holds(&hold->room, room_needed(hold->job, hold->encodes)))
        return GPU_TOO_LARGE;
    hold->brief = is_brief(plan, expected_seconds(&hold->device->gpu, plan));
    hold->unfinished = true;
    stream_start_job(&hold->stream);
    return outcome_of_upload(hold, upload_tables(hold));
}

static cudaError_t launch_own_passes(struct gpu_hold *hold)
{
    const struct plan *plan = hold->on_device.plan;
    hold->unfinished = true;
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        for (int k = 0; k < pass->window_count; k++)
            RETURN_IF_FAILED(device_plan_launch(&hold->on_device, pass, pass->windows[k],
                                                hold->stream.id, false));
    }
    return cudaSuccess;
}

enum gpu_outcome hold_run(struct gpu_hold *hold, const struct plan *part, double *busy_seconds)
{
    struct device *device = hold->device;
    struct work *work = hold->job->work;
    hold->on_device.plan = part;
    *busy_seconds = expected_seconds(&device->gpu, part);
    set_busy(hold, true);
    const cudaError_t status = hold->brief ? launch_own_passes(hold)
                                           : worker_run(&device->worker, &hold->on_device,
                                                        hold->stream.filtered, work, busy_seconds);
    const enum gpu_outcome outcome = outcome_of(hold, status);
    set_busy(hold, hold->brief); /* Only the worker's passes have been waited for. */
    return outcome == GPU_DONE && !work_continue(work) ? GPU_STOPPED : outcome;
}

static struct image result_picture(const struct gpu_hold *hold, int result)
{
    const struct plan_result *where = &hold->job->plan->results[result];
    return image_at(hold->on_device.buffers[where->buffer], where->shape);
}

/* It has no pixels if the result has no marks. */
static struct image result_marks(const struct gpu_hold *hold, int result)
{
    const struct plan_result *where = &hold->job->plan->results[result];
    return image_at(where->has_marks ? hold->on_device.buffers[where->marks] : NULL,
                    marks_shape(where->shape));
}

/* Leaves the writer's file empty if the host has to encode it. */
static cudaError_t encode(struct gpu_hold *hold, int result, struct rect place,
                          struct writer *writer)
{
    const struct device_encoder *encoder = encoder_for(writer);
    const size_t kept = kept_bytes(hold->job);
    const struct encoder_task task = {
        .writer = writer,
        .picture = result_picture(hold, result),
        .place = place,
        .marks = result_marks(hold, result),
        .kept = kept ? hold->on_device.scratch - kept : NULL,
        .stream = &hold->stream,
        .working = hold->on_device.scratch,
        .work = hold->job->work,
    };
    return encoder && hold->encodes ? encoder->encode(&task) : cudaSuccess;
}

static cudaError_t download(struct gpu_hold *hold, int result, struct image *pixels)
{
    const struct image picture = result_picture(hold, result), marks = result_marks(hold, result);
    const size_t bytes = shape_bytes(picture.shape);
    const size_t marks_bytes = marks.pixels ? shape_bytes(marks.shape) : 0;
    *pixels = image_at(memory_alloc(bytes + marks_bytes), picture.shape);
    if (!pixels->pixels)
        return cudaErrorMemoryAllocation;
    RETURN_IF_FAILED(stream_download(&hold->stream, pixels->pixels, picture.pixels, bytes));
    if (!marks.pixels)
        return cudaSuccess;
    hold->job->writers[result].marks = image_at(pixels->pixels + bytes, marks.shape);
    return stream_download(&hold->stream, pixels->pixels + bytes, marks.pixels, marks_bytes);
}

static cudaError_t fetch(struct gpu_hold *hold, int result, struct image *pixels)
{
    const struct image picture = result_picture(hold, result);
    struct writer *writer = &hold->job->writers[result];
    if (!writer->animated)
        RETURN_IF_FAILED(encode(hold, result, shape_rect(picture.shape), writer));
    if (writer->file.data)
        return cudaSuccess;
    if (!work_continue(hold->job->work))
        return cudaStreamSynchronize(hold->stream.id);
    if (writer->options.keeps_blocks && hold->job->files[0]) {
        /* The host has the source's blocks only if it decodes the file itself. */
        RETURN_IF_FAILED(cudaStreamSynchronize(hold->stream.id));
        hold->stream.report->doubtful = 1;
        return cudaSuccess;
    }
    return download(hold, result, pixels);
}

/* Only GPU_DONE leaves a file. */
static enum gpu_outcome outcome_of_fetch(struct gpu_hold *hold, cudaError_t status,
                                         struct writer *writer)
{
    const enum gpu_outcome outcome = outcome_after_wait(hold, status);
    if (outcome != GPU_DONE)
        writer_discard(writer);
    return outcome;
}

enum gpu_outcome hold_fetch(struct gpu_hold *hold, int result, struct image *pixels)
{
    struct writer *writer = &hold->job->writers[result];
    *pixels = (struct image){0};
    set_busy(hold, true);
    const enum gpu_outcome outcome = outcome_of_fetch(hold, fetch(hold, result, pixels), writer);
    if (outcome != GPU_DONE)
        image_free(pixels);
    return outcome == GPU_DONE && !writer->file.data && !pixels->pixels ? GPU_STOPPED : outcome;
}

bool hold_encodes_patches(const struct gpu_hold *hold, int result)
{
    const struct writer *writer = &hold->job->writers[result];
    return hold->encodes && writer->animated && encoder_for(writer);
}

enum gpu_outcome hold_fetch_patch(struct gpu_hold *hold, int result, struct rect place,
                                  struct writer *still)
{
    set_busy(hold, true);
    return outcome_of_fetch(hold, encode(hold, result, place, still), still);
}

void hold_release(struct gpu_hold *hold)
{
    /* An error here is sticky, so the next job meets it. */
    if (hold->unfinished)
        cudaStreamSynchronize(hold->stream.id);
    set_busy(hold, false);
    pool_give_back(&hold->device->pool, (int)(hold - hold->device->holds));
}
