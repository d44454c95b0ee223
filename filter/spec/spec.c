#include "filter/spec/spec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filter/spec/form.h"
#include "filter/spec/kernel.h"
#include "filter/spec/spec_state.h"
#include "filter/spec/step.h"

static int picture_count(const struct step_reader *reader)
{
    return reader->pictures ? reader->pictures->count : 0;
}

/* Records that the pictures from `first` on were named in item `index` of this key. */
static void place_pictures(const struct step_reader *reader, int first, const struct key *key,
                           int index)
{
    if (reader->pictures)
        pictures_place_within(reader->pictures, first, key->name, index);
}

/* `shared` steps come before these. */
static bool read_step_list(struct step_reader *reader, const cJSON *list, int shared,
                           struct step_list *steps, struct error *error)
{
    const int count = cJSON_GetArraySize(list);
    if (!cJSON_IsArray(list) || count > SPEC_MAX_STEPS)
        return key_fail(error, steps_key.name, "must be a list of up to %d, such as %s; got %s",
                        SPEC_MAX_STEPS, steps_key.example, phrase_of_json(list).text);
    if (shared + count > SPEC_MAX_STEPS)
        return key_fail(error, steps_key.name,
                        "has %d after the %d shared ones, but a result may have %d in all", count,
                        shared, SPEC_MAX_STEPS);
    steps->steps = host_arena_alloc(reader->arena, (size_t)count * sizeof *steps->steps, error);
    if (!steps->steps)
        return false;
    const cJSON *object;
    cJSON_ArrayForEach (object, list) {
        const int index = steps->count++, known = picture_count(reader);
        if (!step_read(reader, NULL, object, &steps->steps[index], NULL, error))
            return key_fail_within(error, steps_key.name, index);
        place_pictures(reader, known, &steps_key, index);
    }
    return true;
}

/* Refuses a step's key that was given beside `steps`, which would otherwise be called unknown. */
static bool check_no_step_keys(struct form *form, const cJSON *object, struct error *error)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        if (!member_counts(member) || form_has_key(form, member->string))
            continue;
        struct phrase ops = {""};
        for (const struct op *const *op = op_registry; *op; op++)
            if (op_takes_key(*op, text_of(member->string)))
                phrase_add_item(&ops, (*op)->name);
        if (!*ops.text)
            return true; /* It is unknown, and form_match() will say so. */
        return key_fail(error, member->string,
                        "is a step's key, so it belongs in steps, such as %s. The ops that take it "
                        "are %s",
                        steps_key.example, ops.text);
    }
    return true;
}

static bool allocate_results(struct spec *spec, int count, struct error *error)
{
    spec->results = host_arena_alloc(&spec->arena, (size_t)count * sizeof *spec->results, error);
    return spec->results != NULL;
}

/* Gives the result the request's value of each output key that it lacks. */
static bool settle_result(const struct spec *spec, struct result_spec *result, struct error *error)
{
    const bool has_own_metadata = result->output[OUTPUT_METADATA].given;
    for (int i = 0; i < OUTPUT_KEY_COUNT; i++)
        if (!result->output[i].given)
            result->output[i] = spec->output[i];
    /* The request's metadata is meant for its pictures, and not for a hash beside them. */
    const struct codec *codec = output_named_codec(result->output);
    if (spec->has_outputs && !has_own_metadata && codec && !codec->sniff)
        result->output[OUTPUT_METADATA].chosen = 0;
    return output_check(result->output, error);
}

static bool read_result(struct spec *spec, struct step_reader *reader, const cJSON *object,
                        struct error *error)
{
    struct result_spec *result = &spec->results[spec->result_count++];
    struct value name = {0}, steps = {0};
    struct form form = {.subject = "an item of outputs"};
    form_add(&form, (struct key_list){&result_name_key, 1}, &name);
    form_add(&form, (struct key_list){&steps_key, 1}, &steps);
    form_add(&form, result_keys(), result->output);
    form_exclude(&form, output_keys(), "the top level of the spec");
    if ((cJSON_IsObject(object) && !check_no_step_keys(&form, object, error)) ||
        !form_match(&form, object, error) || !form_read(&form, reader->arena, error))
        return false;
    snprintf(result->name, sizeof result->name, "%s", name.unread->valuestring);
    for (const struct result_spec *earlier = spec->results; earlier < result; earlier++)
        if (strcasecmp(earlier->name, result->name) == 0)
            return key_fail(
                error, result_name_key.name,
                "\"%s\" is given to two results; names must differ in more than letter case",
                result->name);
    return (!steps.given ||
            read_step_list(reader, steps.unread, spec->shared.count, &result->own, error)) &&
           settle_result(spec, result, error);
}

static bool read_results(struct spec *spec, struct step_reader *reader, const cJSON *list,
                         struct error *error)
{
    const int count = cJSON_GetArraySize(list);
    if (!cJSON_IsArray(list) || count < 1 || count > PLAN_MAX_RESULTS)
        return key_fail(error, outputs_key.name, "must be a list of 1 to %d, such as %s; got %s",
                        PLAN_MAX_RESULTS, outputs_key.example, phrase_of_json(list).text);
    spec->has_outputs = true;
    if (!allocate_results(spec, count, error))
        return false;
    const cJSON *object;
    cJSON_ArrayForEach (object, list) {
        const int index = spec->result_count, known = picture_count(reader);
        if (!read_result(spec, reader, object, error))
            return key_fail_within(error, outputs_key.name, index);
        place_pictures(reader, known, &outputs_key, index);
    }
    return true;
}

static bool read_pipeline(struct spec *spec, struct step_reader *reader, const cJSON *object,
                          struct error *error)
{
    struct value steps = {0}, outputs = {0};
    struct form form = {.subject = reader->terms->pipeline};
    form_add(&form, (struct key_list){&steps_key, 1}, &steps);
    form_add(&form, output_keys(), spec->output);
    form_add(&form, (struct key_list){&outputs_key, 1}, &outputs);
    form_exclude(&form, (struct key_list){&preset_key, 1}, NULL); /* For hints at its spelling. */
    return check_no_step_keys(&form, object, error) && form_match(&form, object, error) &&
           form_read(&form, reader->arena, error) &&
           (!steps.given || read_step_list(reader, steps.unread, 0, &spec->shared, error)) &&
           (!outputs.given || read_results(spec, reader, outputs.unread, error));
}

static bool read_steps(struct spec *spec, struct step_reader *reader, const cJSON *object,
                       struct error *error)
{
    if (spec->kind == SPEC_PROCESS)
        return read_pipeline(spec, reader, object, error);
    spec->shared =
        (struct step_list){host_arena_alloc(&spec->arena, sizeof(struct step), error), 1};
    static const struct op *const implied_ops[SPEC_STEP + 1] = {
        [SPEC_BLUR] = &op_blur, [SPEC_CONVOLVE] = &op_convolve, [SPEC_REDACT] = &op_redact};
    return spec->shared.steps && step_read(reader, implied_ops[spec->kind], object,
                                           spec->shared.steps, spec->output, error);
}

static bool add_only_result(struct spec *spec, struct error *error)
{
    spec->result_count = 1;
    return allocate_results(spec, 1, error) && settle_result(spec, spec->results, error);
}

static bool check_upload_used(const struct spec *spec, const struct step_reader *reader,
                              struct error *error)
{
    if (!reader->upload || reader->upload_used)
        return true;
    if (spec->kind != SPEC_PROCESS && spec->shared.steps->op == &op_convolve)
        return key_fail(error, "kernel", "is given twice: as a file and as a key");
    return key_fail(error, "kernel", "was uploaded, but no convolve step is left without one");
}

bool spec_is_op(struct bytes name)
{
    for (const struct op *const *op = op_registry; *op; op++)
        if (text_is(name, (*op)->name))
            return true;
    return false;
}

bool spec_keys_describe_steps(const struct spec_keys *keys)
{
    struct form output = {0};
    form_exclude(&output, output_keys(), NULL);
    const cJSON *object = spec_keys_object(keys), *member;
    cJSON_ArrayForEach (member, object)
        if (member_counts(member) && !form_has_key(&output, member->string))
            return true;
    return false;
}

bool spec_check_kernel_shape(struct shape shape, struct error *error)
{
    return kernel_check_sides(shape.width, shape.height, error);
}

struct spec *spec_parse(enum spec_kind kind, const struct spec_keys *keys,
                        const struct image *kernel_image, struct spec_pictures *pictures,
                        const struct kernel_library *library, struct work *work,
                        struct error *error)
{
    struct spec *spec = calloc(1, sizeof *spec);
    if (!spec) {
        fail_out_of_memory(error);
        return NULL;
    }
    spec->kind = kind;
    spec->arena = (struct host_arena){.work = work, .use = HOST_ARENA_SPEC};
    if (pictures)
        pictures->arena = spec->arena;
    struct step_reader reader = {
        .named_kernels = library ? kernel_library_entries(library) : NULL,
        .terms = spec_keys_terms(keys),
        .keys = keys,
        .pictures = pictures,
        .upload = kernel_image,
        .arena = &spec->arena,
    };
    if (read_steps(spec, &reader, spec_keys_object(keys), error) &&
        check_upload_used(spec, &reader, error) &&
        (!pictures || pictures_check_all_used(pictures, keys, error)) &&
        (spec->has_outputs || add_only_result(spec, error)))
        return spec;
    spec_destroy(spec);
    return NULL;
}

void spec_destroy(struct spec *spec)
{
    if (spec)
        host_arena_free(&spec->arena);
    free(spec);
}

static bool has_format(const struct spec *spec, const char *name)
{
    for (int i = 0; i < spec->result_count; i++)
        if (output_format_is(spec->results[i].output, name))
            return true;
    return false;
}

void spec_prefer_all_frames(struct spec *spec)
{
    struct value *frames = &spec->output[OUTPUT_FRAMES];
    if (frames->given || spec->output[OUTPUT_FRAME].given)
        return;
    for (int i = 0; i < spec->result_count; i++) {
        const struct codec *codec = output_named_codec(spec->results[i].output);
        if (codec && !codec->animation)
            return;
    }
    frames->given = true;
    frames->choice = FRAMES_ALL;
}

bool spec_wants_all_frames(const struct spec *spec)
{
    const struct value *frames = &spec->output[OUTPUT_FRAMES];
    if (frames->given)
        return frames->choice == FRAMES_ALL;
    return !spec->output[OUTPUT_FRAME].given && has_format(spec, "same");
}

size_t spec_frame(const struct spec *spec)
{
    return (size_t)spec->output[OUTPUT_FRAME].integer;
}

static bool names_later_frames(struct step_list list)
{
    for (int i = 0; i < list.count; i++)
        if (regions_name_later_frames(list.steps[i].regions))
            return true;
    return false;
}

bool spec_names_later_frames(const struct spec *spec)
{
    for (int i = 0; i < spec->result_count; i++)
        if (names_later_frames(spec->results[i].own))
            return true;
    return names_later_frames(spec->shared);
}

static bool list_seeks(struct step_list list, enum find_target target)
{
    struct sought sought;
    for (int i = 0; i < list.count; i++)
        if (step_seeks(&list.steps[i], &sought) && sought.target == target)
            return true;
    return false;
}

bool spec_seeks(const struct spec *spec, enum find_target target)
{
    for (int i = 0; i < spec->result_count; i++)
        if (list_seeks(spec->results[i].own, target))
            return true;
    return list_seeks(spec->shared, target);
}

bool spec_wants_metadata(const struct spec *spec)
{
    for (int i = 0; i < spec->result_count; i++)
        if (spec->results[i].output[OUTPUT_METADATA].chosen)
            return true;
    return false;
}

enum backend spec_backend(const struct spec *spec)
{
    return spec->output[OUTPUT_BACKEND].choice;
}

bool spec_has_auto_format(const struct spec *spec)
{
    return has_format(spec, "auto");
}

bool spec_fail_within_result(bool named, int index, struct error *error)
{
    return named && key_fail_within(error, outputs_key.name, index);
}
