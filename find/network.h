/* A neural network as the back ends run it: a list of layers, each of which makes one tensor.
 *
 * This header fixes the order of every sum, so that all back ends give the same bits, but for the
 * sign of a zero. cpu/find/layer.c is the reference. */
#pragma once

#include "core/error.h"
#include "filter/plan/arithmetic.h"
#include "find/target.h"

enum {
    NETWORK_MAX_LAYERS = 80,
    CHAIN_MAX_LAYERS = 12,
    TENSOR_MAX_CHANNELS = 384,
    INPUT_CHANNELS = 4, /* Red, green, blue and a zero. */
    WINDOW_SIDE = 3,
    WEIGHT_ALIGNMENT = 64, /* In bytes, of each row of weights. */
};

/* Floats by row, column and channel, with no padding. */
struct tensor {
    int number;   /* 0 for the input, and i + 1 for what layer i makes. */
    int shift;    /* Its sides are the input's, shifted right by this. */
    int channels; /* A multiple of 4. */
    int offset;   /* Where it starts, in floats for each unit of the input. */
};

enum activation { LINEAR, RELU, HARD_SWISH, SIGMOID };

/* How a layer gets the values for one pixel (x, y) of its target from another tensor. Whatever is
 * outside that tensor counts as zero. */
enum reading {
    READ_NOTHING,
    READ_PLAIN,
    /* The greatest of the 2x2 pixels from (2x, 2y). */
    READ_POOLED,
    /* Bilinear, at twice the size: quarter_toward() along x, and then along y. */
    READ_DOUBLED,
    /* Times the same channel of `gate`, which has one pixel. */
    READ_GATED,
    /* All channels of the 3x3 pixels from (2x, 2y), in reading order. */
    READ_WINDOW,
    /* Each channel's own convolution: fmaf() of each tap in reading order, starting from the bias,
     * and then the activation. */
    READ_DEPTHWISE,
    /* Of the whole tensor. Each column is summed from the top, and those sums from the left. */
    READ_MEAN,
};

/* A row of biases, and then a row of weights for each term of a sum. */
struct matrix {
    int offset; /* In the network's weights. */
    int terms;
    int pitch; /* The rows are padded with zeros to this. */
};

struct operand {
    enum reading reading;
    struct tensor tensor, gate;
    int channels; /* How many values it gives. */
    int shift;    /* That of a target which can read it. */
    /* For READ_DEPTHWISE. */
    int size, stride;
    struct matrix taps;
    enum activation activation;
};

/* For each pixel: read the source, multiply by the matrix, activate, and add the addend. */
struct layer {
    struct operand source;
    /* fmaf() of each of the source's values in order, starting from the bias. With no terms, the
     * values pass unchanged. */
    struct matrix pointwise;
    enum activation activation; /* Only LINEAR and RELU may have an addend. */
    /* Plain, pooled, doubled or nothing. It may have fewer channels than the target. A plain one
     * may be in the target's own memory. */
    struct operand addend;
    bool ends_with_relu;
    struct tensor target;
};

struct network {
    enum find_target target;
    /* The input's sides are multiples of 1 << unit_shift, and a square of that side is a *unit*. */
    int unit_shift;
    int floats_per_unit; /* Of memory for the tensors, which reuse it. */
    float black, white;  /* As inputs. */
    struct tensor input, output;
    struct layer layers[NETWORK_MAX_LAYERS];
    int layer_count;
    /* By tensor number. A *chain* is some layers in a row that a back end may run together, since
     * each one's source is the target of the last, and no other layer reads these *inner* tensors.
     * The other tensors lie in the first `outer_floats_per_unit`, and a chain's last target shares
     * no memory with those that the chain reads. */
    bool is_inner[NETWORK_MAX_LAYERS + 1];
    int outer_floats_per_unit;
    float *weights;
    size_t weight_count;
};

/* For each pixel of its target. */
SHARED_INLINE int layer_multiply_adds(const struct layer *layer)
{
    return layer->source.taps.terms * layer->source.channels +
           layer->pointwise.terms * layer->target.channels;
}

/* Some inputs side by side: each tensor holds those of all of them, one after another. */
struct workspace {
    float *memory;
    size_t units; /* Of all the inputs. */
};

/* One input in a workspace. */
struct input_place {
    int width, height;
    int pixels_before; /* Those of the earlier inputs. */
};

/* One input's part of a tensor. It has under 2^31 values. */
struct tensor_view {
    float *values;
    int width, height, channels;
};

SHARED_INLINE struct workspace workspace_at(void *memory, const struct network *network,
                                            size_t pixels)
{
    const struct workspace workspace = {(float *)memory, pixels >> 2 * network->unit_shift};
    return workspace;
}

SHARED_INLINE size_t workspace_bytes(const struct network *network, size_t pixels)
{
    return (pixels >> 2 * network->unit_shift) * (size_t)network->floats_per_unit * sizeof(float);
}

SHARED_INLINE struct tensor_view view_of(struct tensor tensor, struct workspace workspace,
                                         struct input_place place)
{
    const struct tensor_view view = {
        workspace.memory + workspace.units * (size_t)tensor.offset +
            (place.pixels_before >> 2 * tensor.shift) * tensor.channels,
        place.width >> tensor.shift,
        place.height >> tensor.shift,
        tensor.channels,
    };
    return view;
}

SHARED_INLINE float *view_pixel(struct tensor_view view, int x, int y)
{
    return view.values + (y * view.width + x) * view.channels;
}

SHARED_INLINE bool view_holds(struct tensor_view view, int x, int y)
{
    return (unsigned)x < (unsigned)view.width && (unsigned)y < (unsigned)view.height;
}

/* Where a depthwise kernel starts along one axis. Any odd pixel of padding comes after. */
SHARED_INLINE int first_tap(int position, int size, int stride)
{
    return position * stride - (size - stride) / 2;
}

/* A doubled pixel lies a quarter of the way from pixel `position / 2` to this one. */
SHARED_INLINE int farther_pixel(int position, int size)
{
    return CLAMP(position / 2 + (position % 2 ? 1 : -1), 0, size - 1);
}

SHARED_INLINE float quarter_toward(float near, float far)
{
    return near + 0.25F * (far - near);
}

SHARED_INLINE float sigmoid(float x)
{
    const float power = precise_weight(fabsf(x) * -1.44269504F); /* e^-|x| */
    return (x < 0 ? power : 1) / (1 + power);
}

SHARED_INLINE float activate(float x, enum activation activation)
{
    switch (activation) {
    case RELU:
        return x > 0 ? x : 0;
    case HARD_SWISH:
        return x * (CLAMP(x + 3, 0, 6) * (1.0F / 6));
    case SIGMOID:
        return sigmoid(x);
    default:
        return x;
    }
}
