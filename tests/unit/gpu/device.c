#include "tests/unit/gpu/device.h"

#include "gpu/primitives/primitive.h"

void *poisoned_device_block(size_t bytes)
{
    void *block = NULL;
    if (bytes) {
        assert_cuda(cudaMalloc(&block, bytes));
        assert_cuda(cudaMemset(block, 0xcd, bytes));
    }
    return block;
}

static void launch_pass(struct gpu_pass *call, bool in_bands)
{
    const struct gpu_primitive *primitive = gpu_primitive_of(call->pass);
    call->scratch =
        poisoned_device_block(primitive->scratch_bytes ? primitive->scratch_bytes(call->pass) : 0);
    for (int w = 0; w < call->pass->window_count; w++) {
        struct rect rest = call->pass->windows[w];
        while (rest.height > 0) {
            struct rect band = rest;
            if (in_bands && !primitive->whole_windows)
                band.height = random_between(1, rest.height);
            assert_cuda(primitive->launch(call, band));
            rest.y += band.height;
            rest.height -= band.height;
        }
    }
    assert_cuda(cudaDeviceSynchronize());
    assert_cuda(cudaFree(call->scratch));
}

static struct image result_on_gpu(const struct plan *plan, const struct image *source,
                                  bool in_bands)
{
    void *buffers[PLAN_MAX_BUFFERS];
    for (int i = 0; i < PLAN_MAX_BUFFERS; i++)
        buffers[i] = poisoned_device_block(plan->buffer_bytes[i]);
    assert_cuda(
        cudaMemcpy(buffers[0], source->pixels, shape_bytes(source->shape), cudaMemcpyHostToDevice));
    for (int i = 1; i < plan->input_count; i++) {
        struct image extra = patchy_image(plan->inputs[i].shape);
        assert_cuda(
            cudaMemcpy(buffers[i], extra.pixels, shape_bytes(extra.shape), cudaMemcpyHostToDevice));
        image_free(&extra);
    }
    uint8_t *tables = poisoned_device_block(plan->table_bytes);
    for (int i = 0; i < plan->table_count; i++)
        assert_cuda(cudaMemcpy(tables + plan->tables[i].offset, plan->tables[i].data,
                               plan->tables[i].bytes, cudaMemcpyHostToDevice));

    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        struct gpu_pass call = {
            .may_claim_slots = true,
            .plan = plan,
            .pass = pass,
            .source = image_at(buffers[pass->from], pass->source),
            .second = image_at(pass->second == NO_BUFFER ? NULL : buffers[pass->second],
                               pass->second_source),
            .mask =
                image_at(pass->mask == NO_BUFFER ? NULL : buffers[pass->mask], pass->mask_shape),
            .target = image_at(buffers[pass->to], pass->target),
            .tables = tables,
        };
        launch_pass(&call, in_bands);
    }

    struct image result;
    struct error error;
    assert_true(image_alloc(&result, plan->results[0].shape, &error));
    assert_cuda(cudaMemcpy(result.pixels, buffers[plan->results[0].buffer],
                           shape_bytes(plan->results[0].shape), cudaMemcpyDeviceToHost));
    for (int i = 0; i < PLAN_MAX_BUFFERS; i++)
        assert_cuda(cudaFree(buffers[i]));
    assert_cuda(cudaFree(tables));
    return result;
}

void assert_gpu_runs_as_plain_c(const struct plan *plan, const char *what)
{
    struct image image = random_image(plan->inputs[0].shape);
    struct image want = result_on_cpu(plan, &image, SIMD_NONE, NULL);
    for (int in_bands = 0; in_bands <= 1; in_bands++) {
        struct image got = result_on_gpu(plan, &image, in_bands);
        assert_images_match(&got, &want, 0, what);
        image_free(&got);
    }
    image_free(&want);
    image_free(&image);
}

void assert_gpu_matches_plain_c(const char *json, struct shape source, int orientation)
{
    struct plan *plan = plan_from_json(json, source, orientation);
    assert_gpu_runs_as_plain_c(plan, json);
    plan_destroy(plan);
}
