#include "cli/loaded_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"

#define START_BYTES (4 * KIB)
#define FIRST_BLOCK_FOR_PIPE (256 * KIB)

bool fail_unreadable(int number, struct error *error)
{
    return fail(error, ERROR_BAD_REQUEST, "cannot be read: %s", strerrordesc_np(number));
}

void loaded_file_free(struct loaded_file *file)
{
    memory_release(file->reserved);
    memory_free((void *)file->bytes.data);
    *file = (struct loaded_file){0};
}

static bool enlarge(struct loaded_file *file, size_t capacity, struct error *error)
{
    if (!memory_reserve(capacity - file->reserved))
        return fail_budget_full(error);
    file->reserved = capacity;
    void *old = (void *)file->bytes.data;
    const uint8_t *block = old ? memory_grow(old, capacity) : memory_alloc(capacity);
    if (block)
        file->bytes.data = block;
    return block || fail_out_of_memory(error);
}

/* Reads to the end, or to `most` bytes. */
static bool read_up_to(struct loaded_file *file, int fd, size_t expected, size_t most,
                       struct error *error)
{
    while (file->bytes.size < most) {
        /* One byte more than expected lets the read that finds the end fit the first block. */
        const size_t next_size = MAX(expected + 1, file->reserved + file->reserved / 4);
        if (file->bytes.size == file->reserved && !enlarge(file, MIN(next_size, most), error))
            return false;
        const ssize_t count = TEMP_FAILURE_RETRY(read(
            fd, (uint8_t *)file->bytes.data + file->bytes.size, file->reserved - file->bytes.size));
        if (count < 0)
            return fail_unreadable(errno, error);
        if (count == 0)
            break;
        file->bytes.size += (size_t)count;
    }
    return file->bytes.size > 0 || fail(error, ERROR_BAD_REQUEST, "the file is empty");
}

static bool check_size(size_t size, size_t limit, struct error *error)
{
    return size <= limit ||
           fail(error, ERROR_BODY_TOO_LARGE,
                "the file is over the limit of %zu bytes, which --memory and --max-body set",
                limit);
}

static bool load(struct loaded_file *file, const char *path, size_t most, size_t limit,
                 struct error *error)
{
    *file = (struct loaded_file){0};
    const int fd = is_standard_stream(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_unreadable(errno, error);
    const size_t size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    const bool loaded = check_size(size, limit, error) &&
                        read_up_to(file, fd, size ? size : FIRST_BLOCK_FOR_PIPE, most, error) &&
                        check_size(file->bytes.size, limit, error);
    if (!is_standard_stream(path))
        close(fd);
    if (!loaded)
        loaded_file_free(file);
    return loaded;
}

bool file_load(struct loaded_file *file, const char *path, size_t limit, struct error *error)
{
    limit = MIN(limit, memory_limit() - memory_limit() / 16); /* The rest is for the spec. */
    return load(file, path, limit + 1, limit, error);
}

bool file_load_start(struct loaded_file *file, const char *path, struct error *error)
{
    return load(file, path, START_BYTES, SIZE_MAX, error);
}
