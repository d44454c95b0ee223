/* Gets the file of an image by URL, in place of an upload.
 *
 * A fetch has a thread of its own and comes before the job, so however long it waits, it holds no
 * core and no place in the engine's queue. */
#pragma once

#include "server/http/request.h"

/* For a suspended request that has its permit, its kernels and its presets. Never waits. Unless it
 * fails with ERROR_OVERLOADED, it has run(request) called on the fetch's thread, and that must call
 * fetch_run(). */
bool fetch_start(struct request *request, void (*run)(void *request), struct error *error);

/* True if the file is now the request's body, and a job is to follow. Otherwise the request has an
 * error, or its image is unchanged. */
bool fetch_run(struct request *request);

/* After the job: gives its result a tag, or its error the URL's name for the key at fault. */
void fetch_finish(struct request *request);

/* Lets the source's next request in. Call it once, after the job if there is one. */
void fetch_end_turn(struct request *request);
