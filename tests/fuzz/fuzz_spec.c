/* Takes keys all the way to a plan, which must keep the rules of filter/plan/plan.h. The input is a
 * header, then name=value pairs between '&'s; the name `spec` brings JSON, `under` brings it as a
 * preset does, and `then` brings more steps. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/text.h"
#include "filter/lower/lower.h"
#include "tests/unit/filter/planner/plan_rules.c"

struct header {
    uint8_t route, layout, orientation, upload;
    uint8_t width[2], height[2]; /* Each side is a product, so that small ones are common. */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct kernel_library *library(void)
{
    static struct kernel_library *made;
    struct error error;
    if (!made) {
        made = kernel_library_create();
        if (!kernel_library_add(made, text_of("{\"k\": {\"kernel\": [1, 2], \"width\": 2}}"),
                                &error))
            abort();
    }
    return made;
}

static int side_of(const uint8_t factors[2])
{
    return MAX(factors[0] * (factors[1] + 2), 1);
}

static struct spec *parse(const struct header *header, struct bytes text,
                          struct spec_pictures *pictures, struct error *error)
{
    static _Alignas(IMAGE_ROW_ALIGNMENT) uint8_t pixels[128] = {1, 2, 3};
    const struct image upload = image_at(pixels, (struct shape){3, 2, 1, 8});
    static const enum spec_kind kinds[] = {SPEC_BLUR, SPEC_CONVOLVE, SPEC_PROCESS, SPEC_REDACT};
    struct spec_keys *keys = spec_keys_create(NULL);
    bool ok = true;
    while (ok && text.size) {
        struct bytes value = text_cut(&text, '&');
        const struct bytes name = text_cut(&value, '=');
        if (text_is(name, "under") && value.size && value.data[0] == '{')
            ok = spec_keys_underlay(keys, value, error);
        else if (text_is(name, "then"))
            ok = spec_keys_append_steps(keys, value, error);
        else
            ok = spec_keys_add_text(keys, name, value, error);
    }
    struct spec *spec =
        ok ? spec_parse(kinds[header->route % COUNT_OF(kinds)], keys,
                        header->upload == 'U' ? &upload : NULL, pictures, library(), NULL, error)
           : NULL;
    spec_keys_destroy(keys);
    return spec;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct header *header = (const struct header *)data;
    if (size < sizeof *header)
        return 0;
    const struct shape source = {side_of(header->width), side_of(header->height),
                                 header->layout % 4 + 1, header->layout & 4 ? 16 : 8};
    struct error error = {0};
    struct spec_pictures pictures = {0};
    struct spec *spec = parse(header, (struct bytes){data + sizeof *header, size - sizeof *header},
                              &pictures, &error);
    const struct source_info image = {
        .shape = source, .orientation = header->orientation % 8 + 1, .frames = 1};
    const struct source_info picture = {.shape = {31, 7, 4, 8}, .orientation = 6, .frames = 1};
    struct plan_sources sources = {&image, .pictures = &pictures, .max_pixels = 120000000,
                                   .codec = codecs[0], .accepts_webp = true};
    for (int i = 0; i < pictures.count; i++)
        sources.picture_infos[i] = &picture;
    struct plan_notes notes;
    struct plan *plan = spec ? spec_plan(spec, &sources, &notes, &error) : NULL;
    spec_destroy(spec);
    host_arena_free(&pictures.arena);

    const char *broken = plan ? plan_broken_rule(plan) : NULL;
    if (broken) {
        fprintf(stderr, "the plan breaks %s\n", broken);
        abort();
    }
    assert(plan ? error.code == ERROR_NONE : error.code != ERROR_NONE && *error.detail);
    plan_destroy(plan);
    return 0;
}
