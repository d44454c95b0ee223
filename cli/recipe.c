#include "cli/recipe.h"

#include <stdlib.h>
#include <unistd.h>

#include "config/text_file.h"
#include "engine/input_spec.h"
#include "filter/spec/form.h"

static const struct spec_terms command_terms = {
    .pipeline = "blurd process",
    .kernel_advice = "blurd convolve --help lists the names, weights take commas between them, and "
                     "a file's name takes @ before it",
    .picture_advice = "Put @ before a file's name, as in mask=@sky.png; within steps, give the "
                      "name of such a key",
};

static bool load_part(struct recipe_part *own, const char *word, size_t limit, struct error *error)
{
    struct part *part = &own->part;
    part->content = text_of(word);
    part->name = text_cut(&part->content, '=');
    part->is_file = text_skip(&part->content, "@");
    if (!part->is_file)
        return true;
    own->path = (const char *)part->content.data;
    if (!file_load(&own->file, own->path, limit, error))
        return fail(error, error->code, "%.200s: %s", word, error->detail);
    part->content = own->file.bytes;
    if (codec_of_file(part->content))
        return true;
    /* Text may have been saved as UTF-16. What is neither text nor a picture is refused later. */
    struct error not_text;
    own->text = text_file_decode(part->content, &not_text);
    if (own->text)
        part->content = text_of(own->text);
    /* Such a spec would copy the picture unfiltered. */
    return !text_is(part->content, "") ||
           fail(error, ERROR_BAD_REQUEST, "%.200s: the file is empty", word);
}

static bool load_parts(struct recipe *recipe, struct error *error)
{
    recipe->parts = calloc(recipe->command->key_count + 1, sizeof *recipe->parts);
    if (!recipe->parts)
        return fail_out_of_memory(error);
    for (char **word = recipe->command->keys; *word; word++)
        if (!load_part(&recipe->parts[recipe->part_count++], *word, recipe->settings->max_body,
                       error))
            return false;
    return true;
}

static bool add_default(struct spec_keys *keys, const char *name, const char *value,
                        struct error *error)
{
    return member_named(spec_keys_object(keys), name) ||
           spec_keys_add_text(keys, text_of(name), text_of(value), error);
}

static bool add_op(const struct command *command, struct spec_keys *keys, struct error *error)
{
    if (!add_default(keys, "op", command->name, error))
        return false;
    const char *named = cJSON_GetStringValue(member_named(spec_keys_object(keys), "op"));
    return (named && text_is(text_of(named), command->name)) ||
           key_fail(error, "op", "can only be %s here; %s runs the others", command->name,
                    command_terms.pipeline);
}

static bool add_format_of_extension(const struct recipe *recipe, struct job_input *input,
                                    struct error *error)
{
    if (!recipe->format || member_named(spec_keys_object(input->keys), "format"))
        return true;
    const struct codec *codec = codec_named(recipe->format);
    if (!codec->write)
        return fail(error, ERROR_BAD_SPEC,
                    "-o's extension is for %s, which blurd reads but does not write; use another, "
                    "such as .jpg or .png",
                    codec->title);
    /* scan.tif -o safe.tif should not lose all pages but the first. */
    const bool stays_whole = codec->animation && codec == codec_of_file(input->image);
    return add_default(input->keys, "format", stays_whole ? "same" : recipe->format, error);
}

static bool add_keys(const struct recipe *recipe, struct job_input *input, struct error *error)
{
    struct spec_keys *keys = input->keys;
    spec_keys_set_terms(keys, &command_terms);
    for (const struct recipe_part *own = recipe->parts; own < recipe->parts + recipe->part_count;
         own++)
        if (!part_take(own->part, input, error))
            return own->path && fail(error, error->code, "%.200s: %s", own->path, error->detail);
    return (recipe->command->is_pipeline || add_op(recipe->command, keys, error)) &&
           add_format_of_extension(recipe, input, error) &&
           preset_apply(recipe->presets, input, error) &&
           add_default(keys, "format", "same", error);
}

bool recipe_make_input(const struct recipe *recipe, struct bytes image, struct work *work,
                       struct job_input *input, struct error *error)
{
    *input = (struct job_input){
        .kind = recipe->command->is_pipeline ? SPEC_PROCESS : SPEC_STEP,
        .keys = spec_keys_create(work),
        .image = image,
        .max_pixels = recipe->settings->max_pixels,
        .kernels = recipe->kernels->library,
    };
    if (input->keys ? add_keys(recipe, input, error) : fail_out_of_memory(error))
        return true;
    spec_keys_destroy(input->keys);
    return false;
}

/* A file's name that reads as a key is the likely cause of an unknown one. */
static bool explain(const struct recipe *recipe, struct error *error)
{
    for (size_t i = 0; i < recipe->part_count; i++) {
        const char *word = recipe->command->keys[i];
        if (text_is(recipe->parts[i].part.name, error->field) && access(word, F_OK) == 0)
            return fail(error, error->code,
                        "%.100s is taken for a key; for the file, write ./%.100s", word, word);
    }
    return false;
}

static bool check_spec(struct recipe *recipe, struct error *error)
{
    struct job_input input;
    if (!recipe_make_input(recipe, (struct bytes){0}, NULL, &input, error))
        return false;
    struct spec_pictures pictures = {0};
    struct spec *spec = input_parse_spec(&input, &pictures, NULL, error);
    if (spec) {
        recipe->outline = spec_outline(spec);
        recipe->backend = spec_backend(spec);
    }
    const bool checked = spec ? input_check_pictures(&pictures, error) : explain(recipe, error);
    host_arena_free(&pictures.arena);
    spec_destroy(spec);
    return checked;
}

bool recipe_load(struct recipe *recipe, const struct command *command,
                 const struct settings *settings, const char *format, struct error *error)
{
    *recipe = (struct recipe){.command = command, .settings = settings, .format = format};
    recipe->kernel_file = named_kernels_create(settings->kernels, error);
    if (!recipe->kernel_file)
        return false;
    recipe->kernels = named_kernels_borrow(recipe->kernel_file);
    recipe->preset_file = presets_create(settings->presets, recipe->kernel_file, error);
    if (!recipe->preset_file)
        return false;
    recipe->presets = presets_borrow(recipe->preset_file);
    return load_parts(recipe, error) && check_spec(recipe, error);
}

void recipe_free(struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->part_count; i++) {
        loaded_file_free(&recipe->parts[i].file);
        free(recipe->parts[i].text);
    }
    free(recipe->parts);
    preset_set_give_back(recipe->presets);
    presets_destroy(recipe->preset_file);
    kernel_set_give_back(recipe->kernels);
    named_kernels_destroy(recipe->kernel_file);
}
