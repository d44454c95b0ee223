/* An ICC profile, through everything that applies one. */
#include <assert.h>

#include "codec/colour/cmyk.h"
#include "codec/colour/converter.h"
#include "codec/colour/space.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void convert_by_tables(struct bytes profile, int depth)
{
    uint16_t pixels[16] = {0, 0, 0, 9, 65535, 65535, 65535, 9, 300, 20000, 50000, 9};
    const struct image frame = image_at(pixels, (struct shape){3, 1, 4, depth});
    struct converter converter = {0};
    struct error error;
    converter_run(&converter, (struct conversion){.from = profile}, &frame, NULL, &error);
    converter_close(&converter);
}

static void convert_picture(const struct colour_info *colour, int channels)
{
    const struct description description =
        description_of(colour, (struct shape){.channels = channels});
    struct space space;
    space_open(&space, &description);
    if (space.kind == SPACE_TABLES)
        convert_by_tables(description.profile, colour->icc.size % 2 ? 8 : 16);
    for (int level = 0; space.kind == SPACE_MATRIX && level <= 255; level++) {
        const double light = space_light(&space, level % channels, level / 255.0);
        assert(light >= 0 && light <= 1);
    }
    if (space.kind == SPACE_MATRIX && channels == 1) {
        uint8_t written[SPACE_MAX_PROFILE_BYTES];
        space_write_profile(&space, FORM_RGB, written);
    }
    space_close(&space);
}

static void convert_inks(struct bytes profile)
{
    const uint8_t inks[] = {0, 0, 0, 0, 255, 255, 255, 255, 10, 100, 200, 50};
    uint8_t rgb[9];
    struct cmyk cmyk;
    cmyk_open(&cmyk, profile, (struct cmyk_layout){.depth = 8});
    cmyk_to_rgb(&cmyk, inks, rgb, 3);
    cmyk_close(&cmyk);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct colour_info colour = {.icc = {(uint8_t *)data, size}};
    convert_picture(&colour, 1);
    convert_picture(&colour, 3);
    convert_inks(colour_cmyk_profile(&colour));
    return 0;
}
