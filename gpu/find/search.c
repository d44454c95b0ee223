/* Runs the network on a batch of patches at a time, with one launch for each layer. A batch takes a
 * few milliseconds, and the search can stop between two. A search of any picture needs at most
 * 200 MiB. */
#include "gpu/find/search.h"

#include "gpu/find/batch.h"
#include "gpu/runtime/arena.h"
#include "gpu/runtime/check.h"

/* The largest patch, and the levels below it if each is half the last. */
#define BATCH_MAX_PIXELS ((size_t)PATCH_MAX_SIDE * PATCH_MAX_SIDE * 3 / 2)
/* So many are fetched with their count, which saves most pictures a second wait. */
#define USUAL_CANDIDATES 1024

_Static_assert(sizeof(struct candidates) <= STREAM_PINNED_BYTES &&
                   sizeof(float) * MATTE_SIDE * MATTE_SIDE <= STREAM_PINNED_BYTES,
               "results come back through the stream's pinned memory");

/* Takes as many patches as fit, from number `first` on, and returns their pixels. */
static size_t fill_batch(struct patch_batch *batch, struct patch *patches,
                         const struct search *search, int first)
{
    size_t pixels = 0;
    *batch = (struct patch_batch){0};
    while (batch->count < MIN(BATCH_MAX_PATCHES, search->patch_count - first)) {
        const struct patch patch = search_patch(search, first + batch->count);
        if (pixels + patch_pixels(&patch) > BATCH_MAX_PIXELS)
            break;
        patches[batch->count] = patch;
        batch->places[batch->count++] =
            (struct input_place){patch.width, patch.height, (int)pixels};
        pixels += patch_pixels(&patch);
    }
    return pixels;
}

/* The working memory has the candidates, and then one batch's workspace. */
size_t device_search_bytes(const struct search *search)
{
    struct patch_batch batch;
    struct patch patches[BATCH_MAX_PATCHES];
    size_t most = 0;
    for (int first = 0; first < search->patch_count; first += batch.count) {
        const size_t pixels = fill_batch(&batch, patches, search, first);
        most = MAX(most, pixels);
    }
    return arena_size(sizeof(struct candidates)) + workspace_bytes(search->network, most);
}

/* Enqueues the network on the batch that starts with patch number `first`. */
static cudaError_t run_batch(const struct search_task *task, struct patch_batch *batch,
                             struct patch *patches, int first)
{
    const struct network *network = task->search->network;
    const size_t pixels = fill_batch(batch, patches, task->search, first);
    batch->workspace =
        workspace_at(task->working + arena_size(sizeof(struct candidates)), network, pixels);
    RETURN_IF_FAILED(launch_patches(task->search, batch, patches, task->picture, task->stream->id));
    for (int i = 0; i < network->layer_count; i++)
        RETURN_IF_FAILED(launch_layer(&network->layers[i], task->weights, batch, task->stream->id));
    return cudaSuccess;
}

/* Into the stream's pinned memory, and waits for it. */
static cudaError_t fetch(struct job_stream *stream, const void *from, size_t bytes)
{
    RETURN_IF_FAILED(
        cudaMemcpyAsync(stream->pinned, from, bytes, cudaMemcpyDeviceToHost, stream->id));
    return cudaStreamSynchronize(stream->id);
}

static size_t bytes_up_to(size_t candidate)
{
    return offsetof(struct candidates, faces) + candidate * sizeof(struct face);
}

static cudaError_t find_faces(const struct search_task *task, struct findings *findings)
{
    const struct search *search = task->search;
    struct job_stream *stream = task->stream;
    struct candidates *on_device = (struct candidates *)task->working;
    const struct candidates *fetched = (const struct candidates *)stream->pinned;
    struct patch_batch batch;
    struct patch patches[BATCH_MAX_PATCHES];
    int first = 0;
    RETURN_IF_FAILED(cudaMemsetAsync(on_device, 0, bytes_up_to(USUAL_CANDIDATES), stream->id));
    do {
        RETURN_IF_FAILED(run_batch(task, &batch, patches, first));
        RETURN_IF_FAILED(launch_candidates(on_device, search, &batch, patches, stream->id));
        RETURN_IF_FAILED(fetch(stream, on_device, bytes_up_to(USUAL_CANDIDATES)));
        first += batch.count;
    } while (first < search->patch_count && fetched->count <= MAX_CANDIDATES &&
             work_continue(task->work));

    findings->face_count = fetched->count;
    const size_t stored = MIN(findings->face_count, MAX_CANDIDATES);
    if (stored > USUAL_CANDIDATES)
        RETURN_IF_FAILED(fetch(stream, on_device, bytes_up_to(stored)));
    memcpy(findings->faces, fetched->faces, stored * sizeof(struct face));
    return cudaSuccess;
}

static cudaError_t find_person(const struct search_task *task, struct findings *findings)
{
    struct patch_batch batch;
    struct patch patches[BATCH_MAX_PATCHES];
    RETURN_IF_FAILED(run_batch(task, &batch, patches, 0));
    const struct tensor_view output =
        view_of(task->search->network->output, batch.workspace, batch.places[0]);
    RETURN_IF_FAILED(fetch(task->stream, output.values, sizeof(float) * MATTE_SIDE * MATTE_SIDE));
    findings_set_matte(findings, (const float *)task->stream->pinned);
    return cudaSuccess;
}

cudaError_t device_search(const struct search_task *task, struct findings *findings)
{
    return task->search->network->target == FIND_FACES ? find_faces(task, findings)
                                                       : find_person(task, findings);
}
