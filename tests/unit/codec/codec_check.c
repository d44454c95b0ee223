#include "tests/unit/codec/codec_check.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum error_code try_decode(struct bytes file, struct work *work, struct image *image)
{
    uint8_t *copy = malloc(file.size);
    file.data = memcpy(copy, file.data, file.size);
    struct reader reader;
    struct error error = {0};
    *image = (struct image){0};
    if (reader_open(&reader, file, NULL, &error)) {
        assert_true(image_alloc(image, reader.info.shape, &error));
        memset(image->pixels, (uint8_t)random_bits(), shape_bytes(reader.info.shape));
        if (!reader_read(&reader, image, work, &error))
            image_free(image);
        reader_close(&reader);
    }
    free(copy);
    assert_int_equal(image->pixels != NULL, error.code == ERROR_NONE);
    return error.code;
}

void assert_decodes_to(struct bytes file, const struct image *want, int tolerance)
{
    struct image got;
    assert_int_equal(try_decode(file, NULL, &got), ERROR_NONE);
    assert_images_match(&got, want, tolerance, "decoding");
    image_free(&got);
}

void assert_refused(struct bytes file, enum error_code code)
{
    struct image image;
    assert_int_equal(try_decode(file, NULL, &image), code);
}

void assert_cuts_are_refused(struct bytes file, size_t optional)
{
    enum { LONGEST_SIGNATURE = 12 };
    struct image whole, image;
    assert_int_equal(try_decode(file, NULL, &whole), ERROR_NONE);
    for (struct bytes cut = {file.data, 1}; cut.size < file.size; cut.size++) {
        if (cut.size >= file.size - optional) {
            assert_decodes_to(cut, &whole, 0);
            continue;
        }
        const enum error_code code = try_decode(cut, NULL, &image);
        if (code != ERROR_CORRUPT_IMAGE &&
            (code != ERROR_UNSUPPORTED_FORMAT || cut.size >= LONGEST_SIGNATURE))
            fail_msg("%zu of %zu bytes gave error %d", cut.size, file.size, code);
    }
    image_free(&whole);
}

struct buffer encode_or_fail(const struct image *image, struct file_options options)
{
    const struct colour_info colour = {0};
    struct writer writer;
    struct error error;
    if (!writer_open(&writer, &options, image->shape, &colour, &error) ||
        !writer_write(&writer, image, NULL, &error))
        fail_msg("%s", error.detail);
    assert_in_range(writer.file.size, 1, writer_bytes(&writer, 1));
    return writer.file;
}

static size_t heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static bool note_heap(struct work *work)
{
    struct heap_watch *watch = (struct heap_watch *)work;
    const size_t now = heap_bytes();
    watch->peak = MAX(watch->peak, now - MIN(now, watch->start));
    return true;
}

void heap_watch_start(struct heap_watch *watch)
{
    *watch = (struct heap_watch){{.threads = 1, .proceed = note_heap}, .start = heap_bytes()};
}

void assert_scratch_is_enough(struct bytes file)
{
    struct reader reader;
    struct error error;
    struct heap_watch watch;
    assert_true(reader_open(&reader, file, NULL, &error));
    struct image image = random_image(reader.info.shape);
    /* Large blocks are not on the heap, but end up in the cache. */
    memory_set_cache_limit(0);
    memory_trim_cache();
    memory_set_cache_limit(SIZE_MAX);
    heap_watch_start(&watch);
    assert_true(reader_read(&reader, &image, &watch.work, &error));
    assert_in_range(watch.peak + memory_cached(), 0, reader.info.scratch_bytes);
    reader_close(&reader);
    image_free(&image);
}
