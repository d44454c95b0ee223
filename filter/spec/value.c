#include "filter/spec/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/json.h"

bool json_to_number(const cJSON *json, double *number)
{
    if (cJSON_IsNumber(json))
        *number = json->valuedouble;
    else if (!cJSON_IsString(json) || !text_to_number(text_of(json->valuestring), number))
        return false;
    return fabs(*number) <= FLT_MAX;
}

bool value_continue(const struct host_arena *arena, size_t item, struct error *error)
{
    enum { ITEMS_PER_CHECK = 4096 };
    return item % ITEMS_PER_CHECK != 0 || work_continue(arena->work) || fail_stopped(error);
}

static bool opens_json(const char *text)
{
    const struct bytes trimmed = text_trim(text_of(text));
    return trimmed.size && (trimmed.data[0] == '[' || trimmed.data[0] == '{');
}

/* A JSON list of the strings between the commas of `text`. */
static cJSON *split_at_commas(const char *text, struct host_arena *arena, struct error *error)
{
    size_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';
    char *rest = host_arena_copy_text(arena, text_of(text), error);
    cJSON *list = rest ? host_arena_alloc(arena, (1 + count) * sizeof *list, error) : NULL;
    if (!list)
        return NULL;
    list->type = cJSON_Array;
    for (cJSON *item = list + 1; rest; item++) {
        if (!value_continue(arena, (size_t)(item - list), error))
            return NULL;
        *item = (cJSON){.type = cJSON_String, .valuestring = strsep(&rest, ",")};
        cJSON_AddItemToArray(list, item);
    }
    return list;
}

static bool fail_not_a_choice(const struct key *key, const cJSON *json, struct error *error)
{
    struct phrase choices = {""};
    struct suggestion suggestion = {.typed =
                                        text_of(cJSON_IsString(json) ? json->valuestring : "")};
    for (const char *const *choice = key->choices; *choice; choice++) {
        phrase_add_item(&choices, *choice);
        suggestion_offer(&suggestion, *choice);
    }
    return key_fail(error, key->name, "must be one of %s; got %s%s", choices.text,
                    phrase_of_json(json).text, suggestion_clause(&suggestion).text);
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

static bool read_choices(const struct key *key, const cJSON *json, unsigned *chosen,
                         struct error *error)
{
    if (!cJSON_IsArray(json))
        return key_fail(error, key->name, "must be a list, such as %s; got %s", key->example,
                        phrase_of_json(json).text);
    *chosen = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, json) {
        int choice;
        if (!read_choice(key, item, &choice, error))
            return false;
        *chosen |= 1U << choice;
    }
    return true;
}

static bool read_colour(const struct key *key, const cJSON *json, int *colour, struct error *error)
{
    const struct bytes text = text_trim(text_of(cJSON_IsString(json) ? json->valuestring : ""));
    struct phrase words = {""};
    for (int i = 0; key->choices && key->choices[i]; i++) {
        *colour = -1 - i;
        if (text_is(text, key->choices[i]))
            return true;
        phrase_add_item(&words, key->choices[i]);
    }
    const size_t hash = text.data[0] == '#';
    const char *digits = (const char *)text.data + hash;
    if (text.size - hash != 6 || strspn(digits, "0123456789abcdefABCDEF") != 6)
        return key_fail(error, key->name,
                        "must be text of six hexadecimal digits, such as \"ff8800\"%s%s; got %s",
                        key->choices ? ", or one of " : "", words.text, phrase_of_json(json).text);
    *colour = (int)strtol(digits, NULL, 16);
    return true;
}

static bool read_pair(const struct key *key, const cJSON *json, double pair[2], struct error *error)
{
    if (cJSON_GetArraySize(json) == 2 && cJSON_IsArray(json))
        return read_number(key, json->child, &pair[0], error) &&
               read_number(key, json->child->next, &pair[1], error);
    if (cJSON_IsArray(json) || key->type == KEY_INTEGER_PAIR || key->type == KEY_NUMBER_PAIR)
        return key_fail(error, key->name, "must be %s; got %s",
                        key->type == KEY_INTEGER_PAIR  ? "a pair of integers in brackets"
                        : key->type == KEY_NUMBER_PAIR ? "a pair [x, y]"
                                                       : "a number or a pair [x, y]",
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

/* Whether a string given for this key stands for a list. Where a key takes fractions, "2,5" could
 * mean 2.5, so there a pair needs its brackets. */
static bool spells_list(const struct key *key, const char *text)
{
    switch (key->type) {
    case KEY_NUMBER_OR_PAIR:
    case KEY_NUMBER_PAIR:
    case KEY_RECORDS:
        return opens_json(text);
    case KEY_INTEGER_OR_PAIR:
    case KEY_INTEGER_PAIR:
        return opens_json(text) || strchr(text, ',');
    case KEY_CHOICES:
    case KEY_WEIGHTS:
    case KEY_KERNEL:
    case KEY_ELEMENT:
    case KEY_BOX:
    case KEY_POINTS:
        return true;
    default:
        return false;
    }
}

const cJSON *value_unquote(const struct key *key, const cJSON *json, struct host_arena *arena,
                           struct error *error)
{
    /* Every value passes through here, so a long list of regions can be stopped. */
    if (!value_continue(arena, 0, error))
        return NULL;
    const char *text = cJSON_GetStringValue(json);
    const bool only_json = key->type == KEY_STEPS || key->type == KEY_OUTPUTS;
    if (!text || (!only_json && !spells_list(key, text)))
        return json;
    const cJSON *list = only_json || opens_json(text) ? json_parse_in(arena, text_of(text), error)
                                                      : split_at_commas(text, arena, error);
    if (!list)
        key_fail_within(error, key->name, -1);
    return list;
}

static bool read_name(const struct key *key, const cJSON *json, struct error *error)
{
    const char *name = cJSON_IsString(json) ? json->valuestring : "";
    const size_t length = strspn(name, KEY_NAME_CHARACTERS);
    return (length > 0 && length <= (size_t)key->max && name[length] == '\0') ||
           key_fail(error, key->name,
                    "must be text of 1 to %g ASCII letters, digits, '_' and '-'; got %s", key->max,
                    phrase_of_json(json).text);
}

bool value_read_points(const struct key *key, const cJSON *json, struct value *value,
                       struct host_arena *arena, struct error *error)
{
    const int items = cJSON_IsArray(json) ? cJSON_GetArraySize(json) : 0;
    const bool in_pairs = items > 0 && cJSON_IsArray(json->child);
    const int count = in_pairs ? items : items % 2 ? 0 : items / 2;
    if (key->type == KEY_BOX && count != 2)
        return key_fail(error, key->name, "must be [left, top, right, bottom]; got %s",
                        phrase_of_json(json).text);
    if (key->type == KEY_POINTS && (count < 3 || count > key->max))
        return key_fail(error, key->name,
                        "must be 3 to %g corners, as [[x, y], ...] or [x, y, x, y, ...]; got %s",
                        key->max, phrase_of_json(json).text);
    double(*points)[2] = host_arena_alloc(arena, (size_t)count * sizeof *points, error);
    if (!points)
        return false;
    value->points.at = (const double(*)[2])points;
    value->points.count = count;

    const struct key coordinate = {key->name, .type = KEY_NUMBER, .min = -KEY_FARTHEST,
                                   .max = KEY_FARTHEST};
    const cJSON *item = json->child;
    for (int i = 0; i < count; i++, item = in_pairs ? item->next : item->next->next) {
        if (in_pairs && (!cJSON_IsArray(item) || cJSON_GetArraySize(item) != 2))
            return key_fail(error, key->name, "must hold pairs [x, y]; item %d is %s", i,
                            phrase_of_json(item).text);
        const cJSON *x = in_pairs ? item->child : item;
        if (!read_number(&coordinate, x, &points[i][0], error) ||
            !read_number(&coordinate, x->next, &points[i][1], error))
            return false;
    }
    return true;
}

bool value_read_simple(const struct key *key, const cJSON *json, struct value *value,
                       struct error *error)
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
    case KEY_CHOICES:
        return read_choices(key, json, &value->chosen, error);
    case KEY_COLOUR:
        return read_colour(key, json, &value->integer, error);
    case KEY_NUMBER_OR_PAIR:
    case KEY_INTEGER_OR_PAIR:
    case KEY_NUMBER_PAIR:
    case KEY_INTEGER_PAIR:
        return read_pair(key, json, value->pair, error);
    case KEY_NAME:
        value->unread = json;
        return read_name(key, json, error);
    default:
        return fail(error, ERROR_INTERNAL, "%s is not a simple key", key->name);
    }
}

struct value value_default(const struct key *key)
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
