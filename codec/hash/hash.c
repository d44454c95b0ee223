#include "codec/hash/hash.h"

#include <math.h>

#include "codec/parse.h"

static void fill_cosines(double cosines[HASH_MAX_SIDE][HASH_MAX_TERMS], int size)
{
    for (int at = 0; at < size; at++)
        for (int i = 0; i < HASH_MAX_TERMS; i++)
            cosines[at][i] = cos(M_PI * i * (at + 0.5) / size) / size;
}

void hash_cosine_means(double means[HASH_MAX_TERMS][HASH_MAX_TERMS], const struct hash_plane *plane)
{
    double across[HASH_MAX_SIDE][HASH_MAX_TERMS], down[HASH_MAX_SIDE][HASH_MAX_TERMS];
    fill_cosines(across, plane->width);
    fill_cosines(down, plane->height);
    memset(means, 0, HASH_MAX_TERMS * sizeof *means);
    for (int y = 0; y < plane->height; y++) {
        double row[HASH_MAX_TERMS] = {0};
        for (int x = 0; x < plane->width; x++)
            for (int i = 0; i < HASH_MAX_TERMS; i++)
                row[i] += plane->values[y][x] * across[x][i];
        for (int j = 0; j < HASH_MAX_TERMS; j++)
            for (int i = 0; i < HASH_MAX_TERMS; i++)
                means[j][i] += row[i] * down[y][j];
    }
}

size_t hash_write_bytes(const struct writer *writer, unsigned threads)
{
    (void)writer, (void)threads;
    return KIB;
}

bool hash_deliver(struct writer *writer, const char *text, const char *end, struct error *error)
{
    return bytes_copy((struct bytes){(const uint8_t *)text, (size_t)(end - text)}, &writer->file,
                      error);
}
