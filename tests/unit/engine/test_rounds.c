/* Whole jobs that are failed, stopped or starved at each point of each round in turn. Each must
 * give the files of an undisturbed run or the matching error, and leave nothing behind.
 *
 * mk/test_rounds.mk has the linker send calls to the wrapped_ functions. */
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "codec/animation/encoder.h"
#include "codec/helper/metadata.h"
#include "codec/parse.h"
#include "core/log.h"
#include "core/text.h"
#include "cpu/find/search.h"
#include "engine/engine.h"
#include "engine/schedule.h"
#include "find/models.h"
#include "tests/unit/codec/codec_check.h"
#include "tests/unit/engine/stand_in_gpu.h"

#define BUDGET (64 * MIB)
#define WORST_SCRATCH (24 * MIB)

enum mishap {
    NO_MISHAP,
    STOP,          /* At a call of work_continue(). */
    STARVE,        /* There, or at an allocation, a rival takes all of the budget that is left. */
    NO_MEMORY,     /* An allocation fails. */
    DECODER_FAILS, /* A read finds damage. */
    DEVICE_FAILS,  /* At one of its steps, like the next two. */
    DEVICE_DOUBTS, /* Only while it decodes. */
    DEVICE_IS_FULL,
    MISHAP_COUNT,
};

/* Besides success, which a job may reach another way. */
static const enum error_code errors_of[MISHAP_COUNT] = {
    [STOP] = ERROR_DRAINING,
    [STARVE] = ERROR_OVERLOADED,
    [NO_MEMORY] = ERROR_OVERLOADED,
    [DECODER_FAILS] = ERROR_CORRUPT_IMAGE,
};

static struct {
    enum mishap mishap;
    _Atomic long points_left; /* It strikes when this reaches 0. */
    _Atomic size_t rival_bytes;
    bool hungry_decoders; /* Each read fails until it is allowed its worst case. */
    _Atomic long blocks, reads;
    bool (*_Atomic proceed)(struct work *work);
} trial;

static bool strikes(enum mishap mishap)
{
    return trial.mishap == mishap && trial.points_left-- == 0;
}

static void maybe_starve(void)
{
    if (!strikes(STARVE))
        return;
    const size_t rest = memory_limit() - memory_reserved();
    trial.rival_bytes = memory_reserve(rest) ? rest : 0;
}

static bool proceed(struct work *work)
{
    maybe_starve();
    if (strikes(STOP))
        schedule_stop((struct schedule *)work, ERROR_DRAINING);
    return atomic_load(&trial.proceed)(work);
}

static enum gpu_outcome device_verdict(bool is_decoding)
{
    if (is_decoding && strikes(DEVICE_DOUBTS))
        return GPU_DOUBTFUL_FILE;
    if (strikes(DEVICE_IS_FULL))
        return GPU_TOO_LARGE;
    return strikes(DEVICE_FAILS) ? GPU_FAILED : GPU_DONE;
}

#define WRAP(name)                                            \
    __typeof__(name) wrapped_##name __asm__("__wrap_" #name); \
    __typeof__(name) real_##name __asm__("__real_" #name)
WRAP(memory_alloc);
WRAP(memory_alloc_sparse);
WRAP(memory_free);
WRAP(gpu_open);
WRAP(reader_open_for);
WRAP(reader_read);
WRAP(metadata_is_present);
WRAP(metadata_carry);
WRAP(network_load);
WRAP(network_free);
WRAP(cpu_search);

void *wrapped_memory_alloc(size_t bytes)
{
    maybe_starve();
    if (strikes(NO_MEMORY))
        return NULL;
    trial.blocks++;
    return real_memory_alloc(bytes);
}

void *wrapped_memory_alloc_sparse(size_t bytes)
{
    return wrapped_memory_alloc(bytes);
}

void wrapped_memory_free(void *start)
{
    trial.blocks -= start != NULL;
    real_memory_free(start);
}

struct gpu *wrapped_gpu_open(int number, size_t memory, struct error *error)
{
    (void)number, (void)memory, (void)error;
    return stand_in_gpu(device_verdict);
}

bool wrapped_reader_open_for(struct reader *reader, struct bytes file, struct warnings *warnings,
                             struct work *work, struct error *error)
{
    const bool opened = real_reader_open_for(reader, file, warnings, work, error);
    if (opened && trial.hungry_decoders)
        reader->info.worst_scratch_bytes = WORST_SCRATCH;
    return opened;
}

bool wrapped_reader_read(struct reader *reader, const struct image *frame, struct work *work,
                         struct error *error)
{
    trial.reads++;
    reader->out_of_scratch = reader->info.scratch_bytes < reader->info.worst_scratch_bytes;
    if (reader->out_of_scratch || strikes(DECODER_FAILS))
        return fail(error, ERROR_CORRUPT_IMAGE, "the decoder gave up");
    if (work_account(work)->granted < reader->info.scratch_bytes + shape_bytes(frame->shape))
        return fail(error, ERROR_INTERNAL, "the decoder's memory was not granted");
    return real_reader_read(reader, frame, work, error);
}

bool wrapped_metadata_is_present(void)
{
    return true;
}

/* Stands in for the helper. */
bool wrapped_metadata_carry(const struct reader *source, const struct metadata_order *orders,
                            int count, struct metadata_blocks *blocks, struct work *work,
                            struct error *error)
{
    if (work_account(work)->granted < metadata_carry_bytes(source))
        return fail(error, ERROR_INTERNAL, "the helper's memory was not granted");
    bool ok = work_continue(work) || fail_stopped(error);
    for (int i = 0; ok && i < count; i++)
        ok = !orders[i].groups || (bytes_copy(text_of("some EXIF"), &blocks[i].exif, error) &&
                                   bytes_copy(text_of("some XMP"), &blocks[i].xmp, error));
    return ok;
}

/* These three stand in for the networks, whose thousands of stopping points have their own tests.
 */
struct network *wrapped_network_load(enum find_target target, const char *folder,
                                     struct error *error)
{
    (void)folder, (void)error;
    static struct network networks[] = {{FIND_FACES, .floats_per_unit = 8},
                                        {FIND_PERSON, .floats_per_unit = 8}};
    return &networks[target];
}

void wrapped_network_free(struct network *network)
{
    (void)network;
}

/* What it finds depends on the pixels, so a search of the wrong picture would change the result. */
bool wrapped_cpu_search(const struct search *search, const struct image *picture,
                        struct findings *findings, enum simd_level simd, struct work *work,
                        struct error *error)
{
    (void)simd;
    if (work && work_account(work)->granted <
                    cpu_search_bytes(search) + findings_bytes(search) + shape_bytes(picture->shape))
        return fail(error, ERROR_INTERNAL, "the search's memory was not granted");
    const uint8_t *row = image_row(picture, picture->shape.height / 2);
    for (int y = 0; y < findings->matte.shape.height; y++)
        memset(image_row(&findings->matte, y), row[y / 64], MATTE_SIDE);
    for (int i = 0; findings->faces && i < row[0] % 3; i++) {
        const float left = (float)(8 * i + row[1] % 4);
        findings->faces[findings->face_count++] = (struct face){left, 4, left + 4, 8, 0.9F};
    }
    return work_continue(work) || fail_stopped(error);
}

struct request {
    const char *spec;
    struct buffer image, mask, logo, kernel;
    long reads[2]; /* By the host's decoders of stills, on the CPU and on the GPU. */
};

struct attempt {
    const struct request *request;
    struct job_result result;
    _Atomic bool ended;
};

static bool add_file(struct spec_keys *keys, const char *name, struct buffer file,
                     struct error *error)
{
    return !file.data ||
           spec_keys_add_file(keys, (struct named_file){text_of(name), bytes_of(file)}, error);
}

static void serve(struct ticket *ticket, void *context)
{
    struct attempt *run = context;
    const struct request *request = run->request;
    struct error *error = &run->result.error;
    struct work *work = ticket_begin(ticket, 0, error);
    trial.proceed = work->proceed;
    work->proceed = proceed;
    const struct job_input input = {
        .kind = SPEC_PROCESS,
        .keys = spec_keys_create(work),
        .image = bytes_of(request->image),
        .kernel_file = bytes_of(request->kernel),
        .max_pixels = 1000000,
    };
    if (spec_keys_add_json(input.keys, text_of(request->spec), error) &&
        add_file(input.keys, "m", request->mask, error) &&
        add_file(input.keys, "logo", request->logo, error))
        ticket_run(ticket, &input, &run->result);
    else
        spec_keys_destroy(input.keys);
    ticket_end(ticket, &run->result);
    run->ended = true;
}

static bool never_leaves(void *context)
{
    (void)context;
    return false;
}

static void start(struct engine *engine, struct attempt *run, const struct request *request)
{
    struct error error;
    *run = (struct attempt){.request = request};
    assert_true(engine_submit(engine, &(struct job_client){serve, never_leaves, run, 0}, &error));
}

/* The rival gives way once the job is waiting for it. A deadlock would end at the deadline. */
static void finish(const struct attempt *run)
{
    while (!run->ended) {
        if (memory_shortfall() > 0)
            memory_release(atomic_exchange(&trial.rival_bytes, 0));
        usleep(50);
    }
    memory_release(atomic_exchange(&trial.rival_bytes, 0));
}

static void free_files(const struct attempt *run)
{
    for (int i = 0; i < run->result.file_count; i++) {
        memory_free(run->result.files[i].bytes.data);
        memory_release(run->result.files[i].bytes.size);
    }
}

static void check_outcome(const struct attempt *run, const struct attempt *calm,
                          enum error_code allowed)
{
    const struct job_result *got = &run->result, *want = &calm->result;
    if (got->error.code != ERROR_NONE && got->error.code != allowed)
        fail_msg("mishap %d in %s: %s", trial.mishap, run->request->spec, got->error.detail);
    assert_true(got->error.code != ERROR_NONE || got->faces_found == want->faces_found);
    assert_int_equal(got->file_count, got->error.code == ERROR_NONE ? want->file_count : 0);
    for (int i = 0; i < got->file_count; i++)
        assert_true(bytes_equal(bytes_of(got->files[i].bytes), bytes_of(want->files[i].bytes)));
    free_files(run);
}

static struct buffer file_of(struct image image, const char *format)
{
    const struct buffer file =
        encode_or_fail(&image, (struct file_options){.codec = codec_named(format), .quality = 90});
    image_free(&image);
    return file;
}

static struct image picture(int least_side, int channels)
{
    return random_image((struct shape){least_side + random_between(0, 20),
                                       least_side + random_between(0, 20), channels, 8});
}

/* Flat grey can be decoded shrunk. Black and white squares of 4 pixels cannot. */
static struct buffer jpeg_to_shrink(bool chequered)
{
    const struct image image = picture(160, 1);
    for (int y = 0; y < image.shape.height; y++)
        for (int x = 0; x < image.shape.width; x++)
            set_sample(&image, x, y, chequered ? (x / 4 + y / 4) % 2 * 255 : 100);
    return file_of(image, "jpeg");
}

static struct buffer animation(void)
{
    static const struct colour_info colour;
    const struct shape shape = {160, 140, 3, 8}; /* Large enough to be decoded ahead. */
    struct writer writer;
    struct animation_encoder encoder = {.writer = &writer, .frames = 3};
    struct error error;
    assert_true(writer_open(&writer, &(struct file_options){.codec = codec_named("png")}, shape,
                            &colour, &error));
    for (size_t i = 0; i < encoder.frames; i++) {
        struct image frame = random_image(shape);
        assert_true(animation_encoder_add(&encoder, &frame, 40, NULL, &error));
        image_free(&frame);
    }
    animation_encoder_free(&encoder);
    return writer.file;
}

#define THUMBNAIL                                                                  \
    "{\"shrink_on_load\": true, \"steps\": [{\"op\": \"resize\", \"width\": 20}, " \
    "{\"op\": \"fill\", \"mask\": \"m\"}]}"

enum { REQUESTS = 12 };
static struct request requests[REQUESTS];

static int make_requests(void **state)
{
    (void)state;
    assert_true(log_start(LOG_FORMAT_TEXT, LOG_LEVEL_ERROR));
    memory_set_limit(BUDGET);
    requests[0] = (struct request){THUMBNAIL, jpeg_to_shrink(true), file_of(picture(8, 3), "png"),
                                   .reads = {3, 1}};
    requests[1] = (struct request){THUMBNAIL, jpeg_to_shrink(false), file_of(picture(8, 1), "png"),
                                   .reads = {2, 1}};
    requests[2] = (struct request){
        "{\"steps\": [{\"op\": \"convolve\", \"mask\": \"m\"}, {\"op\": \"overlay\", \"source\": "
        "\"logo\"}], \"outputs\": [{\"name\": \"a\"}, {\"name\": \"b\", \"format\": \"jpeg\"}, "
        "{\"name\": \"c\", \"steps\": [{\"op\": \"edges\"}]}]}",
        file_of(picture(30, 4), "png"),
        file_of(picture(8, 1), "png"),
        file_of(picture(8, 4), "png"),
        file_of(picture(3, 1), "png"),
        .reads = {4, 4}};
    requests[3] = (struct request){
        "{\"frames\": \"all\", \"steps\": [{\"op\": \"crop\", \"width\": 20, \"height\": 16}, "
        "{\"op\": \"blur\", \"sigma\": 2, \"mask\": \"m\"}], "
        "\"outputs\": [{\"name\": \"a\"}, {\"name\": \"b\", \"steps\": [{\"op\": \"edges\"}]}]}",
        animation(), file_of(picture(8, 1), "png"), .reads = {1, 1}};
    requests[4] = (struct request){"{\"format\": \"jpeg\", \"max_bytes\": 3000}",
                                   file_of(random_image((struct shape){80, 80, 3, 8}), "png"),
                                   .reads = {1, 1}};
    requests[5] =
        (struct request){"{\"frames\": \"all\", \"format\": \"webp\", \"max_bytes\": 1800, "
                         "\"steps\": [{\"op\": \"crop\", \"width\": 32, \"height\": 32}]}",
                         animation(), .reads = {0, 0}};
    requests[6] = (struct request){"{\"format\": \"same\", \"metadata\": [\"time\"]}",
                                   file_of(picture(8, 3), "bmp"), .reads = {1, 1}};
    requests[7] = (struct request){"{\"format\": \"same\", \"recompress\": \"changed\", "
                                   "\"steps\": [{\"op\": \"fill\", \"mask\": \"m\"}]}",
                                   file_of(picture(40, 3), "jpeg"), file_of(picture(8, 1), "png"),
                                   .reads = {2, 1}};
    /* It is planned again for each frame, while the next one is being decoded. */
    requests[8] = (struct request){
        "{\"frames\": \"all\", \"format\": \"gif\", \"steps\": [{\"op\": \"crop\", \"width\": 9, "
        "\"height\": 8}, {\"op\": \"fill\", \"regions\": [{\"box\": [1, 1, 4, 4], \"frames\": [1, "
        "1]}]}]}",
        animation(), .reads = {0, 0}};
    /* Each search comes after passes that have written over the frame. */
    requests[9] = (struct request){
        "{\"steps\": [{\"op\": \"edges\"}, {\"op\": \"rotate\", \"angle\": 180}, {\"op\": "
        "\"redact\", \"find\": \"faces\"}], "
        "\"outputs\": [{\"name\": \"a\", \"format\": \"json\"}, {\"name\": \"b\", \"steps\": "
        "[{\"op\": \"resize\", "
        "\"width\": 90, \"height\": 60, \"fit\": \"cover\", \"gravity\": \"faces\"}]}]}",
        file_of(picture(30, 3), "jpeg"), .reads = {1, 0}};
    requests[10] =
        (struct request){"{\"frames\": \"all\", \"steps\": [{\"op\": \"crop\", \"width\": 20, "
                         "\"height\": 16}, {\"op\": \"rotate\", \"angle\": 180}, "
                         "{\"op\": \"blur\", \"sigma\": 2, \"find\": \"faces\"}]}",
                         animation(), .reads = {0, 0}};
    requests[11] = (struct request){"{\"steps\": [{\"op\": \"fill\", \"find\": \"person\"}]}",
                                    file_of(picture(16, 1), "png"), .reads = {1, 1}};
    return 0;
}

static struct engine *start_engine(enum backend backend, unsigned threads)
{
    struct error error;
    const struct engine_options options = {
        .backend = backend, .threads = threads, .queue = 64, .deadline = 60};
    struct engine *engine = engine_create(&options, &error);
    assert_non_null(engine);
    return engine;
}

static void run_calmly(struct engine *engine, struct attempt *calm, const struct request *request)
{
    trial.mishap = NO_MISHAP;
    trial.hungry_decoders = false;
    trial.reads = 0;
    start(engine, calm, request);
    finish(calm);
    assert_string_equal(calm->result.error.detail, "");
    assert_int_equal(trial.reads, request->reads[calm->result.backend == BACKEND_GPU]);
}

/* Returns how many points there were for it to strike at. */
static long strike_everywhere(struct engine *engine, const struct attempt *calm, enum mishap mishap)
{
    const size_t reserved = memory_reserved();
    const long blocks = trial.blocks;
    trial.mishap = mishap;
    for (long point = 0;; point++) {
        struct attempt run;
        trial.points_left = point;
        start(engine, &run, calm->request);
        finish(&run);
        const bool struck = trial.points_left < 0;
        check_outcome(&run, calm, struck ? errors_of[mishap] : ERROR_NONE);
        assert_int_equal(memory_reserved(), reserved);
        assert_int_equal(trial.blocks, blocks);
        assert_int_equal(stand_in_gpu_loans(), 0);
        if (!struck)
            return point;
    }
}

static void a_job_survives_any_mishap_or_leaves_nothing_behind(void **state)
{
    const enum backend backend = *(const enum backend *)*state;
    struct engine *engine = start_engine(backend, 2);
    long points[MISHAP_COUNT] = {0};
    for (int i = 0; i < REQUESTS; i++) {
        struct attempt calm;
        run_calmly(engine, &calm, &requests[i]);
        for (int hungry = 0; hungry <= 1; hungry++) {
            trial.hungry_decoders = hungry;
            for (enum mishap mishap = STOP; mishap < MISHAP_COUNT; mishap++)
                points[mishap] += strike_everywhere(engine, &calm, mishap);
        }
        free_files(&calm);
        assert_int_equal(memory_reserved(), 0);
    }
    engine_destroy(engine);
    for (enum mishap mishap = STOP; mishap < MISHAP_COUNT; mishap++)
        assert_int_equal(points[mishap] > 0, mishap < DEVICE_FAILS || backend == BACKEND_GPU);
}

/* The budget has room for two worst cases, so most of these jobs wait with their masks in hand. */
static void a_crowd_that_needs_more_in_mid_job_all_finishes(void **state)
{
    enum { CROWD = 40 };
    static struct attempt calm[REQUESTS], runs[CROWD];
    struct engine *engine = start_engine(*(const enum backend *)*state, 3);
    for (int i = 0; i < REQUESTS; i++)
        run_calmly(engine, &calm[i], &requests[i]);
    trial.hungry_decoders = true;
    for (int i = 0; i < CROWD; i++)
        start(engine, &runs[i], &requests[random_between(0, REQUESTS - 1)]);
    engine_destroy(engine);
    /* The budget is never so full that a small charge is refused, so nobody may be. */
    for (int i = 0; i < CROWD; i++)
        check_outcome(&runs[i], &calm[runs[i].request - requests], ERROR_NONE);
    for (int i = 0; i < REQUESTS; i++)
        free_files(&calm[i]);
    assert_int_equal(memory_reserved(), 0);
}

int main(void)
{
    static enum backend cpu = BACKEND_CPU, gpu = BACKEND_GPU;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_job_survives_any_mishap_or_leaves_nothing_behind, &cpu),
        cmocka_unit_test_prestate(a_job_survives_any_mishap_or_leaves_nothing_behind, &gpu),
        cmocka_unit_test_prestate(a_crowd_that_needs_more_in_mid_job_all_finishes, &cpu),
        cmocka_unit_test_prestate(a_crowd_that_needs_more_in_mid_job_all_finishes, &gpu),
    };
    return cmocka_run_group_tests(tests, make_requests, NULL);
}
