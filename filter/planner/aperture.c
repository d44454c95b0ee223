#include "filter/planner/aperture.h"

#include "filter/plan/varying.h"

struct aperture aperture_of(int radius, int blades, double angle)
{
    struct aperture aperture = {.radius = radius, .blades = blades};
    for (int i = 0; i < blades; i++) {
        const double side = fmod(angle, 360) * (M_PI / 180) + (2 * i + 1) * M_PI / blades;
        aperture.normals[i][AXIS_X] = -cos(side);
        aperture.normals[i][AXIS_Y] = sin(side);
    }
    aperture.side_distance = blades ? cos(M_PI / blades) : 1;
    return aperture;
}

bool aperture_holds(const struct aperture *aperture, int dx, int dy)
{
    bool holds = dx * dx + dy * dy <= aperture->radius * aperture->radius;
    for (int i = 0; holds && i < aperture->blades; i++)
        holds = dx * aperture->normals[i][AXIS_X] + dy * aperture->normals[i][AXIS_Y] <=
                aperture->radius * aperture->side_distance + 1e-9;
    return holds;
}

/* The shape is convex, so it holds one run of each row, or none. */
static struct chord chord_at(const struct aperture *aperture, int dy)
{
    int left = -aperture->radius, right = aperture->radius + 1;
    while (left < right && !aperture_holds(aperture, left, dy))
        left++;
    while (left < right && !aperture_holds(aperture, right - 1, dy))
        right--;
    return (struct chord){(int8_t)left, (int8_t)right};
}

/* The power of two that brings values of up to `greatest` nearest to the limit. */
static float unit_for(double greatest)
{
    return (float)exp2(DISK_VALUE_BITS - ceil(log2(greatest)));
}

bool aperture_lower(struct planner *planner, struct aperture aperture, double highlights,
                    enum border border, const struct levels *levels, struct error *error)
{
    const int radius = aperture.radius;
    const size_t shapes = (size_t)radius + 1;
    struct chord *chords = planner_table(planner, shapes * shapes, sizeof *chords, error);
    float *inverse_areas = chords ? planner_table(planner, shapes, sizeof(float), error) : NULL;
    if (!inverse_areas)
        return false;
    for (int whole = planner->strength ? 1 : radius; whole <= radius; whole++) {
        int area = 0;
        aperture.radius = whole;
        for (int dy = -whole; dy <= whole; dy++) {
            const struct chord chord = chords[whole * (whole + 1) + dy] = chord_at(&aperture, dy);
            area += chord.right - chord.left;
        }
        inverse_areas[whole] = 1.0F / (float)area;
    }

    const double top = shape_top(planner->shape);
    const double white = levels->alpha == ALPHA_PREMULTIPLY ? top * top : top;
    struct pass pass = planner_pass(planner, PRIMITIVE_VARYING_DISK);
    pass.footprint = footprint_centred(radius, radius, border);
    pass.levels = *levels;
    pass.varying_disk = (struct varying_disk){
        .radius = radius,
        .chords = chords,
        .inverse_areas = inverse_areas,
        .highlights = (float)highlights,
        .colour_unit = unit_for(white * (1 + highlights)),
        .alpha_unit = unit_for(top),
    };
    if (planner->strength) {
        pass.mask = planner->strength->number;
        pass.mask_shape = planner->strength->shape;
    }
    return planner_add(planner, &pass, error);
}
