/* What a search finds, in the host's memory. One thread at a time.
 *
 *     findings_start(), then cpu_search() or the GPU's search(), then findings_finish()
 *
 * Call findings_free() whichever of them fails. */
#pragma once

#include "find/faces.h"

C_API_BEGIN

struct findings {
    /* The best first. Until findings_finish() these are the candidates, and the count may be more
     * than the MAX_CANDIDATES that are stored. */
    struct face *faces;
    size_t face_count;
    /* For a person: 8-bit grey, MATTE_SIDE a side, over the whole picture. White is the person. */
    struct image matte;
};

/* The most that findings take, from start to finish. After that it is only what they hold. */
size_t findings_bytes(const struct search *search);

/* Fails only when out of memory. */
bool findings_start(struct findings *findings, const struct search *search, struct error *error);

/* For a back end: fills the matte from the person network's output, in the host's memory. */
void findings_set_matte(struct findings *findings, const float *output);

/* Merges the candidates. Fails when stopped, or with ERROR_IMAGE_TOO_LARGE past MAX_FACES. */
bool findings_finish(struct findings *findings, struct work *work, struct error *error);

/* Accepts zeroed or freed findings. */
void findings_free(struct findings *findings);

C_API_END
