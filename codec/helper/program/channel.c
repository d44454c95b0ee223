#include "codec/helper/program/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Sequential reads fetch a whole window. After a seek, the bytes that follow are less likely to
 * be wanted, so as few as this are fetched. */
#define LEAST_FETCHED (16 * KIB)

static struct {
    struct helper_window *window;
    size_t input_bytes;
    size_t start, end; /* The part of the input that is in the window. */
    size_t written;    /* The bytes of output in the window. */
} channel;

void channel_open(struct helper_window *window, size_t input_bytes)
{
    channel.window = window;
    channel.input_bytes = input_bytes;
}

static void exchange(struct helper_note note)
{
    char answer;
    if (TEMP_FAILURE_RETRY(write(HELPER_SOCKET, &note, sizeof note)) != sizeof note ||
        TEMP_FAILURE_RETRY(read(HELPER_SOCKET, &answer, 1)) != 1)
        _exit(EXIT_FAILURE);
}

static void fetch(size_t offset, size_t wanted)
{
    const bool follows = offset > 0 && offset == channel.end;
    const size_t size =
        MIN(follows ? HELPER_PIECE_BYTES : CLAMP(wanted, LEAST_FETCHED, HELPER_PIECE_BYTES),
            channel.input_bytes - offset);
    exchange((struct helper_note){HELPER_WANTS_INPUT, .offset = offset, .size = size});
    channel.start = offset;
    channel.end = offset + size;
}

size_t channel_read(uint64_t offset, void *out, size_t size)
{
    if (offset >= channel.input_bytes)
        return 0;
    size = MIN(size, channel.input_bytes - offset);
    for (const size_t end = offset + size; offset < end;) {
        if (offset < channel.start || offset >= channel.end)
            fetch(offset, end - offset);
        const size_t count = MIN(end, channel.end) - offset;
        out = mempcpy(out, channel.window->input + (offset - channel.start), count);
        offset += count;
    }
    return size;
}

void channel_flush(void)
{
    if (channel.written)
        exchange((struct helper_note){HELPER_HAS_OUTPUT, .size = channel.written});
    channel.written = 0;
}

void channel_write(const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (channel.written == HELPER_PIECE_BYTES)
            channel_flush();
        const size_t count = MIN(size - done, HELPER_PIECE_BYTES - channel.written);
        memcpy(channel.window->output + channel.written, (const uint8_t *)bytes + done, count);
        channel.written += count;
        done += count;
    }
}

void channel_fail(const struct error *error)
{
    const size_t size = strlen(error->detail);
    memcpy(channel.window->output, error->detail, size);
    exchange((struct helper_note){HELPER_FAILED, .code = error->code, .size = size});
}
