/* kernels [--only WORD,WORD] [--no-peers] [IMAGE]: the device's filters alone, beside NPP's.
 *
 * Each case goes through the planner, is held against the CPU back end, and is then timed. It
 * prints one JSON line. The image is a file that decodes to 8-bit RGB, or else a drawn one of 4K.
 */
#include <cuda_runtime_api.h>
#include <string.h>

#include "bench/kernels_npp.h"
#include "bench/kernels_steps.h"
#include "cpu/cpu.h"
#include "filter/plan/arithmetic.h"
#include "gpu/primitives/primitive.h"

#define CONVOLVE "'op':'convolve'"
#define BLUR "'op':'blur',"

/* Quotes in the keys are single, to be legible. */
static const struct bench_case cases[] = {
    {"dense 3x3", DENSE, 3, CONVOLVE, 3, 8},
    {"dense 5x5", DENSE, 5, CONVOLVE, 3, 8},
    {"dense 9x9", DENSE, 9, CONVOLVE, 3, 8},
    {"dense 15x15", DENSE, 15, CONVOLVE, 3, 8},
    {"dense 31x31", DENSE, 31, CONVOLVE, 3, 8},
    {"dense 63x63", DENSE, 63, CONVOLVE, 3, 8},
    {"dense 255x255", DENSE, 255, CONVOLVE, 3, 8},
    {"gaussian sigma 3", GAUSSIAN, 25, BLUR "'sigma':3", 3, 8},
    {"gaussian sigma 10", GAUSSIAN, 81, BLUR "'sigma':10", 3, 8},
    {"gaussian sigma 50", GAUSSIAN, 401, BLUR "'sigma':50", 3, 8},
    {"box radius 50", BOX, 101, BLUR "'radius':50", 3, 8},
    {"median 3x3", MEDIAN, 3, BLUR "'type':'median','radius':1", 3, 8},
    {"median 5x5", MEDIAN, 5, BLUR "'type':'median','radius':2", 3, 8},
    {"median 15x15", MEDIAN, 15, BLUR "'type':'median','radius':7", 3, 8},
    {"erode 3x3", ERODE, 3, "'op':'erode','radius':1", 3, 8},
    {"erode 15x15", ERODE, 15, "'op':'erode','radius':7", 3, 8},

    {"gaussian sigma 1", NO_PEER, 0, BLUR "'sigma':1", 3, 8},
    {"gaussian sigma 6", NO_PEER, 0, BLUR "'sigma':6", 3, 8},
    {"gaussian sigma 1000", NO_PEER, 0, BLUR "'sigma':1000", 3, 8},
    {"gaussian sigma 3, grey", NO_PEER, 0, BLUR "'sigma':3", 1, 8},
    {"gaussian sigma 3, RGBA", NO_PEER, 0, BLUR "'sigma':3", 4, 8},
    {"gaussian sigma 3, 16 bits", NO_PEER, 0, BLUR "'sigma':3", 3, 16},
    {"gaussian sigma 3, linear", NO_PEER, 0, BLUR "'sigma':3,'linear':true", 3, 8},
    {"gaussian sigma 10, RGBA", NO_PEER, 0, BLUR "'sigma':10", 4, 8},
    {"dense 3x3, RGBA", DENSE, 3, CONVOLVE, 4, 8},
    {"dense 15x15, RGBA", DENSE, 15, CONVOLVE, 4, 8},
    {"dense 63x63, RGBA", DENSE, 63, CONVOLVE, 4, 8},
    {"dense 63x63, 16 bits", DENSE, 63, CONVOLVE, 3, 16},
    {"disk radius 8", NO_PEER, 0, BLUR "'type':'disk','radius':8", 3, 8},
    {"disk radius 63", NO_PEER, 0, BLUR "'type':'disk','radius':63", 3, 8},
    {"disk radius 63, linear", NO_PEER, 0, BLUR "'type':'disk','radius':63,'linear':true", 3, 8},
    {"motion 125 at 30 degrees", NO_PEER, 0, BLUR "'type':'motion','length':125,'angle':30", 3, 8},
    {"box radius 5", NO_PEER, 0, BLUR "'radius':5", 3, 8},
    {"box radius 1000", NO_PEER, 0, BLUR "'radius':1000", 3, 8},
    {"box radius 50, RGBA", NO_PEER, 0, BLUR "'radius':50", 4, 8},
    {"box radius 50, linear", NO_PEER, 0, BLUR "'radius':50,'linear':true", 3, 8},
    {"erode by a disk of radius 7", NO_PEER, 0, "'op':'erode','radius':7,'shape':'disk'", 3, 8},
    {"resize to 1920", NO_PEER, 0, "'op':'resize','width':1920", 3, 8},
    {"resize to 256", NO_PEER, 0, "'op':'resize','width':256", 3, 8},
    {"resize to 5000", NO_PEER, 0, "'op':'resize','width':5000", 3, 8},
};

static struct error error;

static void require(bool ok)
{
    if (!ok)
        errx(1, "%s", error.detail);
}

/* Slopes and hard edges under a little noise. */
static struct image draw_image(void)
{
    struct image image;
    require(image_alloc(&image, (struct shape){3840, 2160, 3, 8}, &error));
    uint32_t noise = 1;
    for (int y = 0; y < image.shape.height; y++) {
        for (int i = 0; i < image.shape.width * 3; i++) {
            noise = noise * 1664525 + 1013904223;
            image_row(&image, y)[i] = (uint8_t)((i / 3 * (i % 3 + 1) + 2 * y) / 9 + (noise >> 28));
        }
    }
    return image;
}

/* Alpha repeats red. */
static struct image in_layout(const struct image *rgb, int channels, int depth)
{
    struct image image;
    require(image_alloc(
        &image, (struct shape){rgb->shape.width, rgb->shape.height, channels, depth}, &error));
    const int sample_bytes = depth / 8;
    for (int y = 0; y < image.shape.height; y++) {
        const uint8_t *from = image_row(rgb, y);
        uint8_t *to = image_row(&image, y);
        for (int x = 0; x < image.shape.width; x++, from += 3)
            for (int c = 0; c < channels; c++)
                for (int byte = 0; byte < sample_bytes; byte++)
                    *to++ = from[c % 3];
    }
    return image;
}

static struct plan *plan_case(const struct bench_case *bench_case, struct shape source)
{
    char *json = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&json, &size);
    CHECK(!stream);
    fprintf(stream, "{'steps':[{%s", bench_case->keys);
    const int side = bench_case->side, weights = bench_case->family == DENSE ? side * side : 0;
    for (int i = 0; i < weights; i++)
        fprintf(stream, "%s%d", i ? "," : ",'kernel':[", dense_weight(side, i % side, i / side));
    fputs(weights ? "]}]}" : "}]}", stream);
    CHECK(fclose(stream));
    struct plan *plan = plan_of_quoted_json(json, source, NULL);
    CHECK(plan->pass_count != 1);
    free(json);
    return plan;
}

static bool run_blurd(void *context, const struct image *source, const struct image *target)
{
    struct gpu_pass *call = context;
    call->source = *source;
    call->target = *target;
    return gpu_primitive_of(call->pass)->launch(call, shape_rect(target->shape)) == cudaSuccess;
}

/* The CPU does only some stripes, since it would take seconds over the largest kernels. */
static void check_against_cpu(const char *name, const struct plan *plan, const struct image *source,
                              const struct image *result)
{
    const int width = plan->results[0].shape.width, height = plan->results[0].shape.height,
              rows = MIN(height / 3, 24);
    const struct rect stripes[] = {{0, 0, width, rows},
                                   {0, (height - rows) / 2, width, rows},
                                   {0, height - rows, width, rows}};
    struct pass pass = plan->passes[0];
    pass.windows = stripes;
    pass.window_count = COUNT_OF(stripes);
    struct plan striped = *plan;
    striped.passes = &pass;

    struct image expected;
    struct cpu_buffers buffers = {0};
    require(cpu_input(&buffers, plan, 0, &expected, &error));
    memcpy(expected.pixels, source->pixels, shape_bytes(source->shape));
    require(cpu_run(&striped, &buffers, simd_best(), NULL, &error));
    expected = cpu_result(&buffers, plan, 0);
    for (size_t i = 0; i < COUNT_OF(stripes); i++)
        require(greatest_difference(result, &expected, stripes[i]) == 0 ||
                fail(&error, ERROR_INTERNAL, "%s differs from the CPU's result", name));
    cpu_buffers_free(&buffers);
}

/* Moves as many bytes as reading the source and writing the target, if they are of one size. */
static bool run_copy(void *context, const struct image *source, const struct image *target)
{
    (void)context;
    const size_t bytes = MIN(shape_bytes(source->shape), shape_bytes(target->shape));
    return !cudaMemcpyAsync(target->pixels, source->pixels, bytes, cudaMemcpyDeviceToDevice, NULL);
}

/* For each sample. On tensor cores these are of bytes, and a weight has two. */
static double multiply_adds(const struct pass *pass)
{
    const double width = pass->footprint.width, height = pass->footprint.height;
    switch (pass->primitive) {
    case PRIMITIVE_DENSE:
        return width * height;
    case PRIMITIVE_WHOLE_DENSE:
        return width * height * 2 * whole_dense_value_bytes(pass);
    case PRIMITIVE_SPARSE:
        return pass->sparse.tap_count;
    case PRIMITIVE_SEPARABLE:
        return width + height;
    default:
        return 0;
    }
}

/* The multiply-adds that one multiprocessor can start in a cycle. */
static int peak_rate(const struct cudaDeviceProp *device, bool tensor_cores)
{
    const int capability = device->major * 10 + device->minor;
    if (!tensor_cores)
        return capability <= 80 ? 64 : 128;
    return capability == 80 ? 2048 : capability == 90 ? 4096 : device->major == 10 ? 8192 : 1024;
}

/* The time of the pass's multiply-adds alone, at the device's top clock. */
static double arithmetic_ms(const struct pass *pass, const struct cudaDeviceProp *device)
{
    int kilohertz = 0;
    CHECK(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
    const int rate = peak_rate(device, pass->primitive == PRIMITIVE_WHOLE_DENSE);
    return multiply_adds(pass) * (double)shape_pixels(pass->target) * pass->target.channels /
           ((double)kilohertz * rate * device->multiProcessorCount);
}

static void report(const char *name, const struct pass *pass, double ms, double copy_ms,
                   struct peer_time peer)
{
    struct cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    const double bytes = (double)(shape_bytes(pass->source) + shape_bytes(pass->target));
    const double peak_ms = arithmetic_ms(pass, &device);
    const char *peak = pass->primitive == PRIMITIVE_WHOLE_DENSE ? "int8 peak" : "FMA peak";
    printf("{\"case\":\"%s\",\"ms\":%.4f,\"gb_per_s\":%.0f,", name, ms, bytes / ms / 1e6);
    if (peer.name)
        printf("\"peer\":\"NPP %s%s\",\"peer_ms\":%.4f,\"ratio\":%.2f,", peer.name,
               peer.bordered ? "" : " (no border)", peer.ms, peer.ms / ms);
    printf("\"floor\":\"%s\",\"floor_ms\":%.4f,\"width\":%d,\"height\":%d,\"device\":\"%s\"}\n",
           peak_ms > copy_ms ? peak : "copy", MAX(peak_ms, copy_ms), pass->source.width,
           pass->source.height, device.name);
    CHECK(fflush(stdout));
}

static void run_case(const struct bench_case *bench_case, const struct image *rgb, bool peers)
{
    struct image source = in_layout(rgb, bench_case->channels, bench_case->depth), result;
    struct plan *plan = plan_case(bench_case, source.shape);
    require(image_alloc(&result, plan->results[0].shape, &error));
    struct rotation rotation;
    rotation_init(&rotation, &source, plan->results[0].shape);

    uint8_t *tables = device_tables(plan);
    struct gpu_pass call = {
        .plan = plan, .pass = plan->passes, .tables = tables, .may_claim_slots = true};
    const struct gpu_primitive *primitive = gpu_primitive_of(call.pass);
    if (primitive->scratch_bytes)
        CHECK(cudaMalloc(&call.scratch, primitive->scratch_bytes(call.pass)));

    CHECK(!run_once(run_blurd, &call, &rotation, &result));
    check_against_cpu(bench_case->name, plan, &source, &result);
    const double ms = median_ms(run_blurd, &call, &rotation);
    const double copy_ms = median_ms(run_copy, NULL, &rotation);
    struct peer_time peer = {0};
    if (peers && bench_case->family != NO_PEER && bench_case->channels == 3 &&
        bench_case->depth == 8)
        peer = fastest_npp_way(bench_case, &rotation, &result);
    report(bench_case->name, call.pass, ms, copy_ms, peer);

    CHECK(cudaFree(call.scratch) || cudaFree(tables));
    rotation_free(&rotation);
    image_free(&result);
    image_free(&source);
    plan_destroy(plan);
}

int main(int argc, char **argv)
{
    const char *only = "$", *path = NULL;
    bool peers = true;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--only") == 0 && i + 1 < argc) {
            only = argv[++i];
        } else if (strcmp(argv[i], "--no-peers") == 0) {
            peers = false;
        } else if (argv[i][0] != '-' && !path) {
            path = argv[i];
        } else {
            fputs("usage: kernels [--only WORD,WORD] [--no-peers] [IMAGE]\n", stderr);
            return 2;
        }
    }
    int devices = 0;
    require((cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0) ||
            fail(&error, ERROR_GPU_UNAVAILABLE, "there is no GPU"));
    struct image rgb = path ? decode_on_host(map_file(path)) : draw_image();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (is_chosen(cases[i].name, only))
            run_case(&cases[i], &rgb, peers);
    report_steps(&rgb, only);
    image_free(&rgb);
    return 0;
}
