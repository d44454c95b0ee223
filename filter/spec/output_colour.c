#include "filter/spec/output_colour.h"

#include "filter/planner/colour_map.h"

/* What becomes of a picture whose description cannot simply be carried. */
enum remedy {
    CONVERT,        /* To sRGB, with no description. */
    DESCRIBE_GREY,  /* The samples stay, under an equivalent profile. */
    DESCRIBE_RGB,   /* Likewise. */
    KEEP_PRIMARIES, /* The samples get sRGB's curve, and a profile tells their primaries. */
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

static bool write_profile(struct colour_info *colour, struct space *space, enum profile_form form,
                          struct planner *planner, struct error *error)
{
    uint8_t *profile = planner_host_block(planner, SPACE_MAX_PROFILE_BYTES, error);
    if (!profile)
        return false;
    colour->icc = (struct buffer){profile, space_write_profile(space, form, profile)};
    return colour->icc.size || fail_out_of_memory(error);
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
                colour_map_lower(planner, space, true, error));
    default:
        return colour_map_lower(planner, space, false, error);
    }
}

/* Sets the outcome's profile if it writes one, and leaves the rest of its description alone. */
static bool apply(enum remedy remedy, const struct description *description,
                  struct colour_outcome *outcome, struct planner *planner, struct error *error)
{
    if (is_srgb(description))
        return true;
    const size_t bytes = space_bytes(description);
    if (!planner_continue(planner, error) ||
        !account_charge(work_account(planner->work), bytes, error))
        return false;
    struct space space;
    space_open(&space, description);
    outcome->broken |= space.kind == SPACE_BROKEN;
    if (space.kind == SPACE_TABLES)
        outcome->host_profile = description->profile;
    const bool done = space.kind != SPACE_MATRIX ||
                      apply_to_matrix(remedy, &outcome->written, &space, planner, error);
    space_close(&space);
    account_refund(work_account(planner->work), bytes);
    return done;
}

bool colour_lower_to_srgb(struct colour_outcome *outcome, struct planner *planner,
                          struct error *error)
{
    const struct description description = description_of(&outcome->written, planner->shape);
    outcome->broken = outcome->written.broken_profile;
    drop_description(&outcome->written);
    return apply(CONVERT, &description, outcome, planner, error);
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

/* PNG takes all that its source had, since viewers rank the chunks as description_of() does. Other
 * formats rank them differently, so they get only the description that counts. */
static bool carry(const struct description *description, const struct codec *codec,
                  struct colour_outcome *outcome, struct planner *planner, struct error *error)
{
    struct colour_info *colour = &outcome->written;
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
                 outcome, planner, error);
}

bool colour_lower_for_format(struct colour_outcome *outcome, const struct file_options *options,
                             bool stays_grey, struct planner *planner, struct error *error)
{
    const struct description description = description_of(&outcome->written, planner->shape);
    if (is_held(&description, options->codec, shape_colours(planner->shape) == 1, stays_grey))
        return carry(&description, options->codec, outcome, planner, error);
    drop_description(&outcome->written);
    return apply(choose_remedy(&description, options, stays_grey), &description, outcome, planner,
                 error);
}

bool colour_follow_to_rgb(struct colour_outcome *outcome, struct planner *planner,
                          struct error *error)
{
    const struct description grey =
        description_of(&outcome->written, (struct shape){.channels = 1});
    if (grey.by != DESCRIBED_BY_PROFILE)
        return true;
    drop_description(&outcome->written);
    return apply(DESCRIBE_RGB, &grey, outcome, planner, error);
}

bool colour_as_rgb_profile(const struct colour_info *colour, struct shape shape,
                           struct bytes *profile, struct planner *planner, struct error *error)
{
    const struct description description = description_of(colour, shape);
    *profile = description.profile;
    if (description.tone_mapped_light)
        warnings_add(
            planner->warnings,
            "an overlay or the image under it is HDR, so the overlay's levels were used as "
            "they are; profile=srgb converts the image first");
    if (description.tone_mapped_light || (profile->size > 0 && shape_colours(shape) == 3))
        return true;
    struct colour_outcome made = {0};
    const bool done = apply(DESCRIBE_RGB, &description, &made, planner, error);
    *profile = (struct bytes){made.written.icc.data, made.written.icc.size};
    return done;
}
