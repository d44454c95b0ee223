#include "front/presets.h"

#include <stdlib.h>

#include "filter/spec/form.h"
#include "filter/spec/picture_names.h"
#include "filter/spec/step.h"
#include "filter/spec/value.h"

struct presets {
    const char *path;
    struct named_kernels *kernels;
    struct editions sets;
};

static void destroy_set(struct edition *edition)
{
    preset_set_destroy(CONTAINER_OF(edition, struct preset_set, edition));
}

bool presets_load(struct presets *presets, struct error *error)
{
    struct kernel_set *kernels = named_kernels_borrow(presets->kernels);
    struct preset_set *set = preset_file_read(presets->path, kernels->library, error);
    kernel_set_give_back(kernels);
    if (!set)
        return false;
    set->edition.destroy = destroy_set;
    editions_publish(&presets->sets, &set->edition);
    return true;
}

struct presets *presets_create(const char *path, struct named_kernels *kernels, struct error *error)
{
    struct presets *presets = malloc(sizeof *presets);
    if (!presets) {
        fail_out_of_memory(error);
        return NULL;
    }
    *presets = (struct presets){path, kernels, EDITIONS_INITIALIZER};
    if (presets_load(presets, error))
        return presets;
    free(presets);
    return NULL;
}

void presets_destroy(struct presets *presets)
{
    if (presets)
        editions_publish(&presets->sets, NULL);
    free(presets);
}

struct preset_set *presets_borrow(struct presets *presets)
{
    return CONTAINER_OF(editions_borrow(&presets->sets), struct preset_set, edition);
}

void preset_set_give_back(struct preset_set *set)
{
    if (set)
        edition_give_back(&set->edition);
}

const struct preset *preset_find(const struct preset_set *set, struct bytes name,
                                 struct error *error)
{
    for (size_t i = 0; i < set->count; i++)
        if (text_is(name, set->presets[i].spec->string))
            return &set->presets[i];
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < set->count; i++)
        suggestion_offer(&suggestion, set->presets[i].spec->string);
    key_fail(error, preset_key.name, "\"%.*s\" is unknown%s", TEXT_EXCERPT(name),
             set->count ? suggestion_clause(&suggestion).text
                        : "; there are none until the setting presets names a file of them");
    return NULL;
}

/* The request's own `outputs` may have replaced the steps that used a picture. */
static bool add_pictures(const struct preset *preset, struct spec_keys *keys, struct error *error)
{
    for (int i = 0; i < preset->picture_count; i++) {
        const struct named_file file = preset->pictures[i];
        if (picture_is_named(spec_keys_object(keys), file.name) &&
            !spec_keys_add_file(keys, file, error))
            return false;
    }
    return true;
}

/* `frame` and `frames` answer one question, so either of a request's replaces both of a preset's.
 */
static bool lay_under(const struct preset *preset, struct spec_keys *keys, struct error *error)
{
    const bool has_frame = member_named(spec_keys_object(keys), "frame") != NULL;
    const bool has_frames = member_named(spec_keys_object(keys), "frames") != NULL;
    if (!spec_keys_underlay(keys, text_of(preset->json), error))
        return false;
    if (has_frame != has_frames)
        spec_keys_take(keys, has_frame ? "frames" : "frame");
    return true;
}

bool preset_apply(const struct preset_set *set, struct job_input *input, struct error *error)
{
    struct spec_keys *keys = input->keys;
    const cJSON *name = input->kind == SPEC_PROCESS ? spec_keys_take(keys, preset_key.name) : NULL;
    if (!name)
        return true;
    if (member_named(spec_keys_object(keys), preset_key.name))
        return key_fail(error, preset_key.name, "is given twice");
    struct value checked;
    if (!value_read_simple(&preset_key, name, &checked, error))
        return false;
    const struct preset *preset = preset_find(set, text_of(name->valuestring), error);
    return preset && lay_under(preset, keys, error) && add_pictures(preset, keys, error);
}
