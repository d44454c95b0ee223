#include "tests/unit/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

uint32_t random_bits(void)
{
    static uint64_t state;
    if (state == 0) {
        const char *seed = getenv("TEST_SEED");
        state = (seed ? strtoull(seed, NULL, 10) : 1) * 0x9e3779b97f4a7c15U | 1;
    }
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return (uint32_t)(state >> 32);
}

int random_between(int low, int high)
{
    return low + (int)(random_bits() % (uint32_t)(high - low + 1));
}

double random_fraction(void)
{
    return random_bits() / 4294967296.0;
}

struct shape random_shape(int max_side)
{
    struct shape shape;
    shape.width = random_between(1, max_side);
    shape.height = random_between(1, max_side);
    shape.channels = random_between(1, 4);
    shape.depth = 8 * random_between(1, 2);
    return shape;
}

int sample_at(const struct image *image, int index, int y)
{
    const uint8_t *row = image_row(image, y);
    return image->shape.depth == 8 ? row[index] : ((const uint16_t *)row)[index];
}

void set_sample(const struct image *image, int index, int y, int value)
{
    uint8_t *row = image_row(image, y);
    if (image->shape.depth == 8)
        row[index] = (uint8_t)value;
    else
        ((uint16_t *)row)[index] = (uint16_t)value;
}

struct image random_image(struct shape shape)
{
    struct image image;
    struct error error;
    assert_true(image_alloc(&image, shape, &error));
    memset(image.pixels, 0xa5, shape_bytes(shape));

    enum { PATCHES = 7 };
    const int top = shape_top(shape), cell = MAX(1, MIN(shape.width, shape.height) / 4);
    int patches[PATCHES][PATCHES][4];
    for (int j = 0; j < PATCHES; j++)
        for (int i = 0; i < PATCHES; i++)
            for (int c = 0; c < 4; c++)
                patches[j][i][c] = random_between(-top * 2 / 5, top * 7 / 5);
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            const int *patch = patches[y / cell % PATCHES][x / cell % PATCHES];
            for (int c = 0; c < shape.channels; c++) {
                const int level = patch[c] + random_between(-top / 5, top / 5);
                set_sample(&image, x * shape.channels + c, y, CLAMP(level, 0, top));
            }
        }
    }
    return image;
}

void assert_images_match(const struct image *got, const struct image *want, int tolerance,
                         const char *what)
{
    const struct shape shape = want->shape;
    assert_memory_equal(&got->shape, &shape, sizeof shape);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape.width * shape.channels; i++)
            if (abs(sample_at(got, i, y) - sample_at(want, i, y)) > tolerance)
                fail_msg("%.300s on %dx%dx%d at %d bits: (%d, %d) channel %d is %d, not %d", what,
                         shape.width, shape.height, shape.channels, shape.depth, i / shape.channels,
                         y, i % shape.channels, sample_at(got, i, y), sample_at(want, i, y));
}

struct test_thread {
    struct work *work;
    _Atomic size_t *next;
    size_t count;
    unsigned thread;
    work_task *task;
    void *context;
    pthread_t id;
};

static bool test_proceed(struct work *work)
{
    return ((struct test_work *)work)->checks_left-- > 0;
}

static void *run_thread(void *argument)
{
    const struct test_thread *thread = argument;
    for (size_t i = (*thread->next)++; i < thread->count && test_proceed(thread->work);
         i = (*thread->next)++)
        thread->task(thread->context, i, thread->thread);
    return NULL;
}

static bool test_parallel(struct work *work, size_t count, unsigned threads, work_task *task,
                          void *context)
{
    _Atomic size_t next = 0;
    struct test_thread *all = calloc(threads, sizeof *all);
    for (unsigned i = 0; i < threads; i++) {
        all[i] = (struct test_thread){work, &next, count, i, task, context, 0};
        assert_int_equal(pthread_create(&all[i].id, NULL, run_thread, &all[i]), 0);
    }
    for (unsigned i = 0; i < threads; i++)
        pthread_join(all[i].id, NULL);
    free(all);
    return test_proceed(work);
}

void test_work_init(struct test_work *work, unsigned threads, long checks)
{
    work->work =
        (struct work){.threads = threads, .proceed = test_proceed, .parallel = test_parallel};
    work->checks_left = checks;
}
