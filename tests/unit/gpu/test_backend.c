/* Whole jobs through gpu/gpu.h: lanes, the worker and the device's memory. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/gpu.h"
#include "gpu/runtime/arena.h"
#include "tests/unit/gpu/device.h"

enum { JOBS = 24 }; /* More than there are lanes. */

struct test_job {
    struct gpu *gpu;
    struct plan *plan;
    struct image source;
    struct test_work work;
    struct gpu_result result;
    enum gpu_outcome outcome;
    pthread_t thread;
};

static struct gpu *open_gpu(size_t memory)
{
    require_gpu();
    struct error error;
    struct gpu *gpu = gpu_open(0, memory, &error);
    if (!gpu)
        fail_msg("%s", error.detail);
    return gpu;
}

static void prepare(struct test_job *job, struct gpu *gpu, const char *json, struct shape shape)
{
    *job = (struct test_job){
        .gpu = gpu, .plan = plan_from_json(json, shape, 1), .source = random_image(shape)};
    test_work_init(&job->work, 1, LONG_MAX);
}

/* The host encodes BMP, so the pixels come back as they are. */
static void *run(void *argument)
{
    struct test_job *job = argument;
    const struct gpu_job request = {
        .plan = job->plan,
        .pixels = &job->source,
        .output = &(struct file_options){.codec = codec_named("bmp")},
        .work = &job->work.work,
    };
    struct error error;
    job->outcome = job->gpu->run(job->gpu, &request, &job->result, &error);
    return NULL;
}

static void check_and_free(struct test_job *job, enum gpu_outcome expected)
{
    assert_int_equal(job->outcome, expected);
    if (expected == GPU_DONE) {
        struct image want = result_on_cpu(job->plan, &job->source, simd_best(), NULL);
        assert_images_match(&job->result.pixels, &want, 0, "a job");
        image_free(&want);
        image_free(&job->result.pixels);
    }
    image_free(&job->source);
    plan_destroy(job->plan);
}

static void concurrent_jobs_share_scarce_memory(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(4 * MIB);
    static struct test_job jobs[JOBS];
    for (int i = 0; i < JOBS; i++) {
        char json[200];
        snprintf(json, sizeof json,
                 "{\"steps\":[{\"op\":\"blur\",\"sigma\":%g},"
                 "{\"op\":\"convolve\",\"kernel\":[[1,%d],[3,1]]}]}",
                 0.5 + i, i);
        struct shape shape = random_shape(160);
        shape.depth = 8;
        prepare(&jobs[i], gpu, json, shape);
    }
    for (int i = 0; i < JOBS; i++)
        assert_int_equal(pthread_create(&jobs[i].thread, NULL, run, &jobs[i]), 0);
    for (int i = 0; i < JOBS; i++)
        pthread_join(jobs[i].thread, NULL);
    for (int i = 0; i < JOBS; i++)
        check_and_free(&jobs[i], GPU_DONE);
    gpu->close(gpu);
}

static void large_jobs_cross_in_chunks_or_are_refused(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(32 * MIB);
    const char *crop = "{\"steps\":[{\"op\":\"crop\",\"x\":1,\"width\":1500,\"height\":1499}]}";
    struct test_job job;
    prepare(&job, gpu, crop, (struct shape){1501, 1500, 3, 8});
    run(&job);
    check_and_free(&job, GPU_DONE);
    prepare(&job, gpu, crop, (struct shape){3001, 3000, 3, 8});
    run(&job);
    check_and_free(&job, GPU_TOO_LARGE);
    gpu->close(gpu);
}

static void a_stopped_job_leaves_the_device_usable(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(4 * MIB);
    const char *blur = "{\"steps\":[{\"op\":\"blur\",\"sigma\":2}]}";
    for (long checks = 0; checks <= 1000; checks += 1000) {
        struct test_job job;
        prepare(&job, gpu, blur, (struct shape){90, 70, 4, 8});
        job.work.checks_left = checks;
        run(&job);
        check_and_free(&job, checks ? GPU_DONE : GPU_STOPPED);
    }
    gpu->close(gpu);
}

static void the_arena_fills_the_first_gap_that_fits(void **state)
{
    (void)state;
    static uint8_t memory[4 * ARENA_ALIGNMENT];
    struct arena arena = {memory, sizeof memory, NULL};
    struct arena_part parts[4];
    for (int i = 0; i < 3; i++)
        assert_ptr_equal(arena_take(&arena, &parts[i], 1), memory + i * ARENA_ALIGNMENT);
    arena_give_back(&arena, &parts[0]);
    assert_null(arena_take(&arena, &parts[3], ARENA_ALIGNMENT + 1));
    arena_give_back(&arena, &parts[1]);
    assert_ptr_equal(arena_take(&arena, &parts[3], ARENA_ALIGNMENT + 1), memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(concurrent_jobs_share_scarce_memory),
        cmocka_unit_test(large_jobs_cross_in_chunks_or_are_refused),
        cmocka_unit_test(a_stopped_job_leaves_the_device_usable),
        cmocka_unit_test(the_arena_fills_the_first_gap_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
