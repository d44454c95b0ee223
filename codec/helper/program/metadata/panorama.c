/* GPano says where a picture lies in a full panorama, in pixels. Those numbers have to follow a
 * resize or a crop, or viewers will bend the result or refuse it. */
#include <math.h>
#include <stdlib.h>

#include "codec/helper/program/metadata/findings.h"

enum { MOST_PIXELS = 1000000000 };

/* Along one axis. */
struct span {
    double cropped, full, offset;
};

/* NAN if it is no number. */
static double number_or(const struct xmp_value *value, double otherwise)
{
    if (value->state == VALUE_ABSENT)
        return otherwise;
    char *end;
    const double number = strtod(value->text, &end);
    return value->state == VALUE_FOUND && !*end && fabs(number) <= MOST_PIXELS ? number : NAN;
}

/* With no numbers, the picture is the full panorama. */
static struct span read_span(const struct xmp_value *values, int axis, int side)
{
    const double cropped = number_or(&values[GPANO_CROPPED + axis], side);
    return (struct span){cropped, number_or(&values[GPANO_FULL + axis], cropped),
                         number_or(&values[GPANO_OFFSET + axis], 0)};
}

/* The source may have been resized by a program that left the numbers alone. That does no harm, but
 * other proportions mean that it was cropped or turned, and nothing says how. */
static bool fit_source(const struct span spans[2], const int sides[2])
{
    for (int axis = 0; axis < 2; axis++)
        if (!(spans[axis].cropped >= 1 && spans[axis].full >= 1) || isnan(spans[axis].offset))
            return false;
    const double rounding = 1.0 / MIN(sides[0], sides[1]);
    return fabs(log(spans[0].cropped * sides[1] / (spans[1].cropped * sides[0]))) <=
           0.01 + rounding;
}

static struct span follow(struct span source, double start, double length, int side)
{
    const double scale = side / (length * source.cropped);
    struct span result = {side, round(source.full * scale),
                          round((source.offset + start * source.cropped) * scale)};
    /* Rounding must not push the picture over the panorama's edge. */
    if (source.offset + source.cropped <= source.full)
        result.offset = MIN(result.offset, result.full - side);
    return result;
}

static void set_number(struct xmp_value *value, double number, bool even_if_absent)
{
    if (value->state == VALUE_ABSENT && !even_if_absent)
        return;
    *value = (struct xmp_value){VALUE_FOUND, .count = 1};
    snprintf(value->text, sizeof value->text, "%lld", llround(number));
}

uint32_t panorama_follow(struct xmp_value *values, const struct metadata_order *order)
{
    bool is_panorama = false;
    for (int i = 0; i < XMP_PROPERTY_COUNT; i++)
        is_panorama |=
            xmp_properties[i].group == METADATA_PANORAMA && values[i].state == VALUE_FOUND;
    if (!is_panorama)
        return 0;
    const struct shown_part *part = &order->part;
    if (part->length[0] == 0)
        return HELPER_PANORAMA_MOVED;
    const struct span spans[] = {read_span(values, 0, order->source_sides[0]),
                                 read_span(values, 1, order->source_sides[1])};
    if (!fit_source(spans, order->source_sides))
        return HELPER_PANORAMA_UNFIT;
    const bool is_cut = part->length[0] < 1 || part->length[1] < 1;
    for (int axis = 0; axis < 2; axis++) {
        const struct span span =
            follow(spans[axis], part->start[axis], part->length[axis], order->sides[axis]);
        set_number(&values[GPANO_CROPPED + axis], span.cropped, is_cut);
        set_number(&values[GPANO_FULL + axis], span.full, is_cut);
        set_number(&values[GPANO_OFFSET + axis], span.offset, is_cut);
    }
    return 0;
}
