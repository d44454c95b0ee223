#include "tests/fuzz/image_check.h"

#include <stdlib.h>
#include <string.h>

#include "codec/codec.h"

enum { MOST_PIXELS = 1 << 16 };

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool blames_the_file(const struct error *error)
{
    return error->code == ERROR_UNSUPPORTED_FORMAT || error->code == ERROR_CORRUPT_IMAGE ||
           error->code == ERROR_IMAGE_TOO_LARGE;
}

static bool decode_over(int filling, struct reader *reader, struct image *image)
{
    struct error error = {0};
    require(image_alloc(image, reader->info.shape, &error));
    memset(image->pixels, filling, shape_bytes(reader->info.shape));
    const bool decoded = reader_read(reader, image, NULL, &error);
    require(decoded || blames_the_file(&error));
    return decoded;
}

static void check_frames(struct reader *reader)
{
    struct error error = {0};
    bool sound = reader_open_animation(reader, &error);
    const struct source_info *info = &reader->info;
    struct image frame = {0};
    if (sound && info->frames > 1 && shape_pixels(info->shape) <= 16 * MOST_PIXELS / info->frames) {
        require(image_alloc(&frame, info->shape, &error));
        for (size_t i = 0; sound && i < info->frames; i++)
            sound = reader_read_next(reader, &frame, &(int){0}, NULL, &error);
    }
    require(sound || blames_the_file(&error));
    image_free(&frame);
}

void check_image_file(struct bytes file)
{
    struct reader reader;
    struct error error = {0};
    if (!reader_open(&reader, file, NULL, &error)) {
        require(blames_the_file(&error));
        return;
    }
    require(shape_pixels(reader.info.shape) > 0 && reader.info.orientation >= 1 &&
            reader.info.orientation <= 8);
    struct image first = {0}, second = {0};
    if (shape_pixels(reader.info.shape) <= MOST_PIXELS && decode_over(0, &reader, &first)) {
        require(decode_over(255, &reader, &second));
        for (int y = 0; y < reader.info.shape.height; y++)
            require(memcmp(image_row(&first, y), image_row(&second, y),
                           shape_row_bytes(reader.info.shape)) == 0);
    }
    image_free(&first);
    image_free(&second);
    check_frames(&reader);
    reader_close(&reader);
}
