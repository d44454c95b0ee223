/* ThumbHash, in base64: the means and the lowest cosines of luminance, of two colour differences
 * (yellow against blue, and red against green), and of alpha if there is any. */
#include <math.h>

#include "codec/byte_order.h"
#include "codec/hash/hash.h"
#include "core/base64.h"

enum { LUMINANCE, YELLOW_BLUE, RED_GREEN, ALPHA, CHANNEL_COUNT };
enum { MAX_BYTES = 32 };

struct channel {
    double mean, scale; /* The latter is the greatest of the terms. */
    double terms[HASH_MAX_TERMS * HASH_MAX_TERMS];
    int count;
};

/* The mean colour of what is not transparent; and in [3], the mean alpha. */
static void find_average(double average[4], const struct image *frame)
{
    double sums[4] = {0};
    for (int y = 0; y < frame->shape.height; y++) {
        for (int x = 0; x < frame->shape.width; x++) {
            const double alpha = hash_level(frame, x, y, 3);
            for (int c = 0; c < 3; c++)
                sums[c] += alpha * hash_level(frame, x, y, c);
            sums[3] += alpha;
        }
    }
    for (int c = 0; c < 3; c++)
        average[c] = sums[3] > 0 ? sums[c] / sums[3] : 0;
    average[3] = sums[3] / (double)shape_pixels(frame->shape);
}

/* The colours are those of the picture laid over its average. */
static void fill_plane(struct hash_plane *plane, const struct image *frame, const double average[4],
                       int channel)
{
    static const double weights[][3] = {{1 / 3.0, 1 / 3.0, 1 / 3.0}, {0.5, 0.5, -1}, {1, -1, 0}};
    for (int y = 0; y < plane->height; y++) {
        for (int x = 0; x < plane->width; x++) {
            const double alpha = hash_level(frame, x, y, 3);
            double value = channel == ALPHA ? alpha : 0;
            for (int c = 0; channel != ALPHA && c < 3; c++)
                value += weights[channel][c] *
                         (average[c] + alpha * (hash_level(frame, x, y, c) - average[c]));
            plane->values[y][x] = (float)value;
        }
    }
}

/* Keeps a triangle of terms, with these sides. */
static void find_terms(struct channel *channel, const struct hash_plane *plane, int columns,
                       int rows)
{
    double means[HASH_MAX_TERMS][HASH_MAX_TERMS];
    hash_cosine_means(means, plane);
    *channel = (struct channel){.mean = means[0][0]};
    for (int j = 0; j < rows; j++) {
        for (int i = j == 0; i * rows < columns * (rows - j); i++) {
            /* A tiny picture has no such detail, and would give an echo of coarser terms. */
            const double term = i < plane->width && j < plane->height ? means[j][i] : 0;
            channel->terms[channel->count++] = term;
            channel->scale = fmax(channel->scale, fabs(term));
        }
    }
}

/* `value` from 0 to 1, in so many bits. */
static uint32_t in_bits(double value, int bits)
{
    return (uint32_t)lround(CLAMP(value, 0, 1) * ((1 << bits) - 1));
}

static size_t pack(uint8_t bytes[MAX_BYTES], const struct channel *channels, bool has_alpha,
                   int shorter_terms, bool landscape)
{
    const struct channel *l = &channels[LUMINANCE], *p = &channels[YELLOW_BLUE];
    const struct channel *q = &channels[RED_GREEN], *a = &channels[ALPHA];
    store_le24(bytes, in_bits(l->mean, 6) | in_bits((p->mean + 1) / 2, 6) << 6 |
                          in_bits((q->mean + 1) / 2, 6) << 12 | in_bits(l->scale, 5) << 18 |
                          (uint32_t)has_alpha << 23);
    store_le16(bytes + 3, (uint32_t)shorter_terms | in_bits(p->scale, 6) << 3 |
                              in_bits(q->scale, 6) << 9 | (uint32_t)landscape << 15);
    if (has_alpha)
        bytes[5] = (uint8_t)(in_bits(a->mean, 4) | in_bits(a->scale, 4) << 4);
    size_t nibble = has_alpha ? 12 : 10;
    for (const struct channel *channel = channels; channel < a + has_alpha; channel++) {
        for (int i = 0; i < channel->count; i++, nibble++) {
            const double share = channel->scale > 0 ? channel->terms[i] / channel->scale : 0;
            bytes[nibble / 2] |= (uint8_t)(in_bits((share + 1) / 2, 4) << nibble % 2 * 4);
        }
    }
    return div_up(nibble, 2);
}

static bool write(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error)
{
    (void)work;
    const int width = frame->shape.width, height = frame->shape.height;
    double average[4];
    find_average(average, frame);
    const bool has_alpha = average[3] < 1;
    const double terms_per_pixel = (has_alpha ? 5.0 : 7.0) / MAX(width, height);
    const int columns = (int)fmax(round(width * terms_per_pixel), 1);
    const int rows = (int)fmax(round(height * terms_per_pixel), 1);

    const int sides[CHANNEL_COUNT][2] = {{MAX(columns, 3), MAX(rows, 3)}, {3, 3}, {3, 3}, {5, 5}};
    struct channel channels[CHANNEL_COUNT];
    struct hash_plane plane = {.width = width, .height = height};
    for (int i = 0; i < ALPHA + has_alpha; i++) {
        fill_plane(&plane, frame, average, i);
        find_terms(&channels[i], &plane, sides[i][0], sides[i][1]);
    }
    uint8_t bytes[MAX_BYTES] = {0};
    const size_t size = pack(bytes, channels, has_alpha, MIN(columns, rows), width > height);
    char text[2 * MAX_BYTES];
    return hash_deliver(writer, text, base64_encode(text, (struct bytes){bytes, size}), error);
}

const struct codec thumbhash_codec = {
    .name = "thumbhash",
    .title = "ThumbHash",
    .media_type = "text/plain",
    .extension = "txt",
    .holds = {HASH_MAX_SIDE, SIZE_MAX, .alpha = true},
    .summary_side = HASH_MAX_SIDE,
    .write_bytes = hash_write_bytes,
    .write = write,
};
