#include "filter/spec/spec_keys.h"

#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "filter/spec/key.h"

/* A cJSON node with malloc's overhead, and the numbers that a kernel then makes of it. */
enum { BYTES_PER_VALUE = 112 };

struct spec_keys {
    cJSON *object;
    size_t bytes, reserved;
};

struct spec_keys *spec_keys_create(void)
{
    struct spec_keys *keys = calloc(1, sizeof *keys);
    if (keys)
        keys->object = cJSON_CreateObject();
    if (keys && keys->object)
        return keys;
    free(keys);
    return NULL;
}

void spec_keys_destroy(struct spec_keys *keys)
{
    if (!keys)
        return;
    cJSON_Delete(keys->object);
    memory_release(keys->reserved);
    free(keys);
}

const cJSON *spec_keys_object(const struct spec_keys *keys)
{
    return keys->object;
}

/* Parsed, a list of small numbers takes forty times its text, so that comes out of the budget. */
static bool charge(struct spec_keys *keys, struct bytes text, struct error *error)
{
    if (text.size > SPEC_MAX_BYTES - keys->bytes)
        return fail(error, ERROR_BODY_TOO_LARGE, "the spec is over the limit of %zu bytes",
                    SPEC_MAX_BYTES);
    keys->bytes += text.size;

    size_t parsed = 2 * text.size + BYTES_PER_VALUE;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{')
            parsed += BYTES_PER_VALUE;
    if (keys->reserved + parsed > memory_limit() / 4 * 3)
        return fail(error, ERROR_BODY_TOO_LARGE,
                    "the spec has more values than this server's memory can hold");
    if (!memory_reserve(parsed))
        return fail_budget_full(error);
    keys->reserved += parsed;
    return true;
}

bool spec_keys_add_json(struct spec_keys *keys, struct bytes json, struct error *error)
{
    if (!charge(keys, json, error))
        return false;
    if (text_is(json_without_bom(json), ""))
        return true;
    cJSON *object = json_parse(json, error);
    if (!object)
        return false;
    const bool ok = cJSON_IsObject(object) || cJSON_IsNull(object) ||
                    fail(error, ERROR_BAD_SPEC,
                         "the spec must be a JSON object, such as {\"sigma\": 2} or "
                         "{\"steps\": [...]}; got %s",
                         phrase_of_json(object).text);
    /* Each member brings its name along. */
    while (ok && object->child)
        cJSON_AddItemToArray(keys->object, cJSON_DetachItemViaPointer(object, object->child));
    cJSON_Delete(object);
    return ok;
}

static char *copy_of(struct bytes text)
{
    return strndup(text.size ? (const char *)text.data : "", text.size);
}

static bool add_string(struct spec_keys *keys, struct bytes name, struct bytes value,
                       struct error *error)
{
    char *name_copy = copy_of(name), *value_copy = copy_of(value);
    bool ok;
    if (name_copy && value_copy &&
        (strlen(name_copy) < name.size || strlen(value_copy) < value.size))
        ok = fail_at(error, ERROR_BAD_SPEC, name_copy,
                     "key \"%.40s\" holds a NUL byte: is it a file, or UTF-16 text?", name_copy);
    else
        ok = (name_copy && value_copy &&
              cJSON_AddStringToObject(keys->object, name_copy, value_copy)) ||
             fail_out_of_memory(error);
    free(name_copy);
    free(value_copy);
    return ok;
}

bool spec_keys_add_text(struct spec_keys *keys, struct bytes name, struct bytes value,
                        struct error *error)
{
    name = text_trim(name);
    if (name.size && name.data[0] == '_')
        return true;
    if (text_is(name, "spec"))
        return spec_keys_add_json(keys, value, error);
    if (!charge(keys, name, error) || !charge(keys, value, error))
        return false;
    value = text_trim(json_without_bom(value));
    return value.size == 0 || add_string(keys, name, value, error);
}

bool spec_keys_add_query(struct spec_keys *keys, struct bytes name, struct bytes value,
                         struct error *error)
{
    if (text_is(name, "background") && text_is(value, ""))
        return key_fail(error, "background",
                        "is empty: a URL ends at #, so leave the # out or write it as %%23");
    return spec_keys_add_text(keys, name, value, error);
}
