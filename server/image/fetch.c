#include "server/image/fetch.h"

#include "core/clock.h"
#include "engine/roster.h"
#include "server/http/tcp.h"
#include "server/image/keys.h"

#define POLL_SECONDS 0.1 /* Between two checks of whether the client has left. */

struct fetch {
    struct work work;
    struct source_read read;
    struct request *request;
    struct tag_basis basis; /* All but the file. */
    double next_poll;
    bool client_left;
};

static bool is_stopping(const struct request *request)
{
    return request->connection->service->state == SERVICE_STOPPING;
}

static bool proceed(struct work *work)
{
    struct fetch *fetch = CONTAINER_OF(work, struct fetch, work);
    const double now = clock_now();
    if (now >= fetch->next_poll) {
        fetch->next_poll = now + POLL_SECONDS;
        fetch->client_left |= tcp_is_closed(fetch->request->connection->fd);
    }
    return !fetch->client_left && now < fetch->read.deadline && !is_stopping(fetch->request);
}

static void explain_stop(const struct fetch *fetch, struct error *error)
{
    if (is_stopping(fetch->request))
        fail_draining(error);
    else if (!fetch->client_left)
        fail_source_too_slow(error);
}

static bool check_size(const struct upload *body, size_t size, struct error *error)
{
    return size <= body->limit || fail(error, ERROR_BODY_TOO_LARGE,
                                       "the file is over the limit of %zu bytes", body->limit);
}

static bool expect(struct source_read *read, size_t size, struct error *error)
{
    struct upload *body = &CONTAINER_OF(read, struct fetch, read)->request->body;
    body->announced = size;
    return check_size(body, size, error);
}

/* An origin that sends much and then stalls must not keep the budget from everyone else. */
static bool check_share(const struct request *request, size_t more, struct error *error)
{
    const struct named_source *source = request->image.source;
    return !source->source->is_remote ||
           source->held_bytes + more <= MAX(request->body.limit, memory_limit() / 4) ||
           fail(error, ERROR_OVERLOADED,
                "this source's unfinished fetches hold all the memory that they may; try again "
                "shortly");
}

static uint8_t *extend(struct source_read *read, size_t size, struct error *error)
{
    struct request *request = CONTAINER_OF(read, struct fetch, read)->request;
    struct upload *body = &request->body;
    if (!check_size(body, body->bytes.size + size, error) || !check_share(request, size, error))
        return NULL;
    /* A compressed file outgrows its stated size, and its block must not then grow piece by piece.
     */
    if (body->bytes.size + size > body->announced)
        body->announced = 0;
    uint8_t *place = upload_extend(body, size, error);
    request->result.lacked_memory = !place;
    request->image.source->held_bytes += place ? size : 0;
    return place;
}

static bool begin_basis(struct fetch *fetch, struct error *error)
{
    const struct request *request = fetch->request;
    const struct image_url *url = &request->image.url;
    const struct preset *preset;
    if (!image_keys_find_preset(url->query, request->presets, &fetch->work, &preset, error))
        return false;
    tag_basis_add(&fetch->basis, text_of(BLURD_VERSION));
    tag_basis_add(&fetch->basis, url->signed_text);
    tag_basis_add(&fetch->basis, (struct bytes){request->kernels->digest, DIGEST_BYTES});
    if (preset)
        tag_basis_add(&fetch->basis, (struct bytes){preset->digest, DIGEST_BYTES});
    return true;
}

static struct tag varying_tag(const struct request *request)
{
    return tag_varying(&request->image.basis, request->accepts_webp, request->accepts_zip);
}

static void match_tags(void *context, struct bytes list)
{
    struct request *request = context;
    const struct tag tags[] = {tag_fixed(&request->image.basis), varying_tag(request)};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        if (tag_is_listed(&tags[i], list)) {
            request->image.tag = tags[i];
            request->image.is_unchanged = true;
        }
    }
}

/* `file` is the file's version or, if it has none, its bytes. */
static bool is_unchanged(const struct fetch *fetch, struct bytes file)
{
    struct request *request = fetch->request;
    request->image.basis = fetch->basis;
    tag_basis_add(&request->image.basis, file);
    head_for_each(request->connection->mhd, "If-None-Match", match_tags, request);
    return request->image.is_unchanged;
}

/* As fetch_run(). The tag comes from the reading itself, since the file may change after a look. */
static bool read_if_changed(struct fetch *fetch, struct error *error)
{
    struct request *request = fetch->request;
    struct source *source = request->image.source->source;
    const char *version = fetch->read.version.text;
    if (head_value(request->connection->mhd, "If-None-Match") &&
        (!source->look(source, &fetch->read, error) ||
         (*version && is_unchanged(fetch, text_of(version)))))
        return false;
    if (!source->read(source, &fetch->read, error))
        return false;
    const struct bytes file = {request->body.bytes.data, request->body.bytes.size};
    if (file.size == 0)
        return fail(error, ERROR_CORRUPT_IMAGE, "the file is empty");
    return !is_unchanged(fetch, *version ? text_of(version) : file);
}

static bool read_in_turn(struct fetch *fetch, struct error *error)
{
    struct named_source *source = fetch->request->image.source;
    if (!source_take_turn(source, &fetch->work, fetch->read.deadline))
        return fail_stopped(error);
    fetch->request->image.has_turn = true;
    const bool read = read_if_changed(fetch, error);
    source_end_fetch(source);
    return read;
}

static enum fetch_outcome outcome_of(const struct request *request)
{
    switch (request->result.error.code) {
    case ERROR_NONE:
        return request->image.is_unchanged ? FETCH_UNCHANGED : FETCH_READ;
    case ERROR_NOT_FOUND:
        return FETCH_MISSING;
    case ERROR_SOURCE_UNAVAILABLE:
        return FETCH_FAILED;
    default:
        return FETCH_REFUSED;
    }
}

bool fetch_run(struct request *request)
{
    struct image_request *image = &request->image;
    struct error *error = &request->result.error;
    struct account account = {0};
    struct source_path path;
    struct fetch fetch = {
        .work = {.threads = 1, .proceed = proceed, .account = &account},
        .read = {.path = &path,
                 .work = &fetch.work,
                 .deadline = image->fetch_began + request->connection->service->settings->deadline,
                 .expect = expect,
                 .extend = extend},
        .request = request,
        .next_poll = image->fetch_began + POLL_SECONDS,
    };
    const bool read = source_path_read(&path, image->url.path, error) &&
                      begin_basis(&fetch, error) && read_in_turn(&fetch, error);
    if (error->code == ERROR_STOPPED)
        explain_stop(&fetch, error);

    image->fetch_seconds = clock_now() - image->fetch_began;
    request->received = request->body.bytes.size;
    image->source->held_bytes -= request->received;
    image->source->bytes_read += request->received;
    image->source->outcomes[outcome_of(request)]++;
    image->source->fetches--;
    return read;
}

bool fetch_start(struct request *request, void (*run)(void *request), struct error *error)
{
    const struct service *service = request->connection->service;
    struct named_source *source = request->image.source;
    request->image.fetch_began = clock_now();
    if (++source->fetches <= MOST_FETCHES + WAITING_PER_QUEUE * service->settings->queue &&
        threads_run(&service->sources->threads, run, request))
        return true;
    source->fetches--;
    source->outcomes[FETCH_REFUSED]++;
    return fail(error, ERROR_OVERLOADED,
                "too many requests are waiting for this source; try again shortly");
}

void fetch_end_turn(struct request *request)
{
    if (request->image.has_turn)
        source_end_turn(request->image.source);
}

void fetch_finish(struct request *request)
{
    struct image_request *image = &request->image;
    if (request->result.error.code != ERROR_NONE) {
        image_keys_rename_field(image->listed_steps, &request->result.error);
        return;
    }
    image->tag =
        job_result_varies(&request->result) ? varying_tag(request) : tag_fixed(&image->basis);
    const char *known = head_value(request->connection->mhd, "If-None-Match");
    image->is_unchanged = known && text_is(text_of(known), "*");
}
