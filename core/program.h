/* Where the running program is installed. Any thread. */
#pragma once

#include <limits.h>

#include "core/base.h"

/* The path of `name`, which is relative to the program's folder. False if that is not known. */
bool path_beside_program(char path[static PATH_MAX], const char *name);
