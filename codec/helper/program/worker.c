#include "codec/helper/program/worker.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codec/helper/program/channel.h"
#include "codec/helper/program/sandbox.h"

/* Headers take about a millisecond. They get a limit on CPU time because the scheduler does not
 * yet know the job's size, and so cannot put shorter jobs first. */
static unsigned most_seconds(const struct helper_request *request)
{
    enum { HEADER_SECONDS = 2 };
    const bool headers = request->task == HELPER_DESCRIBE || request->task == HELPER_LIST_PAGES ||
                         request->task == HELPER_CARRY;
    return headers ? HEADER_SECONDS : 0;
}

static void list_formats(const struct format *formats)
{
    struct helper_abilities abilities = {0};
    for (unsigned i = 0; i < HELPER_FORMAT_COUNT; i++) {
        abilities.reads |= (unsigned)(formats[i].read != NULL) << i;
        abilities.writes |= (unsigned)(formats[i].write != NULL) << i;
    }
    channel_write(&abilities, sizeof abilities);
}

static bool do_task(const struct helper_request *request, const struct format *formats,
                    struct error *error)
{
    if (request->task == HELPER_LIST) {
        list_formats(formats);
        return true;
    }
    const struct format *format = &formats[request->format];
    format_task *task = request->task == HELPER_ENCODE ? format->write : format->read;
    if (!task)
        return fail(error, ERROR_UNSUPPORTED_FORMAT, "blurd-helper was built without this format");
    errno = 0;
    if (task(request, error))
        return true;
    /* Libraries report a failed allocation in many ways, but malloc() always sets errno. */
    if (errno == ENOMEM)
        fail(error, ERROR_IMAGE_TOO_LARGE,
             "the image needs more than the %zu MiB that its size and kind should take",
             div_up(request->memory_bytes, MIB));
    return false;
}

void worker_run(int socket, int window, const struct format *formats)
{
    struct helper_request request;
    struct helper_window *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, window, 0);
    if (shared == MAP_FAILED || dup2(socket, HELPER_SOCKET) < 0 ||
        read(HELPER_SOCKET, &request, sizeof request) != sizeof request ||
        !sandbox_enter(request.memory_bytes, most_seconds(&request)))
        return;
    channel_open(shared, request.input_bytes);
    struct error error = {0};
    if (do_task(&request, formats, &error))
        channel_flush();
    else
        channel_fail(&error);
}
