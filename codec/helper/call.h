/* One task in a worker of its own, whose output is read like a stream. For use inside
 * codec/helper/. One thread at a time for each call. */
#pragma once

#include "codec/helper/protocol.h"

/* What the worker may read, borrowed until the call ends: some bytes, then an image's rows. */
struct call_input {
    struct bytes bytes;
    const struct image *image; /* May be NULL. */
};

struct call {
    uint64_t number; /* 0 unless it has started. */
    const char *title;
    struct helper_request request;
    struct call_input input;
    int socket;
    struct helper_window *window;
    bool heard;          /* The worker has sent a note. */
    struct bytes unread; /* Output still in the window. */
    bool owes_answer;    /* The worker is waiting for a reply to its last note. */
};

/* A call's total memory, given its worker's limit. This adds the window, and the supervisor's
 * pages that the forked worker copies on write. */
static inline size_t call_bytes(size_t memory_bytes)
{
    return memory_bytes + sizeof(struct helper_window) + MIB;
}

/* Fills in the request's input_bytes. `title` names the format in messages. Call call_end() whether
 * or not this succeeds. */
bool call_start(struct call *call, const char *title, struct helper_request request,
                struct call_input input, struct error *error);

/* Waits for the next `size` bytes of output. They are untrusted: check them before any use. The
 * call fails if the worker refuses the file, crashes or breaks the protocol, and with
 * ERROR_OVERLOADED if something else kills it. */
bool call_receive(struct call *call, void *out, size_t size, struct work *work,
                  struct error *error);

/* Kills the worker, and waits until its memory is free. Accepts a zeroed or ended call. */
void call_end(struct call *call);
