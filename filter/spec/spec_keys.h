/* The keys of one request, gathered from wherever they were sent, and not yet checked.
 *
 * One thread at a time. Text that is added is copied, and charged to the work's account until the
 * keys are destroyed. Adding fails with ERROR_BAD_SPEC for malformed text, ERROR_BODY_TOO_LARGE for
 * more than SPEC_MAX_BYTES in all or more than the budget could ever hold, and ERROR_OVERLOADED if
 * the budget is too full just now. JSON can also give ERROR_STOPPED. */
#pragma once

#include "core/host_arena.h"

#define SPEC_MAX_BYTES (4 * MIB)

struct cJSON;
struct spec_keys;

struct spec_keys *spec_keys_create(struct work *work); /* NULL without memory. */
void spec_keys_destroy(struct spec_keys *keys);        /* Accepts NULL. */

/* Adds the members of a JSON object. Blank text adds none. */
bool spec_keys_add_json(struct spec_keys *keys, struct bytes json, struct error *error);

/* Adds one key whose value is text, to be read later by the key's type. The name `spec` stands for
 * spec_keys_add_json(). An empty value, or a name that starts with '_', adds nothing. */
bool spec_keys_add_text(struct spec_keys *keys, struct bytes name, struct bytes value,
                        struct error *error);

/* Adds those members of a JSON object that the keys lack. Its `steps` go before the keys' own. */
bool spec_keys_underlay(struct spec_keys *keys, struct bytes json, struct error *error);

/* Adds a JSON list of steps after the keys' own. */
bool spec_keys_append_steps(struct spec_keys *keys, struct bytes json, struct error *error);

/* Removes the first key of this name, and returns it; or NULL. It lasts as long as the keys. */
const struct cJSON *spec_keys_take(struct spec_keys *keys, const char *name);

enum { SPEC_MAX_PICTURES = 8 };

/* A file that came beside the image, for a key to name. */
struct named_file {
    struct bytes name, content;
};

/* Both views are borrowed, for as long as the job lasts. Fails with ERROR_BAD_REQUEST if the name
 * is taken, or there are too many. */
bool spec_keys_add_file(struct spec_keys *keys, struct named_file file, struct error *error);

/* Sets `*files` to those that were added, and returns their count. */
int spec_keys_files(const struct spec_keys *keys, const struct named_file **files);

/* Every key as it came, repeats included, in one JSON object that `keys` owns. */
const struct cJSON *spec_keys_object(const struct spec_keys *keys);

/* The arena that holds the keys. Whoever gathers them may allocate from it what need last no longer
 * than they do. */
struct host_arena *spec_keys_arena(struct spec_keys *keys);

/* The parts of messages that depend on how callers reach blurd, which filter/ does not know. */
struct spec_terms {
    const char *pipeline;       /* The name of what takes a list of steps. */
    const char *kernel_advice;  /* A sentence that follows the refusal of a kernel's name. */
    const char *picture_advice; /* Likewise for a picture's. */
};

/* Keys start with these terms, which suit any caller. */
extern const struct spec_terms spec_plain_terms;

/* `terms` is borrowed until the keys are destroyed. */
void spec_keys_set_terms(struct spec_keys *keys, const struct spec_terms *terms);
const struct spec_terms *spec_keys_terms(const struct spec_keys *keys);
