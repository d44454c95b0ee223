/* What a command asks to be done to every file: its keys, and the files that they name. One thread
 * loads it; after that any thread may use it. */
#pragma once

#include "cli/command.h"
#include "cli/loaded_file.h"
#include "config/settings.h"
#include "filter/spec/outline.h"
#include "front/parts.h"
#include "front/presets.h"

/* One KEY=VALUE or KEY=@FILE. */
struct recipe_part {
    struct part part;
    const char *path; /* NULL unless it is a file. */
    struct loaded_file file;
    char *text; /* The file's text as UTF-8, if it is text. */
};

struct recipe {
    const struct command *command;
    const struct settings *settings;
    const char *format; /* For a command without that key; or NULL. */
    struct recipe_part *parts;
    size_t part_count;
    struct named_kernels *kernel_file;
    struct presets *preset_file;
    struct kernel_set *kernels;
    struct preset_set *presets;

    /* From the spec. */
    struct spec_outline outline;
    enum backend backend;
};

/* Reads the files, and checks all that can be checked without an image. `recipe` starts zeroed,
 * and borrows the other arguments. Call recipe_free() after either outcome. */
bool recipe_load(struct recipe *recipe, const struct command *command,
                 const struct settings *settings, const char *format, struct error *error);
void recipe_free(struct recipe *recipe);

/* `image` may be empty, to check the spec. After a failure it has no keys to destroy. */
bool recipe_make_input(const struct recipe *recipe, struct bytes image, struct work *work,
                       struct job_input *input, struct error *error);
