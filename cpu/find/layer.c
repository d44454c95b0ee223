/* A layer in plain C, one value at a time: the answer that vector code and the device must give. */
#include "cpu/find/layer.h"

static float value_at(struct tensor_rows rows, int x, int y, int c)
{
    return rows_hold(rows, x, y) ? rows_pixel(rows, x, y)[c] : 0;
}

static float pooled(struct tensor_rows rows, int x, int y, int c)
{
    float most = value_at(rows, 2 * x, 2 * y, c);
    for (int k = 1; k < 4; k++)
        most = fmaxf(most, value_at(rows, 2 * x + k % 2, 2 * y + k / 2, c));
    return most;
}

static float doubled(struct tensor_rows rows, int x, int y, int c)
{
    const int far_x = farther_pixel(x, rows.width), far_y = farther_pixel(y, rows.height);
    return quarter_toward(
        quarter_toward(value_at(rows, x / 2, y / 2, c), value_at(rows, far_x, y / 2, c)),
        quarter_toward(value_at(rows, x / 2, far_y, c), value_at(rows, far_x, far_y, c)));
}

static float depthwise(const struct operand *operand, const float *weights, struct tensor_rows rows,
                       int x, int y, int c)
{
    const int size = operand->size;
    const int left = first_tap(x, size, operand->stride), top = first_tap(y, size, operand->stride);
    const float *weight = weights + operand->taps.offset + c;
    float sum = *weight;
    for (int j = 0; j < size; j++)
        for (int i = 0; i < size; i++) {
            weight += operand->taps.pitch;
            sum = fmaf(value_at(rows, left + i, top + j, c), *weight, sum);
        }
    return activate(sum, operand->activation);
}

static float mean(struct tensor_rows rows, int c)
{
    float sum = 0;
    for (int x = 0; x < rows.width; x++) {
        float column = 0;
        for (int y = 0; y < rows.height; y++)
            column += value_at(rows, x, y, c);
        sum += column;
    }
    return sum / (float)(rows.width * rows.height);
}

static float read_value(const struct cpu_layer *call, const struct operand *operand,
                        struct tensor_rows rows, int x, int y, int c)
{
    switch (operand->reading) {
    case READ_POOLED:
        return pooled(rows, x, y, c);
    case READ_DOUBLED:
        return doubled(rows, x, y, c);
    case READ_GATED:
        return value_at(rows, x, y, c) * call->gate[c];
    case READ_WINDOW:
        return value_at(rows, 2 * x + c / INPUT_CHANNELS % WINDOW_SIDE,
                        2 * y + c / INPUT_CHANNELS / WINDOW_SIDE, c % INPUT_CHANNELS);
    case READ_DEPTHWISE:
        return depthwise(operand, call->weights, rows, x, y, c);
    case READ_MEAN:
        return mean(rows, c);
    default:
        return value_at(rows, x, y, c);
    }
}

static float pointwise(const struct cpu_layer *call, const float *values, int c)
{
    const struct matrix *matrix = &call->layer->pointwise;
    const float *weights = call->weights + matrix->offset + c;
    float sum = weights[0];
    for (int t = 0; t < matrix->terms; t++)
        sum = fmaf(values[t], weights[(t + 1) * matrix->pitch], sum);
    return sum;
}

void layer_row_plain(const struct cpu_layer *call, int y)
{
    const struct layer *layer = call->layer;
    float values[TENSOR_MAX_CHANNELS] = {0};
    for (int x = 0; x < call->target.width; x++) {
        for (int c = 0; c < layer->source.channels; c++)
            values[c] = read_value(call, &layer->source, call->source, x, y, c);
        for (int c = 0; c < call->target.channels; c++) {
            float value = layer->pointwise.terms ? pointwise(call, values, c) : values[c];
            value = activate(value, layer->activation);
            if (c < layer->addend.channels)
                value += read_value(call, &layer->addend, call->addend, x, y, c);
            rows_pixel(call->target, x, y)[c] =
                layer->ends_with_relu ? activate(value, RELU) : value;
        }
    }
}
