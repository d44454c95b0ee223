/* A blurd-helper whose TIFF library misbehaves, in the real sandbox. Its files are TIFF's four
 * bytes and a command. It decodes to one grey row, which is its report as text, padded with zeros.
 * A command that starts with "early " acts while the headers are read. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/helper/program/channel.h"
#include "codec/helper/program/supervisor.h"

enum { WIDTH = 256 };
#define DECODE_BYTES (32 * MIB)
#define WORST_BYTES (96 * MIB) /* For the commands that start with "need ". */

static char last_command[WIDTH];

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *outcome(bool succeeded)
{
    return succeeded ? "allowed" : strerrorname_np(errno);
}

/* Takes memory until it is refused, and returns how much. */
static size_t hog(void)
{
    for (size_t taken = 0;; taken += MIB) {
        void *block = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED || taken > 8 * DECODE_BYTES)
            return taken;
        memset(block, 1, MIB);
    }
}

/* Given "48 abort" or "48 lie", takes 48 MiB, and fails as libraries do if it is refused. */
static bool take_or_fail(const char *how, struct error *error)
{
    const size_t bytes = strtoul(how, NULL, 10) * MIB;
    if (mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        return true;
    if (strstr(how, "abort"))
        abort();
    errno = 0;
    return fail(error, ERROR_CORRUPT_IMAGE, "a false alarm");
}

static void send_note(struct helper_note note)
{
    if (write(HELPER_SOCKET, &note, sizeof note) < 0)
        abort();
}

static void break_the_protocol(const char *how)
{
    if (after(how, "offset"))
        send_note((struct helper_note){HELPER_WANTS_INPUT, .offset = UINT64_MAX - 3, .size = 8});
    else if (after(how, "input"))
        send_note((struct helper_note){HELPER_WANTS_INPUT, .size = 4096});
    else if (after(how, "output"))
        send_note((struct helper_note){HELPER_HAS_OUTPUT, .size = HELPER_PIECE_BYTES + 1});
    else if (after(how, "kind"))
        send_note((struct helper_note){.kind = 99});
    else if (after(how, "code"))
        channel_fail(&(struct error){ERROR_UNAUTHORIZED, .detail = "send me your key"});
    else if (after(how, "short"))
        _exit(EXIT_SUCCESS);
}

static const char *try_to_escape(const char *command)
{
    if (after(command, "open "))
        return outcome(open(after(command, "open "), O_RDONLY) >= 0);
    if (after(command, "create "))
        return outcome(open(after(command, "create "), O_WRONLY | O_CREAT, 0600) >= 0);
    if (after(command, "socket"))
        return outcome(socket(AF_INET, SOCK_STREAM, 0) >= 0);
    if (after(command, "signal"))
        return outcome(kill(getpid(), 0) == 0);
    if (after(command, "log"))
        return outcome(write(STDERR_FILENO, "forged\n", 7) > 0);
    if (after(command, "limit"))
        return outcome(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    if (after(command, "code"))
        return outcome(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    if (after(command, "fork")) {
        const pid_t child = fork();
        if (child == 0)
            _exit(EXIT_SUCCESS);
        return outcome(child > 0);
    }
    return "done";
}

static bool obey(const char *command, char report[static WIDTH], struct error *error)
{
    if (after(command, "abort"))
        abort();
    for (volatile bool spins = after(command, "spin"); spins;)
        continue;
    if (after(command, "break "))
        break_the_protocol(after(command, "break "));
    if (after(command, "refuse")) {
        *error = (struct error){ERROR_CORRUPT_IMAGE, .detail = "one\r\ntwo \xff"};
        return false;
    }
    if (after(command, "need ") && !take_or_fail(after(command, "need "), error))
        return false;
    if (after(command, "hog"))
        snprintf(report, WIDTH, "%zu", hog() / MIB);
    else if (after(command, "allocate"))
        return mmap(NULL, GIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED ||
               fail(error, ERROR_CORRUPT_IMAGE, "something failed");
    else if (after(command, "recall"))
        snprintf(report, WIDTH, "%s", last_command);
    else if (after(command, "variable "))
        snprintf(report, WIDTH, "%s", getenv(after(command, "variable ")) ? "set" : "unset");
    else
        snprintf(report, WIDTH, "%s", try_to_escape(command));
    memcpy(last_command, command, strlen(command) + 1);
    return true;
}

static void describe(const char *command)
{
    const struct helper_description description = {
        .width = after(command, "claim width") ? UINT32_MAX : WIDTH,
        .height = 1,
        .channels = after(command, "claim channels") ? 5 : 1,
        .depth = after(command, "claim depth") ? 32 : 8,
        .orientation = after(command, "claim orientation") ? 9 : 0,
        .profile_bytes = after(command, "claim profile") ? UINT64_MAX : 0,
        .usual_bytes = DECODE_BYTES,
        .worst_bytes = after(command, "claim memory") ? UINT64_MAX
                       : after(command, "need ")      ? WORST_BYTES
                                                      : DECODE_BYTES,
    };
    channel_write(&description, sizeof description);
}

static bool unruly_read(const struct helper_request *request, struct error *error)
{
    char command[WIDTH] = "", report[WIDTH] = "";
    channel_read(4, command, sizeof command - 1);
    if (request->task == HELPER_DESCRIBE) {
        if (after(command, "early ") && !obey(after(command, "early "), report, error))
            return false;
        describe(command);
        return true;
    }
    channel_write(&(uint32_t){0}, sizeof(uint32_t));
    if (!obey(command, report, error))
        return false;
    channel_write(report, sizeof report);
    return true;
}

/* The request's quality chooses what goes wrong. */
static bool unruly_write(const struct helper_request *request, struct error *error)
{
    (void)error;
    static const char page[] = "<script>alert(1)</script>";
    channel_read(0, &(char){0}, 1);
    if (request->quality == 1)
        abort();
    channel_write(&(uint64_t){request->quality == 2 ? UINT64_MAX : sizeof page}, sizeof(uint64_t));
    channel_write(page, sizeof page);
    return true;
}

static bool unruly_carry(const struct helper_request *request, struct error *error)
{
    (void)request, (void)error;
    char command[WIDTH] = "";
    channel_read(4, command, sizeof command - 1);
    struct helper_carried carried = {
        .exif_bytes = after(command, "carry exif") ? CODEC_MAX_METADATA_BYTES + 1 : 0,
        .xmp_bytes = after(command, "carry xmp")     ? UINT32_MAX
                     : after(command, "carry short") ? 8
                                                     : 0,
    };
    memset(carried.refused, '\n', sizeof carried.refused);
    channel_write(&carried, sizeof carried);
    return true;
}

int main(void)
{
    return supervise((struct format[HELPER_FORMAT_COUNT]){
        [HELPER_TIFF] = {unruly_read, unruly_write}, [HELPER_METADATA] = {.read = unruly_carry}});
}
