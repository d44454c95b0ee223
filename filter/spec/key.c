#include "filter/spec/key.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "filter/spec/form.h"
#include "filter/spec/kernel.h"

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

void phrase_add_item(struct phrase *list, const char *item)
{
    const size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", item);
}

bool json_to_number(const cJSON *json, double *number)
{
    if (cJSON_IsNumber(json))
        *number = json->valuedouble;
    else if (!cJSON_IsString(json) || !text_to_number(text_of(json->valuestring), number))
        return false;
    return fabs(*number) <= FLT_MAX;
}

static bool opens_json(const char *text)
{
    const struct bytes trimmed = text_trim(text_of(text));
    return trimmed.size && (trimmed.data[0] == '[' || trimmed.data[0] == '{');
}

static bool split_at_commas(cJSON *list, const char *name, char *text, struct error *error)
{
    for (int count = 0; text; count++) {
        if (count == KERNEL_MAX_WEIGHTS)
            return key_fail(error, name, "has more than %d items", KERNEL_MAX_WEIGHTS);
        if (!cJSON_AddItemToArray(list, cJSON_CreateString(strsep(&text, ","))))
            return fail_out_of_memory(error);
    }
    return true;
}

/* What a string stands for where a list or an object is due: JSON, or items between commas. The
 * caller frees it. */
static cJSON *json_from_text(const char *name, const char *text, struct error *error)
{
    if (opens_json(text)) {
        cJSON *json = json_parse(text_of(text), error);
        if (!json)
            key_fail_within(error, name, -1);
        return json;
    }
    cJSON *list = cJSON_CreateArray();
    char *copy = strdup(text);
    const bool ok =
        list && copy ? split_at_commas(list, name, copy, error) : fail_out_of_memory(error);
    free(copy);
    if (ok)
        return list;
    cJSON_Delete(list);
    return NULL;
}

static bool fail_not_a_choice(const struct key *key, const cJSON *json, struct error *error)
{
    struct phrase choices = {""};
    for (const char *const *choice = key->choices; *choice; choice++)
        phrase_add_item(&choices, *choice);
    return key_fail(error, key->name, "must be one of %s; got %s", choices.text,
                    phrase_of_json(json).text);
}

static bool read_number(const struct key *key, const cJSON *json, double *number,
                        struct error *error)
{
    const bool whole = key_is_whole(key);
    if (!json_to_number(json, number)) {
        const bool comma = cJSON_IsString(json) && strchr(json->valuestring, ',');
        return key_fail(error, key->name, "must be a %s number%s; got %s",
                        whole ? "whole" : "finite", comma ? ", with no comma in it" : "",
                        phrase_of_json(json).text);
    }
    if (whole && *number != floor(*number))
        return key_fail(error, key->name, "must be a whole number; got %.15g", *number);
    if (key->above_min && (*number <= key->min || *number > key->max))
        return key_fail(error, key->name, "must be above %.15g and at most %.15g; got %.15g",
                        key->min, key->max, *number);
    if (*number < key->min || *number > key->max)
        return key_fail(error, key->name, "must be from %.15g to %.15g; got %.15g", key->min,
                        key->max, *number);
    return true;
}

static bool read_integer(const struct key *key, const cJSON *json, int *integer,
                         struct error *error)
{
    double number = 0;
    if (key->choices) {
        const char *const *choice = key->choices;
        while (*choice && !(json_to_number(json, &number) && number == strtod(*choice, NULL)))
            choice++;
        if (!*choice)
            return fail_not_a_choice(key, json, error);
    } else if (!read_number(key, json, &number, error)) {
        return false;
    }
    *integer = (int)number;
    return true;
}

static bool read_boolean(const struct key *key, const cJSON *json, bool *flag, struct error *error)
{
    if (cJSON_IsString(json) && text_to_bool(text_of(json->valuestring), flag))
        return true;
    double number = cJSON_IsTrue(json);
    if (!cJSON_IsBool(json) && !(json_to_number(json, &number) && (number == 0 || number == 1)))
        return key_fail(error, key->name, "must be true or false; got %s",
                        phrase_of_json(json).text);
    *flag = number == 1;
    return true;
}

static bool read_choice(const struct key *key, const cJSON *json, int *choice, struct error *error)
{
    struct bytes word = text_of(cJSON_IsString(json) ? json->valuestring : "");
    for (const struct synonym *synonym = key->synonyms; synonym && synonym->word; synonym++)
        if (text_is(word, synonym->word))
            word = text_of(synonym->means);
    for (*choice = 0; key->choices[*choice]; ++*choice)
        if (text_is(word, key->choices[*choice]))
            return true;
    return fail_not_a_choice(key, json, error);
}

static bool read_colour(const struct key *key, const cJSON *json, int *colour, struct error *error)
{
    const struct bytes text = text_trim(text_of(cJSON_IsString(json) ? json->valuestring : ""));
    const size_t hash = text.data[0] == '#';
    const char *digits = (const char *)text.data + hash;
    if (text.size - hash != 6 || strspn(digits, "0123456789abcdefABCDEF") != 6)
        return key_fail(error, key->name,
                        "must be text of six hexadecimal digits, such as \"ff8800\"; got %s",
                        phrase_of_json(json).text);
    *colour = (int)strtol(digits, NULL, 16);
    return true;
}

static bool read_pair(const struct key *key, const cJSON *json, double pair[2], struct error *error)
{
    if (cJSON_GetArraySize(json) == 2 && cJSON_IsArray(json))
        return read_number(key, json->child, &pair[0], error) &&
               read_number(key, json->child->next, &pair[1], error);
    if (cJSON_IsArray(json) || key->type == KEY_INTEGER_PAIR)
        return key_fail(error, key->name, "must be %sa pair [x, y]; got %s",
                        key->type == KEY_INTEGER_PAIR ? "" : "a number or ",
                        phrase_of_json(json).text);
    if (cJSON_IsString(json) && strchr(json->valuestring, ','))
        return key_fail(error, key->name,
                        "is ambiguous as %s: write decimals with a point, and a pair as [x, y]",
                        phrase_of_json(json).text);
    if (!read_number(key, json, &pair[0], error))
        return false;
    pair[1] = pair[0];
    return true;
}

/* Whether a string given for this key spells a list. A comma between fractional numbers may be a
 * decimal comma, so their pair needs brackets. */
static bool spells_list(const struct key *key, const char *text)
{
    switch (key->type) {
    case KEY_NUMBER_OR_PAIR:
    case KEY_RECORDS:
        return opens_json(text);
    case KEY_INTEGER_OR_PAIR:
    case KEY_INTEGER_PAIR:
        return opens_json(text) || strchr(text, ',');
    case KEY_WEIGHTS:
    case KEY_KERNEL:
    case KEY_ELEMENT:
        return true;
    default:
        return false;
    }
}

static bool read_given(const struct key *key, const cJSON *json, struct value *value,
                       struct host_arena *arena, struct error *error)
{
    switch (key->type) {
    case KEY_NUMBER:
        return read_number(key, json, &value->number, error);
    case KEY_INTEGER:
        return read_integer(key, json, &value->integer, error);
    case KEY_BOOLEAN:
        return read_boolean(key, json, &value->flag, error);
    case KEY_CHOICE:
        return read_choice(key, json, &value->choice, error);
    case KEY_COLOUR:
        return read_colour(key, json, &value->integer, error);
    case KEY_NUMBER_OR_PAIR:
    case KEY_INTEGER_OR_PAIR:
    case KEY_INTEGER_PAIR:
        return read_pair(key, json, value->pair, error);
    case KEY_WEIGHTS:
    case KEY_KERNEL:
    case KEY_ELEMENT:
        value->kernel = host_arena_alloc(arena, sizeof *value->kernel, error);
        return value->kernel && kernel_read(key, json, value->kernel, arena, error);
    case KEY_RECORDS:
        return form_read_records(key, json, value, arena, error);
    case KEY_STEPS:
        value->unread = json;
        break;
    }
    return true;
}

static struct value preset_value(const struct key *key)
{
    switch (key->type) {
    case KEY_NUMBER:
        return (struct value){.number = key->preset};
    case KEY_BOOLEAN:
        return (struct value){.flag = key->preset != 0};
    case KEY_INTEGER:
    case KEY_CHOICE:
    case KEY_COLOUR:
        return (struct value){.integer = (int)key->preset};
    default:
        return (struct value){.pair = {key->preset, key->preset}};
    }
}

bool key_read(const struct key *key, const cJSON *json, struct value *value,
              struct host_arena *arena, struct error *error)
{
    *value = preset_value(key);
    if (!json)
        return key->presence != KEY_REQUIRED ||
               key_fail(error, key->name, "is required. %s", key->help);
    value->given = true;
    if (!cJSON_IsString(json) || !spells_list(key, json->valuestring))
        return read_given(key, json, value, arena, error);
    cJSON *list = json_from_text(key->name, json->valuestring, error);
    const bool ok = list && read_given(key, list, value, arena, error);
    cJSON_Delete(list);
    return ok;
}
