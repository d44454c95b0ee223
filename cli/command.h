/* Sorts the words of a command into keys, inputs and flags. It opens no file. */
#pragma once

#include "core/error.h"

/* The words are borrowed. Each list ends with NULL. */
struct command {
    const char *name; /* An op's, or "process"; NULL if the first word is neither. */
    bool is_pipeline;
    char **keys;   /* KEY=VALUE and KEY=@FILE. */
    char **inputs; /* Files, folders, or "-". */
    char **flags;  /* For settings_load(). */
    size_t key_count, input_count, flag_count;
    const char *output;
    bool skip_existing;
};

/* Mistakes are ERROR_BAD_SPEC. Call command_free() after either outcome. */
bool command_read(struct command *command, char *const *arguments, struct error *error);
void command_free(struct command *command);

/* Fails unless there are inputs and an output, which --help does without. */
bool command_check(const struct command *command, struct error *error);

/* Whether a path is "-", which stands for standard input or output. */
static inline bool is_standard_stream(const char *path)
{
    return path[0] == '-' && path[1] == '\0';
}
