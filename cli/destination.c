#include "cli/destination.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/naming.h"
#include "cli/whole_file.h"

bool destination_choose(struct destination *destination, const struct command *command,
                        const struct inputs *inputs, struct error *error)
{
    const char *path = command->output;
    *destination = (struct destination){.path = path, .command = command, .inputs = inputs};
    struct stat status;
    const bool exists = !is_standard_stream(path) && stat(path, &status) == 0;
    const bool is_folder = exists ? S_ISDIR(status.st_mode) : !*basename(path);
    const bool several = inputs->count > 1 || inputs->folder_count > 0;
    if (several && !is_folder && (exists || is_standard_stream(path) || codec_of_path(path)))
        return fail(error, ERROR_BAD_SPEC,
                    "with a folder or several inputs, -o must be a folder, such as out/; got %s",
                    path);
    if (!several && !is_folder) {
        const bool is_stream = is_standard_stream(path) || (exists && !S_ISREG(status.st_mode));
        destination->kind = is_stream ? TO_STREAM : TO_FILE;
        return true;
    }
    destination->kind = TO_FOLDER;
    for (size_t i = 0; i < inputs->count; i++)
        if (is_standard_stream(inputs->paths[i]))
            return fail(error, ERROR_BAD_SPEC,
                        "standard input has no name, so it must be the only input, and -o a file "
                        "or -");
    return true;
}

const char *destination_format(const struct destination *destination)
{
    const struct codec *codec =
        destination->kind == TO_FOLDER ? NULL : codec_of_path(destination->path);
    return codec ? codec->name : NULL;
}

struct walk destination_walk(const struct destination *destination)
{
    return (struct walk){.inputs = destination->inputs, .left_out = destination->guard.results};
}

static bool protect_arguments(struct guard *guard, const struct recipe *recipe, struct error *error)
{
    bool ok = true;
    for (char **path = recipe->command->inputs; ok && *path; path++)
        ok = guard_protect(guard, *path, error);
    for (size_t i = 0; ok && i < recipe->part_count; i++)
        ok = !recipe->parts[i].path || guard_protect(guard, recipe->parts[i].path, error);
    for (const struct preset_picture *picture = recipe->presets->pictures; ok && picture;
         picture = picture->next)
        ok = guard_protect(guard, picture->path, error);
    return ok;
}

static bool make_folder(struct destination *destination, struct error *error)
{
    char path[PATH_MAX];
    if (!path_join(path, destination->path, ""))
        return fail_unwritable(destination->path, ENAMETOOLONG, error);
    return folders_make(path, error) && guard_set_results(&destination->guard, path, error);
}

bool destination_open(struct destination *destination, const struct recipe *recipe,
                      struct error *error)
{
    destination->outline = &recipe->outline;
    if (destination->kind == TO_STREAM && recipe->outline.result_count > 1)
        return fail(error, ERROR_BAD_SPEC, "with several outputs, -o must be a file or a folder");
    bool ok = protect_arguments(&destination->guard, recipe, error) &&
              (destination->kind != TO_FOLDER || make_folder(destination, error));
    if (!ok)
        return false;
    struct walk walk = destination_walk(destination);
    for (struct input input; walk_next(&walk, &input); destination->file_count++)
        ok = ok && guard_note(&destination->guard, &input, error);
    guard_seal(&destination->guard);
    return ok;
}

void destination_close(struct destination *destination)
{
    guard_free(&destination->guard);
}

static bool find_path(char path[static PATH_MAX], const struct destination *destination,
                      const struct input *input, const struct codec *source,
                      struct result_kind kind, struct error *error)
{
    if (destination->kind == TO_FOLDER)
        return name_in_folder(path, destination->path, destination->inputs, input, source, kind,
                              error);
    /* A link that -o names itself is followed, as /dev/stdout must be. */
    char named[PATH_MAX];
    struct stat status;
    if (!name_by_file(named, destination->path, kind, error))
        return false;
    if (lstat(named, &status) != 0 || !S_ISLNK(status.st_mode)) {
        memcpy(path, named, PATH_MAX);
        return true;
    }
    return realpath(named, path) || fail_unwritable(named, errno, error);
}

/* An input is no result, even if it has the result's name. Nor is an empty file, which is what a
 * power cut leaves of one that was just written. */
static bool is_result(const struct destination *destination, const char *path,
                      const struct input *input)
{
    struct stat status;
    struct error ignored;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           guard_check(&destination->guard, path, input, &ignored);
}

static bool has_result_as(const struct destination *destination, const struct input *input,
                          const struct codec *source, const char *name, const struct codec *codec)
{
    char path[PATH_MAX];
    struct error ignored;
    const struct result_kind kind = {name, codec_extension(codec)};
    return find_path(path, destination, input, source, kind, &ignored) &&
           is_result(destination, path, input);
}

/* Where the picture decides the format, this looks only for the usual ones. A file that gets
 * another is filtered again, and destination_write() then leaves its result as it is. */
static bool has_result(const struct destination *destination, const struct input *input,
                       const struct codec *source, const struct result_outline *result)
{
    const struct codec *known = result->is_same && codec_writes(source) ? source : result->codec;
    if (known)
        return has_result_as(destination, input, source, result->name, known);
    return has_result_as(destination, input, source, result->name, codec_named("jpeg")) ||
           has_result_as(destination, input, source, result->name, codec_named("png"));
}

bool destination_has_results(const struct destination *destination, const struct input *input,
                             const struct codec *source)
{
    bool all = destination->kind != TO_STREAM;
    for (int i = 0; all && i < destination->outline->result_count; i++)
        all = has_result(destination, input, source, &destination->outline->results[i]);
    return all;
}

static struct bytes content_of(const struct job_file *file)
{
    return (struct bytes){file->bytes.data, file->bytes.size};
}

static bool write_to_stream(const char *path, const struct job_file *file, struct error *error)
{
    struct bytes media_type = text_of(file->media_type);
    if (is_standard_stream(path) && isatty(STDOUT_FILENO) && text_skip(&media_type, "image/"))
        return fail(error, ERROR_BAD_REQUEST,
                    "a picture is not written to a terminal; redirect it, or give -o a file");
    return stream_write(path, content_of(file), error);
}

bool destination_write(const struct destination *destination, const struct input *input,
                       const struct codec *source, const struct job_result *result,
                       struct error *error)
{
    if (destination->kind == TO_STREAM)
        return write_to_stream(destination->path, result->files, error);
    const struct guard *guard = &destination->guard;
    struct whole_file files[PLAN_MAX_RESULTS];
    int count = 0;
    for (int i = 0; i < result->file_count; i++) {
        const struct job_file *made = &result->files[i];
        char *path = files[count].path;
        const struct result_kind kind = {made->name, made->extension};
        if (!find_path(path, destination, input, source, kind, error))
            return false;
        if (destination->command->skip_existing && is_result(destination, path, input))
            continue;
        if (!folders_make(path, error) || !guard_check_replacing(guard, path, input, error))
            return false;
        files[count++].content = content_of(made);
    }
    if (!whole_files_write(files, count, guard->results_among_inputs ? GUARD_MARK : NULL, error))
        return false;
    if (destination->kind == TO_FILE && count > 0 && !job_result_is_named(result) &&
        extension_misleads(destination->path, result->files[0].extension))
        console_say("%s: warning: it holds %s, whatever its extension says", destination->path,
                    result->files[0].media_type);
    return true;
}
