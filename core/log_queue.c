#include "core/log_queue.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"

/* About 3,000 request lines. Only the pages that a backlog has reached are resident. */
#define BATCH_BYTES MIB
#define VITAL_BYTES (64 * KIB)

/* The writer pauses for this long after each batch. On a busy server lines then collect, and a
 * request pays for neither a write nor a wake-up. */
enum { PAUSE_MICROSECONDS = 2000 };

struct batch {
    size_t size;
    uint64_t dropped; /* Lines that came when it was full. */
    char text[BATCH_BYTES];
};

/* Callers fill one batch while the writer empties the other. */
static struct batch batches[2];

static struct {
    bool started;
    _Atomic uint64_t dropped;
    pthread_mutex_t lock; /* Guards all below, and the batch that is filling. Never held for I/O. */
    pthread_cond_t added, written;
    struct batch *filling;
    bool writing;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .added = PTHREAD_COND_INITIALIZER};

/* Only the writer's thread uses this. */
static struct {
    void (*describe_gap)(struct log_line *line, uint64_t dropped);
    uint64_t unreported;        /* Dropped lines that the log does not mention yet. */
    struct log_line unfinished; /* The end of a line whose start was written before a failure. */
} writer;

/* Returns how much was written, which is less than `size` only after an error such as ENOSPC. */
static size_t write_all(const char *text, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t count = write(STDERR_FILENO, text + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count < 0 && errno == EAGAIN) /* Another process has set O_NONBLOCK. */
            poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, -1);
        else if (count == 0 || errno != EINTR)
            break;
    }
    return done;
}

/* Writes up to PIPE_BUF bytes of whole lines, and returns the size of those that it has dealt with.
 * If an error splits a line, its end is kept and goes out before anything else. */
static size_t write_lines(const char *text, size_t size)
{
    struct log_line *unfinished = &writer.unfinished;
    const size_t finished = write_all(unfinished->text, unfinished->size);
    unfinished->size -= finished;
    memmove(unfinished->text, unfinished->text + finished, unfinished->size);
    if (unfinished->size > 0)
        return 0;

    const size_t done = write_all(text, size);
    if (done > 0 && text[done - 1] != '\n') {
        const char *newline = memchr(text + done, '\n', size - done);
        unfinished->size = (size_t)(newline + 1 - (text + done));
        memcpy(unfinished->text, text + done, unfinished->size);
    }
    return done + unfinished->size;
}

/* False if a loss remains unreported, because standard error still takes nothing. */
static bool report_gap(void)
{
    if (writer.unreported > 0) {
        struct log_line line;
        writer.describe_gap(&line, writer.unreported);
        if (write_lines(line.text, line.size) > 0)
            writer.unreported = 0;
    }
    return writer.unreported == 0;
}

static void write_batch(const struct batch *batch)
{
    const char *at = batch->text, *end = at + batch->size;
    while (at < end) {
        const char *last_newline = memrchr(at, '\n', MIN((size_t)(end - at), PIPE_BUF));
        if (report_gap())
            at += write_lines(at, (size_t)(last_newline + 1 - at));
        uint64_t lost = 0;
        for (; at <= last_newline; at++)
            lost += *at == '\n';
        writer.unreported += lost;
        queue.dropped += lost;
    }
    writer.unreported += batch->dropped;
    report_gap();
}

static void *writer_main(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&queue.lock);
        while (queue.filling->size == 0)
            pthread_cond_wait(&queue.added, &queue.lock);
        struct batch *full = queue.filling;
        queue.filling = &batches[full == &batches[0]];
        queue.writing = true;
        pthread_mutex_unlock(&queue.lock);

        write_batch(full);
        full->size = full->dropped = 0;

        pthread_mutex_lock(&queue.lock);
        queue.writing = false;
        pthread_cond_broadcast(&queue.written);
        pthread_mutex_unlock(&queue.lock);
        usleep(PAUSE_MICROSECONDS);
    }
    return unused;
}

bool log_queue_start(void (*describe_gap)(struct log_line *line, uint64_t dropped))
{
    writer.describe_gap = describe_gap;
    queue.filling = &batches[0];
    clock_cond_init(&queue.written);

    /* The thread blocks every signal, so that its writes can neither end the process (SIGPIPE,
     * SIGXFSZ) nor stop it (SIGTTOU). */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    queue.started = pthread_create(&thread, NULL, writer_main, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (queue.started) {
        pthread_setname_np(thread, "blurd-log");
        pthread_detach(thread);
    }
    return queue.started;
}

void log_queue_add(const struct log_line *line, bool vital)
{
    if (!queue.started) {
        write_all(line->text, line->size);
        return;
    }
    pthread_mutex_lock(&queue.lock);
    struct batch *batch = queue.filling;
    /* Asks for room for the longest line, so that a loss is one gap and not a scatter of them. */
    if (batch->size + sizeof line->text + (vital ? 0 : VITAL_BYTES) <= sizeof batch->text) {
        memcpy(batch->text + batch->size, line->text, line->size);
        batch->size += line->size;
    } else {
        batch->dropped++;
        queue.dropped++;
    }
    pthread_mutex_unlock(&queue.lock);
    pthread_cond_signal(&queue.added);
}

void log_queue_flush(double seconds)
{
    if (!queue.started)
        return;
    const double until = clock_now() + seconds;
    pthread_mutex_lock(&queue.lock);
    while ((queue.writing || queue.filling->size > 0) &&
           clock_wait_until(&queue.written, &queue.lock, until))
        continue;
    pthread_mutex_unlock(&queue.lock);
}

uint64_t log_queue_dropped(void)
{
    return queue.dropped;
}
