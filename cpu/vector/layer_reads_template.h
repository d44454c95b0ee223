/* The readings of find/network.h, for a run of pixels in one row. Vectors lie along the channels.
 *
 * Besides an instruction set's vector_*.h, this needs read_some(from, left) and write_some(to,
 * values, left). They touch only the first `left` floats if that is fewer than LANES, and the rest
 * read as zero. `left` is a multiple of 4. */
#pragma once

#include "cpu/find/layer.h"

/* The buffers hold whole groups of this many pixels, so loops may run past a run's end. */
enum { PIXEL_GROUP = 8 };

struct pixel_run {
    int x, y, count;
};

/* Values for each pixel of a run, in whole vectors. */
struct run_buffer {
    float *values;
    ptrdiff_t pitch;
};

static inline floats activate_vector(floats x, enum activation activation)
{
    if (activation == RELU)
        return greater(x, splat(0));
    if (activation == HARD_SWISH)
        return x * (lesser(greater(x + 3, splat(0)), splat(6)) * (1.0F / 6));
    return x;
}

static inline floats channels_at(struct tensor_view view, int x, int y, int c)
{
    return read_some(view_pixel(view, x, y) + c, view.channels - c);
}

static inline floats pooled_at(struct tensor_view view, int x, int y, int c)
{
    return greater(
        greater(channels_at(view, 2 * x, 2 * y, c), channels_at(view, 2 * x + 1, 2 * y, c)),
        greater(channels_at(view, 2 * x, 2 * y + 1, c),
                channels_at(view, 2 * x + 1, 2 * y + 1, c)));
}

static inline floats toward(floats near, floats far)
{
    return near + 0.25F * (far - near);
}

static inline floats doubled_at(struct tensor_view view, int x, int y, int c)
{
    const int far_x = farther_pixel(x, view.width), far_y = farther_pixel(y, view.height);
    return toward(toward(channels_at(view, x / 2, y / 2, c), channels_at(view, far_x, y / 2, c)),
                  toward(channels_at(view, x / 2, far_y, c), channels_at(view, far_x, far_y, c)));
}

static floats mean_of(struct tensor_view view, int c)
{
    floats sum = splat(0);
    for (int x = 0; x < view.width; x++) {
        floats column = splat(0);
        for (int y = 0; y < view.height; y++)
            column += channels_at(view, x, y, c);
        sum += column;
    }
    return sum / (float)(view.width * view.height);
}

/* Any reading that gives each channel from the same channel, with no weights. */
SPECIALISED floats read_vector(enum reading reading, struct tensor_view view, const float *gate,
                               int x, int y, int c)
{
    switch (reading) {
    case READ_POOLED:
        return pooled_at(view, x, y, c);
    case READ_DOUBLED:
        return doubled_at(view, x, y, c);
    case READ_GATED:
        return channels_at(view, x, y, c) * read_some(gate + c, view.channels - c);
    case READ_MEAN:
        return mean_of(view, c);
    default:
        return channels_at(view, x, y, c);
    }
}

SPECIALISED void read_run(struct run_buffer to, const struct cpu_layer *call, struct pixel_run run,
                          enum reading reading)
{
    const struct tensor_view view = call->source;
    const float *gate = call->gate.values;
    for (int c = 0; c < view.channels; c += LANES)
        for (int i = 0; i < run.count; i++)
            write_floats(to.values + i * to.pitch + c,
                         read_vector(reading, view, gate, run.x + i, run.y, c));
}

static void read_windows(struct run_buffer to, struct tensor_view view, struct pixel_run run)
{
    enum { ROW = WINDOW_SIDE * INPUT_CHANNELS };
    /* Only a window's last row and column can be outside. */
    for (int j = 0; j < WINDOW_SIDE; j++)
        for (int i = 0; i < run.count; i++) {
            const int x = 2 * (run.x + i), y = 2 * run.y + j;
            float *row = to.values + i * to.pitch + j * ROW;
            if (view_holds(view, x + WINDOW_SIDE - 1, y)) {
                memcpy(row, view_pixel(view, x, y), ROW * sizeof *row);
                continue;
            }
            memset(row, 0, ROW * sizeof *row);
            if (y < view.height)
                memcpy(row, view_pixel(view, x, y), (ROW - INPUT_CHANNELS) * sizeof *row);
        }
}

/* One vector of channels for the PIXEL_GROUP pixels from `x`, which share their loads. */
SPECIALISED void convolve_group(floats *sums, const float *weights, ptrdiff_t pitch,
                                struct tensor_view view, int x, int y, int c, int size, int stride,
                                bool inside)
{
    const int left = first_tap(x, size, stride), top = first_tap(y, size, stride);
    UNROLLED_FOR (p, PIXEL_GROUP)
        sums[p] = read_floats(weights);
    for (int j = MAX(-top, 0); j < MIN(size, view.height - top); j++) {
        const float *from = view_pixel(view, 0, top + j) + c;
        floats taps[5];
        UNROLLED_FOR (i, size)
            taps[i] = read_floats(weights + (1 + j * size + i) * pitch);
#pragma GCC unroll 32
        for (int k = 0; k < (PIXEL_GROUP - 1) * stride + size; k++) {
            if (!inside && (unsigned)(left + k) >= (unsigned)view.width)
                continue;
            const floats value =
                read_some(from + (ptrdiff_t)(left + k) * view.channels, view.channels - c);
            UNROLLED_FOR (p, PIXEL_GROUP)
                if (k - p * stride >= 0 && k - p * stride < size)
                    sums[p] = multiply_add(value, taps[k - p * stride], sums[p]);
        }
    }
}

SPECIALISED void convolve_run(struct run_buffer to, const struct cpu_layer *call,
                              struct pixel_run run, int size, int stride)
{
    const struct tensor_view view = call->source;
    const struct operand *operand = &call->layer->source;
    const enum activation activation = operand->activation;
    const ptrdiff_t pitch = operand->taps.pitch;
    const float *weights = call->weights + operand->taps.offset;
    for (int i = 0; i < run.count; i += PIXEL_GROUP) {
        const int x = run.x + i;
        const bool inside = first_tap(x, size, stride) >= 0 &&
                            first_tap(x + PIXEL_GROUP - 1, size, stride) + size <= view.width;
        for (int c = 0; c < view.channels; c += LANES) {
            floats sums[PIXEL_GROUP];
            if (inside && c + LANES <= view.channels)
                convolve_group(sums, weights + c, pitch, view, x, run.y, c, size, stride, true);
            else
                convolve_group(sums, weights + c, pitch, view, x, run.y, c, size, stride, false);
            UNROLLED_FOR (p, PIXEL_GROUP)
                write_floats(to.values + (i + p) * to.pitch + c,
                             activate_vector(sums[p], activation));
        }
    }
}

static void read_source(struct run_buffer to, const struct cpu_layer *call, struct pixel_run run)
{
    const struct operand *source = &call->layer->source;
    if (source->reading == READ_WINDOW)
        read_windows(to, call->source, run);
    else if (source->reading == READ_PLAIN)
        read_run(to, call, run, READ_PLAIN);
    else if (source->reading == READ_DOUBLED)
        read_run(to, call, run, READ_DOUBLED);
    else if (source->reading != READ_DEPTHWISE)
        read_run(to, call, run, source->reading);
    else if (source->size == 3)
        source->stride == 1 ? convolve_run(to, call, run, 3, 1) : convolve_run(to, call, run, 3, 2);
    else
        source->stride == 1 ? convolve_run(to, call, run, 5, 1) : convolve_run(to, call, run, 5, 2);
}
