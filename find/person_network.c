/* MediaPipe's selfie segmentation: a MobileNetV3 that halves the picture four times, and a decoder
 * that doubles it again. Its means are over the whole picture, which is therefore one unit. */
#include "find/builder.h"

/* Squeeze and excite: a weight for each channel, from the means of all. */
static struct tensor gate_of(struct builder *builder, struct tensor tensor)
{
    const struct tensor squeezed =
        layer_pointwise(builder, read_plain(layer_mean(builder, tensor)), RELU);
    return layer_pointwise(builder, read_plain(squeezed), SIGMOID);
}

/* Widens, convolves each channel, and narrows. MobileNetV3 has a plain kind and a gated one. */
static struct tensor plain_block(struct builder *builder, struct tensor input)
{
    const struct tensor wide = layer_pointwise(builder, read_plain(input), RELU);
    return layer_pointwise(builder, read_depthwise(builder, wide, RELU), LINEAR);
}

static struct tensor gated_block(struct builder *builder, struct tensor input,
                                 enum activation activation)
{
    const struct tensor wide = layer_pointwise(builder, read_plain(input), activation);
    const struct tensor convolved = layer_copy(builder, read_depthwise(builder, wide, activation));
    return layer_pointwise(builder, read_gated(convolved, gate_of(builder, convolved)), LINEAR);
}

/* Doubles `coarse`, and mixes in the encoder's features of that size. */
static struct tensor decode(struct builder *builder, struct tensor coarse, struct tensor fine)
{
    const struct tensor doubled = layer_pointwise(builder, read_doubled(coarse), LINEAR);
    const struct tensor both = layer_copy(builder, read_plain(fine));
    add_to_last(builder, read_plain(doubled), LINEAR);
    const struct tensor mixed = layer_copy(builder, read_gated(fine, gate_of(builder, both)));
    add_to_last(builder, read_plain(doubled), LINEAR);

    const struct tensor features = layer_pointwise(builder, read_plain(mixed), RELU);
    const struct tensor refined = layer_copy(builder, read_depthwise(builder, features, RELU));
    add_to_last(builder, read_plain(features), LINEAR);
    return refined;
}

void describe_person_network(struct builder *builder)
{
    const struct tensor picture = builder_start(builder, 8, 0, 1);
    /* Each is named for how many times smaller it is than the picture. */
    const struct tensor by_2 = layer_pointwise(builder, read_window(picture), HARD_SWISH);
    const struct tensor by_4 = gated_block(builder, by_2, RELU);
    const struct tensor first_by_8 = plain_block(builder, by_4);
    const struct tensor by_8 = plain_block(builder, first_by_8);
    add_to_last(builder, read_plain(first_by_8), LINEAR);
    struct tensor by_16 = gated_block(builder, by_8, HARD_SWISH);
    for (int i = 0; i < 4; i++) {
        const struct tensor input = by_16;
        by_16 = gated_block(builder, input, HARD_SWISH);
        add_to_last(builder, read_plain(input), LINEAR);
    }

    const struct tensor wide = layer_pointwise(builder, read_plain(by_16), RELU);
    const struct tensor gate =
        layer_pointwise(builder, read_plain(layer_mean(builder, by_16)), SIGMOID);
    struct tensor features = layer_copy(builder, read_gated(wide, gate));
    features = decode(builder, features, by_8);
    features = decode(builder, features, by_4);
    features = decode(builder, features, by_2);
    /* A transposed 2x2 convolution: the four channels are 2x2 pixels of the matte. */
    layer_pointwise(builder, read_plain(features), SIGMOID);
}
