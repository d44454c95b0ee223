#include "engine/size_limit.h"

#include <math.h>
#include <string.h>

enum { CURVE_POINTS = 11 };

/* How a photograph's file grows with quality, in percent of its size at 20. These are medians of
 * eight pictures. Other pictures' sizes are close to a power of them, which two tries reveal. */
static const int curve_qualities[CURVE_POINTS] = {20, 30, 40, 50, 60, 75, 85, 90, 91, 95, 100};
static const struct curve {
    const char *format;
    bool may_be_lossless;
    int sizes[CURVE_POINTS];
} curves[] = {
    {"jpeg", false, {100, 126, 147, 168, 191, 247, 327, 407, 527, 740, 1749}},
    {"webp", true, {100, 122, 144, 163, 183, 216, 310, 382, 403, 509, 992}},
    {"avif", true, {100, 152, 234, 342, 508, 745, 1090, 1336, 1573, 2122, 3947}},
};

/* NULL if quality makes no difference to this file. */
static const struct curve *curve_of(const struct size_limit *limit, const struct writer *writer)
{
    const struct file_options *options = &writer->options;
    if (options->keeps_blocks)
        return NULL;
    const char *format = limit->has_jpeg_pages ? "jpeg" : options->codec->name;
    for (const struct curve *curve = curves; curve < curves + COUNT_OF(curves); curve++)
        if (strcmp(curve->format, format) == 0)
            return curve->may_be_lossless && options->lossless ? NULL : curve;
    return NULL;
}

static double usual_log_size(const struct curve *curve, int quality)
{
    int i = 1;
    while (curve_qualities[i] < quality)
        i++;
    const double along =
        (double)(quality - curve_qualities[i - 1]) / (curve_qualities[i] - curve_qualities[i - 1]);
    return (1 - along) * log(curve->sizes[i - 1]) + along * log(curve->sizes[i]);
}

/* Goes through the try that was least over the limit, and its nearest neighbour if it has one. */
static double expected_bytes(const struct size_limit *limit, const struct curve *curve, int quality)
{
    const struct size_trial a = limit->over;
    const struct size_trial b = limit->fitting.quality ? limit->fitting : limit->over_more;
    const double from = usual_log_size(curve, a.quality);
    const double power = b.quality ? log((double)b.bytes / (double)a.bytes) /
                                         (usual_log_size(curve, b.quality) - from)
                                   : 1;
    return (double)a.bytes * exp(power * (usual_log_size(curve, quality) - from));
}

/* 0 if another try is not worth its time. */
static int choose_quality(const struct size_limit *limit, const struct curve *curve)
{
    /* While nothing has fitted, each try aims lower. The last takes the least quality, so that no
     * file is refused that could have fitted. */
    static const double aims[SIZE_LIMIT_MOST_TRIES] = {[1] = 0.99, 0.98, 0.93, 0};
    const double close_enough = 0.97, max_bytes = (double)limit->max_bytes;
    if (!curve || limit->tries == SIZE_LIMIT_MOST_TRIES ||
        limit->over.quality <= SIZE_LIMIT_LEAST_QUALITY ||
        (double)limit->fitting.bytes >= close_enough * max_bytes)
        return 0;
    const double aim = max_bytes * (limit->fitting.quality ? 1 : aims[limit->tries]);
    const int least = MAX(limit->fitting.quality + 1, SIZE_LIMIT_LEAST_QUALITY);
    int quality = limit->over.quality - 1;
    while (quality > least && expected_bytes(limit, curve, quality) > aim)
        quality--;
    return quality >= least ? quality : 0;
}

static void record(struct size_limit *limit, struct writer *writer)
{
    const struct size_trial trial = {writer->options.quality, writer->file.size};
    limit->tries++;
    if (trial.bytes > limit->max_bytes) {
        limit->over_more = limit->over;
        limit->over = trial;
        return;
    }
    memory_free(limit->file.data);
    limit->file = (struct buffer){memory_fit(writer->file.data, trial.bytes), trial.bytes};
    limit->fitting = trial;
    writer->file.data = NULL;
}

bool size_limit_try(struct size_limit *limit, struct writer *writer)
{
    if (limit->max_bytes == 0)
        return false;
    /* A job that starts again encodes every result, even one whose search is over. */
    if (!limit->settled) {
        record(limit, writer);
        const int quality = choose_quality(limit, curve_of(limit, writer));
        limit->settled = quality == 0;
        if (!limit->settled)
            limit->next_quality = writer->options.quality = quality;
    }
    memory_free(writer->file.data);
    writer->file = (struct buffer){0};
    return !limit->settled;
}

bool size_limit_finish(struct size_limit *limit, struct writer *writer, struct error *error)
{
    if (limit->max_bytes == 0)
        return true;
    const char *title = writer->options.codec->title;
    if (!limit->file.data && curve_of(limit, writer))
        return fail_at(error, ERROR_IMAGE_TOO_LARGE, "max_bytes",
                       "max_bytes is %zu, and the %s has %zu bytes even at quality %d; resize it",
                       limit->max_bytes, title, limit->over.bytes, limit->over.quality);
    if (!limit->file.data && writer->options.keeps_blocks)
        return fail_at(error, ERROR_IMAGE_TOO_LARGE, "max_bytes",
                       "max_bytes is %zu, and the %s has %zu bytes at its own quality; use "
                       "recompress=all to let that be lowered",
                       limit->max_bytes, title, limit->over.bytes);
    if (!limit->file.data)
        return fail_at(error, ERROR_IMAGE_TOO_LARGE, "max_bytes",
                       "max_bytes is %zu, and the %s has %zu bytes and no quality to lower; resize "
                       "it, or ask for a lossy JPEG, WebP or AVIF",
                       limit->max_bytes, title, limit->over.bytes);
    writer->file = limit->file;
    writer->options.quality = limit->fitting.quality;
    limit->file = (struct buffer){0};
    return true;
}

int size_limit_quality(const struct size_limit *limit, const struct writer *writer)
{
    return curve_of(limit, writer) ? limit->fitting.quality : 0;
}
