/* Reads and checks a file of presets: a JSON object that maps names to pipelines' specs. One thread
 * reads it; after that any thread may use the set. It is not charged to the memory budget. */
#pragma once

#include "core/digest.h"
#include "filter/spec/kernel_library.h"
#include "filter/spec/spec_keys.h"
#include "front/edition.h"

struct preset_picture {
    struct preset_picture *next;
    char *data;
    size_t size;
    char name[2 * DIGEST_BYTES + 1]; /* Its digest, in hexadecimal. */
    char path[];
};

struct preset {
    /* Its `string` is the preset's name. A picture's path has been replaced by a name that is made
     * from the picture's digest, so no message can show the path. */
    const struct cJSON *spec;
    char *json;                   /* `spec` as text. */
    uint8_t digest[DIGEST_BYTES]; /* Of `json`, and so of the pictures too. */
    struct named_file pictures[SPEC_MAX_PICTURES];
    int picture_count;
};

/* It owns all that its presets point to. */
struct preset_set {
    struct edition edition;
    struct preset *presets;
    size_t count;
    struct cJSON *file;
    struct preset_picture *pictures; /* A list, in which presets that use the same one share it. */
};

/* A NULL `path` gives an empty set. A mistake is ERROR_BAD_SPEC, whose detail names the file, the
 * preset and the key. */
struct preset_set *preset_file_read(const char *path, const struct kernel_library *kernels,
                                    struct error *error);
void preset_set_destroy(struct preset_set *set);
