/* What a result is called. Any thread. */
#pragma once

#include "cli/walk.h"
#include "codec/codec.h"

/* What the name depends on, besides the input's. */
struct result_kind {
    const char *name;      /* Its name in `outputs`, or empty. */
    const char *extension; /* Its format's usual one. */
};

/* The format that a path's extension names, in any letter case; or NULL. */
const struct codec *codec_of_path(const char *path);

/* Whether the path has an extension, and that belongs to some other format than this one. */
bool extension_misleads(const char *path, const char *extension);

/* The path for a result when -o is `file`. */
bool name_by_file(char path[static PATH_MAX], const char *file, struct result_kind kind,
                  struct error *error);

/* The path for a result when -o is `folder`. `source` is the input's format. If two inputs would
 * get one path, this fails for one of them, whichever is done first: a name that is kept wins over
 * one that gains an extension, and otherwise the earlier argument wins. */
bool name_in_folder(char path[static PATH_MAX], const char *folder, const struct inputs *inputs,
                    const struct input *input, const struct codec *source, struct result_kind kind,
                    struct error *error);
