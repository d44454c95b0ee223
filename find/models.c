#include "find/models.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/digest.h"
#include "core/embed.h"
#include "find/builder.h"

/* Larger than either file, so a longer one fails its checksum. */
#define MOST_FILE_BYTES (2 * MIB)

EMBED_FILE(model_list, "find/models.txt")

static const struct {
    const char *name;
    void (*describe)(struct builder *builder);
} targets[FIND_TARGET_COUNT] = {
    [FIND_FACES] = {"faces", describe_face_network},
    [FIND_PERSON] = {"person", describe_person_network},
};

struct listing {
    char file[64], sha256[2 * DIGEST_BYTES + 1];
};

const char *find_target_name(enum find_target target)
{
    return targets[target].name;
}

static struct listing listing_of(enum find_target target)
{
    struct listing listing = {0};
    char line_start[16];
    snprintf(line_start, sizeof line_start, "\n%s ", targets[target].name);
    sscanf(strstr((const char *)model_list().data, line_start), "%*s %*s %63s %64s", listing.file,
           listing.sha256);
    return listing;
}

static bool has_sha256(struct bytes file, const char *expected)
{
    uint8_t digest[DIGEST_BYTES];
    char hex[2 * DIGEST_BYTES + 1];
    digest_sha256(file, digest);
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        snprintf(hex + 2 * i, 3, "%02x", digest[i]);
    return strcmp(hex, expected) == 0;
}

/* Returns the file's size, or 0. */
static size_t read_model(uint8_t *data, enum find_target target, const char *folder,
                         struct error *error)
{
    const struct listing listing = listing_of(target);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, listing.file);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_INTERNAL, "cannot read %s: %s",
                    path, strerror(errno));
    const size_t size = fread(data, 1, MOST_FILE_BYTES, file);
    fclose(file);
    if (!has_sha256((struct bytes){data, size}, listing.sha256))
        return fail(error, ERROR_INTERNAL,
                    "%s is damaged or another version: its SHA-256 is not %s", path,
                    listing.sha256);
    return size;
}

static struct network *build(enum find_target target, struct bytes file, struct error *error)
{
    /* The file has two bytes for each weight, which leaves as many again for padding. */
    const size_t weight_bytes = round_up(file.size * sizeof(float), WEIGHT_ALIGNMENT);
    struct network *network = calloc(1, sizeof *network);
    float *weights = aligned_alloc(WEIGHT_ALIGNMENT, weight_bytes);
    if (!network || !weights) {
        free(network);
        free(weights);
        fail_out_of_memory(error);
        return NULL;
    }
    network->target = target;
    network->weights = weights;
    struct builder builder = {network, tflite_open(file.data)};
    targets[target].describe(&builder);
    builder_finish(&builder);
    return network;
}

struct network *network_load(enum find_target target, const char *folder, struct error *error)
{
    uint8_t *data = malloc(MOST_FILE_BYTES);
    const size_t size = data ? read_model(data, target, folder, error) : fail_out_of_memory(error);
    struct network *network = size ? build(target, (struct bytes){data, size}, error) : NULL;
    free(data);
    return network;
}

void network_free(struct network *network)
{
    if (network)
        free(network->weights);
    free(network);
}
