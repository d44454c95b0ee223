#include "find/findings.h"

#include "core/memory.h"

#define CANDIDATE_BYTES (MAX_CANDIDATES * sizeof(struct face))

static const struct shape matte_shape = {MATTE_SIDE, MATTE_SIDE, 1, 8};

size_t findings_bytes(const struct search *search)
{
    /* qsort() may make a copy of the candidates. */
    return search->network->target == FIND_FACES ? 2 * CANDIDATE_BYTES : shape_bytes(matte_shape);
}

bool findings_start(struct findings *findings, const struct search *search, struct error *error)
{
    *findings = (struct findings){0};
    if (search->network->target == FIND_PERSON)
        return image_alloc(&findings->matte, matte_shape, error);
    findings->faces = memory_alloc_sparse(CANDIDATE_BYTES);
    return findings->faces || fail_out_of_memory(error);
}

/* Each pixel of the output has 2x2 of the matte's as its channels. */
void findings_set_matte(struct findings *findings, const float *output)
{
    for (int y = 0; y < MATTE_SIDE; y++) {
        const float *from = output + y / 2 * 2 * MATTE_SIDE + y % 2 * 2;
        uint8_t *row = image_row(&findings->matte, y);
        for (int x = 0; x < MATTE_SIDE; x++)
            row[x] = (uint8_t)quantise(255 * from[x / 2 * 4 + x % 2], 255);
    }
}

bool findings_finish(struct findings *findings, struct work *work, struct error *error)
{
    if (!findings->faces)
        return true;
    if (!faces_merge(findings->faces, &findings->face_count, work, error))
        return false;
    findings->faces =
        memory_fit(findings->faces, MAX(findings->face_count, 1) * sizeof(struct face));
    return true;
}

void findings_free(struct findings *findings)
{
    memory_free(findings->faces);
    image_free(&findings->matte);
    *findings = (struct findings){0};
}
