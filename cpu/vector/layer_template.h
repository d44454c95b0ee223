/* A row of a layer of find/network.h. It goes a run of pixels at a time, through two buffers that
 * stay in the first-level cache: the source's values, and their product with the matrix. */
#pragma once

#include "cpu/vector/layer_reads_template.h"

enum {
    RUN_FLOATS = PIXEL_GROUP * TENSOR_MAX_CHANNELS,
    /* A processor has only so many misses in flight, so prefetches must come a few at a time. */
    PREFETCHED_RUN_FLOATS = 512,
    MOST_VECTORS = 3, /* Of channels, that are multiplied at once. */
};

/* `vectors` of channels for `pixels` pixels, all in registers. */
SPECIALISED void multiply_block(float *to, ptrdiff_t to_pitch, const float *from,
                                ptrdiff_t from_pitch, const float *weights, struct matrix matrix,
                                int pixels, int vectors)
{
    floats sums[PIXEL_GROUP][MOST_VECTORS];
    UNROLLED_FOR (p, pixels)
        UNROLLED_FOR (v, vectors)
            sums[p][v] = read_floats(weights + v * LANES);
    for (ptrdiff_t t = 0; t < matrix.terms; t++) {
        weights += matrix.pitch;
        UNROLLED_FOR (p, pixels) {
            const floats value = splat(from[p * from_pitch + t]);
            UNROLLED_FOR (v, vectors)
                sums[p][v] = multiply_add(value, read_floats(weights + v * LANES), sums[p][v]);
        }
    }
    UNROLLED_FOR (p, pixels)
        UNROLLED_FOR (v, vectors)
            write_floats(to + p * to_pitch + v * LANES, sums[p][v]);
}

SPECIALISED void multiply_channels(struct run_buffer to, struct run_buffer from,
                                   const struct cpu_layer *call, int count, int c, int vectors)
{
    const struct matrix matrix = call->layer->pointwise;
    const int pixels = PIXEL_GROUP * vectors + vectors < REGISTERS ? PIXEL_GROUP : PIXEL_GROUP / 2;
    for (int i = 0; i < count; i += pixels)
        multiply_block(to.values + i * to.pitch + c, to.pitch, from.values + i * from.pitch,
                       from.pitch, call->weights + matrix.offset + c, matrix, pixels, vectors);
}

static void multiply_run(struct run_buffer to, struct run_buffer from, const struct cpu_layer *call,
                         int count)
{
    for (int c = 0, vectors; c < to.pitch; c += vectors * LANES) {
        const int left = (int)((to.pitch - c) / LANES);
        vectors = left == 4 ? 2 : MIN(left, MOST_VECTORS); /* One alone is bound by its loads. */
        if (vectors == 3)
            multiply_channels(to, from, call, count, c, 3);
        else if (vectors == 2)
            multiply_channels(to, from, call, count, c, 2);
        else
            multiply_channels(to, from, call, count, c, 1);
    }
}

/* The compiler vectorises this. It goes down the run, since the last layer has only 4 channels. */
static void apply_sigmoid(struct run_buffer sums, int count, int channels)
{
    for (int c = 0; c < channels; c += 4) {
        float packed[4 * RUN_FLOATS / LANES];
        for (int k = 0; k < 4 * count; k += 4)
            memcpy(packed + k, sums.values + k / 4 * sums.pitch + c, 4 * sizeof(float));
        for (int k = 0; k < 4 * count; k++)
            packed[k] = sigmoid(packed[k]);
        for (int k = 0; k < 4 * count; k += 4)
            memcpy(sums.values + k / 4 * sums.pitch + c, packed + k, 4 * sizeof(float));
    }
}

SPECIALISED void store_run(const struct cpu_layer *call, struct run_buffer sums,
                           struct pixel_run run, enum reading adding)
{
    const struct tensor_view target = call->target, addend = call->addend;
    const enum activation activation = call->layer->activation;
    const floats least = splat(call->layer->ends_with_relu ? 0 : -INFINITY);
    float *to = view_pixel(target, run.x, run.y);
    for (int c = 0; c < target.channels; c += LANES)
        for (int i = 0; i < run.count; i++) {
            floats value =
                activate_vector(read_floats(sums.values + i * sums.pitch + c), activation);
            if (adding != READ_NOTHING && c < addend.channels)
                value += read_vector(adding, addend, NULL, run.x + i, run.y, c);
            write_some(to + i * target.channels + c, greater(value, least), target.channels - c);
        }
}

static void finish_run(const struct cpu_layer *call, struct run_buffer sums, struct pixel_run run)
{
    if (call->layer->activation == SIGMOID)
        apply_sigmoid(sums, run.count, call->target.channels);
    switch (call->layer->addend.reading) {
    case READ_PLAIN:
        store_run(call, sums, run, READ_PLAIN);
        break;
    case READ_POOLED:
        store_run(call, sums, run, READ_POOLED);
        break;
    case READ_DOUBLED:
        store_run(call, sums, run, READ_DOUBLED);
        break;
    default:
        store_run(call, sums, run, READ_NOTHING);
    }
}

/* The pixels may be past the tensor's end. Inlining is forced, since GCC deletes a call to a
 * function that only prefetches. */
SPECIALISED void prefetch_pixels(struct tensor_view view, int x, int y, int count)
{
    enum { LINE_FLOATS = 16 };
    const float *from = view_pixel(view, x, y);
    for (int i = 0; i < count * view.channels; i += LINE_FLOATS)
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

static void make_row(const struct cpu_layer *call, int y)
{
    _Alignas(WEIGHT_ALIGNMENT) float source_floats[RUN_FLOATS], sum_floats[RUN_FLOATS];
    const struct layer *layer = call->layer;
    const struct run_buffer source = {source_floats, round_up(layer->source.channels, LANES)};
    const struct run_buffer sums = {sum_floats, round_up(call->target.channels, LANES)};
    const int floats_in_run = call->prefetches ? PREFETCHED_RUN_FLOATS : RUN_FLOATS;
    const int groups = floats_in_run / PIXEL_GROUP / (int)MAX(source.pitch, sums.pitch);
    const int most = MAX(groups, 1) * PIXEL_GROUP;
    for (int x = 0; x < call->target.width; x += most) {
        const struct pixel_run run = {x, y, MIN(most, call->target.width - x)};
        /* What is left on the stack might be denormal, and so slow to multiply. */
        memset(source.values + run.count * source.pitch, 0,
               (round_up(run.count, PIXEL_GROUP) - run.count) * source.pitch * sizeof(float));
        read_source(source, call, run);
        if (call->prefetches)
            prefetch_run(call, (struct pixel_run){x + 2 * most, y, run.count});
        if (layer->pointwise.terms)
            multiply_run(sums, source, call, run.count);
        finish_run(call, layer->pointwise.terms ? sums : source, run);
    }
}
