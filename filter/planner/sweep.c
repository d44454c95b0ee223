/* Lays out the tracks of filter/plan/sweep.h, so that they cover little more than the streaks. */
#include "filter/planner/sweep.h"

#include "filter/plan/sweep.h"

#define TURN (2 * M_PI)
/* In pixels. Reading between two tracks blurs across the streaks, here by a sigma of 0.27. */
#define TRACK_GAP (2.0 / 3)
/* More than the back ends' floats can misplace a pixel by. */
#define SLACK 0.1

/* A longer arc is sampled over a pixel apart. That bounds the work for a long, thin picture, whose
 * arcs lie almost wholly outside it. */
enum { MOST_ARC_SAMPLES = 8192 };

struct interval {
    double low, high;
};

/* The part of the picture that a patch is for, in the quadrant's mirrored frame. */
struct sector {
    struct interval radii, turns;
};

static bool is_empty(struct sector sector)
{
    return sector.radii.low > sector.radii.high;
}

/* How far the picture's pixels go from the centre on one axis; negative if there are none. */
static double reach(const struct pass *pass, int quadrant, enum axis axis)
{
    const double centre = axis == AXIS_X ? pass->sweep.centre_x : pass->sweep.centre_y;
    const int size = axis == AXIS_X ? pass->source.width : pass->source.height;
    return (quadrant >> axis & 1 ? centre : size - 1 - centre) + SLACK;
}

static double farthest(const struct pass *pass, int quadrant)
{
    const double x = reach(pass, quadrant, AXIS_X), y = reach(pass, quadrant, AXIS_Y);
    return x > 0 && y > 0 ? hypot(x, y) : -1;
}

static struct sector sector_of(const struct pass *pass, int band, int quadrant)
{
    const struct sweep *sweep = &pass->sweep;
    const double x = reach(pass, quadrant, AXIS_X), y = reach(pass, quadrant, AXIS_Y);
    const struct interval own = {band / (double)sweep->per_band,
                                 (band + 1) / (double)sweep->per_band};
    struct sector sector = {{fmax(sweep->short_radius - SLACK, 0), farthest(pass, quadrant)}, own};
    if (sweep->spins) {
        sector.radii.low = fmax(sector.radii.low, own.low - SLACK);
        sector.radii.high = fmin(sector.radii.high, own.high + SLACK);
        if (!is_empty(sector))
            sector.turns = (struct interval){acos(fmin(x / sector.radii.low, 1)) / TURN,
                                             asin(fmin(y / sector.radii.low, 1)) / TURN};
    } else {
        const double leaves = fmin(x / fabs(cos(own.high * TURN)), y / sin(own.low * TURN));
        sector.radii.high = fmin(sector.radii.high, leaves);
    }
    return sector;
}

static struct rect bounds_of(const struct pass *pass, struct sector sector, int quadrant)
{
    const double from = sector.turns.low * TURN, to = sector.turns.high * TURN;
    const struct interval away[] = {
        [AXIS_X] = {sector.radii.low * cos(to), sector.radii.high * cos(from)},
        [AXIS_Y] = {sector.radii.low * sin(from), sector.radii.high * sin(to)}};
    const double centre[] = {pass->sweep.centre_x, pass->sweep.centre_y};
    int first[2], count[2];
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        first[axis] =
            (int)floor(centre[axis] + (quadrant >> axis & 1 ? -away[axis].high : away[axis].low));
        count[axis] = (int)ceil(away[axis].high - away[axis].low) + 2;
    }
    const struct rect all = {first[AXIS_X], first[AXIS_Y], count[AXIS_X], count[AXIS_Y]};
    return rect_overlap(all, shape_rect(pass->source));
}

static struct sweep_axis axis_of(int count, double first, double step)
{
    return (struct sweep_axis){count, (float)first, (float)step, (float)(1 / step)};
}

/* From one side of `across` to the other, where a unit of that is so many pixels. */
static struct sweep_axis tracks_over(struct interval across, double pixels_per_unit)
{
    const double width = fmax(across.high - across.low, 1e-6);
    const int gaps = CLAMP((int)ceil(width * pixels_per_unit / TRACK_GAP), 1, SWEEP_MAX_TRACKS - 1);
    return axis_of(gaps + 1, across.low, width / gaps);
}

/* With a spare sample at each end. */
static struct sweep_axis samples_over(double from, double to, double step)
{
    return axis_of((int)ceil((to - from) / step) + 2, from - step, step);
}

static void set_scales(struct sweep_patch *patch, const struct pass *pass, double longest_streak)
{
    const double top = shape_top(pass->source), most = 0x1p31 / (longest_streak + 4);
    for (int c = 0; c < pass->source.channels; c++) {
        const bool premultiplied =
            pass->levels.alpha == ALPHA_PREMULTIPLY && c < shape_colours(pass->source);
        patch->scales[c] = (float)(0.99 * most / (premultiplied ? top * top : top));
        patch->units[c] = 1 / patch->scales[c];
    }
}

static struct sweep_patch patch_of(const struct pass *pass, struct sector sector, int quadrant)
{
    const struct sweep *sweep = &pass->sweep;
    struct sweep_patch patch = {.bounds = bounds_of(pass, sector, quadrant)};
    const double outer = sector.radii.high, half = sweep->half_arc;
    if (sweep->spins) {
        const double step = fmax(1 / (TURN * fmax(outer, 2)), 2 * half / MOST_ARC_SAMPLES);
        patch.across = tracks_over(sector.radii, 1);
        patch.along = samples_over(sector.turns.low - half, sector.turns.high + half, step);
        set_scales(&patch, pass, 2 * half / step);
    } else {
        patch.across = tracks_over(sector.turns, TURN * outer);
        patch.along = samples_over(sector.radii.low * sweep->keep, outer, 1);
        set_scales(&patch, pass, outer * (1 - sweep->keep));
    }
    return patch;
}

/* Arcs that overlap would be sampled twice. So if a ring's add up to a turn, circles replace them.
 */
static void join_into_circles(struct sweep_patch *patches, const struct pass *pass)
{
    struct sweep_patch widest = {0};
    struct rect bounds = {0};
    double turns = 0, outermost = -1;
    for (const struct sweep_patch *patch = patches; patch < patches + QUADRANTS; patch++) {
        if (patch->along.count == 0)
            continue;
        turns += (double)patch->along.count * patch->along.step;
        bounds = outermost < 0 ? patch->bounds : rect_hull(bounds, patch->bounds);
        const double width = (double)(patch->across.count - 1) * patch->across.step;
        if (width > outermost) {
            outermost = width;
            widest = *patch;
        }
    }
    if (turns < 1)
        return;
    const int count = (int)ceilf(widest.along.per_step);
    widest.along = axis_of(count, 0, 1.0 / count);
    widest.bounds = bounds;
    widest.circles = true;
    set_scales(&widest, pass, 2.0 * pass->sweep.half_arc * count);
    patches[0] = widest;
    for (int quadrant = 1; quadrant < QUADRANTS; quadrant++)
        patches[quadrant] = (struct sweep_patch){.circles = true};
}

/* `length` is that of a streak one pixel from the centre. */
static bool lower(struct planner *planner, struct pass *pass, const double centre[2], double length,
                  struct error *error)
{
    struct sweep *sweep = &pass->sweep;
    sweep->centre_x = (float)(centre[AXIS_X] * pass->source.width - 0.5);
    sweep->centre_y = (float)(centre[AXIS_Y] * pass->source.height - 0.5);
    sweep->short_radius = (float)fmin(SWEEP_SHORT / length, 2 * IMAGE_MAX_SIDE);
    double radius = 1;
    for (int quadrant = 0; quadrant < QUADRANTS; quadrant++)
        radius = fmax(radius, farthest(pass, quadrant));
    sweep->band_count = (int)ceil((sweep->spins ? 1 : TURN / 4) * radius / SWEEP_BAND_PIXELS);
    sweep->per_band = sweep->spins ? 1.0F / SWEEP_BAND_PIXELS : 4.0F * (float)sweep->band_count;

    struct sweep_patch *patches =
        planner_table(planner, (size_t)sweep->band_count * QUADRANTS, sizeof *patches, error);
    if (!patches)
        return false;
    sweep->patches = patches;
    for (int band = 0; band < sweep->band_count; band++, patches += QUADRANTS) {
        for (int quadrant = 0; quadrant < QUADRANTS; quadrant++) {
            const struct sector sector = sector_of(pass, band, quadrant);
            if (!is_empty(sector))
                patches[quadrant] = patch_of(pass, sector, quadrant);
        }
        if (sweep->spins)
            join_into_circles(patches, pass);
        for (int quadrant = 0; quadrant < QUADRANTS; quadrant++) {
            patches[quadrant].first_sum = sweep->all_sums;
            sweep->most_sums = MAX(sweep->most_sums, patch_sum_count(&patches[quadrant]));
            sweep->all_sums += patch_sum_count(&patches[quadrant]);
        }
    }
    return planner_add(planner, pass, error);
}

static struct pass sweep_pass(const struct planner *planner, enum border border,
                              const struct levels *levels)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_SWEEP);
    pass.footprint = footprint_centred(planner->shape.width, planner->shape.height, border);
    pass.levels = *levels;
    pass.sweep = (struct sweep){.keep = 1};
    return pass;
}

bool zoom_lower(struct planner *planner, const double centre[2], double amount,
                const struct levels *levels, struct error *error)
{
    struct pass pass = sweep_pass(planner, BORDER_CLAMP, levels);
    pass.sweep.keep = (float)(1 - amount);
    for (int tap = 0; tap < SWEEP_TAPS; tap++)
        pass.sweep.taps[tap].outward = table_weight(-amount * (tap + 0.5) / SWEEP_TAPS);
    return lower(planner, &pass, centre, amount, error);
}

bool spin_lower(struct planner *planner, const double centre[2], double turns, enum border border,
                const struct levels *levels, struct error *error)
{
    struct pass pass = sweep_pass(planner, border, levels);
    pass.sweep.spins = true;
    pass.sweep.half_arc = table_weight(turns / 2);
    for (int tap = 0; tap < SWEEP_TAPS; tap++) {
        const double angle = TURN * turns * ((tap + 0.5) / SWEEP_TAPS - 0.5);
        pass.sweep.taps[tap].outward = table_weight(cos(angle) - 1);
        pass.sweep.taps[tap].sideways = table_weight(sin(angle));
    }
    return lower(planner, &pass, centre, TURN * turns, error);
}
