/* Where -o puts results: in a folder, in a file, or on a stream. One thread opens it; after that
 * any thread may use it. */
#pragma once

#include "cli/guard.h"
#include "cli/recipe.h"

/* Starts zeroed. It borrows the command, the inputs and the recipe. */
struct destination {
    enum { TO_FOLDER, TO_FILE, TO_STREAM } kind;
    const char *path;
    const struct command *command;
    const struct inputs *inputs;
    const struct spec_outline *outline;
    struct guard guard;
    size_t file_count; /* Of the inputs, as they were when it was opened. */
};

/* Decides which kind it is, and changes nothing on the disk. */
bool destination_choose(struct destination *destination, const struct command *command,
                        const struct inputs *inputs, struct error *error);

/* The name of the format that -o's extension asks for, or NULL. */
const char *destination_format(const struct destination *destination);

/* Makes the folder, and walks the inputs once, to count them and to learn what to protect. */
bool destination_open(struct destination *destination, const struct recipe *recipe,
                      struct error *error);
void destination_close(struct destination *destination);

/* A walk of the inputs that does not enter the results' folder. */
struct walk destination_walk(const struct destination *destination);

/* For --skip-existing: whether all the input's results are there. `source` is its format. */
bool destination_has_results(const struct destination *destination, const struct input *input,
                             const struct codec *source);

bool destination_write(const struct destination *destination, const struct input *input,
                       const struct codec *source, const struct job_result *result,
                       struct error *error);
