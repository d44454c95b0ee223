/* Decides which connections to cut off: those that exceed a timeout, and, when memory or
 * connections run short, the slowest transfers. A transfer is an upload or a download.
 *
 * libmicrohttpd's own timeout counts only silence, so a client that drips bytes would never meet
 * it. Any thread may call these functions, and none waits for a client. The watchdog's own thread
 * sleeps until a connection needs checking. */
#pragma once

#include "config/settings.h"
#include "server/body/upload.h"

enum cut {
    CUT_NONE,
    CUT_TIMEOUT,
    CUT_EVICTED, /* It gave way to others. */
};

struct watchdog;
struct watch; /* The watchdog's record of one connection. */

/* NULL if the system refuses. Destroy it after its last watch has ended; that accepts NULL. */
struct watchdog *watchdog_create(const struct settings *settings);
void watchdog_destroy(struct watchdog *watchdog);

/* How many connections have been idle for `seconds` or more. */
unsigned watchdog_count_idle(struct watchdog *watchdog, double seconds);

/* Cuts off the connection that has been idle for longest, or else the slowest transfer. Spares any
 * that has only just begun. False if there is none to cut. */
bool watchdog_free_connection(struct watchdog *watchdog);

/* The bytes of the budget that watch_free_memory() could get back. */
size_t watchdog_evictable_bytes(struct watchdog *watchdog);

/* Starts idle; NULL without memory. To cut a socket off is to shut it down: its owner still closes
 * it, after watch_end(). */
struct watch *watch_begin(struct watchdog *watchdog, int fd);
void watch_end(struct watch *watch);

/* Each starts a phase, which has its own timeout; a job has only the engine's deadline. The
 * watchdog borrows `body` until the next phase, to free a slow upload's spare capacity. `held` is
 * the reply's bytes of the memory budget. */
void watch_upload(struct watch *watch, struct upload *body);
void watch_job(struct watch *watch);
void watch_download(struct watch *watch, size_t held);
void watch_idle(struct watch *watch);

/* For a connection that found the budget full: cuts off slower transfers, slowest first, until
 * `bytes` are about to be released. Returns whether any memory is about to be. */
bool watch_free_memory(struct watch *watch, size_t bytes);

/* Calls wake(context) once, within a few hundredths of a second, on the watchdog's thread and with
 * no lock held. The watch must not end before then. */
void watch_wake_soon(struct watch *watch, void (*wake)(void *), void *context);

enum cut watch_cut(struct watch *watch);

/* Whether a request's first bytes have come since the connection last became idle. */
bool watch_has_new_bytes(struct watch *watch);
