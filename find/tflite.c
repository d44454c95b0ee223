/* The file is a FlatBuffer. A table starts with the distance back to its list of field offsets, a
 * reference is a distance forward, and a vector starts with its length. */
#include "find/tflite.h"

#include <string.h>

/* From TensorFlow Lite's schema: the numbers of tables' fields, and of operators. */
enum { MODEL_CODES = 1, MODEL_GRAPHS = 2, MODEL_BUFFERS = 4 };
enum { GRAPH_TENSORS = 0, GRAPH_OPERATORS = 3 };
enum { OPERATOR_CODE = 0, OPERATOR_INPUTS = 1, OPERATOR_OUTPUTS = 2, OPERATOR_OPTIONS = 4 };
enum { TENSOR_SHAPE = 0, TENSOR_BUFFER = 2 };
enum { CODE_BUILTIN = 0, BUFFER_DATA = 0, DEPTHWISE_STRIDE = 1 };
enum { CONV_2D = 3, DEPTHWISE_CONV_2D = 4, CUSTOM = 32 };

static int read_16(const uint8_t *at)
{
    return at[0] | at[1] << 8;
}

static int32_t read_32(const uint8_t *at)
{
    int32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* A field that is left out has the value zero. */
static const uint8_t *field(const uint8_t *table, int number)
{
    static const uint8_t zero[8];
    const uint8_t *offsets = table - read_32(table);
    const int entry = 4 + 2 * number;
    const int offset = entry < read_16(offsets) ? read_16(offsets + entry) : 0;
    return offset ? table + offset : zero;
}

static const uint8_t *follow(const uint8_t *reference)
{
    return reference + read_32(reference);
}

/* Of a field that is a vector of 32-bit numbers or references. */
static const uint8_t *item(const uint8_t *table, int number, int index)
{
    return follow(field(table, number)) + 4 + 4 * index;
}

static const uint8_t *operator_at(const struct tflite *file, int index)
{
    return follow(item(file->graph, GRAPH_OPERATORS, index));
}

/* A convolution reads its weights from an earlier operator, which widens a constant tensor. */
static const uint8_t *constant_behind(const struct tflite *file, const uint8_t *op, int input)
{
    const int widened = read_32(item(op, OPERATOR_INPUTS, input));
    int maker = 0;
    while (read_32(item(operator_at(file, maker), OPERATOR_OUTPUTS, 0)) != widened)
        maker++;
    const int constant = read_32(item(operator_at(file, maker), OPERATOR_INPUTS, 0));
    return follow(item(file->graph, GRAPH_TENSORS, constant));
}

static struct halves values_of(const struct tflite *file, const uint8_t *tensor)
{
    const int buffer = read_32(field(tensor, TENSOR_BUFFER));
    const uint8_t *data =
        follow(field(follow(item(file->model, MODEL_BUFFERS, buffer)), BUFFER_DATA));
    return (struct halves){data + 4, read_32(data) / 2};
}

struct tflite tflite_open(const uint8_t *file)
{
    const uint8_t *model = follow(file);
    return (struct tflite){.model = model, .graph = follow(item(model, MODEL_GRAPHS, 0))};
}

struct convolution tflite_next_convolution(struct tflite *file)
{
    const uint8_t *op;
    int code;
    do {
        op = operator_at(file, file->next_operator++);
        const int index = read_32(field(op, OPERATOR_CODE));
        code = *field(follow(item(file->model, MODEL_CODES, index)), CODE_BUILTIN);
    } while (code != CONV_2D && code != DEPTHWISE_CONV_2D && code != CUSTOM);

    const uint8_t *weights = constant_behind(file, op, 1);
    struct convolution convolution = {
        .weights = values_of(file, weights),
        .biases = values_of(file, constant_behind(file, op, 2)),
        .size = read_32(item(weights, TENSOR_SHAPE, 1)),
        .inputs = read_32(item(weights, TENSOR_SHAPE, 3)),
    };
    if (code == DEPTHWISE_CONV_2D)
        convolution.stride = read_32(field(follow(field(op, OPERATOR_OPTIONS)), DEPTHWISE_STRIDE));
    return convolution;
}
