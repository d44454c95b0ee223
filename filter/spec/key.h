/* The description of one key of a spec, and how a caller's value is read by it. Checking, error
 * messages and the JSON Schema all come from these descriptions. */
#pragma once

#include <cjson/cJSON.h>
#include <float.h>

#include "core/host_arena.h"

/* Each names the member of `struct value` that it fills. */
enum key_type {
    KEY_NUMBER,          /* number */
    KEY_INTEGER,         /* integer */
    KEY_BOOLEAN,         /* flag */
    KEY_CHOICE,          /* choice, an index into the key's choices */
    KEY_COLOUR,          /* integer, as 0xrrggbb */
    KEY_NUMBER_OR_PAIR,  /* pair; one number stands for both */
    KEY_INTEGER_OR_PAIR, /* pair, likewise */
    KEY_INTEGER_PAIR,    /* pair */
    KEY_WEIGHTS,         /* kernel, one row of numbers */
    KEY_KERNEL,          /* kernel, in any of its spellings */
    KEY_ELEMENT,         /* kernel, rows of 0 and 1 */
    KEY_RECORDS,         /* records, a list of up to `max` objects with the keys in `members` */
    KEY_STEPS,           /* unread */
};

enum key_presence {
    KEY_DEFAULTED, /* Absent means `preset`: false or the first choice, unless that is set. */
    KEY_REQUIRED,
    KEY_OPTIONAL, /* `help` says what its absence means. */
};

struct key_list {
    const struct key *keys;
    size_t count;
};

/* The `max` of a number that has no limit of its own, and its negative the `min`. */
#define KEY_ANY_NUMBER FLT_MAX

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
    double min, max;
    bool above_min; /* `min` itself is refused. */
    double preset;
    const char *const *choices;     /* Ends with NULL. They may restrict an integer too. */
    const struct synonym *synonyms; /* Of choices. NULL, or ends with a NULL word. */
    struct key_list members;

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
        double pair[2];
        struct kernel *kernel;
        struct {
            const struct value *values; /* members.count for each record. */
            int count;
        } records;
        const cJSON *unread; /* Borrowed from the request. */
    };
};

/* Of a key that takes numbers: whether they must be whole. */
static inline bool key_is_whole(const struct key *key)
{
    return key->type != KEY_NUMBER && key->type != KEY_NUMBER_OR_PAIR;
}

/* Reads `json`, or takes the default if that is NULL. Anything large goes into `arena`. */
bool key_read(const struct key *key, const cJSON *json, struct value *value,
              struct host_arena *arena, struct error *error);

/* ERROR_BAD_SPEC whose detail is the key's name and then `format`. Returns false. */
bool key_fail(struct error *error, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Puts `name[index]`, or just `name` if `index` is negative, before the field at fault. Returns
 * false. */
bool key_fail_within(struct error *error, const char *name, int index);

/* A number, or text that spells one, that is finite as a float. */
bool json_to_number(const cJSON *json, double *number);

/* A few words for an error message. */
struct phrase {
    char text[200];
};
struct phrase phrase_of_json(const cJSON *json);
void phrase_add_item(struct phrase *list, const char *item);
