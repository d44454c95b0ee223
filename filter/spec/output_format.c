#include "filter/spec/output_format.h"

const struct codec *format_same(const struct codec *source, const struct source_info *info)
{
    if (info->frames > 1)
        return source->animation ? source : codec_named("webp");
    if (codec_writes(source))
        return source;
    return codec_named(source->mostly_photographs && !shape_has_alpha(info->shape) ? "jpeg"
                                                                                   : "png");
}

static bool holds(const struct codec *codec, const struct source_info *source, int depth)
{
    return MAX(source->shape.width, source->shape.height) <= codec->holds.max_side &&
           (codec->holds.alpha || !shape_has_alpha(source->shape)) &&
           (codec->holds.sixteen_bits || depth != 16) && (codec->animation || source->frames == 1);
}

const struct codec *format_auto(const struct source_info *source, bool accepts_webp, int depth)
{
    const struct codec *webp = codec_named("webp"), *jpeg = codec_named("jpeg");
    if (accepts_webp && holds(webp, source, depth))
        return webp;
    return holds(jpeg, source, depth) ? jpeg : codec_named("png");
}
