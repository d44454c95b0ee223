/* Reads a file through the helper: one call for its headers, and another for its pixels. So a job
 * that waits its turn holds no process. */
#include "codec/helper/remote.h"
#include "codec/parse.h"

/* What reading the headers may allocate: tables of boxes or strips, and copies of the
 * profile. */
#define HEADER_BYTES (4 * CODEC_MAX_PROFILE_BYTES)

/* Far more than any real file needs. A file that asks for more has a huge picture or tile behind
 * a small crop, which would get past the limit on pixels. */
static size_t most_decode_bytes(const struct reader *reader)
{
    return 512 * MIB + 4 * reader->file.size + 256 * shape_pixels(reader->info.shape);
}

static void add_warnings(const struct reader *reader, uint32_t remarks)
{
    if (remarks & HELPER_BROKEN_PROFILE)
        colour_warn_unusable(reader->warnings);
}

bool remote_accept_description(struct reader *reader, const struct helper_description *description,
                               struct error *error)
{
    struct source_info *info = &reader->info;
    const char *title = reader->codec->title;
    if (description->channels < 1 || description->channels > 4 ||
        (description->depth != 8 && description->depth != 16) || description->orientation > 8 ||
        description->profile_bytes > CODEC_MAX_PROFILE_BYTES + 1)
        return fail_damaged(error, title, "its decoder's account of it makes no sense");
    if (!set_sides(&info->shape, title, description->width, description->height, error))
        return false;
    if (description->worst_bytes > most_decode_bytes(reader))
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the %s file needs memory out of all proportion to its %dx%d pixels", title,
                    info->shape.width, info->shape.height);
    info->shape.channels = (int)description->channels;
    info->shape.depth = (int)description->depth;
    info->orientation = MAX((int)description->orientation, 1);
    info->animated = description->frames > 1 && !reader->codec->open_pages;
    info->more_pictures = (description->remarks & HELPER_MORE_PICTURES) ||
                          (info->animated && !reader->codec->open_animation);
    info->lossless = description->remarks & HELPER_LOSSLESS;
    info->is_jpeg_page = description->remarks & HELPER_JPEG_PAGE;
    info->scratch_bytes = call_bytes(MIN(description->usual_bytes, description->worst_bytes));
    info->worst_scratch_bytes = call_bytes(description->worst_bytes);
    info->colour.density = density_of(description->density.x, description->density.y, 1);
    add_warnings(reader, description->remarks);
    return true;
}

static bool receive_colour(struct reader *reader, struct call *call,
                           const struct helper_description *description, struct error *error)
{
    struct colour_info *colour = &reader->info.colour;
    const size_t size = description->profile_bytes;
    uint8_t *profile = memory_alloc(size);
    const bool kept = (profile || fail_out_of_memory(error)) &&
                      call_receive(call, profile, size, reader->opening_work, error) &&
                      colour_keep_profile(colour, (struct bytes){profile, size}, error);
    memory_free(profile);
    colour_keep_cicp(colour, (int)MIN(description->primaries, UINT16_MAX),
                     (int)MIN(description->transfer, UINT16_MAX));
    return kept;
}

static bool receive_description(struct reader *reader, struct call *call, struct error *error)
{
    struct helper_description *description = &((struct remote_reader *)reader->state)->description;
    if (!call_receive(call, description, sizeof *description, reader->opening_work, error) ||
        !remote_accept_description(reader, description, error))
        return false;
    reader->info.paged = (description->remarks & HELPER_PAGED) && reader->codec->open_pages;
    return receive_colour(reader, call, description, error);
}

bool remote_read_headers(struct reader *reader, struct helper_request request,
                         remote_receiver *receive, struct error *error)
{
    const struct remote_format *format = reader->codec->remote;
    request.format = format->id;
    request.memory_bytes = HEADER_BYTES + format->file_copies * reader->file.size;
    request.threads = 1;
    /* Files are opened before the job's first round, so it has no other grant. */
    struct work *work = reader->opening_work;
    struct call call = {0};
    const bool read = work_take_memory(work, call_bytes(request.memory_bytes), error) &&
                      call_start(&call, reader->codec->title, request,
                                 (struct call_input){.bytes = reader->file}, error) &&
                      receive(reader, &call, error);
    call_end(&call);
    account_lower_grant(work_account(work), 0);
    return read;
}

bool remote_open(struct reader *reader, struct error *error)
{
    return remote_read_headers(reader, (struct helper_request){.task = HELPER_DESCRIBE},
                               receive_description, error);
}

static bool start_decoding(const struct reader *reader, struct call *call, size_t frames,
                           const struct work *work, struct error *error)
{
    const struct helper_request request = {
        .task = HELPER_DECODE,
        .format = reader->codec->remote->id,
        .memory_bytes = reader->info.scratch_bytes - call_bytes(0),
        .threads = remote_threads(work),
        .shape = reader->info.shape,
        .frames = frames,
        .place = ((const struct remote_reader *)reader->state)->place,
    };
    return call_start(call, reader->codec->title, request,
                      (struct call_input){.bytes = reader->file}, error);
}

/* Succeeds only if the worker sent every byte, so nothing that was in `frame` can show through. */
static bool receive_frame(struct call *call, const struct image *frame, int *delay_ms,
                          struct work *work, struct error *error)
{
    uint32_t delay = 0;
    bool received = call_receive(call, &delay, sizeof delay, work, error);
    *delay_ms = (int)MIN(delay, INT32_MAX);
    for (int y = 0; received && y < frame->shape.height; y++)
        received =
            call_receive(call, image_row(frame, y), shape_row_bytes(frame->shape), work, error);
    return received;
}

bool remote_read(struct reader *reader, const struct image *frame, struct work *work,
                 struct error *error)
{
    struct call call;
    const bool read = start_decoding(reader, &call, 1, work, error) &&
                      receive_frame(&call, frame, &(int){0}, work, error);
    call_end(&call);
    /* A library that is refused memory may abort, or call the file damaged or unsupported. */
    reader->out_of_scratch = !read && error->code != ERROR_STOPPED &&
                             error->code != ERROR_OVERLOADED &&
                             reader->info.scratch_bytes < reader->info.worst_scratch_bytes;
    return read;
}

bool remote_open_animation(struct reader *reader, struct error *error)
{
    (void)error;
    const struct remote_reader *state = reader->state;
    reader->info.frames = state->description.frames;
    reader->info.plays = MIN(state->description.plays, INT32_MAX);
    reader->info.scratch_bytes = reader->info.worst_scratch_bytes; /* There is no second try. */
    return true;
}

bool remote_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                      struct work *work, struct error *error)
{
    struct call *call = &((struct remote_reader *)reader->state)->animation;
    const size_t frames = reader->info.first_frame + reader->info.frames;
    return (call->number || start_decoding(reader, call, frames, work, error)) &&
           receive_frame(call, frame, delay_ms, work, error);
}

void remote_close(struct reader *reader)
{
    struct remote_reader *state = reader->state;
    call_end(&state->animation);
    remote_close_pages(state);
}
