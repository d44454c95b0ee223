#include "tests/unit/models.h"

#include <stdlib.h>

#include "cpu/find/search.h"
#include "find/models.h"

const struct network *require_network(enum find_target target)
{
    static struct network *loaded[FIND_TARGET_COUNT];
    const char *folder = getenv("TEST_MODELS"), *tools = getenv("TEST_TOOLS");
    struct error error;
    if (!loaded[target])
        loaded[target] = network_load(target, folder ? folder : "build/models", &error);
    if (loaded[target])
        return loaded[target];
    if (error.code != ERROR_NOT_FOUND || (tools && strcmp(tools, "required") == 0))
        fail_msg("%s", error.detail);
    print_message("skipped: this needs `make models`\n");
    skip();
    abort();
}

struct search face_search(struct shape shape, float min_face, float confidence)
{
    const struct face_options options = {min_face, confidence, .least_seen = 12, .level_ratio = 2};
    return search_for_faces(require_network(FIND_FACES), shape, options);
}

struct findings found_on_cpu(const struct search *search, const struct image *picture,
                             enum simd_level simd, struct work *work)
{
    struct findings findings;
    struct error error;
    if (!findings_start(&findings, search, &error) ||
        !cpu_search(search, picture, &findings, simd, work, &error) ||
        !findings_finish(&findings, work, &error))
        fail_msg("%s", error.detail);
    return findings;
}

void assert_same_findings(const struct findings *got, const struct findings *want)
{
    assert_int_equal(got->face_count, want->face_count);
    if (want->faces)
        assert_memory_equal(got->faces, want->faces, want->face_count * sizeof *want->faces);
    else
        assert_images_match(&got->matte, &want->matte, 0, "the matte");
}
