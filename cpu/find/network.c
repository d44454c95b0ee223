/* Runs a network's layers in turn, each in bands of rows that idle cores may take. */
#include "cpu/find/layer.h"
#include "cpu/find/search.h"

/* In multiply-adds: about 20 us for a band, and 100 us for a thread to be worth waking. Storing a
 * value takes as long as STORE_COST of them. */
enum { BAND_COST = 1 << 20, THREAD_COST = 5 << 20, STORE_COST = 16 };

/* In a larger workspace, prefetching nearly halves the time. In a smaller one it costs a tenth. */
#define CACHED_BYTES (6 * MIB)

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

bool cpu_run_network(const struct network *network, struct workspace workspace,
                     struct input_place place, enum simd_level simd, struct work *work)
{
    const size_t bytes = workspace_bytes(network, (size_t)place.width * place.height);
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const struct tensor_view target = view_of(layer->target, workspace, place);
        const size_t row_cost =
            (size_t)target.width * (layer_multiply_adds(layer) + STORE_COST * target.channels);
        struct bands bands = {
            .call = {.layer = layer,
                     .weights = network->weights,
                     .source = view_of(layer->source.tensor, workspace, place),
                     .gate = view_of(layer->source.gate, workspace, place),
                     .addend = view_of(layer->addend.tensor, workspace, place),
                     .target = target,
                     .prefetches = bytes > CACHED_BYTES},
            .make_row = rows_by_level[simd],
            .height = (int)div_up(BAND_COST, row_cost),
        };
        const unsigned threads = (unsigned)div_up(row_cost * target.height, THREAD_COST);
        if (!work_parallel(work, div_up(target.height, bands.height), threads, run_band, &bands))
            return false;
    }
    return true;
}
