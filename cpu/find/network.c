/* Runs a network's layers in turn, each in bands of rows that idle cores may take, unless it pays
 * to run a chain of them together. */
#include "cpu/find/chain.h"
#include "cpu/find/search.h"

/* In multiply-adds: about 20 us for a band, and 100 us for a thread to be worth waking. Storing a
 * value takes as long as STORE_COST of them. */
enum { BAND_COST = 1 << 20, THREAD_COST = 5 << 20, STORE_COST = 16 };

/* In a larger workspace, prefetching can halve the time. In a smaller one it costs a tenth. */
#define CACHED_BYTES (16 * MIB)

static layer_row *const rows_by_level[] = {
    [SIMD_NONE] = layer_row_plain,
#if defined __x86_64__
    [SIMD_BASELINE] = layer_row_sse2,
    [SIMD_AVX2] = layer_row_avx2,
    [SIMD_AVX512] = layer_row_avx512,
#elif defined __aarch64__
    [SIMD_BASELINE] = layer_row_neon,
#endif
};

struct bands {
    struct cpu_layer call;
    layer_row *make_row;
    int height;
};

static void run_band(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const struct bands *bands = context;
    const int top = (int)index * bands->height;
    for (int y = top; y < MIN(top + bands->height, bands->call.target.height); y++)
        bands->make_row(&bands->call, y);
}

static bool run_layer(const struct cpu_layer *call, layer_row *make_row, struct work *work)
{
    const struct tensor_rows target = call->target;
    const size_t row_cost =
        (size_t)target.width * (layer_multiply_adds(call->layer) + STORE_COST * target.channels);
    struct bands bands = {*call, make_row, (int)div_up(BAND_COST, row_cost)};
    const unsigned threads = (unsigned)div_up(row_cost * target.height, THREAD_COST);
    return work_parallel(work, div_up(target.height, bands.height), threads, run_band, &bands);
}

static struct tensor_rows all_rows(struct tensor_view view)
{
    return (struct tensor_rows){view.values, view.width, view.height, view.channels, ~0};
}

static struct cpu_layer call_for(const struct network *network, const struct layer *layer,
                                 struct workspace workspace, struct input_place place)
{
    return (struct cpu_layer){
        .layer = layer,
        .weights = network->weights,
        .gate = view_of(layer->source.gate, workspace, place).values,
        .source = all_rows(view_of(layer->source.tensor, workspace, place)),
        .addend = all_rows(view_of(layer->addend.tensor, workspace, place)),
        .target = all_rows(view_of(layer->target, workspace, place)),
        .prefetches = workspace_bytes(network, (size_t)place.width * place.height) > CACHED_BYTES,
    };
}

bool cpu_run_network(const struct network *network, struct workspace workspace,
                     struct input_place place, enum simd_level simd, struct work *work)
{
    const int spare = network->floats_per_unit - network->outer_floats_per_unit;
    struct chain chain = {
        .make_row = rows_by_level[simd],
        .spare = workspace.memory + workspace.units * network->outer_floats_per_unit,
        .spare_floats = workspace.units * spare,
    };
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        chain.calls[chain.length++] = call_for(network, layer, workspace, place);
        if (network->is_inner[layer->target.number])
            continue;
        const unsigned stripes = chain_stripes(&chain, work);
        if (stripes && !chain_run(&chain, stripes, work))
            return false;
        for (int k = 0; !stripes && k < chain.length; k++)
            if (!run_layer(&chain.calls[k], chain.make_row, work))
                return false;
        chain.length = 0;
    }
    return true;
}
