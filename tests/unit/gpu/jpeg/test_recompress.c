/* `recompress=changed` from file to file on the device, against the host: the same bytes. */
#include <limits.h>
#include <stdlib.h>

#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "tests/unit/codec/codec_check.h"
#include "tests/unit/gpu/require_gpu.h"
#include "tests/unit/jpeg_files.h"
#include "tests/unit/plans.h"

static const struct turn turns[] = {
    [2] = {true, false, false}, {true, true, false}, {false, true, false}, {false, false, true},
    {false, true, true},        {true, true, true},  {true, false, true}};

struct trial {
    struct reader reader;
    struct plan *plan;
    struct writer writer;
};

static struct buffer on_host(struct trial *trial)
{
    struct writer writer = trial->writer;
    struct cpu_buffers buffers = {0};
    struct image input;
    struct error error;
    assert_true(cpu_input(&buffers, trial->plan, 0, &input, &error));
    assert_true(reader_read(&trial->reader, &input, NULL, &error));
    assert_true(cpu_run(trial->plan, &buffers, simd_best(), NULL, &error));
    const struct image result = cpu_result(&buffers, trial->plan, 0);
    writer.marks = cpu_marks(&buffers, trial->plan, 0);
    assert_true(writer_write(&writer, &result, NULL, &error));
    cpu_buffers_free(&buffers);
    return writer.file;
}

/* Empty if the device hands the file to the host. */
static struct buffer on_device(struct gpu *gpu, const struct trial *trial)
{
    struct writer writer = trial->writer;
    struct test_work work;
    struct error error;
    test_work_init(&work, 1, LONG_MAX);
    struct gpu_file *file = gpu->unpack(&trial->reader, &work.work);
    assert_non_null(file);
    const struct gpu_job job = {trial->plan, {file}, &writer, .work = &work.work, .error = &error};
    struct gpu_hold *hold;
    struct image pixels;
    assert_int_equal(gpu->hold(gpu, &job, &hold), GPU_DONE);
    assert_int_equal(gpu->load(hold, 0, NULL), GPU_DONE);
    assert_int_equal(gpu->run(hold, trial->plan, &(double){0}), GPU_DONE);
    const enum gpu_outcome outcome = gpu->fetch(hold, 0, &pixels);
    assert_int_equal(outcome, writer.file.data ? GPU_DONE : GPU_DOUBTFUL_FILE);
    assert_null(pixels.pixels);
    gpu->release(hold);
    gpu->discard(file);
    return writer.file;
}

/* Fills a random ellipse, or all outside it. Returns whether the device wrote the file. */
static bool check(struct gpu *gpu, struct image image, struct jpeg_recipe recipe)
{
    static const struct colour_info colour;
    const struct buffer source = libjpeg_write(&image, recipe);
    struct trial trial;
    struct error error;
    assert_true(reader_open(&trial.reader, bytes_of(source), NULL, &error));
    trial.reader.keeps_blocks = true;
    trial.reader.info.orientation = random_between(1, 8);
    const struct turn turn = turns[trial.reader.info.orientation];
    const struct shape upright = turn_shape(turn, image.shape);
    char json[300];
    snprintf(
        json, sizeof json,
        "{\"format\": \"jpeg\", \"recompress\": \"changed\", \"steps\": [{\"op\": \"fill\", "
        "\"color\": \"%s\", \"invert\": %s, \"regions\": [{\"x\": %d, \"y\": %d, \"width\": 2, "
        "\"height\": 2, \"shape\": \"ellipse\", \"grow\": %d}]}]}",
        random_between(0, 1) ? "c03020" : "505050", random_between(0, 3) ? "false" : "true",
        random_between(0, upright.width - 1), random_between(0, upright.height - 1),
        random_between(0, 100));
    trial.plan = plan_for_source(json, &trial.reader.info);
    const struct file_options options = {
        .codec = codec_named("jpeg"), .quality = 85, .keeps_blocks = true, .turn = turn};
    assert_true(
        writer_open(&trial.writer, &options, trial.plan->results[0].shape, &colour, &error));
    trial.writer.source = &trial.reader;

    const struct buffer got = on_device(gpu, &trial), want = on_host(&trial);
    if (got.data && !bytes_equal(bytes_of(got), bytes_of(want)))
        fail_msg("%dx%dx%d, sampled %dx%d, orientation %d: %s", image.shape.width,
                 image.shape.height, image.shape.channels, recipe.across, recipe.down,
                 trial.reader.info.orientation, json);
    memory_free(got.data);
    memory_free(want.data);
    plan_destroy(trial.plan);
    reader_close(&trial.reader);
    free(source.data);
    image_free(&image);
    return got.size > 0;
}

static struct gpu *open_gpu(void)
{
    require_gpu();
    struct error error;
    struct gpu *gpu = gpu_open(0, 64 * MIB, &error);
    if (!gpu)
        fail_msg("%s", error.detail);
    return gpu;
}

static void every_plain_file_matches(void **state)
{
    (void)state;
    static const int codings[] = {0, RESTARTS, PROGRESSIVE};
    struct gpu *gpu = open_gpu();
    for (int i = 0; i < SIZED(120, 20); i++) {
        /* The device decodes from 65,536 pixels. */
        const int side = i % 3 ? random_between(200, 300) : random_between(5, 20);
        const int other = 65536 / side + random_between(1, 16);
        const bool wide = random_between(0, 1);
        const struct shape shape = {wide ? other : side, wide ? side : other, i % 5 ? 3 : 1, 8};
        const struct jpeg_recipe recipe = {.quality = random_between(1, 100),
                                           .across = 1 + i % 2,
                                           .down = 1 + i / 2 % 2,
                                           .coding = codings[random_between(0, 2)]};
        assert_true(check(gpu, random_image(shape), recipe));
    }
    gpu->close(gpu);
}

static void what_overfills_a_tile_is_left_to_the_host(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu();
    bool written = true;
    /* An inverted fill may leave too little of the noise. */
    for (int i = 0; written && i < 20; i++) {
        const struct image image = random_image((struct shape){200, 400, 1, 8});
        for (size_t at = 0; at < shape_bytes(image.shape); at++)
            image.pixels[at] = random_between(0, 1) * 255;
        written = check(gpu, image, (struct jpeg_recipe){0});
    }
    assert_false(written);
    gpu->close(gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_plain_file_matches),
        cmocka_unit_test(what_overfills_a_tile_is_left_to_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
