/* The words in which find/face_network.c and find/person_network.c describe their networks.
 *
 * Those give the wiring. Sizes and weights come from the model's file: each call that makes a
 * convolution takes the file's next one, so calls must come in the file's order. */
#pragma once

#include "find/network.h"
#include "find/tflite.h"

struct builder {
    struct network *network;
    struct tflite file;
};

void describe_face_network(struct builder *builder);
void describe_person_network(struct builder *builder);

/* The first call. Returns the input. */
struct tensor builder_start(struct builder *builder, int unit_shift, float black, float white);

/* Makes the last layer's target the output, and gives each tensor its memory. */
void builder_finish(struct builder *builder);

/* Ways to read a tensor: see enum reading. */
struct operand read_plain(struct tensor tensor);
struct operand read_pooled(struct tensor tensor);
struct operand read_doubled(struct tensor tensor);
struct operand read_gated(struct tensor tensor, struct tensor gate);
struct operand read_window(struct tensor tensor);
struct operand read_depthwise(struct builder *builder, struct tensor tensor,
                              enum activation activation);

/* Each of these adds a layer, and returns its target. */
struct tensor layer_copy(struct builder *builder, struct operand source);
struct tensor layer_mean(struct builder *builder, struct tensor tensor);
struct tensor layer_pointwise(struct builder *builder, struct operand source,
                              enum activation activation);
/* The first `channels` outputs of as many convolutions as that takes. */
struct tensor layer_joined(struct builder *builder, struct operand source, int channels);

/* Gives the last layer an addend. `then` is LINEAR or RELU. */
void add_to_last(struct builder *builder, struct operand addend, enum activation then);

/* Makes a chain of the layers that came after `before`, of which there may be CHAIN_MAX_LAYERS. The
 * sources of all but the first must be plain or 3x3, and an inner addend must be the source of the
 * layer before. */
void chain_since(struct builder *builder, struct tensor before);
