/* The files and folders that a command names. Nothing is kept for the files within a folder. One
 * thread opens them; after that any thread may use them. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "cli/command.h"

/* What a file is, under any of its names. Zero for one that does not exist. */
struct file_id {
    dev_t device;
    ino_t inode;
};

static inline struct file_id file_id_of(const struct stat *status)
{
    return (struct file_id){status->st_dev, status->st_ino};
}

static inline bool file_ids_equal(struct file_id a, struct file_id b)
{
    return a.device == b.device && a.inode == b.inode;
}

/* Follows links, and takes "-" for standard input. False, with errno set, if it cannot. */
bool file_status(const char *path, struct stat *status);

/* Writes "FOLDER/NAME". False if that is too long for a path. */
bool path_join(char path[static PATH_MAX], const char *folder, const char *name);

struct argument {
    const char *path;
    size_t index; /* Among the command's inputs. */
};

struct inputs {
    char *const *paths; /* The command's. */
    size_t count;
    struct argument *folders; /* In the command's order. */
    struct argument *files;   /* By their names without folders, and then in that order. */
    size_t folder_count, file_count;
};

/* `inputs` starts zeroed. Call inputs_close() after either outcome. */
bool inputs_open(struct inputs *inputs, const struct command *command, struct error *error);
void inputs_close(struct inputs *inputs);

/* Looks among the first `count` arguments for a file whose name, as in `struct input`, is `name`.
 * If there is one, gives its path. */
bool inputs_find_named(const struct inputs *inputs, size_t count, const char *name,
                       char path[static PATH_MAX]);
