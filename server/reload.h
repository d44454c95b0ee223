/* What SIGHUP does. On the main thread, while requests go on. */
#pragma once

#include "server/service.h"

/* Reads each file of keys, secrets, kernels or presets again, and logs the outcome. One that is
 * broken keeps its old contents, and does not hold back the others. */
void reload_files(struct service *service);
