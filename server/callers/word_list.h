/* The lists that settings give: keys, secrets, origins and proxies. One thread fills a list; after
 * that any may read it. Mistakes are ERROR_BAD_SPEC, and no error quotes the text. */
#pragma once

#include "core/error.h"

/* Names are shown in logs and metrics. The limit is below the usual length of a key, so that a line
 * with its key and name swapped is refused and the key is not shown. */
enum { LONGEST_WORD = 511, LONGEST_CALLER_NAME = 31 };

struct word {
    char text[LONGEST_WORD + 1];
    char name[LONGEST_CALLER_NAME + 1]; /* Empty unless a file gave one. */
    size_t line;                        /* In that file; 0 if it came from none. */
};

/* Starts zeroed. Call word_list_free() after any outcome. */
struct word_list {
    struct word *words;
    size_t count;
};

/* False unless `text` is one short word of printable ASCII. */
bool word_make(struct word *word, struct bytes text);

/* Adds words that have commas between them. */
bool word_list_add(struct word_list *list, struct bytes text, struct error *error);

/* A setting that lists keys or secrets, and the setting that names a file of more. */
struct word_source {
    const char *setting;     /* Such as "api_keys". The file's setting adds "_file". */
    const char *text, *path; /* Their values, or NULL. */
    const char *noun;        /* "key", for messages. */
    size_t shortest;
};

/* Fills an empty list from both. A line of the file is blank, a comment after '#', words with
 * commas between them, or a name and one word. Errors name the setting and the line. */
bool word_list_load(struct word_list *list, const struct word_source *source, struct error *error);

void word_list_free(struct word_list *list);
