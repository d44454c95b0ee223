/* Small questions about text that callers typed: keys, named values and numbers. Any thread. */
#pragma once

#include "core/base.h"

struct bytes text_of(const char *string);

/* Without leading and trailing ASCII white space. */
struct bytes text_trim(struct bytes text);

/* Whether `text`, trimmed, is `word` in any letter case. */
bool text_is(struct bytes text, const char *word);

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
