#include "filter/lower/colour.h"

#include <math.h>
#include <string.h>

#include "codec/colour/space.h"
#include "codec/colour/tone_map.h"
#include "filter/planner/mixing.h"

/* What becomes of a picture whose description cannot simply be carried. */
enum remedy {
    CONVERT,        /* To sRGB, with no description. */
    DESCRIBE_GREY,  /* The samples stay, under an equivalent profile. */
    DESCRIBE_RGB,   /* Likewise. */
    KEEP_PRIMARIES, /* The samples get sRGB's curve, and a profile tells their primaries. */
    CONVERT_IF_FAR, /* To sRGB, but only from a curve that is far from sRGB's. */
    CONVERT_BACK,   /* An sRGB overlay is converted to the described space. */
};

static bool is_srgb(const struct description *description)
{
    return description_has_srgb_primaries(description) &&
           description_has_srgb_transfer(description);
}

static void drop_description(struct colour_info *colour)
{
    *colour = (struct colour_info){.density = colour->density};
}

static const float *tabulate(struct planner *planner, const struct space *space, int channel,
                             struct error *error)
{
    const int top = shape_top(planner->shape);
    float *curve = planner_table(planner, (size_t)top + 1, sizeof *curve, error);
    for (int level = 0; curve && level <= top; level++)
        curve[level] = table_weight(top * space_light(space, channel, (double)level / top));
    return curve;
}

/* Brings the current picture to sRGB's curve and, unless it `keeps_primaries`, to sRGB's primaries.
 * Colours outside those are clipped. */
static bool lower_map(struct planner *planner, const struct space *space, bool keeps_primaries,
                      struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_COLOUR_MAP);
    struct colour_map *map = &pass.colour_map;
    const int colours = shape_colours(pass.source);
    for (int c = 0; c < colours; c++) {
        const bool as_first = c > 0 && space->curves[c] == space->curves[0];
        map->curves[c] = as_first ? map->curves[0] : tabulate(planner, space, c, error);
        if (!map->curves[c])
            return false;
        for (int i = 0; i < colours; i++)
            map->matrix[c][i] = table_weight(keeps_primaries ? c == i : space->to_srgb[c][i]);
    }
    return planner_levels_from_light(planner, ALPHA_KEEP, &pass.levels, error) &&
           planner_add(planner, &pass, error);
}

/* For each 16-bit level under sRGB's curve, the space's level for the same light. HDR has its
 * diffuse white for sRGB's white. Curves only rise, so one sweep inverts them. */
static const float *tabulate_back(struct planner *planner, const struct space *space, int channel,
                                  struct error *error)
{
    const double top = UINT16_MAX;
    float *curve = planner_table(planner, UINT16_MAX + 1, sizeof *curve, error);
    for (int level = 0, found = 0; curve && level <= UINT16_MAX; level++) {
        const double light = transfer_light(&srgb_transfer, level / top);
        const double wanted = space->description.tone_mapped_light ? tone_map_light(light) : light;
        while (found < UINT16_MAX && space_light(space, channel, found / top) < wanted)
            found++;
        curve[level] = (float)found;
    }
    return curve;
}

/* A colour map can end only in sRGB's curve or in none. So one pass changes the primaries, and a
 * second the curve, with 16 bits between them. */
static bool lower_map_back(struct planner *planner, const struct space *space, struct error *error)
{
    struct space srgb = {.description.transfer = srgb_transfer};
    memcpy(srgb.to_srgb, space->from_srgb, sizeof srgb.to_srgb);
    const int colours = shape_colours(planner->shape);
    if (!planner_set_depth(planner, 16, error) ||
        (colours == 3 && !lower_map(planner, &srgb, false, error)))
        return false;
    struct pass pass = planner_pass(planner, PRIMITIVE_COLOUR_MAP);
    struct colour_map *map = &pass.colour_map;
    for (int c = 0; c < colours; c++) {
        const bool as_first = c > 0 && space->curves[c] == space->curves[0];
        map->curves[c] = as_first ? map->curves[0] : tabulate_back(planner, space, c, error);
        map->matrix[c][c] = 1;
        if (!map->curves[c])
            return false;
    }
    return planner_levels(planner, ALPHA_KEEP, false, &pass.levels, error) &&
           planner_add(planner, &pass, error);
}

static bool write_profile(struct colour_info *colour, struct space *space, enum profile_form form,
                          struct planner *planner, struct error *error)
{
    uint8_t *profile = planner_host_block(planner, SPACE_MAX_PROFILE_BYTES, error);
    if (!profile)
        return false;
    colour->icc = (struct buffer){profile, space_write_profile(space, form, profile)};
    return colour->icc.size || fail_out_of_memory(error);
}

/* Judged at a dark level, where curves differ most. */
static bool is_far_from_srgb(const struct space *space)
{
    const double level = 0.25, light = space_light(space, 0, level);
    return space->description.tone_mapped_light ||
           fabs(log2(light / transfer_light(&srgb_transfer, level))) > 1;
}

static bool apply_to_matrix(enum remedy remedy, struct colour_info *colour, struct space *space,
                            struct planner *planner, struct error *error)
{
    switch (remedy) {
    case DESCRIBE_GREY:
        return write_profile(colour, space, FORM_GREY, planner, error);
    case DESCRIBE_RGB:
        return write_profile(colour, space, FORM_RGB, planner, error);
    case KEEP_PRIMARIES:
        return write_profile(colour, space, FORM_RGB_WITH_SRGB_CURVE, planner, error) &&
               (description_has_srgb_transfer(&space->description) ||
                lower_map(planner, space, true, error));
    case CONVERT_IF_FAR:
        return !is_far_from_srgb(space) || lower_map(planner, space, false, error);
    case CONVERT_BACK:
        return lower_map_back(planner, space, error);
    default:
        return lower_map(planner, space, false, error);
    }
}

/* Sets the state's profile if it writes one, and leaves the rest of its description alone. */
static bool apply(enum remedy remedy, const struct description *description,
                  struct colour_state *state, struct planner *planner, struct error *error)
{
    if (is_srgb(description))
        return true;
    const size_t bytes = space_bytes(description);
    if (!planner_continue(planner, error) ||
        !account_charge(work_account(planner->work), bytes, error))
        return false;
    struct space space;
    space_open(&space, description);
    state->broken |= space.kind == SPACE_BROKEN;
    if (space.kind == SPACE_TABLES)
        state->host_profile = description->profile;
    const bool done = space.kind != SPACE_MATRIX ||
                      apply_to_matrix(remedy, &state->written, &space, planner, error);
    space_close(&space);
    account_refund(work_account(planner->work), bytes);
    return done;
}

void colour_start_plan(struct lowering *lowering, bool again)
{
    lowering->to_srgb = again || lowering->spec->output[OUTPUT_PROFILE].choice == PROFILE_SRGB;
    memset(lowering->notes->conversions, 0, sizeof lowering->notes->conversions);
    lowering->notes->broken_colour = false;
}

bool colour_needs_new_plan(const struct lowering *lowering)
{
    return !lowering->to_srgb && lowering->notes->conversions[0].from.size > 0;
}

/* Sets `*profile` to an RGB profile that means what the description does; to an empty one for sRGB.
 * PQ and HLG have none. */
static bool as_rgb_profile(struct lowering *lowering, const struct description *description,
                           struct shape shape, struct bytes *profile)
{
    *profile = description->profile;
    if (profile->size > 0 && shape_colours(shape) == 3)
        return true;
    struct colour_state made = {0};
    const bool done = apply(DESCRIBE_RGB, description, &made, &lowering->planner, lowering->error);
    *profile = (struct bytes){made.written.icc.data, made.written.icc.size};
    return done;
}

/* The host converts from one profile to the other. No profile describes HDR, so if either picture
 * is that, the overlay goes to sRGB and passes take it on from there. */
bool colour_match_overlay(struct lowering *lowering, int index)
{
    struct planner *planner = &lowering->planner;
    const struct source_info *image = lowering->sources->image,
                             *overlay = lowering->sources->picture_infos[index];
    const struct colour_info *image_colour =
        lowering->to_srgb ? &(struct colour_info){0} : &image->colour;
    const struct description own = description_of(&overlay->colour, overlay->shape);
    const struct description under = description_of(image_colour, image->shape);
    const bool hdr = own.tone_mapped_light || under.tone_mapped_light;
    if (hdr && own.by == under.by &&
        memcmp(overlay->colour.cicp, image_colour->cicp, sizeof image_colour->cicp) == 0)
        return true;
    struct conversion conversion = {0};
    if (shape_colours(overlay->shape) == 3 && !own.tone_mapped_light &&
        (!as_rgb_profile(lowering, &own, overlay->shape, &conversion.from) ||
         (!hdr && !as_rgb_profile(lowering, &under, image->shape, &conversion.to))))
        return false;
    if (!bytes_equal(conversion.from, conversion.to))
        lowering->notes->conversions[1 + index] = conversion;
    struct colour_state unused = {0};
    return (!own.tone_mapped_light || apply(CONVERT, &own, &unused, planner, lowering->error)) &&
           (!hdr || apply(CONVERT_BACK, &under, &unused, planner, lowering->error));
}

bool colour_begin(struct lowering *lowering, struct colour_state *colour)
{
    const struct source_info *image = lowering->sources->image;
    *colour = (struct colour_state){.written = image->colour};
    if (orientation_swaps_axes(output_orientation(lowering->spec->output, image)))
        colour->written.density = density_turned(colour->written.density);
    if (!lowering->to_srgb)
        return true;
    const struct description description = description_of(&image->colour, image->shape);
    colour->broken = image->colour.broken_profile;
    drop_description(&colour->written);
    return apply(CONVERT, &description, colour, &lowering->planner, lowering->error);
}

bool colour_follow_step(struct lowering *lowering, struct colour_state *colour, struct shape before,
                        int first_pass)
{
    struct planner *planner = &lowering->planner;
    for (int i = first_pass; i < planner->plan->pass_count; i++)
        if (planner->plan->passes[i].primitive == PRIMITIVE_REMAP &&
            planner->plan->passes[i].remap.transpose)
            colour->written.density = density_turned(colour->written.density);
    if (shape_colours(planner->shape) == shape_colours(before))
        return true;
    /* The step turned grey into RGB, which a grey profile cannot describe. */
    const struct description grey = description_of(&colour->written, before);
    if (grey.by != DESCRIBED_BY_PROFILE)
        return true;
    drop_description(&colour->written);
    return apply(DESCRIBE_RGB, &grey, colour, planner, lowering->error);
}

bool colour_for_networks(struct lowering *lowering, const struct colour_state *colour)
{
    const struct description description =
        description_of(&colour->written, lowering->planner.shape);
    return apply(CONVERT_IF_FAR, &description, &(struct colour_state){0}, &lowering->planner,
                 lowering->error);
}

static bool is_held(const struct description *description, const struct codec *codec, bool grey,
                    bool stays_grey)
{
    switch (description->by) {
    case DESCRIBED_BY_CICP:
        return codec->holds.cicp;
    case DESCRIBED_BY_PROFILE:
        return grey ? stays_grey && codec->holds.grey_profile : codec->holds.rgb_profile;
    default:
        return codec->holds.gamma;
    }
}

static enum remedy choose_remedy(const struct description *description,
                                 const struct file_options *options, bool stays_grey)
{
    const struct codec *codec = options->codec;
    if (!codec->holds.rgb_profile || description->tone_mapped_light)
        return CONVERT;
    if (options->lossless || codec->holds.sixteen_bits)
        return stays_grey && codec->holds.grey_profile ? DESCRIBE_GREY : DESCRIBE_RGB;
    /* Eight lossy bits need sRGB's curve: under a straighter one, shadows would band. */
    const bool wide =
        description->profile.size == 0 && !description_has_srgb_primaries(description);
    return wide ? KEEP_PRIMARIES : CONVERT;
}

/* A PNG result gets every description that the source had, since viewers choose among the chunks as
 * description_of() does. Other formats have other rules of precedence, so they get only the one
 * that counts. */
static bool carry(const struct description *description, const struct codec *codec,
                  struct colour_state *state, struct planner *planner, struct error *error)
{
    struct colour_info *colour = &state->written;
    const bool by_cicp = description->by == DESCRIBED_BY_CICP;
    if (!codec->holds.gamma) {
        colour->has_cicp = by_cicp;
        colour->icc.size = description->profile.size;
        return true;
    }
    /* Few programs read a PNG's cICP chunk yet, so a profile goes beside it. */
    const bool needs_profile = by_cicp && colour->icc.size == 0 && !description->tone_mapped_light;
    return !needs_profile ||
           apply(shape_colours(planner->shape) == 1 ? DESCRIBE_GREY : DESCRIBE_RGB, description,
                 state, planner, error);
}

/* The picture `stays_grey` if it is grey and flattening will not make it RGB. */
static bool fit_description(struct colour_state *state, const struct file_options *options,
                            bool stays_grey, struct planner *planner, struct error *error)
{
    const struct description description = description_of(&state->written, planner->shape);
    if (is_held(&description, options->codec, shape_colours(planner->shape) == 1, stays_grey))
        return carry(&description, options->codec, state, planner, error);
    drop_description(&state->written);
    return apply(choose_remedy(&description, options, stays_grey), &description, state, planner,
                 error);
}

static bool lower_flatten(int colour, struct planner *planner, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_FLATTEN);
    for (int c = 0; c < 3; c++)
        pass.flatten.background[c] = (uint8_t)(colour >> (16 - 8 * c));
    pass.target.channels = colour_is_grey(colour) ? shape_colours(pass.source) : 3;
    return planner_add(planner, &pass, error);
}

bool colour_end(struct lowering *lowering, struct colour_state *colour, const struct value *output,
                struct result_note *note)
{
    struct planner *planner = &lowering->planner;
    const struct codec *codec = note->options.codec;
    const int background = output[OUTPUT_BACKGROUND].integer;
    const bool eight_bits = !codec->holds.sixteen_bits || output[OUTPUT_DEPTH].integer == 8;
    const bool flattens = !codec->holds.alpha && shape_has_alpha(planner->shape);
    const bool stays_grey =
        shape_colours(planner->shape) == 1 && (!flattens || colour_is_grey(background));
    if (!fit_description(colour, &note->options, stays_grey, planner, lowering->error))
        return false;
    note->colour = colour->written;
    lowering->notes->broken_colour |= colour->broken;
    if (colour->host_profile.size > 0)
        lowering->notes->conversions[0].from = colour->host_profile;
    return (!eight_bits || planner_set_depth(planner, 8, lowering->error)) &&
           (!flattens || lower_flatten(background, planner, lowering->error));
}
