/* Searches through gpu/gpu.h, held to the CPU's bit for bit. A confidence of 0 makes every peak a
 * candidate, so any picture has faces to compare. */
#include "gpu/gpu.h"
#include "tests/unit/gpu/require_gpu.h"
#include "tests/unit/models.h"
#include "tests/unit/plans.h"

static struct gpu *open_gpu(enum find_target target)
{
    require_gpu();
    const struct network *network = require_network(target);
    struct error error;
    struct gpu *gpu = gpu_open(0, 512 * MIB, &error);
    if (!gpu || !gpu->add_network(gpu, network, &error))
        fail_msg("%s", error.detail);
    return gpu;
}

/* Also checks that the picture is still there to be filtered. */
static enum gpu_outcome search_on(struct gpu *gpu, const struct search *search,
                                  const struct image *picture, struct findings *findings,
                                  struct work *work)
{
    struct plan *plan = plan_from_json("{\"steps\": []}", picture->shape, 1);
    struct writer writer = {.options.codec = codec_named("bmp")};
    struct error error;
    const struct gpu_job job = {.plan = plan,
                                .search_bytes = gpu->search_bytes(search),
                                .writers = &writer,
                                .work = work,
                                .error = &error};
    struct gpu_hold *hold;
    assert_true(findings_start(findings, search, &error));
    assert_int_equal(gpu->hold(gpu, &job, &hold), GPU_DONE);
    assert_int_equal(gpu->load(hold, 0, picture), GPU_DONE);
    const enum gpu_outcome outcome = gpu->search(hold, search, 0, findings);
    if (outcome == GPU_DONE) {
        struct image after;
        assert_int_equal(gpu->run(hold, plan, &(double){0}), GPU_DONE);
        assert_int_equal(gpu->fetch(hold, 0, &after), GPU_DONE);
        assert_images_match(&after, picture, 0, "the picture after a search");
        image_free(&after);
    }
    gpu->release(hold);
    plan_destroy(plan);
    return outcome;
}

/* Returns how many candidates there were. */
static size_t assert_as_on_cpu(struct gpu *gpu, struct search search)
{
    struct image picture = random_image(search.shape);
    struct findings got, want = found_on_cpu(&search, &picture, simd_best(), NULL);
    assert_int_equal(search_on(gpu, &search, &picture, &got, NULL), GPU_DONE);
    const size_t candidates = got.face_count;
    assert_true(findings_finish(&got, NULL, &(struct error){0}));
    assert_same_findings(&got, &want);
    findings_free(&got);
    findings_free(&want);
    image_free(&picture);
    return candidates;
}

static void faces_in_every_layout(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(FIND_FACES);
    size_t candidates = 0;
    for (int i = 0; i < 8; i++) {
        /* Some rows take several stretches. */
        const int width = i % 4 == 3 ? SIZED(6000, 1250) : random_between(1, SIZED(700, 90));
        const struct shape shape = {width, random_between(1, SIZED(300, 32)), i % 4 + 1,
                                    i & 4 ? 16 : 8};
        candidates += assert_as_on_cpu(gpu, face_search(shape, SIZED(5, 9) + 4 * i, 0));
    }
    assert_true(candidates > 8);
    gpu->close(gpu);
}

static void several_levels_in_a_launch(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(FIND_FACES);
    const struct shape shape = {SIZED(4000, 150), SIZED(3000, 120), 3, 8};
    const struct search search = face_search(shape, SIZED(31, 12), SIZED(0.02F, 0));
    assert_true(search.level_count > 1);
    assert_true(assert_as_on_cpu(gpu, search) > 0);
    gpu->close(gpu);
}

static void a_level_of_several_patches(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(FIND_FACES);
    const struct search search = face_search((struct shape){SIZED(30000, 1700), 20, 1, 8}, 12, 0);
    assert_true(search.patch_count > search.level_count);
    assert_true(assert_as_on_cpu(gpu, search) > SIZED(1024, 0));
    gpu->close(gpu);
}

static void several_batches_and_stopping_between_them(void **state)
{
    (void)state;
    require_full_size();
    struct gpu *gpu = open_gpu(FIND_FACES);
    const struct search search = face_search((struct shape){3300, 2500, 3, 8}, 12, 0.05F);
    assert_as_on_cpu(gpu, search);

    struct image picture = random_image(search.shape);
    struct findings findings;
    struct test_work work;
    test_work_init(&work, 1, 1);
    assert_int_equal(search_on(gpu, &search, &picture, &findings, &work.work), GPU_STOPPED);
    findings_free(&findings);
    image_free(&picture);
    gpu->close(gpu);
}

static void a_person(void **state)
{
    (void)state;
    struct gpu *gpu = open_gpu(FIND_PERSON);
    for (int i = 0; i < SIZED(8, 1); i++)
        assert_as_on_cpu(gpu, search_for_person(require_network(FIND_PERSON), random_shape(900)));
    gpu->close(gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faces_in_every_layout),
        cmocka_unit_test(several_levels_in_a_launch),
        cmocka_unit_test(a_level_of_several_patches),
        cmocka_unit_test(several_batches_and_stopping_between_them),
        cmocka_unit_test(a_person),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
