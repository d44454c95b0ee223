/* What is known of a connection and of its current request. handler.c creates and frees both.
 *
 * The connection's HTTP thread owns them, except while the connection is suspended for a job: then
 * the thread of its fetch and its job does, until it resumes the connection. */
#pragma once

#include "server/callers/caller.h"
#include "server/http/file_name.h"
#include "server/http/head.h"
#include "server/http/parcel.h"
#include "server/http/routes.h"
#include "server/http/watchdog.h"
#include "server/image/image_request.h"

enum { LONGEST_REQUEST_ID = 128, TRACE_ID_DIGITS = 32 };

struct connection {
    struct service *service;
    struct watchdog *watchdog;
    struct watch *watch;
    struct MHD_Connection *mhd;
    int fd;
    struct request *request; /* NULL between requests. */
    bool has_answered;       /* An earlier request has ended on it. */
    bool broken;             /* That one ended early, so what follows is no new request. */
};

enum request_state {
    REQUEST_NEW,       /* The headers have not all come. */
    REQUEST_RECEIVING, /* Keeping the body, for a job. */
    REQUEST_SKIPPING,  /* Discarding the body, since a reply can only be sent at its end. */
    REQUEST_TO_FETCH,  /* Likewise, but then its image is to be fetched. */
    REQUEST_SUBMITTED, /* It has a fetch or a job, or has just finished that. */
    REQUEST_ANSWERED,
};

/* From the first line to the last byte of the reply. */
struct request {
    struct connection *connection;
    double began_at;
    enum request_state state;

    char id[LONGEST_REQUEST_ID + 1];
    char trace_id[TRACE_ID_DIGITS + 1]; /* Empty without a valid traceparent. */
    char client[INET6_ADDRSTRLEN];
    char method[16]; /* As sent, and cut to fit. */
    struct target target;
    const struct route *route; /* NULL if the path has none. */
    const char *content_type;  /* libmicrohttpd owns it. */
    bool accepts_webp, accepts_zip;
    struct caller caller;
    struct quota_place place;   /* Taken from the headers until the reply is sent or dropped. */
    struct image_request image; /* Zero unless the route fetches. */
    struct upload body;         /* Or the file that was fetched. */
    struct stem upload_name;    /* Set by the job. */
    struct kernel_set *kernels; /* Borrowed for as long as the fetch and the job run. */
    struct preset_set *presets; /* Likewise. */
    size_t received, skipped;   /* Bytes of the body: all, and those discarded. */
    unsigned pauses;            /* How often the current piece of the body has waited for memory. */

    struct job_result result; /* Its error also holds a refusal that came before any job. */
    struct parcel *parcel;    /* The result's files. reply_send() may take it over. */
    unsigned status;          /* 0 until there is one. */
    size_t reply_size;
};
