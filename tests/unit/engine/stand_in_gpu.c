#include "tests/unit/engine/stand_in_gpu.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/find/search.h"

struct gpu_file {
    struct reader reader;
};

struct gpu_hold {
    const struct gpu_job *job;
    struct cpu_buffers buffers;
};

static enum gpu_outcome (*ask)(bool is_decoding);
static _Atomic int loans;

static enum gpu_outcome verdict_for(const struct gpu_job *job)
{
    return work_continue(job->work) ? ask(job->files[0] != NULL) : GPU_STOPPED;
}

static size_t unpack_bytes(const struct reader *reader)
{
    return reader->codec == codec_named("jpeg") ? reader->file.size : 0;
}

static struct gpu_file *unpack(const struct reader *reader, struct work *work)
{
    struct gpu_file *file = work_continue(work) ? memory_alloc(sizeof *file) : NULL;
    if (file) {
        file->reader = *reader;
        loans++;
    }
    return file;
}

static void discard(struct gpu_file *file)
{
    loans -= file != NULL;
    memory_free(file);
}

static enum gpu_outcome take_hold(struct gpu *gpu, const struct gpu_job *job,
                                  struct gpu_hold **hold)
{
    (void)gpu;
    const enum gpu_outcome outcome = verdict_for(job);
    if (outcome == GPU_DONE) {
        *hold = calloc(1, sizeof **hold);
        (*hold)->job = job;
        loans++;
    }
    return outcome;
}

static enum gpu_outcome load(struct gpu_hold *hold, int input, const struct image *pixels)
{
    const struct gpu_job *job = hold->job;
    struct image target;
    if (!cpu_input(&hold->buffers, job->plan, input, &target, job->error))
        return GPU_FAILED;
    if (!job->files[input]) {
        memcpy(target.pixels, pixels->pixels, shape_bytes(target.shape));
        return verdict_for(job);
    }
    struct reader reader = job->files[input]->reader;
    return reader.codec->read(&reader, &target, NULL, job->error) ? verdict_for(job)
                                                                  : GPU_DOUBTFUL_FILE;
}

static bool add_network(struct gpu *gpu, const struct network *network, struct error *error)
{
    (void)gpu, (void)network, (void)error;
    return true;
}

static enum gpu_outcome search(struct gpu_hold *hold, const struct search *search, int buffer,
                               struct findings *findings)
{
    const struct image picture = image_at(hold->buffers.blocks[buffer], search->shape);
    return cpu_search(search, &picture, findings, simd_best(), NULL, hold->job->error)
               ? verdict_for(hold->job)
               : GPU_FAILED;
}

static enum gpu_outcome replan(struct gpu_hold *hold)
{
    return verdict_for(hold->job);
}

static enum gpu_outcome run(struct gpu_hold *hold, const struct plan *part, double *busy_seconds)
{
    const struct gpu_job *job = hold->job;
    *busy_seconds = 0;
    return cpu_run_part(part, &hold->buffers, simd_best(), NULL, job->error) ? verdict_for(job)
                                                                             : GPU_FAILED;
}

static enum gpu_outcome fetch(struct gpu_hold *hold, int result, struct image *pixels)
{
    const struct gpu_job *job = hold->job;
    struct writer *writer = &job->writers[result];
    const struct image picture = cpu_result(&hold->buffers, job->plan, result);
    const enum gpu_outcome outcome = verdict_for(job);
    *pixels = (struct image){0};
    if (outcome != GPU_DONE)
        return outcome;
    if (writer->options.codec == codec_named("png") && !writer->animated)
        return writer_write(writer, &picture, NULL, job->error) ? GPU_DONE : GPU_FAILED;
    if (writer->options.keeps_blocks) {
        writer->marks = cpu_marks(&hold->buffers, job->plan, result);
        return writer_write(writer, &picture, NULL, job->error) ? GPU_DONE : GPU_FAILED;
    }
    if (!image_alloc(pixels, picture.shape, job->error))
        return GPU_FAILED;
    memcpy(pixels->pixels, picture.pixels, shape_bytes(picture.shape));
    return GPU_DONE;
}

static bool encodes_patches(const struct gpu_hold *hold, int result)
{
    const struct writer *writer = &hold->job->writers[result];
    return writer->animated && writer->options.codec != codec_named("gif");
}

static enum gpu_outcome fetch_patch(struct gpu_hold *hold, int result, struct rect place,
                                    struct writer *still)
{
    const struct gpu_job *job = hold->job;
    const enum gpu_outcome outcome = verdict_for(job);
    if (outcome != GPU_DONE)
        return outcome;
    const struct image picture = cpu_result(&hold->buffers, job->plan, result);
    struct image part;
    if (!image_alloc(&part, still->shape, job->error))
        return GPU_FAILED;
    const int left = place.x * shape_pixel_bytes(part.shape);
    for (int y = 0; y < place.height; y++)
        memcpy(image_row(&part, y), image_row(&picture, place.y + y) + left,
               shape_row_bytes(part.shape));
    const bool written = writer_write(still, &part, NULL, job->error);
    image_free(&part);
    return written ? GPU_DONE : GPU_FAILED;
}

static void release(struct gpu_hold *hold)
{
    cpu_buffers_free(&hold->buffers);
    free(hold);
    loans--;
}

static void close_gpu(struct gpu *gpu)
{
    (void)gpu;
}

struct gpu *stand_in_gpu(enum gpu_outcome (*verdict)(bool is_decoding))
{
    static struct gpu gpu = {
        .name = "a stand-in",
        .multiply_adds_per_second = 1e12,
        .unpack_bytes = unpack_bytes,
        .unpack = unpack,
        .discard = discard,
        .hold = take_hold,
        .load = load,
        .add_network = add_network,
        .search_bytes = cpu_search_bytes,
        .search = search,
        .replan = replan,
        .run = run,
        .fetch = fetch,
        .encodes_patches = encodes_patches,
        .fetch_patch = fetch_patch,
        .release = release,
        .close = close_gpu,
    };
    ask = verdict;
    return &gpu;
}

int stand_in_gpu_loans(void)
{
    return loans;
}
