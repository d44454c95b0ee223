/* libcurl, loaded only when a source needs it. Linked in, it and the twenty libraries that it
 * brings would double the time that every run of the command line takes to start. */
#pragma once

#include <curl/curl.h>

#include "core/error.h"

#define LIBCURL_FUNCTIONS(EACH) \
    EACH(global_init)           \
    EACH(easy_init)             \
    EACH(easy_setopt)           \
    EACH(easy_perform)          \
    EACH(easy_getinfo)          \
    EACH(easy_strerror)         \
    EACH(easy_cleanup)          \
    EACH(slist_append)          \
    EACH(slist_free_all)        \
    EACH(url)                   \
    EACH(url_set)               \
    EACH(url_cleanup)

/* libcurl.easy_init is curl_easy_init, and so on. Any thread, after libcurl_load(). */
extern struct libcurl {
#define DECLARE(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(DECLARE)
#undef DECLARE
} libcurl;

/* Call it before other threads use libcurl. It may be called again, and nothing undoes it. */
bool libcurl_load(struct error *error);
