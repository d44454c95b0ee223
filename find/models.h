/* Loads a network from its makers' file. find/models.txt lists the files, and no others are
 * accepted. Any thread. */
#pragma once

#include "find/network.h"

/* "faces" or "person". */
const char *find_target_name(enum find_target target);

/* Fails with ERROR_NOT_FOUND if `folder` has no such file, and otherwise with ERROR_INTERNAL. The
 * detail names the path, so it is for the operator. The result, of up to 3 MB, is read-only and is
 * not charged to the budget. */
struct network *network_load(enum find_target target, const char *folder, struct error *error);

/* Accepts NULL. */
void network_free(struct network *network);
