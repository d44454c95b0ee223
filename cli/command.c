#include "cli/command.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "config/setting_table.h"
#include "filter/spec/form.h"
#include "filter/spec/step.h"
#include "front/parts.h"

static bool read_name(struct command *command, const char *word, struct error *error)
{
    struct suggestion suggestion = {.typed = text_of(word)};
    suggestion_offer(&suggestion, "process");
    command->is_pipeline = text_is(suggestion.typed, "process");
    command->name = command->is_pipeline ? "process" : NULL;
    for (const struct op *const *op = op_registry; *op; op++) {
        suggestion_offer(&suggestion, (*op)->name);
        if (text_is(suggestion.typed, (*op)->name))
            command->name = (*op)->name;
    }
    return command->name ||
           fail(error, ERROR_BAD_SPEC, "\"%.*s\" is not an op, process or a flag%s",
                TEXT_EXCERPT(suggestion.typed), suggestion_clause(&suggestion).text);
}

static bool is_key(const char *word)
{
    return isalpha((unsigned char)word[0]) && word[strspn(word, KEY_NAME_CHARACTERS)] == '=';
}

/* Whether a flag's name is that of a key, and not of a setting. */
static bool is_misplaced_key(struct bytes name)
{
    bool found = text_is(name, steps_key.name) || text_is(name, outputs_key.name) ||
                 text_is(name, preset_key.name) || text_is(name, "spec");
    const struct key_list keys = output_keys();
    for (size_t i = 0; i < keys.count; i++)
        found |= key_is_named(&keys.keys[i], name);
    for (const struct op *const *op = op_registry; *op; op++)
        found |= op_takes_key(*op, name);
    return found && !setting_find(name);
}

/* Moves `*words` to the flag's last word. */
static bool read_flag(struct command *command, char *const **words, struct error *error)
{
    char *word = **words, *next = (*words)[1];
    const bool has_value = strchr(word, '=') != NULL;
    struct bytes value = text_of(word), name = text_cut(&value, '=');
    if (strcmp(word, "--skip-existing") == 0) {
        command->skip_existing = true;
        return true;
    }
    if (strcmp(word, "-o") == 0 || text_is(name, "--output")) {
        if (command->output)
            return fail(error, ERROR_BAD_SPEC, "-o is given twice");
        command->output = has_value ? (const char *)value.data : next;
        *words += !has_value && next;
        return (command->output && command->output[0] && strncmp(command->output, "--", 2) != 0) ||
               fail(error, ERROR_BAD_SPEC, "-o needs a file, a folder or -");
    }
    while (text_skip(&name, "-"))
        continue;
    if (is_misplaced_key(name))
        return fail(error, ERROR_BAD_SPEC, "%.*s is a key, so write %.*s=VALUE, with no dashes",
                    TEXT_EXCERPT(name), TEXT_EXCERPT(name));
    struct suggestion suggestion = {.typed = name};
    suggestion_offer(&suggestion, "skip-existing");
    suggestion_offer(&suggestion, "output");
    if (suggestion.nearest)
        return fail(error, ERROR_BAD_SPEC, "\"%.64s\" is not a flag; the nearest is \"--%s\"", word,
                    suggestion.nearest);
    command->flags[command->flag_count++] = word;
    if (setting_find(name) && !has_value && next && strncmp(next, "--", 2) != 0)
        command->flags[command->flag_count++] = *++*words;
    return true;
}

static void add_key(struct command *command, char *word)
{
    struct bytes value = text_of(word);
    if (part_is_image(text_cut(&value, '='))) {
        text_skip(&value, "@");
        command->inputs[command->input_count++] = (char *)value.data;
    } else {
        command->keys[command->key_count++] = word;
    }
}

bool command_read(struct command *command, char *const *arguments, struct error *error)
{
    size_t room = 1;
    while (arguments[room])
        room++;
    *command = (struct command){.keys = calloc(room, sizeof(char *)),
                                .inputs = calloc(room, sizeof(char *)),
                                .flags = calloc(room, sizeof(char *))};
    if (!command->keys || !command->inputs || !command->flags)
        return fail_out_of_memory(error);
    if (!read_name(command, arguments[0], error))
        return false;
    bool only_inputs = false;
    for (char *const *words = arguments + 1; *words; words++) {
        char *word = *words;
        const bool is_flag = word[0] == '-' && !is_standard_stream(word);
        if (only_inputs || !(is_flag || is_key(word)))
            command->inputs[command->input_count++] = word;
        else if (!is_flag)
            add_key(command, word);
        else if (strcmp(word, "--") == 0)
            only_inputs = true;
        else if (!read_flag(command, &words, error))
            return false;
    }
    return true;
}

void command_free(struct command *command)
{
    free(command->keys);
    free(command->inputs);
    free(command->flags);
}

bool command_check(const struct command *command, struct error *error)
{
    if (command->input_count == 0)
        return fail(error, ERROR_BAD_SPEC,
                    "no input: give a file, a folder, or - for standard input. A name such as "
                    "a=b.jpg is taken for a key, unless ./ goes before it");
    return command->output ||
           fail(error, ERROR_BAD_SPEC,
                "no output: give -o and a file, a folder, or - for standard output");
}
