/* The search of `max_bytes`, on made-up encoders whose sizes are known at every quality. */
#include <math.h>

#include "engine/size_limit.h"
#include "tests/unit/codec/codec_check.h"

/* Headers and alpha are `fixed`. The rest grows, steeply near 100, and unevenly by `jitter`. */
static void make_sizes(size_t sizes[101], int fixed, int jitter)
{
    const double steepness = random_between(40, 140) / 100.0;
    for (int quality = 1; quality <= 100; quality++)
        sizes[quality] = (size_t)(fixed + random_between(0, jitter) +
                                  4000 * pow((quality + 20.0) / (106 - quality), steepness * 0.7));
}

/* Returns the quality that it settles on, or 0. */
static int search(const size_t sizes[101], const char *format, int most, size_t max_bytes)
{
    struct size_limit limit = {.max_bytes = max_bytes};
    struct writer writer = {.options = {.codec = codec_named(format), .quality = most}};
    int encodings = 0;
    do {
        const size_t size = sizes[writer.options.quality];
        assert_in_range(writer.options.quality, MIN(most, 20), most);
        assert_in_range(++encodings, 1, 5);
        writer.file = (struct buffer){memory_alloc(size), size};
    } while (size_limit_try(&limit, &writer));
    struct error error;
    if (!size_limit_finish(&limit, &writer, &error))
        return 0;
    assert_int_equal(writer.file.size, sizes[writer.options.quality]);
    assert_in_range(writer.file.size, 1, max_bytes);
    memory_free(writer.file.data);
    return writer.options.quality;
}

static const char *any_format(void)
{
    static const char *const formats[] = {"jpeg", "webp", "avif"};
    return formats[random_between(0, 2)];
}

static void five_encodings_come_close_to_the_best_quality(void **state)
{
    (void)state;
    double filled = 0;
    for (int i = 0; i < 300; i++) {
        size_t sizes[101];
        make_sizes(sizes, random_between(0, 2000), 0);
        const int best = random_between(20, 85);
        const int found = search(sizes, any_format(), random_between(best, 100), sizes[best]);
        assert_in_range(found, 20, best);
        filled += (double)sizes[found] / (double)sizes[best] / 300;
    }
    assert_true(filled > 0.97);
}

static void whatever_fits_at_twenty_is_never_refused(void **state)
{
    (void)state;
    for (int i = 0; i < 300; i++) {
        size_t sizes[101];
        make_sizes(sizes, random_between(0, 50000), 20000);
        const int most = random_between(1, 100);
        assert_int_not_equal(search(sizes, any_format(), most, sizes[MIN(most, 20)]), 0);
        assert_int_equal(search(sizes, any_format(), most, 1), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(five_encodings_come_close_to_the_best_quality),
        cmocka_unit_test(whatever_fits_at_twenty_is_never_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
