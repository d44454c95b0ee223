#include "filter/spec/spec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filter/spec/form.h"
#include "filter/spec/kernel.h"
#include "filter/spec/output_format.h"
#include "filter/spec/output_keys.h"
#include "filter/spec/output_passes.h"
#include "filter/spec/step.h"

struct spec {
    enum spec_kind kind;
    struct step steps[SPEC_MAX_STEPS];
    int step_count;
    struct value output[OUTPUT_KEY_COUNT];
    struct file_options options;
    struct host_arena arena;
};

static bool read_step_list(struct spec *spec, struct step_reader *reader, const cJSON *list,
                           struct error *error)
{
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > SPEC_MAX_STEPS)
        return key_fail(error, steps_key.name, "must be a list of up to %d, such as %s; got %s",
                        SPEC_MAX_STEPS, steps_key.example, phrase_of_json(list).text);
    const cJSON *object;
    cJSON_ArrayForEach (object, list) {
        const int index = spec->step_count++;
        if (!step_read(reader, NULL, object, &spec->steps[index], NULL, error))
            return key_fail_within(error, steps_key.name, index);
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

static bool read_pipeline(struct spec *spec, struct step_reader *reader, const cJSON *object,
                          struct error *error)
{
    struct value steps = {0};
    struct form form = {.subject = reader->terms->pipeline};
    form_add(&form, (struct key_list){&steps_key, 1}, &steps);
    form_add(&form, output_keys(), spec->output);
    return check_no_step_keys(&form, object, error) && form_match(&form, object, error) &&
           form_read(&form, reader->arena, error) &&
           (!steps.given || read_step_list(spec, reader, steps.unread, error));
}

static bool read_steps(struct spec *spec, struct step_reader *reader, const cJSON *object,
                       struct error *error)
{
    if (spec->kind == SPEC_PROCESS)
        return read_pipeline(spec, reader, object, error);
    spec->step_count = 1;
    return step_read(reader, spec->kind == SPEC_BLUR ? &op_blur : &op_convolve, object,
                     &spec->steps[0], spec->output, error);
}

static bool check_upload_used(const struct spec *spec, const struct step_reader *reader,
                              struct error *error)
{
    if (!reader->upload || reader->upload_used)
        return true;
    if (spec->kind == SPEC_CONVOLVE)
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
                        const struct image *kernel_image, const struct kernel_library *library,
                        struct error *error)
{
    struct spec *spec = calloc(1, sizeof *spec);
    if (!spec) {
        fail_out_of_memory(error);
        return NULL;
    }
    spec->kind = kind;
    spec->arena =
        (struct host_arena){.use = HOST_ARENA_SPEC, .held_elsewhere = spec_keys_held_bytes(keys)};
    struct step_reader reader = {
        .named_kernels = library ? kernel_library_entries(library) : NULL,
        .terms = spec_keys_terms(keys),
        .upload = kernel_image,
        .arena = &spec->arena,
    };
    if (read_steps(spec, &reader, spec_keys_object(keys), error) &&
        check_upload_used(spec, &reader, error) &&
        output_read_options(spec->output, &spec->options, error))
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

bool spec_wants_all_frames(const struct spec *spec)
{
    return spec->output[OUTPUT_FRAMES].choice == FRAMES_ALL;
}

bool spec_format_is_auto(const struct spec *spec)
{
    return strcmp(output_format_name(spec->output), "auto") == 0;
}

bool spec_settle_format(struct spec *spec, const struct reader *source, bool accepts_webp,
                        struct error *error)
{
    if (spec->options.codec)
        return true;
    spec->options.codec =
        spec_format_is_auto(spec)
            ? format_auto(&source->info, accepts_webp, spec->output[OUTPUT_DEPTH].integer)
            : format_same(source);
    return output_check_depth(spec->output, spec->options.codec, error);
}

const struct file_options *spec_output(const struct spec *spec)
{
    return &spec->options;
}

enum backend spec_backend(const struct spec *spec)
{
    return spec->output[OUTPUT_BACKEND].choice;
}

static bool has_regions(const struct spec *spec)
{
    for (const struct step *step = spec->steps; step < spec->steps + spec->step_count; step++)
        if (step->regions[REGIONS_LIST].given)
            return true;
    return false;
}

void spec_warn(const struct spec *spec, const struct source_info *source, struct warnings *warnings)
{
    if (source->animated && source->frames == 1)
        warnings_add(warnings, "the source is animated; this is its first frame");
    if (source->browsers_ignore_orientation && source->orientation > 1 &&
        !spec->output[OUTPUT_ORIENT].given && has_regions(spec))
        warnings_add(warnings,
                     "the image was turned by its EXIF orientation, which browsers ignore in this "
                     "format, so regions measured in a browser need orient set to false");
    for (int i = 0; i < spec->step_count; i++) {
        const struct step *step = &spec->steps[i];
        struct phrase warning;
        if (!step->op->warn || !step->op->warn(step, &warning))
            continue;
        if (spec->kind == SPEC_PROCESS)
            warnings_add(warnings, "in %s[%d], %s", steps_key.name, i, warning.text);
        else
            warnings_add(warnings, "%s", warning.text);
    }
}

static bool lower_steps(const struct spec *spec, struct planner *planner, struct error *error)
{
    for (int i = 0; i < spec->step_count; i++)
        if (!step_lower(&spec->steps[i], planner, error))
            return spec->kind == SPEC_PROCESS && key_fail_within(error, steps_key.name, i);
    return true;
}

struct plan *spec_plan(const struct spec *spec, const struct source_info *source, size_t max_pixels,
                       struct colour_outcome *colour, struct error *error)
{
    struct planner planner;
    if (!planner_start(&planner, max_pixels, spec->arena.held_elsewhere + spec->arena.reserved,
                       error))
        return NULL;
    planner_add_input(&planner, (struct plan_input){source->shape, .donated = true});
    if (output_lower_opening(spec->output, source, colour, &planner, error) &&
        lower_steps(spec, &planner, error) &&
        output_lower_closing(spec->output, &spec->options, colour, &planner, error)) {
        planner_add_result(&planner);
        if (planner_finish(&planner, error))
            return planner.plan;
    }
    plan_destroy(planner.plan);
    return NULL;
}
