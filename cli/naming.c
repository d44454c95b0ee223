#include "cli/naming.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/whole_file.h"

/* From its dot, or the path's end if there is none. */
static const char *find_extension(const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

const struct codec *codec_of_path(const char *path)
{
    const char *dot = find_extension(path);
    char name[16];
    snprintf(name, sizeof name, "%s", dot + (*dot == '.'));
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return codec_named(name);
}

static bool is_extension_of(const struct codec *codec, const char *extension)
{
    return codec && strcmp(codec_extension(codec), extension) == 0;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = find_extension(path);
    return is_extension_of(codec_of_path(path), extension) ||
           (*dot && strcasecmp(dot + 1, extension) == 0);
}

bool extension_misleads(const char *path, const char *extension)
{
    return *find_extension(path) && !has_extension(path, extension);
}

/* Puts a result's name, if it has one, before the extension. With `kept` that is the path's own. */
static bool add_name(char path[static PATH_MAX], const char *plain, struct result_kind kind,
                     bool kept, struct error *error)
{
    const char *dot = find_extension(plain);
    return snprintf(path, PATH_MAX, "%.*s%s%s%s%s", (int)(dot - plain), plain,
                    *kind.name ? "." : "", kind.name, kept ? "" : ".",
                    kept ? dot : kind.extension) < PATH_MAX ||
           fail_unwritable(plain, ENAMETOOLONG, error);
}

bool name_by_file(char path[static PATH_MAX], const char *file, struct result_kind kind,
                  struct error *error)
{
    return add_name(path, file, kind, !*kind.name || has_extension(file, kind.extension), error);
}

bool name_in_folder(char path[static PATH_MAX], const char *folder, const struct inputs *inputs,
                    const struct input *input, const struct codec *source, struct result_kind kind,
                    struct error *error)
{
    const char *own = input_name(input);
    /* A result's name needs an extension after it, or it would pass for one. */
    const bool kept =
        has_extension(own, kind.extension) ||
        (is_extension_of(source, kind.extension) && (!*kind.name || *find_extension(own)));
    char name[PATH_MAX], plain[PATH_MAX], rival[PATH_MAX];
    if (snprintf(name, sizeof name, "%s%s%s", own, kept ? "" : ".", kept ? "" : kind.extension) >=
            PATH_MAX ||
        !path_join(plain, folder, name))
        return fail_unwritable(own, ENAMETOOLONG, error);
    if (inputs_find_named(inputs, input->argument, own, rival) ||
        (!kept && inputs_find_named(inputs, inputs->count, name, rival)))
        return fail(error, ERROR_BAD_REQUEST, "its result would have the same name as that of %s",
                    rival);
    return add_name(path, plain, kind, true, error);
}
