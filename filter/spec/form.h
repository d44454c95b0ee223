/* Reads one JSON object by a list of keys. The caller adds the keys to a form, matches the object's
 * members to them, and then reads their values. Letter case and spaces around a name do not matter.
 *
 * A form lives on one thread's stack, and borrows its keys, values and JSON. Mistakes are
 * ERROR_BAD_SPEC, and name the key. */
#pragma once

#include "filter/ops/op.h"

enum { FORM_MAX_FIELDS = 48 };

/* One key of a form. */
struct field {
    const struct key *key;
    struct value *value; /* Where its value goes; NULL if this object must not have the key. */
    const char *home;    /* For such a key, where it does belong; or NULL. */
    const cJSON *json;   /* The member that matched it, if any. */
};

/* Starts zeroed but for `subject`, which names the object in messages: "blur type box". */
struct form {
    const char *subject;
    struct field fields[FORM_MAX_FIELDS];
    size_t count;
};

/* `values` is an array with one zeroed value for each key. */
void form_add(struct form *form, struct key_list keys, struct value *values);

/* Adds keys that this object must not have, so that the message can say where they belong instead
 * of calling them unknown. Keys that the form already has are skipped. */
void form_exclude(struct form *form, struct key_list keys, const char *home);

bool form_has_key(struct form *form, const char *name);

/* Gives each member of `object` to its field. Refuses unknown, excluded and repeated keys. */
bool form_match(struct form *form, const cJSON *object, struct error *error);

/* Gives members of `object` to the fields that have none yet, and ignores the rest. */
void form_fall_back_on(struct form *form, const cJSON *object);

/* Reads each field's value, or takes its default. A value that is already `given` stays as it is.
 * Lists and kernels go into `arena`, so this can also fail as host_arena_alloc() does. */
bool form_read(struct form *form, struct host_arena *arena, struct error *error);

/* Call it after form_read(). The form must have the keys that the rules name. */
bool form_check_rules(struct form *form, const struct rule *rules, struct error *error);

/* False for a member that is treated as absent: null, empty, or named with a leading '_'. */
bool member_counts(const cJSON *member);

/* The first member with this name that is not treated as absent, or NULL. */
const cJSON *member_named(const cJSON *object, const char *name);
