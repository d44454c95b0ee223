#include "tests/unit/plans.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "cpu/cpu.h"
#include "filter/plan/arithmetic.h"

static struct plan *make_plan(const char *json, const struct source_info *source,
                              const struct source_info *by_use)
{
    struct error error;
    struct kernel_library *library = kernel_library_create();
    struct spec_keys *keys = spec_keys_create(NULL);
    static const char *const names[] = {"matte", "logo"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(json, names[i]))
            assert_true(spec_keys_add_file(
                keys, (struct named_file){text_of(names[i]), text_of(names[i])}, &error));
    struct spec_pictures pictures = {0};
    struct spec *spec = spec_keys_add_json(keys, text_of(json), &error)
                            ? spec_parse(SPEC_PROCESS, keys, NULL, &pictures, library, NULL, &error)
                            : NULL;
    struct plan_sources sources = {source, .pictures = &pictures, .max_pixels = SIZE_MAX};
    for (int i = 0; i < pictures.count; i++)
        sources.picture_infos[i] = &by_use[pictures.items[i].use];
    struct plan_notes notes;
    struct plan *plan = spec ? spec_plan(spec, &sources, &notes, &error) : NULL;
    spec_destroy(spec);
    spec_keys_destroy(keys);
    kernel_library_destroy(library);
    if (!plan)
        fail_msg("%.300s was refused: %s", json, error.detail);
    return plan;
}

struct plan *plan_for_source(const char *json, const struct source_info *source)
{
    return make_plan(json, source, NULL);
}

struct plan *plan_with_pictures(const char *json, struct shape source, struct shape matte,
                                struct shape logo)
{
    const struct source_info by_use[] = {[PICTURE_MASK] = {.shape = matte, .orientation = 1},
                                         [PICTURE_OVERLAY] = {.shape = logo, .orientation = 1}};
    return make_plan(json, &(struct source_info){.shape = source, .orientation = 1}, by_use);
}

struct image patchy_image(struct shape shape)
{
    struct image image;
    struct error error;
    assert_true(image_alloc(&image, shape, &error));
    memset(image.pixels, 0, shape_bytes(shape));
    for (int y = 0; y < shape.height; y++) {
        for (int i = 0; i < shape.width * shape.channels; i++) {
            const int patch = (2 * y / shape.height + 2 * i / (shape.width * shape.channels)) % 3;
            const uint32_t noise = (uint32_t)(i * 7919 + y * 104729) * 2654435761U >> 16;
            set_sample(&image, i, y, (patch == 1 ? (int)noise : -(patch == 0)) & shape_top(shape));
        }
    }
    return image;
}

struct plan *plan_from_json(const char *json, struct shape source, int orientation)
{
    return plan_for_source(json,
                           &(struct source_info){.shape = source, .orientation = orientation});
}

struct image result_on_cpu(const struct plan *plan, const struct image *source,
                           enum simd_level simd, struct work *work)
{
    struct error error;
    struct cpu_buffers buffers = {0};
    struct image input;
    assert_true(cpu_input(&buffers, plan, 0, &input, &error));
    memcpy(input.pixels, source->pixels, shape_bytes(source->shape));
    for (int i = 1; i < plan->input_count; i++)
        buffers.blocks[i] = patchy_image(plan->inputs[i].shape).pixels;
    assert_true(cpu_run(plan, &buffers, simd, work, &error));
    const struct image result = cpu_result(&buffers, plan, 0);
    buffers.blocks[plan->results[0].buffer] = NULL;
    cpu_buffers_free(&buffers);
    return result;
}

void assert_simd_runs_as_plain_c(const struct plan *plan, const char *what)
{
    struct image image = random_image(plan->inputs[0].shape);
    struct image want = result_on_cpu(plan, &image, SIMD_NONE, NULL);
    for (enum simd_level simd = SIMD_NONE; simd <= simd_best(); simd++) {
        for (unsigned threads = simd == SIMD_NONE ? 3 : 1; threads <= 3; threads += 2) {
            struct test_work work;
            test_work_init(&work, threads, LONG_MAX);
            struct image got = result_on_cpu(plan, &image, simd, &work.work);
            assert_images_match(&got, &want, 0, what);
            image_free(&got);
        }
    }
    image_free(&want);
    image_free(&image);
}

void assert_simd_matches_plain_c(const char *json, struct shape source, int orientation)
{
    struct plan *plan = plan_from_json(json, source, orientation);
    assert_simd_runs_as_plain_c(plan, json);
    plan_destroy(plan);
}

static void add_stack(float *weights, const struct pass *pass, const struct stack *stack)
{
    for (int t = 0; t < stack->count; t++) {
        float *row = weights + (ptrdiff_t)(stack->j + t) * pass->footprint.width;
        if (!pass->sparse.flat)
            row[stack->i] = stack->weights[t];
        for (int i = 0; pass->sparse.flat && i < stack->i; i++)
            row[i] += stack->weights[t] * pass->sparse.flat_weight;
    }
}

float *weights_of_pass(const struct pass *pass)
{
    const enum primitive kind = pass->primitive;
    if (kind != PRIMITIVE_DENSE && kind != PRIMITIVE_WHOLE_DENSE && kind != PRIMITIVE_SPARSE)
        return NULL;
    const int area = pass->footprint.width * pass->footprint.height;
    float *weights = calloc((size_t)area, sizeof *weights);
    assert_non_null(weights);
    for (int k = 0; k < area && kind == PRIMITIVE_DENSE; k++)
        weights[k] = pass->dense.weights[k];
    for (int k = 0; k < area && kind == PRIMITIVE_WHOLE_DENSE; k++)
        weights[k] = (float)pass->whole_dense.weights[k] * pass->whole_dense.scale *
                     whole_dense_unit(&pass->levels);
    for (int s = 0; kind == PRIMITIVE_SPARSE && s < pass->sparse.stack_count; s++)
        add_stack(weights, pass, &pass->sparse.stacks[s]);
    return weights;
}
