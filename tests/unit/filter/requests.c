#include "tests/unit/filter/requests.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/embed.h"
#include "core/text.h"
#include "tests/unit/filter/planner/plan_rules.h"

EMBED_FILE(test_kernels_json, "config/kernels.json")

const struct kernel_library *built_in_kernels(void)
{
    static struct kernel_library *library;
    if (!library) {
        struct error error;
        library = kernel_library_create();
        assert_true(kernel_library_add(library, test_kernels_json(), &error));
    }
    return library;
}

struct plan *try_plan(enum spec_kind route, const char *json, struct shape source,
                      size_t max_pixels, struct error *error)
{
    struct spec_keys *keys = spec_keys_create(NULL);
    struct spec *spec = NULL;
    struct spec_pictures pictures = {0};
    if (spec_keys_add_json(keys, text_of(json), error))
        spec = spec_parse(route, keys, NULL, &pictures, built_in_kernels(), NULL, error);
    spec_keys_destroy(keys);
    const struct source_info info = {.shape = source, .orientation = 1};
    struct plan_sources sources = {&info, .pictures = &pictures, .max_pixels = max_pixels};
    for (int i = 0; i < pictures.count; i++)
        sources.picture_infos[i] = &info;
    struct plan_notes notes;
    struct plan *plan = spec ? spec_plan(spec, &sources, &notes, error) : NULL;
    spec_destroy(spec);
    host_arena_free(&pictures.arena);
    const char *broken = plan ? plan_broken_rule(plan) : NULL;
    if (broken)
        fail_msg("%.300s on %dx%d breaks %s", json, source.width, source.height, broken);
    return plan;
}

struct plan *plan_of_steps(struct shape source, const char *format, ...)
{
    char *steps, *json;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&steps, format, arguments) >= 0);
    va_end(arguments);
    assert_true(asprintf(&json, "{\"steps\": [%s]}", steps) >= 0);

    struct error error;
    struct plan *plan = try_plan(SPEC_PROCESS, json, source, SIZE_MAX, &error);
    if (!plan)
        fail_msg("%.300s was refused: %s", json, error.detail);
    free(steps);
    free(json);
    return plan;
}
