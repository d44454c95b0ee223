/* What can refuse a request once its headers have come, before any of its body is kept. On the
 * request's HTTP thread. */
#pragma once

#include "server/http/request.h"

/* Sets the request's route and caller. True for a job that is let in, which then has a place in
 * its caller's quota. After false, the request's error holds the refusal, or stays ERROR_NONE for a
 * page or OPTIONS. Those need no memory from the budget and no place in the queue, so probes are
 * answered under any load. */
bool admission_check(struct request *request);
