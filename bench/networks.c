/* Runs a network by itself, on the CPU.
 *
 *   networks run MODELS faces|person WIDTH HEIGHT THREADS SECONDS <input >output
 *       Both tensors are raw floats, as find/network.h lays them out. It goes on for SECONDS, and
 *       prints each run's time on standard error.
 *   networks find MODELS PICTURE MIN_FACE CONFIDENCE
 *       Prints each face's left, top, right, bottom and score. */
#include "bench/support.h"
#include "core/clock.h"
#include "core/memory.h"
#include "cpu/find/search.h"
#include "engine/parallel.h"
#include "find/models.h"

static struct network *load(const char *folder, const char *name)
{
    struct error error;
    const bool faces = strcmp(name, find_target_name(FIND_FACES)) == 0;
    struct network *network = network_load(faces ? FIND_FACES : FIND_PERSON, folder, &error);
    if (!network)
        errx(1, "%s", error.detail);
    return network;
}

static bool never(void *context)
{
    (void)context;
    return false;
}

/* The only job of an idle server with so many cores. */
static struct work *lone_job(unsigned cores)
{
    static struct scheduler scheduler;
    static struct schedule schedule;
    cores_init(&scheduler.cores, cores);
    threads_init(&scheduler.threads);
    schedule = (struct schedule){
        .scheduler = &scheduler, .has_left = never, .arrival = clock_now(), .deadline = INFINITY};
    CHECK(!schedule_begin(&schedule));
    schedule.work.threads = cores;
    schedule.work.parallel = parallel_run;
    return &schedule.work;
}

static size_t bytes_of(struct tensor_view view)
{
    return (size_t)view.width * view.height * view.channels * sizeof(float);
}

static void run(const struct network *network, struct input_place place, struct work *work,
                double seconds)
{
    const size_t pixels = (size_t)place.width * place.height;
    const struct workspace workspace =
        workspace_at(memory_alloc(workspace_bytes(network, pixels)), network, pixels);
    const struct tensor_view input = view_of(network->input, workspace, place);
    const struct tensor_view output = view_of(network->output, workspace, place);
    void *given = memory_alloc(bytes_of(input));
    CHECK(!workspace.memory || !given || fread(given, bytes_of(input), 1, stdin) != 1);
    const double end = clock_now() + seconds;
    do {
        memcpy(input.values, given, bytes_of(input));
        const double start = clock_now();
        CHECK(!cpu_run_network(network, workspace, place, simd_best(), work));
        fprintf(stderr, "%.6f\n", clock_now() - start);
    } while (clock_now() < end);
    CHECK(fwrite(output.values, bytes_of(output), 1, stdout) != 1);
    memory_free(given);
    memory_free(workspace.memory);
}

static void find(const struct network *network, const char *path, struct face_options options)
{
    struct image picture = decode_on_host(map_file(path));
    const struct search search = search_for_faces(network, picture.shape, options);
    struct findings findings;
    struct error error;
    if (!findings_start(&findings, &search, &error) ||
        !cpu_search(&search, &picture, &findings, simd_best(), NULL, &error) ||
        !findings_finish(&findings, NULL, &error))
        errx(1, "%s", error.detail);
    for (const struct face *f = findings.faces; f < findings.faces + findings.face_count; f++)
        printf("%.1f %.1f %.1f %.1f %.3f\n", f->left, f->top, f->right, f->bottom, f->score);
    findings_free(&findings);
    image_free(&picture);
}

int main(int count, char **words)
{
    double numbers[8] = {0};
    for (int i = 4; i < MIN(count, 8); i++)
        numbers[i] = strtod(words[i], NULL);
    const bool runs = count == 8 && strcmp(words[1], "run") == 0;
    if (!runs && (count != 6 || strcmp(words[1], "find") != 0))
        errx(2, "see the top of bench/networks.c for its arguments");
    struct network *network = load(words[2], runs ? words[3] : "faces");
    if (runs)
        run(network, (struct input_place){(int)numbers[4], (int)numbers[5], 0},
            lone_job((unsigned)numbers[6]), numbers[7]);
    else
        find(network, words[3], (struct face_options){numbers[4], numbers[5], 12, 2});
    network_free(network);
}
