/* Describes each setting once. Its flag, variable, key and line of help all come from here.
 * The table is constant, so any thread may read it. */
#pragma once

#include "config/settings.h"
#include "core/text.h"

/* The comment on each type gives the C type of its member of `struct settings`. */
enum setting_type {
    SETTING_TEXT,    /* char * */
    SETTING_LIST,    /* char * */
    SETTING_COUNT,   /* size_t */
    SETTING_SIZE,    /* size_t; takes K, M and G. */
    SETTING_SECONDS, /* double */
    SETTING_CHOICE,  /* An enum, in the order of `choices`. */
};

struct setting {
    const char *name; /* As a key of the file. */
    size_t offset;    /* In struct settings. */
    enum setting_type type;
    const char *value_name; /* Stands for the value in --help: "FILE". */
    const char *initial;    /* The default, as a user would write it; or NULL. */
    const char *unset;      /* If there is no such default, what happens instead, in words. */
    const char *help;
    double least, most;
    const char *const *choices; /* Ends with NULL. */
};

enum { SETTING_TOTAL = 33 };
extern const struct setting setting_table[SETTING_TOTAL];

/* By name in any letter case, with '-' for '_'; NULL if there is none. */
const struct setting *setting_find(struct bytes name);

/* The flag for a name: "--max-pixels" for "max_pixels". */
struct phrase setting_flag(const char *name);

/* Parses `value` into the setting's member; text is copied. A bad value is ERROR_BAD_SPEC, whose
 * detail is meant to follow the setting's name: "must be ...". */
bool setting_assign(const struct setting *setting, struct settings *settings, struct bytes value,
                    struct error *error);
