/* BlazeFace, full range: a backbone that halves the picture five times, and a feature pyramid that
 * doubles it three times. It was trained at 192x192, but has only convolutions, so any size that is
 * a multiple of 32 will do.
 *
 * Its 89 convolutions become 48 layers, since one layer holds a depthwise convolution and the
 * pointwise one after it. */
#include "find/builder.h"
#include "find/faces.h"

/* Two separable convolutions with few channels between them, added to their input. */
static struct tensor block(struct builder *builder, struct tensor input)
{
    const struct tensor narrow =
        layer_pointwise(builder, read_depthwise(builder, input, LINEAR), RELU);
    const struct tensor wide =
        layer_pointwise(builder, read_depthwise(builder, narrow, LINEAR), LINEAR);
    add_to_last(builder, wide.shift > input.shift ? read_pooled(input) : read_plain(input), RELU);
    return wide;
}

static struct tensor blocks(struct builder *builder, struct tensor tensor, int count)
{
    for (int i = 0; i < count; i++)
        tensor = block(builder, tensor);
    return tensor;
}

static struct tensor context_from(struct builder *builder, struct tensor coarse)
{
    return layer_pointwise(builder, read_plain(coarse), RELU);
}

/* Adds what was learnt at half the size to the backbone's features. */
static struct tensor merge(struct builder *builder, struct tensor context, struct tensor fine)
{
    const struct tensor merged = layer_pointwise(builder, read_plain(fine), RELU);
    add_to_last(builder, read_doubled(context), LINEAR);
    return merged;
}

/* Only the layers with large tensors are in chains. */
void describe_face_network(struct builder *builder)
{
    const struct tensor picture = builder_start(builder, 5, -1, 1);
    /* Each is named for how many times smaller it is than the picture. */
    const struct tensor by_2 =
        blocks(builder, layer_pointwise(builder, read_window(picture), RELU), 2);
    const struct tensor by_4 = blocks(builder, by_2, 3);
    chain_since(builder, picture);
    const struct tensor by_8 = blocks(builder, by_4, 3);
    chain_since(builder, by_4);
    const struct tensor by_16 = blocks(builder, by_8, 3);
    chain_since(builder, by_8);
    const struct tensor by_32 = blocks(builder, by_16, 4);

    const struct tensor from_32 = context_from(builder, by_32);
    const struct tensor from_16 =
        context_from(builder, blocks(builder, merge(builder, from_32, by_16), 2));
    const struct tensor from_8 =
        context_from(builder, blocks(builder, merge(builder, from_16, by_8), 2));
    chain_since(builder, from_16);
    layer_joined(builder, read_plain(block(builder, merge(builder, from_8, by_4))), CELL_CHANNELS);
    chain_since(builder, from_8);
}
