#include "cli/walk.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* This and the next three functions return whether `input` is one to hand out. */
static bool unreadable(struct input *input, int failure)
{
    input->kind = INPUT_UNREADABLE;
    input->failure = failure;
    return true;
}

static bool enter_folder(struct walk *walk, struct input *input)
{
    if (file_ids_equal(input->id, walk->left_out))
        return false;
    if (walk->depth == WALK_DEEPEST)
        return unreadable(input, ENAMETOOLONG);
    DIR *entries = opendir(input->path);
    if (!entries)
        return unreadable(input, errno);
    walk->open[walk->depth].entries = entries;
    walk->open[walk->depth++].path_size = strlen(input->path);
    memcpy(walk->folder, input->path, sizeof walk->folder);
    return false;
}

static bool take_argument(struct walk *walk, struct input *input)
{
    const char *path = walk->inputs->paths[walk->arguments_taken++];
    if (snprintf(input->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return unreadable(input, ENAMETOOLONG);
    struct stat status;
    if (!file_status(path, &status))
        return unreadable(input, errno);
    input->id = file_id_of(&status);
    input->name_at = (size_t)(basename(path) - path);
    input->is_link = false;
    input->kind = S_ISREG(status.st_mode) && !is_standard_stream(path) ? INPUT_FILE : INPUT_STREAM;
    return !S_ISDIR(status.st_mode) || is_standard_stream(path) || enter_folder(walk, input);
}

static bool take_entry(struct walk *walk, struct input *input)
{
    DIR *entries = walk->open[walk->depth - 1].entries;
    walk->folder[walk->open[walk->depth - 1].path_size] = '\0';
    errno = 0;
    const struct dirent *entry = readdir(entries);
    if (!entry) {
        const int failure = errno;
        closedir(entries);
        walk->depth--;
        memcpy(input->path, walk->folder, sizeof input->path);
        return failure && unreadable(input, failure);
    }
    if (entry->d_name[0] == '.')
        return false;
    if (!path_join(input->path, walk->folder, entry->d_name))
        return unreadable(input, ENAMETOOLONG);
    const size_t top_size = walk->open[0].path_size;
    input->name_at = top_size + (input->path[top_size] == '/');

    struct stat status;
    if (lstat(input->path, &status) != 0)
        return unreadable(input, errno);
    input->is_link = S_ISLNK(status.st_mode);
    if (input->is_link && stat(input->path, &status) != 0)
        return unreadable(input, errno);
    input->id = file_id_of(&status);
    if (S_ISDIR(status.st_mode)) {
        input->kind = INPUT_FOLDER_LINK;
        return input->is_link || enter_folder(walk, input);
    }
    input->kind = S_ISREG(status.st_mode) ? INPUT_FILE : INPUT_SPECIAL;
    return true;
}

bool walk_next(struct walk *walk, struct input *input)
{
    while (walk->depth > 0 || walk->arguments_taken < walk->inputs->count) {
        if (walk->depth > 0 ? take_entry(walk, input) : take_argument(walk, input)) {
            input->argument = walk->arguments_taken - 1;
            return true;
        }
    }
    return false;
}
