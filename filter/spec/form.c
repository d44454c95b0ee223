#include "filter/spec/form.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "filter/spec/kernel.h"
#include "filter/spec/value.h"

bool member_counts(const cJSON *member)
{
    if (cJSON_IsNull(member) || *text_trim(text_of(member->string)).data == '_')
        return false;
    return !cJSON_IsString(member) || !(text_is(text_of(member->valuestring), "") ||
                                        text_is(text_of(member->valuestring), "null"));
}

const cJSON *member_named(const cJSON *object, const char *name)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, object)
        if (text_is(text_of(member->string), name) && member_counts(member))
            return member;
    return NULL;
}

static struct field *field_named(struct form *form, const char *name)
{
    const struct bytes text = text_of(name);
    for (size_t i = 0; i < form->count; i++) {
        if (key_is_named(form->fields[i].key, text))
            return &form->fields[i];
    }
    return NULL;
}

bool form_has_key(struct form *form, const char *name)
{
    return field_named(form, name) != NULL;
}

static void append(struct form *form, struct field field)
{
    assert(form->count < FORM_MAX_FIELDS);
    form->fields[form->count++] = field;
}

void form_add(struct form *form, struct key_list keys, struct value *values)
{
    for (size_t i = 0; i < keys.count; i++)
        append(form, (struct field){.key = &keys.keys[i], .value = &values[i]});
}

void form_exclude(struct form *form, struct key_list keys, const char *home)
{
    for (size_t i = 0; i < keys.count; i++)
        if (!field_named(form, keys.keys[i].name))
            append(form, (struct field){.key = &keys.keys[i], .home = home});
}

static struct phrase usable_keys(const struct form *form)
{
    struct phrase names = {""};
    for (size_t i = 0; i < form->count; i++)
        if (form->fields[i].value)
            phrase_add_item(&names, form->fields[i].key->name);
    return names;
}

static bool fail_unknown(const struct form *form, const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = text_of(name)};
    for (size_t i = 0; i < form->count; i++) {
        suggestion_offer(&suggestion, form->fields[i].key->name);
        if (form->fields[i].key->alias)
            suggestion_offer(&suggestion, form->fields[i].key->alias);
    }
    return fail_at(error, ERROR_BAD_SPEC, name, "unknown key \"%.40s\"%s. The keys of %s are %s",
                   name, suggestion_clause(&suggestion).text, form->subject,
                   usable_keys(form).text);
}

static bool fail_excluded(const struct form *form, const struct field *field, struct error *error)
{
    if (field->home)
        return key_fail(error, field->key->name, "is not used by %s; it belongs to %s",
                        form->subject, field->home);
    return key_fail(error, field->key->name, "is not used by %s, whose keys are %s", form->subject,
                    usable_keys(form).text);
}

bool form_match(struct form *form, const cJSON *object, struct error *error)
{
    if (!cJSON_IsObject(object))
        return fail(error, ERROR_BAD_SPEC, "%s must be a JSON object; got %s", form->subject,
                    phrase_of_json(object).text);
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        if (!member_counts(member))
            continue;
        struct field *field = field_named(form, member->string);
        if (!field)
            return fail_unknown(form, member->string, error);
        if (!field->value)
            return fail_excluded(form, field, error);
        if (field->json && field->key->alias)
            return key_fail(error, field->key->name, "is given twice; %s is another name for it",
                            field->key->alias);
        if (field->json)
            return key_fail(error, field->key->name, "is given twice");
        field->json = member;
    }
    return true;
}

void form_fall_back_on(struct form *form, const cJSON *object)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        struct field *field = field_named(form, member->string);
        if (field && !field->json && member_counts(member))
            field->json = member;
    }
}

static bool read_object(const char *subject, struct key_list keys, const cJSON *object,
                        struct value *values, struct host_arena *arena, struct error *error)
{
    struct form form = {.subject = subject};
    form_add(&form, keys, values);
    return form_match(&form, object, error) && form_read(&form, arena, error);
}

static bool read_records(const struct key *key, const cJSON *list, struct value *value,
                         struct host_arena *arena, struct error *error)
{
    const int count = cJSON_GetArraySize(list);
    if (!cJSON_IsArray(list) || count > key->max)
        return key_fail(error, key->name, "must be a list of up to %g objects, such as %s; got %s",
                        key->max, key->example, phrase_of_json(list).text);
    struct value *values =
        host_arena_alloc(arena, (size_t)count * key->members.count * sizeof *values, error);
    if (!values)
        return false;
    value->records.values = values;
    value->records.count = count;

    struct phrase subject;
    snprintf(subject.text, sizeof subject.text, "an item of %s", key->name);
    const cJSON *record = list->child;
    for (int i = 0; i < count; i++, record = record->next, values += key->members.count)
        if (!read_object(subject.text, key->members, record, values, arena, error))
            return key_fail_within(error, key->name, i);
    return true;
}

static bool read_kernel(const struct key *key, const cJSON *json, struct value *value,
                        struct host_arena *arena, struct error *error)
{
    value->kernel = host_arena_alloc(arena, sizeof *value->kernel, error);
    if (!value->kernel)
        return false;
    if (key->type != KEY_KERNEL || !cJSON_IsObject(json))
        return kernel_read_list(key, json, value->kernel, arena, error);
    struct value factors[FACTOR_COUNT] = {0};
    if (!read_object("an outer product", kernel_factor_keys, json, factors, arena, error))
        return key_fail_within(error, key->name, -1);
    *value->kernel = kernel_of_factors(factors[FACTOR_X].kernel, factors[FACTOR_Y].kernel);
    return true;
}

/* Reads `json`, or takes the key's default if that is NULL. */
static bool read_value(const struct key *key, const cJSON *json, struct value *value,
                       struct host_arena *arena, struct error *error)
{
    *value = value_default(key);
    if (!json)
        return key->presence != KEY_REQUIRED ||
               key_fail(error, key->name, "is required. %s", key->help);
    value->given = true;
    json = value_unquote(key, json, arena, error);
    if (!json)
        return false;
    switch (key->type) {
    case KEY_WEIGHTS:
    case KEY_KERNEL:
    case KEY_ELEMENT:
        return read_kernel(key, json, value, arena, error);
    case KEY_RECORDS:
        return read_records(key, json, value, arena, error);
    case KEY_BOX:
    case KEY_POINTS:
        return value_read_points(key, json, value, arena, error);
    case KEY_STEPS:
    case KEY_OUTPUTS:
        value->unread = json;
        return true;
    default:
        return value_read_simple(key, json, value, error);
    }
}

bool form_read(struct form *form, struct host_arena *arena, struct error *error)
{
    for (size_t i = 0; i < form->count; i++) {
        const struct field *field = &form->fields[i];
        if (!field->value || field->value->given)
            continue;
        /* Messages name the key as the caller did. */
        struct key key = *field->key;
        if (key.alias && field->json && text_is(text_of(field->json->string), key.alias))
            key.name = key.alias;
        if (!read_value(&key, field->json, field->value, arena, error))
            return false;
    }
    return true;
}

static bool is_set(const struct field *field)
{
    const struct key *key = field->key;
    /* A generated client may send every key, so a default counts as absent. */
    if (key->presence == KEY_DEFAULTED && (key->type == KEY_CHOICE || key->type == KEY_COLOUR))
        return field->value->choice != (int)key->preset;
    if (key->type == KEY_BOOLEAN)
        return field->value->flag != (key->preset != 0);
    return field->value->given;
}

static bool is_among(const struct field *field, const char *const *choices)
{
    while (*choices && strcmp(*choices, field->key->choices[field->value->choice]) != 0)
        choices++;
    return *choices != NULL;
}

bool form_check_rules(struct form *form, const struct rule *rules, struct error *error)
{
    for (const struct rule *rule = rules; rule && rule->key; rule++) {
        const struct field *key = field_named(form, rule->key);
        const struct field *other = field_named(form, rule->other);
        if ((rule->when ? is_among(key, rule->when) : is_set(key)) &&
            !(rule->among ? is_among(other, rule->among) : is_set(other) != rule->excludes))
            return key_fail(error, rule->when ? rule->other : rule->key, "%s", rule->complaint);
    }
    return true;
}
