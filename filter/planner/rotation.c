/* A rotation is bicubic. How much of a pixel the picture covers is worked out apart from its
 * colour, so the edge does not ring. A `background` is one more mix. */
#include "filter/planner/rotation.h"

#include <math.h>

/* A side within this of a whole number counts as that number. */
#define NEARLY 1e-6

static void canvas_for(int64_t sides[2], struct shape shape, double cosine, double sine, bool crop)
{
    const double width = shape.width * fabs(cosine) + shape.height * fabs(sine);
    const double height = shape.width * fabs(sine) + shape.height * fabs(cosine);
    const double scale = fmin(shape.width / width, shape.height / height);
    sides[AXIS_X] = (int64_t)fmax(crop ? shape.width * scale + NEARLY : ceil(width - NEARLY), 1);
    sides[AXIS_Y] = (int64_t)fmax(crop ? shape.height * scale + NEARLY : ceil(height - NEARLY), 1);
}

static bool lower_quarters(struct planner *planner, int quarters, const int64_t sides[2],
                           struct error *error)
{
    static const int orientations[] = {1, 6, 3, 8};
    const int width = (int)sides[AXIS_X], height = (int)sides[AXIS_Y];
    return planner_orient(planner, orientations[(quarters + 4) % 4], error) &&
           planner_crop(planner,
                        (struct rect){(planner->shape.width - width) / 2,
                                      (planner->shape.height - height) / 2, width, height},
                        error);
}

static int64_t to_fixed(double pixels)
{
    return llround(ldexp(pixels, 32));
}

bool rotation_lower(struct planner *planner, struct turning turning, struct error *error)
{
    const double degrees = fmod(turning.degrees, 360);
    const double cosine = cos(degrees * (M_PI / 180)), sine = sin(degrees * (M_PI / 180));
    int64_t sides[2];
    canvas_for(sides, planner->shape, cosine, sine, turning.crop);
    if (fmod(degrees, 90) == 0)
        return lower_quarters(planner, (int)degrees / 90, sides, error);

    struct pass pass = planner_pass(planner, PRIMITIVE_ROTATE);
    if (!planner_set_size(planner, &pass, sides[AXIS_X], sides[AXIS_Y], error) ||
        !planner_levels(planner, ALPHA_PREMULTIPLY, turning.linear, &pass.levels, error))
        return false;
    if (!turning.crop)
        pass.target.channels = shape_colours(pass.source) + 1;
    struct rotated_grid *rotation = &pass.rotation;
    *rotation = (struct rotated_grid){.per_x = {to_fixed(cosine), to_fixed(-sine)},
                                      .per_y = {to_fixed(sine), to_fixed(cosine)}};
    /* The two centres meet. */
    const int sizes[] = {pass.source.width, pass.source.height};
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++)
        rotation->origin[axis] =
            (to_fixed(sizes[axis] - 1) - (sides[AXIS_X] - 1) * rotation->per_x[axis] -
             (sides[AXIS_Y] - 1) * rotation->per_y[axis]) /
            2;
    return planner_add(planner, &pass, error);
}
