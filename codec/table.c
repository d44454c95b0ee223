/* The table of formats. To add one, define `NAME_codec` in codec/NAME/NAME.c and add X(NAME) to
 * EACH_FORMAT, which both declares it and lists it. */
#include <string.h>

#include "codec/codec.h"

#define EACH_FORMAT(X) X(png) X(jpeg) X(webp) X(bmp) X(gif) X(pnm)

#define DECLARE(name) extern const struct codec name##_codec;
#define LIST(name) &name##_codec,

EACH_FORMAT(DECLARE)
const struct codec *const codecs[] = {EACH_FORMAT(LIST) NULL};
_Static_assert(COUNT_OF(codecs) <= CODECS_MAX + 1, "raise CODECS_MAX");

const struct codec *codec_named(const char *name)
{
    for (const struct codec *const *codec = codecs; *codec; codec++)
        if (strcmp(name, (*codec)->name) == 0 ||
            ((*codec)->synonym && strcmp(name, (*codec)->synonym) == 0))
            return *codec;
    return NULL;
}
