/* The pages that describe the running server. Each is a route's write(): it prints the page's body
 * to `out`, on any HTTP thread and without waiting, or fails with an error that is sent instead. */
#pragma once

#include "server/service.h"

bool page_health(const struct service *service, FILE *out, struct error *error);
bool page_readiness(const struct service *service, FILE *out, struct error *error);
bool page_info(const struct service *service, FILE *out, struct error *error);
bool page_openapi(const struct service *service, FILE *out, struct error *error);
bool page_kernels(const struct service *service, FILE *out, struct error *error);
bool page_metrics(const struct service *service, FILE *out, struct error *error);
