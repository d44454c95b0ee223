/* NPP's ways to do each case. Most come with and without a border; those without read past the
 * image's edges and are wrong there, but they are often quicker, so they count too. */
#include "bench/kernels_npp.h"

#include <math.h>

#include "bench/npp_context.h"

enum method {
    FILTER_FLOAT,
    FILTER_WHOLE,
    ROWS_FLOAT,
    COLUMNS_FLOAT,
    GAUSS,
    BOX_PLAIN,
    BOX_ADVANCED,
    MEDIAN_PLAIN,
    ERODE_ELEMENT,
    ERODE_3X3,
    MINIMUM,
};

/* One call with the whole kernel, or one for its row and then one for its column. */
static const struct way {
    const char *name;
    enum family family;
    enum method method;
    bool two_calls;
} ways[] = {
    {"Filter32f", DENSE, FILTER_FLOAT, false},
    {"Filter", DENSE, FILTER_WHOLE, false},
    {"FilterRow32f + FilterColumn32f", GAUSSIAN, ROWS_FLOAT, true},
    {"FilterGaussAdvanced", GAUSSIAN, GAUSS, false},
    {"FilterRow32f + FilterColumn32f", BOX, ROWS_FLOAT, true},
    {"FilterBox", BOX, BOX_PLAIN, false},
    {"FilterBox twice", BOX, BOX_PLAIN, true},
    {"FilterBoxAdvanced", BOX, BOX_ADVANCED, false},
    {"FilterMedian", MEDIAN, MEDIAN_PLAIN, false},
    {"Erode", ERODE, ERODE_ELEMENT, false},
    {"Erode twice", ERODE, ERODE_ELEMENT, true},
    {"Erode3x3", ERODE, ERODE_3X3, false},
    {"FilterMin", ERODE, MINIMUM, false},
    {"FilterMin twice", ERODE, MINIMUM, true},
};

struct peer {
    const struct way *way;
    bool bordered;
    int side, divisor;
    NppStreamContext context;
    /* On the device. */
    Npp32f *weights;
    Npp32s *whole_weights;
    Npp8u *ones, *buffer;
    struct image between;
};

static NppStatus call(const struct peer *peer, enum method method, NppiSize kernel_size,
                      const struct image *source, const struct image *target)
{
    const NppiSize size = {source->shape.width, source->shape.height};
    const NppiPoint origin = {0, 0}, anchor = {kernel_size.width / 2, kernel_size.height / 2};
    const int step = (int)source->stride, side = peer->side;

#define WITH_BORDER source->pixels, step, size, origin, target->pixels, step, size
#define WITHOUT_BORDER source->pixels, step, target->pixels, step, size
#define EITHER(name, type, ...)                                                                  \
    (peer->bordered ? nppi##name##Border##type##_8u_C3R_Ctx(WITH_BORDER, __VA_ARGS__,            \
                                                            NPP_BORDER_REPLICATE, peer->context) \
                    : nppi##name##type##_8u_C3R_Ctx(WITHOUT_BORDER, __VA_ARGS__, peer->context))

    switch (method) {
    case FILTER_FLOAT:
        return EITHER(Filter, 32f, peer->weights, kernel_size, anchor);
    case FILTER_WHOLE:
        return EITHER(Filter, , peer->whole_weights, kernel_size, anchor, peer->divisor);
    case ROWS_FLOAT:
        return EITHER(FilterRow, 32f, peer->weights, side, side / 2);
    case COLUMNS_FLOAT:
        return EITHER(FilterColumn, 32f, peer->weights, side, side / 2);
    case GAUSS:
        return EITHER(FilterGaussAdvanced, , side, peer->weights);
    case BOX_PLAIN:
        return EITHER(FilterBox, , kernel_size, anchor);
    case MEDIAN_PLAIN:
        if (peer->bordered && side > 5) /* NPP 13.0 faults on 4K at 15x15. */
            return NPP_MASK_SIZE_ERROR;
        return EITHER(FilterMedian, , kernel_size, anchor, peer->buffer);
    case ERODE_ELEMENT:
        return EITHER(Erode, , peer->ones, kernel_size, anchor);
    case MINIMUM:
        return EITHER(FilterMin, , kernel_size, anchor);
    case BOX_ADVANCED:
        return peer->bordered ? nppiFilterBoxBorderAdvanced_8u_C3R_Ctx(WITH_BORDER, kernel_size,
                                                                       anchor, NPP_BORDER_REPLICATE,
                                                                       peer->buffer, peer->context)
                              : NPP_NOT_IMPLEMENTED_ERROR;
    case ERODE_3X3:
        if (side != 3)
            return NPP_MASK_SIZE_ERROR;
        return peer->bordered
                   ? nppiErode3x3Border_8u_C3R_Ctx(WITH_BORDER, NPP_BORDER_REPLICATE, peer->context)
                   : nppiErode3x3_8u_C3R_Ctx(WITHOUT_BORDER, peer->context);
    }
    return NPP_NOT_IMPLEMENTED_ERROR;
}

static bool run_way(void *context, const struct image *source, const struct image *target)
{
    const struct peer *peer = context;
    const enum method method = peer->way->method;
    const int side = peer->side;
    if (!peer->way->two_calls)
        return call(peer, method, (NppiSize){side, side}, source, target) == NPP_SUCCESS;
    return call(peer, method, (NppiSize){side, 1}, source, &peer->between) == NPP_SUCCESS &&
           call(peer, method == ROWS_FLOAT ? COLUMNS_FLOAT : method, (NppiSize){1, side},
                &peer->between, target) == NPP_SUCCESS;
}

/* The whole kernel of a dense case, or one row of any other. */
static void upload_weights(struct peer *peer, enum family family)
{
    enum { MAX_WEIGHTS = 255 * 255 };
    const int side = peer->side, radius = side / 2, count = family == DENSE ? side * side : side;
    CHECK(count > MAX_WEIGHTS);
    static Npp32f weights[MAX_WEIGHTS];
    static Npp32s whole_weights[MAX_WEIGHTS];
    double sum = 0;
    for (int i = 0; i < count; i++) {
        const double sigmas = 4.0 * (i - radius) / radius;
        whole_weights[i] = family == DENSE ? dense_weight(side, i % side, i / side) : 1;
        weights[i] = (float)(family == GAUSSIAN ? exp(-sigmas * sigmas / 2) : whole_weights[i]);
        sum += weights[i];
    }
    for (int i = 0; i < count; i++)
        weights[i] = (float)(weights[i] / sum);
    peer->divisor = (int)sum;
    peer->weights = device_copy(weights, sizeof weights);
    peer->whole_weights = device_copy(whole_weights, sizeof whole_weights);
    CHECK(cudaMalloc((void **)&peer->ones, (size_t)side * side));
    CHECK(cudaMemset(peer->ones, 1, (size_t)side * side));
}

static size_t buffer_bytes(const struct peer *peer, enum family family, struct shape shape)
{
    const NppiSize size = {shape.width, shape.height}, kernel_size = {peer->side, peer->side};
    Npp32u plain = 0, bordered = 0;
    int box = 0;
    if (family == BOX)
        CHECK(nppiFilterBoxBorderAdvancedGetDeviceBufferSize(size, shape.channels, &box));
    if (family == MEDIAN) {
        CHECK(nppiFilterMedianGetBufferSize_8u_C3R_Ctx(size, kernel_size, &plain, peer->context));
        CHECK(nppiFilterMedianBorderGetBufferSize_8u_C3R_Ctx(size, kernel_size, &bordered,
                                                             NPP_BORDER_REPLICATE, peer->context));
    }
    return (size_t)box + MAX(plain, bordered);
}

/* Says on stderr how it went. Infinite if the way is refused, or gives another picture. */
static double time_way(struct peer *peer, const char *case_name, const struct rotation *rotation,
                       const struct image *expected, const struct image *result)
{
    if (!run_once(run_way, peer, rotation, result))
        return INFINITY;
    /* NPP truncates, and keeps only 8 bits between two calls. */
    const int tolerance = peer->way->family == MEDIAN || peer->way->family == ERODE ? 0 : 3;
    const int edge = peer->side / 2;
    const struct rect inside = {edge, edge, result->shape.width - 2 * edge,
                                result->shape.height - 2 * edge};
    const int difference = greatest_difference(result, expected, inside);
    const double ms = median_ms(run_way, peer, rotation);
    fprintf(stderr, "%s: NPP %s%s: %.4f ms, within %d\n", case_name, peer->way->name,
            peer->bordered ? " with border" : "", ms, difference);
    return difference <= tolerance ? ms : INFINITY;
}

struct peer_time fastest_npp_way(const struct bench_case *bench_case,
                                 const struct rotation *rotation, const struct image *expected)
{
    struct peer peer = {.side = bench_case->side, .between = device_image(expected->shape)};
    CHECK(npp_context_for(&peer.context, NULL));
    upload_weights(&peer, bench_case->family);
    CHECK(cudaMalloc((void **)&peer.buffer,
                     buffer_bytes(&peer, bench_case->family, expected->shape)));
    struct image result;
    struct error error;
    CHECK(!image_alloc(&result, expected->shape, &error));

    struct peer_time fastest = {.ms = INFINITY};
    for (size_t i = 0; i < 2 * COUNT_OF(ways); i++) {
        peer.way = &ways[i / 2];
        peer.bordered = i % 2;
        if (peer.way->family != bench_case->family)
            continue;
        const double ms = time_way(&peer, bench_case->name, rotation, expected, &result);
        if (ms < fastest.ms)
            fastest = (struct peer_time){peer.way->name, peer.bordered, ms};
    }

    image_free(&result);
    device_image_free(&peer.between);
    CHECK(cudaFree(peer.weights) || cudaFree(peer.whole_weights) || cudaFree(peer.ones) ||
          cudaFree(peer.buffer));
    return fastest;
}
