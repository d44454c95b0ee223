/* Small questions about text that callers typed: keys, named values and numbers. Any thread. */
#pragma once

#include "core/base.h"

struct bytes text_of(const char *string);

/* Without leading and trailing ASCII white space. */
struct bytes text_trim(struct bytes text);

/* Whether `text`, trimmed, is `word` in any letter case. */
bool text_is(struct bytes text, const char *word);

/* If `text` starts with `prefix` in any letter case, moves it past that and returns true. */
bool text_skip(struct bytes *text, const char *prefix);

/* Returns what is before the first `separator` (or all), and leaves in `text` what is after it. */
struct bytes text_cut(struct bytes *text, char separator);

/* The arguments of a "%.*s" that quotes the start of `text` in a message. */
#define TEXT_EXCERPT(text) (int)MIN((text).size, 64), (const char *)(text).data

/* A finite decimal number, with spaces around it at most. No hexadecimal, "inf" or "nan". */
bool text_to_number(struct bytes text, double *number);

/* true, false, 1, 0, yes, no, on or off, in any letter case. */
bool text_to_bool(struct bytes text, bool *value);

/* Finds the likeliest meaning of a mistyped word: zero it, set `typed`, offer each candidate, and
 * read `nearest`, which stays NULL if nothing was offered. */
struct suggestion {
    struct bytes typed;
    const char *nearest;
    size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *candidate);
