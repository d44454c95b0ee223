#include "codec/colour/cmyk.h"

size_t cmyk_bytes(struct bytes profile)
{
    return profile.size ? lcms_bytes(profile) : 0;
}

bool cmyk_open(struct cmyk *cmyk, struct bytes profile, struct cmyk_layout layout)
{
    *cmyk = (struct cmyk){.layout = layout};
    const cmsUInt32Number samples = BYTES_SH(layout.depth / 8) | EXTRA_SH(layout.alpha);
    const cmsUInt32Number inks =
        COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(4) | FLAVOR_SH(layout.inverted) | samples;
    const cmsUInt32Number rgb = COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3) | samples;
    return profile.size == 0 || (lcms_open(&cmyk->lcms, profile) &&
                                 lcms_link(&cmyk->lcms, (struct bytes){0}, inks, rgb));
}

void cmyk_close(struct cmyk *cmyk)
{
    lcms_close(&cmyk->lcms);
}

static inline uint32_t load(const void *row, size_t index, int depth)
{
    return depth == 8 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index];
}

static inline void store(void *row, size_t index, uint32_t sample, int depth)
{
    if (depth == 8)
        ((uint8_t *)row)[index] = (uint8_t)sample;
    else
        ((uint16_t *)row)[index] = (uint16_t)sample;
}

/* Inlined, so that with a constant `alpha` and `depth` the compiler can vectorise it. */
static inline __attribute__((always_inline)) void
multiply_inks(const void *inks, void *rgb, size_t pixels, bool inverted, bool alpha, int depth)
{
    const uint32_t top = (1U << depth) - 1, flip = inverted ? 0 : top;
    for (size_t x = 0; x < pixels; x++) {
        const size_t from = x * (4 + alpha), to = x * (3 + alpha);
        const uint32_t past_black = load(inks, from + 3, depth) ^ flip;
        for (size_t c = 0; c < 3; c++) {
            const uint32_t past_ink = load(inks, from + c, depth) ^ flip;
            /* Their product over `top`, rounded, with no division. */
            const uint32_t raised = past_ink * past_black + top / 2 + 1;
            store(rgb, to + c, (raised + (raised >> depth)) >> depth, depth);
        }
        if (alpha)
            store(rgb, to + 3, load(inks, from + 4, depth), depth);
    }
}

void cmyk_to_rgb(const struct cmyk *cmyk, const void *inks, void *rgb, size_t pixels)
{
    const struct cmyk_layout layout = cmyk->layout;
    if (cmyk->lcms.transform)
        cmsDoTransform(cmyk->lcms.transform, inks, rgb, (cmsUInt32Number)pixels);
    else if (layout.depth == 8 && !layout.alpha)
        multiply_inks(inks, rgb, pixels, layout.inverted, false, 8);
    else if (layout.depth == 8)
        multiply_inks(inks, rgb, pixels, layout.inverted, true, 8);
    else
        multiply_inks(inks, rgb, pixels, layout.inverted, layout.alpha, 16);
}
