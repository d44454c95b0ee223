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

struct device_plan device_plan_create(const struct plan *plan)
{
    struct device_plan on_device = {.plan = plan};
    for (int i = 0; i < plan->buffer_count; i++)
        on_device.buffers[i] = poisoned_device_block(plan->buffer_bytes[i]);
    on_device.tables = poisoned_device_block(plan->table_bytes);
    for (int i = 0; i < plan->table_count; i++)
        assert_cuda(cudaMemcpy(on_device.tables + plan->tables[i].offset, plan->tables[i].data,
                               plan->tables[i].bytes, cudaMemcpyHostToDevice));
    return on_device;
}

void device_plan_destroy(const struct device_plan *on_device)
{
    for (int i = 0; i < on_device->plan->buffer_count; i++)
        assert_cuda(cudaFree(on_device->buffers[i]));
    assert_cuda(cudaFree(on_device->tables));
    assert_cuda(cudaFree(on_device->scratch));
}

/* Each pass gets scratch memory of just the size that it asks for. */
static void launch_pass(struct device_plan on_device, const struct pass *pass, bool in_bands)
{
    const struct gpu_primitive *primitive = gpu_primitive_of(pass);
    on_device.scratch =
        poisoned_device_block(primitive->scratch_bytes ? primitive->scratch_bytes(pass) : 0);
    for (int w = 0; w < pass->window_count; w++) {
        struct rect rest = pass->windows[w];
        while (rest.height > 0) {
            struct rect band = rest;
            if (in_bands && !primitive->whole_windows)
                band.height = random_between(1, rest.height);
            assert_cuda(device_plan_launch(&on_device, pass, band, NULL, true));
            rest.y += band.height;
            rest.height -= band.height;
        }
    }
    assert_cuda(cudaDeviceSynchronize());
    assert_cuda(cudaFree(on_device.scratch));
}

static struct image result_on_gpu(const struct plan *plan, const struct image *source,
                                  bool in_bands)
{
    const struct device_plan on_device = device_plan_create(plan);
    assert_cuda(cudaMemcpy(on_device.buffers[0], source->pixels, shape_bytes(source->shape),
                           cudaMemcpyHostToDevice));
    for (int i = 1; i < plan->input_count; i++) {
        struct image extra = patchy_image(plan->inputs[i].shape);
        assert_cuda(cudaMemcpy(on_device.buffers[i], extra.pixels, shape_bytes(extra.shape),
                               cudaMemcpyHostToDevice));
        image_free(&extra);
    }
    for (int i = 0; i < plan->pass_count; i++)
        launch_pass(on_device, &plan->passes[i], in_bands);

    struct image result;
    struct error error;
    assert_true(image_alloc(&result, plan->results[0].shape, &error));
    assert_cuda(cudaMemcpy(result.pixels, on_device.buffers[plan->results[0].buffer],
                           shape_bytes(result.shape), cudaMemcpyDeviceToHost));
    device_plan_destroy(&on_device);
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
