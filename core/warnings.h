/* Ways in which a result may not be what the caller meant. One thread at a time. */
#pragma once

#include "core/base.h"

enum { WARNINGS_MAX = 8 };

/* Starts zeroed. Each line is one sentence of printable ASCII, so it is safe in a header. */
struct warnings {
    char lines[WARNINGS_MAX][200];
    int count;
};

/* Does nothing if `warnings` is NULL or already has this sentence. If there are too many, the last
 * line says so. */
void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);

/* Empties `from` into `to`, starting each sentence with "in PLACE, " unless `place` is empty. */
void warnings_move(struct warnings *to, struct warnings *from, const char *place);
