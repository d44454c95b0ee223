#include "codec/colour/lcms.h"

#include <lcms2_plugin.h>
#include <malloc.h>
#include <stdlib.h>

size_t lcms_bytes(struct bytes profile)
{
    /* lcms2 copies the profile, widens its tables to 16 bits, and copies those as it links them. */
    return 2 * MIB + 10 * profile.size;
}

/* To allocate or free the context itself, lcms2 passes a temporary one with the same user data. */
static void *resize_block(cmsContext context, void *block, cmsUInt32Number size)
{
    struct lcms *lcms = cmsGetContextUserData(context);
    if (size == 0 || size > lcms->bytes_left)
        return NULL;
    const size_t before = malloc_usable_size(block);
    void *resized = realloc(block, size);
    if (resized) {
        lcms->bytes_left += before;
        lcms->bytes_left -= MIN(malloc_usable_size(resized), lcms->bytes_left);
    }
    return resized;
}

static void *allocate_block(cmsContext context, cmsUInt32Number size)
{
    return resize_block(context, NULL, size);
}

static void free_block(cmsContext context, void *block)
{
    struct lcms *lcms = cmsGetContextUserData(context);
    lcms->bytes_left += malloc_usable_size(block);
    free(block);
}

/* A floating-point table is a list of any number of stages, so evaluating one can take any time.
 * Such tables are optional, and browsers ignore them too. */
static void drop_float_tables(cmsHPROFILE profile)
{
    static const cmsTagSignature tags[] = {cmsSigDToB0Tag, cmsSigDToB1Tag, cmsSigDToB2Tag,
                                           cmsSigDToB3Tag, cmsSigBToD0Tag, cmsSigBToD1Tag,
                                           cmsSigBToD2Tag, cmsSigBToD3Tag};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        while (cmsIsTag(profile, tags[i]) && cmsWriteTag(profile, tags[i], NULL))
            continue;
}

/* The other classes, such as device links and lists of named colours, describe no picture. */
static bool describes_pictures(cmsHPROFILE profile)
{
    const cmsProfileClassSignature class = cmsGetDeviceClass(profile);
    return class == cmsSigInputClass || class == cmsSigDisplayClass || class == cmsSigOutputClass ||
           class == cmsSigColorSpaceClass;
}

bool lcms_start(struct lcms *lcms, size_t most_bytes)
{
    cmsPluginMemHandler allocator = {
        .base = {cmsPluginMagicNumber, 2060, cmsPluginMemHandlerSig, NULL},
        .MallocPtr = allocate_block,
        .FreePtr = free_block,
        .ReallocPtr = resize_block,
    };
    *lcms = (struct lcms){.bytes_left = most_bytes};
    lcms->context = cmsCreateContext(&allocator, lcms);
    return lcms->context != NULL;
}

/* NULL for a broken profile. An empty one is sRGB. */
static cmsHPROFILE open_profile(cmsContext context, struct bytes bytes)
{
    if (bytes.size == 0)
        return cmsCreate_sRGBProfileTHR(context);
    cmsHPROFILE profile =
        cmsOpenProfileFromMemTHR(context, bytes.data, (cmsUInt32Number)bytes.size);
    if (profile && !describes_pictures(profile)) {
        cmsCloseProfile(profile);
        return NULL;
    }
    if (profile)
        drop_float_tables(profile);
    return profile;
}

bool lcms_open(struct lcms *lcms, struct bytes profile)
{
    if (lcms_start(lcms, lcms_bytes(profile)))
        lcms->profile = open_profile(lcms->context, profile);
    return lcms->profile != NULL;
}

void lcms_close(struct lcms *lcms)
{
    if (lcms->transform)
        cmsDeleteTransform(lcms->transform);
    if (lcms->profile)
        cmsCloseProfile(lcms->profile);
    if (lcms->context)
        cmsDeleteContext(lcms->context);
    *lcms = (struct lcms){0};
}

bool lcms_link(struct lcms *lcms, struct bytes target, cmsUInt32Number from, cmsUInt32Number to)
{
    lcms->bytes_left += target.size ? lcms_bytes(target) : 0;
    cmsHPROFILE profile = open_profile(lcms->context, target);
    if (!profile)
        return false;
    lcms->transform = cmsCreateTransformTHR(lcms->context, lcms->profile, from, profile, to,
                                            INTENT_PERCEPTUAL, cmsFLAGS_COPY_ALPHA);
    cmsCloseProfile(profile);
    return lcms->transform != NULL;
}
