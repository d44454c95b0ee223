#include "codec/helper/call.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/helper/process.h"
#include "core/clock.h"
#include "core/log.h"

enum { POLL_MS = 2, DYING_SECONDS = 2 };

static size_t input_size(struct call_input input)
{
    const struct image *image = input.image;
    return input.bytes.size +
           (image ? shape_row_bytes(image->shape) * (size_t)image->shape.height : 0);
}

/* Leaves out the rows' padding, which may hold what an earlier job left in that memory. */
static void copy_input(struct call_input input, size_t offset, size_t size, uint8_t *out)
{
    for (const size_t end = offset + size; offset < end;) {
        struct bytes piece = input.bytes;
        size_t skipped = offset;
        if (offset >= input.bytes.size) {
            const size_t row_bytes = shape_row_bytes(input.image->shape);
            const size_t at = offset - input.bytes.size;
            piece = (struct bytes){image_row(input.image, (int)(at / row_bytes)), row_bytes};
            skipped = at % row_bytes;
        }
        const size_t count = MIN(piece.size - skipped, end - offset);
        out = mempcpy(out, piece.data + skipped, count);
        offset += count;
    }
}

/* Creates and maps the shared memory, and returns its descriptor or -1. The seal keeps a worker
 * from shrinking it, which would make our next access a SIGBUS. */
static int create_window(struct helper_window **window)
{
    const int file = memfd_create("blurd-window", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return -1;
    if (ftruncate(file, sizeof **window) == 0 &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0) {
        void *start = mmap(NULL, sizeof **window, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (start != MAP_FAILED) {
            *window = start;
            return file;
        }
    }
    close(file);
    return -1;
}

/* Sends without blocking, so a worker that never reads cannot stall blurd. */
static void tell(const struct call *call, const void *message, size_t size)
{
    send(call->socket, message, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static bool fail_to_start(struct error *error)
{
    return fail(error, ERROR_OVERLOADED,
                "blurd-helper could not start a sandboxed process; try again shortly");
}

bool call_start(struct call *call, const char *title, struct helper_request request,
                struct call_input input, struct error *error)
{
    static _Atomic uint64_t calls;
    request.input_bytes = input_size(input);
    *call = (struct call){.title = title, .request = request, .input = input};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_to_start(error);
    call->number = ++calls;
    call->socket = ends[0];
    tell(call, &call->request, sizeof request);
    const int window = create_window(&call->window);
    const bool started = window < 0 ? fail_to_start(error)
                                    : process_start_worker(call->number, ends[1], window, error);
    if (window >= 0)
        close(window);
    close(ends[1]);
    return started;
}

/* A job may lend its core to a shorter job. Its worker runs on that core, so it is suspended
 * until the core comes back. */
static void rest(void *call, bool rests)
{
    process_signal_worker(((const struct call *)call)->number, rests ? SIGSTOP : SIGCONT);
}

static bool is_encoding(const struct call *call)
{
    return call->request.task == HELPER_ENCODE;
}

static bool fail_crashed(const struct call *call, struct error *error)
{
    fail(error, is_encoding(call) ? ERROR_INTERNAL : ERROR_CORRUPT_IMAGE,
         "the %s %s crashed on this image, or needed more than the %zu MiB that it was given",
         call->title, is_encoding(call) ? "encoder" : "decoder",
         div_up(call->request.memory_bytes, MIB));
    log_message(LOG_LEVEL_WARN, "%s", error->detail);
    return false;
}

/* Passes on a worker's error, but only with a code that is about the image: the worker is not
 * trusted. fail() replaces any unprintable bytes in the text. */
static bool fail_as_told(const struct call *call, struct helper_note note, struct error *error)
{
    char detail[sizeof error->detail] = "";
    memcpy(detail, call->window->output, MIN(note.size, sizeof detail - 1));
    const bool allowed = note.code == ERROR_UNSUPPORTED_FORMAT ||
                         note.code == ERROR_CORRUPT_IMAGE || note.code == ERROR_IMAGE_TOO_LARGE;
    if (!allowed || !detail[0])
        return fail_crashed(call, error);
    return fail(error, (enum error_code)note.code, "%s", detail);
}

static bool fail_killed(const struct call *call, struct error *error)
{
    fail(error, ERROR_OVERLOADED,
         "the process that was %s the %s file was killed from outside; try again shortly",
         is_encoding(call) ? "writing" : "reading", call->title);
    log_message(LOG_LEVEL_WARN, "%s", error->detail);
    return false;
}

/* Whether a note has come, or the socket has closed. */
static bool is_readable(const struct call *call)
{
    return poll(&(struct pollfd){.fd = call->socket, .events = POLLIN}, 1, POLL_MS) > 0;
}

/* Returns the message's whole size, which is 0 once the socket has closed. */
static size_t take_note(const struct call *call, struct helper_note *note)
{
    /* A worker that left a message unread causes one ECONNRESET, ahead of any notes. */
    ssize_t size = recv(call->socket, note, sizeof *note, MSG_DONTWAIT | MSG_TRUNC);
    if (size < 0 && errno == ECONNRESET)
        size = recv(call->socket, note, sizeof *note, MSG_DONTWAIT | MSG_TRUNC);
    return (size_t)MAX(size, 0);
}

static bool await_note(struct call *call, struct helper_note *note, struct work *work,
                       struct error *error)
{
    do {
        if (!work_continue_elsewhere(work, rest, call))
            return fail_stopped(error);
    } while (!is_readable(call));
    const size_t size = take_note(call, note);
    if (!call->heard && (size == 0 || note->kind == HELPER_CRASHED))
        return fail_to_start(error);
    if (size == 0)
        return fail_killed(call, error);
    call->heard = true;
    return (size == sizeof *note && note->size <= HELPER_PIECE_BYTES) || fail_crashed(call, error);
}

/* Gives the worker the input that it asks for, until it has output. */
static bool await_output(struct call *call, struct work *work, struct error *error)
{
    const size_t total = call->request.input_bytes;
    for (;;) {
        if (call->owes_answer)
            tell(call, "", 1);
        struct helper_note note = {0};
        if (!await_note(call, &note, work, error))
            return false;
        call->owes_answer = true;
        if (note.kind == HELPER_HAS_OUTPUT) {
            call->unread = (struct bytes){call->window->output, note.size};
            return true;
        }
        if (note.kind == HELPER_FAILED)
            return fail_as_told(call, note, error);
        if (note.kind != HELPER_WANTS_INPUT || note.offset > total ||
            note.size > total - note.offset)
            return fail_crashed(call, error);
        copy_input(call->input, note.offset, note.size, call->window->input);
    }
}

bool call_receive(struct call *call, void *out, size_t size, struct work *work, struct error *error)
{
    while (size > 0) {
        if (call->unread.size == 0 && !await_output(call, work, error))
            return false;
        const size_t count = MIN(size, call->unread.size);
        out = mempcpy(out, call->unread.data, count);
        call->unread = (struct bytes){call->unread.data + count, call->unread.size - count};
        size -= count;
    }
    return true;
}

void call_end(struct call *call)
{
    if (!call->number)
        return;
    process_signal_worker(call->number, SIGKILL);
    /* The socket closes when the supervisor has reaped the worker. This reads up to that end, since
     * gVisor does not wake a poll() that asks only for the hang-up. */
    const double give_up = clock_now() + DYING_SECONDS;
    for (bool open = true; open && clock_now() < give_up;)
        open = !is_readable(call) || take_note(call, &(struct helper_note){0}) > 0;
    close(call->socket);
    if (call->window)
        munmap(call->window, sizeof *call->window);
    *call = (struct call){0};
}
