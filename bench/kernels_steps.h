#pragma once

#include "core/image.h"

/* Times the chosen steps, and prints a line of JSON for each. */
void report_steps(const struct image *rgb, const char *words);
