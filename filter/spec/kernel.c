#include "filter/spec/kernel.h"

#include <math.h>
#include <string.h>

#include "filter/spec/value.h"

static const struct key factor_keys[] = {
    [FACTOR_X] = {"x", .type = KEY_WEIGHTS, .presence = KEY_REQUIRED, .max = KERNEL_MAX_SIDE,
                  .help = "The weights along a row.", .example = "[1, 4, 6, 4, 1]"},
    [FACTOR_Y] = {"y", .type = KEY_WEIGHTS, .presence = KEY_REQUIRED, .max = KERNEL_MAX_SIDE,
                  .help = "The weights down a column.", .example = "[1, 2, 1]"},
};
const struct key_list kernel_factor_keys = KEY_LIST(factor_keys);

static bool allocate(struct kernel *kernel, int width, int height, struct host_arena *arena,
                     struct error *error)
{
    *kernel = (struct kernel){.width = width, .height = height};
    kernel->weights =
        host_arena_alloc(arena, sizeof(double) * (size_t)width * (size_t)height, error);
    return kernel->weights != NULL;
}

static void add_up(struct kernel *kernel)
{
    struct kernel_totals totals = {0};
    for (int i = 0; i < kernel->width * kernel->height; i++) {
        const double weight = kernel->weights[i];
        totals.sum += weight;
        totals.gain += fabs(weight);
        totals.positive |= weight > 0;
        totals.negative |= weight < 0;
    }
    kernel->totals = totals;
}

static bool read_row(const struct key *key, const cJSON *list, int row, double *weights,
                     const struct host_arena *arena, struct error *error)
{
    const bool binary = key->type == KEY_ELEMENT;
    int column = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        if (!value_continue(arena, (size_t)column, error))
            return false;
        double *weight = &weights[column++];
        if (binary && cJSON_IsBool(item))
            *weight = cJSON_IsTrue(item);
        else if (!json_to_number(item, weight) || (binary && *weight != 0 && *weight != 1))
            return key_fail(error, key->name, "must hold only %s; row %d, column %d is %s",
                            binary ? "0 and 1" : "numbers that are finite as float32", row + 1,
                            column, phrase_of_json(item).text);
    }
    return true;
}

static bool read_flat(const struct key *key, const cJSON *list, int most, struct kernel *kernel,
                      struct host_arena *arena, struct error *error)
{
    const int count = cJSON_GetArraySize(list);
    if (!cJSON_IsArray(list) || count == 0 || count > most)
        return key_fail(error, key->name, "must hold from 1 to %d weights, such as %s; got %s",
                        most, key->example, phrase_of_json(list).text);
    if (!allocate(kernel, count, 1, arena, error))
        return false;
    kernel->flat = true;
    if (!read_row(key, list, 0, kernel->weights, arena, error))
        return false;
    add_up(kernel);
    return true;
}

static bool read_rows(const struct key *key, const cJSON *rows, struct kernel *kernel,
                      struct host_arena *arena, struct error *error)
{
    const int width = cJSON_GetArraySize(rows->child), height = cJSON_GetArraySize(rows);
    if (width == 0)
        return key_fail(error, key->name, "has an empty row");
    if (!kernel_check_sides(width, height, error) || !allocate(kernel, width, height, arena, error))
        return false;
    const cJSON *row = rows->child;
    for (int j = 0; j < height; j++, row = row->next) {
        if (!cJSON_IsArray(row) || cJSON_GetArraySize(row) != width)
            return key_fail(error, key->name,
                            "needs rows of one length; row 1 is a list of %d, but row %d is %s",
                            width, j + 1, phrase_of_json(row).text);
        if (!read_row(key, row, j, kernel->weights + (size_t)j * width, arena, error))
            return false;
    }
    add_up(kernel);
    return true;
}

struct kernel kernel_of_factors(const struct kernel *x, const struct kernel *y)
{
    const struct kernel_totals a = x->totals, b = y->totals;
    const struct kernel_totals totals = {
        .sum = a.sum * b.sum,
        .gain = a.gain * b.gain,
        .positive = (a.positive && b.positive) || (a.negative && b.negative),
        .negative = (a.positive && b.negative) || (a.negative && b.positive),
    };
    return (struct kernel){x->width, y->width, .x = x->weights, .y = y->weights, .totals = totals};
}

static bool check_element(const struct key *key, const struct kernel *element, struct error *error)
{
    if (element->width > ELEMENT_MAX_SIDE || element->height > ELEMENT_MAX_SIDE)
        return key_fail(error, key->name, "is %dx%d, but may be at most %d a side", element->width,
                        element->height, ELEMENT_MAX_SIDE);
    for (int i = 0; i < element->width * element->height; i++)
        if (element->weights[i] != 0)
            return true;
    return key_fail(error, key->name, "needs at least one 1");
}

bool kernel_read_list(const struct key *key, const cJSON *json, struct kernel *kernel,
                      struct host_arena *arena, struct error *error)
{
    const bool has_rows = cJSON_IsArray(json) && cJSON_IsArray(json->child);
    if (key->type == KEY_WEIGHTS)
        return read_flat(key, json, (int)key->max, kernel, arena, error);
    if (key->type == KEY_ELEMENT) {
        if (!has_rows)
            return key_fail(error, key->name, "must be rows of 0 and 1, such as %s; got %s",
                            key->example, phrase_of_json(json).text);
        return read_rows(key, json, kernel, arena, error) && check_element(key, kernel, error);
    }
    return has_rows ? read_rows(key, json, kernel, arena, error)
                    : read_flat(key, json, KERNEL_MAX_WEIGHTS, kernel, arena, error);
}

bool kernel_text_is_name(const char *text)
{
    double number;
    return !strpbrk(text, "[{,") && !text_to_number(text_of(text), &number);
}

static int sample_of(const struct image *image, int x, int y, int channel)
{
    const uint8_t *row = image_row(image, y);
    const int index = x * image->shape.channels + channel;
    return image->shape.depth == 16 ? ((const uint16_t *)row)[index] : row[index];
}

static bool read_pixel(const struct image *image, int x, int y, double *weight, struct error *error)
{
    const struct shape shape = image->shape;
    const int level = sample_of(image, x, y, 0);
    for (int c = 1; c < shape_colours(shape); c++)
        if (sample_of(image, x, y, c) != level)
            return key_fail(error, "kernel", "must be a grey image; pixel (%d, %d) has colour", x,
                            y);
    if (shape_has_alpha(shape) && sample_of(image, x, y, shape.channels - 1) != shape_top(shape))
        return key_fail(error, "kernel",
                        "must be opaque, with black for no weight; pixel (%d, %d) is not", x, y);
    *weight = level;
    return true;
}

bool kernel_read_image(const struct image *image, struct kernel *kernel, struct host_arena *arena,
                       struct error *error)
{
    const int width = image->shape.width, height = image->shape.height;
    if (!kernel_check_sides(width, height, error) || !allocate(kernel, width, height, arena, error))
        return false;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (!read_pixel(image, x, y, &kernel->weights[y * width + x], error))
                return false;
    add_up(kernel);
    return true;
}
