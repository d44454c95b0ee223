#include "server/image/keys.h"

#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "filter/spec/form.h"
#include "filter/spec/step.h"
#include "server/body/query.h"
#include "server/image/url.h"

const struct short_step short_steps[] = {
    {"resize", "Resize",
     (const char *const[]){"width", "height", "fit", "gravity", "enlarge", NULL}, "enlarge"},
    {"blur", "BlurGaussian", (const char *const[]){"sigma", NULL}, NULL},
};

static const struct spec_terms url_terms = {
    .pipeline =
        "an image's URL, besides width, height, fit, gravity, enlarge, sigma, preset and exp,",
    .kernel_advice = "GET /kernels lists the names, and weights take commas between them",
    .picture_advice = "Give a data: URL, or use a preset, which may name a file",
};

/* Each key is decoded in a copy, since the query is read twice. */
static bool add_query(struct spec_keys *keys, struct bytes query, struct error *error)
{
    spec_keys_set_terms(keys, &url_terms);
    while (query.size) {
        const struct bytes key = text_cut(&query, '&');
        if (image_url_owns_key(key))
            continue;
        char *copy = host_arena_copy_text(spec_keys_arena(keys), key, error);
        if (!copy || !query_read((struct buffer){(uint8_t *)copy, key.size}, keys, error))
            return false;
    }
    return true;
}

bool image_keys_find_preset(struct bytes query, const struct preset_set *presets, struct work *work,
                            const struct preset **preset, struct error *error)
{
    *preset = NULL;
    struct spec_keys *keys = spec_keys_create(work);
    bool ok = keys ? add_query(keys, query, error) : fail_out_of_memory(error);
    const char *name = ok ? cJSON_GetStringValue(spec_keys_take(keys, preset_key.name)) : NULL;
    if (name) {
        *preset = preset_find(presets, text_of(name), error);
        ok = *preset != NULL;
    }
    spec_keys_destroy(keys);
    return ok;
}

/* Moves the step's keys out of `keys`, into a new item of `list`. A key that is given twice is
 * moved twice, for the parser to refuse. */
static void move_step(const struct short_step *form, struct spec_keys *keys, cJSON *list,
                      bool *failed)
{
    cJSON *step = json_add(list, NULL, cJSON_CreateObject(), failed);
    for (const char *const *name = form->keys; *name; name++)
        for (const cJSON *key; (key = spec_keys_take(keys, *name));)
            json_add(step, *name, cJSON_Duplicate(key, true), failed);
    if (cJSON_GetArraySize(step) == 0) {
        cJSON_Delete(cJSON_DetachItemViaPointer(list, step));
        return;
    }
    json_add(step, "op", cJSON_CreateString(form->op), failed);
    if (form->off && !member_named(step, form->off))
        json_add(step, form->off, cJSON_CreateFalse(), failed);
}

static int count_steps(const struct spec_keys *keys)
{
    return cJSON_GetArraySize(member_named(spec_keys_object(keys), steps_key.name));
}

/* The steps of `outputs` would follow the resize, and their regions would miss their targets. */
static bool check_no_outputs(const struct spec_keys *keys, const cJSON *list, struct error *error)
{
    return cJSON_GetArraySize(list) == 0 ||
           !member_named(spec_keys_object(keys), outputs_key.name) ||
           key_fail(error, outputs_key.name,
                    "cannot go with width, height or sigma; give each item its own steps");
}

static bool add_short_steps(struct spec_keys *keys, int *listed_steps, struct error *error)
{
    cJSON *list = cJSON_CreateArray();
    bool failed = false;
    for (size_t i = 0; i < SHORT_STEP_COUNT; i++)
        move_step(&short_steps[i], keys, list, &failed);
    char *json = failed ? NULL : cJSON_PrintUnformatted(list);
    const bool ok = json ? check_no_outputs(keys, list, error) &&
                               spec_keys_append_steps(keys, text_of(json), error)
                         : fail_out_of_memory(error);
    if (ok)
        *listed_steps = count_steps(keys) - cJSON_GetArraySize(list);
    cJSON_free(json);
    cJSON_Delete(list);
    return ok;
}

bool image_keys_read(struct bytes query, const struct preset_set *presets, struct job_input *input,
                     int *listed_steps, struct error *error)
{
    *listed_steps = SPEC_MAX_STEPS;
    input->keeps_animation = true; /* An <img> shows no warning that it got only one frame. */
    return add_query(input->keys, query, error) && preset_apply(presets, input, error) &&
           add_short_steps(input->keys, listed_steps, error) &&
           spec_keys_underlay(input->keys, text_of("{\"format\": \"auto\"}"), error);
}

void image_keys_rename_field(int listed_steps, struct error *error)
{
    struct bytes field = text_of(error->field);
    double index;
    if (text_skip(&field, "steps[") && text_to_number(text_cut(&field, ']'), &index) &&
        index >= listed_steps && text_skip(&field, "."))
        memmove(error->field, field.data, field.size + 1);
}
