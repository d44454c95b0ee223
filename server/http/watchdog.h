/* Knows what each connection is doing, and cuts off those that take too long at it.
 *
 * libmicrohttpd's own timeout counts only silence, so a client that drips bytes would never meet
 * it. Any thread may call these functions. The watchdog's thread sleeps until the next deadline. */
#pragma once

#include "config/settings.h"

enum phase {
    PHASE_IDLE,     /* Until a request's first byte: idle_timeout. */
    PHASE_UPLOAD,   /* Until its last: upload_timeout. */
    PHASE_JOB,      /* The engine has the deadline. */
    PHASE_DOWNLOAD, /* download_timeout. */
};

struct watchdog;
struct watch;

struct watchdog *watchdog_create(const struct settings *settings); /* NULL if the system refuses. */
void watchdog_destroy(struct watchdog *watchdog);                  /* Accepts NULL. */

/* How many connections have been idle for `seconds` or more. */
unsigned watchdog_count_idle(struct watchdog *watchdog, double seconds);

/* Cuts off the connection that has been idle for longest, or else the oldest slow upload. False if
 * there is neither. */
bool watchdog_make_room(struct watchdog *watchdog);

/* Starts in PHASE_IDLE; NULL without memory. To cut a socket off is to shut it down: its owner
 * still closes it, after watch_end(). */
struct watch *watch_begin(struct watchdog *watchdog, int fd);
void watch_end(struct watch *watch);

void watch_enter(struct watch *watch, enum phase phase);
bool watch_was_cut(struct watch *watch);

/* How many times it has entered PHASE_UPLOAD. Only for the thread that changes the phase. */
uint64_t watch_requests(const struct watch *watch);
