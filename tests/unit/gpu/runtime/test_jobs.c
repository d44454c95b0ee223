/* Whole jobs through gpu/gpu.h. */
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "gpu/gpu.h"
#include "tests/unit/branching_plan.h"
#include "tests/unit/gpu/require_gpu.h"
#include "tests/unit/plans.h"

enum { JOBS = 24 }; /* More than the pool has places. */

struct test_job {
    struct gpu *gpu;
    struct plan *plan;
    struct image source, result;
    struct test_work work;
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

/* The host encodes BMP, so the pixels come back as they are. */
static struct writer host_writer(void)
{
    return (struct writer){.options.codec = codec_named("bmp")};
}

static void prepare(struct test_job *job, struct gpu *gpu, const char *json, struct shape shape)
{
    *job = (struct test_job){
        .gpu = gpu, .plan = plan_from_json(json, shape, 1), .source = random_image(shape)};
    test_work_init(&job->work, 1, LONG_MAX);
}

static void *run(void *argument)
{
    struct test_job *job = argument;
    struct gpu *gpu = job->gpu;
    struct writer writer = host_writer();
    struct error error;
    const struct gpu_job request = {
        .plan = job->plan, .writers = &writer, .work = &job->work.work, .error = &error};
    struct gpu_hold *hold;
    job->outcome = gpu->hold(gpu, &request, &hold);
    if (job->outcome != GPU_DONE)
        return NULL;
    job->outcome = gpu->load(hold, 0, &job->source);
    if (job->outcome == GPU_DONE)
        job->outcome = gpu->run(hold, job->plan, &(double){0});
    if (job->outcome == GPU_DONE)
        job->outcome = gpu->fetch(hold, 0, &job->result);
    gpu->release(hold);
    return NULL;
}

static void check_and_free(struct test_job *job, enum gpu_outcome expected)
{
    assert_int_equal(job->outcome, expected);
    if (expected == GPU_DONE) {
        struct image want = result_on_cpu(job->plan, &job->source, simd_best(), NULL);
        assert_images_match(&job->result, &want, 0, "a job");
        image_free(&want);
        image_free(&job->result);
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
        /* A 7x2 kernel takes a mask slot, so half the jobs go to the worker and half are brief. */
        snprintf(json, sizeof json,
                 "{\"steps\":[{\"op\":\"blur\",\"sigma\":%g},"
                 "{\"op\":\"convolve\",\"kernel\":[[1,%d,1,2,5,1,1]%s]}]}",
                 0.5 + i, i, i % 2 ? ",[3,1,4,1,5,9,2]" : "");
        const struct shape shape = {random_between(15, 160), random_between(1, 160),
                                    random_between(1, 4), 8};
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

    prepare(&job, gpu, "{\"steps\":[{\"op\":\"blur\",\"sigma\":[5.9,50]}]}",
            (struct shape){20000, 100, 1, 16});
    assert_true(job.plan->table_bytes > 2 * MIB);
    run(&job);
    check_and_free(&job, GPU_DONE);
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

/* The long job would take a real GPU over a second, and the fake one an hour. */
static void a_short_job_passes_a_long_one_that_is_then_stopped(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(256 * MIB);
#define MEDIAN "{\"op\":\"blur\",\"type\":\"median\",\"radius\":31}"
#define FOUR(step) step "," step "," step "," step
    struct test_job slow, quick;
    prepare(&slow, gpu, "{\"steps\":[" FOUR(FOUR(MEDIAN)) "]}", (struct shape){64, 60000, 4, 16});
    prepare(&quick, gpu, "{\"steps\":[{\"op\":\"blur\",\"sigma\":2}]}",
            (struct shape){90, 70, 4, 8});
    assert_int_equal(pthread_create(&slow.thread, NULL, run, &slow), 0);
    while (slow.work.checks_left == LONG_MAX) /* It is asked once the worker has it. */
        sched_yield();
    run(&quick);
    slow.work.checks_left = 0;
    pthread_join(slow.thread, NULL);
    check_and_free(&quick, GPU_DONE);
    check_and_free(&slow, GPU_STOPPED);
    gpu->close(gpu);
}

static void one_hold_runs_a_plan_of_several_pictures_twice(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(4 * MIB);
    struct branching_plan branching = branching_plan_create();
    struct writer writers[BRANCHING_RESULTS];
    for (int i = 0; i < BRANCHING_RESULTS; i++)
        writers[i] = host_writer();
    struct error error;
    const struct gpu_job request = {.plan = branching.plan, .writers = writers, .error = &error};
    struct gpu_hold *hold;
    assert_int_equal(gpu->hold(gpu, &request, &hold), GPU_DONE);
    assert_int_equal(gpu->load(hold, BRANCHING_READ_ONLY, &branching.inputs[BRANCHING_READ_ONLY]),
                     GPU_DONE);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(gpu->load(hold, BRANCHING_DONATED, &branching.inputs[BRANCHING_DONATED]),
                         GPU_DONE);
        assert_int_equal(gpu->run(hold, branching.plan, &(double){0}), GPU_DONE);
        for (int i = 0; i < BRANCHING_RESULTS; i++) {
            struct image result;
            assert_int_equal(gpu->fetch(hold, i, &result), GPU_DONE);
            assert_images_match(&result, &branching.expected[i], 0, "a result");
            image_free(&result);
        }
    }
    gpu->release(hold);
    branching_plan_destroy(&branching);
    gpu->close(gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(concurrent_jobs_share_scarce_memory),
        cmocka_unit_test(large_jobs_cross_in_chunks_or_are_refused),
        cmocka_unit_test(a_stopped_job_leaves_the_device_usable),
        cmocka_unit_test(a_short_job_passes_a_long_one_that_is_then_stopped),
        cmocka_unit_test(one_hold_runs_a_plan_of_several_pictures_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
