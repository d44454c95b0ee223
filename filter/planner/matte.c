#include "filter/planner/matte.h"

#include <string.h>

#include "filter/plan/matte.h"
#include "filter/planner/coverage.h"
#include "filter/planner/gaussian.h"

/* Neighbouring fits are averaged, by a Gaussian of this many of the guide's pixels. */
#define SMOOTHING 1.4

static bool lower_fits(struct planner *planner, const struct image *matte, struct error *error)
{
    const size_t width = (size_t)planner->shape.width;
    uint8_t *levels = planner_table(planner, shape_pixels(planner->shape), 1, error);
    for (int y = 0; levels && matte->pixels && y < matte->shape.height; y++)
        memcpy(levels + (size_t)y * width, image_row(matte, y), width);
    struct pass pass = planner_pass(planner, PRIMITIVE_MATTE_FIT);
    pass.target.channels = MATTE_TERMS;
    pass.target.depth = 16;
    pass.matte_fit.levels = levels;
    return levels && planner_add(planner, &pass, error) &&
           gaussian_lower(planner, (double[]){SMOOTHING, SMOOTHING}, BORDER_CLAMP,
                          &(struct levels){.alpha = ALPHA_STRAIGHT}, error);
}

bool matte_lower(struct planner *planner, struct picture guide, const struct image *matte,
                 struct error *error)
{
    const struct picture picture = planner_current(planner);
    struct pass pass = planner_pass(planner, PRIMITIVE_MATTE);
    planner_return_to(planner, guide);
    if (!lower_fits(planner, matte, error))
        return false;
    pass.second = planner->picture;
    pass.second_source = planner->shape;
    pass.target.channels = 1;
    pass.target.depth = 8;
    planner_return_to(planner, picture);
    return mask_stretch(planner, guide.shape, &pass.matte.columns, &pass.matte.rows, error) &&
           planner_add(planner, &pass, error);
}
