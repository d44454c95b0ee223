#include "source/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_BYTES (4 * MIB) /* Read between two checks of whether to go on. */

struct folder {
    struct source source;
    char root[];
};

/* Opens one name at a time and follows no link, so nothing that is swapped in meanwhile can lead
 * elsewhere. openat2() does this in one call, but gVisor and older kernels lack it.
 * Returns a descriptor, or a negated errno. */
static int open_without_links(int root, const char *path)
{
    char names[PATH_MAX], *rest = names;
    snprintf(names, sizeof names, "%s", path);
    int at = root;
    while (rest && at >= 0) {
        const char *name = strsep(&rest, "/");
        /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
        const int kind = rest ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK | O_NOCTTY;
        const int next = openat(at, name, kind | O_NOFOLLOW | O_CLOEXEC), reason = errno;
        if (at != root)
            close(at);
        at = next >= 0 ? next : -reason;
    }
    return at;
}

/* The same, for a path with links in it. One that ends outside the folder counts as missing. */
static int open_through_links(const struct folder *folder, int root, const char *path)
{
    char whole[PATH_MAX], real_root[PATH_MAX], real[PATH_MAX];
    if (snprintf(whole, sizeof whole, "%s/%s", folder->root, path) >= PATH_MAX ||
        !realpath(folder->root, real_root) || !realpath(whole, real))
        return -ENOENT;
    const size_t size = strcmp(real_root, "/") == 0 ? 0 : strlen(real_root);
    if (strncmp(real, real_root, size) != 0 || real[size] != '/')
        return -ENOENT;
    return open_without_links(root, real + size + 1);
}

static bool fail_unreadable(const char *what, int reason, struct error *error)
{
    return fail(error, ERROR_SOURCE_UNAVAILABLE, "the source's %s cannot be read: %s", what,
                strerror(reason));
}

/* Copying tools keep a file's size and its time of modification, but not the other two. */
static struct file_version version_of(const struct stat *file)
{
    struct file_version version;
    snprintf(version.text, sizeof version.text, "%jd %jd.%ld %jd.%ld %ju", (intmax_t)file->st_size,
             (intmax_t)file->st_mtim.tv_sec, file->st_mtim.tv_nsec, (intmax_t)file->st_ctim.tv_sec,
             file->st_ctim.tv_nsec, (uintmax_t)file->st_ino);
    return version;
}

/* Sets the version. `*fd` is open only after success. */
static bool open_file(const struct folder *folder, struct source_read *read, int *fd,
                      struct stat *file, struct error *error)
{
    const int root = open(folder->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return fail_unreadable("folder", errno, error);
    *fd = open_without_links(root, read->path->text);
    if (*fd == -ELOOP || *fd == -ENOTDIR)
        *fd = open_through_links(folder, root, read->path->text);
    close(root);

    if (*fd == -ENOENT || *fd == -ELOOP || *fd == -ENOTDIR || *fd == -ENAMETOOLONG || *fd == -ENXIO)
        return fail_no_such_file(error);
    if (*fd < 0)
        return fail_unreadable("file", -*fd, error);
    if (fstat(*fd, file) != 0 || !S_ISREG(file->st_mode)) {
        close(*fd);
        return fail_no_such_file(error);
    }
    read->version = version_of(file);
    return true;
}

static bool look(struct source *source, struct source_read *read, struct error *error)
{
    int fd = -1;
    struct stat file = {0};
    if (!open_file((const struct folder *)source, read, &fd, &file, error))
        return false;
    close(fd);
    return true;
}

/* The time of change is not compared: it also moves when another file is renamed over this one. */
static bool is_unchanged(int fd, const struct stat *before)
{
    struct stat now;
    return fstat(fd, &now) == 0 && now.st_size == before->st_size &&
           now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

static bool read_bytes(int fd, const struct stat *file, struct source_read *read,
                       struct error *error)
{
    const size_t size = (size_t)file->st_size;
    if (size == 0)
        return true;
    uint8_t *bytes = read->expect(read, size, error) ? read->extend(read, size, error) : NULL;
    if (!bytes)
        return false;
    size_t done = 0;
    for (ssize_t got = 1; done < size && got > 0; done += (size_t)got) {
        if (!work_continue(read->work))
            return fail_stopped(error);
        got = pread(fd, bytes + done, MIN(size - done, PIECE_BYTES), (off_t)done);
        if (got < 0)
            return fail_unreadable("file", errno, error);
    }
    return (done == size && is_unchanged(fd, file)) ||
           fail(error, ERROR_SOURCE_UNAVAILABLE, "the file changed while it was read; try again");
}

static bool read_file(struct source *source, struct source_read *read, struct error *error)
{
    int fd = -1;
    struct stat file = {0};
    if (!open_file((const struct folder *)source, read, &fd, &file, error))
        return false;
    const bool ok = read_bytes(fd, &file, read, error);
    close(fd);
    return ok;
}

static void close_folder(struct source *source)
{
    free(source);
}

struct source *folder_open(const char *root, struct error *error)
{
    const int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        fail(error, ERROR_BAD_SPEC, "its folder cannot be opened: %s", strerror(errno));
        return NULL;
    }
    close(fd);
    const size_t size = strlen(root) + 1;
    struct folder *folder = malloc(sizeof *folder + size);
    if (!folder) {
        fail_out_of_memory(error);
        return NULL;
    }
    folder->source = (struct source){.look = look, .read = read_file, .close = close_folder};
    memcpy(folder->root, root, size);
    return &folder->source;
}
