#include "find/builder.h"

#include <assert.h>

enum { ALIGNED_FLOATS = WEIGHT_ALIGNMENT / sizeof(float) };

struct tensor builder_start(struct builder *builder, int unit_shift, float black, float white)
{
    struct network *network = builder->network;
    network->unit_shift = unit_shift;
    network->black = black;
    network->white = white;
    network->input = (struct tensor){.channels = INPUT_CHANNELS};
    return network->input;
}

static struct matrix zeroed_matrix(struct network *network, int terms, int outputs)
{
    const struct matrix matrix = {(int)network->weight_count, terms,
                                  (int)round_up(outputs, ALIGNED_FLOATS)};
    const size_t count = (size_t)(terms + 1) * matrix.pitch;
    memset(network->weights + matrix.offset, 0, count * sizeof(float));
    network->weight_count += count;
    return matrix;
}

static struct operand operand_of(enum reading reading, struct tensor tensor, int halvings)
{
    return (struct operand){
        .reading = reading,
        .tensor = tensor,
        .gate = tensor,
        .channels = tensor.channels,
        .shift = tensor.shift + halvings,
    };
}

struct operand read_plain(struct tensor tensor)
{
    return operand_of(READ_PLAIN, tensor, 0);
}

struct operand read_pooled(struct tensor tensor)
{
    return operand_of(READ_POOLED, tensor, 1);
}

struct operand read_doubled(struct tensor tensor)
{
    return operand_of(READ_DOUBLED, tensor, -1);
}

struct operand read_gated(struct tensor tensor, struct tensor gate)
{
    struct operand operand = operand_of(READ_GATED, tensor, 0);
    operand.gate = gate;
    return operand;
}

struct operand read_window(struct tensor tensor)
{
    struct operand operand = operand_of(READ_WINDOW, tensor, 1);
    operand.channels *= WINDOW_SIDE * WINDOW_SIDE;
    return operand;
}

struct operand read_depthwise(struct builder *builder, struct tensor tensor,
                              enum activation activation)
{
    const struct convolution from = tflite_next_convolution(&builder->file);
    struct operand operand = operand_of(READ_DEPTHWISE, tensor, from.stride - 1);
    operand.size = from.size;
    operand.stride = from.stride;
    operand.activation = activation;
    operand.taps = zeroed_matrix(builder->network, from.size * from.size, tensor.channels);
    float *to = builder->network->weights + operand.taps.offset;
    for (int c = 0; c < tensor.channels; c++) {
        to[c] = half_at(from.biases, c);
        for (int t = 0; t < operand.taps.terms; t++)
            to[(t + 1) * operand.taps.pitch + c] = half_at(from.weights, t * tensor.channels + c);
    }
    return operand;
}

static struct layer *add_layer(struct network *network, struct operand source, int channels)
{
    struct layer *layer = &network->layers[network->layer_count++];
    layer->source = source;
    layer->target = (struct tensor){network->layer_count, source.shift, channels, 0};
    return layer;
}

struct tensor layer_copy(struct builder *builder, struct operand source)
{
    return add_layer(builder->network, source, source.channels)->target;
}

struct tensor layer_mean(struct builder *builder, struct tensor tensor)
{
    return layer_copy(builder,
                      operand_of(READ_MEAN, tensor, builder->network->unit_shift - tensor.shift));
}

/* The file's weights for one output. The picture has a channel fewer there than here. */
static int terms_in_file(const struct operand *source, const struct convolution *from)
{
    return source->channels / source->tensor.channels * from->inputs;
}

/* Fills the layer's outputs from `first` on, and returns the first that is still to fill. A
 * transposed convolution counts as one with an output for each of its taps, which share a bias. */
static int fill_outputs(float *weights, const struct layer *layer, int first,
                        const struct convolution *from)
{
    const int terms = terms_in_file(&layer->source, from);
    const int count = MIN(from->weights.count / terms, layer->target.channels - first);
    float *to = weights + layer->pointwise.offset + first;
    for (int output = 0; output < count; output++)
        to[output] = half_at(from->biases, output % from->biases.count);
    for (int t = 0; t < terms; t++) {
        const int term = t / from->inputs * layer->source.tensor.channels + t % from->inputs;
        float *row = to + (term + 1) * layer->pointwise.pitch;
        for (int output = 0; output < count; output++)
            row[output] = half_at(from->weights, output * terms + t);
    }
    return first + count;
}

struct tensor layer_pointwise(struct builder *builder, struct operand source,
                              enum activation activation)
{
    const struct convolution from = tflite_next_convolution(&builder->file);
    const int channels = from.weights.count / terms_in_file(&source, &from);
    struct layer *layer = add_layer(builder->network, source, channels);
    layer->activation = activation;
    layer->pointwise = zeroed_matrix(builder->network, source.channels, channels);
    fill_outputs(builder->network->weights, layer, 0, &from);
    return layer->target;
}

struct tensor layer_joined(struct builder *builder, struct operand source, int channels)
{
    struct layer *layer = add_layer(builder->network, source, channels);
    layer->pointwise = zeroed_matrix(builder->network, source.channels, channels);
    for (int filled = 0; filled < channels;) {
        const struct convolution from = tflite_next_convolution(&builder->file);
        filled = fill_outputs(builder->network->weights, layer, filled, &from);
    }
    return layer->target;
}

void add_to_last(struct builder *builder, struct operand addend, enum activation then)
{
    struct layer *layer = &builder->network->layers[builder->network->layer_count - 1];
    layer->addend = addend;
    layer->ends_with_relu = then == RELU;
}

void chain_since(struct builder *builder, struct tensor before)
{
    struct network *network = builder->network;
    assert(network->layer_count - before.number <= CHAIN_MAX_LAYERS);
    for (int n = before.number + 1; n < network->layer_count; n++)
        network->is_inner[n] = true;
}
