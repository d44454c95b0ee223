/* Keeps callers' text from breaking the JSON, headers and logs that quote it. Any thread. */
#pragma once

#include "core/base.h"

/* The length of the well-formed character that starts `text`, or 0 if there is none. */
size_t utf8_character_size(struct bytes text);

/* Replaces each control character and each byte that is not well-formed UTF-8 with '?'. */
void utf8_make_printable(char *text);
