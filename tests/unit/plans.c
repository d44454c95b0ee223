#include "tests/unit/plans.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "cpu/cpu.h"
#include "filter/plan/arithmetic.h"

struct plan *plan_for_source(const char *json, const struct source_info *source)
{
    struct error error;
    struct kernel_library *library = kernel_library_create();
    struct spec_keys *keys = spec_keys_create();
    struct spec *spec = spec_keys_add_json(keys, text_of(json), &error)
                            ? spec_parse(SPEC_PROCESS, keys, NULL, library, &error)
                            : NULL;
    struct colour_outcome colour;
    struct plan *plan = spec ? spec_plan(spec, source, SIZE_MAX, &colour, &error) : NULL;
    spec_destroy(spec);
    spec_keys_destroy(keys);
    kernel_library_destroy(library);
    if (!plan)
        fail_msg("%.300s was refused: %s", json, error.detail);
    return plan;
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
    assert_true(cpu_run(plan, &buffers, simd, work, &error));
    return cpu_result(&buffers, plan, 0); /* The only buffer that is left. */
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
