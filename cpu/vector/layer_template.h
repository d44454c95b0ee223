/* A row of a layer of find/network.h. It goes a run of pixels at a time. The source's values are
 * read into a buffer that stays in the first-level cache, and the rest happens in registers. */
#pragma once

#include "cpu/vector/layer_reads_template.h"

enum {
    /* A processor has only so many misses in flight, so prefetches must come a few at a time. */
    PREFETCHED_LINE_FLOATS = 64,
    MOST_VECTORS = 3, /* Of channels, that are multiplied at once. */
};

struct run_operands {
    struct run_values source, addend, target;
    int count;
    /* GCC would keep a constant in a register throughout, and the sums need them all. */
    float zero;
};

/* `vectors` of channels for `pixels` pixels, all in registers. */
SPECIALISED void multiply_block(floats *sums, const float *from, const float *weights,
                                struct matrix matrix, bool is_window, int pixels, int vectors)
{
    UNROLLED_FOR (p, pixels)
        UNROLLED_FOR (v, vectors)
            sums[p * vectors + v] = read_floats(weights + v * LANES);
    for (ptrdiff_t t = 0; t < matrix.terms; t++) {
        weights += matrix.pitch;
        if (is_window && t % INPUT_CHANNELS == INPUT_CHANNELS - 1)
            continue; /* That channel is zero. */
        UNROLLED_FOR (p, pixels) {
            const floats value = splat(from[p * LINE_FLOATS + t]);
            UNROLLED_FOR (v, vectors)
                sums[p * vectors + v] =
                    multiply_add(value, read_floats(weights + v * LANES), sums[p * vectors + v]);
        }
    }
}

/* Makes `vectors` of the target's channels, from channel `c` on. */
SPECIALISED void make_channels(const struct cpu_layer *call, const struct run_operands *run, int c,
                               int vectors)
{
    const struct layer *layer = call->layer;
    const struct matrix matrix = layer->pointwise;
    const struct run_values source = run->source, addend = run->addend, target = run->target;
    const float *weights = call->weights + matrix.offset + c;
    const int pixels = PIXEL_GROUP * vectors + vectors < REGISTERS ? PIXEL_GROUP : PIXEL_GROUP / 2;
    for (int i = 0; i < run->count; i += pixels) {
        floats sums[PIXEL_GROUP * MOST_VECTORS];
        const float *from = run_pixel(source, i);
        if (layer->source.reading == READ_WINDOW)
            multiply_block(sums, from, weights, matrix, true, pixels, vectors);
        else if (matrix.terms)
            multiply_block(sums, from, weights, matrix, false, pixels, vectors);
        else
            UNROLLED_FOR (p, pixels)
                UNROLLED_FOR (v, vectors)
                    sums[p * vectors + v] = read_floats(from + p * LINE_FLOATS + c + v * LANES);

        if (layer->activation == RELU)
            raise_to(sums, pixels * vectors, run->zero);
        UNROLLED_FOR (v, vectors)
            if (c + v * LANES < layer->addend.channels)
                UNROLLED_FOR (p, pixels)
                    sums[p * vectors + v] +=
                        read_floats(run_pixel(addend, i) + p * addend.pixel_step + c + v * LANES);
        if (layer->ends_with_relu)
            raise_to(sums, pixels * vectors, run->zero);

        float *to = run_pixel(target, i) + c;
        UNROLLED_FOR (p, pixels)
            UNROLLED_FOR (v, vectors)
                write_floats(to + p * target.pixel_step + v * LANES, sums[p * vectors + v]);
    }
}

/* If this is inlined, GCC sees that `zero` is a constant. */
__attribute__((noinline)) static void make_all_channels(const struct cpu_layer *call,
                                                        const struct run_operands *run)
{
    for (int c = 0, vectors; c < call->target.channels; c += vectors * LANES) {
        const int left = (int)div_up(call->target.channels - c, LANES);
        vectors = left == 4 ? 2 : MIN(left, MOST_VECTORS); /* One alone is bound by its loads. */
        if (vectors == 3)
            make_channels(call, run, c, 3);
        else if (vectors == 2)
            make_channels(call, run, c, 2);
        else
            make_channels(call, run, c, 1);
    }
}

static void store_run(struct tensor_rows target, struct run_values from, struct pixel_run run)
{
    for (int i = 0; i < run.count; i++)
        for (int c = 0; c < target.channels; c += LANES)
            write_some(rows_pixel(target, run.x + i, run.y) + c,
                       read_floats(run_pixel(from, i) + c), target.channels - c);
}

/* The compiler vectorises this. */
SPECIALISED void activate_run(struct tensor_rows target, struct pixel_run run,
                              enum activation activation)
{
    float *values = rows_pixel(target, run.x, run.y);
    for (int i = 0; i < run.count * target.channels; i++)
        values[i] = activate(values[i], activation);
}

/* The pixels may be past the tensor's end. Inlining is forced, since GCC deletes a call to a
 * function that only prefetches. */
SPECIALISED void prefetch_pixels(struct tensor_rows rows, int x, int y, int count)
{
    enum { CACHE_LINE_FLOATS = 16 };
    const float *from = rows_pixel(rows, x, y);
    for (int i = 0; i < count * rows.channels; i += CACHE_LINE_FLOATS)
        __builtin_prefetch(from + i);
}

/* What this run reads or writes that the row above did not. */
SPECIALISED void prefetch_run(const struct cpu_layer *call, struct pixel_run run)
{
    const struct layer *layer = call->layer;
    const enum reading reading = layer->source.reading, adding = layer->addend.reading;
    const int x = run.x, y = run.y, count = run.count;
    prefetch_pixels(call->target, x, y, count);
    if (call->source.width == call->target.width)
        prefetch_pixels(call->source, x, y + (reading == READ_DEPTHWISE), count);
    for (int j = 1; call->source.width > call->target.width && j <= 2; j++)
        prefetch_pixels(call->source, 2 * x, 2 * y + j, 2 * count);
    if (adding == READ_PLAIN && call->addend.values != call->target.values)
        prefetch_pixels(call->addend, x, y, count);
    for (int j = 0; adding == READ_POOLED && j < 2; j++)
        prefetch_pixels(call->addend, 2 * x, 2 * y + j, 2 * count);
    if (adding == READ_DOUBLED && y % 2)
        prefetch_pixels(call->addend, x / 2, y / 2 + 1, count / 2);
}

/* Whether the run is whole groups of whole vectors in this tensor, and so needs no buffer. */
static inline bool is_whole(struct tensor_rows rows, struct pixel_run run)
{
    return run.count % PIXEL_GROUP == 0 && rows.channels % LANES == 0;
}

static inline struct run_values in_tensor(struct tensor_rows rows, struct pixel_run run)
{
    return (struct run_values){rows_pixel(rows, run.x, run.y), rows.channels,
                               (ptrdiff_t)PIXEL_GROUP * rows.channels};
}

static void make_run(const struct cpu_layer *call, struct pixel_run run)
{
    _Alignas(WEIGHT_ALIGNMENT) float buffers[3][PIXEL_GROUP * LINE_FLOATS];
    const struct layer *layer = call->layer;
    const struct tensor_rows target = call->target;
    struct run_operands operands = {
        .source = read_operand(buffers[0], call, &layer->source, call->source, run),
        .target =
            is_whole(target, run) ? in_tensor(target, run) : in_buffer(buffers[1], target.channels),
        .count = run.count,
    };
    if (layer->addend.reading == READ_PLAIN && is_whole(call->addend, run))
        operands.addend = in_tensor(call->addend, run);
    else if (layer->addend.reading != READ_NOTHING)
        operands.addend = read_operand(buffers[2], call, &layer->addend, call->addend, run);
    if (call->prefetches)
        prefetch_run(call, (struct pixel_run){run.x + 2 * run.count, run.y, run.count});

    make_all_channels(call, &operands);
    if (!is_whole(target, run))
        store_run(target, operands.target, run);
    if (layer->activation == HARD_SWISH)
        activate_run(target, run, HARD_SWISH);
    if (layer->activation == SIGMOID)
        activate_run(target, run, SIGMOID);
}

static void make_row(const struct cpu_layer *call, int y)
{
    const int channels = MAX(call->layer->source.channels, call->target.channels);
    const int line = call->prefetches ? PREFETCHED_LINE_FLOATS : LINE_FLOATS;
    const int most = MAX(line / (int)round_up(channels, LANES), 1) * PIXEL_GROUP;
    for (int x = 0; x < call->target.width; x += most)
        make_run(call, (struct pixel_run){x, y, MIN(most, call->target.width - x)});
}
