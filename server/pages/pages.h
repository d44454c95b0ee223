/* The pages that describe the running server. Each is a route's write(). */
#pragma once

#include "server/service.h"

bool page_health(const struct service *service, FILE *out, struct error *error);
bool page_readiness(const struct service *service, FILE *out, struct error *error);
bool page_info(const struct service *service, FILE *out, struct error *error);
bool page_openapi(const struct service *service, FILE *out, struct error *error);
bool page_kernels(const struct service *service, FILE *out, struct error *error);
bool page_metrics(const struct service *service, FILE *out, struct error *error);
