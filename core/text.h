/* Reads text that people typed: keys, named values and numbers. Any thread. A `struct bytes`
 * that is returned points into the argument. */
#pragma once

#include "core/base.h"

struct bytes text_of(const char *string);

/* Without leading and trailing ASCII white space. */
struct bytes text_trim(struct bytes text);

/* Whether `text`, trimmed, is `word` in any letter case. */
bool text_is(struct bytes text, const char *word);

/* Byte for byte. */
bool bytes_equal(struct bytes a, struct bytes b);

/* Whether both, trimmed, are the same in any letter case. */
bool text_same(struct bytes a, struct bytes b);

/* If `text` starts with `prefix` in any letter case, moves it past that and returns true. */
bool text_skip(struct bytes *text, const char *prefix);

/* Returns what is before the first `separator` (or all), and leaves in `text` what is after it. */
struct bytes text_cut(struct bytes *text, char separator);

/* Undoes a URL's %XX in place. As in browsers, a '%' without two hexadecimal digits is itself. */
struct bytes text_unescape(uint8_t *text, size_t size);

/* A new string, which the caller frees; NULL without memory. */
char *text_format(const char *format, ...) PRINTF_LIKE(1);

/* The two arguments for a "%.*s" in a message: the first 64 bytes of `text`. */
#define TEXT_EXCERPT(text) (int)MIN((text).size, 64), (const char *)(text).data

/* A finite decimal number, with spaces around it at most. No hexadecimal, "inf" or "nan". */
bool text_to_number(struct bytes text, double *number);

/* true, false, 1, 0, yes, no, on or off, in any letter case. */
bool text_to_bool(struct bytes text, bool *value);

/* Finds what a mistyped name was meant to be. Zero it, set `typed`, and offer each known name. */
struct suggestion {
    struct bytes typed;
    const char *nearest; /* The closest name, borrowed; NULL while none is close. */
    size_t distance;     /* From `typed` to it, in typing mistakes. */
};

/* A name is close if it differs by one mistake (two, from six letters up), or if either word is
 * three letters or more and starts the other. Letter case, and '-' for '_', do not count. */
void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* A few words for a message, returned by value so that there is nothing to free. */
struct phrase {
    char text[400]; /* Room for the keys of any op together with a result's. */
};

/* Appends to a list with commas between its items. What does not fit is left out. */
void phrase_add_item(struct phrase *list, const char *item);

/* The clause `; the nearest is "NAME"`, or an empty one if no name was close. */
struct phrase suggestion_clause(const struct suggestion *suggestion);
