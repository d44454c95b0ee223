/* Reads one JSON object by a set of keys: list the keys, match the object's members to them, and
 * read their values. Letter case and spaces around a name do not matter. */
#pragma once

#include "filter/spec/key.h"

enum { FORM_MAX_FIELDS = 48 };

struct field {
    const struct key *key;
    struct value *value; /* NULL if the key is one that this object must not have. */
    const char *home;    /* Then, what does use it; or NULL. */
    const cJSON *json;   /* What was given, once matched. */
};

/* Starts zeroed but for `subject`, which messages use: "a region", "blur type box". */
struct form {
    const char *subject;
    struct field fields[FORM_MAX_FIELDS];
    size_t count;
};

/* `values` has room for one for each key. */
void form_add(struct form *form, struct key_list keys, struct value *values);

/* Keys that belong elsewhere, so that the message can say so. Those already listed are skipped. */
void form_exclude(struct form *form, struct key_list keys, const char *home);

/* Refuses unknown, excluded and repeated keys. */
bool form_match(struct form *form, const cJSON *object, struct error *error);

/* Fills the fields that are still empty from `object`. */
void form_fall_back_on(struct form *form, const cJSON *object);

/* A value that is already `given` stays as it is. */
bool form_read(struct form *form, struct host_arena *arena, struct error *error);

/* All of the above, for an object with one list of keys. */
bool form_read_object(const char *subject, struct key_list keys, const cJSON *object,
                      struct value *values, struct host_arena *arena, struct error *error);

/* key_read() for KEY_RECORDS. */
bool form_read_records(const struct key *key, const cJSON *list, struct value *value,
                       struct host_arena *arena, struct error *error);

/* False for a member that stands for nothing: null, empty, or named with a leading '_'. */
bool member_counts(const cJSON *member);

/* The first member with this name that counts, or NULL. */
const cJSON *member_named(const cJSON *object, const char *name);
