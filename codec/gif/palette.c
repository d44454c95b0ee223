#include "codec/gif/palette.h"

#include "codec/gif/dither.h"

static bool number_drawn_pixels(struct gif_patch *patch, struct work *work)
{
    patch->palette = (struct colour_set){0};
    for (int y = 0; y < patch->place.height; y++) {
        if (!work_continue(work))
            return false;
        const uint32_t *colours = patch->colours + gif_patch_row(patch, y);
        uint16_t *codes = patch->codes + gif_patch_row(patch, y);
        for (int i = 0, count = gif_patch_list(patch, y, GIF_DRAW); i < count; i++) {
            const int x = patch->columns[i], number = colour_set_add(&patch->palette, colours[x]);
            if (number == NO_COLOUR)
                return false;
            codes[x] = (uint16_t)number;
        }
    }
    return true;
}

/* A pixel that the screen shows already may be drawn again only if the palette has its colour. */
static bool number_other_pixels(struct gif_patch *patch, struct work *work)
{
    bool has_either = false;
    uint16_t all_codes = 0; /* GIF_LEAVE is a bit that no other code has. */
    uint32_t last = GIF_CLEAR;
    uint16_t code = GIF_LEAVE;
    const bool draws_all = patch->drawn == (size_t)patch->place.width * (size_t)patch->place.height;
    for (int y = 0; y < patch->place.height && !draws_all; y++) {
        if (!work_continue(work))
            return false;
        const uint32_t *colours = patch->colours + gif_patch_row(patch, y);
        uint16_t *codes = patch->codes + gif_patch_row(patch, y);
        for (int i = 0, count = gif_patch_list(patch, y, GIF_EITHER); i < count; i++) {
            const int x = patch->columns[i];
            if (colours[x] != last) {
                last = colours[x];
                const int number = colour_set_find(&patch->palette, last);
                code = (uint16_t)(number == NO_COLOUR ? GIF_LEAVE : GIF_EITHER + number);
                has_either |= code != GIF_LEAVE;
            }
            codes[x] = code;
        }
        for (int x = 0; x < patch->place.width; x++)
            all_codes |= codes[x];
    }
    patch->has_either = has_either;
    patch->has_leave = all_codes & GIF_LEAVE;
    return true;
}

bool gif_palette_exact(struct gif_patch *patch, struct work *work)
{
    /* Transparency takes a place in the palette. */
    return number_drawn_pixels(patch, work) && number_other_pixels(patch, work) &&
           patch->palette.count + patch->has_leave <= COLOUR_SET_MAX;
}

static bool count_unmarked(const struct gif_patch *patch, int y, struct kept_colours *kept)
{
    const uint32_t *colours = patch->colours + gif_patch_row(patch, y);
    const uint8_t *marks = gif_patch_marks(patch, y);
    for (int i = 0, count = gif_patch_list(patch, y, GIF_DRAW); i < count; i++) {
        const int x = patch->columns[i];
        if (marks && marks[x])
            continue;
        const int number = colour_set_add(&kept->set, colours[x]);
        if (number == NO_COLOUR)
            return false;
        kept->pixels[number]++;
    }
    return true;
}

bool gif_palette_find_unmarked(const struct gif_patch *patch, struct kept_colours *kept,
                               struct work *work)
{
    *kept = (struct kept_colours){0};
    for (int y = 0; y < patch->place.height; y++)
        if (!work_continue(work) || !count_unmarked(patch, y, kept)) {
            *kept = (struct kept_colours){0};
            return false;
        }
    return true;
}

size_t gif_palette_bytes(struct shape shape)
{
    return MAX(gif_quantise_bytes(shape_pixels(shape)), gif_dither_bytes(shape.width));
}

bool gif_palette_approximate(struct gif_patch *patch, const struct kept_colours *kept,
                             void *scratch, struct work *work)
{
    const bool draws_all = patch->drawn == (size_t)patch->place.width * (size_t)patch->place.height;
    int exact = 0;
    return gif_quantise(patch, kept, COLOUR_SET_MAX - !draws_all, scratch, &exact, work) &&
           gif_dither(patch, exact, scratch, work) && number_other_pixels(patch, work);
}
