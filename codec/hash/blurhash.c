/* BlurHash, of 4 x 3 terms: the mean colour and eleven cosines of linear light, in base 83. */
#include <math.h>

#include "codec/colour/description.h"
#include "codec/hash/hash.h"

enum { COLUMNS = 4, ROWS = 3, TERMS = COLUMNS * ROWS };

static char *put_base83(char *out, int value, int length)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                 "#$%*+,-.:;=?@[]^_{|}~";
    for (int i = length - 1; i >= 0; i--, value /= 83)
        out[i] = digits[value % 83];
    return out + length;
}

static int srgb_level(double light)
{
    return (int)lround(255 *
                       (light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055));
}

static void find_terms(double terms[TERMS][3], const struct image *frame)
{
    float light[256];
    for (int level = 0; level < 256; level++)
        light[level] = (float)transfer_light(&srgb_transfer, level / 255.0);
    struct hash_plane plane = {.width = frame->shape.width, .height = frame->shape.height};
    const int channels = frame->shape.channels;
    for (int c = 0; c < 3; c++) {
        for (int y = 0; y < plane.height; y++)
            for (int x = 0; x < plane.width; x++)
                plane.values[y][x] = light[image_row(frame, y)[x * channels + c % channels]];
        double means[HASH_MAX_TERMS][HASH_MAX_TERMS];
        hash_cosine_means(means, &plane);
        for (int k = 0; k < TERMS; k++) {
            const int i = k % COLUMNS, j = k / COLUMNS;
            terms[k][c] = i < plane.width && j < plane.height ? (k ? 2 : 1) * means[j][i] : 0;
        }
    }
}

static bool write(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error)
{
    (void)work;
    double terms[TERMS][3], greatest = 0;
    find_terms(terms, frame);
    for (int k = 1; k < TERMS; k++)
        for (int c = 0; c < 3; c++)
            greatest = fmax(greatest, fabs(terms[k][c]));
    const int range = (int)CLAMP(floor(greatest * 166 - 0.5), 0, 82);

    char text[4 + 2 * TERMS], *out = put_base83(text, COLUMNS - 1 + (ROWS - 1) * 9, 1);
    out = put_base83(out, range, 1);
    out = put_base83(
        out, srgb_level(terms[0][0]) << 16 | srgb_level(terms[0][1]) << 8 | srgb_level(terms[0][2]),
        4);
    for (int k = 1; k < TERMS; k++) {
        int packed = 0;
        for (int c = 0; c < 3; c++) {
            const double share = terms[k][c] * 166 / (range + 1);
            packed = packed * 19 +
                     (int)CLAMP(floor(copysign(sqrt(fabs(share)), share) * 9 + 9.5), 0, 18);
        }
        out = put_base83(out, packed, 2);
    }
    return hash_deliver(writer, text, out, error);
}

const struct codec blurhash_codec = {
    .name = "blurhash",
    .title = "BlurHash",
    .media_type = "text/plain",
    .extension = "txt",
    .holds = {HASH_MAX_SIDE, SIZE_MAX, .alpha = false},
    .summary_side = HASH_MAX_SIDE,
    .write_bytes = hash_write_bytes,
    .write = write,
};
