/* Keeps results from replacing inputs, by whatever names and links they are reached. One thread
 * fills it; after that any thread may ask it. */
#pragma once

#include "cli/walk.h"

/* Starts zeroed. It grows with the command's words, not with the files in its folders. */
struct guard {
    struct file_id *ids; /* The files and folders that are protected. Sorted by guard_seal(). */
    size_t count, room;
    char *results_path; /* The real path of the folder for results; NULL if there is none. */
    struct file_id results;
    /* That folder is within an input folder, so a file in it may be an original. Only one that
     * has GUARD_MARK may be replaced. */
    bool results_among_inputs;
};

/* The extended attribute that results get if `results_among_inputs`. */
#define GUARD_MARK "user.blurd.result"

/* Protects a file, or all that is in a folder. Does nothing if there is none at `path`. */
bool guard_protect(struct guard *guard, const char *path, struct error *error);

/* Call it once the inputs are protected and the folder exists. Fails if it is an input. */
bool guard_set_results(struct guard *guard, const char *folder, struct error *error);

/* Call it for each file of a walk. One that is a link into the results' folder is protected. */
bool guard_note(struct guard *guard, const struct input *input, struct error *error);

/* Call it after the last change, before any of the checks. */
void guard_seal(struct guard *guard);
void guard_free(struct guard *guard);

/* Fails if `path` is `input` or is protected. Its folder must exist. */
bool guard_check(const struct guard *guard, const char *path, const struct input *input,
                 struct error *error);

/* That, and fails if there is a file at `path` that may be an original. */
bool guard_check_replacing(const struct guard *guard, const char *path, const struct input *input,
                           struct error *error);
