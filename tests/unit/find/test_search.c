/* Loading models, cutting a search into patches, and merging its candidates. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cpu/find/search.h"
#include "find/models.h"
#include "find/shrink.h"
#include "tests/unit/models.h"

static void only_the_listed_bytes_are_loaded(void **state)
{
    (void)state;
    char folder[] = "/tmp/blurd-models-XXXXXX", path[100];
    struct error error;
    assert_non_null(mkdtemp(folder));
    assert_null(network_load(FIND_PERSON, folder, &error));
    assert_int_equal(error.code, ERROR_NOT_FOUND);

    snprintf(path, sizeof path, "%s/selfie_segmentation.tflite", folder);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    for (int words = 0; words <= 1000000; words += 500000) { /* Empty, and then far too long. */
        assert_int_equal(ftruncate(fileno(file), 4 * words), 0);
        assert_null(network_load(FIND_PERSON, folder, &error));
        assert_non_null(strstr(error.detail, "SHA-256"));
    }
    fclose(file);
    unlink(path);
    rmdir(folder);
}

/* Whether some patch of the level searches (x, y), and has all that lies within `reach` of it. */
static bool is_seen(const struct search *search, struct level level, int x, int y, int reach)
{
    const struct rect around =
        rect_overlap((struct rect){x - reach, y - reach, 2 * reach, 2 * reach},
                     (struct rect){0, 0, level.width, level.height});
    for (int i = 0; i < search->patch_count; i++) {
        const struct patch patch = search_patch(search, i);
        const struct rect held = rect_overlap(around, patch.part);
        if (memcmp(&patch.level, &level, sizeof level) == 0 &&
            rect_holds(patch.searched, x - patch.part.x, y - patch.part.y) &&
            memcmp(&held, &around, sizeof held) == 0)
            return true;
    }
    return false;
}

static void patches_cover_every_level_in_bounded_memory(void **state)
{
    (void)state;
    for (int i = 0; i < 200; i++) {
        const struct shape shape = {i ? random_between(1, IMAGE_MAX_SIDE >> i % 8) : IMAGE_MAX_SIDE,
                                    i ? random_between(1, IMAGE_MAX_SIDE >> i % 7) : IMAGE_MAX_SIDE,
                                    4, 16};
        const int min_face = i % 3 ? random_between(1, 100000 >> i % 13) : 12;
        const struct search search = face_search(shape, (float)min_face, 0.5F);
        const struct level finest = search.levels[0], last = search.levels[search.level_count - 1];
        assert_true(finest.width + 1 >= shape.width * 12.0 / MAX(min_face, 3));
        assert_true(MIN(last.width, last.height) <= 128);
        assert_true(shrinking_to(&search, last).stretch >= 1);
        assert_true(cpu_search_bytes(&search) <= 128 * MIB);
        for (int k = 0; k < 20; k++) {
            const struct level level = search.levels[k % 2 ? 0 : k % search.level_count];
            assert_true(is_seen(&search, level, random_between(0, level.width - 1),
                                random_between(0, level.height - 1), 60));
        }
    }
}

static struct face square(float x, float y, float side, float score)
{
    return (struct face){x, y, x + side, y + side, score};
}

static void merging_keeps_one_box_for_each_face_in_any_order(void **state)
{
    (void)state;
    const struct face all[] = {
        square(0, 0, 40, 0.9F),    square(25, 0, 40, 0.8F),     /* Partly behind the first. */
        square(200, 0, 20, 0.7F),                               /* Equal scores go from the top. */
        square(100, 50, 20, 0.7F), square(-30, -30, 200, 0.4F), /* Around better ones. */
        square(3, 2, 42, 0.85F), /* The first again, and then a part of it. */
        square(5, 5, 12, 0.6F),
    };
    for (size_t turn = 0; turn < COUNT_OF(all); turn++) {
        struct face faces[COUNT_OF(all)];
        size_t count = COUNT_OF(all);
        for (size_t i = 0; i < count; i++)
            faces[i] = all[(3 * i + turn) % count];
        assert_true(faces_merge(faces, &count, NULL, &(struct error){0}));
        assert_int_equal(count, 5);
        assert_memory_equal(faces, all, count * sizeof *faces);
    }
}

static void too_many_faces_are_an_error(void **state)
{
    (void)state;
    static struct face faces[MAX_FACES + 1];
    const size_t counts[] = {MAX_FACES, MAX_FACES + 1, MAX_CANDIDATES + 1};
    for (size_t i = 0; i < COUNT_OF(faces); i++)
        faces[i] = square(20 * (float)i, 0, 16, 0.5F);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        size_t count = counts[i];
        struct error error = {0};
        assert_int_equal(faces_merge(faces, &count, NULL, &error), i == 0);
        assert_int_equal(count, counts[i]);
        assert_int_equal(error.code, i == 0 ? ERROR_NONE : ERROR_IMAGE_TOO_LARGE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_listed_bytes_are_loaded),
        cmocka_unit_test(patches_cover_every_level_in_bounded_memory),
        cmocka_unit_test(merging_keeps_one_box_for_each_face_in_any_order),
        cmocka_unit_test(too_many_faces_are_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
