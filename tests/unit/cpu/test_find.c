/* The networks on the CPU: vector code against plain C, and patches against their definition. */
#include <limits.h>

#include "core/memory.h"
#include "cpu/find/search.h"
#include "tests/unit/models.h"

static size_t values_in(struct tensor_view view)
{
    return (size_t)view.width * view.height * view.channels;
}

/* Returns the output. Its memory starts as NaNs, so that a read of anything unwritten shows. */
static struct tensor_view run_on(void *memory, const struct search *search,
                                 const struct image *picture, enum simd_level simd,
                                 struct work *work)
{
    const struct network *network = search->network;
    const struct patch patch = search_patch(search, 0);
    const struct workspace workspace = workspace_at(memory, network, patch_pixels(&patch));
    const struct input_place place = {patch.width, patch.height, 0};
    memset(memory, 0xff, cpu_search_bytes(search));
    assert_true(cpu_make_patch(view_of(network->input, workspace, place), search, &patch, picture,
                               simd, work));
    assert_true(cpu_run_network(network, workspace, place, simd, work));
    return view_of(network->output, workspace, place);
}

static void assert_levels_agree(struct search search)
{
    struct image picture = random_image(search.shape);
    void *plain = memory_alloc(cpu_search_bytes(&search));
    void *vector = memory_alloc(cpu_search_bytes(&search));
    const struct tensor_view want = run_on(plain, &search, &picture, SIMD_NONE, NULL);
    for (enum simd_level simd = SIMD_BASELINE; simd <= simd_best(); simd++) {
        struct test_work work;
        test_work_init(&work, 3, LONG_MAX);
        const struct tensor_view got = run_on(vector, &search, &picture, simd, &work.work);
        for (size_t i = 0; i < values_in(want); i++)
            if (got.values[i] != want.values[i])
                fail_msg("%s: value %zu is %a, not %a", simd_name(simd), i, got.values[i],
                         want.values[i]);
    }
    memory_free(plain);
    memory_free(vector);
    image_free(&picture);
}

static void vector_code_equals_plain_c(void **state)
{
    (void)state;
    assert_levels_agree(face_search((struct shape){1, 1, 1, 8}, 12, 0));
    /* Wide enough for several runs in a row of each layer. */
    assert_levels_agree(face_search((struct shape){random_between(290, 380), 50, 3, 8}, 12, 0));
    assert_levels_agree(search_for_person(require_network(FIND_PERSON), random_shape(400)));
}

static unsigned all_but_one(const struct work *work)
{
    return work->threads - 1;
}

static void chains_equal_their_layers_one_by_one(void **state)
{
    (void)state;
    /* Tall enough for every chain to run in two stripes, and for some to run in four. */
    const struct shape shape = {random_between(1, 100), random_between(1500, PATCH_MAX_SIDE), 3, 8};
    const struct search search = face_search(shape, 12, 0);
    struct network unchained = *search.network;
    memset(unchained.is_inner, 0, sizeof unchained.is_inner);
    struct search one_by_one = search;
    one_by_one.network = &unchained;

    struct image picture = random_image(shape);
    void *first = memory_alloc(cpu_search_bytes(&search));
    void *second = memory_alloc(cpu_search_bytes(&search));
    const struct tensor_view want = run_on(first, &one_by_one, &picture, simd_best(), NULL);
    for (unsigned threads = 1; threads <= 4; threads++) {
        struct test_work work;
        test_work_init(&work, threads, LONG_MAX);
        work.work.spare_cores = all_but_one;
        const struct tensor_view got = run_on(second, &search, &picture, simd_best(), &work.work);
        assert_memory_equal(got.values, want.values, values_in(want) * sizeof(float));
    }
    memory_free(first);
    memory_free(second);
    image_free(&picture);
}

/* The share of pixel `i` in output `o`, when an axis of `size` is scaled to `scaled`. */
static double share_of(int i, int o, int size, int scaled)
{
    const double step = (double)size / scaled, centre = (o + 0.5) * step, half = fmax(step, 1) / 2;
    const double start = fmax(centre - half, 0), end = fmin(centre + half, size);
    return fmax(fmin(end, i + 1) - fmax(start, i), 0) / (end - start);
}

static double mean_under(const struct image *picture, struct level level, int x, int y, int c)
{
    const struct shape shape = picture->shape;
    double sum = 0;
    for (int j = 0; j < shape.height; j++) {
        const double row_share = share_of(j, y, shape.height, level.height);
        for (int i = 0; row_share > 0 && i < shape.width; i++)
            sum += row_share * share_of(i, x, shape.width, level.width) *
                   sample_at(picture, i * shape.channels + (shape.channels >= 3 ? c : 0), j);
    }
    return sum / shape_top(shape);
}

static void a_patch_is_the_mean_of_the_picture_under_it(void **state)
{
    (void)state;
    for (int i = 0; i < 24; i++) {
        const struct shape shape = {random_between(1, i < 16 ? 300 : 5000), random_between(1, 300),
                                    i % 4 + 1, i & 4 ? 16 : 8};
        const struct search search = face_search(shape, (float)random_between(6, 40), 0);
        const struct patch patch = search_patch(&search, random_between(0, search.patch_count - 1));
        struct image picture = random_image(shape);
        const struct tensor_view input = {
            memory_alloc(patch_pixels(&patch) * INPUT_CHANNELS * sizeof(float)), patch.width,
            patch.height, INPUT_CHANNELS};
        assert_true(cpu_make_patch(input, &search, &patch, &picture, simd_best(), NULL));
        for (int k = 0; k < 100; k++) {
            const int x = random_between(0, patch.width - 1), c = k % 3;
            const int y = random_between(0, patch.height - 1);
            const double want =
                x < patch.part.width && y < patch.part.height
                    ? mean_under(&picture, patch.level, patch.part.x + x, patch.part.y + y, c)
                    : 0;
            /* Each edge of a span may be out by a sixteenth of a pixel. */
            assert_float_equal((view_pixel(input, x, y)[c] + 1) / 2, want, 0.1);
        }
        memory_free(input.values);
        image_free(&picture);
    }
}

static void a_search_can_be_stopped_anywhere(void **state)
{
    (void)state;
    const struct search search = face_search((struct shape){130, 120, 3, 8}, 12, 0);
    struct image picture = random_image(search.shape);
    struct findings want = found_on_cpu(&search, &picture, simd_best(), NULL);
    bool done = false;
    long checks = 0;
    for (; !done; checks = 2 * checks + 1) {
        struct test_work work;
        struct findings got;
        struct error error;
        test_work_init(&work, 2, checks);
        assert_true(findings_start(&got, &search, &error));
        done = cpu_search(&search, &picture, &got, simd_best(), &work.work, &error) &&
               findings_finish(&got, &work.work, &error);
        if (done)
            assert_same_findings(&got, &want);
        else
            assert_int_equal(error.code, ERROR_STOPPED);
        findings_free(&got);
    }
    assert_true(checks > 100 && want.face_count > 0);
    findings_free(&want);
    image_free(&picture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_code_equals_plain_c),
        cmocka_unit_test(chains_equal_their_layers_one_by_one),
        cmocka_unit_test(a_patch_is_the_mean_of_the_picture_under_it),
        cmocka_unit_test(a_search_can_be_stopped_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
