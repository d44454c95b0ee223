/* The masks and overlays that a spec's keys name. One thread at a time. */
#pragma once

#include "core/warnings.h"
#include "filter/plan/mask_levels.h"
#include "filter/spec/spec_keys.h"

enum picture_use { PICTURE_MASK, PICTURE_OVERLAY };

struct spec_picture {
    struct bytes file;
    enum picture_use use;
    char field[48]; /* Where it is first named, as in "outputs[1].steps[0].mask". */
    /* Whether it is all that some step has to cover anything with: [0] as it is, and [1] inverted.
     */
    bool relied_on[2];
};

/* Starts zeroed. It outlives the spec, since the pictures are decoded once the job is admitted. */
struct spec_pictures {
    struct spec_picture items[SPEC_MAX_PICTURES];
    int count;
    struct host_arena arena; /* Holds the files that came as data: URLs. */
};

/* Sets `*index` to the picture that `text` stands for: one of the keys' files, or a data: URL. It
 * is added unless it is there for the same use. A mistake names the key `name`. */
bool pictures_find(struct spec_pictures *pictures, const struct spec_keys *keys, const char *name,
                   const char *text, enum picture_use use, int *index, struct error *error);

bool pictures_has_file(const struct spec_keys *keys, const char *name);

/* Prefixes the `field` of the pictures from `first` on with name[index], as key_fail_within() does
 * for an error. */
void pictures_place_within(struct spec_pictures *pictures, int first, const char *name, int index);

/* ERROR_BAD_REQUEST if no key named one of the files. */
bool pictures_check_all_used(const struct spec_pictures *pictures, const struct spec_keys *keys,
                             struct error *error);

/* Call it once a mask is decoded, so that a redaction never quietly does nothing. A map of labels
 * is ERROR_BAD_SPEC, and a mask that covers little gets a warning. */
bool pictures_check_mask(const struct spec_picture *picture, const struct mask_levels *levels,
                         struct warnings *warnings, struct error *error);
