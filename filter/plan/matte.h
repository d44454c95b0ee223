/* PRIMITIVE_MATTE_FIT and PRIMITIVE_MATTE: a guided filter, which enlarges a small matte so that
 * its edges follow a picture's. Around each pixel of a small copy of the picture, the first fits a
 * linear function from colour to the matte. The second applies those to the picture's own colours.
 *
 * The functions are compiled as they stand for the host and the device, as arithmetic.h is. */
#pragma once

#include "filter/plan/arithmetic.h"

C_API_BEGIN

/* A fit has a slope for each colour and a constant. Each is stored as a 16-bit sample. */
enum { MATTE_TERMS = 4, MATTE_TERM_ZERO = 32768, MATTE_TERM_ONE = 4096 };

enum { MATTE_RADIUS = 3, MATTE_WINDOW = 2 * MATTE_RADIUS + 1 };

/* Added to each colour's variance. Where colours differ less, the matte is only smoothed. It also
 * holds the terms under 8, which is what a sample can store. */
#define MATTE_RIDGE 0.001F

/* Fitting softens an edge, and leaves a faint copy of the picture beside it. This undoes both. */
#define MATTE_CONTRAST 1.75F

struct matte_terms {
    float values[MATTE_TERMS];
};

/* Each colour from -0.5 to 0.5. */
SHARED_INLINE void matte_colour(float colour[3], const struct image *picture, int x, int y)
{
    const struct shape shape = picture->shape;
    const uint8_t *row = image_row(picture, y);
    for (int c = 0; c < 3; c++) {
        const int index = x * shape.channels + (shape.channels >= 3 ? c : 0);
        colour[c] = (shape.depth == 8 ? (float)row[index] * (1.0F / 255)
                                      : (float)((const uint16_t *)row)[index] * (1.0F / 65535)) -
                    0.5F;
    }
}

SHARED_INLINE bool matte_is_flat_in(const uint8_t *matte, int width, struct rect window)
{
    const uint8_t *first = matte + window.y * width + window.x;
    for (int y = 0; y < window.height; y++)
        for (int x = 0; x < window.width; x++)
            if (first[y * width + x] != *first)
                return false;
    return true;
}

/* Of three colours and the matte, in that order. */
struct matte_moments {
    float means[4], covariances[3][4];
};

SHARED_INLINE struct matte_moments matte_moments_in(const struct image *guide, const uint8_t *matte,
                                                    struct rect window)
{
    struct matte_moments sums = {{0}, {{0}}};
    for (int y = window.y; y < window.y + window.height; y++) {
        for (int x = window.x; x < window.x + window.width; x++) {
            float values[4];
            matte_colour(values, guide, x, y);
            values[3] = (float)matte[y * guide->shape.width + x] * (1.0F / 255);
            for (int j = 0; j < 4; j++) {
                sums.means[j] += values[j];
                for (int i = 0; i < 3; i++)
                    sums.covariances[i][j] += values[i] * values[j];
            }
        }
    }
    const float share = 1.0F / (float)(window.width * window.height);
    for (int j = 0; j < 4; j++)
        sums.means[j] *= share;
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 3; i++)
            sums.covariances[i][j] = sums.covariances[i][j] * share - sums.means[i] * sums.means[j];
    return sums;
}

/* Least squares, by Gauss-Jordan elimination. The ridge keeps every pivot positive. */
SHARED_INLINE struct matte_terms matte_solve(struct matte_moments moments)
{
    float(*rows)[4] = moments.covariances;
    for (int i = 0; i < 3; i++)
        rows[i][i] += MATTE_RIDGE;
    for (int pivot = 0; pivot < 3; pivot++) {
        for (int i = 0; i < 3; i++) {
            const float factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
            for (int j = 0; j < 4; j++)
                rows[i][j] -= factor * rows[pivot][j];
        }
    }
    struct matte_terms terms = {{0, 0, 0, moments.means[3]}};
    for (int i = 0; i < 3; i++) {
        terms.values[i] = rows[i][3] / rows[i][i];
        terms.values[3] -= terms.values[i] * moments.means[i];
    }
    return terms;
}

/* Writes pixel (x, y) of `fits`. `matte` has a level for each pixel of the guide. */
SHARED_INLINE void matte_fit_pixel(const struct image *fits, const struct image *guide,
                                   const uint8_t *matte, int x, int y)
{
    const int width = guide->shape.width;
    const struct rect around = {x - MATTE_RADIUS, y - MATTE_RADIUS, MATTE_WINDOW, MATTE_WINDOW};
    const struct rect window = rect_overlap(around, shape_rect(guide->shape));
    struct matte_terms terms = {{0, 0, 0, (float)matte[y * width + x] * (1.0F / 255)}};
    if (!matte_is_flat_in(matte, width, window))
        terms = matte_solve(matte_moments_in(guide, matte, window));
    uint16_t *samples = (uint16_t *)image_row(fits, y) + x * MATTE_TERMS;
    for (int i = 0; i < MATTE_TERMS; i++)
        samples[i] = (uint16_t)quantise(terms.values[i] * MATTE_TERM_ONE + MATTE_TERM_ZERO, 65535);
}

/* The fits are read between two rows first, and then between two columns. */
SHARED_INLINE struct matte_terms matte_terms_at(const struct image *fits, int column,
                                                struct mask_tap row)
{
    const uint16_t *upper = (const uint16_t *)image_row(fits, row.index) + column * MATTE_TERMS;
    const uint16_t *lower = (const uint16_t *)image_row(fits, row.next) + column * MATTE_TERMS;
    struct matte_terms terms;
    for (int i = 0; i < MATTE_TERMS; i++)
        terms.values[i] = (mask_between(upper[i], lower[i], row.share) - MATTE_TERM_ZERO) *
                          (1.0F / MATTE_TERM_ONE);
    return terms;
}

/* The 8-bit level for the picture's pixel (x, y), which is `share` of the way from left to right.
 */
SHARED_INLINE int matte_level(const struct image *picture, int x, int y, struct matte_terms left,
                              struct matte_terms right, float share)
{
    float colour[3], sum = mask_between(left.values[3], right.values[3], share);
    matte_colour(colour, picture, x, y);
    for (int c = 0; c < 3; c++)
        sum += mask_between(left.values[c], right.values[c], share) * colour[c];
    return quantise(((sum - 0.5F) * MATTE_CONTRAST + 0.5F) * 255, 255);
}

C_API_END
