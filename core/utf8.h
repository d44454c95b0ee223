/* Keeps callers' text from breaking the JSON, headers and logs that quote it. Any thread. */
#pragma once

#include "core/base.h"

/* The length of the well-formed character that starts `text`, or 0 if there is none. */
size_t utf8_character_size(struct bytes text);

/* Puts one '?' for each byte that is not well-formed UTF-8, and for each character that could
 * mislead a reader: controls, line and paragraph separators, and bidirectional and other invisible
 * format characters. Works in place; the text never gets longer. */
void utf8_make_printable(char *text);
