#include "codec/shrink.h"

#define MOST_MEAN_ERROR 1.5

/* The error has two causes, and both grow with the contrast between neighbouring pixels:
 *
 * - A mean of squares lets through some detail that is too fine for the result. That aliasing
 *   falls with the square of what the resize has left to do.
 * - JPEG rings around edges. Near black and white a full decode clips the ringing, which moves the
 *   mean, while here it is averaged away unclipped.
 *
 * These are levels of error for each level of contrast. They are about the worst seen in
 * photographs, noise, screenshots and pages of text, saved at qualities from 30 to 95. */
#define ALIASING 0.22
#define CLIPPING 0.125
enum { NEAR_BLACK = 15, NEAR_WHITE = 224 };

enum { ROW_STEP = 3 }; /* One row in so many is looked at. */

struct shrink shrink_choose(double ratio)
{
    /* At a factor of 8, a pixel is a whole JPEG block, and lines of text alias badly. It also saves
     * little over a factor of 4, so it is used only if the resize still has 4 or more to shrink by.
     */
    const int factor = ratio >= 32 ? 8 : ratio >= 8 ? 4 : ratio >= 4 ? 2 : 1;
    return (struct shrink){factor, ratio / factor};
}

struct contrast {
    double all, near_limits;
};

static void add_contrast(struct contrast *contrast, const uint8_t *a, const uint8_t *b, size_t size)
{
    uint32_t all = 0, near_limits = 0;
    for (size_t i = 0; i < size; i++) {
        const uint8_t low = MIN(a[i], b[i]), high = MAX(a[i], b[i]), gap = high - low;
        const uint8_t is_near = ((low <= NEAR_BLACK) | (high >= NEAR_WHITE)) ? UINT8_MAX : 0;
        all += gap;
        near_limits += gap & is_near;
    }
    contrast->all += all;
    contrast->near_limits += near_limits;
}

bool shrink_is_faithful(struct shrink shrink, const struct image *shrunk, struct work *work)
{
    const size_t size = shape_row_bytes(shrunk->shape), pixel = (size_t)shrunk->shape.channels;
    struct contrast contrast = {0};
    double samples = 0;
    for (int y = 1; y < shrunk->shape.height; y += ROW_STEP) {
        if (!work_continue(work))
            return false;
        const uint8_t *row = image_row(shrunk, y);
        add_contrast(&contrast, row, image_row(shrunk, y - 1), size);
        add_contrast(&contrast, row, row + pixel, size - pixel);
        samples += (double)size;
    }
    const double aliasing = ALIASING / (shrink.rest * shrink.rest);
    return aliasing * contrast.all + CLIPPING * contrast.near_limits <= MOST_MEAN_ERROR * samples;
}
