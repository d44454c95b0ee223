/* A row of a layer of find/network.h. It goes a run of pixels at a time, through two buffers that
 * stay in the first-level cache: the source's values, and their product with the matrix. */
#pragma once

#include "cpu/vector/layer_reads_template.h"

enum {
    RUN_FLOATS = PIXEL_GROUP * TENSOR_MAX_CHANNELS,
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
    float packed[RUN_FLOATS];
    for (int c = 0; c < channels; c += 4)
        for (int i = 0; i < count; i++)
            memcpy(packed + i * channels + c, sums.values + i * sums.pitch + c, 4 * sizeof(float));
    for (int k = 0; k < count * channels; k++)
        packed[k] = sigmoid(packed[k]);
    for (int c = 0; c < channels; c += 4)
        for (int i = 0; i < count; i++)
            memcpy(sums.values + i * sums.pitch + c, packed + i * channels + c, 4 * sizeof(float));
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

static void make_row(const struct cpu_layer *call, int y)
{
    _Alignas(WEIGHT_ALIGNMENT) float source_floats[RUN_FLOATS], sum_floats[RUN_FLOATS];
    const struct layer *layer = call->layer;
    const struct run_buffer source = {source_floats, round_up(layer->source.channels, LANES)};
    const struct run_buffer sums = {sum_floats, round_up(call->target.channels, LANES)};
    const int most = RUN_FLOATS / PIXEL_GROUP / (int)MAX(source.pitch, sums.pitch) * PIXEL_GROUP;
    for (int x = 0; x < call->target.width; x += most) {
        const struct pixel_run run = {x, y, MIN(most, call->target.width - x)};
        /* What is left on the stack might be denormal, and so slow to multiply. */
        memset(source.values + run.count * source.pitch, 0,
               (round_up(run.count, PIXEL_GROUP) - run.count) * source.pitch * sizeof(float));
        read_source(source, call, run);
        if (layer->pointwise.terms)
            multiply_run(sums, source, call, run.count);
        finish_run(call, layer->pointwise.terms ? sums : source, run);
    }
}
