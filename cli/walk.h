/* Goes through a command's inputs one file at a time, in the order that folders give them. Its
 * memory depends only on how deep they go. One thread at a time. */
#pragma once

#include <dirent.h>

#include "cli/inputs.h"

enum input_kind {
    INPUT_FILE,
    INPUT_STREAM,     /* Standard input, or a pipe that the command names: it can be read once. */
    INPUT_UNREADABLE, /* See `failure`. */
    /* These two are found only within a folder, and are not read. */
    INPUT_FOLDER_LINK,
    INPUT_SPECIAL, /* A pipe, a socket or a device. */
};

struct input {
    enum input_kind kind;
    int failure; /* An errno value. */
    char path[PATH_MAX];
    size_t name_at;  /* Where its name starts in `path`: see input_name(). */
    size_t argument; /* The index of the one that led to it. */
    struct file_id id;
    bool is_link;
};

/* Its path within the folder that the command names, or else its own name alone. */
static inline const char *input_name(const struct input *input)
{
    return input->path + input->name_at;
}

enum { WALK_DEEPEST = 256 };

/* Starts zeroed but for the first two members. */
struct walk {
    const struct inputs *inputs;
    struct file_id left_out; /* A folder not to enter. */
    size_t arguments_taken;
    char folder[PATH_MAX]; /* The deepest one that is open. */
    struct {
        DIR *entries;
        size_t path_size;
    } open[WALK_DEEPEST];
    int depth;
};

/* False when none is left, and the walk then holds nothing. Passes over hidden files and folders,
 * unless the command names them. */
bool walk_next(struct walk *walk, struct input *input);
