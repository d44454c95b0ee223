#include "cli/session.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/report.h"

/* So that the cores have work while some files are being read and written. */
enum { WORKERS_FOR_EACH_CORE = 2 };

/* What the workers share. Each takes a file, reads it, waits for its job and writes its results. */
struct crew {
    struct session *session;
    pthread_mutex_t lock; /* Guards `walk`. */
    struct walk walk;
    /* Shared by the files in hand. One that needs the whole memory budget takes it alone. */
    pthread_rwlock_t budget;
    _Atomic size_t begun, failed;
    struct report report;
};

/* One file's job. */
struct errand {
    const struct recipe *recipe;
    struct loaded_file image;
    struct job_result result;
    sem_t ended;
};

static void serve(struct ticket *ticket, void *context)
{
    struct errand *errand = context;
    struct job_result *result = &errand->result;
    struct job_input input;
    struct work *work = ticket_begin(ticket, errand->image.reserved, &result->error);
    if (work &&
        recipe_make_input(errand->recipe, errand->image.bytes, work, &input, &result->error))
        ticket_run(ticket, &input, result);
    ticket_end(ticket, result);
    sem_post(&errand->ended);
}

static bool never_leaves(void *context)
{
    (void)context;
    return false;
}

static bool run_job(struct crew *crew, struct errand *errand, struct error *error)
{
    struct session *session = crew->session;
    sem_init(&errand->ended, 0, 0);
    const struct job_client client = {serve, never_leaves, .context = errand};
    if (engine_submit(session->engines.current, &client, &errand->result.error))
        TEMP_FAILURE_RETRY(sem_wait(&errand->ended));
    sem_destroy(&errand->ended);
    const size_t total = session->destination.file_count, begun = crew->begun;
    engines_learn(&session->engines, &errand->result, total - MIN(begun, total));
    *error = errand->result.error;
    return error->code == ERROR_NONE;
}

enum outcome { DONE, SKIPPED, FAILED };

static enum outcome filter_file(struct crew *crew, const struct input *input, struct error *error)
{
    const struct session *session = crew->session;
    const struct destination *destination = &session->destination;
    struct errand errand = {.recipe = &session->recipe};
    struct loaded_file *image = &errand.image;
    const size_t limit = session->recipe.settings->max_body;
    const bool is_stream = input->kind == INPUT_STREAM;
    if (!(is_stream ? file_load(image, input->path, limit, error)
                    : file_load_start(image, input->path, error)))
        return FAILED;
    const struct codec *source = codec_of_file(image->bytes);
    if (source && destination->command->skip_existing &&
        destination_has_results(destination, input, source)) {
        loaded_file_free(image);
        return SKIPPED;
    }
    /* What is no picture, such as a long video, is refused by its start alone. */
    if (source && !is_stream) {
        loaded_file_free(image);
        if (!file_load(image, input->path, limit, error))
            return FAILED;
    }

    const struct job_result *result = &errand.result;
    const bool ran = run_job(crew, &errand, error);
    loaded_file_free(image);
    const bool written = ran && destination_write(destination, input, source, result, error);
    for (int i = 0; i < result->file_count; i++) {
        memory_release(result->files[i].bytes.size);
        memory_free(result->files[i].bytes.data);
    }
    if (written)
        report_file(&crew->report, input->path, result);
    return written ? DONE : FAILED;
}

/* A file that finds the engine too full beside others is tried again alone. A stream cannot be read
 * twice, so it is alone from the start. */
static enum outcome filter_patiently(struct crew *crew, const struct input *input,
                                     struct error *error)
{
    if (input->kind == INPUT_FILE) {
        pthread_rwlock_rdlock(&crew->budget);
        const enum outcome outcome = filter_file(crew, input, error);
        pthread_rwlock_unlock(&crew->budget);
        if (outcome != FAILED || error->code != ERROR_OVERLOADED)
            return outcome;
    }
    pthread_rwlock_wrlock(&crew->budget);
    const enum outcome outcome = filter_file(crew, input, error);
    pthread_rwlock_unlock(&crew->budget);
    return outcome;
}

static enum outcome handle(struct crew *crew, const struct input *input, struct error *error)
{
    switch (input->kind) {
    case INPUT_UNREADABLE:
        fail_unreadable(input->failure, error);
        return FAILED;
    case INPUT_FOLDER_LINK:
        console_warn(input->path, "passed over, since it is a link to a folder");
        return SKIPPED;
    case INPUT_SPECIAL:
        console_warn(input->path, "passed over, since it is a pipe, a socket or a device");
        return SKIPPED;
    default:
        return filter_patiently(crew, input, error);
    }
}

static bool take_next(struct crew *crew, struct input *input)
{
    pthread_mutex_lock(&crew->lock);
    const bool taken = walk_next(&crew->walk, input);
    pthread_mutex_unlock(&crew->lock);
    crew->begun += taken;
    return taken;
}

static void *work_through(void *context)
{
    struct crew *crew = context;
    for (struct input input; take_next(crew, &input);) {
        struct error error;
        const enum outcome outcome = handle(crew, &input, &error);
        if (outcome == FAILED) {
            crew->failed++;
            console_fail(input.path, &error);
        }
        console_count_file(outcome == SKIPPED);
    }
    return NULL;
}

/* This thread is one of the workers, and makes do without any that the system refuses. */
static void run_workers(struct crew *crew, unsigned count)
{
    pthread_t *others = calloc(count, sizeof *others);
    unsigned started = 0;
    while (others && started + 1 < count &&
           pthread_create(&others[started], NULL, work_through, crew) == 0)
        started++;
    work_through(crew);
    for (unsigned i = 0; i < started; i++)
        pthread_join(others[i], NULL);
    free(others);
}

bool session_run(struct session *session, const struct settings *settings)
{
    const size_t files = session->destination.file_count;
    if (files == 0) {
        console_say("warning: there are no files to filter");
        return true;
    }
    const unsigned workers = (unsigned)MIN(files, WORKERS_FOR_EACH_CORE * settings->threads);
    struct error error;
    if (!engines_start(&session->engines, settings, session->recipe.backend, workers, &error)) {
        console_say("%s", error.detail);
        return false;
    }
    struct crew crew = {.session = session,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .walk = destination_walk(&session->destination),
                        .budget = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                        .report.lock = PTHREAD_MUTEX_INITIALIZER};
    console_begin_progress(files);
    run_workers(&crew, workers);
    console_end_progress();
    if (settings->log_level < LOG_LEVEL_ERROR)
        report_totals(&crew.report);
    if (crew.failed > 0 && crew.begun > 1)
        console_say("%zu of %zu files failed", crew.failed, crew.begun);
    return crew.failed == 0;
}
