/* `blurd OP --help`, made from the descriptions that check requests. */
#pragma once

#include "core/error.h"

/* Writes to standard output. `name` is an op's, or "process". Fails only without memory. */
bool help_write(const char *name, struct error *error);
