/* Lists the convolutions of a TensorFlow Lite file that has float16 weights.
 *
 * It checks nothing, so give it only a file whose checksum is known. */
#pragma once

#include "core/base.h"

/* Points into the file. */
struct halves {
    const uint8_t *data;
    int count;
};

struct convolution {
    /* By output, row, column and input. A depthwise one has a single "output". */
    struct halves weights;
    struct halves biases;
    int size, inputs; /* The kernel's side, and its channels. */
    int stride;       /* Read only for a depthwise one. */
};

struct tflite {
    const uint8_t *model, *graph;
    int next_operator;
};

/* Borrows the file. */
struct tflite tflite_open(const uint8_t *file);

/* The next plain, depthwise or transposed convolution, in the file's order. There must be one. */
struct convolution tflite_next_convolution(struct tflite *file);

/* Moves the bits to their places in a float, and then corrects the exponent's bias. */
static inline float half_at(struct halves halves, int index)
{
    const uint32_t half = halves.data[2 * index] | halves.data[2 * index + 1] << 8;
    const union {
        uint32_t bits;
        float value;
    } moved = {(half & 0x8000) << 16 | (half & 0x7fff) << 13};
    return moved.value * 0x1p112F;
}
