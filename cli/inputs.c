#include "cli/inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool file_status(const char *path, struct stat *status)
{
    return (is_standard_stream(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool path_join(char path[static PATH_MAX], const char *folder, const char *name)
{
    const char *slash = *basename(folder) ? "/" : "";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX;
}

static int compare_files(const void *first, const void *second)
{
    const struct argument *a = first, *b = second;
    const int by_name = strcmp(basename(a->path), basename(b->path));
    return by_name ? by_name : (a->index > b->index) - (a->index < b->index);
}

bool inputs_open(struct inputs *inputs, const struct command *command, struct error *error)
{
    *inputs = (struct inputs){.paths = command->inputs,
                              .count = command->input_count,
                              .folders = calloc(command->input_count, sizeof *inputs->folders),
                              .files = calloc(command->input_count, sizeof *inputs->files)};
    if (!inputs->folders || !inputs->files)
        return fail_out_of_memory(error);
    for (size_t i = 0; i < inputs->count; i++) {
        const struct argument argument = {inputs->paths[i], i};
        struct stat status;
        if (stat(argument.path, &status) != 0 || is_standard_stream(argument.path))
            continue;
        if (S_ISDIR(status.st_mode))
            inputs->folders[inputs->folder_count++] = argument;
        else
            inputs->files[inputs->file_count++] = argument;
    }
    qsort(inputs->files, inputs->file_count, sizeof *inputs->files, compare_files);
    return true;
}

void inputs_close(struct inputs *inputs)
{
    free(inputs->folders);
    free(inputs->files);
}

static int compare_name_to_file(const void *name, const void *file)
{
    return strcmp(name, basename(((const struct argument *)file)->path));
}

bool inputs_find_named(const struct inputs *inputs, size_t count, const char *name,
                       char path[static PATH_MAX])
{
    const struct argument *file =
        bsearch(name, inputs->files, inputs->file_count, sizeof *file, compare_name_to_file);
    while (file && file > inputs->files && file->index >= count &&
           compare_name_to_file(name, file - 1) == 0)
        file--;
    if (file && file->index < count) {
        snprintf(path, PATH_MAX, "%s", file->path);
        return true;
    }
    for (size_t i = 0; i < inputs->folder_count && inputs->folders[i].index < count; i++) {
        struct stat status;
        if (path_join(path, inputs->folders[i].path, name) && stat(path, &status) == 0 &&
            S_ISREG(status.st_mode))
            return true;
    }
    return false;
}
