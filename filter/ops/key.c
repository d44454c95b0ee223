#include "filter/ops/key.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool key_fail(struct error *error, const char *name, const char *format, ...)
{
    char complaint[sizeof error->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    return fail_at(error, ERROR_BAD_SPEC, name, "%s %s", name, complaint);
}

bool key_fail_within(struct error *error, const char *name, int index)
{
    if (error->code == ERROR_STOPPED)
        return false;
    char subscript[16] = "", field[2 * sizeof error->field];
    if (index >= 0)
        snprintf(subscript, sizeof subscript, "[%d]", index);
    snprintf(field, sizeof field, "%s%s%s%s", name, subscript, *error->field ? "." : "",
             error->field);
    return fail_at(error, error->code, field, "%s", error->detail);
}

struct phrase phrase_of_json(const cJSON *json)
{
    enum { LONGEST_QUOTE = 40 };
    struct phrase phrase;
    const size_t room = sizeof phrase.text;
    if (cJSON_IsString(json))
        snprintf(phrase.text, room, "\"%.*s%s\"", LONGEST_QUOTE, json->valuestring,
                 strlen(json->valuestring) > LONGEST_QUOTE ? "..." : "");
    else if (cJSON_IsNumber(json))
        snprintf(phrase.text, room, "%.15g", json->valuedouble);
    else if (cJSON_IsArray(json))
        snprintf(phrase.text, room, "a list of %d", cJSON_GetArraySize(json));
    else if (cJSON_IsBool(json))
        snprintf(phrase.text, room, "%s", cJSON_IsTrue(json) ? "true" : "false");
    else
        snprintf(phrase.text, room, "%s", cJSON_IsObject(json) ? "an object" : "null");
    return phrase;
}
