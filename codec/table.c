/* The table of formats. To add one, define `NAME_codec` in codec/NAME/NAME.c and add X(NAME) to
 * EACH_FORMAT, which both declares it and lists it. */
#include <string.h>

#include "codec/codec.h"

/* Those in the second line are in codec/helper/formats.c. TGA follows all that
 * have a signature. The third line is only written. */
/* clang-format off */
#define EACH_FORMAT(X) \
    X(png) X(jpeg) X(webp) X(bmp) X(gif) X(pnm) \
    X(heic) X(avif) X(tiff) X(jxl) X(psd) X(tga) \
    X(thumbhash) X(blurhash) X(json)
/* clang-format on */

#define DECLARE(name) extern const struct codec name##_codec;
#define LIST(name) &name##_codec,

EACH_FORMAT(DECLARE)
const struct codec *const codecs[] = {EACH_FORMAT(LIST) NULL};
_Static_assert(COUNT_OF(codecs) <= CODECS_MAX + 1, "raise CODECS_MAX");

bool codec_reads(const struct codec *codec)
{
    return codec->sniff && (!codec->is_present || codec->is_present(codec, false));
}

bool codec_writes(const struct codec *codec)
{
    return codec->write && (!codec->is_present || codec->is_present(codec, true));
}

const struct codec *codec_named(const char *name)
{
    for (const struct codec *const *codec = codecs; *codec; codec++)
        if (strcmp(name, (*codec)->name) == 0 ||
            ((*codec)->synonym && strcmp(name, (*codec)->synonym) == 0))
            return *codec;
    return NULL;
}

const struct codec *codec_of_file(struct bytes file)
{
    const struct codec *const *codec = codecs;
    while (*codec && !((*codec)->sniff && (*codec)->sniff(file)))
        codec++;
    return *codec;
}

const char *codec_extension(const struct codec *codec)
{
    return codec->extension ? codec->extension : codec->synonym ? codec->synonym : codec->name;
}
