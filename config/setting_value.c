/* Reads one setting's value by its type. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "config/setting_table.h"

_Static_assert(sizeof(enum backend) == sizeof(int), "a choice is stored as an int");

/* Removes `letter`, in either case, from the end of `text`. */
static bool drop_last(struct bytes *text, char letter)
{
    const bool found = text->size && tolower(text->data[text->size - 1]) == letter;
    text->size -= found;
    return found;
}

/* Removes a unit such as M, MB, Mi or MiB, and returns its bytes. */
static double drop_size_unit(struct bytes *text)
{
    static const char prefixes[] = "kmgt";
    drop_last(text, 'b');
    struct bytes rest = *text;
    drop_last(&rest, 'i');
    for (int i = 0; prefixes[i]; i++) {
        if (drop_last(&rest, prefixes[i])) {
            *text = rest;
            return ldexp(1, 10 * (i + 1));
        }
    }
    return 1;
}

static bool read_number(const struct setting *setting, struct bytes value, double *number)
{
    const double unit = setting->type == SETTING_SIZE ? drop_size_unit(&value) : 1;
    if (setting->type == SETTING_SECONDS)
        drop_last(&value, 's');
    if (!text_to_number(value, number))
        return false;
    if (unit > 1)
        *number = ceil(*number * unit);
    return *number >= setting->least && *number <= setting->most &&
           (setting->type == SETTING_SECONDS || *number == floor(*number));
}

static bool assign_number(const struct setting *setting, void *field, struct bytes value,
                          struct error *error)
{
    double number;
    if (read_number(setting, value, &number)) {
        if (setting->type == SETTING_SECONDS)
            *(double *)field = number;
        else
            *(size_t *)field = (size_t)number;
        return true;
    }
    if (setting->type == SETTING_SIZE)
        return fail(error, ERROR_BAD_SPEC,
                    "must be a whole number from %.0f up, or one with K, M or G; got \"%.*s\"",
                    setting->least, TEXT_EXCERPT(value));
    return fail(error, ERROR_BAD_SPEC, "must be %s from %.7g to %.7g; got \"%.*s\"",
                setting->type == SETTING_SECONDS ? "seconds" : "a whole number", setting->least,
                setting->most, TEXT_EXCERPT(value));
}

static bool assign_choice(const struct setting *setting, int *field, struct bytes value,
                          struct error *error)
{
    struct suggestion suggestion = {.typed = value};
    for (int i = 0; setting->choices[i]; i++) {
        if (text_is(value, setting->choices[i])) {
            *field = i;
            return true;
        }
        suggestion_offer(&suggestion, setting->choices[i]);
    }
    return fail(error, ERROR_BAD_SPEC, "must be one of %s; got \"%.*s\"%s", setting->value_name,
                TEXT_EXCERPT(value), suggestion_clause(&suggestion).text);
}

static bool assign_text(char **field, struct bytes value, struct error *error)
{
    char *copy = strndup((const char *)value.data, value.size);
    if (!copy)
        return fail_out_of_memory(error);
    free(*field);
    *field = copy;
    return true;
}

bool setting_assign(const struct setting *setting, struct settings *settings, struct bytes value,
                    struct error *error)
{
    void *field = (char *)settings + setting->offset;
    value = text_trim(value);
    if (value.size == 0)
        return fail(error, ERROR_BAD_SPEC, "needs a value: %s", setting->value_name);
    switch (setting->type) {
    case SETTING_TEXT:
    case SETTING_LIST:
        return assign_text(field, value, error);
    case SETTING_CHOICE:
        return assign_choice(setting, field, value, error);
    default:
        return assign_number(setting, field, value, error);
    }
}
