#include "config/settings.h"

#include <stdlib.h>
#include <string.h>

#include "config/resources.h"
#include "config/setting_table.h"
#include "config/text_file.h"
#include "core/json.h"
#include "core/text.h"

enum { LEAST_QUEUE = 64, QUEUE_FOR_EACH_CORE = 8 };

static bool apply_defaults(struct settings *settings, struct error *error)
{
    const struct resources resources = resources_detect("");
    settings->threads = resources.cores;
    settings->queue = MAX(LEAST_QUEUE, QUEUE_FOR_EACH_CORE * (size_t)resources.cores);
    settings->memory = resources_memory_budget(&resources);
    for (size_t i = 0; i < SETTING_TOTAL; i++) {
        const struct setting *setting = &setting_table[i];
        if (setting->initial &&
            !setting_assign(setting, settings, text_of(setting->initial), error))
            return false;
    }
    return true;
}

/* `spelling` is the setting's name as the user gave it. */
static bool apply(const struct setting *setting, struct settings *settings, struct bytes spelling,
                  struct bytes value, struct error *error)
{
    if (setting_assign(setting, settings, value, error))
        return true;
    if (text_is(spelling, setting->name))
        return fail(error, error->code, "%s %s", setting->name, error->detail);
    return fail(error, error->code, "%s (%.*s) %s", setting->name, TEXT_EXCERPT(spelling),
                error->detail);
}

static bool fail_unknown_key(struct bytes key, struct error *error)
{
    struct suggestion suggestion = {.typed = key};
    for (size_t i = 0; i < SETTING_TOTAL; i++)
        suggestion_offer(&suggestion, setting_table[i].name);
    return fail(error, ERROR_BAD_SPEC, "\"%.*s\" is not a setting%s", TEXT_EXCERPT(key),
                suggestion_clause(&suggestion).text);
}

static bool fail_unknown_flag(struct bytes flag, struct error *error)
{
    static const char *const actions[] = {"health-check", "help", "version"};
    struct suggestion suggestion = {.typed = flag};
    while (text_skip(&suggestion.typed, "-"))
        continue;
    for (size_t i = 0; i < SETTING_TOTAL; i++)
        suggestion_offer(&suggestion, setting_table[i].name);
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        suggestion_offer(&suggestion, actions[i]);
    struct phrase nearest_flag;
    if (suggestion.nearest) {
        nearest_flag = setting_flag(suggestion.nearest);
        suggestion.nearest = nearest_flag.text;
    }
    return fail(error, ERROR_BAD_SPEC, "\"%.*s\" is not a setting%s", TEXT_EXCERPT(flag),
                suggestion_clause(&suggestion).text);
}

static bool write_json_value(const struct setting *setting, const cJSON *value, FILE *out)
{
    if (cJSON_IsString(value))
        return fputs(value->valuestring, out) >= 0;
    if (cJSON_IsNumber(value))
        return fprintf(out, "%.16g", value->valuedouble) > 0;
    if (!cJSON_IsArray(value) || setting->type != SETTING_LIST)
        return cJSON_IsNull(value);
    const cJSON *item;
    cJSON_ArrayForEach (item, value)
        if (!cJSON_IsString(item) || fprintf(out, "%s,", item->valuestring) < 0)
            return false;
    return true;
}

/* Turns the value into the text that a flag would have, so that one reader serves both. */
static bool apply_member(const struct setting *setting, struct settings *settings,
                         const cJSON *member, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return fail_out_of_memory(error);
    bool ok = write_json_value(setting, member, out);
    if (fclose(out) != 0 || !ok)
        ok = fail(error, ERROR_BAD_SPEC, "%s must be a string%s", setting->name,
                  setting->type == SETTING_LIST ? " or a list of strings" : " or a number");
    else if (size > 0)
        ok = apply(setting, settings, text_of(member->string), text_of(text), error);
    free(text);
    return ok;
}

static bool apply_members(struct settings *settings, const cJSON *object, struct error *error)
{
    if (!cJSON_IsObject(object))
        return fail(error, ERROR_BAD_SPEC, "settings must be a JSON object: {\"port\": 8080}");
    bool given[SETTING_TOTAL] = {false};
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        if (member->string[0] == '_')
            continue;
        const struct setting *setting = setting_find(text_of(member->string));
        if (!setting)
            return fail_unknown_key(text_of(member->string), error);
        if (setting->offset == offsetof(struct settings, config))
            return fail(error, ERROR_BAD_SPEC, "a settings file cannot name another in config");
        if (given[setting - setting_table])
            return fail(error, ERROR_BAD_SPEC, "%s is given twice", setting->name);
        given[setting - setting_table] = true;
        if (!apply_member(setting, settings, member, error))
            return false;
    }
    return true;
}

bool settings_apply_json(struct settings *settings, struct bytes json, struct error *error)
{
    cJSON *object = json_parse(json, error);
    const bool ok = object && apply_members(settings, object, error);
    cJSON_Delete(object);
    return ok;
}

static bool apply_file(struct settings *settings, struct error *error)
{
    char *text = text_file_read(settings->config, error);
    const bool ok = text && settings_apply_json(settings, text_of(text), error);
    free(text);
    return ok || fail(error, error->code, "config %s: %s", settings->config, error->detail);
}

/* Whether a variable's value was not meant as a setting. Deployment templates leave variables
 * empty, and Kubernetes sets BLURD_PORT=tcp://... for a Service named blurd. */
static bool is_noise(struct bytes value)
{
    return value.size == 0 || text_skip(&value, "tcp://") || text_skip(&value, "udp://") ||
           text_skip(&value, "sctp://");
}

/* Applies each variable whose name is `prefix` followed by a setting's. If `only` is not NULL,
 * other settings are skipped. */
static bool apply_variables(struct settings *settings, char *const *environment, const char *prefix,
                            const struct setting *only, struct error *error)
{
    for (; *environment; environment++) {
        struct bytes value = text_of(*environment);
        const struct bytes variable = text_cut(&value, '=');
        struct bytes name = variable;
        const struct setting *setting = text_skip(&name, prefix) ? setting_find(name) : NULL;
        if (!setting || (only && setting != only) || is_noise(text_trim(value)))
            continue;
        if (!apply(setting, settings, variable, value, error))
            return false;
    }
    return true;
}

static enum action action_of(const char *argument)
{
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        return ACTION_HELP;
    if (strcmp(argument, "--version") == 0)
        return ACTION_VERSION;
    return strcmp(argument, "--health-check") == 0 ? ACTION_HEALTH_CHECK : ACTION_SERVE;
}

static bool apply_flags(struct settings *settings, char *const *arguments, struct error *error)
{
    for (size_t i = 0; arguments[i]; i++) {
        if (action_of(arguments[i]) != ACTION_SERVE)
            continue;
        struct bytes value = text_of(arguments[i]);
        const struct bytes flag = text_cut(&value, '=');
        struct bytes name = flag;
        /* The word is not quoted: it may be the second API key of `--api-keys a, b`. */
        if (!text_skip(&name, "-"))
            return fail(error, ERROR_BAD_SPEC, "argument %zu is not a flag or its value", i + 1);
        const struct setting *setting = text_skip(&name, "-") ? setting_find(name) : NULL;
        if (!setting)
            return fail_unknown_flag(flag, error);
        if (!strchr(arguments[i], '=') && arguments[i + 1] &&
            strncmp(arguments[i + 1], "--", 2) != 0)
            value = text_of(arguments[++i]);
        if (!apply(setting, settings, flag, value, error))
            return false;
    }
    return true;
}

static bool apply_overrides(struct settings *settings, char *const *arguments,
                            char *const *environment, struct error *error)
{
    return apply_variables(settings, environment, "", setting_find(text_of("port")), error) &&
           apply_variables(settings, environment, "BLURD_", NULL, error) &&
           apply_flags(settings, arguments, error);
}

bool settings_load(struct settings *settings, char *const *arguments, char *const *environment,
                   struct error *error)
{
    return settings_load_over(settings, "{}", arguments, environment, error);
}

bool settings_load_over(struct settings *settings, const char *defaults, char *const *arguments,
                        char *const *environment, struct error *error)
{
    *settings = (struct settings){0};
    for (size_t i = 0; arguments[i]; i++)
        settings->action = MAX(settings->action, action_of(arguments[i]));
    if (settings->action == ACTION_HELP || settings->action == ACTION_VERSION)
        return true;
    if (!apply_defaults(settings, error) ||
        !settings_apply_json(settings, text_of(defaults), error) ||
        !apply_overrides(settings, arguments, environment, error))
        return false;
    /* Flags and variables were applied to learn the file's name. They are applied again after the
     * file, since they take precedence over it. */
    return !settings->config || (apply_file(settings, error) &&
                                 apply_overrides(settings, arguments, environment, error));
}

void settings_free(struct settings *settings)
{
    for (size_t i = 0; i < SETTING_TOTAL; i++)
        if (setting_table[i].type == SETTING_TEXT || setting_table[i].type == SETTING_LIST)
            free(*(char **)((char *)settings + setting_table[i].offset));
    *settings = (struct settings){0};
}
