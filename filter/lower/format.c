#include "filter/lower/format.h"

#include "codec/animation/encoder.h"

/* What a result's file has to hold. */
struct needs {
    struct shape shape;
    bool animation, lossless, sixteen_bits;
};

static bool holds(const struct codec *codec, struct needs needs)
{
    return MAX(needs.shape.width, needs.shape.height) <= codec->holds.max_side &&
           (codec->holds.alpha || !shape_has_alpha(needs.shape)) &&
           (codec->holds.sixteen_bits || !needs.sixteen_bits) &&
           (codec->animation || !needs.animation);
}

static const struct codec *jpeg_or_png(struct needs needs)
{
    const struct codec *jpeg = codec_named("jpeg");
    return !needs.lossless && holds(jpeg, needs) ? jpeg : codec_named("png");
}

static const struct codec *format_same(const struct plan_sources *sources, struct needs needs)
{
    const struct codec *source = sources->codec;
    /* blurd writes AVIF in 8 bits, so only PNG keeps all of a deeper lossless one. */
    if (needs.lossless && needs.sixteen_bits && sources->image->lossless &&
        sources->image->shape.depth == 16)
        return codec_named("png");
    if (needs.animation)
        return source->animation ? source : codec_named("webp");
    if (codec_writes(source))
        return source;
    return source->mostly_photographs ? jpeg_or_png(needs) : codec_named("png");
}

static const struct codec *format_auto(bool accepts_webp, struct needs needs)
{
    const struct codec *webp = codec_named("webp");
    return accepts_webp && holds(webp, needs) ? webp : jpeg_or_png(needs);
}

/* For a source with metadata to carry, in a format in which blurd writes none. */
static bool replace_same(const struct lowering *lowering, struct needs needs,
                         const struct codec **codec)
{
    const struct codec *source = lowering->sources->codec;
    if (needs.animation)
        return key_fail(lowering->error, "metadata",
                        "cannot be carried: format same keeps this file as a %s, in which blurd "
                        "writes none; name another format, or leave metadata out",
                        (*codec)->title);
    *codec = source->mostly_photographs ? jpeg_or_png(needs) : codec_named("png");
    warnings_add(lowering->sources->warnings,
                 "blurd writes no metadata in %s, so format same gave %s", source->title,
                 (*codec)->title);
    return true;
}

bool format_choose(const struct lowering *lowering, int index, struct file_options *options)
{
    const struct plan_sources *sources = lowering->sources;
    const struct value *output = lowering->spec->results[index].output;
    const struct shape result = lowering->planner.shape;
    const struct value *quality = &output[OUTPUT_QUALITY], *depth = &output[OUTPUT_DEPTH];
    const bool same = output_format_is(output, "same");
    const bool lossless = output[OUTPUT_LOSSLESS].given
                              ? output[OUTPUT_LOSSLESS].flag
                              : same && !quality->given && sources->image->lossless;
    const struct needs needs = {
        .shape = result,
        .animation = sources->image->frames > 1,
        .lossless = lossless,
        .sixteen_bits = depth->given ? depth->integer == 16 : lossless && result.depth == 16,
    };
    const struct codec *codec = output_named_codec(output);
    if (!codec)
        codec = same ? format_same(sources, needs) : format_auto(sources->accepts_webp, needs);
    if ((sources->with_metadata >> index & 1) && !codec->holds.metadata &&
        !replace_same(lowering, needs, &codec))
        return false;
    const int usual_quality = codec == codec_named("avif") ? USUAL_AVIF_QUALITY : USUAL_QUALITY;
    *options = (struct file_options){codec, quality->given ? quality->integer : usual_quality,
                                     lossless, .compression = output[OUTPUT_COMPRESSION].choice};
    if (codec == codec_named("tiff") && !depth->given) {
        options->fax = sources->codec == codec || output[OUTPUT_FRAMES].choice == FRAMES_ALL ||
                       output[OUTPUT_FRAME].given;
        options->jpeg_page = same && !lossless && sources->image->is_jpeg_page;
    }
    if (needs.animation && sources->image->paged && !codec->animation->holds_pages)
        return key_fail(lowering->error, "frames",
                        "cannot all be kept: only format tiff holds a TIFF's pages; use that, or "
                        "frames=first or frame for one page");
    return output_check_depth(output, codec, lowering->error);
}

static bool check_one_frame(const struct lowering *lowering)
{
    const struct plan_sources *sources = lowering->sources;
    const struct source_info *image = sources->image;
    const size_t number = spec_frame(lowering->spec);
    if (number != image->first_frame && image->file_frames == 0)
        return key_fail(lowering->error, "frame",
                        "must be 0: blurd reads only the first of this %s file's %s",
                        sources->codec->title, image->animated ? "frames" : "pictures");
    if (number != image->first_frame)
        return key_fail(lowering->error, "frame",
                        "is %zu, but the file has %zu, and they are counted from 0", number,
                        image->file_frames);
    if (lowering->spec->output[OUTPUT_FRAME].given)
        return true;
    if (image->animated)
        warnings_add(sources->warnings, "the source is animated; this is its first frame");
    if (image->paged)
        warn_of_unread_pictures(sources->codec, sources->warnings);
    return true;
}

bool format_check_frames(const struct lowering *lowering)
{
    const struct spec *spec = lowering->spec;
    const struct plan_sources *sources = lowering->sources;
    const struct source_info *image = sources->image;
    if (!spec_wants_all_frames(spec))
        return check_one_frame(lowering);
    /* Otherwise `same` implies it, for an animation and for a TIFF's pages. */
    const bool asked = spec->output[OUTPUT_FRAMES].given;
    if (image->more_pictures && (asked || image->animated || sources->codec == codec_named("tiff")))
        return key_fail(lowering->error, "frames",
                        "cannot all be kept: blurd reads only the first of this %s file's %s; use "
                        "frames=first to get that one",
                        sources->codec->title, image->animated ? "frames" : "pages or pictures");
    for (int i = 0; !asked && image->frames > 1 && i < spec->result_count; i++)
        if (!output_format_is(spec->results[i].output, "same") &&
            !output_format_is(spec->results[i].output, "json"))
            return key_fail(lowering->error, "frames",
                            "is required here, as first or all: the image %s, and format "
                            "same would keep its frames but \"%s\" would not",
                            image->paged ? "has several pages" : "is animated",
                            spec->results[i].name);
    return true;
}
