/* A source that is a folder. Links are followed only to files within it. */
#pragma once

#include "source/source.h"

/* The folder is looked up again for each file, so it may be replaced or mounted again. */
struct source *folder_open(const char *root, struct error *error);
