/* The description of one key of a spec, the value that is read for it, and the errors that name it.
 * Checking, messages and the JSON Schema all come from these descriptions, which are constant. */
#pragma once

#include <cjson/cJSON.h>
#include <float.h>

#include "core/host_arena.h"
#include "core/text.h"

/* The comment on each type names the member of `struct value` that holds a value of it. */
enum key_type {
    KEY_NUMBER,          /* number */
    KEY_INTEGER,         /* integer */
    KEY_BOOLEAN,         /* flag */
    KEY_CHOICE,          /* choice, an index into the key's choices */
    KEY_CHOICES,         /* chosen, a bit for each of the key's choices that a list names */
    KEY_COLOUR,          /* integer, as 0xrrggbb; or -1 - i for the key's choice i */
    KEY_NUMBER_OR_PAIR,  /* pair; one number stands for both */
    KEY_INTEGER_OR_PAIR, /* pair, likewise */
    KEY_NUMBER_PAIR,     /* pair */
    KEY_INTEGER_PAIR,    /* pair */
    KEY_WEIGHTS,         /* kernel, one row of numbers */
    KEY_KERNEL,          /* kernel, in any of its spellings */
    KEY_ELEMENT,         /* kernel, rows of 0 and 1 */
    KEY_RECORDS,         /* records, a list of up to `max` objects with the keys in `members` */
    KEY_BOX,             /* points, two of them, from [left, top, right, bottom] */
    KEY_POINTS,          /* points, 3 to `max` of them */
    KEY_PICTURE,         /* picture, an index into the spec's; step.c reads it itself */
    KEY_NAME,            /* unread, a string of 1 to `max` of KEY_NAME_CHARACTERS */
    KEY_STEPS,           /* unread; spec.c reads the steps itself */
    KEY_OUTPUTS,         /* unread, likewise */
};

#define KEY_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
#define KEY_PICTURE_HELP "the name of a multipart file part, a data: URL, or @FILE in a command"

enum key_presence {
    KEY_DEFAULTED, /* If absent, it is `preset`, whose 0 means false or the first choice. */
    KEY_REQUIRED,
    KEY_OPTIONAL, /* `help` says what its absence means. */
};

struct key_list {
    const struct key *keys;
    size_t count;
};

/* For a number with no limit of its own: `max` is this, and `min` is its negative. */
#define KEY_ANY_NUMBER FLT_MAX

/* The limit of a position, which may lie far outside the image. */
#define KEY_FARTHEST 1e9

#define KEY_LIST(array)        \
    {                          \
        array, COUNT_OF(array) \
    }
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

struct synonym {
    const char *word, *means;
};

struct key {
    const char *name;
    const char *alias; /* Another name for it, or NULL. */
    enum key_type type;
    enum key_presence presence;
    /* Where there are several ways to say something required, such as a box or its four edges, the
     * optional keys of each way share a number, from 1 up. Only the schema reads this. */
    int way;
    double min, max;
    bool above_min; /* `min` itself is refused. */
    double preset;
    const char *const *choices;     /* Ends with NULL. For an integer, its allowed values. */
    const struct synonym *synonyms; /* Other words for choices, up to a NULL word; or NULL. */
    struct key_list members;        /* For KEY_RECORDS: the keys of each object. */

    const char *help;    /* Whole sentences. */
    const char *example; /* JSON for a value that shows the key's effect, or NULL. */
    double usual_max;    /* Where a slider should end, if that is short of `max`. */
};

struct value {
    bool given;
    union {
        double number;
        int integer;
        bool flag;
        int choice;
        unsigned chosen;
        double pair[2];
        int picture;
        struct kernel *kernel;
        struct {
            const double (*at)[2];
            int count;
        } points;
        struct {
            const struct value *values; /* members.count values for each record, in a row. */
            int count;
        } records;
        const cJSON *unread; /* Borrowed, and valid only while the spec is being parsed. */
    };
};

/* For a key that takes numbers: whether they must be whole. */
static inline bool key_is_whole(const struct key *key)
{
    return key->type != KEY_NUMBER && key->type != KEY_NUMBER_OR_PAIR &&
           key->type != KEY_NUMBER_PAIR;
}

/* Whether `name` is the key's name or its alias, in any letter case. */
static inline bool key_is_named(const struct key *key, struct bytes name)
{
    return text_is(name, key->name) || (key->alias && text_is(name, key->alias));
}

/* Fails with ERROR_BAD_SPEC. The detail is the key's name followed by `format`. Returns false. */
bool key_fail(struct error *error, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Says where an earlier failure happened, by putting `name[index]` (or `name`, if `index` is
 * negative) before its field: "sigma" becomes "steps[1].sigma". Returns false. */
bool key_fail_within(struct error *error, const char *name, int index);

/* Describes a JSON value for the "got ..." of a message: `"abc"`, `2.5`, `a list of 3`. */
struct phrase phrase_of_json(const cJSON *json);
