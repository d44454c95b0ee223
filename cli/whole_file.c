#include "cli/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/command.h"
#include "filter/plan/plan.h"

/* Shared by the threads that have hidden files, and taken for good before the process ends. */
static pthread_rwlock_t writing = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static sigset_t ending_signals;

/* Ends by the signal itself, so that a shell's loop stops too. */
static void *await_signal(void *unused)
{
    int received;
    sigwait(&ending_signals, &received);
    pthread_sigmask(SIG_UNBLOCK, &ending_signals, NULL); /* A second one does not wait. */
    pthread_rwlock_wrlock(&writing);
    raise(received);
    _exit(128 + received); /* A container's first process is deaf to its own signals. */
    return unused;
}

bool whole_files_start(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&ending_signals);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* nohup */
            sigaddset(&ending_signals, signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &ending_signals, NULL);
    /* These become errors of write(). */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    pthread_t thread;
    return pthread_create(&thread, NULL, await_signal, NULL) == 0 && pthread_detach(thread) == 0;
}

bool fail_unwritable(const char *path, int number, struct error *error)
{
    return fail(error, ERROR_INTERNAL, "cannot write (%s): %s", strerrordesc_np(number),
                is_standard_stream(path) ? "standard output" : path);
}

bool folders_make(const char *path, struct error *error)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(basename(path) - path), path);
    if (access(folder, F_OK) == 0)
        return true;
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return fail_unwritable(folder, errno, error);
    }
    return true;
}

/* Closes the file, since some file systems report a full disk only then. Returns an errno, or 0. */
static int write_and_close(int fd, struct bytes content)
{
    int failure = 0;
    while (content.size > 0 && !failure) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(fd, content.data, content.size));
        if (count < 0)
            failure = errno;
        else
            content = (struct bytes){content.data + count, content.size - (size_t)count};
    }
    return close(fd) != 0 && !failure ? errno : failure;
}

bool stream_write(const char *path, struct bytes content, struct error *error)
{
    const int fd = is_standard_stream(path) ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
    const int failure = fd < 0 ? errno : write_and_close(fd, content);
    return !failure || fail_unwritable(path, failure, error);
}

/* Returns a descriptor, or -1 with errno set. */
static int create_beside(const char *path, mode_t mode, char hidden[static PATH_MAX])
{
    static _Atomic unsigned created;
    int fd;
    do {
        errno = ENAMETOOLONG;
        if (snprintf(hidden, PATH_MAX, "%.*s.blurd-%d-%u", (int)(basename(path) - path), path,
                     getpid(), created++) >= PATH_MAX)
            return -1;
        fd = open(hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (fd < 0 && errno == EEXIST);
    return fd;
}

static bool write_hidden(const struct whole_file *file, const char *mark,
                         char hidden[static PATH_MAX], struct error *error)
{
    struct stat old;
    const bool replaces = stat(file->path, &old) == 0;
    if (replaces && S_ISDIR(old.st_mode))
        return fail_unwritable(file->path, EISDIR, error);
    const int fd = create_beside(file->path, replaces ? 0600 : 0666, hidden);
    if (fd < 0)
        return fail_unwritable(file->path, errno, error);
    if (mark)
        fsetxattr(fd, mark, "", 0, 0);
    if (replaces)
        fchmod(fd, old.st_mode & 0777);
    const int failure = write_and_close(fd, file->content);
    if (failure)
        unlink(hidden);
    return !failure || fail_unwritable(file->path, failure, error);
}

bool whole_files_write(const struct whole_file *files, int count, const char *mark,
                       struct error *error)
{
    char hidden[PLAN_MAX_RESULTS][PATH_MAX];
    pthread_rwlock_rdlock(&writing);
    int written = 0;
    while (written < count && write_hidden(&files[written], mark, hidden[written], error))
        written++;
    bool ok = written == count;
    for (int i = 0; i < written; i++) {
        ok = ok && (rename(hidden[i], files[i].path) == 0 ||
                    fail_unwritable(files[i].path, errno, error));
        if (!ok)
            unlink(hidden[i]);
    }
    pthread_rwlock_unlock(&writing);
    return ok;
}
