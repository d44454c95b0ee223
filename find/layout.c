/* Gives each tensor its place in a workspace. Tensors that are never needed at the same time may
 * share memory, and a residual layer writes over its addend. */
#include "find/builder.h"

enum { MAX_TENSORS = NETWORK_MAX_LAYERS + 1, ALIGNED_FLOATS = WEIGHT_ALIGNMENT / sizeof(float) };

/* The memory of one tensor, and of those that are written over it. Times are tensors' numbers. */
struct block {
    int size, offset;
    int made, last_read;
    int begun; /* When its chain starts, or `made` if it is in none. */
    bool is_inner, placed;
};

static struct block block_for(const struct network *network, struct tensor tensor)
{
    const int size = tensor.channels << 2 * (network->unit_shift - tensor.shift);
    int begun = tensor.number;
    while (begun > 0 && network->is_inner[begun - 1])
        begun--;
    return (struct block){.size = (int)round_up(size, ALIGNED_FLOATS),
                          .made = tensor.number,
                          .last_read = tensor.number,
                          .begun = begun,
                          .is_inner = network->is_inner[tensor.number]};
}

static bool can_overwrite_addend(const struct layer *layer, const struct block *blocks)
{
    const struct tensor *addend = &layer->addend.tensor;
    return layer->addend.reading == READ_PLAIN && addend->channels == layer->target.channels &&
           addend->number != layer->source.tensor.number &&
           blocks[addend->number].last_read == layer->target.number;
}

/* Sets `owners[n]` to the number of the block that holds tensor n. The others have no size. */
static void list_blocks(const struct network *network, struct block *blocks, int *owners)
{
    blocks[0] = block_for(network, network->input);
    for (int n = 1; n <= network->layer_count; n++) {
        const struct layer *layer = &network->layers[n - 1];
        blocks[n] = block_for(network, layer->target);
        blocks[layer->source.tensor.number].last_read = n;
        blocks[layer->source.gate.number].last_read = n;
        if (layer->addend.reading != READ_NOTHING)
            blocks[layer->addend.tensor.number].last_read = n;
    }
    for (int n = 1; n <= network->layer_count; n++) {
        const struct layer *layer = &network->layers[n - 1];
        owners[n] = can_overwrite_addend(layer, blocks) ? owners[layer->addend.tensor.number] : n;
    }
    for (int n = 1; n <= network->layer_count; n++)
        if (owners[n] != n) {
            blocks[owners[n]].last_read = blocks[n].last_read;
            blocks[owners[n]].is_inner &= blocks[n].is_inner;
            blocks[n].size = 0;
        }
}

static bool collide(const struct block *a, const struct block *b)
{
    /* Run together, a chain writes its last target from the start, and no inner tensor. */
    const bool outer = !a->is_inner && !b->is_inner;
    return (outer ? a->begun : a->made) <= b->last_read &&
           (outer ? b->begun : b->made) <= a->last_read && a->offset < b->offset + b->size &&
           b->offset < a->offset + a->size;
}

/* Puts the largest such block that has no place into the lowest gap, and returns where it ends. */
static int place_largest(struct block *blocks, int count, bool inner)
{
    struct block *block = NULL;
    for (int i = 0; i < count; i++)
        if (!blocks[i].placed && blocks[i].is_inner == inner &&
            (!block || blocks[i].size > block->size))
            block = &blocks[i];
    if (!block)
        return 0;
    for (int i = 0; i < count; i++)
        if (blocks[i].placed && collide(block, &blocks[i])) {
            block->offset = blocks[i].offset + blocks[i].size;
            i = -1; /* It may now collide with an earlier one. */
        }
    block->placed = true;
    return block->offset + block->size;
}

static int place_all(struct block *blocks, int count, bool inner)
{
    int most = 0;
    for (int i = 0; i < count; i++) {
        const int end = place_largest(blocks, count, inner);
        most = MAX(most, end);
    }
    return most;
}

void builder_finish(struct builder *builder)
{
    struct network *network = builder->network;
    struct block blocks[MAX_TENSORS] = {0};
    int owners[MAX_TENSORS] = {0};
    list_blocks(network, blocks, owners);
    network->outer_floats_per_unit = place_all(blocks, network->layer_count + 1, false);
    const int inner_end = place_all(blocks, network->layer_count + 1, true);
    network->floats_per_unit = MAX(network->outer_floats_per_unit, inner_end);
    for (int i = 0; i < network->layer_count; i++) {
        struct layer *layer = &network->layers[i];
        struct tensor *const tensors[] = {&layer->source.tensor, &layer->source.gate,
                                          &layer->addend.tensor, &layer->target};
        for (size_t k = 0; k < COUNT_OF(tensors); k++)
            tensors[k]->offset = blocks[owners[tensors[k]->number]].offset;
    }
    network->input.offset = blocks[0].offset;
    network->output = network->layers[network->layer_count - 1].target;
}
