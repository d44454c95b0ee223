#include "engine/forecast.h"

#include <math.h>

#include "gpu/gpu.h"

/* Rough speeds of one core. */
#define MULTIPLY_ADDS_PER_SECOND 2e10
#define CPU_SEARCH_SLOWNESS 0.5 /* A multiply-add of a network, against a filter's. */
#define CODEC_BYTES_PER_SECOND 5e8
/* Each page is read and written by a process of its own. That is most of the cost of small ones. */
#define SECONDS_PER_PAGE 0.001

/* A stage that is nominally shorter than this is mostly fixed costs, and says nothing of speed. */
#define LEAST_TELLING_SECONDS 0.001
/* A pace is mostly that of the last so many seconds of real work. */
#define MEMORY_SECONDS 1.0

static size_t index_of(const struct codec *codec)
{
    size_t index = 0;
    while (codecs[index] != codec)
        index++;
    return index;
}

static enum primitive costliest_primitive(const struct plan *plan, enum backend backend)
{
    const struct pass *costliest = plan->passes;
    for (int i = 1; i < plan->pass_count; i++)
        if (pass_pixel_cost(&plan->passes[i], backend) > pass_pixel_cost(costliest, backend))
            costliest = &plan->passes[i];
    return costliest ? costliest->primitive : PRIMITIVE_REMAP;
}

static struct pace *encoding_pace(struct forecast *forecast, const struct writer *writer,
                                  bool on_gpu)
{
    const struct file_options *options = &writer->options;
    const bool thorough = options->lossless || options->compression == COMPRESSION_SMALL;
    return &forecast->encoding[on_gpu][index_of(options->codec)][thorough];
}

struct workload forecast_workload(struct forecast *forecast, const struct reader *reader,
                                  const struct plan *plan, double search_multiply_adds,
                                  const struct writer *writers, double device_speed)
{
    const bool on_gpu = device_speed > 0;
    const enum backend backend = on_gpu ? BACKEND_GPU : BACKEND_CPU;
    const double picture_bytes = (double)plan_picture_bytes(plan);
    double result_bytes = 0;
    const struct writer *largest = writers;
    bool mixed_results = false;
    int paged_results = 0;
    for (const struct writer *writer = writers; writer < writers + plan->result_count; writer++) {
        result_bytes += (double)shape_bytes(writer->shape);
        paged_results += writer->animated && writer->options.codec->remote;
        mixed_results |=
            encoding_pace(forecast, writer, on_gpu) != encoding_pace(forecast, writers, on_gpu);
        largest = shape_bytes(writer->shape) > shape_bytes(largest->shape) ? writer : largest;
    }
    const double decoded = source_frames_worth(&reader->info);
    const double frames = reader->info.frames > 1 ? decoded : 1;
    const double paging =
        reader->info.frames > 1 ? (double)reader->info.frames * SECONDS_PER_PAGE : 0;
    /* About half of decoding is reading the codes, which shrinking does not save. */
    const double image_bytes =
        (double)shape_bytes(reader->info.shape) / (reader->shrink > 1 ? 2 : 1);
    const double passes = plan_cost(plan, backend);
    const double searches =
        search_multiply_adds * (on_gpu ? GPU_SEARCH_SLOWNESS : CPU_SEARCH_SLOWNESS);
    return (struct workload){
        .nominal_seconds =
            {
                [STAGE_DECODE] = (decoded * image_bytes + picture_bytes) / CODEC_BYTES_PER_SECOND +
                                 reader->info.paged * paging,
                [STAGE_FILTER] = frames * (passes + searches) /
                                 (on_gpu ? device_speed : MULTIPLY_ADDS_PER_SECOND),
                [STAGE_ENCODE] =
                    frames * result_bytes / CODEC_BYTES_PER_SECOND + paged_results * paging,
            },
        .paces =
            {
                [STAGE_DECODE] = &forecast->decoding[on_gpu][index_of(reader->codec)],
                [STAGE_FILTER] =
                    searches > passes
                        ? &forecast->finding[on_gpu]
                        : &forecast->filtering[on_gpu][costliest_primitive(plan, backend)],
                [STAGE_ENCODE] = encoding_pace(forecast, largest, on_gpu),
            },
        .mixed = {[STAGE_DECODE] = plan->input_count > 1, [STAGE_ENCODE] = mixed_results},
    };
}

double forecast_filter_seconds(const struct plan *plan, double search_multiply_adds)
{
    return (plan_cost(plan, BACKEND_CPU) + search_multiply_adds * CPU_SEARCH_SLOWNESS) /
           MULTIPLY_ADDS_PER_SECOND;
}

/* Expects the lock. */
static double predicted_seconds(const struct workload *workload, int stage)
{
    const struct pace *pace = workload->paces[stage];
    const bool known = pace && pace->nominal_seconds > 0;
    return workload->nominal_seconds[stage] *
           (known ? pace->real_seconds / pace->nominal_seconds : 1);
}

void forecast_predict(struct forecast *forecast, const struct workload *workload,
                      double seconds[STAGE_COUNT])
{
    pthread_mutex_lock(&forecast->lock);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        seconds[stage] = predicted_seconds(workload, stage);
    pthread_mutex_unlock(&forecast->lock);
}

void forecast_learn(struct forecast *forecast, const struct workload *workload,
                    const double seconds[STAGE_COUNT], bool finished)
{
    pthread_mutex_lock(&forecast->lock);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        if (workload->mixed[stage] || workload->nominal_seconds[stage] < LEAST_TELLING_SECONDS ||
            (!finished && seconds[stage] < predicted_seconds(workload, stage)))
            continue;
        struct pace *pace = workload->paces[stage];
        const double kept = exp(-seconds[stage] / MEMORY_SECONDS);
        pace->real_seconds = kept * pace->real_seconds + seconds[stage];
        pace->nominal_seconds = kept * pace->nominal_seconds + workload->nominal_seconds[stage];
    }
    pthread_mutex_unlock(&forecast->lock);
}
