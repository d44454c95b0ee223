#include "codec/helper/process.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "codec/helper/protocol.h"
#include "core/program.h"
#include "core/text.h"

static struct {
    pthread_mutex_t lock; /* Guards the rest. */
    pid_t pid;            /* 0 if it is not running. */
    int socket;
} supervisor = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The helper gets only these of blurd's variables, since others may hold keys. */
static bool locates_libraries(const char *variable)
{
    struct bytes text = text_of(variable);
    const struct bytes name = text_cut(&text, '=');
    return text_is(name, "LD_LIBRARY_PATH") || text_is(name, "LIBHEIF_PLUGIN_PATH");
}

/* Returns an error number, or 0. */
static int spawn(char *path, int socket)
{
    /* Symbols are bound once at start, or every worker would bind them again. A worker has to
     * fault in all its memory, which is several times quicker with huge pages. */
    char *variables[5] = {"LD_BIND_NOW=1", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"};
    for (size_t i = 0, count = 2; environ[i] && count + 1 < COUNT_OF(variables); i++)
        if (locates_libraries(environ[i]))
            variables[count++] = environ[i];
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int failure = posix_spawn_file_actions_adddup2(&files, socket, HELPER_SOCKET);
    if (!failure)
        failure = posix_spawn_file_actions_addclosefrom_np(&files, HELPER_SOCKET + 1);
    pid_t pid = 0;
    if (!failure)
        failure = posix_spawn(&pid, path, &files, NULL, (char *[]){path, NULL}, variables);
    posix_spawn_file_actions_destroy(&files);
    supervisor.pid = failure ? 0 : pid;
    return failure;
}

static bool start(struct error *error)
{
    /* Sending blocks only if hundreds of orders are unread. The supervisor is then stuck, so
     * after this long it is replaced. */
    static const struct timeval patience = {.tv_sec = 1};
    char path[PATH_MAX];
    int ends[2];
    int failure = 0;
    if (!path_beside_program(path, "blurd-helper") ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        failure = errno;
    } else {
        setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        supervisor.socket = ends[0];
        failure = spawn(path, ends[1]);
        close(ends[1]);
        if (failure)
            close(ends[0]);
    }
    return supervisor.pid ||
           fail(error, ERROR_OVERLOADED, "blurd-helper, beside blurd, cannot be started: %s",
                strerrordesc_np(failure));
}

/* Kills the supervisor. The kernel then kills its workers. */
static void stop(void)
{
    if (!supervisor.pid)
        return;
    close(supervisor.socket);
    kill(supervisor.pid, SIGKILL);
    waitpid(supervisor.pid, NULL, 0);
    supervisor.pid = 0;
}

/* `descriptors` is NULL, or two. A supervisor that is dead or stuck is stopped. */
static bool send_order(struct helper_order order, const int *descriptors)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order}, .msg_iovlen = 1};
    if (descriptors) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(2 * sizeof(int)),
                                   .cmsg_level = SOL_SOCKET,
                                   .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), descriptors, 2 * sizeof(int));
    }
    if (supervisor.pid &&
        TEMP_FAILURE_RETRY(sendmsg(supervisor.socket, &message, MSG_NOSIGNAL)) > 0)
        return true;
    stop();
    return false;
}

bool process_start_worker(uint64_t call, int socket, int window, struct error *error)
{
    const struct helper_order order = {.call = call};
    const int descriptors[] = {socket, window};
    pthread_mutex_lock(&supervisor.lock);
    const bool sent =
        send_order(order, descriptors) ||
        (start(error) && (send_order(order, descriptors) ||
                          fail(error, ERROR_OVERLOADED, "blurd-helper ended as it started")));
    pthread_mutex_unlock(&supervisor.lock);
    return sent;
}

void process_signal_worker(uint64_t call, int signal)
{
    pthread_mutex_lock(&supervisor.lock);
    send_order((struct helper_order){call, signal}, NULL);
    pthread_mutex_unlock(&supervisor.lock);
}

void process_stop(void)
{
    pthread_mutex_lock(&supervisor.lock);
    stop();
    pthread_mutex_unlock(&supervisor.lock);
}
