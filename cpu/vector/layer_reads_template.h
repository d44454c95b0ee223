/* The readings of find/network.h, for a run of pixels in one row. Vectors lie along the channels.
 *
 * Besides an instruction set's vector_*.h, this needs read_some(from, left) and write_some(to,
 * values, left). They touch only the first `left` floats if that is fewer than LANES, and the rest
 * read as zero. `left` is a multiple of 4. */
#pragma once

#include "cpu/find/layer.h"

/* A buffer holds a run in whole groups of pixels, so loops may go past the run's end. It has a line
 * for each pixel of a group, and the groups stand side by side in those lines. The distance between
 * a group's pixels is then a constant, which takes no registers. */
enum { PIXEL_GROUP = 8, LINE_FLOATS = TENSOR_MAX_CHANNELS };

struct pixel_run {
    int x, y, count;
};

/* A run's values, in a buffer or in a tensor itself. Each pixel has whole vectors. */
struct run_values {
    float *values;
    ptrdiff_t pixel_step, group_step;
};

static inline struct run_values in_buffer(float *buffer, int channels)
{
    return (struct run_values){buffer, LINE_FLOATS, round_up(channels, LANES)};
}

static inline float *run_pixel(struct run_values run, unsigned i)
{
    return run.values + i % PIXEL_GROUP * run.pixel_step + i / PIXEL_GROUP * run.group_step;
}

SPECIALISED void raise_to(floats *values, int count, float least)
{
#pragma GCC unroll 32
    for (int i = 0; i < count; i++)
        values[i] = greater(values[i], splat(least));
}

static inline floats hard_swish(floats x)
{
    return x * (lesser(greater(x + 3, splat(0)), splat(6)) * (1.0F / 6));
}

static inline floats toward(floats near, floats far)
{
    return near + 0.25F * (far - near);
}

static floats mean_of(struct tensor_rows rows, int c)
{
    floats sum = splat(0);
    for (int x = 0; x < rows.width; x++) {
        floats column = splat(0);
        for (int y = 0; y < rows.height; y++)
            column += read_some(rows_pixel(rows, x, y) + c, rows.channels - c);
        sum += column;
    }
    return sum / (float)(rows.width * rows.height);
}

/* Up to four pixels, whose channels each give the same channel of a reading. */
struct quad {
    const float *pixels[4];
};

SPECIALISED struct quad quad_for(enum reading reading, struct tensor_rows rows, const float *gate,
                                 int x, int y)
{
    if (reading == READ_POOLED)
        return (struct quad){{rows_pixel(rows, 2 * x, 2 * y), rows_pixel(rows, 2 * x + 1, 2 * y),
                              rows_pixel(rows, 2 * x, 2 * y + 1),
                              rows_pixel(rows, 2 * x + 1, 2 * y + 1)}};
    if (reading != READ_DOUBLED)
        return (struct quad){{rows_pixel(rows, x, y), gate}};
    const int far_x = farther_pixel(x, rows.width), far_y = farther_pixel(y, rows.height);
    return (struct quad){{rows_pixel(rows, x / 2, y / 2), rows_pixel(rows, far_x, y / 2),
                          rows_pixel(rows, x / 2, far_y), rows_pixel(rows, far_x, far_y)}};
}

SPECIALISED floats read_quad(enum reading reading, struct quad quad, ptrdiff_t c, int left)
{
    const int count = reading == READ_PLAIN ? 1 : reading == READ_GATED ? 2 : 4;
    floats v[4];
    UNROLLED_FOR (i, count)
        v[i] = read_some(quad.pixels[i] + c, left);
    switch (reading) {
    case READ_POOLED:
        return greater(greater(v[0], v[1]), greater(v[2], v[3]));
    case READ_DOUBLED:
        return toward(toward(v[0], v[1]), toward(v[2], v[3]));
    case READ_GATED:
        return v[0] * v[1];
    default:
        return v[0];
    }
}

SPECIALISED void read_quads(struct run_values buffer, struct tensor_rows rows, const float *gate,
                            struct pixel_run run, enum reading reading)
{
    for (int i = 0; i < run.count; i++) {
        const struct quad quad = quad_for(reading, rows, gate, run.x + i, run.y);
        float *to = run_pixel(buffer, i);
        ptrdiff_t c = 0;
        for (; c + LANES <= rows.channels; c += LANES)
            write_floats(to + c, read_quad(reading, quad, c, LANES));
        if (c < rows.channels)
            write_floats(to + c, read_quad(reading, quad, c, rows.channels - (int)c));
    }
}

static void read_windows(struct run_values buffer, struct tensor_rows rows, struct pixel_run run)
{
    enum { ROW = WINDOW_SIDE * INPUT_CHANNELS };
    /* Only a window's last row and column can be outside. */
    for (int i = 0; i < run.count; i++)
        UNROLLED_FOR (j, WINDOW_SIDE) {
            const int x = 2 * (run.x + i), y = 2 * run.y + (int)j;
            float *row = run_pixel(buffer, i) + j * ROW;
            if (rows_hold(rows, x + WINDOW_SIDE - 1, y)) {
                memcpy(row, rows_pixel(rows, x, y), ROW * sizeof *row);
                continue;
            }
            memset(row, 0, ROW * sizeof *row);
            if (y < rows.height)
                memcpy(row, rows_pixel(rows, x, y), (ROW - INPUT_CHANNELS) * sizeof *row);
        }
}

/* Adds one row of taps to a vector of channels of a group's pixels, which share their loads. `from`
 * is in the first column from `left` on that is not outside. */
SPECIALISED void add_taps(floats *sums, const floats *taps, const float *from,
                          struct tensor_rows rows, int left, int c, int size, int stride,
                          bool inside)
{
#pragma GCC unroll 32
    for (int k = 0; k < (PIXEL_GROUP - 1) * stride + size; k++) {
        if (!inside && !rows_hold(rows, left + k, 0))
            continue;
        const floats value = inside ? read_floats(from) : read_some(from, rows.channels - c);
        from += rows.channels;
        /* Hides the pointer's value, or GCC keeps one for each load, and most on the stack. */
        __asm__("" : "+r"(from));
        UNROLLED_FOR (p, PIXEL_GROUP)
            if (k - p * stride >= 0 && k - p * stride < size)
                sums[p] = multiply_add(value, taps[k - p * stride], sums[p]);
    }
}

/* All channels of one group. `lines` has the start of each row under it, or NULL if outside. */
SPECIALISED void convolve_group(float *to, const struct cpu_layer *call, const float *const *lines,
                                int left, int size, int stride, bool inside)
{
    const struct tensor_rows rows = call->source;
    const struct operand *operand = &call->layer->source;
    const enum activation activation = operand->activation;
    const ptrdiff_t pitch = operand->taps.pitch, start = (ptrdiff_t)MAX(left, 0) * rows.channels;
    const float *biases = call->weights + operand->taps.offset;
    for (int c = 0; c < rows.channels; c += LANES) {
        floats sums[PIXEL_GROUP], taps[5];
        UNROLLED_FOR (p, PIXEL_GROUP)
            sums[p] = read_floats(biases + c);
#pragma GCC unroll 1 /* Unrolled, it is no faster and twice the size. */
        for (int j = 0; j < size; j++) {
            if (!inside && !lines[j])
                continue;
            UNROLLED_FOR (i, size)
                taps[i] = read_floats(biases + (1 + j * size + i) * pitch + c);
            add_taps(sums, taps, lines[j] + start + c, rows, left, c, size, stride, inside);
        }
        if (activation == RELU)
            raise_to(sums, PIXEL_GROUP, 0);
        if (activation == HARD_SWISH)
            UNROLLED_FOR (p, PIXEL_GROUP)
                sums[p] = hard_swish(sums[p]);
        UNROLLED_FOR (p, PIXEL_GROUP)
            write_floats(to + p * LINE_FLOATS + c, sums[p]);
    }
}

SPECIALISED void convolve_run(struct run_values buffer, const struct cpu_layer *call,
                              struct pixel_run run, int size, int stride)
{
    const struct tensor_rows rows = call->source;
    const int top = first_tap(run.y, size, stride);
    const float *lines[5];
    for (int j = 0; j < size; j++)
        lines[j] = rows_hold(rows, 0, top + j) ? rows_pixel(rows, 0, top + j) : NULL;
    /* A pixel's last vector may run on into the next pixel, which must then be inside too. */
    const int columns = (PIXEL_GROUP - 1) * stride + size + (rows.channels % LANES != 0);
    for (int i = 0; i < run.count; i += PIXEL_GROUP) {
        const int left = first_tap(run.x + i, size, stride);
        if (lines[0] && lines[size - 1] && left >= 0 && left + columns <= rows.width)
            convolve_group(run_pixel(buffer, i), call, lines, left, size, stride, true);
        else
            convolve_group(run_pixel(buffer, i), call, lines, left, size, stride, false);
    }
}

static void read_depthwise(struct run_values to, const struct cpu_layer *call, struct pixel_run run)
{
    const struct operand *source = &call->layer->source;
    if (source->size == 3)
        source->stride == 1 ? convolve_run(to, call, run, 3, 1) : convolve_run(to, call, run, 3, 2);
    else
        source->stride == 1 ? convolve_run(to, call, run, 5, 1) : convolve_run(to, call, run, 5, 2);
}

static struct run_values read_operand(float *buffer, const struct cpu_layer *call,
                                      const struct operand *operand, struct tensor_rows rows,
                                      struct pixel_run run)
{
    const struct run_values to = in_buffer(buffer, operand->channels);
    /* What is left on the stack might be denormal, and so slow to multiply. */
    for (int i = run.count; i % PIXEL_GROUP; i++)
        memset(run_pixel(to, i), 0, to.group_step * sizeof(float));
    if (operand->reading == READ_DEPTHWISE)
        read_depthwise(to, call, run);
    else if (operand->reading == READ_WINDOW)
        read_windows(to, rows, run);
    else if (operand->reading == READ_PLAIN)
        read_quads(to, rows, NULL, run, READ_PLAIN);
    else if (operand->reading == READ_POOLED)
        read_quads(to, rows, NULL, run, READ_POOLED);
    else if (operand->reading == READ_DOUBLED)
        read_quads(to, rows, NULL, run, READ_DOUBLED);
    else if (operand->reading == READ_GATED)
        read_quads(to, rows, call->gate, run, READ_GATED);
    else
        for (int c = 0; c < rows.channels; c += LANES)
            write_floats(buffer + c, mean_of(rows, c));
    return to;
}
