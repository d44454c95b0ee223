#include "codec/helper/program/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "codec/helper/program/sandbox.h"

/* A worker stays in this list until it is reaped. Its pid cannot be reused before that, so a
 * signal never reaches the wrong process. */
struct worker {
    uint64_t call;
    pid_t pid;
    int socket; /* A copy of the worker's, to tell blurd how it ended. */
    struct worker *next;
};
static struct worker *workers;

/* Takes over `socket`. */
static void start_worker(uint64_t call, int socket, int window, const struct format *formats)
{
    const pid_t supervisor = getpid();
    struct worker *worker = malloc(sizeof *worker);
    const pid_t pid = worker ? fork() : -1;
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == supervisor)
            worker_run(socket, window, formats);
        _exit(EXIT_SUCCESS);
    }
    if (pid > 0) {
        *worker = (struct worker){call, pid, socket, workers};
        workers = worker;
    } else {
        free(worker);
        close(socket);
    }
}

/* Whether a worker exited or crashed. Any other signal came from outside, as SIGKILL does when
 * the machine is out of memory. */
static bool ended_by_itself(int status)
{
    static const int faults[] = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                 SIGABRT, SIGTRAP, SIGSYS, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (WIFSIGNALED(status) && WTERMSIG(status) == faults[i])
            return true;
    return WIFEXITED(status);
}

static void reap_workers(void)
{
    static const struct helper_note crashed = {.kind = HELPER_CRASHED};
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct worker **link = &workers;
        while (*link && (*link)->pid != pid)
            link = &(*link)->next;
        struct worker *ended = *link;
        if (!ended)
            continue;
        if (ended_by_itself(status))
            send(ended->socket, &crashed, sizeof crashed, MSG_DONTWAIT | MSG_NOSIGNAL);
        close(ended->socket);
        *link = ended->next;
        free(ended);
    }
}

/* False once blurd is gone. */
static bool follow_order(const struct format *formats)
{
    struct helper_order order;
    int descriptors[2];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptors)];
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(HELPER_SOCKET, &message, 0)) != sizeof order)
        return false;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_len == CMSG_LEN(sizeof descriptors)) {
        memcpy(descriptors, CMSG_DATA(header), sizeof descriptors);
        start_worker(order.call, descriptors[0], descriptors[1], formats);
        close(descriptors[1]);
    }
    for (const struct worker *worker = workers; worker && order.signal; worker = worker->next)
        if (worker->call == order.call)
            kill(worker->pid, (int)order.signal);
    return true;
}

/* Returns a descriptor that is readable when a worker has ended, or -1. Ctrl-C and systemd send
 * blurd's signals to the helper too, which must go on while blurd drains. */
static int take_over_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    const int ended = signalfd(-1, &signals, SFD_NONBLOCK);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXCPU, SIG_DFL);
    return sigprocmask(SIG_SETMASK, &signals, NULL) == 0 ? ended : -1;
}

int supervise(const struct format formats[static HELPER_FORMAT_COUNT])
{
    int type;
    if (getsockopt(HELPER_SOCKET, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0) {
        fputs("blurd-helper: only blurd starts this program\n", stderr);
        return EXIT_FAILURE;
    }
    const int ended = take_over_signals();
    if (ended < 0 || !sandbox_prepare()) {
        perror("blurd-helper: cannot prepare the sandbox");
        return EXIT_FAILURE;
    }
    for (;;) {
        struct pollfd events[] = {{.fd = HELPER_SOCKET, .events = POLLIN},
                                  {.fd = ended, .events = POLLIN}};
        poll(events, COUNT_OF(events), -1);
        struct signalfd_siginfo unused;
        if (events[1].revents && read(ended, &unused, sizeof unused) > 0)
            reap_workers();
        if (events[0].revents && !follow_order(formats))
            return EXIT_SUCCESS;
    }
}
