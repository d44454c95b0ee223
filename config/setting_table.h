/* One description of each setting, behind its flag, its variable, its key and its line of help. */
#pragma once

#include "config/settings.h"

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
    const char *value_name;
    const char *initial; /* The default, as a user would write it; or NULL, and then: */
    const char *unset;   /* what happens without one, in words. */
    const char *help;
    double least, most;
    const char *const *choices; /* Ends with NULL. */
};

enum { SETTING_TOTAL = 23 };
extern const struct setting setting_table[SETTING_TOTAL];

/* By name in any letter case, with '-' for '_'; NULL if there is none. */
const struct setting *setting_find(struct bytes name);

/* An error's detail continues a sentence that starts with the setting's name. */
bool setting_assign(const struct setting *setting, struct settings *settings, struct bytes value,
                    struct error *error);
