#include "filter/planner/mixing.h"

static struct pass mix_pass(const struct planner *planner, enum blend blend,
                            const struct coverage_draft *draft)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_MIX);
    pass.footprint = footprint_centred(0, 0, BORDER_CLAMP);
    pass.mix = (struct mix){.blend = blend, .coverage = draft->coverage, .opacity = 1};
    if (draft->coverage.mask_rows) {
        pass.mask = draft->mask.number;
        pass.mask_shape = draft->mask.shape;
    }
    return pass;
}

static void set_base(struct pass *pass, struct picture base)
{
    pass->second = base.number;
    pass->second_source = pass->target = base.shape;
}

static void make_rgb(struct shape *shape)
{
    shape->channels = 3 + shape_has_alpha(*shape);
}

static void set_colour(struct pass *pass, int colour)
{
    if (colour == COLOUR_TRANSPARENT) {
        pass->target.channels = shape_colours(pass->target) + 1;
        return;
    }
    const int top = shape_top(pass->target), per_level = top / 255;
    for (int c = 0; c < 3; c++)
        pass->mix.colour.values[c] = (float)((colour >> (16 - 8 * c) & 0xff) * per_level);
    pass->mix.colour.values[3] = (float)top;
    if (!colour_is_grey(colour))
        make_rgb(&pass->target);
}

static bool add_confined(struct planner *planner, const struct pass *pass, int first,
                         struct error *error)
{
    const struct coverage *coverage = &pass->mix.coverage;
    const bool within_regions =
        coverage->region_count > 0 && !coverage->invert && !coverage->mask_rows;
    return planner_add(planner, pass, error) &&
           (!within_regions || planner_confine(planner, first, error));
}

bool mix_replace(struct planner *planner, struct picture base, int first,
                 const struct coverage_draft *coverage, struct error *error)
{
    if (planner->picture == base.number)
        return true;
    struct pass pass = mix_pass(planner, BLEND_REPLACE, coverage);
    set_base(&pass, base);
    return add_confined(planner, &pass, first, error);
}

bool mix_fill(struct planner *planner, int colour, const struct coverage_draft *coverage,
              struct error *error)
{
    return mix_tint(planner, colour, 1, coverage, error);
}

bool mix_tint(struct planner *planner, int colour, double opacity,
              const struct coverage_draft *coverage, struct error *error)
{
    struct pass pass = mix_pass(planner, BLEND_REPLACE, coverage);
    set_base(&pass, planner_current(planner));
    set_colour(&pass, colour);
    pass.mix.is_fill = true;
    pass.mix.opacity = table_weight(opacity);
    const bool changes_nothing = coverage_is_flat(coverage) && !coverage->coverage.invert &&
                                 (!planner->fixes_layout || shape_equals(pass.target, pass.source));
    return changes_nothing || add_confined(planner, &pass, planner->plan->pass_count, error);
}

bool mix_mosaic(struct planner *planner, struct picture base, struct mosaic mosaic,
                const struct coverage_draft *coverage, struct error *error)
{
    struct pass pass = mix_pass(planner, BLEND_MOSAIC, coverage);
    set_base(&pass, base);
    pass.mix.mosaic = mosaic;
    return add_confined(planner, &pass, planner->plan->pass_count, error);
}

bool mix_clear(struct planner *planner, struct error *error)
{
    return !shape_has_alpha(planner->shape) ||
           mix_combine(planner, BLEND_CLEAR, planner_current(planner), error);
}

/* Completes and adds `pass`: the source's first pixel goes at (x, y), and the coverage is the
 * rectangle that the source then takes up. */
static bool add_placed(struct planner *planner, struct pass *pass, int x, int y,
                       struct error *error)
{
    const struct picture source = planner_current(planner);
    const struct outline outline = {REGION_RECT,    x, y, source.shape.width, source.shape.height,
                                    .corners = NULL};
    struct coverage_draft draft = {0};
    if (!coverage_start(planner, &draft, 1, 0, error))
        return false;
    if (!coverage_add(&draft, &outline, pass->target))
        warnings_add(planner->warnings, "the overlay lies wholly outside the image");
    if (!coverage_index(planner, &draft, pass->target, error))
        return false;
    pass->mix.coverage = draft.coverage;
    pass->mix.left = x;
    pass->mix.top = y;
    if (shape_colours(source.shape) == 3)
        make_rgb(&pass->target);
    return add_confined(planner, pass, planner->plan->pass_count, error);
}

bool mix_over(struct planner *planner, struct picture base, int x, int y, double opacity,
              struct error *error)
{
    struct pass pass = mix_pass(planner, BLEND_OVER, &(struct coverage_draft){0});
    set_base(&pass, base);
    pass.mix.opacity = table_weight(opacity);
    return add_placed(planner, &pass, x, y, error);
}

bool mix_over_colour(struct planner *planner, int colour, int width, int height, int x, int y,
                     struct error *error)
{
    struct pass pass = mix_pass(planner, BLEND_OVER, &(struct coverage_draft){0});
    set_colour(&pass, colour);
    return planner_set_size(planner, &pass, width, height, error) &&
           add_placed(planner, &pass, x, y, error);
}

bool mix_onto_colour(struct planner *planner, int colour, bool keeps_alpha, struct error *error)
{
    struct pass pass = mix_pass(planner, BLEND_OVER, &(struct coverage_draft){0});
    pass.target.channels = shape_colours(pass.source) + keeps_alpha;
    set_colour(&pass, colour);
    return add_placed(planner, &pass, 0, 0, error);
}

bool mix_weigh(struct planner *planner, enum blend blend, const struct coverage_draft *coverage,
               struct error *error)
{
    struct pass pass = mix_pass(planner, blend, coverage);
    pass.target.channels = blend == BLEND_WEIGH_COLOUR ? shape_colours(pass.source) + 1 : 2;
    pass.target.depth = 16;
    return planner_add(planner, &pass, error);
}

bool mix_strength(struct planner *planner, const struct coverage_draft *coverage,
                  struct picture *strength, struct error *error)
{
    const struct picture source = planner_current(planner);
    struct pass pass = mix_pass(planner, BLEND_STRENGTH, coverage);
    pass.target.channels = 1;
    pass.target.depth = 16;
    pass.mix.is_fill = true;
    const bool ok = planner_add(planner, &pass, error);
    *strength = planner_current(planner);
    planner_return_to(planner, source);
    return ok;
}

bool mix_combine(struct planner *planner, enum blend blend, struct picture base,
                 struct error *error)
{
    const struct coverage_draft everything = {.coverage.invert = true};
    struct pass pass = mix_pass(planner, blend, &everything);
    set_base(&pass, base);
    return planner_add(planner, &pass, error);
}

bool mix_start_marks(struct planner *planner, bool everywhere, struct error *error)
{
    struct pass pass = mix_pass(planner, BLEND_REPLACE, &(struct coverage_draft){0});
    pass.target = marks_shape(pass.target);
    set_colour(&pass, everywhere ? 0xffffff : 0);
    pass.mix.is_fill = true;
    return planner_add(planner, &pass, error);
}

bool mix_mark(struct planner *planner, const struct pass *covering, struct error *error)
{
    if (covering->mix.blend != BLEND_OVER) {
        const struct coverage_draft draft = {.coverage = covering->mix.coverage,
                                             .mask = {covering->mask, covering->mask_shape}};
        return mix_fill(planner, 0xffffff, &draft, error);
    }
    struct pass pass = *covering;
    pass.mix.blend = BLEND_MARK;
    set_base(&pass, planner_current(planner));
    planner_return_to(planner, (struct picture){covering->from, covering->source});
    return add_confined(planner, &pass, planner->plan->pass_count, error);
}
