#include "filter/spec/spec_keys.h"

#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "filter/spec/form.h"
#include "filter/spec/step.h"
#include "filter/spec/value.h"

struct spec_keys {
    cJSON object; /* Its members are in the arena. */
    struct host_arena arena;
    size_t text_bytes; /* Added so far. */
    const struct spec_terms *terms;
    struct named_file files[SPEC_MAX_PICTURES];
    int file_count;
};

const struct spec_terms spec_plain_terms = {"a pipeline", "Weights take commas between them",
                                            "Name a file that was sent, or give a data: URL"};

struct spec_keys *spec_keys_create(struct work *work)
{
    struct spec_keys *keys = malloc(sizeof *keys);
    if (keys)
        *keys = (struct spec_keys){.object.type = cJSON_Object,
                                   .arena = {.work = work, .use = HOST_ARENA_SPEC},
                                   .terms = &spec_plain_terms};
    return keys;
}

void spec_keys_destroy(struct spec_keys *keys)
{
    if (keys)
        host_arena_free(&keys->arena);
    free(keys);
}

const cJSON *spec_keys_object(const struct spec_keys *keys)
{
    return &keys->object;
}

struct host_arena *spec_keys_arena(struct spec_keys *keys)
{
    return &keys->arena;
}

void spec_keys_set_terms(struct spec_keys *keys, const struct spec_terms *terms)
{
    keys->terms = terms;
}

const struct spec_terms *spec_keys_terms(const struct spec_keys *keys)
{
    return keys->terms;
}

static bool count_text(struct spec_keys *keys, size_t bytes, struct error *error)
{
    if (bytes > SPEC_MAX_BYTES - keys->text_bytes)
        return fail(error, ERROR_BODY_TOO_LARGE, "the spec is over the limit of %zu bytes",
                    SPEC_MAX_BYTES);
    keys->text_bytes += bytes;
    return true;
}

/* Appends a node that already has its name. cJSON_AddItemToObject() would allocate another. */
static void add_member(struct spec_keys *keys, cJSON *member)
{
    cJSON_AddItemToArray(&keys->object, member);
}

bool spec_keys_add_json(struct spec_keys *keys, struct bytes json, struct error *error)
{
    if (!count_text(keys, json.size, error))
        return false;
    if (text_is(json_without_bom(json), ""))
        return true;
    cJSON *object = json_parse_in(&keys->arena, json, error);
    if (!object)
        return false;
    if (!cJSON_IsObject(object) && !cJSON_IsNull(object))
        return fail(error, ERROR_BAD_SPEC,
                    "the spec must be a JSON object, such as {\"sigma\": 2} or "
                    "{\"steps\": [...]}; got %s",
                    phrase_of_json(object).text);
    while (object->child)
        add_member(keys, cJSON_DetachItemViaPointer(object, object->child));
    return true;
}

static bool add_string(struct spec_keys *keys, struct bytes name, struct bytes value,
                       struct error *error)
{
    cJSON *member = host_arena_alloc(&keys->arena, sizeof *member, error);
    char *name_copy = member ? host_arena_copy_text(&keys->arena, name, error) : NULL;
    char *value_copy = name_copy ? host_arena_copy_text(&keys->arena, value, error) : NULL;
    if (!value_copy)
        return false;
    if (strlen(name_copy) < name.size || strlen(value_copy) < value.size)
        return fail_at(error, ERROR_BAD_SPEC, name_copy,
                       "key \"%.40s\" holds a NUL byte; give it as UTF-8 text", name_copy);
    *member = (cJSON){.type = cJSON_String, .string = name_copy, .valuestring = value_copy};
    add_member(keys, member);
    return true;
}

bool spec_keys_add_text(struct spec_keys *keys, struct bytes name, struct bytes value,
                        struct error *error)
{
    name = text_trim(name);
    if (name.size && name.data[0] == '_')
        return true;
    if (text_is(name, "spec"))
        return spec_keys_add_json(keys, value, error);
    if (!count_text(keys, name.size + value.size, error))
        return false;
    value = text_trim(json_without_bom(value));
    return value.size == 0 || add_string(keys, name, value, error);
}

const cJSON *spec_keys_take(struct spec_keys *keys, const char *name)
{
    return cJSON_DetachItemViaPointer(&keys->object, (cJSON *)member_named(&keys->object, name));
}

/* Gives the keys one `steps`: the items of `first`, and then those of `then`. Either may be NULL.
 * If one is no list, it becomes the key instead, so that the parser says what is wrong with it. */
static bool join_steps(struct spec_keys *keys, const cJSON *first, const cJSON *then,
                       struct error *error)
{
    cJSON *joined = host_arena_alloc(&keys->arena, sizeof *joined, error);
    if (!joined)
        return false;
    joined->type = cJSON_Array;
    const cJSON *const parts[] = {first, then};
    for (size_t i = 0; i < COUNT_OF(parts) && cJSON_IsArray(joined); i++) {
        if (!parts[i])
            continue;
        /* Every node is in the keys' arena, so it may be changed. */
        cJSON *list = (cJSON *)value_unquote(&steps_key, parts[i], &keys->arena, error);
        if (!list)
            return false;
        if (!cJSON_IsArray(list))
            joined = list;
        while (cJSON_IsArray(list) && list->child)
            cJSON_AddItemToArray(joined, cJSON_DetachItemViaPointer(list, list->child));
    }
    joined->string = (char *)steps_key.name;
    add_member(keys, joined);
    return true;
}

static cJSON *parse_more(struct spec_keys *keys, struct bytes json, struct error *error)
{
    return count_text(keys, json.size, error) ? json_parse_in(&keys->arena, json, error) : NULL;
}

bool spec_keys_underlay(struct spec_keys *keys, struct bytes json, struct error *error)
{
    cJSON *object = parse_more(keys, json, error);
    while (object && object->child) {
        cJSON *member = cJSON_DetachItemViaPointer(object, object->child);
        if (text_is(text_of(member->string), steps_key.name) && member_counts(member)) {
            if (!join_steps(keys, member, spec_keys_take(keys, steps_key.name), error))
                return false;
        } else if (!member_named(&keys->object, member->string)) {
            add_member(keys, member);
        }
    }
    return object != NULL;
}

bool spec_keys_append_steps(struct spec_keys *keys, struct bytes json, struct error *error)
{
    const cJSON *list = parse_more(keys, json, error);
    return list && join_steps(keys, spec_keys_take(keys, steps_key.name), list, error);
}

bool spec_keys_add_file(struct spec_keys *keys, struct named_file file, struct error *error)
{
    for (int i = 0; i < keys->file_count; i++)
        if (text_same(keys->files[i].name, file.name))
            return fail(error, ERROR_BAD_REQUEST, "the file \"%.*s\" is given twice; keep one",
                        TEXT_EXCERPT(file.name));
    if (keys->file_count == SPEC_MAX_PICTURES)
        return fail(error, ERROR_BAD_REQUEST, "a job may have %d pictures beside its image",
                    SPEC_MAX_PICTURES);
    keys->files[keys->file_count++] = file;
    return true;
}

int spec_keys_files(const struct spec_keys *keys, const struct named_file **files)
{
    *files = keys->files;
    return keys->file_count;
}
