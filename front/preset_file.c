#include "front/preset_file.h"

#include <limits.h>
#include <nettle/base16.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "codec/codec.h"
#include "config/text_file.h"
#include "core/json.h"
#include "filter/spec/form.h"
#include "filter/spec/picture_names.h"
#include "filter/spec/spec.h"
#include "filter/spec/step.h"
#include "filter/spec/value.h"

/* The state while one preset is read. */
struct reading {
    const char *path; /* Of the presets file. */
    struct preset_set *set;
    struct preset *preset;
    struct spec_keys *keys; /* A trial request for the preset. */
};

static const struct spec_terms preset_terms = {
    .pipeline = "a preset",
    .kernel_advice = "Weights take commas between them",
    .picture_advice = "Give a file's path, such as ./logo.png, or a data: URL",
};

static bool read_picture(struct preset_picture *picture, struct error *error)
{
    /* A pipe with no writer would block the thread that has to take SIGTERM. */
    struct stat status;
    if (stat(picture->path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, ERROR_BAD_SPEC, "is not a regular file");
    picture->data = small_file_read(picture->path, &picture->size, error);
    if (!picture->data)
        return false;
    const struct bytes file = {(const uint8_t *)picture->data, picture->size};
    /* The helper may not have started yet, so its formats are only recognised. */
    const struct codec *codec = codec_of_file(file);
    struct reader reader = {0};
    if (!(codec && codec->remote) && !reader_open(&reader, file, NULL, error))
        return fail(error, ERROR_BAD_SPEC, "cannot be used: %s", error->detail);
    reader_close(&reader);
    uint8_t digest[DIGEST_BYTES];
    digest_sha256(file, digest);
    base16_encode_update(picture->name, sizeof digest, digest);
    return true;
}

/* A relative path starts from the presets file's folder. */
static const struct preset_picture *load_picture(const struct reading *reading, const cJSON *key,
                                                 struct error *error)
{
    const char *given = key->valuestring;
    const int folder_size = *given == '/' ? 0 : (int)(basename(reading->path) - reading->path);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", folder_size, reading->path, given);
    struct preset_set *set = reading->set;
    for (const struct preset_picture *known = set->pictures; known; known = known->next)
        if (strcmp(known->path, path) == 0)
            return known;

    struct preset_picture *picture = calloc(1, sizeof *picture + strlen(path) + 1);
    if (!picture) {
        fail_out_of_memory(error);
        return NULL;
    }
    memcpy(picture->path, path, strlen(path) + 1);
    picture->next = set->pictures;
    set->pictures = picture;
    if (read_picture(picture, error))
        return picture;
    key_fail(error, key->string, "%.200s %s", path, error->detail);
    return NULL;
}

static bool resolve_picture(const struct reading *reading, cJSON *key, struct error *error)
{
    struct bytes text = text_trim(text_of(key->valuestring));
    if (text_skip(&text, "data:") || text_skip(&text, "http://") || text_skip(&text, "https://"))
        return true;
    /* A plain word names a file that each request brings. For the trial, the word stands in. */
    const bool is_path = strpbrk(key->valuestring, "./") != NULL;
    struct named_file file = {text, text};
    if (is_path) {
        const struct preset_picture *picture = load_picture(reading, key, error);
        if (!picture)
            return false;
        if (!cJSON_SetValuestring(key, picture->name))
            return fail_out_of_memory(error);
        file = (struct named_file){text_of(picture->name),
                                   {(const uint8_t *)picture->data, picture->size}};
    }
    if (pictures_has_file(reading->keys, key->valuestring))
        return true;
    if (!spec_keys_add_file(reading->keys, file, error))
        return false;
    if (is_path)
        reading->preset->pictures[reading->preset->picture_count++] = file;
    return true;
}

static bool resolve_pictures(const struct reading *reading, cJSON *node, struct error *error)
{
    cJSON *child;
    cJSON_ArrayForEach (child, node) {
        if (child->string && !member_counts(child))
            continue;
        if (!(member_names_picture(child) ? resolve_picture : resolve_pictures)(reading, child,
                                                                                error))
            return false;
    }
    return true;
}

static bool try_spec(const struct reading *reading, const struct kernel_library *kernels,
                     struct error *error)
{
    spec_keys_set_terms(reading->keys, &preset_terms);
    if (!spec_keys_add_json(reading->keys, text_of(reading->preset->json), error))
        return false;
    struct spec_pictures pictures = {0};
    struct spec *spec =
        spec_parse(SPEC_PROCESS, reading->keys, NULL, &pictures, kernels, NULL, error);
    const bool parsed = spec != NULL;
    host_arena_free(&pictures.arena);
    spec_destroy(spec);
    return parsed;
}

static bool check_entry(const cJSON *file, const cJSON *entry, struct error *error)
{
    struct value checked;
    const cJSON name = {.type = cJSON_String, .valuestring = entry->string};
    if (!value_read_simple(&preset_key, &name, &checked, error))
        return fail(error, ERROR_BAD_SPEC, "the name of a %s", error->detail);
    if (member_named(file, entry->string) != entry)
        return fail(error, ERROR_BAD_SPEC, "the name is given twice");
    if (!cJSON_IsObject(entry))
        return fail(error, ERROR_BAD_SPEC,
                    "a preset must be an object, such as {\"steps\": [...]}, under its name");
    return !member_named(entry, preset_key.name) ||
           fail_at(error, ERROR_BAD_SPEC, preset_key.name, "one preset cannot use another");
}

static bool read_preset(const struct reading *reading, cJSON *entry,
                        const struct kernel_library *kernels, struct error *error)
{
    struct preset *preset = reading->preset;
    if (!check_entry(reading->set->file, entry, error) || !resolve_pictures(reading, entry, error))
        return false;
    preset->spec = entry;
    preset->json = cJSON_PrintUnformatted(entry);
    if (!preset->json)
        return fail_out_of_memory(error);
    digest_sha256(text_of(preset->json), preset->digest);
    return try_spec(reading, kernels, error);
}

static bool read_presets(struct preset_set *set, const char *path,
                         const struct kernel_library *kernels, struct error *error)
{
    char *text = text_file_read(path, error);
    set->file = text ? json_parse(text_of(text), error) : NULL;
    free(text);
    if (!set->file)
        return false;
    if (!cJSON_IsObject(set->file))
        return fail(error, ERROR_BAD_SPEC,
                    "it must be a JSON object of names and specs, such as "
                    "{\"small\": {\"steps\": [...]}}; got %s",
                    phrase_of_json(set->file).text);
    set->presets = calloc((size_t)cJSON_GetArraySize(set->file) + 1, sizeof *set->presets);
    if (!set->presets)
        return fail_out_of_memory(error);
    cJSON *entry;
    cJSON_ArrayForEach (entry, set->file) {
        if (!member_counts(entry))
            continue;
        const struct reading reading = {path, set, &set->presets[set->count++],
                                        spec_keys_create(NULL)};
        const bool read =
            reading.keys ? read_preset(&reading, entry, kernels, error) : fail_out_of_memory(error);
        spec_keys_destroy(reading.keys);
        if (!read)
            return key_fail_within(error, entry->string, -1);
    }
    return true;
}

struct preset_set *preset_file_read(const char *path, const struct kernel_library *kernels,
                                    struct error *error)
{
    struct preset_set *set = calloc(1, sizeof *set);
    if (!set) {
        fail_out_of_memory(error);
        return NULL;
    }
    if (!path || read_presets(set, path, kernels, error))
        return set;
    preset_set_destroy(set);
    fail(error, ERROR_BAD_SPEC, "presets %s: %s%s%s", path, error->field,
         error->field[0] ? ": " : "", error->detail);
    return NULL;
}

void preset_set_destroy(struct preset_set *set)
{
    for (struct preset_picture *picture = set->pictures, *next; picture; picture = next) {
        next = picture->next;
        free(picture->data);
        free(picture);
    }
    for (size_t i = 0; i < set->count; i++)
        cJSON_free(set->presets[i].json);
    free(set->presets);
    cJSON_Delete(set->file);
    free(set);
}
