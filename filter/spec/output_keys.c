#include "filter/spec/output_keys.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "codec/metadata.h"

/* What the keys say about formats comes from the codec table, and is filled in once. */
static const char *format_names[CODECS_MAX + 3];
static struct synonym format_synonyms[CODECS_MAX + 1];
static struct phrase deep_formats; /* Those that hold 16 bits. */
static struct phrase animated_formats, metadata_formats;
static char depth_help[640], background_help[640], frames_help[640];

static void list_formats(void)
{
    size_t names = 0, synonyms = 0;
    struct phrase opaque_formats = {""};
    for (const struct codec *const *entry = codecs; *entry; entry++) {
        const struct codec *codec = *entry;
        if (!codec->write)
            continue;
        format_names[names++] = codec->name;
        if (codec->synonym)
            format_synonyms[synonyms++] = (struct synonym){codec->synonym, codec->name};
        if (codec->holds.sixteen_bits)
            phrase_add_item(&deep_formats, codec->name);
        if (!codec->holds.alpha)
            phrase_add_item(&opaque_formats, codec->name);
        if (codec->animation && !codec->is_record)
            phrase_add_item(&animated_formats, codec->name);
        if (codec->holds.metadata)
            phrase_add_item(&metadata_formats, codec->name);
    }
    format_names[names++] = "same";
    format_names[names] = "auto";
    snprintf(frames_help, sizeof frames_help,
             "Which frames of an animation, or pages of a TIFF, to filter. For all, the format "
             "must hold several (%s), and only tiff holds pages. With format same, the file stays "
             "whole unless this or frame is given.",
             animated_formats.text);
    snprintf(
        depth_help, sizeof depth_help,
        "Bits in each sample. Steps run at the greater of this and the source's depth. Without "
        "it, a format that holds 16 bits (%s) keeps the source's depth, and the others have 8.",
        deep_formats.text);
    snprintf(background_help, sizeof background_help,
             "For a format with no alpha (%s): the colour that transparency is flattened onto.",
             opaque_formats.text);
}

static const struct key keys[OUTPUT_KEY_COUNT] = {
    [OUTPUT_FORMAT] = {"format", .type = KEY_CHOICE, .choices = format_names,
                       .synonyms = format_synonyms,
                       .help = "The result's file format. With same it follows the source's, and "
                               "with auto what the caller accepts and the picture needs. With "
                               "json, the result is a record of what the steps covered."},
    [OUTPUT_QUALITY] = {"quality", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .min = 1,
                        .max = 100, .example = "85",
                        .help = "For JPEG, WebP and AVIF: higher is more faithful, and larger. "
                                "Without it, 85; or 72 for AVIF, which is about as faithful."},
    [OUTPUT_MAX_BYTES] = {"max_bytes", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .min = 1,
                          .max = 2e9, .example = "100000",
                          .help = "The largest file to give. For JPEG and lossy WebP and AVIF, "
                                  "quality is lowered to fit, as far as 20. A result that cannot "
                                  "fit is refused."},
    [OUTPUT_RECOMPRESS] =
        {"recompress", .type = KEY_CHOICE,
         .choices = CHOICES([RECOMPRESS_ALL] = "all", [RECOMPRESS_CHANGED] = "changed"),
         .help = "From JPEG to JPEG: with changed, the blocks that no step covers stay exactly as "
                 "they were, and so do the file's quality and orientation. No step may then move "
                 "pixels."},
    [OUTPUT_LOSSLESS] =
        {"lossless", .type = KEY_BOOLEAN,
         .help = "For WebP, AVIF and a TIFF of JPEGs: keeps every pixel exactly. With format same "
                 "and no quality, it follows the source unless it is given."},
    [OUTPUT_COMPRESSION] = {"compression", .type = KEY_CHOICE,
                            .choices =
                                CHOICES([COMPRESSION_FAST] = "fast", [COMPRESSION_SMALL] = "small"),
                            .help = "For PNG, AVIF, TIFF and TGA: a quick reply, or a smaller "
                                    "file. A small PNG of up to 256 colours has a palette."},
    [OUTPUT_DEPTH] = {"depth", .type = KEY_INTEGER, .presence = KEY_OPTIONAL,
                      .choices = CHOICES("8", "16"), .help = depth_help},
    [OUTPUT_BACKGROUND] = {"background", .type = KEY_COLOUR, .preset = 0xffffff,
                           .help = background_help},
    [OUTPUT_METADATA] = {"metadata", .type = KEY_CHOICES, .presence = KEY_OPTIONAL,
                         .choices = metadata_group_names, .example = "[\"rights\"]",
                         .help = "For JPEG, PNG and WebP: the groups of tags to carry from the "
                                 "source's EXIF, XMP and IPTC. Without it, none."},
    [OUTPUT_SHRINK_ON_LOAD] = {"shrink_on_load", .type = KEY_BOOLEAN,
                               .help = "When the first step shrinks a JPEG by 4 or more, lets the "
                                       "CPU's decoder do part of that. It is faster, and within "
                                       "1.5 levels of the exact result on average."},
    [OUTPUT_ORIENT] = {"orient", .type = KEY_BOOLEAN, .preset = true,
                       .help = "Turns the image upright by its EXIF orientation before any step."},
    [OUTPUT_FRAMES] = {"frames", .type = KEY_CHOICE,
                       .choices = CHOICES([FRAMES_FIRST] = "first", [FRAMES_ALL] = "all"),
                       .help = frames_help},
    [OUTPUT_FRAME] = {"frame", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .min = 0, .max = 2e9,
                      .example = "0",
                      .help = "Takes this one frame or page, counted from 0, as a still."},
    [OUTPUT_PROFILE] = {"profile", .type = KEY_CHOICE,
                        .choices = CHOICES([PROFILE_KEEP] = "keep", [PROFILE_SRGB] = "srgb"),
                        .help = "With keep, the result describes its colours so that they look as "
                                "the source's did. With srgb, they are converted to sRGB before "
                                "any step, and no profile is written."},
    [OUTPUT_BACKEND] =
        {"backend", .type = KEY_CHOICE,
         .choices = CHOICES([BACKEND_AUTO] = "auto", [BACKEND_GPU] = "gpu", [BACKEND_CPU] = "cpu"),
         .help = "Where the work runs. Unlike auto, gpu never falls back to the "
                 "CPU."},
};

struct key_list output_keys(void)
{
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    pthread_once(&listed, list_formats);
    return (struct key_list)KEY_LIST(keys);
}

bool output_format_is(const struct value *output, const char *name)
{
    return strcmp(format_names[output[OUTPUT_FORMAT].choice], name) == 0;
}

const struct codec *output_named_codec(const struct value *output)
{
    return codec_named(format_names[output[OUTPUT_FORMAT].choice]);
}

bool output_check_depth(const struct value *output, const struct codec *codec, struct error *error)
{
    if (output[OUTPUT_DEPTH].integer != 16 || codec->holds.sixteen_bits || codec->is_record)
        return true;
    return key_fail(error, "depth", "16 needs format %s; %s has 8 bits", deep_formats.text,
                    codec->name);
}

bool output_check(const struct value *output, struct error *error)
{
    const struct codec *codec = output_named_codec(output);
    if (output[OUTPUT_FRAME].given && output[OUTPUT_FRAMES].choice == FRAMES_ALL)
        return key_fail(error, "frame", "takes one frame, so it cannot go with frames=all");
    if (codec && !codec->animation && output[OUTPUT_FRAMES].choice == FRAMES_ALL)
        return key_fail(error, "frames", "all needs format %s; blurd writes %s as a still",
                        animated_formats.text, codec->name);
    if (codec && !codec->holds.metadata && output[OUTPUT_METADATA].chosen)
        return key_fail(error, "metadata", "needs format %s; blurd writes none in %s",
                        metadata_formats.text, codec->name);
    return !codec || output_check_depth(output, codec, error);
}

int output_orientation(const struct value *output, const struct source_info *source)
{
    const struct value *orient = &output[OUTPUT_ORIENT];
    return orient->flag && (orient->given || !source->orientation_is_opt_in) ? source->orientation
                                                                             : 1;
}
