#include "cpu/find/chain.h"

/* A chain pays only if its first layer has at least this many rows for each that is made twice. */
enum { ROWS_PER_REPEAT = 9 };

/* From `top` up to but not including `bottom`. */
struct row_range {
    int top, bottom;
};

/* The rows of an inner tensor that a layer reads to make `rows`. Some may be outside it. */
static struct row_range rows_under(const struct operand *source, struct row_range rows)
{
    if (source->reading == READ_PLAIN)
        return rows;
    return (struct row_range){first_tap(rows.top, source->size, source->stride),
                              first_tap(rows.bottom - 1, source->size, source->stride) +
                                  source->size};
}

/* By the time a block adds its input, that has been made two rows further. A block that halves the
 * picture needs five rows in all. */
static int ring_height(const struct chain *chain, int i)
{
    return chain->calls[i + 1].layer->source.stride == 2 ? 8 : 4;
}

static size_t ring_floats(const struct chain *chain, int i)
{
    const struct tensor_rows target = chain->calls[i].target;
    return (size_t)ring_height(chain, i) * target.width * target.channels;
}

static size_t stripe_floats(const struct chain *chain)
{
    size_t floats = 0;
    for (int i = 0; i < chain->length - 1; i++)
        floats += ring_floats(chain, i);
    return floats;
}

unsigned chain_stripes(const struct chain *chain, const struct work *work)
{
    const unsigned stripes = MIN(work_threads(work), 1 + work_spare_cores(work));
    struct row_range repeated = {0, 0};
    for (int i = chain->length - 1; i > 0; i--)
        repeated = rows_under(&chain->calls[i].layer->source, repeated);
    const int repeats = (int)(stripes - 1) * (repeated.bottom - repeated.top);
    const bool pays =
        chain->length > 1 && repeats * ROWS_PER_REPEAT <= chain->calls[0].target.height;
    return pays && stripes * stripe_floats(chain) <= chain->spare_floats ? stripes : 0;
}

struct stripe {
    struct chain chain; /* With rings. */
    int next_rows[CHAIN_MAX_LAYERS];
};

static void give_rings(struct chain *chain, float *memory)
{
    for (int i = 0; i < chain->length - 1; i++) {
        struct cpu_layer *maker = &chain->calls[i];
        maker->target.values = memory;
        maker->target.row_mask = ring_height(chain, i) - 1;
        memory += ring_floats(chain, i);
        chain->calls[i + 1].source = maker->target;
        for (int k = i + 1; k < chain->length; k++)
            if (chain->calls[k].layer->addend.tensor.number == maker->layer->target.number)
                chain->calls[k].addend = maker->target;
    }
    for (int i = 0; i < chain->length; i++)
        chain->calls[i].prefetches = false;
}

/* Makes those of layer i's rows that are not yet made, and first whatever each of them reads. */
static void make_rows(struct stripe *stripe, int i, struct row_range rows, struct work *work)
{
    const struct cpu_layer *call = &stripe->chain.calls[i];
    const int bottom = MIN(rows.bottom, call->target.height);
    for (int y = MAX(rows.top, stripe->next_rows[i]); y < bottom; y++) {
        if (i > 0)
            make_rows(stripe, i - 1, rows_under(&call->layer->source, (struct row_range){y, y + 1}),
                      work);
        if (!work_continue(work))
            return;
        stripe->chain.make_row(call, y);
        stripe->next_rows[i] = y + 1;
    }
}

struct stripes {
    const struct chain *chain;
    unsigned count;
    struct work *work;
};

static void make_stripe(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const struct stripes *stripes = context;
    const struct chain *chain = stripes->chain;
    struct stripe stripe = {.chain = *chain};
    give_rings(&stripe.chain, chain->spare + index * stripe_floats(chain));
    const int last = chain->length - 1;
    const size_t height = chain->calls[last].target.height;
    const struct row_range rows = {(int)(height * index / stripes->count),
                                   (int)(height * (index + 1) / stripes->count)};
    make_rows(&stripe, last, rows, stripes->work);
}

bool chain_run(const struct chain *chain, unsigned stripes, struct work *work)
{
    struct stripes context = {chain, stripes, work};
    return work_parallel(work, stripes, stripes, make_stripe, &context);
}
